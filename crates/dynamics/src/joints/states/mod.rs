//! The state of all joints, and its way through one step.

mod closing;
mod correction;
mod expecting;
mod loads;
mod mixing;
mod retreat;
mod saving;

use conestep_collision::Periodicity;
use conestep_math::DVec3;
use conestep_solver::{Joint as SolverJoint, Problem};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::gauge::{Ends, Gauge};
use super::laws::{Lawgiver, Role, Row};
use super::measure::Measure;
use super::stance::{Mounts, Stance};
use super::{JointReaction, JointState};
use crate::Wrench;
use crate::account::Account;
use crate::model::joints::{Goal, Joints, ListedJoint};
use crate::walls::Mover;
use correction::Search;

/// The least number of joints that is worth handing to another thread.
const JOINTS_PER_TASK: usize = 64;

/// The solve that rows are made for.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    /// At the start of the step, and its length, s.
    pub(crate) time: f64,
    pub(crate) step: f64,
    /// Whether it only moves bodies, with no time passing.
    pub(crate) is_positional: bool,
}

impl Moment {
    /// When signals are read, which follows a ramp exactly.
    pub(super) fn middle(&self) -> f64 {
        self.time + 0.5 * self.step
    }

    fn end(&self) -> f64 {
        if self.is_positional { self.time } else { self.time + self.step }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Phase {
    #[default]
    Waiting,
    Closed,
    /// It has broken in the present step, whose problem still has its rows.
    Breaking,
    Broken,
    Released,
}

/// What one joint carries from step to step. Checkpoints store it as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Memory {
    phase: Phase,
    pub(super) mounts: Mounts,
    /// The bounding radius of its smaller free body, m.
    pub(super) size: f64,
    /// Of the coordinates, in the last step.
    pub(super) speeds: [f64; 2],
    /// The second anchor's velocity against the first's in the last step, and a running mean of that, m/s.
    pub(super) drift: [DVec3; 2],
    /// The last step's impulse on the second body, N·s, and the angular one about its anchor, N·m·s.
    pub(super) push: [DVec3; 2],
    /// Whether each coordinate's motor was at its limit, and the time that it allows for catching up, s.
    pub(super) is_straining: [bool; 2],
    pub(super) catching_up: [f64; 2],
    /// The last step's impulse in each row.
    impulses: Vec<f64>,
    /// One for each [`Account`]. The caller's is stored apart.
    results_sum: ReactionSum,
    #[serde(skip)]
    callers_sum: ReactionSum,
}

/// A joint's impulses since its reaction was last taken, and the time of that, s.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ReactionSum {
    #[serde(with = "saving::StoredReaction")]
    impulses: JointReaction,
    since: f64,
}

#[derive(Clone, Debug, Default)]
pub struct JointStates {
    memories: Vec<Memory>,
    /// At the start of the step, and where the velocities that were last tried lead.
    now: Vec<Stance>,
    next: Vec<Stance>,
    /// Each joint's rows in the present solve.
    rows: Vec<Vec<Row>>,
    /// For each mechanism, its corrections, and how many position-level solves in a row have failed to shut it.
    searches: Vec<Search>,
    failures: Vec<u32>,
}

impl JointStates {
    pub(crate) fn new(joints: &Joints) -> Self {
        let count = joints.list.len();
        Self {
            memories: vec![Memory::default(); count],
            now: vec![Stance::default(); count],
            next: vec![Stance::default(); count],
            rows: vec![Vec::new(); count],
            searches: Vec::new(),
            failures: vec![0; joints.mechanisms],
        }
    }

    /// A copy of what lasts from step to step. It needs [its scratch](Self::with_scratch) to take one.
    pub(crate) fn without_scratch(&self) -> Self {
        let searches = self.searches.iter().map(|search| Search::ended(search.has_failed)).collect();
        let (memories, now, failures) = (self.memories.clone(), self.now.clone(), self.failures.clone());
        Self { memories, now, next: Vec::new(), rows: Vec::new(), searches, failures }
    }

    pub(crate) fn with_scratch(self) -> Self {
        Self { next: self.now.clone(), rows: vec![Vec::new(); self.now.len()], ..self }
    }

