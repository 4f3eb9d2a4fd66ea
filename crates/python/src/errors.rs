//! Raises the exceptions of `conestep.errors`, each with the Rust error's message.

use std::fmt::Display;

use pyo3::prelude::*;

pyo3::import_exception!(conestep.errors, InputError);
pyo3::import_exception!(conestep.errors, SceneError);
pyo3::import_exception!(conestep.errors, RunError);

/// An argument that makes no sense. Nothing has changed.
pub(crate) fn input(error: impl Display) -> PyErr {
    InputError::new_err(error.to_string())
}

pub(crate) fn scene(error: conestep::scene::SceneError) -> PyErr {
    SceneError::new_err((error.to_string(), error.key().map(str::to_owned), error.line()))
}

/// Work that was begun, and failed.
pub(crate) fn failed(error: impl Display) -> PyErr {
    RunError::new_err(error.to_string())
}

/// What a word stands for among the choices. `key` names the argument.
pub(crate) fn choice<T: Copy>(key: &str, word: &str, choices: &[(&str, T)]) -> PyResult<T> {
    choices.iter().find(|it| it.0 == word).map(|it| it.1).ok_or_else(|| {
        let words: Vec<&str> = choices.iter().map(|it| it.0).collect();
        input(format!("{key}: `{word}` is not one of {}", words.join(", ")))
    })
}
