// Unit quaternions, as (x, y, z, w).

fn rotate(turn: vec4f, vector: vec3f) -> vec3f {
    let twice = 2.0 * cross(turn.xyz, vector);
    return vector + turn.w * twice + cross(turn.xyz, twice);
}

fn conjugate(turn: vec4f) -> vec4f {
    return vec4f(-turn.xyz, turn.w);
}

// The inverse of `rotate`.
fn rotate_back(turn: vec4f, vector: vec3f) -> vec3f {
    return rotate(conjugate(turn), vector);
}

// The turn `first`, and then the turn `then`.
fn compose(then: vec4f, first: vec4f) -> vec4f {
    let axis = then.w * first.xyz + first.w * then.xyz + cross(then.xyz, first.xyz);
    return vec4f(axis, then.w * first.w - dot(then.xyz, first.xyz));
}

// The turn by a rotation vector, rad. It takes a series and doubles the angle, as a card's own sine may be off by 5e-4.
fn exp_map(turn: vec3f) -> vec4f {
    let halvings = clamp(frexp(dot(turn, turn)).exp / 2 + 1, 0, 24);
    let half = ldexp(turn, vec3i(-1 - halvings));
    let square = dot(half, half);
    let sine = 1.0 - square / 6.0 * (1.0 - square / 20.0 * (1.0 - square / 42.0));
    let cosine = 1.0 - square / 2.0 * (1.0 - square / 12.0 * (1.0 - square / 30.0 * (1.0 - square / 56.0)));
    var result = vec4f(half * sine, cosine);
    for (var done = 0; done < halvings; done++) {
        result = normalize(compose(result, result));
    }
    return result;
}

// What a turn adds to a vector.
fn swept_by(turn: vec4f, vector: vec3f) -> vec3f {
    let twice = 2.0 * cross(turn.xyz, vector);
    return turn.w * twice + cross(turn.xyz, twice);
}
