//! A shape at its place, and the convex pieces that it is made of.

use conestep_math::glam::DMat3;
use conestep_math::{DVec3, Pose};

use crate::convex::{Convex, Piece};
use crate::shape::{Kind, ball_round, bounds_of};
use crate::{Shape, Sphere};

static UNIT_BALL: Kind = Kind::Sphere(1.0);

/// A ball of unit radius, at rest at the origin.
pub(super) static BLANK: Placed = Placed {
    kind: &UNIT_BALL,
    axes: DMat3::IDENTITY,
    origin: DVec3::ZERO,
    scale: 1.0,
    travel: DVec3::ZERO,
    turn: DVec3::ZERO,
    ball: (DVec3::ZERO, 1.0),
    swing: 0.0,
};

/// A shape at a pose and a scale, with the motion that is expected of it in the coming step.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Placed<'a> {
    pub(crate) kind: &'a Kind,
    pub(crate) axes: DMat3,
    pub(crate) origin: DVec3,
    pub(crate) scale: f64,
    pub(crate) travel: DVec3,
    pub(crate) turn: DVec3,
    /// At scale one: a ball that holds the shape, with its centre from the origin in the world's axes,
    /// and the most by which the turn moves a point of it.
    pub(crate) ball: (DVec3, f64),
    pub(crate) swing: f64,
}

/// Which piece of its shape a piece is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PieceId {
    /// Of a compound.
    pub(crate) part: u32,
    /// The triangle, the bin's wall, or the profile's segment.
    pub(crate) feature: u32,
    /// Of those that the segment is cut into.
    facet: u32,
}

impl<'a> Placed<'a> {
    /// A shape at rest at a pose, whose rotation is of unit length.
    #[inline(always)]
    pub fn new(shape: &'a Shape, pose: Pose) -> Self {
        Self::of_kind(&shape.0, DMat3::from_quat(pose.rotation()), pose.position())
    }

    /// A ball at rest.
    #[inline]
    pub fn sphere(sphere: Sphere) -> Self {
        Self { origin: sphere.center, scale: sphere.radius, ..BLANK }
    }

    #[inline(always)]
    pub(crate) fn of_kind(kind: &'a Kind, axes: DMat3, origin: DVec3) -> Self {
        let (middle, radius) = ball_of(kind);
        let (ball, still) = ((axes * middle, radius), DVec3::ZERO);
        Self { kind, axes, origin, scale: 1.0, travel: still, turn: still, ball, swing: 0.0 }
    }

    /// Enlarges the shape about its origin by a positive factor.
    #[inline]
    pub fn with_scale(self, scale: f64) -> Self {
        Self { scale, ..self }
    }

    /// Says that within the step the origin is expected to move by `travel`, m, and the shape to turn
    /// about it by the rotation vector `turn`, rad, both in the world frame.
    #[inline]
    pub fn with_motion(self, travel: DVec3, turn: DVec3) -> Self {
        Self { travel, turn, swing: turn.cross(self.ball.0).length() + turn.length() * self.ball.1, ..self }
    }

    /// The same, moved by `shift`, m.
    #[inline]
    pub fn shifted(self, shift: DVec3) -> Self {
        Self { origin: self.origin + shift, ..self }
    }

