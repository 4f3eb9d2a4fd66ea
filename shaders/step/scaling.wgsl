// Mass scaling: finds each body's load, and gives it inertia in proportion.
//!include step/strain
//!include step/inertia
//!include manifolds/view

// `number` is 0 for the contacts' own forces, and then counts the times that the loads have been passed on.
@compute @workgroup_size(WORKGROUP)
fn offer_loads(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count {
        return;
    }
    let slots = slots_of(manifold);
    var offered = vec2f(0.0);
    if stage.number == 0u {
        for (var number = 0u; number < contacts_in(manifold); number++) {
            offered = max(offered, vec2f(length(impulse_of(manifold, number))));
        }
    } else if slots.x != WALLS {
        offered = NEIGHBOURS_SHARE * vec2f(strains[slots.y].next_load, strains[slots.x].next_load);
    }
    if slots.x != WALLS {
        offer(slots.x, offered.x);
    }
    offer(slots.y, offered.y);
}

// After the last time, each load stays at least at the share `factor` of what it was.
@compute @workgroup_size(WORKGROUP)
fn take_loads(thread: Thread) {
    let slot = index_of(thread);
    if !is_present(slot) {
        return;
    }
    var load = take_greatest(slot);
    let unbalanced = distance(motions[slot].velocity, before[slot].velocity) / motions[slot].inverse_mass;
    if stage.number == 0u {
        // The part of a force that speeds a body up does not squeeze it.
        load = max(load - unbalanced, 0.0);
    } else {
        load = max(load, strains[slot].next_load);
    }
    strains[slot].next_load = load;
    if stage.number == SPREADINGS {
        // The contacts of a loose lid bear what is applied to it. The unit of length is about the least radius.
        let applied = distance(free[slot].velocity, before[slot].velocity) / free[slot].inverse_mass;
        load = max(load, 0.5 * (applied - unbalanced) * own_size(slot));
        strains[slot].load = max(load, stage.factor * strains[slot].load);
    }
}

// Each loose body keeps the impulses that the forces have given it. `number` is 0 if grains are left out.
@compute @workgroup_size(WORKGROUP)
fn scale_masses(thread: Thread) {
    let slot = index_of(thread);
    if !is_present(slot) {
        return;
    }
    let flags = groups[places[slot].group].flags;
    if (flags & LOOSE) == 0u || ((flags & GRAIN) != 0u && stage.number == 0u) {
        return;
    }
    let own = before[slot];
    let lightness = 1.0 / max(stage.factor * strains[slot].load / own_size(slot) * own.inverse_mass, 1.0);
    var motion = free[slot];
    let share = own.inverse_mass * lightness / motion.inverse_mass;
    if share != 1.0 {
        motion.velocity = mix(own.velocity, motion.velocity, share);
        motion.rim = mix(own.rim, motion.rim, share);
        motion.inverse_mass = own.inverse_mass * lightness;
        motion.inverse_rim_mass = own.inverse_rim_mass * lightness;
        free[slot] = motion;
        store_turning(slot, moments_of(slot, motion));
    }
}
