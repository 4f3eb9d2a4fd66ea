//! `[[joints]]` and `[[springs]]`, of the scene or of an assembly.

use std::collections::BTreeSet;

use conestep_multibody::{DVec3, Joint, ModelError, Spring, WorldBuilder};

use super::coordinates::{self, COORDINATE, OTHERS};
use super::{Context, Roster, values};
use crate::SceneError;
use crate::document::{Field, Table};

const WORLD: &str = "world";

#[derive(Clone, Copy)]
enum Kind {
    /// Described by an anchor and an axis.
    Axial(fn(String, [&str; 2], DVec3, DVec3) -> Joint),
    Fixed,
    Spherical,
    Screw,
    Universal,
    Distance,
    Gear,
}

const TYPES: &[(&str, Kind)] = &[
    ("fixed", Kind::Fixed),
    ("spherical", Kind::Spherical),
    ("revolute", Kind::Axial(Joint::revolute)),
    ("prismatic", Kind::Axial(Joint::prismatic)),
    ("cylindrical", Kind::Axial(Joint::cylindrical)),
    ("planar", Kind::Axial(Joint::planar)),
    ("screw", Kind::Screw),
    ("universal", Kind::Universal),
    ("distance", Kind::Distance),
    ("gear", Kind::Gear),
];
/// Scripts give these for every type, so a type that has no use for one only remarks on it.
const COMMON: &[&str] = &["name", "type", "bodies", "anchor", "axis", "collides"];

impl Kind {
    /// The keys that only this type has, and those of [`COMMON`] that it has no use for.
    fn keys(self) -> [&'static [&'static str]; 2] {
        match self {
            Self::Screw => [&["pitch"], &[]],
            Self::Universal => [&["axes"], &["axis"]],
            Self::Distance => [&["anchors"], &["anchor", "axis"]],
            Self::Gear => [&["joints", "ratio", "factors"], &["bodies", "anchor", "axis", "collides"]],
            _ => [&[], &[]],
        }
    }
}

pub(super) enum Link {
    Joint(Joint),
    Spring(Spring),
}

/// The names that joints may use: an assembly's own, if they belong to one, and those of the scene so far.
pub(super) struct Scope<'s> {
    roster: &'s Roster<'s>,
    bodies: BTreeSet<&'s str>,
    joints: BTreeSet<&'s str>,
}

impl<'s> Scope<'s> {
    pub(super) fn new(roster: &'s Roster<'s>, bodies: impl IntoIterator<Item = &'s str>) -> Self {
        Self { roster, bodies: bodies.into_iter().chain([WORLD]).collect(), joints: BTreeSet::new() }
    }

    fn bodies<'a>(&self, table: &Table<'a>) -> Result<[&'a str; 2], SceneError> {
        let body = |field: Field<'a>| match field.text()? {
            name if self.bodies.contains(name)
                || self.roster.has_body(name)
                || self.roster.has_merged_link(name) =>
            {
                Ok(name)
            }
            _ => {
                let known = self.bodies.iter().copied().chain(self.roster.body_names());
                Err(self.roster.unknown(&field, "body", known))
            }
        };
        let [first, second] = table.require("bodies")?.array("names")?;
        Ok([body(first)?, body(second)?])
    }

    fn joint<'a>(&self, field: &Field<'a>) -> Result<&'a str, SceneError> {
        match field.text()? {
            name if self.joints.contains(name) || self.roster.has_joint(name) => Ok(name),
            _ => {
                let known = self.joints.iter().copied().chain(self.roster.joint_names());
                Err(self.roster.unknown(field, "joint", known))
            }
        }
    }
}

pub(super) fn read(
    root: &Table<'_>,
    roster: &mut Roster<'_>,
    builder: &mut WorldBuilder,
    context: &mut Context<'_>,
) -> Result<(), SceneError> {
    for (entry, link) in describe_all(root, Scope::new(roster, []), context)? {
        match link {
            Link::Joint(joint) => builder.add_joint(joint),
            Link::Spring(spring) => builder.add_spring(spring),
        }
        .map_err(|error| blame(&entry, &error))?;
        name_of(&entry).into_iter().for_each(|name| roster.note_joint(name));
    }
    Ok(())
}

pub(super) fn name_of<'a>(entry: &Field<'a>) -> Option<&'a str> {
    entry.get("name")?.text().ok().filter(|name| !name.is_empty())
}

/// Places an error of the engine at its key in a joint's or a spring's entry.
pub(super) fn blame(entry: &Field<'_>, error: &ModelError) -> SceneError {
    let alias = match error.key() {
        "rest" => entry.get("rest_angle"),
        "factors" => entry.get("ratio"),
        _ => None,
    };
    alias.map_or_else(|| entry.blame(error), |field| field.error(error.cause()))
}

