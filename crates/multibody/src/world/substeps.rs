//! A step in which the mechanisms take several short ones.

use std::borrow::Cow;

use conestep_dynamics::cpu::CpuBackend;
use conestep_dynamics::model::Model;
use conestep_dynamics::report::timed;
use conestep_dynamics::step::{Attempt, Control, Stop};
use conestep_dynamics::walls::{Kinematic, Walls};

use super::{World, on_gpu};
use crate::{Interrupt, StepError, StepReport};

impl World {
    /// Has the backend take one step or part of a step, and then has the other take the short steps, if there are any.
    /// Adds what they did to the report, even if they stop.
    pub(super) fn step_bodies(&mut self, time: f64, report: &mut StepReport) -> Result<(), Stop> {
        let mut part = StepReport::default();
        let taken = self.step_part(time, report.halvings, &mut part);
        report.append(&part);
        taken
    }

    fn step_part(&mut self, time: f64, halvings: u32, report: &mut StepReport) -> Result<(), Stop> {
        let Self { model, backend, walls, kinematics, control, interrupt, warnings, .. } = self;
        let attempt = Attempt::new(control, interrupt, warnings, halvings);
        on_gpu!(&mut self.gpu, gpu => {
            gpu.step(backend, (model, walls), time, attempt, report)?;
            warnings.extend(gpu.has_become_crowded().then_some(crate::Warning::too_intricate_for_gpu(time)));
            return Ok(());
        });
        let Some(short) = self.short_steps.as_deref_mut() else {
            backend.step((model, walls), time, attempt, report)?;
            // Rank 0 may yet fail in its short steps.
            return if model.substeps > 1 { Ok(backend.agree(Ok(()))?) } else { Ok(()) };
        };
        backend.lend_joints(model, short);
        backend.step((model, walls), time, attempt, report)?;
        timed(&mut report.seconds.integration, || backend.hand_over(model, short));
        (report.max_joint_gap, report.added_link_inertia) = (0.0, 0.0);
        let taken = model.at_short_step(|model| {
            take_short_steps(short, (model, control.clone(), interrupt), (kinematics, walls), time, report)
        });
        timed(&mut report.seconds.integration, || backend.take_back(model, short));
        Ok(backend.agree(taken)?)
    }
}

/// They start from the long step's `control`, and have no say in the next one's.
fn take_short_steps(
    backend: &mut CpuBackend,
    (model, mut control, interrupt): (&Model, Control, &Interrupt),
    (kinematics, walls): (&[Kinematic], &Walls),
    start: f64,
    report: &mut StepReport,
) -> Result<(), StepError> {
    let (mut walls, mut moving) =
        (Cow::Borrowed(walls), kinematics.iter().any(Kinematic::is_driven).then(|| kinematics.to_vec()));
    timed(&mut report.seconds.collision, || backend.settle(model))?;
    for time in (0..model.substeps).map(|number| start + f64::from(number) * model.step) {
        if let Some(bodies) = &mut moving {
            walls = Cow::Owned(Walls::new(bodies, model.periodicity, time, model.step));
            for body in bodies {
                body.advance(&model.periodicity, time, model.step);
            }
            backend.forget_wall_distances();
        }
        let (mut short, mut warnings) = (StepReport::default(), Vec::new());
        if interrupt.is_raised() {
            return Err(StepError::interrupted(time));
        }
        let attempt = Attempt::new(&mut control, interrupt, &mut warnings, 0).short();
        if let Err(Stop::Fail(error)) = backend.step((model, &walls), time, attempt, &mut short) {
            return Err(error);
        }
        report.include(&short);
    }
    Ok(())
}
