// One convex part of a shape, at its place and scale.
//
// Pieces are stored in their shape's frame. Those that are compared have the world's axes, and the
// centre of the manifold's second body at zero, so that single precision is spent where they touch.
//!include common/thread

// The kinds of piece, and what each keeps in `size`.
const BALL = 0u;       // w: the radius.
const CAPSULE = 1u;    // z: half the straight part; w: the radius.
const FRUSTUM = 2u;    // x, y: the radii at the lower and the upper end; z: half the length.
const ELLIPSOID = 3u;  // xyz: the radii.
const BOX = 4u;        // xyz: half the edges. One of them is zero for a wall with no thickness.
const HULL = 5u;       // xyz: half the edges of a box that holds it; w: the scale of its vertices.
// These two are facets. They lie in z = 0, with a base from (-x, -y) to (x, -y).
const TRIANGLE = 6u;   // The apex is (z, y). w: the depth behind it that is surely solid, or zero.
const TRAPEZOID = 7u;  // The top runs from (z, y) to (-z, y).
const HALF_SPACE = 8u; // Everything below z = 0.
const RING = 9u;       // Not convex: the segment from xy to zw, as (radius, height), turned about z.

// A few roundings leave a result wrong by about this share of the lengths that went into it.
const ROUNDING = 3e-7;
// A piece may stand this share of the size above a plane, and still be hidden by it.
const FLATNESS = 1e-4;
// A hull's search starts from so many vertices. If it has fewer, those are all.
const TRIED_VERTICES = 24u;

struct Piece {
    origin: vec3f,
    kind: u32,
    x_axis: vec3f,
    feature: u32,
    y_axis: vec3f,
    // A hull's first row.
    hull: u32,
    size: vec4f,
}

// A hull has one row for itself, then one for each face, then one for each vertex. The half_edges of those
// three are the vertices to start a search from, the face's corners, and the vertex's neighbours.
struct HullRow {
    // Of a face: its plane.
    normal: vec3f,
    level: f32,
    first_half_edge: u32,
    end_half_edge: u32,
    // Of the hull's own row: the row after its last face.
    end_face: u32,
}

struct HullEdge {
    position: vec3f,
    // The row of the vertex that is there.
    vertex: u32,
    // For a neighbour, the rows of the faces beside the edge to it.
    faces: vec2u,
}

struct Vertex {
    position: vec3f,
    // Its row, and a half_edge that leads to it.
    row: u32,
    half_edge: u32,
}

var<storage, read_write> hull_rows: array<HullRow>;
var<storage, read_write> hull_edges: array<HullEdge>;

fn z_axis(piece: Piece) -> vec3f {
    return cross(piece.x_axis, piece.y_axis);
}

fn axes_of(piece: Piece) -> mat3x3f {
    return mat3x3f(piece.x_axis, piece.y_axis, z_axis(piece));
}

fn is_facet(piece: Piece) -> bool {
    return piece.kind == TRIANGLE || piece.kind == TRAPEZOID;
}

// Balls and capsules are a point or a segment, their core, grown by this radius.
fn rounding_of(piece: Piece) -> f32 {
    return select(0.0, piece.size.w, piece.kind <= CAPSULE);
}

// Half the edges of a box about the piece's origin that holds its core.
fn half_of(piece: Piece) -> vec3f {
    switch piece.kind {
        case FRUSTUM: { return vec3f(vec2f(max(piece.size.x, piece.size.y)), piece.size.z); }
        case TRIANGLE, TRAPEZOID: { return vec3f(piece.size.xy, 0.0); }
        default: { return piece.size.xyz; }
    }
}

// Anticlockwise about z, in the facet's own frame. A triangle has its apex twice.
fn facet_corner(piece: Piece, corner: u32) -> vec2f {
    let base = vec2f(select(piece.size.x, -piece.size.x, corner == 0u), -piece.size.y);
    let top = vec2f(select(piece.size.z, -piece.size.z, corner == 3u && piece.kind == TRAPEZOID), piece.size.y);
    return select(top, base, corner < 2u);
}

// Unlike `sign`, this is never zero.
fn side_of(value: f32) -> f32 {
    return select(1.0, -1.0, value < 0.0);
}

fn sides_of(vector: vec3f) -> vec3f {
    return select(vec3f(1.0), vec3f(-1.0), vector < vec3f(0.0));
}

