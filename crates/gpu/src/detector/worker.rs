//! One GPU's share of a search.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::boxes::SpaceBox;
use super::input::Input;
use crate::body::{Margin, Place};
use crate::broad::BroadPhase;
use crate::device::{Commands, buffers};
use crate::{Gpu, GpuError, Usage};

/// A box of this many spheres keeps any card busy, and takes about 3 GB of it.
const MOST_SPHERES: usize = 1 << 24;
/// What a sphere is expected to need of the largest buffer: that of the pairs, if it touches twelve others.
const BYTES_PER_SPHERE: u64 = 48;

buffers! {
    /// The spheres of one box. Their margins stay zero, as their radii include them.
    struct Spheres { places, margins, space }
}

buffers! {
    struct Working { bin_keys, tenants, bucket_starts, first_pairs, pairs }
}

#[derive(Debug)]
pub(super) struct Worker {
    commands: Commands,
    broad: BroadPhase,
    spheres: Spheres,
    working: Working,
    /// What the last call asked of the device, and the number of boxes that it searched.
    pub(super) usage: Usage,
    pub(super) boxes: usize,
}

impl Worker {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let (broad, spheres, working, usage, boxes) = Default::default();
        Self { commands: Commands::new(gpu), broad, spheres, working, usage, boxes }
    }

    /// Begins a call.
    pub(super) fn start(&mut self, times_stages: bool) {
        self.commands.time_stages(times_stages);
        (self.usage, self.boxes) = Default::default();
    }

    /// Searches a box and then those that are waiting, to which it adds the halves of any that is too large.
    /// It gives the indices of the near spheres, the lower one first.
    pub(super) fn work(
        &mut self,
        input: &Input<'_>,
        first: SpaceBox,
        waiting: &Mutex<Vec<SpaceBox>>,
    ) -> Result<Vec<[u32; 2]>, GpuError> {
        let waiting = || waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let mut most = MOST_SPHERES.min((self.commands.gpu().largest_buffer() / BYTES_PER_SPHERE) as usize);
        let (mut pairs, mut next, mut outcome) = (Vec::new(), Some(first), Ok(()));
        while let Some(space) = next {
            let mut halves = if space.members.len() > most { space.halves(input) } else { None };
            if halves.is_none() {
                outcome = self.search(input, &space.members, &mut pairs);
                if let Err(GpuError::OutOfMemory(_)) = outcome {
                    // The buffers that did grow would leave the halves no room. Other boxes so full are cut
                    // untried.
                    (self.broad, self.spheres, self.working) = Default::default();
                    most = most.min(space.members.len() * 3 / 4);
                    halves = space.halves(input);
                }
            }
            next = match halves {
                Some([lower, upper]) => {
                    waiting().push(upper);
                    Some(lower)
                }
                None if outcome.is_ok() => waiting().pop(),
                None => {
                    // The call fails, so the other GPUs need not go on.
                    waiting().clear();
                    break;
                }
            };
        }
        self.usage = self.commands.take_usage();
        outcome.map(|()| pairs)
    }

    fn search(
        &mut self,
        input: &Input<'_>,
        members: &[u32],
        pairs: &mut Vec<[u32; 2]>,
    ) -> Result<(), GpuError> {
        let Self { commands, spheres, .. } = self;
        let places: Vec<Place> = members.par_iter().map(|&index| input.place(index)).collect();
        // Reserving first drops the old places, where writing would copy them.
        commands.reserve::<Place>(&mut spheres.places, places.len());
        commands.reserve::<Margin>(&mut spheres.margins, places.len());
        commands.write(&mut spheres.places, 0, &places);
        commands.write(&mut spheres.space, 0, &[input.units.space()]);
        drop(places);

        let Working { bin_keys, tenants, bucket_starts, first_pairs, pairs: slots } = &mut self.working;
        let scratch = [bin_keys, tenants, bucket_starts, first_pairs];
        let count = self.broad.find(commands, &[spheres], members.len() as u32, scratch, slots)?;
        let slots = commands.read::<[u32; 2]>(slots, 0..count as usize)?;
        pairs.par_extend(
            slots.par_iter().map(|&[a, b]| [a.min(b), a.max(b)].map(|slot| members[slot as usize])),
        );
        self.boxes += 1;
        Ok(())
    }
}
