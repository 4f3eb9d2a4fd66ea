// The law of one blow, on the points that one thread has gathered.
//!include impacts/paths
//!include manifolds/bond
//!include solve/cone

// A blow has at most so many points.
const MOST_POINTS: u32 = 32u;

struct Stroke {
    view: ContactView,
    slots: vec2u,
    manifold: u32,
    cone: Cone,
    // Against rolling and spinning.
    resistance: vec2f,
    // Along the normal and across it.
    restitution: vec2f,
    wall_spin: vec3f,
    // Its velocity and its spin before the blow.
    start: mat2x3f,
    pushing: Response,
    // A bound on the answer of its spin to its angular impulse, or zero if it has no resistance.
    turning: f32,
}

var<private> strokes: array<Stroke, MOST_POINTS>;
var<private> stroke_count: u32;
var<private> blow_time: f32;

// What an impulse and a twist on one body add to the velocity and the rim's of another, or of itself.
fn answer_of(pushed: u32, moved: u32, push: mat2x3f) -> mat2x3f {
    var answer: mat2x3f;
    if paths[pushed].place == NONE && pushed == moved {
        answer = mat2x3f(push[0] * paths[pushed].motion.inverse_mass, turning_of(pushed, paths[pushed].motion) * push[1]);
    } else if paths[pushed].actor == paths[moved].actor {
        let body = touched[paths[pushed].place];
        let rows = 6u * body.count;
        let entry = body.start + 6u * (paths[pushed].place - body.first) * rows + 6u * (paths[moved].place - body.first);
        for (var unit = 0u; unit < 6u; unit++) {
            let at = entry + unit * rows;
            let column = mat2x3f(answers[at], answers[at + 1u], answers[at + 2u], answers[at + 3u], answers[at + 4u], answers[at + 5u]);
            answer += column * push[unit / 3u][unit % 3u];
        }
    }
    return answer;
}

fn arm_of(index: u32, side: u32) -> vec3f {
    return select(strokes[index].view.first_arm, strokes[index].view.second_arm, side == 1u);
}

fn first_free_side(index: u32) -> u32 {
    return u32(strokes[index].slots.x == WALLS);
}

// What a point's impulse and angular impulse are to one side: an impulse and a twist.
fn push_on(index: u32, side: u32, impulses: mat2x3f) -> mat2x3f {
    let twist = cross(arm_of(index, side), impulses[0]) + impulses[1] / places[strokes[index].slots[side]].radius;
    return mat2x3f(impulses[0], twist) * (2.0 * f32(side) - 1.0);
}

// What one side's velocity and rim's add to the point's velocity and spin.
fn seen_at(index: u32, side: u32, motion: mat2x3f) -> mat2x3f {
    let spin = motion[1] / places[strokes[index].slots[side]].radius;
    return mat2x3f(motion[0] + cross(motion[1], arm_of(index, side)), spin) * (2.0 * f32(side) - 1.0);
}

// The second side's velocity and spin against the first's, at the blow's time.
fn motion_of(index: u32) -> mat2x3f {
    var sum = mat2x3f(strokes[index].view.first_arm, strokes[index].wall_spin) * -f32(first_free_side(index));
    for (var side = first_free_side(index); side < 2u; side++) {
        let path = &paths[strokes[index].slots[side]];
        sum += seen_at(index, side, mat2x3f(path.motion.velocity, path.motion.rim) + mat2x3f(path.kick, path.kick_rim) * (blow_time - 0.5));
    }
    return sum;
}

// How many bodies move with one, and the slot of each.
fn fellow_count(slot: u32) -> u32 {
    if paths[slot].place == NONE {
        return 1u;
    }
    return touched[paths[slot].place].count;
}

fn fellow_of(slot: u32, number: u32) -> u32 {
    if paths[slot].place == NONE {
        return slot;
    }
    return touched[touched[paths[slot].place].first + number].group;
}

