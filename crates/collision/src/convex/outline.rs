//! The side that a convex piece turns to its neighbour: a polygon, a segment or a point.

use std::hint::select_unpredictable;

use conestep_math::DVec3;
use conestep_math::glam::DVec2;
use conestep_math::lanes::lesser;

use super::piece::{farthest, farthest_vertex, outward};
use super::rectangles::Rectangle;
use super::{Convex, Cuboid, Facet, Piece};
use crate::shape::{Edge, Polyhedron};

/// A face whose cosine with the direction is under this is seen edge on.
const EDGE_ON: f64 = 0.3;
/// A smooth piece that may turn by more than this in the step, rad, needs more than one point.
pub(crate) const SHARP_TILT: f64 = 0.15;

/// All its points belong to the piece.
#[derive(Debug, Default)]
pub(super) struct Outline {
    /// A polygon's are anticlockwise about its normal.
    pub(super) points: Vec<DVec3>,
    pub(super) normal: DVec3,
    /// A hull's edges that leave the outline so gently that a step's turning could level them, and the
    /// least slope of the others that leave it. An ellipsoid's section has one, to its farthest point.
    pub(super) spurs: Vec<[DVec3; 2]>,
    pub(super) next_slope: f64,
}

impl Outline {
    pub(super) fn is_polygon(&self) -> bool {
        self.points.len() > 2
    }

    /// Becomes the side of the piece that looks along a unit direction. A round face reaches to its
    /// true rim wherever one of the `neighbours` is near that. The piece may turn by `tilt`, rad.
    #[inline]
    pub(super) fn set(&mut self, piece: &Piece, direction: DVec3, neighbours: &[DVec3], tilt: f64) {
        self.points.clear();
        self.spurs.clear();
        self.next_slope = f64::INFINITY;
        let local = piece.local(direction);
        match &piece.convex {
            &Convex::Box(half) => self.set_box(Rectangle::of_box(&Cuboid::of(piece, half), direction.into())),
            &Convex::Hull(solid, scale) => self.set_hull(piece, solid, scale, local, tilt),
            Convex::Facet(facet) => self.set_facet(piece.origin, facet, direction),
            &Convex::Capsule { radius, half_length } if local.z * local.z < 1.0 - EDGE_ON * EDGE_ON => {
                let (middle, half) = (piece.origin + direction * radius, piece.axes.z_axis * half_length);
                self.points.extend([middle - half, middle + half]);
            }
            &Convex::Frustum { radii, half_length } => {
                let ((outward, across), end) = (outward(local), usize::from(local.z > 0.0));
                let heights = [-half_length, half_length];
                let side = DVec2::new(2.0 * half_length, radii[0] - radii[1]).normalize();
                if radii[end] > 0.0 && local.z.abs() > side.dot(DVec2::new(across, local.z)).max(EDGE_ON) {
                    self.set_disk(piece, radii[end], heights[end], local, neighbours);
                } else {
                    self.points
                        .extend([0, 1].map(|end| piece.placed((outward * radii[end]).extend(heights[end]))));
                }
            }
            &Convex::Ellipsoid(radii) if tilt > SHARP_TILT => self.set_section(piece, radii, direction),
            _ => self.points.push(piece.support(direction)),
        }
    }

    #[inline]
    fn set_box(&mut self, face: Rectangle<f64>) {
        let [along, across] = [0, 1].map(|side| DVec3::from(face.axes[side] * face.half[side]));
        let (ahead, behind) = (DVec3::from(face.middle) + along, DVec3::from(face.middle) - along);
        self.normal = face.normal.into();
        if face.has_area() {
            self.points.extend([ahead + across, behind + across, behind - across, ahead - across]);
        } else {
            self.points.extend([ahead + across, behind - across]);
        }
    }

