//! Makes an assembly of a robot's links and joints.
//!
//! Each part is first tried on a world of its own, so that the engine's refusal can be given its line.

use std::path::Path;

use conestep_multibody::{Assembly, Coordinate, Joint, Material, ModelError, Motor, WorldBuilder};

use super::clusters::{self, Cluster};
use super::geometry::Shapes;
use super::model::{Connection, Kind, Model};
use super::tree::{self, WORLD};
use super::{Robot, UrdfOptions};
use crate::SceneError;

pub(super) fn assemble(model: &Model, path: &Path, options: &UrdfOptions) -> Result<Robot, SceneError> {
    let mut remarks = model.remarks.clone();
    let starts = tree::starts(model, &options.starts, &mut remarks)?;
    let poses = tree::poses(model, &starts);
    let is_fixed = options.is_fixed || model.links[model.root].name == WORLD;
    let mut shapes = Shapes::new(path, &options.packages);
    let (clusters, cluster_of) = clusters::gather(model, &poses, is_fixed, &mut shapes, &mut remarks)?;

    let mut trial = WorldBuilder::new(1.0);
    let any_material =
        trial.add_material(Material::new("any", 1000.0, 0.0)).expect("its numbers are in range");
    let mut assembly = Assembly::new();
    for cluster in clusters.iter().filter(|cluster| cluster.is_body()) {
        trial.add_body(cluster.body(any_material)).map_err(|error| cluster.blame(&error))?;
        assembly = assembly.with_body(cluster.body(options.material));
    }
    let name_of = |link: usize| {
        Some(&clusters[cluster_of[link]]).filter(|it| it.is_body()).map_or(WORLD, Cluster::name)
    };
    let hinges = model.joints.iter().enumerate().filter_map(|(place, joint)| {
        let (bodies, pose) = (joint.links.map(name_of), poses[joint.links[1]]);
        let (name, anchor, axis) = (joint.name.as_str(), pose.position(), pose.rotation() * joint.axis);
        let made = match joint.kind {
            Kind::Fixed | Kind::Floating => return None,
            Kind::Planar => return Some((joint, Joint::planar(name, bodies, anchor, axis))),
            Kind::Revolute | Kind::Continuous => Joint::revolute(name, bodies, anchor, axis),
            Kind::Prismatic => Joint::prismatic(name, bodies, anchor, axis),
        };
        let made = joint.velocity.into_iter().fold(made, Joint::with_max_speed);
        Some((joint, made.with_coordinate(coordinate(joint, starts[place], options.holds))))
    });
    let gears = model.joints.iter().filter_map(|joint| {
        let mimic = joint.mimic.filter(|mimic| mimic.multiplier != 0.0)?;
        let factors = [(model.joints[mimic.leader].name.as_str(), mimic.multiplier), (&joint.name, -1.0)];
        Some((joint, Joint::gear(format!("{}.mimic", joint.name), &factors)))
    });
    for (joint, made) in hinges.chain(gears) {
        let blame = |error: ModelError| joint.error(format!("{}: {}", error.key(), error.cause()));
        trial.add_joint(made.clone()).map_err(blame)?;
        assembly = assembly.with_joint(made);
    }
    remarks.extend(model.joints.iter().filter_map(|joint| outrun_limits(model, joint)));
    let mut strong =
        model.joints.iter().filter(|joint| options.holds && is_held(joint) && joint.effort.is_none());
    if let Some(joint) = strong.next() {
        remarks.push(
            joint.error("has no effort limit, so it is held with any effort").and_likewise(strong.count()),
        );
    }
    assembly = exclude(assembly, &clusters, options);
    if options.collides_with_itself {
        assembly = exclude_overlaps(assembly, &clusters, &mut remarks);
    }
    remarks.sort_by_key(SceneError::line);

    let names = model.links.iter().enumerate().map(|(place, link)| [&link.name, name_of(place)]);
    let merged =
        names.filter(|[link, body]| link != body && *body != WORLD).map(|names| names.map(str::to_owned));
    Ok(Robot { merged: merged.collect(), assembly, remarks, mesh_files: shapes.files })
}

fn is_held(joint: &Connection) -> bool {
    joint.kind.has_one_coordinate() && joint.mimic.is_none()
}

fn coordinate(joint: &Connection, start: f64, holds: bool) -> Coordinate {
    let mut coordinate = Coordinate::new().starting_at(start).with_damping(joint.damping);
    if joint.friction != 0.0 {
        coordinate = coordinate.with_friction(joint.friction);
    }
    // A joint that mimics goes where its leader takes it. Its own limits are often careless, and would jam both.
    let limits = joint.mimic.map_or(joint.limits, |mimic| (mimic.multiplier == 0.0).then_some([start; 2]));
    if let Some([lower, upper]) = limits {
        coordinate = coordinate.with_limits(lower, upper);
    }
    if holds && is_held(joint) {
        let motor = joint.effort.into_iter().fold(Motor::position(start), Motor::with_max_effort);
        coordinate = coordinate.with_motor(motor);
    }
    coordinate
}

/// A remark if the joint's leader can take it past its own limits.
fn outrun_limits(model: &Model, joint: &Connection) -> Option<SceneError> {
    /// As a share of the joint's range, for figures that were rounded.
    const SLACK: f64 = 0.01;
    let (mimic, [lower, upper]) = (joint.mimic.filter(|mimic| mimic.multiplier != 0.0)?, joint.limits?);
    let leader = &model.joints[mimic.leader];
    let ends = leader.limits.unwrap_or([f64::MIN, f64::MAX]).map(|end| end * mimic.multiplier + mimic.offset);
    let slack = SLACK * (upper - lower);
    let is_outrun = ends.iter().any(|end| !(lower - slack..=upper + slack).contains(end));
    is_outrun.then(|| {
        joint.error(format!("follows `{}` even where that takes it past its own limits", leader.name))
    })
}

fn exclude(assembly: Assembly, clusters: &[Cluster<'_>], options: &UrdfOptions) -> Assembly {
    let tangible = clusters.iter().filter(|cluster| cluster.is_tangible());
    if !options.collides_with_itself {
        return assembly.with_exclusion(tangible.map(Cluster::name));
    }
    // Two links with only shapeless ones between them meet at one joint of several axes, and overlap there.
    let neighbours = tangible.filter_map(|cluster| {
        let inwards = std::iter::successors(cluster.parent, |&place| clusters[place].parent);
        let (between, place) = inwards.enumerate().find(|&(_, place)| clusters[place].is_tangible())?;
        (between > 0).then(|| [cluster.name(), clusters[place].name()])
    });
    neighbours.fold(assembly, Assembly::with_exclusion)
}

/// Lets the links that overlap at the start pass through each other. Their joints would fight the contacts that part them.
fn exclude_overlaps(assembly: Assembly, clusters: &[Cluster<'_>], remarks: &mut Vec<SceneError>) -> Assembly {
    const MOST_NAMED: usize = 50;
    let pairs: Vec<[String; 2]> =
        assembly.overlapping_bodies().into_iter().map(|pair| pair.map(str::to_owned)).collect();
    let Some(first) = pairs.first().and_then(|[name, _]| clusters.iter().find(|it| it.name() == name)) else {
        return assembly;
    };
    let named: Vec<String> = pairs.iter().take(MOST_NAMED).map(|[a, b]| format!("`{a}` and `{b}`")).collect();
    let cause = format!(
        "these links overlap at the start, so they never collide with each other: {}",
        named.join(", ")
    );
    remarks.push(first.error(cause).and_likewise(pairs.len() - named.len()));
    pairs.into_iter().fold(assembly, Assembly::with_exclusion)
}
