// Counts and lists the bins that each body touches.
//!include broad/bins

// By slot: the number of its entries, and after a scan, the place of the first.
var<storage, read_write> first_entries: array<u32>;

// A bit for each axis along which a body touches two bins.
fn straddled(bounds: Bounds) -> u32 {
    return dot(vec3u(bin_of(bounds.lower, bounds.level) != bin_of(bounds.upper, bounds.level)), vec3u(1u, 2u, 4u));
}

@compute @workgroup_size(WORKGROUP)
fn count_entries(thread: Thread) {
    let slot = index_of(thread);
    if slot >= binning.bodies {
        return;
    }
    var count = 0u;
    if places[slot].radius > 0.0 {
        let bounds = bounds_of(places[slot], size_of(slot));
        count = 1u << countOneBits(straddled(bounds));
        // Looking first spares a million threads from queueing for one word.
        let bit = 1u << (bounds.level % 32u);
        if (atomicLoad(&census.levels[bounds.level / 32u]) & bit) == 0u {
            atomicOr(&census.levels[bounds.level / 32u], bit);
        }
    }
    first_entries[slot] = count;
}

@compute @workgroup_size(WORKGROUP)
fn write_entries(thread: Thread) {
    let slot = index_of(thread);
    if slot >= binning.bodies {
        return;
    }
    let bounds = bounds_of(places[slot], size_of(slot));
    let lower = bin_of(bounds.lower, bounds.level);
    let upper = bin_of(bounds.upper, bounds.level);
    let axes = straddled(bounds);
    let end = first_entries[slot + 1u];
    var seconds = 0u;
    for (var entry = first_entries[slot]; entry < end; entry++) {
        let tenant = (seconds << SLOT_BITS) | slot;
        bin_keys[entry] = key_of(select(lower, upper, seconds_of(tenant)), bounds.level);
        tenants[entry] = tenant;
        // The next subset of the axes.
        seconds = (seconds - axes) & axes;
    }
}
