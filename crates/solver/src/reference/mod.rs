//! The papers' projected Gauss-Seidel and Gauss-Jacobi iterations, kept plain: they are the oracle
//! for every faster method. Anitescu and Tasora, Comput. Optim. Appl. 47 (2010):
//!
//! ```text
//! γ ← λ Π(γ − ω η u) + (1 − λ) γ        η = 3 / trace(N_ii), or 1 / N_ii for a joint's row
//! ```
//!
//! For Coulomb's law, u gains friction × slip speed along the normal, which cancels the relaxation.

mod joints;

use conestep_math::DVec3;
pub(crate) use joints::PlainRow;

use crate::across::Interface;
use crate::scalar::{ScalarContact, ScalarSystem};
use crate::stopping::{StoppingRule, SweepSums};
use crate::{FrictionModel, Method, SolveReport, SolverSettings};

/// Iterates from `impulses` and those of the joints' `rows`, whose effect `system` already holds, until the rule is met. `watch` sees
/// the end of each sweep that is kept.
pub(crate) fn solve(
    system: &mut ScalarSystem,
    (impulses, rows): (&mut [DVec3], &mut [PlainRow]),
    (settings, interface): (&SolverSettings, Option<&Interface>),
    mut rule: StoppingRule,
    watch: impl Fn(&ScalarSystem, (&[DVec3], &[PlainRow]), &StoppingRule, &SweepSums),
) -> SolveReport {
    let mut iteration = Iteration { settings, interface, omega: settings.omega(), steps: Vec::new() };
    iteration.level(system);
    while !rule.is_done() {
        match iteration.sweep(system, impulses, rows, &rule) {
            Some(sums) => {
                rule.record(&sums);
                watch(system, (impulses, rows), &rule, &sums);
            }
            None => rule.record_rejected(),
        }
    }
    rule.report()
}

struct Iteration<'a> {
    settings: &'a SolverSettings,
    /// If the problem lies on several ranks. Each then iterates on its own contacts.
    interface: Option<&'a Interface>,
    omega: f64,
    /// This sweep's contacts, each with its impulse and velocity before its step.
    steps: Vec<(usize, DVec3, DVec3)>,
}

