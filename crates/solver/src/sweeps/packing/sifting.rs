//! Sorts a tile's contacts by whether they carry load, and colours those that are to be swept.

use conestep_math::glam::Vec3;

use super::inactive::InactiveSet;
use super::layout::{PrivateBodies, Source};
use crate::sweeps::sharing::bodies::BLOCK;

/// The colours in use at each body are kept in a table of this size. Bodies that share an entry only
/// cost a few more colours.
const COLOUR_TABLE: usize = 1 << 13;
pub(crate) const COLOURS: usize = u64::BITS as usize;
const FLAGS_AT_ONCE: usize = 64;

/// A contact, by its place in the tile's run, with its bodies.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Placed {
    pub(crate) bodies: [u32; 2],
    pub(crate) source: u16,
    pub(crate) colour: u16,
}

/// One thread's working memory for packing.
#[derive(Debug, Default)]
pub(crate) struct Sieve {
    pub(crate) colours_at_body: Vec<u64>,
    /// Both lists have room for all contacts of the tile.
    pub(crate) active: Vec<Placed>,
    pub(crate) unloaded: Vec<Placed>,
    /// It is filled here, as how many are open is known only afterwards.
    pub(crate) inactive: InactiveSet,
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
            let placed =
                Placed { bodies: dealer.bodies(contact), source: source.run.place(index), colour: 0 };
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

/// Gives each contact the lowest colour that its bodies do not have yet. Returns the size of each
/// colour, and last the number of contacts that found none.
pub(crate) fn colour(
    contacts: &mut [Placed],
    fixed_wall: u32,
    colours_at_body: &mut Vec<u64>,
) -> [usize; COLOURS + 1] {
    colours_at_body.resize(COLOUR_TABLE, 0);
    let (table, mut counts) = (&mut colours_at_body[..COLOUR_TABLE], [0; COLOURS + 1]);
    let entries = |placed: &Placed| {
        let [first, second] = placed.bodies;
        [if first == fixed_wall { second } else { first }, second].map(|body| body as usize % COLOUR_TABLE)
    };
    for placed in &mut *contacts {
        let [first, second] = entries(placed);
        let (at_first, at_second) = (table[first], table[second]);
        let taken = at_first | at_second;
        let lowest_free = !taken & taken.wrapping_add(1);
        (table[first], table[second]) = (at_first | lowest_free, at_second | lowest_free);
        placed.colour = taken.trailing_ones() as u16;
        counts[placed.colour as usize] += 1;
    }
    contacts.iter().flat_map(entries).for_each(|entry| table[entry] = 0);
    counts
}
