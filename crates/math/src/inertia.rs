//! Volumes and moments of inertia.

/// The volume of a ball, m³.
pub fn sphere_volume(radius: f64) -> f64 {
    4.0 / 3.0 * std::f64::consts::PI * radius * radius * radius
}

/// The moment of inertia of a solid ball about any axis through its centre, kg·m².
pub fn sphere_moment(mass: f64, radius: f64) -> f64 {
    0.4 * mass * radius * radius
}
