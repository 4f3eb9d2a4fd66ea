//! An island's velocities, shared by the threads that sweep it.
//!
//! Hints for the cache apart, this is the solver's only source of `unsafe`. Threads write bodies through a shared pointer, with
//! no bounds checks in the kernel. That is sound because
//! - [`crate::sweeps::packing::tile::Tile`] checks each body against the island's count when it takes a contact in;
//! - [`super::schedule::Schedule`] runs bands of tiles together only if they share no block of bodies, and a
//!   tile's private bodies are its own;
//! - [`crate::sweeps::joints`] has a pass to itself, in which each mechanism uses only its own nodes' bodies;
//! - [`super::pool`] orders a band's writes before the reads of the bands that follow it, and one pass before the next.
//!
//! The coarse correction's notes are further bodies, one for each of the island's, under the same rules.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::marker::PhantomData;

use conestep_math::DVec3;
use conestep_math::glam::Vec4;
use conestep_math::lanes::{Lanes, Real};
use fearless_simd::prelude::*;

use crate::{Inertia, Node};

/// Tiles claim node bodies in blocks of this many.
pub(crate) const BLOCK: usize = 32;

/// Velocity and its change for a unit impulse, then the rim velocity and the inverse rim mass: m/s
/// and 1/kg.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(32))]
pub(crate) struct SolverBody<R>(pub(crate) [R; 8]);

impl<R: Real> SolverBody<R> {
    #[inline]
    pub(crate) fn of_node(node: &Node, inertia: Option<&Inertia>) -> Self {
        let (v, w) = (rounded(node.velocity), rounded(node.rim_velocity(inertia)));
        let inverse_mass = R::ONE / R::nearest(node.mass);
        let inverse_rim_mass = inverse_mass * R::from(node.rim_response(inertia));
        Self([v[0], v[1], v[2], inverse_mass, w[0], w[1], w[2], inverse_rim_mass])
    }

    pub(crate) fn of_wall(velocity: DVec3) -> Self {
        let mut body = Self::default();
        body.0[..3].copy_from_slice(&rounded(velocity));
        body
    }

    /// The mean of some bodies, summed in double precision.
    pub(crate) fn mean(bodies: impl ExactSizeIterator<Item = Self>) -> Self {
        let (count, mut sum) = (bodies.len() as f64, [0.0; 8]);
        for body in bodies {
            sum.iter_mut().zip(body.0).for_each(|(sum, value)| *sum += value.to_f64());
        }
        Self(sum.map(|sum| R::nearest(sum / count)))
    }

    /// The same motion, with one of `parts` equal parts of the mass.
    pub(crate) fn part_of(mut self, parts: usize) -> Self {
        self.0[3] *= R::nearest(parts as f64);
        self.0[7] *= R::nearest(parts as f64);
        self
    }

    /// The velocity and the inverse mass, and then the rim velocity and the inverse rim mass, in single precision.
    #[inline(always)]
    pub(crate) fn halves(&self) -> [Vec4; 2] {
        [R::four(&self.0), R::four(&self.0[4..])]
    }

    #[inline]
    pub(crate) fn inverse_mass(&self) -> R {
        self.0[3]
    }

    /// The velocity, and then the rim velocity.
    #[inline(always)]
    pub(crate) fn motion(&self) -> [f64; 6] {
        [0, 1, 2, 4, 5, 6].map(|place| self.0[place].to_f64())
    }

    #[inline(always)]
    pub(crate) fn set_motion(&mut self, motion: &[f64; 6]) {
        [0, 1, 2, 4, 5, 6]
            .into_iter()
            .zip(motion)
            .for_each(|(place, &value)| self.0[place] = R::nearest(value));
    }

    /// The squared distance to another motion of the same node, weighted by its masses, J.
    #[inline(always)]
    pub(crate) fn squared_distance(&self, other: &Self) -> f64 {
        let of_part =
            |start: usize| self.change_between(start, other).length_squared() / self.0[start + 3].to_f64();
        of_part(0) + of_part(4)
    }

    #[inline(always)]
    fn change_between(&self, start: usize, other: &Self) -> DVec3 {
        DVec3::from_array([0, 1, 2].map(|axis| (self.0[start + axis] - other.0[start + axis]).to_f64()))
    }

    /// Moves on by `carry` times the change since `earlier`, which becomes the present value.
    #[inline(always)]
    pub(crate) fn carry_on(&mut self, earlier: &mut Self, carry: R) {
        let (present, past) = (*self, *earlier);
        *earlier = present;
        for i in 0..8 {
            self.0[i] = present.0[i] + carry * (present.0[i] - past.0[i]);
        }
    }

    /// Turns an earlier value into the change from it to `present`, or that change back into an earlier
    /// value. In between, `present` may jump without the jump counting as motion.
    #[inline(always)]
    pub(crate) fn reflect(&mut self, present: &Self) {
        for i in 0..8 {
            self.0[i] = present.0[i] - self.0[i];
        }
    }

    /// Adds to a node what the solve changed, so that its velocity keeps double precision.
    #[inline(always)]
    pub(crate) fn update(&self, node: &mut Node, inertia: Option<&Inertia>) {
        node.velocity += self.change_since(0, node.velocity);
        node.add_rim_velocity(self.change_since(4, node.rim_velocity(inertia)), inertia);
    }

