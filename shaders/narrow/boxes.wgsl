// Two boxes overlap least along one of fifteen axes: a face's normal, or square to an edge of each.
//!include narrow/candidate

// Under this share of the size, a gap is too small for its plane to need aiming.
const NEAR = 0.01;
// The first box's faces, then the second's, then the pairs of edges.
const FACE_AXES = 6u;
const BOX_AXES = 15u;

struct BoxAim {
    // It has no witness, and its gap may be less than the boxes' distance.
    aim: Aim,
    // Whether they pass each other by.
    passes: bool,
}

fn unit_axis(number: u32) -> vec3f {
    return vec3f(vec3u(number % 3u) == vec3u(0u, 1u, 2u));
}

// An axis from the first box to the second, and the separation along it. That is -HUGE for parallel edges, which the
// faces stand for.
fn box_axis(a: Piece, b: Piece, number: u32) -> vec4f {
    const PARALLEL_SINE = 1e-4;
    let own = axes_of(a);
    let other = axes_of(b);
    let of_face = select(other * unit_axis(number), own * unit_axis(number), number < 3u);
    let across = cross(own * unit_axis(number), other * unit_axis(number / 3u + 1u));
    let line = select(normalize(across), of_face, number < FACE_AXES);
    let ahead = dot(line, b.origin - a.origin);
    let gap = abs(ahead) - dot(abs(line * own), a.size.xyz) - dot(abs(line * other), b.size.xyz);
    if number >= FACE_AXES && length(across) < PARALLEL_SINE {
        return vec4f(of_face, -HUGE);
    }
    return vec4f(line * side_of(ahead), gap);
}

// For what share of the travel an axis parts the two. Overlap up to `graze` counts as none.
fn lasts(axis: vec4f, travel: vec3f, graze: f32) -> f32 {
    let room = axis.w + graze;
    let closing = -dot(axis.xyz, travel);
    return select(1.0, room / closing, closing > room);
}

// The best axis or, if the travel crosses its plane, the one that parts the boxes for longest. So a box slides on to
// a neighbour that is flush.
fn aim_boxes(a: Piece, b: Piece, meeting: Meeting) -> BoxAim {
    // Axes with this cosine to the best one are that axis, tilted by the solver's error.
    const ALIKE = 0.95;
    // An edge's axis must beat the faces' by this, so that rounding cannot choose it.
    var handicap = EQUAL_GAPS * meeting.size + 2.0 * noise_of(a, b);
    var best = vec4f(0.0, 0.0, 1.0, -HUGE);
    for (var number = 0u; number < BOX_AXES; number++) {
        let axis = box_axis(a, b, number);
        if axis.w > best.w + select(handicap, 0.0, number < FACE_AXES) {
            best = axis;
            handicap = select(0.0, handicap, number < FACE_AXES);
        }
    }
    let graze = GRAZE * meeting.size;
    if !(best.w > -graze && best.w + dot(best.xyz, meeting.travel) < -graze) {
        return BoxAim(aim_along(best.xyz, best.w, best.w), false);
    }
    var last = best;
    var when = lasts(best, meeting.travel, graze);
    for (var number = 0u; number < BOX_AXES && when < 1.0; number++) {
        let axis = box_axis(a, b, number);
        if axis.w > -graze && dot(axis.xyz, best.xyz) < ALIKE && lasts(axis, meeting.travel, graze) > 1.001 * when {
            last = axis;
            when = lasts(axis, meeting.travel, graze);
        }
    }
    var aim = aim_along(last.xyz, last.w, best.w);
    if best.w > NEAR * meeting.size || any(last != best) {
        aim.shift = meeting.travel * when;
    }
    return BoxAim(aim, when >= 1.0);
}
