//! A table of grains, one to a row: CSV, plain columns, or Yade's text.

use conestep_multibody::DVec3;

use super::ReadError;
use super::columns::{Columns, Entry};
use super::grains::Wanted;
use super::headings::{Headings, is_numbering, width_named_by};
use super::numbers::Numbers;
use super::rows::{Row, Rows};
use super::text::Text;
use super::units;

/// A spreadsheet's last row often begins with one of these, and would pass for a grain.
const SUMMARY_LABELS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];
/// Words in a comment which suggest that four bare numbers are not x, y, z and a radius.
const OTHER_COLUMNS: [&str; 8] = ["d", "dia", "diam", "diameter", "diameters", "size", "id", "mass"];
const NAME_THEM: &str =
    "`columns` names them in order, as in columns = [\"id\", \"x\", \"y\", \"z\", \"diameter\"]";

/// Hands over each row with its name. Returns a remark on any columns that are passed over.
pub(super) fn each_row(
    text: Text<'_>,
    wanted: Wanted<'_>,
    mut take: impl FnMut(Option<&str>, Entry) -> Result<(), String>,
) -> Result<Option<String>, ReadError> {
    let (mut rows, mut numbers) = (Rows::new(text), Numbers::with_mark(wanted.format.decimal_mark));
    let (mut preamble, mut ids, mut found) = (Preamble::new(wanted, rows.separator)?, Ids::default(), None);
    while let Some(row) = rows.read()? {
        let Some(first) = row.cells.iter().find(|cell| !cell.is_empty()) else { continue };
        if found.is_none() {
            found = preamble.take(&row)?;
        }
        let Some(columns) = &found else { continue };
        if row.is_comment() {
            match columns.entry(&row.cells, &mut Numbers::default()) {
                Ok(_) if columns.starts_with_name() => {}
                Ok(_) => {
                    return Err(
                        row.error("may be a comment, or a grain with a label; remove the row or its `#`")
                    );
                }
                Err(_) => {
                    preamble.check_unit(columns, units::doubt(&row))?;
                    continue;
                }
            }
        }
        if SUMMARY_LABELS.iter().any(|label| first.trim_end_matches(':').eq_ignore_ascii_case(label)) {
            return Err(row.error(format!("the row `{first}` sums up others; remove it")));
        }
        let entry = columns.entry(&row.cells, &mut numbers).map_err(|cause| row.error(cause))?;
        if preamble.is_bare {
            ids.add(entry.position);
        }
        take(columns.name(&row.cells), entry).map_err(|cause| row.error(cause))?;
    }
    numbers.check(rows.separator).map_err(ReadError::new)?;
    if ids.are_likely() {
        return Err(ReadError::new(format!(
            "has no header, and its first column counts the rows; {NAME_THEM}"
        )));
    }
    match found {
        Some(columns) => Ok(columns.passed_over),
        None if preamble.columns.is_some() => Ok(None),
        None => Err(preamble.refusal()),
    }
}

/// The titles, comments and header above the first grain.
struct Preamble<'a> {
    wanted: Wanted<'a>,
    separator: u8,
    /// By the scene, or by the last sound header.
    columns: Option<(Headings, Columns)>,
    /// A title may mention x, y and z, so a faulty header is reported only if no sound one follows.
    fault: Option<ReadError>,
    /// Refusals for the case that no unit is given, and for the case that no columns are.
    doubt_of_unit: Option<ReadError>,
    doubt_of_columns: Option<ReadError>,
    /// Whether the columns are taken for x, y, z and a radius only because there are four.
    is_bare: bool,
}

impl<'a> Preamble<'a> {
    fn new(wanted: Wanted<'a>, separator: u8) -> Result<Self, ReadError> {
        let (columns, fault, doubt_of_unit, doubt_of_columns) = Default::default();
        let mut preamble =
            Self { wanted, separator, columns, fault, doubt_of_unit, doubt_of_columns, is_bare: false };
        if let Some(names) = &wanted.format.columns {
            let headings = Headings::new(names, wanted.format.per_metre);
            preamble
                .adopt(headings)
                .map_err(|cause| ReadError::new(cause.replace("the header", "`columns`")))?;
        }
        Ok(preamble)
    }

    fn adopt(&mut self, headings: Headings) -> Result<(), String> {
        self.columns = Some((headings.clone(), Columns::new(headings, self.wanted)?));
        Ok(())
    }

