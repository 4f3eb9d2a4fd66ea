//! A file of grains, in whichever format its first lines show: a table, or a dump or a data file of LAMMPS.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;

use conestep_multibody::{BYTES_PER_GRAIN, Grain, Team};

use super::columns::Entry;
use super::text::{LONGEST_LINE, Text};
use super::{Format, ReadError, files, lammps_data, lammps_dump, table};
use crate::memory;
use crate::results::unguarded;

/// As many as one rank can hold.
const MOST_GRAINS: u64 = (1 << 28) - 1;

/// The part of a list that one rank keeps. The ranks take turns. By default there is just one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Share {
    rank: u64,
    others: u64,
    /// The bytes of memory that each can have, if that is known.
    memory: Option<u64>,
}

impl Share {
    pub(crate) fn of(team: &Team) -> Self {
        let memory = memory::available().map(|bytes| bytes / team.ranks_on_host() as u64);
        Self { rank: team.rank() as u64, others: team.size() as u64 - 1, memory }
    }

    /// Whether it has the item with this number, from 0.
    fn has(self, number: u64) -> bool {
        number % (self.others + 1) == self.rank
    }

    /// Ids are scrambled, as those of one type may all be even.
    pub(super) fn has_atom(self, id: u64) -> bool {
        self.has(id.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32)
    }

    /// Refuses a list of so many grains if the ranks could not simulate it.
    pub(super) fn check(self, grains: u64) -> Result<(), String> {
        let (ranks, fitting) = (self.others + 1, self.memory.map_or(u64::MAX, |it| it / BYTES_PER_GRAIN));
        match fitting.min(MOST_GRAINS) * ranks {
            most if grains <= most => Ok(()),
            most if fitting > MOST_GRAINS => Err(format!("has too many grains: the limit is {most}")),
            most => Err(format!("has more than the {most} grains that fit in the available memory")),
        }
    }
}

/// What a group asks of its file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wanted<'a> {
    /// Just the rows with this in the column `name`, or the atoms of this type.
    pub(crate) only: Option<&'a str>,
    /// This snapshot of a dump.
    pub(crate) timestep: Option<u64>,
    pub(crate) format: &'a Format,
    /// A shape has a size of its own, so the file need not give one.
    pub(crate) has_shape: bool,
    /// The whole state that a run ended in, whose rows must have names and masses.
    pub(crate) is_state: bool,
    /// Whether a column `mass` is read.
    pub(crate) masses: bool,
    pub(crate) share: Share,
}

/// An atom of a file that lists them in any order.
pub(super) struct Row {
    pub(super) id: u64,
    pub(super) name: Option<Box<str>>,
    pub(super) entry: Entry,
}

/// One rank's share of them.
#[derive(Default)]
pub(super) struct Atoms {
    pub(super) rows: Vec<Row>,
    /// Of all the file's, and the names of those that other ranks keep.
    pub(super) count: u64,
    pub(super) other_names: BTreeSet<Option<Box<str>>>,
    /// The least and the greatest of those that have one, kg/m³.
    pub(super) densities: Option<[f64; 2]>,
    pub(super) assumes_si: bool,
    pub(super) remarks: Vec<String>,
}

impl Atoms {
    pub(super) fn add(&mut self, row: Row, share: Share) {
        self.count += 1;
        if share.has_atom(row.id) { self.rows.push(row) } else { _ = self.other_names.insert(row.name) }
    }

    pub(super) fn add_density(&mut self, density: f64) {
        let [least, most] = self.densities.unwrap_or([density; 2]);
        self.densities = Some([least.min(density), most.max(density)]);
    }

    /// LAMMPS writes them in an order that depends on its processes. If an id is given twice, says so.
    pub(super) fn sort_by_id(&mut self) -> Option<String> {
        self.rows.sort_by_key(|row| row.id);
        let twins = self.rows.windows(2).find(|pair| pair[0].id == pair[1].id)?;
        Some(format!("has two atoms with the id {}", twins[0].id))
    }
}

