//! A multifrontal LU on the supernodes of a Cholesky analysis, from faer's dense kernels.
//!
//! faer's own sparse LU leaves room for any pivot, so it fills as AᵀA does and cannot tell its memory
//! beforehand. This one seeks pivots only within a supernode, and fills as a Cholesky does. That suits
//! matrices that are nearly positive definite, in a method that checks each step's result.

use std::ops::Range;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_unit_lower_triangular_in_place};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::sparse::linalg::cholesky::SymbolicCholesky;
use faer::sparse::linalg::cholesky::supernodal::SymbolicSupernodalCholesky;
use faer::{Accum, MatMut, Par};

use super::{Pattern, supernodes};
use crate::rows::small::add_times;

#[derive(Debug)]
pub(super) struct Lu {
    mirrors: Vec<u32>,
    /// For each supernode, by columns: its own columns of the front, then its own rows of the others.
    panels: Vec<f64>,
    /// For each row, the row of its supernode that was moved there.
    pivots: Vec<u32>,
}

/// Each supernode's own unknowns, and the later ones that they touch.
fn fronts(
    supernodes: &SymbolicSupernodalCholesky<u32>,
) -> impl DoubleEndedIterator<Item = (Range<usize>, &[u32])> {
    (0..supernodes.n_supernodes()).map(|index| {
        let own = supernodes.supernode_begin()[index] as usize..supernodes.supernode_end()[index] as usize;
        (own, supernodes.supernode(index).pattern())
    })
}

/// The multiplications of a factorisation, and the most numbers that it holds at once.
pub(super) fn demands(supernodes: &SymbolicSupernodalCholesky<u32>) -> (f64, f64) {
    let mut awaited = vec![0.0; supernodes.nrows()];
    let (mut multiplications, mut panels, mut waiting, mut peak) = (0.0, 0.0, 0.0, 0.0f64);
    for (own, later) in fronts(supernodes) {
        let (width, rest) = (own.len() as f64, later.len() as f64);
        multiplications += width * (width * width / 3.0 + rest * (width + rest));
        panels += width * (width + 2.0 * rest);
        peak = peak.max(waiting + (width + rest).powi(2) + rest * rest);
        waiting += rest * rest - awaited[own].iter().sum::<f64>();
        if let Some(&next) = later.first() {
            awaited[next as usize] += rest * rest;
        }
    }
    (multiplications, panels + peak)
}

impl Lu {
    pub(super) fn new(pattern: &Pattern) -> Self {
        Self { mirrors: pattern.mirrors(), panels: Vec::new(), pivots: vec![0; pattern.size()] }
    }

    pub(super) fn factorise(&mut self, symbolic: &SymbolicCholesky<u32>, pattern: &Pattern, values: &[f64]) {
        let (Some(supernodes), Some(order)) = (supernodes(symbolic), symbolic.perm()) else { return };
        let ((original, ordered), size) = (order.arrays(), pattern.size());
        // What each eliminated front leaves to add, under the first unknown that it touches.
        let mut updates: Vec<Vec<(&[u32], Vec<f64>)>> = vec![Vec::new(); size];
        let (mut front, mut places, mut targets, mut unused) =
            (Vec::new(), vec![0; size], Vec::new(), vec![0; size]);
        let mut scratch =
            MemBuffer::new(lu_in_place_scratch::<u32, f64>(size, size, Par::Seq, Default::default()));
        self.panels.clear();
        self.panels.reserve_exact(
            fronts(supernodes).map(|(own, later)| own.len() * (own.len() + 2 * later.len())).sum(),
        );
        for (own, later) in fronts(supernodes) {
            let (width, height) = (own.len(), own.len() + later.len());
            own.clone()
                .chain(later.iter().map(|&it| it as usize))
                .enumerate()
                .for_each(|(place, it)| places[it] = place);
            front.clear();
            front.resize(height * height, 0.0);
            for (place, unknown) in own.clone().enumerate() {
                for entry in pattern.row(original[unknown] as usize) {
                    let other = ordered[pattern.columns[entry] as usize] as usize;
                    if other >= own.start {
                        front[places[other] * height + place] += values[entry];
                    }
                    if other >= own.end {
                        front[place * height + places[other]] += values[self.mirrors[entry] as usize];
                    }
                }
                for (touched, update) in std::mem::take(&mut updates[unknown]) {
                    targets.clear();
                    targets.extend(touched.iter().map(|&it| places[it as usize]));
                    for (column, &target) in update.chunks_exact(touched.len()).zip(&targets) {
                        let front = &mut front[target * height..][..height];
                        column.iter().zip(&targets).for_each(|(value, &row)| front[row] += value);
                    }
                }
            }
            let pivots = &mut self.pivots[own];
            eliminate(&mut front, height, pivots, &mut unused[..width], MemStack::new(&mut scratch));
            let (left, right) = front.split_at(width * height);
            self.panels.extend_from_slice(left);
            let mut update = Vec::with_capacity(later.len() * later.len());
            for column in right.chunks_exact(height) {
                self.panels.extend_from_slice(&column[..width]);
                update.extend_from_slice(&column[width..]);
            }
            if let Some(&next) = later.first() {
                updates[next as usize].push((later, update));
            }
        }
    }

