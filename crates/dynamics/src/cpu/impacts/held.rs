//! The paths of the bodies that joints hold. A blow on one bends those of its whole mechanism.

use std::collections::{BTreeMap, BTreeSet};

use conestep_math::DVec3;
use conestep_solver::{JointResponse, SolverError};

use super::blow::{Coupling, Pair, added};
use super::linkage::Linkage;
use super::paths::Paths;
use crate::cpu::bodies::Bodies;
use crate::model::Model;

/// A mechanism of up to so many joints passes a blow on through any of its bodies. A larger one does so only through
/// those that are struck, since the cost grows with their square.
const FEW_JOINTS: usize = 24;

#[derive(Debug, Default)]
pub(super) struct Held {
    /// From when a blow first reaches a joint.
    pub(super) linkage: Option<Linkage>,
    pub(super) loose: BTreeSet<[usize; 2]>,
    /// The slots whose answers are known. Each that has a mechanism has its number, and its own place there.
    chosen: BTreeMap<usize, Option<[usize; 2]>>,
    mechanisms: Vec<(Vec<usize>, JointResponse)>,
    /// By slot, the sum of the blows' impulses, and that of each times its time.
    pushes: BTreeMap<usize, [Pair; 2]>,
}

impl Held {
    /// Forgets the blows, but not which rows are loose.
    pub(super) fn clear(&mut self) {
        *self = Self { loose: std::mem::take(&mut self.loose), ..Self::default() };
    }

    #[inline]
    pub(super) fn place_of(&self, slot: usize) -> Option<[usize; 2]> {
        if self.chosen.is_empty() { None } else { *self.chosen.get(&slot)? }
    }

    /// The slots that move with a body, itself among them, if it is in a mechanism.
    #[inline]
    pub(super) fn fellows(&self, slot: usize) -> Option<&[usize]> {
        self.place_of(slot).map(|[mechanism, _]| &self.mechanisms[mechanism].0[..])
    }

    /// Sees to it that the answers of these bodies are known, if joints hold them. Returns the slots that it has taken
    /// on for that, whose paths may have changed.
    pub(super) fn choose(
        &mut self,
        (model, bodies): (&Model, &Bodies),
        mut slots: impl Iterator<Item = usize>,
        paths: &mut Paths,
    ) -> Result<Vec<usize>, SolverError> {
        if model.joints.list.is_empty()
            || !slots.any(|slot| model.is_held(bodies.groups[slot]) && !self.chosen.contains_key(&slot))
        {
            return Ok(Vec::new());
        }
        let links = &model.joints.list;
        let slots_of =
            |link: usize| links[link].bodies.into_iter().filter_map(|body| bodies.slot_of_named(body?));
        // For each mechanism: its joints, and whether a blow has come near it.
        let mut counts = vec![(0, false); model.joints.mechanisms];
        for (index, link) in links.iter().enumerate() {
            counts[link.mechanism].0 += 1;
            counts[link.mechanism].1 |=
                slots_of(index).any(|slot| paths.find(slot).is_some_and(|it| paths.list[it].is_awake));
        }
        let mut added = Vec::new();
        for (index, link) in links.iter().enumerate().filter(|it| counts[it.1.mechanism].1) {
            let is_wanted = |&slot: &usize| {
                counts[link.mechanism].0 <= FEW_JOINTS
                    || paths.find(slot).is_some_and(|it| paths.list[it].is_awake)
            };
            added.extend(
                slots_of(index).filter(is_wanted).filter(|&slot| self.chosen.insert(slot, None).is_none()),
            );
        }
        let linkage = match &mut self.linkage {
            Some(linkage) => linkage,
            none => none.insert(Linkage::new(model, bodies, &self.loose)?),
        };
        self.mechanisms = linkage.responses(|slot| self.chosen.contains_key(&slot))?;
        for (number, (slots, _)) in self.mechanisms.iter().enumerate() {
            self.chosen.extend(slots.iter().enumerate().map(|(place, &slot)| (slot, Some([number, place]))));
        }
        self.bend_all(bodies, paths)?;
        Ok(added)
    }

    /// How the body in one slot moves for impulses on another's, if the two are in one mechanism.
    pub(super) fn coupling(&self, from: usize, to: usize) -> Option<Coupling> {
        let ([mechanism, column], [other, row]) = (self.place_of(from)?, self.place_of(to)?);
        let (slots, response) = &self.mechanisms[mechanism];
        let answer = |unit: usize| {
            let entries = &response.matrix()[(6 * column + unit) * 6 * slots.len() + 6 * row..];
            [DVec3::from_slice(entries), DVec3::from_slice(&entries[3..])]
        };
        (mechanism == other).then(|| Coupling { from, to, answers: std::array::from_fn(answer) })
    }

    /// Notes an impulse on a body, if joints hold it.
    #[inline]
    pub(super) fn note(&mut self, slot: usize, push: Pair, time: f64) {
        if !self.chosen.is_empty() && self.chosen.contains_key(&slot) {
            let [whole, late] = self.pushes.entry(slot).or_default();
            (*whole, *late) = (added(*whole, push, 1.0), added(*late, push, time));
        }
    }

    /// Gives every held body the path that the blows so far call for.
    pub(super) fn bend_all(&mut self, bodies: &Bodies, paths: &mut Paths) -> Result<(), SolverError> {
        let Some(linkage) = self.linkage.as_mut().filter(|_| !self.pushes.is_empty()) else { return Ok(()) };
        let mut answer =
            |part: usize| linkage.answer(self.pushes.iter().map(|(&slot, sums)| (slot, sums[part])));
        // The whole comes last, so that the linkage is left with its impulses.
        let (lates, gains) = (answer(1)?, answer(0)?);
        for ((&slot, gain), late) in linkage.slots().iter().zip(gains).zip(lates) {
            if gain != [DVec3::ZERO; 2] || late != [DVec3::ZERO; 2] {
                let place = paths.open(bodies, slot);
                (paths.list[place].gain, paths.list[place].late) = (gain, late);
            }
        }
        Ok(())
    }
}
