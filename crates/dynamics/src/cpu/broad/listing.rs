//! Decides when the neighbour list is made anew. On several ranks all do so together, and that is when bodies change
//! ranks and ghosts are renewed.

use super::verlet::{LEAST_MARGIN, set_margins, set_reaches};
use crate::StepError;
use crate::cpu::CpuBackend;
use crate::cpu::context::{Level, StepContext};
use crate::model::Model;

impl CpuBackend {
    /// If bodies came or went, makes a list that will serve the coming step.
    pub fn settle(&mut self, model: &Model) -> Result<(), StepError> {
        if !self.team().any(!self.verlet.is_valid()) {
            return Ok(());
        }
        let drift = self.common_velocity(model, None) * model.step;
        set_margins(&mut self.bodies, model, drift, LEAST_MARGIN, model.fall());
        self.relist(model, true)
    }

    /// Gives each body the margin for its present velocity, and sees to it that the list covers the
    /// margins. Slots may change, except at position level, where velocities are set aside by slot.
    pub(crate) fn prepare(&mut self, context: StepContext) -> Result<(), StepError> {
        let outreaches =
            set_margins(&mut self.bodies, context.model, context.drift, context.least_margin, 0.0);
        if self.team().any(outreaches) {
            self.relist(context.model, context.level == Level::Velocity)?;
        }
        self.bodies.find_streams(context);
        Ok(())
    }

    /// Makes a list that covers the margins. Unless bodies `may_move`, slots stay as they are, though ghosts may be added.
    pub(crate) fn relist(&mut self, model: &Model, may_move: bool) -> Result<(), StepError> {
        if self.team().size() == 1 && self.verlet.patch(&mut self.bodies, model)? {
            return Ok(());
        }
        let mut starts = Vec::new();
        if may_move {
            starts = self.migrate(model);
            self.verlet.sort(&mut self.bodies);
        }
        set_reaches(&mut self.bodies);
        self.borrow_ghosts(model);
        self.adopt(model, starts);
        let listed = self.verlet.rebuild(&self.bodies, model);
        self.agree(listed.map_err(StepError::from))
    }
}
