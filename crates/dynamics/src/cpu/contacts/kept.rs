//! The impulse that a contact leaves to the next step. That of a bond also tells how the bond stands.

use conestep_math::glam::Vec3;
use conestep_solver::ContactGroup;
use conestep_solver::tuning::{PARTING, TRACE};

/// Whether a contact has an impulse to keep for the next step.
#[inline(always)]
pub(crate) fn is_kept(group: &ContactGroup, index: usize) -> bool {
    group.contacts()[index].is_loaded() | (group.cohesion(index) > 0.0)
}

/// That impulse, N·s.
#[inline(always)]
pub(crate) fn kept_impulse(group: &ContactGroup, index: usize) -> Vec3 {
    let (contact, pull) = (&group.contacts()[index], group.cohesion(index));
    if group.is_at_full_pull(index) {
        contact.normal() * PARTING
    } else if pull > 0.0 && !contact.is_loaded() {
        contact.normal() * -TRACE * pull
    } else {
        contact.impulse()
    }
    .as_vec3()
}
