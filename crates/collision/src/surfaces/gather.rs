//! Finds the features of one surface that are within reach of one sphere.

use conestep_math::DVec3;
use conestep_math::glam::DVec2;
use conestep_math::lanes::lesser;

use super::Surface;
use super::feature::Feature;
use crate::convex::{Convex, Facet, Piece, away_from_segment, nearest_on_triangle};
use crate::shape::{Kind, rectangle_corners};

/// A feature near the sphere.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub(super) feature: Feature,
    /// The direction from the feature to the sphere's centre, and their distance.
    pub(super) present: (DVec3, f64),
    /// The sphere's expected travel relative to the surface.
    pub(super) travel: DVec3,
    /// How far a hollow round wall curves in on that travel, m.
    pub(super) bend: f64,
    /// The sphere's centre relative to the origin of this image of the surface.
    pub(super) lever: DVec3,
    pub(super) surface: u32,
    pub(super) number: u32,
}

/// One sphere looking at one image of one surface.
pub(super) struct Gather<'a> {
    pub(super) surface: &'a Surface,
    pub(super) index: u32,
    /// The sphere's centre relative to the surface's origin, in world axes.
    pub(super) lever: DVec3,
    pub(super) radius: f64,
    /// Features farther than this from the centre are left out.
    pub(super) reach: f64,
    pub(super) travel: DVec3,
    pub(super) found: &'a mut Vec<Candidate>,
}