/// The rows of a run's `final.csv` that have one name.
#[derive(Debug, Default)]
pub(crate) struct Namesakes {
    /// This rank's share of them, each with its place.
    pub(crate) own: Vec<(u64, Grain)>,
    /// The row, if there is just one.
    pub(crate) only: Option<Entry>,
    /// Of all together, kg.
    pub(crate) mass: f64,
    count: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Listed {
    /// This rank's, and their places in the file, which for atoms go by their ids.
    pub(crate) grains: Vec<Grain>,
    pub(crate) places: Vec<u64>,
    /// What the file's author may not expect.
    pub(crate) remarks: Vec<String>,
    /// The least and the greatest density, if the file gives any, kg/m³.
    densities: Option<[f64; 2]>,
    /// Whether it is of LAMMPS, and is taken to be in SI units though neither it nor the scene says so.
    assumes_si: bool,
}

impl Listed {
    /// Compares the file's densities with the material's, kg/m³, which also tells the units of a file that states none.
    /// Returns a remark if they differ, or if the units remain a guess.
    pub(crate) fn check_density(&self, density: f64) -> Result<Option<String>, ReadError> {
        /// Densities that differ by less than this share are the same, but for rounding.
        const ALIKE: f64 = 1e-3;
        /// In g/cm³ they are a thousandth of the material's, give or take the difference between common solids.
        const IN_CGS: std::ops::Range<f64> = 0.3e-3..3e-3;
        const UNSTATED: &str = "does not state its units";
        let other = self.densities.into_iter().flatten().find(|own| (own - density).abs() > ALIKE * density);
        match other {
            Some(own) if self.assumes_si && IN_CGS.contains(&(own / density)) => {
                Err(ReadError::new(format!(
                    "{UNSTATED}, and its density of {} suggests cgs; give length_unit = \"cm\", or \"m\"",
                    own as f32
                )))
            }
            Some(own) => Ok(Some(format!(
                "has atoms of {} kg/m³, but all grains get their material's {density}",
                own as f32
            ))),
            None if self.assumes_si && self.densities.is_none() => {
                Ok(Some(format!("{UNSTATED}, and is read in metres; a `length_unit` settles that")))
            }
            None => Ok(None),
        }
    }
}

pub(crate) fn read_grains(path: &Path, wanted: Wanted<'_>) -> Result<Listed, ReadError> {
    parse(files::open(path, u64::MAX)?, wanted)
}

/// Every row of a run's `final.csv`, by name.
pub(crate) fn read_state(path: &Path, share: Share) -> Result<BTreeMap<String, Namesakes>, ReadError> {
    let mut rows: BTreeMap<String, Namesakes> = BTreeMap::new();
    let (wanted, mut count) = (Wanted { is_state: true, masses: true, share, ..Wanted::default() }, 0);
    table::each_row(Text::new(files::open(path, u64::MAX)?)?, wanted, |name, entry| {
        let rows = rows.entry(unguarded(name.unwrap_or_default()).to_owned()).or_default();
        rows.own.extend(share.has(rows.count).then(|| (rows.count, entry.grain())));
        (rows.only, rows.mass, rows.count) =
            ((rows.count == 0).then_some(entry), rows.mass + entry.mass, rows.count + 1);
        count += 1;
        share.check(count)
    })?;
    if rows.is_empty() { Err(ReadError::new("holds no bodies below its header")) } else { Ok(rows) }
}

pub(super) fn parse(source: impl Read, wanted: Wanted<'_>) -> Result<Listed, ReadError> {
    let (text, mut picker) = (Text::new(source)?, Picker::new(wanted.only));
    if lammps_dump::is_one(&text.start) {
        return picker.of_atoms(lammps_dump::parse(text.lines(LONGEST_LINE), wanted)?);
    } else if wanted.timestep.is_some() {
        return Err(ReadError::new("is not a dump of LAMMPS or LIGGGHTS, which `timestep` is for"));
    } else if lammps_data::is_one(&text.start) {
        return picker.of_atoms(lammps_data::parse(text.lines(LONGEST_LINE), wanted)?);
    }
    let passed_over = table::each_row(text, wanted, |name, entry| {
        let is_own = wanted.share.has(picker.found);
        picker.take(name.map(unguarded), is_own.then_some((picker.found, &entry)));
        wanted.share.check(picker.found)
    })?;
    picker.listed.remarks.extend(passed_over);
    picker.finish(["rows named", "name"])
}

/// Keeps the rows that are wanted, and notes what it sees of their names.
struct Picker<'a> {
    only: Option<&'a str>,
    listed: Listed,
    /// The wanted rows so far, kept or not.
    found: u64,
    /// The first two different names among those kept.
    names: Vec<String>,
    /// A name that was passed over, though it differs from the wanted one only in case or punctuation.
    near_miss: Option<String>,
}

