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