fn direction_or(vector: vec3f, otherwise: vec3f) -> vec3f {
    let square = dot(vector, vector);
    return select(otherwise, vector / sqrt(square), square > 1e-30);
}

// The unit direction of a vector's part across z.
fn outward_of(vector: vec3f) -> vec2f {
    return direction_or(vec3f(vector.xy, 0.0), vec3f(1.0, 0.0, 0.0)).xy;
}

// The unit vector along the axis of the greatest element.
fn greatest_axis(vector: vec3f) -> vec3f {
    let of_two = select(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), vector.y > vector.x);
    return select(of_two, vec3f(0.0, 0.0, 1.0), vector.z > max(vector.x, vector.y));
}

// The vertex that is farthest along a direction in the hull's frame. The search climbs
// along edges from the best of the tried vertices.
fn farthest_vertex(hull: u32, direction: vec3f) -> Vertex {
    var best = Vertex(vec3f(0.0), hull, 0u);
    var height = -HUGE;
    loop {
        let row = best.row;
        let first = hull_rows[row].first_half_edge;
        let end = hull_rows[row].end_half_edge;
        for (var index = first; index < end; index++) {
            let position = hull_edges[index].position;
            if dot(position, direction) > height {
                height = dot(position, direction);
                best = Vertex(position, hull_edges[index].vertex, index);
            }
        }
        if best.row == row || (row == hull && end - first < TRIED_VERTICES) {
            break;
        }
    }
    return best;
}

// A point of the core that is farthest along a direction. A half space has none.
fn core_support(piece: Piece, direction: vec3f) -> vec3f {
    let axes = axes_of(piece);
    let local = direction * axes;
    let size = piece.size;
    // This is right for a box, and for the flat boxes that are the cores of balls and capsules.
    var point = size.xyz * sides_of(local);
    if piece.kind == FRUSTUM {
        let is_upper = (size.y - size.x) * length(local.xy) + 2.0 * size.z * local.z > 0.0;
        point = vec3f(outward_of(local) * select(size.x, size.y, is_upper), select(-size.z, size.z, is_upper));
    } else if piece.kind == ELLIPSOID {
        point = size.xyz * normalize(size.xyz * local);
    } else if piece.kind == HULL {
        point = farthest_vertex(piece.hull, local).position * size.w;
    } else if is_facet(piece) {
        let base = vec2f(point.x, -size.y);
        let top = facet_corner(piece, select(2u, 3u, local.x < 0.0));
        point = vec3f(select(base, top, dot(top - base, local.xy) > 0.0), 0.0);
    }
    return piece.origin + axes * point;
}

// How far a piece reaches along a unit direction.
fn extent(piece: Piece, direction: vec3f) -> f32 {
    if piece.kind == HALF_SPACE {
        let is_along = distance(z_axis(piece), direction) < 4.0 * ROUNDING;
        return select(HUGE, dot(piece.origin, direction), is_along);
    }
    return dot(core_support(piece, direction), direction) + rounding_of(piece);
}

// The gap between two pieces' shadows on a unit direction from the first to the second.
fn separation(a: Piece, b: Piece, normal: vec3f) -> f32 {
    return -extent(b, -normal) - extent(a, normal);
}

// The normal of the flat face that looks most nearly along a direction; zero if the piece has none.
fn face_towards(piece: Piece, direction: vec3f) -> vec3f {
    let axes = axes_of(piece);
    let local = direction * axes;
    var normal = vec3f(0.0);
    if piece.kind == FRUSTUM || is_facet(piece) {
        normal.z = side_of(local.z);
    } else if piece.kind == BOX {
        normal = greatest_axis(abs(local)) * sides_of(local);
    } else if piece.kind == HULL {
        let vertex = farthest_vertex(piece.hull, local).row;
        let end = hull_rows[vertex].end_half_edge;
        var best = -HUGE;
        for (var index = hull_rows[vertex].first_half_edge; index < end; index++) {
            let face = hull_rows[hull_edges[index].faces.x].normal;
            // A distance tells nearly equal directions apart, where a cosine would round to one.
            if -distance(face, local) > best {
                best = -distance(face, local);
                normal = face;
            }
        }
    }
    return axes * normal;
}
