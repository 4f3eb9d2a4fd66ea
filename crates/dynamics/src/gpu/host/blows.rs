//! The host's half of the blows that a GPU strikes on bodies that joints hold.

use std::collections::BTreeSet;

use conestep_gpu::engine::{Mechanism, Pushes};
use conestep_math::DVec3;

use super::{HeldStep, free_answers};
use crate::StepError;
use crate::cpu::impacts::{Linkage, moved};

/// Up to so many held bodies all answer blows. Of more, only those do that have contacts when the step starts.
const FEW_BODIES: usize = 32;

#[derive(Default)]
pub(crate) struct HeldBlows {
    linkage: Option<Linkage>,
    pub(crate) loose: BTreeSet<[usize; 2]>,
    /// Each struck slot, with the early part that its free motion has, and the late part.
    parts: Vec<(usize, [[DVec3; 2]; 2])>,
}

impl HeldStep<'_> {
    /// Gives the bodies their free motions without blows. Says whether there had been any.
    pub(crate) fn take_back_blows(&mut self) -> bool {
        let parts = std::mem::take(&mut self.blows.parts);
        parts.iter().for_each(|&(slot, [early, _])| self.free[slot] = moved(&self.free[slot], early, -1.0));
        self.host.bodies.problem.nodes_mut().clone_from(&self.free);
        !parts.is_empty()
    }

    pub(crate) fn mechanisms_for_blows(&mut self, are_touched: &[bool]) -> Result<Vec<Mechanism>, StepError> {
        let (problem, mut left) = (&self.host.bodies.problem, are_touched.to_vec());
        if left.len() <= FEW_BODIES {
            left.fill(true);
        }
        if !left.contains(&true) {
            return Ok(Vec::new());
        }
        let responses = self
            .blows
            .linkage
            .insert(Linkage::new(self.context.model, &self.host.bodies, &self.blows.loose)?)
            .responses(|slot| left[slot])?;
        responses.iter().flat_map(|it| &it.0).for_each(|&slot| left[slot] = false);
        let alone = (0..left.len()).filter(|&slot| left[slot]).filter_map(|slot| {
            Some((vec![slot], free_answers(&problem.nodes()[slot], problem.inverse_inertia(slot)?)))
        });
        let all =
            responses.into_iter().map(|(slots, response)| (slots, response.matrix().to_vec())).chain(alone);
        Ok(all
            .map(|(bodies, answers)| Mechanism { motions: vec![0.0; 6 * bodies.len()], bodies, answers })
            .collect())
    }

    /// Takes all the step's blows so far, on the bodies of these mechanisms. If a joint gives way it says so, and they must
    /// be struck anew.
    pub(crate) fn take_blows(
        &mut self,
        mechanisms: &[Mechanism],
        pushes: &[Pushes],
    ) -> Result<bool, StepError> {
        self.take_back_blows();
        let (model, HeldBlows { linkage, loose, parts }) = (self.context.model, &mut self.blows);
        let Some(linkage) = linkage.as_mut().filter(|_| pushes.iter().any(|it| *it != Pushes::default()))
        else {
            return Ok(false);
        };
        let each = || mechanisms.iter().flat_map(|mechanism| &mechanism.bodies).zip(pushes);
        let mut answer = |part: usize| linkage.answer(each().map(|(&slot, pushes)| (slot, pushes[part])));
        let (lates, gains) = (answer(1)?, answer(0)?);
        if linkage.gives_way((model, &mut self.host.jointed.states), &mut self.host.bodies.problem, loose) {
            return Ok(true);
        }
        for ((&slot, gain), late) in linkage.slots().iter().zip(gains).zip(lates) {
            let early = [gain[0] - late[0], gain[1] - late[1]];
            self.free[slot] = moved(&self.free[slot], early, 1.0);
            parts.push((slot, [early, late]));
        }
        self.host.bodies.problem.nodes_mut().clone_from(&self.free);
        Ok(false)
    }

    /// After the solve, adds the late parts to the nodes, and the blows' impulses to the joints. Says whether there are any.
    pub(crate) fn rebound(&mut self) -> bool {
        let Some(linkage) = self.blows.linkage.as_ref().filter(|_| !self.blows.parts.is_empty()) else {
            return false;
        };
        let problem = &mut self.host.bodies.problem;
        let moving = self.arriving.insert(problem.nodes().to_vec());
        self.blows
            .parts
            .iter()
            .for_each(|&(slot, [_, late])| problem.nodes_mut()[slot] = moved(&moving[slot], late, 1.0));
        linkage.load(problem, 1.0);
        true
    }
}
