//! What the columns of a grain table mean, and what one row describes.

use conestep_multibody::{DQuat, DVec3, Grain};

use super::cells::{Cells, SEPARATORS};
use super::text::{Numbers, starts_comment};
use super::{Wanted, units};

/// A column that is read: its names in lower case without punctuation, and its unit.
struct Quantity {
    names: &'static [&'static str],
    unit: &'static str,
}

impl Quantity {
    /// The number of a column's units in this one, from its heading's unit and what the scene says of lengths.
    fn per_unit(&self, unit: Option<&str>, per_metre: Option<f64>) -> Result<f64, String> {
        let after_length = self.unit.strip_prefix('m');
        let Some(unit) = unit.filter(|_| !self.unit.is_empty()) else {
            return Ok(after_length.and(per_metre).unwrap_or(1.0));
        };
        let found = match after_length {
            Some(rest) => unit.to_lowercase().strip_suffix(rest).and_then(units::per_metre),
            None => unit.eq_ignore_ascii_case(self.unit).then_some(1.0),
        };
        match (found, after_length.and(per_metre)) {
            (None, _) => Err(format!("is in {unit}, but must be in {}", self.unit)),
            (Some(found), Some(given)) if found != given => {
                Err(format!("is in {unit}, unlike `length_unit`"))
            }
            (Some(found), _) => Ok(found),
        }
    }
}

const fn quantity(names: &'static [&'static str], unit: &'static str) -> Quantity {
    Quantity { names, unit }
}

const NAME: [Quantity; 1] = [quantity(&["name"], "")];
/// Yade gives -1 for a sphere that is in none.
const CLUMP: [Quantity; 1] = [quantity(&["clumpid"], "")];
const POSITION: [Quantity; 3] = [quantity(&["x"], "m"), quantity(&["y"], "m"), quantity(&["z"], "m")];
const RADIUS: [Quantity; 1] = [quantity(&["radius", "r"], "m")];
const DIAMETER: [Quantity; 1] = [quantity(&["diameter", "d"], "m")];
const MASS: [Quantity; 1] = [quantity(&["mass"], "kg")];
const VELOCITY: [Quantity; 3] = [
    quantity(&["vx", "velocityx"], "m/s"),
    quantity(&["vy", "velocityy"], "m/s"),
    quantity(&["vz", "velocityz"], "m/s"),
];
const SPIN: [Quantity; 3] = [
    quantity(&["wx", "omegax"], "rad/s"),
    quantity(&["wy", "omegay"], "rad/s"),
    quantity(&["wz", "omegaz"], "rad/s"),
];
const ROTATION: [Quantity; 4] =
    [quantity(&["qx"], ""), quantity(&["qy"], ""), quantity(&["qz"], ""), quantity(&["qw"], "")];

/// One row. Vectors are in the world frame, and are those of the origin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) position: DVec3,
    pub(super) radius: Option<f64>,
    pub(crate) rotation: DQuat,
    pub(crate) velocity: DVec3,
    pub(crate) spin: DVec3,
    /// kg. It is read only from a [whole state](Wanted::is_state), and is otherwise 0.
    pub(crate) mass: f64,
}

impl Entry {
    pub(crate) fn grain(&self) -> Grain {
        let grain = self.radius.map_or(Grain::at(self.position), |radius| Grain::new(self.position, radius));
        grain.with_rotation(self.rotation).with_velocity(self.velocity).with_angular_velocity(self.spin)
    }
}

/// A header's cell, such as `V_x [m/s]`, taken apart.
struct Heading {
    name: String,
    unit: Option<String>,
}

