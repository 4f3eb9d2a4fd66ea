// Dents, and the laws of Hertz and Mindlin. `hertz.rs` of `conestep-multibody` gives the reasons.
//!include manifolds/contact
//!include step/strain

// The overlap that is left alone between a manifold's two ends.
fn dent_between(slots: vec2u) -> f32 {
    if !has(DENTED) {
        return 0.0;
    }
    return max(dent_of(select(slots.x, slots.y, slots.x == WALLS)), dent_of(slots.y));
}

// The K of F = K δ^1.5, for an elastic law. `surface` counts only against the walls.
fn hertz_constant(law: Law, slots: vec2u, surface: u32) -> f32 {
    return 4.0 / 3.0 * sqrt(reduced_radius(slots, surface)) / law.compliance;
}

fn approach_under(force: f32, constant: f32) -> f32 {
    return select(0.0, pow(force / constant, 2.0 / 3.0), force > 0.0);
}

// How deep a force presses a contact in.
fn approach_of(law: Law, slots: vec2u, surface: u32, force: f32) -> f32 {
    if law.compliance == 0.0 {
        return 0.0;
    }
    return approach_under(force, hertz_constant(law, slots, surface));
}
