// What friction needs at contacts that turn, at faces that twist, and on anisotropic surfaces. `cpu/turning.rs` and
// `cpu/faces.rs` of `conestep-multibody` give the reasons.
//!include manifolds/contact
//!include common/rotation

fn across(vector: vec3f, normal: vec3f) -> vec3f {
    return vector - normal * dot(vector, normal);
}

// The velocity of a turning wall for friction. A body that the wall carries has just that at every point.
fn carried_velocity(slot: u32, touch: Touch) -> vec3f {
    let owner = wall_owners[touch.surface];
    let turn = exp_map(owner.spin);
    let center = owner.lever + touch.first_lever - touch.second_lever;
    let astray = before[slot].velocity - owner.travel + swept_by(conjugate(turn), center);
    return owner.travel + swept_by(turn, center) + cross(owner.spin, touch.second_lever + 0.5 * astray);
}

// The spin of two free bodies as a pair, before the forces acted.
fn shared_spin(slots: vec2u) -> vec3f {
    return (before[slots.x].rim + before[slots.y].rim) / (places[slots.x].radius + places[slots.y].radius);
}

// What to add to the velocity of a free first side's surface, if the contact stays with the smaller body.
fn turned_along(slots: vec2u) -> vec3f {
    return 0.5 * cross(shared_spin(slots), before[slots.y].velocity - before[slots.x].velocity);
}

// The slip that a contact gains in half a step, if it rolls on smoothly from what turning added to its velocity in the
// `last`. The fourth number is 1 if it does.
fn slip_to_come(slots: vec2u, point: ContactPoint, last: vec3f) -> vec4f {
    var change = cross(free[slots.y].rim, point.second_arm) - last;
    var speeds = length(free[slots.y].rim) * vec2f(1.0 / places[slots.y].radius, length(point.second_arm));
    if slots.x != WALLS {
        change -= cross(free[slots.x].rim, point.first_arm);
        speeds += length(free[slots.x].rim) * vec2f(1.0 / places[slots.x].radius, length(point.first_arm));
    }
    return vec4f(0.5 * across(change, point.normal), f32(length(change) < SMOOTH_ROLLING * speeds.x * speeds.y));
}

// A weak axis as in `Brake`, and the factor on the friction.
struct Grained {
    weak_axis: vec4f,
    factor: f32,
}

// Of the side that is more anisotropic.
fn grain_at(slots: vec2u, touch: Touch) -> Grained {
    var found = Grained(vec4f(0.0), 1.0);
    for (var side = 0u; side < 2u; side++) {
        let group = select(first_group(slots, touch), places[slots.y].group, side == 1u);
        if groups[group].anisotropy == 1.0 {
            continue;
        }
        var rotation = rotations[slots.y];
        if side == 0u && slots.x == WALLS {
            rotation = wall_owners[touch.surface].rotation;
        } else if side == 0u {
            rotation = rotations[slots.x];
        }
        let flat = across(rotate(rotation, groups[group].grain), touch.normal);
        let ratio = 1.0 + (groups[group].anisotropy - 1.0) * dot(flat, flat);
        let share = min(ratio, 1.0 / ratio);
        if share < select(found.weak_axis.w, 1.0, found.weak_axis.w == 0.0) {
            let weak = select(cross(touch.normal, flat), flat, ratio < 1.0);
            found = Grained(vec4f(normalize(weak), share), max(ratio, 1.0));
        }
    }
    return found;
}

fn is_on_face(index: u32, normal: vec3f, size: f32) -> bool {
    return dot(points[index].normal, normal) > SAME_FACE && (any(points[index].impulse != vec3f(0.0)) || points[index].bias <= TOUCHING * size);
}

fn pressing_of(index: u32, normal: vec3f) -> f32 {
    var pressing = dot(points[index].impulse, normal);
    if has(USES_BRAKES) {
        pressing += point_brakes[index].cohesion;
    }
    return max(pressing, 0.0);
}

// Lowers the friction of a convex body's face, whose points hold their last impulses, as far as it is twisted.
fn even_out(slots: vec2u, span: vec2u) {
    let flags = vec2u(groups[places[slots.y].group].flags, groups[places[select(slots.x, slots.y, slots.x == WALLS)].group].flags);
    var sample = NONE;
    for (var index = span.x + span.y; index > span.x; index--) {
        sample = select(sample, index - 1u, any(points[index - 1u].impulse != vec3f(0.0)));
    }
    if span.y < 2u || sample == NONE || (flags.x & flags.y & CONVEX) == 0u {
        return;
    }
    let normal = points[sample].normal;
    let size = size_of(slots);
    var twist = before[slots.y].rim / places[slots.y].radius;
    if slots.x == WALLS {
        twist -= wall_owners[touches[sample].surface].spin;
    } else {
        twist -= before[slots.x].rim / places[slots.x].radius;
    }
    if abs(dot(twist, normal)) * size <= TWISTING * stage.speed_scale && ((flags.x | flags.y) & FORCED) == 0u {
        return;
    }
    var sums: mat3x3f;
    var load = 0.0;
    var count = 0u;
    for (var index = span.x; index < span.x + span.y; index++) {
        if is_on_face(index, normal, size) {
            let lever = touches[index].second_lever;
            sums += mat3x3f(points[index].impulse, cross(lever, points[index].impulse), pressing_of(index, normal) * lever);
            load += pressing_of(index, normal);
            count++;
        }
    }
    if count < 2u || load <= 0.0 {
        return;
    }
    let middle = sums[2] / load;
    var radius = 0.0;
    for (var index = span.x; index < span.x + span.y; index++) {
        radius += select(0.0, pressing_of(index, normal) / load * distance(touches[index].second_lever, middle), is_on_face(index, normal, size));
    }
    // The mean distance from the middle of a line, a regular polygon or a circle, over that of its corners.
    var levers = array(0.5, 0.46, 0.541, 0.585, 0.608, 0.623, 2.0 / 3.0);
    let sliding = length(across(sums[0], normal) / load);
    let twisting = dot(normal, sums[1] - cross(middle, sums[0])) / (load * max(radius, TOUCHING * size));
    let needed = length(vec2f(sliding, twisting / levers[min(count - 2u, 6u)]));
    if radius > TOUCHING * size && needed > NOTABLE_TWIST * points[sample].friction {
        for (var index = span.x; index < span.x + span.y; index++) {
            points[index].friction *= select(1.0, length(vec2f(sliding, twisting)) / needed, is_on_face(index, normal, size));
        }
    }
}
