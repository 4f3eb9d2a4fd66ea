//! What the pairs of materials end up with, and remarks on coefficients that are probably not meant.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::PI;

use conestep_multibody::{Meeting, World};

use super::materials::Materials;
use crate::document::{Field, Table};
use crate::scene::PlannedBody;
use crate::{PairFacts, SceneError};

/// The keys that are 0 unless they are given. Those of one list stand in for each other.
const CANCELLED: [&[&str]; 7] = [
    &["restitution"],
    &["tangential_restitution"],
    &["rolling_friction", "rolling_coefficient"],
    &["spinning_friction"],
    &["cohesion"],
    &["work_of_adhesion"],
    &["surface_tension"],
];
/// The softest foams are stiffer, Pa.
const LOW_STRESS: f64 = 1500.0;
/// Few glues hold more, Pa.
const STRONG_BOND: f64 = 1e7;
/// Real surfaces have under 1 J/m², and coarse models of wet soil some tens.
const HIGH_ADHESION: f64 = 200.0;
/// That of molten iron, N/m.
const HIGH_TENSION: f64 = 2.0;
/// The lever would be as long as the grain is wide.
const HIGH_ROLLING: f64 = 2.0;

/// Each pair's coefficients. It remarks on each wall whose material cancels one of what it holds by leaving it out, and on
/// each that has one to no effect for the converse reason.
pub(super) fn pairs(
    root: &Table<'_>,
    materials: &Materials<'_>,
    meetings: &[Meeting],
    remarks: &mut Vec<SceneError>,
) -> Result<Vec<PairFacts>, SceneError> {
    let entries: BTreeMap<_, _> =
        root.optional("materials", Field::entries)?.unwrap_or_default().into_iter().collect();
    let mut given_pairs = BTreeMap::new();
    for entry in root.entries_of("pairs")? {
        if let Some([a, b]) = entry.get("materials").map(|names| names.array("names")).transpose()? {
            given_pairs.insert(BTreeSet::from([a.text()?, b.text()?]), entry);
        }
    }
    let (mut facts, mut sides) = (Vec::new(), Vec::new());
    for meeting in meetings {
        let names = meeting.materials().map(|id| materials.name(id));
        if let [Some(first), Some(second)] = names.map(|name| entries.get_key_value(name)) {
            let pair = given_pairs.get(&BTreeSet::from(names));
            let both = [[first, second], [second, first]].into_iter().zip(meeting.are_walls());
            sides.extend(both.map(|([(&name, entry), (&other_name, other)], is_wall)| Side {
                name,
                entry,
                is_wall,
                other_name,
                other,
                pair,
            }));
        }
        facts.push(PairFacts {
            materials: names.map(str::to_owned),
            coefficients: meeting.coefficients().collect(),
        });
    }
    remarks.extend(cancelling_walls(&sides));
    remarks.extend(idle_keys(&sides));
    Ok(facts)
}

/// One of two materials that meet.
struct Side<'a> {
    name: &'a str,
    entry: &'a Field<'a>,
    is_wall: bool,
    other_name: &'a str,
    other: &'a Field<'a>,
    /// The entry of the two under `[[pairs]]`.
    pair: Option<&'a Field<'a>>,
}

impl Side<'_> {
    /// The keys that `giver` sets above 0, each with whether both `partner` and the pair leave it out.
    fn keys_of(&self, giver: &Field<'_>, partner: &Field<'_>) -> impl Iterator<Item = (&'static str, bool)> {
        let is_positive = |key: &&&str| giver.get(key).is_some_and(|it| it.number().is_ok_and(|it| it > 0.0));
        CANCELLED.into_iter().flat_map(move |alike| {
            let gives = |entry: &Field<'_>| alike.iter().any(|key| entry.get(key).is_some());
            let is_left_out = !gives(partner) && !self.pair.is_some_and(gives);
            alike.iter().filter(is_positive).map(move |&key| (key, is_left_out))
        })
    }
}

