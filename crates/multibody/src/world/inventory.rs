//! Takes stock of how a world was built, and checks a checkpoint's bodies against that.

use std::collections::HashMap;

use conestep_collision::template::Template;
use conestep_dynamics::CheckpointError;
use conestep_dynamics::free_body::FreeBody;
use conestep_dynamics::model::joints::{Kind, ListedJoint};
use conestep_math::glam::DMat3;
use conestep_math::{DVec3, Pose};

use super::{Event, World};
use crate::checkpoint::{Aspect, Figure, Inventory};

/// A stored body fits its group if its size and its mass are within this share of the group's. The volume of a
/// compound is only estimated, and not alike by every release.
const SLACK: f64 = 0.01;

impl World {
    pub(super) fn inventory(&self) -> &Inventory {
        self.inventory.get_or_init(|| {
            let model = &self.model;
            let range =
                |axis| Figure::new(Aspect::Range, model.periodicity.range(axis).into_iter().flatten());
            Inventory {
                axes: [0, 1, 2].map(range),
                groups: self.figures_of_groups(),
                joints: model.joints.list.iter().map(figures_of_joint).collect(),
                tracked_links: model.merged_links.tracked().map(|link| link.1.to_owned()).collect(),
            }
        })
    }

    fn figures_of_groups(&self) -> Vec<Vec<Figure>> {
        let mut times = vec![[0.0, f64::INFINITY]; self.model.named_bodies];
        for (time, event) in &self.events {
            match event {
                Event::Free(body) => times[body.group as usize][0] = *time,
                Event::Wall(body) => times[body.index][0] = *time,
                Event::Departure(index) => times[*index][1] = *time,
                Event::Joint => {}
            }
        }
        // The copies of a machine share their templates, so a mesh is gone through once.
        let mut shapes: HashMap<*const Template, Figure> = HashMap::new();
        let mut groups: Vec<Vec<Figure>> = Vec::new();
        for (index, group) in self.model.groups.iter().enumerate() {
            let (template, mut figures) = (self.model.templates.of(index as u32), Vec::new());
            figures.extend(
                template.map(|it| shapes.entry(it).or_insert_with(|| Figure::of_shape(&it.shape)).clone()),
            );
            if let Some(supply) = self.supply(index) {
                figures.extend([
                    Figure::new(Aspect::Radius, supply.radii),
                    Figure::new(Aspect::Density, [group.density]),
                    Figure::new(Aspect::Count, [supply.count as f64]),
                    Figure::new(Aspect::Mass, [supply.mass]),
                    Figure::new(Aspect::FeedTime, [supply.feed_time]),
                ]);
            } else {
                figures.extend(group.ball.map(|[radius, _]| Figure::new(Aspect::Radius, [radius])));
                figures.extend([
                    Figure::new(Aspect::Mass, [group.mass]),
                    Figure::new(Aspect::Times, times[index]),
                ]);
                figures.extend(group.ball.map(|[_, moment]| Figure::new(Aspect::Inertia, [moment])));
                figures.extend(template.into_iter().flat_map(figures_of_inertia));
            }
            groups.push(figures);
        }
        for wall in self.all_walls() {
            groups[wall.index].extend(figures_of_pose(wall.pose));
            for (shape, pose) in wall.placed_parts() {
                groups[wall.index].extend([Figure::of_shape(shape)].into_iter().chain(figures_of_pose(pose)));
            }
        }
        groups
    }

    /// Refuses a stored body that its group could not have. That is all that can be told without an inventory.
    pub(super) fn check_stored(&self, body: &FreeBody) -> Result<(), CheckpointError> {
        let (group, state) = (&self.model.groups[body.group as usize], body.state(&self.model));
        let (radii, weight) = match self.supply(body.group as usize) {
            Some(supply) => (supply.radii, (Aspect::Density, state.mass / state.volume, [group.density; 2])),
            None => {
                let radius = group
                    .template
                    .as_ref()
                    .map(|template| template.radius)
                    .or(group.ball.map(|ball| ball[0]));
                ([radius.unwrap_or_default(); 2], (Aspect::Mass, state.mass, [group.mass; 2]))
            }
        };
        for (aspect, stored, own @ [least, greatest]) in [(Aspect::Radius, state.radius, radii), weight] {
            if !((1.0 - SLACK) * least..=(1.0 + SLACK) * greatest).contains(&stored) {
                let part = format!("`{}`", group.name);
                return Err(Figure::new(aspect, [stored]).refusal(&Figure::new(aspect, own), &part));
            }
        }
        Ok(())
    }
}

fn figures_of_pose(pose: Pose) -> [Figure; 2] {
    let axes = DMat3::from_quat(pose.rotation()).to_cols_array();
    [Figure::new(Aspect::Pose, pose.position().to_array()), Figure::new(Aspect::Pose, axes)]
}

fn figures_of_inertia(template: &Template) -> [Figure; 2] {
    let axes = DMat3::from_quat(template.axes);
    let tensor = axes.mul_diagonal_scale(template.gyration) * axes.transpose();
    let center = Figure::new(Aspect::Inertia, template.center.to_array()).with_scale(template.radius);
    [center, Figure::new(Aspect::Inertia, tensor.to_cols_array())]
}

/// Anchors and axes are taken in the frames of the bodies, so a machine may have been built elsewhere.
fn figures_of_joint(ListedJoint { joint, bodies, poses, geared, .. }: &ListedJoint) -> Vec<Figure> {
    let (kind, pitch) = match joint.kind {
        Kind::Fixed => (0, 0.0),
        Kind::Spherical => (1, 0.0),
        Kind::Revolute => (2, 0.0),
        Kind::Prismatic => (3, 0.0),
        Kind::Cylindrical => (4, 0.0),
        Kind::Screw(pitch) => (5, pitch),
        Kind::Planar => (6, 0.0),
        Kind::Universal => (7, 0.0),
        Kind::Distance => (8, 0.0),
        Kind::Gear(_) => (9, 0.0),
        Kind::Spring(_) => (10, 0.0),
        Kind::TorsionSpring => (11, 0.0),
    };
    let tied = bodies.iter().copied().chain(geared.iter().map(|part| Some(part.0)));
    let mut figures = vec![
        Figure::new(Aspect::Type, [f64::from(kind)]),
        Figure::new(Aspect::Type, geared.iter().map(|part| part.1).chain([pitch])),
        Figure::new(Aspect::Bodies, tied.map(|place| place.map_or(-1.0, |place| place as f64))),
        Figure::new(Aspect::Start, joint.coordinates.iter().map(|coordinate| coordinate.start)),
        Figure::new(Aspect::Times, [joint.from, joint.until.unwrap_or(f64::INFINITY)]),
    ];
    let has_anchors = !matches!(joint.kind, Kind::Gear(_) | Kind::TorsionSpring);
    let has_axes = !matches!(joint.kind, Kind::Gear(_) | Kind::Fixed | Kind::Distance | Kind::Spring(_));
    for ((pose, anchor), axis) in poses.iter().zip(joint.anchors).zip(joint.axes) {
        let mount = |vector: DVec3| Figure::new(Aspect::Mounts, vector.to_array());
        figures.extend(
            has_anchors.then(|| mount(pose.inverse_transform_point(anchor)).with_scale(anchor.length())),
        );
        figures.extend(has_axes.then(|| mount(pose.rotation().conjugate() * axis)));
    }
    figures
}
