//! Strikes a step's blows on the device, with the joints' answers from the host.

use super::host::HeldStep;
use super::step::Device;
use crate::StepError;
use crate::cpu::MAX_LOOKS;

impl Device<'_> {
    /// See [`Stages::strike`](crate::step::Stages::strike).
    pub(super) fn strike(&mut self, held: &mut HeldStep) -> Result<(), StepError> {
        held.blows.loose.clear();
        while self.cascade(held)? {}
        Ok(())
    }

    /// Says whether it must be done anew.
    fn cascade(&mut self, held: &mut HeldStep) -> Result<bool, StepError> {
        if held.take_back_blows() {
            self.engine.set_held(&held.held());
        }
        self.engine.begin_blows(held.network_mut().is_some());
        let mut mechanisms = None;
        for look in 0..MAX_LOOKS {
            let Some(round) = self.engine.find_blows()? else {
                // Turning may bring shapes together where their straight lines would not, and that is a blow too.
                if look == 0 && held.world().0.uses.shapes && self.add_missed(held)? {
                    continue;
                }
                break;
            };
            let mechanisms = match &mut mechanisms {
                Some(mechanisms) => mechanisms,
                none => {
                    let mechanisms = none.insert(held.mechanisms_for_blows(&self.detected.are_touched)?);
                    self.engine.hold_for_blows(mechanisms);
                    mechanisms
                }
            };
            let Some(pushes) = self.engine.strike(round, mechanisms)? else { return Ok(true) };
            if held.take_blows(mechanisms, &pushes)? {
                return Ok(true);
            }
            self.engine.set_held(&held.held());
            if !self.add_missed(held)? {
                break;
            }
        }
        Ok(false)
    }

    /// Adds the contacts that the bodies' mean motions call for, and says whether any of them matters.
    fn add_missed(&mut self, held: &HeldStep) -> Result<bool, StepError> {
        self.engine.set_held_solved(&held.held());
        // What this finds counts as known from now on, so it is added even if none of it matters.
        let matters = self.engine.misses_contacts(false)?;
        self.detected = self.engine.add_missed()?;
        self.limits.iter().for_each(|limits| self.engine.limit(limits));
        Ok(matters)
    }
}
