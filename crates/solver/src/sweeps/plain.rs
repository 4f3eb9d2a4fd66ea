//! The fast path's method in plain scalar code: the solver of small islands, and the text that the
//! SIMD kernel is checked against.

use conestep_math::DVec3;
use rayon::prelude::*;

use super::Swept;
use crate::islands::{Islands, Run};
use crate::locks::PerThread;
use crate::mechanism::Mechanism;
use crate::momentum::Momentum;
use crate::record::Trace;
use crate::scalar::{ScalarResults, ScalarSystem};
use crate::stopping::{StoppingRule, SweepSums};
use crate::tuning::sweeps::TUMBLING_BUDGETS;
use crate::{FrictionModel, Method, Problem, SolveReport, SolverSettings};

/// Solves the `chosen` islands side by side, and leaves the results with the `workers`.
pub(crate) fn solve(
    workers: &PerThread<Worker>,
    problem: &Problem,
    (islands, chosen): (&Islands, &[u32]),
    settings: &SolverSettings,
    budget: &(dyn Fn(u32) -> u32 + Sync),
) {
    chosen.par_chunks(16).for_each(|few| {
        let worker = &mut *workers.own();
        for (place, &island) in few.iter().enumerate() {
            let runs = islands.runs_of(island);
            if let Some(report) = open_island(problem, islands, runs, settings) {
                worker.swept.rest = worker.swept.rest.merged(report);
                continue;
            }
            worker.system.load_island(problem, islands, runs, settings.friction);
            if let Some(&next) = few.get(place + 1) {
                islands.mechanisms.of_island(next).for_each(|it| it.prefetch(problem));
            }
            worker.solve(problem, islands, settings, island, budget(island));
        }
    });
}

/// The report of an island of plain balls that have no impulses, and of which none would close. One sweep would find that
/// there is nothing to do, as it would for most islands of a gas.
fn open_island(
    problem: &Problem,
    islands: &Islands,
    runs: &[Run],
    settings: &SolverSettings,
) -> Option<SolveReport> {
    let is_open = |run: &Run| {
        let group = &problem.groups[run.group as usize];
        let is_open = |index: usize| {
            let (contact, velocity) = (&group.contacts[index], |node: usize| problem.nodes[node].velocity);
            let first = contact.first().map_or_else(|| group.wall_velocity(index), velocity);
            !contact.is_loaded()
                && contact.normal().dot(velocity(contact.second()) - first) + contact.bias() >= 0.0
        };
        !group.turns_apart()
            && group.cohesions.is_empty()
            && group.springs.is_empty()
            && islands.contacts_of(run).all(is_open)
    };
    let is_plain = settings.friction == FrictionModel::Coulomb
        && settings.tolerance > 0.0
        && settings.recorder.is_none();
    let contacts = runs.iter().map(Run::len).sum();
    (is_plain && runs.iter().all(is_open) && islands.mechanisms.of_island(runs[0].island).next().is_none())
        .then(|| SolveReport { contacts, work: contacts as u64, longest: 1, ..SolveReport::default() })
}

#[derive(Debug, Default)]
pub(crate) struct Worker {
    system: ScalarSystem,
    /// The impulses, and each body's velocity and rim velocity, one sweep ago.
    earlier_impulses: Vec<DVec3>,
    earlier_velocities: Vec<[DVec3; 2]>,
    results: ScalarResults,
    swept: Swept,
}

impl Worker {
    /// Hands in all that it has solved.
    pub(crate) fn store(&mut self, problem: &mut Problem, swept: &mut Swept) {
        self.results.store(problem);
        swept.listed.append(&mut self.swept.listed);
        swept.rest = swept.rest.merged(std::mem::take(&mut self.swept.rest));
    }

