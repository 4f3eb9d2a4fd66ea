//! Which groups pass through each other.
//!
//! A pair is listed with the lower of its two groups. A large set, in which each passes through each other, would make
//! millions of pairs. So it gets a mark instead, which is listed with each of its members.

/// The first mark. No group has so high a number. `shaders/common/groups.wgsl` has it too.
const FIRST_MARK: u32 = 1 << 31;
/// A set of up to so many groups is listed as its pairs.
const SMALL_SET: usize = 8;

/// What one group passes through.
#[derive(Clone, Debug, Default)]
struct Excluded {
    is_intangible: bool,
    /// Groups and marks, rising. A group is there once for each reason: a joint takes its own back when it lets go.
    entries: Vec<u32>,
}

impl Excluded {
    fn marks(&self) -> &[u32] {
        &self.entries[self.entries.partition_point(|&entry| entry < FIRST_MARK)..]
    }
}

#[derive(Clone, Debug)]
pub struct Exclusions {
    groups: Vec<Excluded>,
    marks: u32,
}

impl Exclusions {
    /// For groups that each pass through all others, or so far through none.
    pub fn new(are_intangible: impl Iterator<Item = bool>) -> Self {
        let groups = are_intangible.map(|is_intangible| Excluded { is_intangible, entries: Vec::new() });
        Self { groups: groups.collect(), marks: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.groups.iter().all(|excluded| !excluded.is_intangible && excluded.entries.is_empty())
    }

    /// Lets each of some groups pass through each other one. A group that is there twice passes through itself.
    pub fn add_set(&mut self, mut members: Vec<u32>) {
        members.sort_unstable();
        for repeats in members.chunk_by(PartialEq::eq).filter(|repeats| repeats.len() > 1) {
            self.set([repeats[0]; 2], true);
        }
        members.dedup();
        for (place, &member) in members.iter().enumerate() {
            if members.len() > SMALL_SET {
                self.groups[member as usize].entries.push(FIRST_MARK + self.marks);
            } else {
                members[place + 1..].iter().for_each(|&other| self.set([member, other], true));
            }
        }
        self.marks += u32::from(members.len() > SMALL_SET);
    }

    /// Adds a reason for two groups to pass through each other, or takes one away.
    pub(crate) fn set(&mut self, [a, b]: [u32; 2], excludes: bool) {
        let entries = &mut self.groups[a.min(b) as usize].entries;
        match (entries.binary_search(&a.max(b)), excludes) {
            (Ok(place) | Err(place), true) => entries.insert(place, a.max(b)),
            (Ok(place), false) => drop(entries.remove(place)),
            (Err(_), false) => {}
        }
    }

    /// Whether a group passes through all; and those of the same or a higher number that it passes through, followed by
    /// its marks.
    #[cfg(feature = "gpu")]
    pub(crate) fn of(&self, group: usize) -> (bool, &[u32]) {
        (self.groups[group].is_intangible, &self.groups[group].entries)
    }

    #[inline]
    pub(crate) fn collide(&self, [a, b]: [u32; 2]) -> bool {
        let (low, high) = (&self.groups[a.min(b) as usize], &self.groups[a.max(b) as usize]);
        let share_a_mark = || {
            let mut marks = [low.marks(), high.marks()];
            marks.sort_by_key(|marks| marks.len());
            marks[0].iter().any(|mark| marks[1].binary_search(mark).is_ok())
        };
        !(low.is_intangible | high.is_intangible)
            && low.entries.binary_search(&a.max(b)).is_err()
            && (self.marks == 0 || a == b || !share_a_mark())
    }
}

#[cfg(test)]
mod tests {
    use conestep_math::RandomStream;

    use super::*;

    #[test]
    fn sets_exclude_what_their_pairs_would() {
        const GROUPS: u32 = 40;
        for seed in 0..20 {
            let [mut by_sets, mut by_pairs] = [0; 2].map(|_| Exclusions::new((0..GROUPS).map(|_| false)));
            for (set, size) in (0..).zip([2, 20, 5, 12, 9]) {
                let random = RandomStream::new(seed).branch(set);
                let members: Vec<u32> = (0..size).map(|index| random.bits(index) as u32 % GROUPS).collect();
                for (place, &first) in members.iter().enumerate() {
                    members[..place].iter().for_each(|&second| by_pairs.set([first, second], true));
                }
                by_sets.add_set(members);
            }
            for pair in (0..GROUPS * GROUPS).map(|index| [index / GROUPS, index % GROUPS]) {
                assert_eq!(by_sets.collide(pair), by_pairs.collide(pair), "{pair:?} for seed {seed}");
            }
        }
    }
}
