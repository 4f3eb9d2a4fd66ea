// Two pieces that could touch within the step. Shaped manifolds go through these kernels in turn:
//
//   gather   lists each manifold's candidates,
//   aim      finds the plane that keeps each candidate's pieces apart,
//   seams    lends a plane to those that lie behind a nearer one,
//   clip     finds each candidate's touches (or `spheres`, for a clump at the walls), and
//   finish   thins each manifold's touches out, and publishes them.
//
// The middle ones have a thread for each candidate, so a body on a fine mesh is shared among many.
//!include narrow/meeting

// The pieces may touch. A candidate without this only holds a place in its list, and a free distance.
const LIVE = 1u;
// It stands for a range of the second's pieces, whose spheres meet all the walls as plain balls do.
const SPHERES = 2u;
// A side has other pieces, or the first is a wall, so an edge may be a seam.
const HAS_SEAMS = 4u;
// The two pieces are two whole bodies.
const WHOLE = 8u;
// Its touches are kept as they are.
const UNTHINNED = 16u;
// `other` is a plane lent by a neighbouring piece, with the shift to try if the outlines do not overlap yet...
const BORROWS = 32u;
// ...or one of two boxes' fifteen, along which they may pass each other by.
const BY_BOXES = 64u;
const PASSES = 128u;
// The own normal is that of a face of the first piece. The next bit says the same of the second.
const ON_FACE = 256u;
// The own normal is a way out through a solid's facet, and hides nothing.
const PUSHES_OUT = 1024u;

// Overlap up to this share of the size is a graze, and no obstacle.
const GRAZE = 5e-4;
// Gaps that differ by less than this share of the size are equal.
const EQUAL_GAPS = 1e-5;

// The plane that keeps two pieces apart for the step.
struct Aim {
    normal: vec3f,
    // The separation along the normal.
    clearance: f32,
    // How far the second has travelled when the two touch, or pass closest.
    shift: vec3f,
    // The greatest separation along any direction.
    gap: f32,
    // The second's nearest point then, moved back by the shift. Without one, only outlines that overlap touch.
    witness: vec3f,
    has_witness: u32,
}

struct Candidate {
    a: Piece,
    b: Piece,
    own: Aim,
    other: Aim,
    // Of the first side's course.
    origin: vec3f,
    // The least gap of the points that were left out.
    free: f32,
    // Tell the pieces of the first side apart within the manifold, and those of the second.
    ids: vec2u,
    item: u32,
    flags: u32,
    // The first side's wall, and the ring that its piece is a facet of; or NONE.
    wall: u32,
    ring: u32,
    movers: u32,
    // The manifold's first candidate and its next, and the next in a list of `seams`.
    head: u32,
    next: u32,
    next_peer: u32,
    drafts: List,
}

// What a manifold's last look left out: no other point is nearer than `free`. Along `axis`, which is packed and
// leads to the second side, or along any direction if that is zero.
struct Look {
    free: f32,
    axis: u32,
}

var<storage, read_write> candidates: array<Candidate>;
var<storage, read_write> looks: array<Look>;

// None are gone on with if any was refused. A refused draft stops nothing, so that one search learns the whole need.
fn candidate_count() -> u32 {
    let count = atomicLoad(&narrow_demand.candidates);
    return select(0u, count, count <= room_for(CANDIDATES_PER_TOUCH));
}

fn meeting_at(index: u32) -> Meeting {
    let slots = slots_of(candidates[index].item);
    let wall = candidates[index].wall;
    var first = course_of_body(slots.x, candidates[index].origin);
    if wall != NONE {
        first = course_of_wall(wall, first.origin);
    }
    return meeting_of(first, course_of_body(slots.y, vec3f(0.0)));
}

fn aim_along(normal: vec3f, clearance: f32, gap: f32) -> Aim {
    return Aim(normal, clearance, vec3f(0.0), gap, vec3f(0.0), 0u);
}

// About how wrong rounding leaves a distance between two pieces.
fn noise_of(a: Piece, b: Piece) -> f32 {
    let radii = length(half_of(a)) + rounding_of(a) + length(half_of(b)) + rounding_of(b);
    return 0.5 * ROUNDING * (length(a.origin) + length(b.origin) + radii);
}

fn piece_of_side(a: Piece, b: Piece, side: u32) -> Piece {
    if side == 0u {
        return a;
    }
    return b;
}

// Turns a direction from the first side to the second into one that leaves this side, and back.
fn sign_of_side(side: u32) -> f32 {
    return select(-1.0, 1.0, side == 0u);
}
