// Bins of every size. Those of level `n` are cubes of 2^n fixed-point counts, so each lies within one of every higher
// level, and a point's bin is its coordinates shifted: exact, and as cheap far away as near the origin.
//
// A body belongs to the level whose bins are 4/3 to 8/3 times as wide as its box, and so touches two at most along an
// axis. It has an entry for each bin that it touches: a key, which names the bin, and a tenant, which names the body.
//!include common/body

// A key holds the level above this many bits of hash.
const HASH_BITS: u32 = 26u;
// A tenant holds the slot in this many bits. Above them is a bit for each axis, set in the body's second bin along it.
const SLOT_BITS: u32 = 29u;
// The size of a body, with its reach, that the highest level holds.
const LARGEST_SIZE: f32 = 17179869184.0;

struct Binning {
    bodies: u32,
    entries: u32,
    // The bits of a key that the entries are sorted by. Bins that agree in them share a bucket.
    bucket_mask: u32,
    // Whether pairs are written, or only counted.
    writes: u32,
}

// What the host reads back, besides the totals of the scans.
struct Census {
    // A bit for each level that has a body.
    levels: array<atomic<u32>, 2>,
    // The pairs of a handful of bodies, which need no bins.
    few_pairs: u32,
    // The pairs, roughly, in sixty-fours. It shows when their exact number is about to overflow.
    pair_blocks: atomic<u32>,
    // Whether an entry gave up, as it had too many others to test or the pairs were too many to count.
    crowded: atomic<u32>,
}

// The box around a body and its reach, with its corners wrapped into a periodic box.
struct Bounds {
    lower: Point,
    upper: Point,
    level: u32,
}

var<immediate> binning: Binning;
var<storage, read_write> census: Census;
var<storage, read_write> bin_keys: array<u32>;
var<storage, read_write> tenants: array<u32>;

fn size_of(slot: u32) -> f32 {
    return places[slot].radius + margins[slot].reach;
}

fn are_near(a: Place, size_a: f32, b: Place, size_b: f32) -> bool {
    let between = offset(a, b);
    return dot(between, between) <= (size_a + size_b) * (size_a + size_b);
}

fn into_period(point: Point) -> Point {
    let beyond = point_difference(Point(space.period_high, space.period_low), point).high >= vec3i(0);
    return shifted(point, point.high < vec3i(0), beyond);
}

// Kernels must agree on this to the bit, however they are compiled, so nothing in it rounds but to whole counts.
fn bounds_of(place: Place, size: f32) -> Bounds {
    // The box is a little larger than the sphere, by more than `are_near` can be wrong.
    let bits = min(bitcast<u32>(size), bitcast<u32>(LARGEST_SIZE)) + 32u;
    let half = point_sum(point_from(vec3f(bitcast<f32>(bits))), Point(vec3i(0), vec3u(2u)));
    // A bin must be wider than that rounding, and a period must have fewer than 2^32.
    let lowest = max(firstLeadingBit(space.period_high.x | space.period_high.y | space.period_high.z) + 1, 5);
    // Sizes from 0.75 to 1.5 have the exponent 127 once rounded, and get bins of 4 units, which are 2^28 counts.
    let level = u32(max(i32((bits + 0x400000u) >> 23u) - 127 + 28, lowest));
    let center = point_of(place);
    return Bounds(into_period(point_difference(half, center)), into_period(point_sum(center, half)), level);
}

// The low 32 bits of the coordinates, divided by 2^level.
fn whole_bins(point: Point, level: u32) -> vec3u {
    if level < 32u {
        return (point.low >> vec3u(level)) | (bitcast<vec3u>(point.high) << vec3u(32u - level));
    }
    return bitcast<vec3u>(point.high >> vec3u(level - 32u));
}

// Along an axis that repeats, the last whole bin also takes what is left of the period.
fn bin_of(point: Point, level: u32) -> vec3u {
    let bin = whole_bins(point, level);
    let repeats = space.period > vec3f(0.0);
    if !any(repeats) {
        return bin;
    }
    let count = whole_bins(Point(space.period_high, space.period_low), level);
    return select(bin - vec3u(repeats & (bin == count)), vec3u(0u), repeats & (count <= vec3u(1u)));
}

// A point in one of a body's bins.
fn corner_of(bounds: Bounds, second: vec3<bool>) -> Point {
    return Point(
        select(bounds.lower.high, bounds.upper.high, second),
        select(bounds.lower.low, bounds.upper.low, second),
    );
}

// Blocks of 8 × 8 × 8 bins are hashed, so empty space costs nothing. A block's bins follow a Z curve, so that
// neighbours in space are mostly neighbours in the list of pairs.
fn key_of(bin: vec3u, level: u32) -> u32 {
    let block = bin >> vec3u(3u);
    let hash = scramble(block.x + scramble(block.y + scramble(block.z + (level << HASH_BITS))));
    let spread = (bin & vec3u(1u)) | ((bin & vec3u(2u)) << vec3u(2u)) | ((bin & vec3u(4u)) << vec3u(4u));
    return (level << HASH_BITS) | ((hash >> (32u - HASH_BITS)) ^ (spread.x | (spread.y << 1u) | (spread.z << 2u)));
}

fn slot_of(tenant: u32) -> u32 {
    return tenant & ((1u << SLOT_BITS) - 1u);
}

// The axes along which an entry is for its body's second bin.
fn seconds_of(tenant: u32) -> vec3<bool> {
    return (vec3u(tenant >> SLOT_BITS) & vec3u(1u, 2u, 4u)) != vec3u(0u);
}
