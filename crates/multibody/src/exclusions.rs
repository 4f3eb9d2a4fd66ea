//! Which groups pass through each other.

/// What one group passes through.
#[derive(Clone, Debug, Default)]
struct Excluded {
    is_intangible: bool,
    /// Rising, and once for each reason: a joint takes its own back when it lets go.
    groups: Vec<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Exclusions(Vec<Excluded>);

impl Exclusions {
    /// For groups that each pass through all others, or so far through none.
    pub(crate) fn new(are_intangible: impl Iterator<Item = bool>) -> Self {
        Self(are_intangible.map(|is_intangible| Excluded { is_intangible, groups: Vec::new() }).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.iter().all(|excluded| !excluded.is_intangible && excluded.groups.is_empty())
    }

    /// Adds a reason for two groups to pass through each other, or takes one away.
    pub(crate) fn set(&mut self, [a, b]: [u32; 2], excludes: bool) {
        let groups = &mut self.0[a.min(b) as usize].groups;
        match (groups.binary_search(&a.max(b)), excludes) {
            (Ok(place) | Err(place), true) => groups.insert(place, a.max(b)),
            (Ok(place), false) => drop(groups.remove(place)),
            (Err(_), false) => {}
        }
    }

    /// Whether a group passes through all, and those of the same or a higher number that it passes through.
    #[cfg(feature = "gpu")]
    pub(crate) fn of(&self, group: usize) -> (bool, &[u32]) {
        (self.0[group].is_intangible, &self.0[group].groups)
    }

    #[inline]
    pub(crate) fn collide(&self, [a, b]: [u32; 2]) -> bool {
        let (low, high) = (&self.0[a.min(b) as usize], &self.0[a.max(b) as usize]);
        !(low.is_intangible | high.is_intangible) && low.groups.binary_search(&a.max(b)).is_err()
    }
}
