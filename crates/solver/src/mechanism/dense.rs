//! The 6 × 6 arithmetic of a mechanism's blocks, written so that the compiler makes vector code of it.

use crate::rows::small::{Square, Vector, ZERO, diagonal};

pub(super) const NONE: Square = [ZERO; 6];

/// Unlike `array::from_fn`, this is sure to be inlined.
#[inline(always)]
pub(super) fn each<T>(of: impl Fn(usize) -> T) -> [T; 6] {
    [of(0), of(1), of(2), of(3), of(4), of(5)]
}

#[inline(always)]
pub(super) fn dot(a: &Vector, b: &Vector) -> f64 {
    let pair = |i: usize| a[i] * b[i] + a[i + 2] * b[i + 2] + a[i + 4] * b[i + 4];
    pair(0) + pair(1)
}

/// The product of each of the matrix's vectors with this one.
#[inline(always)]
pub(super) fn dots(matrix: &Square, vector: &Vector) -> Vector {
    each(|line| dot(&matrix[line], vector))
}

/// The sum of the matrix's vectors, each times its weight.
#[inline(always)]
pub(super) fn combined(matrix: &Square, weights: &Vector) -> Vector {
    let pair =
        |line: usize, i: usize| matrix[line][i] * weights[line] + matrix[line + 1][i] * weights[line + 1];
    each(|i| pair(0, i) + pair(2, i) + pair(4, i))
}

#[inline(always)]
pub(super) fn product(a: &Vector, b: &Vector) -> Vector {
    each(|i| a[i] * b[i])
}

#[inline(always)]
pub(super) fn add(target: &mut Vector, source: &Vector) {
    *target = each(|i| target[i] + source[i]);
}

#[inline(always)]
pub(super) fn subtract(target: &mut Vector, source: &Vector) {
    *target = each(|i| target[i] - source[i]);
}

#[inline(always)]
pub(super) fn transposed(matrix: &Square) -> Square {
    each(|i| each(|j| matrix[j][i]))
}

/// Vectors w whose products w wᵀ add up to the inverse of a symmetric block, and the number of them that are not
/// zero. The row with the largest pivot over its scale goes first. Those with a scale of zero take no part,
/// nor do those left when that ratio falls to `least`: they depend on the others.
#[inline(always)]
pub(super) fn inverse_root(mut block: Square, inverse_scales: &Vector, least: f64) -> (Square, usize) {
    let (mut basis, mut root, mut weights) = (diagonal(1.0), NONE, *inverse_scales);
    for (rank, root_line) in root.iter_mut().enumerate() {
        let (mut pivot, mut best) = (0, least);
        for row in 0..6 {
            let size = block[row][row] * weights[row];
            (pivot, best) = if size > best { (row, size) } else { (pivot, best) };
        }
        if best <= least {
            return (root, rank);
        }
        weights[pivot] = 0.0;
        let (column, direction, inverse) = (block[pivot], basis[pivot], block[pivot][pivot].recip());
        *root_line = product(&direction, &[inverse.sqrt(); 6]);
        for row in 0..6 {
            let share = [column[row] * inverse; 6];
            subtract(&mut block[row], &product(&column, &share));
            subtract(&mut basis[row], &product(&direction, &share));
        }
    }
    (root, 6)
}
