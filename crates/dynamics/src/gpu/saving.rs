//! The GPU's part of a checkpoint.

use std::sync::PoisonError;

use conestep_gpu::{Gpu, GpuError};

use super::GpuBackend;
use crate::CheckpointError;
use crate::cpu::CpuBackend;
use crate::free_body::FreeBody;
use crate::model::Model;
use crate::stored::{Reader, Writer};
use crate::walls::Walls;

impl GpuBackend {
    /// The bodies that the host does not have.
    pub fn loose_bodies(&self, host: &CpuBackend) -> Result<Vec<FreeBody>, GpuError> {
        self.health()?;
        let mut bodies = self.snapshot(host).wait()?;
        bodies.retain(|body| !self.is_held(body.group));
        Ok(bodies)
    }

    pub fn save_cache(&self, writer: &mut Writer) -> Result<(), CheckpointError> {
        writer.put(&(self.scales, &self.impulses, self.has_warned_of_crowding))?;
        Ok(writer.put(&self.engine.lock().unwrap_or_else(PoisonError::into_inner).save()?)?)
    }

    /// Takes over from a host that has been given a checkpoint's state. After an error the host is as it was.
    pub fn with_cache(
        gpu: &Gpu,
        host: &mut CpuBackend,
        stage: (&Model, &Walls),
        reader: &mut Reader,
    ) -> Result<Self, CheckpointError> {
        let (scales, impulses, has_warned_of_crowding) = reader.take()?;
        let saved = reader.take()?;
        let backend = Self::filled_by(gpu, host, stage, scales, |engine, _| engine.restore(saved))?;
        Ok(Self { impulses, has_warned_of_crowding, ..backend })
    }
}
