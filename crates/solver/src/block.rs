//! How a contact with levers, or a resistance, answers its own impulse, and the steps that follow.
//!
//! Between balls that 3 × 3 block is diagonal, and one step solves the contact. Otherwise a push
//! along the normal also makes the contact slip. With Coulomb's law the normal is solved first, and
//! the tangent then sees its effect. The relaxed law projects both at once, so its steps come from a
//! diagonal that bounds the block from above.

use conestep_math::DVec3;
use conestep_math::glam::DMat3;

use crate::contact::Resistance;
use crate::{Contact, ContactGroup, FrictionModel, Problem};

/// A symmetric block, seen from a normal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Response {
    pub(crate) normal: f64,
    /// The largest response across the normal.
    pub(crate) tangent: f64,
    /// The slip that a unit impulse along the normal causes.
    pub(crate) coupling: DVec3,
}

impl Response {
    #[inline(always)]
    fn of(block: DMat3, normal: DVec3) -> Self {
        let pushed = block * normal;
        let along = pushed.dot(normal);
        let coupling = pushed - along * normal;
        // The trace and the sum of squares of the 2 × 2 tangential part give its eigenvalues.
        let squares =
            block.x_axis.length_squared() + block.y_axis.length_squared() + block.z_axis.length_squared();
        let squares = squares - along * along - 2.0 * coupling.length_squared();
        let mean = 0.5 * (block.diagonal().element_sum() - along);
        Self { normal: along, tangent: mean + (0.5 * squares - mean * mean).max(0.0).sqrt(), coupling }
    }

    /// A diagonal that is nowhere less.
    #[inline(always)]
    fn bounded(self) -> Self {
        let spill = self.coupling.length();
        Self { normal: self.normal + spill, tangent: self.tangent + spill, coupling: DVec3::ZERO }
    }
}

/// Each side's angular velocity for a unit rim velocity; zero for a wall.
#[inline(always)]
pub(crate) fn turns_per_rim(problem: &Problem, contact: &Contact) -> [DMat3; 2] {
    let of = |index: usize| {
        let (node, inertia) = problem.node(index);
        node.turn_per_rim(inertia)
    };
    [contact.first().map_or(DMat3::ZERO, of), of(contact.second())]
}

/// How a pair of sides turns. An impulse on the second changes each side's rim velocity by its
/// inverse rim mass times `arm × impulse`; the rim velocity adds `armᵀ × rim` to the row's velocity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arms(pub(crate) [DMat3; 2]);

impl Arms {
    #[inline(always)]
    pub(crate) fn of_contact(problem: &Problem, group: &ContactGroup, index: usize) -> Self {
        let turns = turns_per_rim(problem, &group.contacts[index]);
        let levers = group.levers_or_radii(index, &problem.nodes);
        let arm = |DMat3 { x_axis, y_axis, z_axis }, lever: DVec3| {
            DMat3::from_cols(
                y_axis * lever.z - z_axis * lever.y,
                z_axis * lever.x - x_axis * lever.z,
                x_axis * lever.y - y_axis * lever.x,
            )
        };
        Self([arm(turns[0], -levers[0]), arm(turns[1], levers[1])])
    }

    /// The turning part of the block, for these inverse rim masses.
    #[inline(always)]
    pub(crate) fn block(&self, inverse_rim_masses: [f64; 2]) -> DMat3 {
        let [a, b] = self.0;
        a.transpose() * a * inverse_rim_masses[0] + b.transpose() * b * inverse_rim_masses[1]
    }

    /// What the sweeps divide by. `rim_shares` are the inverse rim masses, and the result is too, in
    /// units of the sum of the two inverse masses.
    #[inline(always)]
    pub(crate) fn response(&self, contact: &Contact, rim_shares: [f64; 2], model: FrictionModel) -> Response {
        let response = Response::of(DMat3::IDENTITY + self.block(rim_shares), contact.normal());
        match model {
            FrictionModel::Relaxed => response.bounded(),
            // Sliding friction follows the normal impulse, and feeds back. Allowing for that keeps
            // the step from overshooting, which momentum would amplify.
            FrictionModel::Coulomb => {
                let feedback = f64::from(contact.friction).min(1.0) * response.coupling.length();
                Response { normal: response.normal + feedback, ..response }
            }
        }
    }
}

/// A resistance in the units of a contact: angular impulses are divided by `length` and angular
/// velocities multiplied by it. The length is such that the response to rolling is that of the two
/// masses to a push.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Brake {
    pub(crate) arms: Arms,
    pub(crate) length: f64,
    /// The response to rolling over the response to spinning.
    pub(crate) spin_step: f64,
    /// The greatest scaled impulses for a unit normal impulse.
    pub(crate) rolling: f64,
    pub(crate) spinning: f64,
    /// The wall's part of the row's velocity, m/s.
    pub(crate) bias: DVec3,
}

impl Brake {
    /// `rim_shares` are as for [`Arms::response`].
    #[inline]
    pub(crate) fn new(
        problem: &Problem,
        contact: &Contact,
        resistance: &Resistance,
        rim_shares: [f64; 2],
    ) -> Self {
        let [first, second] = turns_per_rim(problem, contact);
        let response = Response::of(Arms([first, second]).block(rim_shares), contact.normal()).bounded();
        let length = response.tangent.sqrt().recip();
        Self {
            arms: Arms([first * -length, second * length]),
            length,
            spin_step: response.tangent / response.normal,
            rolling: f64::from(resistance.rolling) / length,
            spinning: f64::from(resistance.spinning) / length,
            bias: resistance.wall_spin.as_dvec3() * -length,
        }
    }
}
