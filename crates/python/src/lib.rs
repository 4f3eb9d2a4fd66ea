//! `conestep._native`: the thin, private half of the Python package. The public half is in `python/conestep`, which
//! shapes the arguments and holds the docstrings. `_native.pyi` lists what is here.

mod arrays;
mod errors;
mod forks;
mod layers;
mod pictures;
mod scene;
mod steering;
mod stepped;
mod threads;
mod world;

use pyo3::prelude::*;

/// Runs the command with these arguments, the first of which is its name, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| conestep::command::main(arguments))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<scene::Source>()?;
    module.add_class::<world::World>()?;
    module.add_class::<pictures::Style>()?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(scene::built_in, module)?)?;
    module.add_function(wrap_pyfunction!(pictures::frame, module)?)?;
    module.add_function(wrap_pyfunction!(pictures::film, module)?)?;
    module.add_function(wrap_pyfunction!(layers::find_contacts, module)?)?;
    module.add_function(wrap_pyfunction!(layers::solve_spheres, module)?)?;
    module.add_function(wrap_pyfunction!(layers::solve_matrix, module)?)
}
