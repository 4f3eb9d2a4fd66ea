//! Cuts space into a box for each rank, by recursive bisection.

use conestep_math::{DVec3, RandomStream};
use serde::{Deserialize, Serialize};

use crate::Team;

/// The cuts are placed by so many samples of the load for each rank, and by at least so many in all.
const SAMPLES_PER_RANK: usize = 256;
const LEAST_SAMPLES: usize = 8192;
/// A cut keeps its axis unless the load is this many times longer along another, as turning it moves half of the load.
const LOYALTY: f64 = 1.3;

/// Which rank each point of space belongs to. By default all belong to rank 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Partition {
    /// The axis and the place of the cut between rank `i` and the next. The ranks are halved again and again.
    cuts: Vec<(u8, f64)>,
}

type Sample = (DVec3, f64);

impl Partition {
    /// The number of ranks that it is for.
    pub fn ranks(&self) -> usize {
        self.cuts.len() + 1
    }

    /// The rank whose box holds a point. The outer boxes have no end.
    #[inline]
    pub fn rank_of(&self, point: DVec3) -> usize {
        let (mut low, mut high) = (0, self.ranks());
        while high - low > 1 {
            let middle = low.midpoint(high);
            let (axis, place) = self.cuts[middle - 1];
            if point[usize::from(axis).min(2)] < place { high = middle } else { low = middle }
        }
        low
    }

    /// Collective. Cuts anew, so that each rank gets about the same load. Each gives its own items, as points with
    /// loads; they are sampled best if neighbours come together. Rank 0 has the load `pinned` besides, wherever the cuts
    /// are. Lengths count by the `preference` of their axis, and a box is cut across its longest.
    pub fn balance(
        &mut self,
        team: &Team,
        items: impl Iterator<Item = (DVec3, f64)> + Clone,
        pinned: f64,
        preference: DVec3,
    ) {
        let own: f64 = items.clone().map(|item| item.1).sum();
        let [total, pinned] = team.reduce([own, pinned], |a, b| [a[0] + b[0], a[1]]);
        let stride = total / (SAMPLES_PER_RANK * team.size()).max(LEAST_SAMPLES) as f64;
        // Each sample is drawn anywhere in its stride, lest a lattice fall in step with that.
        let (draws, mut samples, mut load, mut strides) =
            (RandomStream::new(team.rank() as u64), Vec::new(), 0.0, 0u64);
        for (point, own) in items.filter(|_| stride.is_normal() && stride > 0.0) {
            let before = strides;
            load += own;
            while (strides as f64 + draws.uniform(strides)) * stride < load {
                strides += 1;
            }
            samples.extend((strides > before).then_some((point, (strides - before) as f64 * stride)));
        }
        let mut samples: Vec<Sample> = team.gather(samples).concat();
        let earlier = std::mem::replace(&mut self.cuts, vec![(0, f64::INFINITY); team.size() - 1]);
        let earlier = if earlier.len() == self.cuts.len() { &earlier[..] } else { &[] };
        Cutter { cuts: &mut self.cuts, earlier, pinned, preference }.cut(&mut samples, 0, team.size());
    }
}

struct Cutter<'a> {
    cuts: &'a mut [(u8, f64)],
    earlier: &'a [(u8, f64)],
    pinned: f64,
    preference: DVec3,
}

impl Cutter<'_> {
    /// Shares the samples out among the ranks from `low` up to `high`.
    fn cut(&mut self, samples: &mut [Sample], low: usize, high: usize) {
        if high - low < 2 || samples.is_empty() {
            return;
        }
        let middle = low.midpoint(high);
        let mut lengths = DVec3::from_array([0, 1, 2].map(|axis| length(samples, axis))) * self.preference;
        if let Some(&(axis, _)) = self.earlier.get(middle - 1) {
            lengths[usize::from(axis).min(2)] *= LOYALTY;
        }
        let axis = lengths.max_position();
        samples.sort_by(|a, b| a.0[axis].total_cmp(&b.0[axis]));
        let (load, pinned) =
            (samples.iter().map(|it| it.1).sum::<f64>(), if low == 0 { self.pinned } else { 0.0 });
        let each = ((load + pinned) / (high - low) as f64).min(load / (high - low - 1) as f64);
        let (mut wanted, mut count) = (load - each * (high - middle) as f64, 0);
        // Points at one place stay together.
        for layer in samples.chunk_by(|a, b| a.0[axis] == b.0[axis]) {
            let load: f64 = layer.iter().map(|it| it.1).sum();
            if wanted < 0.5 * load {
                break;
            }
            (wanted, count) = (wanted - load, count + layer.len());
        }
        let (below, above) = samples.split_at_mut(count);
        let place = match (below.last(), above.first()) {
            (Some(below), Some(above)) => below.0[axis].midpoint(above.0[axis]),
            (None, _) => f64::NEG_INFINITY,
            (_, None) => f64::INFINITY,
        };
        self.cuts[middle - 1] = (axis as u8, place);
        self.cut(below, low, middle);
        self.cut(above, middle, high);
    }
}

/// How far the bulk of some samples reaches along an axis. Strays do not count.
fn length(samples: &[Sample], axis: usize) -> f64 {
    let mut places: Vec<f64> = samples.iter().map(|sample| sample.0[axis]).collect();
    let [low, high] = [places.len() / 10, places.len() - 1 - places.len() / 10]
        .map(|rank| *places.select_nth_unstable_by(rank, f64::total_cmp).1);
    high - low
}
