// Strikes a round's ready manifolds. Those that share actors are one blow, which the thread of the lowest strikes.
//!include impacts/blow
//!include impacts/record

// A larger set is struck one manifold at a time.
const MOST_MANIFOLDS: u32 = 32u;

var<private> members: array<u32, MOST_MANIFOLDS>;
var<private> member_count: u32;

// Lists the ready manifolds that hang together with one, rising. Says whether they fit.
fn find_members(manifold: u32) -> bool {
    members[0] = manifold;
    member_count = 1u;
    for (var end = 0u; end < 2u * member_count; end++) {
        let actor = actors_of(slots_of(members[end / 2u]))[end % 2u];
        var other = atomicLoad(&paths[actor].head);
        while other != NONE {
            var is_known = false;
            for (var place = 0u; place < member_count && !is_known; place++) {
                is_known = members[place] == other;
            }
            if !is_known && member_count == MOST_MANIFOLDS {
                return false;
            } else if !is_known {
                members[member_count] = other;
                member_count++;
            }
            other = timings[other].next[u32(actors_of(slots_of(other)).y == actor)];
        }
    }
    for (var sorted = 1u; sorted < member_count; sorted++) {
        for (var place = sorted; place > 0u && members[place] < members[place - 1u]; place--) {
            let lower = members[place];
            members[place] = members[place - 1u];
            members[place - 1u] = lower;
        }
    }
    return true;
}

// Adds the points of a manifold that touch at the blow's time, or that are due.
fn gather(manifold: u32) {
    let slots = slots_of(manifold);
    for (var number = 0u; number < contacts_in(manifold) && stroke_count < MOST_POINTS; number++) {
        var stroke: Stroke;
        var view = view_of(manifold, slots, number);
        var brake: Brake;
        var friction = impulses[manifold].w;
        if is_pointed(manifold) {
            let line = line_of(slots, view);
            if line.x - line.y * timings[manifold].time > TOUCHING * size_of(slots) {
                continue;
            }
            friction = points[axes[manifold].x + number].friction;
            if has(USES_BRAKES) {
                brake = point_brakes[axes[manifold].x + number];
            }
        } else {
            let passage = passage_of(slots);
            view.normal = normalize(passage.start + passage.travel * blow_time);
            view.first_arm = view.normal;
            view.second_arm = -view.normal;
            if has(USES_BRAKES) {
                brake = ball_brakes[manifold];
            }
        }
        view.impulse = vec3f(0.0);
        view.angular_impulse = vec3f(0.0);
        let law = law_between(view.first_group, places[slots.y].group);
        var is_driven = paths[slots.y].place != NONE || (slots.x == WALLS && abs(dot(view.first_arm, view.normal)) > stage.speed_scale);
        is_driven = is_driven || (slots.x != WALLS && paths[select(slots.x, slots.y, slots.x == WALLS)].place != NONE);
        stroke.restitution = vec2f(law.restitution, law.tangential_restitution);
        if !is_driven && blow_time <= timings[manifold].instant_end && law.restitution > 0.0 {
            stroke.restitution.x = pow(law.restitution, 1.0 / (2.0 * timings[manifold].repeats + 1.0));
        }
        stroke.view = view;
        stroke.slots = slots;
        stroke.manifold = manifold;
        stroke.cone = Cone(view.normal, friction, 0.0, HUGE, brake.weak_axis);
        stroke.resistance = vec2f(brake.rolling, brake.spinning);
        stroke.wall_spin = brake.wall_spin;
        strokes[stroke_count] = stroke;
        stroke_count++;
    }
}

// Adds to a held body's sums of impulses and twists: the whole, and each times its time. They follow all the `answers`.
fn note_push(place: u32, push: mat2x3f) {
    for (var part = 0u; part < 12u; part++) {
        answers[stage.max_sweeps + 12u * place + part] += push[part / 3u % 2u][part % 3u] * select(1.0, blow_time, part >= 6u);
    }
}

fn conclude(faded: f32) {
    var most_faded = faded;
    var wakes = 0u;
    for (var index = 0u; index < stroke_count; index++) {
        for (var side = first_free_side(index); side < 2u; side++) {
            most_faded = max(most_faded, paths[strokes[index].slots[side]].faded);
        }
        wakes |= law_between(strokes[index].view.first_group, places[strokes[index].slots.y].group).is_struck;
    }
    for (var index = 0u; index < stroke_count; index++) {
        let stroke = strokes[index];
        for (var side = first_free_side(index); side < 2u; side++) {
            let slot = stroke.slots[side];
            if paths[slot].place != NONE {
                note_push(paths[slot].place, push_on(index, side, mat2x3f(stroke.view.impulse, stroke.view.angular_impulse)));
            }
            for (var number = 0u; number < fellow_count(slot); number++) {
                let path = &paths[fellow_of(slot, number)];
                path.last = max(path.last, blow_time);
                path.faded = max(path.faded, most_faded);
                path.is_awake |= wakes;
                path.changed = stage.first + 1u;
            }
        }
        if index == 0u || strokes[max(index, 1u) - 1u].manifold != stroke.manifold {
            let timing = &timings[stroke.manifold];
            timing.repeats = select(0.0, timing.repeats, blow_time <= timing.instant_end) + 1.0;
            timing.instant_end = blow_time + (timing.time - timing.soonest) / (1.0 + stroke.restitution.x);
        }
        if has(RECORDS_BLOWS) || ((groups[stroke.view.first_group].flags | groups[places[stroke.slots.y].group].flags) & TRACKED) != 0u {
            let entry = atomicAdd(&counters.blows, 1u);
            if entry < arrayLength(&blows) {
                blows[entry] = RecordedBlow(stroke.view, stroke.slots, stroke.manifold, stage.table_size + MOST_POINTS * stage.number + index);
            }
        }
    }
}

// `count` threads share the list. `first` and `number` are as in `impacts/timing`. `max_sweeps` is the length of the
// `answers`, and `table_size` is above the number of any blow that earlier rounds have recorded.
@compute @workgroup_size(WORKGROUP)
fn strike_ready(thread: Thread) {
    for (var entry = index_of(thread); entry < atomicLoad(&counters.dues[stage.first % 2u]) && index_of(thread) < stage.count; entry += stage.count) {
        let manifold = timings[entry].listed;
        if timings[manifold].is_ready == 0u {
            continue;
        } else if !find_members(manifold) {
            let actors = actors_of(slots_of(manifold));
            let least = min(atomicLoad(&paths[actors.x].least), atomicLoad(&paths[actors.y].least));
            members[0] = select(NONE, manifold, least == scramble(manifold));
            member_count = 1u;
        }
        if members[0] != manifold {
            continue;
        }
        blow_time = 1.0;
        stroke_count = 0u;
        for (var place = 0u; place < member_count; place++) {
            blow_time = min(blow_time, timings[members[place]].time);
        }
        for (var place = 0u; place < member_count; place++) {
            gather(members[place]);
        }
        let faded = strike();
        if faded >= 0.0 {
            conclude(faded);
        }
        for (var place = 0u; place < member_count; place++) {
            timings[members[place]].time = HUGE;
        }
    }
}
