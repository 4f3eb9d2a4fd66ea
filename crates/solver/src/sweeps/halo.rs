//! Where the sweeps of a spanning island meet those of the other ranks. For any other island it does nothing.
#![allow(unsafe_code)]

use conestep_math::lanes::Real;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::packing::layout::Packing;
use super::sharing::bodies::{SharedBodies, SolverBody};
use super::splitting::copies::SplitNode;
use crate::across::Interface;

pub(crate) struct HaloExchange<'a> {
    pub(crate) interface: Option<&'a Interface>,
    /// Each interface node's body, and those of its copies if it is a split node.
    pub(crate) homes: Vec<(u32, &'a [u32])>,
}

impl<'a> HaloExchange<'a> {
    /// The `split_nodes` are in the order of their bodies.
    pub(crate) fn new(packing: &Packing<'a>, split_nodes: &'a [SplitNode]) -> Self {
        let home = |node: usize| {
            let body = packing.bodies_by_node[node];
            (
                body,
                split_nodes
                    .binary_search_by_key(&body, |split_node| split_node.body)
                    .map_or(&[][..], |split_node| &split_nodes[split_node].copies),
            )
        };
        Self {
            interface: packing.interface,
            homes: packing.interface.iter().flat_map(|it| it.nodes()).map(home).collect(),
        }
    }

    /// Combines a value with those of the other ranks.
    pub(crate) fn total<T: Serialize + DeserializeOwned>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        match self.interface {
            Some(interface) => interface.team().reduce(value, combine),
            None => value,
        }
    }

    /// Gives each interface node its mean motion over the ranks.
    ///
    /// # Safety
    /// No other thread uses `bodies` meanwhile, and they are the bodies that the homes were found for.
    pub(crate) unsafe fn level<R: Real>(&self, bodies: SharedBodies<R>) {
        let Some(interface) = self.interface else { return };
        // SAFETY: the caller's promise.
        let body = |index: u32| unsafe { bodies.body(index) };
        let read = |&(own, copies): &(u32, &[u32])| {
            let body = if copies.is_empty() {
                *body(own)
            } else {
                SolverBody::mean(copies.iter().map(|&it| *body(it)))
            };
            body.motion().map(R::nearest)
        };
        let mut motions: Vec<[R; 6]> = self.homes.iter().map(read).collect();
        interface.average(&mut motions);
        for ((own, copies), motion) in self.homes.iter().zip(motions) {
            let targets = if copies.is_empty() { std::slice::from_ref(own) } else { copies };
            targets.iter().for_each(|&target| body(target).set_motion(&motion.map(R::to_f64)));
        }
    }
}
