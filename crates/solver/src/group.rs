//! Contacts in groups, with their details in arrays of their own.

use conestep_math::glam::Vec3;
use conestep_math::{DVec3, WeakAxis};

use crate::contact::{FIXED_WALL, Resistance, Spring, WALL};
use crate::room::refit;
use crate::tuning::AT_THE_LIMIT;
use crate::{Contact, ContactDetails, Inertia, Node};

/// Stands for the levers of a contact between balls, among contacts that have some.
const NO_LEVERS: [Vec3; 2] = [Vec3::INFINITY; 2];

/// Contacts that lie near each other: the unit that one thread fills, and that the fast path keeps
/// in cache as one tile. If any has levers, all take the slower, general path, so keep contacts
/// between balls in groups of their own.
#[derive(Clone, Debug, Default)]
pub struct ContactGroup {
    pub(crate) contacts: Vec<Contact>,
    wall_velocities: Vec<DVec3>,
    /// These go by contact, and end with the last contact that has such a detail.
    levers: Vec<[Vec3; 2]>,
    pub(crate) surface_velocities: Vec<Vec3>,
    pub(crate) weak_axes: Vec<Option<WeakAxis>>,
    pub(crate) cohesions: Vec<f32>,
    pub(crate) resistances: Vec<Resistance>,
    pub(crate) springs: Vec<Spring>,
    pub(crate) limits: Vec<f32>,
    /// The first so many contacts are as the last solve left them.
    pub(crate) settled: usize,
    /// So many were there then, unless it has been cleared since.
    pub(crate) solved: usize,
}

impl ContactGroup {
    /// Removes the contacts, and keeps the memory.
    pub fn clear(&mut self) {
        (self.settled, self.solved) = (0, 0);
        self.contacts.clear();
        self.wall_velocities.clear();
        self.levers.clear();
        self.surface_velocities.clear();
        self.weak_axes.clear();
        self.cohesions.clear();
        self.resistances.clear();
        self.springs.clear();
        self.limits.clear();
    }

    /// Makes room for this many more contacts, and not for many more than that.
    pub fn reserve(&mut self, additional: usize) {
        let count = self.contacts.len() + additional;
        refit(&mut self.contacts, count);
    }

    /// Adds a contact with no details.
    #[inline(always)]
    pub fn push(&mut self, mut contact: Contact) {
        if contact.first >= WALL {
            contact.first = FIXED_WALL;
        }
        // Grows by an eighth rather than by doubling, which would waste a third of the memory.
        if self.contacts.len() == self.contacts.capacity() {
            self.contacts.reserve_exact(self.contacts.len() / 8 + 16);
        }
        self.contacts.push(contact);
    }

    /// Adds a contact. One between two nodes has no use for a wall's motion.
    #[inline(always)]
    pub fn push_with(&mut self, contact: Contact, mut details: ContactDetails) {
        #[inline(always)]
        fn set<T: Copy>(array: &mut Vec<T>, index: usize, value: T, absent: T) {
            if array.len() != index {
                array.resize(index, absent);
            }
            array.push(value);
        }
        let index = self.contacts.len();
        self.push(contact);
        if contact.first < WALL {
            details.resistance.wall_spin = Vec3::ZERO;
        } else if details.wall_velocity != DVec3::ZERO {
            self.contacts[index].first = WALL | self.wall_velocities.len() as u32;
            self.wall_velocities.push(details.wall_velocity);
        }
        if let Some(levers) = details.levers {
            set(&mut self.levers, index, levers, NO_LEVERS);
            if contact.first < WALL && details.surface_velocity != Vec3::ZERO {
                set(&mut self.surface_velocities, index, details.surface_velocity, Vec3::ZERO);
            }
        }
        if details.weak_axis.is_some() {
            set(&mut self.weak_axes, index, details.weak_axis, None);
        }
        if details.cohesion != 0.0 {
            set(&mut self.cohesions, index, details.cohesion, 0.0);
        }
        if details.resistance.resists() {
            set(&mut self.resistances, index, details.resistance, Resistance::default());
        }
        if !details.spring.is_rigid() {
            set(&mut self.springs, index, details.spring, Spring::default());
        }
        if let Some(limit) = details.limit {
            set(&mut self.limits, index, limit, f32::INFINITY);
        }
    }

