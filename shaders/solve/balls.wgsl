// Solves the contact of two balls. Its block is diagonal, so one step is exact.
//!include solve/cone

fn solve_balls(manifold: u32, work: Pass) -> vec4f {
    let both = ends[manifold];
    var a = load_side(both.x, work);
    var b = load_side(both.y, work);
    let axis = bitcast<vec4f>(axes[manifold]);
    let last = impulses[manifold];
    let earlier = earliers[manifold];
    var cone = Cone(axis.xyz, last.w, 0.0, HUGE, vec4f(0.0));
    if work.has_gives {
        cone.limit = ball_gives[manifold].limit;
    }
    var arm = cone.normal;
    var surface_velocity = vec3f(0.0);
    if work.has_brakes {
        cone.cohesion = ball_brakes[manifold].cohesion;
        arm += ball_brakes[manifold].overhang * cone.normal;
        surface_velocity = ball_brakes[manifold].surface_velocity;
    }
    let pushing = a.inverse_mass + b.inverse_mass;
    var response = Response(pushing, pushing + a.inverse_rim_mass + b.inverse_rim_mass, vec3f(0.0));
    if work.is_jacobi {
        response.normal = (response.normal + 2.0 * response.tangent) / 3.0;
    }

    var guess = vec3f(0.0);
    var stepped: Stepped;
    if work.is_warm_start {
        // The last solve's impulse need not lie in this solve's cone.
        let impulse = project(cone, last.xyz, 0.0);
        let first = unconstrained(slot_at(both.x));
        let second = unconstrained(slot_at(both.y));
        let opening = dot(second.velocity - first.velocity, cone.normal) + axis.w;
        stepped = Stepped(impulse, activity_of(cone, opening, impulse, pushing, max(speed_of(first), speed_of(second))));
    } else {
        guess = last.xyz + work.carry * (last.xyz - earlier.xyz);
        var velocity = b.velocity - a.velocity + cross(arm, a.rim + b.rim) + axis.w * cone.normal - surface_velocity;
        if work.has_gives {
            velocity += given(ball_gives[manifold], cone.normal, guess);
            response = softened(response, ball_gives[manifold], work);
        }
        let bounds = vec2f(earlier.w, select(0.0, work.alone_weight, (both.x & ALONE) != 0u));
        stepped = step_contact(cone, response, velocity, guess, last.xyz, bounds, work);
    }
    impulses[manifold] = vec4f(stepped.impulse, last.w);
    earliers[manifold] = vec4f(as_earlier(last.xyz, earlier.xyz, work), earlier.w);
    if !work.is_jacobi {
        let change = stepped.impulse - guess;
        a.velocity -= change * a.inverse_mass;
        b.velocity += change * b.inverse_mass;
        a.rim += cross(change, arm) * a.inverse_rim_mass;
        b.rim += cross(change, arm) * b.inverse_rim_mass;
    }
    var twists = mat2x3f(cross(stepped.impulse, arm), cross(stepped.impulse, arm));

    if work.has_brakes {
        let brake = ball_brakes[manifold];
        let per_rim = brake.inverse_radii;
        let answers = vec2f(a.inverse_rim_mass, b.inverse_rim_mass) * per_rim;
        let spin = b.rim * per_rim.y - a.rim * per_rim.x;
        let turning = diagonal_matrix(vec3f(dot(answers, per_rim)));
        let braked = step_brake(brake, cone.normal, dot(stepped.impulse, cone.normal), spin, turning, pushing, work);
        ball_brakes[manifold].impulse = braked.impulse;
        ball_brakes[manifold].earlier = as_earlier(brake.impulse, brake.earlier, work);
        a.rim -= braked.change * answers.x;
        b.rim += braked.change * answers.y;
        twists += mat2x3f(-braked.impulse * per_rim.x, braked.impulse * per_rim.y);
        stepped.sums += braked.sums;
    }
    store_side(both.x, a, -stepped.impulse, twists[0]);
    store_side(both.y, b, stepped.impulse, twists[1]);
    return stepped.sums;
}
