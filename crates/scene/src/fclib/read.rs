//! Puts a file's matrices and vectors together into a problem.

use std::path::Path;

use conestep_solver::{Constraints, MatrixProblem, SolverError, SparseMatrix};

use super::datasets::Datasets;
use super::{Fault, FclibFile, GLOBAL, INFO, LOCAL, ROLLING};

/// W is symmetric but for its writer's rounding if no entry differs from its mirror image by this share of the greatest.
const SYMMETRIC: f64 = 0.01;

pub(super) fn read(path: &Path, rows_in_p: Option<bool>) -> Result<FclibFile, Fault> {
    let datasets = Datasets::open(path)?;
    let names = datasets.top_names()?;
    let mut groups =
        [LOCAL, GLOBAL, ROLLING].into_iter().filter(|group| names.iter().any(|name| name == group));
    let Some(group) = groups.next() else {
        return Err(match names.iter().find(|name| name.starts_with("fclib")) {
            Some(name) => Fault::at(name, "is a kind of problem that is not supported"),
            None => Fault::of_file(format!(
                "holds no FCLIB problem: it has none of {LOCAL}, {GLOBAL} and {ROLLING}"
            )),
        });
    };
    let warnings =
        groups.map(|other| format!("{other} is left out, as the file also holds {group}")).collect();
    // One writer has one order, which any of its oblong matrices shows.
    let shown = || ["H", "G", "V"].iter().find_map(|name| datasets.has_rows_in_p(&format!("{group}/{name}")));
    let rows_in_p = rows_in_p.or_else(shown);
    let mut reader = Reader { datasets, group, rows_in_p, warnings };
    let constraints = reader.contacts()?;
    let problem = if group == LOCAL { reader.local(constraints)? } else { reader.global(constraints)? };
    let info = INFO.map(|name| {
        let place = reader.place(&format!("info/{name}"));
        reader.optional(&place, |datasets| datasets.text(&place)).unwrap_or_default()
    });
    let guess = reader.guess(problem.constraints());
    Ok(FclibFile { problem, guess, info, warnings: reader.warnings })
}

struct Reader {
    datasets: Datasets,
    /// The group that holds the problem.
    group: &'static str,
    /// The order of the triplets, if the caller or the file tells it.
    rows_in_p: Option<bool>,
    warnings: Vec<String>,
}

impl Reader {
    fn place(&self, name: &str) -> String {
        format!("{}/{name}", self.group)
    }

    fn vector(&self, name: &str) -> Result<Vec<f64>, Fault> {
        self.datasets.vector(&self.place(&format!("vectors/{name}")))
    }

    fn matrix(&mut self, name: &str, size: [usize; 2], reason: &str) -> Result<SparseMatrix, Fault> {
        let place = self.place(name);
        let matrix = self.datasets.matrix(&place, size, reason, self.rows_in_p == Some(true))?;
        if self.rows_in_p.is_none()
            && name != "M"
            && self.datasets.has_triplets(&place)
            && !is_symmetric(&matrix, size)
        {
            self.warnings.push(format!(
                "the triplets of {place} fit in either order, and `p` is taken for the columns; --triplets says which it holds"
            ));
        }
        Ok(matrix)
    }

    fn has_any(&self, names: &[&str]) -> Result<bool, Fault> {
        names.iter().try_fold(false, |any, name| Ok(any | self.datasets.has(&self.place(name))?))
    }

    fn refusal(&self, error: &SolverError) -> Fault {
        Fault::at(
            self.group,
            if error.key() == "matrix" { error.cause().to_owned() } else { error.to_string() },
        )
    }

    fn contacts(&self) -> Result<Constraints, Fault> {
        let mut constraints = Constraints::new(self.vector("mu")?);
        if self.group == ROLLING {
            constraints = constraints.with_rolling(self.vector("mu_r")?);
        } else if self.has_any(&["vectors/mu_r"])? {
            return Err(Fault::at(
                &self.place("vectors/mu_r"),
                format!("rolling friction is supported only in {ROLLING}"),
            ));
        }
        // Despite its name, it is the number of rows that a contact has.
        let (place, choices) = (self.place("spacedim"), [constraints.clone().planar(), constraints]);
        let (stated, [planar, spatial]) =
            (self.datasets.whole(&place)?, choices.each_ref().map(Constraints::rows_per_contact));
        choices.into_iter().find(|choice| choice.rows_per_contact() as i32 == stated).ok_or_else(|| {
            Fault::at(&place, format!("is {stated}, and only {planar} and {spatial} are supported"))
        })
    }

    /// A vector that has an entry for each row of each contact.
    fn contact_vector(&self, name: &str, contacts: &Constraints) -> Result<Vec<f64>, Fault> {
        let (vector, rows) = (self.vector(name)?, contacts.rows());
        if vector.len() == rows {
            return Ok(vector);
        }
        let cause = format!("has {} entries, and needs {rows}: spacedim for each entry of mu", vector.len());
        Err(Fault::at(&self.place(&format!("vectors/{name}")), cause))
    }