impl Iteration<'_> {
    /// Gives each interface node its mean motion over the ranks.
    fn level(&self, system: &mut ScalarSystem) {
        let Some(interface) = self.interface else { return };
        let mut motions: Vec<[f64; 6]> = interface.nodes().map(|node| system.bodies[node].motion()).collect();
        interface.average(&mut motions);
        interface.nodes().zip(&motions).for_each(|(node, motion)| system.bodies[node].set_motion(motion));
    }

    /// One iteration. If it breaks the step condition it is undone, and ω is halved.
    fn sweep(
        &mut self,
        system: &mut ScalarSystem,
        impulses: &mut [DVec3],
        rows: &mut [PlainRow],
        rule: &StoppingRule,
    ) -> Option<SweepSums> {
        let (jacobi, lambda) = (self.settings.method == Method::Pgj, self.settings.lambda);
        let backward = if self.settings.symmetric && !jacobi { impulses.len() } else { 0 };
        let mut sums = SweepSums::default();
        // The objective cannot rise while curvature <= budget.
        let (mut curvature, mut budget) = (0.0, 0.0);
        self.steps.clear();
        for contact in (0..impulses.len()).chain((0..backward).rev()) {
            let (cone, velocity, before) =
                (system.scalar_contacts[contact].cone, system.contact_velocity(contact), impulses[contact]);
            let scalar = system.scalar_contacts[contact];
            let ([along, across], give) = system.give(&scalar, before).unwrap_or_default();
            // The lift suits only a round cone. With a weak axis, the normal part is kept instead.
            let (axis, is_coulomb) =
                (system.weak_axis(&scalar), self.settings.friction == FrictionModel::Coulomb);
            let is_lifted = is_coulomb && axis.is_none();
            let lift = if is_lifted { cone.friction() * cone.split(velocity + give).1.length() } else { 0.0 };
            let step = self.omega * 3.0 / (trace(system, &scalar) + along + 2.0 * across);
            let tip = system.scalar_contacts[contact].cohesion * cone.normal();
            let wanted = before + tip - step * (velocity + give + lift * cone.normal());
            let in_cone = if is_coulomb && !is_lifted { cone.clamp(wanted) } else { cone.project(wanted) };
            let projected = scalar.limited(in_cone, wanted, axis) - tip;
            impulses[contact] = lambda * projected + (1.0 - lambda) * before;
            let change = impulses[contact] - before;
            curvature +=
                system.give(&scalar, impulses[contact]).map_or(0.0, |after| change.dot(after.1 - give));
            if !jacobi {
                system.apply(contact, change);
                curvature += own_curvature(system, &system.scalar_contacts[contact], change);
            }
            self.steps.push((contact, before, velocity));
            let inverse_step = (lambda * step).recip();
            budget += 2.0 * change.length_squared() * inverse_step;
            // Dividing by the step keeps a short step from passing for a small error.
            let (correction, bound) =
                (change * inverse_step, rule.worst_bound(system.scalar_contacts[contact].speed_tolerance));
            sums.add_correction(correction.length_squared(), correction.dot(cone.normal()), bound);
            if self.steps.len() > backward {
                sums.loaded += usize::from(projected != DVec3::ZERO);
            }
        }
        // Each row, with its impulse and velocity before its step, and its impulse after it.
        let mut row_steps = Vec::with_capacity(rows.len());
        let backward = if self.settings.symmetric && !jacobi { rows.len() } else { 0 };
        for index in (0..rows.len()).chain((0..backward).rev()) {
            let row = &mut rows[index];
            let (before, velocity, step) =
                (row.row.impulse, row.velocity(&system.bodies), self.omega / row.response);
            let change = lambda * (row.row.clamped(before - step * velocity) - before);
            if !jacobi {
                row.set_impulse(before + change, &mut system.bodies);
                curvature += row.response * change * change;
            }
            row_steps.push((index, before, velocity, before + change));
            budget += 2.0 * change * change / (lambda * step);
            sums.squares += (change * row.stretch / (lambda * step)).powi(2);
        }
        if jacobi {
            row_steps
                .iter()
                .for_each(|&(index, .., after)| rows[index].set_impulse(after, &mut system.bodies));
            for &(contact, before, _) in &self.steps {
                system.apply(contact, impulses[contact] - before);
            }
            for &(contact, before, velocity) in &self.steps {
                curvature += (impulses[contact] - before).dot(system.contact_velocity(contact) - velocity);
            }
            for &(index, before, velocity, after) in &row_steps {
                curvature += (after - before) * (rows[index].velocity(&system.bodies) - velocity);
            }
        }
        if let Some(interface) = self.interface {
            (curvature, budget) = interface.team().reduce((curvature, budget), |a, b| (a.0 + b.0, a.1 + b.1));
        }
        if curvature > budget {
            for &(contact, before, _) in self.steps.iter().rev() {
                system.apply(contact, before - impulses[contact]);
                impulses[contact] = before;
            }
            row_steps
                .iter()
                .rev()
                .for_each(|&(index, before, ..)| rows[index].set_impulse(before, &mut system.bodies));
            self.omega *= 0.5;
            return None;
        }
        system.sweep_resistances(impulses, 0.0, &mut sums);
        self.level(system);
        let sums = SweepSums { is_interrupted: self.settings.is_interrupted(), ..sums };
        Some(self.interface.map_or(sums, |interface| interface.team().reduce(sums, SweepSums::merged)))
    }
}

/// The trace of a contact's own block N_ii, 1/kg.
#[inline]
fn trace(system: &ScalarSystem, scalar: &ScalarContact) -> f64 {
    system.levered(scalar).map_or(scalar.normal_response + 2.0 * scalar.tangent_response, |levered| {
        levered.block.diagonal().element_sum()
    })
}

/// changeᵀ N_ii change.
#[inline]
fn own_curvature(system: &ScalarSystem, scalar: &ScalarContact, change: DVec3) -> f64 {
    if let Some(levered) = system.levered(scalar) {
        return change.dot(levered.block * change);
    }
    let (along, across) = scalar.cone.split(change);
    scalar.normal_response * along * along + scalar.tangent_response * across.length_squared()
}
