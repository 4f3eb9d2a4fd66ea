//! The data files of LAMMPS and LIGGGHTS, in the atom styles for spheres.

use conestep_multibody::{DQuat, DVec3};

use super::columns::Entry;
use super::grains::{Atoms, Row, Share, Wanted};
use super::numbers::Numbers;
use super::text::Lines;
use super::{ReadError, units};
use crate::document::excerpt;

/// Of the sections that are passed over.
const MOST_NAMED: usize = 10;

/// Whether a line among the first gives the number of atoms, and another the box.
pub(super) fn is_one(start: &str) -> bool {
    let has = |word: &str| start.lines().any(|line| words(line).last() == Some(word));
    has("atoms") && (has("xhi") || has("avec"))
}

fn words(line: &str) -> std::str::SplitWhitespace<'_> {
    line.split('#').next().unwrap_or_default().split_whitespace()
}

#[derive(Default)]
struct Data {
    /// In the file's units until the end.
    atoms: Atoms,
    /// The first sections that say something of the atoms which is not read.
    passed_over: Vec<String>,
    count: Option<u64>,
    /// This rank's, and the number of all.
    motions: Vec<(u64, [DVec3; 2])>,
    velocities: u64,
    share: Share,
    numbers: Numbers,
}

#[derive(Clone, Copy)]
enum Section {
    Header,
    /// With the number of columns before the type.
    Atoms(usize),
    Velocities,
    Other,
}

pub(super) fn parse(mut lines: Lines<'_>, wanted: Wanted<'_>) -> Result<Atoms, ReadError> {
    if wanted.format.columns.is_some() {
        return Err(ReadError::new("is a data file of LAMMPS, whose style fixes its `columns`"));
    }
    let (mut data, mut line, mut section) =
        (Data { share: wanted.share, ..Data::default() }, String::new(), Section::Header);
    // The first line is a title, in which LAMMPS names its units.
    lines.read(&mut line)?;
    let style =
        line.split_once("units =").and_then(|(_, rest)| rest.split([' ', ',']).find(|it| !it.is_empty()));
    let per_metre =
        units::of_lammps(style, wanted.format.per_metre).map_err(|cause| ReadError::at(1, cause))?;
    let density_factor = units::per_lammps_density(style, per_metre);
    data.atoms.assumes_si = style.is_none() && wanted.format.per_metre.is_none();
    // People leave out the last line's ending, but LAMMPS does not.
    let is_by_lammps = line.contains("via write_data");
    while lines.read(&mut line)? {
        if is_by_lammps && !lines.has_ending() {
            return Err(ReadError::at(lines.number(), "is cut short in its last number"));
        }
        data.take(&line, &mut section).map_err(|cause| ReadError::at(lines.number(), cause))?;
    }
    let (count, found) = (data.count.unwrap_or(0), data.atoms.count);
    if found != count {
        return Err(ReadError::new(format!("announces {count} atoms, but has {found}")));
    } else if ![0, count].contains(&data.velocities) {
        return Err(ReadError::new(format!("has {count} atoms, but {} velocities", data.velocities)));
    }
    data.atoms.sort_by_id().map_or(Ok(()), |cause| Err(ReadError::new(cause)))?;
    data.motions.sort_by_key(|motion| motion.0);
    for (row, &(id, [velocity, spin])) in data.atoms.rows.iter_mut().zip(&data.motions) {
        if id != row.id {
            return Err(ReadError::new(format!(
                "atom {} lacks either its place or its velocity",
                id.min(row.id)
            )));
        }
        (row.entry.velocity, row.entry.spin) = (velocity / per_metre, spin);
    }
    // Of several ranks, one may have a velocity too few and another one too many.
    if let Some(row) = data.atoms.rows.get(data.motions.len()).filter(|_| data.velocities > 0) {
        return Err(ReadError::new(format!("atom {} lacks either its place or its velocity", row.id)));
    }
    for Row { entry, .. } in &mut data.atoms.rows {
        (entry.position, entry.radius) = (entry.position / per_metre, entry.radius.map(|it| it / per_metre));
    }
    let remarks = data.passed_over.iter().map(|it| format!("has `{it}`, which are not read")).collect();
    let densities =
        data.atoms.densities.zip(density_factor).map(|(range, factor)| range.map(|it| it * factor));
    Ok(Atoms { densities, remarks, ..data.atoms })
}

