// Sums the contact impulses on tracked bodies, step after step.
//
// The sums are 96-bit whole numbers. So they are exact, and the order in which threads add to them does not matter.
//!include impacts/record
//!include common/rotation

// The unit of impulse of a whole step is two to this power.
const FRACTION_BITS: i32 = 40;
// Each body has so many sums, which spreads the threads over them.
const COPIES: u32 = 16u;

// By body and copy: the impulse and the angular impulse about the body's origin, each part lowest word first.
var<storage, read_write> tracked_sums: array<atomic<u32>>;

fn add_exactly(first_word: u32, value: f32) {
    let size = min(abs(ldexp(value, FRACTION_BITS)), 0x1p94f);
    let high = floor(size * 0x1p-64f);
    let middle = floor((size - high * 0x1p64f) * 0x1p-32f);
    var words = vec3u(vec3f(size - floor(size * 0x1p-32f) * 0x1p32f, middle, high));
    var carry = 0u;
    if value < 0.0 {
        words = ~words;
        carry = 1u;
    }
    for (var word = 0u; word < 3u; word++) {
        let added = words[word] + carry;
        carry = u32(added < carry);
        if added != 0u {
            carry += u32(atomicAdd(&tracked_sums[first_word + word], added) > ~added);
        }
    }
}

// From a free body's origin to a contact.
fn lever_from_origin(slot: u32, arm: vec3f) -> vec3f {
    return (arm - rotate(rotations[slot], groups[places[slot].group].origin)) * places[slot].radius;
}

fn track_contact(thread: Thread, slots: vec2u, view: ContactView) {
    for (var side = 0u; side < 2u; side++) {
        let is_second = side == 1u;
        let group = select(view.first_group, places[slots.y].group, is_second);
        if (groups[group].flags & TRACKED) == 0u || all(view.impulse == vec3f(0.0)) {
            continue;
        }
        var lever = view.wall_lever;
        if slots[side] != WALLS {
            lever = lever_from_origin(slots[side], select(view.first_arm, view.second_arm, is_second));
        }
        let sign = select(-1.0, 1.0, is_second);
        let angular = cross(lever, view.impulse) + view.angular_impulse;
        let sum = 18u * (groups[group].tracked * COPIES + group_of(thread) % COPIES);
        for (var part = 0u; part < 6u; part++) {
            add_exactly(sum + 3u * part, sign * stage.parts * select(view.impulse[part % 3u], angular[part % 3u], part >= 3u));
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn track(thread: Thread) {
    let link = index_of(thread);
    if link >= stage.count {
        return;
    }
    let slots = slots_of(link);
    if slots.x != WALLS && ((groups[places[slots.x].group].flags | groups[places[slots.y].group].flags) & TRACKED) == 0u {
        return;
    }
    for (var number = 0u; number < contacts_in(link); number++) {
        track_contact(thread, slots, view_of(link, slots, number));
    }
}

@compute @workgroup_size(WORKGROUP)
fn track_blows(thread: Thread) {
    if index_of(thread) < stage.count {
        track_contact(thread, blows[index_of(thread)].slots, blows[index_of(thread)].view);
    }
}
