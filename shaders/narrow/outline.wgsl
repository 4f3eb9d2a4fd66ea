// The side that a convex piece turns to its neighbour: a polygon, a disk, a segment or a point.
//
// Its corners are worked out when they are asked for, so a face may have any number, and no thread needs an array.
//!include narrow/piece

// A face whose cosine with the direction is under this is seen edge on.
const EDGE_ON = 0.3;
// A smooth piece that may turn by more than this in the step, rad, needs more than one point.
const SHARP_TILT = 0.15;

// Up to four corners: (-1, -1), (1, -1), (top.x, 1) and (top.y, 1).
const PLAIN = 0u;
// The unit circle, and eight corners on it.
const DISK = 1u;
// The corners are a hull's vertices.
const OF_HULL = 2u;

// All its points belong to the piece.
struct Outline {
    kind: u32,
    count: u32,
    // The frame that its corners are given in.
    origin: vec3f,
    axes: mat3x3f,
    top: vec2f,
    // Of a face, whose corners are anticlockwise about it.
    normal: vec3f,
    // A hull's face and its first half_edge, or NONE and the two half_edges to the ends of an edge.
    face: u32,
    half_edges: vec2u,
    // How far a hull reaches towards its neighbour.
    level: f32,
}

fn is_face(outline: Outline) -> bool {
    return outline.count > 2u;
}

fn half_edge_of_corner(outline: Outline, corner: u32) -> u32 {
    return select(outline.half_edges.x + corner, outline.half_edges.y, outline.face == NONE && corner == 1u);
}

fn corner_of(outline: Outline, corner: u32) -> vec3f {
    var local = vec3f(select(1.0, -1.0, corner == 0u), -1.0, 0.0);
    if outline.kind == OF_HULL {
        local = hull_edges[half_edge_of_corner(outline, corner)].position;
    } else if outline.kind == DISK {
        let eighth = select(vec2f(1.0, 0.0), vec2f(sqrt(0.5)), (corner & 1u) != 0u);
        let quarter = select(eighth, vec2f(-eighth.y, eighth.x), (corner & 2u) != 0u);
        local = vec3f(select(quarter, -quarter, (corner & 4u) != 0u), 0.0);
    } else if corner >= 2u {
        local = vec3f(select(outline.top.x, outline.top.y, corner == 3u), 1.0, 0.0);
    }
    return outline.origin + outline.axes * local;
}

fn flat_outline(kind: u32, count: u32, origin: vec3f, along: vec3f, across: vec3f, normal: vec3f) -> Outline {
    return Outline(kind, count, origin, mat3x3f(along, across, vec3f(0.0)), vec2f(1.0, -1.0), normal, NONE, vec2u(0u), 0.0);
}

fn segment_outline(start: vec3f, end: vec3f) -> Outline {
    return flat_outline(PLAIN, select(1u, 2u, any(start != end)), 0.5 * (start + end), 0.5 * (end - start), vec3f(0.0), vec3f(0.0));
}

fn box_outline(piece: Piece, local: vec3f) -> Outline {
    let axes = axes_of(piece);
    let face = greatest_axis(abs(local));
    let side = dot(face, sides_of(local));
    let middle = piece.origin + axes * (face * side * piece.size.xyz);
    let along = axes * (face.zxy * piece.size.xyz);
    let across = axes * (face.yzx * side * piece.size.xyz);
    if dot(face.zxy, piece.size.xyz) * dot(face.yzx, piece.size.xyz) == 0.0 {
        return segment_outline(middle - along - across, middle + along + across);
    }
    return flat_outline(PLAIN, 4u, middle, along, across, axes * (face * side));
}

// Seen edge on, a facet shows the flatter edge at its farthest corner.
fn facet_outline(piece: Piece, local: vec3f) -> Outline {
    let count = select(4u, 3u, piece.kind == TRIANGLE);
    var outline = flat_outline(PLAIN, count, piece.origin, piece.x_axis * piece.size.x, piece.y_axis * piece.size.y, z_axis(piece));
    outline.top *= piece.size.z / piece.size.x;
    if abs(local.z) >= EDGE_ON {
        return outline;
    }
    let corners = mat4x2f(facet_corner(piece, 0u), facet_corner(piece, 1u), facet_corner(piece, 2u), facet_corner(piece, 3u));
    let heights = local.xy * corners;
    let tips = select(vec2u(0u, 2u), vec2u(1u, 3u), heights.yw > heights.xz);
    let tip = select(tips.x, tips.y, max(heights.z, heights.w) > max(heights.x, heights.y));
    let start = facet_corner(piece, tip);
    let ahead = facet_corner(piece, (tip + 1u) % count);
    let behind = facet_corner(piece, (tip + count - 1u) % count);
    let end = select(ahead, behind, dot(normalize(behind - start) - normalize(ahead - start), local.xy) > 0.0);
    let plane = mat2x3f(piece.x_axis, piece.y_axis);
    return segment_outline(piece.origin + plane * start, piece.origin + plane * end);
}

