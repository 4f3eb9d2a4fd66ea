//! What the columns of a grain file mean, and what one row describes.

use conestep_multibody::{DQuat, DVec3, Grain};

use super::Wanted;
use super::headings::{Column, Headings, POSITION, Quantity, check_width};
use super::numbers::Numbers;
use super::units::Dimension;

const fn scalar(name: &'static str, spellings: &'static [&'static str], dimension: Dimension) -> Quantity<1> {
    Quantity { names: [name], spellings, dimension }
}

const NAME: Quantity<1> = scalar("name", &[], Dimension::None);
/// Yade gives -1 for a sphere that is in none.
const CLUMP: Quantity<1> = scalar("clumpid", &[], Dimension::None);
const RADIUS: Quantity<1> = scalar("radius", &["r", "radii", "particleradius"], Dimension::Length);
const DIAMETER: Quantity<1> =
    scalar("diameter", &["d", "diam", "dia", "diameters", "particlediameter"], Dimension::Length);
const MASS: Quantity<1> = scalar("mass", &[], Dimension::Mass);
const VELOCITY: Quantity<3> = Quantity {
    names: ["vx", "vy", "vz"],
    spellings: &[
        "velocity*",
        "vel*",
        "*velocity",
        "*vel",
        "linearvelocity*",
        "velocity#",
        "v0 v1 v2",
        "u v w",
    ],
    dimension: Dimension::Speed,
};
const SPIN: Quantity<3> = Quantity {
    names: ["wx", "wy", "wz"],
    spellings: &["omega*", "angularvelocity*", "angvel*", "spin*", "omega#", "angularvelocity#", "spin#"],
    dimension: Dimension::Spin,
};
const ROTATION: Quantity<4> = Quantity {
    names: ["qx", "qy", "qz", "qw"],
    spellings: &[
        "quat*",
        "quaternion*",
        "orientationx orientationy orientationz orientationw",
        "quati quatj quatk quatw",
    ],
    dimension: Dimension::None,
};

/// One row. Vectors are in the world frame, and are those of the origin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) position: DVec3,
    pub(super) radius: Option<f64>,
    pub(crate) rotation: DQuat,
    pub(crate) velocity: DVec3,
    pub(crate) spin: DVec3,
    /// kg, or in the file's own unit if that is of LAMMPS. It may be 0 unless [masses are wanted](Wanted::masses).
    pub(crate) mass: f64,
}

impl Entry {
    pub(crate) fn grain(&self) -> Grain {
        let grain = self.radius.map_or(Grain::at(self.position), |radius| Grain::new(self.position, radius));
        grain.with_rotation(self.rotation).with_velocity(self.velocity).with_angular_velocity(self.spin)
    }
}

#[derive(Debug)]
pub(super) struct Columns {
    widths: [usize; 2],
    position: [Column; 3],
    name: Option<[Column; 1]>,
    size: Option<Column>,
    radius_per_size: f64,
    velocity: Option<[Column; 3]>,
    spin: Option<[Column; 3]>,
    rotation: Option<[Column; 4]>,
    mass: Option<[Column; 1]>,
    clump: Option<[Column; 1]>,
    /// Whether its lengths are metres only because nothing says otherwise.
    pub(super) assumes_metres: bool,
    /// A remark on the columns that are not read.
    pub(super) passed_over: Option<String>,
}

impl Columns {
    pub(super) fn new(mut headings: Headings, wanted: Wanted<'_>) -> Result<Self, String> {
        let position = headings.take(&POSITION)?.ok_or("the header has no columns `x`, `y` and `z`")?;
        let (size, radius_per_size) = match (headings.take(&RADIUS)?, headings.take(&DIAMETER)?) {
            (Some([radius]), None) => (Some(radius), 1.0),
            (None, Some([diameter])) => (Some(diameter), 0.5),
            (None, None) if wanted.has_shape => (None, 1.0),
            (Some(_), Some(_)) => return Err("the header has both a radius and a diameter".to_owned()),
            (None, None) => return Err("the header has no column `radius` or `diameter`".to_owned()),
        };
        let name = match (wanted.only, headings.take(&NAME)) {
            (Some(_), name) => Some(name?.ok_or("the header has no column `name`, which `only` needs")?),
            (None, name) => name.unwrap_or(None),
        };
        // A run's `final.csv` has masses that follow from the rest, and need no remark.
        let mass = if wanted.masses || headings.begins_with(&["id", "name", "x", "y", "z", "qw"]) {
            headings.take(&MASS)?
        } else {
            None
        };
        if wanted.is_state && (name.is_none() || mass.is_none()) {
            return Err("the header lacks `name` or `mass`, so these are not a run's results".to_owned());
        }
        Ok(Self {
            widths: headings.widths(),
            position,
            name,
            size,
            radius_per_size,
            mass,
            clump: headings.take(&CLUMP)?,
            velocity: headings.take(&VELOCITY)?,
            spin: headings.take(&SPIN)?,
            rotation: headings.take(&ROTATION)?,
            assumes_metres: headings.assumes_metres()?,
            passed_over: headings.passed_over(),
        })
    }

    /// Whether a row has a number where a grain has its position or size, and so is no title.
    pub(super) fn has_numbers(&self, cells: &[&str]) -> bool {
        self.position
            .iter()
            .chain(&self.size)
            .any(|it| cells.get(it.index).is_some_and(|cell| Numbers::is_number(cell)))
    }

    /// Whether the first column holds the rows' names.
    pub(super) fn starts_with_name(&self) -> bool {
        self.name.is_some_and(|[column]| column.index == 0)
    }

    pub(super) fn name<'a>(&self, cells: &[&'a str]) -> Option<&'a str> {
        self.name.and_then(|[column]| cells.get(column.index).copied())
    }

    pub(super) fn entry(&self, cells: &[&str], numbers: &mut Numbers) -> Result<Entry, String> {
        check_width(cells, self.widths)?;
        let mut read = |column: &Column| column.read(cells, numbers);
        if self.clump.as_ref().map_or(Ok(-1.0), |[column]| read(column))? >= 0.0 {
            return Err(
                "the sphere belongs to a clump; give a clump's spheres a file of their own, as a `shape`"
                    .into(),
            );
        }
        let mut vector = |[x, y, z]: &[Column; 3]| Ok::<_, String>(DVec3::new(read(x)?, read(y)?, read(z)?));
        let position = vector(&self.position)?;
        let velocity = self.velocity.as_ref().map_or(Ok(DVec3::ZERO), &mut vector)?;
        let spin = self.spin.as_ref().map_or(Ok(DVec3::ZERO), &mut vector)?;
        let radius = self.size.as_ref().map(|column| match read(column)? {
            size if size > 0.0 => Ok(size * self.radius_per_size),
            size => Err(format!("{}: is {size}, but must be above 0", column.name)),
        });
        let radius = radius.transpose()?;
        let mass = self.mass.as_ref().map_or(Ok(0.0), |[column]| read(column))?;
        let mut entry = Entry { position, radius, rotation: DQuat::IDENTITY, velocity, spin, mass };
        if let Some([x, y, z, w]) = &self.rotation {
            let rotation = DQuat::from_xyzw(read(x)?, read(y)?, read(z)?, read(w)?);
            if !rotation.length().is_normal() {
                return Err("qw, qx, qy, qz: not a rotation; the quaternion needs a length near 1".to_owned());
            }
            entry.rotation = rotation.normalize();
        }
        Ok(entry)
    }
}
