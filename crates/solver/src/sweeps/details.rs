//! What a tile's batches have besides, if their contacts have levers, cohesion or resistance.
//!
//! Each list is empty, or has one entry for each batch. Numbers are scaled as in [`super::batch`].

use conestep_math::glam::{Mat3, Vec3, Vec3A};

use super::batch::Batch;
use super::layout::Source;
use super::rows::Row;
use crate::FrictionModel;
use crate::block::{Arms, Brake, Response, turning_block};

/// Each side's arm, as in [`Arms`]: by side, column and row.
pub(super) type ArmLanes<const W: usize> = [[[[f32; W]; 3]; 3]; 2];

#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(super) struct LeverBatch<const W: usize> {
    pub(super) arms: ArmLanes<W>,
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
    pub(super) cohesions: Vec<[f32; W]>,
    pub(super) brakes: Vec<BrakeBatch<W>>,
    /// Whether any of the lists is in use.
    pub(super) any: bool,
}

impl<const W: usize> Details<W> {
    /// Starts again, with lanes that do nothing for this many batches.
    pub(super) fn reset(&mut self, source: Source, batches: usize) {
        self.levers.clear();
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
            self.levers
                .resize(batches, LeverBatch { arms, normal_step: one, tangent_step: one, coupling: vector });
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
        for (levers, batch) in self.levers.iter_mut().zip(batches) {
            match model {
                FrictionModel::Coulomb => {
                    (0..W).for_each(|lane| levers.finish(batch, lane, FrictionModel::Coulomb))
                }
                FrictionModel::Relaxed => {
                    (0..W).for_each(|lane| levers.finish(batch, lane, FrictionModel::Relaxed))
                }
            }
        }
    }

    pub(super) fn finish_lane(&mut self, batch: &Batch<W>, [number, lane]: [usize; 2], model: FrictionModel) {
        if let Some(levers) = self.levers.get_mut(number) {
            levers.finish(batch, lane, model);
        }
    }

    /// Fills a lane from the contact at a place of the run, which acts on these rows. It must then be
    /// finished.
    pub(super) fn set(&mut self, [batch, lane]: [usize; 2], source: Source, place: u16, rows: [Row; 2]) {
        let (index, response) = (source.index(place), rows[0].inverse_mass() + rows[1].inverse_mass());
        let contact = &source.group.contacts[index];
        let rim_shares = [rows[0].inverse_rim_mass() / response, rows[1].inverse_rim_mass() / response];
        if let Some(levers) = self.levers.get_mut(batch) {
            let arms = Arms::of_contact(source.problem, source.group, index);
            set_arms(&mut levers.arms, lane, &arms);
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
    fn finish(&mut self, batch: &Batch<W>, lane: usize, model: FrictionModel) {
        let vector = |lanes: &[[f32; W]; 3]| Vec3::new(lanes[0][lane], lanes[1][lane], lanes[2][lane]);
        let arm =
            |arm: &[[[f32; W]; 3]; 3]| Mat3::from_cols(vector(&arm[0]), vector(&arm[1]), vector(&arm[2]));
        let (arms, shares) =
            ([arm(&self.arms[0]), arm(&self.arms[1])], [self.normal_step[lane], self.tangent_step[lane]]);
        let steps = Response::of_contact(
            turning_block(arms, shares),
            vector(&batch.normal),
            batch.friction[lane],
            model,
        );
        [self.coupling[0][lane], self.coupling[1][lane], self.coupling[2][lane]] = steps.coupling.to_array();
        (self.normal_step[lane], self.tangent_step[lane]) = (steps.normal.recip(), steps.tangent.recip());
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
