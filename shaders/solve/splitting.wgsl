// After a pass, gives each split body the motion that all its manifolds' impulses give it.
//
// It is worked out from the whole impulses, not their changes, so a heavy body loses no small pushes to rounding.
//!include solve/sides
//!include solve/shared

// By slot: the sums of `side_impulses` and `side_twists`.
var<storage, read_write> totals: array<array<vec4f, 2>>;

// Twice the kinetic energy of a change of motion.
fn twice_energy(velocity: vec3f, rim: vec3f, inverse_mass: f32, turning: mat3x3f) -> f32 {
    let unit = turning * (1.0 / inverse_mass);
    let adjugate = mat3x3f(cross(unit[1], unit[2]), cross(unit[2], unit[0]), cross(unit[0], unit[1]));
    return (dot(velocity, velocity) + dot(rim, adjugate * rim) / dot(unit[0], adjugate[0])) / inverse_mass;
}

// A thread for each split side, of which each split body's first does the work. `number` is 1 after the warm start.
@compute @workgroup_size(WORKGROUP)
fn move_split_bodies(thread: Thread) {
    let place = index_of(thread);
    if place >= stage.count || control.is_done != 0u {
        return;
    }
    let slot = split_sides[place].slot;
    if place > 0u && split_sides[place - 1u].slot == slot {
        return;
    }
    var motion = unconstrained(slot);
    let turning = turning_of(slot, motion);
    motion.velocity += totals[slot][0].xyz * motion.inverse_mass;
    motion.rim += turning * totals[slot][1].xyz;
    var earlier = motions[slot];
    if has(JACOBI) && stage.number == 0u {
        earlier = carried(earlier, earlier_motions[slot], control.carry);
        // The papers' step condition bounds the energy of the change. Joints will alter that of a held body.
        if (groups[places[slot].group].flags & HELD) == 0u {
            sums[place].y -= twice_energy(motion.velocity - earlier.velocity, motion.rim - earlier.rim, motion.inverse_mass, turning);
        }
    }
    earlier_motions[slot] = earlier;
    motions[slot] = motion;
}
