//! How a contact with levers, or a resistance, answers its own impulse, and the steps that follow.
//!
//! Between balls that 3 × 3 block is diagonal, and one step solves the contact. Otherwise a push
//! along the normal also makes the contact slip. With Coulomb's law the normal is solved first, and
//! the tangent then sees its effect. The relaxed law projects both at once, so its steps come from a
//! diagonal that bounds the block from above.

use conestep_math::glam::Mat3;
use conestep_math::wide::{Columns, Number, Triple, columns_of};

use crate::{Contact, ContactGroup, FrictionModel, Inertia, Problem};

/// A symmetric block, seen from a normal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Response<T> {
    pub(crate) normal: T,
    /// The largest response across the normal.
    pub(crate) tangent: T,
    /// The slip that a unit impulse along the normal causes.
    pub(crate) coupling: Triple<T>,
}

impl<T: Number> Response<T> {
    #[inline(always)]
    fn of(block @ [x, y, z]: Columns<T>, normal: Triple<T>) -> Self {
        let pushed = normal.through(block);
        let (along, half) = (pushed.dot(normal), normal.x.constant(0.5));
        let coupling = pushed - normal * along;
        // The trace and the sum of squares of the 2 × 2 tangential part give its eigenvalues.
        let half_squares = half * (x.dot(x) + y.dot(y) + z.dot(z) - along * along) - coupling.dot(coupling);
        let mean = half * (x.x + y.y + z.z - along);
        Self { normal: along, tangent: mean + (half_squares - mean * mean).at_least(0.0).root(), coupling }
    }

    /// What the sweeps divide by, for a contact with this turning part of its [block](Arms::block).
    #[inline(always)]
    pub(crate) fn of_contact(
        turning: Columns<T>,
        normal: Triple<T>,
        friction: T,
        model: FrictionModel,
    ) -> Self {
        let (turning, one) = (Self::of(turning, normal), friction.constant(1.0));
        let response = Self { normal: one + turning.normal, tangent: one + turning.tangent, ..turning };
        match model {
            FrictionModel::Relaxed => response.bounded(),
            // Sliding friction follows the normal impulse, and feeds back. Allowing for that keeps
            // the step from overshooting, which momentum would amplify.
            FrictionModel::Coulomb => Self {
                normal: response.normal + friction.at_most(1.0) * response.coupling.length(),
                ..response
            },
        }
    }

    /// A diagonal that is nowhere less.
    #[inline(always)]
    fn bounded(self) -> Self {
        let spill = self.coupling.length();
        Self {
            normal: self.normal + spill,
            tangent: self.tangent + spill,
            coupling: Triple::new([spill.constant(0.0); 3]),
        }
    }
}

/// Each side's angular velocity for a unit rim velocity; zero for a wall.
#[inline(always)]
pub(crate) fn turns_per_rim(problem: &Problem, contact: &Contact) -> [Mat3; 2] {
    let of = |index: u32| {
        let inertia = Inertia::of(&problem.inertias, index as usize);
        problem.nodes.get(index as usize).map_or(Mat3::ZERO, |node| node.turn_per_rim(inertia))
    };
    [of(contact.first), of(contact.second)]
}

/// How a pair of sides turns. An impulse on the second changes each side's rim velocity by its
/// inverse rim mass times `arm × impulse`; the rim velocity adds `armᵀ × rim` to the row's velocity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arms<T>(pub(crate) [Columns<T>; 2]);

impl Arms<f64> {
    #[inline(always)]
    pub(crate) fn of_contact(problem: &Problem, group: &ContactGroup, index: usize) -> Self {
        let turns = turns_per_rim(problem, &group.contacts[index]).map(|turn| columns_of(turn.as_dmat3()));
        let of_balls = || {
            let Contact { first, second, normal, .. } = group.contacts[index];
            let radius =
                |node: u32| problem.nodes.get(node as usize).map_or(0.0, |node| f64::from(node.radius));
            [radius(first), -radius(second)].map(|length| normal.as_dvec3().normalize() * length)
        };
        Self::new(turns, group.levers(index).unwrap_or_else(of_balls).map(Triple::from))
    }
}

