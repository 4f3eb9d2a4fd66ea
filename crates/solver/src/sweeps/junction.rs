//! Where the sweeps of a spanning island meet those of the other ranks. For any other island it does nothing.
#![allow(unsafe_code)]

use conestep_math::lanes::Real;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::hub_copies::Hub;
use super::layout::Source;
use super::rows::{Row, SharedRows};
use crate::across::Seams;

pub(super) struct Junction<'a> {
    pub(super) seams: Option<&'a Seams>,
    /// Each seam's row, and those of its copies if it is a hub.
    pub(super) homes: Vec<(u32, &'a [u32])>,
}

impl<'a> Junction<'a> {
    /// The `hubs` are in the order of their rows.
    pub(super) fn new(source: Source<'a>, hubs: &'a [Hub]) -> Self {
        let home = |node: usize| {
            let row = source.islands.ranks[node];
            (row, hubs.binary_search_by_key(&row, |hub| hub.row).map_or(&[][..], |hub| &hubs[hub].copies))
        };
        Self { seams: source.seams, homes: source.seams.iter().flat_map(|it| it.nodes()).map(home).collect() }
    }

    /// Combines a value with those of the other ranks.
    pub(super) fn total<T: Serialize + DeserializeOwned>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        match self.seams {
            Some(seams) => seams.team().reduce(value, combine),
            None => value,
        }
    }

    /// Gives each seam its mean motion over the ranks.
    ///
    /// # Safety
    /// No other thread uses `rows` meanwhile, and they are the rows that the homes were found for.
    pub(super) unsafe fn level<R: Real>(&self, rows: SharedRows<R>) {
        let Some(seams) = self.seams else { return };
        // SAFETY: the caller's promise.
        let row = |index: u32| unsafe { rows.row(index) };
        let read = |&(own, copies): &(u32, &[u32])| {
            let row =
                if copies.is_empty() { *row(own) } else { Row::mean(copies.iter().map(|&it| *row(it))) };
            row.motion().map(R::nearest)
        };
        let mut motions: Vec<[R; 6]> = self.homes.iter().map(read).collect();
        seams.average(&mut motions);
        for ((own, copies), motion) in self.homes.iter().zip(motions) {
            let targets = if copies.is_empty() { std::slice::from_ref(own) } else { copies };
            targets.iter().for_each(|&target| row(target).set_motion(&motion.map(R::to_f64)));
        }
    }
}
