//! `conestep check`.

use std::collections::BTreeMap;
use std::path::Path;

use crate::cluster::Launch;
use crate::multibody::DVec3;
use crate::render::{Picture, Style};
use crate::scene::{AssemblyFacts, Facts, GroupFacts, Scene};
use indicatif::DecimalBytes;

use super::arguments::CheckArguments;
use super::figures::{counted, real, rough, whole};
use super::{Failure, ranks, terminal};

/// A scene made by a script may name thousands of bodies. The totals cover those that are not listed.
const MOST_LISTED: usize = 30;

pub(super) fn check(arguments: &CheckArguments, launch: &Launch) -> Result<(), Failure> {
    ranks::with_scene(launch, &arguments.scene, None, |_| Ok(()), |scene, _, ()| describe(arguments, scene))
}

fn describe(arguments: &CheckArguments, scene: Scene) -> Result<(), Failure> {
    let facts = scene.facts();
    // A machine's many parts must not crowd the grains out of the list.
    let mut groups: Vec<&GroupFacts> = facts.groups().iter().collect();
    groups.sort_by_key(|group| group.is_part());
    let groups = groups.into_iter().map(|group| {
        let [size, radius] = [group.size(), group.radius()].map(|[least, greatest]| range(least, greatest));
        let count = count(group.present(), group.count());
        [group.name().to_owned(), count, size, radius, real(group.total_mass()), extent(group.extent())]
    });
    let notes = facts.groups().iter().filter_map(|group| Some([group.name().to_owned(), notes(group)?]));
    let surfaces =
        facts.surfaces().iter().map(|surface| [surface.name().to_owned(), extent(surface.extent())]);
    let assemblies = facts.assemblies().iter().map(|it| {
        let [copies, bodies, joints] =
            [it.copies(), it.bodies(), it.joints()].map(|count| whole(count as u64));
        [it.name().to_owned(), it.kind().to_owned(), copies, bodies, joints, real(it.mass())]
    });
    let pairs = facts.pairs().iter().map(|pair| {
        let values: Vec<_> =
            pair.coefficients().iter().map(|&(key, value)| format!("{key} {}", real(value))).collect();
        [pair.materials().join(" and "), values.join(", ")]
    });
    let mut verdict: String =
        facts.warnings().iter().map(|warning| format!("warning: {warning}\n")).collect();
    verdict += &format!(
        "{} is valid, with {}.\n",
        scene.name(),
        counted(facts.warnings().len() as u64, "warning", "warnings")
    );

    let mut sections = vec![
        totals(&scene, &facts),
        listing(["free", "count", "size (m)", "radius (m)", "mass (kg)", "extent (m)"], groups),
        listing(["grains", "notes"], notes.collect::<Vec<_>>().into_iter()),
        listing(["fixed or driven", "extent (m)"], surfaces),
        listing(["assembly", "type", "copies", "bodies each", "joints each", "mass each (kg)"], assemblies),
        listing(["materials that touch", "coefficients"], pairs),
        listing(["arriving at (s)", "bodies"], arrivals(&facts)),
    ];
    sections.extend(facts.assemblies().iter().filter_map(urdf).take(MOST_LISTED));
    sections.push(verdict);
    if let Some(path) = &arguments.picture {
        let path = path.clone().unwrap_or_else(|| format!("{}.png", scene.name()).into());
        sections.push(picture(&scene, &path, &arguments.style.style())?);
    }
    sections.retain(|section| !section.is_empty());
    terminal::print(&sections.join("\n"))
}

/// Draws the start, and says where that is.
fn picture(scene: &Scene, path: &Path, style: &Style) -> Result<String, Failure> {
    // A slip in the order of the arguments must not replace a scene.
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        return Err(Failure::BadInput(format!("--picture {}: the name must end in .png", path.display())));
    }
    let written = std::fs::write(path, Picture::of(scene.world(), style)?.to_png());
    written.map_err(|error| Failure::BadInput(format!("cannot write {}: {error}", path.display())))?;
    Ok(format!("The start is drawn in {}\n", path.display()))
}

