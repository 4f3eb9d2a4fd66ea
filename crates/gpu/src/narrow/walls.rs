//! The fixed and driven surfaces on the device.

use conestep_collision::{Shape, Surface, Surfaces, flat};
use conestep_math::glam::DMat3;
use conestep_math::{DVec3, exp_map};

use super::geometry::{ENDLESS, Geometry, rounded_box};
use super::layout::Wall;
use crate::units::Units;

/// The shapes that walls have had, each with the root of its tree.
#[derive(Debug, Default)]
pub(super) struct WallShapes(Vec<(Shape, u32)>);

impl WallShapes {
    /// One wall for each periodic image of each surface. Shapes that are new are added to the geometry.
    pub(super) fn place(
        &mut self,
        geometry: &mut Geometry,
        units: &Units,
        (surfaces, owners): (&Surfaces, &[u32]),
        near: DVec3,
    ) -> Vec<Wall> {
        let (mut walls, mut last) = (Vec::new(), 0);
        for (index, (surface, &group)) in surfaces.list().iter().zip(owners).enumerate() {
            // Surfaces come in much the same order each time, so the search starts where the last one ended.
            let is_alike = |&place: &usize| flat::are_alike(&self.0[place].0, surface.shape());
            last = (last..self.0.len()).chain(0..last).find(is_alike).unwrap_or_else(|| {
                self.0.push((
                    surface.shape().clone(),
                    geometry.add(surface.shape(), DVec3::ZERO, units.length).root,
                ));
                self.0.len() - 1
            });
            let (anchor, wall) = placed(surface, units, near);
            // What lies past the range of fixed point is far from every body.
            let images = flat::images(surfaces, index).iter().map(|&shift| anchor - shift);
            walls.extend(images.filter(|&point| units.holds(point)).map(|point| {
                let (high, low) = units.point(point);
                Wall { high, low, root: self.0[last].1, surface: index as u32, group, ..wall }
            }));
        }
        walls
    }
}

/// The point of the world that a surface is placed about, and all of its wall that its images share.
fn placed(surface: &Surface, units: &Units, near: DVec3) -> (DVec3, Wall) {
    let (origin, axes) = (surface.pose().position(), DMat3::from_quat(surface.pose().rotation()));
    let (point, middle, half, radius) = match surface.shape().bounds() {
        Some([low, high]) => {
            let (middle, half) = (0.5 * (low + high), 0.5 * (high - low));
            (
                origin,
                axes * middle,
                axes.abs() * half,
                surface.shape().sphere_radius().unwrap_or(half.length()),
            )
        }
        None => {
            let endless = ENDLESS * units.length;
            (near - axes.z_axis * axes.z_axis.dot(near - origin), DVec3::ZERO, DVec3::splat(endless), endless)
        }
    };
    let (middle, half) = rounded_box([middle - half, middle + half].map(|corner| corner / units.length));
    let ([travel, sweeping_turn], single) = (flat::sweep(surface), |it: DVec3| it.as_vec3().to_array());
    let wall = Wall {
        middle,
        half,
        radius: units.scalar(radius),
        x_axis: single(axes.x_axis),
        y_axis: single(axes.y_axis),
        anchor: units.vector(point - origin),
        travel: units.vector(travel),
        sweeping_turn: single(sweeping_turn),
        idle_turn: single(surface.turn() - sweeping_turn),
        sweep: exp_map(sweeping_turn).as_quat().to_array(),
        ..Wall::default()
    };
    (point, wall)
}
