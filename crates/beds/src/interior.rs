//! The inside of a mesh or a vessel, which need not be closed.
//!
//! Three lines are drawn through a point, along the shape's own axes. The point is inside if at least
//! two of them cross the surface an odd number of times on both sides of it. One line may so leave by
//! the mouth of a cup, by both ends of a hopper, or by a hole in a mesh. If that leaves no point inside,
//! as in a trough with open ends, one line is enough.
//!
//! Closed shells may overlap. Of those that hold a point, the one that is nested deepest decides: the point is in a
//! cavity if an odd number of others hold that shell whole.

use conestep_collision::{Periodicity, Shape, Sphere, Surface, SurfaceQuery, Surfaces};
use conestep_math::glam::{DMat3, DVec2};
use conestep_math::{DQuat, DVec3, Pose};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::region::spread_point;

/// Triangles, in [sheets](Shape::sheets).
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Sheets {
    triangles: Vec<[DVec3; 3]>,
    /// For each triangle of a closed sheet, that sheet's depth and its number.
    closed: Vec<Option<(u32, u32)>>,
}

/// All that an interior is made from: its sheets and their bounds, its pose, and whether it is hollow.
type Outline = (Sheets, [DVec3; 2], (DVec3, DQuat), bool);

/// What a shape encloses.
#[derive(Debug)]
pub struct Interior {
    pose: Pose,
    /// Whether it is the space that thick walls surround, and not the walls themselves.
    hollow: bool,
    /// In the shape's frame, like the triangles.
    own_bounds: [DVec3; 2],
    sheets: Sheets,
    views: [View; 3],
    /// Along how many of its axes it must enclose a point.
    least_views: usize,
    /// The triangles, and the faces of its box, which close its openings.
    boundary: Surfaces,
}

impl PartialEq for Interior {
    fn eq(&self, other: &Self) -> bool {
        (self.pose, self.hollow) == (other.pose, other.hollow) && self.sheets == other.sheets
    }
}

/// For other ranks.
impl Serialize for Interior {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.sheets, self.own_bounds, (self.pose.position(), self.pose.rotation()), self.hollow)
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Interior {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Outline::deserialize(deserializer).map(Self::of_outline)
    }
}

impl Interior {
    pub fn new(shape: &Shape, pose: Pose, hollow: bool) -> Self {
        let own_bounds = shape.bounds().unwrap_or_default();
        let mut sheets = Sheets::default();
        for ((depth, triangles), number) in shape.bounds().into_iter().flat_map(|_| shape.sheets()).zip(0..) {
            sheets.triangles.extend(triangles);
            sheets.closed.resize(sheets.triangles.len(), depth.map(|depth| (depth, number)));
        }
        Self::of_outline((sheets, own_bounds, (pose.position(), pose.rotation()), hollow))
    }

