// The greatest forces of contacts: by a crushing strength, or by the limits of a pinch.
//!include manifolds/view
//!include step/strain

// The side of a contact that would give way first.
struct Weaker {
    // NONE if neither can.
    slot: u32,
    force: f32,
    is_pinch: bool,
    // An elastic approach, and the force that makes it.
    softness: vec2f,
}

const RIGID: vec2f = vec2f(0.0, 1.0);

// `other` is the group of the contact's other side. So many `sharers` share a strength.
fn yield_of(slot: u32, weakness: f32, other: u32, law: Law, sharers: f32) -> Weaker {
    if slot == WALLS || (groups[places[slot].group].flags & LOOSE) == 0u {
        return Weaker(NONE, HUGE, false, RIGID);
    }
    let area = own_size(slot) * own_size(slot);
    var strength = HUGE;
    if weakness > 0.0 {
        strength = min(area / (weakness * sharers), HUGE);
    }
    let flags = groups[other].flags;
    if law.compliance > 0.0 && (flags & LOOSE) == 0u {
        let deepest = DEEPEST_APPROACH * thickness_of(slot);
        let most = min(4.0 / 3.0 * deepest * sqrt(0.5 * own_size(slot) * deepest) / law.compliance, HUGE);
        return Weaker(slot, min(strength, most), false, vec2f(deepest, most));
    } else if weakness > 0.0 {
        return Weaker(slot, strength, false, RIGID);
    } else if (flags & MACHINE) == 0u && ((flags & LOOSE) != 0u || !has(FIXED_WALLS_PINCH)) {
        return Weaker(NONE, HUGE, false, RIGID);
    }
    let kind = u32(strains[slot].dent > 0.0);
    let least = max(stage.least_forces[kind], stage.acceleration / before[slot].inverse_mass);
    return Weaker(slot, max(min(stage.stresses[kind] * area, stage.ceiling), least), true, RIGID);
}

fn weaker_of(slots: vec2u, first_group: u32, sharers: f32) -> Weaker {
    let second_group = places[slots.y].group;
    let law = law_between(first_group, second_group);
    let first = yield_of(slots.x, law.first_weakness, second_group, law, sharers);
    let second = yield_of(slots.y, law.second_weakness, first_group, law, sharers);
    if first.force < second.force {
        return first;
    }
    return second;
}

// The number of points at which the two bodies of a touch are nearest.
fn nearest_points(slots: vec2u, span: vec2u, group: u32) -> f32 {
    var nearest = HUGE;
    for (var index = span.x; index < span.x + span.y; index++) {
        nearest = select(nearest, min(nearest, touches[index].clearance), first_group(slots, touches[index]) == group);
    }
    var count = 0.0;
    for (var index = span.x; index < span.x + span.y; index++) {
        let is_near = touches[index].clearance <= max(nearest, 0.0) + TOUCHING * size_of(slots);
        count += f32(is_near && first_group(slots, touches[index]) == group);
    }
    return count;
}

@compute @workgroup_size(WORKGROUP)
fn limit(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count {
        return;
    }
    let slots = slots_of(manifold);
    if !is_pointed(manifold) {
        if has(USES_GIVE) {
            ball_gives[manifold].limit = weaker_of(slots, places[slots.x].group, 1.0).force;
        }
        return;
    }
    let span = axes[manifold].xy;
    for (var index = span.x; index < span.x + span.y; index++) {
        let group = first_group(slots, touches[index]);
        var sharers = 1.0;
        if has(USES_GIVE) {
            sharers = nearest_points(slots, span, group);
        }
        points[index].limit = weaker_of(slots, group, sharers).force;
    }
}

fn is_yielding(view: ContactView) -> bool {
    return dot(view.impulse, view.normal) >= AT_THE_LIMIT * view.limit;
}

// Offers each body that yields how much deeper than its dent the step leaves it pressed in, which is never nothing.
@compute @workgroup_size(WORKGROUP)
fn offer_yields(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count {
        return;
    }
    let slots = slots_of(manifold);
    for (var number = 0u; number < contacts_in(manifold); number++) {
        let view = view_of(manifold, slots, number);
        if is_yielding(view) {
            let weaker = weaker_of(slots, view.first_group, 1.0);
            if weaker.slot != NONE {
                let approach = weaker.softness.x * pow(view.limit / weaker.softness.y, 2.0 / 3.0);
                offer(weaker.slot, max(approach + solved_closing(view, slots) - max(view.bias, 0.0), 1.0 / HUGE));
            }
        }
    }
}
