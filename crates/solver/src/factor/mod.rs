//! Factorises square sparse matrices whose entries lie symmetrically.
//!
//! One analysis by faer (a minimum-degree order, and its supernodes) serves any values in the same
//! places, and tells the memory and the work beforehand. Symmetric values get faer's Cholesky; others
//! get an LU on the same supernodes. Everything runs on one thread, so results repeat.

mod lu;
mod pattern;

use std::fmt;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::supernodal::SymbolicSupernodalCholesky;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, LltRef, SymbolicCholesky, SymbolicCholeskyRaw, SymmetricOrdering,
    factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{Conj, MatMut, Par, Side};
use lu::Lu;
pub(crate) use pattern::Pattern;

use crate::{SolverError, SparseMatrix};

/// A factorisation that would take more memory than it may.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TooLarge {
    pub(crate) allowed: usize,
}

impl From<TooLarge> for SolverError {
    fn from(size: TooLarge) -> Self {
        Self::new("method", format!("newton {size}, which is its limit; use auto or sweeps"))
    }
}

impl fmt::Display for TooLarge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "needs more than {} MB to factorise", self.allowed as f64 / 1e6)
    }
}

/// A matrix, and its factors once it has been factorised.
#[derive(Debug)]
pub(crate) struct Factors {
    pattern: Pattern,
    /// The matrix, in the order of the pattern.
    values: Vec<f64>,
    symbolic: SymbolicCholesky<u32>,
    cholesky: Vec<f64>,
    /// Present if the last factorisation was an LU.
    lu: Option<Lu>,
    multiplications: f64,
}

impl Factors {
    /// A matrix of zeros, whose factors may take `memory` bytes.
    pub(crate) fn new(pattern: Pattern, memory: usize) -> Result<Self, TooLarge> {
        let too_large = TooLarge { allowed: memory };
        // Values, columns and mirrors, and faer's permuted copy.
        let for_matrix = 28 * pattern.columns.len();
        if pattern.overflows || for_matrix > memory {
            return Err(too_large);
        }
        let supernodal_flop_ratio_threshold = SupernodalThreshold(-1.0);
        let params = CholeskySymbolicParams { supernodal_flop_ratio_threshold, ..Default::default() };
        let symbolic =
            factorize_symbolic_cholesky(places(&pattern), Side::Upper, SymmetricOrdering::Amd, params)
                .map_err(|_| too_large)?;
        let supernodes = supernodes(&symbolic).ok_or(too_large)?;
        let (multiplications, for_lu) = lu::demands(supernodes);
        if for_matrix as f64 + 8.0 * for_lu > memory as f64 {
            return Err(too_large);
        }
        let values = vec![0.0; pattern.columns.len()];
        Ok(Self { pattern, values, symbolic, cholesky: Vec::new(), lu: None, multiplications })
    }

    /// The multiplications of one LU. A Cholesky takes half as many.
    pub(crate) fn multiplications(&self) -> f64 {
        self.multiplications
    }

    pub(crate) fn entries(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn clear(&mut self) {
        self.values.fill(0.0);
    }

    /// Adds to entries of one row that the pattern has. The columns must rise.
    #[inline]
    pub(crate) fn add(&mut self, row: usize, columns: &[u32], values: &[f64]) {
        let places = self.pattern.row(row);
        let (present, targets) = (&self.pattern.columns[places.clone()], &mut self.values[places]);
        let mut place = 0;
        for (&column, value) in columns.iter().zip(values) {
            if present[place] != column {
                place += present[place..].partition_point(|&other| other < column);
            }
            targets[place] += value;
            place += 1;
        }
    }

    pub(crate) fn add_matrix(&mut self, matrix: &SparseMatrix) {
        matrix.entries().for_each(|(row, column, value)| self.add(row, &[column as u32], &[value]));
    }

    /// Factorises the matrix. If it is singular, what [`Factors::solve`] gives is not finite.
    pub(crate) fn factorise(&mut self, is_symmetric: bool) {
        if is_symmetric {
            self.lu = None;
            self.cholesky.resize(self.symbolic.len_val(), 0.0);
            let scratch = self.symbolic.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default());
            let factorised = self.symbolic.factorize_numeric_llt(
                &mut self.cholesky,
                SparseColMatRef::new(places(&self.pattern), &self.values),
                Side::Upper,
                Default::default(),
                Par::Seq,
                MemStack::new(&mut MemBuffer::new(scratch)),
                Default::default(),
            );
            if factorised.is_ok() {
                return;
            }
        }
        self.cholesky = Vec::new();
        let lu = self.lu.get_or_insert_with(|| Lu::new(&self.pattern));
        lu.factorise(&self.symbolic, &self.pattern, &self.values);
    }

    /// Divides by the matrix, as it was last factorised.
    pub(crate) fn solve(&self, vector: &mut [f64]) {
        if let Some(lu) = &self.lu {
            return lu.solve(&self.symbolic, vector);
        }
        let scratch = self.symbolic.solve_in_place_scratch::<f64>(1, Par::Seq);
        LltRef::new(&self.symbolic, &self.cholesky).solve_in_place_with_conj(
            Conj::No,
            MatMut::from_column_major_slice_mut(vector, self.pattern.size(), 1),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
        );
    }
}

fn places(pattern: &Pattern) -> SymbolicSparseColMatRef<'_, u32> {
    SymbolicSparseColMatRef::new_checked(
        pattern.size(),
        pattern.size(),
        &pattern.starts,
        None,
        &pattern.columns,
    )
}

fn supernodes(symbolic: &SymbolicCholesky<u32>) -> Option<&SymbolicSupernodalCholesky<u32>> {
    match symbolic.raw() {
        SymbolicCholeskyRaw::Supernodal(supernodes) => Some(supernodes),
        SymbolicCholeskyRaw::Simplicial(_) => None,
    }
}
