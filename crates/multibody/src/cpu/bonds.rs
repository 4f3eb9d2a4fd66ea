//! Gives each contact the pull of its [bond](crate::bond).
//!
//! A bond *holds* if the last step had it and did not pull it apart. It then counts as closed, whatever gap the step's
//! straight lines have left. One that was pulled apart is *parting*, and lasts only within its range.

use conestep_math::DVec3;
use conestep_math::glam::Vec3;
use conestep_solver::ContactGroup;
use conestep_solver::tuning::{AT_THE_LIMIT, PARTING, SLOWEST_BOUNCE, TRACE, WARM_GAP};

use super::assemble::Notes;
use super::maker::{Maker, Side, levers_of, point_velocity};
use crate::bond::Bond;

/// Whether a contact has an impulse to keep for the next step.
#[inline(always)]
pub(super) fn is_kept(group: &ContactGroup, index: usize) -> bool {
    group.contacts()[index].is_loaded() | (group.cohesion(index) > 0.0)
}

/// That impulse, N·s.
#[inline(always)]
pub(super) fn kept_impulse(group: &ContactGroup, index: usize) -> Vec3 {
    let (contact, pull) = (&group.contacts()[index], group.cohesion(index));
    if pull > 0.0 && -contact.impulse().dot(contact.normal()) >= AT_THE_LIMIT * pull {
        contact.normal() * PARTING
    } else if pull > 0.0 && !contact.is_loaded() {
        contact.normal() * -TRACE * pull
    } else {
        contact.impulse()
    }
    .as_vec3()
}

impl Maker<'_> {
    pub(super) fn bond_of(&self, first: Side, second: usize) -> Option<Bond> {
        Bond::new(
            self.law(first, second),
            self.reduced_radius(first, second),
            self.smaller_size(first, second),
        )
    }

    /// For a group that has just been filled, and holds the kept impulses.
    pub(super) fn bond(&self, group: &mut ContactGroup, notes: &Notes) {
        if notes.encounters.list.is_empty() {
            return (0..group.contacts().len()).for_each(|index| self.bond_pair(&[index], group, notes));
        }
        let (mut owned, mut indices) = (Vec::new(), Vec::new());
        for span in notes.encounters.spans() {
            let owner = |index: usize| {
                notes.first_side(&group.contacts()[index], index).group(self.stage, self.groups)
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

    /// The points of two bodies share one bond.
    fn bond_pair(&self, indices: &[usize], group: &mut ContactGroup, notes: &Notes) {
        let (step, sample) = (self.stage.model.step, group.contacts()[indices[0]]);
        let (first, second) = (notes.first_side(&sample, indices[0]), sample.second());
        let (bond, response) = (self.bond_of(first, second), self.response(first, second));
        let each = || indices.iter().map(|&index| &group.contacts()[index]);
        let is_parting = |impulse: DVec3| impulse.length_squared() > 1e-6 * PARTING * PARTING;
        let held = each().filter(|it| it.is_loaded() && !is_parting(it.impulse()));
        let hover = held.map(|it| it.bias().max(0.0) * step).reduce(f64::min).unwrap_or(0.0);
        let was_loaded = each().any(|it| it.is_loaded());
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
            let levers = levers_of(group, index, self.spheres);
            let of_first = first
                .body()
                .map_or(group.wall_velocity(index), |it| point_velocity(&self.before[it], levers[0]));
            let opening = contact.normal().dot(point_velocity(&self.before[second], levers[1]) - of_first);
            // A bond forms on touch, and does not speed up a body that is still on its way.
            let is_arriving = !was_loaded && gap > 0.0 && -opening > SLOWEST_BOUNCE * self.stage.speed_scale;
            (!is_arriving).then_some((gap, opening - 2.0 * hover / step))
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
