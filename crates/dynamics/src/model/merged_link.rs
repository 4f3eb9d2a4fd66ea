//! The links that a body was merged from.

use conestep_collision::Shape;
use conestep_math::Pose;
use conestep_math::check::{Fault, bounded, require, unit};

/// A named frame that is fixed in a body, with the share of the body's surface that
/// belongs to it: the foot of a robot's shank, say. It is read by name as a body is, and a joint
/// that names it holds its body.
#[derive(Clone, Debug)]
#[must_use]
pub struct MergedLink {
    #[doc(hidden)]
    pub name: String,
    pub(crate) body_from_link: Pose,
    /// Each shape, with its pose in the link's frame.
    pub(crate) parts: Vec<(Shape, Pose)>,
    #[doc(hidden)]
    pub tracked: bool,
}

impl MergedLink {
    /// A frame at this pose in its body's, with no shape yet.
    pub fn new(name: impl Into<String>, body_from_link: Pose) -> Self {
        Self { name: name.into(), body_from_link, parts: Vec::new(), tracked: false }
    }

    /// Says that one of the body's shapes is this link's. It adds nothing to the body.
    pub fn with_part(mut self, shape: Shape, link_from_shape: Pose) -> Self {
        self.parts.push((shape, link_from_shape));
        self
    }

    /// Has the contact forces on its shapes summed, for `World::take_contact_wrench`.
    pub fn tracked(self) -> Self {
        Self { tracked: true, ..self }
    }

    /// The link's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Checks the description, and brings its rotations to unit length.
    #[doc(hidden)]
    pub fn check(&mut self) -> Result<(), Fault> {
        require(!self.name.is_empty(), "name", || "of a merged link must not be empty".into())?;
        for pose in self.parts.iter_mut().map(|part| &mut part.1).chain([&mut self.body_from_link]) {
            bounded("position", pose.position())?;
            *pose = Pose::new(pose.position(), unit(pose.rotation())?);
        }
        require(self.parts.iter().all(|part| part.0.bounds().is_some()), "shape", || {
            format!("of the merged link \"{}\" must not be a plane", self.name)
        })
    }
}
