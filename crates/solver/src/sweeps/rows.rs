//! An island's velocities in single precision, shared by the threads that sweep it.
//!
//! This is the solver's only source of `unsafe`. Threads write rows through a shared pointer, with
//! no bounds checks in the kernel. That is sound because
//! - [`super::tile::Tile`] checks each row against the island's count when it takes a contact in;
//! - [`super::schedule::Schedule`] runs bands of tiles together only if they share no block of rows, and a
//!   tile's private rows are its own;
//! - [`super::crew`] orders one phase's writes before the next phase's reads.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use conestep_math::DVec3;
use conestep_math::glam::Vec3;

use crate::{Inertia, Node};

/// Tiles claim node rows in blocks of this many.
pub(super) const BLOCK: usize = 32;

/// Velocity and its change for a unit impulse, then the rim velocity and the inverse rim mass: m/s
/// and 1/kg.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(32))]
pub(super) struct Row(pub(super) [f32; 8]);

impl Row {
    #[inline]
    pub(super) fn of_node(node: &Node, inertia: Option<&Inertia>) -> Self {
        let (v, w) = (node.velocity.as_vec3(), node.rim_velocity(inertia).as_vec3());
        let inverse_mass = (node.mass as f32).recip();
        Self([v.x, v.y, v.z, inverse_mass, w.x, w.y, w.z, inverse_mass * node.rim_response(inertia)])
    }

    pub(super) fn of_wall(velocity: DVec3) -> Self {
        let v = velocity.as_vec3();
        Self([v.x, v.y, v.z, 0.0, 0.0, 0.0, 0.0, 0.0])
    }

    /// The same motion, with one of `parts` equal parts of the mass.
    pub(super) fn part_of(mut self, parts: usize) -> Self {
        self.0[3] *= parts as f32;
        self.0[7] *= parts as f32;
        self
    }

    #[inline]
    pub(super) fn velocity(&self) -> Vec3 {
        Vec3::from_slice(&self.0[..3])
    }

    #[inline]
    pub(super) fn rim(&self) -> Vec3 {
        Vec3::from_slice(&self.0[4..7])
    }

    #[inline]
    pub(super) fn inverse_mass(&self) -> f32 {
        self.0[3]
    }

    #[inline]
    pub(super) fn inverse_rim_mass(&self) -> f32 {
        self.0[7]
    }

    /// Moves on by `carry` times the change since `earlier`, which becomes the present value.
    #[inline(always)]
    pub(super) fn carry_on(&mut self, earlier: &mut Self, carry: f32) {
        let (present, past) = (*self, *earlier);
        *earlier = present;
        for i in 0..8 {
            self.0[i] = present.0[i] + carry * (present.0[i] - past.0[i]);
        }
    }

    /// Adds to a node what the solve changed, so that its velocity keeps double precision.
    #[inline(always)]
    pub(super) fn update(&self, node: &mut Node, inertia: Option<&Inertia>) {
        node.velocity += (self.velocity() - node.velocity.as_vec3()).as_dvec3();
        node.add_rim_velocity((self.rim() - node.rim_velocity(inertia).as_vec3()).as_dvec3(), inertia);
    }
}

/// A slice of rows that several threads may write, each its own part.
#[derive(Clone, Copy, Debug)]
pub(super) struct SharedRows<'a> {
    start: *mut Row,
    len: usize,
    borrow: PhantomData<&'a mut [Row]>,
}

// SAFETY: rows are plain numbers, and every access is unsafe and asks for exclusive use of its row.
unsafe impl Sync for SharedRows<'_> {}

impl<'a> SharedRows<'a> {
    pub(super) fn new(rows: &'a mut [Row]) -> Self {
        Self { start: rows.as_mut_ptr(), len: rows.len(), borrow: PhantomData }
    }

    /// Where a row would be, as a hint for the cache.
    pub(super) fn address(&self, index: usize) -> *const Row {
        self.start.wrapping_add(index)
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// # Safety
    /// `index` is below the length, no other thread uses that row meanwhile, and the reference is
    /// dropped before the same row is asked for again.
    #[inline(always)]
    pub(super) unsafe fn row(self, index: u32) -> &'a mut Row {
        debug_assert!((index as usize) < self.len);
        // SAFETY: the caller's promise.
        unsafe { &mut *self.start.add(index as usize) }
    }
}
