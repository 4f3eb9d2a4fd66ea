// Solves the contacts of two shapes, or of a body and the walls, one after another.
//!include solve/cone
//!include solve/control

// The velocity at an arm for a unit impulse there, from the body's turning.
fn turning_block(turning: mat3x3f, arm: vec3f) -> mat3x3f {
    let crossing = mat3x3f(0.0, arm.z, -arm.y, -arm.z, 0.0, arm.x, arm.y, -arm.x, 0.0);
    return transpose(crossing) * turning * crossing;
}

// What the sweeps divide by. A push along the normal also makes the contact slip.
fn response_for(block: mat3x3f, cone: Cone, work: Pass) -> Response {
    if work.is_jacobi {
        let mean = (block[0].x + block[1].y + block[2].z) / 3.0;
        return Response(mean, mean, vec3f(0.0));
    }
    let response = response_of(block, cone.normal);
    if has(RELAXED) {
        return bounded(response);
    }
    // Sliding friction follows the normal impulse, and feeds back. Allowing for that keeps the step from overshooting.
    let normal = response.normal + min(cone.friction, 1.0) * length(response.coupling);
    return Response(normal, response.tangent, response.coupling);
}

fn relative_velocity(point: ContactPoint, a: Motion, b: Motion, is_wall: bool) -> vec3f {
    let first = select(a.velocity + cross(a.rim, point.first_arm), point.first_arm, is_wall);
    return b.velocity + cross(b.rim, point.second_arm) - first - point.surface_velocity + point.bias * point.normal;
}

fn solve_points(manifold: u32, work: Pass) -> vec4f {
    let both = ends[manifold];
    let is_wall = (both.x & (SPLIT | INDEX)) == WALLS;
    // The walls have no inverse mass, so what is added to their motion is zero.
    var a: Motion;
    var a_free: Motion;
    var a_turning: mat3x3f;
    if !is_wall {
        a = load_side(both.x, work);
        a_turning = turning_of(slot_at(both.x), motions[slot_at(both.x)]) * parts_at(both.x);
        if work.is_warm_start {
            a_free = unconstrained(slot_at(both.x));
        }
    }
    var b = load_side(both.y, work);
    let b_turning = turning_of(slot_at(both.y), motions[slot_at(both.y)]) * parts_at(both.y);
    let pushing = a.inverse_mass + b.inverse_mass;
    let alone_weight = select(0.0, work.alone_weight, (both.x & ALONE) != 0u);

    var sums = vec4f(0.0);
    var total = vec3f(0.0);
    var twists: mat2x3f;
    let span = axes[manifold].xy;
    for (var index = span.x; index < span.x + span.y; index++) {
        let point = points[index];
        var cone = Cone(point.normal, point.friction, 0.0, point.limit, vec4f(0.0));
        if work.has_brakes {
            cone.cohesion = point_brakes[index].cohesion;
            cone.weak_axis = point_brakes[index].weak_axis;
        }
        var guess = vec3f(0.0);
        var stepped: Stepped;
        if work.is_warm_start {
            let turning = turning_block(a_turning, point.first_arm) + turning_block(b_turning, point.second_arm);
            let response = response_for(diagonal_matrix(vec3f(pushing)) + turning, cone, work);
            points[index].normal_response = response.normal;
            points[index].tangent_response = response.tangent;
            points[index].coupling = response.coupling;
            let impulse = project(cone, point.impulse, 0.0);
            let b_free = unconstrained(slot_at(both.y));
            let opening = dot(relative_velocity(point, a_free, b_free, is_wall), point.normal);
            stepped = Stepped(impulse, activity_of(cone, opening, impulse, response.normal, max(speed_of(a_free), speed_of(b_free))));
        } else {
            guess = point.impulse + work.carry * (point.impulse - point.earlier);
            var response = Response(point.normal_response, point.tangent_response, point.coupling);
            var velocity = relative_velocity(point, a, b, is_wall);
            if work.has_gives {
                velocity += given(point_gives[index], point.normal, guess);
                response = softened(response, point_gives[index], work);
            }
            stepped = step_contact(cone, response, velocity, guess, point.impulse, vec2f(point.tolerance, alone_weight), work);
        }
        points[index].impulse = stepped.impulse;
        points[index].earlier = as_earlier(point.impulse, point.earlier, work);
        let change = select(stepped.impulse - guess, vec3f(0.0), work.is_jacobi);
        a.velocity -= change * a.inverse_mass;
        b.velocity += change * b.inverse_mass;
        a.rim -= a_turning * cross(point.first_arm, change);
        b.rim += b_turning * cross(point.second_arm, change);
        total += stepped.impulse;
        twists += mat2x3f(-cross(point.first_arm, stepped.impulse), cross(point.second_arm, stepped.impulse));

        if work.has_brakes {
            let brake = point_brakes[index];
            let per_rim = brake.inverse_radii;
            let spin = b.rim * per_rim.y - a.rim * per_rim.x - brake.wall_spin;
            let turning = a_turning * (per_rim.x * per_rim.x) + b_turning * (per_rim.y * per_rim.y);
            let braked = step_brake(brake, point.normal, dot(stepped.impulse, point.normal), spin, turning, pushing, work);
            point_brakes[index].impulse = braked.impulse;
            point_brakes[index].earlier = as_earlier(brake.impulse, brake.earlier, work);
            let twist = select(braked.change, vec3f(0.0), work.is_jacobi);
            a.rim -= a_turning * twist * per_rim.x;
            b.rim += b_turning * twist * per_rim.y;
            twists += mat2x3f(-braked.impulse * per_rim.x, braked.impulse * per_rim.y);
            stepped.sums += braked.sums;
        }
        sums = merged(sums, stepped.sums, work.is_warm_start);
    }
    if !is_wall {
        store_side(both.x, a, -total, twists[0]);
    }
    store_side(both.y, b, total, twists[1]);
    return sums;
}
