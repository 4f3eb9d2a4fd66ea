//! Springs that only push, and the small motions that relax them.
//!
//! Each gap is taken to change in proportion to the motions, so one search for touches serves many
//! sweeps. In a sweep each grain reads its neighbours' last motions and writes only its own, so the
//! result does not depend on the order of work.

use conestep_cluster::Halo;
use conestep_math::glam::Vec3;
use rayon::prelude::*;

/// The end of a spring that is on a wall or on a body that stays.
pub(super) const FIXED: u32 = u32::MAX;
const SWEEPS: u32 = 24;
/// A sweep moves a grain by about this many times its mean overlap. With little drag, up to 2 is stable.
const GAIN: f32 = 1.5;
const GRAINS_PER_TASK: usize = 512;

#[derive(Clone, Copy)]
pub(super) struct Spring {
    pub(super) ends: [u32; 2],
    /// From the first end to the second.
    pub(super) normal: Vec3,
    /// It pushes when this is used up.
    pub(super) slack: f32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Motion {
    pub(super) shift: Vec3,
    pub(super) turn: Vec3,
}

/// A spring as one of its grains sees it.
#[derive(Clone, Copy, Default)]
struct SpringEnd {
    /// One past the last grain, if it is fixed.
    other: u32,
    /// Towards this grain.
    normal: Vec3,
    slack: f32,
}

/// The springs, grain by grain.
#[derive(Default)]
pub(super) struct Springs {
    starts: Vec<usize>,
    spring_ends: Vec<SpringEnd>,
    /// For each spring_end, how the grain's own turn and the other's add to the slack. Empty if no grain turns.
    twists: Vec<[Vec3; 2]>,
}

impl Springs {
    /// Takes lists of springs between `count` grains, each with its twists about the normal or with none.
    pub(super) fn connect<'a>(
        &mut self,
        count: usize,
        lists: impl Iterator<Item = (&'a [Spring], &'a [[Vec3; 2]])> + Clone,
    ) {
        self.starts.clear();
        self.starts.resize(count + 2, 0);
        for end in
            lists.clone().flat_map(|list| list.0).flat_map(|spring| spring.ends).filter(|&end| end != FIXED)
        {
            self.starts[end as usize + 2] += 1;
        }
        (2..count + 2).for_each(|index| self.starts[index] += self.starts[index - 1]);
        let (total, has_twists) = (self.starts[count + 1], lists.clone().any(|list| !list.1.is_empty()));
        self.spring_ends.reserve_exact(total.saturating_sub(self.spring_ends.len()));
        self.spring_ends.resize(total, SpringEnd::default());
        self.twists.resize(if has_twists { total } else { 0 }, [Vec3::ZERO; 2]);
        for (springs, twists) in lists {
            for (index, &Spring { ends, normal, slack }) in springs.iter().enumerate() {
                for (side, sign) in [(0, -1.0), (1, 1.0)].into_iter().filter(|&(side, _)| ends[side] != FIXED)
                {
                    // Each grain's start moves on as it is filled, and so becomes the next one's.
                    let next = &mut self.starts[ends[side] as usize + 1];
                    self.spring_ends[*next] =
                        SpringEnd { other: ends[1 - side].min(count as u32), normal: sign * normal, slack };
                    if let Some(twists) = twists.get(index) {
                        self.twists[*next] = [sign * twists[side], -sign * twists[1 - side]];
                    }
                    *next += 1;
                }
            }
        }
    }

    /// Moves each grain, by at most its limit, downhill in the springs' energy. It keeps its speed
    /// from sweep to sweep, less the share `drag`. Ghosts have no speeds, and move as their owners say.
    pub(super) fn relax(&self, limits: &[f32], drag: f32, speeds: &mut [Motion], halo: &Halo) -> Vec<Motion> {
        let mut motions = vec![Motion::default(); limits.len() + 1];
        let mut next = motions.clone();
        for _ in 0..SWEEPS {
            let grains = next.par_iter_mut().zip(&mut *speeds).enumerate().with_min_len(GRAINS_PER_TASK);
            grains.for_each(|(index, (next, speed))| {
                let (own, (push, stiffness)) = (motions[index], self.push(index, &motions));
                let advance = |own: Vec3, speed: &mut Vec3, push: Vec3, limit: f32| {
                    let moved = (own + (1.0 - drag) * *speed + push * (GAIN / (stiffness + 1.0)))
                        .clamp_length_max(limit);
                    *speed = moved - own;
                    moved
                };
                next.shift = advance(own.shift, &mut speed.shift, push.shift, limits[index]);
                if !self.twists.is_empty() {
                    next.turn = advance(own.turn, &mut speed.turn, push.turn, 0.5 * limits[index]);
                }
            });
            for (_, ghost, [shift, turn]) in halo.to_ghosts(|index| [next[index].shift, next[index].turn]) {
                next[ghost] = Motion { shift, turn };
            }
            std::mem::swap(&mut motions, &mut next);
        }
        motions
    }

    /// What the springs do to a grain, and the stiffness of those that push.
    #[inline]
    fn push(&self, index: usize, motions: &[Motion]) -> (Motion, f32) {
        let (own, range) = (motions[index], self.starts[index]..self.starts[index + 1]);
        let (mut push, mut stiffness) = (Motion::default(), 0.0);
        let slack = |spring_end: &SpringEnd| {
            spring_end.slack + spring_end.normal.dot(own.shift - motions[spring_end.other as usize].shift)
        };
        if self.twists.is_empty() {
            for spring_end in &self.spring_ends[range] {
                let slack = slack(spring_end);
                let is_pushing = f32::from(slack < 0.0);
                push.shift -= spring_end.normal * (slack * is_pushing);
                stiffness += is_pushing;
            }
            return (push, stiffness);
        }
        for (spring_end, [twist, other]) in self.spring_ends[range.clone()].iter().zip(&self.twists[range]) {
            let slack =
                slack(spring_end) + twist.dot(own.turn) + other.dot(motions[spring_end.other as usize].turn);
            if slack < 0.0 {
                push.shift -= spring_end.normal * slack;
                push.turn -= twist * slack;
                stiffness += 1.0 + 0.5 * twist.length_squared();
            }
        }
        (push, stiffness)
    }
}