impl<'a> Picker<'a> {
    fn new(only: Option<&'a str>) -> Self {
        Self { only, listed: Listed::default(), found: 0, names: Vec::new(), near_miss: None }
    }

    /// A row that is another rank's has no place and entry.
    fn take(&mut self, name: Option<&str>, entry: Option<(u64, &Entry)>) {
        if self.only.is_none() || name == self.only {
            self.listed.grains.extend(entry.map(|it| it.1.grain()));
            self.listed.places.extend(entry.map(|it| it.0));
            self.found += 1;
            let is_new = |&name: &&str| self.names.len() < 2 && self.names != [name];
            self.names.extend(name.filter(is_new).map(str::to_owned));
        } else if name.zip(self.only).is_some_and(|(a, b)| letters(a).eq(letters(b))) {
            self.near_miss = name.map(str::to_owned);
        }
    }

    fn of_atoms(mut self, atoms: Atoms) -> Result<Listed, ReadError> {
        let Atoms { densities, assumes_si, remarks, .. } = atoms;
        self.listed = Listed { densities, assumes_si, remarks, ..self.listed };
        atoms
            .rows
            .into_iter()
            .for_each(|row| self.take(row.name.as_deref(), Some((row.id.saturating_sub(1), &row.entry))));
        atoms.other_names.iter().for_each(|name| self.take(name.as_deref(), None));
        self.finish(["atoms of the types", "type"])
    }

    fn finish(mut self, [rows, name]: [&str; 2]) -> Result<Listed, ReadError> {
        if self.found == 0 {
            let which = self.only.map_or(String::new(), |only| format!(" with the {name} `{only}`"));
            return Err(ReadError::new(format!("holds no grains{which}")));
        }
        if let [first, second] = &self.names[..] {
            let remark = format!(
                "has {rows} `{first}` and `{second}`, which all become this group; `only` picks one {name}"
            );
            self.listed.remarks.push(remark);
        }
        let near_miss = self
            .near_miss
            .map(|it| format!("has {rows} `{it}`, which are left out: `only` must match exactly"));
        self.listed.remarks.extend(near_miss);
        Ok(self.listed)
    }
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

#[cfg(test)]
mod tests {
    use conestep_multibody::DVec3;

    use super::*;

    const DATA: &str = "two balls\n\n2 atoms\n2 atom types\n-1 9 xlo xhi\n\nAtoms # sphere\n\n\
        7 2 0.5 1200 3 4.5 6 0 0 1\n4 1 0.25 2500 1.5 -2 0.25 0 0 0 # first\n\nVelocities\n\n4 1 2 3 4 5 6\n7 0 0 0 0 0 0\n";
    const ATOMS: &str = "id type x y z radius vx vy vz omegax omegay omegaz v_x\n\
        7 2 3 4.5 6 0.25 0 0 0 0 0 0 9\n4 1 1.5 -2 0.25 0.125 1 2 3 4 5 6 9 \n";

    fn snapshot(timestep: u32, count: u32, atoms: &str) -> String {
        format!(
            "ITEM: TIMESTEP\n{timestep}\nITEM: NUMBER OF ATOMS\n{count}\nITEM: BOX BOUNDS pp pp ff\n-1 9\n-4 6\n0 8\n\
             ITEM: ATOMS {atoms}"
        )
    }

    fn read(text: &str, wanted: Wanted<'_>) -> Listed {
        parse(text.as_bytes(), wanted).unwrap_or_else(|error| panic!("{text}: {error:?}"))
    }

    fn both() -> [Grain; 2] {
        let first = Grain::new(DVec3::new(1.5, -2.0, 0.25), 0.125).with_velocity(DVec3::new(1.0, 2.0, 3.0));
        [first.with_angular_velocity(DVec3::new(4.0, 5.0, 6.0)), Grain::new(DVec3::new(3.0, 4.5, 6.0), 0.25)]
    }

    #[track_caller]
    fn assert_same(got: &[Grain], wanted: &[Grain]) {
        assert_eq!(format!("{got:?}"), format!("{wanted:?}"));
    }

