//! Which blocks of a mechanism act on which bodies. It is worked out again only when that changes.
//!
//! All the blocks on one body touch each other, so a frame with hundreds of joints would make the factors
//! dense. Such a body is split into parts that share its mass and its joints, and are welded in a row.

use std::ops::Range;

use super::order::Order;

/// A body with more blocks than this is split...
const CROWDED: usize = 24;
/// ...into parts with this many each.
const BLOCKS_PER_PART: usize = 4;

/// Up to six rows on the same bodies.
#[derive(Clone, Debug)]
pub(super) struct Block {
    /// The joint, by its place in the mechanism, and its first row here. `None` for a weld between two parts.
    pub(super) source: Option<[u32; 2]>,
    pub(super) terms: Range<usize>,
}

/// What two terms on one body add to the matrix.
#[derive(Clone, Copy, Debug)]
pub(super) struct Product {
    /// That of the block which comes later in the order, and the other.
    pub(super) terms: [u32; 2],
    pub(super) entry: u32,
}

#[derive(Debug, Default)]
pub(super) struct Structure {
    /// In the order of elimination.
    pub(super) blocks: Vec<Block>,
    /// The body of each term: a node by its place in the mechanism, or after those a further part of one.
    pub(super) bodies: Vec<u32>,
    /// The node of each further part.
    pub(super) wholes: Vec<u32>,
    pub(super) products: Vec<Product>,
    pub(super) order: Order,
}

impl Structure {
    /// `outline` has for each joint its number of blocks, its number of nodes, and then those nodes' places.
    pub(super) fn new(mut outline: &[u32], nodes: usize) -> Option<Self> {
        let (mut blocks, mut joint) = (Vec::<(Option<[u32; 2]>, Vec<u32>)>::new(), 0);
        while let [count, width, rest @ ..] = outline {
            let own;
            (own, outline) = rest.split_at(*width as usize);
            blocks.extend((0..*count).map(|block| (Some([joint, 6 * block]), own.to_vec())));
            joint += 1;
        }
        let mut wholes = Vec::new();
        for (node, crowd) in (0..).zip(on_bodies(&blocks, nodes)).filter(|it| it.1.len() > CROWDED) {
            let mut last = node;
            for few in crowd.chunks(BLOCKS_PER_PART).skip(1) {
                let part = (nodes + wholes.len()) as u32;
                wholes.push(node);
                few.iter().for_each(|&[block, term]| blocks[block as usize].1[term as usize] = part);
                blocks.push((None, vec![std::mem::replace(&mut last, part), part]));
            }
        }
        let crowds = on_bodies(&blocks, nodes + wholes.len());
        let order =
            Order::new(blocks.len(), crowds.iter().map(|crowd| crowd.iter().map(|it| it[0]).collect()))?;
        let mut structure = Self { wholes, ..Self::default() };
        for (source, bodies) in order.blocks.iter().map(|&block| &blocks[block as usize]) {
            let start = structure.bodies.len();
            structure.bodies.extend(bodies);
            structure.blocks.push(Block { source: *source, terms: start..structure.bodies.len() });
        }
        let placed = |&[block, term]: &[u32; 2]| {
            let place = order.places[block as usize];
            (place, structure.blocks[place as usize].terms.start as u32 + term)
        };
        for crowd in &crowds {
            for (row, later) in crowd.iter().map(placed) {
                for (column, earlier) in crowd.iter().map(placed).filter(|other| other.0 < row) {
                    structure
                        .products
                        .push(Product { terms: [later, earlier], entry: order.entry(row, column) as u32 });
                }
            }
        }
        Some(Self { order, ..structure })
    }
}

/// For each body, the blocks that act on it, each with the place of its term there.
fn on_bodies(blocks: &[(Option<[u32; 2]>, Vec<u32>)], bodies: usize) -> Vec<Vec<[u32; 2]>> {
    let mut crowds = vec![Vec::new(); bodies];
    for (block, (_, own)) in (0..).zip(blocks) {
        own.iter().zip(0..).for_each(|(&body, term)| crowds[body as usize].push([block, term]));
    }
    crowds
}
