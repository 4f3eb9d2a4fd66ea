//! When joints close, let go and break.

use conestep_math::DVec3;
use conestep_solver::Problem;

use super::{JointStates, Phase, geared_sum, impulses_of};
use crate::joints::gauge::Gauge;
use crate::joints::measure::Measure;
use crate::joints::stance::Mounts;
use crate::model::Model;
use crate::model::joints::Joints;
use crate::walls::Mover;

/// Joints of one mechanism that are overloaded alike, to this share, break together.
const ALIKE: f64 = 1e-6;

impl JointStates {
    /// Closes the joints whose time has come and whose bodies are there, and opens those that are done. Each held body
    /// has a mover, and its bounding radius if it is present. Returns each joint that changed, and whether it closed.
    pub(crate) fn attend(
        &mut self,
        model: &Model,
        movers: &[Mover],
        radii: &[Option<f64>],
        time: f64,
    ) -> Vec<(usize, bool)> {
        let (joints, mut changes) = (&model.joints, Vec::new());
        for (index, link) in joints.list.iter().enumerate() {
            let is_wanted = model.has_come(link.joint.from, time)
                && !link.joint.until.is_some_and(|until| model.has_come(until, time))
                && link.movers.iter().all(|&mover| radii[mover].is_some())
                && link.geared.iter().all(|&(part, _)| self.memories[part].phase == Phase::Closed);
            let phase = match (self.memories[index].phase, is_wanted) {
                (Phase::Waiting, true) => Phase::Closed,
                (Phase::Closed, false) => Phase::Released,
                (Phase::Breaking, _) => Phase::Broken,
                _ => continue,
            };
            self.memories[index].phase = phase;
            changes.push((index, phase == Phase::Closed));
            if phase == Phase::Closed {
                self.close(model, index, movers, time);
                let sizes = link.movers.iter().filter_map(|&mover| radii[mover]);
                let of_parts = link.geared.iter().map(|&(part, _)| self.memories[part].size);
                self.memories[index].size = sizes.chain(of_parts).fold(f64::INFINITY, f64::min);
            }
        }
        changes
    }

    fn close(&mut self, model: &Model, index: usize, movers: &[Mover], time: f64) {
        let (joints, memory) = (&model.joints, &mut self.memories[index]);
        let link = &joints.list[index];
        if link.geared.is_empty() {
            let center = |body: Option<usize>| Some(model.template(body? as u32)?.center);
            let ends = (
                link.movers.map(|mover| &movers[mover]),
                link.bodies.map(|it| center(it).unwrap_or_default()),
            );
            (memory.mounts, self.now[index]) = Mounts::new(link, ends, &model.periodicity, time);
        } else {
            memory.mounts.length = geared_sum(link, &self.now);
        }
        let gauge = Gauge { joints, stances: &self.now, movers };
        for number in 0..link.joint.kind.freedoms() {
            memory.speeds[number] = gauge.speed(index, Measure::Travel(number));
        }
        memory.drift =
            [DVec3::from_array(DVec3::AXES.map(|axis| gauge.speed(index, Measure::Offset(axis)))); 2];
    }

    /// Breaks the most overloaded joints of each mechanism, and says whether there were any. The others may be
    /// relieved by that, or get its load, so the problem must then be solved again.
    pub(crate) fn break_overloaded(&mut self, joints: &Joints, problem: &mut Problem, step: f64) -> bool {
        let overload = |&index: &usize| {
            let link = &joints.list[index];
            let total = impulses_of(link, &self.rows[index], &problem.joints()[index], &self.now[index]);
            let torque =
                if link.geared.is_empty() { total.wrench.torque.length() } else { total.efforts[0].abs() };
            let share = (total.wrench.force.length() / link.joint.strength[0])
                .max(torque / link.joint.strength[1])
                / step;
            (share > 1.0 && self.memories[index].phase == Phase::Closed).then_some((index, share))
        };
        let overloaded: Vec<(usize, f64)> = joints.breakable.iter().filter_map(overload).collect();
        let mut worst = vec![0.0f64; if overloaded.is_empty() { 0 } else { joints.mechanisms }];
        let mechanism = |index: usize| joints.list[index].mechanism;
        overloaded
            .iter()
            .for_each(|&(index, share)| worst[mechanism(index)] = worst[mechanism(index)].max(share));
        for &(index, _) in
            overloaded.iter().filter(|&&(index, share)| share >= (1.0 - ALIKE) * worst[mechanism(index)])
        {
            self.memories[index].phase = Phase::Breaking;
            problem.joints_mut()[index]
                .rows_mut()
                .iter_mut()
                .for_each(|row| *row = row.with_bounds(0.0, 0.0));
        }
        !overloaded.is_empty()
    }

    /// Whether a joint has closed, and has not been let go of.
    pub(crate) fn holds(&self, index: usize) -> bool {
        matches!(self.memories[index].phase, Phase::Closed | Phase::Breaking)
    }

    /// Whether some joint has broken since the last [attendance](Self::attend).
    pub(crate) fn has_breaking(&self, joints: &Joints) -> bool {
        joints.breakable.iter().any(|&index| self.memories[index].phase == Phase::Breaking)
    }
}
