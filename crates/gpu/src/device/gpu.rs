//! An open device.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use wgpu::Features;

use super::kernel::{Kernel, Pipeline};
use crate::{Adapter, GpuError};

/// The storage buffers that the greediest kernel binds, and the bytes of a kernel's parameters.
pub(crate) const BUFFERS_PER_KERNEL: u32 = 24;
pub(crate) const PARAMETER_BYTES: u32 = 128;

/// An open device. Clones share it, and the kernels that it has compiled.
#[derive(Clone, Debug)]
pub struct Gpu {
    adapter: Adapter,
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pipelines: Arc<Mutex<HashMap<Kernel, Arc<Pipeline>>>>,
    /// The first failure that the driver has reported. The device is of no use afterwards.
    failure: Arc<OnceLock<GpuError>>,
    /// The bytes in all buffers.
    pub(super) allocated: Arc<AtomicU64>,
    /// The most that those have ever been.
    pub(super) peak: Arc<AtomicU64>,
    pub(super) memory_limit: u64,
    largest_buffer: u64,
}

impl Gpu {
    /// Opens an adapter.
    ///
    /// # Errors
    /// If it lacks something that the shaders need, or its driver fails.
    pub fn open(adapter: &Adapter) -> Result<Self, GpuError> {
        let (limits, features) = (adapter.inner.limits(), adapter.inner.features());
        let unfit = |cause: String| GpuError::Unfit(format!("{adapter} {cause}"));
        if !features.contains(Features::IMMEDIATES) || limits.max_immediate_size < PARAMETER_BYTES {
            return Err(unfit(format!("lacks {PARAMETER_BYTES} bytes of push constants")));
        } else if limits.max_storage_buffers_per_shader_stage < BUFFERS_PER_KERNEL {
            return Err(unfit(format!("binds fewer than {BUFFERS_PER_KERNEL} storage buffers to a shader")));
        }
        let description = wgpu::DeviceDescriptor {
            required_features: Features::IMMEDIATES | (features & Features::TIMESTAMP_QUERY),
            required_limits: limits,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.inner.request_device(&description))
            .map_err(|error| unfit(format!("did not open: {error}")))?;
        let failure = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (Arc::clone(&failure), Arc::clone(&failure));
        device.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| match error {
                wgpu::Error::OutOfMemory { .. } => {
                    GpuError::OutOfMemory("its driver refused a buffer".into())
                }
                error => GpuError::Internal(error.to_string()),
            });
        }));
        device.set_device_lost_callback(move |reason, message| {
            on_loss.get_or_init(|| {
                GpuError::Lost(if message.is_empty() { format!("{reason:?}") } else { message })
            });
        });
        Ok(Self {
            largest_buffer: adapter.largest_buffer(),
            adapter: adapter.clone(),
            device,
            queue,
            pipelines: Arc::default(),
            failure,
            allocated: Arc::default(),
            peak: Arc::default(),
            memory_limit: u64::MAX,
        })
    }

    /// Has work that would take more than this many bytes of the device end with an error.
    #[must_use]
    pub fn with_memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// Keeps each buffer under this many bytes, as if the adapter had that limit.
    #[must_use]
    pub fn with_largest_buffer(self, bytes: u64) -> Self {
        Self { largest_buffer: bytes.min(self.adapter.largest_buffer()), ..self }
    }

    /// The adapter.
    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    /// The bytes that conestep's buffers take on the device.
    pub fn allocated_bytes(&self) -> u64 {
        self.allocated.load(Ordering::Relaxed)
    }

    /// The most that [`Gpu::allocated_bytes`] has been since the device was opened.
    pub fn peak_bytes(&self) -> u64 {
        self.peak.load(Ordering::Relaxed)
    }

    /// Gives the device up at once. Whatever still uses it ends with [`GpuError::Lost`].
    pub fn close(&self) {
        self.failure.get_or_init(|| GpuError::Lost("it was closed".into()));
        self.device.destroy();
    }

    pub(crate) fn largest_buffer(&self) -> u64 {
        self.largest_buffer
    }

    pub(super) fn health(&self) -> Result<(), GpuError> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Compiles a kernel when it is first needed.
    pub(super) fn pipeline(&self, kernel: Kernel) -> Result<Arc<Pipeline>, GpuError> {
        let mut pipelines = self.pipelines.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pipeline) = pipelines.get(&kernel) {
            return Ok(Arc::clone(pipeline));
        }
        let pipeline = Arc::new(Pipeline::new(&self.device, kernel).map_err(GpuError::Internal)?);
        self.health()?;
        Ok(Arc::clone(pipelines.entry(kernel).or_insert(pipeline)))
    }

    /// The device that a process's tests share. Without an adapter it says that the test is skipped, or panics if
    /// `CONESTEP_REQUIRE_GPU` is set.
    #[doc(hidden)]
    pub fn for_tests() -> Option<Self> {
        use std::io::Write;
        static SHARED: OnceLock<Result<Gpu, GpuError>> = OnceLock::new();
        let opened = SHARED.get_or_init(|| Self::open(&Adapter::best()?));
        if let Err(error) = opened {
            assert!(std::env::var_os("CONESTEP_REQUIRE_GPU").is_none(), "{error}");
            // The test harness hides what the printing macros write.
            let test = std::thread::current().name().unwrap_or("a test").to_owned();
            writeln!(std::io::stderr(), "SKIPPED {test}: {error}").ok();
        }
        opened.clone().ok()
    }
}
