//! The elements of a URDF file.

mod moments;

use std::collections::BTreeMap;

use conestep_multibody::{DMat3, DVec3};

use super::model::{Collision, Connection, Geometry, Inertial, KINDS, Kind, Link, Mimic, Model};
use super::tree;
use super::xml::{Element, Xml};
use crate::SceneError;
use crate::error::suggest;

/// Each pair of a robot's bodies may need an exclusion.
const MOST_LINKS: usize = 2000;

pub(super) fn parse(text: &str) -> Result<Model, SceneError> {
    let xml = Xml::parse(text)?;
    let robot = xml.root();
    if robot.tag() != "robot" {
        return Err(robot.error("is not <robot>, so this is not a URDF file"));
    }
    robot.expect_children(
        &["link", "joint"],
        &["material", "gazebo", "transmission", "ros2_control", "sensor", "mujoco"],
    )?;
    if let Some(link) = robot.children("link").nth(MOST_LINKS) {
        return Err(link.error(format!("is past the limit of {MOST_LINKS} links")));
    }
    let (link_places, joint_places) = (places(robot, "link")?, places(robot, "joint")?);
    let mut links: Vec<Link> = robot.children("link").map(link).collect::<Result<_, _>>()?;
    if links.is_empty() {
        return Err(robot.error("has no links"));
    }
    let joints = robot.children("joint").map(|element| joint(element, &link_places, &joint_places));
    let joints: Vec<Connection> = joints.collect::<Result<_, _>>()?;
    let (root, outwards) = tree::order(&links, &joints)?;

    let notes = xml.notes.take();
    let remarks = notes.remarks.into_values().map(|(first, others)| first.and_likewise(others));
    let remarks = remarks.chain(moments::mend(&mut links, &joints)).collect();
    Ok(Model { links, joints, joint_places, root, outwards, unused: notes.unused, remarks })
}

/// The place of each link or each joint, by its name.
fn places<'a>(robot: Element<'a>, tag: &'a str) -> Result<BTreeMap<String, usize>, SceneError> {
    let mut places = BTreeMap::new();
    for (place, element) in robot.children(tag).enumerate() {
        if places.insert(element.text("name")?, place).is_some() {
            return Err(element.error(format!("an earlier {tag} has this name")));
        }
    }
    Ok(places)
}

/// The link or the joint that the attribute of that name refers to.
fn find(element: Element<'_>, what: &str, places: &BTreeMap<String, usize>) -> Result<usize, SceneError> {
    let name = element.text(what)?;
    places.get(&name).copied().ok_or_else(|| {
        element.error(format!(
            "no {what} is named `{name}`; {}",
            suggest(&name, places.keys().map(String::as_str))
        ))
    })
}

fn link(element: Element<'_>) -> Result<Link, SceneError> {
    element.expect_children(&["inertial", "collision"], &["visual", "contact"])?;
    Ok(Link {
        name: element.text("name")?,
        line: element.line(),
        inertial: element.child("inertial")?.map(inertial).transpose()?,
        collisions: element.children("collision").map(collision).collect::<Result<_, _>>()?,
    })
}

fn inertial(element: Element<'_>) -> Result<Inertial, SceneError> {
    element.expect_children(&["origin", "mass", "inertia"], &[])?;
    let (weight, inertia) = (element.require("mass")?, element.require("inertia")?);
    let mass = weight.number("value", None)?;
    if mass < 0.0 {
        return Err(weight.error(format!("is {mass}, must be 0 or more")));
    }
    inertia.expect_attributes(&["ixx", "ixy", "ixz", "iyy", "iyz", "izz"]);
    let [xx, yy, zz] = ["ixx", "iyy", "izz"].map(|name| inertia.number(name, None));
    let [xy, xz, yz] = ["ixy", "ixz", "iyz"].map(|name| inertia.number(name, Some(0.0)));
    let (xy, xz, yz) = (xy?, xz?, yz?);
    let tensor = DMat3::from_cols_array(&[xx?, xy, xz, xy, yy?, yz, xz, yz, zz?]);
    Ok(Inertial { line: inertia.line(), mass, center: DVec3::ZERO, tensor }.placed(element.origin()?))
}

