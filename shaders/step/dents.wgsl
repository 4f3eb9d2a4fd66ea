// Each body's part of keeping its dent.
//!include step/strain

// After the manifolds are selected, which has offered each dented body its overlaps.
@compute @workgroup_size(WORKGROUP)
fn take_dents(thread: Thread) {
    let slot = index_of(thread);
    if !is_present(slot) {
        return;
    }
    let dent = min(dent_of(slot), take_greatest(slot));
    let is_open = dent > LEAST_DENT * own_size(slot);
    strains[slot].dent = select(0.0, dent, is_open);
    strains[slot].flags &= ~YIELDING;
    if is_open {
        atomicStore(&counters.dents, 1u);
    }
}

// After the contacts that yield have offered how much deeper they dent their bodies.
@compute @workgroup_size(WORKGROUP)
fn take_yields(thread: Thread) {
    let slot = index_of(thread);
    if !is_present(slot) {
        return;
    }
    let travel = take_greatest(slot);
    var flags = strains[slot].flags & ~FRESH_YIELD;
    if travel > 0.0 {
        flags |= YIELDING | HAS_YIELDED | select(FRESH_YIELD, 0u, (flags & HAS_YIELDED) != 0u);
        flags |= select(0u, IS_CRUSHED, strains[slot].dent + travel > CRUSHED * thickness_of(slot));
    }
    strains[slot].flags = flags;
}
