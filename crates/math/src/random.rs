//! Random numbers that are a pure function of a seed and a path of counters.

use glam::DVec3;

/// A counter-based generator: any draw can be made alone, in any order, on any thread.
///
/// It is written here, on the SplitMix64 mixing function, because stored scenes rely on its exact
/// output, and generator crates are free to change theirs. It is not for cryptography.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RandomStream(u64);

impl RandomStream {
    /// The root stream of a seed.
    pub fn new(seed: u64) -> Self {
        Self(0).branch(seed)
    }

    /// The independent stream with this number.
    #[inline]
    #[must_use]
    pub fn branch(self, counter: u64) -> Self {
        Self(self.bits(counter))
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(self, counter: u64) -> u64 {
        let mut bits = self.0.wrapping_add(counter.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    }

    /// A number from 0 up to, but without, 1.
    #[inline]
    pub fn uniform(self, counter: u64) -> f64 {
        (self.bits(counter) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A point of the cube from -1 to 1.
    #[inline]
    pub fn in_cube(self, counter: u64) -> DVec3 {
        let stream = self.branch(counter);
        DVec3::new(stream.uniform(0), stream.uniform(1), stream.uniform(2)) * 2.0 - 1.0
    }
}
