//! `simulation.start`: the final state of an earlier run, which this one takes up.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use conestep_multibody::{Body, Grain, ModelError, Pose, Subject, World};

use super::{Context, values};
use crate::document::{Field, Table};
use crate::error::suggest;
use crate::readers::{self, Namesakes, Share};
use crate::scene::PlannedBody;
use crate::{SceneError, results};

/// A mass may differ from the earlier run's by this share, for rounding.
const ALIKE: f64 = 1e-6;

pub(super) struct Stage<'a> {
    field: Field<'a>,
    /// The rows of `final.csv` that nothing has claimed yet, by name.
    rows: BTreeMap<String, Namesakes>,
    /// The bodies that joints or springs hold.
    joined: BTreeSet<String>,
    /// What was taken up, with its mass in the earlier run, kg.
    taken: BTreeMap<String, f64>,
    /// The bodies that have a row but start as described, and the groups of grains that have none.
    passed_over: Vec<String>,
    missing: Vec<String>,
}

impl<'a> Stage<'a> {
    /// The keys of `[simulation]` have been checked.
    pub(super) fn read(root: &Table<'a>, context: &mut Context<'_>) -> Result<Option<Self>, SceneError> {
        let Some(field) = root.require("simulation")?.get("start") else { return Ok(None) };
        let folder = values::path(&field, context.folder)?;
        let path = if folder.is_file() { folder.clone() } else { folder.join(results::FINAL) };
        let rows = readers::read_state(&path, Share::of(context.team))
            .map_err(|error| field.error(error.describe(&path)))?;
        if let Some(status) = status(&folder).filter(|status| status != "completed") {
            context
                .remarks
                .push(field.error(format!("that run did not reach its end: its status is `{status}`")));
        }
        let (taken, passed_over, missing) = Default::default();
        Ok(Some(Self { field, rows, joined: joined_bodies(root), taken, passed_over, missing }))
    }

    pub(super) fn note_joined(&mut self, bodies: impl Iterator<Item = String>) {
        self.joined.extend(bodies);
    }

    /// A joint that names a merged link holds its body.
    pub(super) fn note_merged(&mut self, link: &str, body: &str) {
        if self.joined.contains(link) {
            self.joined.insert(body.to_owned());
        }
    }

    /// Gives the body with this name its earlier state, if it has one and is free to take it.
    pub(super) fn resume(&mut self, name: &str, body: Body) -> Body {
        match self.rows.remove(name) {
            None => body,
            Some(Namesakes { only: Some(row), .. }) if body.is_free() && !self.joined.contains(name) => {
                self.taken.insert(name.to_owned(), row.mass);
                let body = body.with_pose(Pose::new(row.position, row.rotation));
                body.with_velocity(row.velocity).with_angular_velocity(row.spin)
            }
            Some(_) => {
                self.passed_over.push(name.to_owned());
                body
            }
        }
    }

    /// The grains of each part of one entry, unless the earlier run ended with none of them. A mixture is
    /// taken whole, since a part that was placed anew would fill the others' region.
    pub(super) fn grains(&mut self, names: &[&str]) -> Option<Vec<Vec<(u64, Grain)>>> {
        if !names.iter().any(|&name| self.rows.contains_key(name)) {
            self.missing.extend(names.iter().map(|&name| name.to_owned()));
            return None;
        }
        let take = |&name: &&str| {
            let rows = self.rows.remove(name).unwrap_or_default();
            self.taken.insert(name.to_owned(), rows.mass);
            rows.own
        };
        Some(names.iter().map(take).collect())
    }

    pub(super) fn has_taken(&self, name: &str) -> bool {
        self.taken.contains_key(name)
    }

    /// The refusal, if it is of grains that were taken up. The engine blames their `file`, which the scene lacks.
    pub(super) fn blame(&self, error: &ModelError) -> Option<SceneError> {
        let is_own = matches!(error.subject(), Subject::Grains(name) if self.has_taken(name));
        let advice = match error.cause().contains("is buried") {
            true => {
                ". A fixed or driven body starts as described, so give it the pose in which that run left it"
            }
            false => "",
        };
        (is_own && error.key() == "file").then(|| self.field.error(format!("{}{advice}", error.cause())))
    }

