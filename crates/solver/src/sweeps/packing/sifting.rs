//! Sorts a tile's contacts by whether they carry load.

use conestep_math::glam::Vec3;

use super::colouring::Colouring;
use super::inactive::InactiveSet;
use super::layout::{PrivateBodies, Source};
use crate::sweeps::sharing::bodies::BLOCK;

const FLAGS_AT_ONCE: usize = 64;

/// A contact, by its place in the tile's run, with its bodies.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Placed {
    pub(crate) bodies: [u32; 2],
    pub(crate) source: u16,
    /// See [`Colouring`].
    pub(crate) class: u16,
}

/// One thread's working memory for packing.
#[derive(Debug, Default)]
pub(crate) struct Sieve {
    pub(crate) colouring: Colouring,
    /// Both lists have room for all contacts of the tile.
    pub(crate) active: Vec<Placed>,
    pub(crate) unloaded: Vec<Placed>,
    /// It is filled here, as how many are open is known only afterwards.
    pub(crate) inactive: InactiveSet,
    /// The batches that have empty lanes.
    pub(crate) unfilled: Vec<usize>,
    /// All clear between tiles.
    touched_blocks: Vec<bool>,
}

/// What a [`Sieve`] has found.
pub(crate) struct Sifted {
    /// How many contacts are on each of its lists.
    pub(crate) active: usize,
    pub(crate) unloaded: usize,
    /// The tightest of their speed tolerances, m/s.
    pub(crate) speed_tolerance: f32,
}

impl Sieve {
    /// Gives each contact its bodies, and lists it as active if it carries load or may do so across a gap.
    #[inline(always)]
    pub(crate) fn sift(&mut self, source: Source, private: &PrivateBodies) -> Sifted {
        self.active.resize(self.active.len().max(source.run.len()), Placed::default());
        self.unloaded.resize(self.active.len(), Placed::default());
        let flags = private.end().div_ceil(BLOCK).next_multiple_of(FLAGS_AT_ONCE);
        self.touched_blocks.resize(self.touched_blocks.len().max(flags), false);
        let (active, unloaded, touched) =
            (&mut self.active[..], &mut self.unloaded[..], &mut self.touched_blocks[..]);
        let (group, mut dealer) = (source.group, private.dealer(source));
        let (contacts, may_pull) =
            (&group.contacts[..], !(group.cohesions.is_empty() && group.springs.is_empty()));
        let mut sifted = Sifted { active: 0, unloaded: 0, speed_tolerance: f32::INFINITY };
        for index in source.indices() {
            let contact = &contacts[index];
            let placed = Placed { bodies: dealer.bodies(contact), source: source.run.place(index), class: 0 };
            let [a, b] = placed.bodies.map(|body| body as usize);
            (touched[a / BLOCK], touched[b / BLOCK]) = (true, true);
            if contact.speed_tolerance < sifted.speed_tolerance {
                sifted.speed_tolerance = contact.speed_tolerance;
            }
            // A preloaded spring may push across a gap.
            let pulls =
                may_pull && (group.cohesion(index) > 0.0 || group.spring(index).preload != Vec3::ZERO);
            // Which list it belongs on is unpredictable, so it goes on both, and one of them keeps it.
            (active[sifted.active], unloaded[sifted.unloaded]) = (placed, placed);
            sifted.active += usize::from(contact.is_loaded() | pulls);
            sifted.unloaded += usize::from(!(contact.is_loaded() | pulls));
        }
        sifted
    }

    /// Moves the first so many of the unloaded contacts to the list of the `active` ones. If `in_order`, the contacts of one
    /// pair stay side by side.
    #[inline(always)]
    pub(crate) fn activate(&mut self, mut active: usize, mut unloaded: usize, in_order: bool) {
        while in_order && active > 0 && unloaded > 0 {
            let (old, new) = (self.active[active - 1], self.unloaded[unloaded - 1]);
            let is_old = old.source > new.source;
            self.active[active + unloaded - 1] = std::hint::select_unpredictable(is_old, old, new);
            (active, unloaded) = (active - usize::from(is_old), unloaded - usize::from(!is_old));
        }
        self.active[active..active + unloaded].copy_from_slice(&self.unloaded[..unloaded]);
    }

    /// Lists the blocks that the contacts touch, among the first so many.
    #[inline(always)]
    pub(crate) fn take_blocks(&mut self, private: &PrivateBodies, node_blocks: usize, blocks: &mut Vec<u32>) {
        blocks.clear();
        // A large island's flags are nearly all clear, so they are passed over many at a time.
        let chunks = self.touched_blocks.as_chunks_mut::<FLAGS_AT_ONCE>().0.iter_mut();
        for (number, flags) in (0..).zip(chunks.take(private.end().div_ceil(BLOCK * FLAGS_AT_ONCE))) {
            if flags.iter().fold(false, |any, &flag| any | flag) {
                let touched = (number * FLAGS_AT_ONCE as u32..).zip(*flags).filter(|block| block.1);
                blocks.extend(touched.map(|block| block.0).filter(|&block| block < node_blocks as u32));
                *flags = [false; FLAGS_AT_ONCE];
            }
        }
    }
}
