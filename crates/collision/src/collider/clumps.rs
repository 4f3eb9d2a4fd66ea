//! The fast path for clumps and balls, whose spheres meet one by one.

use conestep_math::DVec3;
use conestep_math::wide::{Number, Triple, gather_columns};

use super::pair::Meeting;
use super::reach::Courses;
use super::{Found, Placed, Touch};
use crate::shape::Kind;
use crate::{Separation, Sphere};

/// A clump of up to this many spheres is searched without its tree.
const FEW: usize = 12;

impl Placed<'_> {
    #[inline]
    pub(super) fn is_of_spheres(&self) -> bool {
        match self.kind {
            Kind::Sphere(_) => true,
            Kind::Compound(compound) => compound.is_clump,
            _ => false,
        }
    }

    #[inline(always)]
    fn part_count(&self) -> usize {
        if let Kind::Compound(compound) = self.kind { compound.parts.len() } else { 1 }
    }

    #[inline(always)]
    pub(super) fn has_few_parts(&self) -> bool {
        self.part_count() <= FEW
    }

    /// One part, in the shape's own frame and at scale one, if there is such a part and it is a sphere.
    #[inline(always)]
    fn sphere_part(&self, part: usize) -> Option<Sphere> {
        let (kind, center) = match self.kind {
            Kind::Compound(compound) => {
                compound.parts.get(part).map(|(shape, pose)| (&shape.0, pose.position()))?
            }
            kind => (part == 0).then_some((kind, DVec3::ZERO))?,
        };
        if let Kind::Sphere(radius) = kind { Some(Sphere::new(center, *radius)) } else { None }
    }

    /// Lists at least those of the shape's spheres that are within `reach` of a point, both from its origin.
    #[inline]
    pub(super) fn list_spheres(&self, point: DVec3, reach: f64, spheres: &mut Vec<Sphere>) {
        spheres.clear();
        let offer = |part: u32| {
            let place =
                |own: Sphere| Sphere::new(self.axes * (own.center * self.scale), own.radius * self.scale);
            spheres.extend(self.sphere_part(part as usize).map(place));
        };
        match self.kind {
            Kind::Compound(compound) if !self.has_few_parts() && reach < f64::INFINITY => {
                let local = self.axes.mul_transpose_vec3(point) / self.scale;
                compound.tree.visit_near(local, reach / self.scale, offer);
            }
            _ => (0..self.part_count() as u32).for_each(offer),
        }
    }
}

/// A sphere's centre, from its shape's origin, and its radius, m.
type Ball<T> = (Triple<T>, T);

/// The search among the spheres of two shapes, or of two in each lane.
struct Search<T> {
    courses: Courses<T>,
    /// The first's origin from the second's, the [reach](Courses::reach), and the least gap that was left out, m.
    offset: Triple<T>,
    reach: T,
    free: T,
}

impl<T: Number> Search<T> {
    /// Adds the touch of two spheres to the list of each lane in which they could close.
    #[inline(always)]
    fn meet(&mut self, (a, a_radius): Ball<T>, (b, b_radius): Ball<T>, touches: &mut [Vec<Touch>]) {
        let (apart, radius_sum, Courses { travels, turns, .. }) =
            (b - a - self.offset, a_radius + b_radius, self.courses);
        let mut left_out = apart.length() - radius_sum;
        let is_near = left_out.is_at_most(self.reach);
        if T::any(is_near) {
            let travel = travels[1] + turns[1].cross(b) - travels[0] - turns[0].cross(a);
            let (normal, [gap, clearance]) = Separation::of_sphere_lanes(apart, radius_sum, travel);
            let closes = is_near & clearance.is_at_most(self.courses.advance(normal).reach_at([a, b]));
            let (levers, mut lanes) = ([a + normal * a_radius, b - normal * b_radius], T::bits(closes));
            while let Some(touches) = touches.get_mut(lanes.trailing_zeros() as usize) {
                let lane = lanes.trailing_zeros() as usize;
                let separation = Separation {
                    normal: normal.lane(lane),
                    gap: gap.lane(lane),
                    clearance: clearance.lane(lane),
                };
                touches.push(Touch {
                    separation,
                    levers: [levers[0].lane(lane), levers[1].lane(lane)],
                    ..Touch::default()
                });
                lanes &= lanes - 1;
            }
            left_out = T::choose(closes, self.free, T::choose(is_near, clearance, left_out));
        }
        self.free = left_out.lesser(self.free);
    }
}

