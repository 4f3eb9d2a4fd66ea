//! Single contacts, and how each is made.

mod anisotropy;
pub(crate) mod builder;
pub(crate) mod closing;
pub(crate) mod dents;
pub(crate) mod kept;
pub(crate) mod keys;
pub(crate) mod turning;
