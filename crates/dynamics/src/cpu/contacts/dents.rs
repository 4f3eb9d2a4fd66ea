//! The overlap that contacts leave alone, as bodies have [yielded](crate::cpu::loads::dents) to it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::cpu::bodies::Strain;
use crate::cpu::context::{Level, StepContext};

/// What the making of contacts knows of the dents.
#[derive(Clone, Copy)]
pub(crate) struct Dents<'a> {
    /// By slot. Empty if no body has a dent.
    strains: &'a [Strain],
    /// By slot, the bits of the deepest overlap so far, m. Empty unless dents are being measured.
    depths: &'a [AtomicU32],
}

impl<'a> Dents<'a> {
    pub(crate) fn new(has_dents: bool, strains: &'a [Strain], depths: &'a [AtomicU32]) -> Self {
        Self { strains: if has_dents { strains } else { &[] }, depths }
    }

    /// Where this stage's assembly measures the dents of so many bodies.
    pub(crate) fn depths_for(context: StepContext, has_dents: bool, bodies: usize) -> Vec<AtomicU32> {
        let count = if has_dents && context.level == Level::Velocity { bodies } else { 0 };
        (0..count).map(|_| AtomicU32::new(0)).collect()
    }

    /// The overlap that is left alone between two bodies, or between a wall and one, m.
    #[inline(always)]
    pub(crate) fn of(&self, first: Option<usize>, second: usize) -> f64 {
        if self.strains.is_empty() {
            return 0.0;
        }
        let of =
            |slot: usize| if self.strains[slot].is_yielding { f32::MAX } else { self.strains[slot].dent };
        first.map_or(0.0, of).max(of(second)).into()
    }

    /// Notes the overlap of a contact, m, and returns [what is left alone](Self::of).
    #[inline(always)]
    pub(crate) fn measure(&self, first: Option<usize>, second: usize, overlap: f64) -> f64 {
        let dent = self.of(first, second);
        if dent > 0.0 && overlap > 0.0 {
            for depth in first.into_iter().chain([second]).filter_map(|slot| self.depths.get(slot)) {
                depth.fetch_max((overlap as f32).to_bits(), Relaxed);
            }
        }
        dent
    }
}
