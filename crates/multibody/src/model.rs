//! What never changes while a world runs, as plain data that any backend can use.

use conestep_collision::Periodicity;
use conestep_math::DVec3;

use crate::stabilisation::Recovery;
use crate::{Load, Sink};

/// A named body, or a group of grains. The named bodies come first, each at the index of its id.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) material: usize,
    pub(crate) tracked: bool,
}

/// The friction coefficient of each pair of materials.
#[derive(Clone, Debug)]
pub(crate) struct Frictions {
    count: usize,
    table: Vec<f64>,
    /// The coefficient, if all pairs have the same.
    uniform: Option<f64>,
}

impl Frictions {
    pub(crate) fn new(count: usize, of_pair: impl Fn(usize, usize) -> f64) -> Self {
        let table: Vec<f64> = (0..count * count).map(|entry| of_pair(entry / count, entry % count)).collect();
        let uniform = table.first().copied().filter(|&first| table.iter().all(|&other| other == first));
        Self { count, table, uniform }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Model {
    /// Seconds.
    pub(crate) step: f64,
    /// m/s².
    pub(crate) gravity: DVec3,
    pub(crate) periodicity: Periodicity,
    pub(crate) recovery: Recovery,
    pub(crate) frictions: Frictions,
    pub(crate) groups: Vec<Group>,
    pub(crate) named_bodies: usize,
    pub(crate) loads: Vec<Load>,
    pub(crate) sinks: Vec<Sink>,
}

impl Model {
    /// The friction between two groups, which are only looked up if it depends on them.
    #[inline]
    pub(crate) fn friction(&self, groups: impl FnOnce() -> [u32; 2]) -> f64 {
        self.frictions.uniform.unwrap_or_else(|| {
            let [a, b] = groups().map(|group| self.groups[group as usize].material);
            self.frictions.table[a * self.frictions.count + b]
        })
    }

    /// How far gravity moves a body from rest in one step, m.
    pub(crate) fn fall(&self) -> f64 {
        self.gravity.length() * self.step * self.step
    }
}
