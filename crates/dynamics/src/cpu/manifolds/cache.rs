//! What the manifolds of shaped bodies carry over to the next step: impulses, axes and free gaps.
//!
//! Corners slide from one edge or triangle to the next, and a face's touching points come and go, so
//! these contacts have no lasting names. Each old impulse goes to the nearest new point of the same
//! two bodies, which keeps the whole force between them.

use std::hint::select_unpredictable;

use conestep_collision::Touch;
use conestep_math::DVec3;
use conestep_math::cache::prefetch;
use conestep_math::glam::Vec3;
use conestep_solver::{ContactGroup, Node};
use serde::{Deserialize, Serialize};

use super::notes::ContactNotes;
use super::supports::Supports;
use crate::cpu::bodies::NO_SLOT;
use crate::cpu::contacts::builder::point_velocity;
use crate::cpu::contacts::kept::{is_kept, kept_impulse};
use crate::cpu::contacts::keys::{WINDOW, accumulate, are_keys, entries, find_key, keys_for};
use crate::cpu::contacts::turning::rolling;

/// A body with more manifolds than this, such as a piston, has them sorted.
const MANY: usize = 64;

/// A manifold that moves by this share of what its points may, in one step, will soon need its rolling.
const ROLLS: f32 = 0.25;

/// A contact as the step left it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CachedPoint {
    /// From each centre of mass, or from a surface's origin: world axes, m.
    pub(crate) levers: [Vec3; 2],
    pub(crate) normal: Vec3,
    pub(crate) gap: f32,
    /// The surface and its feature, if it is against a wall.
    pub(crate) wall: [u32; 2],
    pub(crate) impulses: [Vec3; 2],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Entry {
    axis: Vec3,
    free: f32,
    fresh: f32,
    rolling: Vec3,
    kept: std::ops::Range<u32>,
}

/// A manifold as it passes to another rank.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct CachedManifold(Entry, pub(crate) Vec<CachedPoint>);

/// The manifolds of one chunk of slots, by their own body.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Chunk {
    starts: Vec<u32>,
    others: Vec<u32>,
    entries: Vec<Entry>,
    kept: Vec<CachedPoint>,
    /// Working memory, which is left empty.
    #[serde(skip)]
    spare: Spare,
}

#[derive(Clone, Debug, Default)]
struct Spare {
    /// For each manifold, how far its points may still move, m, and the next place for one of them.
    tallies: Vec<(f32, u32)>,
    sorted: Vec<(u32, Entry)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ManifoldCache {
    pub(crate) chunks: Vec<Chunk>,
    /// A chunk has two to this power bodies.
    pub(crate) chunk_bits: u32,
    /// Whether the bodies have moved by their last velocities and no more, so that the gaps hold.
    pub(crate) gaps_hold: bool,
    /// By slot, the bodies for which they do not even so. Empty if there are none.
    pub(crate) displaced: Vec<bool>,
}

/// What is known of a manifold from the step before.
#[derive(Clone, Copy)]
pub(crate) struct Past<'a> {
    entry: &'a Entry,
    /// Those of its whole chunk.
    points: &'a Vec<CachedPoint>,
    /// The most that its gaps count for, m: zero if they no longer hold.
    ceiling: f32,
}

impl Default for Past<'_> {
    fn default() -> Self {
        static UNKNOWN: (Entry, Vec<CachedPoint>) =
            (Entry { axis: Vec3::ZERO, free: 0.0, fresh: 0.0, rolling: Vec3::ZERO, kept: 0..0 }, Vec::new());
        Self { entry: &UNKNOWN.0, points: &UNKNOWN.1, ceiling: 0.0 }
    }
}