// While an end is level its eight corners turn with the piece, so that they stay put from step to step.
fn frustum_outline(piece: Piece, local: vec3f) -> Outline {
    // Tilted more than this, the piece may be rolling on its rim, and would bump over such corners.
    const ROLLING = 1e-3;
    let axes = axes_of(piece);
    let size = piece.size;
    let radius = select(size.x, size.y, local.z > 0.0);
    let side = normalize(vec2f(2.0 * size.z, size.x - size.y));
    let downhill = outward_of(local);
    if radius > 0.0 && abs(local.z) > max(dot(side, vec2f(length(local.xy), local.z)), EDGE_ON) {
        let first = radius * select(vec2f(1.0, 0.0), downhill, length(local.xy) > ROLLING);
        let middle = piece.origin + axes[2] * (size.z * side_of(local.z));
        return flat_outline(DISK, 8u, middle, axes * vec3f(first, 0.0), axes * vec3f(-first.y, first.x, 0.0), axes[2]);
    }
    return segment_outline(piece.origin + axes * vec3f(downhill * size.x, -size.z), piece.origin + axes * vec3f(downhill * size.y, size.z));
}

// The section halfway from the farthest point to the middle. That point alone would let a hard hit pivot the rest in.
fn ellipsoid_section(piece: Piece, local: vec3f) -> Outline {
    let stretched = mat3x3f(piece.x_axis * piece.size.x, piece.y_axis * piece.size.y, z_axis(piece) * piece.size.z);
    let pole = normalize(piece.size.xyz * local);
    let along = sqrt(0.75) * normalize(cross(pole, greatest_axis(-abs(pole))));
    let middle = piece.origin + stretched * (0.5 * pole);
    return flat_outline(DISK, 8u, middle, stretched * along, stretched * cross(pole, along), axes_of(piece) * local);
}

// The flattest edge from the farthest vertex, or the flatter of that edge's two faces.
fn hull_outline(piece: Piece, local: vec3f) -> Outline {
    let tip = farthest_vertex(piece.hull, local);
    let end = hull_rows[tip.row].end_half_edge;
    var edge = hull_rows[tip.row].first_half_edge;
    var flattest = -HUGE;
    for (var half_edge = edge; half_edge < end; half_edge++) {
        let rise = dot(normalize(hull_edges[half_edge].position - tip.position), local);
        edge = select(edge, half_edge, rise > flattest);
        flattest = max(flattest, rise);
    }
    let faces = hull_edges[edge].faces;
    let face = select(faces.x, faces.y, distance(hull_rows[faces.y].normal, local) < distance(hull_rows[faces.x].normal, local));
    let row = hull_rows[face];
    let axes = axes_of(piece);
    let half_edges = vec2u(row.first_half_edge, 0u);
    let level = dot(piece.origin * axes + tip.position * piece.size.w, local);
    var outline = Outline(OF_HULL, row.end_half_edge - row.first_half_edge, piece.origin, axes * piece.size.w, vec2f(0.0), axes * row.normal, face, half_edges, level);
    if dot(row.normal, local) <= EDGE_ON {
        outline.count = 2u;
        outline.face = NONE;
        outline.half_edges = vec2u(tip.half_edge, edge);
    }
    return outline;
}

// The side that looks along a unit direction. The piece may turn by `tilt`, rad.
fn outline_of(piece: Piece, direction: vec3f, tilt: f32) -> Outline {
    let local = direction * axes_of(piece);
    if piece.kind == BOX {
        return box_outline(piece, local);
    } else if piece.kind == HULL {
        return hull_outline(piece, local);
    } else if is_facet(piece) {
        return facet_outline(piece, local);
    } else if piece.kind == FRUSTUM {
        return frustum_outline(piece, local);
    } else if piece.kind == ELLIPSOID && tilt > SHARP_TILT {
        return ellipsoid_section(piece, local);
    }
    let farthest = round_support(piece, direction);
    let is_lying = piece.kind == CAPSULE && local.z * local.z < 1.0 - EDGE_ON * EDGE_ON;
    let other_end = farthest - z_axis(piece) * select(0.0, 2.0 * piece.size.z * side_of(local.z), is_lying);
    return segment_outline(select(other_end, farthest, local.z < 0.0), select(farthest, other_end, local.z < 0.0));
}

// The farthest point of a ball, a capsule or an ellipsoid.
fn round_support(piece: Piece, direction: vec3f) -> vec3f {
    let axes = axes_of(piece);
    let local = direction * axes;
    let of_core = select(piece.size.xyz * sides_of(local), piece.size.xyz * normalize(piece.size.xyz * local), piece.kind == ELLIPSOID);
    return piece.origin + axes * of_core + direction * rounding_of(piece);
}
