// How bodies answer a torque.
//!include step/stage
//!include common/rotation

// A symmetric matrix in the world frame: the change of the rim velocity for a unit angular impulse over the radius.
struct Turning {
    diagonal: vec3f,
    // The entries yz, zx and xy.
    across: vec3f,
}

// By slot, if any body's moments differ.
var<storage, read_write> turnings: array<Turning>;

fn diagonal_matrix(entries: vec3f) -> mat3x3f {
    return mat3x3f(entries.x, 0.0, 0.0, 0.0, entries.y, 0.0, 0.0, 0.0, entries.z);
}

fn turning_of(slot: u32, motion: Motion) -> mat3x3f {
    if !has(USES_UNEVEN) {
        return diagonal_matrix(vec3f(motion.inverse_rim_mass));
    }
    let d = turnings[slot].diagonal;
    let a = turnings[slot].across;
    return mat3x3f(d.x, a.z, a.y, a.z, d.y, a.x, a.y, a.x, d.z);
}

// A body's principal axes in the world, and its moments about them over its radius squared.
struct Moments {
    axes: vec4f,
    principal: vec3f,
    is_uneven: bool,
}

fn moments_of(slot: u32, motion: Motion) -> Moments {
    let group = places[slot].group;
    if !has(USES_UNEVEN) || groups[group].gyration.x == 0.0 {
        return Moments(vec4f(0.0, 0.0, 0.0, 1.0), vec3f(1.0 / motion.inverse_rim_mass), false);
    }
    return Moments(compose(rotations[slot], groups[group].axes), groups[group].gyration / motion.inverse_mass, true);
}

// For the body's present rotation.
fn store_turning(slot: u32, moments: Moments) {
    if has(USES_UNEVEN) {
        let x = rotate_back(moments.axes, vec3f(1.0, 0.0, 0.0));
        let y = rotate_back(moments.axes, vec3f(0.0, 1.0, 0.0));
        let z = rotate_back(moments.axes, vec3f(0.0, 0.0, 1.0));
        let inverse = 1.0 / moments.principal;
        let diagonal = vec3f(dot(x * x, inverse), dot(y * y, inverse), dot(z * z, inverse));
        turnings[slot] = Turning(diagonal, vec3f(dot(y * z, inverse), dot(z * x, inverse), dot(x * y, inverse)));
    }
}

// The turn, about its principal axes, of a free body whose moments differ. The implicit midpoint rule on Euler's
// equations keeps both its energy and its angular momentum.
fn free_turn(principal: vec3f, spin: vec3f) -> vec4f {
    // A longer turn than this, rad, is taken in parts, so that the iteration converges.
    const LONGEST_TURN: f32 = 0.25;
    let parts = clamp(ceil(length(spin) / LONGEST_TURN), 1.0, 256.0);
    let coupling = (principal.yzx - principal.zxy) / principal;
    var turn = spin / parts;
    var whole = vec4f(0.0, 0.0, 0.0, 1.0);
    for (var done = 0.0; done < parts; done += 1.0) {
        // The rule turns by twice the arctangent of half the angle, which this series undoes.
        let square = min(0.25 * dot(turn, turn), LONGEST_TURN);
        let start = turn * 0.5 * (1.0 + square * (1.0 / 3.0 + square * (2.0 / 15.0 + square * 17.0 / 315.0)));
        var middle = start;
        for (var tries = 0; tries < 12 && square < LONGEST_TURN; tries++) {
            let next = start + coupling * middle.yzx * middle.zxy;
            let change = next - middle;
            middle = next;
            if dot(change, change) <= 1e-15 * square {
                break;
            }
        }
        let part = normalize(vec4f(middle, 1.0));
        turn = rotate_back(part, principal * turn) / principal;
        whole = compose(whole, part);
    }
    return whole;
}

// The turn of any free body, in the world frame.
fn turn_of(moments: Moments, spin: vec3f) -> vec4f {
    if !moments.is_uneven {
        return exp_map(spin);
    }
    return compose(moments.axes, compose(free_turn(moments.principal, rotate_back(moments.axes, spin)), conjugate(moments.axes)));
}
