//! The counts of a URDF file.

use super::model::{Geometry, KINDS, Model};

/// What a URDF file holds, before any links are merged.
#[derive(Clone, Debug)]
pub struct UrdfFacts {
    links: usize,
    links_without_inertial: usize,
    mass: f64,
    joints: Vec<(&'static str, usize)>,
    mimics: usize,
    shapes: Vec<(&'static str, usize)>,
    unused: Vec<(String, usize)>,
}

impl UrdfFacts {
    pub(super) fn of(model: &Model) -> Self {
        let of_kind = |kind| model.joints.iter().filter(|joint| joint.kind == kind).count();
        let mut shapes = ["box", "capsule", "cylinder", "mesh", "sphere"].map(|name| (name, 0));
        for collision in model.links.iter().flat_map(|link| &link.collisions) {
            let place = match collision.geometry {
                Geometry::Box(_) => 0,
                Geometry::Capsule(_) => 1,
                Geometry::Cylinder(_) => 2,
                Geometry::Mesh { .. } => 3,
                Geometry::Sphere(_) => 4,
            };
            shapes[place].1 += 1;
        }
        let mut unused: Vec<_> = model.unused.clone().into_iter().collect();
        unused.sort_by_key(|unused| unused.1);
        Self {
            links: model.links.len(),
            links_without_inertial: model.links.iter().filter(|link| link.inertial.is_none()).count(),
            mass: model.links.iter().filter_map(|link| Some(link.inertial?.mass)).sum(),
            joints: KINDS
                .into_iter()
                .map(|(name, kind)| (name, of_kind(kind)))
                .filter(|it| it.1 > 0)
                .collect(),
            mimics: model.joints.iter().filter(|joint| joint.mimic.is_some()).count(),
            shapes: shapes.into_iter().filter(|it| it.1 > 0).collect(),
            unused,
        }
    }

    /// How many links there are.
    pub fn links(&self) -> usize {
        self.links
    }

    /// How many of them have no `<inertial>`.
    pub fn links_without_inertial(&self) -> usize {
        self.links_without_inertial
    }

    /// The sum of their masses, kg.
    pub fn mass(&self) -> f64 {
        self.mass
    }

    /// Each type of joint that occurs, with its count.
    pub fn joints(&self) -> impl Iterator<Item = (&str, usize)> {
        self.joints.iter().copied()
    }

    /// How many joints mimic another.
    pub fn mimics(&self) -> usize {
        self.mimics
    }

    /// Each type of collision shape that occurs, with its count.
    pub fn shapes(&self) -> impl Iterator<Item = (&str, usize)> {
        self.shapes.iter().copied()
    }

    /// What has no part in the simulation, such as `<visual>`, each with the first line that has it.
    pub fn unused(&self) -> impl Iterator<Item = (&str, usize)> {
        self.unused.iter().map(|(what, line)| (what.as_str(), *line))
    }
}
