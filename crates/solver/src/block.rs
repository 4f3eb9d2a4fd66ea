//! How a contact with levers, or a resistance, answers its own impulse, and the steps that follow.
//!
//! Between balls that 3 × 3 block is diagonal, and one step solves the contact. Otherwise a push
//! along the normal also makes the contact slip. With Coulomb's law the normal is solved first, and
//! the tangent then sees its effect. The relaxed law projects both at once, so its steps come from a
//! diagonal that bounds the block from above. Like the contacts, all this is in single precision.

use conestep_math::glam::{Mat3, Mat3A, Vec3, Vec3A};

use crate::contact::Resistance;
use crate::{Contact, ContactGroup, FrictionModel, Problem};

/// A symmetric block, seen from a normal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Response {
    pub(crate) normal: f32,
    /// The largest response across the normal.
    pub(crate) tangent: f32,
    /// The slip that a unit impulse along the normal causes.
    pub(crate) coupling: Vec3,
}

impl Response {
    #[inline(always)]
    fn of(block: Mat3, normal: Vec3) -> Self {
        let pushed = block * normal;
        let along = pushed.dot(normal);
        let coupling = pushed - along * normal;
        // The trace and the sum of squares of the 2 × 2 tangential part give its eigenvalues.
        let squares =
            block.x_axis.length_squared() + block.y_axis.length_squared() + block.z_axis.length_squared();
        let squares = squares - along * along - 2.0 * coupling.length_squared();
        let mean = 0.5 * (block.x_axis.x + block.y_axis.y + block.z_axis.z - along);
        Self { normal: along, tangent: mean + (0.5 * squares - mean * mean).max(0.0).sqrt(), coupling }
    }

    /// What the sweeps divide by, for a contact with this [`turning_block`].
    #[inline(always)]
    pub(crate) fn of_contact(turning: Mat3, normal: Vec3, friction: f32, model: FrictionModel) -> Self {
        let turning = Self::of(turning, normal);
        let response = Self { normal: 1.0 + turning.normal, tangent: 1.0 + turning.tangent, ..turning };
        match model {
            FrictionModel::Relaxed => response.bounded(),
            // Sliding friction follows the normal impulse, and feeds back. Allowing for that keeps
            // the step from overshooting, which momentum would amplify.
            FrictionModel::Coulomb => {
                Self { normal: response.normal + friction.min(1.0) * response.coupling.length(), ..response }
            }
        }
    }

    /// A diagonal that is nowhere less.
    #[inline(always)]
    fn bounded(self) -> Self {
        let spill = self.coupling.length();
        Self { normal: self.normal + spill, tangent: self.tangent + spill, coupling: Vec3::ZERO }
    }
}

/// Each side's angular velocity for a unit rim velocity; zero for a wall.
#[inline(always)]
pub(crate) fn turns_per_rim(problem: &Problem, contact: &Contact) -> [Mat3A; 2] {
    let of = |index: usize| {
        let (node, inertia) = problem.node(index);
        node.turn_per_rim(inertia)
    };
    [contact.first().map_or(Mat3A::ZERO, of), of(contact.second())]
}

/// How a pair of sides turns. An impulse on the second changes each side's rim velocity by its
/// inverse rim mass times `arm × impulse`; the rim velocity adds `armᵀ × rim` to the row's velocity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arms(pub(crate) [Mat3A; 2]);

impl Arms {
    #[inline(always)]
    pub(crate) fn of_contact(problem: &Problem, group: &ContactGroup, index: usize) -> Self {
        let turns = turns_per_rim(problem, &group.contacts[index]);
        let levers = group.levers_or_radii(index, &problem.nodes);
        let arm = |Mat3A { x_axis, y_axis, z_axis }, lever: Vec3A| {
            Mat3A::from_cols(
                y_axis * lever.z - z_axis * lever.y,
                z_axis * lever.x - x_axis * lever.z,
                x_axis * lever.y - y_axis * lever.x,
            )
        };
        Self([arm(turns[0], -levers[0]), arm(turns[1], levers[1])])
    }

    /// See [`turning_block`].
    pub(crate) fn block(&self, rim_shares: [f32; 2]) -> Mat3 {
        turning_block(self.0.map(Mat3::from), rim_shares)
    }
}

/// The turning part of a block. `rim_shares` are the inverse rim masses, and the result is too, in units
/// of the sum of the two inverse masses.
#[inline(always)]
pub(crate) fn turning_block([a, b]: [Mat3; 2], rim_shares: [f32; 2]) -> Mat3 {
    let entry =
        |i: usize, j: usize| a.col(i).dot(a.col(j)) * rim_shares[0] + b.col(i).dot(b.col(j)) * rim_shares[1];
    let (xy, xz, yz) = (entry(0, 1), entry(0, 2), entry(1, 2));
    Mat3::from_cols_array(&[entry(0, 0), xy, xz, xy, entry(1, 1), yz, xz, yz, entry(2, 2)])
}

/// A resistance in the units of a contact: angular impulses are divided by `length` and angular
/// velocities multiplied by it. The length is such that the response to rolling is that of the two
/// masses to a push.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ResistanceRow {
    pub(crate) arms: Arms,
    pub(crate) length: f32,
    /// The response to rolling over the response to spinning.
    pub(crate) spin_step: f32,
    /// The greatest scaled impulses for a unit normal impulse.
    pub(crate) rolling: f32,
    pub(crate) spinning: f32,
    /// The wall's part of the row's velocity, m/s.
    pub(crate) bias: Vec3A,
}

impl ResistanceRow {
    /// `rim_shares` are as for [`turning_block`].
    #[inline]
    pub(crate) fn new(
        problem: &Problem,
        contact: &Contact,
        resistance: &Resistance,
        rim_shares: [f32; 2],
    ) -> Self {
        let [first, second] = turns_per_rim(problem, contact);
        // In this unit of length the block's squares fit single precision, at any scale.
        let unit = first.x_axis.x.max(second.x_axis.x).recip();
        let block = Arms([first * unit, second * unit]).block(rim_shares);
        let response = Response::of(block, contact.normal).bounded();
        let length = unit / response.tangent.sqrt();
        Self {
            arms: Arms([first * -length, second * length]),
            length,
            spin_step: response.tangent / response.normal,
            rolling: resistance.rolling / length,
            spinning: resistance.spinning / length,
            bias: Vec3A::from(resistance.wall_spin) * -length,
        }
    }
}
