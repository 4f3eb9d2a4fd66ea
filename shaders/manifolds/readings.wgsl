// The figures that a solve is judged by, as partial sums. `Readings` of `conestep-multibody` says what each is.
//!include manifolds/yielding

struct Reading {
    // These three and the last are maxima, and the rest are sums.
    heaviest: f32,
    fastest: f32,
    gained_travel: f32,
    mass: f32,
    inertial_force: vec3f,
    kinetic_energy: f32,
    scaled_force: vec3f,
    wall_force: f32,
    log_stress: f32,
    pinch_force: f32,
    added_energy: f32,
    pressed: u32,
    pinched: u32,
    yielding: u32,
    strong: u32,
    closing: f32,
}

var<storage, read_write> readings: array<Reading>;

fn read_body(slot: u32, total: ptr<function, Reading>) {
    let solved = motions[slot];
    let own = before[slot];
    let square = dot(solved.velocity, solved.velocity);
    total.mass += 1.0 / own.inverse_mass;
    total.kinetic_energy += 0.5 * square / solved.inverse_mass;
    total.fastest = max(total.fastest, length(own.velocity));
    let change = solved.velocity - own.velocity;
    total.scaled_force += change * (1.0 / solved.inverse_mass - 1.0 / own.inverse_mass);
    if (groups[places[slot].group].flags & LOOSE) != 0u {
        total.heaviest = max(total.heaviest, 1.0 / own.inverse_mass);
        total.inertial_force += change / own.inverse_mass;
        let gained = sqrt(max(square - dot(own.velocity, own.velocity), 0.0));
        total.gained_travel = max(total.gained_travel, gained / places[slot].radius);
    }
}

// A contact is strong from the force `factor` on.
fn read_contact(view: ContactView, slots: vec2u, total: ptr<function, Reading>) {
    let force = dot(view.impulse, view.normal);
    if slots.x == WALLS {
        total.wall_force += abs(force);
        total.fastest = max(total.fastest, length(view.first_arm));
    }
    let opening = view.bias - solved_closing(view, slots);
    total.closing = max(total.closing, select(-opening / size_of(slots), 0.0, is_yielding(view)));
    if force <= 0.0 {
        return;
    }
    let allowed = IMPACT_ALLOWANCE * CONTACT_TOLERANCE * size_of(slots);
    total.added_energy += force * max(opening - allowed, 0.0);
    total.strong += u32(force >= stage.factor);
    if view.limit < HUGE {
        let weaker = weaker_of(slots, view.first_group, 1.0);
        total.yielding += u32(is_yielding(view));
        if weaker.is_pinch {
            total.pressed++;
            total.log_stress += log2(force / (own_size(weaker.slot) * own_size(weaker.slot)));
            total.pinched += u32(is_yielding(view));
            total.pinch_force += select(0.0, force, is_yielding(view));
        }
    }
}

// Each of `first` threads takes its share of the bodies, and of the `count` manifolds.
@compute @workgroup_size(WORKGROUP)
fn read_solve(thread: Thread) {
    if index_of(thread) >= stage.first {
        return;
    }
    var total: Reading;
    for (var slot = index_of(thread); slot < stage.bodies; slot += stage.first) {
        if places[slot].radius > 0.0 {
            read_body(slot, &total);
        }
    }
    for (var manifold = index_of(thread); manifold < stage.count; manifold += stage.first) {
        for (var number = 0u; number < contacts_in(manifold); number++) {
            read_contact(view_of(manifold, slots_of(manifold), number), slots_of(manifold), &total);
        }
    }
    readings[index_of(thread)] = total;
}

// Folds the `count` readings into the `first` first ones.
@compute @workgroup_size(WORKGROUP)
fn fold_readings(thread: Thread) {
    if index_of(thread) >= stage.first {
        return;
    }
    var a = readings[index_of(thread)];
    for (var index = index_of(thread) + stage.first; index < stage.count; index += stage.first) {
        let b = readings[index];
        a = Reading(
            max(a.heaviest, b.heaviest), max(a.fastest, b.fastest), max(a.gained_travel, b.gained_travel),
            a.mass + b.mass, a.inertial_force + b.inertial_force, a.kinetic_energy + b.kinetic_energy,
            a.scaled_force + b.scaled_force, a.wall_force + b.wall_force, a.log_stress + b.log_stress,
            a.pinch_force + b.pinch_force, a.added_energy + b.added_energy,
            a.pressed + b.pressed, a.pinched + b.pinched, a.yielding + b.yielding, a.strong + b.strong,
            max(a.closing, b.closing),
        );
    }
    readings[index_of(thread)] = a;
}
