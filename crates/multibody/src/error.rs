//! Why a description is refused.

use std::fmt;

use conestep_math::check::Fault;

/// The part of a description that an error is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// The step, gravity or periodic box.
    Simulation,
    /// The solver's settings, or the stabilisation.
    Solver,
    /// The fluid.
    Fluid,
    /// The material of this name.
    Material(String),
    /// A pair of materials.
    Pair,
    /// Two bodies or groups that do not collide.
    Exclusion,
    /// The body of this name.
    Body(String),
    /// The group of grains of this name.
    Grains(String),
    /// The sink of this name.
    Sink(String),
    /// The joint or spring of this name, which is empty for a spring that has none.
    Joint(String),
    /// An assembly.
    Assembly,
    /// A load.
    Load,
    /// A probe.
    Probe,
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Simulation => f.write_str("simulation"),
            Self::Solver => f.write_str("solver"),
            Self::Fluid => f.write_str("fluid"),
            Self::Material(name) => write!(f, "material \"{name}\""),
            Self::Pair => f.write_str("pair of materials"),
            Self::Exclusion => f.write_str("exclusion"),
            Self::Body(name) => write!(f, "body \"{name}\""),
            Self::Grains(name) => write!(f, "grains \"{name}\""),
            Self::Sink(name) => write!(f, "sink \"{name}\""),
            Self::Joint(name) if name.is_empty() => f.write_str("spring"),
            Self::Joint(name) => write!(f, "joint \"{name}\""),
            Self::Assembly => f.write_str("assembly"),
            Self::Load => f.write_str("load"),
            Self::Probe => f.write_str("probe"),
        }
    }
}

/// A description that makes no sense, or cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{subject}: {key}: {cause}")]
pub struct ModelError {
    subject: Subject,
    key: &'static str,
    cause: String,
}

impl ModelError {
    /// What the error is about.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// The value at fault, by its name in a scene file.
    pub fn key(&self) -> &str {
        self.key
    }

    /// What is wrong with it.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

/// Turns a [`Fault`] into a [`ModelError`].
pub(crate) trait About {
    fn about(self, subject: Subject) -> ModelError;
}

impl About for Fault {
    fn about(self, subject: Subject) -> ModelError {
        ModelError { subject, key: self.key, cause: self.cause }
    }
}
