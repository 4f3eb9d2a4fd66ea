//! Vectors and matrices of one block.

/// The rows of a contact with sliding, rolling and spinning friction.
pub(crate) const MAX_WIDTH: usize = 6;

pub(crate) type Vector = [f64; MAX_WIDTH];
/// By rows.
pub(crate) type Square = [Vector; MAX_WIDTH];

pub(crate) const ZERO: Vector = [0.0; MAX_WIDTH];

#[inline]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[inline]
pub(crate) fn length(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

/// Adds `factor × source` to `target`.
#[inline]
pub(crate) fn add_times(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += factor * source);
}

#[inline]
pub(crate) fn times(matrix: &Square, vector: &[f64]) -> Vector {
    std::array::from_fn(|row| dot(&matrix[row], vector))
}

/// `last`, moved on by `carry` times its change since `earlier`.
pub(crate) fn carried_on(last: &[f64], earlier: &[f64], carry: f64) -> Vec<f64> {
    last.iter().zip(earlier).map(|(last, earlier)| last + carry * (last - earlier)).collect()
}

/// A block's rows of a longer vector, times a factor.
#[inline]
pub(crate) fn padded(rows: &[f64], factor: f64) -> Vector {
    std::array::from_fn(|row| rows.get(row).map_or(0.0, |value| factor * value))
}

pub(crate) fn diagonal(value: f64) -> Square {
    std::array::from_fn(|row| std::array::from_fn(|column| if row == column { value } else { 0.0 }))
}

/// The inverse of the first `width` rows and columns. That of a singular matrix is not finite.
pub(crate) fn inverse(mut matrix: Square, width: usize) -> Square {
    let mut inverse = diagonal(1.0);
    for column in 0..width {
        let size = |row: &usize| matrix[*row][column].abs();
        let pivot = (column..width).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(column);
        matrix.swap(column, pivot);
        inverse.swap(column, pivot);
        let scale = matrix[column][column].recip();
        let (left, right) = (matrix[column].map(|x| x * scale), inverse[column].map(|x| x * scale));
        for row in 0..width {
            let factor = -matrix[row][column];
            add_times(&mut matrix[row], factor, &left);
            add_times(&mut inverse[row], factor, &right);
        }
        (matrix[column], inverse[column]) = (left, right);
    }
    inverse
}
