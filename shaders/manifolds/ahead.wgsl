// A point of a tumbling body leaves the straight line that the solver takes it to move on. These kernels have the narrow
// phase look where the solved motions really end, and add a touch for the deepest overlap there.
//!include common/rotation
//!include manifolds/elastic
//!include manifolds/graph
//!include narrow/counters
//!include step/inertia

// By slot, where the step would leave each body. The radius of one that need not be looked at is zero.
var<storage, read_write> places_ahead: array<Place>;
var<storage, read_write> rotations_ahead: array<vec4f>;
// What the narrow phase finds there.
var<storage, read_write> spans_ahead: array<vec2u>;
var<storage, read_write> touches_ahead: array<Touch>;

// How far the straight lines move a touch's second side against a free first.
fn travel_at(slots: vec2u, touch: Touch) -> vec3f {
    var travel = velocity_at(motions[slots.y], touch.second_lever / places[slots.y].radius);
    if slots.x != WALLS {
        travel -= velocity_at(motions[slots.x], touch.first_lever / places[slots.x].radius);
    }
    return travel;
}

// Whether an item has touches, and turns enough to end deeper than they say. If `number` is 0 the motions are not yet
// solved, and an item whose touches they break is left for later.
fn is_tumbling(item: u32) -> bool {
    let slots = slots_of_item(item);
    if !has_points(slots) || spans[item].y == 0u {
        return false;
    }
    var swing = vec2f(0.0);
    var travel = touches[spans[item].x].wall_travel;
    for (var side = u32(slots.x == WALLS); side < 2u; side++) {
        let place = places[slots[side]];
        swing += length(motions[slots[side]].rim) * vec2f(1.0, 1.0 / place.radius) * f32(groups[place.group].template_index != NONE);
        travel += motions[slots[side]].velocity * (1.0 - 2.0 * f32(side));
    }
    var nearest = HUGE;
    for (var index = spans[item].x; index < spans[item].x + spans[item].y; index++) {
        let touch = touches[index];
        nearest = min(nearest, touch.clearance);
        if stage.number == 0u && touch.clearance + dot(touch.normal, travel_at(slots, touch) - touch.wall_travel) < -TURNED_BACK * size_of(slots) {
            return false;
        }
    }
    let movement = swing.x + length(travel);
    return 0.5 * swing.y * movement > NOTABLE_LAG * size_of(slots) && movement - nearest > TURNED_IN * size_of(slots);
}

@compute @workgroup_size(WORKGROUP)
fn advance(thread: Thread) {
    let slot = index_of(thread);
    if slot < stage.bodies {
        let end = point_sum(point_of(places[slot]), point_from(motions[slot].velocity));
        places_ahead[slot] = Place(end.high, 0.0, end.low, places[slot].group);
        rotations_ahead[slot] = compose(turn_of(moments_of(slot, motions[slot]), motions[slot].rim / max(places[slot].radius, 1e-6)), rotations[slot]);
    }
}

// A thread for each item. It counts the touches that there must be room for.
@compute @workgroup_size(WORKGROUP)
fn find_tumbling(thread: Thread) {
    let item = index_of(thread);
    if item < stage.count && is_tumbling(item) {
        let slots = slots_of_item(item);
        for (var side = u32(slots.x == WALLS); side < 2u; side++) {
            places_ahead[slots[side]].radius = places[slots[side]].radius;
        }
        atomicAdd(&counters.listed, spans[item].y + 1u);
    }
}

fn gap_after(touch: Touch) -> f32 {
    return touch.gap - dot(touch.normal, touch.wall_travel);
}

// It sets `matters` to 1 if it adds a touch, and to 2 if that is deeper than a step may end.
@compute @workgroup_size(WORKGROUP)
fn add_deepest(thread: Thread) {
    let item = index_of(thread);
    if item >= stage.count || !is_tumbling(item) || spans_ahead[item].y == 0u {
        return;
    }
    let slots = slots_of_item(item);
    var touch = touches_ahead[spans_ahead[item].x];
    for (var index = spans_ahead[item].x; index < spans_ahead[item].x + spans_ahead[item].y; index++) {
        if gap_after(touches_ahead[index]) < gap_after(touch) {
            touch = touches_ahead[index];
        }
    }
    // How deep an elastic contact may end is not known here.
    let is_rigid = law_between(first_group(slots, touch), places[slots.y].group).compliance == 0.0;
    let overlap = (-gap_after(touch) - dent_between(slots)) / size_of(slots);
    if !is_rigid || overlap <= TURNED_IN {
        return;
    }
    // The gap from which a straight line would end as the body does.
    touch.gap += TURNED_BACK * size_of(slots) - dot(touch.normal, travel_at(slots, touch));
    // A contact that starts in overlap would have to add energy. It is moved to where the two have not yet turned so far
    // apart, and so slows their turning instead.
    var turn = motions[slots.y].rim / places[slots.y].radius;
    if slots.x != WALLS {
        turn -= motions[slots.x].rim / places[slots.x].radius;
    }
    let slope = cross(touch.normal, turn);
    let steepness = max(length(slope), 1e-6);
    let shift = slope / steepness * max(min(touch.gap, 0.0) / steepness, -FARTHEST_SHIFT * size_of(slots));
    touch.first_lever += shift;
    touch.second_lever += shift;
    touch.gap -= dot(slope, shift);
    touch.clearance = touch.gap;
    let known = spans[item];
    let first = atomicAdd(&narrow_counters.touches, known.y + 1u);
    for (var count = 0u; count < known.y; count++) {
        touches[first + count] = touches[known.x + count];
    }
    touches[first + known.y] = touch;
    spans[item] = vec2u(first, known.y + 1u);
    atomicMax(&counters.matters, 1u + u32(overlap > TURNED_TOO_FAR));
}
