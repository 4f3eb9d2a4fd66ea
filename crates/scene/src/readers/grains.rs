//! A file of grains, in whichever format its first lines show: a table, or a dump or a data file of LAMMPS.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Read};
use std::path::Path;

use conestep_multibody::{Grain, Team};

use super::columns::Entry;
use super::text::Lines;
use super::{ReadError, files, lammps_data, lammps_dump, table};
use crate::results::unguarded;

/// As many as one rank can hold.
const MOST_GRAINS: u64 = (1 << 28) - 1;
const LONGEST_LINE: usize = 1_000_000;
/// So much of a file shows its format.
const TELLING_BYTES: u64 = 8192;

/// The part of a list that one rank keeps. The ranks take turns. By default there is just one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Share {
    rank: u64,
    others: u64,
}

impl Share {
    pub(crate) fn of(team: &Team) -> Self {
        Self { rank: team.rank() as u64, others: team.size() as u64 - 1 }
    }

    /// Whether it has the item with this number, from 0.
    fn has(self, number: u64) -> bool {
        number % (self.others + 1) == self.rank
    }

    /// Ids are scrambled, as those of one type may all be even.
    pub(super) fn has_atom(self, id: u64) -> bool {
        self.has(id.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32)
    }

    /// The longest list that the ranks can hold.
    pub(super) fn most_grains(self) -> u64 {
        MOST_GRAINS * (self.others + 1)
    }
}

/// What a group asks of its file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wanted<'a> {
    /// Just the rows with this in the column `name`, or the atoms of this type.
    pub(crate) only: Option<&'a str>,
    /// This snapshot of a dump.
    pub(crate) timestep: Option<u64>,
    /// The number of the file's units of length in a metre, if the scene says.
    pub(crate) per_metre: Option<f64>,
    /// A shape has a size of its own, so the file need not give one.
    pub(crate) has_shape: bool,
    /// The whole state that a run ended in, whose rows must have names and masses.
    pub(crate) is_state: bool,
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
    other_names: BTreeSet<Option<Box<str>>>,
}

