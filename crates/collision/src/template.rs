//! The shape and the spread of mass that the free bodies of one group share.

use std::sync::{Arc, OnceLock};

use crate::{Shape, ShapeError};
use conestep_math::{DQuat, DVec3, sphere_volume};

/// A free body that is not a plain ball. A body's scale is its sphere's radius over `radius`.
#[derive(Clone, Debug)]
pub struct Template {
    /// A [solid](Shape::solid), in the body's own frame.
    pub shape: Shape,
    /// See [`Shape::is_rounded`].
    pub is_rounded: bool,
    /// The centre of mass, in that frame, m.
    pub center: DVec3,
    /// The centre of the volume, which is that of the mass unless the body was given another.
    pub centroid: DVec3,
    /// Of the ball about `center` that holds the shape, m.
    pub radius: f64,
    /// m³.
    pub volume: f64,
    /// The diameter of the ball of equal volume, m.
    pub size: f64,
    /// The turn from the principal axes to the body's frame.
    pub axes: DQuat,
    /// The principal moments over the mass, m².
    pub gyration: DVec3,
    /// The same for a uniform solid, whatever inertia the body was given.
    pub uniform_gyration: DVec3,
    pub inner_point: Arc<OnceLock<DVec3>>,
}

impl Template {
    pub fn new(shape: &Shape) -> Result<Self, ShapeError> {
        let shape = shape.solid()?;
        let mass = shape.mass_properties()?;
        let (center, volume, (axes, moments)) = (mass.center(), mass.volume(), mass.principal_axes());
        Ok(Self {
            radius: shape.radius_about(center),
            size: 2.0 * libm::cbrt(volume / sphere_volume(1.0)),
            gyration: moments / volume,
            uniform_gyration: moments / volume,
            is_rounded: shape.is_rounded(),
            shape,
            center,
            centroid: center,
            volume,
            axes,
            inner_point: Arc::default(),
        })
    }

    /// Whether the principal moments differ.
    #[inline]
    pub fn is_uneven(&self) -> bool {
        self.gyration.max_element() > self.gyration.min_element() * (1.0 + 1e-9)
    }

    /// The origin of a body with this rotation and bounding radius, from its centre of mass: world axes, m.
    #[inline]
    pub fn origin(&self, rotation: DQuat, radius: f64) -> DVec3 {
        rotation * (self.center * (-radius / self.radius))
    }

    /// A point of the solid, in the body's frame. It is found when it is first needed.
    pub fn inner_point(&self) -> DVec3 {
        *self.inner_point.get_or_init(|| self.shape.inner_point().unwrap_or(self.centroid))
    }

    /// The least edge of the box that has the shape's moments, m.
    pub fn thickness(&self) -> f64 {
        let moments = self.uniform_gyration;
        (6.0 * (moments.element_sum() - 2.0 * moments.max_element()).max(f64::EPSILON * moments.x)).sqrt()
    }

    /// That over the size, but at most 1.
    pub fn thinness(&self) -> f64 {
        (self.thickness() / self.size).min(1.0)
    }

    /// At most how many times more easily the body turns than a uniform solid of its shape.
    pub fn nimbleness(&self) -> f64 {
        if self.gyration == self.uniform_gyration {
            return 1.0;
        }
        self.uniform_gyration.max_element() / self.gyration.min_element()
    }
}

/// The groups' forms, with like ones kept once: thousands of named bricks then stay in cache, as
/// grains do.
#[derive(Clone, Debug)]
pub struct Templates {
    distinct: Vec<Template>,
    /// For each group its place in that list, or one past any end.
    places: Vec<u32>,
}

impl Templates {
    pub fn new<'a>(of_groups: impl Iterator<Item = Option<&'a Template>>) -> Self {
        /// Each form is compared with so many of the latest.
        const COMPARED: usize = 16;
        let mut distinct: Vec<Template> = Vec::new();
        let mut place = |form: &Template| {
            let is_like = |&place: &usize| {
                let other = &distinct[place];
                other.shape.is_same(&form.shape)
                    && (other.center, other.axes, other.gyration) == (form.center, form.axes, form.gyration)
            };
            (0..distinct.len()).rev().take(COMPARED).find(is_like).unwrap_or_else(|| {
                distinct.push(form.clone());
                distinct.len() - 1
            }) as u32
        };
        let places = of_groups.map(|form| form.map_or(u32::MAX, &mut place)).collect();
        Self { distinct, places }
    }

    pub fn distinct(&self) -> &[Template] {
        &self.distinct
    }

    /// That of a group's form among those.
    pub fn place(&self, group: usize) -> Option<usize> {
        Some(self.places[group] as usize).filter(|&place| place < self.distinct.len())
    }

    #[inline]
    pub fn of(&self, group: u32) -> Option<&Template> {
        self.distinct.get(self.places[group as usize] as usize)
    }
}
