//! Surfaces that are longer than a period, and so do not repeat.
//!
//! A body that crosses a face of the periodic box passes from one end of such a surface's stretch in the box to the
//! other. That is sound only if the surfaces have the same section at both faces.

use conestep_math::{DVec3, Pose};

use super::{Surface, SurfaceQuery, Surfaces};
use crate::shape::Kind;
use crate::{Shape, Sphere};

/// A step up to this share of a body's size is no step.
const NEGLIGIBLE_STEP: f64 = 0.02;
/// The facets of a curved mesh excuse a step up to this share.
const GREATEST_STEP: f64 = 0.5;
/// Facets at an angle with a greater sine make a corner, and no curve.
const CORNER_SINE: f64 = 0.5;
/// A line of a section is tried at up to so many points.
const POINTS_ON_A_LINE: f64 = 64.0;

/// A place on a face of the periodic box at which a surface is not continued from the opposite face.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The axis across those faces.
    pub axis: usize,
    /// In the world, m.
    pub place: DVec3,
}

impl Surfaces {
    /// The axes along which a surface is longer than the period, with their ranges.
    fn cut_axes(&self, index: usize) -> impl Iterator<Item = (usize, [f64; 2])> {
        let is_cut = move |axis: usize| self.images(index).iter().all(|shift| shift[axis] == 0.0);
        (0..3)
            .filter(move |&axis| is_cut(axis))
            .filter_map(|axis| Some((axis, self.periodicity.range(axis)?)))
    }

    /// Whether the periodic box cuts a surface off, along some axis.
    #[doc(hidden)]
    pub fn is_cut(&self, index: usize) -> bool {
        self.cut_axes(index).next().is_some()
    }

    /// Where a body of this size, m, would meet a step in a surface as it crosses a face of the periodic box.
    #[doc(hidden)]
    pub fn step_in(&self, index: usize, size: f64) -> Option<Step> {
        let surface = &self.list[index];
        self.cut_axes(index).find_map(|(axis, [start, end])| {
            if let Kind::Plane = surface.shape.0 {
                // One that lies across the axis is an end wall.
                let (normal, origin) = (surface.world_from_shape.z_axis, surface.pose.position());
                let across = normal - DVec3::AXES[axis] * normal[axis];
                let is_tilted =
                    normal[axis].abs().min(across.length()) * (end - start) > NEGLIGIBLE_STEP * size;
                let along = DVec3::AXES[axis] - across * (normal[axis] / across.length_squared());
                return is_tilted.then(|| Step { axis, place: origin + along * (start - origin[axis]) });
            }
            let steps = [[start, end], [end, start]].into_iter();
            steps
                .filter_map(|faces| self.unmatched(index, axis, faces, size))
                .map(|place| Step { axis, place })
                .next()
        })
    }

    /// A point of a surface's section at one face that has no surface opposite it, at the other.
    fn unmatched(&self, index: usize, axis: usize, [face, opposite]: [f64; 2], size: f64) -> Option<DVec3> {
        let (Surface { shape, pose, .. }, mut query) = (&self.list[index], SurfaceQuery::default());
        let mut nearest = |point: DVec3| self.nearest(point, size, &mut query);
        // The worst mismatch and its place, and how far the facets of the two sections may stand from their true surface.
        let (mut worst, mut sagitta) = ((0.0, DVec3::ZERO), 0.0f64);
        visit_facets(shape, *pose, (axis, [face; 2]), &mut |corners, is_mesh| {
            let Some([from, to]) =
                section(corners, axis, face).and_then(|line| self.in_box(index, line, axis))
            else {
                return;
            };
            let count = (from.distance(to) / (GREATEST_STEP * size)).ceil().clamp(1.0, POINTS_ON_A_LINE);
            for share in (0..=count as u32).map(|point| f64::from(point) / count) {
                let [mut here, mut there] = [self.periodicity.wrap(from.lerp(to, share)); 2];
                (here[axis], there[axis]) = (face, opposite);
                let (distance, normal) = nearest(there);
                // The facets of a round shape lie a little off it, at both faces alike.
                let step = if distance > NEGLIGIBLE_STEP * size { distance - nearest(here).0 } else { 0.0 };
                if step > worst.0 {
                    worst = (step, here);
                }
                let own = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize_or_zero();
                let sine = own.cross(normal).length();
                if is_mesh && step > NEGLIGIBLE_STEP * size && sine < CORNER_SINE {
                    sagitta = sagitta.max(0.5 * from.distance(to) * sine);
                }
            }
        });
        (worst.0 > sagitta.clamp(NEGLIGIBLE_STEP * size, GREATEST_STEP * size)).then_some(worst.1)
    }

