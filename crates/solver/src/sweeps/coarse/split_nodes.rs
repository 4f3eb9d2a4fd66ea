//! What the hat functions do to the split nodes.
//!
//! A split node reaches over many cells, so its contacts are summed one by one. Its turning is left out.
#![allow(unsafe_code)]

use std::collections::BTreeMap;

use conestep_math::DVec3;
use conestep_math::lanes::Real;
use serde::{Deserialize, Serialize};

use super::grid::Grid;
use super::notes::{self, Notes};
use crate::across::Key;
use crate::sweeps::halo::HaloExchange;
use crate::sweeps::packing::tile::Tile;
use crate::sweeps::sharing::bodies::SharedBodies;
use crate::sweeps::splitting::copies::SplitNode;

/// A split node's inverse mass, and what each point's hat function does to its momentum.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct SplitNodeEffect {
    /// If it is a seam. The rest is then that of one rank's share.
    key: Option<Key>,
    pub(super) inverse_mass: f64,
    pub(super) by_point: BTreeMap<u32, DVec3>,
}

/// The effects that two sets of ranks have found.
pub(super) fn merged(
    (mut effects, others): (Vec<SplitNodeEffect>, Vec<SplitNodeEffect>),
) -> Vec<SplitNodeEffect> {
    for other in others {
        let Some(same) = effects.iter_mut().find(|it| it.key.is_some() && it.key == other.key) else {
            effects.push(other);
            continue;
        };
        same.inverse_mass = (same.inverse_mass.recip() + other.inverse_mass.recip()).recip();
        other
            .by_point
            .into_iter()
            .for_each(|(point, effect)| *same.by_point.entry(point).or_default() += effect);
    }
    effects
}

/// The effects, while the tiles are being added.
pub(crate) struct SplitNodeSums<'a, R> {
    grid: &'a Grid,
    notes: &'a Notes<R>,
    split_nodes: &'a [SplitNode],
    bodies: SharedBodies<'a, R>,
    split_node_of_copy: BTreeMap<u32, usize>,
    /// By split node and cell, for each of the cell's corners.
    by_cell: BTreeMap<(usize, usize), [DVec3; 8]>,
}

impl<'a, R: Real> SplitNodeSums<'a, R> {
    /// # Safety
    /// The notes are as many as `bodies`, and no other thread uses either while the sums live.
    pub(super) unsafe fn new(
        grid: &'a Grid,
        notes: &'a Notes<R>,
        split_nodes: &'a [SplitNode],
        bodies: SharedBodies<'a, R>,
    ) -> Self {
        let copies = |(number, split_node): (usize, &'a SplitNode)| {
            split_node.copies.iter().map(move |&copy| (copy, number))
        };
        let split_node_of_copy = split_nodes.iter().enumerate().flat_map(copies).collect();
        Self { grid, notes, split_nodes, bodies, split_node_of_copy, by_cell: BTreeMap::new() }
    }

    /// In the unit mass.
    fn inverse_mass(&self, body: u32) -> f64 {
        assert!((body as usize) < self.bodies.len());
        // SAFETY: the body was just checked, and the maker of `self` promised that no other thread uses it.
        unsafe { self.bodies.body(body) }.inverse_mass().to_f64() / self.notes.inverse_unit_mass.to_f64()
    }

    /// Adds a tile's contacts between split nodes and other nodes.
    pub(crate) fn add<const W: usize>(&mut self, tile: &Tile<R, W>) {
        if tile.private.split_node_contacts.is_empty() {
            return;
        }
        for batch in &tile.batches {
            for lane in 0..W {
                let [first, second] = batch.sides(lane);
                let (node, copy, sign) =
                    if first < second { (first, second, 1.0) } else { (second, first, -1.0) };
                if node >= self.notes.node_count || copy < self.notes.node_count {
                    continue;
                }
                let Some(&split_node) = self.split_node_of_copy.get(&copy) else { continue };
                let speeds = DVec3::from_array(batch.impulse.each_ref().map(|axis| axis[lane].to_f64()));
                let impulse = speeds * sign / (self.inverse_mass(first) + self.inverse_mass(second));
                // SAFETY: every node has a mark, and the maker of `self` promised that no other thread uses it.
                let place = self.grid.place(notes::position(unsafe { self.notes.marks.share().body(node) }));
                let sums = self.by_cell.entry((split_node, place.cell)).or_default();
                sums.iter_mut().zip(place.hats()).for_each(|(sum, hat)| *sum += hat * impulse);
            }
        }
    }

    pub(crate) fn effects(self, exchange: &HaloExchange) -> Vec<SplitNodeEffect> {
        let start = |split_node: &SplitNode| SplitNodeEffect {
            inverse_mass: self.inverse_mass(split_node.body),
            ..SplitNodeEffect::default()
        };
        let mut effects: Vec<SplitNodeEffect> = self.split_nodes.iter().map(start).collect();
        for (&(body, _), key) in
            exchange.homes.iter().zip(exchange.interface.iter().flat_map(|interface| interface.keys()))
        {
            if let Ok(split_node) = self.split_nodes.binary_search_by_key(&body, |split_node| split_node.body)
            {
                effects[split_node].key = Some(key);
            }
        }
        for ((split_node, cell), sums) in self.by_cell {
            for (point, sum) in self.grid.corners(cell).into_iter().zip(sums) {
                *effects[split_node].by_point.entry(point).or_default() += sum;
            }
        }
        effects
    }
}
