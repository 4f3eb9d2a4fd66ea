//! The text dumps of LAMMPS and LIGGGHTS: snapshots one after another, each a few `ITEM:` blocks.

use conestep_multibody::{DMat3, DVec3};

use super::columns::{Columns, Entry};
use super::grains::{Atoms, Row, Share, Wanted};
use super::headings::Headings;
use super::numbers::Numbers;
use super::text::Lines;
use super::{ReadError, units};
use crate::document::excerpt;

/// The dump's names for columns that are read, and a table's.
const NAMES: [(&str, &str); 6] = [
    ("type", "name"),
    ("quat1", "qw"),
    ("quat2", "qx"),
    ("quat3", "qy"),
    ("quat4", "qz"),
    ("id_multisphere", "clumpid"),
];
/// What may follow `x`, `y` and `z`, best first: unwrapped, and as shares of the box.
const POSITIONS: [&str; 4] = ["", "u", "s", "su"];

pub(super) fn is_one(start: &str) -> bool {
    start.trim_start().starts_with("ITEM:")
}

/// What is known of the snapshot that is being read.
#[derive(Default)]
struct Snapshot {
    timestep: u64,
    count: Option<u64>,
    /// The box's corner, and its edges.
    cell: Option<(DVec3, DMat3)>,
}

/// Returns the wanted snapshot, or else the last.
pub(super) fn parse(mut lines: Lines<'_>, wanted: Wanted<'_>) -> Result<Atoms, ReadError> {
    let (mut line, mut snapshot, mut style) = (String::new(), Snapshot::default(), None);
    let (mut timesteps, mut rows, mut is_whole) = (Vec::new(), None, true);
    while lines.read(&mut line)? {
        let (item, number) = (line.trim().to_owned(), lines.number());
        let at = |cause: String| ReadError::at(number, cause);
        let words: Vec<&str> = item.split_whitespace().collect();
        is_whole &= words.is_empty();
        match words[..] {
            [] => {}
            ["ITEM:", "UNITS"] => style = Some(next(&mut lines)?.trim().to_owned()),
            ["ITEM:", "TIME"] => drop(next(&mut lines)?),
            ["ITEM:", "TIMESTEP"] => {
                snapshot = Snapshot { timestep: whole(&mut lines)?, ..Snapshot::default() }
            }
            ["ITEM:", "NUMBER", "OF", "ATOMS"] => snapshot.count = Some(whole(&mut lines)?),
            ["ITEM:", "BOX", "BOUNDS", ref flags @ ..] => snapshot.cell = Some(cell(&mut lines, flags)?),
            ["ITEM:", "ATOMS", ref names @ ..] => {
                let count =
                    snapshot.count.take().ok_or_else(|| at("comes before the number of atoms".into()))?;
                timesteps.push(snapshot.timestep);
                is_whole = true;
                if wanted.timestep.is_some_and(|it| it != snapshot.timestep) {
                    let mut left = count;
                    while left > 0 && lines.read(&mut line)? {
                        left -= 1;
                    }
                    continue;
                }
                wanted.share.check(count).map_err(at)?;
                drop(rows.take());
                let layout = Layout::new(names, &snapshot, style.as_deref(), wanted);
                let read = layout.map_err(at).and_then(|layout| layout.read(&mut lines, count, wanted.share));
                rows = Some(read.map_err(|error| error.with_hint(&timesteps))?);
                if wanted.timestep.is_some() {
                    break;
                }
            }
            ["ITEM:", ..] => return Err(at(format!("`{}` is not part of a dump of atoms", excerpt(&item)))),
            _ => return Err(at("the snapshot has more rows than its number of atoms".into())),
        }
    }
    let (Some(first), Some(last), true) = (timesteps.first(), timesteps.last(), is_whole) else {
        timesteps.push(snapshot.timestep);
        return Err(ReadError::at(lines.number(), "is cut short before its atoms").with_hint(&timesteps));
    };
    let range = format!("{} snapshots, from timestep {first} to {last}", timesteps.len());
    let mut atoms: Atoms =
        rows.ok_or_else(|| ReadError::new(format!("has no such `timestep` among its {range}")))?;
    let has_chosen = timesteps.len() > 1 && wanted.timestep.is_none();
    let choice = has_chosen.then(|| format!("has {range}, of which the last is taken; `timestep` picks one"));
    atoms.remarks.splice(..0, choice);
    Ok(Atoms { assumes_si: style.is_none() && wanted.format.per_metre.is_none(), ..atoms })
}

impl ReadError {
    /// A run that is killed leaves its last snapshot unfinished.
    fn with_hint(mut self, timesteps: &[u64]) -> Self {
        if let [.., earlier, _] = timesteps {
            self.cause += &format!("; timestep = {earlier} takes the snapshot before");
        }
        self
    }
}

fn next(lines: &mut Lines<'_>) -> Result<String, ReadError> {
    let mut line = String::new();
    while lines.read(&mut line)? {
        if !line.trim().is_empty() {
            return Ok(line);
        }
    }
    Err(ReadError::at(lines.number(), "is cut short"))
}

fn whole(lines: &mut Lines<'_>) -> Result<u64, ReadError> {
    let line = next(lines)?;
    line.trim()
        .parse()
        .map_err(|_| ReadError::at(lines.number(), format!("`{}` is not a count", excerpt(&line))))
}

