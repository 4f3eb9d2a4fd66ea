//! Where a joint sits on its two bodies, and how its two sides stand at one instant.

use std::f64::consts::TAU;

use conestep_collision::Periodicity;
use conestep_math::glam::DMat3;
use conestep_math::{DQuat, DVec3, Pose};
use serde::{Deserialize, Serialize};

use crate::model::joints::{Kind, ListedJoint};
use crate::model::vector_at;
use crate::walls::Mover;

/// What is fixed when a joint closes. Checkpoints store it as it is.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Mounts {
    /// From each body's centre, in its own frame, m.
    anchors: [DVec3; 2],
    /// From the joint's frame, whose z is its axis, to each body's.
    frames: [DQuat; 2],
    /// From the axes of the path to the first body's, and the path's values at that time, m.
    path: (DQuat, DVec3),
    /// The distance between the anchors, m; for a gear, its sum.
    pub(super) length: f64,
}

/// A joint's two sides. Vectors are in the world frame. Checkpoints store it as it is.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Stance {
    /// From each body's centre to its anchor, and from the first anchor to the second, m.
    pub(super) levers: [DVec3; 2],
    pub(super) separation: DVec3,
    pub(super) frames: [DQuat; 2],
    pub(super) axes: [DVec3; 2],
    /// The second body's angular velocity less the first's, rad/s.
    pub(super) spin: DVec3,
    /// The coordinates, counted from where the joint closed.
    pub(super) travels: [f64; 2],
}

/// The image of a vector that is nearest to `hint`, which may be many periods away.
fn nearest(periodicity: &Periodicity, vector: DVec3, hint: DVec3) -> DVec3 {
    let along = |axis: usize| match periodicity.range(axis) {
        Some([start, end]) => {
            vector[axis] - (end - start) * ((vector[axis] - hint[axis]) / (end - start)).round()
        }
        None => vector[axis],
    };
    if *periodicity == Periodicity::default() { vector } else { DVec3::from_array([0, 1, 2].map(along)) }
}

impl Mounts {
    /// For two bodies as they stand at a time. `centers` are their centres in their own frames, m.
    pub(super) fn new(
        link: &ListedJoint,
        (movers, centers): ([&Mover; 2], [DVec3; 2]),
        periodicity: &Periodicity,
        time: f64,
    ) -> (Self, Stance) {
        let joint = &link.joint;
        let carried = |side: usize| {
            let rotation = movers[side].rotation * link.poses[side].rotation().conjugate();
            let center = link.poses[side].transform_point(centers[side]);
            Pose::new(movers[side].center - rotation * center, rotation)
        };
        let has_own_anchors = matches!(joint.kind, Kind::Distance | Kind::Spring(_));
        let frame = |side: usize| {
            let (z, other) = (joint.axes[side], joint.axes[1 - side]);
            let x = if joint.kind == Kind::Universal { other } else { z.any_orthonormal_vector() };
            let frame = DQuat::from_mat3(&DMat3::from_cols(x, z.cross(x), z));
            (movers[side].rotation.conjugate() * carried(1).rotation() * frame).normalize()
        };
        let anchor = |side: usize| {
            let place = carried(if has_own_anchors { side } else { 1 }).transform_point(joint.anchors[side]);
            let own = carried(side).transform_point(joint.anchors[side]) - movers[side].center;
            movers[side].rotation.conjugate() * nearest(periodicity, place - movers[side].center, own)
        };
        let path = joint.path.as_ref().map(|path| {
            let axes = DQuat::from_mat3(&DMat3::from_cols(path.1[0], path.1[1], path.1[2]));
            (link.poses[0].rotation().conjugate() * axes, vector_at(&path.0, time))
        });
        let mounts = Self {
            anchors: [0, 1].map(anchor),
            frames: [0, 1].map(frame),
            path: path.unwrap_or_default(),
            length: 0.0,
        };
        let described = Stance { separation: joint.anchors[1] - joint.anchors[0], ..Stance::default() };
        let stance = mounts.stance(link, movers, periodicity, (time, 0.0), &described);
        (Self { length: stance.separation.length(), ..mounts }, Stance { travels: [0.0; 2], ..stance })
    }

