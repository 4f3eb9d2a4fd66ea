// The graph of bodies and manifolds, while it is being built.
//
// An *item* is something that may become a manifold: first each body with the walls, then each pair of neighbours.
//!include manifolds/manifold

// A body with more manifolds than this has its mass split. The others' manifolds then need at most 29 colours, besides the walls' one.
const SPLIT_DEGREE: u32 = 15u;
// An item's key is twice its colour, plus one if it has points; or one of these.
const SMALL: u32 = 60u;
const UNCOLOURED: u32 = 62u;
const NO_MANIFOLD: u32 = 63u;
// One thread solves an island of up to so many manifolds, each with up to so many points.
const SMALL_MANIFOLDS: u32 = 8u;
const SMALL_POINTS: u32 = 8u;
// Islands are only told apart up to this many manifolds.
const ALONE_MANIFOLDS: u32 = 256u;

struct Node {
    degree: atomic<u32>,
    // A bit for each colour that one of its manifolds has.
    colours: atomic<u32>,
    // The highest bid for the next colour, in three rounds by turns.
    bids: array<atomic<u32>, 3>,
    // Towards the lowest slot of its island. That root counts the island's manifolds, and heads a list of them.
    parent: atomic<u32>,
    island_manifolds: atomic<u32>,
    head: atomic<u32>,
}

var<storage, read_write> nodes: array<Node>;
var<storage, read_write> keys: array<u32>;
// Each item's first touch, and their number.
var<storage, read_write> spans: array<vec2u>;

fn slots_of_item(item: u32) -> vec2u {
    if item < stage.bodies {
        return vec2u(WALLS, item);
    }
    return pairs[item - stage.bodies];
}

fn has_points(slots: vec2u) -> bool {
    if slots.x == WALLS {
        return true;
    }
    return has(USES_SHAPES) && (groups[places[slots.x].group].template_index & groups[places[slots.y].group].template_index) != NONE;
}

fn is_held(slot: u32) -> bool {
    return (groups[places[slot].group].flags & HELD) != 0u;
}

// The degree of a body that is a split body in any case starts at this.
const ALWAYS_SPLIT: u32 = 0x80000000u;

fn is_split(slot: u32) -> bool {
    return slot != WALLS && atomicLoad(&nodes[slot].degree) > SPLIT_DEGREE;
}

fn degree_of(slot: u32) -> u32 {
    return atomicLoad(&nodes[slot].degree) & ~ALWAYS_SPLIT;
}

fn root_of(slot: u32) -> u32 {
    var node = slot;
    var parent = atomicLoad(&nodes[node].parent);
    while parent != node {
        // Halves the path. Whichever thread writes last, the parent is a lower slot of the same island.
        let next = atomicLoad(&nodes[parent].parent);
        if next != parent {
            atomicStore(&nodes[node].parent, next);
        }
        node = parent;
        parent = next;
    }
    return node;
}
