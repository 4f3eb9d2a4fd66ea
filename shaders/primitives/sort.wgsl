// One stable pass of a radix sort, by a digit of up to six bits.
//
// A workgroup takes a tile of keys. For each digit it sets one bit for each key that has it, so a key's rank among
// its equals is the number of bits below its own, in whatever order the threads ran.
//!include primitives/tile

const DIGITS: u32 = 64u;
const SORTERS: u32 = 128u;
const WORDS: u32 = TILE / 32u;

struct Digit {
    count: u32,
    tiles: u32,
    // The digit of a key is `(key >> shift) & mask`.
    shift: u32,
    mask: u32,
}

var<immediate> digit: Digit;
var<storage, read_write> keys: array<u32>;
var<storage, read_write> values: array<u32>;
var<storage, read_write> sorted_keys: array<u32>;
var<storage, read_write> sorted_values: array<u32>;
// By digit and then by tile: how many keys have it, and after a scan, where the first of them goes.
var<storage, read_write> histogram: array<u32>;
var<storage, read_write> starts: array<u32>;

var<workgroup> tally: array<atomic<u32>, DIGITS>;
// Both by word and then by digit: the bits of 32 keys, and the number of bits in the tile's earlier words.
var<workgroup> holders: array<atomic<u32>, WORDS * DIGITS>;
var<workgroup> earlier: array<u32, WORDS * DIGITS>;
// Where the tile's first key with each digit goes.
var<workgroup> first_place: array<u32, DIGITS>;

fn digit_of(key: u32) -> u32 {
    return (key >> digit.shift) & digit.mask;
}

fn keys_in(tile: u32) -> u32 {
    return min(digit.count - min(tile * TILE, digit.count), TILE);
}

@compute @workgroup_size(SORTERS)
fn count_digits(thread: Thread) {
    let tile = group_of(thread);
    if thread.lane < DIGITS {
        atomicStore(&tally[thread.lane], 0u);
    }
    workgroupBarrier();
    for (var i = thread.lane; i < keys_in(tile); i += SORTERS) {
        atomicAdd(&tally[digit_of(keys[tile * TILE + i])], 1u);
    }
    workgroupBarrier();
    if thread.lane < DIGITS && tile < digit.tiles {
        histogram[thread.lane * digit.tiles + tile] = atomicLoad(&tally[thread.lane]);
    }
}

// Fills the workgroup's tables. Every thread must call it.
fn rank_tile(tile: u32, lane: u32) {
    let words = (keys_in(tile) + 31u) / 32u;
    for (var i = lane; i < words * DIGITS; i += SORTERS) {
        atomicStore(&holders[i], 0u);
    }
    workgroupBarrier();
    for (var i = lane; i < keys_in(tile); i += SORTERS) {
        atomicOr(&holders[i / 32u * DIGITS + digit_of(keys[tile * TILE + i])], 1u << (i % 32u));
    }
    workgroupBarrier();
    if lane < DIGITS {
        var found = 0u;
        for (var i = lane; i < words * DIGITS; i += DIGITS) {
            earlier[i] = found;
            found += countOneBits(atomicLoad(&holders[i]));
        }
        if digit.tiles == 1u {
            first_place[lane] = found;
        } else if tile < digit.tiles {
            first_place[lane] = histogram[lane * digit.tiles + tile];
        }
    }
    workgroupBarrier();
    // A lone tile does without the histogram, and scans its own counts.
    if digit.tiles == 1u {
        if lane == 0u {
            var sum = 0u;
            for (var i = 0u; i < DIGITS; i++) {
                let found = first_place[i];
                first_place[i] = sum;
                sum += found;
            }
        }
    }
    workgroupBarrier();
}

// Where the tile's key number `i` goes.
fn place_of(i: u32, key: u32) -> u32 {
    let word = i / 32u * DIGITS + digit_of(key);
    let below = atomicLoad(&holders[word]) & ((1u << (i % 32u)) - 1u);
    return first_place[digit_of(key)] + earlier[word] + countOneBits(below);
}

@compute @workgroup_size(SORTERS)
fn move_pairs(thread: Thread) {
    let tile = group_of(thread);
    rank_tile(tile, thread.lane);
    for (var i = thread.lane; i < keys_in(tile); i += SORTERS) {
        let key = keys[tile * TILE + i];
        let place = place_of(i, key);
        sorted_keys[place] = key;
        sorted_values[place] = values[tile * TILE + i];
    }
}

@compute @workgroup_size(SORTERS)
fn order_indices(thread: Thread) {
    let tile = group_of(thread);
    rank_tile(tile, thread.lane);
    for (var i = thread.lane; i < keys_in(tile); i += SORTERS) {
        sorted_values[place_of(i, keys[tile * TILE + i])] = tile * TILE + i;
    }
    if tile == 0u && thread.lane < DIGITS {
        starts[thread.lane] = first_place[thread.lane];
    } else if tile == 0u && thread.lane == DIGITS {
        starts[DIGITS] = digit.count;
    }
}