    /// Finds how the joints would stand among bodies that have taken the step.
    pub(crate) fn look_ahead(
        &mut self,
        joints: &Joints,
        moved: &[Mover],
        periodicity: &Periodicity,
        moment: Moment,
    ) {
        let each = (&mut self.next, &self.now, &self.memories, &joints.list).into_par_iter();
        each.with_min_len(JOINTS_PER_TASK).for_each(|(next, now, memory, link)| {
            *next = if memory.phase == Phase::Closed && link.geared.is_empty() {
                let movers = link.movers.map(|mover| &moved[mover]);
                memory.mounts.stance(link, movers, periodicity, (moment.end(), moment.step), now)
            } else {
                *now
            };
        });
        for &gear in joints.gears.iter().filter(|&&gear| self.memories[gear].phase == Phase::Closed) {
            self.next[gear].travels[0] =
                geared_sum(&joints.list[gear], &self.next) - self.memories[gear].mounts.length;
        }
    }

    /// Gives the problem the rows of the closed joints. The last [look ahead](Self::look_ahead) was with these movers.
    /// Says whether some joint is drifted.
    pub(crate) fn assemble(
        &mut self,
        joints: &Joints,
        movers: &[Mover],
        moment: Moment,
        problem: &mut Problem,
    ) -> bool {
        let gauge = Gauge { joints, stances: &self.now, movers };
        let (nodes, solver_joints) = problem.resize_joints(joints.list.len());
        let each = (solver_joints, &mut self.rows, &self.memories, &self.next).into_par_iter().enumerate();
        let are_ajar = each.with_min_len(JOINTS_PER_TASK).map_init(
            Ends::default,
            |ends, (index, (joint, rows, memory, next))| {
                rows.clear();
                if memory.phase != Phase::Closed {
                    joint.reset(&[]);
                    return false;
                }
                Lawgiver { gauge, nodes, moment, index, memory, rows }.give();
                gauge.find_ends(index, ends);
                joint.reset(ends.nodes());
                let is_warm = !moment.is_positional && memory.impulses.len() == rows.len();
                for (number, row) in rows.iter_mut().enumerate() {
                    let (terms, linear) = gauge.node_terms(index, row.measure, ends);
                    row.law = row
                        .law
                        .with_bias(row.offset + (row.measure.speed(row.value, next, moment.step) - linear));
                    joint.push(
                        if is_warm { row.law.with_impulse(memory.impulses[number]) } else { row.law },
                        terms,
                    );
                }
                memory.has_drifted(&joints.list[index], rows)
            },
        );
        are_ajar.reduce(|| false, |a, b| a | b)
    }

    /// Takes the stances that were last looked ahead to, and the problem's impulses. Returns the widest gap, m.
    pub(crate) fn finish(&mut self, joints: &Joints, problem: &Problem, moment: Moment) -> f64 {
        let stances = (&self.now, &self.next);
        let each = (&mut self.memories, &self.rows, problem.joints(), &joints.list, stances).into_par_iter();
        let finish =
            |(memory, rows, solved, link, (now, next)): (&mut Memory, &Vec<Row>, _, _, (_, &Stance))| {
                if memory.phase != Phase::Closed {
                    memory.push = [DVec3::ZERO; 2];
                    return 0.0;
                } else if !moment.is_positional {
                    memory.remember(link, rows, solved, [now, next], moment);
                }
                next.gap(link)
            };
        let widest = each.with_min_len(JOINTS_PER_TASK).map(finish).reduce(|| 0.0, f64::max);
        self.count_failures(moment);
        self.take_stances();
        widest
    }

    /// Makes the stances that were last looked ahead to the present ones.
    pub(crate) fn take_stances(&mut self) {
        std::mem::swap(&mut self.now, &mut self.next);
    }

    /// What a joint's last impulse adds to the stiffness of one side against turning about each of these axes, times
    /// the step: N·m·s/rad. It bounds the true matrix, and is exact for a pull along one of the axes.
    pub(crate) fn turning_stiffness(&self, index: usize, side: usize, axes: conestep_math::DQuat) -> DVec3 {
        let (stance, [impulse, angular]) = (&self.now[index], self.memories[index].push);
        let [lever, impulse] = [stance.levers[side], impulse].map(|vector| axes.conjugate() * vector);
        let whole = (lever.length_squared() * impulse.length_squared()).sqrt();
        DVec3::splat(whole + angular.length()) - (lever * impulse).abs()
    }

    pub(crate) fn state(&self, joints: &Joints, index: usize) -> Option<JointState> {
        let (link, memory, stance) = (joints.list.get(index)?, &self.memories[index], &self.now[index]);
        let is_closed = memory.phase == Phase::Closed;
        Some(JointState {
            positions: [0, 1].map(|number| link.joint.coordinates[number].start + stance.travels[number]),
            speeds: if is_closed { memory.speeds } else { [0.0; 2] },
            has_second: link.joint.kind.freedoms() > 1,
            gap: if is_closed { stance.gap(link) } else { 0.0 },
            is_closed,
            is_broken: matches!(memory.phase, Phase::Breaking | Phase::Broken),
        })
    }