    /// The stance at a time, a step after `before`. That tells which turn and which periodic image it is in.
    #[inline]
    pub(super) fn stance(
        &self,
        link: &ListedJoint,
        [first, second]: [&Mover; 2],
        periodicity: &Periodicity,
        (time, step): (f64, f64),
        before: &Stance,
    ) -> Stance {
        let mut anchor = self.anchors[0];
        if let Some(path) = &link.joint.path {
            anchor += self.path.0 * (vector_at(&path.0, time) - self.path.1);
        }
        let levers = [first.rotation * anchor, second.rotation * self.anchors[1]];
        let separation = second.center - first.center + (levers[1] - levers[0]);
        let separation = nearest(periodicity, separation, before.separation);
        let frames = [first.rotation * self.frames[0], second.rotation * self.frames[1]];
        let (axes, spin) = (frames.map(|frame| frame * DVec3::Z), second.spin - first.spin);
        let unwound = |angle: f64, coordinate: usize| {
            let expected = before.travels[coordinate] + step * spin.dot(before.axes[coordinate]);
            angle + TAU * ((expected - angle) / TAU).round()
        };
        let twist = || {
            let relative = frames[0].conjugate() * frames[1];
            unwound(2.0 * libm::atan2(relative.z, relative.w), 0)
        };
        let bearing = |side: usize| {
            let seen = frames[side].conjugate() * axes[1 - side];
            libm::atan2(seen.y, seen.x)
        };
        let travels = match link.joint.kind {
            Kind::Fixed | Kind::Gear(_) => [0.0; 2],
            Kind::Revolute | Kind::Planar | Kind::TorsionSpring => [twist(), 0.0],
            Kind::Prismatic => [separation.dot(axes[0]), 0.0],
            Kind::Cylindrical | Kind::Screw(_) => [twist(), separation.dot(axes[0])],
            Kind::Universal => [unwound(bearing(0), 0), unwound(-bearing(1), 1)],
            Kind::Spherical => [libm::atan2(axes[0].cross(axes[1]).length(), axes[0].dot(axes[1])), 0.0],
            Kind::Distance | Kind::Spring(_) => [separation.length() - self.length, 0.0],
        };
        Stance { levers, separation, frames, axes, spin, travels }
    }
}

impl Stance {
    /// The part of the separation across the axis, m.
    #[inline]
    pub(super) fn sideways(&self) -> DVec3 {
        self.separation.reject_from_normalized(self.axes[0])
    }

    /// The turn from the first frame to the second, the short way round.
    #[inline]
    pub(super) fn misalignment(&self) -> DQuat {
        let turn = self.frames[1] * self.frames[0].conjugate();
        if turn.w < 0.0 { -turn } else { turn }
    }

    /// From the first anchor to the second; any direction if they meet.
    #[inline]
    pub(super) fn line(&self) -> DVec3 {
        self.separation.normalize_or(self.axes[0])
    }

    /// The distance between the anchors where they should meet, m.
    pub(super) fn gap(&self, link: &ListedJoint) -> f64 {
        match link.joint.kind {
            Kind::Fixed | Kind::Spherical | Kind::Revolute | Kind::Universal => self.separation.length(),
            Kind::Prismatic | Kind::Cylindrical | Kind::Screw(_) => self.sideways().length(),
            Kind::Planar => self.separation.dot(self.axes[0]).abs(),
            Kind::Distance if link.joint.coordinates[0].is_idle() => self.travels[0].abs(),
            Kind::Distance | Kind::Gear(_) | Kind::Spring(_) | Kind::TorsionSpring => 0.0,
        }
    }
}
