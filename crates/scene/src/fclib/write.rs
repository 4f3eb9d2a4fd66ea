//! Writes a problem as FCLIB's C library does: 32-bit indices, scalars as lists of one, and strings
//! that end in a zero. As in the public files, local matrices go by rows and global ones as triplets.

use std::fs;
use std::ops::Range;
use std::path::Path;

use conestep_solver::{MatrixForm, MatrixProblem, SparseMatrix};
use rust_hdf5::{DatatypeMessage, H5File, H5Group, H5Type, Hdf5Error, LibverBound};

use super::{COMPRESSED_ROWS, Fault, FclibFile, GLOBAL, INFO, LOCAL, ROLLING};
use crate::results::unfinished;

pub(super) fn write(file: &FclibFile, path: &Path) -> Result<(), Fault> {
    let group = group_for(&file.problem)?;
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(Fault::of_file("cannot be written: it is not a file"));
    }
    let unfinished = unfinished(path);
    let attempt = || {
        // The oldest layout, which every version of the HDF5 library reads.
        let hdf5 =
            H5File::options().libver(LibverBound::Earliest).best_effort_locking().create(&unfinished)?;
        write_problem(file, &hdf5.create_group(group)?)?;
        write_guess(file, &hdf5)?;
        hdf5.close()?;
        Ok(fs::rename(&unfinished, path)?)
    };
    attempt().map_err(|error: Hdf5Error| {
        // The first error is the one to report, and there may be nothing to remove.
        let _ = fs::remove_file(&unfinished);
        Fault::of_file(format!("cannot be written: {error}"))
    })
}

/// The group that can hold the problem.
fn group_for(problem: &MatrixProblem) -> Result<&'static str, Fault> {
    let refuse = |what: &str| Err(Fault::of_file(format!("an FCLIB file cannot hold {what}")));
    let (constraints, entries) = (problem.constraints(), |matrix: &SparseMatrix| matrix.entries().len());
    let (group, most_entries) = match (problem.form(), constraints.rolling()) {
        _ if constraints.spinning().is_some() => return refuse("spinning friction"),
        (MatrixForm::Local { .. }, Some(_)) => return refuse("rolling friction in the local form"),
        (MatrixForm::Local { delassus, .. }, None) => {
            let contact_rows = constraints.rows() - constraints.equalities();
            let mut below: Vec<_> =
                delassus.entries().filter(|it| it.0 >= contact_rows && it.1 < contact_rows).collect();
            below.sort_by_key(|it| (it.1, it.0));
            let right = delassus.entries().filter(|it| it.0 < contact_rows && it.1 >= contact_rows);
            if !right.eq(below.into_iter().map(|(row, column, value)| (column, row, value))) {
                return refuse("a local matrix that is unsymmetric between contacts and equalities");
            }
            (LOCAL, entries(delassus))
        }
        (MatrixForm::Global { mass, jacobian, .. }, rolling) => {
            (if rolling.is_some() { ROLLING } else { GLOBAL }, entries(mass).max(entries(jacobian)))
        }
        _ => return refuse("this form of matrix"),
    };
    if i32::try_from(most_entries).is_ok() {
        Ok(group)
    } else {
        refuse(&format!("a matrix of {most_entries} entries"))
    }
}

fn write_problem(file: &FclibFile, group: &H5Group) -> Result<(), Hdf5Error> {
    let constraints = file.problem.constraints();
    let split = constraints.rows() - constraints.equalities();
    let (contacts, equalities) = (0..split, split..constraints.rows());
    list(group, "spacedim", &[constraints.rows_per_contact() as i32])?;
    let vectors = group.create_group("vectors")?;
    list(&vectors, "mu", constraints.frictions())?;
    if let Some(rolling) = constraints.rolling() {
        list(&vectors, "mu_r", rolling)?;
    }
    match file.problem.form() {
        MatrixForm::Local { delassus, free_velocities, .. } => {
            Part::of(delassus, &contacts, &contacts).write_by_rows(group, "W")?;
            list(&vectors, "q", &free_velocities[..split])?;
            if !equalities.is_empty() {
                Part::of(delassus, &contacts, &equalities).write_by_rows(group, "V")?;
                Part::of(delassus, &equalities, &equalities).write_by_rows(group, "R")?;
                list(&vectors, "s", &free_velocities[split..])?;
            }
        }
        MatrixForm::Global { mass, jacobian, momenta, biases, .. } => {
            let bodies = 0..momenta.len();
            Part::of(mass, &bodies, &bodies).write_triplets(group, "M")?;
            Part::of(jacobian, &bodies, &contacts).write_triplets(group, "H")?;
            list(&vectors, "f", momenta)?;
            list(&vectors, "w", &biases[..split])?;
            if !equalities.is_empty() {
                Part::of(jacobian, &bodies, &equalities).write_triplets(group, "G")?;
                list(&vectors, "b", &biases[split..])?;
            }
        }
        // No group is found for any other.
        _ => {}
    }
    let info = group.create_group("info")?;
    for (name, text) in INFO.iter().zip(&file.info) {
        let bytes = [text.replace('\0', "\u{fffd}").as_bytes(), &[0]].concat();
        let string = DatatypeMessage::fixed_string(bytes.len() as u32);
        info.new_dataset::<u8>().datatype(string).scalar().create(name)?.write_raw_bytes(&bytes)?;
    }
    Ok(())
}

