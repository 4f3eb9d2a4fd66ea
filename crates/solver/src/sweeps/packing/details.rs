//! What a tile's batches have besides, if their contacts have levers, cohesion, resistance, springs, limits or weak axes.
//!
//! Each list is empty, or has one entry for each batch. Numbers are scaled as in [`super::batch`].
#![allow(clippy::needless_range_loop)]

use std::array::from_fn;

use conestep_math::WeakAxis;
use conestep_math::glam::Vec3;
use conestep_math::lanes::{Lanes, Real};
use fearless_simd::Simd;

use super::arms::{ArmLanes, EvenArmLanes};
use super::batch::Batch;
use super::layout::Source;
use super::turning::{LeverBatch, ResistanceBatch};
use crate::Contact;
use crate::contact::Spring;

/// The fields are those of [`Spring`].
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
    pub(crate) resistances: Vec<ResistanceBatch<R, W>>,
    /// Where any body's moments differ.
    pub(crate) resistance_arms: Vec<ArmLanes<R, W>>,
    pub(crate) springs: Vec<SpringBatch<R, W>>,
    /// The greatest normal impulses.
    pub(crate) limits: Vec<[R; W]>,
}

/// The contacts of one batch. An empty lane has [`Contact::NONE`], and an index past the end of its group.
pub(crate) struct Seated<'a, R, const W: usize> {
    pub(crate) indices: [usize; W],
    pub(crate) contacts: [&'a Contact; W],
    /// The sum of the two inverse masses, and each side's inverse rim mass, 1/kg.
    pub(crate) responses: [R; W],
    pub(crate) rim_responses: [[R; W]; 2],
}

impl<R: Real, const W: usize> Details<R, W> {
    /// Keeps the lists that a group calls for, with an entry for each of so many batches. An entry that is added does
    /// nothing, and the others stay as they are until they are loaded.
    pub(crate) fn resize(&mut self, source: Source, batches: usize) {
        let (zero, one, group) = ([R::ZERO; W], [R::ONE; W], source.group);
        let (vector, arms) = ([zero; 3], [[[zero; 2]; 3]; 3]);
        let count = |is_used: bool| if is_used { batches } else { 0 };
        let (turns, is_even) =
            (group.has_levers(), source.problem.inertias.is_empty() || !group.has_levers());
        self.levers
            .resize(count(turns), LeverBatch { normal_step: one, tangent_step: one, coupling: vector });
        self.even_arms.resize(count(turns && is_even), arms[0]);
        self.arms.resize(count(turns && !is_even), arms);
        self.surface_velocities.resize(count(!group.surface_velocities.is_empty()), vector);
        self.weak_axes.resize(count(!group.weak_axes.is_empty()), [None; W]);
        self.cohesions.resize(count(!group.cohesions.is_empty()), zero);
        self.springs
            .resize(count(!group.springs.is_empty()), SpringBatch { compliance: [zero; 2], preload: vector });
        self.limits.resize(count(!group.limits.is_empty()), [R::from(f32::INFINITY); W]);
        let (impulse, earlier, bias, even_arms) = (vector, vector, vector, [zero; 2]);
        let (spin_step, rolling, spinning, length, resists) =
            (zero, zero, zero, one, !group.resistances.is_empty());
        let idle =
            ResistanceBatch { impulse, earlier, even_arms, bias, spin_step, rolling, spinning, length };
        self.resistances.resize(count(resists), idle);
        self.resistance_arms.resize(count(resists && !is_even), arms);
    }

    /// Fills the entries of the batch with this number. Unless it `is_new`, it keeps its impulses.
    #[inline(always)]
    pub(crate) fn load<S: Simd, V: Lanes<S, W, Element = R>>(
        &mut self,
        simd: S,
        number: usize,
        batch: &Batch<R, W>,
        source: Source,
        lanes: &Seated<R, W>,
        is_new: bool,
    ) {
        let (group, Seated { indices, responses, .. }) = (source.group, lanes);
        if group.turns_apart() {
            self.load_turning::<S, V>(simd, number, batch, source, lanes, is_new);
        }
        if let Some(velocities) = self.surface_velocities.get_mut(number) {
            for lane in 0..W {
                let Vec3 { x, y, z } = group.surface_velocity(indices[lane]);
                [velocities[0][lane], velocities[1][lane], velocities[2][lane]] =
                    [x.into(), y.into(), z.into()];
            }
        }
        if let Some(axes) = self.weak_axes.get_mut(number) {
            *axes = indices.map(|index| group.weak_axis(index));
        }
        if let Some(cohesions) = self.cohesions.get_mut(number) {
            *cohesions = from_fn(|lane| R::nearest(group.cohesion(indices[lane])) * responses[lane]);
        }
        // An empty lane has no response, and must not get a NaN.
        let response = |lane: usize| responses[lane] + R::MIN_POSITIVE;
        if let Some(springs) = self.springs.get_mut(number) {
            for lane in 0..W {
                let Spring { compliance, preload } = group.spring(indices[lane]);
                (0..2).for_each(|part| {
                    springs.compliance[part][lane] = R::from(compliance[part]) / response(lane)
                });
                (0..3)
                    .for_each(|axis| springs.preload[axis][lane] = R::from(preload[axis]) * responses[lane]);
            }
        }
        if let Some(limits) = self.limits.get_mut(number) {
            *limits = from_fn(|lane| R::nearest(group.greatest_impulse(indices[lane])) * response(lane));
        }
    }
}