    #[test]
    fn a_data_file_gives_diameters_velocities_and_densities_in_order_of_id() {
        let listed = read(&format!("{DATA}\nBonds\n\n1 1 4 7\n"), Wanted::default());
        assert_same(&listed.grains, &both());
        assert_eq!(listed.densities, Some([1200.0, 2500.0]));
        assert!(listed.remarks[0].contains("`Bonds`") && listed.remarks[1].contains("types `1` and `2`"));
        assert_same(&read(DATA, Wanted { only: Some("2"), ..Wanted::default() }).grains, &both()[1..]);
        let in_cgs = read(&DATA.replace("two balls", "timestep = 0, units = cgs"), Wanted::default());
        assert_eq!((in_cgs.grains[1].position().z, in_cgs.densities), (0.06, Some([1.2e6, 2.5e6])));
    }

    #[test]
    fn a_dump_gives_its_last_snapshot_or_the_wanted_one() {
        let text = snapshot(0, 0, "x y z radius\n")
            + &snapshot(50, 2, ATOMS)
            + &snapshot(99, 1, "x y z diameter\n1 1 1 4\n");
        let last = read(&text, Wanted::default());
        assert_same(&last.grains, &[Grain::new(DVec3::ONE, 2.0)]);
        assert!(last.remarks[0].contains("3 snapshots, from timestep 0 to 99"));
        let twins = read(&snapshot(0, 2, &ATOMS.replace("7 2", "4 2")), Wanted::default());
        assert!(twins.remarks[0].ends_with("passed over: `v_x`"));
        assert!(twins.grains.len() == 2 && twins.remarks[1].contains("two atoms with the id 4"));
        let cut = &text[..text.len() - 20];
        assert_same(&read(cut, Wanted { timestep: Some(50), ..Wanted::default() }).grains, &both());
        assert!(parse(cut.as_bytes(), Wanted::default()).unwrap_err().cause.contains("timestep = 50"));
    }

    #[test]
    fn ranks_share_out_the_grains_of_any_file() {
        let (dump, table) = (snapshot(0, 2, ATOMS), "x y z r\n0 0 0 1\n0 0 5 2\n");
        for (text, places) in [(DATA, [3, 6]), (&dump, [3, 6]), (table, [0, 1])] {
            let parts = (0..5).map(|rank| {
                read(text, Wanted { share: Share { rank, others: 4, memory: None }, ..Wanted::default() })
            });
            let parts = parts.inspect(|part| assert!(part.grains.len() < 2));
            let all: BTreeMap<u64, Grain> =
                parts.flat_map(|part| part.places.into_iter().zip(part.grains)).collect();
            assert!(all.keys().eq(&places));
            assert_same(&Vec::from_iter(all.into_values()), &read(text, Wanted::default()).grains);
        }
    }

    #[test]
    fn more_grains_than_fit_in_memory_are_refused_as_soon_as_that_shows() {
        let share = Share { memory: Some(1000 * BYTES_PER_GRAIN), ..Share::default() };
        let endless = "x,y,z,r\n".as_bytes().chain(Repeated(b"0,0,0,1\n"));
        let error = parse(endless, Wanted { share, ..Wanted::default() }).unwrap_err();
        assert!(error.line == Some(1002) && error.cause.contains("1000 grains that fit"), "{error:?}");
        let error =
            parse(snapshot(0, 1001, ATOMS).as_bytes(), Wanted { share, ..Wanted::default() }).unwrap_err();
        assert!(error.line == Some(9) && error.cause.contains("1000 grains that fit"), "{error:?}");
    }

    struct Repeated(&'static [u8]);

    impl Read for Repeated {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            { self.0 }.read(buffer)
        }
    }

    #[test]
    fn a_dump_tells_its_density_and_the_scene_may_rename_its_columns() {
        let text = snapshot(0, 1, "x y z c_size mass\n0 0 0 2 8\n");
        let format = &Format {
            columns: Some(["x", "y", "z", "d", "mass"].map(str::to_owned).to_vec()),
            ..Format::default()
        };
        let listed = read(&text, Wanted { format, ..Wanted::default() });
        assert_same(&listed.grains, &[Grain::new(DVec3::ZERO, 1.0)]);
        assert!(
            listed.assumes_si && (listed.densities.unwrap()[0] - 6.0 / std::f64::consts::PI).abs() < 1e-12
        );
        assert!(listed.check_density(2500.0).unwrap_err().cause.contains("suggests cgs"));
        assert_eq!(listed.check_density(1.91).unwrap(), None);
    }

