//! Parts of space in which grains are placed or removed.

use std::f64::consts::{PI, TAU};

use conestep_math::DVec3;

use super::require;
use crate::error::Fault;

/// A box along the world's axes, or an upright cylinder or ring.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region(Kind);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Box { min: DVec3, max: DVec3 },
    Ring { center: DVec3, inner_radius: f64, radius: f64, length: f64 },
}

impl Region {
    /// A box from its least corner to its greatest, m.
    pub fn aligned_box(min: DVec3, max: DVec3) -> Self {
        Self(Kind::Box { min, max })
    }

    /// An upright cylinder about its centre, m.
    pub fn cylinder(center: DVec3, radius: f64, length: f64) -> Self {
        Self::ring(center, 0.0, radius, length)
    }

    /// An upright cylinder with a round hole along its axis, m.
    pub fn ring(center: DVec3, inner_radius: f64, radius: f64, length: f64) -> Self {
        Self(Kind::Ring { center, inner_radius, radius, length })
    }

    pub(crate) fn check(&self) -> Result<(), Fault> {
        let [low, high] = self.bounds();
        require((high - low).is_finite(), "region", || "its numbers must be finite".into())?;
        match self.0 {
            Kind::Box { min, max } => require(min.cmplt(max).all(), "region", || {
                format!("min {min} must be below max {max} along every axis")
            }),
            Kind::Ring { inner_radius, radius, length, .. } => {
                require((0.0..radius).contains(&inner_radius) && length > 0.0, "region", || {
                    "needs a positive length, and a radius above its inner_radius of zero or more".into()
                })
            }
        }
    }

    pub(crate) fn bounds(&self) -> [DVec3; 2] {
        match self.0 {
            Kind::Box { min, max } => [min, max],
            Kind::Ring { center, radius, length, .. } => {
                let half = DVec3::new(radius, radius, 0.5 * length);
                [center - half, center + half]
            }
        }
    }

    pub(crate) fn volume(&self) -> f64 {
        match self.0 {
            Kind::Box { min, max } => (max - min).element_product(),
            Kind::Ring { inner_radius, radius, length, .. } => {
                PI * (radius * radius - inner_radius * inner_radius) * length
            }
        }
    }

    /// Whether a ball lies wholly inside, to rounding.
    #[inline]
    pub(crate) fn holds(&self, point: DVec3, ball_radius: f64) -> bool {
        let inset = ball_radius * (1.0 - 1e-9);
        match self.0 {
            Kind::Box { min, max } => (point - inset).cmpge(min).all() & (point + inset).cmple(max).all(),
            Kind::Ring { center, inner_radius, radius, length } => {
                let offset = point - center;
                let off_axis = offset.truncate().length();
                offset.z.abs() + inset <= 0.5 * length
                    && off_axis + inset <= radius
                    && (inner_radius == 0.0 || off_axis - inset >= inner_radius)
            }
        }
    }

    /// Whether any point of the straight path from `start` by `travel` lies inside.
    #[inline]
    pub(crate) fn is_crossed(&self, start: DVec3, travel: DVec3) -> bool {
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
        let Kind::Ring { center, inner_radius, radius, .. } = self.0 else { return enters <= leaves };
        let (offset, travel) = ((start - center).truncate(), travel.truncate());
        let off_axis = |share: f64| (offset + travel * share).length();
        let closest = (-offset.dot(travel) / travel.length_squared()).max(enters).min(leaves);
        enters <= leaves
            && off_axis(closest) <= radius
            && off_axis(enters).max(off_axis(leaves)) >= inner_radius
    }

    /// Maps the cube from -1 to 1 evenly onto the centres of the balls that fit, if any does.
    pub(crate) fn sample(&self, draw: DVec3, ball_radius: f64) -> DVec3 {
        match self.0 {
            Kind::Box { min, max } => 0.5 * (min + max) + draw * (0.5 * (max - min) - ball_radius),
            Kind::Ring { center, inner_radius, radius, length } => {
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
    pub(crate) fn has_room_for(&self, ball_radius: f64) -> bool {
        self.holds(self.sample(DVec3::ZERO, ball_radius), ball_radius)
    }
}
