//! The axes of a pair in each SIMD lane, from which each pair's search goes on alone.

use conestep_math::DVec3;
use conestep_math::wide::{Number, Triple, gather_columns};

use super::batch::LANES;
use super::pair::Meeting;
use super::{Pair, Placed};
use crate::convex::{
    Axes, Ellipsoid, HARMLESS, Hulls, Segment, Start, between_ellipsoids, between_hulls, between_segments,
};
use crate::shape::{Kind, Polyhedron};

/// A pair of one kind in each lane, with its meeting, and its two sides.
pub(super) struct Lanes<'a> {
    pub(super) pairs: &'a [&'a Pair<'a>; LANES],
    pub(super) meetings: &'a [Meeting; LANES],
    pub(super) sides: [&'a [&'a Placed<'a>; LANES]; 2],
}

/// Each of these improves on the `starts`, in the lanes of `like`.
impl Lanes<'_> {
    #[inline(always)]
    pub(super) fn lead_hulls<T: Number>(&self, like: T, starts: &mut [Start; LANES]) {
        let (Some(firsts), Some(seconds)) = (solids(self.sides[0]), solids(self.sides[1])) else { return };
        let [offset, origin] = self.origins(like);
        let hulls = [hulls(self.sides[0], firsts, offset), hulls(self.sides[1], seconds, origin)];
        let guess = self.guesses(hulls[1].middle() - hulls[0].middle());
        let (axes, is_sure) = between_hulls(&hulls, guess, self.sizes(like), self.reaches(like));
        for (lane, start) in starts.iter_mut().enumerate() {
            let axis = axes.lane(lane);
            *start = if T::holds(is_sure, lane) { Start::Known(axis) } else { Start::Guess(axis.normal) };
        }
    }

    #[inline(always)]
    pub(super) fn lead_ellipsoids<T: Number>(&self, like: T, starts: &mut [Start; LANES]) {
        let [offset, origin] = self.origins(like);
        let sides = [ellipsoids(self.sides[0], offset), ellipsoids(self.sides[1], origin)];
        let found = between_ellipsoids(&sides, self.guesses(-offset), self.reaches(like));
        take_sure(&found, |_| [0.0; 2], starts);
    }

    #[inline(always)]
    pub(super) fn lead_capsules<T: Number>(&self, like: T, starts: &mut [Start; LANES]) {
        let ([offset, origin], [firsts, seconds]) = (self.origins(like), self.sides);
        let sides = [segments(firsts, offset), segments(seconds, origin)];
        let found = between_segments(&sides, self.sizes(like) * like.constant(HARMLESS));
        take_sure(&found, |lane| [capsule(firsts[lane])[0], capsule(seconds[lane])[0]], starts);
    }

    #[inline(always)]
    fn origins<T: Number>(&self, like: T) -> [Triple<T>; 2] {
        [Triple::gather(like, |lane| self.meetings[lane].offset), Triple::gather(like, |_| DVec3::ZERO)]
    }

    #[inline(always)]
    fn sizes<T: Number>(&self, like: T) -> T {
        like.gather(|lane| self.meetings[lane].size)
    }

    #[inline(always)]
    fn reaches<T: Number>(&self, like: T) -> T {
        Meeting::courses(like, self.meetings).reach()
    }

    /// Each pair's axis, or else the direction in which its middles are `apart`, or else any: of unit length.
    #[inline(always)]
    fn guesses<T: Number>(&self, apart: Triple<T>) -> Triple<T> {
        let (like, mut guess) = (apart.x, Triple::gather(apart.x, |_| DVec3::Z));
        for better in [apart.unit(), Triple::gather(like, |lane| self.pairs[lane].axis).unit()] {
            let is_unit = (better.dot(better) - like.constant(1.0)).abs().is_below(like.constant(1e-9));
            guess = Triple::choose(is_unit, better, guess);
        }
        guess
    }
}

/// Takes the axes of cores that are sure, given each lane's two roundings.
#[inline(always)]
fn take_sure<T: Number>(
    (axes, is_sure): &(Axes<T>, T::Mask),
    roundings: impl Fn(usize) -> [f64; 2],
    starts: &mut [Start; LANES],
) {
    for (lane, start) in starts.iter_mut().enumerate() {
        if T::holds(*is_sure, lane) {
            *start = Start::Known(axes.lane(lane).grown(roundings(lane)));
        }
    }
}

#[inline(always)]
fn solids<'a>(shapes: &[&Placed<'a>; LANES]) -> Option<[&'a Polyhedron; LANES]> {
    let solid =
        |shape: &Placed<'a>| if let Kind::Polyhedron(solid) = shape.kind { Some(&**solid) } else { None };
    let mut solids = [solid(shapes[0])?; LANES];
    for lane in 1..LANES {
        solids[lane] = solid(shapes[lane])?;
    }
    Some(solids)
}

#[inline(always)]
fn hulls<'a, T: Number>(
    shapes: &[&Placed; LANES],
    solids: [&'a Polyhedron; LANES],
    origin: Triple<T>,
) -> Hulls<'a, T, LANES> {
    let like = origin.x;
    Hulls::new(
        solids,
        gather_columns(like, |lane| &shapes[lane].axes),
        origin,
        like.gather(|lane| shapes[lane].scale),
    )
}

#[inline(always)]
fn ellipsoids<T: Number>(shapes: &[&Placed; LANES], middle: Triple<T>) -> Ellipsoid<T> {
    let radii = |shape: &Placed| {
        if let Kind::Ellipsoid(radii) = shape.kind { radii * shape.scale } else { DVec3::ONE }
    };
    let axes = gather_columns(middle.x, |lane| &shapes[lane].axes);
    Ellipsoid { axes, middle, radii: Triple::gather(middle.x, |lane| radii(shapes[lane])) }
}

/// A capsule's radius and half length, m.
#[inline(always)]
fn capsule(shape: &Placed) -> [f64; 2] {
    match shape.kind {
        Kind::Capsule { radius, half_length } => [radius * shape.scale, half_length * shape.scale],
        _ => [0.0; 2],
    }
}

#[inline(always)]
fn segments<T: Number>(shapes: &[&Placed; LANES], middle: Triple<T>) -> Segment<T> {
    let axis = Triple::gather(middle.x, |lane| shapes[lane].axes.z_axis);
    Segment { middle, axis, half_length: middle.x.gather(|lane| capsule(shapes[lane])[1]) }
}
