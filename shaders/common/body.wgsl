// The free bodies, by slot.
//!include common/thread
//!include common/place

// Vectors are in the world frame.
struct Motion {
    velocity: vec3f,
    inverse_mass: f32,
    // The angular velocity times the bounding radius.
    rim: vec3f,
    // That radius squared, over the moment of inertia.
    inverse_rim_mass: f32,
}

// How far a body's centre may move in this step with no contact being missed.
struct Margin {
    // As expected before the step's first solve, and as raised since.
    first: f32,
    now: f32,
    // Whether the last solve raised it.
    outran: u32,
    // The list of pairs holds all whose spheres are within their two reaches. Moving uses a reach up.
    reach: f32,
}

var<storage, read_write> places: array<Place>;
// From the body's frame to the world's.
var<storage, read_write> rotations: array<vec4f>;
var<storage, read_write> margins: array<Margin>;
// The slots of two neighbours.
var<storage, read_write> pairs: array<vec2u>;
