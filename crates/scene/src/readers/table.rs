//! A table of grains, one to a row, read a line at a time: CSV, plain columns, or Yade's text.

use super::ReadError;
use super::cells::Cells;
use super::columns::{Columns, Entry};
use super::grains::Wanted;
use super::text::{Lines, Numbers};

/// A spreadsheet's last row often begins with one of these, and would pass for a grain.
const SUMMARY_LABELS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

/// Hands over each row with its name, in which any quotes are still doubled.
pub(super) fn each_row(
    mut lines: Lines<'_>,
    wanted: Wanted<'_>,
    mut take: impl FnMut(Option<&str>, Entry),
) -> Result<(), ReadError> {
    let (mut row, mut continuation, mut count) = (String::new(), String::new(), 0);
    let columns = find_columns(&mut lines, &mut row, wanted)?;
    let (mut cells, mut numbers) = (Cells::default(), Numbers::default());
    loop {
        let line = lines.number();
        if !columns.is_comment(&row) {
            while !cells.split(&row, columns.separator) {
                // Splitting again only at a quote keeps a stray one from costing a pass for every line.
                loop {
                    if !lines.read(&mut continuation)? {
                        return Err(ReadError::at(line, "a quote opens here and never closes"));
                    }
                    row.push('\n');
                    row.push_str(&continuation);
                    if continuation.contains('"') {
                        break;
                    }
                }
            }
            if let Some(first) = cells.iter(&row).find(|cell| !cell.is_empty()) {
                if SUMMARY_LABELS.iter().any(|label| first.trim_end_matches(':').eq_ignore_ascii_case(label))
                {
                    return Err(ReadError::at(line, format!("the row `{first}` sums up others; remove it")));
                }
                let entry =
                    columns.entry(&row, &cells, &mut numbers).map_err(|cause| ReadError::at(line, cause))?;
                count += 1;
                if count > wanted.share.most_grains() {
                    return Err(ReadError::at(line, format!("the limit is {} grains", count - 1)));
                }
                take(columns.name(&row, &cells), entry);
            }
        }
        if !lines.read(&mut row)? {
            return Ok(());
        }
    }
}

/// Reads past titles and the header. In a file without a header, the first grain is left in `row`.
fn find_columns(lines: &mut Lines<'_>, row: &mut String, wanted: Wanted<'_>) -> Result<Columns, ReadError> {
    // A title may mention x, y and z, so a faulty header is reported only if no sound one follows.
    let mut fault = None;
    let mut after_title = false;
    while lines.read(row)? {
        let comment = row.trim_start().strip_prefix('#');
        // Yade names its columns as in `#format x_y_z_r`. With `attrs`, the next line names them all.
        let of_yade = comment.and_then(|it| it.strip_prefix("format ")).filter(|it| !it.contains("attrs"));
        let header = of_yade.map_or(comment.unwrap_or(row).to_owned(), |it| it.replace('_', " "));
        match Columns::from_header(&header, wanted) {
            Ok(Some(columns)) => {
                row.clear();
                return Ok(columns);
            }
            Err(cause) => fault = Some(ReadError::at(lines.number(), cause)),
            Ok(None) if comment.is_some() || row.trim().is_empty() => {}
            Ok(None) => {
                match Columns::from_first_row(row, wanted)
                    .filter(|_| wanted.only.is_none() && !wanted.is_state)
                {
                    None => after_title = true,
                    // What seemed a title may be a header in other words, or a damaged first grain.
                    Some(_) if after_title || fault.is_some() => break,
                    Some(columns) => return Ok(columns),
                }
            }
        }
    }
    Err(fault.unwrap_or_else(|| {
        ReadError::new("has no header row with the columns x, y, z and radius (or diameter)")
    }))
}

#[cfg(test)]
mod tests {
    use conestep_multibody::{DQuat, DVec3, Grain};

    use super::*;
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
            "note,Diameter,z,y,x\n\"two\nlines, \"\"a\"\"\",0.02,0.25,-2,1.5\n#2\" ball,0.04,6,4.5,3\n",
            "# x y z d\n1.5 -2 0.25 0.02\n3 4.5 6 0.04\n",
            "# a bed\n1.5 -2 0.25 0.01\n3 4.5 6 0.02\n",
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
            (&CLEAN.replace("radius", "radius (ft)"), Some(1), "is in ft"),
            (&CLEAN.replace("radius", "r,d"), Some(1), "both a radius and a diameter"),
            (&CLEAN.replace("radius", "r,x"), Some(1), "more than one column for `x`"),
            (&CLEAN.replace("radius", "r,vx,vy"), Some(1), "`vx` but no `vz`"),
            (&CLEAN.replace("x,y,z", "a,b,c"), None, "no header row"),
            ("id,x,y,z,r\n1,1,1,1,1\nTotal,1,1,1,1\n", Some(3), "sums up"),
            ("x,y,z,radius\n\n", None, "no grains"),
        ] {
            let error = parse(text.as_bytes(), Wanted::default()).unwrap_err();
            assert!(error.line == line && error.cause.contains(cause), "{text:?}: {error:?}");
        }
    }
}
