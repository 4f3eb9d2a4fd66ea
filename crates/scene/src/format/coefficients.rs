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
    let (mut facts, mut remarked) = (Vec::new(), BTreeSet::new());
    // By a material and a key that it gives: whether it is a wall to all that it meets, and they all leave the key out.
    let mut are_idle = BTreeMap::new();
    for meeting in meetings {
        let names = meeting.materials().map(|id| materials.name(id));
        let pair = given_pairs.get(&BTreeSet::from(names));
        for side in 0..2 {
            let (wall, held) = (names[side], names[1 - side]);
            let [Some(of_wall), Some(of_held)] = [wall, held].map(|name| entries.get(name)) else { continue };
            let gives = |entry: &Field<'_>, keys: &[&str]| keys.iter().any(|key| entry.get(key).is_some());
            let is_left_out =
                |entry, keys| !gives(entry, keys) && !pair.is_some_and(|pair| gives(pair, keys));
            let is_positive = |entry: &Field<'_>, key| {
                entry.get(key).is_some_and(|it| it.number().is_ok_and(|it| it > 0.0))
            };
            let (is_wall, mut keys) = (meeting.are_walls()[side], Vec::new());
            for (alike, &key) in
                CANCELLED.into_iter().flat_map(|alike| alike.iter().map(move |key| (alike, key)))
            {
                if is_positive(of_wall, key) {
                    *are_idle.entry((wall, key)).or_insert(true) &= is_wall && is_left_out(of_held, alike);
                }
                if is_wall
                    && is_left_out(of_wall, alike)
                    && is_positive(of_held, key)
                    && remarked.insert((wall, key))
                {
                    keys.push(format!("`{key}`"));
                }
            }
            if !keys.is_empty() {
                remarks.push(of_wall.error(format!(
                    "leaves out {}, which cancels that of `{held}` where the two touch: a pair takes the smaller value; \
                     give it here or under [[pairs]], as 0 if that is meant",
                    keys.join(", ")
                )));
            }
        }
        facts.push(PairFacts {
            materials: names.map(str::to_owned),
            coefficients: meeting.coefficients().collect(),
        });
    }
    let idle =
        are_idle.into_iter().filter(|it| it.1).filter_map(|((wall, key), _)| entries.get(wall)?.get(key));
    remarks.extend(idle.map(|field| {
        field.error(
            "has no effect, as all that this material touches leaves it out: a pair takes the smaller value",
        )
    }));
    Ok(facts)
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
