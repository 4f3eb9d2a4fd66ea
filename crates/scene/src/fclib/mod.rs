//! Frictional contact problems in the HDF5 layout of the FCLIB collection.
//!
//! ```text
//! /fclib_local             u = W r + V λ + q      Vᵀ r + R λ + s = 0
//! /fclib_global            M v = H r + G λ + f    u = Hᵀ v + w      Gᵀ v + b = 0
//! /fclib_global_rolling    the same, with rows of rolling friction
//! ```
//!
//! The equalities (V, R, s, G and b) are optional. In a [`MatrixProblem`] their rows follow the contacts'.

mod datasets;
mod read;
mod write;

use std::path::{Path, PathBuf};

use conestep_solver::MatrixProblem;

const LOCAL: &str = "fclib_local";
const GLOBAL: &str = "fclib_global";
const ROLLING: &str = "fclib_global_rolling";
/// The values of a matrix's `nz` that are no count of triplets.
const COMPRESSED_COLUMNS: i32 = -1;
const COMPRESSED_ROWS: i32 = -2;
/// The datasets of the group `info`.
const INFO: [&str; 3] = ["title", "description", "math_info"];

/// An FCLIB problem, with what its file says about it.
///
/// ```
/// use conestep_scene::{FclibFile, SceneSource};
/// use conestep_solver::{FrictionModel, MatrixProblem, Solver, SolverSettings};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("landing.hdf5");
/// let mut world = SceneSource::built_in("packing")?.with_override("grains.spheres.count=30").load()?.into_world();
/// world.keep_problem(true);
/// while world.time() < 1.0 {
///     world.step()?;
/// }
/// let problem = MatrixProblem::of_bodies(world.problem().ok_or("no step was taken")?)?;
/// FclibFile::new(problem).with_title("Spheres land in a box").write(&path)?;
///
/// let mut problem = FclibFile::read(&path)?.into_problem();
/// Solver::new(SolverSettings::default())?.solve_matrix(&mut problem)?;
/// assert!(problem.error(FrictionModel::Coulomb) <= 1e-8);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct FclibFile {
    problem: MatrixProblem,
    guess: Option<Vec<f64>>,
    /// In the order of [`INFO`].
    info: [String; 3],
    warnings: Vec<String>,
}

impl FclibFile {
    /// A file to be written. Unless they are all zero, the problem's impulses become its guess.
    pub fn new(problem: MatrixProblem) -> Self {
        let guess = problem.impulses().iter().any(|&part| part != 0.0).then(|| problem.impulses().to_vec());
        Self { problem, guess, info: Default::default(), warnings: Vec::new() }
    }

    /// Reads a local or a global problem, in two dimensions or three, with any equalities and rolling friction.
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, holds no such problem, or needs more memory than there is.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, FclibError> {
        read::read(path.as_ref(), None).map_err(|fault| fault.in_file(path.as_ref()))
    }

    /// The same for a file whose triplets are known to have their rows in `p`, as the header of the C library says, or
    /// their columns, as the public collection has. [`Self::read`] takes the order in which they fit, and else the second.
    ///
    /// # Errors
    /// As for [`Self::read`].
    pub fn read_with_triplets(path: impl AsRef<Path>, rows_in_p: bool) -> Result<Self, FclibError> {
        read::read(path.as_ref(), Some(rows_in_p)).map_err(|fault| fault.in_file(path.as_ref()))
    }

    /// Writes the file, replacing any of that name once the new one is complete.
    ///
    /// # Errors
    /// If it cannot be written, or if the problem has what FCLIB has no place for: spinning friction, rolling
    /// friction in the local form, or a matrix of more than 2³¹ − 1 entries.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), FclibError> {
        write::write(self, path.as_ref()).map_err(|fault| fault.in_file(path.as_ref()))
    }

    /// Sets the title.
    #[must_use]
    pub fn with_title(mut self, title: impl Into<String>) -> Self {
        self.info[0] = title.into();
        self
    }

    /// Sets the description.
    #[must_use]
    pub fn with_description(mut self, description: impl Into<String>) -> Self {
        self.info[1] = description.into();
        self
    }

    /// The title, which may be empty.
    pub fn title(&self) -> &str {
        &self.info[0]
    }

    /// The description, which may be empty.
    pub fn description(&self) -> &str {
        &self.info[1]
    }

    /// The problem. As it is read, its impulses are zero.
    pub fn problem(&self) -> &MatrixProblem {
        &self.problem
    }

    /// Hands over the problem, to be solved.
    pub fn into_problem(self) -> MatrixProblem {
        self.problem
    }

    /// The impulses of the file's first guess, for [`MatrixProblem::set_impulses`].
    pub fn guess(&self) -> Option<&[f64]> {
        self.guess.as_deref()
    }

    /// What the reader had to assume or to leave out.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// Why an FCLIB file was not read or written. It prints as `file: place: cause`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {fault}", file.display())]
pub struct FclibError {
    file: PathBuf,
    fault: Fault,
}

impl FclibError {
    /// The file.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The group or dataset that is at fault, such as `fclib_local/W/p`.
    pub fn place(&self) -> Option<&str> {
        self.fault.place.as_deref()
    }

    /// What is wrong.
    pub fn cause(&self) -> &str {
        &self.fault.cause
    }
}

/// An error whose file is yet to be named.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", place.as_ref().map_or(String::new(), |place| format!("{place}: ")))]
struct Fault {
    place: Option<String>,
    cause: String,
}

impl Fault {
    fn at(place: &str, cause: impl Into<String>) -> Self {
        Self { place: Some(place.to_owned()), cause: cause.into() }
    }

    fn of_file(cause: impl Into<String>) -> Self {
        Self { place: None, cause: cause.into() }
    }

    fn in_file(self, file: &Path) -> FclibError {
        FclibError { file: file.to_owned(), fault: self }
    }
}
