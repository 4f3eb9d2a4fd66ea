//! Which of an assembly's bodies overlap as they are described.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use conestep_beds::interior::Interior;
use conestep_collision::{Collider, Detector, Placed, Shape, Sphere};
use conestep_math::{DVec3, Pose};

use super::{Assembly, Body};

/// Shapes that overlap by less than this share of the smaller one's radius only touch, but for rounding.
const TOUCHING: f64 = 1e-6;
/// So many points of one shape are sought inside another.
const SAMPLES: usize = 64;

/// One shape of a body, in the assembly's frame.
struct Part {
    body: usize,
    /// As it collides: a solid if its body is free.
    shape: Shape,
    pose: Pose,
    /// It holds the shape.
    ball: Sphere,
    samples: OnceCell<Vec<DVec3>>,
    interior: OnceCell<Option<Interior>>,
}

impl Part {
    /// `None` for a plane, and for what the body's check will refuse.
    fn new(place: usize, body: &Body, (shape, body_from_shape): &(Shape, Pose)) -> Option<Self> {
        let shape = if body.is_free() { shape.solid().ok()? } else { shape.clone() };
        let ([low, high], pose) = (shape.bounds()?, body.pose * *body_from_shape);
        let middle = 0.5 * (low + high);
        let ball = Sphere::new(pose.transform_point(middle), shape.radius_about(middle));
        let (samples, interior) = Default::default();
        ball.center().is_finite().then_some(Self { body: place, shape, pose, ball, samples, interior })
    }

    fn overlaps(&self, other: &Self, collider: &mut Collider) -> bool {
        let depth = TOUCHING * self.ball.radius().min(other.ball.radius());
        let [first, second] = [self, other].map(|part| Placed::new(&part.shape, part.pose));
        collider.between(&first, &second, 0.0).iter().any(|touch| touch.separation().gap() < -depth)
            || self.buries(other, depth)
            || other.buries(self, depth)
    }

    /// Whether a point of the other lies at least this deep in it, m. A mesh does not touch what lies wholly inside.
    fn buries(&self, other: &Self, depth: f64) -> bool {
        let Some([low, high]) = self.shape.bounds().filter(|_| !self.shape.is_convex()) else { return false };
        let is_near = |&&point: &&DVec3| {
            let own = self.pose.inverse_transform_point(point);
            own.cmpgt(low).all() && own.cmplt(high).all()
        };
        let enclosed = || self.shape.solid().ok().map(|solid| Interior::new(&solid, self.pose, false));
        other.samples().iter().filter(is_near).any(|&point| {
            self.interior.get_or_init(enclosed).as_ref().is_some_and(|interior| interior.holds(point, depth))
        })
    }

    /// Points that are spread over its surface.
    fn samples(&self) -> &[DVec3] {
        self.samples.get_or_init(|| {
            let triangles = self.shape.facets(0.0, 4);
            let spread = triangles.iter().step_by(triangles.len().div_ceil(SAMPLES).max(1));
            spread.map(|corners| self.pose.transform_point(corners[0])).collect()
        })
    }
}

impl Assembly {
    /// The names of the pairs of its bodies that overlap as they are described, and would collide: no joint or exclusion
    /// lets them pass through each other. Bodies that only touch are not among them, and planes are not looked at.
    pub fn overlapping_bodies(&self) -> Vec<[&str; 2]> {
        let mut parts = Vec::new();
        for (place, body) in self.bodies.iter().enumerate().filter(|it| !it.1.is_intangible) {
            parts.extend(body.parts.iter().filter_map(|part| Part::new(place, body, part)));
        }
        let joined = self.joints.iter().filter(|joint| !joint.collides).map(|joint| &joint.bodies[..]);
        // For each body, the sets that it is in. Those of one set pass through each other.
        let mut sets: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
        for (number, names) in joined.chain(self.exclusions.iter().map(Vec::as_slice)).enumerate() {
            names.iter().for_each(|name| _ = sets.entry(name).or_default().insert(number));
        }
        let collide = |[first, second]: [&Body; 2]| {
            let sets = sets.get(first.name()).zip(sets.get(second.name()));
            (first.is_free() || second.is_free()) && sets.is_none_or(|(a, b)| a.is_disjoint(b))
        };

        let balls: Vec<Sphere> = parts.iter().map(|part| part.ball).collect();
        let (mut collider, mut found) = (Collider::new(), BTreeSet::new());
        for near in Detector::new().detect(&balls).unwrap_or_default() {
            let Some(other) = near.id().other_sphere() else { continue };
            let mut pair = [other, near.id().sphere()].map(|index| &parts[index]);
            let places = [pair[0].body.min(pair[1].body), pair[0].body.max(pair[1].body)];
            // A wall is always the first side.
            pair.sort_by_key(|part| self.bodies[part.body].is_free());
            if places[0] != places[1]
                && !found.contains(&places)
                && collide(places.map(|place| &self.bodies[place]))
                && pair[0].overlaps(pair[1], &mut collider)
            {
                found.insert(places);
            }
        }
        found.into_iter().map(|places| places.map(|place| self.bodies[place].name())).collect()
    }
}
