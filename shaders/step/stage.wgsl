// What every kernel of the step is told, what it may tell the host, and the bodies' motions.
//!include common/body
//!include common/groups

// The solve only moves overlapping bodies apart: from rest, with no friction, among walls that stand still.
const POSITIONAL: u32 = 1u;
// It carries on from a finished one.
const RESUMED: u32 = 2u;
const RELAXED: u32 = 4u;
// The papers' projected Gauss-Jacobi.
const JACOBI: u32 = 8u;
// What the world needs.
const USES_SHAPES: u32 = 16u;
const USES_UNEVEN: u32 = 32u;
// Cohesion, a weak axis, or friction against rolling or spinning.
const USES_BRAKES: u32 = 64u;
// Contacts that are elastic, or that are between two balls and may yield.
const USES_GIVE: u32 = 128u;
const USES_EXCLUSIONS: u32 = 256u;
const USES_LOADS: u32 = 512u;
// Some body is a hundred times as heavy as another.
const UNEVEN_MASSES: u32 = 1024u;
// The step has blows, so bodies move by other velocities than they leave with.
const STRUCK: u32 = 2048u;
// Some body has a dent.
const DENTED: u32 = 4096u;
// Fixed walls pinch as machines do.
const FIXED_WALLS_PINCH: u32 = 8192u;
// Masses are scaled to their loads.
const SCALED_MASSES: u32 = 16384u;
// Every blow is recorded, and not only those on tracked bodies.
const RECORDS_BLOWS: u32 = 32768u;

struct Stage {
    // What gravity adds to a velocity.
    fall: vec3f,
    flags: u32,
    // The slots in use.
    bodies: u32,
    // The range that this dispatch works on, and a number whose meaning the kernel gives.
    first: u32,
    count: u32,
    number: u32,
    materials: u32,
    // The entries of `table`.
    table_size: u32,
    max_sweeps: u32,
    // Every margin is at least this share of the radius.
    least_margin: f32,
    // The speed that the solver's error is judged against, and the scale of that test.
    speed_scale: f32,
    tolerance: f32,
    // Of the papers' method: the first step length, and the share of each new impulse that is accepted.
    omega: f32,
    acceptance: f32,
    // A gap over this share of the size has no use for an earlier impulse.
    warm_gap: f32,
    // Overlap under this share of the size is left alone. The bias undoes a share of the rest, up to a length,
    // plus a share of what turning leaves.
    dead_band: f32,
    undone_share: f32,
    most_undone: f32,
    lag_share: f32,
    // Overlap is deep beyond a share of the size, plus the lesser of a length and another such share.
    shallow: f32,
    deep_length: f32,
    deep_share: f32,
    // The limits of a pinch, for a whole body and a dented one: a stress, and the least force. No limit is under the
    // body's mass times the acceleration, and the stresses raise none above the ceiling.
    stresses: vec2f,
    least_forces: vec2f,
    acceleration: f32,
    ceiling: f32,
    // A real number whose meaning the kernel gives.
    factor: f32,
    // The number of such steps in one of the world's.
    parts: f32,
}

// Each starts at zero. Speeds and shares are the bits of numbers that are not negative, which keep their order.
struct Counters {
    // One more than the slot of a body whose motion is out of bounds.
    wild: atomic<u32>,
    deepest: atomic<u32>,
    is_deep: atomic<u32>,
    // The contacts that are not between two balls, and those that are and lie in small islands.
    points: atomic<u32>,
    small_balls: atomic<u32>,
    // The rounds of colouring that are known to be needed.
    rounds: atomic<u32>,
    split_sides: atomic<u32>,
    // Whether a missed contact matters, and whether a body has outrun the broad phase.
    matters: atomic<u32>,
    unlisted: atomic<u32>,
    // The manifolds that are due in a round of blows, for two rounds by turns. The blows that have been recorded. And by how
    // many spells the next blow comes before the end of the step, or zero if there is none.
    dues: array<atomic<u32>, 2>,
    blows: atomic<u32>,
    spells_left: atomic<u32>,
    // Of the small islands: the sum of sweeps times manifolds, the loaded contacts, and the worst residual.
    work: atomic<u32>,
    loaded: atomic<u32>,
    residual: atomic<u32>,
    // The greatest travel in radii, and the greatest speed along each axis.
    drift: atomic<u32>,
    speeds: array<atomic<u32>, 3>,
    // The length of a list that is being written.
    listed: atomic<u32>,
    // Whether any dent is still open.
    dents: atomic<u32>,
}

var<immediate> stage: Stage;
var<storage, read_write> counters: Counters;
// By slot. Between steps `free` is the state; within one it is the motion without contacts, `motions` the one that
// is being solved for, and `before` the one before the forces acted, with the own mass.
var<storage, read_write> free: array<Motion>;
var<storage, read_write> motions: array<Motion>;
var<storage, read_write> before: array<Motion>;
// A number that stays with each body as slots change.
var<storage, read_write> handles: array<u32>;
// By group, for the named bodies.
var<storage, read_write> named_slots: array<u32>;

fn has(flag: u32) -> bool {
    return (stage.flags & flag) != 0u;
}

// The motion that a solve starts from.
fn unconstrained(slot: u32) -> Motion {
    let motion = free[slot];
    let kept = select(1.0, 0.0, has(POSITIONAL));
    return Motion(motion.velocity * kept, motion.inverse_mass, motion.rim * kept, motion.inverse_rim_mass);
}

// Whether the bits of a number say that it is huge, or no number. A comparison of numbers may be optimised away.
fn is_beyond(value: f32, limit: f32) -> bool {
    return (bitcast<u32>(value) & 0x7fffffffu) > bitcast<u32>(limit);
}

fn is_wild(motion: Motion) -> bool {
    return is_beyond(dot(motion.velocity, motion.velocity) + dot(motion.rim, motion.rim), 1e18);
}

// The overlap above which a position-level solve is called for.
fn deep_overlap(size: f32) -> f32 {
    return stage.shallow * size + min(stage.deep_length, stage.deep_share * size);
}
