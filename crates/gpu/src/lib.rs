//! The stages of a time step on any GPU, through wgpu, with the state kept on the device. This layer knows nothing
//! of the kinds of joints, or of scenes.

mod body;
mod broad;
mod check;
mod detector;
mod device;
pub mod engine;
mod error;
mod narrow;
mod primitives;
mod units;

#[doc(hidden)]
pub use check::check_shaders;
pub use detector::{Contact, Detector};
pub use device::{Adapter, Gpu, Usage};
pub use error::GpuError;