    /// The distance of a point from the nearest surface, from 0 up to `reach`, m, and the direction from there.
    fn nearest(&self, point: DVec3, reach: f64, query: &mut SurfaceQuery) -> (f64, DVec3) {
        self.gather(Sphere::new(point, NEGLIGIBLE_STEP * reach), DVec3::ZERO, reach, query);
        let nearest = query.candidates.iter().map(|it| it.present).min_by(|a, b| a.1.total_cmp(&b.1));
        nearest.map_or((reach, DVec3::ZERO), |(normal, distance)| (distance.clamp(0.0, reach), normal))
    }

    /// The part of a line on a surface that the periodic box keeps, along the axes other than this one.
    fn in_box(&self, index: usize, [from, to]: [DVec3; 2], axis: usize) -> Option<[DVec3; 2]> {
        let mut shares = [0.0, 1.0];
        for (other, [start, end]) in self.cut_axes(index).filter(|cut| cut.0 != axis) {
            // Keeps the ends from being wrapped to the opposite face.
            let inset = 1e-9 * (end - start);
            crate::shape::clip(&mut shares, from[other] - (end - inset), to[other] - from[other]);
            crate::shape::clip(&mut shares, (start + inset) - from[other], from[other] - to[other]);
        }
        (shares[0] <= shares[1]).then(|| shares.map(|share| from.lerp(to, share)))
    }

    /// The axis along which a surface that is cut off lies wholly outside the periodic box, if there is one. A plane is
    /// an end wall then, and does not count.
    #[doc(hidden)]
    pub fn lies_outside(&self, index: usize) -> Option<usize> {
        let [low, high] = self.extents[index].bounds;
        self.cut_axes(index)
            .find(|&(axis, [start, end])| high[axis] <= start || low[axis] >= end)
            .map(|cut| cut.0)
    }

    /// A point of a mesh or compound that lies outside the periodic box, and is like nothing within it to a share of this
    /// size, m: a rib or a bump that no body will meet. The ends of a tube or channel do not count, as a slice has none.
    #[doc(hidden)]
    pub fn left_out_of(&self, index: usize, size: f64) -> Option<DVec3> {
        /// The ends are taken to be this share of the length.
        const ENDS: f64 = 0.1;
        let (Surface { shape, pose, .. }, mut query) = (&self.list[index], SurfaceQuery::default());
        if !matches!(shape.0, Kind::Mesh(_) | Kind::Compound(_)) {
            return None;
        }
        let ([low, high], mut found) = (self.extents[index].bounds, None);
        for (axis, [start, end]) in self.cut_axes(index) {
            let inner = [ENDS, 1.0 - ENDS].map(|share| low.lerp(high, share)[axis]);
            visit_facets(shape, *pose, (axis, inner), &mut |[a, b, c], _| {
                let point = (a + b + c) / 3.0;
                let mut distance = |point| self.nearest(point, size, &mut query).0;
                let is_left_out = found.is_none()
                    && (inner[0]..inner[1]).contains(&point[axis])
                    && !(start..=end).contains(&point[axis])
                    && distance(self.periodicity.wrap(point)) - distance(point) > GREATEST_STEP * size;
                found = found.or(is_left_out.then_some(point));
            });
        }
        found
    }
}

/// Visits the triangles, in the world, of the parts of a shape that reach into a range along an axis. Each comes with
/// whether it is a mesh's own.
fn visit_facets(shape: &Shape, pose: Pose, slab: (usize, [f64; 2]), visit: &mut dyn FnMut([DVec3; 3], bool)) {
    let (axis, [start, end]) = slab;
    let placed = |corners: [DVec3; 3]| corners.map(|corner| pose.transform_point(corner));
    match &shape.0 {
        Kind::Mesh(mesh) => mesh.triangles().for_each(|corners| visit(placed(corners), true)),
        Kind::Compound(compound) => {
            for (part, pose) in compound.parts.iter().map(|(part, own)| (part, pose * *own)) {
                let [low, high] = part.bounds_at(pose);
                if low[axis] <= end && high[axis] >= start {
                    visit_facets(part, pose, slab, visit);
                }
            }
        }
        _ => shape.facets(0.0, 16).into_iter().for_each(|corners| visit(placed(corners), false)),
    }
}

/// The line along which a triangle crosses a plane across an axis.
fn section([a, b, c]: [DVec3; 3], axis: usize, level: f64) -> Option<[DVec3; 2]> {
    let mut points = [[a, b], [b, c], [c, a]].into_iter().filter_map(|[from, to]| {
        let (start, end) = (from[axis] - level, to[axis] - level);
        ((start < 0.0) != (end < 0.0)).then(|| from.lerp(to, start / (start - end)))
    });
    Some([points.next()?, points.next()?])
}
