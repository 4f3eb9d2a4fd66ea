// The kinetic energy, as partial sums that the host adds up. It does the bodies that joints hold itself.
//!include step/inertia

var<storage, read_write> energies: array<f32>;

@compute @workgroup_size(WORKGROUP)
fn kinetic_energy(thread: Thread) {
    if index_of(thread) >= stage.count {
        return;
    }
    var twice = 0.0;
    for (var slot = index_of(thread); slot < stage.bodies; slot += stage.count) {
        if places[slot].radius > 0.0 && (groups[places[slot].group].flags & HELD) == 0u {
            let motion = free[slot];
            let moments = moments_of(slot, motion);
            let rim = rotate_back(moments.axes, motion.rim);
            twice += dot(motion.velocity, motion.velocity) / motion.inverse_mass + dot(rim * rim, moments.principal);
        }
    }
    energies[index_of(thread)] = 0.5 * twice;
}