// Gives a point this impulse and angular impulse, and bends the paths by the change.
fn set_impulses(index: u32, impulses: mat2x3f) {
    let change = impulses - mat2x3f(strokes[index].view.impulse, strokes[index].view.angular_impulse);
    strokes[index].view.impulse = impulses[0];
    strokes[index].view.angular_impulse = impulses[1];
    for (var side = first_free_side(index); side < 2u; side++) {
        let slot = strokes[index].slots[side];
        for (var number = 0u; number < fellow_count(slot); number++) {
            let answer = answer_of(slot, fellow_of(slot, number), push_on(index, side, change));
            let path = &paths[fellow_of(slot, number)];
            path.motion.velocity += answer[0];
            path.motion.rim += answer[1];
            path.late += answer[0] * blow_time;
            path.late_rim += answer[1] * blow_time;
        }
    }
}

// How a point's velocity answers its impulse if `part` is 0, or its spin its angular impulse if it is 1.
fn response_at(index: u32, part: u32) -> Response {
    var block: mat3x3f;
    for (var axis = 0u; axis < 3u; axis++) {
        var unit: mat2x3f;
        unit[part][axis] = 1.0;
        for (var pair = 3u * first_free_side(index); pair < 4u; pair++) {
            let slots = strokes[index].slots;
            block[axis] += seen_at(index, pair / 2u, answer_of(slots[pair % 2u], slots[pair / 2u], push_on(index, pair % 2u, unit)))[part];
        }
    }
    if block[0].x + block[1].y + block[2].z <= 0.0 {
        return Response(0.0, 0.0, vec3f(0.0));
    }
    let response = response_of(block, strokes[index].cone.normal);
    // Joints may leave a point no way to slip at all.
    return Response(response.normal, max(response.tangent, 1e-3 * response.normal), response.coupling);
}

// Returns the size of the correction.
fn correct(index: u32, is_expansion: bool) -> f32 {
    let stroke = strokes[index];
    let normal = stroke.cone.normal;
    let motion = motion_of(index);
    var velocity = motion[0];
    var along = dot(stroke.view.impulse, normal);
    if is_expansion {
        velocity += stroke.restitution.y * stroke.start[0];
    } else {
        let response = stroke.pushing.normal + min(stroke.cone.friction, 1.0) * length(stroke.pushing.coupling);
        let push = max(-dot(velocity, normal) / response, -along);
        along += push;
        velocity += stroke.pushing.coupling * push;
    }
    let sticking = stroke.view.impulse - velocity / stroke.pushing.tangent;
    var impulses = mat2x3f(project(stroke.cone, sticking + (along - dot(sticking, normal)) * normal, 0.0), stroke.view.angular_impulse);
    var error = distance(impulses[0], stroke.view.impulse) * stroke.pushing.normal;
    if stroke.turning > 0.0 {
        let still = impulses[1] - motion[1] / stroke.turning;
        let most = stroke.resistance * max(along, 0.0);
        let rolling = still - dot(still, normal) * normal;
        impulses[1] = rolling * select(1.0, most.x / length(rolling), length(rolling) > most.x) + clamp(dot(still, normal), -most.y, most.y) * normal;
        error += distance(impulses[1], stroke.view.angular_impulse) * sqrt(stroke.turning * stroke.pushing.normal);
    }
    set_impulses(index, impulses);
    return error;
}

// Sweeps until the error is within the tolerance, and returns it.
fn settle(tolerance: f32, is_expansion: bool) -> f32 {
    var error = HUGE;
    for (var sweeps = 0u; sweeps < BLOW_SWEEPS && error > tolerance; sweeps++) {
        error = 0.0;
        for (var index = 0u; index < stroke_count; index++) {
            error = max(error, correct(index, is_expansion));
        }
    }
    return error;
}

fn scale_impulses(share: f32) {
    for (var index = 0u; index < stroke_count; index++) {
        set_impulses(index, mat2x3f(strokes[index].view.impulse, strokes[index].view.angular_impulse) * share);
    }
}