fn collision(element: Element<'_>) -> Result<Collision, SceneError> {
    const SHAPES: [&str; 5] = ["box", "cylinder", "capsule", "sphere", "mesh"];
    let holder = element.expect_children(&["origin", "geometry"], &["material"])?.require("geometry")?;
    let [shape] = holder.expect_children(&SHAPES, &[])?.elements().collect::<Vec<_>>()[..] else {
        return Err(holder.error("needs exactly one shape"));
    };
    let round = || Ok([shape.number("radius", None)?, shape.number("length", None)?]);
    let geometry = match shape.tag() {
        "box" => Geometry::Box(shape.vector("size", None)?),
        "cylinder" => round().map(Geometry::Cylinder)?,
        "capsule" => round().map(Geometry::Capsule)?,
        "sphere" => Geometry::Sphere(shape.number("radius", None)?),
        "mesh" => Geometry::Mesh {
            file: shape.expect_attributes(&["filename", "scale"]).text("filename")?,
            scale: shape.vector("scale", Some(DVec3::ONE))?,
        },
        other => {
            return Err(shape.error(format!("is not a shape that can collide; {}", suggest(other, SHAPES))));
        }
    };
    Ok(Collision { line: shape.line(), pose: element.origin()?, geometry })
}

fn joint(
    element: Element<'_>,
    links: &BTreeMap<String, usize>,
    joints: &BTreeMap<String, usize>,
) -> Result<Connection, SceneError> {
    element.expect_children(
        &["origin", "parent", "child", "axis", "limit", "dynamics", "mimic"],
        &["calibration", "safety_controller"],
    )?;
    let word = element.text("type")?;
    let Some(&(_, kind)) = KINDS.iter().find(|kind| kind.0 == word) else {
        return Err(
            element.error(format!("the type `{word}` is unknown; {}", suggest(&word, KINDS.map(|it| it.0))))
        );
    };
    let mut joint = Connection {
        name: element.text("name")?,
        line: element.line(),
        kind,
        links: [
            find(element.require("parent")?, "link", links)?,
            find(element.require("child")?, "link", links)?,
        ],
        origin: element.origin()?,
        axis: DVec3::X,
        limits: None,
        effort: None,
        velocity: None,
        damping: 0.0,
        friction: 0.0,
        mimic: None,
    };
    // Exporters give fixed joints an axis of zero, and limits that mean nothing.
    if let Some(axis) = element.child("axis")?.filter(|_| !matches!(kind, Kind::Fixed | Kind::Floating)) {
        joint.axis =
            axis.vector("xyz", None)?.try_normalize().ok_or_else(|| axis.error("has no direction"))?;
    }
    if !kind.has_one_coordinate() {
        let idle = ["limit", "dynamics", "mimic"].into_iter().flat_map(|tag| element.children(tag));
        for child in idle.filter(|_| kind != Kind::Fixed) {
            child.remark(format!("has no effect on a {word} joint"));
        }
        return Ok(joint);
    }
    match element.child("limit")? {
        Some(limit) => read_limit(limit, &mut joint)?,
        None if kind == Kind::Continuous => {}
        None => element.remark(format!("is {word} but has no <limit>, so it moves without any")),
    }
    if let Some(dynamics) = element.child("dynamics")? {
        dynamics.expect_attributes(&["damping", "friction"]);
        joint.damping = dynamics.number("damping", Some(0.0))?;
        joint.friction = dynamics.number("friction", Some(0.0))?;
    }
    if let Some(mimic) = element.child("mimic")? {
        joint.mimic = Some(Mimic {
            leader: find(mimic.expect_attributes(&["joint", "multiplier", "offset"]), "joint", joints)?,
            multiplier: mimic.number("multiplier", Some(1.0))?,
            offset: mimic.number("offset", Some(0.0))?,
        });
    }
    Ok(joint)
}

fn read_limit(limit: Element<'_>, joint: &mut Connection) -> Result<(), SceneError> {
    limit.expect_attributes(&[
        "lower",
        "upper",
        "effort",
        "velocity",
        "acceleration",
        "deceleration",
        "jerk",
    ]);
    if ["acceleration", "deceleration", "jerk"].iter().any(|name| limit.has(name)) {
        limit.note_unused("limits on acceleration and jerk");
    }
    // Exporters write 0 or -1 where no limit was given.
    let greatest = |name| {
        limit.bounds(name, Some([0.0])).map(|[most]| Some(most).filter(|it| *it > 0.0 && it.is_finite()))
    };
    (joint.effort, joint.velocity) = (greatest("effort")?, greatest("velocity")?);
    if joint.kind == Kind::Continuous {
        return Ok(());
    }
    let ([lower], [upper]) = (limit.bounds("lower", Some([0.0]))?, limit.bounds("upper", Some([0.0]))?);
    if lower > upper {
        return Err(limit.error(format!("`lower` is {lower}, which is above `upper`, {upper}")));
    } else if lower == upper {
        limit.remark("`lower` and `upper` are the same, which locks the joint".to_owned());
    }
    joint.limits = Some([lower, upper]);
    Ok(())
}
