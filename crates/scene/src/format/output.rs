//! `[output]`.

use std::collections::{BTreeMap, BTreeSet};

use super::{Context, Roster, bodies};
use crate::SceneError;
use crate::checkpoints::Pace;
use crate::document::{Field, Table};
use crate::results::{ChosenSteps, FrameExtras};
use crate::scene::JointTrack;
use crate::schedule::{Interval, Schedule, first_step_to_reach};

const DEFAULT_INTERVALS: f64 = 100.0;

pub(super) struct Output<'a> {
    /// Seconds between rows.
    every: f64,
    /// Seconds between checkpoints, if they go by simulated time.
    checkpoint_every: Option<f64>,
    has_checkpoints: bool,
    pub(super) writes_frames: bool,
    pub(super) writes_dumps: bool,
    pub(super) tracked: Vec<Tracked<'a>>,
}

/// An entry of `track`. Whether a body or a joint has that name is not known yet.
pub(super) struct Tracked<'a> {
    pub(super) name: &'a str,
    pub(super) field: Field<'a>,
}

pub(super) fn read<'a>(root: &Table<'a>, context: &mut Context<'_>) -> Result<Output<'a>, SceneError> {
    let mut output = Output {
        every: context.duration / DEFAULT_INTERVALS,
        checkpoint_every: None,
        has_checkpoints: true,
        writes_frames: true,
        writes_dumps: false,
        tracked: Vec::new(),
    };
    let Some(table) = root.get("output") else { return Ok(output) };
    let table = table.table(&[
        "every",
        "frames",
        "track",
        "solid_grains",
        "contacts",
        "pressure",
        "fclib_at",
        "convergence_at",
        "checkpoint_every",
        "checkpoints",
    ])?;
    output.checkpoint_every = table.optional("checkpoint_every", Field::positive)?;
    if table.optional("checkpoints", Field::boolean)? == Some(false) {
        output.has_checkpoints = false;
        let unused = table.get("checkpoint_every");
        context.remarks.extend(unused.map(|field| field.error("has no effect, since checkpoints are off")));
    }
    if let Some(field) = table.get("every") {
        output.every = field.positive()?;
    }
    if let Some(formats) = table.optional("frames", Field::list)? {
        let are_vtk = formats.iter().map(|format| format.choice(&[("vtk", true), ("lammps", false)]));
        let are_vtk: Vec<bool> = are_vtk.collect::<Result<_, _>>()?;
        (output.writes_frames, output.writes_dumps) = (are_vtk.contains(&true), are_vtk.contains(&false));
    }
    let mut files = BTreeMap::new();
    for field in table.optional("track", Field::list)?.unwrap_or_default() {
        let name = field.text()?;
        if let Some(fault) = fault_as_file_name(name) {
            return Err(field.error(format!("`{name}` cannot name a file in track/: {fault}")));
        }
        if let Some(other) = files.insert(name.to_lowercase(), name) {
            return Err(field.error(format!("`{name}` would share its file with the earlier `{other}`")));
        }
        output.tracked.push(Tracked { name, field });
    }
    Ok(output)
}

impl Output<'_> {
    /// When rows and checkpoints are written, with a step of this length, s.
    pub(super) fn timetable(
        &self,
        root: &Table<'_>,
        step: f64,
        context: &mut Context<'_>,
    ) -> (Schedule, Pace) {
        // An interval that a script computed may miss the step by rounding alone.
        let short = root.get("output").and_then(|it| it.get("every")).filter(|_| self.every < 0.999 * step);
        context
            .remarks
            .extend(short.map(|it| it.error("is shorter than the step, so there is one row for each step")));
        let pace = match self.checkpoint_every {
            _ if !self.has_checkpoints => Pace::Never,
            Some(every) => Pace::Every(Interval::new(step, every)),
            None => Pace::ByClock,
        };
        (Schedule::new(step, context.duration, self.every), pace)
    }
}

/// Checks that each name in `track` is a body's, a merged link's or a joint's, and returns the joints.
pub(super) fn joint_tracks(
    output: &Output<'_>,
    roster: &Roster<'_>,
    context: &mut Context<'_>,
) -> Result<Vec<JointTrack>, SceneError> {
    let files: BTreeSet<String> = output.tracked.iter().map(|it| it.name.to_lowercase()).collect();
    let mut tracks = Vec::new();
    for Tracked { name, field } in &output.tracked {
        let file = match (roster.has_body(name), roster.has_joint(name)) {
            (true, false) => continue,
            (false, false) if roster.has_merged_link(name) => continue,
            (false, true) => name.to_string(),
            (false, false) => {
                return Err(roster.unknown(
                    field,
                    "body or joint",
                    roster.body_names().chain(roster.merged_link_names()).chain(roster.joint_names()),
                ));
            }
            (true, true) => {
                let file = format!("{name}.joint");
                if files.contains(&file.to_lowercase()) {
                    return Err(
                        field.error(format!("is a body and a joint, whose file `{file}` is taken too"))
                    );
                }
                context
                    .remark_once(field, "names a body and a joint, so the joint's file ends in .joint.csv");
                file
            }
        };
        tracks.push(JointTrack { joint: name.to_string(), file });
    }
    Ok(tracks)
}