impl ManifoldCache {
    /// Two bodies, by the slots that they had at the save.
    #[inline(always)]
    fn between(&self, a: u32, b: u32) -> Past<'_> {
        if a == NO_SLOT || b == NO_SLOT {
            return Past::default();
        }
        match self.find(a, b) {
            Some(past) => past,
            None => self.find(b, a).unwrap_or_default(),
        }
    }

    /// The manifold of the bodies in these present slots, or of one and the walls.
    #[inline(always)]
    pub(crate) fn of(&self, slots: [u32; 2], saved_slots: &[u32]) -> Past<'_> {
        let saved = |slot: u32| saved_slots[slot as usize];
        match slots {
            [own, NO_SLOT] => self.find(saved(own), NO_SLOT).unwrap_or_default(),
            [own, other] => self.between(saved(own), saved(other)),
        }
    }

    /// Multiplies every impulse by a factor.
    pub(crate) fn scale(&mut self, factor: f32) {
        let all = self.chunks.iter_mut().flat_map(|chunk| &mut chunk.kept);
        all.flat_map(|kept| &mut kept.impulses).for_each(|impulse| *impulse *= factor);
    }

    /// Copies of the chosen manifolds of one chunk.
    pub(crate) fn pick(
        &self,
        number: usize,
        is_chosen: impl Fn([u32; 2]) -> bool,
    ) -> Vec<([u32; 2], CachedManifold)> {
        let Some(chunk) = self.chunks.get(number) else { return Vec::new() };
        let copy = |(slots, _): ([u32; 2], usize)| {
            let past = self.find(slots[0], slots[1])?;
            let entry = Entry { free: past.free(), fresh: past.fresh(), kept: 0..0, ..*past.entry };
            Some((slots, CachedManifold(entry, past.kept().to_vec())))
        };
        let all = entries(&chunk.starts, &chunk.others, (number << self.chunk_bits) as u32);
        all.filter(|entry| is_chosen(entry.0)).filter_map(copy).collect()
    }

    #[inline(always)]
    fn find(&self, own: u32, other: u32) -> Option<Past<'_>> {
        let chunk = self.chunks.get((own >> self.chunk_bits) as usize)?;
        let is_displaced = |slot: u32| self.displaced.get(slot as usize) == Some(&true);
        let gaps_hold = self.gaps_hold && !(is_displaced(own) | is_displaced(other));
        let own = (own & ((1 << self.chunk_bits) - 1)) as usize;
        let (start, end) = (chunk.starts[own] as usize, chunk.starts[own + 1] as usize);
        let entry = &chunk.entries[if end - start > MANY {
            start + chunk.others[start..end].binary_search(&other).ok()?
        } else {
            let (place, is_found) = find_key(&chunk.starts, &chunk.others, own, other);
            is_found.then_some(place)?
        }];
        prefetch(entry);
        Some(Past { entry, points: &chunk.kept, ceiling: if gaps_hold { f32::INFINITY } else { 0.0 } })
    }
}

impl Chunk {
    pub(crate) fn starts(&self) -> &[u32] {
        &self.starts
    }

    /// `place` is the chunk's first slot and its size.
    pub(crate) fn add(&mut self, place: [u32; 2], starts: Vec<([u32; 2], CachedManifold)>) {
        let mut all = Vec::new();
        for (slots, CachedManifold(entry, kept)) in starts {
            let start = self.kept.len() as u32;
            self.kept.extend(kept);
            all.push((slots, Entry { kept: start..self.kept.len() as u32, ..entry }));
        }
        all.extend(
            entries(&self.starts, &self.others, place[0])
                .map(|(slots, at)| (slots, self.entries[at].clone())),
        );
        (self.starts, self.others) = keys_for(place, &mut all);
        self.entries = all.into_iter().map(|entry| entry.1).collect();
    }

    /// Whether one from a checkpoint can be searched.
    pub(crate) fn is_sound(&self, chunk_bits: u32) -> bool {
        let has_contacts =
            |entry: &Entry| self.kept.get(entry.kept.start as usize..entry.kept.end as usize).is_some();
        are_keys(&self.starts, &self.others, self.entries.len(), chunk_bits)
            && self.entries.iter().all(has_contacts)
    }

