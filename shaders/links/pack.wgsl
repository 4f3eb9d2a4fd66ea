// Gives each contact its bias, its tolerance, the law of its two materials, and its last impulse.
//!include links/contact
//!include links/kept

fn bias_of(gap: f32, clearance: f32, size: f32, lag: f32) -> f32 {
    let overlap = max(-gap, 0.0);
    let excess = max(overlap - stage.dead_band * size, 0.0) * stage.undone_share;
    // A position-level solve limits its stride by the size.
    let most = select(stage.most_undone + stage.lag_share * lag, stage.most_undone * size, has(POSITIONAL));
    return clearance + overlap - min(excess, most);
}

// `slip` is the contact's velocity before the forces acted.
fn friction_for(law: Law, normal: vec3f, slip: vec3f) -> f32 {
    let slides = length(slip - normal * dot(slip, normal)) > SLIDING * stage.speed_scale;
    return select(select(law.friction, law.kinetic_friction, slides), 0.0, has(POSITIONAL));
}

// `share` is the contact's part of the pair's cohesion.
fn brake_for(law: Law, impulse: vec3f, wall_spin: vec3f, share: f32, inverse_radii: vec2f) -> Brake {
    let acts = select(1.0, 0.0, has(POSITIONAL));
    let limits = vec3f(law.rolling_friction, law.spinning_friction, law.cohesion * share) * acts;
    return Brake(impulse, limits.x, impulse, limits.y, wall_spin, limits.z, inverse_radii);
}

@compute @workgroup_size(WORKGROUP)
fn pack_balls(thread: Thread) {
    let link = index_of(thread);
    if link >= stage.count || is_pointed(link) {
        return;
    }
    let slots = slots_of(link);
    let a = places[slots.x];
    let b = places[slots.y];
    let way = offset(a, b);
    let size = 2.0 * min(a.radius, b.radius);
    var travel = unconstrained(slots.y).velocity - unconstrained(slots.x).velocity;
    // A pair that was missed at first is about to meet by the velocities that were solved since.
    if has(RESUMED) && length(way) - (a.radius + b.radius) > margins[slots.x].first + margins[slots.y].first {
        travel = motions[slots.y].velocity - motions[slots.x].velocity;
    }
    let apart = separation_of_spheres(way, a.radius + b.radius, travel);
    var impulse = vec3f(0.0);
    var place = NONE;
    if apart.gap < stage.warm_gap * size {
        place = find_kept(slots);
    }
    if place != NONE {
        impulse = bitcast<vec3f>(vec3u(kept[place].words[0], kept[place].words[1], kept[place].words[2]));
    }
    let law = law_between(a.group, b.group);
    var slip = vec3f(0.0);
    if law.kinetic_friction < law.friction {
        slip = velocity_at(before[slots.y], -apart.normal) - velocity_at(before[slots.x], apart.normal);
    }
    axes[link] = bitcast<vec4u>(vec4f(apart.normal, bias_of(apart.gap, apart.clearance, size, 0.0)));
    impulses[link] = vec4f(impulse, friction_for(law, apart.normal, slip));
    earliers[link] = vec4f(impulse, CONTACT_TOLERANCE * size);
    if has(USES_BRAKES) {
        var twist = vec3f(0.0);
        if place != NONE {
            twist = kept_twists[place].xyz;
        }
        let share = f32(apart.gap <= TOUCHING * size);
        ball_brakes[link] = brake_for(law, twist, vec3f(0.0), share, 1.0 / vec2f(a.radius, b.radius));
    }
}

// One over the number of touching points between the same two bodies, or zero if this one does not touch.
fn share_of_cohesion(slots: vec2u, span: vec2u, touch: Touch, size: f32) -> f32 {
    var sharers = 0.0;
    for (var index = span.x; index < span.x + span.y; index++) {
        let other = touches[index];
        sharers += f32(other.gap <= TOUCHING * size && first_group(slots, other) == first_group(slots, touch));
    }
    return select(0.0, 1.0 / max(sharers, 1.0), touch.gap <= TOUCHING * size);
}