impl Data {
    fn take(&mut self, line: &str, section: &mut Section) -> Result<(), String> {
        let cells: Vec<&str> = words(line).collect();
        match (*section, &cells[..]) {
            (_, []) => {}
            (_, ["Atoms"]) => {
                *section = match line.split_once('#').and_then(|(_, rest)| rest.split_whitespace().next()) {
                    None | Some("sphere" | "granular") => Section::Atoms(1),
                    Some("bpm/sphere") => Section::Atoms(2),
                    Some(style) => {
                        return Err(format!("the atom style `{}` has no diameters", excerpt(style)));
                    }
                }
            }
            (_, ["Velocities"]) => *section = Section::Velocities,
            // Without a style's name, seven columns could also be those of molecules.
            (_, ["Masses"]) => {
                return Err("has masses by type, so its atoms are not of the style `sphere`".into());
            }
            (_, [first, ..]) if first.starts_with(char::is_uppercase) => {
                let is_named = cells.last() != Some(&"Coeffs") && self.passed_over.len() < MOST_NAMED;
                self.passed_over.extend(is_named.then(|| excerpt(&cells.join(" "))));
                *section = Section::Other;
            }
            (Section::Header, [count, "atoms"]) => {
                let count =
                    count.parse().map_err(|_| format!("`{}` is not a count of atoms", excerpt(count)))?;
                self.share.check(*self.count.insert(count))?;
            }
            (Section::Atoms(_), _) if Some(self.atoms.count) >= self.count => {
                return Err(format!("announces {} atoms, but has more", self.atoms.count));
            }
            (Section::Velocities, _) if Some(self.velocities) >= self.count => {
                return Err(format!("announces {} atoms, but has more velocities", self.velocities));
            }
            (Section::Header | Section::Other, _) => {}
            (Section::Atoms(before), _) => self.take_atom(&cells, before)?,
            (Section::Velocities, [id, rest @ ..]) if rest.len() == 6 => {
                let mut rest = rest.iter().copied();
                let motion = (id_of(id)?, [self.numbers.point(&mut rest)?, self.numbers.point(&mut rest)?]);
                self.motions.extend(self.share.has_atom(motion.0).then_some(motion));
                self.velocities += 1;
            }
            (Section::Velocities, _) => {
                return Err("a velocity needs the columns id vx vy vz wx wy wz".into());
            }
        }
        Ok(())
    }

    /// Three more columns may count the periodic images, which the position does not need.
    fn take_atom(&mut self, cells: &[&str], before: usize) -> Result<(), String> {
        let (&[kind, diameter, density, x, y, z] | &[kind, diameter, density, x, y, z, _, _, _]) =
            cells.get(before..).unwrap_or_default()
        else {
            return Err(format!(
                "an atom needs id, type, diameter, density, x, y and z, but has {} cells",
                cells.len()
            ));
        };
        let (diameter, density) = (self.numbers.parse(diameter)?, self.numbers.parse(density)?);
        if diameter <= 0.0 {
            return Err(format!("diameter: is {diameter}, but must be above 0"));
        }
        self.atoms.add_density(density);
        let entry = Entry {
            position: self.numbers.point(&mut [x, y, z].into_iter())?,
            radius: Some(0.5 * diameter),
            rotation: DQuat::IDENTITY,
            velocity: DVec3::ZERO,
            spin: DVec3::ZERO,
            mass: 0.0,
        };
        self.atoms.add(Row { id: id_of(cells[0])?, name: Some(kind.into()), entry }, self.share);
        Ok(())
    }
}

fn id_of(cell: &str) -> Result<u64, String> {
    cell.parse().map_err(|_| format!("`{}` is not an atom's id", excerpt(cell)))
}
