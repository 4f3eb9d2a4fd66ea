//! The shapes of the free bodies on the device.

use conestep_collision::{Shape, flat};
use conestep_math::DVec3;

use super::geometry::{Geometry, Stored};
use super::layout::StoredTemplate;

/// What a template is made of, as in `narrow/meeting`.
const ONE_PIECE: u32 = 1;
const SOME_SPHERES: u32 = 2;
const ONLY_SPHERES: u32 = 4;

/// The shape that the free bodies of some groups share. A body's scale is its radius over `radius`.
#[derive(Clone, Debug)]
pub(crate) struct TemplateShape {
    /// A [solid](Shape::solid), in the body's own frame.
    pub(crate) shape: Shape,
    /// The centre of mass, in that frame, m.
    pub(crate) center: DVec3,
    /// Of the ball about `center` that holds the shape, m.
    pub(crate) radius: f64,
    /// The diameter of the ball of equal volume, m.
    pub(crate) size: f64,
}

/// The plain ball and then the templates, each with a radius of one. Without templates, the ball is not needed either.
#[derive(Debug, Default)]
pub(super) struct Templates(Vec<StoredTemplate>);

impl Templates {
    /// Adds their pieces to the geometry.
    pub(super) fn new(templates: &[TemplateShape], geometry: &mut Geometry) -> Self {
        let ball = Shape::sphere(1.0).ok().filter(|_| !templates.is_empty());
        let ball = ball.map(|shape| TemplateShape { shape, center: DVec3::ZERO, radius: 1.0, size: 2.0 });
        Self(ball.iter().chain(templates).map(|template| store(template, geometry)).collect())
    }

    pub(super) fn stored(&self) -> &[StoredTemplate] {
        &self.0
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether some template has several pieces, and so seams.
    pub(super) fn have_parts(&self) -> bool {
        self.0.iter().any(|template| template.flags & ONE_PIECE == 0)
    }

    /// Whether some template has a sphere among its pieces.
    pub(super) fn have_spheres(&self) -> bool {
        self.0.iter().skip(1).any(|template| template.flags & SOME_SPHERES != 0)
    }
}

fn store(
    TemplateShape { shape, center, radius, size }: &TemplateShape,
    geometry: &mut Geometry,
) -> StoredTemplate {
    let Stored { root, pieces, spheres } = geometry.add(shape, *center, *radius);
    let (middle, depth) = flat::core(shape).unwrap_or((*center, 0.0));
    let flags = [
        (pieces.len() == 1, ONE_PIECE),
        (spheres > 0, SOME_SPHERES),
        (spheres == pieces.len(), ONLY_SPHERES),
    ];
    StoredTemplate {
        core: ((middle - center) / radius).as_vec3().to_array(),
        depth: (depth.max(0.0) / radius) as f32,
        root,
        first_piece: pieces.start,
        end_piece: pieces.end,
        flags: flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum(),
        size: (size / radius) as f32,
        ..StoredTemplate::default()
    }
}