    /// Returns the columns if the row is the first grain.
    fn take(&mut self, row: &Row<'_>) -> Result<Option<Columns>, ReadError> {
        let (format, cells) = (self.wanted.format, row.filled());
        let is_given = format.columns.is_some();
        let has_numbers = self.columns.as_ref().is_some_and(|it| it.1.has_numbers(cells));
        // What pandas calls columns that have no names.
        let is_numbered = self.separator != b' '
            && cells.len() > 2
            && is_numbering(cells.iter().copied().skip_while(|it| it.is_empty()));
        if let Some(headings) =
            Headings::of_row(row, self.separator, format.per_metre).filter(|_| !is_given && !has_numbers)
        {
            self.fault = self.adopt(headings).err().map(|cause| match self.wanted.is_state {
                true => row.error(cause),
                false => row.error(format!("{cause}; if the columns mean something else, {NAME_THEM}")),
            });
            return Ok(None);
        } else if let Some(headings) = self.columns.as_ref().and_then(|it| it.0.with_units(row)) {
            return self.adopt(headings).map(|()| None).map_err(|cause| row.error(cause));
        }
        let is_data = match &self.columns {
            Some((_, columns)) if row.is_comment() => columns.starts_with_name() && has_numbers,
            // The second line of an extended XYZ file, whose lattice is numbers.
            _ if cells.iter().any(|cell| cell.starts_with("Properties=")) => false,
            Some(_) if is_given => has_numbers && !(is_numbered && cells.first() != Some(&"1")),
            Some(_) => true,
            None => cells.len() > 2 && cells.iter().all(|cell| Numbers::is_number(cell)),
        };
        if !is_data {
            self.doubt_of_unit = self.doubt_of_unit.take().or_else(|| units::doubt(row));
            // What seems a title may be a header in other words, or a damaged first grain.
            let mut words = cells.iter().flat_map(|cell| units::words(cell));
            if !row.is_comment()
                || width_named_by(row) == Some(4)
                || words.any(|word| OTHER_COLUMNS.contains(&&*word))
            {
                let cause =
                    "is no header row with x, y, z and a radius or diameter, but may speak of the columns";
                self.doubt_of_columns = Some(row.error(format!("{cause}; {NAME_THEM}")));
            }
            return Ok(None);
        } else if self.columns.is_none() {
            // Yade adds -1 for a sphere that is in no clump.
            let fits = (cells.len() == 4 && !is_numbered) || (cells.len() == 5 && cells[4] == "-1");
            let is_doubted = self.fault.is_some() || self.doubt_of_columns.is_some();
            let names = ["x", "y", "z", "radius", "clumpid"].into_iter().take(cells.len());
            self.is_bare = fits && !is_doubted && self.adopt(Headings::new(names, format.per_metre)).is_ok();
        }
        let Some((_, columns)) = self.columns.take() else { return Err(self.refusal()) };
        let doubt = self.doubt_of_unit.take();
        self.check_unit(&columns, doubt).map(|()| Some(columns))
    }

    fn check_unit(&self, columns: &Columns, doubt: Option<ReadError>) -> Result<(), ReadError> {
        doubt.filter(|_| columns.assumes_metres && !self.wanted.format.is_scaled).map_or(Ok(()), Err)
    }

    fn refusal(&mut self) -> ReadError {
        let cause = "has no header row with the columns x, y, z and radius (or diameter)";
        match self.fault.take().or(self.doubt_of_columns.take().filter(|_| !self.wanted.is_state)) {
            Some(fault) => fault,
            None if self.wanted.is_state => ReadError::new(cause),
            None => ReadError::new(format!("{cause}; {NAME_THEM}")),
        }
    }
}

/// Tells `id x y z` from `x y z radius`: the first column counts the rows, though the grains stand in no line.
#[derive(Default)]
struct Ids {
    first: DVec3,
    rows: u64,
    miscounts: bool,
    strays: bool,
}

impl Ids {
    fn add(&mut self, position: DVec3) {
        self.first = if self.rows == 0 { position } else { self.first };
        self.miscounts |= position.x != self.first.x.round() + self.rows as f64;
        self.strays |= position.with_x(0.0) != self.first.with_x(0.0);
        self.rows += 1;
    }

    fn are_likely(&self) -> bool {
        self.rows > 2 && self.strays && !self.miscounts
    }
}

#[cfg(test)]
mod tests {
    use conestep_multibody::{DQuat, DVec3, Grain};

    use super::*;
    use crate::readers::Format;
    use crate::readers::grains::parse;

    const CLEAN: &str = "x,y,z,radius\n1.5,-2,0.25,0.01\n3,4.5,6,0.02\n";

    fn check(text: &str, expected: &[Grain]) {
        let grains =
            parse(text.as_bytes(), Wanted::default()).unwrap_or_else(|error| panic!("{text:?}: {error:?}"));
        assert_eq!(format!("{:?}", grains.grains), format!("{expected:?}"), "{text:?}");
    }