    /// Refuses results that have nothing to do with the scene, whose names are the `known` ones.
    pub(super) fn check<'k>(&self, known: impl Iterator<Item = &'k str>) -> Result<(), SceneError> {
        match self.rows.keys().next() {
            Some(name) if self.taken.is_empty() && self.passed_over.is_empty() => {
                Err(self.field.error(format!(
                    "nothing in the scene takes its state from these results, which have `{name}`; {}",
                    suggest(name, known)
                )))
            }
            _ => Ok(()),
        }
    }

    /// Remarks on all that did not carry over as it was.
    pub(super) fn remarks(self, world: &World, bodies: &[PlannedBody]) -> Vec<SceneError> {
        let mass = |group: usize| match bodies.get(group) {
            Some(body) => body.first_state.map(|state| state.mass()),
            None => world.supply(group).map(|supply| supply.mass()),
        };
        let groups = world.group_names().enumerate();
        let masses: BTreeMap<&str, f64> =
            groups.map(|(group, name)| (name, mass(group).unwrap_or(0.0))).collect();
        let mut remarks = Vec::new();
        let mut remark = |names: Vec<&String>, cause: &dyn Fn(&str) -> String| {
            remarks.extend(
                names.first().map(|name| self.field.error(cause(name)).and_likewise(names.len() - 1)),
            );
        };
        remark(self.rows.keys().collect(), &|name| {
            format!(
                "the results have `{name}`, which the scene lacks and leaves out; {}",
                suggest(name, world.group_names())
            )
        });
        remark(self.missing.iter().collect(), &|name| {
            format!("the results have no grains named `{name}`, so they are placed anew")
        });
        remark(self.passed_over.iter().collect(), &|name| {
            format!(
                "`{name}` starts as described: only a single free body without joints takes its earlier state"
            )
        });
        let empty = self.taken.iter().filter(|taken| *taken.1 == 0.0);
        remark(empty.map(|it| it.0).collect(), &|name| {
            format!("the results have the mixture but not its part `{name}`, which is left out")
        });
        let differs =
            |(name, earlier): &(&String, &f64)| (masses[name.as_str()] - **earlier).abs() > ALIKE * **earlier;
        remark(self.taken.iter().filter(differs).map(|it| it.0).collect(), &|name| {
            format!(
                "`{name}` has {:.4e} kg here, but had {:.4e} kg; its shape or material has changed",
                masses[name], self.taken[name]
            )
        });
        remarks
    }
}

fn status(folder: &Path) -> Option<String> {
    let summary: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.join(results::SUMMARY)).ok()?).ok()?;
    summary["status"].as_str().map(str::to_owned)
}

/// The bodies that the scene's joints and springs name, and those that an assembly's name outside it. Faults in
/// those entries are reported where they are read.
fn joined_bodies(root: &Table<'_>) -> BTreeSet<String> {
    fn items<'a>(owner: &Field<'a>, key: &str) -> Vec<Field<'a>> {
        owner.get(key).and_then(|list| list.list().ok()).unwrap_or_default()
    }
    fn named<'a>(owner: &Field<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
        let links = [items(owner, "joints"), items(owner, "springs")].concat();
        links.into_iter().flat_map(|link| items(&link, "bodies")).filter_map(|name| name.text().ok())
    }
    let mut joined: Vec<&str> = named(root.field()).collect();
    for assembly in items(root.field(), "assemblies") {
        let own: BTreeSet<&str> =
            items(&assembly, "bodies").iter().filter_map(|it| it.get("name")?.text().ok()).collect();
        joined.extend(named(&assembly).filter(|name| !own.contains(name)));
    }
    joined.into_iter().map(str::to_owned).collect()
}
