// Cohesion. `bond.rs` and `cpu/bonds.rs` of `conestep-multibody` give the laws and the reasons.
//!include manifolds/friction

struct Bond {
    dry: f32,
    // Within this gap the two touch.
    range: f32,
    // The bridge's force at touch, the gap at which it breaks, and the one that its fall is measured in.
    wet: f32,
    rupture: f32,
    scale: f32,
}

fn coheres(law: Law) -> bool {
    return law.cohesion + law.adhesion + law.capillarity > 0.0;
}

// The part of one of so many `points`.
fn bond_of(law: Law, slots: vec2u, surface: u32, points: f32) -> Bond {
    let radius = reduced_radius(slots, surface);
    let scale = law.rupture * sqrt(law.rupture / (2.0 * radius));
    return Bond((law.cohesion + law.adhesion * radius) / points, TOUCHING * size_of(slots), law.capillarity * radius / points, law.rupture, scale);
}

fn bond_force(bond: Bond, gap: f32) -> f32 {
    let dry = select(0.0, bond.dry, gap <= bond.range);
    if gap >= bond.rupture {
        return dry;
    }
    let stretch = gap / bond.scale;
    return dry + bond.wet / (1.0 + stretch * (BRIDGE_LINEAR + BRIDGE_SQUARE * stretch));
}

fn work_beyond(bond: Bond, gap: f32) -> f32 {
    let dry = bond.dry * max(bond.range - gap, 0.0);
    if gap >= bond.rupture {
        return dry;
    }
    let root = sqrt(4.0 * BRIDGE_SQUARE - BRIDGE_LINEAR * BRIDGE_LINEAR);
    let angles = atan((2.0 * BRIDGE_SQUARE * vec2f(gap, bond.rupture) / bond.scale + BRIDGE_LINEAR) / root);
    return dry + 2.0 * bond.wet * bond.scale / root * (angles.y - angles.x);
}

// The speed that two bodies lose within the `duration` as they part, or -1 if they do not get free.
fn speed_lost(bond: Bond, gap: f32, speed: f32, response: f32, duration: f32) -> f32 {
    let whole = 2.0 * response * work_beyond(bond, gap);
    if speed <= 0.0 || speed * speed <= whole {
        return -1.0;
    }
    var bounds = vec2f(0.0, whole / (speed + sqrt(speed * speed - whole)));
    for (var halvings = 0; halvings < 16 && work_beyond(bond, gap + (speed - bounds.y) * duration) > 0.0; halvings++) {
        let lost = 0.5 * (bounds.x + bounds.y);
        let done = whole - 2.0 * response * work_beyond(bond, gap + (speed - lost) * duration);
        bounds = select(vec2f(lost, bounds.y), vec2f(bounds.x, lost), lost * (2.0 * speed - lost) > done);
    }
    return bounds.y;
}

// The greatest impulse with which it pulls, if it is opening at this speed.
fn bond_pull(bond: Bond, gap: f32, speed: f32, response: f32) -> f32 {
    let lost = speed_lost(bond, gap, speed, response, 1.0);
    return min(bond_force(bond, gap), select(lost / response, HUGE, lost < 0.0));
}

// The sum of the free sides' inverse masses.
fn response_between(slots: vec2u) -> f32 {
    return free[slots.y].inverse_mass + select(free[select(slots.x, slots.y, slots.x == WALLS)].inverse_mass, 0.0, slots.x == WALLS);
}

// Of a kept impulse. A cut step scales those by the square of its share.
fn is_parting(impulse: vec3f) -> bool {
    return any(abs(impulse) > vec3f(-1e-6 * PARTING));
}

// What a pair's kept impulses say: whether it has any, the least gap of the points that held, and their load.
struct Hold {
    was_loaded: bool,
    hover: f32,
    // The sum of the normal impulses.
    load: f32,
}

