//! Triangles that stand for a shape in pictures. Contacts never use them.

use std::f64::consts::{PI, TAU};

use conestep_math::DVec3;
use conestep_math::glam::DVec2;

use super::{Kind, Shape, rectangle_corners};

const FACETS_ROUND: u32 = 64;

impl Shape {
    /// Triangles for drawing the shape, in its own frame. A plane is drawn as a square that reaches
    /// `plane_half_width` metres from the origin.
    pub fn triangles(&self, plane_half_width: f64) -> Vec<[DVec3; 3]> {
        match &self.0 {
            Kind::Sphere(radius) => {
                let rings = FACETS_ROUND / 2;
                let point =
                    |ring| DVec2::from_angle(PI * (f64::from(ring) / f64::from(rings) - 0.5)) * radius;
                revolve(&(0..=rings).map(point).collect::<Vec<_>>())
            }
            Kind::Plane => {
                let corner = DVec3::new(plane_half_width, plane_half_width, 0.0);
                halves(rectangle_corners([-corner, corner])).to_vec()
            }
            Kind::Bin(walls) => walls.iter().flat_map(|&wall| halves(rectangle_corners(wall))).collect(),
            Kind::Revolved(profile) => revolve(profile),
            Kind::Mesh(mesh) => mesh.triangles().collect(),
        }
    }
}

fn halves([a, b, c, d]: [DVec3; 4]) -> [[DVec3; 3]; 2] {
    [[a, b, c], [a, c, d]]
}

fn revolve(profile: &[DVec2]) -> Vec<[DVec3; 3]> {
    let at = |point: DVec2, facet: u32| {
        let angle = TAU * f64::from(facet % FACETS_ROUND) / f64::from(FACETS_ROUND);
        (DVec2::from_angle(angle) * point.x).extend(point.y)
    };
    let quad =
        |ends: &[DVec2], i| halves([at(ends[0], i), at(ends[0], i + 1), at(ends[1], i + 1), at(ends[1], i)]);
    let triangles =
        profile.windows(2).flat_map(|ends| (0..FACETS_ROUND).flat_map(move |facet| quad(ends, facet)));
    triangles.filter(|[a, b, c]| a != b && b != c).collect()
}
