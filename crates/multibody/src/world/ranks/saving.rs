//! A checkpoint of several ranks is one like any other, which the leader writes and reads in parts.
//!
//! Its bodies and contacts come rank by rank. Its cache holds each rank's number of bodies, and then each one's own cache.
//! To restore it, the leader sends each rank a checkpoint of just its share.

use std::io;

use conestep_dynamics::CheckpointError;
use conestep_dynamics::cpu::{CallersSums, CpuBackend};
use conestep_dynamics::stored::{Cache, Reader, StoredBody, StoredContact, Writer, ensure};

use super::Order;
use crate::World;
use crate::checkpoint::Stored;
use crate::world::saving::Own;

/// What the leader learns on its first pass through a checkpoint.
struct Survey {
    own: Own,
    /// With just the joints and the tracked sums.
    jointed: CpuBackend,
    /// How many bodies and contacts each rank is to get.
    shares: Vec<[usize; 2]>,
    has_recorded: bool,
    /// Whether the cache is of as many ranks.
    is_warm: bool,
}

/// The parts of a share, which lie apart in the checkpoint.
#[derive(Clone, Copy)]
enum Part {
    Bodies,
    Contacts,
    Cache,
}

const PARTS: [Part; 3] = [Part::Bodies, Part::Contacts, Part::Cache];

impl World {
    /// Writes all that follows the world's own state.
    pub(in crate::world) fn save_across(&self, writer: &mut Writer) -> io::Result<()> {
        writer.list(self.bodies_across())?;
        self.backend.save_joints(writer)?;
        writer.put(&self.has_recorded())?;
        writer.list(self.contacts().map(|contact| StoredContact::from(&contact)))?;
        writer.put(&(Cache::Ranks as u32, self.counts()))?;
        writer.put(&self.own_cache())?;
        (1..self.ranks()).try_for_each(|rank| {
            let _turn = self.order(|| Order::Cache { rank });
            self.team().exchange(&[], &[rank]).iter().try_for_each(|cache| writer.put(cache))
        })
    }

    pub(super) fn own_cache(&self) -> Vec<u8> {
        Writer::bytes(|writer| self.save_cache(writer)).expect("memory takes any bytes")
    }

    pub(in crate::world) fn restore_across(
        &mut self,
        stored: &Stored,
        callers_sums: Option<&CallersSums>,
    ) -> Result<(), CheckpointError> {
        let (survey, team, steps) = (self.survey(stored)?, self.team().clone(), stored.steps);
        drop(self.order(|| Order::Restore { steps }));
        // Should the file fail now, the others still get their parts, and find them empty.
        let (mut reader, mut fault, mut own) = (stored.reader(), None, Vec::new());
        for (part, rank) in PARTS.into_iter().flat_map(|part| (0..team.size()).map(move |rank| (part, rank)))
        {
            let bytes =
                if fault.is_some() { Ok(Vec::new()) } else { self.share(&survey, part, rank, &mut reader) };
            let bytes = bytes.map_err(|error| fault = Some(error)).unwrap_or_default();
            if rank == 0 { own.extend(bytes) } else { drop(team.exchange(&[(rank, &bytes)], &[])) }
        }
        let restored = self.restore_from(steps, &mut Reader::of_bytes(own), callers_sums);
        fault.map_or(restored, Err)
    }

    /// What the other ranks do meanwhile.
    pub(super) fn restore_share(&mut self, steps: u64) -> Result<(), CheckpointError> {
        let [mut bytes, contacts, cache] = PARTS.map(|_| self.team().exchange(&[], &[0]).concat());
        bytes.extend(Writer::bytes(|writer| self.backend.save_joints(writer))?);
        bytes.extend(contacts.into_iter().chain(cache));
        self.restore_from(steps, &mut Reader::of_bytes(bytes), None)
    }

    fn survey(&self, checkpoint: &Stored) -> Result<Survey, CheckpointError> {
        let (reader, ranks) = (&mut checkpoint.reader(), self.ranks());
        let (own, bodies) = (reader.take()?, reader.pass_over::<StoredBody>()?);
        let jointed = self.take_joints(checkpoint.steps, reader)?;
        let (has_recorded, contacts) = (reader.take()?, reader.pass_over::<StoredContact>()?);
        let stored: Vec<[usize; 2]> =
            if reader.take::<u32>()? == Cache::Ranks as u32 { reader.take()? } else { Vec::new() };
        let is_warm = stored.len() == ranks;
        let even =
            |rank: usize| [bodies, contacts].map(|count| count * (rank + 1) / ranks - count * rank / ranks);
        let shares = if is_warm { stored } else { (0..ranks).map(even).collect() };
        let sum = |part: usize| shares.iter().fold(0, |sum: usize, share| sum.saturating_add(share[part]));
        ensure([0, 1].map(sum) == [bodies, contacts], "shares")?;
        Ok(Survey { own, jointed, shares, has_recorded, is_warm })
    }

    fn take_joints(&self, steps: u64, reader: &mut Reader) -> Result<CpuBackend, CheckpointError> {
        let mut backend = CpuBackend::new(&self.model, self.new_solver()?, 0);
        backend.restore_joints(&self.model, steps, reader).map(|()| backend)
    }

    /// Reads on to the end of one rank's part. Rank 0's comes first, and takes in what lies before it.
    fn share(
        &self,
        survey: &Survey,
        part: Part,
        rank: usize,
        reader: &mut Reader,
    ) -> Result<Vec<u8>, CheckpointError> {
        let ([bodies, contacts], is_first) = (survey.shares[rank], rank == 0);
        Writer::bytes(|writer| {
            match part {
                Part::Bodies => {
                    if is_first {
                        reader.take::<(Own, usize)>()?;
                    }
                    writer.put(&survey.own.for_rank(rank))?;
                    reader.copy::<StoredBody>(bodies, writer)?;
                }
                Part::Contacts => {
                    if is_first {
                        self.take_joints(u64::MAX, reader)?;
                        survey.jointed.save_joints(writer)?;
                        reader.take::<(bool, usize)>()?;
                    }
                    writer.put(&survey.has_recorded)?;
                    reader.copy::<StoredContact>(contacts, writer)?;
                }
                Part::Cache if survey.is_warm => {
                    if is_first {
                        reader.take::<(u32, Vec<[usize; 2]>)>()?;
                    }
                    writer.put(&(Cache::Cpu as u32))?;
                    writer.put_bare(&reader.take::<Vec<u8>>()?)?;
                }
                Part::Cache => writer.put(&(Cache::None as u32))?,
            }
            Ok(())
        })
    }
}