impl<T: Number> Arms<T> {
    /// From the sides' [`turns_per_rim`], and their levers, m.
    #[inline(always)]
    pub(crate) fn new(turns: [Columns<T>; 2], [first, second]: [Triple<T>; 2]) -> Self {
        #[inline(always)]
        fn arm<T: Number>([x, y, z]: Columns<T>, lever: Triple<T>) -> Columns<T> {
            [y * lever.z - z * lever.y, z * lever.x - x * lever.z, x * lever.y - y * lever.x]
        }
        Self([arm(turns[0], Triple::new([-first.x, -first.y, -first.z])), arm(turns[1], second)])
    }

    /// Each side's matrix times a factor of its own.
    #[inline(always)]
    fn scaled([[a, b, c], [d, e, f]]: [Columns<T>; 2], [first, second]: [T; 2]) -> Self {
        Self([[a * first, b * first, c * first], [d * second, e * second, f * second]])
    }

    /// The turning part of the block. `rim_shares` are the inverse rim masses, and the result is too, in units
    /// of the sum of the two inverse masses.
    #[inline(always)]
    pub(crate) fn block(&self, rim_shares: [T; 2]) -> Columns<T> {
        #[inline(always)]
        fn entry<T: Number>([a, b]: &[Columns<T>; 2], [i, j]: [usize; 2], shares: [T; 2]) -> T {
            a[i].dot(a[j]) * shares[0] + b[i].dot(b[j]) * shares[1]
        }
        let (arms, shares) = (&self.0, rim_shares);
        let (xy, xz, yz) =
            (entry(arms, [0, 1], shares), entry(arms, [0, 2], shares), entry(arms, [1, 2], shares));
        [
            Triple::new([entry(arms, [0, 0], shares), xy, xz]),
            Triple::new([xy, entry(arms, [1, 1], shares), yz]),
            Triple::new([xz, yz, entry(arms, [2, 2], shares)]),
        ]
    }
}

/// A resistance in the units of a contact: angular impulses are divided by `length` and angular
/// velocities multiplied by it. The length is such that the response to rolling is that of the two
/// masses to a push.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ResistanceRow<T> {
    pub(crate) arms: Arms<T>,
    pub(crate) length: T,
    /// The response to rolling over the response to spinning.
    pub(crate) spin_step: T,
    /// The greatest scaled impulses for a unit normal impulse.
    pub(crate) rolling: T,
    pub(crate) spinning: T,
    /// The wall's part of the row's velocity, m/s.
    pub(crate) bias: Triple<T>,
}

impl<T: Number> ResistanceRow<T> {
    /// From the sides' [`turns_per_rim`], the lengths of the resistance to rolling and to spinning, m, and a wall's spin,
    /// rad/s. `rim_shares` are as for [`Arms::block`]. Sides that cannot turn get a row that does nothing.
    #[inline(always)]
    pub(crate) fn new(
        turns: [Columns<T>; 2],
        normal: Triple<T>,
        lengths: [T; 2],
        wall_spin: Triple<T>,
        rim_shares: [T; 2],
    ) -> Self {
        let (first, second, one) = (turns[0][0].x, turns[1][0].x, normal.x.constant(1.0));
        let can_turn = one.constant(0.0).is_below(second);
        // In this unit of length the block's squares fit single precision, at any scale.
        let unit = T::choose(can_turn, T::choose(first.is_below(second), second, first).inverse(), one);
        let response = Response::of(Arms::scaled(turns, [unit; 2]).block(rim_shares), normal).bounded();
        let length = T::choose(can_turn, unit / response.tangent.root(), one);
        Self {
            arms: Arms::scaled(turns, [-length, length]),
            length,
            spin_step: T::choose(can_turn, response.tangent / response.normal, one),
            rolling: lengths[0] / length,
            spinning: lengths[1] / length,
            bias: wall_spin * -length,
        }
    }
}