    /// The contacts, in the order they were added.
    #[inline]
    pub fn contacts(&self) -> &[Contact] {
        &self.contacts
    }

    #[inline(always)]
    fn unsettle(&mut self, index: usize) {
        self.settled = self.settled.min(index);
    }

    /// Changes the bias of the contact with this index, if there is one.
    #[inline]
    pub fn set_bias(&mut self, index: usize, bias: f64) {
        self.unsettle(index);
        if let Some(contact) = self.contacts.get_mut(index) {
            *contact = contact.with_bias(bias);
        }
    }

    /// Changes the unit normal of the contact with this index, if there is one.
    #[inline]
    pub fn set_normal(&mut self, index: usize, normal: DVec3) {
        self.unsettle(index);
        if let Some(contact) = self.contacts.get_mut(index) {
            contact.normal = normal.as_vec3();
        }
    }

    /// Changes the friction coefficient of the contact with this index, if there is one.
    #[inline]
    pub fn set_friction(&mut self, index: usize, friction: f64) {
        self.unsettle(index);
        if let Some(contact) = self.contacts.get_mut(index) {
            *contact = contact.with_friction(friction);
        }
    }

    /// Changes the impulse of the contact with this index, if there is one, and the angular impulse of its resistance.
    #[inline]
    pub fn set_impulses(&mut self, index: usize, [impulse, angular_impulse]: [DVec3; 2]) {
        self.unsettle(index);
        if let Some(contact) = self.contacts.get_mut(index) {
            *contact = contact.with_impulse(impulse);
        }
        if let Some(resistance) = self.resistances.get_mut(index) {
            resistance.angular_impulse = angular_impulse.as_vec3();
        }
    }

    /// Changes the [cohesion](ContactDetails::with_cohesion) of the contact with this index, if there is one.
    #[inline]
    pub fn set_cohesion(&mut self, index: usize, impulse: f64) {
        self.unsettle(index);
        if index < self.contacts.len() {
            self.cohesions.resize(self.cohesions.len().max(index + 1), 0.0);
            self.cohesions[index] = impulse as f32;
        }
    }

    /// Gives the contact of two bodies with this index, if there is one, [levers](ContactDetails::with_levers) and a
    /// [surface velocity](ContactDetails::with_surface_velocity).
    pub fn set_levers(&mut self, index: usize, levers: [DVec3; 2], surface_velocity: DVec3) {
        self.unsettle(index);
        if self.contacts.get(index).is_some_and(|contact| contact.first < WALL) {
            self.levers.resize(self.levers.len().max(index + 1), NO_LEVERS);
            self.surface_velocities.resize(self.surface_velocities.len().max(index + 1), Vec3::ZERO);
            self.levers[index] = levers.map(|lever| lever.as_vec3());
            self.surface_velocities[index] = surface_velocity.as_vec3();
        }
    }

    /// Changes the [greatest impulse](ContactDetails::with_greatest_impulse) of the contact with this index, if there is one.
    #[inline]
    pub fn set_greatest_impulse(&mut self, index: usize, impulse: f64) {
        if index < self.contacts.len() && self.limits.get(index) != Some(&(impulse as f32)) {
            self.unsettle(index);
            self.limits.resize(self.limits.len().max(index + 1), f32::INFINITY);
            self.limits[index] = impulse as f32;
        }
    }

    /// Whether the contact with this index is elastic, and has a preload.
    #[inline]
    pub fn is_preloaded(&self, index: usize) -> bool {
        self.springs.get(index).is_some_and(|spring| spring.preload != Vec3::ZERO)
    }

    /// The greatest normal impulse of the contact with this index, N·s. It is infinite unless one was set.
    #[inline]
    pub fn greatest_impulse(&self, index: usize) -> f64 {
        self.limits.get(index).map_or(f64::INFINITY, |&limit| limit.into())
    }

    /// The speed at which a contact would be violated if it opened at this one. A bond that holds may not open either.
    #[inline]
    pub(crate) fn violation(&self, index: usize, opening: f64) -> f64 {
        let holds = self.cohesion(index) > 0.0 && !self.is_at_full_pull(index);
        if holds { opening.abs() } else { (-opening).max(0.0) }
    }

