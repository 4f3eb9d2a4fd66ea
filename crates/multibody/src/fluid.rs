//! A still or steadily flowing fluid, which buoys and drags the free bodies.

#[derive(Clone, Debug)]
pub(crate) struct Fluid {}
