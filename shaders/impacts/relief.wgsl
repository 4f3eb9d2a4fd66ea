// Takes back what the solve has done to contacts that open by themselves. `motions` are those that the bodies leave with.
// Of the manifolds that a body has to relieve, only the one with the least scrambled number is taken in one pass.
//!include impacts/paths

// What a unit impulse along a contact's normal adds to the velocity and the rim's of one of its free sides.
fn normal_answer(slots: vec2u, view: ContactView, side: u32) -> mat2x3f {
    let motion = motions[slots[side]];
    let way = view.normal * (2.0 * f32(side) - 1.0);
    return mat2x3f(way * motion.inverse_mass, turning_of(slots[side], motion) * cross(select(view.first_arm, view.second_arm, side == 1u), way));
}

// As much of a contact's normal impulse as leaves it opening.
fn surplus_of(manifold: u32, slots: vec2u, number: u32) -> f32 {
    let view = view_of(manifold, slots, number);
    // A hollow wall asks for some speed, to follow its curve.
    let opening = select(0.0, min(view.bias, 0.0), slots.x == WALLS) - solved_closing(view, slots);
    if opening <= CONTACT_TOLERANCE * size_of(slots) || is_preloaded(manifold, number) {
        return 0.0;
    }
    var response = 0.0;
    for (var side = u32(slots.x == WALLS); side < 2u; side++) {
        let answer = normal_answer(slots, view, side);
        response += abs(dot(answer[0] + cross(answer[1], select(view.first_arm, view.second_arm, side == 1u)), view.normal));
    }
    return min(opening / response, dot(view.impulse, view.normal));
}

// A manifold's free slots. Against the walls both are the second's.
fn free_slots(manifold: u32) -> vec2u {
    let slots = slots_of(manifold);
    return vec2u(select(slots.x, slots.y, slots.x == WALLS), slots.y);
}

@compute @workgroup_size(WORKGROUP)
fn clear_claims(thread: Thread) {
    if index_of(thread) < stage.bodies {
        atomicStore(&paths[index_of(thread)].least, NONE);
    }
}

@compute @workgroup_size(WORKGROUP)
fn claim(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count {
        return;
    }
    let both = free_slots(manifold);
    let is_held = ((groups[places[both.x].group].flags | groups[places[both.y].group].flags) & HELD) != 0u;
    var has_surplus = false;
    for (var number = 0u; number < contacts_in(manifold) && !is_held && (paths[both.x].changed | paths[both.y].changed) != 0u; number++) {
        has_surplus = has_surplus || surplus_of(manifold, slots_of(manifold), number) > 0.0;
    }
    if has_surplus {
        atomicMin(&paths[both.x].least, scramble(manifold));
        atomicMin(&paths[both.y].least, scramble(manifold));
    }
}

@compute @workgroup_size(WORKGROUP)
fn relieve(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count {
        return;
    }
    let both = free_slots(manifold);
    if atomicLoad(&paths[both.x].least) != scramble(manifold) || atomicLoad(&paths[both.y].least) != scramble(manifold) {
        return;
    }
    let slots = slots_of(manifold);
    for (var number = 0u; number < contacts_in(manifold); number++) {
        let view = view_of(manifold, slots, number);
        let taken = max(surplus_of(manifold, slots, number), 0.0);
        for (var side = u32(slots.x == WALLS); side < 2u; side++) {
            let change = normal_answer(slots, view, side) * taken;
            motions[slots[side]].velocity -= change[0];
            motions[slots[side]].rim -= change[1];
        }
        if is_pointed(manifold) {
            points[axes[manifold].x + number].impulse -= taken * view.normal;
        } else {
            impulses[manifold] -= vec4f(taken * view.normal, 0.0);
        }
    }
}