    #[test]
    fn tables_are_read_as_people_save_them() {
        let expected =
            [Grain::new(DVec3::new(1.5, -2.0, 0.25), 0.01), Grain::new(DVec3::new(3.0, 4.5, 6.0), 0.02)];
        for text in [
            CLEAN,
            &CLEAN.replace(',', ";").replace('.', ","),
            &CLEAN.replace(',', "\t"),
            &CLEAN.replace(',', "   "),
            &CLEAN.replace('\n', ",,\r\n,,,,,\r\n\r\n"),
            &format!("Positions x, y, z, of bed 7\n\nsep=,\n{CLEAN}# end\n"),
            "\"X (m)\", \"Y [m]\",Z,R\n\"1,5\",-2,\"0,25\",\"0,01\"\n3,\"4,5\",6,\"0,02\"",
            "name,Diameter,z,y,x\n\"two\nlines, \"\"a\"\"\",0.02,0.25,-2,1.5\n#2\" ball,0.04,6,4.5,3\n",
            "# x y z d\n1.5 -2 0.25 0.02\n3 4.5 6 0.04\n",
            "# a bed of 5 mm beads\n1.5 -2 0.25 0.01\n#0 0 0 1\n3 4.5 6 0.02\n",
            "1,5 -2 0,25 0,01\n3 4,5 6 0,02\n",
            "# x y z r\n1.5\t-2\t0.25\t0.01\n3\t4.5\t6\t0.02\n",
            "# \"Particle Type\" \"Position.X\" \"Position.Y\" \"Position.Z\" Radius\n1 1.5 -2 0.25 0.01\n1 3 4.5 6 0.02\n",
            "# made by my script\n1.5 -2 0.25 0.01\n3 4.5 6 0.02\n",
            "# x_mm y_mm z_mm d_mm\n1500 -2000 250 20\n3000 4500 6000 40\n",
            "x (cm) y (cm) z (cm) r (mm)\n150 -200 25 10\n300 450 600 20\n",
            "x,y,z,Diameter\nm,m,cm,mm\n1.5,-2,25,20\n3,4.5,600,40\n",
            "X in mm;Y/mm;Z, mm;R (millimetres)\n1.500,0;-2.000;250;10\n3.000;4.500;6.000;20\n",
            "\"Radius\",\"Points:0\",\"Points:1\",\"Points:2\"\n0.01,1.5,-2,0.25\n0.02,3,4.5,6\n",
        ] {
            check(text, &expected);
        }
    }

    #[test]
    fn velocity_spin_and_rotation_are_optional_columns() {
        let expected = Grain::new(DVec3::X, 0.5)
            .with_velocity(DVec3::new(1.0, 2.0, 3.0))
            .with_angular_velocity(DVec3::new(4.0, 5.0, 6.0))
            .with_rotation(DQuat::from_xyzw(0.0, 0.0, 1.0, 0.0));
        check("x,y,z,qw,qx,qy,qz,vx,vy,V_z,wx,wy,wz,radius\n1,0,0,0,0,0,2,1,2,3,4,5,6,0.5\n", &[expected]);
        let moving = [Grain::new(DVec3::X, 0.5).with_velocity(DVec3::new(1.0, 2.0, 3.0))];
        for names in [
            "u,v,w",
            "Velocity:0,Velocity:1,Velocity:2",
            "Velocity.X,Velocity.Y,Velocity.Z",
            "x_vel,y_vel,z_vel",
            "vx_m_s,vy_mps,vz (m/s)",
        ] {
            check(&format!("x,y,z,r,{names}\n1,0,0,0.5,1,2,3\n"), &moving);
        }
    }

    #[test]
    fn the_scene_settles_what_the_file_leaves_open() {
        let expected = format!("{:?}", [Grain::new(DVec3::new(1.25, 0.9, 0.0), 0.002)]);
        let columns = Some(["", "x", "y", "z", "diameter"].map(str::to_owned).to_vec());
        let format = &Format { columns, decimal_mark: Some('.'), per_metre: Some(1000.0), is_scaled: false };
        for top in [
            "",
            "nr\ta\tb\tc\tsize\n",
            "0\t1\t2\t3\t4\n",
            "# in mm\n",
            "1\nLattice=\"1\t0\t0\t0\t1\"\tProperties=pos:R:3\n",
        ] {
            let text = format!("{top}7\t1,250\t900\t0\t4\n");
            let listed = parse(text.as_bytes(), Wanted { format, ..Wanted::default() }).unwrap();
            assert_eq!((format!("{:?}", listed.grains), listed.remarks), (expected.clone(), vec![]), "{top}");
        }
    }

