// Gives each contact its bias, its tolerance, the law of its two materials, and its last impulse.
//!include links/elastic
//!include links/kept

// Of a rigid contact. `stray` is the overlap that neither a dent nor an elastic approach accounts for.
fn bias_of(gap: f32, clearance: f32, stray: f32, size: f32, lag: f32) -> f32 {
    let overlap = max(-gap, 0.0);
    let excess = max(stray - stage.dead_band * size, 0.0) * stage.undone_share;
    // A position-level solve limits its stride by the size.
    let most = select(stage.most_undone + stage.lag_share * lag, stage.most_undone * size, has(POSITIONAL));
    return clearance + overlap - min(excess, most);
}

// Where two sides meet. `closing` is their speed by their free motions and before the forces acted, and `surface` counts only against the walls.
struct Site {
    slots: vec2u,
    surface: u32,
    gap: f32,
    clearance: f32,
    lag: f32,
    closing: vec2f,
}

struct Biased {
    bias: f32,
    give: Give,
}

// Of any contact, whose impulse in the last step was `last`, and had this normal part.
fn biased(site: Site, law: Law, last: vec3f, force: f32) -> Biased {
    let approach = approach_of(law, site.slots, site.surface, force);
    let stray = -site.gap - approach - dent_between(site.slots);
    let unmade = clamp(site.gap + approach, 0.0, approach);
    var room = bias_of(site.gap, site.clearance, stray, size_of(site.slots), site.lag) + unmade;
    if law.compliance == 0.0 || has(POSITIONAL) {
        return Biased(room, Give(vec3f(0.0), HUGE, vec2f(0.0)));
    }
    var response = free[site.slots.y].inverse_mass;
    if site.slots.x != WALLS {
        response += free[site.slots.x].inverse_mass;
    }
    let constant = hertz_constant(law, site.slots, site.surface);
    let closing = max(site.closing - max(room, 0.0), vec2f(0.0)) + vec2f(stage.speed_scale, 0.0);
    var about = max(approach_under(closing.x / response, constant), 0.5 * closing.x);
    if force > 0.0 {
        let ends = sqrt(vec2f(approach, approach - unmade));
        let chord = 2.0 / 3.0 * (dot(ends, ends) + ends.x * ends.y) / (ends.x + ends.y);
        about = select(chord * chord, approach_under(closing.y / response, constant), closing.y / response > force);
    }
    let stiffness = 1.5 * constant * sqrt(about) * vec2f(1.0, 4.0 * law.compliance / law.shear_compliance);
    let resistance = stiffness + vec2f(2.0 * sqrt(stiffness.x / response), 0.0);
    if stray > 0.0 {
        room = -min(stray, ELASTIC_RECOVERY * about - room);
    }
    room *= select(1.0, stiffness.x / resistance.x, force > 0.0);
    return Biased(room, Give(select(vec3f(0.0), last, force > 0.0), HUGE, 1.0 / resistance));
}

// How far the solver may leave a contact wrong in a step. Its last impulse had the normal part `force`.
fn tolerance_for(law: Law, slots: vec2u, force: f32) -> f32 {
    let is_pressed = law.compliance > 0.0 && force * free[slots.y].inverse_mass > ELASTIC_LOAD * stage.speed_scale;
    return CONTACT_TOLERANCE * size_of(slots) * select(1.0, ELASTIC_TOLERANCE, is_pressed && !has(POSITIONAL));
}

// Whether the kept impulses are those of an earlier solve of this step.
fn is_resumed() -> bool {
    return has(RESUMED) && !has(POSITIONAL);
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
        impulse = kept_impulse(place);
    }
    var last = impulse;
    if place != NONE && has(USES_GIVE) && is_resumed() {
        last = kept_preloads[place].xyz;
    }
    if has(POSITIONAL) {
        impulse = vec3f(0.0);
        place = NONE;
    }
    let law = law_between(a.group, b.group);
    var slip = vec3f(0.0);
    if law.kinetic_friction < law.friction || law.compliance > 0.0 {
        slip = velocity_at(before[slots.y], -apart.normal) - velocity_at(before[slots.x], apart.normal);
    }
    let site = Site(slots, 0u, apart.gap, apart.clearance, 0.0, -vec2f(dot(travel, apart.normal), dot(slip, apart.normal)));
    let contact = biased(site, law, last, dot(last, apart.normal));
    axes[link] = bitcast<vec4u>(vec4f(apart.normal, contact.bias));
    if has(USES_GIVE) {
        ball_gives[link] = contact.give;
    }
    impulses[link] = vec4f(impulse, friction_for(law, apart.normal, slip));
    earliers[link] = vec4f(impulse, tolerance_for(law, slots, dot(last, apart.normal)));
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
    point.limit = HUGE;
    point.friction = friction_for(law, touch.normal, slip);
    point.tolerance = CONTACT_TOLERANCE * size;
    points[index] = point;
    if has(USES_GIVE) {
        point_gives[index].preload = vec3f(0.0);
    }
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

// Once it has inherited its impulses.
fn bias_point(slots: vec2u, index: u32) {
    let touch = touches[index];
    let point = points[index];
    var last = point.impulse;
    if has(USES_GIVE) && is_resumed() {
        last = point_gives[index].preload;
    }
    var first = mat2x3f(point.first_arm, point.first_arm);
    if slots.x != WALLS {
        first = mat2x3f(velocity_at(free[slots.x], point.first_arm), velocity_at(before[slots.x], point.first_arm));
    }
    let second = mat2x3f(velocity_at(free[slots.y], point.second_arm), velocity_at(before[slots.y], point.second_arm));
    let closing = point.normal * (first - second);
    let site = Site(slots, touch.surface, touch.gap, touch.clearance, lag_of(slots, touch.wall_travel), closing);
    let law = law_between(first_group(slots, touch), places[slots.y].group);
    let contact = biased(site, law, last, dot(last, point.normal));
    points[index].bias = contact.bias;
    points[index].tolerance = tolerance_for(law, slots, dot(last, point.normal));
    if has(USES_GIVE) {
        point_gives[index] = contact.give;
    }
    if has(POSITIONAL) {
        points[index].impulse = vec3f(0.0);
    }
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
    if place != NONE {
        inherit(slots, span, place);
    }
    for (var index = span.x; index < span.x + span.y; index++) {
        bias_point(slots, index);
    }
}

// Each old impulse goes to the nearest new point, which keeps the whole force between the two.
fn inherit(slots: vec2u, span: vec2u, place: u32) {
    let size = size_of(slots);
    let old_span = vec2u(kept[place].words[0], kept[place].words[1]);
    let may_wobble = slots.x == WALLS && old_span.y == 1u && groups[places[slots.y].group].form != NONE && !has(RESUMED | POSITIONAL);
    for (var index = old_span.x; index < old_span.x + old_span.y; index++) {
        let old = kept_points[index];
        let heir = heir_of(old, span, size);
        if heir != NONE {
            points[heir].impulse += old.impulse;
            if has(USES_GIVE) {
                point_gives[heir].preload += old.preload;
            }
            if has(USES_BRAKES) && !has(POSITIONAL) {
                point_brakes[heir].impulse += old.angular_impulse;
            }
            if may_wobble {
                points[heir].first_arm -= slip_to_come(slots.y, old, points[heir]);
            }
        }
    }
}
