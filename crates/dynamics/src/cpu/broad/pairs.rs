//! What a step knows of each pair in the neighbour list: that it has been given its contacts, or else its gap.
//!
//! So the search for [missed contacts](crate::cpu::assembly::missed) needs no positions but those of the few pairs that a margin has reached.

use conestep_collision::{NeighbourList, Periodicity, Sphere};

use crate::cpu::bodies::streams::Streams;

/// How far the bodies may move in the step with no contact being missed.
#[derive(Clone, Copy)]
pub(crate) struct Margins<'a> {
    /// By slot, m.
    pub(crate) own: &'a [f32],
    pub(crate) streams: &'a Streams,
}

impl Margins<'_> {
    /// The gap within which a pair needs a contact, m.
    #[inline(always)]
    fn between(&self, a: usize, b: usize) -> f32 {
        self.streams.margin([a, b], self.own[a] + self.own[b])
    }
}

/// The bodies' bounding spheres in their space.
#[derive(Clone, Copy)]
pub(crate) struct Bounds<'a>(pub(crate) &'a [Sphere], pub(crate) &'a Periodicity);

impl Bounds<'_> {
    #[inline(always)]
    fn gap(&self, a: usize, b: usize) -> f32 {
        let (a, b) = (self.0[a], self.0[b]);
        (self.1.offset(a.center(), b.center()).length() - (a.radius() + b.radius())) as f32
    }
}

/// The upper half of a gap's bits, which is no more than a positive gap, m.
#[derive(Clone, Copy, Debug)]
struct Gap(u16);

impl Gap {
    /// Of a pair that has its contacts. As it is not a number, no margin reaches it.
    const TAKEN: Self = Self(u16::MAX);

    #[inline(always)]
    fn is_within(self, margin: f32) -> bool {
        f32::from_bits(u32::from(self.0) << 16) <= margin
    }
}

/// The pairs of one chunk of the list.
#[derive(Debug, Default)]
pub(crate) struct ListedPairs {
    /// The chunk's [version](NeighbourList::version) that the gaps are of.
    version: u64,
    gaps: Vec<Gap>,
    /// The least and the greatest slot that any pair has.
    slots: [usize; 2],
}

impl ListedPairs {
    /// Measures the pairs of the chunk with this number. Those within their margins are taken: they go to the front of `near`,
    /// and are counted.
    #[inline(never)]
    pub(crate) fn sift(
        &mut self,
        (list, chunk): (&NeighbourList, usize),
        bounds: Bounds,
        margins: Margins,
        near: &mut Vec<[u32; 2]>,
    ) -> usize {
        let (pairs, first) = (list.pairs(chunk), chunk * list.chunk_size());
        self.gaps.reserve_exact(pairs.len().saturating_sub(self.gaps.len()));
        self.gaps.resize(pairs.len(), Gap::TAKEN);
        near.resize(near.len().max(pairs.len()), [0; 2]);
        // Most scenes neither repeat nor have streams, and their loop is half as long without either.
        let (each, open, none) = (pairs.zip(&mut self.gaps), &Periodicity::default(), &Streams::default());
        let count = match (bounds.1 == open, margins.streams.is_empty()) {
            (true, true) => measure(each, Bounds(bounds.0, open), Margins { streams: none, ..margins }, near),
            (false, true) => measure(each, bounds, Margins { streams: none, ..margins }, near),
            (_, false) => measure(each, bounds, margins, near),
        };
        if std::mem::replace(&mut self.version, list.version(chunk)) != self.version {
            let own = [first, first + list.chunk_size() - 1];
            self.slots = list.pairs(chunk).fold(own, |[least, most], (_, b)| [least.min(b), most.max(b)]);
        }
        count
    }

    /// Whether the list's chunk still has the pairs that were sifted.
    pub(crate) fn are_those_of(&self, list: &NeighbourList, chunk: usize) -> bool {
        self.version == list.version(chunk)
    }

    /// The list's chunks that hold the bodies of any pair.
    pub(crate) fn chunks(&self, list: &NeighbourList) -> std::ops::RangeInclusive<usize> {
        self.slots[0] / list.chunk_size()..=self.slots[1] / list.chunk_size()
    }

    /// Takes the further pairs that wider margins reach, and visits each.
    #[inline(always)]
    pub(crate) fn take_reached(
        &mut self,
        (list, chunk): (&NeighbourList, usize),
        bounds: Bounds,
        margins: Margins,
        mut visit: impl FnMut(usize, usize),
    ) {
        for ((a, b), known) in list.pairs(chunk).zip(&mut self.gaps) {
            let margin = margins.between(a, b);
            if known.is_within(margin) && bounds.gap(a, b) <= margin {
                *known = Gap::TAKEN;
                visit(a, b);
            }
        }
    }
}

/// Notes each pair's gap, or else puts it in `near`. Returns how many are there.
#[inline(always)]
fn measure<'a>(
    pairs: impl Iterator<Item = ((usize, usize), &'a mut Gap)>,
    bounds: Bounds,
    margins: Margins,
    near: &mut [[u32; 2]],
) -> usize {
    let mut count = 0;
    for ((a, b), known) in pairs {
        let gap = bounds.gap(a, b);
        // Which pairs are near is unpredictable, so this has no branch.
        let is_near = gap <= margins.between(a, b);
        *known = Gap((gap.to_bits() >> 16) as u16 | (Gap::TAKEN.0 * u16::from(is_near)));
        near[count] = [a as u32, b as u32];
        count += usize::from(is_near);
    }
    count
}

#[cfg(test)]
mod tests {
    use conestep_math::{DVec3, RandomStream};

    use super::*;

    #[test]
    fn sifting_and_then_widening_takes_each_pair_within_the_wider_margins_once() {
        let draw = |body: u64, number: u64| RandomStream::new(body).bits(number) as f64 / u64::MAX as f64;
        let sphere = |body| {
            Sphere::new(
                DVec3::from_array([0, 1, 2].map(|axis| draw(body, axis))),
                0.02 + 0.02 * draw(body, 3),
            )
        };
        let (spheres, periodicity): (Vec<Sphere>, _) =
            ((0..700).map(sphere).collect(), Periodicity::default());
        let (mut list, bounds, streams) =
            (NeighbourList::new(), Bounds(&spheres, &periodicity), &Streams::default());
        list.rebuild(&spheres, |_| 0.05, &periodicity).unwrap();
        let [narrow, wide] =
            [0.01, 0.05].map(|most| (0..700).map(|it| (most * draw(it, 4)) as f32).collect::<Vec<_>>());
        for chunk in 0..list.chunk_count() {
            let (mut pairs, mut taken) = (ListedPairs::default(), Vec::new());
            let near = pairs.sift((&list, chunk), bounds, Margins { own: &narrow, streams }, &mut taken);
            taken.truncate(near);
            for _ in 0..2 {
                let visit = |a, b| taken.push([a as u32, b as u32]);
                pairs.take_reached((&list, chunk), bounds, Margins { own: &wide, streams }, visit);
            }
            let within = list.pairs(chunk).filter(|&(a, b)| bounds.gap(a, b) <= wide[a] + wide[b]);
            let mut expected: Vec<_> = within.map(|(a, b)| [a as u32, b as u32]).collect();
            [&mut taken, &mut expected].into_iter().for_each(|it| it.sort_unstable());
            assert!(near > 0 && taken.len() > near && taken == expected);
        }
    }
}
