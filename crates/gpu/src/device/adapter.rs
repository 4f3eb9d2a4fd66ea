//! The machine's graphics adapters.

use std::fmt;

use wgpu::DeviceType;

use crate::GpuError;

/// A GPU, or a driver that does a GPU's work on the CPU.
#[derive(Clone, Debug)]
pub struct Adapter {
    pub(super) inner: wgpu::Adapter,
    info: wgpu::AdapterInfo,
}

impl Adapter {
    /// Every adapter, best first: cards, then integrated ones, then software.
    pub fn all() -> Vec<Self> {
        let mut description = wgpu::InstanceDescriptor::new_without_display_handle();
        description.flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(description.with_env());
        let found = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
        let mut all: Vec<Self> =
            found.into_iter().map(|inner| Self { info: inner.get_info(), inner }).collect();
        all.sort_by_key(|adapter| match adapter.info.device_type {
            DeviceType::DiscreteGpu => 0,
            DeviceType::IntegratedGpu => 1,
            DeviceType::VirtualGpu | DeviceType::Other => 2,
            DeviceType::Cpu => 3,
        });
        all
    }

    /// The best adapter.
    ///
    /// # Errors
    /// If there is none.
    pub fn best() -> Result<Self, GpuError> {
        Self::all().into_iter().next().ok_or(GpuError::NoAdapter)
    }

    /// The adapter with this number in [`Adapter::all`], or else the first whose name holds this text, in any case.
    ///
    /// # Errors
    /// If there is none.
    pub fn find(wanted: &str) -> Result<Self, GpuError> {
        let (all, text) = (Self::all(), wanted.to_lowercase());
        let numbered = wanted.parse().ok().and_then(|number: usize| all.get(number));
        // One digit is a number that is out of range, and no part of a name.
        let named = || all.iter().find(|it| text.len() > 1 && it.name().to_lowercase().contains(&text));
        numbered.or_else(named).cloned().ok_or_else(|| {
            let found: Vec<_> =
                all.iter().enumerate().map(|(number, it)| format!("{number}: {it}")).collect();
            if found.is_empty() {
                GpuError::NoAdapter
            } else {
                GpuError::NoSuchAdapter { wanted: wanted.into(), found: found.join("; ") }
            }
        })
    }

    /// The name that its driver gives it.
    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// The interface that it is reached through, such as `vulkan`.
    pub fn interface(&self) -> &'static str {
        self.info.backend.to_str()
    }

    /// The driver's name and version.
    pub fn driver(&self) -> String {
        format!("{} {}", self.info.driver, self.info.driver_info).trim().into()
    }

    /// Whether it runs on the CPU. It then gives right answers, far more slowly than the CPU backend.
    pub fn is_software(&self) -> bool {
        self.info.device_type == DeviceType::Cpu
    }

    /// The bytes that one buffer may hold.
    pub fn largest_buffer(&self) -> u64 {
        let limits = self.inner.limits();
        // Shaders address bytes in 32 bits, and some drivers do so with a sign.
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min((1 << 31) - 256)
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, {}", self.name(), self.interface())
    }
}
