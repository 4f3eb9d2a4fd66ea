// The heart of the method of Gilbert, Johnson and Keerthi: a point, segment or triangle within a convex
// set, which closes in on the set's point that is nearest to zero.
//
// The corners have names and no array, so that they stay in registers.
//!include narrow/piece

// A point of the set, and whatever the caller wants blended along with it.
struct Corner {
    point: vec3f,
    witness: vec3f,
}

struct Simplex {
    a: Corner,
    b: Corner,
    c: Corner,
    count: u32,
    // The point that is nearest to zero. It is zero if the last corner enclosed that.
    nearest: Corner,
}

// A point of a simplex, and the weights in it of the three older corners.
struct Blend {
    point: vec3f,
    weights: vec3f,
    is_valid: bool,
}

// Valid if the point that is nearest to zero is not the new end.
fn on_segment(newest: vec3f, old: vec3f, weight: vec3f, exists: bool) -> Blend {
    let edge = old - newest;
    let ahead = -dot(newest, edge);
    let square = dot(edge, edge);
    // Unlike the weighted sum, this is square to the edge however near to zero it is.
    let point = select(old, cross(edge, cross(newest, edge)) / square, ahead < square);
    return Blend(point, weight * min(ahead / square, 1.0), exists && ahead > 0.0);
}

// Valid if that point is strictly within the triangle.
fn on_triangle(newest: vec3f, one: vec3f, other: vec3f, weights: mat2x3f, exists: bool) -> Blend {
    let normal = cross(one - newest, other - one);
    let square = dot(normal, normal);
    let sideways = cross(newest, normal);
    let shares = vec2f(dot(sideways, other - newest), -dot(sideways, one - newest));
    let is_within = all(shares > vec2f(0.0)) && shares.x + shares.y < square;
    return Blend(normal * (dot(normal, newest) / square), weights * (shares / square), exists && is_within);
}

fn nearer(best: Blend, other: Blend, is_outdone: bool) -> Blend {
    let is_nearer = !best.is_valid || dot(other.point, other.point) < dot(best.point, best.point);
    if other.is_valid && !is_outdone && is_nearer {
        return other;
    }
    return best;
}

fn encloses_zero(simplex: Simplex, newest: vec3f) -> bool {
    let a = simplex.a.point - newest;
    let b = simplex.b.point - newest;
    let c = simplex.c.point - newest;
    let volume = dot(cross(a, b), c);
    let weights = -side_of(volume) * (newest * mat3x3f(cross(b, c), cross(c, a), cross(a, b)));
    return simplex.count == 3u && all(weights > vec3f(0.0)) && dot(weights, vec3f(1.0)) < abs(volume);
}

fn either(first: Corner, second: Corner, is_second: bool) -> Corner {
    return Corner(select(first.point, second.point, is_second), select(first.witness, second.witness, is_second));
}

// Adds a corner, and drops those that the nearest point does not need.
fn grown(old: Simplex, newest: Corner) -> Simplex {
    const A = vec3f(1.0, 0.0, 0.0);
    const B = vec3f(0.0, 1.0, 0.0);
    const C = vec3f(0.0, 0.0, 1.0);
    let tip = newest.point;
    let ab = on_triangle(tip, old.a.point, old.b.point, mat2x3f(A, B), old.count > 1u);
    let bc = on_triangle(tip, old.b.point, old.c.point, mat2x3f(B, C), old.count > 2u);
    let ca = on_triangle(tip, old.c.point, old.a.point, mat2x3f(C, A), old.count > 2u);
    var best = nearer(nearer(nearer(Blend(tip, vec3f(0.0), false), ab, false), bc, false), ca, false);
    // A triangle outdoes its own edges, whatever rounding says of their distances.
    best = nearer(best, on_segment(tip, old.a.point, A, old.count > 0u), ab.is_valid || ca.is_valid);
    best = nearer(best, on_segment(tip, old.b.point, B, old.count > 1u), ab.is_valid || bc.is_valid);
    best = nearer(best, on_segment(tip, old.c.point, C, old.count > 2u), bc.is_valid || ca.is_valid);

    let is_kept = best.weights > vec3f(0.0);
    let witness = newest.witness * (1.0 - dot(best.weights, vec3f(1.0)))
        + mat3x3f(old.a.witness, old.b.witness, old.c.witness) * best.weights;
    return Simplex(
        newest,
        either(either(old.c, old.b, is_kept.y), old.a, is_kept.x),
        either(old.b, old.c, is_kept.z),
        1u + u32(is_kept.x) + u32(is_kept.y) + u32(is_kept.z),
        Corner(select(best.point, vec3f(0.0), encloses_zero(old, tip)), witness),
    );
}
