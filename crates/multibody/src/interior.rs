//! The inside of a mesh or a vessel, which need not be closed.
//!
//! Three lines are drawn through a point, along the shape's own axes. The point is inside if at least
//! two of them cross the surface an odd number of times on both sides of it. One line may so leave by
//! the mouth of a cup, by both ends of a hopper, or by a hole in a mesh.

use conestep_collision::{Periodicity, Shape, Sphere, Surface, SurfaceQuery, Surfaces};
use conestep_math::glam::{DMat3, DVec2};
use conestep_math::{DQuat, DVec3, Pose};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// All that an interior is made from: its triangles and their bounds, its pose, and whether it is hollow.
type Outline = (Vec<[DVec3; 3]>, [DVec3; 2], (DVec3, DQuat), bool);

/// What a shape encloses.
#[derive(Debug)]
pub(crate) struct Interior {
    pose: Pose,
    /// Whether it is the space that thick walls surround, and not the walls themselves.
    hollow: bool,
    /// In the shape's frame, like the triangles.
    own_bounds: [DVec3; 2],
    triangles: Vec<[DVec3; 3]>,
    views: [View; 3],
    /// The triangles, and the faces of its box, which close its openings.
    boundary: Surfaces,
}

impl PartialEq for Interior {
    fn eq(&self, other: &Self) -> bool {
        (self.pose, self.hollow) == (other.pose, other.hollow) && self.triangles == other.triangles
    }
}

/// For other ranks.
impl Serialize for Interior {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.triangles, self.own_bounds, (self.pose.position(), self.pose.rotation()), self.hollow)
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Interior {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Outline::deserialize(deserializer).map(Self::of_triangles)
    }
}

impl Interior {
    pub(crate) fn new(shape: &Shape, pose: Pose, hollow: bool) -> Self {
        let own_bounds = shape.bounds().unwrap_or_default();
        let triangles = if shape.bounds().is_some() { shape.triangles(0.0) } else { Vec::new() };
        Self::of_triangles((triangles, own_bounds, (pose.position(), pose.rotation()), hollow))
    }

    fn of_triangles((triangles, own_bounds, (position, rotation), hollow): Outline) -> Self {
        let pose = Pose::new(position, rotation);
        let views = [0, 1, 2].map(|axis| View::new(axis, own_bounds, &triangles));
        let faces = (0..3).flat_map(|axis| faces_across(own_bounds, axis));
        let faces = faces.map(|face| Surface::new(Shape::plane(), pose * face));
        // A solid shape would push a ball out of itself, which its triangles do not.
        let numbers =
            (0..triangles.len() as u32).map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner));
        let skin =
            Shape::mesh(triangles.concat(), numbers.collect()).ok().map(|mesh| Surface::new(mesh, pose));
        let boundary = Surfaces::new(faces.chain(skin).collect(), Periodicity::default());
        Self { pose, hollow, own_bounds, triangles, views, boundary }
    }

    /// The least and greatest corners of a box round it, in the world.
    pub(crate) fn bounds(&self) -> [DVec3; 2] {
        turned_bounds(self.own_bounds, self.pose.rotation()).map(|corner| corner + self.pose.position())
    }

    pub(crate) fn is_hollow(&self) -> bool {
        self.hollow
    }

    pub(crate) fn boundary(&self) -> &[Surface] {
        self.boundary.list()
    }

    pub(crate) fn contains(&self, point: DVec3) -> bool {
        let point = self.pose.inverse_transform_point(point);
        let encloses = |view: &View| {
            let crossings = view.crossings(point, &self.triangles);
            crossings.iter().all(|&count| count > 0 && (count % 2 == 0) == self.hollow)
        };
        let [x, y, z] = &self.views;
        point.cmpge(self.own_bounds[0]).all()
            && point.cmple(self.own_bounds[1]).all()
            && match [encloses(x), encloses(y)] {
                [a, b] if a == b => a,
                _ => encloses(z),
            }
    }

    /// Whether a ball lies wholly inside.
    pub(crate) fn holds(&self, center: DVec3, radius: f64) -> bool {
        let mut query = SurfaceQuery::default();
        self.contains(center) && {
            self.boundary.query(Sphere::new(center, radius), DVec3::ZERO, 0.0, &mut query);
            query.contacts().iter().all(|contact| contact.separation().gap() >= 0.0)
        }
    }
}

