//! The arms, the steps and the resistances of a batch whose sides turn each by itself. [`crate::block`] works them out.
#![allow(clippy::needless_range_loop)]

use conestep_math::glam::{Mat3, Vec3};
use conestep_math::lanes::{Lanes, Real, RowVector};
use conestep_math::wide::{Columns, Number, Triple, Wide};
use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::arms::{ArmLanes, EvenArmLanes};
use super::batch::{Batch, unscaled};
use super::details::{Details, Seated};
use super::layout::Source;
use super::rows::of_resistance;
use crate::block::{Arms, ResistanceRow, Response};
use crate::problem::NODES_PER_TASK;
use crate::{Inertia, Problem};

#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(crate) struct LeverBatch<R, const W: usize> {
    /// The inverses of the responses along and across the normal.
    pub(crate) normal_step: [R; W],
    pub(crate) tangent_step: [R; W],
    pub(crate) coupling: [[R; W]; 3],
}

/// The fields are those of [`ResistanceRow`].
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(crate) struct ResistanceBatch<R, const W: usize> {
    pub(crate) impulse: [[R; W]; 3],
    /// The impulse one sweep ago.
    pub(crate) earlier: [[R; W]; 3],
    /// If no body's moments differ, each side's arm is this number times the identity.
    pub(crate) even_arms: [[R; W]; 2],
    pub(crate) bias: [[R; W]; 3],
    pub(crate) spin_step: [R; W],
    pub(crate) rolling: [R; W],
    pub(crate) spinning: [R; W],
    pub(crate) length: [R; W],
}

impl<R: Real, const W: usize> ResistanceBatch<R, W> {
    /// A lane's angular impulse, N·m·s. `response` is the sum of the two inverse masses.
    #[inline]
    pub(crate) fn true_impulse(&self, lane: usize, response: R) -> Vec3 {
        unscaled(&self.impulse, lane, response) * self.length[lane].to_f32()
    }
}

/// How a node turns, as eight numbers for one load: the entries xx, xy, xz, yy, yz and zz of its symmetric angular velocity
/// for a unit rim velocity, 1/m, and then its radius, m.
pub(crate) type Turn = [f32; 8];

/// Lists each node's [`Turn`], and then a wall's, if any contact needs them.
pub(crate) fn list_turns(problem: &Problem, turns: &mut Vec<Turn>) {
    turns.clear();
    if problem.groups.iter().any(|group| group.turns_apart()) {
        turns.par_extend(problem.nodes.par_iter().with_min_len(NODES_PER_TASK).enumerate().map(
            |(index, node)| {
                let Mat3 { x_axis: x, y_axis: y, z_axis: z } =
                    node.turn_per_rim(Inertia::of(&problem.inertias, index));
                [x.x, x.y, x.z, y.y, y.z, z.z, node.radius, 0.0]
            },
        ));
        turns.push([0.0; 8]);
    }
}

#[inline(always)]
fn store_side<S: Simd, V: Lanes<S, W>, const W: usize>(
    Triple { x, y, z }: Triple<Wide<S, V>>,
    side: usize,
    lanes: &mut EvenArmLanes<V::Element, W>,
) {
    x.0.store_slice(&mut lanes[0][side]);
    y.0.store_slice(&mut lanes[1][side]);
    z.0.store_slice(&mut lanes[2][side]);
}

#[inline(always)]
fn store_arms<S: Simd, V: Lanes<S, W>, const W: usize>(
    arms: &Arms<Wide<S, V>>,
    lanes: &mut ArmLanes<V::Element, W>,
) {
    for side in 0..2 {
        for column in 0..3 {
            store_side(arms.0[side][column], side, &mut lanes[column]);
        }
    }
}

