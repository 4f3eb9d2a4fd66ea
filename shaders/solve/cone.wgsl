// One contact's step towards its friction cone.
//!include solve/sides

struct Cone {
    normal: vec3f,
    friction: f32,
    // The tip lies this far back along the normal.
    cohesion: f32,
    // The greatest normal impulse.
    limit: f32,
    // As in `Brake`.
    weak_axis: vec4f,
}

// The nearest point to a tangential impulse in the ellipse of a weak axis, whose longer half axis is `limit`.
fn narrowed(weak_axis: vec4f, across: vec3f, limit: f32) -> vec3f {
    if limit <= 0.0 {
        return vec3f(0.0);
    }
    let along = dot(across, weak_axis.xyz);
    let rest = across - along * weak_axis.xyz;
    let squares = vec2f(weak_axis.w * weak_axis.w, 1.0);
    let sizes = vec2f(weak_axis.w * abs(along), length(rest)) / limit;
    if length(sizes / squares) <= 1.0 {
        return across;
    }
    // Newton's steps on the Lagrange multiplier.
    var multiplier = max(max(sizes.x - squares.x, sizes.y - 1.0), 0.0);
    for (var steps = 0; steps < 6; steps++) {
        let parts = sizes / (squares + multiplier);
        multiplier += (length(parts) - 1.0) * dot(parts, parts) / dot(parts, parts / (squares + multiplier));
    }
    let kept = squares / (squares + multiplier);
    return (weak_axis.xyz * (along * kept.x) + rest * kept.y) / length(sizes / (squares + multiplier));
}

// The nearest point of the cone, where a distance across the normal counts `weight` times one along it. With a weight
// of zero the normal part is kept, which is Coulomb's law.
fn project(cone: Cone, impulse: vec3f, weight: f32) -> vec3f {
    let along = dot(impulse, cone.normal);
    let across = impulse - along * cone.normal;
    let slide = length(across);
    let load = along + cone.cohesion;
    let pull = weight * cone.friction;
    let pressed = clamp(max(load, (load + pull * slide) / (1.0 + pull * cone.friction)), 0.0, cone.limit + cone.cohesion);
    let limit = cone.friction * pressed;
    if cone.weak_axis.w > 0.0 {
        return (pressed - cone.cohesion) * cone.normal + narrowed(cone.weak_axis, across, limit);
    }
    return (pressed - cone.cohesion) * cone.normal + across * select(1.0, limit / slide, slide > limit);
}

// How a contact's velocity answers its own impulse; see `ContactPoint`. For the papers' method the first two are
// the mean of the diagonal.
struct Response {
    normal: f32,
    tangent: f32,
    coupling: vec3f,
}

// What an elastic contact adds to its velocity under an impulse.
fn given(give: Give, normal: vec3f, impulse: vec3f) -> vec3f {
    let excess = impulse - give.preload;
    return give.compliance.y * excess + (give.compliance.x - give.compliance.y) * dot(excess, normal) * normal;
}

fn softened(response: Response, give: Give, work: Pass) -> Response {
    // The papers' method has one step for all three directions.
    let added = select(give.compliance, vec2f(max(give.compliance.x, give.compliance.y)), work.is_jacobi);
    return Response(response.normal + added.x, response.tangent + added.y, response.coupling);
}

struct Stepped {
    impulse: vec3f,
    sums: vec4f,
}

// From the `guess`, which is the `last` impulse with momentum, and under which the contact has this velocity.
fn step_contact(cone: Cone, response: Response, velocity: vec3f, guess: vec3f, last: vec3f, bounds: vec2f, work: Pass) -> Stepped {
    let opening = dot(velocity, cone.normal);
    let slip = velocity - opening * cone.normal;
    var impulse: vec3f;
    // The speed that a change of the impulse stands for.
    var scale = response.normal;
    if work.is_jacobi {
        // The lift suits only a round cone. With a weak axis, the normal part is kept instead.
        let is_round = cone.weak_axis.w == 0.0;
        let lift = select(cone.friction * length(slip), 0.0, has(RELAXED) || !is_round);
        let projected = project(cone, guess - work.omega / scale * (velocity + lift * cone.normal), f32(has(RELAXED) || is_round));
        impulse = stage.acceptance * projected + (1.0 - stage.acceptance) * guess;
        scale /= stage.acceptance * work.omega;
    } else {
        let push = -opening / response.normal;
        let felt = slip + response.coupling * clamp(push, -cone.cohesion - dot(guess, cone.normal), cone.limit - dot(guess, cone.normal));
        // The impulse that would stop the contact dead. Between balls it is exact.
        let sticking = guess + cone.normal * push - felt / response.tangent;
        impulse = project(cone, sticking, select(0.0, response.tangent / response.normal, has(RELAXED)));
    }
    let correction = (impulse - guess) * scale;
    let square = dot(correction, correction);
    let alignment = select(dot(correction, impulse - last) * scale, 2.0 * square / scale, work.is_jacobi);
    let bound = max(bounds.x, min(work.impact, IMPACT_ALLOWANCE * bounds.x));
    // A spring that pushes too hard is as wrong as one that lets its bodies close.
    let closing = dot(correction, cone.normal);
    let worst = max(select(closing, abs(closing), has(USES_GIVE)) / bound, sqrt(square) * bounds.y);
    return Stepped(impulse, vec4f(square, alignment, worst, f32(any(impulse != vec3f(0.0)))));
}

