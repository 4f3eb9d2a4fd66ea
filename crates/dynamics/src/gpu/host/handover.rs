//! What passes between this backend and a GPU's.

use crate::cpu::CpuBackend;
use crate::cpu::assembly::warm_start::WarmStarts;
use crate::cpu::broad::verlet::VerletList;

impl CpuBackend {
    /// Lets go of all contacts, and of the bodies of the groups that it does not keep.
    pub(crate) fn keep_only(&mut self, keeps: impl Fn(u32) -> bool) {
        let gone: Vec<usize> =
            (0..self.bodies.len()).filter(|&slot| !keeps(self.bodies.groups[slot])).collect();
        self.bodies.remove(&gone);
        self.bodies.forget_contacts();
        (self.verlet, self.warm_starts, self.notes) =
            (VerletList::default(), WarmStarts::default(), Vec::new());
    }
}
