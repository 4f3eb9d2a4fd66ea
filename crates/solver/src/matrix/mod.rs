//! Problems that come as explicit matrices, as those of the FCLIB collection do.

mod bodies;
mod constraints;
mod sparse;
mod sweeps;

use std::sync::Arc;

pub use constraints::Constraints;
pub use sparse::SparseMatrix;

use crate::accurate::{self, Allowance};
use crate::record::Trace;
use crate::rows::small::add_times;
use crate::rows::{Mass, Progress, RowSystem, Test};
use crate::stopping::{Activity, StoppingRule};
use crate::{FrictionModel, Method, SolveReport, SolverError, SolverSettings, apgd};

const DEFAULT_TOLERANCE: f64 = 1e-8;
/// The factors of a mass matrix may take this many bytes.
const MASS_MEMORY: usize = u32::MAX as usize;

/// Impulses r and velocities u that are tied by matrices, and by the laws of [`Constraints`].
///
/// ```
/// use conestep_solver::{FrictionModel, MatrixProblem, Solver, SolverSettings, SparseMatrix};
///
/// // A ball of 1 kg lands at 1 m/s, and slides at 5 m/s.
/// let delassus = SparseMatrix::from_triplets(3, 3, [(0, 0, 1.0), (1, 1, 3.5), (2, 2, 3.5)])?;
/// let mut problem = MatrixProblem::local(delassus, vec![-1.0, 5.0, 0.0], vec![0.5])?;
/// Solver::new(SolverSettings::default())?.solve_matrix(&mut problem)?;
/// assert!(problem.error(FrictionModel::Coulomb) < 1e-8);
/// assert!((problem.impulses()[1] + 0.5).abs() < 1e-7);
/// # Ok::<(), conestep_solver::SolverError>(())
/// ```
#[derive(Clone, Debug)]
pub struct MatrixProblem {
    /// W or H, as given.
    matrix: SparseMatrix,
    /// f and w of the global form.
    momenta: Vec<f64>,
    biases: Vec<f64>,
    constraints: Constraints,
    system: RowSystem,
    tolerance: f64,
    impulses: Vec<f64>,
    velocities: Vec<f64>,
}

/// The matrices and vectors of a [`MatrixProblem`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum MatrixForm<'a> {
    /// u = W r + q.
    #[non_exhaustive]
    Local {
        /// W.
        delassus: &'a SparseMatrix,
        /// q.
        free_velocities: &'a [f64],
    },
    /// M v = H r + f, and u = Hᵀ v + w.
    #[non_exhaustive]
    Global {
        /// M.
        mass: &'a SparseMatrix,
        /// H, which has a column for each row of the constraints.
        jacobian: &'a SparseMatrix,
        /// f.
        momenta: &'a [f64],
        /// w.
        biases: &'a [f64],
    },
}

impl MatrixProblem {
    /// The local form, u = W r + q. W may be singular, and need not be quite symmetric. A list of
    /// friction coefficients will do for the constraints.
    ///
    /// # Errors
    /// If sizes disagree, a number is not finite, or a friction or an entry on W's diagonal is negative.
    pub fn local(
        delassus: SparseMatrix,
        free_velocities: Vec<f64>,
        constraints: impl Into<Constraints>,
    ) -> Result<Self, SolverError> {
        let constraints = constraints.into();
        constraints.validate()?;
        let rows = constraints.rows();
        check_vector("q", &free_velocities, rows)?;
        check_size("W", &delassus, [rows, rows])?;
        let largest = delassus.entries().fold(0.0, |most, entry| entry.2.abs().max(most));
        if let Some(row) = (0..rows).find(|&row| delassus.at(row, row) < -f64::EPSILON * largest) {
            return Err(SolverError::new("matrix", format!("W is negative at ({row}, {row})")));
        }
        let mut system = RowSystem::of_matrix(&delassus, constraints.laws());
        system.free = free_velocities;
        Ok(Self::new(delassus, constraints, system))
    }

    /// The global form, M v = H r + f and u = Hᵀ v + w. Both triangles of M must be given.
    ///
    /// # Errors
    /// If sizes disagree, a number is not finite, a friction is negative, or M is singular or needs
    /// more than 4 GB to factorise.
    pub fn global(
        mass: SparseMatrix,
        jacobian: SparseMatrix,
        momenta: Vec<f64>,
        biases: Vec<f64>,
        constraints: impl Into<Constraints>,
    ) -> Result<Self, SolverError> {
        let constraints = constraints.into();
        constraints.validate()?;
        let (size, rows) = (mass.rows(), constraints.rows());
        check_vector("f", &momenta, size)?;
        check_vector("w", &biases, rows)?;
        check_size("M", &mass, [size, size])?;
        check_size("H", &jacobian, [size, rows])?;
        let mass = Mass::new(mass, MASS_MEMORY)?;
        let mut system = RowSystem::of_matrix(&jacobian.transposed(), constraints.laws());
        system.free = system.times(&mass.divide(momenta.clone()));
        add_times(&mut system.free, 1.0, &biases);
        check_vector("Hᵀ M⁻¹ f + w", &system.free, rows)?;
        system.mass = Some(Arc::new(mass));
        Ok(Self { momenta, biases, ..Self::new(jacobian, constraints, system) })
    }

