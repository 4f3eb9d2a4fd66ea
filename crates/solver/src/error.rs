//! Input that the solver refuses.

/// Settings or a problem that make no sense. Slow convergence is no error: see [`crate::Status`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key}: {cause}")]
pub struct SolverError {
    key: &'static str,
    cause: String,
}

impl SolverError {
    pub(crate) fn new(key: &'static str, cause: impl Into<String>) -> Self {
        Self { key, cause: cause.into() }
    }

    /// The setting at fault, or `node`, `contact`, `joint`, `matrix` or `rank`.
    pub fn key(&self) -> &'static str {
        self.key
    }

    /// What is wrong with it.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}
