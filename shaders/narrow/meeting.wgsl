// How the two sides of a shaped manifold move, with the second's centre of mass at zero.
//!include common/rotation
//!include narrow/wall

// What a template is made of.
const ONE_PIECE = 1u;
const SOME_SPHERES = 2u;
const ONLY_SPHERES = 4u;

// The shape that some bodies share, about its centre of mass, with a bounding radius of one.
struct StoredTemplate {
    // The middle of a convex shape other than a ball, and how deep within it that lies; otherwise zero.
    core: vec3f,
    depth: f32,
    root: u32,
    first_piece: u32,
    end_piece: u32,
    flags: u32,
    // The diameter of the ball of equal volume.
    size: f32,
}

// A side's origin, which for a body is its centre of mass, and its travel and turn in the step.
struct Course {
    origin: vec3f,
    travel: vec3f,
    turn: vec3f,
    // Of a ball that holds it.
    radius: f32,
    // The diameter of the ball of equal volume.
    diameter: f32,
}

struct Meeting {
    first: Course,
    second: Course,
    // The second's travel, relative to the first.
    travel: vec3f,
    // The smaller bounding radius, of which most tolerances are shares.
    size: f32,
    margin: f32,
    // The most by which turning moves a point of one that is near the other.
    swing: f32,
    // The most by which the step brings a wall nearer; zero for two bodies.
    sweep: f32,
}

// The plain ball, and then the templates.
var<storage, read_write> template_shapes: array<StoredTemplate>;

fn template_of(slot: u32) -> u32 {
    // NONE wraps round to zero.
    return groups[places[slot].group].template_index + 1u;
}

// A manifold's first and second body. The first is NONE for the walls.
fn slots_of(item: u32) -> vec2u {
    if item < search.bodies {
        return vec2u(NONE, item);
    }
    return pairs[item - search.bodies];
}

fn axes_of_body(slot: u32) -> mat3x3f {
    let turn = rotations[slot];
    return mat3x3f(rotate(turn, vec3f(1.0, 0.0, 0.0)), rotate(turn, vec3f(0.0, 1.0, 0.0)), rotate(turn, vec3f(0.0, 0.0, 1.0)));
}

fn placed_body(slot: u32, origin: vec3f) -> Placed {
    return Placed(template_shapes[template_of(slot)].root, origin, axes_of_body(slot), places[slot].radius);
}

// For NONE, a side that stands still and is larger than any.
fn course_of_body(slot: u32, origin: vec3f) -> Course {
    if slot == NONE {
        return Course(origin, vec3f(0.0), vec3f(0.0), HUGE, HUGE);
    }
    let template_index = template_of(slot);
    let radius = places[slot].radius;
    // A plain ball's turning changes no gap.
    let turn = select(moving[slot].rim / radius, vec3f(0.0), template_index == 0u);
    return Course(origin, moving[slot].velocity, turn, radius, template_shapes[template_index].size * radius);
}

fn course_of_wall(wall: u32, origin: vec3f) -> Course {
    let motion = motion_of_wall(wall);
    return Course(origin, motion.travel, motion.sweeping_turn, wall_images[wall].radius, HUGE);
}

fn meeting_of(first: Course, second: Course) -> Meeting {
    let size = min(first.radius, second.radius);
    let is_wall = first.diameter == HUGE;
    // A large side can only meet a small one within the small one's ball.
    let carried = mat2x3f(cross(first.turn, -first.origin), cross(second.turn, first.origin));
    let angles = vec2f(length(first.turn), length(second.turn));
    let near = vec2f(length(carried[0]), length(carried[1])) + angles * vec2f(second.radius, first.radius);
    // A wall's ball need not be about its origin.
    let arcs = vec2f(select(angles.x * first.radius, near.x, is_wall), angles.y * second.radius);
    let is_large = vec2f(first.radius, second.radius) > vec2f(4.0 * size);
    let travel = second.travel - first.travel + carried * select(vec2f(0.0), vec2f(-1.0, 1.0), is_large);
    let stray = STRAY * (length(first.travel) + length(second.travel) + arcs.x + arcs.y);
    let margin = search.least_margin * min(first.diameter, second.diameter) + select(stray, 0.0, extends_touches());
    let swings = select(arcs, min(arcs, near), is_large);
    return Meeting(first, second, travel, size, margin, swings.x + swings.y, select(0.0, length(first.travel) + arcs.x, is_wall));
}

// Beyond this gap, nothing touches within the step.
fn reach_of(meeting: Meeting) -> f32 {
    return meeting.margin + meeting.swing + length(meeting.first.travel) + length(meeting.second.travel);
}

// The same along one normal. Either side may be stopped, so neither's retreat counts.
fn reach_along(meeting: Meeting, normal: vec3f) -> f32 {
    let closing = max(dot(normal, meeting.first.travel), 0.0) + max(-dot(normal, meeting.second.travel), 0.0);
    return meeting.margin + meeting.swing + closing;
}

// The same for one point of each.
fn reach_at(meeting: Meeting, normal: vec3f, first_lever: vec3f, second_lever: vec3f) -> f32 {
    let first = dot(normal, meeting.first.travel + cross(meeting.first.turn, first_lever));
    let second = dot(normal, meeting.second.travel + cross(meeting.second.turn, second_lever));
    return meeting.margin + max(first, 0.0) + max(-second, 0.0);
}

// How far the step moves any point of one body against the other, or against its own centre.
fn movement_of(first: Course, second: Course) -> f32 {
    return length(first.turn) * first.radius + length(second.turn) * second.radius + distance(first.travel, second.travel);
}

// The overlap of two bodies that is not worth another solve. The solver takes each point to move in a straight line,
// and each face to keep its direction, so turning leaves a lag in any case.
fn tolerated_between(first: Course, second: Course) -> f32 {
    let lag = 0.5 * (length(first.turn) + length(second.turn)) * movement_of(first, second);
    let size = min(first.diameter, second.diameter);
    return search.tolerated_share * size + min(LAG_TOLERATED * lag, TURNED_IN * size);
}