/// What the frames are to hold besides. The keys of `[output]` and of the bodies have been checked.
pub(super) fn read_extras(
    root: &Table<'_>,
    output: &Output<'_>,
    roster: &Roster<'_>,
    context: &mut Context<'_>,
) -> Result<FrameExtras, SceneError> {
    let get = |key| root.get("output")?.get(key);
    let is_on = |key| get(key).map_or(Ok(false), |field| field.boolean());
    let mut extras = FrameExtras {
        solid_grains: is_on("solid_grains")?,
        contacts: is_on("contacts")?,
        pressure: Vec::new(),
    };
    for field in get("pressure").map_or(Ok(Vec::new()), |field| field.list())? {
        let body = roster.body(&field)?;
        let meshes = bodies::wall_meshes(root, &body.name)?;
        if meshes.is_empty() {
            return Err(field.error(format!(
                "`{}` must be one of the [[bodies]], fixed or driven, with a `mesh` or a `terrain` among its \
                 shapes; `track` gives the whole force on any body",
                body.name
            )));
        }
        extras.pressure.extend(meshes.into_iter().map(|place| (body.id, place)));
    }
    if output.writes_frames {
        return Ok(extras);
    }
    let asked = [
        ("solid_grains", extras.solid_grains),
        ("contacts", extras.contacts),
        ("pressure", !extras.pressure.is_empty()),
    ];
    let unused = asked.into_iter().filter(|key| key.1).filter_map(|key| get(key.0));
    context.remarks.extend(
        unused.map(|field| field.error("has no effect, since it is part of the vtk frames, which are off")),
    );
    Ok(FrameExtras::default())
}

/// The steps that get files of their own. The keys of `[output]` and of the materials have been checked.
pub(super) fn read_chosen_steps(
    root: &Table<'_>,
    step: f64,
    context: &mut Context<'_>,
) -> Result<ChosenSteps, SceneError> {
    let mut steps = |key: &str| -> Result<BTreeSet<u64>, SceneError> {
        let Some(field) = root.get("output").and_then(|output| output.get(key)) else {
            return Ok(BTreeSet::new());
        };
        let number = |field: &Field<'_>| {
            let time = field.number()?;
            if time < 0.0 {
                return Err(field.expected("a time of 0 or more"));
            }
            let number = first_step_to_reach(time, step);
            if number > first_step_to_reach(context.duration, step) {
                context.remarks.push(field.error("is after the end, so nothing is written for it"));
            }
            Ok(number)
        };
        if field.is_list() { field.list()? } else { vec![field] }.iter().map(number).collect()
    };
    let chosen = ChosenSteps { exported: steps("fclib_at")?, recorded: steps("convergence_at")? };
    if !chosen.exported.is_empty() {
        let materials = root.get("materials").map_or(Ok(Vec::new()), |field| field.entries())?;
        for law in materials.into_iter().map(|material| material.1).chain(root.entries_of("pairs")?) {
            if let Some(field) =
                law.get("spinning_friction").filter(|field| field.number().is_ok_and(|it| it > 0.0))
            {
                return Err(field.error(
                    "an FCLIB file cannot hold spinning friction; set it to 0, or leave out output.fclib_at",
                ));
            }
        }
    }
    Ok(chosen)
}

/// Applies the rules of all common systems, so that a scene and its results can move between them.
pub(super) fn fault_as_file_name(name: &str) -> Option<&'static str> {
    const MOST_BYTES: usize = 200;
    let stem = name.split('.').next().unwrap_or_default().to_ascii_uppercase();
    let is_device = matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL")
        || matches!(stem.as_bytes(), [b'C', b'O', b'M', b'1'..=b'9'] | [b'L', b'P', b'T', b'1'..=b'9']);
    if name.contains(['/', '\\', ':', '*', '?', '"', '<', '>', '|']) {
        Some("it holds one of / \\ : * ? \" < > |")
    } else if name.starts_with('.') {
        Some("it starts with a dot")
    } else if name.len() > MOST_BYTES {
        Some("it is too long")
    } else {
        is_device.then_some("Windows keeps it for a device")
    }
}