/// A leaning box is given by its bounds and its three tilts, or with `abc` by its edges and its corner.
fn cell(lines: &mut Lines<'_>, flags: &[&str]) -> Result<(DVec3, DMat3), ReadError> {
    let mut rows = [[0.0; 4]; 3];
    for row in &mut rows {
        for (number, word) in row.iter_mut().zip(next(lines)?.split_whitespace()) {
            *number = Numbers::default().parse(word).map_err(|cause| ReadError::at(lines.number(), cause))?;
        }
    }
    if flags.contains(&"abc") {
        let [a, b, c] = rows.map(|row| DVec3::from_slice(&row));
        return Ok((DVec3::from_array(rows.map(|row| row[3])), DMat3::from_cols(a, b, c)));
    }
    let [[x_low, x_high, xy, _], [y_low, y_high, xz, _], [z_low, z_high, yz, _]] = rows;
    let low = DVec3::new(x_low - xy.min(0.0) - xz.min(0.0), y_low - yz.min(0.0), z_low);
    let size = DVec3::new(x_high - xy.max(0.0) - xz.max(0.0), y_high - yz.max(0.0), z_high) - low;
    Ok((low, DMat3::from_cols(size.x * DVec3::X, DVec3::new(xy, size.y, 0.0), DVec3::new(xz, yz, size.z))))
}

/// What the columns of one snapshot mean.
struct Layout {
    columns: Columns,
    id: Option<usize>,
    /// If positions are shares of the box: its corner, m, and its edges in the file's unit.
    cell: Option<(DVec3, DMat3)>,
    /// The density, kg/m³, of a ball of 1 m radius and the file's unit of mass, if that is known.
    per_mass: Option<f64>,
}

impl Layout {
    fn new(
        names: &[&str],
        snapshot: &Snapshot,
        style: Option<&str>,
        wanted: Wanted<'_>,
    ) -> Result<Self, String> {
        let given: Option<Vec<&str>> =
            wanted.format.columns.as_ref().map(|it| it.iter().map(String::as_str).collect());
        let names = given.as_deref().unwrap_or(names);
        let per_metre = units::of_lammps(style, wanted.format.per_metre)?;
        let has = |name: &str| names.contains(&name);
        let ending = POSITIONS
            .into_iter()
            .find(|ending| ["x", "y", "z"].iter().all(|it| has(&format!("{it}{ending}"))));
        let ending = ending.ok_or("the atoms have no columns `x`, `y` and `z`")?;
        let renamed = names.iter().map(|&name| match name.strip_suffix(ending) {
            Some(axis @ ("x" | "y" | "z")) => axis,
            _ if name == "diameter" && has("radius") => "",
            _ => NAMES.iter().find(|known| known.0 == name).map_or(name, |known| known.1),
        });
        let mut headings = Headings::new(renamed, Some(per_metre));
        // A variable or a compute, such as `v_x`, means whatever its script says.
        headings.pass_over(|name| given.is_none() && name.get(1..2) == Some("_"));
        let columns =
            Columns::new(headings, Wanted { masses: !wanted.has_shape, ..wanted }).map_err(|cause| {
                format!("{cause}; `columns` gives them other names, and a `shape` needs no size")
            })?;
        let cell = match (ending.contains('s'), snapshot.cell) {
            (true, None) => return Err("the positions are shares of a box, but there is none".into()),
            (is_scaled, cell) => {
                cell.filter(|_| is_scaled).map(|(corner, edges)| (corner / per_metre, edges))
            }
        };
        let per_mass =
            units::per_lammps_density(style, per_metre).filter(|_| has("mass") && !wanted.has_shape);
        let per_mass = per_mass.map(|it| it / (4.0 / 3.0 * std::f64::consts::PI * per_metre.powi(3)));
        Ok(Self { columns, id: names.iter().position(|&name| name == "id"), cell, per_mass })
    }

    fn read(self, lines: &mut Lines<'_>, count: u64, share: Share) -> Result<Atoms, ReadError> {
        let (mut atoms, mut line, mut numbers) = (Atoms::default(), String::new(), Numbers::default());
        while atoms.count < count {
            if !lines.read(&mut line)? || is_one(&line) {
                let cause = format!("is cut short: the snapshot has {} of its {count} atoms", atoms.count);
                return Err(ReadError::at(lines.number(), cause));
            }
            let (cells, at): (Vec<&str>, _) =
                (line.split_ascii_whitespace().collect(), |cause| ReadError::at(lines.number(), cause));
            if cells.is_empty() {
                continue;
            } else if !lines.has_ending() && !line.ends_with(' ') {
                return Err(at("may be cut short in its last number, as the line has no ending".into()));
            }
            let entry = self.columns.entry(&cells, &mut numbers).map_err(at)?;
            let position =
                self.cell.map_or(entry.position, |(corner, edges)| corner + edges * entry.position);
            if let Some((per_mass, radius)) = self.per_mass.zip(entry.radius) {
                atoms.add_density(per_mass * entry.mass / radius.powi(3));
            }
            let id = self
                .id
                .map_or(Ok(atoms.count as f64 + 1.0), |index| numbers.parse(cells.get(index).unwrap_or(&"")));
            let name = self.columns.name(&cells).map(Into::into);
            atoms.add(Row { id: id.map_err(at)? as u64, name, entry: Entry { position, ..entry } }, share);
        }
        atoms.remarks.extend(self.columns.passed_over);
        // Real dumps of LIGGGHTS have such twins, and nothing here goes by the id.
        let twins = atoms.sort_by_id().map(|cause| format!("{cause}; both are taken"));
        atoms.remarks.extend(twins);
        Ok(atoms)
    }
}