    #[test]
    fn the_scenes_unit_is_for_the_columns_that_have_none() {
        let read = |text: &[u8], format: &Format| parse(text, Wanted { format, ..Wanted::default() });
        let in_metres = Format { per_metre: Some(1.0), ..Format::default() };
        let grains = read(b"x,y,z,d_mm\n1,0,0,4\n", &in_metres).unwrap().grains;
        assert_eq!(format!("{grains:?}"), format!("{:?}", [Grain::new(DVec3::X, 0.002)]));
        assert!(
            read(b"x_mm,y_mm,z_mm,d_mm\n1,0,0,4\n", &in_metres).unwrap_err().cause.contains("another unit")
        );
        let named =
            Format { columns: Some(["x", "y", "z", "d"].map(str::to_owned).to_vec()), ..Format::default() };
        assert!(read(b"a;b;c;Korn [\xb5m]\n1;0;0;4\n", &named).unwrap_err().cause.contains("`length_unit`"));
    }

    #[test]
    fn columns_that_are_passed_over_are_named() {
        let listed = parse(&b"id,x,y,z,r,w,U:0,mass\n1,0,0,0,1,2,3,4\n"[..], Wanted::default()).unwrap();
        assert_eq!(listed.remarks, ["has columns that are passed over: `w`, `U:0`, `mass`"]);
    }

    #[test]
    fn doubtful_tables_are_refused_with_line_and_cause() {
        for (text, line, cause) in [
            (&*CLEAN.replace("4.5", ""), Some(3), "y: the cell is empty"),
            (&CLEAN.replace("4.5,", ""), Some(3), "3 cells, but there are 4 columns"),
            (&CLEAN.replace("4.5", "4,5"), Some(3), "decimal commas"),
            (&CLEAN.replace("4.5", "\"4,500\""), Some(3), "ambiguous"),
            (&CLEAN.replace("4.5", "\"4.5"), Some(3), "never closes"),
            (&CLEAN.replace("4.5", "n/a"), Some(3), "y: `n/a`"),
            (&CLEAN.replace("1.5", "#DIV/0!"), Some(2), "x: `#DIV/0!`"),
            (&CLEAN.replace("0.02", "0"), Some(3), "radius: is 0"),
            (&CLEAN.replace("radius", "size"), Some(1), "no column `radius`"),
            (&CLEAN.replace("radius", "radius (yd)"), Some(1), "is in `yd`"),
            (&CLEAN.replace("radius", "r,d"), Some(1), "both a radius and a diameter"),
            (&CLEAN.replace("radius", "r,x"), Some(1), "more than one column for `x`"),
            (&CLEAN.replace("radius", "r,vx,vy"), Some(1), "`vx` but no `vz`"),
            (&CLEAN.replace("x,y,z", "a,b,c"), Some(1), "no header row"),
            (&format!("# lengths in mm\n{CLEAN}"), Some(1), "`length_unit`"),
            (&format!("{CLEAN}# all lengths in cm\n"), Some(4), "`length_unit`"),
            ("# xc yc zc dp\n0 0 0 1\n", Some(1), "`columns`"),
            ("# radius pos_1 pos_2 pos_3\n1 0 0 1\n", Some(1), "`columns`"),
            ("\"x\" \"y\" \"z\" \"r\"\n\"1\" 0 0 0 1\n", Some(2), "`columns`"),
            ("x y z r (mm)\n0 0 0 1\n", Some(1), "`length_unit`"),
            ("# positions and diameters\n0 0 0 1\n", Some(1), "`columns`"),
            ("1 0.5 0.1 0.3\n2 0.7 0.2 0.1\n3 0.1 0.1 0.2\n", None, "counts the rows"),
            ("0,1,2,3\n0.5,0.1,0.3,0.01\n", None, "`columns`"),
            ("0.5 0.1 0.3 0.01 7\n", None, "`columns`"),
            ("x\ty\tz\tr\n1,250\t0\t0\t1\n900\t0\t0\t1\n", None, "decimal_mark"),
            ("id,x,y,z,r\n1,0,0,0,1\n#2,5,0,0,1\n", Some(3), "may be a comment"),
            ("x,y,z,r,note\n0,0,0,1,\"a\n5,0,0,1,b\n", Some(2), "never closes"),
            ("id,x,y,z,r\n1,1,1,1,1\nTotal,1,1,1,1\n", Some(3), "sums up"),
            ("x,y,z,radius\n\n", None, "no grains"),
        ] {
            let error = parse(text.as_bytes(), Wanted::default()).unwrap_err();
            assert!(error.line == line && error.cause.contains(cause), "{text:?}: {error:?}");
        }
    }
}
