// The manifolds of plain balls with the walls: one thread for each body.
//!include narrow/publish
//!include narrow/sphere

// Two planes whose normals are this close are the same plane.
const SAME_PLANE = 1.4e-3;

@compute @workgroup_size(WORKGROUP)
fn balls(thread: Thread) {
    let slot = index_of(thread);
    if slot >= search.bodies {
        return;
    }
    let place = places[slot];
    let margin = margins[slot];
    let is_ball = place.radius > 0.0 && groups[place.group].template_index == NONE;
    if !extends_touches() {
        spans[slot] = vec2u(0u);
    }
    if !is_ball || (extends_touches() && margin.outran == 0u && margin.now <= FAST_TRAVEL * place.radius) {
        return;
    }
    let travel = moving[slot].velocity;
    let list = meet_walls(Probe(place, vec3f(0.0), place.radius, travel, margin.now));
    if !was_refused {
        let tolerated = search.tolerated_share * 2.0 * place.radius;
        publish(slot, list, Judge(mat2x3f(vec3f(0.0), travel), mat2x3f(), tolerated, SAME_PLANE, HUGE, !extends_touches()));
    }
    check_loops();
}
