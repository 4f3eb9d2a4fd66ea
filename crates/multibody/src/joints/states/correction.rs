//! Corrects the rows' biases for the motion that a solve has found, until the joints end the step shut.

use conestep_solver::Problem;
use rayon::prelude::*;

use super::{JOINTS_PER_TASK, JointStates, Moment, Phase};
use crate::joints::Joints;
use crate::joints::laws::{Role, Row};

/// A row may end a step wrong by this angle, rad, or this share of its smaller body's radius.
const SHUT: f64 = 1e-7;
/// A joint that starts a step wrong by more is shut by a position-level solve, which adds no velocity.
const AJAR: f64 = 1e-3;

impl JointStates {
    pub(crate) fn begin_corrections(&mut self, joints: &Joints) {
        self.errors.clear();
        self.errors.resize(joints.mechanisms, f64::INFINITY);
    }

    /// Changes the biases to suit the last [look ahead](Self::look_ahead), which was with the nodes' velocities.
    /// Says whether the joints must be solved again.
    ///
    /// Each correction cuts the error by about the angle that the bodies turn in a step. Where that is too large for
    /// it to gain, the last one is taken back.
    pub(crate) fn correct(
        &mut self,
        joints: &Joints,
        problem: &mut Problem,
        Moment { step, .. }: Moment,
    ) -> bool {
        let (nodes, solved) = problem.resize_joints(joints.links.len());
        let each = (&mut self.rows, &*solved, &self.next, &self.memories, &joints.links).into_par_iter();
        let propose = each.with_min_len(JOINTS_PER_TASK).map(|(rows, solved, next, memory, link)| {
            let mut worst = 0.0f64;
            if memory.phase != Phase::Closed || self.errors[link.mechanism] == 0.0 {
                return worst;
            }
            for ((number, row), given) in rows.iter_mut().enumerate().zip(solved.rows()) {
                let speeds = solved.terms(number).map(|(node, [linear, angular])| {
                    linear.dot(nodes[node].velocity()) + angular.dot(nodes[node].angular_velocity())
                });
                let speed = row.measure.speed(row.value, next, step);
                row.other_bias = row.offset + (speed - speeds.sum::<f64>());
                // A row at a bound is right while its speed still drives it there.
                let is_idle = given.is_saturated() && row.is_held(given.impulse(), speed);
                let unit = if row.measure.is_length(&link.joint.kind) { memory.size } else { 1.0 };
                let error = if is_idle { 0.0 } else { (row.other_bias - given.bias()).abs() * step / unit };
                worst = if error <= worst { worst } else { error.min(f64::MAX) };
            }
            worst
        });
        let by_joint: Vec<f64> = propose.collect();
        let mut errors = vec![0.0f64; joints.mechanisms];
        joints
            .links
            .iter()
            .zip(by_joint)
            .for_each(|(link, it)| errors[link.mechanism] = errors[link.mechanism].max(it));
        if errors.iter().all(|&error| error <= SHUT) {
            return false;
        }
        for ((rows, solved), link) in self.rows.iter_mut().zip(solved).zip(&joints.links) {
            let (error, before) = (errors[link.mechanism], self.errors[link.mechanism]);
            for (row, given) in rows.iter_mut().zip(solved.rows_mut()).filter(|_| error > SHUT) {
                let bias = if error < before.min(f64::MAX) { row.other_bias } else { row.law.bias() };
                row.law = row.law.with_bias(given.bias());
                *given = given.with_bias(bias);
            }
        }
        for (before, error) in self.errors.iter_mut().zip(errors) {
            *before = if error > SHUT && error < *before { error } else { 0.0 };
        }
        true
    }

    /// Whether some rigid row of the present solve is too far off for its bias to shut it.
    pub(crate) fn is_ajar(&self, joints: &Joints) -> bool {
        let mut each = self.rows.iter().zip(&self.memories).zip(&joints.links);
        each.any(|((rows, memory), link)| {
            let unit = |row: &Row| if row.measure.is_length(&link.joint.kind) { memory.size } else { 1.0 };
            rows.iter().any(|row| row.role == Role::Rigid && row.value.abs() > AJAR * unit(row))
        })
    }
}

impl Row {
    /// Whether an impulse at a bound would stay there, if the measure had this speed.
    fn is_held(&self, impulse: f64, speed: f64) -> bool {
        let [least, greatest] = self.law.bounds();
        let velocity = speed + self.offset + self.law.compliance() * impulse;
        (impulse <= least && velocity >= 0.0) || (impulse >= greatest && velocity <= 0.0)
    }
}