    fn new(matrix: SparseMatrix, constraints: Constraints, system: RowSystem) -> Self {
        let (impulses, velocities) = (vec![0.0; system.len()], system.free.clone());
        let (momenta, biases) = Default::default();
        Self {
            matrix,
            momenta,
            biases,
            constraints,
            system,
            tolerance: DEFAULT_TOLERANCE,
            impulses,
            velocities,
        }
    }

    /// Sets the [`error`](Self::error) at which a solve stops; 1e-8 by default. The settings' tolerance
    /// multiplies it, and a report's residual is the error over it.
    #[must_use]
    pub fn with_tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Sets the impulses, which the next solve starts from.
    ///
    /// # Errors
    /// If there is not one finite number for each row.
    pub fn set_impulses(&mut self, impulses: &[f64]) -> Result<(), SolverError> {
        check_vector("r", impulses, self.system.len())?;
        (self.impulses, self.velocities) = (impulses.to_vec(), self.system.velocities(impulses));
        Ok(())
    }

    /// The matrices and vectors, as they were given.
    pub fn form(&self) -> MatrixForm<'_> {
        let (matrix, momenta, biases) = (&self.matrix, &self.momenta, &self.biases);
        match &self.system.mass {
            Some(mass) => MatrixForm::Global { mass: &mass.matrix, jacobian: matrix, momenta, biases },
            None => MatrixForm::Local { delassus: matrix, free_velocities: &self.system.free },
        }
    }

    /// What the rows stand for.
    pub fn constraints(&self) -> &Constraints {
        &self.constraints
    }

    /// r, row by row: zero at first, and then the best that the last solve reached.
    pub fn impulses(&self) -> &[f64] {
        &self.impulses
    }

    /// u under those impulses.
    pub fn velocities(&self) -> &[f64] {
        &self.velocities
    }

    /// v under those impulses, if the form is global.
    pub fn body_velocities(&self) -> Option<Vec<f64>> {
        let mass = self.system.mass.as_ref()?;
        let mut momenta = self.system.momenta(&self.impulses, mass);
        add_times(&mut momenta, 1.0, &self.momenta);
        Some(mass.divide(momenta))
    }

    /// FCLIB's error of the impulses, |r − Π(r − û)| / |q|. Π is the Euclidean projection on the
    /// cones. With Coulomb's law, û is u with friction × slip speed added along each normal; in the
    /// relaxed model it is u. If q is zero, the error is not divided.
    pub fn error(&self, model: FrictionModel) -> f64 {
        self.system.error(&self.impulses, &self.velocities, model)
    }

    /// ½ rᵀW r + qᵀr, which the relaxed model minimises.
    pub fn objective(&self) -> f64 {
        self.system.objective(&self.impulses, &self.velocities)
    }

    pub(crate) fn solve(&mut self, settings: &SolverSettings) -> Result<SolveReport, SolverError> {
        if !(self.tolerance > 0.0 && self.tolerance.is_finite()) {
            return Err(SolverError::new("tolerance", format!("is {}, must be above 0", self.tolerance)));
        }
        let system = &self.system;
        let activity = Activity { contacts: system.blocks.len(), ..Activity::default() };
        let rule = StoppingRule::new(settings, 0.0, activity, usize::MAX);
        let guess = if system.free.iter().all(|&it| it == 0.0) { &system.free } else { &self.impulses };
        let method = if settings.method == Method::Auto { Method::Newton } else { settings.method };
        let mut progress =
            Progress::new(system, settings.friction, Test::Error(self.tolerance), rule, guess.clone())
                .traced(Trace::new(settings, 0, method));
        let allowance = Allowance::memory(settings.memory_limit);
        match settings.method {
            Method::Newton => _ = accurate::solve(&mut progress, allowance)?,
            Method::Auto => {
                // Sweeps take over if the factors are too large, or if `newton` fails and they are cheap.
                let is_too_large = accurate::solve(&mut progress, allowance).is_err();
                if is_too_large || system.mass.as_ref().is_none_or(|mass| mass.is_local()) {
                    progress.trace.method = Method::Sweeps;
                    sweeps::with_momentum(&mut progress);
                }
            }
            Method::Sweeps => sweeps::with_momentum(&mut progress),
            Method::Pgs | Method::Pgj => sweeps::as_in_the_papers(&mut progress, settings),
            Method::Apgd => apgd::solve(&mut progress),
        }
        let (impulses, report) = progress.finish();
        (self.velocities, self.impulses) = (system.velocities(&impulses), impulses);
        Ok(report)
    }
}

fn check_vector(name: &str, vector: &[f64], size: usize) -> Result<(), SolverError> {
    let cause = match vector.iter().position(|value| !value.is_finite()) {
        _ if vector.len() != size => format!("{name} has {} entries, and needs {size}", vector.len()),
        Some(index) => format!("entry {index} of {name} is not finite"),
        None => return Ok(()),
    };
    Err(SolverError::new("matrix", cause))
}

fn check_size(name: &str, matrix: &SparseMatrix, [rows, columns]: [usize; 2]) -> Result<(), SolverError> {
    if (matrix.rows(), matrix.columns()) == (rows, columns) {
        return Ok(());
    }
    let cause =
        format!("{name} is {} by {}, and must be {rows} by {columns}", matrix.rows(), matrix.columns());
    Err(SolverError::new("matrix", cause))
}
