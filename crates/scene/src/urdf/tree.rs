//! The tree of a robot's links: its order, where its joints start, and the poses that follow.

use conestep_multibody::{DQuat, Pose};

use super::model::{Connection, Kind, Link, Model};
use crate::error::{Origin, suggest};
use crate::{SceneError, pattern};

/// The name of a root link that stands for the ground.
pub(super) const WORLD: &str = "world";

/// Checks that the links form one tree and that no joint mimics itself. Returns the root, and the joints from
/// it outwards.
pub(super) fn order(links: &[Link], joints: &[Connection]) -> Result<(usize, Vec<usize>), SceneError> {
    let (mut parents, mut branches) = (vec![None; links.len()], vec![Vec::new(); links.len()]);
    for (place, joint) in joints.iter().enumerate() {
        let [parent, child] = joint.links;
        let name = &links[child].name;
        if let Some(other) = parents[child].replace(&joint.name) {
            return Err(joint.error(format!(
                "`{name}` is the child of `{other}` already; URDF cannot close a loop, but a joint in the scene can"
            )));
        } else if name == WORLD {
            return Err(joint.error("`world` stands for the ground, and cannot be a child"));
        }
        branches[parent].push(place);
    }
    let mut roots = (0..links.len()).filter(|&link| parents[link].is_none());
    let root = roots.next();
    if let Some((first, second)) = root.zip(roots.next()) {
        let cause = format!("no joint leads to it, nor to `{}`; a robot has one root", links[first].name);
        return Err(links[second].error(links[second].line, cause));
    }
    let (mut outwards, mut is_reached) =
        (root.map(|root| branches[root].clone()).unwrap_or_default(), vec![false; joints.len()]);
    let mut next = 0;
    while let Some(&joint) = outwards.get(next) {
        is_reached[joint] = true;
        outwards.extend(&branches[joints[joint].links[1]]);
        next += 1;
    }
    if let Some(place) = is_reached.iter().position(|reached| !reached) {
        return Err(joints[place].error("is in a loop of links, or hangs from one"));
    }
    for joint in joints {
        if let Some(leader) =
            joint.mimic.map(|mimic| &joints[mimic.leader]).filter(|it| !it.kind.has_one_coordinate())
        {
            return Err(
                joint.error(format!("mimics `{}`, which is neither a hinge nor a slide", leader.name))
            );
        } else if leaders(joints, joint).nth(joints.len()).is_some() {
            return Err(joint.error("mimics a joint that in the end mimics itself"));
        }
    }
    Ok((root.unwrap_or_default(), outwards))
}

/// The joint, the one that it mimics, and so on.
fn leaders<'a>(joints: &'a [Connection], joint: &'a Connection) -> impl Iterator<Item = &'a Connection> {
    std::iter::successors(Some(joint), |joint| Some(&joints[joint.mimic?.leader]))
}

fn can_start(joint: &Connection) -> bool {
    joint.kind.has_one_coordinate() && joint.mimic.is_none()
}

/// The joints that a start is for. The error is a cause.
pub(super) fn started(model: &Model, wanted: &str, value: f64) -> Result<Vec<usize>, String> {
    let named = model.joints.iter().enumerate().filter(|(_, joint)| pattern::matches(wanted, &joint.name));
    let (chosen, others): (Vec<_>, Vec<_>) = named.partition(|(_, joint)| can_start(joint));
    match (&chosen[..], others.first()) {
        ([], Some((_, joint))) => {
            return Err(format!(
                "`{}` takes no start, which is for hinges and slides that mimic no other",
                joint.name
            ));
        }
        ([], None) => {
            let known = model.joints.iter().filter(|joint| can_start(joint)).map(|joint| &*joint.name);
            return Err(format!("the robot has no joint named `{wanted}`; {}", suggest(wanted, known)));
        }
        _ => {}
    }
    for (_, joint) in &chosen {
        let [lower, upper] = joint.limits.unwrap_or([f64::MIN, f64::MAX]);
        if !(lower..=upper).contains(&value) {
            return Err(format!("is {value}, but the limits of `{}` are [{lower}, {upper}]", joint.name));
        }
    }
    Ok(chosen.into_iter().map(|(place, _)| place).collect())
}

/// Each joint's angle, rad, or travel, m, at the start.
pub(super) fn starts(
    model: &Model,
    given: &[(String, f64)],
    remarks: &mut Vec<SceneError>,
) -> Result<Vec<f64>, SceneError> {
    let mut starts = vec![None; model.joints.len()];
    for (wanted, value) in given {
        let joints =
            started(model, wanted, *value).map_err(|cause| SceneError::new(Origin::Scene, "start", cause))?;
        joints.into_iter().for_each(|joint| starts[joint] = Some(*value));
    }
    let nearest = |joint: &Connection| joint.limits.map_or(0.0, |[lower, upper]| 0f64.clamp(lower, upper));
    let mut moved = model
        .joints
        .iter()
        .zip(&starts)
        .filter(|(joint, start)| start.is_none() && can_start(joint) && nearest(joint) != 0.0);
    if let Some((joint, _)) = moved.next() {
        let cause =
            format!("its limits leave out 0 and it is given no start, so it starts at {}", nearest(joint));
        remarks.push(joint.error(cause).and_likewise(moved.count()));
    }
    let start = |joint: &Connection| {
        let (mut factor, mut offset, mut last) = (1.0, 0.0, joint);
        for joint in leaders(&model.joints, joint) {
            last = joint;
            if let Some(mimic) = joint.mimic {
                (factor, offset) = (factor * mimic.multiplier, offset + factor * mimic.offset);
            }
        }
        offset + factor * starts[model.joint_places[&last.name]].unwrap_or_else(|| nearest(last))
    };
    Ok(model.joints.iter().map(start).collect())
}

/// Each link's pose in the root's frame.
pub(super) fn poses(model: &Model, starts: &[f64]) -> Vec<Pose> {
    let mut poses = vec![Pose::IDENTITY; model.links.len()];
    for &place in &model.outwards {
        let (joint, start) = (&model.joints[place], starts[place]);
        let motion = match joint.kind {
            Kind::Prismatic => Pose::new(joint.axis * start, DQuat::IDENTITY),
            _ => Pose::new(Default::default(), DQuat::from_axis_angle(joint.axis, start)),
        };
        poses[joint.links[1]] = poses[joint.links[0]] * joint.origin * motion;
    }
    poses
}