    fn local(&mut self, mut constraints: Constraints) -> Result<MatrixProblem, Fault> {
        let mut free_velocities = self.contact_vector("q", &constraints)?;
        let rows = free_velocities.len();
        let mut delassus = self.matrix("W", [rows, rows], "q")?;
        if self.has_any(&["V", "R", "vectors/s"])? {
            let offsets = self.vector("s")?;
            let equalities = offsets.len();
            let coupling = self.matrix("V", [rows, equalities], "q and s")?;
            let corner = self.matrix("R", [equalities, equalities], "s")?;
            let right = shifted(&coupling, [0, rows]);
            let entries = delassus.entries().chain(right.clone()).chain(right.map(mirrored));
            let size = rows + equalities;
            delassus = SparseMatrix::from_triplets(size, size, entries.chain(shifted(&corner, [rows, rows])))
                .map_err(|error| self.refusal(&error))?;
            free_velocities.extend(offsets);
            constraints = constraints.with_equalities(equalities);
        }
        MatrixProblem::local(delassus, free_velocities, constraints).map_err(|error| self.refusal(&error))
    }

    fn global(&mut self, mut constraints: Constraints) -> Result<MatrixProblem, Fault> {
        let (momenta, mut biases) = (self.vector("f")?, self.contact_vector("w", &constraints)?);
        let (size, rows) = (momenta.len(), biases.len());
        let mass = self.mass(size)?;
        let mut jacobian = self.matrix("H", [size, rows], "f and w")?;
        if self.has_any(&["G", "vectors/b"])? {
            let offsets = self.vector("b")?;
            let equalities = self.matrix("G", [size, offsets.len()], "f and b")?;
            let entries = jacobian.entries().chain(shifted(&equalities, [0, rows]));
            jacobian = SparseMatrix::from_triplets(size, rows + offsets.len(), entries)
                .map_err(|error| self.refusal(&error))?;
            constraints = constraints.with_equalities(offsets.len());
            biases.extend(offsets);
        }
        MatrixProblem::global(mass, jacobian, momenta, biases, constraints)
            .map_err(|error| self.refusal(&error))
    }

    /// Some files hold one triangle of M, with nothing to say so. No true mass matrix looks like that.
    fn mass(&mut self, size: usize) -> Result<SparseMatrix, Fault> {
        let mass = self.matrix("M", [size, size], "f")?;
        let beside = mass.entries().filter(|entry| entry.0 != entry.1);
        let triangle =
            match [true, false].map(|upper| beside.clone().any(|entry| (entry.0 < entry.1) == upper)) {
                [true, false] => "upper",
                [false, true] => "lower",
                _ => {
                    drop(beside);
                    return Ok(mass);
                }
            };
        self.warnings.push(format!(
            "{} holds only its {triangle} triangle, and is taken to be symmetric",
            self.place("M")
        ));
        SparseMatrix::from_triplets(size, size, mass.entries().chain(beside.map(mirrored)))
            .map_err(|error| self.refusal(&error))
    }

    fn guess(&mut self, constraints: &Constraints) -> Option<Vec<f64>> {
        const GUESS: &str = "guesses/1";
        self.optional(GUESS, |datasets| {
            let mut guess = datasets.vector(&format!("{GUESS}/r"))?;
            if constraints.equalities() > 0 {
                guess.extend(datasets.vector(&format!("{GUESS}/l"))?);
            }
            if guess.len() == constraints.rows() {
                return Ok(guess);
            }
            Err(Fault::at(GUESS, format!("has {} impulses, and needs {}", guess.len(), constraints.rows())))
        })
    }

    /// A part that the problem can do without: a fault in it is only a warning.
    fn optional<T>(&mut self, place: &str, read: impl FnOnce(&Datasets) -> Result<T, Fault>) -> Option<T> {
        let part = self.datasets.has(place).and_then(|has| has.then(|| read(&self.datasets)).transpose());
        part.unwrap_or_else(|fault| {
            self.warnings.push(format!("{place} is left out: {fault}"));
            None
        })
    }
}

type Entry = (usize, usize, f64);

fn shifted(matrix: &SparseMatrix, [down, right]: [usize; 2]) -> impl Iterator<Item = Entry> + Clone {
    matrix.entries().map(move |(row, column, value)| (row + down, column + right, value))
}

fn is_symmetric(matrix: &SparseMatrix, size: [usize; 2]) -> bool {
    let greatest =
        |matrix: &SparseMatrix| matrix.entries().fold(0.0, |most: f64, entry| most.max(entry.2.abs()));
    let opposite = matrix.entries().map(|(row, column, value)| (column, row, -value));
    let side = size[0].max(size[1]);
    SparseMatrix::from_triplets(side, side, matrix.entries().chain(opposite))
        .is_ok_and(|difference| greatest(&difference) <= SYMMETRIC * greatest(matrix))
}

fn mirrored((row, column, value): Entry) -> Entry {
    (column, row, value)
}
