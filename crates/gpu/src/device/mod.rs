//! The thin layer over wgpu that all stages use: adapters, buffers, kernels, and the commands that run them.

mod adapter;
mod buffer;
mod commands;
mod download;
mod gpu;
mod kernel;
mod layout;
#[cfg(test)]
mod tests;
mod timing;

pub use adapter::Adapter;
pub(crate) use buffer::{Bindings, Buffer, buffers};
pub(crate) use commands::Commands;
pub use commands::Usage;
pub(crate) use download::Download;
pub use gpu::Gpu;
pub(crate) use gpu::{BUFFERS_PER_KERNEL, PARAMETER_BYTES};
pub(crate) use kernel::Kernel;
pub(crate) use kernel::{parse, specialise};
pub(crate) use layout::{Layout, shared_struct};
