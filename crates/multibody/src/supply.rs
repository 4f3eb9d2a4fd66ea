//! What the description of a group of grains came to.

use crate::Region;

/// All the grains of a group: those that are there at the start, and those still to be fed.
#[derive(Clone, Debug)]
pub struct Supply {
    pub(crate) count: u64,
    pub(crate) mass: f64,
    pub(crate) radii: [f64; 2],
    pub(crate) sizes: [f64; 2],
    pub(crate) region: Option<Region>,
    pub(crate) sieve_error: Option<f64>,
    pub(crate) empty_sites: u64,
    pub(crate) feed_time: f64,
    pub(crate) doubts: Vec<String>,
}

impl Supply {
    /// How many there are.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Their mass, kg.
    pub fn mass(&self) -> f64 {
        self.mass
    }

    /// The least and the greatest [radius](crate::Sizes) that one may have, m.
    pub fn radii(&self) -> [f64; 2] {
        self.radii
    }

    /// The least and the greatest diameter of the ball of equal volume, m.
    pub fn sizes(&self) -> [f64; 2] {
        self.sizes
    }

    /// Where they appear.
    pub fn region(&self) -> Option<&Region> {
        self.region.as_ref()
    }

    /// The most by which they miss their sieve curve or log-normal law at any sieve, as a share of their mass.
    pub fn sieve_error(&self) -> Option<f64> {
        self.sieve_error
    }

    /// How many sites of a lattice with counts were left empty, because something was in the way.
    pub fn empty_sites(&self) -> u64 {
        self.empty_sites
    }

    /// In words, each closed surface in their region that could be either a vessel or a solid, and what it was taken for.
    pub fn doubts(&self) -> &[String] {
        &self.doubts
    }

    /// How long a feed that is never blocked takes to pour them all, s. It is zero without a feed.
    pub fn feed_time(&self) -> f64 {
        self.feed_time
    }
}
