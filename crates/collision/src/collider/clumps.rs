//! The fast path for clumps and balls, whose spheres meet one by one.

use conestep_math::DVec3;

use super::pair::Meeting;
use super::{Found, Placed, Touch};
use crate::shape::Kind;
use crate::{Separation, Sphere};

/// A clump of up to this many spheres is searched without its tree.
const FEW: usize = 12;

impl Placed<'_> {
    pub(super) fn is_of_spheres(&self) -> bool {
        match self.kind {
            Kind::Sphere(_) => true,
            Kind::Compound(compound) => compound.is_clump,
            _ => false,
        }
    }

    /// Lists the shape's spheres that are within `reach` of a point.
    pub(super) fn list_spheres(&self, point: DVec3, reach: f64, spheres: &mut Vec<Sphere>) {
        spheres.clear();
        match self.kind {
            Kind::Sphere(radius) => spheres.push(Sphere::new(self.origin, radius * self.scale)),
            Kind::Compound(compound) => {
                let (local, reach) =
                    (self.axes.mul_transpose_vec3(point - self.origin) / self.scale, reach / self.scale);
                let mut offer = |part: u32| {
                    let (shape, pose) = &compound.parts[part as usize];
                    if let Kind::Sphere(radius) = shape.0
                        && pose.position().distance_squared(local) <= (radius + reach).powi(2)
                    {
                        spheres.push(Sphere::new(self.place(pose.position()), radius * self.scale));
                    }
                };
                if compound.parts.len() <= FEW {
                    (0..compound.parts.len() as u32).for_each(offer);
                } else {
                    compound.tree.visit_near(local, reach, &mut offer);
                }
            }
            _ => {}
        }
    }
}

impl Found {
    pub(super) fn add_clumps(&mut self, meeting: &Meeting, [first, second]: &[Placed; 2]) {
        let reach = meeting.reach();
        let [mut firsts, mut seconds] = std::mem::take(&mut self.spheres);
        let (middle, radius) = second.ball();
        first.list_spheres(middle, radius + reach, &mut firsts);
        // A few spheres are placed once. Of many, each of the first's looks up its own neighbours.
        let has_few = !matches!(second.kind, Kind::Compound(compound) if compound.parts.len() > FEW);
        if has_few {
            second.list_spheres(DVec3::ZERO, f64::INFINITY, &mut seconds);
        }
        for a in &firsts {
            if !has_few {
                second.list_spheres(a.center, a.radius + reach, &mut seconds);
            }
            for b in &seconds {
                let (offset, radius_sum) = (b.center - a.center, a.radius + b.radius);
                if offset.length_squared() > (radius_sum + reach).powi(2) {
                    continue;
                }
                let lever = a.center - first.origin;
                let travel =
                    second.travel + second.turn.cross(b.center) - first.travel - first.turn.cross(lever);
                let separation = Separation::of_spheres(offset, radius_sum, travel);
                let levers = [lever + separation.normal * a.radius, b.center - separation.normal * b.radius];
                if separation.clearance <= meeting.reach_at(separation.normal, levers) {
                    self.touches.push(Touch { separation, levers, ..Touch::default() });
                } else {
                    self.leave_out(separation.clearance);
                }
            }
        }
        self.leave_out(reach);
        self.spheres = [firsts, seconds];
    }
}
