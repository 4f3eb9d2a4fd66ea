//! The fast path for clumps and balls, whose spheres meet one by one.

use conestep_math::DVec3;
use conestep_math::lanes::lesser;

use super::pair::Meeting;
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

    fn has_few_spheres(&self) -> bool {
        !matches!(self.kind, Kind::Compound(compound) if compound.parts.len() > FEW)
    }

    /// Lists at least those of the shape's spheres that are within `reach` of a point, with its origin put at `origin`.
    #[inline]
    pub(super) fn list_spheres(&self, origin: DVec3, point: DVec3, reach: f64, spheres: &mut Vec<Sphere>) {
        spheres.clear();
        match self.kind {
            Kind::Sphere(radius) => spheres.push(Sphere::new(origin, radius * self.scale)),
            Kind::Compound(compound) => {
                let offer = |part: u32| {
                    let (shape, pose) = &compound.parts[part as usize];
                    if let Kind::Sphere(radius) = shape.0 {
                        spheres.push(Sphere::new(
                            origin + self.axes * (pose.position() * self.scale),
                            radius * self.scale,
                        ));
                    }
                };
                if self.has_few_spheres() || reach == f64::INFINITY {
                    (0..compound.parts.len() as u32).for_each(offer);
                } else {
                    let local = self.axes.mul_transpose_vec3(point - origin) / self.scale;
                    compound.tree.visit_near(local, reach / self.scale, offer);
                }
            }
            _ => {}
        }
    }
}

impl Found {
    /// `offset` is the first's origin from the second's, m.
    pub(super) fn add_clumps(&mut self, meeting: &Meeting, first: &Placed, offset: DVec3, second: &Placed) {
        let (reach, (middle, radius)) = (meeting.reach(), second.ball());
        let Self { spheres: [firsts, seconds], touches, free_distance, .. } = self;
        first.list_spheres(offset, middle, radius + reach, firsts);
        // A few spheres are placed once. Of many, each of the first's looks up its own neighbours.
        if second.has_few_spheres() {
            second.list_spheres(DVec3::ZERO, DVec3::ZERO, f64::INFINITY, seconds);
        }
        // Where every pair is measured, what is left out keeps its true gap, and the two need no look for longer.
        let mut least =
            if first.has_few_spheres() && second.has_few_spheres() { f64::INFINITY } else { reach };
        for a in &*firsts {
            if !second.has_few_spheres() {
                second.list_spheres(DVec3::ZERO, a.center, a.radius + reach, seconds);
            }
            for b in &*seconds {
                let (apart, radius_sum) = (b.center - a.center, a.radius + b.radius);
                let gap = apart.length() - radius_sum;
                if gap > reach {
                    least = lesser(least, gap);
                    continue;
                }
                let lever = a.center - offset;
                let travel =
                    second.travel + second.turn.cross(b.center) - first.travel - first.turn.cross(lever);
                let separation = Separation::of_spheres(apart, radius_sum, travel);
                let levers = [lever + separation.normal * a.radius, b.center - separation.normal * b.radius];
                if separation.clearance
                    <= meeting.courses.advance(separation.normal.into()).reach_at(levers.map(Into::into))
                {
                    touches.push(Touch { separation, levers, ..Touch::default() });
                } else {
                    least = lesser(least, separation.clearance);
                }
            }
        }
        *free_distance = lesser(*free_distance, least);
    }
}
