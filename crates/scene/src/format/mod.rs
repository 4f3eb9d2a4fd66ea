//! The scene format: reads a document's keys into a world, one section to a module.
//!
//! The engine owns the rules of physics, such as that a radius is positive; its refusals are placed back at
//! the key that they name. What the format defines but the engine cannot simulate is refused by name.

mod assemblies;
mod bodies;
mod coefficients;
mod coordinates;
mod folder;
mod grains;
mod joints;
mod machines;
mod materials;
mod output;
mod parts;
mod probes;
mod regions;
mod robots;
mod roster;
mod settings;
mod shapes;
mod stage;
mod terrain;
mod values;

use conestep_multibody::{ModelError, Subject, Team, World};

pub(crate) use self::folder::Folder;
use self::roster::Roster;
use self::stage::Stage;
use crate::document::{Field, Node, Table};
use crate::scene::Plan;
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
    "assemblies",
    "output",
];

/// What the readers of the sections share.
struct Context<'a> {
    /// Where the scene's file paths start from.
    folder: &'a Folder,
    /// Each of these ranks keeps a part of the grains that files list.
    team: &'a Team,
    /// Seconds to simulate.
    duration: f64,
    /// Likely mistakes. They are worded and placed like errors, but stop nothing.
    remarks: Vec<SceneError>,
    /// Those that a script may give cause for thousands of times: the first of each, and how many followed.
    repeated: Vec<(SceneError, usize)>,
    shapes: bodies::KnownShapes,
}

impl Context<'_> {
    /// Makes a remark, or counts it if its cause has been given before.
    fn remark_once(&mut self, field: &Field<'_>, cause: &str) {
        match self.repeated.iter_mut().find(|earlier| earlier.0.cause() == cause) {
            Some(earlier) => earlier.1 += 1,
            None => self.repeated.push((field.error(cause), 0)),
        }
    }

    /// Reads a time, s, and remarks with `cause` if the run ends before it.
    fn time(&mut self, field: &Field<'_>, cause: &str) -> Result<f64, SceneError> {
        let time = field.number()?;
        if time < 0.0 {
            return Err(field.expected("a time of 0 or more"));
        } else if time > self.duration {
            self.remark_once(field, &format!("is after the end of the run, so {cause}"));
        }
        Ok(time)
    }
}

/// The world, how to run it, and remarks on likely mistakes. Only rank 0 gets them.
type Built = Result<Option<(World, Plan, Vec<SceneError>)>, SceneError>;

/// A scene whose keys and files have been read, which each rank does by itself.
pub(crate) struct Description<'a>(Box<dyn FnOnce() -> Built + 'a>);

impl Description<'_> {
    /// Collective. Places the grains.
    pub(crate) fn build(self) -> Built {
        self.0()
    }
}

pub(crate) fn describe<'a>(
    document: &'a Node,
    folder: &'a Folder,
    team: &'a Team,
) -> Result<Description<'a>, SceneError> {
    let root = Field::root(document);
    // A newer format has keys that are unknown here, so its number must be looked at before they are.
    if let Some(field) = root.get("format") {
        check_format(&field)?;
    }
    let root = root.table(SECTIONS)?;

    let settings::Settings { mut builder, duration } = settings::read(&root)?;
    let mut context = Context {
        folder,
        team,
        duration,
        remarks: Vec::new(),
        repeated: Vec::new(),
        shapes: Default::default(),
    };
    let output = output::read(&root, &mut context)?;
    let materials = materials::read(&root, &mut builder, &mut context)?;
    let mut roster = Roster::new(&root, &output.tracked, Stage::read(&root, &mut context)?);
    bodies::read(&root, &materials, &mut roster, &mut builder, &mut context)?;
    let assemblies = assemblies::read(&root, &materials, &mut roster, &mut builder, &mut context)?;
    joints::read(&root, &mut roster, &mut builder, &mut context)?;
    let joint_tracks = output::joint_tracks(&output, &roster, &mut context)?;
    let extras = output::read_extras(&root, &output, &roster, &mut context)?;
    bodies::read_loads(&root, &roster, &mut builder)?;
    let mut stage = roster.stage.take();
    let grains = grains::read(&root, &materials, stage.as_mut(), &mut builder, &mut context)?;
    if let Some(stage) = &stage {
        stage.check(roster.body_names().chain(grains.iter().map(|group| &*group.name)))?;
    }
    grains::read_sinks(&root, &mut builder, &context)?;
    bodies::read_exclusions(&root, &roster, &grains, &mut builder)?;
    let pairs = coefficients::pairs(&root, &materials, &builder.meetings(), &mut context.remarks)?;

    if let Some(bytes) = memory::available() {
        builder = builder.with_memory_limit(bytes / team.ranks_on_host() as u64);
    }
    let bodies = roster.into_bodies();
    Ok(Description(Box::new(move || {
        let blame =
            |error| stage.as_ref().and_then(|it| it.blame(&error)).unwrap_or_else(|| place(&root, &error));
        let Some(world) = builder.build_across(team).map_err(blame)? else {
            return Ok(None);
        };
        // Only now is the step known, if it was left out.
        let step = world.step_size();
        settings::check_steps(&root, step, duration)?;
        let (schedule, checkpoints) = output.timetable(&root, step, &mut context);
        let plan = Plan {
            schedule,
            checkpoints,
            writes_frames: output.writes_frames,
            writes_dumps: output.writes_dumps,
            extras,
            chosen: output::read_chosen_steps(&root, step, &mut context)?,
            bodies,
            joint_tracks,
            assemblies,
            pairs,
            grains,
            probes: Vec::new(),
        };
        finish(&root, world, plan, stage, context).map(Some)
    })))
}

/// Reads what needs the world itself.
fn finish(
    root: &Table<'_>,
    world: World,
    mut plan: Plan,
    stage: Option<Stage<'_>>,
    mut context: Context<'_>,
) -> Result<(World, Plan, Vec<SceneError>), SceneError> {
    context.remarks.extend(context.repeated.drain(..).map(|(first, others)| first.and_likewise(others)));
    context.remarks.extend(shapes::repairs(root, &world));
    context.remarks.extend(shapes::unscaled(root, &world));
    context.remarks.extend(coefficients::foreign_units(root, &world, &plan.bodies)?);
    context.remarks.extend(grains::empty_parts(root, &world, stage.as_ref()));
    plan.probes = probes::read(root, &world, &plan.bodies, context.folder)?;
    context.remarks.splice(..0, context.folder.take_remarks());
    context.remarks.extend(stage.into_iter().flat_map(|stage| stage.remarks(&world, &plan.bodies)));
    Ok((world, plan, context.remarks))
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
            .find(|section| section.get(error.key()).is_some())
            .or_else(|| root.get("simulation").filter(|_| error.key() == "step")),
        Subject::Fluid => root.get("fluid"),
        Subject::Material(name) => root.get("materials").and_then(|materials| materials.get(name)),
        Subject::Body(name) => entry("bodies", name),
        Subject::Grains(name) => grains::find(root, name, error.key()),
        Subject::Joint(name) => entry("joints", name).or_else(|| entry("springs", name)),
        Subject::Sink(name) => entry("sinks", name),
        _ => None,
    };
    let placed = subject.map(|subject| subject.blame(error)).or_else(|| assemblies::place(root, error));
    placed.unwrap_or_else(|| root.field().error(error.to_string()))
}
