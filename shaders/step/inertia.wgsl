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