    /// The flattest edge from the farthest vertex, and the flatter of that edge's two faces.
    fn set_hull(&mut self, piece: &Piece, solid: &Polyhedron, scale: f64, local: DVec3, tilt: f64) {
        let (tip, vertex) = (farthest_vertex(solid, local), |index: &u32| solid.vertices[*index as usize]);
        let edges = &solid.edges_at[tip];
        let Edge { end, faces: beside, .. } = edges[farthest(edges.iter().map(|edge| edge.direction), local)];
        let number = beside[farthest(beside.iter().map(|&face| solid.faces[face as usize].normal), local)];
        let face = Some(&solid.faces[number as usize]).filter(|face| face.normal.dot(local) > EDGE_ON);
        let (ends, number) = ([tip as u32, end], face.map_or(u32::MAX, |_| number));
        let corners = face.map_or(&ends[..], |face| &face.corners);
        self.normal = face.map_or(DVec3::ZERO, |face| piece.axes * face.normal);
        let mut next_slope = f64::INFINITY;
        for corner in corners {
            let start = piece.placed(vertex(corner) * scale);
            self.points.push(start);
            if (solid.vertices[tip] - vertex(corner)).dot(local) > tilt * solid.radius {
                continue;
            }
            for Edge { direction, end: other, faces } in &solid.edges_at[*corner as usize] {
                let is_own =
                    (faces[0] == number) | (faces[1] == number) | (*other == ends[0]) | (*other == ends[1]);
                let slope = select_unpredictable(is_own, f64::INFINITY, -direction.dot(local));
                if slope <= tilt {
                    self.spurs.push([start, piece.placed(vertex(other) * scale)]);
                } else {
                    next_slope = lesser(slope, next_slope);
                }
            }
        }
        self.next_slope = next_slope;
    }

    /// An ellipsoid's section halfway from its farthest point to its middle. That point alone would let a
    /// hard hit pivot the rest in.
    fn set_section(&mut self, piece: &Piece, radii: DVec3, direction: DVec3) {
        let pole = (radii * piece.local(direction)).normalize();
        let [along, across] =
            <[DVec3; 2]>::from(pole.any_orthonormal_pair()).map(|side| side * 0.75f64.sqrt());
        let (half, ahead) = (0.5 * along, 0.75f64.sqrt() * across * along.cross(across).dot(pole).signum());
        let ring = [along, half + ahead, ahead - half, -along, -half - ahead, half - ahead];
        self.points.extend(ring.map(|point| piece.placed(radii * (0.5 * pole + point))));
        self.spurs.push([self.points[0], piece.support(direction)]);
        self.normal = direction;
    }

    fn set_facet(&mut self, origin: DVec3, facet: &Facet, direction: DVec3) {
        self.normal = facet.normal;
        self.points.extend(facet.corners.map(|corner| origin + corner));
        self.points.dedup();
        if self.points.len() > 1 && self.points.first() == self.points.last() {
            self.points.pop();
        }
        if facet.normal.dot(direction).abs() < EDGE_ON {
            let (count, tip) = (self.points.len(), farthest(self.points.iter().copied(), direction));
            let (start, ends) =
                (self.points[tip], [1, count - 1].map(|step| self.points[(tip + step) % count]));
            let end = ends[farthest(ends.iter().map(|&end| (end - start).normalize()), direction)];
            self.points.clear();
            self.points.extend([start, end]);
        }
    }

    /// Eight points of the rim, and the one that is truly farthest. While the face is level the eight
    /// turn with the piece, so that they stay put from step to step.
    fn set_disk(&mut self, piece: &Piece, radius: f64, height: f64, local: DVec3, neighbours: &[DVec3]) {
        const DIAGONAL: f64 = std::f64::consts::FRAC_1_SQRT_2;
        /// A tilt under this sine is rounding, and points this close on a unit rim are one.
        const LEVEL: f64 = 1e-8;
        const SAME: f64 = 1e-4;
        /// Tilted more than this, the piece may be rolling on its rim, and would bump over such points.
        const ROLLING: f64 = 1e-3;
        /// In radii. The eight points enclose all that is nearer the axis.
        const NEAR_RIM: std::ops::Range<f64> = 0.9..1.5;
        let quarter = [DVec2::X, DVec2::splat(DIAGONAL), DVec2::Y, DVec2::new(-DIAGONAL, DIAGONAL)];
        let (downhill, tilt) = outward(local);
        let towards = neighbours.iter().map(|&point| outward(piece.local(point - piece.origin)));
        let rim = (quarter.into_iter().chain(quarter.map(|point| -point)))
            .map(|point| if tilt > ROLLING { point.rotate(downhill) } else { point })
            .chain((tilt > LEVEL).then_some(downhill))
            .chain(
                towards.filter(|(_, across)| NEAR_RIM.contains(&(across / radius))).map(|(point, _)| point),
            );
        // Rises with the angle, and needs no arctangent.
        self.points.extend(rim.map(|point| point.extend((1.0 - point.x).copysign(point.y))));
        self.points.sort_unstable_by(|a, b| a.z.total_cmp(&b.z));
        self.points.dedup_by(|a, b| a.truncate().distance_squared(b.truncate()) < SAME * SAME);
        if self.points[0].truncate().distance(self.points[self.points.len() - 1].truncate()) < SAME {
            self.points.pop();
        }
        self.points.iter_mut().for_each(|point| *point = piece.placed((*point * radius).with_z(height)));
        self.normal = piece.axes.z_axis;
    }
}
