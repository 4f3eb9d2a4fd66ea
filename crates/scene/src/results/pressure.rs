//! The load on each triangle of chosen meshes, as a mean over the steps between two frames.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use conestep_multibody::{BodyId, DVec3, Pose, Shape, World};
use serde::{Deserialize, Serialize};

use super::vtp::Number::{Float32, Float64, UInt32, UInt64};
use super::vtp::Section::{CellData, Points, Polys};
use super::vtp::{self, Array};

/// A body, and the place of one of its shapes among them.
pub(crate) type BodyPart = (BodyId, usize);

pub(super) struct Pressure {
    /// A mesh has no facets until its body has arrived.
    meshes: BTreeMap<BodyPart, Vec<Facet>>,
    /// Since the last frame.
    steps: u64,
}

/// What has been summed since the last frame, for a checkpoint.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PressureSums {
    steps: u64,
    /// For each mesh, its loaded facets.
    meshes: Vec<Vec<FacetSums>>,
}

/// A facet's number, and its force, push and friction.
type FacetSums = (usize, [f64; 3], f64, [f64; 3]);

struct Facet {
    /// In the mesh's own frame.
    corners: [DVec3; 3],
    /// The sum over the steps of the contacts' forces on it: world frame, N.
    force: DVec3,
    /// The same of their parts along their own normals, from whichever side they push.
    push: f64,
    /// The same of their friction: the mesh's frame, so that it turns with the mesh, N.
    friction: DVec3,
}

impl Facet {
    fn unloaded(corners: [DVec3; 3]) -> Self {
        Self { corners, force: DVec3::ZERO, push: 0.0, friction: DVec3::ZERO }
    }
}

fn parts(world: &World) -> impl Iterator<Item = (BodyPart, &Shape, Pose)> {
    world.surfaces().scan(None, |last: &mut Option<BodyPart>, (body, shape, pose)| {
        let place = last.filter(|last| last.0 == body).map_or(0, |last| last.1 + 1);
        Some((*last.insert((body, place)), shape, pose))
    })
}

impl Pressure {
    pub(super) fn new(world: &World, meshes: &[BodyPart]) -> Self {
        let mut pressure = Self { meshes: meshes.iter().map(|&part| (part, Vec::new())).collect(), steps: 0 };
        pressure.take_in_arrivals(world);
        pressure
    }

    pub(super) fn sums(&self) -> PressureSums {
        let loaded = |facets: &Vec<Facet>| {
            let loaded =
                facets.iter().enumerate().filter(|(_, it)| it.push != 0.0 || it.force != DVec3::ZERO);
            loaded
                .map(|(number, it)| (number, it.force.to_array(), it.push, it.friction.to_array()))
                .collect()
        };
        PressureSums { steps: self.steps, meshes: self.meshes.values().map(loaded).collect() }
    }

    pub(super) fn take_up(&mut self, sums: PressureSums) {
        self.steps = sums.steps;
        for (facets, loaded) in self.meshes.values_mut().zip(sums.meshes) {
            for (number, force, push, friction) in loaded {
                // A mesh that has left the scene has no facets.
                if let Some(facet) = facets.get_mut(number) {
                    (facet.force, facet.push, facet.friction) = (force.into(), push, friction.into());
                }
            }
        }
    }

    fn take_in_arrivals(&mut self, world: &World) {
        for (part, shape, _) in parts(world) {
            if let Some(facets) = self.meshes.get_mut(&part).filter(|facets| facets.is_empty()) {
                facets.extend(shape.triangles(0.0).into_iter().map(Facet::unloaded));
            }
        }
    }

    pub(super) fn add_step(&mut self, world: &World) {
        self.steps += 1;
        self.take_in_arrivals(world);
        let chosen = parts(world).filter(|(part, ..)| self.meshes.contains_key(part));
        let poses: BTreeMap<BodyPart, Pose> = chosen.map(|(part, _, pose)| (part, pose)).collect();
        for contact in world.wall_contacts() {
            if let Some([place, triangle]) = contact.wall_feature()
                && let part = (contact.bodies()[0], place)
                && let Some((facets, pose)) = self.meshes.get_mut(&part).zip(poses.get(&part))
            {
                let (facet, push) = (&mut facets[triangle], contact.force().dot(contact.normal()));
                facet.force -= contact.force();
                facet.push += push;
                facet.friction -= pose.rotation().conjugate() * (contact.force() - push * contact.normal());
            }
        }
    }

    /// Writes the meshes that are still there, and starts the sums anew.
    pub(super) fn write(&mut self, path: &Path, world: &World) -> io::Result<()> {
        let present =
            || parts(world).filter_map(|(part, _, pose)| Some((part.0, pose, self.meshes.get(&part)?)));
        let count = present().map(|(.., facets)| facets.len() as u64).sum();
        let arrays = [
            Array::new(Points, "position", Float64, 3, 3 * count),
            Array::new(CellData, "pressure", Float32, 1, count),
            Array::new(CellData, "shear", Float32, 3, count),
            Array::new(CellData, "force", Float32, 3, count),
            Array::new(CellData, "id", UInt64, 1, count),
            Array::new(Polys, "connectivity", UInt32, 1, 3 * count),
            Array::new(Polys, "offsets", UInt32, 1, count),
        ];
        let facets =
            present().flat_map(|(body, pose, facets)| facets.iter().map(move |facet| (body, pose, facet)));
        let steps = self.steps.max(1) as f64;
        vtp::write(path, arrays, facets, |buffers, triangle, (body, pose, facet)| {
            let [positions, pressure, shear, force, id, connectivity, offsets] = buffers;
            let [a, b, c] = facet.corners.map(|corner| pose.transform_point(corner));
            for (corner, point) in [a, b, c].into_iter().zip(3 * triangle..) {
                positions.float64(corner.to_array());
                connectivity.uint32(point);
            }
            let per_area = 2.0 / ((b - a).cross(c - a).length() * steps);
            pressure.float32([facet.push * per_area]);
            shear.float32((pose.rotation() * facet.friction * per_area).to_array());
            force.float32((facet.force / steps).to_array());
            id.uint64(body.to_u64());
            offsets.uint32(3 * triangle + 3);
        })?;
        self.meshes.values_mut().flatten().for_each(|facet| *facet = Facet::unloaded(facet.corners));
        self.steps = 0;
        Ok(())
    }
}