// A warm start's sums for one contact, which would open at this speed under no impulses.
fn activity_of(cone: Cone, opening: f32, impulse: vec3f, response: f32, fastest: f32) -> vec4f {
    // A bond that holds may not open either.
    let holds = cone.cohesion > 0.0 && -dot(impulse, cone.normal) < AT_THE_LIMIT * cone.cohesion;
    let closing = select(max(-opening, 0.0), abs(opening), holds);
    let impulse_as_speed = impulse * response;
    return vec4f(closing * closing, dot(impulse_as_speed, impulse_as_speed), closing, fastest);
}

fn speed_of(motion: Motion) -> f32 {
    return sqrt(dot(motion.velocity, motion.velocity) + dot(motion.rim, motion.rim));
}

// A symmetric block, seen from a normal. Its `tangent` is the largest response across that.
fn response_of(block: mat3x3f, normal: vec3f) -> Response {
    // In units of the trace, whose square may not fit.
    let trace = block[0].x + block[1].y + block[2].z;
    let unit = block * (1.0 / trace);
    let pushed = unit * normal;
    let along = dot(pushed, normal);
    let coupling = pushed - along * normal;
    // The trace and the sum of squares of the tangential part give its eigenvalues.
    let squares = dot(unit[0], unit[0]) + dot(unit[1], unit[1]) + dot(unit[2], unit[2]) - along * along - 2.0 * dot(coupling, coupling);
    let mean = 0.5 * (1.0 - along);
    return Response(along * trace, (mean + sqrt(max(0.5 * squares - mean * mean, 0.0))) * trace, coupling * trace);
}

// A diagonal that is nowhere less.
fn bounded(response: Response) -> Response {
    let spill = length(response.coupling);
    return Response(response.normal + spill, response.tangent + spill, vec3f(0.0));
}

struct Braked {
    impulse: vec3f,
    // What is still to be applied to the bodies.
    change: vec3f,
    sums: vec4f,
}

// Solves the friction against rolling and spinning, under this normal load. `turning` is the answer of the relative
// angular velocity `spin` to an angular impulse, and `pushing` the sum of the inverse masses.
fn step_brake(brake: Brake, normal: vec3f, load: f32, spin: vec3f, turning: mat3x3f, pushing: f32, work: Pass) -> Braked {
    if work.is_warm_start {
        return Braked(brake.impulse, brake.impulse, vec4f(0.0));
    }
    let guess = brake.impulse + work.carry * (brake.impulse - brake.earlier);
    let response = bounded(response_of(turning, normal));
    let stride = select(1.0, work.omega, work.is_jacobi);
    let pressed = max(load + brake.cohesion, 0.0);
    let about = dot(spin, normal);
    let along = dot(guess, normal);
    let across = guess - along * normal - (spin - about * normal) * (stride / response.tangent);
    let most = brake.rolling * pressed;
    let held = clamp(along - about * stride / response.normal, -brake.spinning * pressed, brake.spinning * pressed);
    let impulse = held * normal + across * select(1.0, most / length(across), length(across) > most);
    // As speeds at the length at which the two answer a roll as they do a push.
    let change = impulse - guess;
    let scaled = change * (response.tangent / stride);
    let alignment = select(dot(scaled, impulse - brake.impulse) * pushing, 2.0 * dot(scaled, change), work.is_jacobi);
    return Braked(impulse, change, vec4f(dot(scaled, change) * pushing / stride, alignment, 0.0, 0.0));
}

// What a sweep keeps as the value one sweep ago. The papers' method may go back to it, again and again.
fn as_earlier(last: vec3f, earlier: vec3f, work: Pass) -> vec3f {
    return select(last, earlier, work.is_jacobi && work.carry != 0.0);
}