impl<R: Real, const W: usize> Details<R, W> {
    /// Unless the batch `is_new`, its resistances keep their impulses.
    #[inline(always)]
    pub(crate) fn load_turning<S: Simd, V: Lanes<S, W, Element = R>>(
        &mut self,
        simd: S,
        number: usize,
        batch: &Batch<R, W>,
        source: Source,
        seated: &Seated<R, W>,
        is_new: bool,
    ) {
        let (zero, blank) = (Wide::new(V::splat(simd, R::ZERO)), V::Row::splat(simd, R::ZERO));
        let (normal, response) =
            (Triple::<Wide<S, V>>::load(simd, &batch.normal), Wide::load(simd, &seated.responses));
        let (mut turns, listed): ([Columns<Wide<S, V>>; 2], _) = ([[normal; 3]; 2], source.packing.turns);
        let (mut levers, mut shares, mut rows) = ([normal; 2], [zero; 2], [blank; W]);
        for side in 0..2 {
            for lane in 0..W {
                let node = [seated.contacts[lane].first, seated.contacts[lane].second][side] as usize;
                rows[lane] = V::Row::of_singles(simd, &listed[node.min(listed.len() - 1)]);
            }
            let [xx, xy, xz, yy, yz, zz, radius, _] = V::columns(simd, rows);
            turns[side] = [
                Triple::of_lanes([xx, xy, xz]),
                Triple::of_lanes([xy, yy, yz]),
                Triple::of_lanes([xz, yz, zz]),
            ];
            levers[side] = normal * Wide::new(if side == 0 { radius } else { -radius });
            // The smallest normal number keeps an empty lane's 0 / 0 away.
            shares[side] =
                Wide::load(simd, &seated.rim_responses[side]) / Wide::new(response.0 + R::MIN_POSITIVE);
        }
        if source.group.has_levers() {
            for lane in 0..W {
                rows[lane] = V::Row::of_singles(simd, &source.group.lever_numbers(seated.indices[lane]));
            }
            let [a, b, c, _, d, e, f, _] = V::columns(simd, rows);
            let are_given = Wide::new(a).is_below(zero.constant(f64::INFINITY));
            levers[0] = Triple::choose(are_given, Triple::of_lanes([a, b, c]), levers[0]);
            levers[1] = Triple::choose(are_given, Triple::of_lanes([d, e, f]), levers[1]);
            let arms = Arms::new(turns, levers);
            if let Some(even_arms) = self.even_arms.get_mut(number) {
                store_side(levers[0] * -turns[0][0].x, 0, even_arms);
                store_side(levers[1] * turns[1][0].x, 1, even_arms);
            } else {
                store_arms(&arms, &mut self.arms[number]);
            }
            let found = Response::of_contact(
                arms.block(shares),
                normal,
                Wide::load(simd, &batch.friction),
                source.model,
            );
            let steps = &mut self.levers[number];
            found.coupling.store(&mut steps.coupling);
            found.normal.inverse().0.store_slice(&mut steps.normal_step);
            found.tangent.inverse().0.store_slice(&mut steps.tangent_step);
        }
        let Some(resistances) = self.resistances.get_mut(number) else { return };
        for lane in 0..W {
            let given = source.group.resistances.get(seated.indices[lane]);
            rows[lane] = V::Row::of_singles(simd, given.map_or(&[0.0; 8], of_resistance));
        }
        let [rolling, spinning, a, b, c, d, e, f] = V::columns(simd, rows);
        let lengths = [Wide::new(rolling), Wide::new(spinning)];
        let row = ResistanceRow::new(turns, normal, lengths, Triple::of_lanes([d, e, f]), shares);
        row.bias.store(&mut resistances.bias);
        row.spin_step.0.store_slice(&mut resistances.spin_step);
        row.rolling.0.store_slice(&mut resistances.rolling);
        row.spinning.0.store_slice(&mut resistances.spinning);
        row.length.0.store_slice(&mut resistances.length);
        for side in 0..2 {
            row.arms.0[side][0].x.0.store_slice(&mut resistances.even_arms[side]);
        }
        if let Some(arms) = self.resistance_arms.get_mut(number) {
            store_arms(&row.arms, arms);
        }
        if is_new {
            // A contact with no load has no resistance, whatever the guess is.
            let impulse = Triple::<Wide<S, V>>::load(simd, &batch.impulse);
            let factor = Wide::choose(zero.is_below(impulse.dot(impulse)), response / row.length, zero);
            (Triple::of_lanes([a, b, c]) * factor).store(&mut resistances.impulse);
        }
    }
}
