//! `[[assemblies]]`: what all types share, which is their placing and the settings of their joints.

use std::collections::{BTreeMap, BTreeSet};

use conestep_multibody::{Assembly, DVec3, Joint, ModelError, Pose, Subject, WorldBuilder};

use super::coordinates::{self, COORDINATE, OTHERS};
use super::materials::Materials;
use super::{Context, Roster, machines, parts, robots, values};
use crate::document::{Field, Table};
use crate::error::suggest;
use crate::{AssemblyFacts, SceneError, Urdf, pattern};

const PLACE: &[&str] = &["position", "rotation", "velocity", "from"];
const SHARED: &[&str] = &["name", "type", "material", "copies", "places", "joint_settings"];
/// The most bodies and joints in all copies of all assemblies, and the most names in their exclusions.
const LIMITS: [(f64, &str); 2] = [(1e6, "bodies and joints"), (1e7, "names in exclusions")];

/// Where one copy goes.
#[derive(Clone, Copy)]
struct Place {
    pose: Pose,
    /// World frame, m/s.
    velocity: DVec3,
    /// When it arrives, s.
    from: f64,
}

pub(super) fn read(
    root: &Table<'_>,
    materials: &Materials<'_>,
    roster: &mut Roster<'_>,
    builder: &mut WorldBuilder,
    context: &mut Context<'_>,
) -> Result<Vec<AssemblyFacts>, SceneError> {
    let common_keys = [SHARED, PLACE].concat();
    let types: Vec<(&str, ())> =
        [&["parts", "urdf"], machines::TYPES].concat().into_iter().map(|it| (it, ())).collect();
    let (mut all, mut names, mut totals) = (Vec::new(), BTreeSet::new(), [0.0; 2]);
    for entry in root.entries_of("assemblies")? {
        // Which other keys are known depends on the type, whose reader checks them.
        let table = entry.table(&entry.entries()?.iter().map(|entry| entry.0).collect::<Vec<_>>())?;
        let kind = table.require("type")?;
        kind.choice(&types)?;
        let kind = kind.text()?;
        let (assembly, urdf) = match kind {
            "parts" => (parts::read(&entry, &common_keys, materials, roster, context)?, None),
            "urdf" => {
                let (urdf, robot) = robots::read(&entry, &common_keys, materials, context)?;
                (robot.into_assembly(), Some(urdf))
            }
            _ => (machines::read(kind, &entry, root, &common_keys, materials)?, None),
        };
        let name = values::name(&table)?;
        if name.is_empty() || !names.insert(name) {
            let cause = if name.is_empty() { "must not be empty" } else { "is used twice" };
            return Err(table.require("name")?.error(cause));
        }
        let assembly = with_settings(assembly, &table, |joint| urdf.as_ref()?.effort_limit(joint), context)?;
        let (bodies, joints) = (assembly.bodies().len(), assembly.joints().len());
        let places =
            places(&table, [(bodies + joints).max(1), assembly.excluded_names()], &mut totals, context)?;
        let mut mass = 0.0;
        for (number, place) in places.iter().enumerate() {
            let name = if places.len() > 1 { format!("{name}-{number}") } else { name.to_owned() };
            let copy = assembly.clone().placed(place.pose).moving(place.velocity).arriving(place.from);
            mass = roster.add_assembly(&name, copy, builder).map_err(|error| blame(&entry, &name, &error))?;
        }
        let (name, kind, copies) = (name.to_owned(), kind.to_owned(), places.len());
        all.push(AssemblyFacts {
            name,
            kind,
            copies,
            bodies,
            joints,
            mass,
            urdf: urdf.as_ref().map(Urdf::facts),
        });
    }
    Ok(all)
}

/// Applies `joint_settings` in the order written. `max_effort` gives that of a joint's motor which states none.
fn with_settings(
    assembly: Assembly,
    table: &Table<'_>,
    max_effort: impl Fn(&str) -> Option<f64>,
    context: &mut Context<'_>,
) -> Result<Assembly, SceneError> {
    let Some(settings) = table.optional("joint_settings", Field::entries)? else { return Ok(assembly) };
    let named = assembly.joints().iter().filter(|joint| !joint.name().is_empty());
    let originals: BTreeMap<&str, &Joint> = named.map(|joint| (joint.name(), joint)).collect();
    let moving: BTreeSet<&str> = assembly.moving_joints().map(Joint::name).collect();
    let mut changed: BTreeMap<String, Joint> = BTreeMap::new();
    for (wanted, field) in settings {
        let mut matching = pattern::select(wanted, &originals);
        if matching.is_empty() {
            let hint = match originals.keys().find(|name| name.starts_with(&format!("{wanted}."))) {
                Some(name) => format!("a name with dots goes in quotes, as in \"{name}\""),
                None => suggest(wanted, originals.keys().copied()),
            };
            return Err(field.error(format!("the assembly has no joint named `{wanted}`; {hint}")));
        }
        let keys = field.table(&[COORDINATE, OTHERS].concat())?;
        keys.forbid(
            &["start"],
            "cannot be set here, where it would move no body; a URDF assembly has a `start`",
        )?;
        // Damping that is meant for all hinges would otherwise loosen each gear and rod as well.
        let sets_coordinate = COORDINATE.iter().any(|key| keys.get(key).is_some());
        if sets_coordinate && matching.iter().any(|name| moving.contains(name)) {
            matching.retain(|name| moving.contains(name));
        }
        for name in matching {
            let joint = changed.remove(name).unwrap_or_else(|| originals[name].clone());
            changed.insert(name.to_owned(), coordinates::apply(joint, &keys, max_effort(name), context)?);
        }
    }
    Ok(assembly.map_joints(|joint| changed.remove(joint.name()).unwrap_or(joint)))
}

