//! The overlap that bodies have yielded to.
//!
//! A dent belongs to its body, and lets each of that body's contacts overlap by as much with nothing undoing it. It is
//! measured when contacts are next assembled, and never exceeds the body's deepest overlap, so it ends with the pinch.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use conestep_solver::tuning::{CRUSHED, LEAST_DENT};

use super::yielding::Yield;
use crate::BodyState;
use crate::cpu::CpuBackend;
use crate::cpu::bodies::{Bodies, Strain};
use crate::cpu::contacts::builder::{Level, StepContext};
use crate::model::Model;
use crate::stored::StoredBody;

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

impl Bodies {
    /// Collective. Takes what an assembly has measured, if it has.
    pub(crate) fn take_dents(&mut self, context: StepContext, depths: Vec<AtomicU32>) {
        if !self.has_dents || context.level == Level::Position {
            return;
        }
        let mut depths: Vec<f32> = depths.into_iter().map(|bits| f32::from_bits(bits.into_inner())).collect();
        self.share_greatest(&mut depths);
        let mut has_dents = false;
        for (slot, depth) in depths.into_iter().enumerate() {
            let Strain { dent, is_yielding, .. } = self.strains[slot];
            if is_yielding || dent > 0.0 {
                let dent = if is_yielding { depth } else { dent.min(depth) };
                let is_open = f64::from(dent) > LEAST_DENT * self.size(context.model, slot);
                (self.strains[slot].dent, self.strains[slot].is_yielding) =
                    (if is_open { dent } else { 0.0 }, false);
                has_dents |= is_open;
            }
        }
        self.has_dents = self.halo.team().any(has_dents);
    }

    /// Collective. Marks the bodies that yield in this step, and those that it crushes. Returns the ids of those that
    /// yield for the first time, on all ranks.
    pub(crate) fn mark_yields(&mut self, model: &Model, yields: &[Yield]) -> Vec<u64> {
        // Negative for a body that does not yield.
        let mut travels = vec![-1.0f32; self.len()];
        yields.iter().for_each(|it| travels[it.slot] = travels[it.slot].max(it.travel.max(0.0) as f32));
        self.share_greatest(&mut travels);
        let mut fresh = Vec::new();
        for (slot, travel) in travels.into_iter().enumerate().filter(|it| it.1 >= 0.0) {
            let (deepest, is_own) = (CRUSHED * self.thickness(model, slot), slot < self.own());
            let strain = &mut self.strains[slot];
            if !std::mem::replace(&mut strain.has_yielded, true) && is_own {
                fresh.push(self.ids[slot]);
            }
            strain.is_yielding = true;
            strain.is_crushed |= f64::from(strain.dent + travel) > deepest;
        }
        self.has_dents = true;
        self.halo.team().gather(fresh).concat()
    }
}

impl CpuBackend {
    /// Collective. Removes the bodies that are crushed. Returns them, from all ranks, in order of id.
    pub fn take_crushed(&mut self, model: &Model) -> Vec<BodyState> {
        if !self.bodies.has_dents {
            return Vec::new();
        }
        let slots: Vec<usize> =
            (0..self.bodies.own()).filter(|&slot| self.bodies.strains[slot].is_crushed).collect();
        let own: Vec<StoredBody> = slots.iter().map(|&slot| self.bodies.body(slot).into()).collect();
        let mut crushed = self.team().gather(own).concat();
        crushed.sort_by_key(StoredBody::id);
        if !slots.is_empty() {
            self.retire_ghosts();
            self.remove(&slots);
        }
        crushed.into_iter().map(|body| body.into_body().state(model)).collect()
    }
}
