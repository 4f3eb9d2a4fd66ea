//! A tree of boxes, over the triangles of a mesh or the parts of a compound.

use conestep_math::DVec3;

use super::bounds_of;

const LEAF_SIZE: usize = 4;

#[derive(Debug)]
pub(crate) struct BoxTree {
    /// Depth first: a node's first child follows it.
    nodes: Vec<Node>,
    /// The items' indices, in the order of the leaves.
    items: Vec<u32>,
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
        let mut tree = Self { nodes: Vec::new(), items: (0..boxes.len() as u32).collect() };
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

    /// Visits each item whose leaf is within `reach` of the point. Returns a distance that all the
    /// others exceed or equal.
    #[inline]
    pub(crate) fn visit_near(&self, point: DVec3, reach: f64, visit: impl FnMut(u32)) -> f64 {
        let mut nearest_skipped = f64::INFINITY;
        let is_near = |[low, high]: [DVec3; 2]| {
            let square = point.max(low).min(high).distance_squared(point);
            let is_far = square > reach * reach;
            if is_far {
                nearest_skipped = nearest_skipped.min(square);
            }
            !is_far
        };
        self.visit(is_near, visit);
        nearest_skipped.sqrt()
    }
}
