// The two bodies of a manifold, on their way into a thread and out again.
//!include manifolds/manifold
//!include step/inertia

// What one pass over the manifolds does. The choices are constants in each kernel that can make them so.
struct Pass {
    // Only applies the impulses that the contacts hold.
    is_warm_start: bool,
    is_jacobi: bool,
    has_brakes: bool,
    has_gives: bool,
    carry: f32,
    omega: f32,
    impact: f32,
    alone_weight: f32,
}

// By slot, the motions one sweep ago.
var<storage, read_write> earlier_motions: array<Motion>;
// For each split side, its manifold's whole impulse on the split body, and the angular one over the split body's radius.
var<storage, read_write> side_impulses: array<vec4f>;
var<storage, read_write> side_twists: array<vec4f>;

fn carried(now: Motion, earlier: Motion, carry: f32) -> Motion {
    let velocity = now.velocity + carry * (now.velocity - earlier.velocity);
    return Motion(velocity, now.inverse_mass, now.rim + carry * (now.rim - earlier.rim), now.inverse_rim_mass);
}

// The number of parts that the mass of the body at an end is split into.
fn parts_at(end: u32) -> f32 {
    if (end & SPLIT) != 0u {
        return split_sides[end & INDEX].parts;
    }
    return 1.0;
}

// A body gets its momentum from the earliest of its manifolds. A split body stays as it is until the sweep has ended, and
// each of its manifolds works on a copy with a part of its mass.
fn load_side(end: u32, work: Pass) -> Motion {
    let slot = slot_at(end);
    var motion = motions[slot];
    if (end & (SPLIT | EARLIEST)) != 0u {
        let now = motion;
        if work.is_warm_start {
            motion = unconstrained(slot);
        } else {
            motion = carried(now, earlier_motions[slot], work.carry);
        }
        if (end & SPLIT) == 0u {
            earlier_motions[slot] = now;
        }
    }
    motion.inverse_mass *= parts_at(end);
    motion.inverse_rim_mass *= parts_at(end);
    return motion;
}

fn store_side(end: u32, motion: Motion, impulse: vec3f, twist: vec3f) {
    if (end & SPLIT) != 0u {
        side_impulses[end & INDEX] = vec4f(impulse, 0.0);
        side_twists[end & INDEX] = vec4f(twist, 0.0);
    } else {
        motions[end & INDEX] = motion;
    }
}
