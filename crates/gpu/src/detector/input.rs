//! The spheres of one call: checked, as the device is to see them, and measured exactly.

use conestep_collision::{CollisionError, Periodicity, Separation, Sphere};
use conestep_math::DVec3;
use rayon::prelude::*;

use super::Contact;
use crate::GpuError;
use crate::body::Place;
use crate::units::{RANGE, Units};

/// Lengths up to this many metres, and down to its inverse, can be squared and divided by each other.
const LENGTH_LIMIT: f64 = 1e100;
/// So many radii from the origin, double precision itself rounds by a hundredth of a radius.
const SPAN_LIMIT: f64 = 1e14;
/// Spheres grow by this share on the device, which is several times what single precision loses in a
/// distance.
const PADDING: f64 = 16.0 * f32::EPSILON as f64;

pub(super) struct Input<'a> {
    spheres: &'a [Sphere],
    margin: f64,
    pub(super) units: Units,
    /// They also grow by this length, m, which covers the rounding of their centres.
    slack: f64,
}

impl<'a> Input<'a> {
    pub(super) fn new(
        spheres: &'a [Sphere],
        margin: f64,
        periodicity: Periodicity,
    ) -> Result<Self, GpuError> {
        if !(0.0..f64::INFINITY).contains(&margin) {
            return Err(GpuError::Input(format!("the margin must be finite and zero or more, not {margin}")));
        }
        check(spheres, margin, &periodicity).map_err(|error| GpuError::Input(error.to_string()))?;
        let extremes = |sphere: &Sphere| {
            let farthest = periodicity.wrap(sphere.center()).abs().max_element();
            (sphere.radius(), farthest.max((1.0 + margin) * sphere.radius()))
        };
        let ends = (0..3).filter_map(|axis| periodicity.range(axis)).flatten();
        let least_span = ends.map(f64::abs).fold(0.0, f64::max);
        let (smallest, span) = spheres
            .par_iter()
            .map(extremes)
            .reduce(|| (LENGTH_LIMIT, least_span), |a, b| (a.0.min(b.0), a.1.max(b.1)));
        if span > SPAN_LIMIT * smallest {
            return Err(GpuError::Input(format!(
                "a coordinate or a size of {span:e} m is over {SPAN_LIMIT:e} times the smallest radius, \
                 {smallest:e} m"
            )));
        }
        // A wider span takes a coarser unit, so that fixed point holds it with room to spare.
        let units = Units::new(smallest.max(16.0 * span / RANGE), 1.0, 1.0, DVec3::ZERO, periodicity);
        Ok(Self { spheres, margin, units, slack: 8.0 * f64::EPSILON * span + PADDING * smallest })
    }

    pub(super) fn count(&self) -> u32 {
        self.spheres.len() as u32
    }

    /// A sphere's centre, within the periodic box.
    pub(super) fn center(&self, index: u32) -> DVec3 {
        self.units.periodicity.wrap(self.spheres[index as usize].center())
    }

    fn radius(&self, index: u32) -> f64 {
        self.spheres[index as usize].radius()
    }

    /// A sphere's radius with its margin and the padding, m. Two in contact overlap at this size, however it
    /// is rounded.
    pub(super) fn size(&self, index: u32) -> f64 {
        self.radius(index) * (1.0 + self.margin) * (1.0 + PADDING) + self.slack
    }

    pub(super) fn place(&self, index: u32) -> Place {
        self.units.place(self.center(index), self.size(index), 0)
    }

    /// The contact that two spheres would have.
    pub(super) fn measure(&self, [a, b]: [u32; 2]) -> Contact {
        let offset = self.units.periodicity.offset(self.center(a), self.center(b));
        let separation = Separation::of_spheres(offset, self.radius(a) + self.radius(b), DVec3::ZERO);
        Contact { spheres: [a, b], normal: separation.normal(), gap: separation.gap() }
    }

    pub(super) fn is_within_margin(&self, contact: &Contact) -> bool {
        let [a, b] = contact.spheres;
        contact.gap <= self.margin * (self.radius(a) + self.radius(b))
    }
}

/// Refuses what the CPU's detector refuses, in the same words.
fn check(spheres: &[Sphere], margin: f64, periodicity: &Periodicity) -> Result<(), CollisionError> {
    if spheres.len() > i32::MAX as usize {
        return Err(CollisionError::TooManySpheres(spheres.len()));
    }
    let widest = 0.25 * periodicity.shortest_period();
    let fault = |(index, sphere): (usize, &Sphere)| {
        let is_near = sphere.center().abs().element_sum() + (1.0 + margin) * sphere.radius() <= LENGTH_LIMIT;
        if is_near && sphere.radius() >= 1.0 / LENGTH_LIMIT {
            (sphere.radius() > widest).then_some(CollisionError::WiderThanPeriod(index))
        } else {
            Some(CollisionError::BadSphere(index))
        }
    };
    spheres.par_iter().enumerate().find_map_first(fault).map_or(Ok(()), Err)
}
