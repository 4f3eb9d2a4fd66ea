//! Keeps the copies of each [hub](super::hubs) together while an island is swept.
#![allow(unsafe_code)]

use conestep_math::lanes::Real;

use super::rows::{Row, SharedRows};

/// A hub's own row, which the sweeps leave alone, and the rows of its copies.
#[derive(Debug)]
pub(super) struct Hub {
    pub(super) row: u32,
    pub(super) copies: Vec<u32>,
}

/// The hubs of an island, each with the mean of its copies after the last sweep.
pub(super) struct SplitHubs<'a, R> {
    pub(super) hubs: &'a [Hub],
    means: Vec<Row<R>>,
}

impl<'a, R: Real> SplitHubs<'a, R> {
    pub(super) fn new(hubs: &'a [Hub]) -> Self {
        Self { hubs, means: vec![Row::default(); hubs.len()] }
    }

    /// The mean of each hub's copies.
    ///
    /// # Safety
    /// As for [`Self::average`].
    pub(super) unsafe fn present_means(&self, rows: SharedRows<R>) -> Vec<Row<R>> {
        // SAFETY: the caller's promise.
        let mean = |hub: &Hub| Row::mean(hub.copies.iter().map(|&copy| *unsafe { rows.row(copy) }));
        self.hubs.iter().map(mean).collect()
    }

    /// Sets each hub's copies to their mean, and [reflects](Row::reflect) its earlier mean.
    ///
    /// # Safety
    /// As for [`Self::average`].
    pub(super) unsafe fn level_and_reflect(&mut self, rows: SharedRows<R>) {
        for (Hub { copies, .. }, earlier) in self.hubs.iter().zip(&mut self.means) {
            // SAFETY: the caller's promise.
            let mean = Row::mean(copies.iter().map(|&copy| *unsafe { rows.row(copy) }));
            earlier.reflect(&mean);
            for &copy in copies {
                // SAFETY: the caller's promise.
                *unsafe { rows.row(copy) } = mean;
            }
        }
    }

    /// Sets each hub's copies to their mean, moved on by `carry` times its last change.
    ///
    /// # Safety
    /// No other thread uses `rows` meanwhile, and they are the rows that the hubs were laid out in.
    pub(super) unsafe fn average(&mut self, rows: SharedRows<R>, carry: R) {
        for (Hub { copies, .. }, earlier) in self.hubs.iter().zip(&mut self.means) {
            // SAFETY: the caller's promise.
            let mut mean = Row::mean(copies.iter().map(|&copy| *unsafe { rows.row(copy) }));
            mean.carry_on(earlier, carry);
            for &copy in copies {
                // SAFETY: the caller's promise.
                *unsafe { rows.row(copy) } = mean;
            }
        }
    }
}
