// One view of the contacts of both kinds of manifold, for what follows a solve.
//!include manifolds/contact

struct ContactView {
    normal: vec3f,
    bias: f32,
    limit: f32,
    // As in `ContactPoint`.
    first_arm: vec3f,
    second_arm: vec3f,
    impulse: vec3f,
    angular_impulse: vec3f,
    first_group: u32,
    // Against a wall: from its body's origin to the contact, and its surface and feature.
    wall_lever: vec3f,
    wall: vec2u,
}

fn contacts_in(manifold: u32) -> u32 {
    return select(1u, axes[manifold].y, is_pointed(manifold));
}

fn impulse_of(manifold: u32, number: u32) -> vec3f {
    if is_pointed(manifold) {
        return points[axes[manifold].x + number].impulse;
    }
    return impulses[manifold].xyz;
}

// The speed at which a contact closes, if its sides have these motions.
fn closing(view: ContactView, slots: vec2u, first: Motion, second: Motion) -> f32 {
    let own = select(velocity_at(first, view.first_arm), view.first_arm, slots.x == WALLS);
    return dot(view.normal, own - velocity_at(second, view.second_arm));
}

fn solved_closing(view: ContactView, slots: vec2u) -> f32 {
    return closing(view, slots, motions[select(slots.x, slots.y, slots.x == WALLS)], motions[slots.y]);
}

fn view_of(manifold: u32, slots: vec2u, number: u32) -> ContactView {
    var view: ContactView;
    view.wall = vec2u(NONE);
    if is_pointed(manifold) {
        let index = axes[manifold].x + number;
        let point = points[index];
        let touch = touches[index];
        view.normal = point.normal;
        view.bias = point.bias;
        view.limit = point.limit;
        view.first_arm = point.first_arm;
        view.second_arm = point.second_arm;
        view.impulse = point.impulse;
        view.first_group = first_group(slots, touch);
        if has(USES_BRAKES) {
            view.angular_impulse = point_brakes[index].impulse;
        }
        if slots.x == WALLS {
            view.wall_lever = wall_owners[touch.surface].lever + touch.first_lever;
            view.wall = vec2u(touch.surface, touch.feature);
        }
        return view;
    }
    let axis = bitcast<vec4f>(axes[manifold]);
    view.normal = axis.xyz;
    view.bias = axis.w;
    view.limit = HUGE;
    if has(USES_GIVE) {
        view.limit = ball_gives[manifold].limit;
    }
    view.first_arm = axis.xyz;
    view.second_arm = -axis.xyz;
    view.impulse = impulses[manifold].xyz;
    view.first_group = places[slots.x].group;
    if has(USES_BRAKES) {
        view.angular_impulse = ball_brakes[manifold].impulse;
    }
    return view;
}

// Whether a contact is elastic, and was loaded when the step began.
fn is_preloaded(manifold: u32, number: u32) -> bool {
    if has(USES_GIVE) && is_pointed(manifold) {
        return any(point_gives[axes[manifold].x + number].preload != vec3f(0.0));
    }
    return has(USES_GIVE) && any(ball_gives[manifold].preload != vec3f(0.0));
}