    pub(super) fn solve(&self, symbolic: &SymbolicCholesky<u32>, vector: &mut [f64]) {
        let (Some(supernodes), Some(order)) = (supernodes(symbolic), symbolic.perm()) else { return };
        let original = order.arrays().0;
        let mut ordered: Vec<f64> = original.iter().map(|&place| vector[place as usize]).collect();
        let (mut work, mut start) = (Vec::new(), 0);
        for (own, later) in fronts(supernodes) {
            let (width, height) = (own.len(), own.len() + later.len());
            work.clear();
            work.extend(self.pivots[own.clone()].iter().map(|&row| ordered[own.start + row as usize]));
            work.resize(height, 0.0);
            for (place, column) in self.panels[start..].chunks_exact(height).take(width).enumerate() {
                let factor = -work[place];
                add_times(&mut work[place + 1..], factor, &column[place + 1..]);
            }
            ordered[own].copy_from_slice(&work[..width]);
            later.iter().zip(&work[width..]).for_each(|(&row, change)| ordered[row as usize] += change);
            start += width * (height + later.len());
        }
        for (own, later) in fronts(supernodes).rev() {
            let (width, height) = (own.len(), own.len() + later.len());
            start -= width * (height + later.len());
            let (left, right) = self.panels[start..].split_at(width * height);
            work.clear();
            work.extend_from_slice(&ordered[own.clone()]);
            for (&known, column) in later.iter().zip(right.chunks_exact(width)) {
                add_times(&mut work, -ordered[known as usize], column);
            }
            for (place, column) in left.chunks_exact(height).enumerate().rev() {
                let value = work[place] / column[place];
                add_times(&mut work[..place], -value, column);
                ordered[own.start + place] = value;
            }
        }
        original.iter().zip(ordered).for_each(|(&place, value)| vector[place as usize] = value);
    }
}

/// Eliminates as many of a front's first unknowns as there are `pivots`.
fn eliminate(front: &mut [f64], height: usize, pivots: &mut [u32], moved: &mut [u32], stack: &mut MemStack) {
    let width = pivots.len();
    let corner = MatMut::from_column_major_slice_mut(front, height, height).submatrix_mut(0, 0, width, width);
    lu_in_place(corner, pivots, moved, Par::Seq, stack, Default::default());
    if pivots.iter().zip(0..).any(|(&pivot, row)| pivot != row) {
        let mut before = vec![0.0; width];
        for column in front.chunks_exact_mut(height).skip(width) {
            before.copy_from_slice(&column[..width]);
            column.iter_mut().zip(&*pivots).for_each(|(value, &row)| *value = before[row as usize]);
        }
    }
    let (corner, mut upper, mut lower, rest) =
        MatMut::from_column_major_slice_mut(front, height, height).split_at_mut(width, width);
    solve_unit_lower_triangular_in_place(corner.rb(), upper.rb_mut(), Par::Seq);
    solve_lower_triangular_in_place(corner.rb().transpose(), lower.rb_mut().transpose_mut(), Par::Seq);
    matmul(rest, Accum::Add, lower.rb(), upper.rb(), -1.0, Par::Seq);
}
