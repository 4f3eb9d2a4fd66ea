//! A view without perspective.

use conestep_math::DVec3;
use conestep_math::glam::{DMat3, DVec2};

/// Takes the world to *pixels*: x to the right, y down, and z towards the viewer, all on one scale.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Camera {
    /// The point of the world that lands on `middle`, at a z of 0.
    pub(crate) focus: DVec3,
    pub(crate) middle: DVec2,
    /// From the world's axes to the picture's. It mirrors, as y runs down.
    pub(crate) turn: DMat3,
    /// Pixels in a metre.
    pub(crate) scale: f64,
    pub(crate) size: [usize; 2],
}

impl Camera {
    /// The turn for a viewer at this azimuth and elevation, rad.
    pub(crate) fn turn_for([azimuth, elevation]: [f64; 2]) -> DMat3 {
        let (level, right) = (DVec2::from_angle(azimuth), DVec2::from_angle(azimuth).perp().extend(0.0));
        let towards = (level * elevation.cos()).extend(elevation.sin());
        DMat3::from_cols(right, right.cross(towards), towards).transpose()
    }

    pub(crate) fn to_pixels(self, point: DVec3) -> DVec3 {
        self.turn * (point - self.focus) * self.scale + self.middle.extend(0.0)
    }

    pub(crate) fn to_world(self, pixel: DVec3) -> DVec3 {
        self.focus + self.turn.transpose() * (pixel - self.middle.extend(0.0)) / self.scale
    }

    /// The unit vector towards the viewer.
    pub(crate) fn towards(&self) -> DVec3 {
        self.turn.row(2)
    }

    /// The same view, with so many times as many pixels each way.
    pub(crate) fn finer(&self, factor: f64) -> Self {
        let size = self.size.map(|pixels| (pixels as f64 * factor).ceil() as usize);
        Self { middle: self.middle * factor, scale: self.scale * factor, size, ..*self }
    }
}
