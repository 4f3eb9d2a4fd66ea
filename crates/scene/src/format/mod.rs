//! The scene format: reads a document's keys into a world, one section to a module.
//!
//! The engine owns the rules of physics, such as that a radius is positive; its refusals are placed back at
//! the key that they name. What the format defines but the engine cannot simulate is refused by name.

mod bodies;
mod grains;
mod materials;
mod output;
mod probes;
mod regions;
mod settings;
mod shapes;
mod values;

use std::path::Path;

use conestep_multibody::{ModelError, Subject, World};

use crate::document::{Field, Node, Table};
use crate::scene::Plan;
use crate::schedule::Schedule;
use crate::{SceneError, memory};

/// The newest `format` that is understood.
const FORMAT: u64 = 1;

const SECTIONS: &[&str] = &[
    "format",
    "simulation",
    "solver",
    "fluid",
    "materials",
    "pairs",
    "bodies",
    "grains",
    "sinks",
    "probes",
    "loads",
    "exclusions",
    "joints",
    "springs",
    "output",
];

/// What the readers of the sections share.
struct Context<'a> {
    /// Where the scene's file paths start from.
    folder: &'a Path,
    /// Seconds to simulate.
    duration: f64,
    /// Likely mistakes. They are worded and placed like errors, but stop nothing.
    remarks: Vec<SceneError>,
}

/// Returns the world, how to run it, and remarks on likely mistakes.
pub(crate) fn read(document: &Node, folder: &Path) -> Result<(World, Plan, Vec<SceneError>), SceneError> {
    let root = Field::root(document);
    // A newer format has keys that are unknown here, so its number must be looked at before they are.
    if let Some(field) = root.get("format") {
        check_format(&field)?;
    }
    let root = root.table(SECTIONS)?;
    for (section, what) in [("joints", "a joint"), ("springs", "a spring")] {
        if let Some(entry) = root.entries_of(section)?.first() {
            return Err(entry.unsupported(what));
        }
    }

    let settings::Settings { mut builder, step, duration } = settings::read(&root)?;
    let mut context = Context { folder, duration, remarks: Vec::new() };
    let output = output::read(&root, step, &mut context)?;
    let materials = materials::read(&root, &mut builder, &mut context)?;
    let bodies = bodies::read(&root, &materials, &output.tracked, &mut builder, &mut context)?;
    for tracked in &output.tracked {
        bodies::find(&root, &tracked.field, &bodies)?;
    }
    let extras = output::read_extras(&root, &output, &bodies, &mut context)?;
    let chosen = output::read_chosen_steps(&root, step, &mut context)?;
    bodies::read_loads(&root, &bodies, &mut builder)?;
    let grains = grains::read(&root, &materials, &mut builder, &mut context)?;
    grains::read_sinks(&root, &mut builder, &context)?;
    bodies::read_exclusions(&root, &mut builder)?;

    if let Some(bytes) = memory::available() {
        builder = builder.with_memory_limit(bytes);
    }
    let world = builder.build().map_err(|error| place(&root, &error))?;
    context.remarks.extend(shapes::repairs(&root, &world));
    context.remarks.extend(materials::long_levers(&root, &world)?);
    context.remarks.extend(grains::empty_parts(&root, &world));
    let probes = probes::read(&root, &world, folder)?;
    let schedule = Schedule::new(step, duration, output.every);
    Ok((
        world,
        Plan { schedule, writes_frames: output.writes_frames, extras, chosen, bodies, grains, probes },
        context.remarks,
    ))
}

fn check_format(field: &Field<'_>) -> Result<(), SceneError> {
    match field.whole::<u64>()? {
        0 => Err(field.expected("1 or more")),
        1..=FORMAT => Ok(()),
        newer => Err(field.error(format!(
            "the scene is in format {newer}, but this version of conestep reads only format {FORMAT}"
        ))),
    }
}

/// Finds the place in the document of an error that came up when the whole world was built.
fn place(root: &Table<'_>, error: &ModelError) -> SceneError {
    let entry = |section: &str, name: &str| root.get(section)?.named(name);
    let subject = match error.subject() {
        Subject::Simulation | Subject::Solver => ["simulation", "solver"]
            .into_iter()
            .filter_map(|section| root.get(section))
            .find(|section| section.get(error.key()).is_some()),
        Subject::Fluid => root.get("fluid"),
        Subject::Material(name) => root.get("materials").and_then(|materials| materials.get(name)),
        Subject::Body(name) => entry("bodies", name),
        Subject::Grains(name) => grains::find(root, name, error.key()),
        Subject::Sink(name) => entry("sinks", name),
        _ => None,
    };
    subject.map_or_else(|| root.field().error(error.to_string()), |subject| subject.blame(error))
}
