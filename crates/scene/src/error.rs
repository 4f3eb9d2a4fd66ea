//! The error for a scene that cannot be loaded.

use std::fmt;
use std::sync::Arc;

/// Where a value of the scene was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// No one place: the scene as a whole.
    Scene,
    /// A line of the scene file, counted from 1.
    Line(usize),
    /// An override, as its `KEY=VALUE` text.
    Override(Arc<str>),
}

/// Why a scene was refused, and where.
///
/// It prints as `file:line: key: cause`, or as `file: --set KEY=VALUE: key: cause` where an override is at
/// fault. For a fault inside a mesh or a grain file, the cause begins with that file and its line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SceneError {
    file: String,
    origin: Origin,
    key: String,
    cause: String,
}

impl SceneError {
    /// The file is named afterwards, in one place, by [`Self::in_file`].
    pub(crate) fn new(origin: Origin, key: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { file: String::new(), origin, key: key.into(), cause: cause.into() }
    }

    pub(crate) fn of_whole_scene(file: &str, cause: impl Into<String>) -> Self {
        Self::new(Origin::Scene, "", cause).in_file(file)
    }

    /// For a key that is written nowhere. It has no cause yet.
    pub(crate) fn at_key(key: &str) -> Self {
        Self::new(Origin::Scene, key, "")
    }

    pub(crate) fn with_cause(self, cause: String) -> Self {
        Self { cause, ..self }
    }

    pub(crate) fn in_file(mut self, file: &str) -> Self {
        file.clone_into(&mut self.file);
        self
    }

    /// Says that the same holds in so many other places.
    pub(crate) fn and_likewise(mut self, others: usize) -> Self {
        if others > 0 {
            self.cause += &format!(" (and likewise for {others} more)");
        }
        self
    }

    /// The scene's path, or the name of a scene that has no file.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line of the scene file that is at fault, counted from 1.
    pub fn line(&self) -> Option<usize> {
        match self.origin {
            Origin::Line(line) => Some(line),
            _ => None,
        }
    }

    /// The `KEY=VALUE` override that is at fault.
    pub fn assignment(&self) -> Option<&str> {
        match &self.origin {
            Origin::Override(assignment) => Some(assignment),
            _ => None,
        }
    }

    /// The dotted path of the key that is at fault, such as `grains.sand.radius`.
    pub fn key(&self) -> Option<&str> {
        (!self.key.is_empty()).then_some(&self.key)
    }

    /// What is wrong.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        match &self.origin {
            Origin::Scene => {}
            Origin::Line(line) => write!(f, ":{line}")?,
            Origin::Override(assignment) => write!(f, ": --set {assignment}")?,
        }
        if let Some(key) = self.key() {
            write!(f, ": {key}")?;
        }
        write!(f, ": {}", self.cause)
    }
}

impl std::error::Error for SceneError {}

/// The end of a message about an unknown word: one of the `known` words that is much like it, or else the choice.
pub(crate) fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    /// Below this likeness, from 0 to 1, a word is unlikely to be the one that was meant.
    const ALIKE: f64 = 0.66;
    const MOST_LISTED: usize = 30;
    /// Longer words are no slips of the pen, and comparing them takes quadratic time.
    const MOST_COMPARED: usize = 200;

    let known: Vec<&str> = known.into_iter().collect();
    let word: String = word.to_lowercase().chars().take(MOST_COMPARED).collect();
    let likeness = |other: &str| {
        let other: String = other.to_lowercase().chars().take(MOST_COMPARED).collect();
        // So `wheel` finds `cart.wheel`, and `initial_velocity` finds `velocity`.
        let is_part =
            |part: &str, whole: &str| part.len() > 3 && whole.split(['_', '.', '-']).any(|it| it == part);
        let least = if is_part(&word, &other) || is_part(&other, &word) { ALIKE } else { 0.0 };
        let edits = strsim::osa_distance(&word, &other) as f64
            / word.chars().count().max(other.chars().count()).max(1) as f64;
        least + (1.0 - least) * (1.0 - edits)
    };
    let nearest = known.iter().map(|&other| (other, likeness(other))).min_by(|a, b| b.1.total_cmp(&a.1));
    match (nearest, &known[..]) {
        (Some((nearest, ALIKE..)), _) => format!("did you mean `{nearest}`?"),
        (_, []) => "there are none".to_owned(),
        (_, [only]) => format!("the only one is `{only}`"),
        _ if known.len() > MOST_LISTED => format!(
            "none is like it, among {} and {} more",
            known[..MOST_LISTED].join(", "),
            known.len() - MOST_LISTED
        ),
        _ => format!("the choice is: {}", known.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_word_that_is_near_is_suggested() {
        let known = ["step", "seed", "velocity", "angular_velocity", "cart.wheel"];
        for (word, meant) in [
            ("stpe", "step"),
            ("Velocty", "velocity"),
            ("start_velocity", "velocity"),
            ("wheel", "cart.wheel"),
        ] {
            assert_eq!(suggest(word, known), format!("did you mean `{meant}`?"));
        }
        for word in ["dt", "viscosity", "sleep"] {
            assert!(suggest(word, known).starts_with("the choice is: step, seed"), "{word}");
        }
    }
}
