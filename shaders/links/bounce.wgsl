// Restitution. The first solve closes each gap and no more; these biases give the velocities that bodies leave with.
//!include links/view

// An elastic contact that `was_loaded` already is being pressed, and not struck.
fn bouncing_bias(view: ContactView, slots: vec2u, was_loaded: bool) -> f32 {
    let first = select(slots.x, slots.y, slots.x == WALLS);
    if all(view.impulse == vec3f(0.0)) {
        // A gap that is still open is for the next step to close, and to bounce from.
        let left = view.bias - solved_closing(view, slots);
        return select(max(left, 0.0), 1e9, left > stage.speed_scale);
    }
    let approach = closing(view, slots, before[first], before[slots.y]);
    let gained = closing(view, slots, free[first], free[slots.y]) - approach;
    let restitution = law_between(view.first_group, places[slots.y].group).restitution;
    if restitution == 0.0 || was_loaded || approach <= SLOWEST_BOUNCE * stage.speed_scale {
        return 0.0;
    }
    // A step's velocity is that of its middle, so half of what the forces add is still to come.
    let middle = approach + 0.5 * gained;
    return min(-restitution * sqrt(max(middle * middle + 2.0 * gained * max(view.bias, 0.0), 0.0)) - 0.5 * gained, 0.0);
}

// The biases are of no further use if nothing bounces.
@compute @workgroup_size(WORKGROUP)
fn prepare_bounces(thread: Thread) {
    let link = index_of(thread);
    if link >= stage.count {
        return;
    }
    let slots = slots_of(link);
    for (var number = 0u; number < contacts_in(link); number++) {
        var preload = vec3f(0.0);
        if has(USES_GIVE) && is_pointed(link) {
            preload = point_gives[axes[link].x + number].preload;
        } else if has(USES_GIVE) {
            preload = ball_gives[link].preload;
        }
        let bias = bouncing_bias(view_of(link, slots, number), slots, any(preload != vec3f(0.0)));
        if is_pointed(link) {
            points[axes[link].x + number].bias = bias;
        } else {
            axes[link].w = bitcast<u32>(bias);
        }
        if bias < 0.0 {
            atomicStore(&counters.bounces, 1u);
            if has(USES_GIVE) && is_pointed(link) {
                point_gives[axes[link].x + number].compliance = vec2f(0.0);
            } else if has(USES_GIVE) {
                ball_gives[link].compliance = vec2f(0.0);
            }
        }
    }
}
