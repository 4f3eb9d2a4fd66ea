// Starts the bodies' paths, and hands what the blows have done to the solve and to the move.
//!include impacts/paths
//!include manifolds/bond

var<storage, read_write> arriving: array<Motion>;

// The forces are taken not to move a body that contacts or joints bear.
fn bear(slot: u32) {
    paths[slot].motion.velocity = before[slot].velocity;
    paths[slot].motion.rim = before[slot].rim;
    paths[slot].kick = vec3f(0.0);
    paths[slot].kick_rim = vec3f(0.0);
}

// It takes back the blows that the step has had so far.
@compute @workgroup_size(WORKGROUP)
fn begin(thread: Thread) {
    let slot = index_of(thread);
    if slot >= stage.bodies {
        return;
    }
    let is_held = (groups[places[slot].group].flags & HELD) != 0u;
    if has(STRUCK) && paths[slot].changed != 0u && !is_held {
        free[slot].velocity = paths[slot].start;
        free[slot].rim = paths[slot].start_rim;
    }
    let motion = free[slot];
    motions[slot] = motion;
    let path = &paths[slot];
    path.motion = motion;
    path.kick = motion.velocity - before[slot].velocity;
    path.kick_rim = motion.rim - before[slot].rim;
    path.late = vec3f(0.0);
    path.late_rim = vec3f(0.0);
    path.start = motion.velocity;
    path.start_rim = motion.rim;
    path.last = 0.0;
    path.faded = 0.0;
    path.changed = 0u;
    path.place = NONE;
    path.actor = select(slot, NONE, is_held);
    path.is_awake = 0u;
    path.partner = NONE;
    atomicStore(&path.earliest, NONE);
    if is_held {
        bear(slot);
    }
}

// A thread for each manifold.
@compute @workgroup_size(WORKGROUP)
fn find_borne(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count {
        return;
    }
    var is_loaded = false;
    for (var number = 0u; number < contacts_in(manifold); number++) {
        is_loaded = is_loaded || any(impulse_of(manifold, number) != vec3f(0.0));
    }
    let slots = slots_of(manifold);
    if is_loaded {
        bear(select(slots.x, slots.y, slots.x == WALLS));
        bear(slots.y);
    }
}

// A thread for each entry of `touched`, whose group becomes its slot.
@compute @workgroup_size(WORKGROUP)
fn place_held(thread: Thread) {
    let place = index_of(thread);
    if place < stage.count {
        touched[place].group = named_slots[touched[place].group];
        paths[touched[place].group].place = place;
    }
}

@compute @workgroup_size(WORKGROUP)
fn join_held(thread: Thread) {
    if index_of(thread) < stage.count {
        let body = touched[index_of(thread)];
        paths[body.group].actor = touched[body.first].group;
    }
}

// What the blows have added to a body's velocity and its rim's.
fn gain_of(slot: u32) -> mat2x3f {
    let path = &paths[slot];
    let gain = mat2x3f(path.motion.velocity - before[slot].velocity - path.kick, path.motion.rim - before[slot].rim - path.kick_rim);
    return gain * f32(path.changed != 0u);
}

// Gives the bodies the mean motions of their paths. The host does so for those that joints hold.
@compute @workgroup_size(WORKGROUP)
fn give_early(thread: Thread) {
    let slot = index_of(thread);
    if slot >= stage.bodies {
        return;
    }
    if paths[slot].changed != 0u && (groups[places[slot].group].flags & HELD) == 0u {
        let gain = gain_of(slot);
        free[slot].velocity = paths[slot].start + (gain[0] - paths[slot].late);
        free[slot].rim = paths[slot].start_rim + (gain[1] - paths[slot].late_rim);
    }
    motions[slot] = free[slot];
    // The rounds may start again.
    atomicStore(&paths[slot].earliest, NONE);
}

@compute @workgroup_size(WORKGROUP)
fn give_late(thread: Thread) {
    let slot = index_of(thread);
    if slot < stage.bodies {
        arriving[slot] = motions[slot];
        motions[slot].velocity += paths[slot].late;
        motions[slot].rim += paths[slot].late_rim;
    }
}

// A new plane for two balls, if their mean travel would cross the old one. Their paths may have led round each other.
fn aim_again(manifold: u32, slots: vec2u) {
    let axis = bitcast<vec4f>(axes[manifold]);
    let travel = free[slots.y].velocity - free[slots.x].velocity;
    if axis.w + dot(axis.xyz, travel) >= 0.0 || (has(USES_GIVE) && any(ball_gives[manifold].preload != vec3f(0.0))) {
        return;
    }
    let way = offset(places[slots.x], places[slots.y]);
    let touching = passage_of(slots).touching;
    var apart = separation_of_spheres(way, touching, travel);
    if length(way + travel) >= touching {
        apart.normal = normalize(way + travel);
        apart.clearance = dot(apart.normal, way) - touching;
    }
    axes[manifold] = bitcast<vec4u>(vec4f(apart.normal, apart.clearance));
}

// The greatest pull that the blows leave a contact that has the one `given`. So many points of its manifold touch.
fn pull_after(slots: vec2u, view: ContactView, given: f32, touching: f32) -> f32 {
    let law = law_between(view.first_group, places[slots.y].group);
    if !coheres(law) {
        return given;
    }
    let bond = bond_of(law, slots, view.wall.x, 1.0);
    var partner = paths[slots.y].partner ^ slots.x;
    var opening = 0.0;
    for (var side = u32(slots.x == WALLS); side < 2u; side++) {
        let gain = gain_of(slots[side]);
        let arm = select(view.first_arm, view.second_arm, side == 1u);
        opening += (2.0 * f32(side) - 1.0) * dot(gain[0] + cross(gain[1], arm), view.normal);
        if side == 0u && (partner & INDEX) != 0u {
            partner = paths[slots.x].partner ^ slots.y;
        }
    }
    if (partner & ~GETS_FREE) == 0u && was_touched(slots, view) {
        return bond_force(bond, 0.0) / touching * select(1.0, TRACE, partner != 0u);
    }
    return given * bond_pull(bond, 0.0, opening, response_between(slots)) / bond_force(bond, 0.0);
}

// Whether a contact of two sides that have met was among those that touched.
fn was_touched(slots: vec2u, view: ContactView) -> bool {
    let line = line_of(slots, view);
    return (slots.x != WALLS && all(view.first_arm == view.normal)) || line.x - line.y * paths[slots.y].last <= TOUCHING * size_of(slots);
}

// Suits the manifolds of the struck bodies to their new paths.
@compute @workgroup_size(WORKGROUP)
fn adapt(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count {
        return;
    }
    let slots = slots_of(manifold);
    if (paths[select(slots.x, slots.y, slots.x == WALLS)].changed | paths[slots.y].changed) == 0u {
        return;
    } else if !is_pointed(manifold) {
        aim_again(manifold, slots);
    }
    var touching = 0.0;
    for (var number = 0u; number < contacts_in(manifold) && has(USES_BRAKES); number++) {
        touching += f32(was_touched(slots, view_of(manifold, slots, number)));
    }
    for (var number = 0u; number < contacts_in(manifold) && has(USES_BRAKES); number++) {
        let view = view_of(manifold, slots, number);
        if is_pointed(manifold) {
            let pull = &point_brakes[axes[manifold].x + number].cohesion;
            *pull = pull_after(slots, view, *pull, touching);
        } else {
            ball_brakes[manifold].cohesion = pull_after(slots, view, ball_brakes[manifold].cohesion, 1.0);
        }
    }
}
