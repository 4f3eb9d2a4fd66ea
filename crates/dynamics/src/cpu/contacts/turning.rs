//! Friction at contacts that turn.
//!
//! The solver takes each point to move along its tangent for the whole step. Held still by that measure, a block would
//! spiral off a turntable, and a wobbling pebble would gain energy. So friction goes by the slip in the step's middle.

use conestep_math::DVec3;
use conestep_solver::Node;
use conestep_solver::tuning::{NOTABLE_DRIFT, SMOOTH_ROLLING};

use super::builder::{ContactBuilder, ContactPoint};

impl ContactBuilder<'_> {
    /// The velocity of a turning wall for friction, m/s. A body that the wall carries has just that at every point.
    /// `lever` leads from the surface's origin to the contact.
    pub(crate) fn carried(&self, site: &ContactPoint, surface: usize, lever: DVec3) -> DVec3 {
        let (walls, step) = (self.context.walls, self.context.model.step);
        let (owner, turn) = (&walls.owners[surface], walls.surfaces.list()[surface].turn());
        let own_lever = self.lever(site, site.second, 1);
        let center = owner.offset + lever - own_lever;
        let last_chord = owner.travel + center - owner.turn.conjugate() * center;
        let astray = self.before[site.second].velocity() * step - last_chord;
        (owner.travel + owner.turn * center - center + turn.cross(own_lever + 0.5 * astray)) / step
    }

    /// The angular velocity of the line between two free bodies that do not slip, rad/s.
    #[inline]
    pub(crate) fn shared_spin(&self, slots: [usize; 2]) -> DVec3 {
        let [a, b] = slots.map(|slot| (&self.before[slot], self.spheres[slot].radius()));
        (a.0.angular_velocity() * a.1 + b.0.angular_velocity() * b.1) / (a.1 + b.1)
    }

    /// What to add to the velocity of a free first side's surface, m/s. Unless the contact's past tells better, it is
    /// taken to stay with the smaller body.
    #[inline(always)]
    pub(crate) fn turned_along(&self, site: &ContactPoint, first: usize) -> DVec3 {
        let drift = site.slip_to_come.map_or_else(
            || {
                let velocity = self.before[site.second].velocity() - self.before[first].velocity();
                0.5 * self.context.model.step * self.shared_spin([first, site.second]).cross(velocity)
            },
            |slip| -slip,
        );
        let is_notable = drift.length_squared() > (NOTABLE_DRIFT * self.context.speed_scale).powi(2);
        if is_notable { drift.reject_from_normalized(site.separation.normal()) } else { DVec3::ZERO }
    }
}

/// What the turning of its free sides adds to a contact's velocity, m/s.
#[inline]
pub(crate) fn rolling(first: Option<&Node>, second: &Node, levers: [DVec3; 2]) -> DVec3 {
    second.angular_velocity().cross(levers[1])
        - first.map_or(DVec3::ZERO, |it| it.angular_velocity().cross(levers[0]))
}

/// The slip that a contact gains in half a step, if it rolls on smoothly from the `last` step's [`rolling`], m/s.
#[inline(always)]
pub(crate) fn slip_to_come(
    first: Option<&Node>,
    second: &Node,
    levers: [DVec3; 2],
    last: DVec3,
    step: f64,
) -> Option<DVec3> {
    let change = rolling(first, second, levers) - last;
    let [a, b] = [first, Some(second)].map(|side| side.map_or(0.0, |it| it.angular_velocity().length()));
    let rims = a * levers[0].length() + b * levers[1].length();
    (change.length() < SMOOTH_ROLLING * step * (a + b) * rims).then_some(0.5 * change)
}