    /// Whether the contact with this index is a bond that pulls with all that it has.
    #[inline]
    pub fn is_at_full_pull(&self, index: usize) -> bool {
        let pull = self.cohesion(index);
        let pulling = |contact: &Contact| -contact.impulse().dot(contact.normal());
        pull > 0.0 && self.contacts.get(index).is_some_and(|it| pulling(it) >= AT_THE_LIMIT * pull)
    }

    /// Whether the contact with this index holds its greatest impulse.
    #[inline]
    pub fn is_yielding(&self, index: usize) -> bool {
        let pressing = |contact: &Contact| contact.impulse().dot(contact.normal());
        self.contacts.get(index).is_some_and(|it| pressing(it) >= AT_THE_LIMIT * self.greatest_impulse(index))
    }

    /// The indices of the contacts that have a greatest impulse.
    pub fn limited(&self) -> impl Iterator<Item = usize> {
        self.limits.iter().enumerate().filter(|limit| limit.1.is_finite()).map(|limit| limit.0)
    }

    /// The levers that the contact with this index was given, m.
    #[inline]
    pub fn levers(&self, index: usize) -> Option<[DVec3; 2]> {
        let levers = self.levers.get(index).filter(|levers| levers[0].x != f32::INFINITY)?;
        Some([levers[0].as_dvec3(), levers[1].as_dvec3()])
    }

    /// The angular impulse with which that contact resists rolling and spinning, on its second side:
    /// world frame, N·m·s.
    #[inline]
    pub fn angular_impulse(&self, index: usize) -> DVec3 {
        self.resistances.get(index).map_or(DVec3::ZERO, |resistance| resistance.angular_impulse.as_dvec3())
    }

    /// That contact's [resistance](ContactDetails::with_resistance) to rolling and to spinning, m.
    #[inline]
    pub fn resistance(&self, index: usize) -> [f64; 2] {
        self.resistances.get(index).map_or([0.0; 2], |it| [it.rolling.into(), it.spinning.into()])
    }

    /// That contact's [weak axis](ContactDetails::with_weak_axis).
    #[inline]
    pub fn weak_axis(&self, index: usize) -> Option<WeakAxis> {
        self.weak_axes.get(index).copied().flatten()
    }

    /// The [surface velocity](ContactDetails::with_surface_velocity) of that contact, m/s.
    #[inline]
    pub(crate) fn surface_velocity(&self, index: usize) -> Vec3 {
        self.surface_velocities.get(index).copied().unwrap_or_default()
    }

    /// The velocity of that contact's wall, m/s; zero if it is between two nodes.
    #[inline]
    pub fn wall_velocity(&self, index: usize) -> DVec3 {
        let place = self.contacts.get(index).map(|contact| (contact.first ^ WALL) as usize);
        place.and_then(|place| self.wall_velocities.get(place)).copied().unwrap_or(DVec3::ZERO)
    }

    #[inline]
    pub(crate) fn has_levers(&self) -> bool {
        !self.levers.is_empty()
    }

    /// Whether its contacts need each side's turning by itself, and not only the sum of the two.
    #[inline]
    pub(crate) fn turns_apart(&self) -> bool {
        self.has_levers() || !self.resistances.is_empty()
    }

    pub(crate) fn has_moving_walls(&self) -> bool {
        !self.wall_velocities.is_empty()
    }

    /// The greatest pull of the contact with this index, N·s.
    #[inline]
    pub fn cohesion(&self, index: usize) -> f64 {
        self.cohesions.get(index).map_or(0.0, |&pull| pull.into())
    }

    #[inline]
    pub(crate) fn spring(&self, index: usize) -> Spring {
        self.springs.get(index).copied().unwrap_or_default()
    }

    /// A contact's levers, each followed by a number that means nothing. They are infinite if it has none.
    #[inline(always)]
    pub(crate) fn lever_numbers(&self, index: usize) -> [f32; 8] {
        let [a, b] = self.levers.get(index).unwrap_or(&NO_LEVERS);
        [a.x, a.y, a.z, b.x, b.x, b.y, b.z, b.z]
    }

