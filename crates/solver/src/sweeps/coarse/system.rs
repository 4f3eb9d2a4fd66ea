//! The grid's own equations: which scaling at each of its points lowers the objective most.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::grid::{Corners, Grid};
use super::notes::CellSums;
use super::split_nodes::SplitNodeEffect;
use crate::factor::{Factors, Pattern};
use crate::tuning::coarse::{DAMPING, LIMITS};

/// The factorised matrix.
pub(super) struct System {
    factors: Factors,
    diagonal: Vec<f64>,
}

/// The scaling at the corners of each cell.
#[derive(Serialize, Deserialize)]
pub(super) struct Solution {
    pub(super) scalings: Vec<Corners>,
    /// How fast the objective starts to fall along the scalings as they are limited, in the unit mass times m²/s².
    pub(super) slope: f64,
    /// The root mean square of the scalings, weighted by the loads.
    pub(super) size: f64,
}

impl System {
    /// Gives nothing if no contact carries load.
    pub(super) fn new(grid: &Grid, bands: &[&CellSums], split_nodes: &[SplitNodeEffect]) -> Option<Self> {
        let mut blocks: BTreeMap<u32, [Corners; 8]> = BTreeMap::new();
        for (&cell, block) in bands.iter().flat_map(|band| band.cells.iter().zip(&band.blocks)) {
            let sums = blocks.entry(cell).or_default().as_flattened_mut();
            sums.iter_mut().zip(block.0.as_flattened()).for_each(|(sum, value)| *sum += value);
        }
        let cells = blocks.keys().map(|&cell| grid.corners(cell as usize).to_vec());
        let lists: Vec<Vec<u32>> = cells
            .chain(split_nodes.iter().map(|split_node| split_node.by_point.keys().copied().collect()))
            .collect();
        let squares: Vec<[&[u32]; 2]> = lists.iter().map(|points| [&points[..]; 2]).collect();
        let mut factors = Factors::new(Pattern::new(grid.point_count(), &squares, None), usize::MAX).ok()?;
        let mut diagonal = vec![0.0; grid.point_count()];
        let mut add = |row: u32, column: u32, value: f64| {
            factors.add(row as usize, &[column], &[value]);
            diagonal[row as usize] += if row == column { value } else { 0.0 };
        };
        for (block, points) in blocks.values().zip(&lists) {
            for (values, &row) in block.iter().zip(points) {
                values.iter().zip(points).for_each(|(&value, &column)| add(row, column, value));
            }
        }
        for SplitNodeEffect { inverse_mass, by_point, .. } in split_nodes {
            for (&row, effect) in by_point {
                by_point
                    .iter()
                    .for_each(|(&column, &other)| add(row, column, inverse_mass * effect.dot(other)));
            }
        }
        let largest = diagonal.iter().copied().fold(0.0, f64::max);
        if !largest.is_normal() {
            return None;
        }
        for (point, value) in (0..).zip(&diagonal) {
            factors.add(point as usize, &[point], &[DAMPING[0] * value + DAMPING[1] * largest]);
        }
        factors.factorise(true);
        Some(Self { factors, diagonal })
    }

    /// Gives nothing if the numbers overflow.
    pub(super) fn solve(&self, grid: &Grid, bands: &[&CellSums]) -> Option<Solution> {
        let mut descent = vec![0.0; grid.point_count()];
        for (&cell, works) in bands.iter().flat_map(|band| band.cells.iter().zip(&band.works)) {
            for (point, work) in grid.corners(cell as usize).into_iter().zip(works) {
                descent[point as usize] -= work;
            }
        }
        let mut scalings = descent.clone();
        self.factors.solve(&mut scalings);
        let is_finite = scalings.iter().all(|scaling| scaling.is_finite());
        scalings.iter_mut().for_each(|scaling| *scaling = scaling.clamp(LIMITS[0], LIMITS[1]));
        let squares: f64 =
            scalings.iter().zip(&self.diagonal).map(|(scaling, load)| load * scaling * scaling).sum();
        let size = (squares / self.diagonal.iter().sum::<f64>()).sqrt();
        let of_cell = |cell| grid.corners(cell).map(|point| scalings[point as usize]);
        is_finite.then(|| Solution {
            scalings: (0..grid.cell_count()).map(of_cell).collect(),
            slope: descent.iter().zip(&scalings).map(|(a, b)| a * b).sum(),
            size,
        })
    }
}