fn totals(scene: &Scene, facts: &Facts) -> String {
    let step = scene.world().step_size();
    let sum = |of: fn(&GroupFacts) -> u64| facts.groups().iter().map(of).fold(0, u64::saturating_add);
    let frames = match facts.frame_bytes() {
        0 => String::new(),
        bytes => format!(", and as many frames, of about {} in all", DecimalBytes(bytes)),
    };
    let rows = [
        (
            "time",
            format!(
                "{} s, in {} of {} s",
                real(scene.steps() as f64 * step),
                counted(scene.steps(), "step", "steps"),
                real(step)
            ),
        ),
        ("free bodies", count(sum(GroupFacts::present), sum(GroupFacts::count))),
        ("their mass", format!("{} kg", real(facts.groups().iter().map(GroupFacts::total_mass).sum()))),
        ("joints and springs", whole(facts.joints() as u64)),
        ("extent (m)", extent(facts.extent())),
        ("overlap", format!("{}% of a diameter", rough(100.0 * facts.max_overlap()))),
        ("output", format!("{} rows{frames}", whole(facts.rows()))),
    ];
    let rows = rows.into_iter().filter(|row| facts.joints() > 0 || row.0 != "joints and springs");
    terminal::table(&rows.map(|(label, value)| [label.to_owned(), value]).collect::<Vec<_>>())
}

/// The counts of an assembly's URDF file, if it has one.
fn urdf(assembly: &AssemblyFacts) -> Option<String> {
    fn by_kind<'a>(counts: impl Iterator<Item = (&'a str, usize)>) -> String {
        let (words, counts): (Vec<_>, Vec<_>) =
            counts.map(|(kind, count)| (format!("{count} {kind}"), count)).unzip();
        if words.is_empty() {
            "0".to_owned()
        } else {
            format!("{}: {}", counts.iter().sum::<usize>(), words.join(", "))
        }
    }
    let file = assembly.urdf()?;
    let unused: Vec<String> = file.unused().map(|(what, line)| format!("{what} (line {line})")).collect();
    let rows = [
        ("URDF file of", assembly.name().to_owned()),
        ("links", format!("{}, of which {} without <inertial>", file.links(), file.links_without_inertial())),
        ("joints", by_kind(file.joints())),
        ("mimic joints", file.mimics().to_string()),
        ("total mass", format!("{} kg", real(file.mass()))),
        ("collision shapes", by_kind(file.shapes())),
        ("not used", unused.join(", ")),
    ];
    let rows =
        rows.into_iter().filter(|row| !row.1.is_empty()).map(|(label, value)| [label.to_owned(), value]);
    Some(terminal::table(&rows.collect::<Vec<_>>()))
}

/// A row for each time at which bodies arrive.
fn arrivals(facts: &Facts) -> impl ExactSizeIterator<Item = [String; 2]> {
    const MOST_NAMED: usize = 3;
    // The bits of positive numbers are in the numbers' own order.
    let mut by_time: BTreeMap<u64, Vec<&str>> = BTreeMap::new();
    for (name, time) in facts.arrivals() {
        by_time.entry(time.to_bits()).or_default().push(name);
    }
    by_time.into_iter().map(|(time, names)| {
        let listed = match names.split_at_checked(MOST_NAMED) {
            Some((first, rest @ [_, ..])) => {
                format!("{} and {} more", first.join(", "), whole(rest.len() as u64))
            }
            _ => names.join(", "),
        };
        [real(f64::from_bits(time)), listed]
    })
}

/// A table under its headings, or nothing if it has no rows.
fn listing<const N: usize>(headings: [&str; N], rows: impl ExactSizeIterator<Item = [String; N]>) -> String {
    let count = rows.len();
    let rows: Vec<_> = [headings.map(str::to_owned)].into_iter().chain(rows.take(MOST_LISTED)).collect();
    match count {
        0 => String::new(),
        1..=MOST_LISTED => terminal::table(&rows),
        _ => format!("{}and {} more\n", terminal::table(&rows), whole((count - MOST_LISTED) as u64)),
    }
}

fn count(present: u64, in_all: u64) -> String {
    if present == in_all {
        whole(present)
    } else {
        format!("{} and {} to come", whole(present), whole(in_all - present))
    }
}

fn notes(group: &GroupFacts) -> Option<String> {
    let feed = (group.feed_time() > 0.0).then(|| format!("fed over {} s", real(group.feed_time())));
    let curve =
        group.sieve_error().map(|error| format!("within {:.2}% of their curve of sizes", 100.0 * error));
    feed.into_iter().chain(curve).reduce(|feed, curve| format!("{feed}, {curve}"))
}

fn range(least: f64, greatest: f64) -> String {
    if least == greatest { real(least) } else { format!("{} to {}", real(least), real(greatest)) }
}

fn extent(corners: Option<[DVec3; 2]>) -> String {
    let Some([min, max]) = corners else { return "unbounded".to_owned() };
    format!("x {}, y {}, z {}", range(min.x, max.x), range(min.y, max.y), range(min.z, max.z))
}
