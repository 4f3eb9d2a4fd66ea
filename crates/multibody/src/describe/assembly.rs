//! Bodies and joints that are described once, and placed any number of times.

use std::collections::BTreeSet;

use conestep_dynamics::model::Mobility;
use conestep_dynamics::model::joints::{Kind, WORLD};
use conestep_dynamics::{Joint, Spring};
use conestep_math::check::unit;
use conestep_math::{DVec3, Pose};

use super::Body;
use crate::error::About;
use crate::{ModelError, Subject, WorldBuilder};

/// Bodies with their joints and springs, in a frame of their own. [`WorldBuilder::add_assembly`] puts a copy
/// into a world, under a name that goes before each part's: the `frame` of `truck` is `truck.frame`.
///
/// A joint may also name `"world"`, or a body outside the assembly.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Assembly {
    pub(super) bodies: Vec<Body>,
    /// Springs among them.
    pub(super) joints: Vec<Joint>,
    /// Sets of bodies that pass through each other.
    pub(super) exclusions: Vec<Vec<String>>,
}

impl Assembly {
    /// An assembly with no parts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a body.
    pub fn with_body(mut self, body: Body) -> Self {
        self.bodies.push(body.fused());
        self
    }

    /// Adds a joint. A gear must come after the joints that it ties.
    pub fn with_joint(mut self, joint: Joint) -> Self {
        self.joints.push(joint);
        self
    }

    /// Adds a spring.
    pub fn with_spring(self, spring: Spring) -> Self {
        self.with_joint(spring.0)
    }

    /// Lets all of these bodies pass through each other.
    pub fn with_exclusion(mut self, bodies: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.exclusions.push(bodies.into_iter().map(Into::into).collect());
        self
    }

    /// Adds another assembly's parts, with this name before theirs.
    pub fn with_assembly(mut self, name: &str, other: Self) -> Self {
        let other = other.named(name);
        self.bodies.extend(other.bodies);
        self.joints.extend(other.joints);
        self.exclusions.extend(other.exclusions);
        self
    }

    /// Moves and turns all parts from the assembly's frame to its parent's. What is fixed to `"world"` moves too.
    pub fn placed(self, pose: Pose) -> Self {
        // A rotation that is none at all is left for the bodies' checks to refuse.
        let pose = Pose::new(pose.position(), unit(pose.rotation()).unwrap_or(pose.rotation()));
        Self {
            bodies: self.bodies.into_iter().map(|body| body.placed(pose)).collect(),
            joints: self.joints.into_iter().map(|joint| joint.placed(pose)).collect(),
            ..self
        }
    }

    /// Adds to the first velocity of every free body, m/s.
    pub fn moving(mut self, velocity: DVec3) -> Self {
        let free = self.bodies.iter_mut().filter(|body| matches!(body.mobility, Mobility::Free));
        free.for_each(|body| body.velocity += velocity);
        self
    }

    /// Makes every body [arrive](Body::arriving) at this time, s, unless it arrives later already.
    pub fn arriving(mut self, time: f64) -> Self {
        self.bodies.iter_mut().for_each(|body| body.from = if body.from > time { body.from } else { time });
        self
    }

    /// Passes each body through a function.
    pub fn map_bodies(self, change: impl FnMut(Body) -> Body) -> Self {
        Self { bodies: self.bodies.into_iter().map(change).collect(), ..self }
    }

    /// Passes each joint and spring through a function: to give some of them motors, say.
    pub fn map_joints(self, change: impl FnMut(Joint) -> Joint) -> Self {
        Self { joints: self.joints.into_iter().map(change).collect(), ..self }
    }

    /// The bodies.
    pub fn bodies(&self) -> &[Body] {
        &self.bodies
    }

    /// The joints and springs.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// The name of each body that a joint or a spring holds, once for each of them.
    pub fn joined_bodies(&self) -> impl Iterator<Item = &str> {
        let names = self.joints.iter().flat_map(|joint| &joint.bodies).map(String::as_str);
        names.filter(|name| !name.is_empty())
    }

    /// The joints that move freely along their coordinates. That leaves out fixed joints, springs, and the
    /// rods and gears that are rigid only while nothing acts along theirs.
    pub fn moving_joints(&self) -> impl Iterator<Item = &Joint> {
        let is_bound =
            |kind: &Kind| matches!(kind, Kind::Fixed | Kind::Distance | Kind::Gear(_)) || kind.is_spring();
        self.joints.iter().filter(move |joint| !is_bound(&joint.kind))
    }

    /// How many pairs of bodies its exclusions make.
    pub fn excluded_pairs(&self) -> usize {
        self.exclusions.iter().map(|names| names.len() * names.len().saturating_sub(1) / 2).sum()
    }

    /// How many names its exclusions hold together.
    #[doc(hidden)]
    pub fn excluded_names(&self) -> usize {
        self.exclusions.iter().map(Vec::len).sum()
    }

    /// Puts a name before that of each part, wherever the part is named.
    fn named(mut self, prefix: &str) -> Self {
        let links = self.bodies.iter().flat_map(|body| &body.merged_links).map(|link| &link.name);
        // A joint that names the world means the ground, even if a link has that name too.
        let names = self.bodies.iter().map(|body| &body.name).chain(links.filter(|&name| name != WORLD));
        let bodies: BTreeSet<String> = names.cloned().collect();
        let joints: BTreeSet<String> = self.joints.iter().map(|joint| joint.name.clone()).collect();
        let rename = |name: &mut String, own: &BTreeSet<String>| {
            if !name.is_empty() && own.contains(name) {
                *name = format!("{prefix}.{name}");
            }
        };
        self.bodies.iter_mut().for_each(|body| rename(&mut body.name, &bodies));
        for link in self.bodies.iter_mut().flat_map(|body| &mut body.merged_links) {
            link.name = format!("{prefix}.{}", link.name);
        }
        self.exclusions.iter_mut().flatten().for_each(|name| rename(name, &bodies));
        for joint in &mut self.joints {
            rename(&mut joint.name, &joints);
            joint.bodies.iter_mut().for_each(|name| rename(name, &bodies));
            if let Kind::Gear(factors) = &mut joint.kind {
                factors.iter_mut().for_each(|factor| rename(&mut factor.0, &joints));
            }
        }
        self
    }
}

impl WorldBuilder {
    /// Adds an assembly's parts, with this name and a dot before each one's own.
    ///
    /// # Errors
    /// If the name is empty, or a part is refused. The parts before that one stay.
    pub fn add_assembly(&mut self, name: &str, assembly: Assembly) -> Result<(), ModelError> {
        conestep_math::check::require(!name.is_empty(), "name", || "must not be empty".into())
            .map_err(|fault| fault.about(Subject::Assembly))?;
        let Assembly { bodies, joints, exclusions } = assembly.named(name);
        bodies.into_iter().try_for_each(|body| self.add_body(body).map(drop))?;
        joints.into_iter().try_for_each(|joint| self.add_joint(joint).map(drop))?;
        exclusions.into_iter().try_for_each(|names| self.add_exclusion_among(names))
    }
}
