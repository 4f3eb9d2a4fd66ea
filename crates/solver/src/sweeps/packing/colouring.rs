//! Finds each active contact of a tile a lane, such that no two of a batch share a body.
//!
//! The points of one manifold form a *chain*, which is coloured as one. They take the same lane of successive batches, so
//! that the kernel fetches their two bodies once for all of them.

use super::sifting::Placed;

/// Batches of one colour go through each stage of the kernel up to this many at a time. One batch's step is a chain of
/// operations too long for the processor to overlap with the next; its stages are not. With their bodies, they fit the
/// first-level cache.
pub(crate) const STRIDE: usize = 8;
/// The most points in a chain: those of two faces.
pub(crate) const LONGEST_CHAIN: usize = 4;
/// The colours in use at each body are kept in a table of this size. Bodies that share an entry only cost a few more colours.
const TABLE: usize = 1 << 13;
const COLOURS: usize = u64::BITS as usize;

/// Up to [`STRIDE`] batches that share no body. They follow those of the round before.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Round {
    pub(crate) batches: u8,
    /// Unless this is zero, the next round has so many batches, which go on with the chains of the first so many of these.
    pub(crate) continued: u8,
}

/// One thread's working memory. A chain's *class* counts its colour and then how much shorter than the longest it is.
#[derive(Debug, Default)]
pub(crate) struct Colouring {
    /// All clear between tiles.
    colours_at_body: Vec<u64>,
    /// By class, first the number of chains, and then the next free lane. Lanes count through all colours.
    lanes: Vec<usize>,
    /// For each `W` lanes, the batch of each point of their chains.
    batches: Vec<[u32; LONGEST_CHAIN]>,
}

impl Colouring {
    /// Gives each chain of up to `LONGEST` contacts the lowest colour that its bodies do not have yet. `fixed_wall` is a body
    /// that any may share.
    #[inline(always)]
    pub(crate) fn colour<const LONGEST: usize>(&mut self, contacts: &mut [Placed], fixed_wall: u32) {
        self.colours_at_body.resize(TABLE, 0);
        self.lanes.clear();
        self.lanes.resize((COLOURS + 1) * LONGEST, 0);
        let (table, counts) =
            (&mut self.colours_at_body[..TABLE], &mut self.lanes[..(COLOURS + 1) * LONGEST]);
        let entries = |&Placed { bodies: [first, second], .. }: &Placed| {
            [if first == fixed_wall { second } else { first }, second].map(|body| body as usize % TABLE)
        };
        let mut start = 0;
        while let Some(head) = contacts.get(start).copied() {
            let (mut length, mut goes_on) = (1, true);
            for point in 1..LONGEST {
                goes_on &= contacts.get(start + point).is_some_and(|it| it.bodies == head.bodies);
                length += usize::from(goes_on);
            }
            let [first, second] = entries(&head);
            let (at_first, at_second) = (table[first], table[second]);
            let taken = at_first | at_second;
            let lowest_free = !taken & taken.wrapping_add(1);
            (table[first], table[second]) = (at_first | lowest_free, at_second | lowest_free);
            let class = taken.trailing_ones() as usize * LONGEST + LONGEST - length;
            (contacts[start].class, counts[class]) = (class as u16, counts[class] + 1);
            start += length;
        }
        contacts.iter().flat_map(entries).for_each(|entry| table[entry] = 0);
    }

