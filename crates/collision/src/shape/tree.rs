//! A bounding volume hierarchy of boxes, over the triangles of a mesh, the parts of a compound or the walls of a scene.

use std::sync::OnceLock;

use conestep_math::DVec3;

use super::bounds_of;
use super::wide_tree::WideTree;

const LEAF_SIZE: usize = 4;

#[derive(Debug)]
pub(crate) struct BoxTree {
    /// Depth first: a node's first child follows it.
    nodes: Vec<Node>,
    /// The items' indices, in the order of the leaves.
    items: Vec<u32>,
    /// It is made when it is first needed.
    wide: OnceLock<WideTree>,
}

#[derive(Debug)]
struct Node {
    bounds: [DVec3; 2],
    /// The node after this one's whole subtree.
    next: u32,
    /// Empty unless the node is a leaf.
    items: std::ops::Range<u32>,
}

impl BoxTree {
    /// A tree over items with these least and greatest corners.
    pub(crate) fn new(boxes: &[[DVec3; 2]]) -> Self {
        let mut tree =
            Self { nodes: Vec::new(), items: (0..boxes.len() as u32).collect(), wide: OnceLock::new() };
        tree.add_node(boxes, 0, boxes.len());
        tree
    }

    /// Adds the subtree of these items, halving them along the axis on which they are most spread.
    fn add_node(&mut self, boxes: &[[DVec3; 2]], start: usize, end: usize) {
        let items = &mut self.items[start..end];
        let middle = |&item: &u32| boxes[item as usize][0] + boxes[item as usize][1];
        let (index, is_leaf) = (self.nodes.len(), items.len() <= LEAF_SIZE);
        self.nodes.push(Node {
            bounds: bounds_of(items.iter().flat_map(|&item| boxes[item as usize])),
            next: 0,
            items: if is_leaf { start as u32..end as u32 } else { 0..0 },
        });
        if !is_leaf {
            let [low, high] = bounds_of(items.iter().map(middle));
            let (axis, half) = ((high - low).max_position(), items.len() / 2);
            items.select_nth_unstable_by(half, |a, b| middle(a)[axis].total_cmp(&middle(b)[axis]));
            self.add_node(boxes, start, start + half);
            self.add_node(boxes, start + half, end);
        }
        self.nodes[index].next = self.nodes.len() as u32;
    }

    /// The box round all the items.
    pub(crate) fn bounds(&self) -> [DVec3; 2] {
        self.nodes[0].bounds
    }

    /// Each node's box, the node after its subtree, and its range of [`BoxTree::items`].
    pub(crate) fn nodes(&self) -> impl Iterator<Item = ([DVec3; 2], u32, std::ops::Range<u32>)> {
        self.nodes.iter().map(|node| (node.bounds, node.next, node.items.clone()))
    }

    /// A node's box, and its range of [`BoxTree::items`], which is empty unless it is a leaf.
    pub(super) fn node(&self, node: u32) -> ([DVec3; 2], std::ops::Range<u32>) {
        (self.nodes[node as usize].bounds, self.nodes[node as usize].items.clone())
    }

    /// `None` for a leaf.
    pub(super) fn children(&self, node: u32) -> Option<[u32; 2]> {
        self.nodes[node as usize].items.is_empty().then(|| [node + 1, self.nodes[node as usize + 1].next])
    }

    /// The items' indices, in the order of the leaves.
    pub(crate) fn items(&self) -> &[u32] {
        &self.items
    }

    /// Enters each node whose box `wanted` accepts, and visits the indices of the items of its leaves.
    #[inline]
    pub(crate) fn visit(&self, mut wanted: impl FnMut([DVec3; 2]) -> bool, mut visit: impl FnMut(u32)) {
        let mut index = 0;
        while let Some(node) = self.nodes.get(index) {
            if !wanted(node.bounds) {
                index = node.next as usize;
                continue;
            }
            for &item in &self.items[node.items.start as usize..node.items.end as usize] {
                visit(item);
            }
            index += 1;
        }
    }

    /// Searches for the item with the least of some distance, by branch and bound. No item in a box has less than its
    /// `bound`, and each visit returns the least so far.
    pub(crate) fn visit_nearest_first(
        &self,
        bound: &dyn Fn([DVec3; 2]) -> f64,
        visit: &mut dyn FnMut(u32) -> f64,
    ) {
        /// Each level halves the items, and leaves one node waiting.
        const DEEPEST: usize = 34;
        let (mut waiting, mut least) = ([(0, f64::MIN); DEEPEST], f64::INFINITY);
        let mut count = usize::from(!self.items.is_empty());
        while count > 0 {
            count -= 1;
            let (node, distance) = waiting[count];
            if distance >= least {
                continue;
            }
            if let Some(children) = self.children(node) {
                let [a, b] = children.map(|child| (child, bound(self.node(child).0)));
                waiting[count..count + 2].copy_from_slice(&if a.1 < b.1 { [b, a] } else { [a, b] });
                count += 2;
            }
            least = self.node(node).1.map(|item| visit(self.items[item as usize])).fold(least, f64::min);
        }
    }

    /// Visits each item whose leaf is within `reach` of the point. Returns a distance that all the
    /// others exceed or equal.
    #[inline]
    pub(crate) fn visit_near(&self, point: DVec3, reach: f64, mut visit: impl FnMut(u32)) -> f64 {
        if self.items.is_empty() {
            return f64::INFINITY;
        }
        self.wide.get_or_init(|| WideTree::new(self)).visit_near(point, reach, |[start, end]| {
            self.items[start as usize..end as usize].iter().for_each(|&item| visit(item))
        })
    }
}
