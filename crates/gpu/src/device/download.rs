//! The way from the device's memory to the host's.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::mpsc::{Receiver, channel};

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::buffer::create;
use crate::{Gpu, GpuError};

/// Requests share one buffer of this many bytes while they fit. Any other has its own, for that wait only.
const SHARED_BYTES: u64 = 1 << 18;

/// Names a request's bytes among those of one wait.
#[derive(Debug)]
#[must_use]
pub(crate) struct Ticket<T>(Range<usize>, PhantomData<T>);

/// Values that are on their way to the host. Any thread may wait for them.
#[derive(Debug)]
pub(crate) struct Download<T> {
    gpu: Gpu,
    buffer: wgpu::Buffer,
    bytes: u64,
    /// The work that they wait for, or else all so far.
    submission: Option<wgpu::SubmissionIndex>,
    mapped: Receiver<Result<(), wgpu::BufferAsyncError>>,
    values: PhantomData<T>,
}

impl<T: Pod> Download<T> {
    pub(super) fn start(
        gpu: &Gpu,
        buffer: wgpu::Buffer,
        bytes: u64,
        submission: Option<wgpu::SubmissionIndex>,
    ) -> Self {
        let (sender, mapped) = channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |outcome| drop(sender.send(outcome)));
        Self { gpu: gpu.clone(), buffer, bytes, submission, mapped, values: PhantomData }
    }

    pub(crate) fn wait(self) -> Result<Vec<T>, GpuError> {
        let lost = |cause: String| self.gpu.health().err().unwrap_or(GpuError::Lost(cause));
        wait_for(&self.gpu, self.submission.clone())?;
        self.mapped
            .recv()
            .map_err(|error| lost(error.to_string()))?
            .map_err(|error| lost(error.to_string()))?;
        let view = self.buffer.get_mapped_range(..).map_err(|error| lost(error.to_string()))?;
        let values = collect(&view[..self.bytes as usize]);
        drop(view);
        self.buffer.unmap();
        Ok(values)
    }
}

fn wait_for(gpu: &Gpu, submission_index: Option<wgpu::SubmissionIndex>) -> Result<(), GpuError> {
    gpu.health()?;
    // wgpu panics if the device is lost during the wait.
    let poll = std::panic::AssertUnwindSafe(|| {
        gpu.device.poll(wgpu::PollType::Wait { submission_index, timeout: None })
    });
    let polled = std::panic::catch_unwind(poll);
    gpu.health()?;
    match polled {
        Ok(outcome) => outcome.map(drop).map_err(|error| GpuError::Lost(error.to_string())),
        Err(_) => Err(GpuError::Lost("its driver stopped answering".into())),
    }
}

fn collect<T: Pod>(bytes: &[u8]) -> Vec<T> {
    let mut values = vec![T::zeroed(); bytes.len() / size_of::<T>()];
    bytemuck::cast_slice_mut(&mut values).copy_from_slice(bytes);
    values
}

/// The requests since the last wait, and what that one fetched.
#[derive(Debug, Default)]
pub(super) struct Staging {
    shared: Option<wgpu::Buffer>,
    /// In the order of the requests, each with the bytes that they use.
    filling: Vec<(wgpu::Buffer, u64)>,
    requested: usize,
    fetched: Vec<u8>,
}

impl Staging {
    pub(super) fn buffer(gpu: &Gpu, bytes: u64) -> Result<wgpu::Buffer, GpuError> {
        create(
            gpu,
            "readback",
            bytes.max(8).next_multiple_of(8),
            BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        )
    }

    pub(super) fn ticket<T>(&mut self, bytes: u64) -> Ticket<T> {
        self.requested += bytes as usize;
        Ticket(self.requested - bytes as usize..self.requested, PhantomData)
    }

    /// The buffer and the offset that a request is to be copied to.
    pub(super) fn place(&mut self, gpu: &Gpu, bytes: u64) -> Result<(wgpu::Buffer, u64), GpuError> {
        if let Some((buffer, used)) =
            self.filling.last_mut().filter(|(buffer, used)| used + bytes <= buffer.size())
        {
            *used += bytes;
            return Ok((buffer.clone(), *used - bytes));
        }
        let buffer = match &self.shared {
            _ if bytes > SHARED_BYTES || !self.filling.is_empty() => Self::buffer(gpu, bytes)?,
            Some(shared) => shared.clone(),
            None => self.shared.insert(Self::buffer(gpu, SHARED_BYTES)?).clone(),
        };
        self.filling.push((buffer.clone(), bytes));
        Ok((buffer, 0))
    }

    /// Waits for all that was submitted.
    pub(super) fn fetch(&mut self, gpu: &Gpu) -> Result<(), GpuError> {
        (self.fetched, self.requested) = (Vec::new(), 0);
        let filled = std::mem::take(&mut self.filling);
        gpu.health()?;
        if filled.is_empty() {
            gpu.queue.submit([]);
            return wait_for(gpu, None);
        }
        for (buffer, used) in filled {
            self.fetched.append(&mut Download::start(gpu, buffer, used, None).wait()?);
        }
        Ok(())
    }

    pub(super) fn take<T: Pod>(&self, ticket: Ticket<T>) -> Vec<T> {
        collect(&self.fetched[ticket.0])
    }
}
