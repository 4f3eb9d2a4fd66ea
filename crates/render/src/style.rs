//! What a caller may choose about a picture.

use std::f64::consts::FRAC_PI_2;

use crate::RenderError;

/// Pixels, each way.
const SIZES: std::ops::RangeInclusive<u32> = 64..=8192;

/// What the grains' colours show. Named bodies have the colours of machines, unless there are no grains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Colouring {
    /// Their groups if there are several, or else their speeds, or else their heights if nothing moves.
    #[default]
    Auto,
    /// How fast each moves.
    Speed,
    /// Which group each belongs to.
    Group,
    /// The diameter of the ball that holds each.
    Size,
    /// How high each was when it was first seen, which shows how layers fold and mix.
    Height,
}

impl Colouring {
    /// Each, with the word for it.
    pub const NAMED: &[(&str, Self)] = &[
        ("auto", Self::Auto),
        ("speed", Self::Speed),
        ("group", Self::Group),
        ("size", Self::Size),
        ("height", Self::Height),
    ];
}

/// How to draw the fixed and driven bodies that would hide what moves. The others are always solid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Containers {
    /// The far side is solid, and the rest is a faint outline.
    #[default]
    Cut,
    /// As glass.
    Clear,
    /// As they are.
    Solid,
    /// Not at all.
    Hidden,
}

impl Containers {
    /// Each, with the word for it.
    pub const NAMED: &[(&str, Self)] =
        &[("cut", Self::Cut), ("clear", Self::Clear), ("solid", Self::Solid), ("hidden", Self::Hidden)];
}

/// How pictures look. By default the camera frames all that moves in a run, and stands still. It has no perspective, so
/// lengths can be compared anywhere in a picture.
#[derive(Clone, Debug)]
#[must_use]
pub struct Style {
    pub(crate) size: [u32; 2],
    pub(crate) colouring: Colouring,
    pub(crate) range: Option<[f64; 2]>,
    pub(crate) containers: Containers,
    pub(crate) direction: Option<[f64; 2]>,
    pub(crate) zoom: f64,
    pub(crate) followed: Option<String>,
    pub(crate) shows_forces: bool,
    pub(crate) is_section: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            size: [1280, 720],
            colouring: Colouring::Auto,
            range: None,
            containers: Containers::Cut,
            direction: None,
            zoom: 1.0,
            followed: None,
            shows_forces: false,
            is_section: false,
        }
    }
}

impl Style {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the width and the height, each from 64 to 8,192 pixels. The default is 1,280 by 720.
    pub fn with_size(self, width: u32, height: u32) -> Self {
        Self { size: [width, height], ..self }
    }

    /// Sets what the colours show.
    pub fn with_colouring(self, colouring: Colouring) -> Self {
        Self { colouring, ..self }
    }

    /// Sets the values at the two ends of the colours' scale, in SI units, so that runs can be compared.
    pub fn with_range(self, low: f64, high: f64) -> Self {
        Self { range: Some([low, high]), ..self }
    }

    /// Sets how containers are drawn.
    pub fn with_containers(self, containers: Containers) -> Self {
        Self { containers, ..self }
    }

    /// Sets where the camera stands, rad: its angle about z from the x axis, and its angle above the horizon.
    pub fn with_view(self, azimuth: f64, elevation: f64) -> Self {
        Self { direction: Some([azimuth, elevation]), ..self }
    }

    /// Magnifies by a factor, from 0.001 to 1,000.
    pub fn with_zoom(self, zoom: f64) -> Self {
        Self { zoom, ..self }
    }

    /// Has the camera move with a body, an assembly or a group of grains, by its name.
    pub fn following(self, name: impl Into<String>) -> Self {
        Self { followed: Some(name.into()), ..self }
    }

    /// Whether to draw the force chains: each contact with more than the mean force, among shrunken grains. The
    /// contacts must have been recorded.
    pub fn with_forces(self, shows_forces: bool) -> Self {
        Self { shows_forces, ..self }
    }

    /// Whether to leave out the nearer half of the grains, so that the inside of a bed shows.
    pub fn with_section(self, is_section: bool) -> Self {
        Self { is_section, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), RenderError> {
        let ([width, height], [azimuth, elevation]) = (self.size, self.direction.unwrap_or_default());
        let fault = if !(SIZES.contains(&width) && SIZES.contains(&height)) {
            format!(
                "the size is {width} by {height}, but each must be from {} to {}",
                SIZES.start(),
                SIZES.end()
            )
        } else if !(1e-3..=1e3).contains(&self.zoom) {
            format!("the zoom is {}, but must be from 0.001 to 1000", self.zoom)
        } else if !(azimuth.is_finite() && elevation.abs() <= FRAC_PI_2) {
            "the view needs a finite azimuth, and an elevation of at most a right angle".into()
        } else if self.range.is_some_and(|[low, high]| !(low < high && (high - low).is_finite())) {
            "the range needs two finite numbers, the lower one first".into()
        } else {
            return Ok(());
        };
        Err(RenderError::Request(fault))
    }
}
