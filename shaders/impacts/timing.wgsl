// When each manifold is struck, and which are ready in a round. `first` counts the timings, and `number` is the round.
//!include impacts/paths

// Times are compared in so many bits, under a stamp that falls with each round.
const TIME_BITS: u32 = 20u;

fn stamped(time: f32) -> u32 {
    return ((0xfffu - stage.number) << TIME_BITS) | u32(clamp(time, 0.0, 1.0) * f32((1u << TIME_BITS) - 1u));
}

// When a contact's sides meet and when they come within touching, or HUGE. Those whose laws have no blows count only
// if `is_awake`.
fn due_of(manifold: u32, slots: vec2u, number: u32, is_awake: bool) -> vec2f {
    var view = view_of(manifold, slots, number);
    var time = 0.0;
    if !is_pointed(manifold) {
        let passage = passage_of(slots);
        let approach = -dot(passage.start, passage.travel);
        let square = dot(passage.travel, passage.travel);
        let apart = length(passage.start);
        let excess = (apart - passage.touching) * (apart + passage.touching);
        let discriminant = approach * approach - square * excess;
        if approach <= max(square * max(paths[slots.x].last, paths[slots.y].last), 0.0) || discriminant <= 0.0 {
            return vec2f(HUGE);
        }
        time = max(excess / (approach + sqrt(discriminant)), 0.0);
        view.normal = normalize(passage.start + passage.travel * time);
        view.first_arm = view.normal;
        view.second_arm = -view.normal;
    }
    let line = line_of(slots, view);
    if line.y <= stage.speed_scale {
        return vec2f(HUGE);
    } else if is_pointed(manifold) {
        time = max(line.x / line.y, 0.0);
    }
    if time > 1.0 {
        return vec2f(HUGE);
    }
    var response = 0.0;
    var faded = 0.0;
    for (var side = u32(slots.x == WALLS); side < 2u; side++) {
        let motion = paths[slots[side]].motion;
        let twist = cross(select(view.first_arm, view.second_arm, side == 1u), view.normal);
        response += motion.inverse_mass + dot(twist, turning_of(slots[side], motion) * twist);
        faded = max(faded, paths[slots[side]].faded);
    }
    let law = law_between(view.first_group, places[slots.y].group);
    let speed = line.y + line.z * (time - 0.5);
    var load = vec3f(0.0);
    for (var other = 0u; other < contacts_in(manifold); other++) {
        load += impulse_of(manifold, other);
    }
    let masses = paths[slots.y].motion.inverse_mass + select(paths[select(slots.x, slots.y, slots.x == WALLS)].motion.inverse_mass, 0.0, slots.x == WALLS);
    let held_back = max(max(dot(view.impulse, view.normal) * response, dot(load, view.normal) * masses), 0.0);
    let slowest = max(stage.speed_scale, line.z) + held_back;
    let is_struck = speed > SLOWEST_BOUNCE * slowest && speed * speed > 2.0 * response * faded && !is_preloaded(manifold, number);
    let counts = is_awake || law.is_struck != 0u;
    return select(vec2f(HUGE), vec2f(time, time - TOUCHING * size_of(slots) / line.y), is_struck && counts);
}

fn due_of_manifold(manifold: u32, slots: vec2u, is_awake: bool) -> vec2f {
    var due = vec2f(HUGE);
    for (var number = 0u; number < contacts_in(manifold); number++) {
        let own = due_of(manifold, slots, number, is_awake);
        due = select(due, own, own.x < due.x);
    }
    return due;
}

fn note_pending(soonest: f32) {
    let left = SPELLS - min(u32(max(soonest, 0.0) * f32(SPELLS)), SPELLS - 1u);
    if left > atomicLoad(&counters.spells_left) {
        atomicMax(&counters.spells_left, left);
    }
}

// For manifolds that are new. The bodies of those that are due are woken.
@compute @workgroup_size(WORKGROUP)
fn scan(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count {
        return;
    }
    let slots = slots_of(manifold);
    timings[manifold] = ManifoldTiming(HUGE, HUGE, 0.0, -1.0, vec2u(NONE), 0u, 0u);
    let due = due_of_manifold(manifold, slots, false);
    for (var side = u32(slots.x == WALLS); side < 2u && due.x < HUGE; side++) {
        paths[slots[side]].is_awake = 1u;
        paths[slots[side]].changed = stage.first;
        note_pending(due.y);
    }
}

// Times the manifolds of the bodies that have changed, and lists those whose spell has come.
@compute @workgroup_size(WORKGROUP)
fn time_manifolds(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count {
        return;
    }
    let slots = slots_of(manifold);
    let first = select(slots.x, slots.y, slots.x == WALLS);
    if paths[first].changed == stage.first || paths[slots.y].changed == stage.first {
        let due = due_of_manifold(manifold, slots, (paths[first].is_awake | paths[slots.y].is_awake) != 0u);
        timings[manifold].time = select(due.x, HUGE, any(actors_of(slots) == vec2u(NONE)));
        timings[manifold].soonest = due.y;
    }
    if timings[manifold].time == HUGE {
        return;
    }
    note_pending(timings[manifold].soonest);
    if timings[manifold].soonest * f32(SPELLS) < f32(stage.number + 1u) {
        timings[atomicAdd(&counters.dues[stage.first % 2u], 1u)].listed = manifold;
        for (var side = 0u; side < 2u; side++) {
            let path = &paths[actors_of(slots)[side]];
            atomicMin(&path.earliest, stamped(timings[manifold].time));
            atomicStore(&path.head, NONE);
            atomicStore(&path.least, NONE);
        }
    }
}

// Hangs each listed manifold that is the earliest of its actors into their lists. `count` threads share the list.
@compute @workgroup_size(WORKGROUP)
fn choose(thread: Thread) {
    if index_of(thread) == 0u {
        atomicStore(&counters.dues[1u - stage.first % 2u], 0u);
    }
    for (var entry = index_of(thread); entry < atomicLoad(&counters.dues[stage.first % 2u]) && index_of(thread) < stage.count; entry += stage.count) {
        let manifold = timings[entry].listed;
        let actors = actors_of(slots_of(manifold));
        let earliest = min(atomicLoad(&paths[actors.x].earliest), atomicLoad(&paths[actors.y].earliest));
        let is_ready = stamped(timings[manifold].soonest) <= earliest;
        timings[manifold].is_ready = u32(is_ready);
        for (var side = u32(actors.x == actors.y); side < 2u && is_ready; side++) {
            timings[manifold].next[side] = atomicExchange(&paths[actors[side]].head, manifold);
            atomicMin(&paths[actors[side]].least, scramble(manifold));
        }
    }
}