/// The poses of the two planes that close a box along an axis. They are solid outside it.
pub(crate) fn faces_across([low, high]: [DVec3; 2], axis: usize) -> [Pose; 2] {
    [(low, 1.0), (high, -1.0)]
        .map(|(corner, sign)| Pose::new(corner, DQuat::from_rotation_arc(DVec3::Z, sign * DVec3::AXES[axis])))
}

/// The box round a box that is turned about the origin.
pub(crate) fn turned_bounds([low, high]: [DVec3; 2], rotation: DQuat) -> [DVec3; 2] {
    let (middle, half) =
        (rotation * (0.5 * (low + high)), DMat3::from_quat(rotation).abs() * (0.5 * (high - low)));
    [middle - half, middle + half]
}

/// The triangles as seen along one axis, binned in a square grid.
#[derive(Debug)]
struct View {
    axis: usize,
    corner: DVec2,
    cells_per_length: DVec2,
    side: usize,
    cells: Vec<Vec<u32>>,
}

impl View {
    fn new(axis: usize, [low, high]: [DVec3; 2], triangles: &[[DVec3; 3]]) -> Self {
        /// Long triangles fall in many cells. The grid is coarsened until they take this many on average.
        const CELLS_PER_TRIANGLE: usize = 32;
        let mut side = (4 * triangles.len()).isqrt().clamp(1, 512);
        loop {
            let (corner, size) = (across(axis, low), across(axis, high - low));
            let mut view =
                Self { axis, corner, cells_per_length: side as f64 / size, side, cells: Vec::new() };
            let spans = triangles.iter().map(|corners| {
                let [a, b, c] = corners.map(|corner| across(axis, corner));
                [view.cell(a.min(b).min(c)), view.cell(a.max(b).max(c))]
            });
            let spans: Vec<_> = spans.collect();
            let entries: usize = spans.iter().map(|[a, b]| (b[0] + 1 - a[0]) * (b[1] + 1 - a[1])).sum();
            if entries <= CELLS_PER_TRIANGLE * triangles.len() {
                view.cells = vec![Vec::new(); side * side];
                for ([first, last], triangle) in spans.into_iter().zip(0..) {
                    for row in first[1]..=last[1] {
                        view.cells[row * side..][first[0]..=last[0]]
                            .iter_mut()
                            .for_each(|cell| cell.push(triangle));
                    }
                }
                return view;
            }
            side /= 2;
        }
    }

    fn cell(&self, point: DVec2) -> [usize; 2] {
        ((point - self.corner) * self.cells_per_length)
            .to_array()
            .map(|place| (place as usize).min(self.side - 1))
    }

    /// How many triangles the line through a point crosses before it, and how many after.
    fn crossings(&self, point: DVec3, triangles: &[[DVec3; 3]]) -> [u32; 2] {
        let [column, row] = self.cell(across(self.axis, point));
        let mut counts = [0; 2];
        for &triangle in &self.cells[row * self.side + column] {
            let corners = triangles[triangle as usize].map(|corner| corner - point);
            let [a, b, c] = corners.map(|corner| across(self.axis, corner));
            if passes_right(a, b) ^ passes_right(b, c) ^ passes_right(c, a) {
                let weights = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
                let height = weights.dot(DVec3::from_array(corners.map(|corner| corner[self.axis])));
                counts[usize::from(height / weights.element_sum() > 0.0)] += 1;
            }
        }
        counts
    }
}

fn across(axis: usize, point: DVec3) -> DVec2 {
    DVec2::new(point[(axis + 1) % 3], point[(axis + 2) % 3])
}

/// Whether an edge crosses the positive x axis. The answer does not depend on the edge's direction,
/// so a line through an edge or a corner meets just one of the triangles there.
fn passes_right(a: DVec2, b: DVec2) -> bool {
    let (lower, upper) = if a.y < b.y { (a, b) } else { (b, a) };
    lower.y <= 0.0 && upper.y > 0.0 && lower.perp_dot(upper) > 0.0
}
