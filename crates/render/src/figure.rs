//! A frame as things to draw: coloured balls, solids, rods and walls. The rasteriser and the POV-Ray files share it.

use std::borrow::Cow;

use conestep_math::DVec3;
use conestep_math::glam::{Quat, Vec3};
use rayon::prelude::*;

use crate::camera::Camera;
use crate::frame::{Body, Cast, Frame};
use crate::mesh::Mesh;
use crate::paint::{Colour, Key};
use crate::plan::Plan;
use crate::walls::Finish;

/// Among force chains, grains are drawn at this share of their size.
const SHRUNKEN: f32 = 0.22;
/// A chain's radius at the top of its scale, in radii of a middling body. Its section goes by its force.
const THICKEST: f64 = 0.5;

/// Lengths are metres, from the camera's focus and along the world's axes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ball {
    pub(crate) center: Vec3,
    pub(crate) radius: f32,
    pub(crate) colour: Colour,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Solid {
    /// About its origin, and holding it.
    pub(crate) ball: Ball,
    pub(crate) shape: u32,
    pub(crate) rotation: Quat,
    pub(crate) scale: f32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rod {
    pub(crate) ends: [Vec3; 2],
    pub(crate) radius: f32,
    pub(crate) colour: Colour,
}

pub(crate) struct Figure<'a> {
    pub(crate) time: f64,
    pub(crate) camera: Camera,
    pub(crate) shapes: &'a [Mesh],
    pub(crate) balls: Vec<Ball>,
    pub(crate) solids: Vec<Solid>,
    pub(crate) rods: Vec<Rod>,
    /// None is hidden.
    pub(crate) walls: Vec<(Cow<'a, Mesh>, Finish)>,
}

impl<'a> Figure<'a> {
    pub(crate) fn new(plan: &Plan, cast: &'a Cast, frame: &'a Frame) -> Self {
        let camera = plan.camera_for(frame);
        let place = |point: DVec3| (point - camera.focus).as_vec3();
        // A section is upright, unless it is seen from straight above.
        let level = camera.towards().with_z(0.0);
        let facing = if level.length() > 0.01 { level } else { camera.towards() }.as_vec3();
        let middle = middle_of_grains(cast, frame).map_or(0.0, |middle| place(middle).dot(facing));
        let is_cut_off = |point: DVec3| plan.is_section && place(point).dot(facing) > middle;
        let chains = if let Key::Forces(scale) = &plan.paint.key { Some(scale) } else { None };

        let is_drawn = |body: &&Body| !(cast.is_grain(body.group) && is_cut_off(body.position));
        let shrinking =
            |body: &Body| if chains.is_some() && cast.is_grain(body.group) { SHRUNKEN } else { 1.0 };
        let ball = |body: &Body, radius: f32| Ball {
            center: place(body.position),
            radius: radius * shrinking(body),
            colour: plan.paint.colour(body),
        };
        let bodies = || frame.bodies.par_iter().with_min_len(4096).filter(is_drawn);
        let solids = bodies().filter(|body| body.shape > 0).map(|body| Solid {
            ball: ball(body, cast.shapes[body.shape as usize].radius * body.scale),
            shape: body.shape,
            rotation: body.rotation,
            scale: body.scale * shrinking(body),
        });
        let mut rods = Vec::new();
        for (link, scale) in frame.links.iter().filter_map(|link| Some((link, chains?))) {
            let ([start, point, end], force) = (link.points, f64::from(link.force));
            if force >= scale.range[0] && !is_cut_off(point) {
                let radius =
                    (THICKEST * plan.typical_radius * (force / scale.range[1]).min(2.0).sqrt()) as f32;
                // The way to the middle of a large body is no part of a chain.
                let near = |end: DVec3| point + (end - point).clamp_length_max(3.0 * plan.typical_radius);
                rods.extend([start, end].map(|end| Rod {
                    ends: [point, near(end)].map(place),
                    radius,
                    colour: scale.colour(force),
                }));
            }
        }
        let walls = frame
            .walls
            .iter()
            .map(|it| (it.mesh_for(&camera), plan.finishes.get(&it.group).copied().unwrap_or(Finish::Solid)));
        Self {
            time: frame.time,
            camera,
            shapes: &cast.shapes,
            balls: bodies().filter(|body| body.shape == 0).map(|body| ball(body, body.radius)).collect(),
            solids: solids.collect(),
            rods,
            walls: walls.filter(|wall| wall.1 != Finish::Hidden).collect(),
        }
    }
}

/// The median of some of them along each axis, which strays do not move.
fn middle_of_grains(cast: &Cast, frame: &Frame) -> Option<DVec3> {
    let some =
        || frame.bodies.iter().step_by(frame.bodies.len() / 20_000 + 1).filter(|it| cast.is_grain(it.group));
    let along = |axis: usize| crate::paint::quantile(&mut some().map(|it| it.position[axis]).collect(), 0.5);
    Some(DVec3::new(along(0)?, along(1)?, along(2)?))
}
