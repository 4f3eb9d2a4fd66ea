// The fixed and driven surfaces, and how they move within the step.
//!include narrow/search
//!include narrow/tree

// One periodic image of one surface. Vectors are along the world's axes.
struct Wall {
    // The point that its pieces are placed about.
    high: vec3i,
    // The root of its shape's tree.
    root: u32,
    low: vec3u,
    surface: u32,
    // The box that holds it, from that point.
    middle: vec3f,
    group: u32,
    half: vec3f,
    // Of a ball that holds it.
    radius: f32,
    x_axis: vec3f,
    y_axis: vec3f,
    // From the surface's origin to that point. Only a plane's is not zero: it is held near the bodies.
    anchor: vec3f,
    // Of the surface's origin.
    travel: vec3f,
    // The part of its turn that changes the space that it takes up, and the rest, as rotation vectors.
    sweeping_turn: vec3f,
    idle_turn: vec3f,
    // The first of those as a quaternion.
    sweep: vec4f,
}

struct WallMotion {
    travel: vec3f,
    sweeping_turn: vec3f,
    idle_turn: vec3f,
    sweep: vec4f,
}

var<storage, read_write> wall_images: array<Wall>;

fn motion_of_wall(wall: u32) -> WallMotion {
    if search.walls_move == 0u {
        return WallMotion(vec3f(0.0), vec3f(0.0), vec3f(0.0), vec4f(0.0, 0.0, 0.0, 1.0));
    }
    let own = &wall_images[wall];
    return WallMotion((*own).travel, (*own).sweeping_turn, (*own).idle_turn, (*own).sweep);
}

// Only walls that move alike hide each other's seams: those of one surface, and those that stand still.
fn movers_of(wall: u32, motion: WallMotion) -> u32 {
    let is_still = all(abs(motion.travel) + abs(motion.sweeping_turn) + abs(motion.idle_turn) == vec3f(0.0));
    return select(wall_images[wall].surface, NONE, is_still);
}

// The wall's shape, with a body's centre at zero.
fn placed_wall(wall: u32, place: Place) -> Placed {
    let own = &wall_images[wall];
    let origin = vector_of(point_difference(point_of(place), Point((*own).high, (*own).low)));
    return Placed((*own).root, origin, mat3x3f((*own).x_axis, (*own).y_axis, cross((*own).x_axis, (*own).y_axis)), 1.0);
}

// Whether a ball at zero reaches the box of a wall that is placed at `origin`.
fn reaches_wall(wall: u32, origin: vec3f, radius: f32) -> bool {
    let outside = max(abs(origin + wall_images[wall].middle) - wall_images[wall].half, vec3f(0.0));
    return dot(outside, outside) <= radius * radius;
}

// The most by which the step changes the wall's distance from a point at this lever from its origin.
fn sweep_at(motion: WallMotion, lever: vec3f) -> f32 {
    return length(motion.travel) + length(cross(motion.sweeping_turn, lever));
}

// How far the sweeping turn moves a point at this lever: along the chord, not the tangent.
fn swept(motion: WallMotion, lever: vec3f) -> vec3f {
    let twice = 2.0 * cross(motion.sweep.xyz, lever);
    return motion.sweep.w * twice + cross(motion.sweep.xyz, twice);
}

// Turns a touch's plane to where the step leaves it, and gives it the wall's travel. The plane of the step's start
// would let a turning wall sweep into the body. `radius` is that of a ball, or zero for a point.
fn followed(start: Touch, motion: WallMotion, radius: f32) -> Touch {
    var touch = start;
    let tilt = swept(motion, start.normal);
    let turning = swept(motion, start.first_lever) + cross(motion.idle_turn, start.first_lever);
    touch.normal += tilt;
    // The turn changes the distance by `tilt · lever + normal · swept(lever)`, which is zero, and by these.
    touch.clearance += dot(tilt, start.normal) * radius + dot(touch.normal, cross(motion.idle_turn, start.first_lever));
    touch.wall_travel = motion.travel + turning;
    return touch;
}
