// Sums the contact impulses on tracked bodies, and lists those on the bodies whose merged links are tracked.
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

// What one contact does to one body.
struct ListedPush {
    // The body's, if it is free.
    rotation: vec4f,
    // From its origin to the contact.
    lever: vec3f,
    group: u32,
    // The normal that points out of it.
    outward: vec3f,
    // With `number` and `is_blow` it gives an order that repeats.
    manifold: u32,
    impulse: vec3f,
    number: u32,
    // About its origin.
    angular_impulse: vec3f,
    is_blow: u32,
}

// What does not fit is only counted.
var<storage, read_write> listed_pushes: array<ListedPush>;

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

// Whether a side of a contact is loaded, and of a group with this flag.
fn is_pushed(slots: vec2u, view: ContactView, side: u32, flag: u32) -> bool {
    let group = select(view.first_group, places[slots.y].group, side == 1u);
    return (groups[group].flags & flag) != 0u && any(view.impulse != vec3f(0.0));
}

fn push_on(slots: vec2u, view: ContactView, side: u32) -> ListedPush {
    let is_second = side == 1u;
    let sign = select(-1.0, 1.0, is_second);
    var push: ListedPush;
    push.group = select(view.first_group, places[slots.y].group, is_second);
    push.rotation = vec4f(0.0, 0.0, 0.0, 1.0);
    push.lever = view.wall_lever;
    if slots[side] != WALLS {
        push.rotation = rotations[slots[side]];
        push.lever = lever_from_origin(slots[side], select(view.first_arm, view.second_arm, is_second));
    }
    push.outward = -sign * view.normal;
    push.impulse = sign * view.impulse;
    push.angular_impulse = sign * (cross(push.lever, view.impulse) + view.angular_impulse);
    return push;
}

// Whether a manifold may have a side with this flag. The walls of one manifold may be those of several bodies.
fn may_have(slots: vec2u, flag: u32) -> bool {
    return slots.x == WALLS || ((groups[places[slots.x].group].flags | groups[places[slots.y].group].flags) & flag) != 0u;
}

fn track_contact(thread: Thread, slots: vec2u, view: ContactView) {
    for (var side = 0u; side < 2u; side++) {
        if !is_pushed(slots, view, side, TRACKED) {
            continue;
        }
        let push = push_on(slots, view, side);
        let sum = 18u * (groups[push.group].tracked * COPIES + group_of(thread) % COPIES);
        for (var part = 0u; part < 6u; part++) {
            add_exactly(sum + 3u * part, stage.parts * select(push.impulse[part % 3u], push.angular_impulse[part % 3u], part >= 3u));
        }
    }
}

fn list_sides(slots: vec2u, view: ContactView, manifold: u32, number: u32, is_blow: bool) {
    for (var side = 0u; side < 2u; side++) {
        if !is_pushed(slots, view, side, MERGED) {
            continue;
        }
        var push = push_on(slots, view, side);
        push.manifold = manifold;
        push.number = number;
        push.is_blow = u32(is_blow);
        let index = atomicAdd(&counters.listed, 1u);
        if index < arrayLength(&listed_pushes) {
            listed_pushes[index] = push;
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn track(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count {
        return;
    }
    let slots = slots_of(manifold);
    if !may_have(slots, TRACKED) {
        return;
    }
    for (var number = 0u; number < contacts_in(manifold); number++) {
        track_contact(thread, slots, view_of(manifold, slots, number));
    }
}

@compute @workgroup_size(WORKGROUP)
fn track_blows(thread: Thread) {
    if index_of(thread) < stage.count {
        track_contact(thread, blows[index_of(thread)].slots, blows[index_of(thread)].view);
    }
}

@compute @workgroup_size(WORKGROUP)
fn list_pushes(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count {
        return;
    }
    let slots = slots_of(manifold);
    if !may_have(slots, MERGED) {
        return;
    }
    for (var number = 0u; number < contacts_in(manifold); number++) {
        list_sides(slots, view_of(manifold, slots, number), manifold, number, false);
    }
}

@compute @workgroup_size(WORKGROUP)
fn list_pushes_of_blows(thread: Thread) {
    if index_of(thread) < stage.count {
        let blow = blows[index_of(thread)];
        list_sides(blow.slots, blow.view, blow.manifold, blow.number, true);
    }
}
