//! Parts of space in which grains are placed or removed.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use conestep_collision::{Periodicity, Shape, Surface};
use conestep_math::check::{Fault, bounded, require, unit};
use conestep_math::{DQuat, DVec3, Pose};
use serde::{Deserialize, Serialize};

use crate::interior::{Interior, faces_across};

/// A box along the world's axes, an upright cylinder or ring, or the inside of a shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Region(#[doc(hidden)] pub RegionKind);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RegionKind {
    Box {
        min: DVec3,
        max: DVec3,
    },
    Ring {
        center: DVec3,
        inner_radius: f64,
        radius: f64,
        length: f64,
    },
    /// The part of an interior that lies within a box.
    Inside {
        interior: Arc<Interior>,
        min: DVec3,
        max: DVec3,
    },
}

/// The point with this number, of a sequence that covers the cube from 0 to 1 more evenly than chance.
pub fn spread_point(number: u32) -> DVec3 {
    /// The inverse powers of the root of x⁴ = x + 1, which are far from any simple ratio.
    const STEPS: DVec3 =
        DVec3::new(0.819_172_513_396_164_4, 0.671_043_606_703_789_2, 0.549_700_477_901_970_3);
    (STEPS * f64::from(number) + 0.5).fract()
}

impl Region {
    /// A box from its least corner to its greatest, m.
    pub fn aligned_box(min: DVec3, max: DVec3) -> Self {
        Self(RegionKind::Box { min, max })
    }

    /// An upright cylinder about its centre, m.
    pub fn cylinder(center: DVec3, radius: f64, length: f64) -> Self {
        Self::ring(center, 0.0, radius, length)
    }

    /// An upright cylinder with a round hole along its axis, m.
    pub fn ring(center: DVec3, inner_radius: f64, radius: f64, length: f64) -> Self {
        Self(RegionKind::Ring { center, inner_radius, radius, length })
    }

    /// What a shape at a pose encloses. It may be open: a cup, a hopper, a bin, or a mesh with holes.
    /// Its openings must face along its own axes. Closed parts may overlap.
    pub fn inside(shape: &Shape, pose: Pose) -> Self {
        Self::of_interior(shape, pose, false)
    }

    /// The space that the thick walls of a vessel surround, where [`Region::inside`] would be the walls.
    pub fn hollow_of(shape: &Shape, pose: Pose) -> Self {
        Self::of_interior(shape, pose, true)
    }

    fn of_interior(shape: &Shape, pose: Pose, hollow: bool) -> Self {
        let rotation = unit(pose.rotation()).unwrap_or(DQuat::NAN);
        let interior = Arc::new(Interior::new(shape, Pose::new(pose.position(), rotation), hollow));
        let [min, max] = interior.bounds();
        Self(RegionKind::Inside { interior, min, max })
    }

    /// The part of the region between two heights, m.
    #[must_use]
    pub fn between_heights(mut self, bottom: f64, top: f64) -> Self {
        let [low, high] = self.bounds();
        // A height that is not a number is kept, for the check to refuse.
        let (bottom, top) =
            (if bottom < low.z { low.z } else { bottom }, if top > high.z { high.z } else { top });
        match &mut self.0 {
            RegionKind::Box { min, max } | RegionKind::Inside { min, max, .. } => {
                (min.z, max.z) = (bottom, top)
            }
            RegionKind::Ring { center, length, .. } => {
                (center.z, *length) = (0.5 * (bottom + top), top - bottom)
            }
        }
        self
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Fault> {
        let [low, high] = self.bounds();
        require((high - low).is_finite(), "region", || "its numbers must be finite".into())?;
        match self.0 {
            RegionKind::Box { min, max } => require(min.cmplt(max).all(), "region", || {
                format!("min {min} must be below max {max} along every axis")
            }),
            RegionKind::Inside { min, max, .. } => {
                bounded("region", min)?;
                require(
                    min.cmplt(max).all() && self.samples().any(|point| self.contains(point)),
                    "region",
                    || "is empty: its shape encloses no space, or none between its heights".into(),
                )
            }
            RegionKind::Ring { inner_radius, radius, length, .. } => {
                require((0.0..radius).contains(&inner_radius) && length > 0.0, "region", || {
                    "needs a positive length, and a radius above its inner_radius of zero or more".into()
                })
            }
        }
    }

    /// The least and greatest corners of a box round the region, m.
    pub fn bounds(&self) -> [DVec3; 2] {
        match self.0 {
            RegionKind::Box { min, max } | RegionKind::Inside { min, max, .. } => [min, max],
            RegionKind::Ring { center, radius, length, .. } => {
                let half = DVec3::new(radius, radius, 0.5 * length);
                [center - half, center + half]
            }
        }
    }

    /// Points that cover the bounds evenly. They measure a volume to about 0.1%.
    pub(crate) fn samples(&self) -> impl ExactSizeIterator<Item = DVec3> + use<> {
        let [low, high] = self.bounds();
        (0..1 << 17).map(move |number| low + (high - low) * spread_point(number))
    }

    /// In m³. For the inside of a shape this takes some milliseconds.
    #[doc(hidden)]
    pub fn volume(&self) -> f64 {
        match self.0 {
            RegionKind::Inside { min, max, .. } => {
                let inside = self.samples().filter(|&point| self.contains(point)).count();
                (max - min).element_product() * (inside as f64 / self.samples().len() as f64)
            }
            RegionKind::Box { min, max } => (max - min).element_product(),
            RegionKind::Ring { inner_radius, radius, length, .. } => {
                PI * (radius * radius - inner_radius * inner_radius) * length
            }
        }
    }

    #[inline]
    #[doc(hidden)]
    pub fn contains(&self, point: DVec3) -> bool {
        match &self.0 {
            RegionKind::Inside { interior, min, max } => {
                (min.z..=max.z).contains(&point.z) && interior.contains(point)
            }
            _ => self.holds(point, 0.0),
        }
    }

    /// What to add to a complaint that the region has too little room.
    #[doc(hidden)]
    pub fn advice(&self) -> &'static str {
        match &self.0 {
            RegionKind::Inside { interior, .. } if !interior.is_hollow() => {
                "; if its shape is a vessel with thick walls, make the region `hollow`"
            }
            _ => "",
        }
    }

