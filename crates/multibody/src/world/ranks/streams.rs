//! The bodies and contacts of all ranks, as the leader reads them: a page at a time, so that it never holds them all.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use conestep_dynamics::cpu::Page;
use conestep_dynamics::stored::StoredBody;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Order;
use crate::{BodyState, ContactForce, World};

/// An iterator that has been told its length.
struct Counted<I>(I, usize);

impl<I: Iterator> Iterator for Counted<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.1 = self.1.saturating_sub(1);
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.1, Some(self.1))
    }
}

impl<I: Iterator> ExactSizeIterator for Counted<I> {}

impl World {
    /// One rank's list. `own` gives the leader's pages, and `order` asks for another's, each by its start.
    fn pages<T: Serialize + DeserializeOwned>(
        &self,
        rank: usize,
        own: impl Fn(usize) -> Page<T>,
        order: impl Fn(usize) -> Order,
    ) -> impl Iterator<Item = T> {
        let mut next = Some(0);
        let page = move || {
            let start = next?;
            let (items, following) = if rank == 0 {
                own(start)
            } else {
                let _turn = self.order(|| order(start));
                self.team().trade(&[], &[rank]).pop().unwrap_or_default()
            };
            next = following;
            Some(items)
        };
        std::iter::from_fn(page).flatten()
    }

    /// One rank's bodies, in order of id or as they lie.
    fn bodies_of(&self, rank: usize, by_id: bool) -> impl Iterator<Item = StoredBody> {
        let slots = (rank == 0 && by_id).then(|| self.backend.slots_by_id());
        let own = move |start| self.backend.page_of_bodies(slots.as_deref(), start);
        self.pages(rank, own, move |start| Order::Bodies { rank, by_id, start })
    }

    /// Rank by rank, as they lie.
    pub(super) fn bodies_across(&self) -> impl ExactSizeIterator<Item = StoredBody> {
        Counted((0..self.ranks()).flat_map(|rank| self.bodies_of(rank, false)), self.backend.total())
    }

    /// In order of id.
    pub(in crate::world) fn states_across(&self) -> impl ExactSizeIterator<Item = BodyState> {
        let mut lists: Vec<_> = (0..self.ranks()).map(|rank| self.bodies_of(rank, true).peekable()).collect();
        let firsts =
            lists.iter_mut().enumerate().filter_map(|(rank, list)| Some(Reverse((list.peek()?.id(), rank))));
        let mut heads: BinaryHeap<_> = firsts.collect();
        let merge = move || {
            let Reverse((_, rank)) = heads.pop()?;
            let body = lists[rank].next()?;
            heads.extend(lists[rank].peek().map(|next| Reverse((next.id(), rank))));
            Some(body.into_body().state(&self.model))
        };
        Counted(std::iter::from_fn(merge), self.backend.total())
    }

    fn contacts_of_all(&self, only_walls: bool) -> impl Iterator<Item = ContactForce> {
        let of_rank = move |rank| {
            let own = move |start| self.backend.page_of_contacts(only_walls, start);
            self.pages(rank, own, move |start| Order::Contacts { rank, only_walls, start })
        };
        (0..self.ranks()).flat_map(of_rank).map(ContactForce::from)
    }

    /// The contacts that carried load in the last step, if it was [recorded](World::record_contacts).
    pub fn contacts(&self) -> impl ExactSizeIterator<Item = ContactForce> + '_ {
        Counted(self.contacts_of_all(false), self.counts().iter().map(|counts| counts[1]).sum())
    }

    /// Just those of them that are with fixed and driven bodies. On several ranks this spares fetching the rest.
    pub fn wall_contacts(&self) -> impl Iterator<Item = ContactForce> + '_ {
        self.contacts_of_all(true)
    }
}
