//! Many pairs at once. They are sorted by kind, and those of one kind share the lanes of a SIMD vector.
//!
//! No lane's result depends on another's, so a pair's touches are the same in any company.

use conestep_math::DVec3;
use conestep_math::lanes::native_level;
use conestep_math::wide::Wide;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::boxes::BoxTouches;
use super::clumps::meet_few;
use super::leads::Lanes;
use super::pair::Meeting;
use super::placed::BLANK;
use super::{Collider, Placed};
use crate::convex::{Start, suits_lanes};
use crate::shape::Kind;

pub(super) const LANES: usize = 8;

/// The arguments of [`Collider::between_shifted`].
#[derive(Clone, Copy, Debug)]
pub struct Pair<'a> {
    /// The shape that the normals point from.
    pub first: &'a Placed<'a>,
    /// How far the first is moved from its place, m.
    pub shift: DVec3,
    /// The shape that they point to.
    pub second: &'a Placed<'a>,
    /// m.
    pub margin: f64,
    /// The [axis](Collider::axis) that the two had a moment ago, or zero.
    pub axis: DVec3,
}

impl Pair<'_> {
    /// One to fill an array with.
    pub const BLANK: Self =
        Self { first: &BLANK, shift: DVec3::ZERO, second: &BLANK, margin: 0.0, axis: DVec3::ZERO };
}

/// The kinds of pairs that lanes can take.
#[derive(Clone, Copy)]
enum Family {
    Boxes,
    Hulls,
    Ellipsoids,
    Capsules,
    /// And balls.
    Clumps,
}

impl Family {
    const ALL: [Self; 5] = [Self::Boxes, Self::Hulls, Self::Ellipsoids, Self::Capsules, Self::Clumps];

    #[inline(always)]
    fn of(pair: &Pair) -> Option<Self> {
        match (pair.first.kind, pair.second.kind) {
            (Kind::Polyhedron(a), Kind::Polyhedron(b)) if a.half_size.is_some() && b.half_size.is_some() => {
                Some(Self::Boxes)
            }
            (Kind::Polyhedron(a), Kind::Polyhedron(b)) if suits_lanes(a) && suits_lanes(b) => {
                Some(Self::Hulls)
            }
            (Kind::Ellipsoid(_), Kind::Ellipsoid(_)) => Some(Self::Ellipsoids),
            (Kind::Capsule { .. }, Kind::Capsule { .. }) => Some(Self::Capsules),
            _ => [pair.first, pair.second]
                .iter()
                .all(|it| it.is_of_spheres() && it.has_few_parts())
                .then_some(Self::Clumps),
        }
    }
}

impl Collider {
    /// Finds the touches of each pair, as [`Collider::between_shifted`] does, and visits its index and the collider that
    /// holds them. The order of the visits follows from the pairs' kinds.
    #[doc(hidden)]
    pub fn between_each(&mut self, pairs: &[Pair], visit: &mut dyn FnMut(usize, &Self)) {
        let mut queues = [([0; LANES], 0); Family::ALL.len()];
        for (index, pair) in pairs.iter().enumerate() {
            let Some(family) = Family::of(pair) else {
                self.meet(pair, &Meeting::of(pair), Start::Guess(pair.axis));
                visit(index, self);
                continue;
            };
            let (indices, count) = &mut queues[family as usize];
            (indices[*count], *count) = (index, (*count + 1) % LANES);
            if *count == 0 {
                self.meet_lanes(family, pairs, indices, visit);
            }
        }
        for (family, (indices, count)) in Family::ALL.into_iter().zip(&queues).filter(|it| it.1.1 > 0) {
            self.meet_lanes(family, pairs, &indices[..*count], visit);
        }
    }

    fn meet_lanes(
        &mut self,
        family: Family,
        pairs: &[Pair],
        indices: &[usize],
        visit: &mut dyn FnMut(usize, &Self),
    ) {
        // Spare lanes repeat the last pair.
        let pairs: [&Pair; LANES] = std::array::from_fn(|lane| &pairs[indices[lane.min(indices.len() - 1)]]);
        let [a, b, c, d, e, f, g, h] = pairs;
        let of = Meeting::of;
        let meetings = [of(a), of(b), of(c), of(d), of(e), of(f), of(g), of(h)];
        let sides = [&pairs.map(|pair| pair.first), &pairs.map(|pair| pair.second)];
        let (lanes, level) = (Lanes { pairs: &pairs, meetings: &meetings, sides }, native_level());
        let mut starts = [Start::Guess(DVec3::ZERO); LANES];
        starts.iter_mut().zip(pairs).for_each(|(start, pair)| *start = Start::Guess(pair.axis));
        match family {
            Family::Boxes => {
                return dispatch!(level, simd => {
                    let mut touches = BoxTouches::none(zeros(simd));
                    touches.find(&meetings, sides);
                    for (lane, &index) in (0..LANES).zip(indices) {
                        self.meet_boxes(pairs[lane], &meetings[lane], &touches, lane);
                        visit(index, self);
                    }
                });
            }
            Family::Clumps => {
                let lists = &mut self.lanes;
                let free =
                    dispatch!(level, simd => meet_few(zeros(simd), &meetings, sides, lists).0.to_array());
                for (lane, &index) in (0..LANES).zip(indices) {
                    std::mem::swap(&mut self.found.touches, &mut self.lanes[lane]);
                    (self.found.free_distance, self.found.has_curve, self.axis) = (free[lane], true, None);
                    visit(index, self);
                }
                return;
            }
            Family::Hulls => dispatch!(level, simd => lanes.lead_hulls(zeros(simd), &mut starts)),
            Family::Ellipsoids => dispatch!(level, simd => lanes.lead_ellipsoids(zeros(simd), &mut starts)),
            Family::Capsules => dispatch!(level, simd => lanes.lead_capsules(zeros(simd), &mut starts)),
        }
        for (lane, &index) in (0..LANES).zip(indices) {
            self.meet(pairs[lane], &meetings[lane], starts[lane]);
            visit(index, self);
        }
    }
}

#[inline(always)]
fn zeros<S: Simd>(simd: S) -> Wide<S, f64x8<S>> {
    Wide::new(f64x8::splat(simd, 0.0))
}
