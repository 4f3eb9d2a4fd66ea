//! What is done for a mechanism that no correction shuts: a chain that snaps taut, or a loop at the end of its reach.
//!
//! Biases that are far off would feed it energy. So its step holds the joints to first order only, which can only
//! take energy away, and leaves the gaps to the next position-level solve. If that fails too it takes a shorter
//! stride, and if it goes on failing no pose meets all the joints.

use std::collections::BTreeSet;

use conestep_solver::Problem;

use super::{JointStates, Moment, Phase};
use crate::Coordinate;
use crate::joints::laws::Role;
use crate::model::joints::{Goal, Joints, ListedJoint};

impl JointStates {
    /// Whether the last corrections left some mechanism drifted.
    pub(crate) fn has_failed(&self) -> bool {
        self.searches.iter().any(|search| search.has_failed)
    }

    /// The same for the mechanism of one joint.
    pub(crate) fn has_failed_at(&self, joints: &Joints, index: usize) -> bool {
        self.searches.get(joints.list[index].mechanism).is_some_and(|search| search.has_failed)
    }

    /// Gives those mechanisms first-order biases. The last [look ahead](Self::look_ahead) had the free bodies at rest.
    pub(crate) fn retreat(&mut self, joints: &Joints, problem: &mut Problem, moment: Moment) {
        for (index, solved) in problem.joints_mut().iter_mut().enumerate() {
            if self.has_failed_at(joints, index) {
                for (row, given) in self.rows[index].iter().zip(solved.rows_mut()) {
                    let offset =
                        if row.role == Role::Rigid && !moment.is_positional { 0.0 } else { row.offset };
                    *given = given
                        .with_bias(offset + row.measure.speed(row.value, &self.next[index], moment.step));
                }
            }
        }
    }

    /// In a position-level solve that has retreated, halves the stride of each mechanism that would end it no better
    /// off. Says whether there were any.
    pub(crate) fn shorten(&mut self, joints: &Joints, problem: &mut Problem) -> bool {
        let mut gains = vec![None::<f64>; joints.mechanisms];
        for (index, link) in joints.list.iter().enumerate().filter(|it| self.has_failed_at(joints, it.0)) {
            for row in self.rows[index].iter().filter(|row| row.role == Role::Rigid) {
                let (unit, after) =
                    (self.memories[index].unit(link, row), row.measure.value(&self.next[index]));
                *gains[link.mechanism].get_or_insert(0.0) +=
                    (row.value / unit).powi(2) - (after / unit).powi(2);
            }
        }
        let is_too_long = |gain: &Option<f64>| gain.is_some_and(|gain| gain < 0.0);
        for (solved, link) in problem.joints_mut().iter_mut().zip(&joints.list) {
            let rows = solved.rows_mut().iter_mut().filter(|_| is_too_long(&gains[link.mechanism]));
            rows.for_each(|row| *row = row.with_bias(0.5 * row.bias()));
        }
        gains.iter().any(is_too_long)
    }

    /// Counts a position-level solve that failed, and forgets them all once any solve succeeds.
    pub(super) fn count_failures(&mut self, moment: Moment) {
        for (count, search) in self.failures.iter_mut().zip(&self.searches) {
            *count = if search.has_failed { *count + u32::from(moment.is_positional) } else { 0 };
        }
    }

    /// The closed joints of the first driven loop that so many position-level solves in a row have failed to shut.
    /// Any other mechanism has a pose that meets its joints, and gets back to one.
    pub(crate) fn out_of_reach(&self, joints: &Joints, solves: u32) -> Vec<usize> {
        let members = |mechanism: usize| -> Vec<usize> {
            let is_own = |link: &ListedJoint| link.mechanism == mechanism && !link.joint.kind.is_spring();
            let closed = (0..joints.list.len()).filter(|&it| self.memories[it].phase == Phase::Closed);
            closed.filter(|&it| is_own(&joints.list[it])).collect()
        };
        let is_driven_loop = |members: &Vec<usize>| {
            let links = || members.iter().map(|&it| &joints.list[it]);
            let free = |mover: usize| (!joints.held[mover].joints.is_empty()).then_some(mover);
            let bodies: BTreeSet<_> = links().flat_map(|link| link.movers.map(free)).collect();
            let mut motors = links().flat_map(|link| &link.joint.coordinates).filter_map(Coordinate::motor);
            let is_driven = motors.any(|motor| motor.goal != Goal::Effort && motor.max_effort.is_none());
            members.len() >= bodies.len() && (is_driven || links().any(|link| link.joint.path.is_some()))
        };
        let failing = self.failures.iter().enumerate().filter(|it| *it.1 >= solves);
        failing.map(|it| members(it.0)).find(is_driven_loop).unwrap_or_default()
    }
}
