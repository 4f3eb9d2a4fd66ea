// The pairs among no more bodies than a workgroup has threads: each tests all later ones.
//!include broad/bins
//!include primitives/tile

@compute @workgroup_size(WORKGROUP)
fn pair_all(thread: Thread) {
    let slot = thread.lane;
    // A bit for each slot.
    var near = vec2u(0u);
    if slot < binning.bodies && places[slot].radius > 0.0 {
        let place = places[slot];
        let size = size_of(slot);
        for (var other = slot + 1u; other < binning.bodies; other++) {
            if places[other].radius > 0.0 && are_near(place, size, places[other], size_of(other)) {
                near |= select(vec2u(0u, 1u), vec2u(1u, 0u), other < 32u) << vec2u(other % 32u);
            }
        }
    }
    var next = sum_before(slot, countOneBits(near.x) + countOneBits(near.y));
    for (var word = 0u; word < 2u; word++) {
        for (var bits = near[word]; bits != 0u; bits &= bits - 1u) {
            pairs[next] = vec2u(slot, 32u * word + firstTrailingBit(bits));
            next++;
        }
    }
    if slot == WORKGROUP - 1u {
        census.few_pairs = next;
    }
}
