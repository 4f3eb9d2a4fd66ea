//! Which bodies are held so that they cannot rock.
//!
//! A point of a curved side moves over it as the body turns, and that is what rights a body that rocks. With points that last
//! it would be righted late, and the lag would drive it. So curved points last only between bodies that three others hold.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use conestep_solver::ContactGroup;
use rayon::prelude::*;

use super::notes::ContactNotes;
use crate::cpu::bodies::NO_SLOT;

/// A body on fewer loaded points than this has an axis to rock about. One neighbour counts for at most two, which may be a line.
const ENOUGH: u8 = 3;
const FROM_ONE: usize = 2;

/// By slot, the points that bear each body, up to about [`ENOUGH`].
#[derive(Debug, Default)]
pub(crate) struct Supports(Vec<AtomicU8>);

impl Supports {
    /// Counts the last solve's loaded points, among so many bodies, if any curved ones could last.
    pub(crate) fn count(&mut self, bodies: usize, groups: &[ContactGroup], notes: &[ContactNotes]) {
        self.0.clear();
        if !notes.iter().any(|notes| notes.manifolds.has_curves) {
            return;
        }
        self.0.resize_with(bodies, AtomicU8::default);
        (groups, notes).into_par_iter().for_each(|(group, ContactNotes { manifolds, .. })| {
            for manifold in &manifolds.list {
                let loaded: usize = manifolds
                    .contacts(manifold)
                    .map(|it| usize::from(group.contacts()[it].is_loaded()))
                    .sum();
                for count in manifold.slots.iter().filter_map(|&slot| self.0.get(slot as usize)) {
                    // However the threads interleave, this ends at `ENOUGH` or more exactly if the whole sum would.
                    let _ = count.try_update(Relaxed, Relaxed, |count| {
                        (count < ENOUGH).then(|| count + loaded.min(FROM_ONE) as u8)
                    });
                }
            }
        });
    }

    /// Whether neither of two slots can rock. The walls never do.
    #[inline(always)]
    pub(crate) fn hold(&self, slots: [u32; 2]) -> bool {
        let holds = |slot: u32| {
            self.0.get(slot as usize).map_or(slot == NO_SLOT, |count| count.load(Relaxed) >= ENOUGH)
        };
        holds(slots[0]) & holds(slots[1])
    }
}
