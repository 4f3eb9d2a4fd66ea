//! Regular stacks of grains.

use conestep_math::DVec3;
use conestep_math::check::{Fault, bounded, not_negative, require};

/// A regular stack of grains, in level layers, with its rows along x.
///
/// By default it fills the group's region from the least corner of the box round that. A site is
/// left empty if its grain would stick out of the region, or overlap something.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Lattice {
    pub(crate) pattern: Pattern,
    pub(crate) gap: DVec3,
    /// The least corner, and the number of sites along each axis.
    #[doc(hidden)]
    pub block: Option<(DVec3, [u64; 3])>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pattern {
    Cubic,
    ClosePacked,
    RunningBond,
}

impl Lattice {
    /// The boxes round the grains, stacked straight along each axis.
    pub fn cubic() -> Self {
        Self { pattern: Pattern::Cubic, gap: DVec3::ZERO, block: None }
    }

    /// The balls round the grains, in hexagonal close packing.
    pub fn close_packed() -> Self {
        Self { pattern: Pattern::ClosePacked, ..Self::cubic() }
    }

    /// A wall of bricks. The top course and every second one below it are shifted by half a brick
    /// along x, and are one brick shorter, so that each brick that overhangs is held down.
    pub fn running_bond() -> Self {
        Self { pattern: Pattern::RunningBond, ..Self::cubic() }
    }

    /// Leaves this much space between neighbours along each axis, m.
    pub fn with_gap(self, gap: DVec3) -> Self {
        Self { gap, ..self }
    }

    /// Gives the stack its least corner, m, and its number of grains along each axis. It then needs no region.
    pub fn with_counts(self, corner: DVec3, counts: [u64; 3]) -> Self {
        Self { block: Some((corner, counts)), ..self }
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Fault> {
        self.gap.to_array().into_iter().try_for_each(|gap| not_negative("lattice", gap))?;
        let Some((corner, counts)) = self.block else { return Ok(()) };
        bounded("lattice", corner)?;
        require(!counts.contains(&0), "lattice", || {
            format!("has the counts {counts:?}; each must be 1 or more")
        })?;
        require(self.pattern != Pattern::RunningBond || counts[0] > 1, "lattice", || {
            "needs two or more bricks along x for a running bond".into()
        })
    }
}
