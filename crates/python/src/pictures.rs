//! Pictures and films.

use std::ops::ControlFlow;
use std::path::PathBuf;

use conestep::render::{self, Colouring, Containers, FilmOptions, Picture, Recording, RenderError};
use numpy::{PyArray1, PyArray3, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::errors::{choice, failed, input};
use crate::threads::compute;

/// A PNG file, and its pixels.
pub(crate) type Drawn<'py> = (Bound<'py, PyBytes>, Bound<'py, PyArray3<u8>>);

#[pyclass(frozen, module = "conestep._native")]
pub(crate) struct Style(pub(crate) render::Style);

#[pymethods]
impl Style {
    /// The view is in radians.
    #[new]
    fn new(
        colours: (String, Option<[f64; 2]>, String),
        camera: (Option<[f64; 2]>, f64, Option<String>),
        shows: (bool, bool),
        size: [u32; 2],
    ) -> PyResult<Self> {
        let (colour, range, containers) = colours;
        let (view, zoom, follow) = camera;
        let (forces, section) = shows;
        let style = render::Style::new()
            .with_size(size[0], size[1])
            .with_zoom(zoom)
            .with_forces(forces)
            .with_section(section);
        let style = style.with_colouring(choice("colour", &colour, Colouring::NAMED)?);
        let style = style.with_containers(choice("containers", &containers, Containers::NAMED)?);
        let style = range.into_iter().fold(style, |style, [low, high]| style.with_range(low, high));
        let style =
            view.into_iter().fold(style, |style, [azimuth, elevation]| style.with_view(azimuth, elevation));
        Ok(Self(follow.into_iter().fold(style, render::Style::following)))
    }
}

pub(crate) fn error(error: RenderError) -> PyErr {
    if matches!(error, RenderError::Write { .. } | RenderError::World(_)) {
        failed(error)
    } else {
        input(error)
    }
}

pub(crate) fn drawn<'py>(py: Python<'py>, picture: &Picture) -> PyResult<Drawn<'py>> {
    let shape = [picture.height() as usize, picture.width() as usize, 3];
    Ok((
        PyBytes::new(py, &picture.to_png()),
        PyArray1::from_slice(py, picture.pixels().as_flattened()).reshape(shape)?,
    ))
}

/// One frame of a run. A negative number counts back from the end.
#[pyfunction]
pub(crate) fn frame<'py>(
    py: Python<'py>,
    folder: PathBuf,
    number: isize,
    style: &Style,
) -> PyResult<Drawn<'py>> {
    let draw = || {
        let recording = Recording::open(folder)?;
        let from_the_end = recording.times().len().checked_add_signed(number).filter(|_| number < 0);
        recording.picture(from_the_end.unwrap_or(number.unsigned_abs()), &style.0)
    };
    drawn(py, &compute(py, 0, |_| draw())?.map_err(error)?)
}

/// Every `stride`th frame, and the film. Returns its path.
#[pyfunction]
pub(crate) fn film(
    py: Python<'_>,
    folder: PathBuf,
    style: &Style,
    options: (Option<PathBuf>, std::num::NonZeroUsize, bool),
) -> PyResult<PathBuf> {
    let (out, stride, povray) = options;
    let written = compute(py, 0, |caller| {
        let recording = Recording::open(folder)?;
        let options = FilmOptions::new()
            .with_frames((0..recording.times().len()).step_by(stride.get()))
            .with_povray(povray);
        let progress =
            |_| if caller.must_stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        recording.write_film(&style.0, &out.into_iter().fold(options, FilmOptions::with_folder), progress)
    });
    written?.map_err(error)
}