// Adds a point to that.
fn with_point(hold: Hold, impulse: vec3f, normal: vec3f, bias: f32) -> Hold {
    let is_loaded = any(impulse != vec3f(0.0));
    let hover = select(hold.hover, min(hold.hover, max(bias, 0.0)), is_loaded && !is_parting(impulse));
    return Hold(hold.was_loaded || is_loaded, hover, hold.load + dot(impulse, normal));
}

// A bond forms on touch, and does not speed up a body that is still on its way.
fn is_arriving(gap: f32, opening: f32) -> bool {
    return gap > 0.0 && -opening > SLOWEST_BOUNCE * stage.speed_scale;
}

// What lets a cluster of bonded bodies move as a rigid whole.
struct Seat {
    // The parts of the gap that turning has opened, and that are left open.
    turned: f32,
    slack: f32,
    // Levers that are farther apart than this are made to meet, and the first's surface then moves by the drift.
    notable: f32,
    drift: vec3f,
    // Turns the kept impulses with the pair.
    rotation: vec4f,
}

// Of two free bodies. `kept` is the greatest of their kept impulses, and `nearest` the normal and the bias of their nearest point.
fn seat_of(bond: Bond, slots: vec2u, kept: vec3f, nearest: vec4f, opening: f32) -> Seat {
    let gap = max(nearest.w, 0.0);
    let was_loaded = any(kept != vec3f(0.0));
    let unturned = vec4f(0.0, 0.0, 0.0, 1.0);
    if !was_loaded && (gap > bond.range || is_arriving(gap, opening)) {
        return Seat(0.0, 0.0, HUGE, vec3f(0.0), unturned);
    }
    let travel = across(before[slots.y].velocity - before[slots.x].velocity, nearest.xyz) * f32(was_loaded);
    let way = offset(places[slots.x], places[slots.y]);
    let turn = shared_spin(slots) * f32(was_loaded);
    let rotation = exp_map(turn);
    let bend = swept_by(rotation, way) - cross(turn, way);
    let slid = dot(travel, travel) / (2.0 * max(dot(way, nearest.xyz), bond.range));
    let turned = max(-dot(bend, nearest.xyz), SLID_SHARE * slid);
    let excess = select(max(gap - turned, 0.0), 0.0, is_parting(kept));
    let notable = NOTABLE_MISFIT * size_of(slots) * stage.speed_scale / (bond_force(bond, 0.0) * response_between(slots));
    let drift = bend * select(0.0, min(gap, turned) / turned, turned > 0.0);
    let slack = excess - TIGHTENING * max(excess - bond.range, 0.0);
    return Seat(min(turned, gap), slack, notable, drift, select(rotation, unturned, has(RESUMED)));
}

// The greatest pull of a contact's pair, or zero if the contact is not bonded. It was `opening` before the forces
// acted, and its turning has opened the gap `turned`.
fn pull_of(bond: Bond, hold: Hold, impulse: vec3f, bias: f32, opening: f32, turned: f32, response: f32) -> f32 {
    let hover = select(hold.hover, turned, hold.hover == HUGE);
    let gap = max(bias - hover, 0.0);
    if (!hold.was_loaded && is_arriving(gap, opening)) || (gap > bond.range && all(impulse == vec3f(0.0))) {
        return 0.0;
    }
    let arrears = clamp(2.0 * hover / response + hold.load, 0.0, hover / response);
    let pull = bond_pull(bond, gap, opening - 2.0 * hover, response);
    return select(0.0, pull + arrears, pull > 0.0);
}

// The guess for a contact with this kept impulse. It may be kept again before it is solved, so one that holds stays
// short of the pull.
fn bonded_guess(impulse: vec3f, normal: vec3f, pull: f32, is_far: bool) -> vec3f {
    let excess = max(-dot(impulse, normal) - 0.99 * pull, 0.0) * f32(pull > 0.0);
    return select(impulse + excess * normal, -pull * normal, is_parting(impulse) || (is_far && pull == 0.0));
}