    /// A counting sort by own body. Counts go two places on, so that filling leaves the starts.
    pub(crate) fn save(
        &mut self,
        group: &ContactGroup,
        notes: &ContactNotes,
        nodes: &[Node],
        supports: &Supports,
        step: f64,
        chunk_size: usize,
    ) {
        let manifolds = &notes.manifolds;
        let own = |slots: [u32; 2]| slots[0] as usize & (chunk_size - 1);
        self.starts.clear();
        self.starts.resize(chunk_size + 2, 0);
        manifolds.list.iter().for_each(|manifold| self.starts[own(manifold.slots) + 2] += 1);
        manifolds.idle.iter().for_each(|idle| self.starts[own(idle.slots) + 2] += 1);
        let count = accumulate(&mut self.starts) as usize;
        self.others.resize(count + WINDOW, 0);
        self.entries.resize(count, Entry::default());
        // The entries are written out of order.
        self.entries.iter().for_each(|entry| prefetch(entry));
        self.save_points(group, notes, nodes, supports, step);
        for idle in &manifolds.idle {
            let place = &mut self.starts[own(idle.slots) + 1];
            self.others[*place as usize] = idle.slots[1];
            let (axis, free) =
                (idle.axis_and_free.truncate(), (idle.axis_and_free.w - idle.closing).next_down());
            self.entries[*place as usize] = Entry { axis, free, ..Entry::default() };
            *place += 1;
        }
        let mut start = 0;
        for (manifold, (fresh, end)) in manifolds.list.iter().zip(self.spare.tallies.drain(..)) {
            let (kept, last) = (std::mem::replace(&mut start, end)..end, manifolds.contacts(manifold).next());
            let (free, mut rolled) = ((manifold.free - manifold.closing).next_down(), Vec3::ZERO);
            let free = select_unpredictable((fresh > 0.0) | last.is_none(), free, 0.0);
            if (kept.len() == 1) & ((fresh <= 0.0) | (manifold.movement > ROLLS * fresh))
                && let Some(contact) = last.map(|index| &group.contacts()[index])
            {
                let levers = self.kept[kept.start as usize].levers.map(|it| it.as_dvec3());
                rolled =
                    rolling(contact.first().map(|it| &nodes[it]), &nodes[contact.second()], levers).as_vec3();
            }
            let place = &mut self.starts[own(manifold.slots) + 1];
            self.others[*place as usize] = manifold.slots[1];
            self.entries[*place as usize] = Entry { axis: manifold.axis, free, fresh, rolling: rolled, kept };
            *place += 1;
        }
        for own in self.starts.windows(2).take(chunk_size).filter(|own| (own[1] - own[0]) as usize > MANY) {
            let (own, sorted) = (own[0] as usize..own[1] as usize, &mut self.spare.sorted);
            let (others, entries) = (&mut self.others[own.clone()], &mut self.entries[own]);
            sorted.extend(others.iter().copied().zip(entries.iter().cloned()));
            sorted.sort_unstable_by_key(|pair| pair.0);
            for ((other, entry), pair) in others.iter_mut().zip(entries).zip(sorted.drain(..)) {
                (*other, *entry) = pair;
            }
        }
    }

