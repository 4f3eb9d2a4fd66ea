//! The text dumps of LAMMPS and LIGGGHTS: snapshots one after another, each a few `ITEM:` blocks.

use conestep_multibody::{DMat3, DVec3};

use super::cells::Cells;
use super::columns::{Columns, Entry};
use super::grains::{Atoms, Row, Share, Wanted};
use super::text::{Lines, Numbers};
use super::{ReadError, units};
use crate::document::excerpt;

/// The dump's names for the columns that are read, and a table's. Positions and sizes have several.
const NAMES: [(&str, &str); 16] = [
    ("type", "name"),
    ("vx", "vx"),
    ("vy", "vy"),
    ("vz", "vz"),
    ("omegax", "wx"),
    ("omegay", "wy"),
    ("omegaz", "wz"),
    ("quatw", "qw"),
    ("quati", "qx"),
    ("quatj", "qy"),
    ("quatk", "qz"),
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
    count: Option<usize>,
    /// The box's corner, and its edges.
    cell: Option<(DVec3, DMat3)>,
}

/// Returns the wanted snapshot, or else the last, with a remark if that was a choice.
pub(super) fn parse(mut lines: Lines<'_>, wanted: Wanted<'_>) -> Result<(Atoms, Option<String>), ReadError> {
    let most = wanted.share.most_grains();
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
            ["ITEM:", "NUMBER", "OF", "ATOMS"] => match whole(&mut lines)? {
                count if count <= most => snapshot.count = Some(count as usize),
                count => return Err(at(format!("has {count} atoms, and the limit is {most}"))),
            },
            ["ITEM:", "BOX", "BOUNDS", ref flags @ ..] => snapshot.cell = Some(cell(&mut lines, flags)?),
            ["ITEM:", "ATOMS", ref names @ ..] => {
                let count =
                    snapshot.count.take().ok_or_else(|| at("comes before the number of atoms".into()))?;
                timesteps.push(snapshot.timestep);
                is_whole = true;
                if wanted.timestep.is_some_and(|it| it != snapshot.timestep) {
                    (0..count).try_for_each(|_| lines.read(&mut line).map(drop))?;
                    continue;
                }
                let per_metre = units::of_lammps(style.as_deref(), wanted.per_metre).map_err(at)?;
                let layout = Layout::new(names, &snapshot, Wanted { per_metre: Some(per_metre), ..wanted });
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
    let rows = rows.ok_or_else(|| ReadError::new(format!("has no such `timestep` among its {range}")))?;
    let has_chosen = timesteps.len() > 1 && wanted.timestep.is_none();
    Ok((rows, has_chosen.then(|| format!("has {range}, of which the last is taken; `timestep` picks one"))))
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
}

impl Layout {
    fn new(names: &[&str], snapshot: &Snapshot, wanted: Wanted<'_>) -> Result<Self, String> {
        let has = |name: &str| names.contains(&name);
        let ending = POSITIONS
            .into_iter()
            .find(|ending| ["x", "y", "z"].iter().all(|it| has(&format!("{it}{ending}"))));
        let ending = ending.ok_or("the atoms have no columns `x`, `y` and `z`")?;
        let size = if has("radius") { "radius" } else { "diameter" };
        if !has(size) && !wanted.has_shape {
            return Err(
                "the atoms have no `radius` or `diameter`; dump one, or give the grains a `shape`".into()
            );
        }
        let renamed = names.iter().map(|&name| match name.strip_suffix(ending) {
            Some(axis @ ("x" | "y" | "z")) => axis,
            _ if name == size => size,
            _ => NAMES.iter().find(|known| known.0 == name).map_or("other", |known| known.1),
        });
        let columns = Columns::named(&renamed.collect::<Vec<_>>(), wanted)?;
        let cell = match (ending.contains('s'), snapshot.cell) {
            (true, None) => return Err("the positions are shares of a box, but there is none".into()),
            (true, Some((corner, edges))) => Some((corner / wanted.per_metre.unwrap_or(1.0), edges)),
            (false, _) => None,
        };
        Ok(Self { columns, id: names.iter().position(|&name| name == "id"), cell })
    }

    fn read(&self, lines: &mut Lines<'_>, count: usize, share: Share) -> Result<Atoms, ReadError> {
        let (mut rows, mut line, mut cells, mut numbers) =
            (Atoms::default(), String::new(), Cells::default(), Numbers::default());
        while rows.count < count as u64 {
            if !lines.read(&mut line)? || is_one(&line) {
                let cause = format!("is cut short: the snapshot has {} of its {count} atoms", rows.count);
                return Err(ReadError::at(lines.number(), cause));
            } else if line.trim().is_empty() {
                continue;
            }
            cells.split(&line, b' ');
            let at = |cause| ReadError::at(lines.number(), cause);
            let entry = self.columns.entry(&line, &cells, &mut numbers).map_err(at)?;
            let position =
                self.cell.map_or(entry.position, |(corner, edges)| corner + edges * entry.position);
            let id =
                self.id.map_or(Ok(rows.count as f64 + 1.0), |index| numbers.parse(cells.get(&line, index)));
            let name = self.columns.name(&line, &cells).map(Into::into);
            rows.add(Row { id: id.map_err(at)? as u64, name, entry: Entry { position, ..entry } }, share);
        }
        Ok(rows)
    }
}