/// The table's `joints` and `springs`, each with its entry. Gears come last, after whatever they may tie.
pub(super) fn describe_all<'a: 's, 's>(
    owner: &Table<'a>,
    mut scope: Scope<'s>,
    context: &mut Context<'_>,
) -> Result<Vec<(Field<'a>, Link)>, SceneError> {
    let (joints, springs) = (owner.entries_of("joints")?, owner.entries_of("springs")?);
    scope
        .joints
        .extend(joints.iter().chain(&springs).filter_map(|entry| -> Option<&'s str> { name_of(entry) }));
    let mut links = Vec::new();
    for entry in joints {
        let joint = joint(&entry, &scope, context)?;
        links.push((entry, Link::Joint(joint)));
    }
    for entry in springs {
        let spring = spring(&entry, &scope)?;
        links.push((entry, Link::Spring(spring)));
    }
    links.sort_by_cached_key(|(entry, _)| entry.get("joints").is_some());
    Ok(links)
}

fn joint(entry: &Field<'_>, scope: &Scope<'_>, context: &mut Context<'_>) -> Result<Joint, SceneError> {
    let shared = [COMMON, COORDINATE, OTHERS].concat();
    let of_any_type = TYPES.iter().flat_map(|(_, kind)| kind.keys()[0]).chain(&shared);
    let word = values::type_of(entry, &of_any_type.copied().collect::<Vec<_>>())?;
    let kind = word.choice(TYPES)?;
    let [own, unused] = kind.keys();
    let table = entry.table(&[&shared, own].concat())?;
    for (key, field) in unused.iter().filter_map(|key| Some((key, table.get(key)?))) {
        context.remark_once(&field, &format!("a {} joint has no use for `{key}`", word.text()?));
    }
    let name = values::name(&table)?.to_owned();
    let (bodies, vector) = (|| scope.bodies(&table), |key| table.require(key)?.vector());
    let optional_axis = || Ok(table.optional("axis", Field::vector)?.unwrap_or(DVec3::Z));
    let joint = match kind {
        Kind::Axial(make) => make(name, bodies()?, vector("anchor")?, vector("axis")?),
        Kind::Fixed => Joint::fixed(name, bodies()?, optional_axis().and(vector("anchor"))?),
        Kind::Spherical => Joint::spherical(name, bodies()?, vector("anchor")?, optional_axis()?),
        Kind::Screw => Joint::screw(
            name,
            bodies()?,
            vector("anchor")?,
            vector("axis")?,
            table.require("pitch")?.number()?,
        ),
        Kind::Universal => Joint::universal(name, bodies()?, vector("anchor")?, two(&table, "axes")?),
        Kind::Distance => Joint::distance(name, bodies()?, two(&table, "anchors")?),
        Kind::Gear => gear(name, &table, scope)?,
    };
    let joint = coordinates::apply(joint, &table, None, context)?;
    Ok(if table.optional("collides", Field::boolean)? == Some(true) { joint.colliding() } else { joint })
}

fn two(table: &Table<'_>, key: &str) -> Result<[DVec3; 2], SceneError> {
    let [first, second] = table.require(key)?.array("vectors")?;
    Ok([first.vector()?, second.vector()?])
}

fn gear(name: String, table: &Table<'_>, scope: &Scope<'_>) -> Result<Joint, SceneError> {
    let joints = table.require("joints")?.list()?;
    let joints: Vec<&str> = joints.iter().map(|field| scope.joint(field)).collect::<Result<_, _>>()?;
    let (key, field) = table.one_of(["ratio", "factors"])?;
    let factors = match key {
        "ratio" if joints.len() != 2 => {
            return Err(field.error("is for two joints; give `factors`, one for each"));
        }
        "ratio" => vec![field.number()?, -1.0],
        _ => field.list()?.iter().map(Field::number).collect::<Result<_, _>>()?,
    };
    if factors.len() != joints.len() {
        return Err(field.expected(format_args!("one number for each of the {} joints", joints.len())));
    }
    Ok(Joint::gear(name, &joints.into_iter().zip(factors).collect::<Vec<_>>()))
}

fn spring(entry: &Field<'_>, scope: &Scope<'_>) -> Result<Spring, SceneError> {
    const LINEAR: [&str; 2] = ["anchors", "rest_length"];
    const TORSION: [&str; 2] = ["axis", "rest_angle"];
    let table = entry
        .table(&[&["name", "type", "bodies", "stiffness", "damping"][..], &LINEAR, &TORSION].concat())?;
    let is_torsion = table.optional("type", |field| field.choice(&[("linear", false), ("torsion", true)]))?;
    let (bodies, stiffness) = (scope.bodies(&table)?, table.require("stiffness")?.number()?);
    let (mut spring, rest) = if is_torsion == Some(true) {
        table.forbid(&LINEAR, "is for a linear spring; a torsion spring has `axis` and `rest_angle`")?;
        (Spring::torsion(bodies, table.require("axis")?.vector()?, stiffness), "rest_angle")
    } else {
        table.forbid(&TORSION, "goes with type = \"torsion\"")?;
        (Spring::linear(bodies, two(&table, "anchors")?, stiffness), "rest_length")
    };
    if table.get("name").is_some() {
        spring = spring.named(values::name(&table)?);
    }
    if let Some(rest) = table.optional(rest, Field::number)? {
        spring = spring.with_rest(rest);
    }
    Ok(spring.with_damping(table.optional("damping", Field::number)?.unwrap_or(0.0)))
}
