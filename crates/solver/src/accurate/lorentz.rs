//! The algebra of the cone |(y, z)| ≤ x, which the interior method works in.

use conestep_math::DVec3;

/// x² − y² − z², which is positive inside the cone.
pub(super) fn determinant(vector: DVec3) -> f64 {
    let radius = tail(vector).length();
    (vector.x - radius) * (vector.x + radius)
}

pub(super) fn tail(vector: DVec3) -> DVec3 {
    vector.with_x(0.0)
}

fn mirrored(vector: DVec3) -> DVec3 {
    (-vector).with_x(vector.x)
}

/// The Jordan product. Two vectors of the cone are complementary when it is zero.
fn product(a: DVec3, b: DVec3) -> DVec3 {
    (a.x * b + b.x * a).with_x(a.dot(b))
}

/// The vector whose product with `divisor` is `vector`.
fn quotient(vector: DVec3, divisor: DVec3) -> DVec3 {
    let head = mirrored(divisor).dot(vector) / determinant(divisor);
    ((vector - head * divisor) / divisor.x).with_x(head)
}

/// The share of `change` that takes `vector` to the cone's surface, inverted; not positive if none does.
pub(super) fn haste(vector: DVec3, change: DVec3) -> f64 {
    let size = determinant(vector).sqrt();
    let seen = boosted(mirrored(vector / size), change) / size;
    tail(seen).length() - seen.x
}

/// The map of the cone onto itself that takes (1, 0, 0) to `axis`, whose determinant is 1.
fn boosted(axis: DVec3, vector: DVec3) -> DVec3 {
    let across = tail(axis).dot(vector);
    (vector + axis * (vector.x + across / (1.0 + axis.x))).with_x(axis.x * vector.x + across)
}

/// Nesterov and Todd's scaling S of an impulse and a velocity: S⁻¹ impulse = S velocity. Their
/// complementarity, linearised, reads Δimpulse + S² Δvelocity = [`Scaling::aim`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Scaling {
    axis: DVec3,
    size: f64,
    /// S velocity.
    middle: DVec3,
}

impl Scaling {
    pub(super) fn new(impulse: DVec3, velocity: DVec3) -> Self {
        let sizes = [impulse, velocity].map(|vector| determinant(vector).sqrt());
        let (a, b) = (impulse / sizes[0], velocity / sizes[1]);
        let axis = (a + mirrored(b)) / (2.0 + 2.0 * a.dot(b)).sqrt();
        let size = (sizes[0] / sizes[1]).sqrt();
        Self { axis, size, middle: size * boosted(axis, velocity) }
    }

    /// The right side that aims at a product of (`gap`, 0, 0), allowing for the square of a predicted
    /// change of impulse and velocity.
    pub(super) fn aim(&self, gap: f64, [impulse, velocity]: [DVec3; 2]) -> DVec3 {
        let square = product(boosted(mirrored(self.axis), impulse), boosted(self.axis, velocity));
        self.size * boosted(self.axis, quotient(gap * DVec3::X - square, self.middle) - self.middle)
    }

    /// The first entry of S².
    pub(super) fn head(&self) -> f64 {
        self.size * self.size * self.axis.length_squared()
    }

    /// The rest of its first column, over that entry.
    pub(super) fn lean(&self) -> DVec3 {
        tail(self.axis) * (2.0 * self.axis.x / self.axis.length_squared())
    }

    /// What remains of S² once the first row is eliminated, times a vector with no first part.
    pub(super) fn remainder(&self, vector: DVec3) -> DVec3 {
        let across = tail(self.axis);
        self.size * self.size * (vector - across * (2.0 * across.dot(vector) / self.axis.length_squared()))
    }
}
