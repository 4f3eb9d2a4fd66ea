//! What there is to draw at one time, from a run's files or from a world.

use std::borrow::Cow;
use std::collections::HashMap;

use conestep_math::glam::Quat;
use conestep_math::{DVec3, Pose};
use conestep_multibody::{BodyId, BodyState, Shape, StepError, World};

use crate::camera::Camera;
use crate::mesh::Mesh;

/// The facets round a circle of a world's shapes.
const FACETS: u32 = 24;
/// A shape is compared with so many of the latest before its triangles are made.
const COMPARED: usize = 32;

/// What stays the same through a run.
#[derive(Debug)]
pub(crate) struct Cast {
    /// Of the groups: the named bodies, and then the groups of grains.
    pub(crate) names: Vec<String>,
    pub(crate) named_bodies: usize,
    /// By number. Number 0 stands for a ball, and is not looked at.
    pub(crate) shapes: Vec<Mesh>,
}

/// A free body. All is in SI units and the world frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Body {
    pub(crate) id: u64,
    pub(crate) position: DVec3,
    pub(crate) rotation: Quat,
    /// Of the ball that holds it.
    pub(crate) radius: f32,
    pub(crate) speed: f32,
    pub(crate) group: u32,
    /// Its number in the cast, and the factor on that shape's size.
    pub(crate) shape: u32,
    pub(crate) scale: f32,
}

/// A fixed or driven body.
#[derive(Clone, Debug)]
pub(crate) struct Wall {
    pub(crate) group: u32,
    pub(crate) mesh: Mesh,
    /// A body's planes are walls of their own, whose meshes tell only where they lie.
    pub(crate) is_plane: bool,
}

impl Wall {
    pub(crate) fn new(group: u32, triangles: &[[DVec3; 3]], is_plane: bool) -> Self {
        let origin = triangles.as_flattened().iter().sum::<DVec3>() / (3 * triangles.len().max(1)) as f64;
        Self { group, mesh: Mesh::new(triangles.iter().copied(), origin), is_plane }
    }

    /// Its triangles. A plane's reach beyond all that the camera sees.
    pub(crate) fn mesh_for(&self, camera: &Camera) -> Cow<'_, Mesh> {
        /// In widths and heights of the picture. It covers a floor that is seen from 5° above.
        const REACH: f64 = 3.0;
        let Some(normal) = self.mesh.normals.first().filter(|_| self.is_plane).map(|it| it[0].as_dvec3())
        else {
            return Cow::Borrowed(&self.mesh);
        };
        let middle = camera.focus - (camera.focus - self.mesh.origin).project_onto(normal);
        let reach = REACH * (camera.size[0] + camera.size[1]) as f64 / camera.scale;
        let (along, across) = normal.normalize().any_orthonormal_pair();
        let [a, b, c, d] =
            [along + across, along - across, -along - across, across - along].map(|it| middle + it * reach);
        Cow::Owned(Mesh::new([[a, b, c], [a, c, d]].into_iter(), middle))
    }
}

/// A contact that carries load: from one centre of mass through the contact to the other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub(crate) points: [DVec3; 3],
    /// Along the normal, N.
    pub(crate) force: f32,
}

#[derive(Debug)]
pub(crate) struct Frame {
    /// Seconds.
    pub(crate) time: f64,
    /// In order of id.
    pub(crate) bodies: Vec<Body>,
    pub(crate) walls: Vec<Wall>,
    /// Empty unless they are to be drawn.
    pub(crate) links: Vec<Link>,
}

impl Cast {
    pub(crate) fn is_grain(&self, group: u32) -> bool {
        group as usize >= self.named_bodies
    }
}

/// A world as it stands, with its recorded contacts if they are wanted.
pub(crate) fn of_world(world: &World, wants_links: bool) -> Result<(Cast, Frame), StepError> {
    let names: Vec<String> = world.group_names().map(str::to_owned).collect();
    let (mut shapes, mut known) = (vec![Mesh::default()], HashMap::new());
    let mut latest: Vec<(&Shape, usize)> = Vec::new();
    let mut number = |group: usize| {
        let shape = world.shape(group)?;
        // A fleet of machines repeats a few shapes thousands of times.
        if let Some(like) = latest.iter().rev().take(COMPARED).find(|other| other.0.is_same(shape)) {
            return Some(like.1);
        }
        let triangles = shape.facets(0.0, FACETS);
        let key: Vec<_> =
            triangles.as_flattened().iter().map(|point| point.to_array().map(f64::to_bits)).collect();
        let number = *known.entry(key).or_insert_with(|| {
            shapes.push(Mesh::new(triangles.into_iter(), DVec3::ZERO));
            shapes.len() - 1
        });
        latest.push((shape, number));
        Some(number)
    };
    let shape_of: Vec<u32> = (0..names.len()).map(|group| number(group).unwrap_or(0) as u32).collect();
    let body = |state: BodyState| Body {
        id: state.id().to_u64(),
        position: state.position(),
        rotation: state.rotation().as_quat(),
        radius: state.radius() as f32,
        speed: state.velocity().length() as f32,
        group: state.group() as u32,
        shape: shape_of[state.group()],
        scale: state.scale() as f32,
    };
    let bodies: Vec<Body> = world.snapshot().states()?.into_iter().map(body).collect();
    let links = world.contacts().filter(|_| wants_links).map(|contact| {
        let (point, [first, second]) = (contact.point(), contact.levers());
        let start = if contact.wall_feature().is_some() { point } else { point - first };
        Link { points: [start, point, point - second], force: contact.force().dot(contact.normal()) as f32 }
    });
    let frame = Frame { time: world.time(), walls: walls_of(world), bodies, links: links.collect() };
    let named_bodies = (0..names.len()).take_while(|&group| world.supply(group).is_none()).count();
    Ok((Cast { names, named_bodies, shapes }, frame))
}

fn walls_of(world: &World) -> Vec<Wall> {
    let surfaces: Vec<_> = world.surfaces().collect();
    let wall = |parts: &[(BodyId, &Shape, Pose)]| {
        let triangles = parts.iter().flat_map(|&(_, shape, pose)| {
            shape.triangles(1.0).into_iter().map(move |corners| corners.map(|it| pose.transform_point(it)))
        });
        Wall::new(parts[0].0.to_u64() as u32, &triangles.collect::<Vec<_>>(), parts[0].1.bounds().is_none())
    };
    surfaces.chunk_by(|a, b| a.0 == b.0 && a.1.bounds().and(b.1.bounds()).is_some()).map(wall).collect()
}