    fn solve(
        &mut self,
        problem: &Problem,
        islands: &Islands,
        settings: &SolverSettings,
        island: u32,
        budget: u32,
    ) {
        let trace = Trace::new(settings, island, Method::Sweeps);
        let mut mechanisms: Vec<_> = islands.mechanisms.of_island(island).collect();
        for mechanism in &mut mechanisms {
            mechanism.load(problem);
            self.solve_joints(mechanism, islands, Mechanism::start);
        }
        self.earlier_impulses.clone_from(&self.system.impulses);
        self.earlier_velocities.clear();
        self.earlier_velocities.extend(self.system.bodies.iter().map(|body| [body.velocity, body.rim]));
        let mut rule =
            StoppingRule::new(settings, problem.speed_scale, self.system.activity, self.system.node_count());
        rule.heed_stint(settings);
        // Small islands are many, and by default soon done.
        if settings.has_max_iterations() {
            rule.heed_interrupt(settings);
        }
        let speed = self.system.fastest_node();
        rule.allow_for_motion(speed);
        let tumbles = self.system.has_levers() && rule.allow_for_levers(speed);
        let budget = budget.saturating_mul(if tumbles { TUMBLING_BUDGETS } else { 1 });
        let (mut momentum, mut carry) = (Momentum::new(settings.friction, self.system.mass_ratio()), 0.0);
        while !rule.is_done() {
            if rule.sweeps() == budget {
                self.system.export_impulses(&mut self.results);
                return self.swept.listed.push((island, rule.report()));
            }
            let sums = self.sweep(settings.friction, carry, &rule);
            for mechanism in &mut mechanisms {
                self.solve_joints(mechanism, islands, |mechanism| mechanism.follow(carry));
            }
            rule.record(&sums);
            trace.note_sweep(&rule, &sums, || {
                let of_joints: f64 = mechanisms.iter().map(|mechanism| mechanism.objective()).sum();
                self.system.objective(problem, &self.system.impulses) + of_joints
            });
            carry = momentum.after(&sums);
        }
        for mechanism in &mut mechanisms {
            self.solve_joints(mechanism, islands, Mechanism::conclude);
        }
        self.system.export(&mut self.results);
        self.swept.rest = self.swept.rest.merged(rule.report());
    }

    fn solve_joints(
        &mut self,
        mechanism: &mut Mechanism,
        islands: &Islands,
        solve: impl FnOnce(&mut Mechanism),
    ) {
        let (bodies, local) = (&mut self.system.bodies, |node: usize| islands.local_indices[node] as usize);
        mechanism.motions().for_each(|(node, motion)| *motion = bodies[local(node)].motion());
        solve(mechanism);
        mechanism.motions().for_each(|(node, motion)| bodies[local(node)].set_motion(motion));
    }

    /// Moves everything on by `carry` times its last change, then solves each contact in turn.
    fn sweep(&mut self, model: FrictionModel, carry: f64, rule: &StoppingRule) -> SweepSums {
        let system = &mut self.system;
        for (body, earlier) in system.bodies.iter_mut().zip(&mut self.earlier_velocities) {
            let [velocity, rim] = std::mem::replace(earlier, [body.velocity, body.rim]);
            body.velocity += carry * (body.velocity - velocity);
            body.rim += carry * (body.rim - rim);
        }
        let mut sums = SweepSums::default();
        for (index, earlier) in self.earlier_impulses.iter_mut().enumerate() {
            let (mut scalar, last) = (system.scalar_contacts[index], system.impulses[index]);
            let guess = last + carry * (last - std::mem::replace(earlier, last));
            let (mut velocity, speed_per_impulse) = (system.contact_velocity(index), scalar.normal_response);
            if let Some(([along, across], give)) = system.give(&scalar, guess) {
                velocity += give;
                scalar.normal_response += along;
                scalar.tangent_response += across;
            }
            let (opening, mut slip) = scalar.cone.split(velocity);
            if model == FrictionModel::Coulomb
                && opening >= 0.0
                && guess == DVec3::ZERO
                && scalar.cohesion == 0.0
            {
                system.impulses[index] = DVec3::ZERO;
                continue;
            }
            let (normal, push) = (scalar.cone.normal(), -opening / scalar.normal_response);
            if let Some(levered) = system.levered(&scalar) {
                slip += levered.coupling
                    * push.max(-scalar.cohesion - guess.dot(normal)).min(scalar.limit - guess.dot(normal));
            }
            // The impulse that would stop the contact dead, from the cone's tip. Between balls it is exact.
            let sticking = guess + normal * (push + scalar.cohesion) - slip * scalar.tangent_response.recip();
            let in_cone = match model {
                FrictionModel::Coulomb => scalar.cone.clamp(sticking),
                FrictionModel::Relaxed => {
                    scalar.cone.project_weighted(sticking, scalar.tangent_response / scalar.normal_response)
                }
            };
            let impulse =
                scalar.limited(in_cone, sticking, system.weak_axis(&scalar)) - normal * scalar.cohesion;
            system.impulses[index] = impulse;
            system.apply(index, impulse - guess);
            let correction = (impulse - guess) * speed_per_impulse;
            let closing = correction.dot(scalar.cone.normal());
            sums.add_correction(
                correction.length_squared(),
                closing,
                rule.worst_bound(scalar.speed_tolerance),
            );
            sums.alignment += correction.dot(impulse - last) * speed_per_impulse;
            sums.loaded += usize::from(impulse != DVec3::ZERO);
        }
        let impulses = std::mem::take(&mut system.impulses);
        system.sweep_resistances(&impulses, carry, &mut sums);
        system.impulses = impulses;
        sums
    }
}
