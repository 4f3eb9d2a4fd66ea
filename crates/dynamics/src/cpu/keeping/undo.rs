//! Takes a step back.
//!
//! Until it is accepted, most of a step changes only the nodes, and those are kept as they came into it. All else is
//! copied just before it is first changed, which in most steps is never. The neighbour list that a step starts by making
//! stays: taken again, the step would make the same.

use conestep_solver::MethodChoice;

use crate::ContactForce;
use crate::cpu::CpuBackend;
use crate::cpu::assembly::warm_start::WarmStarts;
use crate::cpu::bodies::{Bodies, Skin, Strain};
use crate::cpu::broad::verlet::VerletList;
use crate::cpu::jointed::Jointed;
use crate::cpu::ranks::Domain;
use crate::cpu::tracking::Tracker;

/// What a backend was at the start of a step.
#[derive(Debug)]
pub(crate) struct Mark {
    steps: u64,
    jointed: Jointed,
    /// By slot, from the first solve on.
    choices: Option<Vec<MethodChoice>>,
    gaps_hold: bool,
    /// Whether the nodes have been noted, and so may have changed.
    pub(crate) has_begun: bool,
    bodies: Option<(Bodies, VerletList, Domain)>,
    /// The parts of those that had changed before they were kept whole, if they ever were.
    list: Option<(Vec<Skin>, VerletList)>,
    strains: Option<(Vec<Strain>, bool)>,
    warm_starts: Option<WarmStarts>,
    sums: Option<(Tracker, Option<Vec<ContactForce>>)>,
    /// Where the bodies' impulses are stored, if the bodies themselves are not kept.
    saved_slots: Option<Vec<u32>>,
}

impl CpuBackend {
    /// Says that a step begins which may be [undone](Self::undo). If it `is_in_parts`, it may be after some are accepted.
    pub fn mark(&mut self, is_in_parts: bool) {
        self.mark = Some(Mark {
            steps: self.steps,
            jointed: self.jointed.without_scratch(),
            choices: None,
            gaps_hold: self.warm_starts.shaped.gaps_hold,
            has_begun: is_in_parts,
            bodies: None,
            warm_starts: None,
            sums: None,
            saved_slots: None,
            list: None,
            strains: None,
        });
        if is_in_parts {
            self.bodies.keep_before();
            self.preserve();
            self.preserve_sums();
        }
    }

    /// To be called before anything of the bodies but their nodes is changed.
    pub(crate) fn preserve(&mut self) {
        let has_ranks = self.team().size() > 1;
        let Some(mark) = self.mark.as_mut().filter(|mark| mark.bodies.is_none()) else { return };
        mark.bodies = Some((self.bodies.without_contacts(), self.verlet.clone(), self.domain.clone()));
        // Bodies that change ranks take their impulses along.
        if has_ranks && mark.warm_starts.is_none() {
            mark.warm_starts = Some(self.warm_starts.clone());
        }
    }

    /// The same if only the neighbour list and the skins are, which on several ranks brings in ghosts too.
    pub(crate) fn preserve_list(&mut self) {
        if self.team().size() > 1 {
            self.preserve();
        } else if let Some(mark) = self.mark.as_mut().filter(|mark| mark.bodies.is_none()) {
            mark.list.get_or_insert_with(|| (self.bodies.skins.clone(), self.verlet.clone()));
        }
    }

    /// The same if only the loads and the dents are.
    pub(crate) fn preserve_strains(&mut self) {
        if let Some(mark) = self.mark.as_mut().filter(|mark| mark.bodies.is_none() && mark.strains.is_none())
        {
            let mut strains = std::mem::take(&mut self.spare_strains);
            strains.clone_from(&self.bodies.strains);
            mark.strains = Some((strains, self.bodies.has_dents));
        }
    }

    /// To be called before each solve, which changes what `auto` remembers.
    pub(crate) fn preserve_choices(&mut self) {
        if let Some(mark) = self.mark.as_mut().filter(|mark| mark.choices.is_none() && mark.bodies.is_none())
        {
            mark.choices = Some(self.bodies.problem.choices().to_vec());
        }
    }

    /// To be called before the impulses and the tracked sums are changed, if the step may still be undone after that.
    pub(crate) fn preserve_sums(&mut self) {
        if let Some(mark) = self.mark.as_mut().filter(|mark| mark.sums.is_none()) {
            mark.sums = Some((self.tracker.clone(), self.network.clone()));
            mark.saved_slots = mark.bodies.is_none().then(|| self.bodies.saved_slots.clone());
            mark.warm_starts.get_or_insert_with(|| self.warm_starts.clone());
        }
    }

    /// Goes back to the mark. Every rank must.
    pub fn undo(&mut self) {
        let Some(mark) = self.mark.take() else { return };
        if let Some(kept) = mark.bodies {
            (self.bodies, self.verlet, self.domain) = kept;
        }
        if let Some(list) = mark.list {
            (self.bodies.skins, self.verlet) = list;
        }
        if let Some(strains) = mark.strains {
            (self.bodies.strains, self.bodies.has_dents) = strains;
        }
        if let Some(warm_starts) = mark.warm_starts {
            self.warm_starts = warm_starts;
        }
        if let Some(slots) = mark.saved_slots {
            self.bodies.saved_slots = slots;
        }
        if let Some(sums) = mark.sums {
            (self.tracker, self.network) = sums;
        }
        if mark.has_begun {
            self.bodies.problem.nodes_mut().copy_from_slice(&self.bodies.before);
        }
        if let Some(choices) = mark.choices {
            *self.bodies.problem.choices_mut() = choices;
        }
        (self.steps, self.warm_starts.shaped.gaps_hold) = (mark.steps, mark.gaps_hold);
        self.jointed = mark.jointed.with_scratch();
    }

    /// Ends the marked step, which counts as one however many parts it had.
    pub fn accept(&mut self) {
        if let Some(mark) = self.mark.take() {
            self.steps = mark.steps + 1;
            self.spare_strains = mark.strains.unwrap_or_default().0;
        }
    }

    /// Ends the marked step of a backend for short steps, each of which counts.
    pub fn forget_mark(&mut self) {
        self.mark = None;
    }

    /// Makes the last impulses those of a step so many times as long.
    pub fn lengthen(&mut self, factor: f64) {
        self.warm_starts.lengthen(factor as f32);
        self.jointed.states.lengthen(factor);
    }
}
