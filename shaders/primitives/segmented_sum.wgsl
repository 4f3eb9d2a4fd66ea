// Adds up the values of each run of equal keys, always in the same order.
//
// A segment belongs to the thread in whose share it starts, which adds what the following threads hold of it. What
// later tiles hold of it is carried to a further pass, with one entry a tile, which adds to the totals.
//!include primitives/tile

const ADDERS: u32 = 128u;
const SHARE: u32 = TILE / ADDERS;

struct Summing {
    count: u32,
    tiles: u32,
    // Whether the totals already hold a part of the sums.
    adds: u32,
}

struct Sums {
    first: vec4f,
    second: vec4f,
}

var<immediate> summing: Summing;
var<storage, read_write> keys: array<u32>;
var<storage, read_write> firsts: array<vec4f>;
var<storage, read_write> seconds: array<vec4f>;
var<storage, read_write> totals: array<Sums>;
// Each tile's first key, and its sums if the segment began in an earlier tile; otherwise zeros.
var<storage, read_write> carried_keys: array<u32>;
var<storage, read_write> carried_firsts: array<vec4f>;
var<storage, read_write> carried_seconds: array<vec4f>;

// The key of the segment that each thread takes over from the one before, or NONE, and its part of the sums.
var<workgroup> lead_keys: array<u32, ADDERS>;
var<workgroup> leads: array<Sums, ADDERS>;

fn carry(tile: u32, key: u32, sums: Sums) {
    carried_keys[tile] = key;
    carried_firsts[tile] = sums.first;
    carried_seconds[tile] = sums.second;
}

// `inherited` is the key that the tile before ends with.
fn finish(tile: u32, inherited: u32, key: u32, sums: Sums) {
    if key == inherited {
        carry(tile, key, sums);
    } else if summing.adds != 0u {
        totals[key] = Sums(totals[key].first + sums.first, totals[key].second + sums.second);
    } else {
        totals[key] = sums;
    }
}

@compute @workgroup_size(ADDERS)
fn sum_segments(thread: Thread) {
    let tile = group_of(thread);
    let start = tile * TILE + thread.lane * SHARE;
    var inherited = NONE;
    var key = NONE;
    var sums = Sums();
    var owns = false;
    lead_keys[thread.lane] = NONE;
    if start < summing.count {
        if tile > 0u {
            inherited = keys[tile * TILE - 1u];
        }
        key = keys[start];
        owns = thread.lane == 0u || keys[start - 1u] != key;
        if !owns {
            lead_keys[thread.lane] = key;
        } else if thread.lane == 0u && key != inherited && summing.tiles > 1u {
            carry(tile, key, Sums());
        }
        for (var i = start; i < min(start + SHARE, summing.count); i++) {
            let next = keys[i];
            if next != key {
                if owns {
                    finish(tile, inherited, key, sums);
                } else {
                    leads[thread.lane] = sums;
                }
                key = next;
                sums = Sums();
                owns = true;
            }
            sums = Sums(sums.first + firsts[i], sums.second + seconds[i]);
        }
        if !owns {
            leads[thread.lane] = sums;
        }
    }
    workgroupBarrier();
    if owns {
        for (var lane = thread.lane + 1u; lane < ADDERS && lead_keys[lane] == key; lane++) {
            sums = Sums(sums.first + leads[lane].first, sums.second + leads[lane].second);
        }
        finish(tile, inherited, key, sums);
    }
}
