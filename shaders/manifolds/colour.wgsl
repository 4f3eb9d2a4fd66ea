// Colours the manifolds so that no two of one colour share a body, and can be solved at once. Split bodies do not count.
//
// A body has one manifold with the walls at most, so those are all of colour 0. Most others keep their last colour. The
// rest bid for their two bodies in rounds, and whichever wins both takes the lowest colour that is free there.
//!include manifolds/graph
//!include manifolds/kept

// Differs for any two items, and is never zero.
fn bid_of(item: u32, round: u32) -> u32 {
    return scramble((item + 1u) * (2u * round + 1u));
}

// Of an item's two slots, those that need a colour. If only one does, it stands twice.
fn contested(slots: vec2u) -> vec2u {
    return vec2u(select(slots.x, slots.y, slots.x == WALLS || is_split(slots.x)), select(slots.y, slots.x, is_split(slots.y)));
}

fn bid(item: u32, both: vec2u, round: u32) {
    atomicMax(&nodes[both.x].bids[round % 3u], bid_of(item, round));
    atomicMax(&nodes[both.y].bids[round % 3u], bid_of(item, round));
    if atomicLoad(&counters.rounds) <= round {
        atomicMax(&counters.rounds, round + 1u);
    }
}

fn take_colour(item: u32, slots: vec2u, colour: u32) {
    keys[item] = 2u * colour + u32(has_points(slots));
    atomicOr(&nodes[slots.y].colours, 1u << colour);
    if slots.x != WALLS {
        atomicOr(&nodes[slots.x].colours, 1u << colour);
    }
}

@compute @workgroup_size(WORKGROUP)
fn first_colours(thread: Thread) {
    let item = index_of(thread);
    if item < stage.bodies && is_split(item) && degree_of(item) > 0u {
        atomicAdd(&counters.split_sides, degree_of(item));
    }
    if item >= stage.count || keys[item] == NO_MANIFOLD {
        return;
    }
    let slots = slots_of_item(item);
    if atomicLoad(&nodes[root_of(slots.y)].island_manifolds) <= SMALL_MANIFOLDS {
        keys[item] = SMALL;
        atomicAdd(&counters.small_balls, u32(!has_points(slots)));
        return;
    }
    var colour = 0u;
    if slots.x != WALLS && !(is_split(slots.x) && is_split(slots.y)) {
        let place = find_kept(slots);
        colour = NONE;
        if place != NONE {
            colour = kept[place].colour;
        }
    }
    if colour == NONE {
        bid(item, contested(slots), 0u);
    } else {
        take_colour(item, slots, colour);
    }
}

// The round `number`. It reads one set of bids, writes the next, and clears the third.
@compute @workgroup_size(WORKGROUP)
fn colour_round(thread: Thread) {
    let item = index_of(thread);
    if item >= stage.count || keys[item] != UNCOLOURED {
        return;
    }
    let slots = slots_of_item(item);
    let both = contested(slots);
    let round = stage.number;
    let highest = max(atomicLoad(&nodes[both.x].bids[round % 3u]), atomicLoad(&nodes[both.y].bids[round % 3u]));
    atomicStore(&nodes[both.x].bids[(round + 2u) % 3u], 0u);
    atomicStore(&nodes[both.y].bids[(round + 2u) % 3u], 0u);
    if highest == bid_of(item, round) {
        let taken = atomicLoad(&nodes[both.x].colours) | atomicLoad(&nodes[both.y].colours) | 1u;
        take_colour(item, slots, firstTrailingBit(~taken));
    } else {
        bid(item, both, round + 1u);
    }
}
