//! Many pairs at once. They are sorted by kind, and those of one kind share the lanes of a SIMD vector.
//!
//! No lane's result depends on another's, so a pair's touches are the same in any company.

use conestep_math::DVec3;
use conestep_math::lanes::native_level;
use conestep_math::wide::{Number, Triple, Wide, gather_columns};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::boxes::BoxTouches;
use super::clumps::meet_few;
use super::pair::Meeting;
use super::placed::BLANK;
use super::{Collider, Placed};
use crate::convex::{Ellipsoid, Hulls, Start, between_ellipsoids, between_hulls, suits_lanes};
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
    /// And balls.
    Clumps,
}

impl Family {
    const ALL: [Self; 4] = [Self::Boxes, Self::Hulls, Self::Ellipsoids, Self::Clumps];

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
            _ => [pair.first, pair.second].iter().all(|it| it.is_of_spheres() && it.has_few_parts()).then_some(Self::Clumps),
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
        let starts = match family {
            Family::Boxes => {
                return dispatch!(native_level(), simd => {
                    let mut touches = BoxTouches::none(Wide::new(f64x8::splat(simd, 0.0)));
                    touches.find(&meetings, sides);
                    for (lane, &index) in (0..LANES).zip(indices) {
                        self.meet_boxes(pairs[lane], &meetings[lane], &touches, lane);
                        visit(index, self);
                    }
                });
            }
            Family::Clumps => {
                let free = dispatch!(native_level(), simd => {
                    meet_few(Wide::new(f64x8::splat(simd, 0.0)), &meetings, sides, &mut self.lanes).0.to_array()
                });
                for (lane, &index) in (0..LANES).zip(indices) {
                    std::mem::swap(&mut self.found.touches, &mut self.lanes[lane]);
                    (self.found.free_distance, self.found.has_curve, self.axis) = (free[lane], true, None);
                    visit(index, self);
                }
                return;
            }
            Family::Hulls => dispatch!(native_level(), simd => {
                of_hulls(Wide::new(f64x8::splat(simd, 0.0)), &pairs, &meetings, sides)
            }),
            Family::Ellipsoids => dispatch!(native_level(), simd => {
                of_ellipsoids(Wide::new(f64x8::splat(simd, 0.0)), &pairs, &meetings, sides)
            }),
        };
        for (lane, &index) in (0..LANES).zip(indices) {
            self.meet(pairs[lane], &meetings[lane], starts[lane]);
            visit(index, self);
        }
    }
}

type Sides<'a> = [&'a [&'a Placed<'a>; LANES]; 2];

#[inline(always)]
fn of_hulls<T: Number>(
    like: T,
    pairs: &[&Pair; LANES],
    meetings: &[Meeting; LANES],
    sides: Sides,
) -> [Start; LANES] {
    let (offset, origin) =
        (Triple::gather(like, |lane| meetings[lane].offset), Triple::gather(like, |_| DVec3::ZERO));
    let mut starts = pairs.map(|pair| Start::Guess(pair.axis));
    let (Some(first), Some(second)) = (hulls(sides[0], offset), hulls(sides[1], origin)) else {
        return starts;
    };
    let (guess, size) =
        (guesses(pairs, second.middle() - first.middle()), like.gather(|lane| meetings[lane].size));
    let (axes, is_sure) = between_hulls(&[first, second], guess, size, reaches(like, meetings));
    for (lane, start) in starts.iter_mut().enumerate() {
        let axis = axes.lane(lane);
        *start = if T::holds(is_sure, lane) { Start::Known(axis) } else { Start::Guess(axis.normal) };
    }
    starts
}

#[inline(always)]
fn hulls<'a, T: Number>(shapes: &[&Placed<'a>; LANES], origin: Triple<T>) -> Option<Hulls<'a, T, LANES>> {
    let solid =
        |shape: &Placed<'a>| if let Kind::Polyhedron(solid) = shape.kind { Some(&**solid) } else { None };
    let (like, mut solids) = (origin.x, [solid(shapes[0])?; LANES]);
    for lane in 1..LANES {
        solids[lane] = solid(shapes[lane])?;
    }
    Some(Hulls::new(
        solids,
        gather_columns(like, |lane| &shapes[lane].axes),
        origin,
        like.gather(|lane| shapes[lane].scale),
    ))
}

#[inline(always)]
fn of_ellipsoids<T: Number>(
    like: T,
    pairs: &[&Pair; LANES],
    meetings: &[Meeting; LANES],
    sides: Sides,
) -> [Start; LANES] {
    let (offset, origin) =
        (Triple::gather(like, |lane| meetings[lane].offset), Triple::gather(like, |_| DVec3::ZERO));
    let sides = [ellipsoids(sides[0], offset), ellipsoids(sides[1], origin)];
    let (axes, is_sure) = between_ellipsoids(&sides, guesses(pairs, -offset), reaches(like, meetings));
    let mut starts = pairs.map(|pair| Start::Guess(pair.axis));
    for (lane, start) in starts.iter_mut().enumerate() {
        if T::holds(is_sure, lane) {
            *start = Start::Known(axes.lane(lane));
        }
    }
    starts
}

#[inline(always)]
fn ellipsoids<T: Number>(shapes: &[&Placed; LANES], middle: Triple<T>) -> Ellipsoid<T> {
    let radii = shapes
        .map(|shape| if let Kind::Ellipsoid(radii) = shape.kind { radii * shape.scale } else { DVec3::ONE });
    let axes = gather_columns(middle.x, |lane| &shapes[lane].axes);
    Ellipsoid { axes, middle, radii: Triple::gather(middle.x, |lane| radii[lane]) }
}

/// Each pair's axis, or else the direction in which its middles are `apart`, or else any: of unit length.
#[inline(always)]
fn guesses<T: Number>(pairs: &[&Pair; LANES], apart: Triple<T>) -> Triple<T> {
    let (like, axes) = (apart.x, pairs.map(|pair| pair.axis));
    let mut guess = Triple::gather(like, |_| DVec3::Z);
    for better in [apart.unit(), Triple::gather(like, |lane| axes[lane]).unit()] {
        let is_unit = (better.dot(better) - like.constant(1.0)).abs().is_below(like.constant(1e-9));
        guess = Triple::choose(is_unit, better, guess);
    }
    guess
}

/// Each meeting's [reach](Meeting::reach).
#[inline(always)]
fn reaches<T: Number>(like: T, meetings: &[Meeting; LANES]) -> T {
    Meeting::courses(like, meetings).reach()
}
