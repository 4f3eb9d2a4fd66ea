//! Records work for a device, and waits for it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::buffer::{Bindings, Buffer, Memory};
use super::download::{Download, Staging, Ticket};
use super::kernel::{Kernel, Pipeline};
use super::timing::Timing;
use crate::{Gpu, GpuError};

/// As in `common/thread`.
const GROUPS_PER_ROW: u32 = 32768;
/// A buffer that must grow takes one part in this many more than it needs.
const HEADROOM: u64 = 16;
/// Recorded work goes to the device after so many dispatches, so that it is busy while more is recorded.
const DISPATCHES_PER_SUBMISSION: u32 = 256;

/// What has been asked of a device.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    pub(super) dispatches: u64,
    pub(super) waits: u64,
    pub(super) bytes_read: u64,
    pub(super) bytes_written: u64,
    pub(super) stages: Vec<(&'static str, f64)>,
}

impl Usage {
    /// The number of kernels that were started.
    pub fn dispatches(&self) -> u64 {
        self.dispatches
    }

    /// How often the host waited for the device.
    pub fn waits(&self) -> u64 {
        self.waits
    }

    /// The bytes that were read back from the device.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }

    /// The bytes that were sent to it, besides the kernels' parameters.
    pub fn bytes_written(&self) -> u64 {
        self.bytes_written
    }

    /// Each stage's seconds by the device's own clock, if that was asked for and the adapter has one. They are NaN for
    /// a stage with more passes between two waits than the clock can hold.
    pub fn stages(&self) -> impl Iterator<Item = (&str, f64)> {
        self.stages.iter().copied()
    }
}

/// A stream of work, which the device does in the order given.
///
/// Recording does not fail. The first error is kept, everything after it is skipped, and [`Commands::wait`] returns it.
#[derive(Debug)]
pub(crate) struct Commands {
    gpu: Gpu,
    /// The pass is dropped first, as it writes to the encoder.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    unsubmitted: u32,
    pipelines: HashMap<Kernel, Arc<Pipeline>>,
    /// By kernel and by the numbers of the buffers. They keep buffers alive, so all go when one is replaced.
    bind_groups: HashMap<(Kernel, Vec<u64>), wgpu::BindGroup>,
    staging: Staging,
    timing: Option<Timing>,
    error: Option<GpuError>,
    usage: Usage,
}

