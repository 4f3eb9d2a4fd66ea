//! What a tile's batches have besides, if their contacts have levers, cohesion, resistance, springs, limits or weak axes.
//!
//! Each list is empty, or has one entry for each batch. Numbers are scaled as in [`super::batch`].
//! Arms and steps are worked out in single precision, as [`crate::block`] does for every method.

use std::ops::Range;

use conestep_math::WeakAxis;
use conestep_math::glam::{Vec3, Vec3A};
use conestep_math::lanes::Real;

use super::arms::{ArmLanes, BatchArms, EvenArmLanes, vector_at};
use super::batch::{Batch, unscaled};
use super::layout::Source;
use crate::FrictionModel;
use crate::block::{Arms, ResistanceRow, Response, turning_block};
use crate::sweeps::sharing::bodies::SolverBody;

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
    pub(crate) arms: ArmLanes<R, W>,
    pub(crate) bias: [[R; W]; 3],
    pub(crate) spin_step: [R; W],
    pub(crate) rolling: [R; W],
    pub(crate) spinning: [R; W],
    length: [f32; W],
}

/// The fields are those of [`Spring`](crate::contact::Spring).
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(crate) struct SpringBatch<R, const W: usize> {
    pub(crate) compliance: [[R; W]; 2],
    pub(crate) preload: [[R; W]; 3],
}

#[derive(Debug, Default)]
pub(crate) struct Details<R, const W: usize> {
    pub(crate) levers: Vec<LeverBatch<R, W>>,
    /// With levers, one of these two is in use.
    pub(crate) arms: Vec<ArmLanes<R, W>>,
    pub(crate) even_arms: Vec<EvenArmLanes<R, W>>,
    pub(crate) surface_velocities: Vec<[[R; W]; 3]>,
    pub(crate) weak_axes: Vec<[Option<WeakAxis>; W]>,
    pub(crate) cohesions: Vec<[R; W]>,
    pub(crate) resistance_rows: Vec<ResistanceBatch<R, W>>,
    pub(crate) springs: Vec<SpringBatch<R, W>>,
    /// The greatest normal impulses.
    pub(crate) limits: Vec<[R; W]>,
    /// Whether any of the lists is in use.
    pub(crate) any: bool,
}

impl<R: Real, const W: usize> Details<R, W> {
    /// Starts again, with lanes that do nothing for this many batches.
    pub(crate) fn reset(&mut self, source: Source, batches: usize) {
        self.levers.clear();
        self.arms.clear();
        self.even_arms.clear();
        self.surface_velocities.clear();
        self.weak_axes.clear();
        self.cohesions.clear();
        self.resistance_rows.clear();
        self.springs.clear();
        self.limits.clear();
        let group = source.group;
        self.any = group.has_levers()
            || !group.weak_axes.is_empty()
            || group.cohesions.len() + group.resistances.len() + group.springs.len() + group.limits.len() > 0;
        self.grow(source, batches);
    }

    /// Adds lanes that do nothing, up to this many batches.
    pub(crate) fn grow(&mut self, source: Source, batches: usize) {
        let (zero, one) = ([R::ZERO; W], [R::ONE; W]);
        let (vector, arms) = ([zero; 3], [[[zero; 3]; 3]; 2]);
        if source.group.has_levers() {
            self.levers.resize(batches, LeverBatch { normal_step: one, tangent_step: one, coupling: vector });
            if source.problem.inertias.is_empty() {
                self.even_arms.resize(batches, [vector; 2]);
            } else {
                self.arms.resize(batches, arms);
            }
        }
        if !source.group.surface_velocities.is_empty() {
            self.surface_velocities.resize(batches, vector);
        }
        if !source.group.weak_axes.is_empty() {
            self.weak_axes.resize(batches, [None; W]);
        }
        if !source.group.cohesions.is_empty() {
            self.cohesions.resize(batches, zero);
        }
        if !source.group.springs.is_empty() {
            self.springs.resize(batches, SpringBatch { compliance: [zero; 2], preload: vector });
        }
        if !source.group.limits.is_empty() {
            self.limits.resize(batches, [R::from(f32::INFINITY); W]);
        }
        if !source.group.resistances.is_empty() {
            let (impulse, earlier, bias) = (vector, vector, vector);
            let (spin_step, rolling, spinning, length) = (zero, zero, zero, [0.0; W]);
            self.resistance_rows.resize(
                batches,
                ResistanceBatch { impulse, earlier, arms, bias, spin_step, rolling, spinning, length },
            );
        }
    }

    /// Works out the steps of every lane, in loops that the compiler turns into vector code.
    pub(crate) fn finish(&mut self, batches: &[Batch<R, W>], model: FrictionModel) {
        for (number, batch) in batches.iter().enumerate().take(self.levers.len()) {
            match model {
                FrictionModel::Coulomb => self.finish_lanes(batch, number, 0..W, FrictionModel::Coulomb),
                FrictionModel::Relaxed => self.finish_lanes(batch, number, 0..W, FrictionModel::Relaxed),
            }
        }
    }

    /// The same for some lanes of the batch with this number.
    #[inline(always)]
    pub(crate) fn finish_lanes(
        &mut self,
        batch: &Batch<R, W>,
        number: usize,
        lanes: Range<usize>,
        model: FrictionModel,
    ) {
        match (self.levers.get_mut(number), self.arms.get(number), self.even_arms.get(number)) {
            (Some(levers), Some(arms), _) => levers.finish(batch, arms, lanes, model),
            (Some(levers), _, Some(arms)) => levers.finish(batch, arms, lanes, model),
            _ => {}
        }
    }