fn write_guess(file: &FclibFile, hdf5: &H5File) -> Result<(), Hdf5Error> {
    let Some(impulses) = file.guess() else { return Ok(()) };
    let mut problem = std::borrow::Cow::Borrowed(&file.problem);
    if problem.impulses() != impulses {
        problem.to_mut().set_impulses(impulses).map_err(std::io::Error::other)?;
    }
    let guesses = hdf5.create_group("guesses")?;
    list(&guesses, "number_of_guesses", &[1i32])?;
    let (guess, split) = (guesses.create_group("1")?, impulses.len() - problem.constraints().equalities());
    list(&guess, "r", &impulses[..split])?;
    list(&guess, "u", &problem.velocities()[..split])?;
    if split < impulses.len() {
        list(&guess, "l", &impulses[split..])?;
    }
    problem.body_velocities().map_or(Ok(()), |velocities| list(&guess, "v", &velocities))
}

fn list<T: H5Type>(group: &H5Group, name: &str, numbers: &[T]) -> Result<(), Hdf5Error> {
    group.new_dataset::<T>().shape([numbers.len() as u64]).create(name)?.write_raw(numbers)
}

/// A rectangle of a matrix, with its entries by row.
#[derive(Default)]
struct Part {
    size: [i32; 2],
    rows: Vec<i32>,
    columns: Vec<i32>,
    values: Vec<f64>,
}

impl Part {
    fn of(matrix: &SparseMatrix, rows: &Range<usize>, columns: &Range<usize>) -> Self {
        let mut part = Self { size: [rows.len() as i32, columns.len() as i32], ..Self::default() };
        for (row, column, value) in
            matrix.entries().filter(|it| rows.contains(&it.0) && columns.contains(&it.1))
        {
            part.rows.push((row - rows.start) as i32);
            part.columns.push((column - columns.start) as i32);
            part.values.push(value);
        }
        part
    }

    /// Readers disagree on which of `p` and `i` holds the rows. So if the matrix would fit transposed, as only M may
    /// without harm, it is written by rows.
    fn write_triplets(&self, parent: &H5Group, name: &str) -> Result<(), Hdf5Error> {
        let side = self.size[0].min(self.size[1]);
        if name != "M" && self.rows.iter().chain(&self.columns).all(|&index| index < side) {
            return self.write_by_rows(parent, name);
        }
        self.write(&parent.create_group(name)?, self.values.len() as i32, &self.columns, &self.rows)
    }

    fn write_by_rows(&self, parent: &H5Group, name: &str) -> Result<(), Hdf5Error> {
        let starts: Vec<i32> =
            (0..=self.size[0]).map(|row| self.rows.partition_point(|&it| it < row) as i32).collect();
        self.write(&parent.create_group(name)?, COMPRESSED_ROWS, &starts, &self.columns)
    }

    fn write(&self, group: &H5Group, nz: i32, p: &[i32], i: &[i32]) -> Result<(), Hdf5Error> {
        for (name, number) in
            [("m", self.size[0]), ("n", self.size[1]), ("nz", nz), ("nzmax", self.values.len() as i32)]
        {
            list(group, name, &[number])?;
        }
        list(group, "p", p)?;
        list(group, "i", i)?;
        list(group, "x", &self.values)
    }
}
