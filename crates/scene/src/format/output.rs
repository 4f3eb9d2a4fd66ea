//! `[output]`.

use super::Context;
use crate::SceneError;
use crate::document::{Field, Table};

const DEFAULT_INTERVALS: f64 = 100.0;

pub(super) struct Output<'a> {
    /// Seconds between rows.
    pub(super) every: f64,
    pub(super) writes_frames: bool,
    pub(super) tracked: Vec<Tracked<'a>>,
}

/// An entry of `track`. Whether a body has that name is not known yet.
pub(super) struct Tracked<'a> {
    pub(super) name: &'a str,
    pub(super) field: Field<'a>,
}

pub(super) fn read<'a>(
    root: &Table<'a>,
    step: f64,
    context: &mut Context<'_>,
) -> Result<Output<'a>, SceneError> {
    let mut output =
        Output { every: context.duration / DEFAULT_INTERVALS, writes_frames: true, tracked: Vec::new() };
    let Some(table) = root.get("output") else { return Ok(output) };
    let table = table.table(&["every", "frames", "track", "checkpoint_every"])?;
    if let Some(field) = table.get("checkpoint_every") {
        return Err(field.unsupported("writing checkpoints"));
    }
    if let Some(field) = table.get("every") {
        output.every = field.positive()?;
        // An interval that a script computed may miss the step by rounding alone.
        if output.every < 0.999 * step {
            context.remarks.push(field.error("is shorter than the step, so there is one row for each step"));
        }
    }
    if let Some(formats) = table.optional("frames", Field::list)? {
        formats.iter().try_for_each(|format| format.choice(&[("vtk", ())]))?;
        output.writes_frames = !formats.is_empty();
    }
    for field in table.optional("track", Field::list)?.unwrap_or_default() {
        let name = field.text()?;
        if let Some(fault) = fault_as_file_name(name) {
            return Err(field.error(format!("`{name}` cannot name a file in track/: {fault}")));
        }
        if let Some(other) =
            output.tracked.iter().find(|other| other.name.to_lowercase() == name.to_lowercase())
        {
            return Err(
                field.error(format!("`{name}` would share its file with the earlier `{}`", other.name))
            );
        }
        output.tracked.push(Tracked { name, field });
    }
    Ok(output)
}

/// Applies the rules of all common systems, so that a scene and its results can move between them.
fn fault_as_file_name(name: &str) -> Option<&'static str> {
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
