//! Corrects the rows' biases for the motion that a solve has found, until the joints end the step shut.

use conestep_solver::Problem;
use rayon::prelude::*;

use super::mixing::{Mixing, Try};
use super::{JOINTS_PER_TASK, JointStates, Memory, Moment, Phase};
use crate::joints::laws::Row;
use crate::model::joints::{Joints, ListedJoint};

/// A row may end a step wrong by this angle, rad, or this share of its smaller body's radius.
const SHUT: f64 = 1e-7;
/// A joint that starts a step wrong by more is shut by a position-level solve, which adds no velocity.
const AJAR: f64 = 1e-3;
/// Plain corrections go on while each leaves at most this share of the error.
const BRISK: f64 = 0.5;
/// A search ends after so many corrections, or so many in a row that do not halve its least error.
const MAX_CORRECTIONS: u32 = 24;
const PATIENCE: u32 = 4;

/// How one mechanism's corrections are going.
#[derive(Clone, Debug, Default)]
pub(super) struct Search {
    corrections: u32,
    /// The least error so far. The rows' own laws hold the biases that left it.
    least: f64,
    stalls: u32,
    /// Once plain corrections have proved too slow.
    mixing: Option<Mixing>,
    has_ended: bool,
    /// Whether it ended with the mechanism drifted.
    pub(super) has_failed: bool,
}

/// Where a mechanism's next biases come from.
enum Choice {
    Same,
    Corrected,
    Best,
    /// From the mixing of these: the best try, if it is yet to be noted, and the last.
    Mixed(Vec<Try>),
}

impl Search {
    /// One that is over.
    pub(super) fn ended(has_failed: bool) -> Self {
        Self { has_ended: true, has_failed, ..Self::default() }
    }

    /// Takes the error of the last try. Also says whether that is the best.
    fn judge(&mut self, error: f64) -> (Choice, bool) {
        if self.has_ended || error <= SHUT {
            self.has_ended = true;
            return (Choice::Same, false);
        }
        let is_first = self.corrections == 0;
        let (is_best, is_brisk) = (is_first || error < self.least, is_first || error < BRISK * self.least);
        self.least = if is_best { error } else { self.least };
        (self.corrections, self.stalls) = (self.corrections + 1, if is_brisk { 0 } else { self.stalls + 1 });
        let choice = if self.stalls > PATIENCE || self.corrections > MAX_CORRECTIONS || error == f64::MAX {
            (self.has_ended, self.has_failed) = (true, self.least > AJAR);
            if is_best { Choice::Same } else { Choice::Best }
        } else if is_brisk && self.mixing.is_none() {
            Choice::Corrected
        } else {
            Choice::Mixed(vec![Try::default(); if self.mixing.is_none() { 2 } else { 1 }])
        };
        (choice, is_best)
    }
}

impl JointStates {
    pub(crate) fn begin_corrections(&mut self, joints: &Joints) {
        self.searches.clear();
        self.searches.resize(joints.mechanisms, Search::default());
    }

    /// Changes the biases to suit the last [look ahead](Self::look_ahead), which was with the nodes' velocities.
    /// Says whether the joints must be solved again.
    ///
    /// Each correction cuts the error by about the angle that the bodies turn in a step. Where that is too large,
    /// they are [mixed](super::mixing). Where that fails too, the best one is kept.
    pub(crate) fn correct(
        &mut self,
        joints: &Joints,
        problem: &mut Problem,
        Moment { step, .. }: Moment,
    ) -> bool {
        let (nodes, solved) = problem.resize_joints(joints.list.len());
        let each = (&mut self.rows, &*solved, &self.next, &self.memories, &joints.list).into_par_iter();
        let propose = each.with_min_len(JOINTS_PER_TASK).map(|(rows, solved, next, memory, link)| {
            let mut worst = 0.0f64;
            if memory.phase != Phase::Closed || self.searches[link.mechanism].has_ended {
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
                let unit = memory.unit(link, row);
                let error = if is_idle { 0.0 } else { (row.other_bias - given.bias()).abs() * step / unit };
                worst = if error <= worst { worst } else { error.min(f64::MAX) };
            }
            worst
        });
        let by_joint: Vec<f64> = propose.collect();
        let mut errors = vec![0.0f64; joints.mechanisms];
        joints
            .list
            .iter()
            .zip(by_joint)
            .for_each(|(link, it)| errors[link.mechanism] = errors[link.mechanism].max(it));
        let mut choices: Vec<_> =
            self.searches.iter_mut().zip(errors).map(|(it, error)| it.judge(error)).collect();
        if choices.iter().all(|choice| matches!(choice.0, Choice::Same)) {
            return false;
        }
        for (((rows, solved), link), memory) in
            self.rows.iter_mut().zip(&mut *solved).zip(&joints.list).zip(&self.memories)
        {
            let (choice, is_best) = &mut choices[link.mechanism];
            for (row, given) in rows.iter_mut().zip(solved.rows_mut()) {
                let biases = [row.law.bias(), given.bias(), row.other_bias];
                match choice {
                    Choice::Same => break,
                    Choice::Corrected => *given = given.with_bias(biases[2]),
                    Choice::Best => *given = given.with_bias(biases[0]),
                    Choice::Mixed(tries) => {
                        for (each, pair) in tries.iter_mut().rev().zip(biases.windows(2).rev()) {
                            each.given.push(pair[0] / memory.unit(link, row));
                            each.wanted.push(pair[1] / memory.unit(link, row));
                        }
                    }
                }
                row.law = row.law.with_bias(biases[usize::from(*is_best)]);
            }
        }
        let mix = |((choice, _), search): ((Choice, bool), &mut Search)| match choice {
            Choice::Mixed(tries) => {
                let mixing = search.mixing.get_or_insert_default();
                Some(tries.into_iter().fold(Vec::new(), |_, each| mixing.next(each)).into_iter())
            }
            _ => None,
        };
        let mut mixtures: Vec<_> = choices.into_iter().zip(&mut self.searches).map(mix).collect();
        for (((rows, solved), link), memory) in
            self.rows.iter().zip(solved).zip(&joints.list).zip(&self.memories)
        {
            let Some(mixture) = &mut mixtures[link.mechanism] else { continue };
            for ((row, given), bias) in rows.iter().zip(solved.rows_mut()).zip(mixture) {
                let bias = bias * memory.unit(link, row);
                *given = given.with_bias(if bias.is_finite() { bias } else { row.law.bias() });
            }
        }
        true
    }
}

impl Memory {
    /// Whether some of a joint's rows is too far off for its bias to shut it.
    pub(super) fn has_drifted(&self, link: &ListedJoint, rows: &[Row]) -> bool {
        rows.iter().any(|row| row.excess > AJAR * self.unit(link, row))
    }

    /// What a row's error is a share of: a radian, or the joint's size, m.
    pub(super) fn unit(&self, link: &ListedJoint, row: &Row) -> f64 {
        if row.measure.is_length(&link.joint.kind) { self.size } else { 1.0 }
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