    #[inline]
    pub(crate) fn convex(&self) -> Option<Piece<'a>> {
        Some(Piece { convex: Convex::of(self.kind, self.scale)?, axes: self.axes, origin: self.origin })
    }

    /// A ball that holds the shape: its centre from the origin, and its radius.
    #[inline]
    pub(crate) fn ball(&self) -> (DVec3, f64) {
        (self.ball.0 * self.scale, self.ball.1 * self.scale)
    }

    /// The most by which the turn moves a point of the shape, m.
    #[inline]
    pub(crate) fn swing(&self) -> f64 {
        self.swing * self.scale
    }

    /// Whether it travels far enough in the step to need a [core](Self::core).
    #[inline(always)]
    pub(crate) fn is_fast(&self) -> bool {
        /// As a share of its bounding radius.
        const FAST: f64 = 0.5;
        self.travel.length_squared() > (FAST * self.ball().1).powi(2)
    }

    /// A ball within a convex shape that travels farther in the step than it is thick. A glancing hit
    /// sets such a shape turning so fast that stopping the point that hits would not stop the rest.
    #[inline]
    pub(crate) fn core(&self) -> Option<Self> {
        /// The share of the thickness that the ball takes, so that it never touches in a gentle meeting.
        const FILL: f64 = 0.8;
        if !self.is_fast() {
            return None;
        }
        let piece = self.convex().filter(|piece| !matches!(piece.convex, Convex::Ball(_)))?;
        let (middle, depth) = (piece.middle(), -piece.away_to(piece.middle()).1);
        let travel = self.travel + self.turn.cross(middle - self.origin);
        (depth > 0.0 && self.travel.length() > depth)
            .then(|| Self::sphere(Sphere::new(middle, FILL * depth)).with_motion(travel, DVec3::ZERO))
    }

    /// A convex piece that holds the whole shape.
    pub(crate) fn envelope(&self) -> Piece<'a> {
        self.convex().unwrap_or_else(|| self.block(bounds(self.kind)))
    }

    fn block(&self, [low, high]: [DVec3; 2]) -> Piece<'a> {
        let convex = Convex::Box(0.5 * self.scale * (high - low));
        Piece { convex, axes: self.axes, origin: self.place(0.5 * (low + high)) }
    }

    #[inline]
    pub(crate) fn place(&self, point: DVec3) -> DVec3 {
        self.origin + self.axes * (point * self.scale)
    }

    /// One part of a compound, or else the whole. It keeps the whole's ball and motion.
    pub(crate) fn part(&self, part: u32) -> Self {
        let Kind::Compound(compound) = self.kind else { return *self };
        let (shape, pose) = &compound.parts[part as usize];
        let axes = self.axes * DMat3::from_quat(pose.rotation());
        Self { kind: &shape.0, axes, origin: self.place(pose.position()), ..*self }
    }

    /// Visits each piece that is within `reach` of `near`, and some that are not. `size` is that of the
    /// smaller shape, and sets how finely a revolved profile is cut.
    pub(crate) fn visit_pieces(
        &self,
        near: &Piece,
        reach: f64,
        size: f64,
        visit: &mut dyn FnMut(Piece<'a>, PieceId),
    ) {
        let id = |feature| PieceId { feature, ..PieceId::default() };
        if let Some(piece) = self.convex() {
            return visit(piece, id(0));
        }
        let zone = Zone::new(self, near, reach);
        match self.kind {
            Kind::Bin(walls) => {
                for (number, &wall) in (0..).zip(walls.iter()).filter(|(_, wall)| zone.meets(**wall)) {
                    visit(self.block(wall), id(number));
                }
            }
            Kind::Mesh(mesh) => mesh.tree().visit(
                |bounds| zone.meets(bounds),
                |number| {
                    let corners = mesh.triangle(number);
                    if zone.meets(bounds_of(corners)) {
                        let [a, b, c] = corners.map(|corner| self.place(corner));
                        visit(Piece::facet([a, b, c, c], mesh.skin() * self.scale), id(number));
                    }
                },
            ),
            Kind::Compound(compound) => compound.tree.visit(
                |bounds| zone.meets(bounds),
                |part| {
                    let mut of_part = |piece, id| visit(piece, PieceId { part, ..id });
                    self.part(part).visit_pieces(near, reach, size, &mut of_part);
                },
            ),
            Kind::Revolved(profile) => {
                let [low, high] = bounds(self.kind);
                let within = [low.max(zone.bounds[0]), high.min(zone.bounds[1])];
                let mut facet = 0;
                super::rings::visit_facets(profile, within, size / self.scale, |corners, segment| {
                    if zone.meets(bounds_of(corners)) {
                        visit(
                            Piece::facet(corners.map(|corner| self.place(corner)), 0.0),
                            PieceId { facet, ..id(segment) },
                        );
                        facet += 1;
                    }
                });
            }
            _ => {}
        }
    }
}

/// In the shape's own frame.
#[inline(always)]
fn ball_of(kind: &Kind) -> (DVec3, f64) {
    match kind {
        Kind::Sphere(radius) => (DVec3::ZERO, *radius),
        Kind::Plane => (DVec3::ZERO, f64::MAX),
        Kind::Polyhedron(solid) => (solid.middle, solid.radius),
        Kind::Capsule { radius, half_length } => (DVec3::ZERO, radius + half_length),
        Kind::Frustum { radii, half_length } => {
            (DVec3::ZERO, (radii[0].max(radii[1]).powi(2) + half_length * half_length).sqrt())
        }
        Kind::Ellipsoid(radii) => (DVec3::ZERO, radii.max_element()),
        Kind::Compound(compound) => compound.ball,
        _ => ball_round(bounds(kind)),
    }
}

/// Of a shape that is not convex, in its own frame.
fn bounds(kind: &Kind) -> [DVec3; 2] {
    match kind {
        Kind::Mesh(mesh) => mesh.bounds(),
        Kind::Compound(compound) => compound.tree.bounds(),
        Kind::Bin(walls) => bounds_of(walls.iter().flatten().copied()),
        Kind::Revolved(profile) => bounds_of(
            profile.iter().flat_map(|ring| [-ring.x, ring.x].map(|side| DVec3::new(side, side, ring.y))),
        ),
        _ => [DVec3::NEG_INFINITY, DVec3::INFINITY],
    }
}

/// Holds all that is within reach of a piece, in the frame and at the scale of another shape.
pub(super) struct Zone {
    bounds: [DVec3; 2],
    /// For a flat piece, its normal, and the least and greatest levels along it.
    slab: Option<(DVec3, [f64; 2])>,
}

impl Zone {
    pub(super) fn new(shape: &Placed, near: &Piece, reach: f64) -> Self {
        let span = |direction: DVec3| {
            let level = direction.dot(shape.origin);
            [-near.extent(-direction) - reach, near.extent(direction) + reach]
                .map(|end| (end - level) / shape.scale)
        };
        let spans = [0, 1, 2].map(|axis| span(shape.axes.col(axis)));
        let normal = match &near.convex {
            Convex::Facet(facet) => Some(facet.normal),
            Convex::HalfSpace => Some(near.axes.z_axis),
            Convex::Box(half) => Some(near.axes.col(half.min_position())),
            _ => None,
        };
        Self {
            bounds: [0, 1].map(|end| DVec3::from_array(spans.map(|span| span[end]))),
            slab: normal.map(|normal| (shape.axes.mul_transpose_vec3(normal), span(normal))),
        }
    }

    #[inline]
    pub(super) fn meets(&self, [low, high]: [DVec3; 2]) -> bool {
        (low.cmple(self.bounds[1]) & high.cmpge(self.bounds[0])).all()
            && self.slab.is_none_or(|(normal, [least, greatest])| {
                let (middle, half) = (0.5 * normal.dot(low + high), 0.5 * normal.abs().dot(high - low));
                middle - half <= greatest && middle + half >= least
            })
    }
}
