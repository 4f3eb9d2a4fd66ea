//! Times each pass by the device's own clock.

use wgpu::BufferUsages;

use super::buffer::create;
use super::download::{Download, Staging};
use crate::{Gpu, GpuError};

/// The passes between two waits that can be timed.
pub(super) const MAX_PASSES: u32 = 2048;
const BYTES_PER_PASS: u64 = 16;

#[derive(Debug)]
pub(super) struct Timing {
    /// The stage of the passes that start now.
    pub(super) stage: &'static str,
    /// That of each pass since the last wait.
    passes: Vec<&'static str>,
    /// The stages of those that came after the most that can be timed.
    untimed: Vec<&'static str>,
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    staging: wgpu::Buffer,
}

impl Timing {
    /// `None` if the adapter has no clock.
    pub(super) fn new(gpu: &Gpu) -> Option<Self> {
        gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then_some(())?;
        let description =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 * MAX_PASSES };
        let bytes = BYTES_PER_PASS * u64::from(MAX_PASSES);
        Some(Self {
            stage: "other",
            passes: Vec::new(),
            untimed: Vec::new(),
            queries: gpu.device.create_query_set(&description),
            resolved: create(gpu, "timestamps", bytes, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC)
                .ok()?,
            staging: Staging::buffer(gpu, bytes).ok()?,
        })
    }

    pub(super) fn next_pass(&mut self) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        let first = 2 * self.passes.len() as u32;
        if first == 2 * MAX_PASSES {
            self.untimed.push(self.stage);
            return None;
        }
        self.passes.push(self.stage);
        Some(wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        })
    }

    fn bytes(&self) -> u64 {
        BYTES_PER_PASS * self.passes.len() as u64
    }

    /// Before a wait.
    pub(super) fn resolve(&self, encoder: &mut wgpu::CommandEncoder) {
        if !self.passes.is_empty() {
            encoder.resolve_query_set(&self.queries, 0..2 * self.passes.len() as u32, &self.resolved, 0);
            encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.staging, 0, self.bytes());
        }
    }

    /// After it, adds each pass's seconds to its stage's.
    pub(super) fn collect(
        &mut self,
        gpu: &Gpu,
        stages: &mut Vec<(&'static str, f64)>,
    ) -> Result<(), GpuError> {
        let ticks = Download::<[u64; 2]>::start(gpu, self.staging.clone(), self.bytes(), None).wait()?;
        let tick = f64::from(gpu.queue.get_timestamp_period()) * 1e-9;
        let timed = self
            .passes
            .drain(..)
            .zip(ticks.iter().map(|[start, end]| end.saturating_sub(*start) as f64 * tick));
        for (name, seconds) in timed.chain(self.untimed.drain(..).map(|name| (name, f64::NAN))) {
            match stages.iter_mut().find(|stage| stage.0 == name) {
                Some(stage) => stage.1 += seconds,
                None => stages.push((name, seconds)),
            }
        }
        Ok(())
    }
}
