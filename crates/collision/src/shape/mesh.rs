//! A triangle mesh, in a tree of boxes.

use conestep_math::DVec3;

use crate::ShapeError;

const LEAF_SIZE: usize = 4;
/// A triangle narrower than this share of its length counts as having no area: rounding would
/// decide which way it faces.
const SLIVER: f64 = 1e-10;

#[derive(Debug)]
pub(crate) struct Mesh {
    vertices: Vec<DVec3>,
    /// Each triangle's place in the caller's list, and its vertices, in the order of the leaves.
    triangles: Vec<(u32, [u32; 3])>,
    /// Depth first: a node's first child follows it.
    nodes: Vec<TreeNode>,
}

#[derive(Debug)]
struct TreeNode {
    bounds: [DVec3; 2],
    /// The node after this one's whole subtree.
    next: u32,
    /// Empty unless the node is a leaf.
    triangles: std::ops::Range<u32>,
}

impl Mesh {
    pub(crate) fn new(vertices: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Result<Self, ShapeError> {
        if triangles.len() > i32::MAX as usize {
            return Err(ShapeError::new(
                "mesh",
                format!("has more than the limit of {} triangles", i32::MAX),
            ));
        }
        let sound = |&vertex: &u32| vertices.get(vertex as usize).is_some_and(|vertex| vertex.is_finite());
        if let Some(index) = triangles.iter().position(|triangle| !triangle.iter().all(sound)) {
            return Err(ShapeError::new(
                "mesh",
                format!("triangle {} has a vertex that is missing or not finite", index + 1),
            ));
        }
        let has_area = |(_, triangle): &(u32, [u32; 3])| {
            let [a, b, c] = triangle.map(|vertex| vertices[vertex as usize]);
            let square = (b - a).cross(c - a).length_squared();
            square.is_normal() && square.sqrt() > SLIVER * a.distance_squared(b).max(a.distance_squared(c))
        };
        let triangles: Vec<_> = (0..).zip(triangles).filter(has_area).collect();
        if triangles.is_empty() {
            return Err(ShapeError::new("mesh", "has no triangle with an area"));
        }
        let mut mesh = Self { vertices, triangles, nodes: Vec::new() };
        mesh.add_node(0, mesh.triangles.len());
        Ok(mesh)
    }

    /// Adds the subtree of these triangles, halving them along the axis on which they are most spread.
    fn add_node(&mut self, start: usize, end: usize) {
        let (vertices, triangles) = (&self.vertices, &mut self.triangles[start..end]);
        let corners = |triangle: &(u32, [u32; 3])| triangle.1.map(|vertex| vertices[vertex as usize]);
        let middle = |triangle: &(u32, [u32; 3])| corners(triangle).iter().sum::<DVec3>();
        let (index, is_leaf) = (self.nodes.len(), triangles.len() <= LEAF_SIZE);
        self.nodes.push(TreeNode {
            bounds: bounds_of(triangles.iter().flat_map(corners)),
            next: 0,
            triangles: if is_leaf { start as u32..end as u32 } else { 0..0 },
        });
        if !is_leaf {
            let [low, high] = bounds_of(triangles.iter().map(middle));
            let (axis, half) = ((high - low).max_position(), triangles.len() / 2);
            triangles.select_nth_unstable_by(half, |a, b| middle(a)[axis].total_cmp(&middle(b)[axis]));
            self.add_node(start, start + half);
            self.add_node(start + half, end);
        }
        self.nodes[index].next = self.nodes.len() as u32;
    }

    pub(crate) fn bounds(&self) -> [DVec3; 2] {
        self.nodes[0].bounds
    }

    pub(crate) fn triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.triangles.iter().map(|triangle| triangle.1.map(|vertex| self.vertices[vertex as usize]))
    }

    /// Visits, with its number, each triangle whose leaf is within `reach` of the point. Returns a
    /// distance that all the others exceed or equal.
    pub(crate) fn visit_near(&self, point: DVec3, reach: f64, mut visit: impl FnMut(u32, [DVec3; 3])) -> f64 {
        let (mut index, mut nearest_skipped) = (0, f64::INFINITY);
        while let Some(node) = self.nodes.get(index) {
            let square = point.max(node.bounds[0]).min(node.bounds[1]).distance_squared(point);
            if square > reach * reach {
                nearest_skipped = nearest_skipped.min(square);
                index = node.next as usize;
                continue;
            }
            for &(number, triangle) in
                &self.triangles[node.triangles.start as usize..node.triangles.end as usize]
            {
                visit(number, triangle.map(|vertex| self.vertices[vertex as usize]));
            }
            index += 1;
        }
        nearest_skipped.sqrt()
    }
}

fn bounds_of(points: impl Iterator<Item = DVec3>) -> [DVec3; 2] {
    points
        .fold([DVec3::INFINITY, DVec3::NEG_INFINITY], |[low, high], point| [low.min(point), high.max(point)])
}
