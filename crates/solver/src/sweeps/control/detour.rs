//! A cold solve's detour through the relaxed model.
//!
//! Where nothing slides, both friction models have the same answer. The relaxed one is convex, so it can
//! take full momentum, and gets there ten times sooner. Where much slides, the detour is wasted.

use crate::FrictionModel;
use crate::stopping::StoppingRule;
use crate::tuning::sweeps::START;

/// Which model the sweeps of one solve use at present.
#[derive(Clone, Debug)]
pub(crate) struct Detour {
    /// The sweep after which Coulomb's law returns at the latest. Zero if no detour is to come.
    end: u32,
    model: FrictionModel,
}

impl Detour {
    /// For a solve in this model that may take `most_sweeps`. It is cold if it has no impulses to start from.
    pub(crate) fn new(model: FrictionModel, is_cold: bool, most_sweeps: u32) -> Self {
        let is_planned = model == FrictionModel::Coulomb && is_cold && most_sweeps > 4 * START;
        Self { end: if is_planned { most_sweeps - most_sweeps / 4 } else { 0 }, model }
    }

    pub(crate) fn model(&self) -> FrictionModel {
        self.model
    }

    /// Changes the model if the last sweep calls for it, and says whether it did. `is_met` tells whether
    /// that sweep passed the test.
    pub(crate) fn turn(&mut self, rule: &StoppingRule, is_met: bool) -> bool {
        match self.model {
            _ if self.end == 0 => return false,
            FrictionModel::Coulomb if rule.sweeps() == START && !is_met => {
                self.model = FrictionModel::Relaxed
            }
            FrictionModel::Relaxed if is_met || rule.sweeps() >= self.end => {
                (self.model, self.end) = (FrictionModel::Coulomb, 0);
            }
            _ => return false,
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SolverSettings;
    use crate::stopping::Activity;

    /// The sweeps, of 400, after which the model changes, if the test is met from this sweep on.
    fn turns(model: FrictionModel, is_cold: bool, met_from: u32) -> Vec<u32> {
        let mut rule = StoppingRule::new(&SolverSettings::default(), 1.0, Activity::default(), 1000);
        let mut detour = Detour::new(model, is_cold, 400);
        let turns = (1..=400).filter(|&sweep| {
            rule.record_rejected();
            detour.turn(&rule, sweep >= met_from)
        });
        let turns = turns.collect();
        assert_eq!(detour.model(), model);
        turns
    }

    #[test]
    fn a_slow_cold_solve_leaves_coulombs_law_once_and_comes_back_in_time() {
        assert_eq!(turns(FrictionModel::Coulomb, true, 90), [START, 90]);
        assert_eq!(turns(FrictionModel::Coulomb, true, u32::MAX), [START, 300]);
    }

    #[test]
    fn no_other_solve_does() {
        assert_eq!(turns(FrictionModel::Coulomb, true, START), [0; 0]);
        assert_eq!(turns(FrictionModel::Coulomb, false, u32::MAX), [0; 0]);
        assert_eq!(turns(FrictionModel::Relaxed, true, u32::MAX), [0; 0]);
    }
}
