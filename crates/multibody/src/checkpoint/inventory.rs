//! What a world's parts are made like, in figures, so that a state is restored only into the parts that it belongs to.
//!
//! It lists what a state takes for granted or would overrule: shapes, masses, the walls' places, the joints' geometry.
//! Coefficients, loads, motors, gravity and the free bodies' first places are not in it, so a study may change those.

use conestep_collision::Shape;
use conestep_dynamics::CheckpointError;
use conestep_dynamics::model::Model;
use conestep_math::DVec3;
use conestep_math::glam::DMat3;
use serde::{Deserialize, Serialize};

/// Figures are the same if they differ by less than this share of their scale. A sum over ranks or over triangles may
/// be taken in another order.
const ROUNDING: f64 = 1e-9;

/// What a figure tells. Checkpoints store it, so new ones go at the end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Aspect {
    Shape,
    Radius,
    Density,
    Count,
    Mass,
    Inertia,
    Pose,
    FeedTime,
    /// When it comes and when it goes, s. They only count as far as they have passed.
    Times,
    Type,
    Bodies,
    Mounts,
    Start,
    Range,
}

impl Aspect {
    /// What messages call it, and its unit if they give its numbers.
    fn words(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Shape => ("shape", None),
            Self::Radius => ("radius", Some(" m")),
            Self::Density => ("density", Some(" kg/m³")),
            Self::Count => ("number of grains", Some("")),
            Self::Mass => ("mass", Some(" kg")),
            Self::Inertia => ("inertia or centre of mass", None),
            Self::Pose => ("position or rotation", None),
            Self::FeedTime => ("time of feeding", Some(" s")),
            Self::Times => ("`from` or `until`", None),
            Self::Type => ("type, pitch or factors", None),
            Self::Bodies => ("bodies", None),
            Self::Mounts => ("anchor or axis", None),
            Self::Start => ("start", None),
            Self::Range => ("range", Some(" m")),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Figure {
    aspect: Aspect,
    /// All in one unit.
    numbers: Vec<f64>,
    /// In that unit, what their rounding is a share of.
    scale: f64,
}

impl Figure {
    pub(crate) fn new(aspect: Aspect, numbers: impl IntoIterator<Item = f64>) -> Self {
        let numbers: Vec<f64> = numbers.into_iter().collect();
        let scale = numbers.iter().filter(|it| it.is_finite()).fold(0.0, |most, it| it.abs().max(most));
        Self { aspect, numbers, scale }
    }

    /// For numbers that were found as differences of ones this large.
    pub(crate) fn with_scale(self, scale: f64) -> Self {
        Self { scale: self.scale.max(scale), ..self }
    }

    /// A shape's box, and the area of its surface with the first and second moments, each made a length. None of them
    /// depends on how a face is cut into triangles.
    pub(crate) fn of_shape(shape: &Shape) -> Self {
        const FACETS: u32 = 8;
        let Some([low, high]) = shape.bounds() else { return Self::new(Aspect::Shape, []) };
        let outer = |point: DVec3| DMat3::from_cols(point * point.x, point * point.y, point * point.z);
        let (mut area, mut first, mut second) = (0.0, DVec3::ZERO, DMat3::ZERO);
        for corners in shape.facets(0.0, FACETS) {
            let [a, b, c] = corners.map(|corner| corner - low);
            let own = 0.5 * (b - a).cross(c - a).length();
            area += own;
            first += (a + b + c) * (own / 3.0);
            second += (outer(a) + outer(b) + outer(c) + outer(a + b + c)) * (own / 12.0);
        }
        let second = (second / (area * low.distance(high))).to_cols_array();
        let vectors = [low, high, first / area].map(|vector| vector.to_array());
        Self::new(Aspect::Shape, vectors.into_iter().flatten().chain(second).chain([area.sqrt()]))
    }

    /// `has_come` says whether a time had come when the checkpoint was saved.
    fn agrees(&self, other: &Self, has_come: &dyn Fn(f64) -> bool) -> bool {
        let is_same = |(&a, &b): (&f64, &f64)| match self.aspect {
            Aspect::Times => has_come(a) == has_come(b),
            Aspect::Count | Aspect::Bodies => a == b,
            _ => a.total_cmp(&b).is_eq() || (a - b).abs() <= ROUNDING * self.scale.max(other.scale),
        };
        (self.aspect, self.numbers.len()) == (other.aspect, other.numbers.len())
            && self.numbers.iter().zip(&other.numbers).all(is_same)
    }

    /// The refusal, if this figure is a checkpoint's, and the other is that of the world's part with this name.
    pub(crate) fn refusal(&self, own: &Self, part: &str) -> CheckpointError {
        let (aspect, unit) = own.aspect.words();
        let text = |figure: &Self, unit: &str| match figure.numbers[..] {
            [least, greatest] if least != greatest => format!("{least} to {greatest}{unit}"),
            [number, ..] => format!("{number}{unit}"),
            [] => "none".into(),
        };
        let values =
            unit.map(|unit| format!(", which is {} there and {} here", text(self, unit), text(own, unit)));
        CheckpointError::OtherWorld(format!("{part} differs in its {aspect}{}", values.unwrap_or_default()))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Inventory {
    /// The periodic range along each axis.
    pub(crate) axes: [Figure; 3],
    pub(crate) groups: Vec<Vec<Figure>>,
    pub(crate) joints: Vec<Vec<Figure>>,
    pub(crate) tracked_links: Vec<String>,
}

impl Inventory {
    /// Names the first difference of a checkpoint's, saved at this time, s, from that of a world with the same
    /// [outline](super::Outline).
    pub(crate) fn check(&self, world: &Self, model: &Model, time: f64) -> Result<(), CheckpointError> {
        let compare = |saved: &[Figure], own: &[Figure], part: &dyn Fn() -> String| {
            let differs =
                |(saved, own): &(&Figure, &Figure)| !saved.agrees(own, &|due| model.has_come(due, time));
            saved
                .iter()
                .zip(own)
                .find(differs)
                .map_or(Ok(()), |(saved, own)| Err(saved.refusal(own, &part())))
        };
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            compare(&self.axes[axis..=axis], &world.axes[axis..=axis], &|| {
                format!("the periodic axis {name}")
            })?;
        }
        for ((saved, own), group) in self.groups.iter().zip(&world.groups).zip(&model.groups) {
            compare(saved, own, &|| format!("`{}`", group.name))?;
        }
        for (index, (saved, own)) in self.joints.iter().zip(&world.joints).enumerate() {
            compare(saved, own, &|| format!("the joint `{}`", model.joints.label(index)))?;
        }
        let is_in_one =
            |name: &&String| self.tracked_links.contains(name) != world.tracked_links.contains(name);
        let mut links = self.tracked_links.iter().chain(&world.tracked_links);
        match (self.tracked_links != world.tracked_links).then(|| links.find(is_in_one)).flatten() {
            Some(name) => {
                Err(CheckpointError::OtherWorld(format!("`{name}` differs in whether it is tracked")))
            }
            None => Ok(()),
        }
    }
}
