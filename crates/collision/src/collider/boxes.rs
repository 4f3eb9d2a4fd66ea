//! The touches of two boxes, for one pair or for one in each SIMD lane.

use conestep_math::DVec3;
use conestep_math::wide::{Number, Triple, gather_columns};

use super::pair::{Aim, GRAZE, Meeting, NEAR, NEAREST};
use super::reach::Courses;
use super::{Found, Placed, Touch};
use crate::convex::{BoxAxes, BoxAxis, CORNERS, Cuboid, Rectangle, Spot, overlap};
use crate::shape::Kind;

/// What the fifteen axes and the overlap of two faces tell. The first four are as in an [`Aim`], which has no witness, and
/// whose gap may be less than the distance.
pub(super) struct BoxTouches<T: Number> {
    normal: Triple<T>,
    clearance: T,
    gap: T,
    shift: Triple<T>,
    spots: [(Triple<T>, T); CORNERS],
    /// A whole number, with a bit for each spot that could close within the step.
    closing: T,
    /// The least gap of all else, m.
    free: T,
    /// Nearest points on a corner and an edge are along none of the axes, and need the general search.
    is_in_doubt: T::Mask,
}

impl Placed<'_> {
    /// Half the edge lengths at scale one, if it is a box.
    #[inline(always)]
    pub(super) fn half_size(&self) -> Option<DVec3> {
        if let Kind::Polyhedron(solid) = self.kind { solid.half_size } else { None }
    }
}

impl<T: Number> BoxTouches<T> {
    /// No touches, for each lane of `like`. It is too large to be copied, and is filled in place.
    #[inline(always)]
    pub(super) fn none(like: T) -> Self {
        let (zero, origin) = (like.constant(0.0), Triple::new([like.constant(0.0); 3]));
        Self {
            normal: origin,
            clearance: zero,
            gap: zero,
            shift: origin,
            spots: [(origin, zero); CORNERS],
            closing: zero,
            free: zero,
            is_in_doubt: zero.is_below(zero),
        }
    }

    /// Each lane, which has no touches yet, gets one of the meetings, and one box of each side.
    #[inline(always)]
    pub(super) fn find<const N: usize>(&mut self, meetings: &[Meeting; N], sides: [&[&Placed; N]; 2]) {
        let like = self.gap;
        let (zero, offset) = (like.constant(0.0), Triple::gather(like, |lane| meetings[lane].offset));
        let boxes = [cuboids(sides[0], offset), cuboids(sides[1], Triple::new([zero; 3]))];
        let travel = Triple::gather(like, |lane| meetings[lane].travel);
        self.meet(boxes, &Meeting::courses(like, meetings), travel, like.gather(|lane| meetings[lane].size));
    }

    /// `travel` and `size` are as in a [`Meeting`].
    #[inline(always)]
    fn meet(&mut self, boxes: [Cuboid<T>; 2], courses: &Courses<T>, travel: Triple<T>, size: T) {
        let (zero, none, [first, mut second]) = (size.constant(0.0), size.constant(f64::INFINITY), boxes);
        let mut axes = BoxAxes::none(size);
        axes.find(&boxes);
        let face = axes.best_face();
        let is_near = face.gap.is_at_most(courses.reach_along(face.normal.through(first.axes)));
        // Edges that are out of reach too give a free distance that lasts longer.
        let best = axes.best_with_edges(face, size);
        let is_reached = best.gap.is_at_most(courses.reach_along(best.normal.through(first.axes)));
        let (best, is_near) = (BoxAxis::choose(is_near | !is_reached, best, face), is_near & is_reached);

        let (graze, own_travel) = (size * size.constant(GRAZE), travel.along(first.axes));
        let crosses =
            is_near & (-graze).is_below(best.gap) & (best.gap + best.normal.dot(own_travel)).is_below(-graze);
        let (mut aimed, mut arrival, mut passes) = (best, zero, crosses);
        if T::any(crosses) {
            let (last, when, is_other) = axes.last_to_part(best, own_travel, graze);
            let is_shifted = crosses & (is_other | (size * size.constant(NEAR)).is_below(best.gap));
            (aimed, arrival) = (BoxAxis::choose(crosses, last, best), T::choose(is_shifted, when, zero));
            passes = crosses & size.constant(1.0).is_at_most(when);
        }
        let (normal, clearance, shift) = (aimed.normal.through(first.axes), aimed.gap, travel * arrival);
        let (reach, slack, gained) =
            (courses.reach_along(normal), size * size.constant(NEAREST), normal.dot(shift));
        let is_near = clearance.is_at_most(reach);
        (self.normal, self.clearance, self.gap, self.shift, self.free) =
            (normal, clearance, best.gap, shift, clearance);
        if !T::any(is_near) {
            return;
        }

        second.middle = second.middle + shift;
        let faces = [Rectangle::of_box(&first, normal), Rectangle::of_box(&second, -normal)];
        overlap(&faces, normal, size, &mut self.spots);
        let (advance, to_first) = (courses.advance(normal), shift - first.middle);
        let (mut closing, mut free, mut least, mut bit) = (zero, none, none, size.constant(1.0));
        for (point, gap) in &mut self.spots {
            (*point, *gap) = (*point - shift, (*gap - gained).greater(clearance));
            let closes = gap.is_at_most(advance.reach_at([*point + to_first, *point]).lesser(reach + slack))
                & gap.is_below(none);
            (closing, bit) = (closing + T::choose(closes & is_near, bit, zero), bit + bit);
            (free, least) = (free.lesser(T::choose(closes, none, *gap)), least.lesser(*gap));
        }
        let holds_nearest = is_near & least.is_at_most(clearance + slack);
        let is_missed = none.is_at_most(least) & (best.gap + normal.dot(travel)).is_below(zero);
        let is_within_margin = zero.is_at_most(best.gap) & best.gap.is_at_most(courses.margin);
        (self.closing, self.free) = (closing, T::choose(holds_nearest, free, clearance));
        self.is_in_doubt = is_near & !holds_nearest & !passes & (is_missed | is_within_margin);
    }

    /// Adds the touches of one lane. Returns the normal along which the gaps are measured, unless it is in doubt.
    #[inline(always)]
    pub(super) fn add_to(&self, found: &mut Found, meeting: &Meeting, lane: usize) -> Option<DVec3> {
        if T::holds(self.is_in_doubt, lane) {
            return None;
        }
        let (gap, shift) = (self.gap.lane(lane), self.shift.lane(lane));
        let aim = Aim { gap, shift, ..Aim::along(self.normal.lane(lane), self.clearance.lane(lane)) };
        let mut closing = self.closing.lane(lane) as u32;
        while let Some((point, gap)) = self.spots.get(closing.trailing_zeros() as usize) {
            let spot = Spot { point: point.lane(lane), gap: gap.lane(lane) };
            found.touches.push(meeting.touch(&aim, spot, Touch::default()));
            closing &= closing - 1;
        }
        found.leave_out(self.free.lane(lane));
        Some(aim.normal)
    }
}

#[inline(always)]
fn cuboids<T: Number, const N: usize>(shapes: &[&Placed; N], middle: Triple<T>) -> Cuboid<T> {
    let (like, mut halves) = (middle.x, [DVec3::ZERO; N]);
    for (half, shape) in halves.iter_mut().zip(shapes) {
        *half = shape.half_size().unwrap_or_default() * shape.scale;
    }
    Cuboid {
        axes: gather_columns(like, |lane| &shapes[lane].axes),
        middle,
        half: Triple::gather(like, |lane| halves[lane]),
    }
}
