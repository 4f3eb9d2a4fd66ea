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

/// The end of a message about an unknown word: the nearest of the `known` words, and all of them if none is
/// much like it.
pub(crate) fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    /// Below this likeness, from 0 to 1, the nearest word is unlikely to be the one that was meant.
    const ALIKE: f64 = 0.6;
    const MOST_LISTED: usize = 20;

    let known: Vec<&str> = known.into_iter().collect();
    let word = word.to_lowercase();
    let likeness = |other: &str| strsim::normalized_damerau_levenshtein(&word, &other.to_lowercase());
    match known.iter().min_by(|a, b| likeness(b).total_cmp(&likeness(a))) {
        None => "there are none".to_owned(),
        Some(nearest) if likeness(nearest) >= ALIKE => format!("did you mean `{nearest}`?"),
        Some(only) if known.len() == 1 => format!("the only one is `{only}`"),
        Some(nearest) if known.len() > MOST_LISTED => format!("the nearest is `{nearest}`"),
        Some(nearest) => format!("the nearest is `{nearest}`, out of: {}", known.join(", ")),
    }
}
