// A manifold is all the contacts of two bodies, or of one body and the walls. One thread solves it.
//
// Manifolds lie in the order of their colours, with one array for each quantity, so that neighbouring threads read
// neighbouring words. Between two balls a manifold is one contact, which those arrays hold. Any other has its contacts in
// `points`.
//!include step/stage

// Each of a manifold's two ends is a slot, with these flags. The first end may be the walls.
const INDEX: u32 = 0x0fffffffu;
const WALLS: u32 = INDEX;
// The index is not a slot, but a place in `hub_sides`.
const SPLIT: u32 = 0x80000000u;
// No earlier manifold of a sweep has this body.
const EARLIEST: u32 = 0x40000000u;
// On the second end: the manifold has points.
const POINTED: u32 = 0x20000000u;
// On the first: it is in an island that is small enough to be judged by itself.
const ALONE: u32 = 0x20000000u;

// Normals point from the first end to the second, and impulses are those on the second.
struct ContactPoint {
    normal: vec3f,
    // The speed at which the two may still close.
    bias: f32,
    // From the first centre of mass, in that body's radii; or the velocity of the wall.
    first_arm: vec3f,
    friction: f32,
    second_arm: vec3f,
    // How much faster than its bias it may be left closing.
    tolerance: f32,
    // The slip that a unit impulse along the normal causes, and the speed along and across it that one does.
    coupling: vec3f,
    normal_response: f32,
    impulse: vec3f,
    tangent_response: f32,
    // The impulse one sweep ago.
    earlier: vec3f,
    // The greatest normal impulse.
    limit: f32,
    // Between two bodies, what the first's surface moves by besides that body's motion.
    surface_velocity: vec3f,
}

// How a contact gives. Its velocity gains the compliance, along and across the normal, times its impulse beyond the preload.
struct Give {
    preload: vec3f,
    // The greatest normal impulse between two balls.
    limit: f32,
    compliance: vec2f,
}

// A contact's cohesion, its weak axis, and its friction against rolling and spinning.
struct Brake {
    // The angular impulse, and the greatest across the normal for a unit normal impulse.
    impulse: vec3f,
    rolling: f32,
    earlier: vec3f,
    spinning: f32,
    wall_spin: vec3f,
    // The greatest pull.
    cohesion: f32,
    // A direction, and the share of the friction that holds along it. It is zero if friction is the same every way.
    weak_axis: vec4f,
    inverse_radii: vec2f,
    // Of two bonded balls: as in `ContactPoint`, and the share by which their levers are longer than their radii.
    surface_velocity: vec3f,
    overhang: f32,
}

// One end of a manifold at a split body: a body that has too many manifolds to colour, or that joints hold.
struct SplitSide {
    slot: u32,
    // The manifold has the split body's mass over this.
    parts: f32,
}

var<storage, read_write> ends: array<vec2u>;
// The bits of the normal and the bias; or the first point and their number.
var<storage, read_write> axes: array<vec4u>;
// With the friction.
var<storage, read_write> impulses: array<vec4f>;
// The impulse one sweep ago, with the tolerance.
var<storage, read_write> earliers: array<vec4f>;
var<storage, read_write> points: array<ContactPoint>;
// By manifold and by point, if the world uses them.
var<storage, read_write> ball_brakes: array<Brake>;
var<storage, read_write> point_brakes: array<Brake>;
var<storage, read_write> ball_gives: array<Give>;
var<storage, read_write> point_gives: array<Give>;
// In the order of their slots.
var<storage, read_write> split_sides: array<SplitSide>;

fn slot_at(end: u32) -> u32 {
    if (end & SPLIT) != 0u {
        return split_sides[end & INDEX].slot;
    }
    return end & INDEX;
}

// Those of a manifold's two ends.
fn slots_of(manifold: u32) -> vec2u {
    return vec2u(slot_at(ends[manifold].x), slot_at(ends[manifold].y));
}

fn is_pointed(manifold: u32) -> bool {
    return (ends[manifold].y & POINTED) != 0u;
}
