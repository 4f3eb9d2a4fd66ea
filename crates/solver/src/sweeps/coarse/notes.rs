//! What the coarse correction notes for each body of an island, and how that passes to and from the grid.

use std::collections::BTreeMap;

use conestep_math::DVec3;
use conestep_math::lanes::Real;
use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use serde::{Deserialize, Serialize};

use super::grid::{Corners, Grid};
use crate::sweeps::sharing::bodies::{OwnedBodies, SolverBody};

/// The places in a mark, after the node's position: the share by which its contacts' impulses grow; the
/// sum of their impulses times their errors; and the sum of their impulses on it.
pub(super) const SCALING: usize = 3;
pub(super) const WORK: usize = 4;
pub(super) const FORCE: usize = 5;

const NO_SLOT: u16 = u16::MAX;

/// Two more bodies for each body of the island. Those of walls and split nodes' copies have no scaling, and their
/// sums are never read. Lengths are in the grid's units, and masses in the unit mass.
pub(super) struct Notes<R> {
    pub(super) marks: OwnedBodies<R>,
    /// xx, yy, zz, yz, zx and xy.
    pub(super) stresses: OwnedBodies<R>,
    pub(super) node_count: u32,
    pub(super) periods: [R; 3],
    /// The mean over the nodes, 1/kg. In kilograms, the products would leave single precision for dust.
    pub(super) inverse_unit_mass: R,
    /// No pair of nodes has a smaller sum of inverse masses, 1/kg.
    pub(super) least_response: R,
}

/// Sums for the cells that some nodes lie in.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct CellSums {
    /// By cell, its place in the other lists.
    #[serde(skip)]
    slots: Vec<u16>,
    pub(super) cells: Vec<u32>,
    /// Each hat function times the work.
    pub(super) works: Vec<Corners>,
    /// The products of the hat functions' effects on the nodes, over the masses.
    pub(super) blocks: Vec<Block>,
}

/// One cell's part of the matrix. Each of its rows fills a cache line.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[repr(align(64))]
pub(super) struct Block(pub(super) [Corners; 8]);

#[inline(always)]
pub(super) fn position<R: Real>(mark: &SolverBody<R>) -> DVec3 {
    DVec3::new(mark.0[0].to_f64(), mark.0[1].to_f64(), mark.0[2].to_f64())
}

impl CellSums {
    /// Some sums added up, only to be read.
    pub(super) fn merged(parts: &[&Self]) -> Self {
        let mut sums: BTreeMap<u32, (Corners, Block)> = BTreeMap::new();
        for part in parts {
            for (slot, (&cell, works)) in part.cells.iter().zip(&part.works).enumerate() {
                let (sum, block) = sums.entry(cell).or_default();
                add_scaled(sum, works, 1.0);
                (block.0.iter_mut())
                    .zip(part.blocks.get(slot).into_iter().flat_map(|block| &block.0))
                    .for_each(|(sum, body)| add_scaled(sum, body, 1.0));
            }
        }
        let has_blocks = parts.iter().any(|part| !part.blocks.is_empty());
        let blocks = sums.values().filter(|_| has_blocks).map(|sums| sums.1).collect();
        Self {
            slots: Vec::new(),
            cells: sums.keys().copied().collect(),
            works: sums.values().map(|it| it.0).collect(),
            blocks,
        }
    }

    pub(super) fn clear(&mut self, grid: &Grid) {
        self.slots.resize(grid.cell_count(), NO_SLOT);
        self.works.fill([0.0; 8]);
        self.blocks.clear();
    }

    /// Adds a node's work; and its effect, if its stress and its inverse mass are given.
    #[inline(always)]
    pub(super) fn add<S: Simd, R: Real>(
        &mut self,
        simd: S,
        grid: &Grid,
        mark: &SolverBody<R>,
        load: Option<(&SolverBody<R>, f64)>,
    ) {
        let place = grid.place(position(mark));
        if self.slots[place.cell] == NO_SLOT {
            self.slots[place.cell] = self.cells.len() as u16;
            self.cells.push(place.cell as u32);
            self.works.push([0.0; 8]);
        }
        let (slot, hats, work) = (self.slots[place.cell] as usize, place.hats(), mark.0[WORK].to_f64());
        add_scaled(&mut self.works[slot], &hats, work);
        let Some((stress, inverse_mass)) = load else { return };
        if self.blocks.len() <= slot {
            self.blocks.resize(self.cells.len(), Block::default());
        }
        // Scaling by a smooth α changes a node's net impulse by α × force + stress × gradient of α.
        const STRESS: [[usize; 3]; 3] = [[0, 5, 4], [5, 1, 3], [4, 3, 2]];
        // Left to itself, the compiler makes vectors across the block's bodies, which is several times slower.
        let (slopes, mut effects) = (grid.slopes(place), [f64x8::load_array(simd, hats); 3]);
        for (axis, effect) in effects.iter_mut().enumerate() {
            *effect *= mark.0[FORCE + axis].to_f64();
            for (slope, entry) in slopes.iter().zip(STRESS[axis]) {
                *effect += f64x8::load_array(simd, *slope) * stress.0[entry].to_f64();
            }
        }
        let [x, y, z] = effects;
        let weights =
            [(x * inverse_mass).to_array(), (y * inverse_mass).to_array(), (z * inverse_mass).to_array()];
        for (corner, body) in self.blocks[slot].0.iter_mut().enumerate() {
            let change = x * weights[0][corner] + y * weights[1][corner] + z * weights[2][corner];
            *body = (f64x8::load_array(simd, *body) + change).to_array();
        }
    }
}

#[inline(always)]
fn add_scaled(sums: &mut Corners, values: &Corners, factor: f64) {
    for corner in 0..8 {
        sums[corner] += factor * values[corner];
    }
}

/// The value at a node, from those at the corners of each cell.
#[inline(always)]
pub(super) fn interpolate<R: Real>(grid: &Grid, values: &[Corners], mark: &SolverBody<R>) -> R {
    let place = grid.place(position(mark));
    let mut terms = place.hats();
    for (term, value) in terms.iter_mut().zip(&values[place.cell]) {
        *term *= value;
    }
    let [a, b, c, d, e, f, g, h] = terms;
    R::nearest(((a + e) + (c + g)) + ((b + f) + (d + h)))
}
