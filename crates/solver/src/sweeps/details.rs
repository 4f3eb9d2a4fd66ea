//! What a tile's batches have besides, if their contacts have levers, cohesion or resistance.
//!
//! Each list is empty, or has one entry for each batch. Numbers are scaled as in [`super::batch`].

use std::ops::Range;

use conestep_math::glam::{Vec3, Vec3A};

use super::arms::{ArmLanes, BatchArms, EvenArmLanes, vector_at};
use super::batch::Batch;
use super::layout::Source;
use super::rows::Row;
use crate::FrictionModel;
use crate::block::{Arms, Brake, Response, turning_block};

#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(super) struct LeverBatch<const W: usize> {
    /// The inverses of the responses along and across the normal.
    pub(super) normal_step: [f32; W],
    pub(super) tangent_step: [f32; W],
    pub(super) coupling: [[f32; W]; 3],
}

/// The fields are those of [`Brake`].
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(super) struct BrakeBatch<const W: usize> {
    pub(super) impulse: [[f32; W]; 3],
    /// The impulse one sweep ago.
    pub(super) earlier: [[f32; W]; 3],
    pub(super) arms: ArmLanes<W>,
    pub(super) bias: [[f32; W]; 3],
    pub(super) spin_step: [f32; W],
    pub(super) rolling: [f32; W],
    pub(super) spinning: [f32; W],
    length: [f32; W],
}

#[derive(Debug, Default)]
pub(super) struct Details<const W: usize> {
    pub(super) levers: Vec<LeverBatch<W>>,
    /// With levers, one of these two is in use.
    pub(super) arms: Vec<ArmLanes<W>>,
    pub(super) even_arms: Vec<EvenArmLanes<W>>,
    pub(super) cohesions: Vec<[f32; W]>,
    pub(super) brakes: Vec<BrakeBatch<W>>,
    /// Whether any of the lists is in use.
    pub(super) any: bool,
}

impl<const W: usize> Details<W> {
    /// Starts again, with lanes that do nothing for this many batches.
    pub(super) fn reset(&mut self, source: Source, batches: usize) {
        self.levers.clear();
        self.arms.clear();
        self.even_arms.clear();
        self.cohesions.clear();
        self.brakes.clear();
        let group = source.group;
        self.any = group.has_levers() || !group.cohesions.is_empty() || !group.resistances.is_empty();
        self.grow(source, batches);
    }

    /// Adds lanes that do nothing, up to this many batches.
    pub(super) fn grow(&mut self, source: Source, batches: usize) {
        let (zero, one, vector, arms) = ([0.0; W], [1.0; W], [[0.0; W]; 3], [[[[0.0; W]; 3]; 3]; 2]);
        if source.group.has_levers() {
            self.levers.resize(batches, LeverBatch { normal_step: one, tangent_step: one, coupling: vector });
            if source.problem.inertias.is_empty() {
                self.even_arms.resize(batches, [vector; 2]);
            } else {
                self.arms.resize(batches, arms);
            }
        }
        if !source.group.cohesions.is_empty() {
            self.cohesions.resize(batches, zero);
        }
        if !source.group.resistances.is_empty() {
            let (impulse, earlier, bias) = (vector, vector, vector);
            let (spin_step, rolling, spinning, length) = (zero, zero, zero, zero);
            self.brakes.resize(
                batches,
                BrakeBatch { impulse, earlier, arms, bias, spin_step, rolling, spinning, length },
            );
        }
    }

    /// Works out the steps of every lane, in loops that the compiler turns into vector code.
    pub(super) fn finish(&mut self, batches: &[Batch<W>], model: FrictionModel) {
        for (number, batch) in batches.iter().enumerate().take(self.levers.len()) {
            match model {
                FrictionModel::Coulomb => self.finish_lanes(batch, number, 0..W, FrictionModel::Coulomb),
                FrictionModel::Relaxed => self.finish_lanes(batch, number, 0..W, FrictionModel::Relaxed),
            }
        }
    }

    /// The same for some lanes of the batch with this number.
    #[inline(always)]
    pub(super) fn finish_lanes(
        &mut self,
        batch: &Batch<W>,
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

    /// Fills a lane from the contact at a place of the run, which acts on these rows. It must then be
    /// finished.
    pub(super) fn set(&mut self, [batch, lane]: [usize; 2], source: Source, place: u16, rows: [Row; 2]) {
        let (index, response) = (source.index(place), rows[0].inverse_mass() + rows[1].inverse_mass());
        let contact = &source.group.contacts[index];
        let rim_shares = [rows[0].inverse_rim_mass() / response, rows[1].inverse_rim_mass() / response];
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
        if let Some(cohesions) = self.cohesions.get_mut(batch) {
            cohesions[lane] = source.group.cohesion(index) * response;
        }
        if let Some(resistance) =
            source.group.resistances.get(index).filter(|resistance| resistance.resists())
        {
            let (brake, lanes) =
                (Brake::new(source.problem, contact, resistance, rim_shares), &mut self.brakes[batch]);
            let impulse = Vec3A::from(resistance.angular_impulse) * response / brake.length;
            // A contact that joins late has no load, and its guess was never applied to the rows.
            set_vector(&mut lanes.impulse, lane, if contact.is_loaded() { impulse } else { Vec3A::ZERO });
            set_vector(&mut lanes.bias, lane, brake.bias);
            set_arms(&mut lanes.arms, lane, &brake.arms);
            (lanes.spin_step[lane], lanes.length[lane]) = (brake.spin_step, brake.length);
            (lanes.rolling[lane], lanes.spinning[lane]) = (brake.rolling, brake.spinning);
        }
    }
}

impl<const W: usize> LeverBatch<W> {
    #[inline(always)]
    fn finish(
        &mut self,
        batch: &Batch<W>,
        arms: &impl BatchArms<W>,
        lanes: Range<usize>,
        model: FrictionModel,
    ) {
        for lane in lanes {
            let shares = [self.normal_step[lane], self.tangent_step[lane]];
            let block = turning_block([arms.matrix(0, lane), arms.matrix(1, lane)], shares);
            let steps =
                Response::of_contact(block, vector_at(&batch.normal, lane), batch.friction[lane], model);
            [self.coupling[0][lane], self.coupling[1][lane], self.coupling[2][lane]] =
                steps.coupling.to_array();
            (self.normal_step[lane], self.tangent_step[lane]) = (steps.normal.recip(), steps.tangent.recip());
        }
    }
}

impl<const W: usize> BrakeBatch<W> {
    /// A lane's angular impulse, N·m·s. `response` is the sum of the two inverse masses.
    #[inline]
    pub(super) fn true_impulse(&self, lane: usize, response: f32) -> Vec3 {
        Vec3::from_array(self.impulse.each_ref().map(|axis| axis[lane]))
            * response.recip()
            * self.length[lane]
    }
}

#[inline(always)]
fn set_vector<const W: usize>(lanes: &mut [[f32; W]; 3], lane: usize, vector: Vec3A) {
    [lanes[0][lane], lanes[1][lane], lanes[2][lane]] = vector.to_array();
}

#[inline(always)]
fn set_arms<const W: usize>(lanes: &mut ArmLanes<W>, lane: usize, arms: &Arms) {
    for (lanes, arm) in lanes.iter_mut().zip(&arms.0) {
        set_vector(&mut lanes[0], lane, arm.x_axis);
        set_vector(&mut lanes[1], lane, arm.y_axis);
        set_vector(&mut lanes[2], lane, arm.z_axis);
    }
}