    fn of_outline((sheets, own_bounds, (position, rotation), hollow): Outline) -> Self {
        /// It is taken for a trough if none of so many points is enclosed along two axes.
        const SAMPLES: u32 = 1 << 14;
        let (pose, triangles) = (Pose::new(position, rotation), &sheets.triangles);
        let views = [0, 1, 2].map(|axis| View::new(axis, own_bounds, triangles));
        let faces = (0..3).flat_map(|axis| faces_across(own_bounds, axis));
        let faces = faces.map(|face| Surface::new(Shape::plane(), pose * face));
        // A solid shape would push a ball out of itself, which its triangles do not.
        let numbers =
            (0..triangles.len() as u32).map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner));
        let skin =
            Shape::mesh(triangles.concat(), numbers.collect()).ok().map(|mesh| Surface::new(mesh, pose));
        let boundary = Surfaces::new(faces.chain(skin).collect(), Periodicity::default());
        let interior = Self { pose, hollow, own_bounds, sheets, views, least_views: 2, boundary };
        let sample = |number| own_bounds[0] + (own_bounds[1] - own_bounds[0]) * spread_point(number);
        if (0..SAMPLES).any(|number| interior.encloses(sample(number))) {
            interior
        } else {
            Self { least_views: 1, ..interior }
        }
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
        self.encloses(self.pose.inverse_transform_point(point))
    }

    /// The same for a point in the shape's frame.
    fn encloses(&self, point: DVec3) -> bool {
        let encloses = |view: &View| {
            let (mut is_crossed, mut is_odd, mut around) = ([false; 2], [false; 2], Vec::new());
            view.visit_crossings(point, &self.sheets.triangles, |triangle, side| {
                is_crossed[side] = true;
                match self.sheets.closed[triangle] {
                    Some(sheet) => around.extend((side == 1).then_some(sheet)),
                    None => is_odd[side] ^= true,
                }
            });
            around.sort_unstable();
            let deepest = around.chunk_by(PartialEq::eq).rfind(|crossings| crossings.len() % 2 == 1);
            let is_in_closed = deepest.is_some_and(|crossings| crossings[0].0 % 2 == 0);
            is_crossed == [true; 2] && is_odd == [self.hollow == is_in_closed; 2]
        };
        let [x, y, z] = &self.views;
        point.cmpge(self.own_bounds[0]).all() && point.cmple(self.own_bounds[1]).all() && {
            let count = usize::from(encloses(x)) + usize::from(encloses(y));
            count >= self.least_views || (count + 1 == self.least_views && encloses(z))
        }
    }

    /// Whether any point of the straight path between two lies inside. The answer for a point changes only where one of
    /// its three lines passes over an edge, or it passes through a triangle. So one point between each two such places is
    /// enough.
    pub(crate) fn is_crossed(&self, ends: [DVec3; 2]) -> bool {
        let [from, to] = ends.map(|end| self.pose.inverse_transform_point(end));
        if self.encloses(from) {
            return true;
        }
        let mut shares = vec![0.0, 1.0];
        self.views.iter().for_each(|view| view.add_changes([from, to], &self.sheets.triangles, &mut shares));
        shares.sort_unstable_by(f64::total_cmp);
        shares.dedup();
        shares.windows(2).any(|pair| self.encloses(from.lerp(to, 0.5 * (pair[0] + pair[1]))))
    }

    /// Whether a ball lies wholly inside.
    pub fn holds(&self, center: DVec3, radius: f64) -> bool {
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

    /// Adds the shares of a path at which the line through its point passes over an edge, or the point may pass through
    /// a triangle.
    fn add_changes(&self, [from, to]: [DVec3; 2], triangles: &[[DVec3; 3]], shares: &mut Vec<f64>) {
        let (start, way) = (across(self.axis, from), across(self.axis, to - from));
        let [first, last] = [start.min(start + way), start.max(start + way)].map(|corner| self.cell(corner));
        let cells = (first[1]..=last[1]).flat_map(|row| &self.cells[row * self.side..][first[0]..=last[0]]);
        let mut add = |share: f64| shares.extend((share > 0.0 && share < 1.0).then_some(share));
        for [a, b, c] in
            cells.flatten().map(|&triangle| triangles[triangle as usize].map(|corner| corner - from))
        {
            let normal = (b - a).cross(c - a);
            add(normal.dot(a) / normal.dot(to - from));
            for [p, q] in [[a, b], [b, c], [c, a]].map(|edge| edge.map(|corner| across(self.axis, corner))) {
                if way.perp_dot(p) * way.perp_dot(q) <= 0.0 {
                    add(p.perp_dot(q - p) / way.perp_dot(q - p));
                }
            }
        }
    }

    /// Visits each triangle that the line through a point crosses, with 0 if it does so before the point and 1 if after.
    fn visit_crossings(&self, point: DVec3, triangles: &[[DVec3; 3]], mut visit: impl FnMut(usize, usize)) {
        let [column, row] = self.cell(across(self.axis, point));
        for &triangle in &self.cells[row * self.side + column] {
            let corners = triangles[triangle as usize].map(|corner| corner - point);
            let [a, b, c] = corners.map(|corner| across(self.axis, corner));
            if passes_right(a, b) ^ passes_right(b, c) ^ passes_right(c, a) {
                let weights = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
                let height = weights.dot(DVec3::from_array(corners.map(|corner| corner[self.axis])));
                visit(triangle as usize, usize::from(height / weights.element_sum() > 0.0));
            }
        }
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