// The restitution that a point's bond leaves it. It notes the outcome with the bodies.
fn bonded_restitution(index: u32, approach: f32, compression: f32) -> f32 {
    let stroke = strokes[index];
    let law = law_between(stroke.view.first_group, places[stroke.slots.y].group);
    if !coheres(law) || approach * compression <= 0.0 {
        return select(stroke.restitution.x, 0.0, coheres(law));
    }
    var sharers = 0.0;
    for (var other = 0u; other < stroke_count; other++) {
        let is_one_pair = strokes[other].manifold == stroke.manifold && strokes[other].view.first_group == stroke.view.first_group;
        sharers += f32(other == index || (is_one_pair && (stroke.slots.x != WALLS || groups[places[stroke.slots.y].group].template_index != NONE)));
    }
    let bond = bond_of(law, stroke.slots, stroke.view.wall.x, sharers);
    let lost = speed_lost(bond, 0.0, stroke.restitution.x * approach, approach / compression, 1.0 - blow_time);
    for (var side = first_free_side(index); side < 2u; side++) {
        paths[stroke.slots[side]].partner = stroke.slots[1u - side] | select(0u, GETS_FREE, lost >= 0.0);
    }
    return select(0.0, stroke.restitution.x - lost / approach, lost >= 0.0);
}

// Finds the points' impulses. Returns the energy under which the blow is not passed on, or -1 if something is wedged or
// would be crushed.
fn strike() -> f32 {
    var speeds = vec2f(0.0);
    var has_answer = true;
    for (var index = 0u; index < stroke_count; index++) {
        strokes[index].start = motion_of(index);
        strokes[index].pushing = response_at(index, 0u);
        strokes[index].turning = 0.0;
        if any(strokes[index].resistance > vec2f(0.0)) {
            let turning = bounded(response_at(index, 1u));
            strokes[index].turning = 2.0 * max(turning.normal, turning.tangent);
        }
        has_answer = has_answer && strokes[index].pushing.normal > 0.0;
        speeds = max(speeds, vec2f(-dot(strokes[index].start[0], strokes[index].cone.normal), speed_of(paths[strokes[index].slots.y].motion)));
    }
    let tolerance = BLOW_TOLERANCE * speeds.x + 2.0 * SPEED_ROUNDING * (speeds.x + speeds.y);
    has_answer = has_answer && settle(tolerance, false) <= max(WEDGED * speeds.x, tolerance);
    for (var index = 0u; index < stroke_count; index++) {
        has_answer = has_answer && dot(strokes[index].view.impulse, strokes[index].cone.normal) <= strokes[index].view.limit;
    }
    if !has_answer {
        scale_impulses(0.0);
        return -1.0;
    }
    var faded = 0.0;
    for (var index = 0u; index < stroke_count; index++) {
        let stroke = strokes[index];
        let approach = max(-dot(stroke.start[0], stroke.cone.normal), 0.0);
        let compression = dot(stroke.view.impulse, stroke.cone.normal);
        let expansion = min(bonded_restitution(index, approach, compression) * compression, stroke.view.limit - compression);
        set_impulses(index, mat2x3f(stroke.view.impulse + expansion * stroke.cone.normal, stroke.view.angular_impulse));
        let loss = FADED * (1.0 - stroke.restitution.x * stroke.restitution.x);
        faded = max(faded, 0.5 * compression * approach * loss * loss);
    }
    settle(tolerance, true);
    // The energy that impulses add is their product with the mean of the motions before and after.
    var works = vec2f(0.0);
    for (var index = 0u; index < stroke_count; index++) {
        let view = strokes[index].view;
        let after = motion_of(index);
        works += view.impulse * mat2x3f(strokes[index].start[0], after[0]) + view.angular_impulse * mat2x3f(strokes[index].start[1], after[1]);
    }
    if works.x + works.y > 0.0 {
        scale_impulses(max(2.0 * works.x / (works.x - works.y), 0.0));
    }
    return faded;
}
