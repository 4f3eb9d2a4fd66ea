//! Triangles that stand for a shape in pictures. Contacts never use them.

use std::f64::consts::TAU;

use conestep_math::DVec3;
use conestep_math::glam::DVec2;

use super::extent::rims;
use super::{Kind, Shape, rectangle_corners};

impl Shape {
    /// Triangles for drawing the shape, in its own frame. A plane is drawn as a square that reaches
    /// `plane_half_width` metres from the origin.
    pub fn triangles(&self, plane_half_width: f64) -> Vec<[DVec3; 3]> {
        self.facets(plane_half_width, 64)
    }

    /// The same with this many facets round each circle, in place of 64. The number is brought to a
    /// multiple of four from 4 to 1,024. The triangles of a solid are wound anticlockwise from outside.
    pub fn facets(&self, plane_half_width: f64, round: u32) -> Vec<[DVec3; 3]> {
        let round = round.clamp(4, 1024).next_multiple_of(4);
        match &self.0 {
            &Kind::Sphere(radius) => revolve(&capsule_profile(radius, 0.0, round), round),
            &Kind::Capsule { radius, half_length } => {
                revolve(&capsule_profile(radius, half_length, round), round)
            }
            Kind::Ellipsoid(radii) => {
                let ball = revolve(&capsule_profile(1.0, 0.0, round), round);
                ball.into_iter().map(|corners| corners.map(|corner| corner * radii)).collect()
            }
            &Kind::Frustum { radii, half_length } => {
                let [bottom, top] = rims(radii, half_length);
                revolve(&[bottom.with_x(0.0), bottom, top, top.with_x(0.0)], round)
            }
            Kind::Plane => {
                let corner = DVec3::new(plane_half_width, plane_half_width, 0.0);
                halves(rectangle_corners([-corner, corner])).to_vec()
            }
            Kind::Bin(walls) => walls.iter().flat_map(|&wall| halves(rectangle_corners(wall))).collect(),
            Kind::Revolved(profile) => revolve(profile, round),
            Kind::Mesh(mesh) => mesh.triangles().collect(),
            Kind::Polyhedron(polyhedron) => polyhedron.triangles().collect(),
            Kind::Compound(compound) => (compound.parts.iter())
                .flat_map(|(shape, pose)| {
                    let placed = |corners: [DVec3; 3]| corners.map(|corner| pose.transform_point(corner));
                    shape.facets(plane_half_width, round).into_iter().map(placed)
                })
                .collect(),
        }
    }
}

/// From the lower pole to the upper one, as (distance from the axis, height).
fn capsule_profile(radius: f64, half_length: f64, round: u32) -> Vec<DVec2> {
    let upper = (0..round / 4).map(|ring| DVec2::from_angle(TAU * f64::from(ring) / f64::from(round)));
    let upper = upper.chain([DVec2::Y]).map(|point| point * radius + DVec2::Y * half_length);
    upper.clone().rev().map(|point| point.with_y(-point.y)).chain(upper).collect()
}

fn halves([a, b, c, d]: [DVec3; 4]) -> [[DVec3; 3]; 2] {
    [[a, b, c], [a, c, d]]
}

fn revolve(profile: &[DVec2], round: u32) -> Vec<[DVec3; 3]> {
    let at = |point: DVec2, facet: u32| {
        let angle = TAU * f64::from(facet % round) / f64::from(round);
        (DVec2::from_angle(angle) * point.x).extend(point.y)
    };
    let quad =
        |ends: &[DVec2], i| halves([at(ends[0], i), at(ends[0], i + 1), at(ends[1], i + 1), at(ends[1], i)]);
    let triangles = profile.windows(2).flat_map(|ends| (0..round).flat_map(move |facet| quad(ends, facet)));
    triangles.filter(|[a, b, c]| a != b && b != c && c != a).collect()
}
