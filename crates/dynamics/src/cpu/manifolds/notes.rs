//! What goes with each group of contacts.

use conestep_math::DVec3;
use conestep_solver::Contact;

use super::Manifolds;
use crate::cpu::broad::pairs::ListedPairs;
use crate::cpu::contacts::builder::{Side, WallContact};
use crate::model::Model;

/// What the solver need not know of a group of contacts.
#[derive(Debug, Default)]
pub(crate) struct ContactNotes {
    /// In the order of the contacts.
    pub(crate) walls: Vec<WallContact>,
    pub(crate) manifolds: Manifolds,
    /// These are with the first group of their chunk.
    pub(crate) pairs: ListedPairs,
    /// The [version](conestep_collision::NeighbourList::version) of that chunk when the group was filled.
    pub(crate) version: u64,
    /// Spare memory for sums over its contacts: keys, each with an impulse and an angular impulse.
    pub(crate) pushes: Vec<(u32, [DVec3; 2])>,
}

impl ContactNotes {
    /// The first side of the contact with this index.
    #[inline]
    pub(crate) fn first_side(&self, contact: &Contact, index: usize) -> Side {
        contact.first().map_or_else(
            || {
                let note = &self.walls[self.walls.partition_point(|note| (note.index as usize) < index)];
                Side::Wall {
                    surface: note.surface as usize,
                    feature: note.feature,
                    lever: note.lever,
                    travel: DVec3::ZERO,
                }
            },
            Side::Body,
        )
    }

    /// Each contact's note, if it is against a wall.
    pub(crate) fn by_contact(&self) -> impl Iterator<Item = Option<&WallContact>> {
        let mut walls = self.walls.iter().peekable();
        (0..).map(move |index| walls.next_if(|wall| wall.index == index))
    }
}

pub(crate) fn groups_per_chunk(model: &Model) -> usize {
    1 + usize::from(model.uses.shapes)
}
