//! A [`BoxTree`] with four children at each node, whose boxes are tested at once. It serves the search round a point, which
//! every ball near a mesh makes in every step.

use conestep_math::DVec3;
use conestep_math::glam::{Vec3, Vec4};

use super::BoxTree;

/// Covers the rounding of single precision, as a share of the tree's size.
const PADDING: f32 = 1e-6;
/// A tree that halves 2³¹ items leaves at most three nodes waiting on each of 16 levels.
const MOST_WAITING: usize = 64;

/// Its boxes are in single precision, from the middle of the whole and in units of its size.
#[derive(Debug)]
pub(super) struct WideTree {
    middle: DVec3,
    size: f64,
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    /// By axis, with a child in each lane. A child that is absent has an empty box.
    low: [Vec4; 3],
    high: [Vec4; 3],
    /// A leaf's range of the tree's items. For any other child, the place of its node twice.
    children: [[u32; 2]; 4],
}

impl WideTree {
    pub(super) fn new(tree: &BoxTree) -> Self {
        let [low, high] = tree.bounds();
        let size = Some(low.distance(high)).filter(|size| size.is_normal()).unwrap_or(1.0);
        let mut wide = Self { middle: 0.5 * (low + high), size, nodes: Vec::new() };
        wide.add(tree, 0);
        wide
    }

    /// Adds a node for the grandchildren of one of the tree's, and returns its place.
    fn add(&mut self, tree: &BoxTree, parent: u32) -> u32 {
        let split = |node: u32| {
            tree.children(node).map_or([Some(node), None], |pair| pair.map(Some)).into_iter().flatten()
        };
        let mut node =
            Node { low: [Vec4::INFINITY; 3], high: [Vec4::NEG_INFINITY; 3], children: [[0; 2]; 4] };
        let place = self.nodes.len();
        self.nodes.push(node);
        for (lane, child) in split(parent).flat_map(split).enumerate() {
            let (bounds, items) = tree.node(child);
            let [low, high] = bounds.map(|corner| self.seen(corner));
            for axis in 0..3 {
                (node.low[axis][lane], node.high[axis][lane]) = (low[axis] - PADDING, high[axis] + PADDING);
            }
            node.children[lane] =
                if items.is_empty() { [self.add(tree, child); 2] } else { [items.start, items.end] };
        }
        self.nodes[place] = node;
        place as u32
    }

    #[inline(always)]
    fn seen(&self, point: DVec3) -> Vec3 {
        ((point - self.middle) / self.size).as_vec3()
    }

    /// Visits the range of items of each leaf within `reach` of the point. Returns a distance that all the others exceed or equal.
    #[inline]
    pub(super) fn visit_near(&self, point: DVec3, reach: f64, mut visit: impl FnMut([u32; 2])) -> f64 {
        /// Beyond this many sizes, squares could overflow. A point that is brought in to there is nearer to every box.
        const FAR: f32 = 1e15;
        let point = self.seen(point).clamp(Vec3::splat(-FAR), Vec3::splat(FAR)).to_array().map(Vec4::splat);
        let within = Vec4::splat(((reach / self.size) as f32 * (1.0 + PADDING)).powi(2).min(f32::MAX));
        let (mut waiting, mut count, mut skipped) = ([0; MOST_WAITING], 1, Vec4::INFINITY);
        while count > 0 {
            count -= 1;
            let Node { low, high, children } = &self.nodes[waiting[count] as usize];
            let outside =
                |axis: usize| (low[axis] - point[axis]).max(point[axis] - high[axis]).max(Vec4::ZERO);
            let squares = outside(0) * outside(0) + outside(1) * outside(1) + outside(2) * outside(2);
            let are_near = squares.cmple(within);
            skipped = skipped.min(Vec4::select(are_near, Vec4::INFINITY, squares));
            let mut lanes = are_near.bitmask();
            while lanes != 0 {
                let child = children[lanes.trailing_zeros() as usize];
                lanes &= lanes - 1;
                if child[0] == child[1] {
                    (waiting[count], count) = (child[0], count + 1);
                } else {
                    visit(child);
                }
            }
        }
        (f64::from(skipped.min_element().sqrt() * (1.0 - PADDING)) * self.size).max(reach)
    }
}

#[cfg(test)]
mod tests {
    use conestep_math::RandomStream;

    use super::*;

    #[test]
    fn every_box_within_reach_is_visited_and_no_other_is_nearer_than_promised() {
        for (count, scale) in [(1, 1.0), (5, 1e-40), (700, 1e40)] {
            let random = RandomStream::new(count);
            let corner = |item: u64| (random.in_cube(item) + 1e3) * scale;
            let boxes: Vec<_> = (0..count).map(|item| [corner(item), corner(item) + 0.05 * scale]).collect();
            let tree = BoxTree::new(&boxes);
            for point in (1000..1200).map(corner) {
                let mut are_visited = vec![false; boxes.len()];
                let promised = tree.visit_near(point, 0.2 * scale, |item| are_visited[item as usize] = true);
                assert!(promised >= 0.2 * scale);
                for ([low, high], _) in boxes.iter().zip(are_visited).filter(|it| !it.1) {
                    assert!(point.clamp(*low, *high).distance(point) >= promised);
                }
            }
        }
    }
}
