//! Which bodies a tile's contacts act on.
//!
//! Most act on their nodes' bodies. Walls and the copies of split nodes get *private* bodies, after the nodes',
//! that no other tile uses.

use std::collections::BTreeMap;

use conestep_math::lanes::Real;

use super::turning::Turn;
use crate::across::Interface;
use crate::islands::{Islands, Run};
use crate::sweeps::sharing::bodies::SolverBody;
use crate::tuning::sweeps::CONTACTS_PER_COPY;
use crate::{Contact, ContactGroup, FrictionModel, Problem, SolverSettings};

/// Bodies of zeros for fixed walls and empty lanes. Batches take them in turn, because two batches
/// that wrote the same body could not overlap in the processor.
const SPARE_BODIES: u32 = 4;

/// What the tiles of one solve are packed from.
pub(crate) struct Packing<'a> {
    pub(crate) problem: &'a Problem,
    pub(crate) islands: &'a Islands,
    pub(crate) settings: &'a SolverSettings,
    /// Each node's body among those of its island.
    pub(crate) bodies_by_node: &'a [u32],
    /// See [`super::turning::list_turns`].
    pub(crate) turns: &'a [Turn],
    /// The problem's split nodes, in rising order.
    pub(crate) split_nodes: &'a [u32],
    /// If the island spans several ranks.
    pub(crate) interface: Option<&'a Interface>,
}

impl<'a> Packing<'a> {
    #[inline(always)]
    pub(crate) fn source(&'a self, run: &'a Run) -> Source<'a> {
        let (problem, model) = (self.problem, self.settings.friction);
        Source { packing: self, problem, model, group: &problem.groups[run.group as usize], run }
    }
}

/// Where one tile's contacts come from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) packing: &'a Packing<'a>,
    pub(crate) problem: &'a Problem,
    pub(crate) model: FrictionModel,
    pub(crate) group: &'a ContactGroup,
    pub(crate) run: &'a Run,
}

impl<'a> Source<'a> {
    /// The index in the group of the contact at a [place](Run::index) of the run.
    #[inline(always)]
    pub(crate) fn index(&self, place: u16) -> usize {
        self.run.index(place)
    }

    /// The contact at a place of the run.
    #[inline(always)]
    pub(crate) fn contact(&self, place: u16) -> &'a Contact {
        &self.group.contacts[self.index(place)]
    }

    /// The contacts' indices in the group.
    #[inline(always)]
    pub(crate) fn indices(self) -> impl Iterator<Item = usize> {
        self.packing.islands.contacts_of(self.run)
    }
}

/// A tile's private bodies: spares, then moving walls, then copies of split nodes.
#[derive(Debug, Default)]
pub(crate) struct PrivateBodies {
    start: u32,
    moving_walls: u32,
    /// For each split node that the tile touches, its number of contacts here.
    pub(crate) split_node_contacts: BTreeMap<u32, u32>,
}

impl PrivateBodies {
    /// Counts the bodies that the contacts will need.
    pub(crate) fn survey(&mut self, source: Source) {
        self.moving_walls = 0;
        self.split_node_contacts.clear();
        let split_nodes = source.packing.split_nodes;
        if split_nodes.is_empty() && !source.group.has_moving_walls() {
            return;
        }
        for contact in source.indices().map(|index| &source.group.contacts[index]) {
            self.moving_walls += u32::from(contact.has_moving_wall());
            for node in [contact.first, contact.second] {
                if split_nodes.binary_search(&node).is_ok() {
                    *self.split_node_contacts.entry(node).or_default() += 1;
                }
            }
        }
    }

    /// The number of bodies. The last keeps the next tile's bodies off this tile's cache line.
    pub(crate) fn count(&self) -> usize {
        let copies: u32 =
            self.split_node_contacts.values().map(|count| count.div_ceil(CONTACTS_PER_COPY)).sum();
        (SPARE_BODIES + self.moving_walls + copies + 1) as usize
    }

    /// Appends the bodies to the island's, and reports each copy of a split node as (node, body).
    pub(crate) fn add_to<R: Real>(
        &mut self,
        bodies: &mut Vec<SolverBody<R>>,
        source: Source,
        mut copy: impl FnMut(u32, u32),
    ) {
        self.start = bodies.len() as u32;
        bodies.extend([SolverBody::default(); SPARE_BODIES as usize]);
        if self.moving_walls > 0 {
            let moving = source.indices().filter(|&index| source.group.contacts[index].has_moving_wall());
            bodies.extend(moving.map(|index| SolverBody::of_wall(source.group.wall_velocity(index))));
        }
        let copies = self
            .split_node_contacts
            .iter()
            .flat_map(|(&node, count)| (0..count.div_ceil(CONTACTS_PER_COPY)).map(move |_| node));
        copies.zip(bodies.len() as u32..).for_each(|(node, body)| copy(node, body));
        bodies.resize(self.end(), SolverBody::default());
    }

    /// The body after the last of them.
    pub(crate) fn end(&self) -> usize {
        self.start as usize + self.count()
    }

    /// The body of zeros for the batch with this number.
    #[inline]
    pub(crate) fn spare(&self, batch: usize) -> u32 {
        self.start + batch as u32 % SPARE_BODIES
    }

    /// Hands out bodies to the tile's contacts, which must ask in their order.
    pub(crate) fn dealer<'a>(&self, source: Source<'a>) -> BodyDealer<'a> {
        let next_wall = self.start + SPARE_BODIES;
        let mut body = next_wall + self.moving_walls;
        let first_copy = |(&node, &count): (&u32, &u32)| {
            let first = body;
            body += count.div_ceil(CONTACTS_PER_COPY);
            (node, (first, 0))
        };
        BodyDealer {
            bodies_by_node: source.packing.bodies_by_node,
            spare: self.start,
            next_wall,
            split_nodes: self.split_node_contacts.iter().map(first_copy).collect(),
        }
    }
}

pub(crate) struct BodyDealer<'a> {
    bodies_by_node: &'a [u32],
    spare: u32,
    next_wall: u32,
    /// Each split node's first copy, and the number of its contacts so far.
    split_nodes: BTreeMap<u32, (u32, u32)>,
}

impl BodyDealer<'_> {
    /// A contact's two bodies. A fixed wall gets the first spare body.
    #[inline(always)]
    pub(crate) fn bodies(&mut self, contact: &Contact) -> [u32; 2] {
        let first = match contact.first() {
            Some(_) => self.node_body(contact.first),
            None if contact.has_moving_wall() => {
                self.next_wall += 1;
                self.next_wall - 1
            }
            None => self.spare,
        };
        [first, self.node_body(contact.second)]
    }

    #[inline(always)]
    fn node_body(&mut self, node: u32) -> u32 {
        if self.split_nodes.is_empty() {
            return self.bodies_by_node[node as usize];
        }
        match self.split_nodes.get_mut(&node) {
            None => self.bodies_by_node[node as usize],
            Some((first, count)) => {
                *count += 1;
                *first + (*count - 1) / CONTACTS_PER_COPY
            }
        }
    }
}
