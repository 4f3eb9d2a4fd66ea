//! `report.html`: a run on one page that needs no other file, and runs no script.

mod plot;
mod series;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use self::plot::plot;
use self::series::{Curve, Table};
use crate::error::{unreadable, unwritable, write_whole};
use crate::html::{escaped, figure, page_start};
use crate::{Recording, RenderError, Style};

const STILL_SIZE: [u32; 2] = [560, 420];
/// A script may track thousands of bodies, and write a scene of as many lines.
const MOST_TABLES: usize = 24;
/// A picture takes a whole frame into memory, for which one of several ranks may have no room.
const MOST_DRAWN_ON_RANKS: f64 = 2e6;
const TOO_LARGE: &str = "the bed is too large for one rank to draw; `conestep render` draws it";
const MOST_WARNINGS: usize = 100;
const MOST_SCENE_BYTES: usize = 100_000;

/// Writes `report.html` into the folder of a run that has ended, and returns its path. `scene` is the text of the scene's
/// file. Frames or tracks that cannot be read are left out, and the page says so among its warnings.
///
/// # Errors
/// If the folder's `summary.json` or `history.csv` cannot be read, or the page cannot be written.
pub fn write_report(folder: impl AsRef<Path>, scene: &str) -> Result<PathBuf, RenderError> {
    let (folder, path) = (folder.as_ref(), &folder.as_ref().join("summary.json"));
    let summary: Value =
        serde_json::from_slice(&fs::read(path).map_err(unreadable(path))?).map_err(unreadable(path))?;
    let history = Table::read(&folder.join("history.csv"))?;
    let mut warnings = warnings_of(&summary);
    let is_large = |curve: &Curve| curve.points().iter().any(|point| point.1 > MOST_DRAWN_ON_RANKS);
    let is_too_large = summary["ranks"].as_u64() > Some(1) && history.named(&["bodies"]).iter().any(is_large);
    let stills = if is_too_large && folder.join("frames.pvd").exists() {
        Err(TOO_LARGE.to_owned())
    } else {
        stills(folder).map_err(|it| it.to_string())
    };
    let stills = stills.unwrap_or_else(|error| {
        warnings.push(format!("This page has no pictures: {error}"));
        String::new()
    });
    let [tracks, probes] = [("track", track as fn(&str, &Table) -> String), ("probes", probe)]
        .map(|(subfolder, plots)| tables(&folder.join(subfolder), plots, &mut warnings));
    let energy = plot("Kinetic energy, J", &history.named(&["kinetic_energy"]), 1.0);
    let solver = [
        plot("Deepest overlap, % of a diameter", &history.named(&["max_overlap"]), 100.0),
        plot("Sweeps in a step", &history.named(&["iterations"]), 1.0),
        plot("Residual, on the scale of solver.tolerance", &history.named(&["residual"]), 1.0),
        plot("Contacts that carry load", &history.named(&["contacts"]), 1.0),
    ];
    let name = text(&summary["scene"]);
    let mut page = format!(
        "{}<h1>{}</h1>\n{}{}",
        page_start(&name, "'none'"),
        escaped(&name),
        list(&warnings),
        facts(&summary)
    );
    for (title, figures) in [
        ("Pictures", stills),
        ("Energy and flow", energy + &flow(&history)),
        ("Tracked bodies and joints", tracks),
        ("Probes", probes),
        ("Overlap and convergence", solver.concat()),
    ] {
        page.extend(
            (!figures.is_empty())
                .then(|| format!("<h2>{title}</h2>\n<div class=\"grid\">\n{figures}</div>\n")),
        );
    }
    page += &source(&summary, scene);
    let path = folder.join("report.html");
    write_whole(&path, |file| writeln!(file, "{page}</body>\n</html>").map_err(unwritable(&path)))?;
    Ok(path)
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn texts(value: &Value) -> impl Iterator<Item = String> {
    value.as_array().into_iter().flatten().map(text)
}

fn warnings_of(summary: &Value) -> Vec<String> {
    let (steps, planned, unconverged) =
        (&summary["steps"], &summary["planned_steps"], &summary["unconverged_steps"]);
    let ending = match summary["status"].as_str() {
        Some("completed") => None,
        Some("failed") => {
            Some(format!("The run failed after {steps} of {planned} steps: {}", text(&summary["failure"])))
        }
        _ => Some(format!("The run was interrupted after {steps} of {planned} steps.")),
    };
    let unconverged =
        (*unconverged != 0).then(|| format!("{unconverged} of {steps} steps ended unconverged."));
    ending.into_iter().chain(unconverged).chain(texts(&summary["warnings"])).collect()
}

fn list(warnings: &[String]) -> String {
    let more = warnings.len().saturating_sub(MOST_WARNINGS);
    let more = (more > 0).then(|| format!("And {more} more, which summary.json lists."));
    let items: String = warnings
        .iter()
        .take(MOST_WARNINGS)
        .chain(&more)
        .map(|it| format!("<li>{}</li>\n", escaped(it)))
        .collect();
    if items.is_empty() {
        "<p>No warnings.</p>\n".into()
    } else {
        format!("<ul class=\"warnings\">\n{items}</ul>\n")
    }
}

fn facts(summary: &Value) -> String {
    let number = |value: &Value, factor: f64| figure(value.as_f64().unwrap_or(f64::NAN) * factor, 3);
    let threads =
        format!("the CPU, {} thread{}", summary["threads"], if summary["threads"] == 1 { "" } else { "s" });
    let ranks = summary["ranks"].as_u64().filter(|&ranks| ranks > 1);
    let threads = threads + &ranks.map_or(String::new(), |ranks| format!(" on each of {ranks} ranks"));
    let mut facts = vec![
        ("Simulated", format!("{} s in {} steps", number(&summary["time"], 1.0), summary["steps"])),
        ("Took", format!("{} s", number(&summary["seconds"]["total"], 1.0))),
        ("On", summary["adapter"].as_str().map_or(threads, str::to_owned)),
        ("Bodies at the end", text(&summary["bodies"])),
        ("Contacts, mean", number(&summary["mean_contacts"], 1.0)),
        ("Sweeps a step, mean", number(&summary["mean_iterations"], 1.0)),
        ("Worst overlap", format!("{}% of a diameter", number(&summary["worst_overlap"], 100.0))),
        ("Version", format!("conestep {}", text(&summary["version"]))),
    ];
    let gap = format!("{} m", number(&summary["max_joint_gap"], 1.0));
    if summary["joints"] != 0 {
        facts.extend([("Joints", text(&summary["joints"])), ("Widest gap in a joint", gap)]);
    }
    let items =
        facts.iter().map(|(name, value)| format!("<div><dt>{name}</dt><dd>{}</dd></div>\n", escaped(value)));
    format!("<dl>\n{}</dl>\n", items.collect::<String>())
}

/// The first frame, the middle one and the last, if the run wrote any.
fn stills(folder: &Path) -> Result<String, RenderError> {
    if !folder.join("frames.pvd").exists() {
        return Ok(String::new());
    }
    let (recording, [width, height]) = (Recording::open(folder)?, STILL_SIZE);
    let (plan, last) = (recording.plan(&Style::new().with_size(width, height))?, recording.times().len() - 1);
    let mut numbers = vec![0, last / 2, last];
    numbers.dedup();
    let still = |number: usize| {
        let frame = recording.frame(number, false)?;
        let (time, address) = (figure(frame.time, 5), plan.draw(&recording.cast, &frame).to_data_url());
        Ok(format!(
            "<img alt=\"The scene at {time} s\" width=\"{width}\" height=\"{height}\" src=\"{address}\">\n"
        ))
    };
    numbers.into_iter().map(still).collect()
}

fn flow(history: &Table) -> String {
    let of_sinks = |curves: &[Curve]| -> Vec<Curve> {
        let mut curves = curves.to_vec();
        curves.retain_mut(|curve| {
            curve.name.strip_prefix("removed_").map(str::to_owned).map(|it| curve.name = it).is_some()
        });
        curves
    };
    let (removed, rates) = (of_sinks(&history.curves), of_sinks(&history.rates));
    let sinks = if let [only] = &removed[..] { only.name.as_str() } else { "each sink" };
    plot("Bodies present", &history.named(&["bodies"]), 1.0)
        + &plot(&format!("Mass taken by {sinks}, kg"), &removed, 1.0)
        + &plot(&format!("Flow into {sinks}, kg/s"), &rates, 1.0)
}

/// The plots of the CSV files in a folder, in order of name.
fn tables(folder: &Path, plots: fn(&str, &Table) -> String, warnings: &mut Vec<String>) -> String {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<PathBuf> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "csv")).collect();
    paths.sort();
    let mut figures = String::new();
    for path in paths.iter().take(MOST_TABLES) {
        match Table::read(path) {
            Ok(table) => figures += &plots(&path.file_stem().unwrap_or_default().to_string_lossy(), &table),
            Err(error) => warnings.push(format!("This page lacks a plot: {error}")),
        }
    }
    let more = paths.len().saturating_sub(MOST_TABLES);
    figures.extend((more > 0).then(|| format!("<p>{more} more have their CSV files, but no plot.</p>\n")));
    figures
}

