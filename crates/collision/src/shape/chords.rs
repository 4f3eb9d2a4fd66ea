//! Where straight lines pass through solids. Volumes that have no formula are summed from such chords.

use conestep_math::glam::DMat3;
use conestep_math::{DVec3, MassProperties, Pose};

use super::moments::{Moments, outer};
use super::round::{clip, stacks};
use super::{Kind, Mesh, Shape};

/// The points `start + t · direction`. The direction may have any length but zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    pub(crate) start: DVec3,
    pub(crate) direction: DVec3,
}

/// A range of a line's t.
pub(crate) type Chord = [f64; 2];

impl Line {
    pub(crate) fn at(self, t: f64) -> DVec3 {
        self.start + t * self.direction
    }

    /// The same line, with the same t, in the frame that has this pose.
    pub(crate) fn seen_from(self, pose: Pose) -> Self {
        let direction = pose.rotation().conjugate() * self.direction;
        Self { start: pose.inverse_transform_point(self.start), direction }
    }

    /// Gives the line's chord of any box, a rounding longer. It ends before it starts if there is none.
    pub(crate) fn box_chords(self) -> impl Fn([DVec3; 2]) -> Chord {
        let (inverse, is_still) = (self.direction.recip(), self.direction.cmpeq(DVec3::ZERO));
        move |[low, high]| {
            let (a, b) = ((low - self.start) * inverse, (high - self.start) * inverse);
            // Along an axis that the line does not move on, all of it is within the box or none.
            let all = DVec3::select(low.cmple(self.start) & high.cmpge(self.start), DVec3::MAX, DVec3::MIN);
            let enters = DVec3::select(is_still, -all, a.min(b)).max_element();
            let leaves = DVec3::select(is_still, all, a.max(b)).min_element();
            [enters, leaves + 4.0 * f64::EPSILON * leaves.abs()]
        }
    }

    /// The t at which it crosses a triangle, edges included, and the corners' shares in that point. Those have any sum, and are
    /// negative where the line enters by the triangle's front.
    #[inline]
    pub(crate) fn cross_triangle(self, corners: [DVec3; 3]) -> Option<(f64, DVec3)> {
        let [a, b, c] = corners.map(|corner| corner - self.start);
        // The two triangles of an edge get the same number for it, with opposite signs, so no line slips between them.
        let shares = DVec3::from_array([b.cross(c), c.cross(a), a.cross(b)].map(|n| n.dot(self.direction)));
        (shares.min_element() >= 0.0 || shares.max_element() <= 0.0).then(|| {
            let point = DMat3::from_cols(a, b, c) * shares / shares.element_sum();
            (point.dot(self.direction) / self.direction.length_squared(), shares)
        })
    }

    /// A test of whether the line meets a box.
    fn box_test(self) -> impl Fn([DVec3; 2]) -> bool {
        let chord = self.box_chords();
        move |bounds| matches!(chord(bounds), [enters, leaves] if enters <= leaves)
    }

    /// The moments of a chord about `origin`, for a line that stands for a unit of volume per unit of t.
    pub(super) fn moments(self, [from, to]: Chord, origin: DVec3) -> Moments {
        let (middle, span) = (self.at(0.5 * (from + to)) - origin, (to - from) * self.direction);
        Moments { volume: 1.0, first: middle, second: outer(middle) + outer(span) * (1.0 / 12.0) }
            * (to - from)
    }
}

/// Parallel lines that are spread evenly through the box round a solid.
///
/// They run askew to the box, so that the chords' lengths change without jumps even in a solid with
/// square faces. That is what makes sums over them converge quickly.
pub(super) struct Bundle {
    /// The box's least corner, and its three edges.
    corner: DVec3,
    edges: DMat3,
}

impl Bundle {
    /// How far a line moves along the first two edges while it moves along all of the third.
    const SKEW: [f64; 2] = [0.381_370_1, 0.272_910_3];

    /// For a solid with these mass properties, at a pose.
    pub(super) fn new(mass: &MassProperties, pose: Pose, bounds_at: impl Fn(Pose) -> [DVec3; 2]) -> Self {
        let (axes, _) = mass.principal_axes();
        let [low, high] = bounds_at(Pose::new(DVec3::ZERO, axes.conjugate()));
        let edges = DMat3::from_quat(pose.rotation() * axes) * DMat3::from_diagonal(high - low);
        Self { corner: pose.transform_point(axes * low), edges }
    }

