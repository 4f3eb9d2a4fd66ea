//! How the bodies that joints hold answer blows.
//!
//! A blow is too short for a bounded force to matter. So a motor, a brake or a stop holds only while the blow stays
//! within its bounds, and is otherwise *loose*: left out here, it resists the motion that follows.

use std::collections::{BTreeMap, BTreeSet};

use conestep_math::DVec3;
use conestep_solver::{Joint, JointResponse, JointRow, Problem, Solver, SolverError, SolverSettings};

use super::blow::Pair;
use super::paths::{motion, moved};
use crate::cpu::bodies::{Bodies, at_rest};
use crate::cpu::jointed::held_slots;
use crate::joints::JointStates;
use crate::model::Model;

/// The joints of one step, on bodies at rest.
#[derive(Debug)]
pub(crate) struct Linkage {
    problem: Problem,
    solver: Solver,
    /// The slot of each node, and the node of each slot.
    slots: Vec<usize>,
    nodes: BTreeMap<usize, usize>,
    /// Each row here, joint by joint, as the step's problem numbers it.
    rows: Vec<[usize; 2]>,
    /// Their impulses in the last [answer](Self::answer).
    impulses: Vec<f64>,
}

impl Linkage {
    /// From the bodies, whose joints hold the last step's impulses, and the rows that have proved `loose`.
    pub(crate) fn new(
        model: &Model,
        bodies: &Bodies,
        loose: &BTreeSet<[usize; 2]>,
    ) -> Result<Self, SolverError> {
        let (whole, mut problem, mut rows) = (&bodies.problem, Problem::new(), Vec::new());
        let slots: Vec<usize> = held_slots(model, bodies).flatten().collect();
        let nodes: BTreeMap<usize, usize> =
            slots.iter().map(|&slot| (slot, problem.add_node(at_rest(&whole.nodes()[slot])))).collect();
        *problem.inertias_mut() =
            slots.iter().map(|&slot| whole.inertias().get(slot).copied().unwrap_or_default()).collect();
        for (number, joint) in whole.joints().iter().enumerate() {
            let mut own = Joint::new(&joint.terms(0).map(|term| nodes[&term.0]).collect::<Vec<_>>());
            for (index, row) in joint.rows().iter().enumerate() {
                if !(row.is_saturated() || loose.contains(&[number, index])) {
                    let terms: Vec<_> = joint.terms(index).map(|term| term.1).collect();
                    own.push(JointRow::new().with_compliance(row.compliance()), &terms);
                    rows.push([number, index]);
                }
            }
            problem.joints_mut().push(own);
        }
        let mut solver = Solver::new(SolverSettings::default())?;
        solver.solve(&mut problem)?;
        Ok(Self { problem, solver, slots, nodes, rows, impulses: Vec::new() })
    }

    pub(crate) fn slots(&self) -> &[usize] {
        &self.slots
    }

    /// For each mechanism that has chosen slots: those, and how they answer. A body whose rows are all loose is in none.
    pub(crate) fn responses(
        &mut self,
        is_chosen: impl Fn(usize) -> bool + Sync,
    ) -> Result<Vec<(Vec<usize>, JointResponse)>, SolverError> {
        let responses = self.solver.joint_responses(&self.problem, |node| is_chosen(self.slots[node]))?;
        Ok(responses
            .into_iter()
            .map(|it| (it.nodes().iter().map(|&node| self.slots[node]).collect(), it))
            .collect())
    }

    /// What impulses and angular impulses on some slots add to the motion of each of [its own](Self::slots).
    pub(crate) fn answer(
        &mut self,
        pushes: impl Iterator<Item = (usize, Pair)>,
    ) -> Result<Vec<Pair>, SolverError> {
        self.problem.clear_impulses();
        self.problem.nodes_mut().iter_mut().for_each(|node| *node = at_rest(node));
        for (slot, [impulse, angular]) in pushes {
            let Some(&index) = self.nodes.get(&slot) else { continue };
            let spin = self.problem.inverse_inertia(index).map_or(DVec3::ZERO, |it| it * angular);
            let node = &mut self.problem.nodes_mut()[index];
            *node = moved(node, [impulse / node.mass(), spin], 1.0);
        }
        self.solver.solve(&mut self.problem)?;
        self.impulses = self.problem.joints().iter().flat_map(Joint::rows).map(JointRow::impulse).collect();
        Ok(self.problem.nodes().iter().map(motion).collect())
    }

    /// Adds the last answer's impulses, times a factor, to the step's joints. One that has broken since gets none.
    pub(crate) fn load(&self, whole: &mut Problem, factor: f64) {
        for (&[joint, index], impulse) in self.rows.iter().zip(&self.impulses) {
            let row = &mut whole.joints_mut()[joint].rows_mut()[index];
            *row = row.with_impulse(if row.bounds() == [0.0; 2] {
                0.0
            } else {
                row.impulse() + factor * impulse
            });
        }
    }

    /// Loosens the rows that the last answer takes past their bounds, or else breaks the joints that it overloads. If
    /// there are any it says so, and the blows must be struck anew.
    pub(crate) fn gives_way(
        &self,
        (model, states): (&Model, &mut JointStates),
        whole: &mut Problem,
        loose: &mut BTreeSet<[usize; 2]>,
    ) -> bool {
        let count = loose.len();
        self.load(whole, 1.0);
        loose.extend(self.rows.iter().filter(|row| whole.joints()[row[0]].rows()[row[1]].is_saturated()));
        let gives_way = loose.len() > count || states.break_overloaded(&model.joints, whole, model.step);
        self.load(whole, -1.0);
        gives_way
    }
}
