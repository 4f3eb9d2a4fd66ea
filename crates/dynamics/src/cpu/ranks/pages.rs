//! A rank's bodies and contacts, some at a time.

use crate::cpu::CpuBackend;
use crate::stored::{StoredBody, StoredContact};

/// Some items of a list, and where the next page starts, if there is one.
pub type Page<T> = (Vec<T>, Option<usize>);

impl CpuBackend {
    /// Rank 0 holds a page of every rank at once, so they shrink as the ranks grow.
    fn page_length(&self) -> usize {
        (65_536 / self.team().size()).max(256)
    }

    /// Of the own bodies, in the `order` of their slots that is given, or else as they lie.
    pub fn page_of_bodies(&self, order: Option<&[u32]>, start: usize) -> Page<StoredBody> {
        let end = self.bodies.own().min(start + self.page_length());
        let body = |place: usize| self.bodies.body(order.map_or(place, |order| order[place] as usize)).into();
        ((start..end).map(body).collect(), (end < self.bodies.own()).then_some(end))
    }

    pub fn page_of_contacts(&self, only_walls: bool, start: usize) -> Page<StoredContact> {
        let all = self.contacts().iter().enumerate().skip(start);
        let mut wanted = all.filter(|(_, contact)| !only_walls || contact.wall_feature.is_some());
        let page = wanted.by_ref().take(self.page_length()).map(|(_, contact)| contact.into()).collect();
        (page, wanted.next().map(|next| next.0))
    }
}
