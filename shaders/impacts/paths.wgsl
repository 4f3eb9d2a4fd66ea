// Where the bodies are within the step, as blows bend their paths. `cpu/impacts` of `conestep-multibody` gives the reasons
// for all in this folder. Times are shares of the step.
//!include manifolds/view
//!include step/inertia
//!include solve/touched

struct Path {
    // Along its present line.
    motion: Motion,
    // What the forces add to it in the step.
    kick: vec3f,
    // The time of its last blow.
    last: f32,
    kick_rim: vec3f,
    // It passes on no blow of less energy.
    faded: f32,
    // The sum of each blow's change of motion times its time.
    late: vec3f,
    // The count of the timing that is to follow its last change, or zero.
    changed: u32,
    late_rim: vec3f,
    // Its place in `touched`, or NONE.
    place: u32,
    // Its free motion before any blow.
    start: vec3f,
    // The slot that stands for it in a round, which is the same for a whole mechanism. NONE if it cannot be struck.
    actor: u32,
    start_rim: vec3f,
    // Whether its contacts whose laws have no blows stop it in time.
    is_awake: u32,
    // The end that its last blow with a bond was with, and `GETS_FREE`; or NONE.
    partner: u32,
    // Of an actor, within a round: its earliest time under the round's stamp, the last of its ready manifolds, and the least
    // of their scrambled numbers.
    earliest: atomic<u32>,
    head: atomic<u32>,
    least: atomic<u32>,
}

const GETS_FREE: u32 = 0x80000000u;

struct ManifoldTiming {
    // When its two sides meet, and when they come within touching; HUGE if they do not.
    time: f32,
    soonest: f32,
    // How many blows it has had at the last one's instant, and when that is over.
    repeats: f32,
    instant_end: f32,
    // The ready manifold before it at each of its actors.
    next: vec2u,
    is_ready: u32,
    // The entry with this number in the round's list of manifolds that are due.
    listed: u32,
}

var<storage, read_write> paths: array<Path>;
var<storage, read_write> timings: array<ManifoldTiming>;

// Two balls on their present lines. The second's centre from the first's is `start + travel * time`.
struct Passage {
    start: vec3f,
    travel: vec3f,
    // The distance at which they touch, less any overlap that they came into the step with.
    touching: f32,
}

fn passage_of(slots: vec2u) -> Passage {
    let way = offset(places[slots.x], places[slots.y]);
    let travel = paths[slots.y].motion.velocity - paths[slots.x].motion.velocity;
    return Passage(way - paths[slots.y].late + paths[slots.x].late, travel, min(length(way), places[slots.x].radius + places[slots.y].radius));
}

// Along a normal, at a body's point: its late part, its motion and its kick.
fn parts_along(slot: u32, arm: vec3f, normal: vec3f) -> vec3f {
    let twist = cross(arm, normal);
    let linear = mat3x3f(paths[slot].late, paths[slot].motion.velocity, paths[slot].kick);
    return normal * linear + twist * mat3x3f(paths[slot].late_rim, paths[slot].motion.rim, paths[slot].kick_rim);
}

// For a contact that keeps its normal: its bias on the present lines, the speed at which it closes, and the forces' part of that.
fn line_of(slots: vec2u, view: ContactView) -> vec3f {
    var first = vec3f(0.0, dot(view.first_arm, view.normal), 0.0);
    if slots.x != WALLS {
        first = parts_along(slots.x, view.first_arm, view.normal);
    }
    return vec3f(max(view.bias, 0.0), 0.0, 0.0) + first - parts_along(slots.y, view.second_arm, view.normal);
}

// Those of a manifold's ends. Against the walls both are the second's.
fn actors_of(slots: vec2u) -> vec2u {
    return vec2u(paths[select(slots.x, slots.y, slots.x == WALLS)].actor, paths[slots.y].actor);
}