impl Gather<'_> {
    /// Adds the candidates. Returns a distance from the centre that no feature is nearer than.
    pub(super) fn run(&mut self) -> f64 {
        let (turn, surface) = (self.surface.world_from_shape, self.surface);
        let local = turn.transpose() * self.lever;
        let placed = |point: DVec3| turn * (point - local);
        match &surface.shape.0 {
            Kind::Plane => {
                self.offer(Feature::HalfSpace { normal: turn.z_axis, level: -local.z }, 0, local.z)
            }
            Kind::Sphere(radius) => {
                self.offer(Feature::Ball { center: -self.lever, radius: *radius }, 0, local.length() - radius)
            }
            Kind::Bin(walls) => {
                let mut nearest = f64::INFINITY;
                for (number, &[low, high]) in (0..).zip(walls.iter()) {
                    let square = local.max(low).min(high).distance_squared(local);
                    nearest = nearest.min(square);
                    if square <= self.reach * self.reach {
                        let [a, b, _, d] = rectangle_corners([low, high]);
                        self.add(
                            Feature::Rectangle { corner: placed(a), edges: [turn * (b - a), turn * (d - a)] },
                            number,
                        );
                    }
                }
                nearest.sqrt()
            }
            Kind::Revolved(profile) => self.revolved(profile, local),
            Kind::Mesh(mesh) => {
                let mut nearest = f64::INFINITY;
                let skipped = mesh.visit_near(local, self.reach, |number, [a, b, c]| {
                    let corners @ [a, b, c] = [a - local, b - local, c - local];
                    let outside = a.min(b).min(c).max(-a.max(b).max(c)).max(DVec3::ZERO).length_squared();
                    let is_far = |square: f64| square > self.reach * self.reach;
                    if is_far(outside) {
                        return nearest = lesser(nearest, outside);
                    }
                    let point = nearest_on_triangle(corners, DVec3::ZERO);
                    let square = point.length_squared();
                    nearest = lesser(nearest, square);
                    if !is_far(square) {
                        let (feature, distance) =
                            (Feature::Triangle([turn * a, turn * b, turn * c]), square.sqrt());
                        if distance > 0.0 {
                            self.add_found(feature, (turn * point / -distance, distance), number);
                        } else {
                            self.add(feature, number);
                        }
                    }
                });
                skipped.min(nearest.sqrt())
            }
            _ => self.solids(),
        }
    }

    /// A convex shape, or the parts of a compound.
    fn solids(&mut self) -> f64 {
        let (origin, surface) = (-self.lever, self.surface);
        let is_compound = matches!(surface.shape.0, Kind::Compound(_));
        // Looking farther than is needed lets the sphere go without a query for some steps.
        let sight = if is_compound { self.reach + self.radius } else { f64::INFINITY };
        let mut nearest = sight;
        surface.placed(origin).visit_pieces(
            &Piece::ball(DVec3::ZERO, 0.0),
            sight,
            self.radius,
            &mut |piece, id| {
                let feature = match piece.convex {
                    Convex::Facet(Facet { corners: [a, b, c, _], .. }) => Feature::Triangle([a, b, c]),
                    _ => Feature::Solid { part: id.part, origin },
                };
                let number = id.part.rotate_right(u16::BITS) ^ id.feature;
                nearest = nearest.min(self.offer(feature, number, piece.away_to(DVec3::ZERO).1));
            },
        );
        nearest
    }

    fn offer(&mut self, feature: Feature, number: u32, distance: f64) -> f64 {
        if distance <= self.reach {
            self.add(feature, number);
        }
        distance
    }

    fn add(&mut self, feature: Feature, number: u32) -> &mut Candidate {
        self.add_found(feature, feature.away_to(self.surface, DVec3::ZERO), number)
    }

    /// `present` is as in [`Candidate`].
    #[inline]
    fn add_found(&mut self, feature: Feature, present: (DVec3, f64), number: u32) -> &mut Candidate {
        let (travel, lever, surface, last) = (self.travel, self.lever, self.index, self.found.len());
        self.found.push(Candidate { feature, present, travel, bend: 0.0, lever, surface, number });
        &mut self.found[last]
    }

    /// A revolved segment is nearest on the sphere's own meridian, and for a short path the strip
    /// there stands for the whole ring. Longer paths, and hollow walls, need more.
    fn revolved(&mut self, profile: &[DVec2], local: DVec3) -> f64 {
        /// Lengths under this share of the radius count as small.
        const SMALL: f64 = 0.05;
        /// A bend up to this share of the radius is allowed for on the sphere's own meridian.
        const GENTLE_BEND: f64 = 0.3;
        let turn = self.surface.world_from_shape;
        let (off_axis, travel) = (local.truncate().length(), turn.transpose() * self.travel);
        let outward = if off_axis > 0.0 { local.truncate() / off_axis } else { DVec2::X };
        let mut nearest = f64::INFINITY;
        for (segment, ends) in (0..).zip(profile.windows(2)) {
            let away = away_from_segment(ends, DVec2::new(off_axis, local.z));
            nearest = nearest.min(away.length_squared());
            if away.length_squared() > self.reach * self.reach {
                continue;
            }
            let strip = |outward: DVec2| Feature::Strip {
                ends: [ends[0], ends[1]].map(|end| turn * ((outward * end.x).extend(end.y) - local)),
                tangent: turn * outward.perp().extend(0.0),
            };
            let number = |meridian: u32| 8 * segment + meridian;
            // How much farther from the axis the path ends than the own meridian's plane sees.
            let end = (local + travel).truncate();
            let bend = end.length() - end.dot(outward);
            let (is_short, is_hollow) = (travel.truncate().length() <= 0.25 * off_axis, away.x < 0.0);
            let is_gentle = is_short && bend <= GENTLE_BEND * self.radius;
            let (inward, gap) = (away.normalize_or_zero(), away.length() - self.radius);
            let (closing, curving) =
                (-inward.dot(DVec2::new(travel.truncate().dot(outward), travel.z)), -inward.x * bend);
            let mut meridian = outward;
            // A sphere that is about to hit a hollow wall must rebound from the normal there. That is where its gap
            // has fallen to the bend of the rest of its path.
            if is_hollow && is_gentle && gap > curving && gap < closing + curving {
                let (slope, spare) = (closing - 2.0 * curving, gap - curving);
                let when = 2.0 * spare / (slope + (slope * slope + 8.0 * curving * spare).sqrt());
                meridian = (local + travel * when).truncate().normalize_or(outward);
            }
            self.add(strip(meridian), number(0)).bend =
                if is_hollow && is_gentle { (end.length() - end.dot(meridian)) * -inward.x } else { 0.0 };
            if !(is_short && bend <= SMALL * self.radius)
                && away.length() > (1.0 + SMALL) * self.radius
                && let Some(touch) = first_touch(ends, local, travel, self.radius)
            {
                self.add(strip(touch.truncate().normalize_or(outward)), number(1));
            }
            if is_hollow && !is_gentle {
                self.add(strip(end.normalize_or(outward)), number(2));
            }
            // Near the axis a hollow ring is close on every side, and three planes hold the sphere there.
            if is_hollow && off_axis <= self.reach - (1.0 - SMALL) * self.radius {
                let third = DVec2::new(-0.5, 0.75f64.sqrt());
                self.add(strip(third.rotate(outward)), number(3));
                self.add(strip(third.rotate(third.rotate(outward))), number(4));
            }
        }
        nearest.sqrt()
    }
}

/// About where a sphere on a straight path first touches a revolved segment, in the shape's frame.
fn first_touch(ends: &[DVec2], start: DVec3, travel: DVec3, radius: f64) -> Option<DVec3> {
    /// Each stride is the gap, but at least this share of the radius and of the path.
    const LEAST_STRIDE: [f64; 2] = [0.1, 1e-3];
    let (length, mut gone) = (travel.length(), 0.0f64);
    loop {
        let point = start + travel * gone.min(1.0);
        let gap = away_from_segment(ends, DVec2::new(point.truncate().length(), point.z)).length() - radius;
        if gap < 0.0 || gone >= 1.0 {
            return (gap < 0.0).then_some(point);
        }
        gone += (gap.max(LEAST_STRIDE[0] * radius) / length).max(LEAST_STRIDE[1]);
    }
}
