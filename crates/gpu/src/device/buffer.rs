//! Device memory, and how kernels find it by name.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use wgpu::BufferUsages;

use crate::{Gpu, GpuError};

/// Every buffer can hold one of any structure, so that it can be bound while it is empty.
const LEAST_BYTES: u64 = 1024;

/// Device memory that grows. It takes none until it is reserved, written or bound, and starts as zeros.
#[derive(Debug)]
pub(crate) struct Buffer {
    /// What the shaders call it.
    name: &'static str,
    pub(super) memory: std::sync::OnceLock<Memory>,
}

#[derive(Debug)]
pub(super) struct Memory {
    pub(super) inner: wgpu::Buffer,
    /// Differs for any two that a process makes.
    pub(super) number: u64,
    allocated: Arc<AtomicU64>,
}

impl Memory {
    pub(super) fn new(gpu: &Gpu, name: &str, bytes: u64) -> Result<Self, GpuError> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let (size, megabytes) =
            (bytes.max(LEAST_BYTES).next_multiple_of(16), |bytes: u64| bytes as f64 / 1e6);
        let total = gpu.allocated_bytes() + size;
        if size > gpu.largest_buffer() {
            let [size, limit] = [size, gpu.largest_buffer()].map(megabytes);
            let cause = format!("the buffer \"{name}\" needs {size:.1} MB, and one may hold {limit:.1} MB");
            return Err(GpuError::OutOfMemory(cause));
        } else if total > gpu.memory_limit {
            let [total, limit] = [total, gpu.memory_limit].map(megabytes);
            return Err(GpuError::OutOfMemory(format!(
                "{total:.1} MB are needed, and the limit is {limit:.1} MB"
            )));
        }
        let usage =
            BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let inner = create(gpu, name, size, usage)?;
        gpu.peak.fetch_max(gpu.allocated.fetch_add(size, Ordering::Relaxed) + size, Ordering::Relaxed);
        Ok(Self {
            inner,
            number: MADE.fetch_add(1, Ordering::Relaxed),
            allocated: Arc::clone(&gpu.allocated),
        })
    }
}

/// A refusal leaves the device usable, so that the state can still be read.
pub(super) fn create(
    gpu: &Gpu,
    name: &str,
    size: u64,
    usage: BufferUsages,
) -> Result<wgpu::Buffer, GpuError> {
    let scope = gpu.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(name),
        size,
        usage,
        mapped_at_creation: false,
    });
    match pollster::block_on(scope.pop()) {
        Some(_) => {
            let (size, used) = (size as f64 / 1e6, gpu.allocated_bytes() as f64 / 1e6);
            Err(GpuError::OutOfMemory(format!(
                "{size:.1} MB for \"{name}\" were refused, with {used:.1} MB in use"
            )))
        }
        None => gpu.health().map(|()| buffer),
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.allocated.fetch_sub(self.inner.size(), Ordering::Relaxed);
    }
}

impl Buffer {
    pub(crate) const fn new(name: &'static str) -> Self {
        Self { name, memory: std::sync::OnceLock::new() }
    }

    pub(super) fn name(&self) -> &'static str {
        self.name
    }

    /// How many of a type it holds.
    pub(crate) fn capacity<T>(&self) -> usize {
        self.memory.get().map_or(0, |memory| memory.inner.size() as usize / size_of::<T>())
    }

    /// Exchanges the memory of two buffers. Each keeps its name.
    pub(crate) fn swap(&mut self, other: &mut Self) {
        std::mem::swap(&mut self.memory, &mut other.memory);
    }
}

/// Something that has buffers under the names that shaders use.
pub(crate) trait Bindings {
    fn find(&self, name: &str) -> Option<&Buffer>;
}

impl Bindings for Buffer {
    fn find(&self, name: &str) -> Option<&Buffer> {
        (self.name == name).then_some(self)
    }
}

/// A buffer under another name.
impl Bindings for (&str, &Buffer) {
    fn find(&self, name: &str) -> Option<&Buffer> {
        (self.0 == name).then_some(self.1)
    }
}

/// The first that has a name gives the buffer.
impl Bindings for &[&dyn Bindings] {
    fn find(&self, name: &str) -> Option<&Buffer> {
        self.iter().find_map(|bindings| bindings.find(name))
    }
}

/// Declares a structure of buffers, each named as its field.
macro_rules! buffers {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident { $($(#[$field_doc:meta])* $field:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Debug)]
        $visibility struct $name { $($(#[$field_doc])* $visibility $field: $crate::device::Buffer),* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $crate::device::Buffer::new(stringify!($field))),* }
            }
        }

        impl $crate::device::Bindings for $name {
            fn find(&self, name: &str) -> Option<&$crate::device::Buffer> {
                match name {
                    $(stringify!($field) => Some(&self.$field),)*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use buffers;
