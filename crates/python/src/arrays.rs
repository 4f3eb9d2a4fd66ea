//! Between NumPy's arrays and Rust's lists. Everything is copied, so that no array is borrowed while the GIL is free.

use conestep::math::DVec3;
use numpy::{Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::input;

pub(crate) type Column<'py, T> = Bound<'py, PyArray1<T>>;
pub(crate) type Table<'py, T> = Bound<'py, PyArray2<T>>;

pub(crate) fn column<T: Element>(py: Python<'_>, values: impl IntoIterator<Item = T>) -> Column<'_, T> {
    PyArray1::from_iter(py, values)
}

pub(crate) fn table<T: Element, const N: usize>(
    py: Python<'_>,
    rows: impl IntoIterator<Item = [T; N]>,
) -> PyResult<Table<'_, T>> {
    let values = rows.into_iter().collect::<Vec<_>>().into_flattened();
    let shape = [values.len() / N, N];
    PyArray1::from_vec(py, values).reshape(shape)
}

pub(crate) fn vectors(py: Python<'_>, vectors: impl IntoIterator<Item = DVec3>) -> PyResult<Table<'_, f64>> {
    table(py, vectors.into_iter().map(|vector| vector.to_array()))
}

pub(crate) fn values<T: Element + Copy>(array: &PyReadonlyArray1<'_, T>) -> Vec<T> {
    array.as_array().to_vec()
}

/// The package has given the array its shape.
pub(crate) fn rows<T: Element + Copy, const N: usize>(
    array: &PyReadonlyArray2<'_, T>,
) -> PyResult<Vec<[T; N]>> {
    let array = array.as_array();
    if array.ncols() != N {
        return Err(input(format!("an array has {} columns, but needs {N}", array.ncols())));
    }
    Ok(array.rows().into_iter().map(|row| std::array::from_fn(|index| row[index])).collect())
}
