//! The point of a shape that is nearest to a point, or to another shape.

use conestep_math::glam::DVec2;
use conestep_math::{DVec3, Pose};

use crate::convex::{Axis, Piece, away_from_segment, find_axis};
use crate::shape::Kind;
use crate::{Placed, Shape};

/// The point of a shape's surface that is nearest to a given one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NearestPoint {
    point: DVec3,
    normal: DVec3,
    distance: f64,
}

impl NearestPoint {
    /// The point: world frame, m.
    pub fn point(&self) -> DVec3 {
        self.point
    }

    /// The unit direction in which the distance grows, in the world frame.
    pub fn normal(&self) -> DVec3 {
        self.normal
    }

    /// The distance, m; negative inside a solid.
    pub fn distance(&self) -> f64 {
        self.distance
    }
}

/// The points at which two shapes are nearest, or overlap most.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NearestPoints {
    points: [DVec3; 2],
    normal: DVec3,
    distance: f64,
}

impl NearestPoints {
    /// The point of each shape: world frame, m.
    pub fn points(&self) -> [DVec3; 2] {
        self.points
    }

    /// The unit normal from the first shape to the second, in the world frame.
    pub fn normal(&self) -> DVec3 {
        self.normal
    }

    /// The distance, m; negative if they overlap.
    pub fn distance(&self) -> f64 {
        self.distance
    }
}

impl Shape {
    /// The point of the shape at a pose that is nearest to `point`. Meshes, bins and revolved profiles are surfaces, and have
    /// no inside. Inside a compound, it is the nearest point of the part that `point` is deepest in. If a number is not
    /// finite, the distance is NaN.
    pub fn nearest_point(&self, pose: Pose, point: DVec3) -> NearestPoint {
        let pose = super::sound(pose).filter(|_| point.is_finite());
        let (normal, distance) =
            pose.map_or((DVec3::NAN, f64::NAN), |pose| Placed::new(self, pose).away_to(point));
        NearestPoint { point: point - normal * distance, normal, distance }
    }

    /// The nearest points of this shape and another, each at a pose. Two planes have none, and nor has a pose that is not finite.
    ///
    /// If they overlap, the distance is negative. It is the depth only if both are convex, and otherwise that of one pair of
    /// parts or triangles. A mesh is a surface, so a shape wholly inside it is apart from it. A revolved profile is taken as
    /// the narrow facets that it collides by.
    pub fn nearest_points(&self, pose: Pose, other: &Self, other_pose: Pose) -> Option<NearestPoints> {
        // Lengths count from the smaller shape, so that none are lost to a far origin.
        let (first, second) =
            (Placed::new(self, super::sound(pose)?), Placed::new(other, super::sound(other_pose)?));
        let near = if first.ball().1 < second.ball().1 { first.origin } else { second.origin };
        let (first, second) = (first.shifted(-near), second.shifted(-near));
        let size = first.ball().1.min(second.ball().1);
        if size == f64::MAX {
            return None;
        }
        let mut best = Axis { normal: DVec3::Z, gap: f64::INFINITY, witness: DVec3::ZERO };
        first.visit_nearest_pieces(&second, size, &|point| second.away_to(point).1, &mut |a| {
            second.visit_nearest_pieces(&first, size, &|point| a.away_to(point).1, &mut |b| {
                let axis = find_axis(&a, &b, None, size, [0.0, best.gap.clamp(0.0, f64::MAX)]);
                best = if axis.gap < best.gap { axis } else { best };
                best.gap
            });
            best.gap
        });
        let Axis { normal, gap, witness } = best;
        let points = [near + witness - normal * gap, near + witness];
        gap.is_finite().then_some(NearestPoints { points, normal, distance: gap })
    }
}

impl<'a> Placed<'a> {
    /// The unit direction from the shape to a point, and their distance: negative inside a solid.
    fn away_to(&self, point: DVec3) -> (DVec3, f64) {
        let nearer = |a: (DVec3, f64), b: (DVec3, f64)| if b.1 < a.1 { b } else { a };
        let mut best = (DVec3::Z, f64::INFINITY);
        if let Kind::Revolved(profile) = self.kind {
            let local = self.axes.mul_transpose_vec3(point - self.origin);
            let (outward, flat) =
                (local.truncate().normalize_or(DVec2::X), DVec2::new(local.truncate().length(), local.z));
            let of_segment = |ends: &[DVec2]| {
                let away = away_from_segment(ends, flat);
                let normal = away.normalize_or((ends[1] - ends[0]).perp().normalize());
                (self.axes * (outward * normal.x).extend(normal.y), away.length())
            };
            return profile.windows(2).map(of_segment).fold(best, nearer);
        }
        self.visit_nearest_pieces(self, 0.0, &|middle| middle.distance(point), &mut |piece| {
            best = nearer(best, piece.away_to(point));
            best.1
        });
        best
    }

    /// Visits the convex pieces that could be nearest to something, whose signed `distance` from any point is known.
    /// Each visit returns the least gap so far. `other` and `size` set how much of a revolved profile is cut into facets, and how finely.
    fn visit_nearest_pieces(
        &self,
        other: &Placed,
        size: f64,
        distance: &dyn Fn(DVec3) -> f64,
        visit: &mut dyn FnMut(Piece<'a>) -> f64,
    ) {
        let bound =
            |[low, high]: [DVec3; 2]| distance(self.place(low.midpoint(high))) - 0.5 * low.distance(high);
        match self.kind {
            Kind::Mesh(mesh) => mesh.tree().visit_nearest_first(&bound, &mut |index| {
                let [a, b, c] = mesh.triangle(index).map(|corner| self.place(corner));
                visit(Piece::facet([a, b, c, c], 0.0))
            }),
            Kind::Compound(compound) => compound.tree.visit_nearest_first(&bound, &mut |part| {
                let mut least = f64::INFINITY;
                self.part(part).visit_nearest_pieces(other, size, distance, &mut |piece| {
                    least = visit(piece);
                    least
                });
                least
            }),
            Kind::Revolved(_) => {
                // No facet that is farther than some point of the profile can be the nearest.
                let middle = other.origin + other.ball().0;
                let (away, apart) = self.away_to(middle);
                let reach = distance(middle - away * apart).max(0.0) + size;
                self.visit_pieces(&other.envelope(), reach, size, &mut |piece, _| _ = visit(piece));
            }
            _ => self.visit_pieces(&self.envelope(), self.ball().1, size, &mut |piece, _| _ = visit(piece)),
        }
    }
}