fn pack_point(slots: vec2u, span: vec2u, index: u32, size: f32) {
    let touch = touches[index];
    let law = law_between(first_group(slots, touch), places[slots.y].group);
    var point: ContactPoint;
    var inverse_radii = vec2f(0.0, 1.0 / places[slots.y].radius);
    var wall_spin = vec3f(0.0);
    if slots.x != WALLS {
        inverse_radii.x = 1.0 / places[slots.x].radius;
        point.first_arm = touch.first_lever * inverse_radii.x;
    } else if !has(POSITIONAL) {
        let belt = groups[wall_owners[touch.surface].group].conveyor;
        point.first_arm = touch.wall_travel + belt - touch.normal * dot(belt, touch.normal);
        wall_spin = wall_owners[touch.surface].spin;
    }
    point.second_arm = touch.second_lever * inverse_radii.y;
    var slip = vec3f(0.0);
    if law.kinetic_friction < law.friction {
        slip = point.first_arm;
        if slots.x != WALLS {
            slip = velocity_at(before[slots.x], point.first_arm);
        }
        slip -= velocity_at(before[slots.y], point.second_arm);
    }
    point.normal = touch.normal;
    point.bias = bias_of(touch.gap, touch.clearance, size, lag_of(slots, touch.wall_travel));
    point.friction = friction_for(law, touch.normal, slip);
    point.tolerance = CONTACT_TOLERANCE * size;
    points[index] = point;
    if has(USES_BRAKES) {
        var share = 0.0;
        if law.cohesion > 0.0 {
            share = share_of_cohesion(slots, span, touch, size);
        }
        point_brakes[index] = brake_for(law, vec3f(0.0), wall_spin, share, inverse_radii);
    }
}

// The new point that is nearest to an old one, or NONE. In a corner one place has several normals.
fn heir_of(old: KeptPoint, span: vec2u, size: f32) -> u32 {
    var heir = NONE;
    var least = HUGE;
    for (var index = span.x; index < span.x + span.y; index++) {
        let slant = points[index].normal - old.normal;
        let shift = points[index].second_arm - old.arm;
        let distance = dot(shift, shift) + dot(slant, slant) * dot(old.arm, old.arm);
        if distance < least && touches[index].gap < stage.warm_gap * size {
            heir = index;
            least = distance;
        }
    }
    return heir;
}

// The slip that a shape's one point gains in half a step of rolling on a wall, judged from the last step. Friction must
// hold the point still in the middle of the step, or it would feed energy into a body that wobbles as it rolls.
fn slip_to_come(slot: u32, old: KeptPoint, point: ContactPoint) -> vec3f {
    let rim = free[slot].rim;
    let change = cross(rim, point.second_arm) - old.rolling;
    // Free turning changes that velocity by at most about so many times the turn, times itself.
    let is_smooth = length(change) < 8.0 * dot(rim, rim) * length(point.second_arm) / places[slot].radius;
    return select(vec3f(0.0), 0.5 * (change - point.normal * dot(change, point.normal)), is_smooth);
}

@compute @workgroup_size(WORKGROUP)
fn pack_points(thread: Thread) {
    let link = index_of(thread);
    if link >= stage.count || !is_pointed(link) {
        return;
    }
    let slots = slots_of(link);
    let span = axes[link].xy;
    let size = size_of(slots);
    for (var index = span.x; index < span.x + span.y; index++) {
        pack_point(slots, span, index, size);
    }
    let place = find_kept(slots);
    if place == NONE {
        return;
    }
    // Each old impulse goes to the nearest new point, which keeps the whole force between the two.
    let old_span = vec2u(kept[place].words[0], kept[place].words[1]);
    let may_wobble = slots.x == WALLS && old_span.y == 1u && groups[places[slots.y].group].form != NONE && !has(RESUMED);
    for (var index = old_span.x; index < old_span.x + old_span.y; index++) {
        let old = kept_points[index];
        let heir = heir_of(old, span, size);
        if heir != NONE {
            points[heir].impulse += old.impulse;
            if has(USES_BRAKES) {
                point_brakes[heir].impulse += old.angular_impulse;
            }
            if may_wobble {
                points[heir].first_arm -= slip_to_come(slots.y, old, points[heir]);
            }
        }
    }
}
