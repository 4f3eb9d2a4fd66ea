//! Cuts space into boxes whose spheres fit a device.
//!
//! A box has every sphere that reaches into it, so those of its neighbours form a halo around it. Two spheres
//! in contact share a point, and whichever box holds that point has both.

use rayon::prelude::*;

use super::input::Input;

/// A cut is chosen by about so many of a box's spheres.
const SAMPLE: usize = 1024;
/// A cut that leaves more than this share on one side mostly doubles the work.
const LARGEST_SHARE: f64 = 0.9;

/// Where a box starts and ends along one axis, m.
type Extent = [f64; 2];

pub(super) struct SpaceBox {
    extents: [Extent; 3],
    /// The indices of its spheres, rising.
    pub(super) members: Vec<u32>,
}

impl SpaceBox {
    pub(super) fn whole(input: &Input<'_>) -> Self {
        let extent = |axis| input.units.periodicity.range(axis).unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        Self { extents: [0, 1, 2].map(extent), members: (0..input.count()).collect() }
    }

    /// Cuts it into so many boxes, or fewer if it cannot be cut that often.
    pub(super) fn share_out(self, input: &Input<'_>, count: usize) -> Vec<Self> {
        let mut boxes = std::collections::VecDeque::from([self]);
        while boxes.len() < count
            && let Some(halves) = boxes[0].halves(input)
        {
            boxes.pop_front();
            boxes.extend(halves);
        }
        boxes.into()
    }

    /// Cuts it through its median sphere, across the axis that gives the thinnest halo. `None` if no cut
    /// helps.
    pub(super) fn halves(&self, input: &Input<'_>) -> Option<[Self; 2]> {
        // An odd stride does not fall in step with the rows of most lattices.
        let sample: Vec<u32> =
            self.members.iter().copied().step_by((self.members.len() / SAMPLE) | 1).collect();
        let sides_along = |axis: usize| {
            let mut places: Vec<f64> = sample.iter().map(|&index| input.center(index)[axis]).collect();
            places.sort_unstable_by(f64::total_cmp);
            let [start, end] = self.extents[axis];
            let cut = places.get(places.len() / 2)?.clamp(start, end);
            Some((axis, [[start, cut], [cut, end]]))
        };
        let fuller_side = |&(axis, sides): &(usize, [Extent; 2])| {
            let count = |side| sample.iter().filter(|&&index| reaches(input, index, axis, side)).count();
            count(sides[0]).max(count(sides[1]))
        };
        let (axis, sides) = (0..3).filter_map(sides_along).min_by_key(fuller_side)?;
        let halves = sides.map(|side| {
            let mut extents = self.extents;
            extents[axis] = side;
            let members = self.members.par_iter().copied().filter(|&index| reaches(input, index, axis, side));
            Self { extents, members: members.collect() }
        });
        let most = LARGEST_SHARE * self.members.len() as f64;
        halves.iter().all(|half| half.members.len() as f64 <= most).then_some(halves)
    }
}

/// Whether a sphere, or its image a period away, reaches into an extent.
fn reaches(input: &Input<'_>, index: u32, axis: usize, [start, end]: Extent) -> bool {
    let (place, size) = (input.center(index)[axis], input.size(index));
    let period = input.units.periodicity.range(axis).map_or(0.0, |[start, end]| end - start);
    [place, place - period, place + period].iter().any(|place| place + size >= start && place - size <= end)
}
