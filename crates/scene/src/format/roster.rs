//! The named bodies and joints that have been added to the world, by which the other sections find them.

use std::collections::{BTreeMap, BTreeSet};

use conestep_multibody::{Assembly, Body, ModelError, WorldBuilder};

use super::output::Tracked;
use super::stage::Stage;
use crate::SceneError;
use crate::document::{Field, Table};
use crate::error::suggest;
use crate::scene::PlannedBody;

pub(super) struct Roster<'a> {
    grains: Option<Field<'a>>,
    tracked: BTreeSet<&'a str>,
    /// In order of id.
    bodies: Vec<PlannedBody>,
    /// Each body's place in that list.
    places: BTreeMap<String, usize>,
    /// Of joints and springs.
    joints: BTreeSet<String>,
    /// The links of robots that are no bodies of their own, each with the body that it is a part of.
    merged: BTreeMap<String, String>,
    pub(super) stage: Option<Stage<'a>>,
}

impl<'a> Roster<'a> {
    pub(super) fn new(root: &Table<'a>, tracked: &[Tracked<'a>], stage: Option<Stage<'a>>) -> Self {
        Self {
            grains: root.get("grains"),
            tracked: tracked.iter().map(|tracked| tracked.name).collect(),
            bodies: Vec::new(),
            places: BTreeMap::new(),
            joints: BTreeSet::new(),
            merged: BTreeMap::new(),
            stage,
        }
    }

    pub(super) fn add_body(&mut self, body: Body, builder: &mut WorldBuilder) -> Result<(), ModelError> {
        let (name, arrival) = (body.name().to_owned(), body.arrival());
        builder.add_body(self.prepare(body, str::to_owned))?;
        self.note_body(name, arrival, false, builder);
        Ok(())
    }

    /// Returns the mass of its free bodies, kg.
    pub(super) fn add_assembly(
        &mut self,
        name: &str,
        assembly: Assembly,
        builder: &mut WorldBuilder,
    ) -> Result<f64, ModelError> {
        let full = |part: &str| format!("{name}.{part}");
        let bodies: Vec<_> = assembly.bodies().iter().map(|it| (full(it.name()), it.arrival())).collect();
        let joints = assembly.joints().iter().filter(|joint| !joint.name().is_empty());
        self.joints.extend(joints.map(|joint| full(joint.name())));
        if let Some(stage) = &mut self.stage {
            stage.note_joined(assembly.joined_bodies().map(full));
        }
        builder.add_assembly(name, assembly.map_bodies(|body| self.prepare(body, full)))?;
        let first = self.bodies.len();
        bodies.into_iter().for_each(|(name, arrival)| self.note_body(name, arrival, true, builder));
        Ok(self.bodies[first..].iter().filter_map(|body| Some(body.first_state?.mass())).sum())
    }

    /// Gives a body what the other sections ask of it and of its merged links. `full` gives their names in the scene.
    fn prepare(&mut self, body: Body, full: impl Fn(&str) -> String) -> Body {
        let name = full(body.name());
        let mut body = body.map_merged_links(|link| {
            let own = full(link.name());
            if own == name {
                return link;
            }
            self.stage.iter_mut().for_each(|stage| stage.note_merged(&own, &name));
            let is_tracked = self.tracked.contains(&*own) && !self.has_joint(&own);
            self.merged.insert(own, name.clone());
            if is_tracked { link.tracked() } else { link }
        });
        if let Some(stage) = &mut self.stage {
            body = stage.resume(&name, body);
        }
        if self.tracked.contains(&*name) { body.tracked() } else { body }
    }

    fn note_body(&mut self, name: String, arrival: f64, is_part: bool, builder: &WorldBuilder) {
        let id = builder.body(&name).expect("the body has just been added");
        let (tracks, first_state) = (Vec::new(), builder.first_state(id));
        self.places.insert(name.clone(), self.bodies.len());
        self.bodies.push(PlannedBody { name, id, tracks, is_part, arrival, first_state });
    }

    pub(super) fn note_joint(&mut self, name: &str) {
        self.joints.insert(name.to_owned());
    }

    pub(super) fn has_merged_link(&self, name: &str) -> bool {
        self.merged.contains_key(name)
    }

    pub(super) fn merged_link_names(&self) -> impl Iterator<Item = &str> {
        self.merged.keys().map(String::as_str)
    }

    pub(super) fn has_body(&self, name: &str) -> bool {
        self.places.contains_key(name)
    }

    pub(super) fn has_joint(&self, name: &str) -> bool {
        self.joints.contains(name)
    }

    pub(super) fn body_names(&self) -> impl Iterator<Item = &str> {
        self.bodies.iter().map(|body| &*body.name)
    }

    pub(super) fn joint_names(&self) -> impl Iterator<Item = &str> {
        self.joints.iter().map(String::as_str)
    }

    /// The body that the field names.
    pub(super) fn body(&self, field: &Field<'_>) -> Result<&PlannedBody, SceneError> {
        let name = field.text()?;
        let place = self.places.get(name).ok_or_else(|| self.unknown(field, "body", self.body_names()))?;
        Ok(&self.bodies[*place])
    }

    /// The error for a field that should name `what`, one of the `known`.
    pub(super) fn unknown<'k>(
        &self,
        field: &Field<'_>,
        what: &str,
        known: impl Iterator<Item = &'k str>,
    ) -> SceneError {
        let name = field.text().unwrap_or_default();
        if self.grains.as_ref().is_some_and(|grains| grains.named(name).is_some()) {
            return field.error(format!("`{name}` is a group of grains, but a {what} is needed"));
        }
        field.error(format!("no {what} is named `{name}`; {}", self.hint(name, known)))
    }

    /// The end of a message about an unknown name.
    pub(super) fn hint<'k>(&self, name: &str, known: impl Iterator<Item = &'k str>) -> String {
        if let Some(body) = self.merged.get(name) {
            return format!("that link is fixed to `{body}`, and is a part of that body; name the body here");
        }
        let known: Vec<&str> = known.collect();
        let [whole, part] = [format!("{name}."), format!(".{name}")];
        match known.iter().find(|other| other.starts_with(&whole) || other.ends_with(&part)) {
            Some(other) => format!("a part goes by its assembly's name and its own, as in `{other}`"),
            None => suggest(name, known),
        }
    }

    pub(super) fn into_bodies(mut self) -> Vec<PlannedBody> {
        for &name in &self.tracked {
            // A body or a joint with the name of a merged link comes before it.
            let body_of_link = || self.places.get(self.merged.get(name).filter(|_| !self.has_joint(name))?);
            if let Some(&place) = self.places.get(name).or_else(body_of_link) {
                self.bodies[place].tracks.push(name.to_owned());
            }
        }
        self.bodies
    }
}
