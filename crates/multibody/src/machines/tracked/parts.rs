//! The shapes of a track's parts. Each is described with y across the track.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use conestep_collision::{Shape, ShapeError};
use conestep_math::{DQuat, DVec3, Pose};

/// These are shares of the pitch: a plate's thickness, a pin's radius and how far it stands out on each side...
const THICKNESS: f64 = 0.3;
const PIN_RADIUS: f64 = 0.12;
const PIN_LENGTH: f64 = 0.5;
/// ...a guide's length, thickness and height, and how far a tooth reaches beyond the pins...
const GUIDE: DVec3 = DVec3::new(0.5, 0.1, 0.5);
const TOOTH: f64 = 0.35;
/// ...and the play on each side of a wheel between its guides, and of a pin between its teeth.
const PLAY: f64 = 0.03;
/// The wheels' share of the track's width.
const WHEEL_WIDTH: f64 = 0.5;
/// The tangent of the angle by which a tooth's flank leans. With less, a pin would catch the tooth on its way in.
const FLANK: f64 = 0.45;

/// A track's sizes, m.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parts {
    pub(super) pitch: f64,
    pub(super) width: f64,
    pub(super) grouser: f64,
    pub(super) teeth: usize,
}

fn across(position: DVec3) -> Pose {
    Pose::new(position, DQuat::from_rotation_x(FRAC_PI_2))
}

impl Parts {
    /// From the line of the pins to either face of a plate.
    pub(super) fn half_thickness(&self) -> f64 {
        0.5 * THICKNESS * self.pitch
    }

    /// With the pins.
    pub(super) fn full_width(&self) -> f64 {
        self.width + 2.0 * PIN_LENGTH * self.pitch
    }

    /// The circle that the pins lie on round a wheel of this radius.
    pub(super) fn pin_circle(&self, radius: f64) -> f64 {
        libm::hypot(radius + self.half_thickness(), 0.5 * self.pitch)
    }

    /// That of the wheel round which just as many plates fit as the sprocket has teeth.
    pub(super) fn drum_radius(&self) -> f64 {
        0.5 * self.pitch / libm::tan(PI / self.teeth as f64) - self.half_thickness()
    }

    /// A plate along x between two pins, whose z faces the wheels. It has two guides, and the ends of its rear pin.
    pub(super) fn shoe(&self) -> Result<Shape, ShapeError> {
        let (pitch, half) = (self.pitch, self.half_thickness());
        let at = |x, y, z| Pose::new(DVec3::new(x, y, z), DQuat::IDENTITY);
        let mut parts = vec![(Shape::cuboid(DVec3::new(pitch, self.width, 2.0 * half))?, Pose::IDENTITY)];
        for side in [-1.0, 1.0] {
            let beside = 0.5 * WHEEL_WIDTH * self.width + (PLAY + 0.5 * GUIDE.y) * pitch;
            parts.push((Shape::cuboid(GUIDE * pitch)?, at(0.0, side * beside, half + 0.5 * GUIDE.z * pitch)));
            let straight = (PIN_LENGTH - PIN_RADIUS) * pitch;
            let pin = DVec3::new(-0.5 * pitch, side * 0.5 * (self.width + straight), 0.0);
            parts.push((Shape::capsule(PIN_RADIUS * pitch, straight)?, across(pin)));
        }
        if self.grouser > 0.0 {
            let bar = Shape::cuboid(DVec3::new(0.2 * pitch, self.width, self.grouser))?;
            parts.push((bar, at(0.0, 0.0, -half - 0.5 * self.grouser)));
        }
        Shape::compound(parts)
    }

    /// A wheel that runs between the guides, with its pose.
    pub(super) fn wheel(&self, radius: f64) -> Result<(Shape, Pose), ShapeError> {
        Ok((Shape::cylinder(radius, WHEEL_WIDTH * self.width)?, across(DVec3::ZERO)))
    }

    /// A drum that carries the plates, and on each side a ring of teeth that drives the pins. One gap faces backwards.
    pub(super) fn sprocket(&self) -> Result<Shape, ShapeError> {
        let (pitch, half_angle) = (self.pitch, PI / self.teeth as f64);
        // Seen from a tooth, its two pins lie this far out, and half a pitch to either side.
        let seat = self.drum_radius() + self.half_thickness();
        let flank =
            |out: f64| 0.5 * pitch - (PIN_RADIUS * libm::hypot(1.0, FLANK) + PLAY) * pitch - FLANK * out;
        let outline = [-PIN_RADIUS * pitch, TOOTH * pitch].map(|out| [seat + out, flank(out)]);
        let corners = outline.into_iter().chain([[0.0, 0.0]]).flat_map(|[x, z]| {
            [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]]
                .map(|[y, side]| DVec3::new(x, y * 0.1 * pitch, side * z))
        });
        let tooth = Shape::hull(&corners.collect::<Vec<_>>())?;
        let ring = 0.5 * self.width + 0.4 * PIN_LENGTH * pitch;
        let axle = (Shape::cylinder(0.2 * seat, 2.0 * ring)?, across(DVec3::ZERO));
        let mut parts = vec![self.wheel(self.drum_radius())?, axle];
        for number in 0..self.teeth {
            let turn = DQuat::from_rotation_y(PI + half_angle + TAU * number as f64 / self.teeth as f64);
            parts.extend([-ring, ring].map(|y| (tooth.clone(), Pose::new(DVec3::Y * y, turn))));
        }
        Shape::compound(parts)
    }
}
