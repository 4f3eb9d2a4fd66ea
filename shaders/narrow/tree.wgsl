// The trees of boxes that hold each shape's pieces, and a walk through one.
//!include narrow/piece

// Depth first: a node's first child follows it. Its box is in the shape's frame.
struct TreeNode {
    middle: vec3f,
    // The node after this one's whole subtree.
    next: u32,
    half: vec3f,
    // Of a leaf: its first piece times eight, plus their number. Zero for other nodes.
    pieces: u32,
}

var<storage, read_write> tree_nodes: array<TreeNode>;
var<storage, read_write> shape_pieces: array<Piece>;

// A shape at its place, in the frame of a manifold.
struct Placed {
    root: u32,
    origin: vec3f,
    axes: mat3x3f,
    scale: f32,
}

// All that is within `reach` of a box.
struct Zone {
    middle: vec3f,
    axes: mat3x3f,
    half: vec3f,
    reach: f32,
}

fn absolute(matrix: mat3x3f) -> mat3x3f {
    return mat3x3f(abs(matrix[0]), abs(matrix[1]), abs(matrix[2]));
}

fn zone_around(piece: Piece, reach: f32) -> Zone {
    return Zone(piece.origin, axes_of(piece), half_of(piece), reach + rounding_of(piece));
}

// The same zone in another frame and at its scale.
fn seen_from(zone: Zone, origin: vec3f, axes: mat3x3f, scale: f32) -> Zone {
    return Zone((zone.middle - origin) * axes / scale, transpose(axes) * zone.axes, zone.half / scale, zone.reach / scale);
}

// Whether a zone may meet a box that is square to the axes. Each is tried against the other's faces.
fn meets(zone: Zone, middle: vec3f, half: vec3f) -> bool {
    let offset = zone.middle - middle;
    let spans = absolute(zone.axes);
    let by_box = max(abs(offset) - half - spans * zone.half, vec3f(0.0));
    let by_zone = max(abs(offset * zone.axes) - zone.half - half * spans, vec3f(0.0));
    return max(dot(by_box, by_box), dot(by_zone, by_zone)) <= zone.reach * zone.reach;
}

fn meets_piece(zone: Zone, piece: Piece) -> bool {
    var seen = seen_from(zone, piece.origin, axes_of(piece), 1.0);
    seen.reach += rounding_of(piece);
    return meets(seen, vec3f(0.0), half_of(piece));
}

// What is left to visit of a tree, and of the leaf that was last entered.
struct Walk {
    // In the shape's frame.
    zone: Zone,
    node: u32,
    end_node: u32,
    piece: u32,
    end_piece: u32,
}

fn start_walk(shape: Placed, zone: Zone) -> Walk {
    return Walk(seen_from(zone, shape.origin, shape.axes, shape.scale), shape.root, tree_nodes[shape.root].next, 0u, 0u);
}

// Moves on to the next piece whose leaf meets the zone. Returns false if there is none.
fn advance(walk: ptr<function, Walk>) -> bool {
    (*walk).piece++;
    while (*walk).piece >= (*walk).end_piece && (*walk).node < (*walk).end_node {
        let node = tree_nodes[(*walk).node];
        if meets((*walk).zone, node.middle, node.half) {
            (*walk).piece = node.pieces >> 3u;
            (*walk).end_piece = (*walk).piece + (node.pieces & 7u);
            (*walk).node++;
        } else {
            (*walk).node = node.next;
        }
    }
    return (*walk).piece < (*walk).end_piece;
}

// One of a shape's pieces, in the frame of the manifold.
fn placed_piece(shape: Placed, index: u32) -> Piece {
    var piece = shape_pieces[index];
    piece.origin = shape.origin + shape.axes * (piece.origin * shape.scale);
    piece.x_axis = shape.axes * piece.x_axis;
    piece.y_axis = shape.axes * piece.y_axis;
    piece.size *= shape.scale;
    return piece;
}
