// Lays the manifolds' ends out in the order of their keys, lists the split bodies' sides, and chains each small island's manifolds.
//!include manifolds/graph
//!include manifolds/chain

// The item of each manifold.
var<storage, read_write> order: array<u32>;
// For each side at a split body: twice its manifold, plus one for the second end; and its slot.
var<storage, read_write> side_ends: array<u32>;
var<storage, read_write> side_slots: array<u32>;

fn end_at(slot: u32, key: u32, side: u32) -> u32 {
    if slot == WALLS || key == SMALL {
        return slot;
    }
    if is_split(slot) {
        let place = atomicAdd(&counters.listed, 1u);
        side_ends[place] = side;
        side_slots[place] = slot;
    }
    return slot | select(0u, EARLIEST, firstTrailingBit(atomicLoad(&nodes[slot].colours)) == key / 2u);
}

// The small islands' manifolds start at `first`.
@compute @workgroup_size(WORKGROUP)
fn lay_ends(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count {
        return;
    }
    let item = order[manifold];
    let slots = slots_of_item(item);
    let key = keys[item];
    let root = root_of(slots.y);
    var both = vec2u(end_at(slots.x, key, 2u * manifold), end_at(slots.y, key, 2u * manifold + 1u));
    if key == SMALL {
        chain[manifold - stage.first] = atomicExchange(&nodes[root].head, manifold);
    } else if atomicLoad(&nodes[root].island_manifolds) <= ALONE_MANIFOLDS {
        both.x |= ALONE;
    }
    if has_points(slots) {
        both.y |= POINTED;
        axes[manifold] = vec4u(spans[item], 0u, 0u);
    }
    ends[manifold] = both;
}

// The two ends of a manifold may be labelled at once, so this sees them as single words.
var<storage, read_write> single_ends: array<u32>;

// Once the sides are sorted.
@compute @workgroup_size(WORKGROUP)
fn label_split_sides(thread: Thread) {
    let place = index_of(thread);
    if place < stage.count {
        let slot = side_slots[place];
        split_sides[place] = SplitSide(slot, select(f32(degree_of(slot)), 1.0, has(JACOBI)));
        single_ends[side_ends[place]] = (single_ends[side_ends[place]] & POINTED) | SPLIT | place;
    }
}

// The threads have chained each island's manifolds in any order. The last of them sorts the chain.
@compute @workgroup_size(WORKGROUP)
fn sort_chains(thread: Thread) {
    let manifold = stage.first + index_of(thread);
    if index_of(thread) >= stage.count || atomicLoad(&nodes[root_of(ends[manifold].y & INDEX)].head) != manifold {
        return;
    }
    var manifolds: array<u32, SMALL_MANIFOLDS>;
    var count = 0u;
    for (var next = manifold; next != NONE; next = chain[next - stage.first]) {
        var place = count;
        for (; place > 0u && manifolds[place - 1u] > next; place--) {
            manifolds[place] = manifolds[place - 1u];
        }
        manifolds[place] = next;
        count++;
    }
    for (var place = 0u; place < count; place++) {
        let own = manifolds[place];
        var is_seen = vec2(false);
        for (var earlier = 0u; earlier < place; earlier++) {
            let other = ends[manifolds[earlier]] & vec2u(INDEX);
            is_seen |= ((ends[own] & vec2u(INDEX)) == other) | ((ends[own] & vec2u(INDEX)) == other.yx);
        }
        ends[own] |= select(vec2u(EARLIEST), vec2u(0u), is_seen);
        let next = select(LAST, manifolds[min(place + 1u, SMALL_MANIFOLDS - 1u)], place + 1u < count);
        chain[own - stage.first] = next | select(0u, LEADS, place == 0u);
    }
}