impl Atoms {
    pub(super) fn add(&mut self, row: Row, share: Share) {
        self.count += 1;
        if share.has_atom(row.id) { self.rows.push(row) } else { _ = self.other_names.insert(row.name) }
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
    pub(crate) densities: Option<[f64; 2]>,
}

pub(crate) fn read_grains(path: &Path, wanted: Wanted<'_>) -> Result<Listed, ReadError> {
    parse(files::open(path, u64::MAX)?, wanted)
}

/// Every row of a run's `final.csv`, by name.
pub(crate) fn read_state(path: &Path, share: Share) -> Result<BTreeMap<String, Namesakes>, ReadError> {
    let mut rows: BTreeMap<String, Namesakes> = BTreeMap::new();
    let lines = Lines::new(files::open(path, u64::MAX)?)?.with_longest(LONGEST_LINE);
    table::each_row(lines, Wanted { is_state: true, share, ..Wanted::default() }, |name, entry| {
        let rows = rows.entry(unguarded(name.unwrap_or_default()).replace("\"\"", "\"")).or_default();
        rows.own.extend(share.has(rows.count).then(|| (rows.count, entry.grain())));
        (rows.only, rows.mass, rows.count) =
            ((rows.count == 0).then_some(entry), rows.mass + entry.mass, rows.count + 1);
    })?;
    if rows.is_empty() { Err(ReadError::new("holds no bodies below its header")) } else { Ok(rows) }
}

pub(super) fn parse(mut source: impl Read, wanted: Wanted<'_>) -> Result<Listed, ReadError> {
    let mut start = Vec::new();
    source.by_ref().take(TELLING_BYTES).read_to_end(&mut start)?;
    let first_lines = super::decode(&start[..])?;
    let lines = Lines::new(Cursor::new(start).chain(source))?.with_longest(LONGEST_LINE);
    let mut picker = Picker::new(wanted.only);
    if lammps_dump::is_one(&first_lines) {
        let (mut rows, remark) = lammps_dump::parse(lines, wanted)?;
        // Real dumps of LIGGGHTS have such twins, and nothing here goes by the id.
        let twins = rows.sort_by_id().map(|cause| format!("{cause}; both are taken"));
        picker.listed.remarks.extend(remark.into_iter().chain(twins));
        return picker.of_atoms(rows);
    } else if wanted.timestep.is_some() {
        return Err(ReadError::new("is not a dump of LAMMPS or LIGGGHTS, which `timestep` is for"));
    } else if lammps_data::is_one(&first_lines) {
        let data = lammps_data::parse(lines, wanted)?;
        picker.listed.densities = data.densities;
        picker
            .listed
            .remarks
            .extend(data.passed_over.iter().map(|it| format!("has `{it}`, which are not read")));
        return picker.of_atoms(data.atoms);
    }
    table::each_row(lines, wanted, |name, entry| {
        let is_own = wanted.share.has(picker.found);
        picker.take(name.map(unguarded), is_own.then_some((picker.found, &entry)));
    })?;
    picker.finish(["rows named", "name"])
}

/// Keeps the rows that are wanted, and notes what it sees of their names.
struct Picker<'a> {
    only: Option<&'a str>,
    /// The same, with its quotes doubled as in a cell.
    quoted: Option<String>,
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
        let quoted = only.map(|name| name.replace('"', "\"\""));
        Self { only, quoted, listed: Listed::default(), found: 0, names: Vec::new(), near_miss: None }
    }

    /// A row that is another rank's has no place and entry.
    fn take(&mut self, name: Option<&str>, entry: Option<(u64, &Entry)>) {
        if self.only.is_none() || name == self.quoted.as_deref() || name == self.only {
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
        assert!(twins.grains.len() == 2 && twins.remarks[0].contains("two atoms with the id 4"));
        let cut = &text[..text.len() - 20];
        assert_same(&read(cut, Wanted { timestep: Some(50), ..Wanted::default() }).grains, &both());
        assert!(parse(cut.as_bytes(), Wanted::default()).unwrap_err().cause.contains("timestep = 50"));
    }

    #[test]
    fn ranks_share_out_the_grains_of_any_file() {
        let (dump, table) = (snapshot(0, 2, ATOMS), "x y z r\n0 0 0 1\n0 0 5 2\n");
        for (text, places) in [(DATA, [3, 6]), (&dump, [3, 6]), (table, [0, 1])] {
            let parts = (0..5)
                .map(|rank| read(text, Wanted { share: Share { rank, others: 4 }, ..Wanted::default() }));
            let parts = parts.inspect(|part| assert!(part.grains.len() < 2));
            let all: BTreeMap<u64, Grain> =
                parts.flat_map(|part| part.places.into_iter().zip(part.grains)).collect();
            assert!(all.keys().eq(&places));
            assert_same(&Vec::from_iter(all.into_values()), &read(text, Wanted::default()).grains);
        }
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
            &read("1500 -2000 250 125", Wanted { per_metre: Some(1000.0), ..Wanted::default() }).grains,
            &at_rest,
        );
    }

    #[test]
    fn doubtful_files_are_refused_with_their_cause() {
        let dump = snapshot(0, 2, ATOMS);
        for (text, cause) in [
            (DATA.replace("2 atoms", "3 atoms"), "announces 3 atoms, but has 2"),
            (DATA.replace("2 atoms", "3000000000 atoms"), "up to 268435455"),
            (DATA.replace("# sphere", "# full"), "`full` has no diameters"),
            (DATA.replace("Atoms # sphere", "Masses\n\n1 12\n\nAtoms"), "masses by type"),
            (DATA.replace("\n7 0 0", "\n8 0 0"), "atom 7 lacks"),
            (DATA.replace("7 2 0.5", "4 2 0.5"), "two atoms with the id 4"),
            (DATA.replace("two balls", "units = real"), "real units"),
            (snapshot(0, 3, ATOMS), "2 of its 3 atoms"),
            (snapshot(0, 1, ATOMS), "more rows"),
            (snapshot(0, 300_000_000, ATOMS), "the limit is"),
            (dump.replace("radius", "q"), "no `radius` or `diameter`"),
            (dump.replace("4.5", "nan"), "y: `nan`"),
            (dump.replace("ATOMS\n", "ENTRIES\n"), "not part of a dump of atoms"),
            (format!("ITEM: UNITS\nlj\n{dump}"), "give a `length_unit`"),
            (format!("{dump}ITEM: TIMESTEP\n5\n"), "cut short"),
            ("x,y,z,D (mm)\n0,0,0,1".into(), "`x` has no unit"),
            ("0 0 0 1 -1\n0 0 3 1 0\n".into(), "belongs to a clump"),
            ("7".repeat(LONGEST_LINE + 1), "over 1000000 bytes"),
        ] {
            let error = parse(text.as_bytes(), Wanted::default()).unwrap_err();
            assert!(error.cause.contains(cause), "{cause}: {error:?}");
        }
    }
}
