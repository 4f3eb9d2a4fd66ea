//! The SIMD code of one sweep, for each kind of contact.

pub(super) mod balls;
pub(super) mod contact;
pub(super) mod lever;
pub(super) mod objective;
pub(super) mod pushes;
pub(super) mod resistance;
pub(super) mod spring;
