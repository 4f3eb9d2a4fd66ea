//! The scalars that all kinds of joint are made of.

use std::f64::consts::TAU;

use conestep_math::DVec3;

use super::stance::Stance;
use crate::model::joints::Kind;

/// A length, m, or an angle, rad, of the second side against the first. Directions are in the world frame, and
/// stand still for the step, so that a fast spin of either body does not mix the measures up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Measure {
    /// The separation along a direction.
    Offset(DVec3),
    /// The same for its part across the axis.
    Sideways(DVec3),
    /// The separation along the axis.
    Height,
    /// The turn between the two frames about a direction.
    Turn(DVec3),
    /// The same between the two axes.
    Tilt(DVec3),
    /// The cosine between the two axes.
    Square,
    /// How much farther a screw with this pitch has advanced than it has turned.
    Lead(f64),
    /// Turning about a direction, which has a speed and no value.
    Spin(DVec3),
    /// The first coordinate or the second.
    Travel(usize),
}

/// For each side, what a measure's speed takes of its velocity and of its angular velocity.
pub(super) type Terms = [[DVec3; 2]; 2];

impl Measure {
    /// Those that a kind keeps at zero, besides its coordinate if that is rigid.
    #[inline]
    pub(super) fn rigid(kind: &Kind, stance: &Stance, mut keep: impl FnMut(Self)) {
        let across = || [DVec3::X, DVec3::Y].map(|axis| stance.frames[0] * axis);
        match kind {
            Kind::Fixed | Kind::Spherical | Kind::Revolute | Kind::Universal => {
                DVec3::AXES.map(Self::Offset).into_iter().for_each(&mut keep);
            }
            Kind::Prismatic | Kind::Cylindrical | Kind::Screw(_) => {
                across().map(Self::Sideways).into_iter().for_each(&mut keep);
            }
            Kind::Planar => keep(Self::Height),
            _ => {}
        }
        match kind {
            Kind::Fixed | Kind::Prismatic => DVec3::AXES.map(Self::Turn).into_iter().for_each(&mut keep),
            Kind::Revolute | Kind::Cylindrical | Kind::Screw(_) | Kind::Planar => {
                across().map(Self::Tilt).into_iter().for_each(&mut keep);
            }
            Kind::Universal => keep(Self::Square),
            _ => {}
        }
        if let Kind::Screw(pitch) = kind {
            keep(Self::Lead(*pitch));
        }
    }

    #[inline]
    pub(super) fn value(self, stance: &Stance) -> f64 {
        match self {
            Self::Offset(direction) => direction.dot(stance.separation),
            Self::Sideways(direction) => direction.dot(stance.sideways()),
            Self::Height => stance.axes[0].dot(stance.separation),
            Self::Turn(direction) => 2.0 * direction.dot(stance.misalignment().xyz()),
            Self::Tilt(direction) => direction.dot(stance.axes[0].cross(stance.axes[1])),
            Self::Square => stance.axes[0].dot(stance.axes[1]),
            Self::Lead(pitch) => stance.travels[1] - pitch / TAU * stance.travels[0],
            Self::Spin(_) => 0.0,
            Self::Travel(coordinate) => stance.travels[coordinate],
        }
    }

    /// The mean speed over a step of this length that leads from a stance with this `value` to `next`.
    #[inline]
    pub(super) fn speed(self, value: f64, next: &Stance, step: f64) -> f64 {
        match self {
            Self::Spin(direction) => direction.dot(next.spin),
            _ => (self.value(next) - value) / step,
        }
    }

    pub(super) fn is_length(self, kind: &Kind) -> bool {
        match self {
            Self::Offset(_) | Self::Sideways(_) | Self::Height | Self::Lead(_) => true,
            Self::Turn(_) | Self::Tilt(_) | Self::Square | Self::Spin(_) => false,
            Self::Travel(0) => matches!(kind, Kind::Prismatic | Kind::Distance | Kind::Spring(_)),
            Self::Travel(_) => *kind != Kind::Universal,
        }
    }

    #[inline]
    pub(super) fn terms(self, kind: &Kind, stance: &Stance) -> Terms {
        let Stance { levers, separation, axes, .. } = *stance;
        let pushing = |along: DVec3, first_lever: DVec3| {
            [[-along, along.cross(first_lever)], [along, levers[1].cross(along)]]
        };
        // What slides pushes on the first body where the second's anchor is.
        let sliding = |along: DVec3| pushing(along, levers[0] + separation);
        let turning = |about: DVec3| [[DVec3::ZERO, -about], [DVec3::ZERO, about]];
        match (self, kind) {
            (Self::Offset(direction), _) => pushing(direction, levers[0]),
            (Self::Sideways(direction), _) => sliding(direction),
            (Self::Turn(direction) | Self::Tilt(direction) | Self::Spin(direction), _) => turning(direction),
            (Self::Square, _) => turning(axes[1].cross(axes[0])),
            (Self::Lead(pitch), _) => {
                let ([first, second], turn) = (sliding(axes[0]), axes[0] * (pitch / TAU));
                [[first[0], first[1] + turn], [second[0], second[1] - turn]]
            }
            (Self::Travel(coordinate), Kind::Universal) => turning(axes[coordinate]),
            (Self::Height | Self::Travel(1..), _) | (Self::Travel(_), Kind::Prismatic) => sliding(axes[0]),
            (Self::Travel(_), Kind::Distance | Kind::Spring(_)) => pushing(stance.line(), levers[0]),
            (Self::Travel(_), Kind::Spherical) => {
                turning(axes[0].cross(axes[1]).normalize_or(stance.frames[0] * DVec3::X))
            }
            (Self::Travel(_), Kind::TorsionSpring) => {
                /// Twist has no meaning between axes that point against each other.
                const OPPOSED: f64 = 1e-3;
                turning((axes[0] + axes[1]) / (1.0 + axes[0].dot(axes[1])).max(OPPOSED))
            }
            (Self::Travel(_), _) => turning(axes[0]),
        }
    }
}
