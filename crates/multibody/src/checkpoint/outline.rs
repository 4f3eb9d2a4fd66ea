//! The parts of a world that a checkpoint must agree with.

use serde::{Deserialize, Serialize};

use crate::CheckpointError;

/// Enough of how a world was built to tell that a state fits it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Outline {
    /// Seconds.
    pub(crate) step: f64,
    pub(crate) substeps: u32,
    /// For each of [`KINDS`], each part's name and its number.
    pub(crate) parts: [Vec<(String, u32)>; 5],
}

/// The kinds of parts, and what a part's number tells. That of a group has 1 for a shape, and 2 if it is tracked. That
/// of a wall is its count of shapes, and the others are 0.
const KINDS: [(&str, &str); 5] = [
    ("bodies and groups of grains", "whether it is a ball, or is tracked"),
    ("fixed and driven bodies", "its number of shapes"),
    ("joints", ""),
    ("feeds", ""),
    ("sinks", ""),
];

impl Outline {
    pub(crate) fn check(&self, world: &Self) -> Result<(), CheckpointError> {
        let other = |cause: String| Err(CheckpointError::OtherWorld(cause));
        if self.step != world.step {
            return other(format!("its step is {} s, and this world's {} s", self.step, world.step));
        } else if self.substeps != world.substeps {
            return other(format!("it has {} substeps, and this world {}", self.substeps, world.substeps));
        }
        for ((saved, own), (kind, number)) in self.parts.iter().zip(&world.parts).zip(KINDS) {
            match saved.iter().zip(own).find(|(saved, own)| saved != own) {
                Some(((name, _), own)) if *name == own.0 => {
                    return other(format!("`{name}` differs in {number}"));
                }
                Some(((name, _), (own, _))) => {
                    return other(format!("among its {kind} is `{name}`, where this world has `{own}`"));
                }
                None if saved.len() != own.len() => {
                    return other(format!("it has {} {kind}, and this world {}", saved.len(), own.len()));
                }
                None => {}
            }
        }
        Ok(())
    }
}