    /// Says so if it is a hollow that may well be the inside of a stirrer in a vessel with a single skin.
    pub(crate) fn doubt(&self) -> Option<String> {
        /// As a share of the box round the shape.
        const SMALL: f64 = 0.1;
        let RegionKind::Inside { interior, .. } = &self.0 else { return None };
        let [min, max] = interior.is_hollow().then(|| interior.bounds())?;
        let whole = Self(RegionKind::Inside { interior: interior.clone(), min, max });
        let share = whole.volume() / (max - min).element_product();
        (share < SMALL).then(|| {
            format!(
                "their region is a hollow that takes only {:.1}% of the box round its shape; leave out `hollow` if the \
                 vessel's wall is a single skin",
                100.0 * share
            )
        })
    }

    #[doc(hidden)]
    pub fn fits_period(&self, periodicity: &Periodicity) -> Result<(), Fault> {
        let [low, high] = self.bounds();
        ["x", "y", "z"].into_iter().enumerate().try_for_each(|(axis, name)| {
            let fits = |[start, end]: [f64; 2]| high[axis] - low[axis] <= (end - start) * (1.0 + 1e-9);
            require(periodicity.range(axis).is_none_or(fits), "region", || {
                format!("is longer in {name} than the periodic box")
            })
        })
    }

    /// Whether the region is a box that fills a period along this axis, and so has no ends there.
    pub(crate) fn wraps(&self, axis: usize, periodicity: &Periodicity) -> bool {
        let [low, high] = self.bounds();
        let spans = |[start, end]: [f64; 2]| high[axis] - low[axis] >= (end - start) * (1.0 - 1e-9);
        (axis == 2 || !matches!(self.0, RegionKind::Ring { .. }))
            && periodicity.range(axis).is_some_and(spans)
    }

    /// The periodic image of a point that is nearest to the region's middle.
    #[inline]
    #[doc(hidden)]
    pub fn image_of(&self, point: DVec3, periodicity: &Periodicity) -> DVec3 {
        let [low, high] = self.bounds();
        let mut image = point;
        for axis in 0..3 {
            if let Some([start, end]) = periodicity.range(axis) {
                let period = end - start;
                image[axis] -= period * ((point[axis] - 0.5 * (low[axis] + high[axis])) / period).round();
            }
        }
        image
    }

    /// Surfaces that would keep a body in the region.
    pub(crate) fn boundary(&self, periodicity: &Periodicity) -> Vec<Surface> {
        let ends = (0..3).filter(|&axis| !self.wraps(axis, periodicity));
        let faces = ends.flat_map(|axis| faces_across(self.bounds(), axis));
        let mut surfaces: Vec<Surface> = faces.map(|pose| Surface::new(Shape::plane(), pose)).collect();
        match self.0 {
            RegionKind::Box { .. } => {}
            RegionKind::Inside { ref interior, .. } => surfaces.extend_from_slice(interior.boundary()),
            RegionKind::Ring { center, inner_radius, radius, length } => {
                // A hole of no radius sweeps no area, and is left out.
                let tube = |radius| Shape::revolved(&[[radius, -length], [radius, length]]).ok();
                let pose = Pose::new(center, DQuat::IDENTITY);
                surfaces.extend(
                    [inner_radius, radius].into_iter().filter_map(tube).map(|tube| Surface::new(tube, pose)),
                );
            }
        }
        surfaces
    }

