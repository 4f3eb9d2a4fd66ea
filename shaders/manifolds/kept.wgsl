// What manifolds carry over to the next solve, and the hash table that finds it.
//!include manifolds/manifold

// These are the bits of no number.
const HAS_POINTS: u32 = NONE;

struct Kept {
    // The two bodies' handles, or NONE for the walls.
    first: u32,
    second: u32,
    // NONE unless both bodies had it to themselves.
    colour: u32,
    // The bits of the impulse; or the first kept point, their number, and `HAS_POINTS`.
    words: array<u32, 3>,
}

// A contact that carried load. Corners slide from one face to the next, so it is known by its place alone.
struct KeptPoint {
    arm: vec3f,
    normal: vec3f,
    impulse: vec3f,
    angular_impulse: vec3f,
    // What the bodies' turning added to the point's velocity.
    rolling: vec3f,
    // The last step's impulse, while a solve of this one is resumed.
    preload: vec3f,
}

var<storage, read_write> kept: array<Kept>;
var<storage, read_write> kept_points: array<KeptPoint>;
// The angular impulses between balls, if the world has brakes.
var<storage, read_write> kept_twists: array<vec4f>;
// Their preloads, if contacts give.
var<storage, read_write> kept_preloads: array<vec4f>;
// Zero, or one more than a place in `kept`. Where an entry lands varies from run to run; what is found does not.
var<storage, read_write> table: array<atomic<u32>>;

fn handles_of(slots: vec2u) -> vec2u {
    if slots.x == WALLS {
        return vec2u(NONE, handles[slots.y]);
    }
    return vec2u(handles[slots.x], handles[slots.y]);
}

fn first_entry(both: vec2u) -> u32 {
    return scramble(scramble(both.x) + both.y) % stage.table_size;
}

fn next_entry(entry: u32) -> u32 {
    return select(entry + 1u, 0u, entry + 1u == stage.table_size);
}

fn kept_impulse(place: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(kept[place].words[0], kept[place].words[1], kept[place].words[2]));
}

// The place in `kept` of the manifold between these slots, or NONE.
fn find_kept(slots: vec2u) -> u32 {
    if stage.table_size == 0u {
        return NONE;
    }
    let both = handles_of(slots);
    var entry = first_entry(both);
    var place = atomicLoad(&table[entry]) - 1u;
    while place != NONE && (kept[place].first != both.x || kept[place].second != both.y) {
        entry = next_entry(entry);
        place = atomicLoad(&table[entry]) - 1u;
    }
    return place;
}