    /// Keeps all the points of the manifolds that may last, and the loaded ones of the others: a counting sort by manifold,
    /// which leaves the end of each one's points in its tally.
    fn save_points(
        &mut self,
        group: &ContactGroup,
        notes: &ContactNotes,
        nodes: &[Node],
        supports: &Supports,
        step: f64,
    ) {
        let (manifolds, tallies) = (&notes.manifolds, &mut self.spare.tallies);
        tallies.extend(manifolds.list.iter().map(|manifold| {
            let may_last = !manifold.is_curved | supports.hold(manifold.slots);
            (select_unpredictable(may_last, manifold.fresh - manifold.movement, 0.0), 0)
        }));
        let is_wanted = |index: usize, fresh: f32| (fresh > 0.0) | is_kept(group, index);
        for (index, &number) in manifolds.numbers.iter().enumerate() {
            let (fresh, count) = &mut tallies[number as usize];
            *count += u32::from(is_wanted(index, *fresh));
            prefetch(nodes.as_ptr().wrapping_add(group.contacts()[index].second()));
        }
        let total = tallies.iter_mut().fold(0, |total, (_, count)| total + std::mem::replace(count, total));
        // Points that are not wanted all go to one spare place, which saves a branch on each.
        self.kept.resize(total as usize + 1, CachedPoint::default());
        let each =
            manifolds.numbers.iter().zip(&manifolds.gaps).zip(group.contacts()).zip(notes.by_contact());
        for (index, (((&number, gap), contact), note)) in each.enumerate() {
            let ((fresh, next), levers) =
                (&mut tallies[number as usize], group.levers(index).unwrap_or_default());
            let first = contact.first().map_or(DVec3::ZERO, |first| point_velocity(&nodes[first], levers[0]));
            let opening = contact.normal().dot(point_velocity(&nodes[contact.second()], levers[1]) - first);
            let is_wanted = is_wanted(index, *fresh);
            self.kept[select_unpredictable(is_wanted, *next, total) as usize] = CachedPoint {
                levers: [levers[0].as_vec3(), levers[1].as_vec3()],
                normal: contact.normal().as_vec3(),
                gap: gap + (opening * step) as f32,
                wall: note.map_or([0; 2], |note| [note.surface, note.feature]),
                impulses: [kept_impulse(group, index), group.angular_impulse(index).as_vec3()],
            };
            *next += u32::from(is_wanted);
        }
        self.kept.pop();
    }
}

impl<'a> Past<'a> {
    #[inline(always)]
    pub(crate) fn axis(&self) -> Vec3 {
        self.entry.axis
    }

    /// This and `fresh` are as in the manifold, less what the step used up. They are at most zero if they no longer hold.
    #[inline(always)]
    pub(crate) fn free(&self) -> f32 {
        if self.entry.free > self.ceiling { self.ceiling } else { self.entry.free }
    }

    #[inline(always)]
    pub(crate) fn fresh(&self) -> f32 {
        if self.entry.fresh > self.ceiling { self.ceiling } else { self.entry.fresh }
    }

    /// If the two rolled on one point, its [`rolling`], m/s. Otherwise it is zero.
    #[inline(always)]
    pub(crate) fn rolling(&self) -> Vec3 {
        self.entry.rolling
    }

    #[inline(always)]
    pub(crate) fn has_points(&self) -> bool {
        self.entry.kept.start < self.entry.kept.end
    }

    /// All the contacts if they may last, and otherwise the loaded ones.
    #[inline(always)]
    pub(crate) fn kept(&self) -> &'a [CachedPoint] {
        &self.points[self.entry.kept.start as usize..self.entry.kept.end as usize]
    }

    /// Lists the impulses that each touch inherits. Only one whose gap is under `warm_gap`, m, may. `origin` is the second
    /// side's, from its centre of mass.
    #[inline(always)]
    pub(super) fn hand_on(
        &self,
        touches: &[Touch],
        origin: DVec3,
        warm_gap: f64,
        inherited: &mut Vec<[Vec3; 2]>,
    ) {
        inherited.clear();
        let is_warm = |touch: &Touch| touch.separation().gap() < warm_gap;
        if let ([touch], [kept]) = (touches, self.kept()) {
            return inherited.push(*select_unpredictable(is_warm(touch), &kept.impulses, &[Vec3::ZERO; 2]));
        }
        // An impulse that has no heir goes to one spare place.
        inherited.extend((0..=touches.len()).map(|_| [Vec3::ZERO; 2]));
        for kept in self.kept() {
            let (old, normal) = (kept.levers[1].as_dvec3(), kept.normal.as_dvec3());
            let (mut heir, mut least) = (touches.len(), f64::INFINITY);
            for (index, touch) in touches.iter().enumerate() {
                // In a corner one point has several normals.
                let slant = touch.separation().normal().distance_squared(normal) * old.length_squared();
                let distance = touch.levers()[1].distance_squared(old - origin) + slant;
                (heir, least) = select_unpredictable(
                    is_warm(touch) & (distance < least),
                    (index, distance),
                    (heir, least),
                );
            }
            let [impulse, angular] = &mut inherited[heir];
            (*impulse, *angular) = (*impulse + kept.impulses[0], *angular + kept.impulses[1]);
        }
        inherited.pop();
    }
}