impl Heading {
    fn new(cell: &str) -> Self {
        let (name, unit) =
            cell.split_once(['(', '[']).map_or((cell, None), |(name, unit)| (name, Some(unit)));
        Self {
            name: name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect(),
            unit: unit.map(|unit| unit.trim_end_matches([')', ']']).trim().to_owned()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Column {
    index: usize,
    name: &'static str,
    /// The number of its units in the SI one.
    per_unit: f64,
}

#[derive(Debug)]
pub(super) struct Columns {
    pub(super) separator: u8,
    /// The number of cells in a row, up to the last one that has a heading.
    width: usize,
    /// The number of cells in the header, with those that have no heading.
    padded_width: usize,
    position: [Column; 3],
    name: Option<[Column; 1]>,
    size: Option<Column>,
    radius_per_size: f64,
    velocity: Option<[Column; 3]>,
    spin: Option<[Column; 3]>,
    rotation: Option<[Column; 4]>,
    mass: Option<[Column; 1]>,
    clump: Option<[Column; 1]>,
}

impl Columns {
    /// `None` if the line is not a header, which is one that names `x`, `y` and `z`.
    pub(super) fn from_header(line: &str, wanted: Wanted<'_>) -> Result<Option<Self>, String> {
        let mut cells = Cells::default();
        for separator in SEPARATORS {
            cells.split(line, separator);
            let headings: Vec<Heading> = cells.iter(line).map(Heading::new).collect();
            if POSITION.iter().all(|axis| headings.iter().any(|heading| heading.name == axis.names[0])) {
                return Self::new(&headings, separator, wanted).map(Some);
            }
        }
        Ok(None)
    }

    /// The columns `x y z radius` of a file without a header, if the line is four numbers, or those and Yade's -1.
    pub(super) fn from_first_row(line: &str, wanted: Wanted<'_>) -> Option<Self> {
        let mut cells = Cells::default();
        let separator = SEPARATORS.into_iter().find(|&separator| {
            cells.split(line, separator);
            (cells.len() == 4 || (cells.len() == 5 && cells.get(line, 4) == "-1"))
                && cells.iter(line).all(|cell| Numbers::default().parse(cell).is_ok())
        })?;
        Some(Self {
            separator,
            ..Self::named(&["x", "y", "z", "radius", "clumpid"][..cells.len()], wanted).ok()?
        })
    }

    /// Columns of these names, parted by white space.
    pub(super) fn named(names: &[&str], wanted: Wanted<'_>) -> Result<Self, String> {
        Self::new(&names.iter().copied().map(Heading::new).collect::<Vec<_>>(), b' ', wanted)
    }

    fn new(headings: &[Heading], separator: u8, wanted: Wanted<'_>) -> Result<Self, String> {
        let (size, radius_per_size) =
            match (find(headings, &RADIUS, wanted)?, find(headings, &DIAMETER, wanted)?) {
                (Some([radius]), None) => (Some(radius), 1.0),
                (None, Some([diameter])) => (Some(diameter), 0.5),
                (None, None) if wanted.has_shape => (None, 1.0),
                (Some(_), Some(_)) => {
                    return Err("the header has both a radius and a diameter; keep one".to_owned());
                }
                (None, None) => return Err("the header has no column `radius` or `diameter`".to_owned()),
            };
        check_units(headings, wanted)?;
        let name = match (wanted.only, find(headings, &NAME, wanted)) {
            (Some(_), name) => Some(name?.ok_or("the header has no column `name`, which `only` needs")?),
            (None, name) => name.unwrap_or(None),
        };
        let mass = if wanted.is_state { find(headings, &MASS, wanted)? } else { None };
        if wanted.is_state && (name.is_none() || mass.is_none()) {
            return Err("the header lacks `name` or `mass`, so these are not a run's results".to_owned());
        }
        Ok(Self {
            mass,
            clump: find(headings, &CLUMP, wanted)?,
            name,
            separator,
            width: headings.iter().rposition(|heading| !heading.name.is_empty()).map_or(0, |last| last + 1),
            padded_width: headings.len(),
            position: find(headings, &POSITION, wanted)?
                .ok_or("the header has no columns `x`, `y` and `z`")?,
            size,
            radius_per_size,
            velocity: find(headings, &VELOCITY, wanted)?,
            spin: find(headings, &SPIN, wanted)?,
            rotation: find(headings, &ROTATION, wanted)?,
        })
    }

    /// A row that starts with `#` is a comment, unless it has the cells of a grain: the first may be a label.
    pub(super) fn is_comment(&self, row: &str) -> bool {
        starts_comment(row.trim_start()) && {
            let mut cells = Cells::default();
            let starts_with_label = self.position.iter().chain(&self.size).all(|column| column.index > 0);
            !(starts_with_label
                && cells.split(row, self.separator)
                && cells.len() >= self.width
                && self.separator != b' ')
        }
    }

    /// The row's name, with any quotes in it still doubled.
    pub(super) fn name<'a>(&self, row: &'a str, cells: &Cells) -> Option<&'a str> {
        self.name.map(|[column]| cells.get(row, column.index))
    }

    pub(super) fn entry(&self, row: &str, cells: &Cells, numbers: &mut Numbers) -> Result<Entry, String> {
        // With a cell too many or too few, there is no telling which cell belongs to which column.
        let surplus = (self.padded_width..cells.len()).any(|index| !cells.get(row, index).is_empty());
        if surplus || cells.len() < self.width {
            let hint = if surplus && self.separator == b',' {
                "; decimal commas need another separator"
            } else {
                ""
            };
            return Err(format!(
                "the row has {} cells, but there are {} columns{hint}",
                cells.len(),
                self.width
            ));
        }
        let mut read =
            |column: Column| match cells.get(row, column.index) {
                "" => Err(format!("{}: the cell is empty", column.name)),
                cell => Ok(numbers.parse(cell).map_err(|cause| format!("{}: {cause}", column.name))?
                    / column.per_unit),
            };
        if self.clump.map_or(Ok(-1.0), |[column]| read(column))? >= 0.0 {
            return Err(
                "the sphere belongs to a clump; give a clump's spheres a file of their own, as a `shape`"
                    .into(),
            );
        }
        let size = self.size.map(|column| match read(column)? {
            size if size > 0.0 => Ok(size),
            size => Err(format!("{}: is {size}, but must be above 0", column.name)),
        });
        let size = size.transpose()?;
        let mut vector = |[x, y, z]: [Column; 3]| Ok::<_, String>(DVec3::new(read(x)?, read(y)?, read(z)?));
        let position = vector(self.position)?;
        let velocity = self.velocity.map_or(Ok(DVec3::ZERO), &mut vector)?;
        let spin = self.spin.map_or(Ok(DVec3::ZERO), &mut vector)?;
        let mass = self.mass.map_or(Ok(0.0), |[column]| read(column))?;
        let radius = size.map(|size| size * self.radius_per_size);
        let mut entry = Entry { position, radius, rotation: DQuat::IDENTITY, velocity, spin, mass };
        if let Some([x, y, z, w]) = self.rotation {
            let rotation = DQuat::from_xyzw(read(x)?, read(y)?, read(z)?, read(w)?);
            if !rotation.length().is_normal() {
                return Err("qw, qx, qy, qz: not a rotation; the quaternion needs a length near 1".to_owned());
            }
            entry.rotation = rotation.normalize();
        }
        Ok(entry)
    }
}

/// Beside a column in millimetres, one with no unit may well be in millimetres too.
fn check_units(headings: &[Heading], wanted: Wanted<'_>) -> Result<(), String> {
    let quantities = || [&POSITION[..], &RADIUS, &DIAMETER, &VELOCITY].into_iter().flatten();
    let of_length = || {
        headings.iter().filter_map(|it| Some((it, quantities().find(|own| own.names.contains(&&*it.name))?)))
    };
    let other = of_length()
        .find(|(it, quantity)| quantity.per_unit(it.unit.as_deref(), None).is_ok_and(|it| it != 1.0));
    match other.zip(of_length().find(|it| it.0.unit.is_none())).filter(|_| wanted.per_metre.is_none()) {
        Some(((other, _), (bare, _))) => Err(format!(
            "the column `{}` is in {}, and `{}` has no unit; give it one, or give a `length_unit`",
            other.name,
            other.unit.as_deref().unwrap_or_default(),
            bare.name
        )),
        None => Ok(()),
    }
}

/// The columns of quantities that come all together or not at all.
fn find<const N: usize>(
    headings: &[Heading],
    quantities: &[Quantity; N],
    wanted: Wanted<'_>,
) -> Result<Option<[Column; N]>, String> {
    let mut found = Vec::new();
    let mut missing = None;
    for quantity in quantities {
        let name = quantity.names[0];
        let mut matches =
            headings.iter().enumerate().filter(|(_, heading)| quantity.names.contains(&&*heading.name));
        let Some((index, heading)) = matches.next() else {
            missing = Some(name);
            continue;
        };
        if matches.next().is_some() {
            return Err(format!("the header has more than one column for `{name}`"));
        }
        let per_unit = quantity.per_unit(heading.unit.as_deref(), wanted.per_metre);
        found.push(Column {
            index,
            name,
            per_unit: per_unit.map_err(|cause| format!("the column `{name}` {cause}"))?,
        });
    }
    match (found.first(), missing) {
        (Some(present), Some(missing)) => {
            Err(format!("the header has `{}` but no `{missing}`", present.name))
        }
        _ => Ok(found.try_into().ok()),
    }
}
