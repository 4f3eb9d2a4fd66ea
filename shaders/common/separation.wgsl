// The plane that keeps a sphere off its neighbour for one step.

struct Separation {
    // From the neighbour to the sphere.
    normal: vec3f,
    // Negative if they overlap.
    gap: f32,
    // How far the sphere may move against the normal.
    clearance: f32,
}

// `way` leads from the first centre to the second, and is expected to change by `travel`. If that crosses the plane
// between them, the plane is taken where the two first touch, or pass closest.
fn separation_of_spheres(way: vec3f, radii: f32, travel: vec3f) -> Separation {
    let distance = length(way);
    let normal = select(vec3f(0.0, 0.0, 1.0), way / distance, distance > 0.0);
    let gap = distance - radii;
    if gap > 3e-4 * radii && gap + dot(normal, travel) < 0.0 {
        let approach = -dot(way, travel);
        let square = dot(travel, travel);
        // By the distance at which they would pass, which keeps its digits when they are far apart.
        let aside = cross(way, travel);
        let when = (approach - sqrt(max(square * radii * radii - dot(aside, aside), 0.0))) / square;
        let then = normalize(way + travel * min(when, 1.0));
        return Separation(then, gap, max(dot(then, way) - radii, 0.0));
    }
    return Separation(normal, gap, gap);
}
