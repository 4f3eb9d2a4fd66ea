//! All that an engine carries from one step to the next, as the device has it.

use serde::{Deserialize, Serialize};

use super::layout::{Kept, KeptPoint, Strain, flag};
use super::roster::Roster;
use super::{Buffers, Engine};
use crate::GpuError;
use crate::body::{Margin, Motion, Place};
use crate::device::Buffer;

/// What [`Engine::save`] gives. It is stored in checkpoints as their GPU's cache, whose number must be raised when this
/// or the layout of one of its buffers changes.
#[derive(Debug, Serialize, Deserialize)]
pub struct Saved {
    roster: Roster,
    slots: u32,
    has_uneven_masses: bool,
    has_dents: bool,
    drift: f64,
    pairs: u32,
    are_listed: bool,
    table_size: u32,
    /// In the order of [`lasting`].
    buffers: Vec<Vec<u32>>,
}

pub(super) const LASTING: usize = 13;

/// The buffers that outlast a step.
pub(super) fn lasting(buffers: &mut Buffers) -> [&mut Buffer; LASTING] {
    let Buffers { places, rotations, free, handles, margins, named_slots, tracked_sums, .. } = buffers;
    let Buffers { pairs, kept, kept_points, kept_twists, table, strains, .. } = buffers;
    [
        places,
        rotations,
        free,
        handles,
        margins,
        named_slots,
        tracked_sums,
        pairs,
        kept,
        kept_points,
        kept_twists,
        table,
        strains,
    ]
}

impl Engine {
    /// How many words of each [lasting] buffer are in use.
    pub(super) fn lasting_words(&mut self) -> [usize; LASTING] {
        let (slots, manifolds) = (self.stage.bodies as usize, self.manifolds.kept as usize);
        let bytes: [usize; LASTING] = [
            slots * size_of::<Place>(),
            slots * size_of::<[f32; 4]>(),
            slots * size_of::<Motion>(),
            slots * size_of::<u32>(),
            slots * size_of::<Margin>(),
            usize::MAX,
            usize::MAX,
            self.manifolds.pairs as usize * size_of::<[u32; 2]>(),
            manifolds * size_of::<Kept>(),
            self.manifolds.kept_touches as usize * size_of::<KeptPoint>(),
            manifolds * size_of::<[f32; 4]>(),
            self.stage.table_size as usize * size_of::<u32>(),
            slots * size_of::<Strain>(),
        ];
        let buffers = lasting(&mut self.buffers);
        std::array::from_fn(|index| buffers[index].capacity::<u32>().min(bytes[index] / 4))
    }

    /// Between two steps. It changes no later result.
    pub fn save(&mut self) -> Result<Saved, GpuError> {
        let words = self.lasting_words();
        let commands = &mut self.commands;
        let fetch = |(buffer, words): (&mut Buffer, usize)| match words {
            0 => Ok(Vec::new()),
            words => commands.download::<u32>(buffer, words)?.wait(),
        };
        let buffers =
            lasting(&mut self.buffers).into_iter().zip(words).map(fetch).collect::<Result<_, _>>()?;
        Ok(Saved {
            roster: self.roster.clone(),
            slots: self.stage.bodies,
            has_uneven_masses: self.has(flag::UNEVEN_MASSES),
            has_dents: self.has_dents(),
            drift: self.drift,
            pairs: self.manifolds.pairs,
            are_listed: self.manifolds.are_listed,
            table_size: self.stage.table_size,
            buffers,
        })
    }

    /// Fills a new engine that has the same setup as the one that was saved.
    pub fn restore(&mut self, saved: Saved) -> Result<(), GpuError> {
        let (slots, words) =
            (saved.slots as usize, |index: usize| saved.buffers.get(index).map_or(&[][..], Vec::as_slice));
        if words(3).len() != slots || !saved.roster.has_all(words(3)) {
            return Err(GpuError::Input("the saved bodies make no sense".into()));
        }
        self.reserve_bodies(slots);
        for (buffer, words) in lasting(&mut self.buffers).into_iter().zip(&saved.buffers) {
            self.commands.write(buffer, 0, words);
        }
        (self.stage.bodies, self.stage.table_size) = (saved.slots, saved.table_size);
        (self.manifolds.pairs, self.manifolds.are_listed) = (saved.pairs, saved.are_listed);
        self.manifolds.kept = (size_of_val(words(8)) / size_of::<Kept>()) as u32;
        self.manifolds.kept_touches = (size_of_val(words(9)) / size_of::<KeptPoint>()) as u32;
        self.set_flag(flag::UNEVEN_MASSES, saved.has_uneven_masses);
        self.set_flag(flag::DENTED, saved.has_dents);
        (self.roster, self.drift) = (saved.roster, saved.drift);
        self.commands.wait()
    }
}
