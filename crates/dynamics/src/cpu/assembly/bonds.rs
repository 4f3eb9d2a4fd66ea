//! Gives each contact the pull of its [bond](crate::model::bond).
//!
//! A bond *holds* if the last step had it and did not pull it apart. It then counts as closed, whatever gap the step's
//! straight lines have left. One that was pulled apart is *parting*, and lasts only within its range.

use conestep_math::{DVec3, exp_map};
use conestep_solver::ContactGroup;
use conestep_solver::tuning::{NOTABLE_MISFIT, PARTING, SLID_SHARE, SLOWEST_BOUNCE, TIGHTENING, WARM_GAP};

use crate::cpu::contacts::builder::{ContactBuilder, Side, levers_of, point_velocity};
use crate::cpu::manifolds::notes::ContactNotes;
use crate::model::bond::Bond;

/// What the last step left of a pair.
#[derive(Clone, Copy, PartialEq)]
enum Past {
    Apart,
    Held,
    Parting,
}

impl ContactBuilder<'_> {
    pub(crate) fn bond_of(&self, first: Side, second: usize) -> Option<Bond> {
        Bond::new(
            self.law(first, second),
            self.reduced_radius(first, second),
            self.smaller_size(first, second),
        )
    }

    /// For a group that has just been filled, and holds the kept impulses.
    pub(crate) fn bond(&self, group: &mut ContactGroup, notes: &ContactNotes) {
        if notes.manifolds.list.is_empty() {
            return (0..group.contacts().len()).for_each(|index| self.bond_pair(&[index], group, notes));
        }
        let (mut owned, mut indices) = (Vec::new(), Vec::new());
        for span in notes.manifolds.spans() {
            let owner = |index: usize| {
                notes.first_side(&group.contacts()[index], index).group(self.context, self.groups)
            };
            owned.clear();
            owned.extend(span.map(|index| (owner(index), index)));
            owned.sort_unstable();
            for pair in owned.chunk_by(|a, b| a.0 == b.0) {
                indices.clear();
                indices.extend(pair.iter().map(|it| it.1));
                self.bond_pair(&indices, group, notes);
            }
        }
    }

    /// The speed at which a contact opened before the step's forces acted, m/s.
    fn opening_before(&self, group: &ContactGroup, index: usize) -> f64 {
        let (contact, levers) = (&group.contacts()[index], levers_of(group, index, self.spheres));
        let at = |slot: usize, side: usize| point_velocity(&self.before[slot], levers[side]);
        let first = contact.first().map_or(group.wall_velocity(index), |first| at(first, 0));
        contact.normal().dot(at(contact.second(), 1) - first)
    }

    /// A bond forms on touch, and does not speed up a body that is still on its way.
    fn is_arriving(&self, group: &ContactGroup, index: usize) -> bool {
        group.contacts()[index].bias() > 0.0
            && -self.opening_before(group, index) > SLOWEST_BOUNCE * self.context.speed_scale
    }

    /// Lets a cluster of bonded bodies move as a rigid whole, with no strain in it. `slots` are those of one pair.
    ///
    /// A bond may be 10,000 times stronger than the weight or the inertia that it holds. A misfit in a ring of them then
    /// loads each up to its pull, and the slightest error in a lever turns that load into a spin. So the pair closes only
    /// the gap that its turning has opened, its friction allows for the same turning, its kept impulses turn with it, and
    /// its levers meet. It returns that gap, m.
    fn seat(
        &self,
        indices: &[usize],
        slots: [usize; 2],
        (bond, past): (Bond, Past),
        group: &mut ContactGroup,
    ) -> f64 {
        let (model, step, first) = (self.context.model, self.context.model.step, Side::Body(slots[0]));
        let bias = |group: &ContactGroup, index: usize| group.contacts()[index].bias();
        let Some(&nearest) = indices.iter().min_by(|&&a, &&b| bias(group, a).total_cmp(&bias(group, b)))
        else {
            return 0.0;
        };
        let (gap, normal) = (bias(group, nearest).max(0.0) * step, group.contacts()[nearest].normal());
        if past == Past::Apart && (gap > bond.range || self.is_arriving(group, nearest)) {
            return 0.0;
        }
        let offset =
            model.periodicity.offset(self.spheres[slots[0]].center(), self.spheres[slots[1]].center());
        let travel = (self.before[slots[1]].velocity() - self.before[slots[0]].velocity()) * step;
        let turn = if past == Past::Apart { DVec3::ZERO } else { self.shared_spin(slots) * step };
        let rotation = exp_map(turn);
        // What the chord of that turn adds to its tangent. A pair that slides round opens more than its spins say.
        let bend = rotation * offset - offset - turn.cross(offset);
        let slid = travel.reject_from_normalized(normal).length_squared()
            / (2.0 * offset.dot(normal).max(bond.range));
        let turned = if past == Past::Apart { 0.0 } else { (-bend.dot(normal)).max(SLID_SHARE * slid) };
        let excess = if past == Past::Parting { 0.0 } else { (gap - turned).max(0.0) };
        let slack = excess - TIGHTENING * (excess - bond.range).max(0.0);
        // A pair that has just begun to turn, or whose last step was shorter, has only a share of that gap.
        let drift = bend / step * if turned > 0.0 { (gap / turned).min(1.0) } else { 0.0 };
        let jolt = bond.force(0.0) * step * self.response(first, slots[1]);
        let notable = NOTABLE_MISFIT * self.smaller_size(first, slots[1]) * self.context.speed_scale / jolt;
        for &index in indices {
            group.set_bias(index, bias(group, index) - slack / step);
            let kept = [group.contacts()[index].impulse(), group.angular_impulse(index)];
            group.set_impulses(index, kept.map(|impulse| rotation * impulse));
            let (levers, normal) = (levers_of(group, index, self.spheres), group.contacts()[index].normal());
            let misfit = offset - levers[0] + levers[1];
            if misfit.length_squared() > notable * notable {
                let levers = [levers[0] + 0.5 * misfit, levers[1] - 0.5 * misfit];
                group.set_levers(index, levers, drift.reject_from_normalized(normal));
            }
        }
        turned.min(gap)
    }

    /// The points of two bodies share one bond.
    fn bond_pair(&self, indices: &[usize], group: &mut ContactGroup, notes: &ContactNotes) {
        let (step, sample) = (self.context.model.step, group.contacts()[indices[0]]);
        let (first, second) = (notes.first_side(&sample, indices[0]), sample.second());
        let (bond, response) = (self.bond_of(first, second), self.response(first, second));
        let is_parting = |impulse: DVec3| impulse.length_squared() > 1e-6 * PARTING * PARTING;
        let was_loaded = indices.iter().any(|&index| group.contacts()[index].is_loaded());
        let was_parting = indices.iter().any(|&index| is_parting(group.contacts()[index].impulse()));
        let if_not_parting = if was_loaded { Past::Held } else { Past::Apart };
        let past = if was_parting { Past::Parting } else { if_not_parting };
        let turned = bond
            .zip(first.body())
            .map_or(0.0, |(bond, first)| self.seat(indices, [first, second], (bond, past), group));
        let each = || indices.iter().map(|&index| &group.contacts()[index]);
        let held = each().filter(|it| it.is_loaded() && !is_parting(it.impulse()));
        let hover = held.map(|it| it.bias().max(0.0) * step).reduce(f64::min).unwrap_or(turned);
        // A pair that has just begun to turn made its first step along the tangent, and now makes up for that.
        let (turning, held) =
            (hover / (step * response), each().map(|it| it.impulse().dot(it.normal())).sum::<f64>());
        let arrears = (2.0 * turning + held).clamp(0.0, turning);
        // A point's gap and the speed at which it opens, if it is bonded.
        let state = |group: &ContactGroup, index: usize| {
            let (contact, bond) = (&group.contacts()[index], bond.as_ref()?);
            let gap = (contact.bias() * step - hover).max(0.0);
            if gap > bond.range && !(contact.is_loaded() && bond.force(gap) > 0.0) {
                return None;
            }
            (was_loaded || !self.is_arriving(group, index))
                .then(|| (gap, self.opening_before(group, index) - 2.0 * hover / step))
        };
        let sharers =
            if indices.len() > 1 { indices.iter().filter_map(|&it| state(group, it)).count() } else { 1 };
        for &index in indices {
            let contact = group.contacts()[index];
            if let Some((bond, (gap, opening))) = bond.zip(state(group, index)) {
                let pull = (bond.pull(gap, opening, response, step) + arrears) / sharers as f64;
                group.set_cohesion(index, pull);
                if is_parting(contact.impulse()) {
                    group.set_impulses(index, [contact.normal() * -pull, DVec3::ZERO]);
                }
            } else if is_parting(contact.impulse())
                || contact.bias() * step > WARM_GAP * self.smaller_size(first, second)
            {
                group.set_impulses(index, [DVec3::ZERO; 2]);
            }
        }
    }
}
