// Gives each body the velocity that it would have without contacts. The host does so for those that joints hold.
//!include step/fluid

// What the loads give a named body in this step.
struct Push {
    impulse: vec3f,
    angular: vec3f,
}

// By group.
var<storage, read_write> loads: array<Push>;

fn apply_forces(slot: u32, is_immersed: bool) {
    if slot >= stage.bodies || places[slot].radius == 0.0 {
        return;
    }
    let place = places[slot];
    let flags = groups[place.group].flags;
    if (flags & GRAIN) == 0u {
        named_slots[place.group] = slot;
    }
    if (flags & HELD) != 0u {
        return;
    }
    var motion = free[slot];
    before[slot] = motion;
    let moments = moments_of(slot, motion);
    if has(USES_LOADS) && (flags & GRAIN) == 0u {
        let push = loads[place.group];
        motion.velocity += push.impulse * motion.inverse_mass;
        motion.rim += rotate(moments.axes, rotate_back(moments.axes, push.angular / place.radius) / moments.principal);
    }
    if is_immersed {
        motion = immersed(slot, motion, moments);
    }
    motion.velocity += stage.fall;
    if is_wild(motion) {
        atomicMax(&counters.wild, slot + 1u);
    } else {
        free[slot] = motion;
    }
}

@compute @workgroup_size(WORKGROUP)
fn in_vacuum(thread: Thread) {
    apply_forces(index_of(thread), false);
}

@compute @workgroup_size(WORKGROUP)
fn in_fluid(thread: Thread) {
    apply_forces(index_of(thread), true);
}
