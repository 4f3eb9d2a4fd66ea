//! Contacts on their way into SIMD batches: tiles, their colours, and the inactive set.

pub(super) mod arms;
pub(super) mod batch;
pub(super) mod colouring;
pub(super) mod details;
pub(super) mod inactive;
pub(super) mod layout;
mod rows;
pub(super) mod sides;
pub(super) mod sifting;
pub(super) mod tile;
pub(super) mod turning;
pub(super) mod vectors;
