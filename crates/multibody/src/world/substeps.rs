//! A step in which the mechanisms take several short ones.

use std::borrow::Cow;

use super::{World, on_gpu};
use crate::cpu::CpuBackend;
use crate::kinematic::{Kinematic, Walls};
use crate::model::Model;
use crate::report::timed;
use crate::{StepError, StepReport};

impl World {
    /// Has the backend take one step, and then has the other take the short steps, if there are any.
    pub(super) fn step_bodies(&mut self, time: f64) -> Result<StepReport, StepError> {
        on_gpu!(&mut self.gpu, gpu => {
            let stepped = gpu.step(&mut self.backend, &self.model, &self.walls, time);
            self.warnings.extend(gpu.has_become_crowded().then_some(crate::Warning::TooIntricateForGpu { time }));
            return stepped;
        });
        let Self { model, backend, walls, kinematics, .. } = self;
        let Some(short) = self.short_steps.as_deref_mut() else {
            let report = backend.step(model, walls, time)?;
            // Rank 0 may yet fail in its short steps.
            return if model.substeps > 1 { backend.agree(Ok(report)) } else { Ok(report) };
        };
        backend.lend_joints(model, short);
        let mut report = backend.step(model, walls, time)?;
        timed(&mut report.seconds.integration, || backend.hand_over(model, short));
        report.max_joint_gap = 0.0;
        let taken = model
            .at_short_step(|model| take_short_steps(short, model, (kinematics, walls), time, &mut report));
        timed(&mut report.seconds.integration, || backend.take_back(model, short));
        backend.agree(taken).map(|()| report)
    }
}

fn take_short_steps(
    backend: &mut CpuBackend,
    model: &Model,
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
        report.include(&backend.step(model, &walls, time)?);
    }
    Ok(())
}