    /// Lines on a golden lattice, and the volume that each stands for per unit of t, m³.
    pub(super) fn lines(&self, count: usize) -> (impl Iterator<Item = Line>, f64) {
        const GOLDEN: f64 = 0.618_033_988_749_894_9;
        let [a, b] = Self::SKEW;
        let direction = self.edges * DVec3::new(a, b, 1.0);
        let lines = (0..count).map(move |index| {
            let place = index as f64 + 0.5;
            let (u, v) = (place / count as f64, (place * GOLDEN).fract());
            let start = self.corner + self.edges * DVec3::new(u * (1.0 + a) - a, v * (1.0 + b) - b, 0.0);
            Line { start, direction }
        });
        (lines, self.edges.determinant() * (1.0 + a) * (1.0 + b) / count as f64)
    }
}

impl Shape {
    /// The chord of a convex solid. Other shapes give none.
    pub(crate) fn convex_chord(&self, line: Line) -> Option<Chord> {
        match &self.0 {
            &Kind::Sphere(radius) => ellipsoid_chord(DVec3::splat(radius), line),
            &Kind::Ellipsoid(radii) => ellipsoid_chord(radii, line),
            Kind::Polyhedron(polyhedron) => {
                let mut range = [f64::NEG_INFINITY, f64::INFINITY];
                for face in &polyhedron.faces {
                    clip(
                        &mut range,
                        face.normal.dot(line.start) - face.level,
                        face.normal.dot(line.direction),
                    );
                }
                (range[0] < range[1]).then_some(range)
            }
            kind => {
                let pieces = stacks(kind).filter_map(|stack| stack.chord(line.start, line.direction));
                pieces.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
            }
        }
    }

    /// Adds the chords of a [solid](Shape::solid). Those of a compound may overlap.
    pub(super) fn add_chords(&self, line: Line, chords: &mut Vec<Chord>) {
        match &self.0 {
            Kind::Mesh(mesh) => {
                chords.extend(windings(mesh, line).filter(|&(_, turns)| turns > 0).map(|(chord, _)| chord));
            }
            Kind::Compound(compound) => compound.tree.visit(line.box_test(), |index| {
                let (shape, pose) = &compound.parts[index as usize];
                shape.add_chords(line.seen_from(*pose), chords);
            }),
            _ => chords.extend(self.convex_chord(line)),
        }
    }
}

/// The chord of a ball, for a line whose direction has this squared length's inverse. It needs no change of frame.
#[inline]
pub(super) fn ball_chord(center: DVec3, radius: f64, line: Line, inverse_square: f64) -> Option<Chord> {
    let nearest = (center - line.start).dot(line.direction) * inverse_square;
    let square = (radius * radius - line.at(nearest).distance_squared(center)) * inverse_square;
    (square > 0.0).then(|| [nearest - square.sqrt(), nearest + square.sqrt()])
}

fn ellipsoid_chord(radii: DVec3, line: Line) -> Option<Chord> {
    let line = Line { start: line.start / radii, direction: line.direction / radii };
    let square = line.direction.length_squared();
    let nearest = -line.start.dot(line.direction) / square;
    let half = ((1.0 - line.at(nearest).length_squared()) / square).sqrt();
    (half > 0.0).then_some([nearest - half, nearest + half])
}

/// The stretches of a line between its crossings of a closed mesh, each with the number of times that
/// the surface winds round it. A line that slips through a crack has none.
pub(super) fn windings(mesh: &Mesh, line: Line) -> impl Iterator<Item = (Chord, i32)> {
    let mut crossings = Vec::new();
    mesh.tree().visit(line.box_test(), |index| {
        if let Some((t, shares)) = line.cross_triangle(mesh.triangle(index))
            && shares.cmpne(DVec3::ZERO).all()
        {
            crossings.push((t, if shares.x < 0.0 { 1 } else { -1 }));
        }
    });
    if crossings.iter().map(|crossing| crossing.1).sum::<i32>() != 0 {
        crossings.clear();
    }
    crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
    (1..crossings.len()).scan(0, move |turns, index| {
        *turns += crossings[index - 1].1;
        Some(([crossings[index - 1].0, crossings[index].0], *turns))
    })
}

/// Sorts chords, and joins those that meet.
pub(super) fn unite(chords: &mut Vec<Chord>) {
    chords.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    chords.dedup_by(|later, earlier| {
        let meets = later[0] <= earlier[1];
        if meets {
            earlier[1] = earlier[1].max(later[1]);
        }
        meets
    });
}

/// Cuts a chord into pieces, and says of each whether it lies in one of the [united](unite) `covers`.
pub(super) fn split([mut from, to]: Chord, covers: &[Chord], mut piece: impl FnMut(Chord, bool)) {
    for cover in covers {
        let [start, end] = [cover[0].max(from), cover[1].min(to)];
        if start < end {
            if from < start {
                piece([from, start], false);
            }
            piece([start, end], true);
            from = end;
        }
    }
    if from < to {
        piece([from, to], false);
    }
}