/// The place of each copy. `sizes` are one copy's figures for the [`LIMITS`], and `totals` the scene's so far.
fn places(
    table: &Table<'_>,
    sizes: [usize; 2],
    totals: &mut [f64; 2],
    context: &mut Context<'_>,
) -> Result<Vec<Place>, SceneError> {
    let own = place_within(table, Place { pose: Pose::IDENTITY, velocity: DVec3::ZERO, from: 0.0 }, context)?;
    let mut listed = vec![own];
    if let Some(field) = table.get("places") {
        let places = field.list()?.into_iter().map(|place| place_within(&place.table(PLACE)?, own, context));
        listed = places.collect::<Result<_, _>>()?;
        if listed.is_empty() {
            return Err(field.error("needs at least one place"));
        }
    }
    let (counts, spacing) = table.optional("copies", grid)?.unwrap_or(([1; 3], DVec3::ZERO));
    let copies = counts.iter().fold(listed.len() as f64, |product, &count| product * count as f64);
    for ((total, size), (limit, what)) in totals.iter_mut().zip(sizes).zip(LIMITS) {
        *total += copies * size as f64;
        if *total > limit {
            let field = table.get("copies").or(table.get("places")).unwrap_or(table.field().clone());
            return Err(field.error(format!("brings the assemblies to {total} {what}; the limit is {limit}")));
        }
    }
    let [nx, ny, nz] = counts;
    let shifted = |place: Place| {
        (0..nx * ny * nz).map(move |site| {
            let steps = DVec3::from_array([site % nx, site / nx % ny, site / (nx * ny)].map(|it| it as f64));
            Place { pose: Pose::new(place.pose.position() + steps * spacing, place.pose.rotation()), ..place }
        })
    };
    Ok(listed.into_iter().flat_map(shifted).collect())
}

/// Moves `inner` by the table's pose, and replaces its velocity and time by any that the table gives.
fn place_within(table: &Table<'_>, inner: Place, context: &mut Context<'_>) -> Result<Place, SceneError> {
    Ok(Place {
        pose: values::pose(table)? * inner.pose,
        velocity: table.optional("velocity", Field::vector)?.unwrap_or(inner.velocity),
        from: table
            .optional("from", |it| context.time(it, "the assembly never arrives"))?
            .unwrap_or(inner.from),
    })
}

/// The counts along x, y and z, and the spacings, m.
fn grid(field: &Field<'_>) -> Result<([u64; 3], DVec3), SceneError> {
    let table = field.table(&["counts", "spacing"])?;
    let (list, spacing) = (table.require("counts")?.array::<3>("whole numbers")?, table.require("spacing")?);
    let (mut counts, steps) = ([0; 3], spacing.vector()?);
    for (axis, field) in list.iter().enumerate() {
        counts[axis] = field.whole()?;
        if counts[axis] == 0 {
            return Err(field.expected("1 or more"));
        } else if counts[axis] > 1 && steps[axis] == 0.0 {
            return Err(
                spacing.error(format!("is 0 along {}, so copies would coincide", ["x", "y", "z"][axis]))
            );
        }
    }
    Ok((counts, steps))
}

/// Places an error of the engine about the copy with this name, as closely as its entry allows.
fn blame(entry: &Field<'_>, copy: &str, error: &ModelError) -> SceneError {
    let closely = || {
        let (Subject::Body(name) | Subject::Joint(name)) = error.subject() else { return None };
        let part = name.strip_prefix(copy)?.strip_prefix('.')?;
        let is_body = matches!(error.subject(), Subject::Body(_));
        let settings = entry.get("joint_settings").filter(|_| !is_body).and_then(|it| it.entries().ok());
        let mut settings = settings.into_iter().flatten().rev().filter(|it| pattern::matches(it.0, part));
        // The engine blames a joint's type for what its coordinate cannot take.
        let setting =
            settings.find_map(|(_, keys)| keys.get(error.key()).or((error.key() == "type").then_some(keys)));
        setting
            .map(|field| field.error(error.to_string()))
            .or_else(|| parts::blame(entry, is_body, part, error))
    };
    closely().unwrap_or_else(|| entry.error(error.to_string()))
}

/// Places an error that came up when the whole world was built, if it is about a part of an assembly.
pub(super) fn place(root: &Table<'_>, error: &ModelError) -> Option<SceneError> {
    let (Subject::Body(part) | Subject::Joint(part)) = error.subject() else { return None };
    let (entry, copy) = owner(root, part)?;
    Some(blame(&entry, copy, error))
}

/// The entry that a part belongs to, and the name of its copy.
pub(super) fn owner<'a, 'p>(root: &Table<'a>, part: &'p str) -> Option<(Field<'a>, &'p str)> {
    let list = root.get("assemblies")?;
    part.rmatch_indices('.').find_map(|(end, _)| {
        let copy = &part[..end];
        Some((list.named(copy).or_else(|| list.named(copy.rsplit_once('-')?.0))?, copy))
    })
}
