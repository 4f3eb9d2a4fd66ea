//! The bodies of a batch's two sides, with a contact in each lane.
#![allow(unsafe_code, clippy::needless_range_loop)]

use conestep_math::lanes::{Both, Lanes, Real};
use fearless_simd::prelude::*;

use super::arms::{BallArms, BatchArms};
use super::batch::Batch;
use super::details::Details;
use crate::sweeps::sharing::bodies::{SharedBodies, SolverBody};

/// The eight numbers of a [`SolverBody`].
#[derive(Clone, Copy)]
pub(crate) struct Sides<S: Simd, V: Lanes<S, W>, const W: usize>(pub(crate) [V::Both; 8]);

impl<S: Simd, V: Lanes<S, W>, const W: usize> Sides<S, V, W> {
    #[inline(always)]
    pub(crate) fn zero(simd: S) -> Self {
        Self([V::Both::twice(V::splat(simd, V::Element::ZERO)); 8])
    }

    /// By side and lane.
    #[inline(always)]
    pub(crate) fn of(simd: S, bodies: [[&SolverBody<V::Element>; W]; 2]) -> Self {
        let mut rows = [[V::Row::splat(simd, V::Element::ZERO); W]; 2];
        for lane in 0..W {
            rows[0][lane] = V::Row::from_slice(simd, &bodies[0][lane].0);
            rows[1][lane] = V::Row::from_slice(simd, &bodies[1][lane].0);
        }
        Self(V::Both::columns(simd, rows))
    }

    /// # Safety
    /// The batch's bodies are within `bodies`, and no other thread uses them meanwhile.
    #[inline(always)]
    pub(crate) unsafe fn gather(
        simd: S,
        batch: &Batch<V::Element, W>,
        bodies: SharedBodies<V::Element>,
    ) -> Self {
        // SAFETY: the caller's promise.
        Self(V::Both::columns(simd, unsafe { [rows(simd, batch, 0, bodies), rows(simd, batch, 1, bodies)] }))
    }

    /// Writes both sides back whole. Lanes may share a body only if it has no inverse mass.
    ///
    /// # Safety
    /// As for [`Sides::gather`], which gave these. Their bodies have not changed since.
    #[inline(always)]
    pub(crate) unsafe fn scatter(
        self,
        simd: S,
        batch: &Batch<V::Element, W>,
        bodies: SharedBodies<V::Element>,
    ) {
        // SAFETY: the caller's promise.
        unsafe { put_rows::<S, V, W>(V::Both::rows(simd, self.0), batch, bodies) }
    }

    /// The sum of the two inverse masses, 1/kg. The smallest normal number keeps an empty lane's 0 / 0 away.
    #[inline(always)]
    pub(crate) fn response(&self) -> V {
        self.0[3].sum() + V::Element::MIN_POSITIVE
    }

    #[inline(always)]
    fn rims(&self) -> [V::Both; 3] {
        [self.0[4], self.0[5], self.0[6]]
    }

    /// The first side counts against the second.
    #[inline(always)]
    fn signs(simd: S) -> V::Both {
        V::Both::join(V::splat(simd, -V::Element::ONE), V::splat(simd, V::Element::ONE))
    }

    /// What the two rim velocities add to a row's velocity through these arms, m/s.
    #[inline(always)]
    pub(crate) fn turning(&self, simd: S, arms: &impl BatchArms<V::Element, W>) -> [V; 3] {
        let [x, y, z] = arms.turning::<S, V>(simd, self.rims());
        [x.sum(), y.sum(), z.sum()]
    }

    /// The velocity of the second side's point against the first's, m/s.
    #[inline(always)]
    pub(crate) fn velocity_through(&self, simd: S, arms: &impl BatchArms<V::Element, W>) -> [V; 3] {
        let ([x, y, z], signs) = (arms.turning::<S, V>(simd, self.rims()), Self::signs(simd));
        [
            self.0[0].times_plus(signs, x).sum(),
            self.0[1].times_plus(signs, y).sum(),
            self.0[2].times_plus(signs, z).sum(),
        ]
    }

    /// The same for the batch with this number, with or without levers.
    #[inline(always)]
    pub(crate) fn velocity(
        &self,
        simd: S,
        batch: &Batch<V::Element, W>,
        (details, number): (&Details<V::Element, W>, usize),
    ) -> [V; 3] {
        match (details.arms.get(number), details.even_arms.get(number)) {
            (Some(arms), _) => self.velocity_through(simd, arms),
            (_, Some(arms)) => self.velocity_through(simd, arms),
            _ => self.velocity_through(simd, &BallArms(&batch.normal)),
        }
    }

    /// What [`crate::sweeps::kernels::balls::combined`] gives.
    #[inline(always)]
    pub(crate) fn combined(&self) -> [V; 8] {
        let mut combined = [self.0[0].sum(); 8];
        for i in 0..8 {
            let [first, second] = self.0[i].halves();
            combined[i] = if i < 3 { second - first } else { second + first };
        }
        combined
    }

    /// Turns both sides by an impulse, N·s, through these arms.
    #[inline(always)]
    pub(crate) fn turn(&mut self, simd: S, arms: &impl BatchArms<V::Element, W>, [x, y, z]: [V; 3]) {
        let twist = arms.twist::<S, V>(simd, [V::Both::twice(x), V::Both::twice(y), V::Both::twice(z)]);
        for axis in 0..3 {
            self.0[4 + axis] = twist[axis].times_plus(self.0[7], self.0[4 + axis]);
        }
    }

    /// Turns them, and changes their velocities too.
    #[inline(always)]
    pub(crate) fn push(&mut self, simd: S, arms: &impl BatchArms<V::Element, W>, impulse: [V; 3]) {
        let inverse_masses = self.0[3] * Self::signs(simd);
        for axis in 0..3 {
            self.0[axis] = V::Both::twice(impulse[axis]).times_plus(inverse_masses, self.0[axis]);
        }
        self.turn(simd, arms, impulse);
    }
}

/// One side's bodies, with a contact in each row.
///
/// # Safety
/// As for [`Sides::gather`].
#[inline(always)]
pub(crate) unsafe fn rows<S: Simd, R: Real, Row: SimdBase<S, Element = R>, const W: usize>(
    simd: S,
    batch: &Batch<R, W>,
    side: usize,
    bodies: SharedBodies<R>,
) -> [Row; W] {
    let mut rows = [Row::splat(simd, R::ZERO); W];
    for lane in 0..W {
        // SAFETY: the caller's promise.
        rows[lane] = Row::from_slice(simd, &unsafe { bodies.at(&batch.bodies[lane][side]) }.0);
    }
    rows
}

/// Writes the [`rows`] of both sides back.
///
/// # Safety
/// As for [`Sides::scatter`].
#[inline(always)]
pub(crate) unsafe fn put_rows<S: Simd, V: Lanes<S, W>, const W: usize>(
    rows: [[V::Row; W]; 2],
    batch: &Batch<V::Element, W>,
    bodies: SharedBodies<V::Element>,
) {
    for side in 0..2 {
        for lane in 0..W {
            // SAFETY: the caller's promise.
            unsafe { bodies.at(&batch.bodies[lane][side]).0 = rows[side][lane].to_array() };
        }
    }
}
