//! One convex part of a shape, at its place and scale.

use conestep_math::DVec3;
use conestep_math::glam::{DMat3, DVec2};
use conestep_math::lanes::greater;
use conestep_math::wide::columns_of;

use super::Ellipsoid;
use crate::shape::{Kind, Polyhedron};

/// Directions that differ by less than this sine count as the same.
pub(crate) const PARALLEL_SINE: f64 = 1e-9;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Convex<'a> {
    Ball(f64),
    Capsule {
        radius: f64,
        half_length: f64,
    },
    Frustum {
        radii: [f64; 2],
        half_length: f64,
    },
    Ellipsoid(DVec3),
    /// Half the edge lengths, of which one is zero for a bin's wall.
    Box(DVec3),
    /// With its scale.
    Hull(&'a Polyhedron, f64),
    Facet(Facet),
    /// Everything below z = 0.
    HalfSpace,
}

/// A flat triangle or quadrilateral. Its piece has the world's axes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Facet {
    /// Anticlockwise about the normal. A triangle has one corner twice.
    pub(crate) corners: [DVec3; 4],
    pub(crate) normal: DVec3,
    /// The depth behind it that is surely solid, m; zero if it collides on both sides.
    pub(crate) skin: f64,
}

/// Lengths are metres from any origin near by, along the world's axes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece<'a> {
    pub(crate) convex: Convex<'a>,
    pub(crate) axes: DMat3,
    pub(crate) origin: DVec3,
}

impl<'a> Convex<'a> {
    /// A shape at a scale, if it is convex.
    #[inline]
    pub(crate) fn of(kind: &'a Kind, scale: f64) -> Option<Self> {
        Some(match kind {
            Kind::Sphere(radius) => Self::Ball(radius * scale),
            Kind::Plane => Self::HalfSpace,
            Kind::Polyhedron(solid) => match solid.half_size {
                Some(half) => Self::Box(half * scale),
                None => Self::Hull(solid, scale),
            },
            Kind::Capsule { radius, half_length } => {
                Self::Capsule { radius: radius * scale, half_length: half_length * scale }
            }
            Kind::Frustum { radii, half_length } => {
                Self::Frustum { radii: radii.map(|radius| radius * scale), half_length: half_length * scale }
            }
            Kind::Ellipsoid(radii) => Self::Ellipsoid(radii * scale),
            Kind::Bin(_) | Kind::Revolved(_) | Kind::Mesh(_) | Kind::Compound(_) => return None,
        })
    }
}

