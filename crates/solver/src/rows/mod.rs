//! Any problem as rows of a matrix, in double precision: what `newton`, `apgd` and every method on
//! an explicit matrix work on.
//!
//! Velocities are `W × impulses + free`. In the local form the rows R are those of W itself. In the
//! global form they are Jacobians, and W = R M⁻¹ Rᵀ is never formed. Rows come in blocks, each under
//! one [`Law`].

mod bodies;
mod joints;
mod law;
mod mass;
mod progress;
pub(crate) mod small;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use bodies::{ContactRows, Island, IslandAnswer};
pub(crate) use law::{EUCLIDEAN, Law, MAX_DISCS, Weights};
pub(crate) use mass::Mass;
pub(crate) use progress::{Progress, Test};
use small::{MAX_WIDTH, Square, Vector, ZERO, add_times, dot};

use crate::SparseMatrix;

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub(crate) law: Law,
    pub(crate) rows: Range<usize>,
    columns: Range<usize>,
    /// Where its values start. They go row by row, one for each of its columns.
    values: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RowSystem {
    pub(crate) blocks: Vec<Block>,
    /// Rising within each block.
    columns: Vec<u32>,
    values: Vec<f64>,
    /// The velocities under no impulses.
    pub(crate) free: Vec<f64>,
    /// Absent in the local form.
    pub(crate) mass: Option<Arc<Mass>>,
}

impl RowSystem {
    /// The rows of a matrix, with free velocities of zero.
    pub(crate) fn of_matrix(matrix: &SparseMatrix, laws: impl Iterator<Item = Law>) -> Self {
        let mut system = Self::default();
        for law in laws {
            let first = system.len();
            let entries = matrix.band(first..first + law.width());
            let mut columns: Vec<u32> = entries.iter().map(|entry| entry.1).collect();
            columns.sort_unstable();
            columns.dedup();
            let values = system.add_block(law, &columns);
            for &(row, column, value) in entries {
                values[(row as usize - first) * columns.len() + columns.partition_point(|&it| it < column)] =
                    value;
            }
        }
        system
    }

    /// Adds a block of zeros, and lends its values.
    fn add_block(&mut self, law: Law, columns: &[u32]) -> &mut [f64] {
        let (rows, values) = (self.len()..self.len() + law.width(), self.values.len());
        self.values.resize(values + rows.len() * columns.len(), 0.0);
        self.free.resize(rows.end, 0.0);
        self.blocks.push(Block {
            law,
            rows,
            columns: self.columns.len()..self.columns.len() + columns.len(),
            values,
        });
        self.columns.extend(columns);
        &mut self.values[values..]
    }

    /// The number of rows.
    pub(crate) fn len(&self) -> usize {
        self.free.len()
    }

    #[inline]
    pub(crate) fn columns(&self, block: &Block) -> &[u32] {
        &self.columns[block.columns.clone()]
    }

    /// The values of one of a block's rows, counted from its first.
    #[inline]
    pub(crate) fn row(&self, block: &Block, row: usize) -> &[f64] {
        &self.values[block.values + row * block.columns.len()..][..block.columns.len()]
    }

    /// A block's rows times a vector.
    #[inline]
    pub(crate) fn gather(&self, block: &Block, state: &[f64]) -> Vector {
        let mut product = ZERO;
        for (row, product) in product[..block.rows.len()].iter_mut().enumerate() {
            let terms = self.row(block, row).iter().zip(self.columns(block));
            *product = terms.map(|(value, &column)| value * state[column as usize]).sum();
        }
        product
    }

    /// The momenta that a block's impulse gives, in the global form.
    #[inline]
    pub(crate) fn spread(&self, block: &Block, impulse: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        let (values, count) = (&self.values[block.values..], block.columns.len());
        let impulse = &impulse[..block.rows.len()];
        self.columns(block).iter().enumerate().map(move |(place, &column)| {
            (
                column as usize,
                impulse.iter().enumerate().map(|(row, it)| it * values[row * count + place]).sum(),
            )
        })
    }

    /// Rᵀ × impulses.
    pub(crate) fn momenta(&self, impulses: &[f64], mass: &Mass) -> Vec<f64> {
        let mut momenta = vec![0.0; mass.size()];
        for block in &self.blocks {
            let impulse = &impulses[block.rows.clone()];
            if impulse.iter().any(|&part| part != 0.0) {
                self.spread(block, impulse).for_each(|(column, momentum)| momenta[column] += momentum);
            }
        }
        momenta
    }

    /// What the rows act on: the change of the bodies' velocities, or in the local form the impulses.
    pub(crate) fn state(&self, impulses: &[f64]) -> Vec<f64> {
        self.mass.as_ref().map_or_else(|| impulses.to_vec(), |mass| mass.divide(self.momenta(impulses, mass)))
    }

    /// Brings a state up to date with a change of one block's impulse.
    pub(crate) fn push(&self, block: &Block, change: &[f64], state: &mut [f64]) {
        match &self.mass {
            Some(mass) => mass.push(self.spread(block, change), state),
            None => add_times(&mut state[block.rows.clone()], 1.0, change),
        }
    }

