// The flat faces that part two pieces. They are tried before any search, as they are quick and exact.
//!include narrow/candidate

// A direction from the first piece to the second.
struct Axis {
    normal: vec3f,
    // The separation along it.
    gap: f32,
    // A point of the second that is nearest to the first, or deepest in it.
    witness: vec3f,
}

fn flipped(axis: Axis) -> Axis {
    return Axis(-axis.normal, axis.gap, axis.witness - axis.normal * axis.gap);
}

// The face of a box, a facet or a frustum that parts `other` from it best. The gap is -HUGE for any other piece.
fn best_face(piece: Piece, other: Piece) -> Axis {
    let axes = axes_of(piece);
    let sides = sides_of((other.origin - piece.origin) * axes);
    let count = select(select(select(0u, 1u, piece.kind == FRUSTUM), 2u, is_facet(piece)), 3u, piece.kind == BOX);
    var best = Axis(axes[2], -HUGE, other.origin);
    for (var face = 0u; face < count; face++) {
        var local = vec3f(vec3u(face) == vec3u(2u, 1u, 0u));
        if is_facet(piece) {
            local = vec3f(0.0, 0.0, sign_of_side(face));
        }
        let normal = axes * (local * sides);
        let witness = core_support(other, -normal) - normal * rounding_of(other);
        let gap = dot(normal, witness - piece.origin) - dot(abs(local), half_of(piece));
        if gap > best.gap {
            best = Axis(normal, gap, witness);
        }
    }
    return best;
}

// Whether a point in the plane of such a face is within it.
fn is_within_face(piece: Piece, point: vec3f, slack: f32) -> bool {
    let local = (point - piece.origin) * axes_of(piece);
    if piece.kind == FRUSTUM {
        return length(local.xy) <= select(piece.size.x, piece.size.y, local.z > 0.0) + slack;
    }
    var is_within = all(abs(local) <= half_of(piece) + slack);
    if is_facet(piece) {
        let ends = vec2f(facet_corner(piece, 3u).x, piece.size.z);
        let span = mix(vec2f(-piece.size.x, piece.size.x), ends, 0.5 + 0.5 * local.y / piece.size.y);
        is_within = is_within && local.x >= span.x - slack && local.x <= span.y + slack;
    }
    return is_within;
}

struct FaceContact {
    axis: Axis,
    // If not, the axis is only the better face.
    is_best: bool,
}

// The best axis is a face of either piece if that has the other's deepest point over it and at most `tip` deep. One
// that parts the two by over `limit` is as good. Lengths under `slack` count as none.
fn face_contact(a: Piece, b: Piece, tip: f32, limit: f32, slack: f32) -> FaceContact {
    // The first's face leads, unless the second's own shows so many times less overlap.
    const LEAD = 4.0;
    var first = FaceContact(Axis(vec3f(0.0, 0.0, 1.0), -HUGE, b.origin), false);
    var second = first;
    for (var side = 0u; side < 2u; side++) {
        let piece = piece_of_side(a, b, side);
        let face = best_face(piece, piece_of_side(b, a, side));
        let holds = face.gap > limit || (face.gap >= -tip && is_within_face(piece, face.witness - face.normal * face.gap, slack));
        if side == 1u {
            second = FaceContact(flipped(face), holds);
            break;
        }
        first = FaceContact(face, holds);
        if holds && face.gap >= -slack {
            break;
        }
    }
    if first.is_best && first.axis.gap >= LEAD * second.axis.gap {
        return first;
    } else if second.axis.gap >= first.axis.gap {
        return second;
    }
    return first;
}
