//! Several shapes that move as one.

use std::sync::OnceLock;

use conestep_math::{DQuat, DVec3, Pose};

use super::union::Union;
use super::{BoxTree, Kind, Shape, ball_round};
use crate::ShapeError;

/// A contact's id has room for this many parts.
const MAX_PARTS: usize = 65_535;

#[derive(Debug)]
pub(crate) struct Compound {
    /// Spheres, convex shapes and meshes, with their poses. Nested compounds are flattened.
    pub(crate) parts: Vec<(Shape, Pose)>,
    pub(crate) tree: BoxTree,
    /// The centre and the radius of the ball round the tree's box, m.
    pub(crate) ball: (DVec3, f64),
    /// Whether all the parts are spheres.
    pub(crate) is_clump: bool,
    /// Whether any part is a mesh.
    pub(super) has_mesh: bool,
    /// See [`Shape::shortfall`].
    pub(super) shortfall: Option<f64>,
    pub(super) repairs: Vec<String>,
    /// These two are kept for the next body that shares the compound.
    pub(super) union: OnceLock<Result<Union, ShapeError>>,
    pub(super) solid: OnceLock<Result<Shape, ShapeError>>,
}

impl Compound {
    pub(super) fn new(given: Vec<(Shape, Pose)>) -> Result<Self, ShapeError> {
        let shortfall = given.iter().filter_map(|part| part.0.shortfall()).reduce(f64::max);
        let (mut parts, mut repairs) = (Vec::new(), Vec::new());
        for (number, (shape, pose)) in (1..).zip(given) {
            let refusal = |cause| Err(ShapeError::new("shapes", format!("part {number} {cause}")));
            if !(pose.position().is_finite() && pose.rotation().length_squared().is_normal()) {
                return refusal("needs a finite position, and a rotation that is finite and not zero");
            }
            let pose = Pose::new(pose.position(), DQuat::normalize(pose.rotation()));
            repairs.extend(shape.repairs().iter().map(|repair| format!("{repair} (part {number})")));
            match &shape.0 {
                Kind::Plane | Kind::Bin(_) | Kind::Revolved(_) => {
                    return refusal(
                        "is a plane, a bin or a revolved profile, which only a fixed or driven body's own \
                         list of shapes can hold",
                    );
                }
                Kind::Compound(inner) => {
                    parts.extend(inner.parts.iter().map(|part| (part.0.clone(), pose * part.1)));
                }
                _ => parts.push((shape, pose)),
            }
            if parts.len() > MAX_PARTS {
                return Err(ShapeError::new(
                    "shapes",
                    format!("has more than the limit of {MAX_PARTS} parts"),
                ));
            }
        }
        if parts.is_empty() {
            return Err(ShapeError::new("shapes", "needs at least one part"));
        }
        let boxes: Vec<_> = parts.iter().map(|(shape, pose)| shape.bounds_at(*pose)).collect();
        let is_clump = parts.iter().all(|part| part.0.sphere_radius().is_some());
        let tree = BoxTree::new(&boxes);
        Ok(Self {
            has_mesh: parts.iter().any(|part| part.0.has_mesh()),
            shortfall,
            parts,
            ball: ball_round(tree.bounds()),
            tree,
            is_clump,
            repairs,
            union: OnceLock::new(),
            solid: OnceLock::new(),
        })
    }

    /// Of a compound of solids.
    pub(super) fn union(&self) -> Result<&Union, ShapeError> {
        // Rayon may run other work on a thread that waits, so the cell must not be held meanwhile.
        let union = self.union.get().unwrap_or_else(|| {
            let found = Union::new(self);
            self.union.get_or_init(|| found)
        });
        union.as_ref().map_err(ShapeError::clone)
    }
}
