//! Input that collision detection refuses.

/// A shape that cannot exist.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct ShapeError {
    key: &'static str,
    cause: String,
}

impl ShapeError {
    pub(crate) fn new(key: &'static str, cause: impl Into<String>) -> Self {
        Self { key, cause: cause.into() }
    }

    /// The argument at fault: `radius`, `size`, `points`, `mesh` and so on.
    pub fn key(&self) -> &'static str {
        self.key
    }
}

/// Spheres or a space in which contacts cannot be sought.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CollisionError {
    /// A sphere, by its index, whose numbers make no sense.
    #[error(
        "sphere {0} needs a positive radius, a margin of zero or more, and lengths between 1e-100 and 1e100"
    )]
    BadSphere(usize),
    /// More spheres than indices can count.
    #[error("{0} spheres are more than the limit of 2,147,483,647")]
    TooManySpheres(usize),
    /// A periodic range that is empty or not finite, or an axis beyond z.
    #[error("a periodic range needs an axis from 0 to 2 and finite ends, the lower one first")]
    BadPeriod,
    /// A sphere, by its index, that could touch two images of one neighbour.
    #[error("sphere {0} is more than half as wide as the periodic box")]
    WiderThanPeriod(usize),
    /// A body, by its index, whose pose makes no sense.
    #[error("body {0} needs a finite position, and a rotation of unit length")]
    BadPose(usize),
    /// A margin that is negative or not finite.
    #[error("the margin is {0}, must be finite and zero or more")]
    BadMargin(f64),
}

impl CollisionError {
    /// The same, with the sphere that it names replaced by that one's entry in `indices`.
    pub(crate) fn renumbered(self, indices: &[u32]) -> Self {
        match self {
            Self::BadSphere(slot) => Self::BadSphere(indices[slot] as usize),
            Self::WiderThanPeriod(slot) => Self::WiderThanPeriod(indices[slot] as usize),
            other => other,
        }
    }
}

impl From<ShapeError> for conestep_math::check::Fault {
    fn from(error: ShapeError) -> Self {
        Self::new("shape", error.to_string())
    }
}
