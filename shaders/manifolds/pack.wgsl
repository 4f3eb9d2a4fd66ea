// Gives each contact its bias, its tolerance, the law of its two materials, and its last impulse.
//!include manifolds/bond
//!include manifolds/elastic
//!include manifolds/friction
//!include manifolds/kept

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
    var room = bias_of(site.gap, site.clearance, stray, size_of(site.slots), clamp(site.closing.y, 0.0, site.lag)) + unmade;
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

// It has no pull and no weak axis yet. `radius` is the reduced one.
fn brake_for(law: Law, radius: f32, impulse: vec3f, wall_spin: vec3f, inverse_radii: vec2f) -> Brake {
    let rolling = min(law.rolling_friction, law.rolling_coefficient * radius);
    let limits = vec2f(rolling, law.spinning_friction) * select(1.0, 0.0, has(POSITIONAL));
    return Brake(impulse, limits.x, impulse, limits.y, wall_spin, 0.0, vec4f(0.0), inverse_radii, vec3f(0.0), 0.0);
}

@compute @workgroup_size(WORKGROUP)
fn pack_balls(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count || is_pointed(manifold) {
        return;
    }
    let slots = slots_of(manifold);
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
    var contact = biased(site, law, last, dot(last, apart.normal));
    if has(USES_GIVE) {
        ball_gives[manifold] = contact.give;
    }
    if has(USES_BRAKES) {
        var twist = vec3f(0.0);
        if place != NONE {
            twist = kept_twists[place].xyz;
        }
        var brake = brake_for(law, reduced_radius(slots, 0u), twist, vec3f(0.0), 1.0 / vec2f(a.radius, b.radius));
        if coheres(law) && !has(POSITIONAL) {
            let bond = bond_of(law, slots, 0u, 1.0);
            let opening = dot(before[slots.y].velocity - before[slots.x].velocity, apart.normal);
            let seat = seat_of(bond, slots, impulse, vec4f(apart.normal, contact.bias), opening);
            contact.bias -= seat.slack;
            impulse = rotate(seat.rotation, impulse);
            brake.impulse = rotate(seat.rotation, twist);
            brake.earlier = brake.impulse;
            if abs(apart.gap) > seat.notable {
                brake.surface_velocity = across(seat.drift, apart.normal);
                brake.overhang = apart.gap / (a.radius + b.radius);
            }
            let hold = with_point(Hold(false, HUGE, 0.0), impulse, apart.normal, contact.bias);
            brake.cohesion = pull_of(bond, hold, impulse, contact.bias, opening, seat.turned, response_between(slots));
        }
        impulse = bonded_guess(impulse, apart.normal, brake.cohesion, contact.bias > WARM_GAP * size && !has(RESUMED));
        ball_brakes[manifold] = brake;
    }
    axes[manifold] = bitcast<vec4u>(vec4f(apart.normal, contact.bias));
    impulses[manifold] = vec4f(impulse, friction_for(law, apart.normal, slip));
    earliers[manifold] = vec4f(impulse, tolerance_for(law, slots, dot(last, apart.normal)));
}

