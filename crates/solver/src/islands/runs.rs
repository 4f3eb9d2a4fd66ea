//! The contacts of one group, sorted by island.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::ContactGroup;
use crate::room::refit;

/// The indices of a run's contacts differ by less than this, so that 16 bits can tell them apart.
const WIDEST: u32 = 1 << 15;

/// The contacts of one island within one group, or a piece of them if the group is very large.
#[derive(Clone, Debug, Default)]
pub(crate) struct Run {
    pub(crate) island: u32,
    pub(crate) group: u32,
    /// A range of the group's contacts, once those are sorted by island.
    span: Range<u32>,
    /// The least and the greatest of their indices in the group.
    ends: [u32; 2],
}

impl Run {
    pub(crate) fn len(&self) -> usize {
        self.span.len()
    }

    /// The *place* of the contact with this index in the group, which counts from the run's first.
    #[inline(always)]
    pub(crate) fn place(&self, index: usize) -> u16 {
        (index as u32 - self.ends[0]) as u16
    }

    /// The inverse of [`Run::place`].
    #[inline(always)]
    pub(crate) fn index(&self, place: u16) -> usize {
        self.ends[0] as usize + usize::from(place)
    }

    /// Its group, its first index and its length. While an island only gains contacts, these tell whether a run has.
    pub(crate) fn outline(&self) -> [usize; 3] {
        [self.group as usize, self.ends[0] as usize, self.len()]
    }

    /// Whether all its contacts are as the last solve left them.
    pub(crate) fn is_settled(&self, group: &ContactGroup) -> bool {
        (self.ends[1] as usize) < group.settled
    }
}

#[derive(Debug, Default)]
pub(super) struct SortedGroup {
    /// Contact indices by island. Empty when the group has one island, as most groups of a bed do.
    order: Vec<u32>,

    pub(super) runs: Vec<Run>,
}

impl SortedGroup {
    /// Sorts the group with this number, given each node's island. `others` is spare memory.
    pub(super) fn sort(
        &mut self,
        number: u32,
        group: &ContactGroup,
        labels: &[AtomicU32],
        others: &mut Vec<(u32, u32)>,
    ) {
        let count = group.contacts.len() as u32;
        let island = |index: u32| labels[group.contacts[index as usize].second()].load(Relaxed);
        self.order.clear();
        self.runs.clear();
        if count == 0 {
            return;
        }
        // Most contacts share one island, so only the others need sorting.
        let common = island(count / 2);

        others.clear();
        others.extend((0..count).map(|i| (island(i), i)).filter(|key| key.0 != common));
        if !others.is_empty() {
            let mut start = 0;
            refit(&mut self.order, count as usize);
            for skipped in others.iter().map(|key| key.1).chain([count]) {
                self.order.extend(start..skipped);
                start = skipped + 1;
            }
            others.sort_unstable();
            self.order.extend(others.iter().map(|key| key.1));
        }
        let mut end = count - others.len() as u32;
        self.add_runs(common, number, 0..end);
        for same in others.chunk_by(|a, b| a.0 == b.0) {
            self.add_runs(same[0].0, number, end..end + same.len() as u32);
            end += same.len() as u32;
        }
    }

    fn add_runs(&mut self, island: u32, group: u32, mut rest: Range<u32>) {
        let index = |sorted: u32| self.order.get(sorted as usize).copied().unwrap_or(sorted);
        while !rest.is_empty() {
            let is_near = |index_after: u32| index_after - index(rest.start) < WIDEST;
            let end = if is_near(index(rest.end - 1)) {
                rest.end
            } else {
                rest.clone().find(|&sorted| !is_near(index(sorted))).unwrap_or(rest.end)
            };
            self.runs.push(Run {
                island,
                group,
                span: rest.start..end,
                ends: [index(rest.start), index(end - 1)],
            });
            rest.start = end;
        }
    }

    /// The indices of a run's contacts in the group, in rising order.
    #[inline(always)]
    pub(super) fn contacts_of(&self, run: &Run) -> impl Iterator<Item = usize> {
        let order = &self.order[..];
        run.span.clone().map(move |sorted| order.get(sorted as usize).copied().unwrap_or(sorted) as usize)
    }
}