    /// Lays the colours out in `rounds` of batches of `W` lanes, and returns the number of batches. Lists those that may
    /// have `unfilled` lanes.
    #[inline(always)]
    pub(crate) fn lay_out<const LONGEST: usize, const W: usize>(
        &mut self,
        rounds: &mut Vec<Round>,
        unfilled: &mut Vec<usize>,
    ) -> usize {
        let mut total = 0;
        self.batches.clear();
        rounds.clear();
        unfilled.clear();
        for counts in self.lanes.as_chunks_mut::<LONGEST>().0.iter_mut().take(COLOURS) {
            // By point, the batches that it takes. The longest chains come first.
            let (first, mut chains, mut widths) = (self.batches.len(), 0, [0; LONGEST_CHAIN + 1]);
            for (shorter, count) in counts.iter_mut().enumerate() {
                chains += std::mem::replace(count, first * W + chains);
                widths[LONGEST - 1 - shorter] = chains.div_ceil(W);
            }
            if chains == 0 {
                break;
            }
            self.batches.resize(first + widths[0], [0; LONGEST_CHAIN]);
            for (start, stride) in (0..).step_by(STRIDE).zip(self.batches[first..].chunks_mut(STRIDE)) {
                let width = |point: usize| widths[point].saturating_sub(start).min(STRIDE);
                for point in (0..LONGEST).take_while(|&point| width(point) > 0) {
                    stride.iter_mut().zip(total as u32..).for_each(|(batches, batch)| batches[point] = batch);
                    rounds.push(Round { batches: width(point) as u8, continued: width(point + 1) as u8 });
                    total += width(point);
                    unfilled.extend((start + width(point) == widths[point]).then_some(total - 1));
                }
            }
        }
        total
    }

    /// Visits each contact with its batch and its lane, or with none if no colour was free for it.
    #[inline(always)]
    pub(crate) fn deal<const LONGEST: usize, const W: usize>(
        &mut self,
        mut contacts: &[Placed],
        mut visit: impl FnMut(Placed, Option<[usize; 2]>),
    ) {
        while let Some(class) = contacts.first().map(|head| usize::from(head.class)) {
            let (chain, lane) =
                (contacts.split_off(..LONGEST - class % LONGEST).unwrap_or_default(), self.lanes[class]);
            let batches = self.batches.get(lane / W).filter(|_| class < COLOURS * LONGEST);
            self.lanes[class] += 1;
            for (point, &contact) in chain.iter().enumerate() {
                visit(contact, batches.map(|batches| [batches[point] as usize, lane % W]));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use conestep_math::RandomStream;

    use super::*;

    /// The kernel keeps bodies in its lanes through a chain, and writes them back whole.
    #[test]
    fn chains_keep_their_lanes_and_no_round_has_a_body_twice() {
        const W: usize = 4;
        for (pairs, bodies) in [(1, 2), (40, 30), (3000, 900), (400, 5)] {
            let mut contacts = Vec::new();
            for draws in (0..pairs).map(RandomStream::new) {
                let [first, other] = [0, 1].map(|it| (draws.bits(it) % bodies) as u32);
                let placed = Placed {
                    bodies: [first, (first + 1 + other % (bodies as u32 - 1)) % bodies as u32],
                    ..Placed::default()
                };
                contacts.extend(std::iter::repeat_n(placed, 1 + draws.bits(2) as usize % 6));
            }
            let (mut colouring, mut rounds, mut unfilled) = (Colouring::default(), Vec::new(), Vec::new());
            colouring.colour::<LONGEST_CHAIN>(&mut contacts, u32::MAX);
            let mut batches =
                vec![[None; W]; colouring.lay_out::<LONGEST_CHAIN, W>(&mut rounds, &mut unfilled)];
            let mut dealt = 0;
            colouring.deal::<LONGEST_CHAIN, W>(&contacts, |contact, seat| {
                dealt += 1;
                assert!(
                    seat.is_none_or(|[batch, lane]| batches[batch][lane].replace(contact.bodies).is_none())
                );
            });
            assert_eq!(dealt, contacts.len());
            assert!(
                batches
                    .iter()
                    .enumerate()
                    .all(|(number, it)| it[W - 1].is_some() || unfilled.contains(&number))
            );
            let mut rest = &batches[..];
            for round in rounds {
                let own = rest.split_off(..round.batches.into()).unwrap().as_flattened();
                let all: Vec<u32> = own.iter().flatten().flatten().copied().collect();
                assert_eq!(all.iter().collect::<BTreeSet<_>>().len(), all.len());
                let next = rest[..round.continued.into()].as_flattened();
                assert!(next.iter().zip(own).all(|(next, own)| next.is_none() || next == own));
            }
            assert!(rest.is_empty());
        }
    }
}