fn pack_point(slots: vec2u, index: u32, size: f32) {
    let touch = touches[index];
    let law = law_between(first_group(slots, touch), places[slots.y].group);
    var point: ContactPoint;
    var inverse_radii = vec2f(0.0, 1.0 / places[slots.y].radius);
    var wall_spin = vec3f(0.0);
    if slots.x != WALLS {
        inverse_radii.x = 1.0 / places[slots.x].radius;
        point.first_arm = touch.first_lever * inverse_radii.x;
    } else if !has(POSITIONAL) {
        var drag = groups[wall_owners[touch.surface].group].conveyor;
        wall_spin = wall_owners[touch.surface].spin;
        if any(wall_spin != vec3f(0.0)) {
            drag += carried_velocity(slots.y, touch) - touch.wall_travel;
        }
        point.first_arm = touch.wall_travel + across(drag, touch.normal);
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
        let grained = grain_at(slots, touch);
        point_brakes[index] = brake_for(law, reduced_radius(slots, touch.surface), vec3f(0.0), wall_spin, inverse_radii);
        point_brakes[index].weak_axis = grained.weak_axis;
        points[index].friction *= grained.factor;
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
    let manifold = index_of(thread);
    if manifold >= stage.count || !is_pointed(manifold) {
        return;
    }
    let slots = slots_of(manifold);
    let span = axes[manifold].xy;
    let size = size_of(slots);
    for (var index = span.x; index < span.x + span.y; index++) {
        pack_point(slots, index, size);
    }
    let place = find_kept(slots);
    if place != NONE {
        inherit(slots, span, place);
    }
    for (var index = span.x; index < span.x + span.y; index++) {
        bias_point(slots, index);
    }
    if has(USES_BRAKES) && !has(POSITIONAL) {
        bond_points(slots, span);
    }
    even_out(slots, span);
}

// Whether two points of a manifold share a bond. Those of a ball with the walls have one each.
fn are_one_pair(slots: vec2u, index: u32, other: u32) -> bool {
    let is_ball = slots.x == WALLS && groups[places[slots.y].group].template_index == NONE;
    return index == other || (!is_ball && first_group(slots, touches[index]) == first_group(slots, touches[other]));
}

// Returns the gap that the turning of two free bodies has opened.
fn seat_points(slots: vec2u, span: vec2u) -> f32 {
    if slots.x == WALLS || span.y == 0u {
        return 0.0;
    }
    let law = law_between(places[slots.x].group, places[slots.y].group);
    if !coheres(law) {
        return 0.0;
    }
    var nearest = points[span.x];
    var greatest = vec3f(0.0);
    for (var index = span.x; index < span.x + span.y; index++) {
        greatest = max(greatest, abs(points[index].impulse));
        if points[index].bias < nearest.bias {
            nearest = points[index];
        }
    }
    let slip = velocity_at(before[slots.y], nearest.second_arm) - velocity_at(before[slots.x], nearest.first_arm);
    let seat = seat_of(bond_of(law, slots, 0u, 1.0), slots, greatest, vec4f(nearest.normal, nearest.bias), dot(slip, nearest.normal));
    for (var index = span.x; index < span.x + span.y; index++) {
        points[index].bias -= seat.slack;
        points[index].impulse = rotate(seat.rotation, points[index].impulse);
        point_brakes[index].impulse = rotate(seat.rotation, point_brakes[index].impulse);
        let misfit = offset(places[slots.x], places[slots.y]) - touches[index].first_lever + touches[index].second_lever;
        if length(misfit) > seat.notable {
            points[index].first_arm += 0.5 * misfit / places[slots.x].radius;
            points[index].second_arm -= 0.5 * misfit / places[slots.y].radius;
            points[index].surface_velocity = across(seat.drift, points[index].normal);
        }
    }
    return seat.turned;
}

fn bond_points(slots: vec2u, span: vec2u) {
    let turned = seat_points(slots, span);
    var is_bonded = false;
    for (var index = span.x; index < span.x + span.y; index++) {
        let law = law_between(first_group(slots, touches[index]), places[slots.y].group);
        if !coheres(law) {
            continue;
        }
        var hold = Hold(false, HUGE, 0.0);
        for (var other = span.x; other < span.x + span.y; other++) {
            if are_one_pair(slots, index, other) {
                hold = with_point(hold, points[other].impulse, points[other].normal, points[other].bias);
            }
        }
        let point = points[index];
        var first = point.first_arm;
        if slots.x != WALLS {
            first = velocity_at(before[slots.x], point.first_arm);
        }
        let opening = dot(velocity_at(before[slots.y], point.second_arm) - first, point.normal);
        let bond = bond_of(law, slots, touches[index].surface, 1.0);
        point_brakes[index].cohesion = pull_of(bond, hold, point.impulse, point.bias, opening, turned, response_between(slots));
        is_bonded = true;
    }
    for (var index = span.x; index < span.x + span.y; index++) {
        var sharers = 0.0;
        for (var other = span.x; other < span.x + span.y && is_bonded; other++) {
            sharers += f32(point_brakes[other].cohesion > 0.0 && are_one_pair(slots, index, other));
        }
        point_brakes[index].cohesion /= max(sharers, 1.0);
        let is_far = points[index].bias > WARM_GAP * size_of(slots) && stage.warm_gap > WARM_GAP && !has(RESUMED);
        points[index].impulse = bonded_guess(points[index].impulse, points[index].normal, point_brakes[index].cohesion, is_far);
    }
}

// Each old impulse goes to the nearest new point, which keeps the whole force between the two.
fn inherit(slots: vec2u, span: vec2u, place: u32) {
    let size = size_of(slots);
    let old_span = vec2u(kept[place].words[0], kept[place].words[1]);
    let is_shaped = slots.x != WALLS || groups[places[slots.y].group].template_index != NONE;
    let may_wobble = is_shaped && old_span.y == 1u && !has(RESUMED | POSITIONAL);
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
            var slip = vec4f(0.0);
            if may_wobble {
                slip = slip_to_come(slots, points[heir], old.rolling);
            }
            if slots.x == WALLS {
                points[heir].first_arm -= slip.xyz * slip.w;
            } else {
                points[heir].surface_velocity = select(across(turned_along(slots), points[heir].normal), -slip.xyz, slip.w > 0.0);
            }
        }
    }
}
