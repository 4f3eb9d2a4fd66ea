// The distance of a point from a convex piece.
//!include narrow/piece
//!include narrow/simplex

struct Away {
    // Unit, from the piece to the point.
    normal: vec3f,
    // Negative inside a solid.
    distance: f32,
    // Whether the nearest point is within a flat face.
    is_on_face: bool,
}

fn away_along(vector: vec3f, otherwise: vec3f) -> Away {
    return Away(direction_or(vector, otherwise), length(vector), false);
}

// From a segment to a point, in a plane.
fn away_from_segment(start: vec2f, end: vec2f, point: vec2f) -> vec2f {
    let edge = end - start;
    let share = dot(edge, point - start) / dot(edge, edge);
    let across = normalize(vec2f(-edge.y, edge.x));
    // Beside the segment the result is square to it, however long that is.
    let beside = across * dot(across, point - start);
    return select(select(point - end, beside, share < 1.0), point - start, !(share > 0.0));
}

// A point that rounding has put just outside a face is over it, so that meshes have no cracks.
fn from_box(half: vec3f, point: vec3f, slack: f32) -> Away {
    let beyond = abs(point) - half;
    let face = greatest_axis(beyond);
    let outside = max(beyond, vec3f(0.0));
    if all(outside * (1.0 - face) <= vec3f(slack)) {
        return Away(face * sides_of(point), dot(face, beyond), true);
    }
    return away_along(outside * sides_of(point), face);
}

fn from_facet(piece: Piece, point: vec3f, slack: f32) -> Away {
    var nearest = vec2f(HUGE);
    var is_over = true;
    var start = facet_corner(piece, 3u);
    for (var corner = 0u; corner < 4u; corner++) {
        let end = facet_corner(piece, corner);
        if any(end != start) {
            let away = away_from_segment(start, end, point.xy);
            nearest = select(nearest, away, dot(away, away) < dot(nearest, nearest));
            is_over = is_over && dot(vec2f(start.y - end.y, end.x - start.x), point.xy - start) >= 0.0;
        }
        start = end;
    }
    let normal = vec3f(0.0, 0.0, side_of(point.z));
    if is_over || length(nearest) <= slack {
        return Away(normal, abs(point.z), true);
    }
    return away_along(vec3f(nearest, point.z), normal);
}

fn from_frustum(size: vec3f, point: vec3f) -> Away {
    let flat = vec2f(length(point.xy), point.z);
    let side = normalize(vec2f(2.0 * size.z, size.x - size.y));
    let above_side = dot(side, flat - vec2f(size.x, -size.z));
    let above_end = abs(point.z) - size.z;
    let is_inside = above_side <= 0.0 && above_end <= 0.0;
    let is_over_end = above_end > 0.0 && flat.x <= select(size.x, size.y, point.z > 0.0);
    if is_over_end || (is_inside && above_end >= above_side) {
        return Away(vec3f(0.0, 0.0, side_of(point.z)), above_end, true);
    }
    let away = away_from_segment(vec2f(size.x, -size.z), vec2f(size.y, size.z), flat);
    let normal = select(direction_or(vec3f(away, 0.0), vec3f(side, 0.0)).xy, side, is_inside);
    return Away(vec3f(outward_of(point) * normal.x, normal.y), select(length(away), above_side, is_inside), false);
}

// The nearest point is r² p / (r² + t), for the t that puts it on the surface. Newton's method on the
// inverse of its scaled length reaches that t from below, and never passes it.
fn from_ellipsoid(radii: vec3f, point: vec3f) -> Away {
    const MAX_STEPS = 32u;
    // A point on a plane of symmetry may have two nearest points, and a nudge chooses one.
    let nudged = max(abs(point), ROUNDING * radii);
    let shortest = min(min(radii.x, radii.y), radii.z);
    let pull = radii * nudged;
    let slack = (radii - shortest) * (radii + shortest);
    var excess = dot(greatest_axis(pull - slack), pull - slack);
    for (var turn = 0u; turn < MAX_STEPS; turn++) {
        let scaled = pull / (slack + excess);
        let reach = length(scaled);
        excess += max(reach - 1.0, 0.0) * reach * reach / dot(scaled, scaled / (slack + excess));
        if reach - 1.0 <= 4.0 * ROUNDING {
            break;
        }
    }
    let outward = nudged / (slack + excess);
    return Away(normalize(outward) * sides_of(point), (excess - shortest * shortest) * length(outward), false);
}

// `away_to` for any piece but a hull or a ring.
fn away_from_formula(piece: Piece, point: vec3f) -> Away {
    let axes = axes_of(piece);
    let local = (point - piece.origin) * axes;
    let slack = 2.0 * ROUNDING * length(local);
    var away = Away(vec3f(0.0, 0.0, 1.0), local.z, true);
    if piece.kind <= CAPSULE {
        let on_core = vec3f(0.0, 0.0, clamp(local.z, -piece.size.z, piece.size.z));
        away = away_along(local - on_core, vec3f(1.0, 0.0, 0.0));
    } else if piece.kind == FRUSTUM {
        away = from_frustum(piece.size.xyz, local);
    } else if piece.kind == ELLIPSOID {
        away = from_ellipsoid(piece.size.xyz, local);
    } else if piece.kind == BOX {
        away = from_box(piece.size.xyz, local, slack);
    } else if is_facet(piece) {
        away = from_facet(piece, local, slack);
    }
    return Away(axes * away.normal, away.distance - rounding_of(piece), away.is_on_face);
}

// In the hull's own frame and scale.
fn from_hull(hull: u32, point: vec3f) -> Away {
    const MAX_STEPS = 32u;
    var simplex: Simplex;
    var away = Away(direction_or(point, vec3f(0.0, 0.0, 1.0)), HUGE, false);
    for (var turn = 0u; turn < MAX_STEPS; turn++) {
        let corner = point - farthest_vertex(hull, away.normal).position;
        if away.distance - dot(away.normal, corner) <= ROUNDING {
            break;
        }
        simplex = grown(simplex, Corner(corner, vec3f(0.0)));
        let distance = length(simplex.nearest.point);
        if !(distance < away.distance + ROUNDING) {
            break;
        }
        away = Away(direction_or(simplex.nearest.point, away.normal), distance, simplex.count == 3u);
        if distance <= 10.0 * ROUNDING {
            break;
        }
    }
    if away.distance <= 10.0 * ROUNDING {
        away = Away(away.normal, -HUGE, true);
        let end = hull_rows[hull].end_face;
        for (var face = hull + 1u; face < end; face++) {
            let normal = hull_rows[face].normal;
            let height = dot(normal, point) - hull_rows[face].level;
            if height > away.distance {
                away = Away(normal, height, true);
            }
        }
    }
    return away;
}

// The direction from a convex piece to a point, and their distance.
fn away_to(piece: Piece, point: vec3f) -> Away {
    if piece.kind != HULL {
        return away_from_formula(piece, point);
    }
    let axes = axes_of(piece);
    let away = from_hull(piece.hull, (point - piece.origin) * axes / piece.size.w);
    return Away(axes * away.normal, away.distance * piece.size.w, away.is_on_face);
}