impl Piece<'_> {
    pub(crate) fn ball(origin: DVec3, radius: f64) -> Self {
        Self { convex: Convex::Ball(radius), axes: DMat3::IDENTITY, origin }
    }

    pub(crate) fn facet(corners: [DVec3; 4], skin: f64) -> Self {
        let normal = (corners[2] - corners[0]).cross(corners[3] - corners[1]).normalize_or(DVec3::Z);
        let convex = Convex::Facet(Facet { corners, normal, skin });
        Self { convex, axes: DMat3::IDENTITY, origin: DVec3::ZERO }
    }

    pub(crate) fn shifted(&self, shift: DVec3) -> Self {
        Self { origin: self.origin + shift, ..*self }
    }

    /// A direction in the piece's own axes.
    #[inline(always)]
    pub(crate) fn local(&self, direction: DVec3) -> DVec3 {
        self.axes.mul_transpose_vec3(direction)
    }

    /// A point of the piece's own frame, in the common one.
    #[inline(always)]
    pub(crate) fn placed(&self, point: DVec3) -> DVec3 {
        self.origin + self.axes * point
    }

    #[inline(always)]
    pub(super) fn ellipsoid(&self, radii: DVec3) -> Ellipsoid<f64> {
        Ellipsoid { axes: columns_of(self.axes), middle: self.origin.into(), radii: radii.into() }
    }

    /// Whether it has only flat faces.
    #[inline]
    pub(crate) fn is_faceted(&self) -> bool {
        matches!(self.convex, Convex::Box(_) | Convex::Hull(..) | Convex::Facet(_) | Convex::HalfSpace)
    }

    /// A point within the piece.
    pub(crate) fn middle(&self) -> DVec3 {
        match &self.convex {
            &Convex::Hull(solid, scale) => self.placed(solid.middle * scale),
            Convex::Facet(facet) => self.origin + 0.25 * facet.corners.iter().sum::<DVec3>(),
            _ => self.origin,
        }
    }

    /// Balls and capsules are a point or a segment, their *core*, grown by this radius.
    #[inline]
    pub(crate) fn rounding(&self) -> f64 {
        match self.convex {
            Convex::Ball(radius) | Convex::Capsule { radius, .. } => radius,
            _ => 0.0,
        }
    }

    /// The radius of a round side, at its lower and its upper end.
    pub(super) fn side_radii(&self) -> [f64; 2] {
        if let Convex::Frustum { radii, .. } = self.convex { radii } else { [self.rounding(); 2] }
    }

    /// A point of the core that is farthest along a unit direction. A half space gives its origin.
    #[inline]
    pub(crate) fn core_support(&self, direction: DVec3) -> DVec3 {
        let local = self.local(direction);
        self.placed(match &self.convex {
            Convex::Facet(facet) => {
                return self.origin + facet.corners[farthest(facet.corners.iter().copied(), direction)];
            }
            Convex::Ball(_) | Convex::HalfSpace => DVec3::ZERO,
            Convex::Capsule { half_length, .. } => DVec3::Z * half_length.copysign(local.z),
            &Convex::Frustum { radii, half_length } => {
                let (outward, across) = outward(local);
                let end = usize::from((radii[1] - radii[0]) * across + 2.0 * half_length * local.z > 0.0);
                (outward * radii[end]).extend([-half_length, half_length][end])
            }
            &Convex::Ellipsoid(radii) => return self.ellipsoid(radii).support(direction.into()).into(),
            Convex::Box(half) => half.copysign(local),
            &Convex::Hull(solid, scale) => solid.vertices[farthest_vertex(solid, local)] * scale,
        })
    }

    #[inline]
    pub(crate) fn support(&self, direction: DVec3) -> DVec3 {
        self.core_support(direction) + direction * self.rounding()
    }

    /// How far the piece reaches along a unit direction.
    #[inline(always)]
    pub(crate) fn extent(&self, direction: DVec3) -> f64 {
        match &self.convex {
            Convex::Facet(Facet { corners: [a, b, c, d], .. }) => {
                let [one, other] = [
                    greater(a.dot(direction), b.dot(direction)),
                    greater(c.dot(direction), d.dot(direction)),
                ];
                self.origin.dot(direction) + greater(one, other)
            }
            Convex::HalfSpace if self.axes.z_axis.distance(direction) >= PARALLEL_SINE => f64::INFINITY,
            Convex::Box(half) => self.origin.dot(direction) + half.dot(self.local(direction).abs()),
            _ => self.core_support(direction).dot(direction) + self.rounding(),
        }
    }

    /// The normal of the flat face that looks most nearly along a unit direction.
    pub(crate) fn face_towards(&self, direction: DVec3) -> Option<DVec3> {
        let local = self.local(direction);
        let signed = |normal: DVec3| normal * normal.dot(direction).signum();
        match &self.convex {
            Convex::Ball(_) | Convex::Capsule { .. } | Convex::Ellipsoid(_) => None,
            Convex::Frustum { .. } => Some(signed(self.axes.z_axis)),
            Convex::Box(_) => Some(signed(self.axes.col(local.abs().max_position()))),
            Convex::Hull(solid, _) => {
                let faces = &solid.faces_at[farthest_vertex(solid, local)];
                let normal = |&face: &u32| solid.faces[face as usize].normal;
                Some(self.axes * normal(&faces[farthest(faces.iter().map(normal), local)]))
            }
            Convex::Facet(facet) => Some(signed(facet.normal)),
            Convex::HalfSpace => Some(self.axes.z_axis),
        }
    }
}

/// The unit direction of a vector's part across z, and that part's length.
#[inline]
pub(super) fn outward(vector: DVec3) -> (DVec2, f64) {
    let across = vector.truncate().length();
    (if across > f64::MIN_POSITIVE.sqrt() { vector.truncate() / across } else { DVec2::X }, across)
}

/// The index of the first point that is farthest along a direction.
#[inline(always)]
pub(super) fn farthest(points: impl Iterator<Item = DVec3>, direction: DVec3) -> usize {
    let (mut best, mut greatest) = (0, f64::NEG_INFINITY);
    for (index, point) in points.enumerate() {
        let height = point.dot(direction);
        best = std::hint::select_unpredictable(height > greatest, index, best);
        greatest = if height > greatest { height } else { greatest };
    }
    best
}

#[inline]
pub(super) fn farthest_vertex(solid: &Polyhedron, direction: DVec3) -> usize {
    /// Up to this many vertices are all tried. Of more, so many are, and the search climbs on along edges.
    const TRIED: usize = 24;
    if solid.vertices.len() <= TRIED {
        return farthest(solid.vertices.iter().copied(), direction);
    }
    let stride = solid.vertices.len().div_ceil(TRIED);
    let mut best = stride * farthest(solid.vertices.iter().copied().step_by(stride), direction);
    loop {
        let around = &solid.neighbours[best];
        let next = around[farthest(around.iter().map(|&vertex| solid.vertices[vertex as usize]), direction)];
        if solid.vertices[next as usize].dot(direction) > solid.vertices[best].dot(direction) {
            best = next as usize;
        } else {
            return best;
        }
    }
}
