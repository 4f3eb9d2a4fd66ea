//! What decides between sweeps: which tiles rest, and which friction model holds.

pub(super) mod detour;
pub(super) mod rest;