fn track(name: &str, table: &Table) -> String {
    let forces = plot(&format!("{name}: force, N"), &table.named(&["fx", "fy", "fz"]), 1.0);
    match &table.named(&["effort"])[..] {
        [] => {
            forces
                + &plot(&format!("{name}: torque, N·m"), &table.named(&["tx", "ty", "tz"]), 1.0)
                + &plot(&format!("{name}: position, m"), &table.named(&["x", "y", "z"]), 1.0)
        }
        effort => {
            forces
                + &plot(&format!("{name}: effort, N or N·m"), effort, 1.0)
                + &plot(&format!("{name}: speed, m/s or rad/s"), &table.named(&["speed"]), 1.0)
        }
    }
}

fn probe(name: &str, table: &Table) -> String {
    plot(&format!("{name}: packing and mixing"), &table.named(&["packing", "mixing"]), 1.0)
        + &plot(&format!("{name}: stress, Pa"), &table.named(&["sxx", "syy", "szz"]), 1.0)
}

fn source(summary: &Value, scene: &str) -> String {
    let shown = &scene[..scene.floor_char_boundary(MOST_SCENE_BYTES)];
    let cut = if shown.len() < scene.len() { "\n[The rest is left out.]" } else { "" };
    let overrides: String = texts(&summary["overrides"]).map(|it| format!("--set {it}\n")).collect();
    let overrides =
        if overrides.is_empty() { overrides } else { format!("<pre>{}</pre>\n", escaped(&overrides)) };
    format!("<h2>The scene</h2>\n{overrides}<pre>{}{cut}</pre>\n", escaped(shown))
}
