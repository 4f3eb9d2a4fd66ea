// Keeps a solve's manifolds for the next.
//!include manifolds/kept

// Where the manifolds of each key start.
var<storage, read_write> starts: array<u32>;
// Manifolds with a higher colour than this look for a lower one in each solve, so that few colours stay in use.
const LASTING_COLOUR: u32 = 7u;

fn lasting_colour(manifold: u32) -> u32 {
    if ((ends[manifold].x | ends[manifold].y) & SPLIT) != 0u || manifold >= starts[2u * LASTING_COLOUR + 2u] {
        return NONE;
    }
    var colour = select(0u, 4u, manifold >= starts[8]);
    colour += select(0u, 2u, manifold >= starts[2u * colour + 4u]);
    return colour + u32(manifold >= starts[2u * colour + 2u]);
}

// A bond that pulls with all that it can is being pulled apart. One that is idle holds, and keeps a trace of its pull.
fn marked(impulse: vec3f, normal: vec3f, pull: f32) -> vec3f {
    let held = select(impulse, -TRACE * pull * normal, all(impulse == vec3f(0.0)));
    return select(held, PARTING * normal, pull > 0.0 && -dot(impulse, normal) >= AT_THE_LIMIT * pull);
}

@compute @workgroup_size(WORKGROUP)
fn remember(thread: Thread) {
    let manifold = index_of(thread);
    if manifold >= stage.count {
        return;
    }
    let slots = slots_of(manifold);
    var words = bitcast<vec3u>(impulses[manifold].xyz);
    if is_pointed(manifold) {
        let span = axes[manifold].xy;
        words = vec3u(span.x, 0u, HAS_POINTS);
        for (var index = span.x; index < span.x + span.y; index++) {
            let point = points[index];
            var preload = vec3f(0.0);
            if has(USES_GIVE) {
                preload = point_gives[index].preload;
            }
            var angular = vec3f(0.0);
            var impulse = point.impulse;
            if has(USES_BRAKES) {
                angular = point_brakes[index].impulse;
                impulse = marked(impulse, point.normal, point_brakes[index].cohesion);
            }
            if any(impulse != vec3f(0.0)) || any(preload != vec3f(0.0)) {
                var rolling = cross(motions[slots.y].rim, point.second_arm);
                if slots.x != WALLS {
                    rolling -= cross(motions[slots.x].rim, point.first_arm);
                }
                kept_points[span.x + words.y] = KeptPoint(point.second_arm, point.normal, impulse, angular, rolling, preload);
                words.y++;
            }
        }
    } else {
        if has(USES_BRAKES) {
            kept_twists[manifold] = vec4f(ball_brakes[manifold].impulse, 0.0);
            words = bitcast<vec3u>(marked(impulses[manifold].xyz, bitcast<vec3f>(axes[manifold].xyz), ball_brakes[manifold].cohesion));
        }
        if has(USES_GIVE) {
            kept_preloads[manifold] = vec4f(ball_gives[manifold].preload, 0.0);
        }
    }
    let both = handles_of(slots);
    kept[manifold] = Kept(both.x, both.y, lasting_colour(manifold), array(words.x, words.y, words.z));
    enter(manifold);
}

// For warm starts that the host has written.
@compute @workgroup_size(WORKGROUP)
fn enter_given(thread: Thread) {
    let place = index_of(thread);
    if place < stage.count {
        enter(place);
    }
}

// Puts a place in `kept` into the table.
fn enter(place: u32) {
    var entry = first_entry(vec2u(kept[place].first, kept[place].second));
    loop {
        let outcome = atomicCompareExchangeWeak(&table[entry], 0u, place + 1u);
        if outcome.exchanged {
            break;
        }
        // The exchange may fail for no reason, and a gap would hide the entry.
        entry = select(next_entry(entry), entry, outcome.old_value == 0u);
    }
}
