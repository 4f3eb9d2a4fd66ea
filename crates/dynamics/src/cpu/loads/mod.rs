//! Heavy loads: the readings of a solve, mass scaling, yielding and dents.

pub(crate) mod dents;
pub(crate) mod gauging;
pub(crate) mod scaling;
pub(crate) mod yielding;
