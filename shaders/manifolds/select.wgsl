// Decides which items are manifolds, notes their overlap, and finds the islands that they make.
//!include manifolds/graph
//!include manifolds/elastic
//!include manifolds/kept

// The body with the lower handle comes first, so that sorting the bodies changes no manifold.
@compute @workgroup_size(WORKGROUP)
fn orient(thread: Thread) {
    let index = index_of(thread);
    if index < stage.count && handles[pairs[index].x] > handles[pairs[index].y] {
        pairs[index] = pairs[index].yx;
    }
}

@compute @workgroup_size(WORKGROUP)
fn clear_nodes(thread: Thread) {
    let slot = index_of(thread);
    if slot >= stage.bodies {
        return;
    }
    atomicStore(&nodes[slot].degree, select(0u, ALWAYS_SPLIT, has(JACOBI) || is_held(slot)));
    atomicStore(&nodes[slot].colours, 0u);
    atomicStore(&nodes[slot].bids[0], 0u);
    atomicStore(&nodes[slot].bids[1], 0u);
    atomicStore(&nodes[slot].bids[2], 0u);
    atomicStore(&nodes[slot].parent, slot);
    atomicStore(&nodes[slot].island_manifolds, 0u);
    atomicStore(&nodes[slot].head, NONE);
}

// The greatest force that a manifold's contacts had in the last step.
fn last_force(slots: vec2u) -> f32 {
    let place = find_kept(slots);
    if place == NONE {
        return 0.0;
    } else if kept[place].words[2] != HAS_POINTS {
        return dot(kept_impulse(place), normalize(offset(places[slots.x], places[slots.y])));
    }
    var force = 0.0;
    for (var index = kept[place].words[0]; index < kept[place].words[0] + kept[place].words[1]; index++) {
        force = max(force, dot(kept_points[index].impulse, kept_points[index].normal));
    }
    return force;
}

// `depth` is that of the manifold's deepest contact, which has this first group and, against the walls, this surface.
fn note_overlap(slots: vec2u, depth: f32, first: vec2u, lag: f32) {
    var overlap = depth;
    if has(USES_GIVE) && depth > 0.0 {
        overlap -= approach_of(law_between(first.x, places[slots.y].group), slots, first.y, last_force(slots));
    }
    let dent = dent_between(slots);
    if dent > 0.0 && !has(POSITIONAL | RESUMED) {
        offer(select(slots.x, slots.y, slots.x == WALLS), overlap);
        offer(slots.y, overlap);
    }
    overlap -= dent;
    let size = size_of(slots);
    if overlap > 0.0 && bitcast<u32>(overlap / size) > atomicLoad(&counters.deepest) {
        atomicMax(&counters.deepest, bitcast<u32>(overlap / size));
    }
    if overlap - lag > deep_overlap(size) {
        atomicStore(&counters.is_deep, 1u);
    }
}

fn is_manifold(item: u32, slots: vec2u) -> bool {
    if has_points(slots) {
        let span = spans[item];
        if span.y == 0u {
            return false;
        }
        var deepest = span.x;
        for (var index = span.x; index < span.x + span.y; index++) {
            deepest = select(deepest, index, touches[index].gap < touches[deepest].gap);
        }
        let touch = touches[deepest];
        note_overlap(slots, -touch.gap, vec2u(first_group(slots, touch), touch.surface), lag_of(slots, touches[span.x].wall_travel));
        atomicAdd(&counters.points, span.y);
        return true;
    }
    let a = places[slots.x];
    let b = places[slots.y];
    let gap = length(offset(a, b)) - (a.radius + b.radius);
    if gap > margins[slots.x].now + margins[slots.y].now || (has(USES_EXCLUSIONS) && !collides(a.group, b.group)) {
        return false;
    }
    note_overlap(slots, -gap, vec2u(a.group, 0u), 0.0);
    return true;
}

// Hangs the higher root under the lower, so the outcome does not depend on the order of the threads.
fn unite(slots: vec2u) {
    var roots = slots;
    loop {
        roots = vec2u(root_of(roots.x), root_of(roots.y));
        let higher = max(roots.x, roots.y);
        let lower = min(roots.x, roots.y);
        if higher == lower {
            break;
        }
        let outcome = atomicCompareExchangeWeak(&nodes[higher].parent, higher, lower);
        if outcome.exchanged {
            break;
        }
        // A plain load may not see the new parent yet, but the exchange has.
        roots = vec2u(outcome.old_value, lower);
    }
}

@compute @workgroup_size(WORKGROUP)
fn select_manifolds(thread: Thread) {
    let item = index_of(thread);
    if item >= stage.count {
        return;
    }
    let slots = slots_of_item(item);
    let is_chosen = is_manifold(item, slots);
    keys[item] = select(NO_MANIFOLD, UNCOLOURED, is_chosen);
    if is_chosen {
        atomicAdd(&nodes[slots.y].degree, 1u);
        if slots.x != WALLS {
            atomicAdd(&nodes[slots.x].degree, 1u);
            unite(slots);
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn count_islands(thread: Thread) {
    let item = index_of(thread);
    if item >= stage.count || keys[item] == NO_MANIFOLD {
        return;
    }
    let slots = slots_of_item(item);
    let root = root_of(slots.y);
    // Counting on would have every manifold of a bed queue at one word.
    if atomicLoad(&nodes[root].island_manifolds) <= ALONE_MANIFOLDS {
        let is_awkward = is_split(slots.x) || is_split(slots.y) || (has_points(slots) && spans[item].y > SMALL_POINTS);
        atomicAdd(&nodes[root].island_manifolds, select(1u, SMALL_MANIFOLDS + 1u, is_awkward));
    }
}

// The groups of the bodies that joints hold, and for the host the number of each one's manifolds.
var<storage, read_write> held_groups: array<u32>;
var<storage, read_write> held_degrees: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn note_held(thread: Thread) {
    if index_of(thread) < stage.count {
        held_degrees[index_of(thread)] = degree_of(named_slots[held_groups[index_of(thread)]]);
    }
}