impl Commands {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let (pass, encoder, unsubmitted, pipelines, bind_groups, staging, timing, error, usage) =
            Default::default();
        Self {
            gpu: gpu.clone(),
            pass,
            encoder,
            unsubmitted,
            pipelines,
            bind_groups,
            staging,
            timing,
            error,
            usage,
        }
    }

    pub(crate) fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<(), GpuError>) {
        if self.error.is_none() {
            self.error = self.gpu.health().and_then(|()| work(self)).err();
        }
    }

    /// Whether nothing has failed since the last wait.
    pub(crate) fn is_sound(&self) -> bool {
        self.error.is_none()
    }

    /// Returns the first error since the last wait, without waiting.
    pub(crate) fn check(&mut self) -> Result<(), GpuError> {
        self.error.take().map_or(Ok(()), Err)
    }

    /// Lets go of buffers that were bound and are about to be dropped.
    pub(crate) fn forget_bindings(&mut self) {
        self.bind_groups.clear();
    }

    /// The encoder, outside any pass.
    fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.pass = None;
        self.encoder.get_or_insert_with(|| self.gpu.device.create_command_encoder(&Default::default()))
    }

    fn memory<'a>(&self, buffer: &'a Buffer) -> Result<&'a Memory, GpuError> {
        match buffer.memory.get() {
            Some(memory) => Ok(memory),
            None => {
                Memory::new(&self.gpu, buffer.name(), 0).map(|memory| buffer.memory.get_or_init(|| memory))
            }
        }
    }

    /// Makes room for `count` of a type. If it must grow, what it held is lost.
    pub(crate) fn reserve<T>(&mut self, buffer: &mut Buffer, count: usize) {
        self.grow(buffer, (count * size_of::<T>()) as u64, false);
    }

    /// The same, but what it held is kept.
    pub(crate) fn reserve_keeping<T>(&mut self, buffer: &mut Buffer, count: usize) {
        self.grow(buffer, (count * size_of::<T>()) as u64, true);
    }

    fn grow(&mut self, buffer: &mut Buffer, bytes: u64, keeps: bool) {
        if bytes <= buffer.capacity::<u8>() as u64 {
            return;
        }
        self.attempt(|commands| {
            commands.bind_groups.clear();
            if !keeps {
                buffer.memory.take();
            }
            let roomy = (bytes + bytes / HEADROOM).min(commands.gpu.largest_buffer() & !15).max(bytes);
            let memory = Memory::new(&commands.gpu, buffer.name(), roomy)?;
            if let Some(old) = buffer.memory.take() {
                commands.encoder().copy_buffer_to_buffer(&old.inner, 0, &memory.inner, 0, old.inner.size());
            }
            buffer.memory = memory.into();
            Ok(())
        });
    }

    /// Writes values from the index `start` on. The buffer grows if it must, and keeps the rest.
    pub(crate) fn write<T: Pod>(&mut self, buffer: &mut Buffer, start: usize, values: &[T]) {
        self.reserve_keeping::<T>(buffer, start + values.len());
        if !values.is_empty() {
            self.attempt(|commands| {
                // The queue writes before the next submission, so what was recorded earlier must go first.
                commands.submit();
                let (memory, offset) = (commands.memory(buffer)?, (start * size_of::<T>()) as u64);
                commands.gpu.queue.write_buffer(&memory.inner, offset, bytemuck::cast_slice(values));
                commands.usage.bytes_written += size_of_val(values) as u64;
                Ok(())
            });
        }
    }

    /// Sets a range of values to zero.
    pub(crate) fn clear<T>(&mut self, buffer: &Buffer, range: Range<usize>) {
        let (offset, size) = bytes::<T>(range);
        self.attempt(|commands| {
            let memory = commands.memory(buffer)?;
            commands.encoder().clear_buffer(&memory.inner, offset, Some(size));
            Ok(())
        });
    }

    /// Copies a range of values to another buffer, from the index `start` on.
    pub(crate) fn copy<T>(&mut self, from: &Buffer, range: Range<usize>, to: &Buffer, start: usize) {
        let ((offset, size), start) = (bytes::<T>(range), (start * size_of::<T>()) as u64);
        self.attempt(|commands| {
            let (from, to) = (commands.memory(from)?, commands.memory(to)?);
            commands.encoder().copy_buffer_to_buffer(&from.inner, offset, &to.inner, start, size);
            Ok(())
        });
    }

    /// Runs a kernel on at least so many threads, in whole workgroups. `parameters` fill its `var<immediate>`, and
    /// each of its buffers is the first of that name among the `bindings`.
    pub(crate) fn run(
        &mut self,
        kernel: Kernel,
        threads: u32,
        parameters: &impl Pod,
        bindings: &[&dyn Bindings],
    ) {
        if threads > 0 {
            self.attempt(|commands| {
                commands.dispatch(kernel, threads, bytemuck::bytes_of(parameters), bindings)
            });
        }
    }

    fn dispatch(
        &mut self,
        kernel: Kernel,
        threads: u32,
        parameters: &[u8],
        bindings: &[&dyn Bindings],
    ) -> Result<(), GpuError> {
        if !self.pipelines.contains_key(&kernel) {
            self.pipelines.insert(kernel, self.gpu.pipeline(kernel)?);
        }
        let pipeline = Arc::clone(&self.pipelines[&kernel]);
        let fault = |cause: String| GpuError::Internal(format!("{}, {}: {cause}", kernel.0, kernel.1));
        if ![0, parameters.len()].contains(&pipeline.parameter_bytes) {
            return Err(fault(format!("its parameters take {} bytes", pipeline.parameter_bytes)));
        }
        let find = |name: &String| {
            self.memory(bindings.find(name).ok_or_else(|| fault(format!("{name} is unbound")))?)
        };
        let memories = pipeline.buffers.iter().map(find).collect::<Result<Vec<_>, _>>()?;
        if self.pass.is_none() {
            let encoder = self
                .encoder
                .get_or_insert_with(|| self.gpu.device.create_command_encoder(&Default::default()));
            let timestamp_writes = self.timing.as_mut().and_then(Timing::next_pass);
            let description = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            self.pass = Some(encoder.begin_compute_pass(&description).forget_lifetime());
        }
        let numbers = memories.iter().map(|memory| memory.number).collect();
        let group = self.bind_groups.entry((kernel, numbers)).or_insert_with(|| {
            let entries = (0..).zip(&memories).map(|(binding, memory)| wgpu::BindGroupEntry {
                binding,
                resource: memory.inner.as_entire_binding(),
            });
            let (layout, entries) = (&pipeline.layout, &entries.collect::<Vec<_>>());
            self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some(kernel.1),
                layout,
                entries,
            })
        });
        if let Some(pass) = &mut self.pass {
            pass.set_pipeline(&pipeline.inner);
            pass.set_bind_group(0, &*group, &[]);
            if pipeline.parameter_bytes > 0 {
                pass.set_immediates(0, parameters);
            }
            let groups = threads.div_ceil(pipeline.workgroup_size);
            pass.dispatch_workgroups(groups.min(GROUPS_PER_ROW), groups.div_ceil(GROUPS_PER_ROW), 1);
        }
        (self.usage.dispatches, self.unsubmitted) = (self.usage.dispatches + 1, self.unsubmitted + 1);
        if self.unsubmitted >= DISPATCHES_PER_SUBMISSION {
            self.submit();
        }
        Ok(())
    }

    /// Hands what was recorded to the device, without waiting.
    pub(crate) fn submit(&mut self) {
        (self.pass, self.unsubmitted) = (None, 0);
        if let Some(encoder) = self.encoder.take() {
            self.gpu.queue.submit([encoder.finish()]);
        }
    }

    /// Asks for a range of values as they are at this point. The next wait fetches them for [`Commands::take`].
    pub(crate) fn request<T: Pod>(&mut self, buffer: &Buffer, range: Range<usize>) -> Ticket<T> {
        let (offset, size) = bytes::<T>(range);
        let ticket = self.staging.ticket(size);
        self.attempt(|commands| {
            let (from, (to, start)) =
                (commands.memory(buffer)?, commands.staging.place(&commands.gpu, size)?);
            commands.encoder().copy_buffer_to_buffer(&from.inner, offset, &to, start, size);
            commands.usage.bytes_read += size;
            Ok(())
        });
        ticket
    }

    /// Waits until the device has done everything.
    ///
    /// # Errors
    /// The first since the last wait.
    pub(crate) fn wait(&mut self) -> Result<(), GpuError> {
        if let Some(timing) = self.timing.take() {
            timing.resolve(self.encoder());
            self.timing = Some(timing);
        }
        self.submit();
        self.usage.waits += 1;
        let fetched = self.staging.fetch(&self.gpu);
        let timed =
            self.timing.as_mut().map_or(Ok(()), |timing| timing.collect(&self.gpu, &mut self.usage.stages));
        self.error.take().map_or(self.gpu.health().and(fetched).and(timed), Err)
    }

    /// What the last wait fetched for a request.
    pub(crate) fn take<T: Pod>(&self, ticket: Ticket<T>) -> Vec<T> {
        self.staging.take(ticket)
    }

    /// Requests, waits and takes.
    pub(crate) fn read<T: Pod>(&mut self, buffer: &Buffer, range: Range<usize>) -> Result<Vec<T>, GpuError> {
        let ticket = self.request(buffer, range);
        self.wait().map(|()| self.take(ticket))
    }

    /// Starts to fetch the first values of a buffer as they are at this point, while later work goes on.
    pub(crate) fn download<T: Pod>(
        &mut self,
        buffer: &Buffer,
        count: usize,
    ) -> Result<Download<T>, GpuError> {
        self.check()?;
        let (from, size) = (self.memory(buffer)?, (count * size_of::<T>()) as u64);
        let to = Staging::buffer(&self.gpu, size)?;
        self.encoder().copy_buffer_to_buffer(&from.inner, 0, &to, 0, size);
        self.usage.bytes_read += size;
        let submission = self.encoder.take().and_then(|encoder| self.gpu.queue.submit([encoder.finish()]));
        Ok(Download::start(&self.gpu, to, size, submission))
    }

    /// Starts or stops timing the stages by the device's clock.
    pub(crate) fn time_stages(&mut self, times: bool) {
        self.submit();
        self.timing = times.then(|| Timing::new(&self.gpu)).flatten();
    }

    /// Names the stage that the following kernels belong to.
    pub(crate) fn stage(&mut self, name: &'static str) {
        if let Some(timing) = &mut self.timing {
            (timing.stage, self.pass) = (name, None);
        }
    }

    /// What was asked of the device since the last call.
    pub(crate) fn take_usage(&mut self) -> Usage {
        std::mem::take(&mut self.usage)
    }
}

/// The offset and the size of a range of values.
fn bytes<T>(range: Range<usize>) -> (u64, u64) {
    ((range.start * size_of::<T>()) as u64, (range.len() * size_of::<T>()) as u64)
}