/// Fills the lists with the touches of a pair in each lane of `like`, whose shapes have few spheres. Returns their free
/// distances, m.
#[inline(always)]
pub(super) fn meet_few<T: Number, const N: usize>(
    like: T,
    meetings: &[Meeting; N],
    [firsts, seconds]: [&[&Placed; N]; 2],
    touches: &mut [Vec<Touch>; N],
) -> T {
    touches.iter_mut().for_each(Vec::clear);
    let (courses, offset) =
        (Meeting::courses(like, meetings), Triple::gather(like, |lane| meetings[lane].offset));
    let mut search = Search {
        courses,
        offset,
        reach: courses.reach().at_most(f64::MAX),
        free: like.constant(f64::INFINITY),
    };
    let (mut a, mut b) = ([(offset, like); FEW], [(offset, like); FEW]);
    let seconds = place_few(seconds, &mut b);
    for &first in place_few(firsts, &mut a) {
        for &second in seconds {
            search.meet(first, second, touches);
        }
    }
    search.free
}

/// A lane whose shape has fewer spheres than another's is filled with ones that are infinitely far from all.
#[inline(always)]
fn place_few<'a, T: Number, const N: usize>(
    shapes: &[&Placed; N],
    balls: &'a mut [Ball<T>; FEW],
) -> &'a [Ball<T>] {
    let (like, count) =
        (balls[0].1, shapes.iter().map(|shape| shape.part_count()).max().unwrap_or(0).min(FEW));
    let (axes, scale) =
        (gather_columns(like, |lane| &shapes[lane].axes), like.gather(|lane| shapes[lane].scale));
    let are_alike = shapes.iter().all(|shape| match (shape.kind, shapes[0].kind) {
        (Kind::Compound(own), Kind::Compound(first)) => std::sync::Arc::ptr_eq(own, first),
        _ => false,
    });
    for (part, ball) in balls[..count].iter_mut().enumerate() {
        let of =
            |shape: &Placed| shape.sphere_part(part).unwrap_or(Sphere::new(DVec3::ZERO, f64::NEG_INFINITY));
        let (center, radius) = if are_alike {
            let own = of(shapes[0]);
            (Triple::gather(like, |_| own.center), like.constant(own.radius))
        } else {
            let own = shapes.map(of);
            (Triple::gather(like, |lane| own[lane].center), like.gather(|lane| own[lane].radius))
        };
        *ball = ((center * scale).through(axes), radius * scale);
    }
    &balls[..count]
}

impl Found {
    pub(super) fn add_clumps(&mut self, meeting: &Meeting, first: &Placed, second: &Placed) {
        let (&Meeting { courses, offset, .. }, reach, (middle, radius)) =
            (meeting, meeting.reach(), second.ball());
        let Self { spheres: [firsts, seconds], touches, .. } = self;
        first.list_spheres(middle - offset, radius + reach, firsts);
        // A few spheres are placed once. Of many, each of the first's looks up its own neighbours.
        if second.has_few_parts() {
            second.list_spheres(DVec3::ZERO, f64::INFINITY, seconds);
        }
        // Where every pair is measured, what is left out keeps its true gap, and the two need no look for longer.
        let free = if first.has_few_parts() && second.has_few_parts() { f64::INFINITY } else { reach };
        let mut search = Search { courses, offset: offset.into(), reach, free };
        for a in &*firsts {
            if !second.has_few_parts() {
                second.list_spheres(offset + a.center, a.radius + reach, seconds);
            }
            for b in &*seconds {
                search.meet(
                    (a.center.into(), a.radius),
                    (b.center.into(), b.radius),
                    std::slice::from_mut(touches),
                );
            }
        }
        self.leave_out(search.free);
    }
}
