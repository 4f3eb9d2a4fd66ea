//! What the hat functions do to the hubs.
//!
//! A hub reaches over many cells, so its contacts are summed one by one. Its turning is left out.
#![allow(unsafe_code)]

use std::collections::BTreeMap;

use conestep_math::DVec3;
use conestep_math::lanes::Real;
use serde::{Deserialize, Serialize};

use super::grid::Grid;
use super::notes::{self, Notes};
use crate::across::Key;
use crate::sweeps::hub_copies::Hub;
use crate::sweeps::junction::Junction;
use crate::sweeps::rows::SharedRows;
use crate::sweeps::tile::Tile;

/// A hub's inverse mass, and what each point's hat function does to its momentum.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(in crate::sweeps) struct HubEffect {
    /// If it is a seam. The rest is then that of one rank's share.
    key: Option<Key>,
    pub(super) inverse_mass: f64,
    pub(super) by_point: BTreeMap<u32, DVec3>,
}

/// The effects that two sets of ranks have found.
pub(super) fn merged((mut effects, others): (Vec<HubEffect>, Vec<HubEffect>)) -> Vec<HubEffect> {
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
pub(in crate::sweeps) struct HubSums<'a, R> {
    grid: &'a Grid,
    notes: &'a Notes<R>,
    hubs: &'a [Hub],
    rows: SharedRows<'a, R>,
    hub_of_copy: BTreeMap<u32, usize>,
    /// By hub and cell, for each of the cell's corners.
    by_cell: BTreeMap<(usize, usize), [DVec3; 8]>,
}

impl<'a, R: Real> HubSums<'a, R> {
    /// # Safety
    /// The notes are as many as `rows`, and no other thread uses either while the sums live.
    pub(super) unsafe fn new(
        grid: &'a Grid,
        notes: &'a Notes<R>,
        hubs: &'a [Hub],
        rows: SharedRows<'a, R>,
    ) -> Self {
        let copies = |(number, hub): (usize, &'a Hub)| hub.copies.iter().map(move |&copy| (copy, number));
        let hub_of_copy = hubs.iter().enumerate().flat_map(copies).collect();
        Self { grid, notes, hubs, rows, hub_of_copy, by_cell: BTreeMap::new() }
    }

    /// In the unit mass.
    fn inverse_mass(&self, row: u32) -> f64 {
        assert!((row as usize) < self.rows.len());
        // SAFETY: the row was just checked, and the maker of `self` promised that no other thread uses it.
        unsafe { self.rows.row(row) }.inverse_mass().to_f64() / self.notes.inverse_unit_mass.to_f64()
    }

    /// Adds a tile's contacts between hubs and other nodes.
    pub(in crate::sweeps) fn add<const W: usize>(&mut self, tile: &Tile<R, W>) {
        if tile.private.hub_contacts.is_empty() {
            return;
        }
        for batch in &tile.batches {
            for (lane, &[first, second]) in batch.rows.iter().enumerate() {
                let (node, copy, sign) =
                    if first < second { (first, second, 1.0) } else { (second, first, -1.0) };
                if node >= self.notes.node_count || copy < self.notes.node_count {
                    continue;
                }
                let Some(&hub) = self.hub_of_copy.get(&copy) else { continue };
                let speeds = DVec3::from_array(batch.impulse.each_ref().map(|axis| axis[lane].to_f64()));
                let impulse = speeds * sign / (self.inverse_mass(first) + self.inverse_mass(second));
                // SAFETY: every node has a mark, and the maker of `self` promised that no other thread uses it.
                let place = self.grid.place(notes::position(unsafe { self.notes.marks.share().row(node) }));
                let sums = self.by_cell.entry((hub, place.cell)).or_default();
                sums.iter_mut().zip(place.hats()).for_each(|(sum, hat)| *sum += hat * impulse);
            }
        }
    }

    pub(in crate::sweeps) fn effects(self, junction: &Junction) -> Vec<HubEffect> {
        let start =
            |hub: &Hub| HubEffect { inverse_mass: self.inverse_mass(hub.row), ..HubEffect::default() };
        let mut effects: Vec<HubEffect> = self.hubs.iter().map(start).collect();
        for (&(row, _), key) in
            junction.homes.iter().zip(junction.seams.iter().flat_map(|seams| seams.keys()))
        {
            if let Ok(hub) = self.hubs.binary_search_by_key(&row, |hub| hub.row) {
                effects[hub].key = Some(key);
            }
        }
        for ((hub, cell), sums) in self.by_cell {
            for (point, sum) in self.grid.corners(cell).into_iter().zip(sums) {
                *effects[hub].by_point.entry(point).or_default() += sum;
            }
        }
        effects
    }
}
