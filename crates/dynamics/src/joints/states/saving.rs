//! The joints' part of a checkpoint.

use conestep_math::DVec3;
use serde::{Deserialize, Serialize};

use super::{JointStates, ReactionSum, Search};
use crate::stored::{Reader, Writer, ensure};
use crate::{CheckpointError, JointReaction, Wrench};

#[derive(Serialize, Deserialize)]
#[serde(remote = "JointReaction")]
pub(super) struct StoredReaction {
    efforts: [f64; 2],
    #[serde(with = "StoredWrench")]
    wrench: Wrench,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Wrench")]
struct StoredWrench {
    force: DVec3,
    torque: DVec3,
}

impl JointStates {
    pub(crate) fn save(&self, writer: &mut Writer) -> std::io::Result<()> {
        writer.list(self.memories.iter())?;
        writer.list(self.now.iter())?;
        writer.put(&self.failures)?;
        writer.list(self.searches.iter().map(|search| search.has_failed))
    }

    pub(crate) fn callers_sums(&self) -> Vec<ReactionSum> {
        self.memories.iter().map(|memory| memory.callers_sum).collect()
    }

    pub(crate) fn restore_callers_sums(&mut self, sums: &[ReactionSum]) -> Result<(), CheckpointError> {
        self.memories.iter_mut().zip(sums).for_each(|(memory, sum)| memory.callers_sum = *sum);
        ensure(sums.len() == self.memories.len(), "joints")
    }

    /// The states must be new. The caller's sums are those of the results, until they are restored too.
    pub(crate) fn restore(&mut self, reader: &mut Reader) -> Result<(), CheckpointError> {
        let (joints, mechanisms) = (self.memories.len(), self.failures.len());
        (self.memories, self.now, self.failures) = reader.take()?;
        self.memories.iter_mut().for_each(|memory| memory.callers_sum = memory.results_sum);
        self.searches = reader.take::<Vec<bool>>()?.into_iter().map(Search::ended).collect();
        ensure(
            [self.memories.len(), self.now.len(), self.failures.len()] == [joints, joints, mechanisms],
            "joints",
        )
    }
}
