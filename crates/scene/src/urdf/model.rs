//! What a URDF file says, in its own terms.

use std::collections::BTreeMap;

use conestep_multibody::{DMat3, DVec3, Pose};

use super::at;
use crate::SceneError;

#[derive(Clone, Debug, Default)]
pub(super) struct Model {
    pub(super) links: Vec<Link>,
    pub(super) joints: Vec<Connection>,
    pub(super) joint_places: BTreeMap<String, usize>,
    /// The one link that is no joint's child.
    pub(super) root: usize,
    /// The joints, each after the one whose child is its parent.
    pub(super) outwards: Vec<usize>,
    /// What is valid but has no part in a simulation, each with the first line that has it.
    pub(super) unused: BTreeMap<String, usize>,
    pub(super) remarks: Vec<SceneError>,
}

#[derive(Clone, Debug)]
pub(super) struct Link {
    pub(super) name: String,
    pub(super) line: usize,
    pub(super) inertial: Option<Inertial>,
    pub(super) collisions: Vec<Collision>,
}

/// In the frame of its link or body.
#[derive(Clone, Copy, Debug)]
pub(super) struct Inertial {
    pub(super) line: usize,
    /// kg.
    pub(super) mass: f64,
    /// m.
    pub(super) center: DVec3,
    /// About the centre, kg·m².
    pub(super) tensor: DMat3,
}

#[derive(Clone, Debug)]
pub(super) struct Collision {
    pub(super) line: usize,
    /// In its link's frame.
    pub(super) pose: Pose,
    pub(super) geometry: Geometry,
}

/// Lengths are metres, and round shapes lie along z.
#[derive(Clone, Debug)]
pub(super) enum Geometry {
    Box(DVec3),
    /// The radius and the length.
    Cylinder([f64; 2]),
    Capsule([f64; 2]),
    Sphere(f64),
    Mesh {
        file: String,
        scale: DVec3,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Revolute,
    Continuous,
    Prismatic,
    Fixed,
    Floating,
    Planar,
}

pub(super) const KINDS: [(&str, Kind); 6] = [
    ("revolute", Kind::Revolute),
    ("continuous", Kind::Continuous),
    ("prismatic", Kind::Prismatic),
    ("fixed", Kind::Fixed),
    ("floating", Kind::Floating),
    ("planar", Kind::Planar),
];

/// A joint of the file.
#[derive(Clone, Debug)]
pub(super) struct Connection {
    pub(super) name: String,
    pub(super) line: usize,
    pub(super) kind: Kind,
    /// The parent and the child.
    pub(super) links: [usize; 2],
    /// The child's pose in the parent's frame, with the joint at 0.
    pub(super) origin: Pose,
    /// Of unit length, in the child's frame.
    pub(super) axis: DVec3,
    pub(super) limits: Option<[f64; 2]>,
    pub(super) effort: Option<f64>,
    /// The greatest speed that its motor may have, rad/s or m/s.
    pub(super) velocity: Option<f64>,
    pub(super) damping: f64,
    pub(super) friction: f64,
    pub(super) mimic: Option<Mimic>,
}

/// The joint stays at `multiplier` times its leader, plus `offset`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mimic {
    pub(super) leader: usize,
    pub(super) multiplier: f64,
    pub(super) offset: f64,
}

impl Kind {
    /// Whether one number says where the joint stands.
    pub(super) fn has_one_coordinate(self) -> bool {
        matches!(self, Self::Revolute | Self::Continuous | Self::Prismatic)
    }
}

impl Link {
    pub(super) fn error(&self, line: usize, cause: impl Into<String>) -> SceneError {
        at(line, format!("link `{}`", self.name), cause)
    }
}

impl Connection {
    pub(super) fn error(&self, cause: impl Into<String>) -> SceneError {
        at(self.line, format!("joint `{}`", self.name), cause)
    }
}

impl Inertial {
    /// The same in the parent of its frame.
    pub(super) fn placed(self, pose: Pose) -> Self {
        let turn = DMat3::from_quat(pose.rotation());
        Self {
            center: pose.transform_point(self.center),
            tensor: turn * self.tensor * turn.transpose(),
            ..self
        }
    }

    /// Of two rigidly joined parts, by the parallel axis theorem. Their masses are above 0.
    pub(super) fn joined(self, other: Self) -> Self {
        let (mass, apart) = (self.mass + other.mass, other.center - self.center);
        let outer = DMat3::from_cols(apart * apart.x, apart * apart.y, apart * apart.z);
        let spread = (DMat3::IDENTITY * apart.length_squared() - outer) * (self.mass * other.mass / mass);
        let center = self.center + apart * (other.mass / mass);
        Self { mass, center, tensor: self.tensor + other.tensor + spread, ..self }
    }
}