    /// How the three numbers from `start` on have changed, since they were rounded from `before`.
    #[inline(always)]
    fn change_since(&self, start: usize, before: DVec3) -> DVec3 {
        let (now, [x, y, z]) = (&self.0[start..], rounded::<R>(before));
        DVec3::new((now[0] - x).to_f64(), (now[1] - y).to_f64(), (now[2] - z).to_f64())
    }
}

/// [`SolverBody::carry_on`] for a whole block.
#[inline(always)]
pub(crate) fn carry_block_on<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    block: &mut [SolverBody<V::Element>; BLOCK],
    earlier: &mut [SolverBody<V::Element>; BLOCK],
    carry: V::Element,
) {
    let (block, earlier) = (numbers_of(block), numbers_of(earlier));
    for i in (0..8 * BLOCK).step_by(W) {
        let (present, past) =
            (V::from_slice(simd, &block[i..i + W]), V::from_slice(simd, &earlier[i..i + W]));
        present.store_slice(&mut earlier[i..i + W]);
        (present + (present - past) * carry).store_slice(&mut block[i..i + W]);
    }
}

#[inline(always)]
fn numbers_of<R: Real>(block: &mut [SolverBody<R>; BLOCK]) -> &mut [R; 8 * BLOCK] {
    const { assert!(size_of::<SolverBody<R>>() == size_of::<[R; 8]>()) };
    // SAFETY: a body is eight numbers with no padding.
    unsafe { &mut *std::ptr::from_mut(block).cast() }
}

#[inline(always)]
fn rounded<R: Real>(vector: DVec3) -> [R; 3] {
    [R::nearest(vector.x), R::nearest(vector.y), R::nearest(vector.z)]
}

/// A body's index times four. x86 scales an index by at most eight as it loads, so this spares the kernel a shift for each body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BodyRef(u32);

impl BodyRef {
    /// Indices stay below this.
    pub(crate) const LIMIT: usize = 1 << 30;

    #[inline(always)]
    pub(crate) fn new(index: u32) -> Self {
        Self(4 * index)
    }

    #[inline(always)]
    pub(crate) fn index(self) -> u32 {
        self.0 / 4
    }
}

/// A slice of bodies that several threads may write, each its own part.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SharedBodies<'a, R> {
    start: *mut SolverBody<R>,
    len: usize,
    borrow: PhantomData<&'a mut [SolverBody<R>]>,
}

// SAFETY: bodies are plain numbers, and every access is unsafe and asks for exclusive use of its body.
unsafe impl<R: Real> Sync for SharedBodies<'_, R> {}

impl<'a, R> SharedBodies<'a, R> {
    pub(crate) fn new(bodies: &'a mut [SolverBody<R>]) -> Self {
        Self { start: bodies.as_mut_ptr(), len: bodies.len(), borrow: PhantomData }
    }

    /// Where a body would be, as a hint for the cache.
    pub(crate) fn address(&self, index: usize) -> *const SolverBody<R> {
        self.start.wrapping_add(index)
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// # Safety
    /// `index` is below the length, no other thread uses that body meanwhile, and the reference is
    /// dropped before the same body is asked for again.
    #[inline(always)]
    pub(crate) unsafe fn body(self, index: u32) -> &'a mut SolverBody<R> {
        debug_assert!((index as usize) < self.len);
        // SAFETY: the caller's promise.
        unsafe { &mut *self.start.add(index as usize) }
    }

    /// # Safety
    /// As for [`Self::body`].
    #[inline(always)]
    pub(crate) unsafe fn at(self, body: &BodyRef) -> &'a mut SolverBody<R> {
        // SAFETY: it is a reference. A plain read would have all addresses worked out in a vector, and then taken out one by one.
        let body = unsafe { std::ptr::read_volatile(body) };
        debug_assert!((body.index() as usize) < self.len);
        // SAFETY: the caller's promise. A `BodyRef` is a multiple of four.
        unsafe { &mut *self.start.byte_add(body.0 as usize * (size_of::<SolverBody<R>>() / 4)) }
    }

    /// # Safety
    /// As for [`Self::body`], for each body of the block with this number.
    #[inline(always)]
    pub(crate) unsafe fn block(self, number: u32) -> &'a mut [SolverBody<R>; BLOCK] {
        debug_assert!((number as usize + 1) * BLOCK <= self.len);
        // SAFETY: the caller's promise.
        unsafe { &mut *self.start.add(number as usize * BLOCK).cast() }
    }
}

/// Bodies that are made while the threads already run, and so cannot be borrowed beforehand.
pub(crate) struct OwnedBodies<R>(Vec<UnsafeCell<SolverBody<R>>>);

// SAFETY: the bodies are reached only through `SharedBodies`.
unsafe impl<R: Real> Sync for OwnedBodies<R> {}

impl<R> FromIterator<SolverBody<R>> for OwnedBodies<R> {
    fn from_iter<I: IntoIterator<Item = SolverBody<R>>>(bodies: I) -> Self {
        Self(bodies.into_iter().map(UnsafeCell::new).collect())
    }
}

impl<R> OwnedBodies<R> {
    #[inline(always)]
    pub(crate) fn share(&self) -> SharedBodies<'_, R> {
        SharedBodies { start: UnsafeCell::raw_get(self.0.as_ptr()), len: self.0.len(), borrow: PhantomData }
    }
}