    /// The mean since the account's last call, given the time now, s.
    pub(crate) fn take_reaction(
        &mut self,
        index: usize,
        account: Account,
        time: f64,
    ) -> Option<JointReaction> {
        let memory = self.memories.get_mut(index)?;
        let sum = match account {
            Account::Results => &mut memory.results_sum,
            Account::Caller => &mut memory.callers_sum,
        };
        let JointReaction { efforts, wrench } = std::mem::take(&mut sum.impulses);
        let duration = (time - std::mem::replace(&mut sum.since, time)).max(f64::MIN_POSITIVE);
        let wrench = Wrench { force: wrench.force / duration, torque: wrench.torque / duration };
        Some(JointReaction { efforts: efforts.map(|effort| effort / duration), wrench })
    }
}

fn geared_sum(gear: &ListedJoint, stances: &[Stance]) -> f64 {
    gear.geared.iter().map(|&(part, factor)| factor * stances[part].travels[0]).sum()
}

/// A solved joint's impulses, in place of the forces.
fn impulses_of(link: &ListedJoint, rows: &[Row], solved: &SolverJoint, stance: &Stance) -> JointReaction {
    let mut total = JointReaction::default();
    let is_driven = |number: usize| link.joint.coordinates[number].motor.is_some();
    for (row, impulse) in rows.iter().zip(solved.rows().iter().map(|row| row.impulse())) {
        match (row.role, row.measure) {
            (Role::Motor(number), _) | (Role::Rigid, Measure::Travel(number)) => {
                total.efforts[number] += impulse
            }
            (Role::Passive(number), _) if !is_driven(number) => total.efforts[number] += impulse,
            _ => {}
        }
        if link.geared.is_empty() {
            let [linear, angular] = row.measure.terms(&link.joint.kind, stance)[1];
            total.wrench.force += linear * impulse;
            total.wrench.torque += angular * impulse;
        }
    }
    total.wrench.torque -= stance.levers[1].cross(total.wrench.force);
    total
}

impl Memory {
    fn remember(
        &mut self,
        link: &ListedJoint,
        rows: &[Row],
        solved: &SolverJoint,
        [now, next]: [&Stance; 2],
        moment: Moment,
    ) {
        let JointReaction { efforts, wrench } = impulses_of(link, rows, solved, now);
        self.push = [wrench.force, wrench.torque];
        for sum in [&mut self.results_sum.impulses, &mut self.callers_sum.impulses] {
            sum.efforts = [0, 1].map(|number| sum.efforts[number] + efforts[number]);
            sum.wrench.force += wrench.force;
            sum.wrench.torque += wrench.torque;
        }
        self.impulses.clear();
        self.impulses.extend(solved.rows().iter().map(|row| row.impulse()));
        let drift = (next.separation - now.separation) / moment.step;
        self.drift = [drift, 0.5 * (self.drift[1] + drift)];
        let speeds = [0, 1].map(|number| (next.travels[number] - now.travels[number]) / moment.step);
        let before = std::mem::replace(&mut self.speeds, speeds);
        for (row, solved) in rows.iter().zip(solved.rows()) {
            let Role::Motor(number) = row.role else { continue };
            self.is_straining[number] = solved.is_saturated();
            let coordinate = &link.joint.coordinates[number];
            if let Some(motor) = coordinate.motor.as_ref().filter(|motor| motor.goal == Goal::Position) {
                let [start, end] = [moment.time, moment.end()].map(|time| motor.signal.at(time));
                let lag = (end - coordinate.start - next.travels[number]).signum();
                let gains = lag * (speeds[number] - (end - start) / moment.step) > 0.0;
                let hastens = solved.is_saturated()
                    && lag * solved.impulse() > 0.0
                    && lag * (speeds[number] - before[number]) > 0.0;
                // A motor that has sped up at its limit for some time needs as long to stop. Allowing that time, and
                // letting it run out at half the rate, brakes with half the effort: so the goal is not overshot.
                // None of that time runs out while it cruises at its greatest speed.
                let cruises = row.offset.abs() >= link.joint.max_speed_of(number);
                let change = moment.step
                    * if hastens {
                        1.0
                    } else if cruises {
                        0.0
                    } else {
                        -0.5
                    };
                self.catching_up[number] =
                    if gains { (self.catching_up[number] + change).max(0.0) } else { 0.0 };
            }
        }
    }
}
