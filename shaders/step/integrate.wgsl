// Moves and turns each body.
//!include step/inertia

// Positions stay within this many cells of the origin.
const RANGE: i32 = 1 << 29;

// The mean motions, in a step with blows.
var<storage, read_write> arriving: array<Motion>;

fn note_greatest(counter: u32, value: f32) {
    let bits = bitcast<u32>(value);
    // Reading first spares nearly all threads the write.
    if counter == 3u {
        if bits > atomicLoad(&counters.drift) {
            atomicMax(&counters.drift, bits);
        }
    } else if bits > atomicLoad(&counters.speeds[counter]) {
        atomicMax(&counters.speeds[counter], bits);
    }
}

fn wrapped(point: Point) -> Point {
    let repeats = space.period > vec3f(0.0);
    var inside = point;
    // Only a body that crosses the whole box in a step takes more than one round.
    for (var rounds = 0; rounds < 1024 && any(repeats); rounds++) {
        let beyond = point_difference(Point(space.period_high, space.period_low), inside);
        let is_under = repeats & (inside.high < vec3i(0));
        let is_over = repeats & (beyond.high >= vec3i(0));
        if !any(is_under | is_over) {
            break;
        }
        inside = shifted(inside, is_under, is_over);
    }
    return inside;
}

@compute @workgroup_size(WORKGROUP)
fn integrate(thread: Thread) {
    let slot = index_of(thread);
    if slot >= stage.bodies || places[slot].radius == 0.0 {
        return;
    }
    let place = places[slot];
    var moving = motions[slot];
    var kept = moving;
    if has(STRUCK) {
        moving = arriving[slot];
    } else if has(POSITIONAL) {
        kept = free[slot];
    }
    let point = wrapped(point_sum(point_of(place), point_from(moving.velocity)));
    if any(abs(point.high) >= vec3i(RANGE)) {
        atomicMax(&counters.wild, slot + 1u);
        return;
    }
    places[slot] = Place(point.high, place.radius, point.low, place.group);

    let moments = moments_of(slot, kept);
    var turn: vec4f;
    if moments.is_uneven {
        let own = free_turn(moments.principal, rotate_back(moments.axes, moving.rim) / place.radius);
        turn = compose(moments.axes, compose(own, conjugate(moments.axes)));
        // The change is worked out by itself, so that a body that barely turns gathers no rounding.
        let rim = rotate_back(moments.axes, kept.rim);
        let after = swept_by(conjugate(own), moments.principal * rim) / moments.principal;
        let energies = vec2f(dot(rim, moments.principal * rim), dot(rim + after, moments.principal * (rim + after)));
        // A turn that is not the body's own would change its energy.
        let is_driven = any(moving.rim != kept.rim) && energies.y > 0.0;
        kept.rim += rotate(moments.axes, after + swept_by(own, rim + after));
        kept.rim *= select(1.0, sqrt(energies.x / energies.y), is_driven);
    } else {
        turn = exp_map(moving.rim / place.radius);
    }
    let rotation = compose(turn, rotations[slot]);
    // One Newton step keeps a quaternion that is all but of unit length there.
    rotations[slot] = rotation * (1.5 - 0.5 * dot(rotation, rotation));
    if !has(POSITIONAL) {
        // Its mass may have been scaled.
        kept.inverse_mass = before[slot].inverse_mass;
        kept.inverse_rim_mass = before[slot].inverse_rim_mass;
    }
    free[slot] = kept;

    // The factor rounds down, so that even a slow creep is counted.
    let reach = margins[slot].reach * 0.9999998 - length(moving.velocity);
    margins[slot].reach = reach;
    // The list is made anew once it has no room for the next step and half as much again.
    if 1.5 * (length(kept.velocity) + length(stage.fall)) + stage.least_margin * place.radius > reach {
        atomicStore(&counters.unlisted, 1u);
    }
    note_greatest(3u, length(moving.velocity) / place.radius);
    if any(space.period > vec3f(0.0)) {
        for (var axis = 0u; axis < 3u; axis++) {
            note_greatest(axis, abs(kept.velocity[axis]));
        }
    }
}