    /// R × state.
    pub(crate) fn times(&self, state: &[f64]) -> Vec<f64> {
        let mut product = Vec::with_capacity(self.len());
        for block in &self.blocks {
            product.extend(&self.gather(block, state)[..block.rows.len()]);
        }
        product
    }

    /// W × impulses.
    pub(crate) fn response(&self, impulses: &[f64]) -> Vec<f64> {
        self.times(&self.state(impulses))
    }

    pub(crate) fn velocities(&self, impulses: &[f64]) -> Vec<f64> {
        self.velocities_in(&self.state(impulses))
    }

    pub(crate) fn velocities_in(&self, state: &[f64]) -> Vec<f64> {
        let mut velocities = self.times(state);
        add_times(&mut velocities, 1.0, &self.free);
        velocities
    }

    /// Each block's own square of W.
    pub(crate) fn own_blocks<'a>(
        &'a self,
        blocks: impl Iterator<Item = &'a Block>,
    ) -> impl Iterator<Item = Square> {
        let mut state = vec![0.0; self.mass.as_ref().map_or(self.len(), |mass| mass.size())];
        blocks.map(move |block| {
            let mut own = [ZERO; MAX_WIDTH];
            for (column, unit) in small::diagonal(1.0)[..block.rows.len()].iter().enumerate() {
                // What earlier pushes left elsewhere is not read.
                self.columns(block).iter().for_each(|&place| state[place as usize] = 0.0);
                self.push(block, unit, &mut state);
                own.iter_mut().zip(self.gather(block, &state)).for_each(|(row, value)| row[column] = value);
            }
            own
        })
    }

    /// The diagonal of W, as the mean over each part of a law, and never zero. It is an estimate if
    /// the mass matrix ties many velocities together, as each entry would then cost a whole solve.
    pub(crate) fn diagonal(&self) -> Vec<f64> {
        const SAMPLES: usize = 16;
        let exact = |blocks: &mut dyn Iterator<Item = &Block>| -> Vec<f64> {
            let blocks: Vec<&Block> = blocks.collect();
            let owns = self.own_blocks(blocks.iter().copied()).zip(&blocks);
            owns.flat_map(|(own, block)| (0..block.rows.len()).map(move |row| own[row][row])).collect()
        };
        let mut diagonal = match self.mass.as_ref().filter(|mass| !mass.is_local()) {
            None => exact(&mut self.blocks.iter()),
            Some(mass) => {
                let lumped: Vec<f64> = (0..mass.size()).map(|row| mass.matrix.at(row, row)).collect();
                let rough = Self { mass: Some(Arc::new(Mass::diagonal(&lumped))), ..self.clone() }.diagonal();
                let samples = self.blocks.iter().step_by(self.blocks.len() / SAMPLES + 1);
                let rough_sum: f64 = samples.clone().flat_map(|block| &rough[block.rows.clone()]).sum();
                let ratio = exact(&mut samples.clone()).iter().sum::<f64>() / rough_sum;
                rough.iter().map(|value| value * ratio).collect()
            }
        };
        let largest = diagonal.iter().copied().fold(0.0, f64::max);
        for block in &self.blocks {
            let mut fallback = if largest > 0.0 { largest } else { 1.0 };
            for part in block.law.parts() {
                let part = &mut diagonal[block.rows.clone()][part];
                let mean = part.iter().sum::<f64>() / part.len() as f64;
                fallback = if mean > f64::EPSILON * f64::EPSILON * largest { mean } else { fallback };
                part.fill(fallback);
            }
        }
        diagonal
    }

    /// The system whose impulses are these divided by `scales`, and whose velocities are these times
    /// `scales`, both in units of `unit`.
    pub(crate) fn scaled(&self, scales: &[f64], unit: f64) -> Self {
        let mut scaled = self.clone();
        for block in &mut scaled.blocks {
            block.law = block.law.scaled(&scales[block.rows.clone()]);
            let mut values = scaled.values[block.values..].iter_mut();
            for row in block.rows.clone() {
                scaled.free[row] *= scales[row] / unit;
                for (&column, value) in self.columns(block).iter().zip(&mut values) {
                    *value *= scales[row] * if self.mass.is_some() { 1.0 } else { scales[column as usize] };
                }
            }
        }
        scaled
    }

    /// ½ γᵀWγ + freeᵀγ.
    pub(crate) fn objective(&self, impulses: &[f64], velocities: &[f64]) -> f64 {
        0.5 * (dot(impulses, velocities) + dot(impulses, &self.free))
    }

    /// Brings each block's impulse into its cone, keeping a normal part that pushes.
    pub(crate) fn clamp(&self, impulses: &mut [f64]) {
        for block in &self.blocks {
            let impulse = &mut impulses[block.rows.clone()];
            let clamped = block.law.project(impulse, [0.0; MAX_DISCS]);
            impulse.copy_from_slice(&clamped[..block.rows.len()]);
        }
    }
}