    /// A contact's levers, or else those of balls.
    #[inline(always)]
    pub(crate) fn levers_or_radii(&self, index: usize, nodes: &[Node]) -> [Vec3; 2] {
        match self.levers.get(index) {
            Some(&[first, second]) if first.x != f32::INFINITY => [first, second],
            _ => {
                let Contact { first, second, normal, .. } = self.contacts[index];
                let radius = |node: u32| nodes.get(node as usize).map_or(0.0, |node| node.radius);
                [normal * radius(first), normal * -radius(second)]
            }
        }
    }

    /// The first contact whose details are wrong, and how.
    pub(crate) fn fault_in_details(&self, inertias: &[Inertia]) -> Option<(usize, &'static str)> {
        let is_length = |value: f32| (0.0..f32::INFINITY).contains(&value);
        let wild = |levers: &[Vec3; 2]| !(levers[0] + levers[1]).is_finite() && *levers != NO_LEVERS;
        let unsound =
            |resistance: &Resistance| !(is_length(resistance.rolling) && is_length(resistance.spinning));
        let is_no_axis =
            |it: WeakAxis| !(it.direction().is_normalized() && it.share() > 0.0 && it.share() <= 1.0);
        let needs_levers = |&index: &usize| {
            let Contact { first, second, .. } = self.contacts[index];
            self.levers(index).is_none()
                && [first, second].iter().any(|&node| Inertia::of(inertias, node as usize).is_some())
        };
        let all_have_levers = self.levers.len() == self.contacts.len()
            && self.levers.iter().fold(true, |all, levers| all & (levers[0].x != f32::INFINITY));
        let suspects = if inertias.is_empty() || all_have_levers { 0 } else { self.contacts.len() };
        [
            (self.levers.iter().position(wild), "has a lever that is not finite"),
            (
                self.surface_velocities.iter().position(|velocity| !velocity.is_finite()),
                "has a surface velocity that is not finite",
            ),
            (
                self.weak_axes.iter().position(|axis| axis.is_some_and(is_no_axis)),
                "has a weak axis that is not of unit length, or whose share is not between 0 and 1",
            ),
            (
                self.cohesions.iter().position(|&pull| !is_length(pull)),
                "has a cohesion that is negative or not finite",
            ),
            (self.resistances.iter().position(unsound), "has a resistance that is negative or not finite"),
            (
                self.springs
                    .iter()
                    .position(|it| !(it.compliance.into_iter().all(is_length) && it.preload.is_finite())),
                "has a compliance that is negative or not finite",
            ),
            (
                self.limits.iter().position(|limit| !(0.0..=f32::INFINITY).contains(limit)),
                "has a greatest impulse that is negative or not a number",
            ),
            ((0..suspects).find(needs_levers), "needs levers, as one of its nodes has an inertia"),
        ]
        .into_iter()
        .find_map(|(index, fault)| Some((index?, fault)))
    }

    /// Adds `factor` times the effect of these contacts' impulses to the velocities of the chosen nodes.
    pub(crate) fn add_effects(
        &self,
        indices: impl Iterator<Item = usize>,
        (nodes, inertias): (&mut [Node], &[Inertia]),
        factor: f64,
        chosen: impl Fn(u32) -> bool,
    ) {
        for index in indices {
            let (contact, angular_impulse) = (&self.contacts[index], self.angular_impulse(index));
            if (!contact.is_loaded() && angular_impulse == DVec3::ZERO)
                || !(chosen(contact.second) || contact.first().is_some_and(|_| chosen(contact.first)))
            {
                continue;
            }
            let levers = self.levers_or_radii(index, nodes);
            for (number, lever, sign) in [(contact.first, levers[0], -1.0), (contact.second, levers[1], 1.0)]
            {
                if let Some(node) = nodes.get_mut(number as usize).filter(|_| chosen(number)) {
                    let (inertia, share) =
                        (Inertia::of(inertias, number as usize), sign * factor / node.mass);
                    let twist = node.turn_per_rim(inertia).as_dmat3()
                        * (lever.as_dvec3().cross(contact.impulse()) + angular_impulse);
                    node.velocity += contact.impulse() * share;
                    node.add_rim_velocity(twist * (share * f64::from(node.rim_response(inertia))), inertia);
                }
            }
        }
    }
}
