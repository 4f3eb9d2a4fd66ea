//! Joints, as the step sees them.

mod list;

pub(crate) use list::Joints;