/// A remark for each wall that leaves out keys of what it holds. It names each key of a wall once.
fn cancelling_walls(sides: &[Side<'_>]) -> impl Iterator<Item = SceneError> {
    let mut remarked = BTreeSet::new();
    sides.iter().filter(|side| side.is_wall).filter_map(move |side| {
        let keys: Vec<_> = side
            .keys_of(side.other, side.entry)
            .filter(|&(key, is_left_out)| is_left_out && remarked.insert((side.name, key)))
            .map(|(key, _)| format!("`{key}`"))
            .collect();
        (!keys.is_empty()).then(|| {
            side.entry.error(format!(
                "leaves out {}, which cancels that of `{}` where the two touch: a pair takes the smaller value; \
                 give it here or under [[pairs]], as 0 if that is meant",
                keys.join(", "),
                side.other_name
            ))
        })
    })
}

/// A remark for each key of a material that is a wall to all that it meets, where they all leave the key out.
fn idle_keys(sides: &[Side<'_>]) -> impl Iterator<Item = SceneError> {
    let mut keys = BTreeMap::new();
    for side in sides {
        for (key, is_left_out) in side.keys_of(side.entry, side.other) {
            let (_, is_idle) = keys.entry((side.name, key)).or_insert((side.entry.get(key), true));
            *is_idle &= side.is_wall && is_left_out;
        }
    }
    keys.into_values().filter_map(|(field, is_idle)| field.filter(|_| is_idle)).map(|field| {
        field.error(
            "has no effect, as all that this material touches leaves it out: a pair takes the smaller value",
        )
    })
}

/// A remark for each coefficient that is plainly in another program's units.
pub(super) fn foreign_units(
    root: &Table<'_>,
    world: &World,
    bodies: &[PlannedBody],
) -> Result<Vec<SceneError>, SceneError> {
    let supplied = (0..world.group_names().len()).filter_map(|group| Some(world.supply(group)?.radii()[1]));
    let named = bodies.iter().filter_map(|body| Some(body.first_state?.radius()));
    let radius =
        supplied.chain(named).filter(|&radius| radius > 0.0).reduce(f64::max).unwrap_or(f64::INFINITY);
    let remark = |key: &str, value: f64| {
        Some(match key {
            "youngs_modulus" | "crushing_strength" if value < LOW_STRESS => {
                "Pa is very low; is it in MPa or GPa?"
            }
            "rolling_friction" if value > radius => {
                "m is more than any free body's radius; it is a length, so give a coefficient as `rolling_coefficient`"
            }
            "spinning_friction" if value > radius => {
                "m is more than any free body's radius; it is a length, so multiply a coefficient by the radius"
            }
            "rolling_coefficient" if value > HIGH_ROLLING => "is very high; is it in per cent, or an angle?",
            "cohesion" if value > STRONG_BOND * PI * radius * radius => {
                "N is more than glue would hold on any free body; it is a force, and not a stress or an energy density"
            }
            "work_of_adhesion" if value > HIGH_ADHESION => {
                "J/m² is very high; is it in mJ/m², or an energy density?"
            }
            "surface_tension" if value > HIGH_TENSION => "N/m is more than any liquid has; is it in mN/m?",
            "bridge_volume" if value > 4.0 / 3.0 * PI * radius.powi(3) => {
                "m³ is more than any free body's volume; is it in litres or microlitres, or a share of the grain?"
            }
            _ => return None,
        })
    };
    let materials = root.optional("materials", Field::entries)?.unwrap_or_default();
    let mut remarks = Vec::new();
    for entry in materials.into_iter().map(|(_, entry)| entry).chain(root.entries_of("pairs")?) {
        for (key, field) in entry.entries()? {
            let Ok(value) = field.number() else { continue };
            remarks.extend(remark(key, value).map(|rest| field.error(format!("{value} {rest}"))));
        }
    }
    Ok(remarks)
}
