//! The overlap that bodies have yielded to.
//!
//! A dent belongs to its body, and lets each of that body's contacts overlap by as much with nothing undoing it. It is
//! measured when contacts are next assembled, and never exceeds the body's deepest overlap, so it ends with the pinch.

use std::sync::atomic::AtomicU32;

use conestep_solver::tuning::{CRUSHED, LEAST_DENT};

use super::yielding::Yield;
use crate::BodyState;
use crate::cpu::CpuBackend;
use crate::cpu::bodies::{Bodies, Strain};
use crate::cpu::context::{Level, StepContext};
use crate::model::Model;
use crate::stored::StoredBody;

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
