// Gives each body its margin: how far it is expected to move. It is the body's own, so one fast body widens no other.
//!include step/inertia

fn reach_for(margin: f32, radius: f32) -> f32 {
    return margin + clamp(SKIN_MARGINS * margin, LEAST_SKIN * radius, GREATEST_SKIN * radius);
}

// Before a solve. `number` is 1 if the list of pairs is about to be made anew.
@compute @workgroup_size(WORKGROUP)
fn expect(thread: Thread) {
    let slot = index_of(thread);
    if slot >= stage.bodies {
        return;
    }
    let radius = places[slot].radius;
    let motion = unconstrained(slot);
    let margin = length(motion.velocity) + stage.least_margin * radius;
    let reach = select(margins[slot].reach, reach_for(margin, radius), stage.number == 1u);
    margins[slot] = Margin(margin, margin, 0u, reach);
    if margin > reach && radius > 0.0 {
        atomicStore(&counters.unlisted, 1u);
    }
    if has(USES_UNEVEN) && (groups[places[slot].group].flags & HELD) == 0u {
        store_turning(slot, moments_of(slot, motion));
    }
}

// After it, for the bodies that were struck and outran theirs.
@compute @workgroup_size(WORKGROUP)
fn raise(thread: Thread) {
    let slot = index_of(thread);
    if slot >= stage.bodies || places[slot].radius == 0.0 {
        return;
    }
    if is_wild(motions[slot]) {
        atomicMax(&counters.wild, slot + 1u);
        return;
    }
    let travel = length(motions[slot].velocity);
    var margin = margins[slot];
    margin.outran = u32(travel > margin.now);
    margin.now = max(margin.now, travel);
    if travel > margin.reach {
        atomicStore(&counters.unlisted, 1u);
    }
    margins[slot] = margin;
}

// Before the broad phase is run again. Every body that has left its first margin is then looked at anew.
@compute @workgroup_size(WORKGROUP)
fn widen(thread: Thread) {
    let slot = index_of(thread);
    if slot < stage.bodies {
        let margin = margins[slot];
        let reach = reach_for(margin.now, places[slot].radius);
        margins[slot] = Margin(margin.first, margin.now, u32(margin.now > margin.first), reach);
    }
}