    /// Whether a ball lies wholly inside, to rounding.
    #[inline]
    #[doc(hidden)]
    pub fn holds(&self, point: DVec3, ball_radius: f64) -> bool {
        let inset = ball_radius * (1.0 - 1e-9);
        match self.0 {
            RegionKind::Box { min, max } => {
                (point - inset).cmpge(min).all() & (point + inset).cmple(max).all()
            }
            RegionKind::Inside { ref interior, min, max } => {
                (min.z + inset..=max.z - inset).contains(&point.z) && interior.holds(point, inset)
            }
            RegionKind::Ring { center, inner_radius, radius, length } => {
                let offset = point - center;
                let off_axis = offset.truncate().length();
                offset.z.abs() + inset <= 0.5 * length
                    && off_axis + inset <= radius
                    && (inner_radius == 0.0 || off_axis - inset >= inner_radius)
            }
        }
    }

    /// Whether any point of the straight path from `start` by `travel`, or of a periodic image of it, lies inside.
    #[inline]
    #[doc(hidden)]
    pub fn is_crossed(&self, periodicity: &Periodicity, start: DVec3, travel: DVec3) -> bool {
        /// A path that spans more periods is followed through so many.
        const MOST_IMAGES: f64 = 8.0;
        if periodicity.shortest_period().is_infinite() {
            return self.is_crossed_here(start, travel);
        }
        let ([low, high], end) = (self.bounds(), start + travel);
        let shifts = |axis: usize| {
            let (period, first, last) = periodicity.range(axis).map_or((0.0, 0.0, 0.0), |[min, max]| {
                let ends = [low[axis] - start[axis].max(end[axis]), high[axis] - start[axis].min(end[axis])];
                let [first, last] = ends.map(|shift| shift / (max - min));
                let first = first.ceil().max(last.floor().min(0.0) - MOST_IMAGES);
                (max - min, first, last.floor().min(first.max(0.0) + MOST_IMAGES))
            });
            (first as i64..=last as i64).map(move |turns| turns as f64 * period)
        };
        shifts(0).any(|x| {
            shifts(1).any(|y| shifts(2).any(|z| self.is_crossed_here(start + DVec3::new(x, y, z), travel)))
        })
    }

    /// Whether any point of the path itself does.
    #[inline]
    fn is_crossed_here(&self, start: DVec3, travel: DVec3) -> bool {
        let ([low, high], end) = (self.bounds(), start + travel);
        if start.max(end).cmplt(low).any() | start.min(end).cmpgt(high).any() {
            return false;
        }
        // The stretch of the path that is within the bounds, as shares of it.
        let (mut enters, mut leaves) = (0.0f64, 1.0f64);
        for axis in (0..3).filter(|&axis| travel[axis] != 0.0) {
            let [a, b] = [low, high].map(|face| (face[axis] - start[axis]) / travel[axis]);
            (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
        }
        if let RegionKind::Inside { interior, .. } = &self.0 {
            return enters <= leaves
                && interior.is_crossed([enters, leaves].map(|share| start + travel * share));
        }
        let RegionKind::Ring { center, inner_radius, radius, .. } = self.0 else { return enters <= leaves };
        let (offset, travel) = ((start - center).truncate(), travel.truncate());
        let off_axis = |share: f64| (offset + travel * share).length();
        let closest = (-offset.dot(travel) / travel.length_squared()).max(enters).min(leaves);
        enters <= leaves
            && off_axis(closest) <= radius
            && off_axis(enters).max(off_axis(leaves)) >= inner_radius
    }

    /// Maps the cube from -1 to 1 evenly onto the centres of the balls that fit, if any does. For the
    /// inside of a shape it maps onto the box round that.
    pub(crate) fn sample(&self, draw: DVec3, ball_radius: f64) -> DVec3 {
        match self.0 {
            RegionKind::Box { min, max } | RegionKind::Inside { min, max, .. } => {
                0.5 * (min + max) + draw * (0.5 * (max - min) - ball_radius)
            }
            RegionKind::Ring { center, inner_radius, radius, length } => {
                let inner = if inner_radius > 0.0 { inner_radius + ball_radius } else { 0.0 };
                let outer = radius - ball_radius;
                let off_axis =
                    (inner * inner + 0.5 * (draw.x + 1.0) * (outer * outer - inner * inner)).sqrt();
                let (sine, cosine) = libm::sincos(0.5 * TAU * draw.y);
                center + DVec3::new(off_axis * cosine, off_axis * sine, draw.z * (0.5 * length - ball_radius))
            }
        }
    }

    /// Whether a ball of this radius fits anywhere.
    #[doc(hidden)]
    pub fn has_room_for(&self, ball_radius: f64) -> bool {
        let tries = if let RegionKind::Inside { .. } = self.0 { 1 << 17 } else { 1 };
        (0..tries)
            .any(|number| self.holds(self.sample(2.0 * spread_point(number) - 1.0, ball_radius), ball_radius))
    }
}
