//! A mass matrix, and how to divide by it.

use super::small::{MAX_WIDTH, ZERO, inverse};
use crate::factor::{Factors, Pattern};
use crate::{SolverError, SparseMatrix};

#[derive(Debug)]
pub(crate) struct Mass {
    pub(crate) matrix: SparseMatrix,
    pub(crate) is_symmetric: bool,
    inverse: Inverse,
}

#[derive(Debug)]
enum Inverse {
    /// The inverse itself, as rigid bodies allow: each column's start, and its rows and values.
    Columns(Vec<usize>, Vec<(usize, f64)>),
    Factors(Box<Factors>),
}

impl Mass {
    pub(crate) fn diagonal(masses: &[f64]) -> Self {
        let (size, entries) = (masses.len(), (0..).zip(masses).map(|(row, &mass)| (row, row, mass)));
        let inverse = Inverse::Columns(
            (0..=size).collect(),
            masses.iter().map(|mass| mass.recip()).enumerate().collect(),
        );
        Self { matrix: SparseMatrix::summed(size, size, entries.collect()), is_symmetric: true, inverse }
    }

    /// `memory` bounds the factors, in bytes.
    pub(crate) fn new(matrix: SparseMatrix, memory: usize) -> Result<Self, SolverError> {
        let refuse = |cause: &str| SolverError::new("matrix", format!("the mass matrix {cause}"));
        if let Some(row) = (0..matrix.rows()).find(|&row| matrix.at(row, row) <= 0.0) {
            return Err(refuse(&format!("needs a positive entry at ({row}, {row})")));
        }
        // Finite element codes leave a few units of rounding between the two triangles.
        let is_symmetric = matrix.entries().all(|(row, column, value)| {
            let scale = (matrix.at(row, row) * matrix.at(column, column)).sqrt();
            (value - matrix.at(column, row)).abs() <= 4.0 * f64::EPSILON * scale
        });
        let inverse = match invert_blocks(&matrix) {
            Some(inverse) => inverse,
            None => {
                let pattern = Pattern::new(matrix.rows(), &[], Some(&matrix));
                let mut factors = Factors::new(pattern, memory).map_err(|size| refuse(&size.to_string()))?;
                factors.add_matrix(&matrix);
                factors.factorise(is_symmetric);
                Inverse::Factors(Box::new(factors))
            }
        };
        let mass = Self { matrix, is_symmetric, inverse };
        let probe = mass.divide(vec![1.0; mass.size()]);
        if probe.iter().all(|value| value.is_finite()) { Ok(mass) } else { Err(refuse("is singular")) }
    }

    pub(crate) fn size(&self) -> usize {
        self.matrix.rows()
    }

    /// Whether an impulse moves only a few velocities, so that [`Mass::push`] is cheap.
    pub(crate) fn is_local(&self) -> bool {
        matches!(self.inverse, Inverse::Columns(..))
    }

    /// The velocities that these momenta give.
    pub(crate) fn divide(&self, mut momenta: Vec<f64>) -> Vec<f64> {
        if let Inverse::Factors(factors) = &self.inverse {
            factors.solve(&mut momenta);
            return momenta;
        }
        let mut velocities = vec![0.0; momenta.len()];
        self.push(momenta.into_iter().enumerate(), &mut velocities);
        velocities
    }

    /// Adds the effect of a few momenta to the velocities.
    pub(crate) fn push(&self, momenta: impl Iterator<Item = (usize, f64)>, velocities: &mut [f64]) {
        let Inverse::Columns(starts, entries) = &self.inverse else {
            let mut all = vec![0.0; velocities.len()];
            momenta.for_each(|(row, momentum)| all[row] = momentum);
            return super::small::add_times(velocities, 1.0, &self.divide(all));
        };
        for (column, momentum) in momenta {
            for &(row, value) in &entries[starts[column]..starts[column + 1]] {
                velocities[row] += value * momentum;
            }
        }
    }
}

/// The inverse, if the matrix is made of small blocks along its diagonal.
fn invert_blocks(matrix: &SparseMatrix) -> Option<Inverse> {
    let mut reach: Vec<usize> = (0..matrix.rows()).collect();
    for (row, column, _) in matrix.entries() {
        reach[row.min(column)] = reach[row.min(column)].max(row.max(column));
    }
    let (mut starts, mut entries, mut first, mut last) = (vec![0], Vec::new(), 0, 0);
    for (row, reach) in reach.into_iter().enumerate() {
        last = last.max(reach);
        if last - first >= MAX_WIDTH {
            return None;
        } else if row == last {
            let (mut block, width) = ([ZERO; MAX_WIDTH], last + 1 - first);
            for &(row, column, value) in matrix.band(first..last + 1) {
                block[row as usize - first][column as usize - first] = value;
            }
            let block = inverse(block, width);
            for column in 0..width {
                entries
                    .extend(block[..width].iter().enumerate().map(|(row, line)| (first + row, line[column])));
                starts.push(entries.len());
            }
            first = last + 1;
        }
    }
    Some(Inverse::Columns(starts, entries))
}
