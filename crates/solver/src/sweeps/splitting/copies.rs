//! Keeps the copies of each [split node](super::choice) together while an island is swept.
#![allow(unsafe_code)]

use conestep_math::lanes::Real;

use crate::sweeps::sharing::bodies::{SharedBodies, SolverBody};

/// A split node's own body, which the sweeps leave alone, and the bodies of its copies.
#[derive(Debug)]
pub(crate) struct SplitNode {
    pub(crate) body: u32,
    pub(crate) copies: Vec<u32>,
}

/// The split nodes of an island, each with the mean of its copies after the last sweep.
pub(crate) struct SplitNodes<'a, R> {
    pub(crate) split_nodes: &'a [SplitNode],
    means: Vec<SolverBody<R>>,
}

impl<'a, R: Real> SplitNodes<'a, R> {
    pub(crate) fn new(split_nodes: &'a [SplitNode]) -> Self {
        Self { split_nodes, means: vec![SolverBody::default(); split_nodes.len()] }
    }

    /// The mean of each split node's copies.
    ///
    /// # Safety
    /// As for [`Self::average`].
    pub(crate) unsafe fn present_means(&self, bodies: SharedBodies<R>) -> Vec<SolverBody<R>> {
        let mean = |split_node: &SplitNode| {
            // SAFETY: the caller's promise.
            SolverBody::mean(split_node.copies.iter().map(|&copy| *unsafe { bodies.body(copy) }))
        };
        self.split_nodes.iter().map(mean).collect()
    }

    /// Sets each split node's copies to their mean, and [reflects](SolverBody::reflect) its earlier mean.
    ///
    /// # Safety
    /// As for [`Self::average`].
    pub(crate) unsafe fn level_and_reflect(&mut self, bodies: SharedBodies<R>) {
        for (SplitNode { copies, .. }, earlier) in self.split_nodes.iter().zip(&mut self.means) {
            // SAFETY: the caller's promise.
            let mean = SolverBody::mean(copies.iter().map(|&copy| *unsafe { bodies.body(copy) }));
            earlier.reflect(&mean);
            for &copy in copies {
                // SAFETY: the caller's promise.
                *unsafe { bodies.body(copy) } = mean;
            }
        }
    }

    /// Sets each split node's copies to their mean, moved on by `carry` times its last change.
    ///
    /// # Safety
    /// No other thread uses `bodies` meanwhile, and they are the bodies that the split nodes were laid out in.
    pub(crate) unsafe fn average(&mut self, bodies: SharedBodies<R>, carry: R) {
        for (SplitNode { copies, .. }, earlier) in self.split_nodes.iter().zip(&mut self.means) {
            // SAFETY: the caller's promise.
            let mut mean = SolverBody::mean(copies.iter().map(|&copy| *unsafe { bodies.body(copy) }));
            mean.carry_on(earlier, carry);
            for &copy in copies {
                // SAFETY: the caller's promise.
                *unsafe { bodies.body(copy) } = mean;
            }
        }
    }
}
