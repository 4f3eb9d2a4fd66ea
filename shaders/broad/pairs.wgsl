// Counts and lists the pairs, from the sorted entries.
//
// An entry is tested against the later ones of its own bin, and against all of the one bin of each higher level that
// holds it. So it is the small bodies that find a large one, and no thread has much more to do than another.
//!include broad/bins

// An entry gives up after so many tests, before a driver takes the kernel for hung or cuts its loops short.
const MOST_TESTS: u32 = 16000u;
// Sixty-fours of pairs that are still safe to count in 32 bits.
const MOST_PAIR_BLOCKS: u32 = 1u << 24u;

// The first entry of each bucket. That of an empty bucket is left over from other work, and leads to no entry of it.
var<storage, read_write> bucket_starts: array<u32>;
// By entry: the number of its pairs, and after a scan, the place of the first.
var<storage, read_write> first_pairs: array<u32>;

fn share_bucket(a: u32, b: u32) -> bool {
    return ((a ^ b) & binning.bucket_mask) == 0u;
}

@compute @workgroup_size(WORKGROUP)
fn find_bucket_starts(thread: Thread) {
    let entry = index_of(thread);
    if entry < binning.entries && (entry == 0u || !share_bucket(bin_keys[entry - 1u], bin_keys[entry])) {
        bucket_starts[bin_keys[entry] & binning.bucket_mask] = entry;
    }
}

// Two boxes may share several bins. Their pair belongs to the one that holds the lower corner of their overlap: along
// each axis that is the first body's second bin if the other starts there, and otherwise its first.
fn belongs_here(own: Bounds, own_seconds: vec3<bool>, other: Bounds, other_seconds: vec3<bool>) -> bool {
    let upper = bin_of(own.upper, own.level);
    let in_second = (upper != bin_of(own.lower, own.level)) & (upper == bin_of(other.lower, own.level));
    // Equal keys are not proof of one bin.
    let here = bin_of(corner_of(own, own_seconds), other.level);
    return all(in_second == own_seconds) && all(here == bin_of(corner_of(other, other_seconds), other.level));
}

// The lowest level above this one that has a body, or NONE.
fn level_above(level: u32, levels: vec2u) -> u32 {
    let higher = 0xfffffffeu << (level % 32u);
    let low = select(0u, levels.x & higher, level < 32u);
    let high = select(levels.y & higher, levels.y, level < 32u);
    return select(select(NONE, 32u + firstTrailingBit(high), high != 0u), firstTrailingBit(low), low != 0u);
}

// Up to 32 entries in a row, as a bit each.
struct Batch {
    length: u32,
    // Those that have the key that is sought, and may be the pair's. A bin that is the second of both bodies along some
    // axis never is.
    candidates: u32,
}

fn batch_from(start: u32, key: u32, tenant: u32) -> Batch {
    var batch = Batch();
    for (; batch.length < 32u && start + batch.length < binning.entries; batch.length++) {
        let other_key = bin_keys[start + batch.length];
        if !share_bucket(key, other_key) {
            break;
        }
        let other = tenants[start + batch.length];
        let may_pair = (((tenant & other) >> SLOT_BITS) == 0u) & (slot_of(other) != slot_of(tenant));
        batch.candidates |= u32((other_key == key) & may_pair) << batch.length;
    }
    return batch;
}

// Those of a batch's candidates that are near a body.
fn near_among(start: u32, candidates: u32, place: Place, size: f32) -> u32 {
    var near = 0u;
    for (var bits = candidates; bits != 0u; bits &= bits - 1u) {
        let slot = slot_of(tenants[start + firstTrailingBit(bits)]);
        near |= u32(are_near(place, size, places[slot], size_of(slot))) << firstTrailingBit(bits);
    }
    return near;
}

// One kernel both counts and writes, so that both round alike. Each test goes over a whole batch before the next and
// dearer one, so that threads in lockstep do not all pay for what one of them has found.
@compute @workgroup_size(WORKGROUP)
fn find_pairs(thread: Thread) {
    let entry = index_of(thread);
    // Once one entry has given up, the search has failed.
    if entry >= binning.entries || atomicLoad(&census.crowded) != 0u {
        return;
    }
    var first = 0u;
    var most = NONE;
    if binning.writes != 0u {
        first = first_pairs[entry];
        most = first_pairs[entry + 1u] - first;
        if most == 0u {
            return;
        }
    }
    let tenant = tenants[entry];
    let place = places[slot_of(tenant)];
    let size = size_of(slot_of(tenant));
    let bounds = bounds_of(place, size);
    let levels = vec2u(atomicLoad(&census.levels[0]), atomicLoad(&census.levels[1]));

    var key = bin_keys[entry];
    var start = entry + 1u;
    var found = 0u;
    var tests = 0u;
    while found < most && tests < MOST_TESTS {
        let batch = batch_from(start, key, tenant);
        let near = near_among(start, batch.candidates, place, size);
        for (var bits = near; bits != 0u && found < most; bits &= bits - 1u) {
            let other = tenants[start + firstTrailingBit(bits)];
            let other_bounds = bounds_of(places[slot_of(other)], size_of(slot_of(other)));
            if belongs_here(bounds, seconds_of(tenant), other_bounds, seconds_of(other)) {
                if binning.writes != 0u {
                    pairs[first + found] = vec2u(slot_of(tenant), slot_of(other));
                }
                found++;
            }
        }
        tests += batch.length;
        start += batch.length;
        if batch.length < 32u {
            let level = level_above(key >> HASH_BITS, levels);
            if level == NONE {
                break;
            }
            key = key_of(bin_of(corner_of(bounds, seconds_of(tenant)), level), level);
            start = bucket_starts[key & binning.bucket_mask];
        }
    }

    if binning.writes == 0u {
        first_pairs[entry] = found;
        if tests >= MOST_TESTS || (found >= 64u && atomicAdd(&census.pair_blocks, found / 64u) > MOST_PAIR_BLOCKS) {
            atomicStore(&census.crowded, 1u);
        }
    }
}
