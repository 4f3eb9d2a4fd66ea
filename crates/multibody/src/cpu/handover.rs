//! What passes between this backend and a GPU's: bodies, tracked sums and recorded contacts.

use conestep_math::DVec3;

use super::CpuBackend;
use super::neighbourhood::Neighbourhood;
use super::warm_start::WarmStarts;
use crate::state::NewBody;
use crate::{BodyId, ContactForce};

impl CpuBackend {
    /// Every body, by slot.
    pub(crate) fn bodies(&self) -> impl Iterator<Item = NewBody> {
        (0..self.bodies.len()).map(|slot| self.bodies.body(slot))
    }

    /// Lets go of all contacts, and of the bodies of the groups that it does not keep.
    pub(crate) fn keep_only(&mut self, keeps: impl Fn(u32) -> bool) {
        let gone: Vec<usize> =
            (0..self.bodies.len()).filter(|&slot| !keeps(self.bodies.groups[slot])).collect();
        self.bodies.remove(&gone);
        self.bodies.forget_contacts();
        (self.neighbourhood, self.warm_starts, self.notes) =
            (Neighbourhood::default(), WarmStarts::default(), Vec::new());
    }

    /// Adds an impulse and an angular impulse to a tracked body's sums.
    pub(crate) fn add_tracked(&mut self, id: BodyId, impulses: [DVec3; 2]) {
        self.tracker.add_to(id.0 as u32, impulses);
    }

    /// Where a step's loaded contacts go, while they are recorded.
    pub(crate) fn network_mut(&mut self) -> Option<&mut Vec<ContactForce>> {
        self.network.as_mut()
    }
}
