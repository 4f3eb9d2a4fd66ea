// One point at which two sides touch, or could within the step. A wall is always the first side.
// Vectors are along the world's axes, in device units.
struct Touch {
    // Unit, from the first side to the second.
    normal: vec3f,
    // The present distance; negative if the two overlap.
    gap: f32,
    // To the point, from the first body's centre of mass or from the origin of the wall's surface.
    first_lever: vec3f,
    // How far the second side may move against the normal. It equals the gap if nothing moves.
    clearance: f32,
    // To the point, from the second body's centre of mass.
    second_lever: vec3f,
    // The wall's index among the surfaces, or NONE if the first side is a body.
    surface: u32,
    // How far the wall moves at the point within the step.
    wall_travel: vec3f,
    // The first side's triangle, wall, segment or part.
    feature: u32,
}
