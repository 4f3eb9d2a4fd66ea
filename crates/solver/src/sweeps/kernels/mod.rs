//! The SIMD code of one sweep, for each kind of contact.

pub(super) mod contact;
pub(super) mod lever;
pub(super) mod objective;
pub(super) mod resistance;
pub(super) mod spring;
pub(super) mod vectors;