    /// Fills a lane from the contact at a place of the run, which acts on these bodies. It must then be
    /// finished.
    pub(crate) fn set(
        &mut self,
        [batch, lane]: [usize; 2],
        source: Source,
        place: u16,
        bodies: [SolverBody<R>; 2],
    ) {
        let (index, response) = (source.index(place), bodies[0].inverse_mass() + bodies[1].inverse_mass());
        let contact = &source.group.contacts[index];
        let rim_shares = [bodies[0].inverse_rim_mass() / response, bodies[1].inverse_rim_mass() / response];
        if let Some(levers) = self.levers.get_mut(batch) {
            if let Some(arms) = self.even_arms.get_mut(batch) {
                let [first, second] = source.group.levers_or_radii(index, &source.problem.nodes);
                let radius = |node: u32| {
                    source.problem.nodes.get(node as usize).map_or(f32::INFINITY, |node| node.radius)
                };
                set_vector(&mut arms[0], lane, first * -radius(contact.first).recip());
                set_vector(&mut arms[1], lane, second * radius(contact.second).recip());
            } else {
                set_arms(&mut self.arms[batch], lane, &Arms::of_contact(source.problem, source.group, index));
            }
            // Until the lane is finished, its steps hold these.
            [levers.normal_step[lane], levers.tangent_step[lane]] = rim_shares;
        }
        if let Some(velocities) = self.surface_velocities.get_mut(batch) {
            set_vector(velocities, lane, source.group.surface_velocity(index).into());
        }
        if let Some(axes) = self.weak_axes.get_mut(batch) {
            axes[lane] = source.group.weak_axis(index);
        }
        if let Some(cohesions) = self.cohesions.get_mut(batch) {
            cohesions[lane] = R::nearest(source.group.cohesion(index)) * response;
        }
        if let Some(springs) = self.springs.get_mut(batch) {
            let spring = source.group.spring(index);
            (0..2).for_each(|part| {
                springs.compliance[part][lane] = R::from(spring.compliance[part]) / response
            });
            (0..3).for_each(|axis| springs.preload[axis][lane] = R::from(spring.preload[axis]) * response);
        }
        if let Some(limits) = self.limits.get_mut(batch) {
            limits[lane] = R::nearest(source.group.greatest_impulse(index)) * response;
        }
        if let Some(resistance) =
            source.group.resistances.get(index).filter(|resistance| resistance.resists())
        {
            let (resistance_row, lanes) = (
                ResistanceRow::new(source.problem, contact, resistance, rim_shares.map(R::to_f32)),
                &mut self.resistance_rows[batch],
            );
            // A contact that joins late has no load, and its guess was never applied to the bodies.
            let guess = if contact.is_loaded() { resistance.angular_impulse } else { Vec3::ZERO };
            for (lanes, guess) in lanes.impulse.iter_mut().zip(guess.to_array()) {
                lanes[lane] = R::from(guess) * response / R::from(resistance_row.length);
            }
            set_vector(&mut lanes.bias, lane, resistance_row.bias);
            set_arms(&mut lanes.arms, lane, &resistance_row.arms);
            (lanes.spin_step[lane], lanes.length[lane]) =
                (resistance_row.spin_step.into(), resistance_row.length);
            (lanes.rolling[lane], lanes.spinning[lane]) =
                (resistance_row.rolling.into(), resistance_row.spinning.into());
        }
    }
}

impl<R: Real, const W: usize> LeverBatch<R, W> {
    #[inline(always)]
    fn finish(
        &mut self,
        batch: &Batch<R, W>,
        arms: &impl BatchArms<R, W>,
        lanes: Range<usize>,
        model: FrictionModel,
    ) {
        for lane in lanes {
            let shares = [self.normal_step[lane].to_f32(), self.tangent_step[lane].to_f32()];
            let block = turning_block([arms.matrix(0, lane), arms.matrix(1, lane)], shares);
            let steps = Response::of_contact(
                block,
                vector_at(&batch.normal, lane),
                batch.friction[lane].to_f32(),
                model,
            );
            let Vec3 { x, y, z } = steps.coupling;
            [self.coupling[0][lane], self.coupling[1][lane], self.coupling[2][lane]] =
                [x.into(), y.into(), z.into()];
            (self.normal_step[lane], self.tangent_step[lane]) =
                (steps.normal.recip().into(), steps.tangent.recip().into());
        }
    }
}

impl<R: Real, const W: usize> ResistanceBatch<R, W> {
    /// A lane's angular impulse, N·m·s. `response` is the sum of the two inverse masses.
    #[inline]
    pub(crate) fn true_impulse(&self, lane: usize, response: R) -> Vec3 {
        unscaled(&self.impulse, lane, response) * self.length[lane]
    }
}

#[inline(always)]
fn set_vector<R: Real, const W: usize>(lanes: &mut [[R; W]; 3], lane: usize, vector: Vec3A) {
    [lanes[0][lane], lanes[1][lane], lanes[2][lane]] = [vector.x.into(), vector.y.into(), vector.z.into()];
}

#[inline(always)]
fn set_arms<R: Real, const W: usize>(lanes: &mut ArmLanes<R, W>, lane: usize, arms: &Arms) {
    for (lanes, arm) in lanes.iter_mut().zip(&arms.0) {
        set_vector(&mut lanes[0], lane, arm.x_axis);
        set_vector(&mut lanes[1], lane, arm.y_axis);
        set_vector(&mut lanes[2], lane, arm.z_axis);
    }
}