    #[test]
    fn a_data_file_may_have_a_box_of_three_edges() {
        let general = DATA.replace("-1 9 xlo xhi", "9 0 0 avec\n0 9 0 bvec\n0 0 9 cvec\n0 0 0 abc origin");
        assert_same(&read(&general, Wanted::default()).grains, &both());
    }

    #[test]
    fn positions_may_be_shares_of_a_box_that_leans() {
        let upright = snapshot(0, 1, "xs ys zs radius\n0.5 0.25 0.5 1\n");
        assert_eq!(read(&upright, Wanted::default()).grains[0].position(), DVec3::new(4.0, -1.5, 4.0));
        let leaning =
            upright.replace("pp pp ff\n-1 9\n-4 6\n0 8", "xy xz yz pp pp ff\n-3 13 4\n-4 6 -2\n0 8 0");
        let in_cm = format!("ITEM: UNITS\ncgs\nITEM: TIME\n0.5\n{leaning}");
        assert!(
            read(&in_cm, Wanted::default()).grains[0].position().distance(DVec3::new(0.04, -0.015, 0.04))
                < 1e-15
        );
    }

    #[test]
    fn yades_files_and_other_units_are_read() {
        let at_rest = [Grain::new(DVec3::new(1.5, -2.0, 0.25), 0.125)];
        for text in [
            "#format x_y_z_r\n1.5\t-2\t0.25\t0.125\n",
            "#format id_x_y_z_r_matId\n12\t1.5\t-2\t0.25\t0.125\t0\n",
            "#format x_y_z_r_attrs\n# x y z r age\n1.5\t-2\t0.25\t0.125\t7\n",
            "##PERIODIC:: 5 5 5\n1.5 -2 0.25 0.125 -1\n",
            "x [mm];y [mm];z (cm);D [\u{b5}m]\n1500;-2000;25;250000\n",
        ] {
            assert_same(&read(text, Wanted::default()).grains, &at_rest);
        }
        assert_same(
            &read(
                "1500 -2000 250 125",
                Wanted {
                    format: &Format { per_metre: Some(1000.0), ..Format::default() },
                    ..Wanted::default()
                },
            )
            .grains,
            &at_rest,
        );
    }

    #[test]
    fn doubtful_files_are_refused_with_their_cause() {
        let dump = snapshot(0, 2, ATOMS);
        for (text, cause) in [
            (DATA.replace("2 atoms", "3 atoms"), "announces 3 atoms, but has 2"),
            (DATA.replace("2 atoms", "3000000000 atoms"), "the limit is 268435455"),
            (DATA.replace("# sphere", "# full"), "`full` has no diameters"),
            (DATA.replace("Atoms # sphere", "Masses\n\n1 12\n\nAtoms"), "masses by type"),
            (DATA.replace("\n7 0 0", "\n8 0 0"), "atom 7 lacks"),
            (DATA.replace("7 2 0.5", "4 2 0.5"), "two atoms with the id 4"),
            (DATA.replace("two balls", "units = real"), "real units"),
            (snapshot(0, 3, ATOMS), "2 of its 3 atoms"),
            (snapshot(0, 1, ATOMS), "more rows"),
            (snapshot(0, 300_000_000, ATOMS), "the limit is"),
            (dump.replace("radius", "q"), "no column `radius` or `diameter`"),
            (dump.replace("4.5", "nan"), "y: `nan`"),
            (dump.replace("ATOMS\n", "ENTRIES\n"), "not part of a dump of atoms"),
            (format!("ITEM: UNITS\nlj\n{dump}"), "give a `length_unit`"),
            (format!("{dump}ITEM: TIMESTEP\n5\n"), "cut short"),
            (snapshot(0, 1, "x y z radius\n0 0 0 0.01"), "cut short in its last number"),
            (
                DATA.replace("two balls", "LAMMPS data file via write_data").trim_end().into(),
                "in its last number",
            ),
            ("x,y,z,D (mm)\n0,0,0,1".into(), "`x` has no unit"),
            ("0 0 0 1 -1\n0 0 3 1 0\n".into(), "belongs to a clump"),
            ("7".repeat(2 * LONGEST_LINE as usize), "over 1000000 bytes"),
        ] {
            let error = parse(text.as_bytes(), Wanted::default()).unwrap_err();
            assert!(error.cause.contains(cause), "{cause}: {error:?}");
        }
    }
}
