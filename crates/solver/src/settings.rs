//! The choice of method, friction model and accuracy.

use crate::record::Recorder;
use crate::tuning::sweeps::TIGHTEST_IN_SINGLE;
use crate::{Interrupt, SolverError, Stint};

/// How a problem is solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// The solver chooses, island by island: [`Method::Sweeps`], or [`Method::Newton`] where they stall
    /// and it is cheaper. An explicit matrix gets [`Method::Newton`] if its factors fit in memory.
    #[default]
    Auto,
    /// The fast path: exact steps for each contact, with momentum, on SIMD lanes and threads.
    Sweeps,
    /// The papers' projected Gauss-Seidel: plain, scalar, in double precision.
    Pgs,
    /// The papers' projected Gauss-Jacobi: plain, scalar, in double precision.
    Pgj,
    /// Accelerated projected gradient descent with restarts, the field's usual baseline.
    Apgd,
    /// The accurate path: Newton's method on sparse factorisations, in double precision. Neither the
    /// depth of a stack nor the ratio of its masses slows it, but its cost grows quickly with size.
    Newton,
}

impl Method {
    /// The word for it in scenes, on the command line and in records.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Sweeps => "sweeps",
            Self::Pgs => "pgs",
            Self::Pgj => "pgj",
            Self::Apgd => "apgd",
            Self::Newton => "newton",
        }
    }
}

/// What a sliding contact does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FrictionModel {
    /// Coulomb's law, exactly.
    #[default]
    Coulomb,
    /// The papers' convex relaxation, in which a sliding contact opens at friction × slip speed.
    Relaxed,
}

/// The arithmetic of the fast path on large islands. Everything else is in double precision.
///
/// Either way a [`crate::Contact`] keeps its normal, bias and impulse in single precision, so it is the
/// nodes' velocities that carry the further digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// Single, unless the tolerance is above 0 and below 0.01.
    #[default]
    Auto,
    /// The faster, and ample for the default tolerance.
    Single,
    /// For tight tolerances.
    Double,
}

/// How many contacts the fast path solves at once in single precision; in double it is always eight.
/// Every width runs on every processor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LaneWidth {
    /// What suits this processor.
    #[default]
    Native,
    /// One at a time, in double precision, as small islands always are. It takes the contacts in the order given, in
    /// which momentum may keep a large island from converging.
    Scalar,
    /// Four, as with NEON or SSE.
    Four,
    /// Eight, as with AVX2.
    Eight,
    /// Sixteen, as with AVX-512.
    Sixteen,
}

/// The solver's settings. The defaults give right answers.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct SolverSettings {
    pub(crate) method: Method,
    pub(crate) friction: FrictionModel,
    pub(crate) tolerance: f64,
    max_iterations: Option<u32>,
    omega: Option<f64>,
    pub(crate) lambda: f64,
    pub(crate) symmetric: bool,
    pub(crate) lanes: LaneWidth,
    pub(crate) memory_limit: usize,
    precision: Precision,
    pub(crate) corrects_coarsely: bool,
    /// Set by the solver for a solve that carries on from a finished one.
    pub(crate) resumed: bool,
    /// Whether it is resumed only for the contacts that were added since the last solve.
    pub(crate) is_local: bool,
    /// Set by the solver for the length of a solve that is recorded.
    pub(crate) recorder: Option<Recorder>,
    /// Set by the solver for the length of a [stint](crate::Solver::in_stint).
    pub(crate) stint: Option<Stint>,
    pub(crate) interrupt: Option<Interrupt>,
}

impl Default for SolverSettings {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            friction: FrictionModel::Coulomb,
            tolerance: 1.0,
            max_iterations: None,
            omega: None,
            lambda: 1.0,
            symmetric: false,
            lanes: LaneWidth::Native,
            memory_limit: 2_000_000_000,
            precision: Precision::Auto,
            corrects_coarsely: true,
            resumed: false,
            is_local: false,
            recorder: None,
            stint: None,
            interrupt: None,
        }
    }
}

impl SolverSettings {
    /// Sets the method.
    pub fn with_method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Sets the friction model.
    pub fn with_friction(self, friction: FrictionModel) -> Self {
        Self { friction, ..self }
    }

    /// Scales the stopping test: 0.1 is ten times tighter than the default of 1. With 0, every solve
    /// takes the greatest number of iterations, and is then judged by the default test.
    pub fn with_tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Sets the greatest number of sweeps in one solve. The default is 1,000 for an island of 10,000
    /// contacts or more, or if the tolerance is 0. Smaller islands get the same work, up to 20,000 sweeps.
    /// For [`Method::Newton`] it counts factorisations, of which an island of bodies gets 500.
    pub fn with_max_iterations(self, max_iterations: u32) -> Self {
        Self { max_iterations: Some(max_iterations), ..self }
    }

    /// Sets the step length ω of `pgs` (default 1) and `pgj` (default 0.2), up to 2. It is halved
    /// for the rest of a solve whenever a sweep breaks the papers' step condition.
    pub fn with_omega(self, omega: f64) -> Self {
        Self { omega: Some(omega), ..self }
    }

    /// Sets the share λ of each new impulse that `pgs` and `pgj` accept, up to the default of 1.
    pub fn with_lambda(self, lambda: f64) -> Self {
        Self { lambda, ..self }
    }

    /// Makes each iteration of `pgs` a forward sweep and then a backward one.
    pub fn with_symmetric(self, symmetric: bool) -> Self {
        Self { symmetric, ..self }
    }

    /// Sets the precision of the fast path.
    pub fn with_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Allows or forbids the fast path's coarse correction, which speeds up deep and heavily loaded beds.
    /// By default it is made wherever it pays, if the problem [has positions](crate::Problem::set_positions).
    pub fn with_coarse_correction(self, corrects_coarsely: bool) -> Self {
        Self { corrects_coarsely, ..self }
    }

    /// Overrides the fast path's SIMD width, for tests and measurements.
    pub fn with_lanes(self, lanes: LaneWidth) -> Self {
        Self { lanes, ..self }
    }

    /// Sets the bytes that one factorisation may take; 2 GB by default. Beyond that [`Method::Newton`]
    /// refuses a problem, and [`Method::Auto`] sweeps it. Each thread may work on an island of its own.
    pub fn with_memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// The method.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The friction model.
    pub fn friction(&self) -> FrictionModel {
        self.friction
    }

    /// The scale of the stopping test.
    pub fn tolerance(&self) -> f64 {
        self.tolerance
    }

    /// The greatest number of sweeps in one solve of a large island, as a mean over its contacts.
    pub fn max_iterations(&self) -> u32 {
        self.max_iterations.unwrap_or(1000)
    }

    /// Whether that number was [set](Self::with_max_iterations).
    pub fn has_max_iterations(&self) -> bool {
        self.max_iterations.is_some()
    }

    /// The greatest number of sweeps for an island of so many contacts. Small ones are cheap, and a heavy body on a light one needs many.
    pub fn max_iterations_for(&self, contacts: usize) -> u32 {
        let affordable = (10_000_000 / contacts.max(1)).clamp(1000, 20_000) as u32;
        self.max_iterations.unwrap_or(if self.tolerance > 0.0 { affordable } else { self.max_iterations() })
    }

    /// Whether the fast path works in double precision.
    pub fn is_double(&self) -> bool {
        match self.precision {
            Precision::Auto => self.tolerance > 0.0 && self.tolerance < TIGHTEST_IN_SINGLE,
            precision => precision == Precision::Double,
        }
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupt.as_ref().is_some_and(Interrupt::is_raised)
    }

    /// For one island of bodies.
    pub(crate) fn max_factorisations(&self) -> u32 {
        self.max_iterations.unwrap_or(500)
    }

    /// The share λ of each new impulse that `pgs` and `pgj` accept.
    pub fn lambda(&self) -> f64 {
        self.lambda
    }

    /// Their first step length ω.
    pub fn omega(&self) -> f64 {
        self.omega.unwrap_or(if self.method == Method::Pgj { 0.2 } else { 1.0 })
    }

    pub(crate) fn validate(&self) -> Result<(), SolverError> {
        let (tolerance, omega, lambda) = (self.tolerance, self.omega(), self.lambda);
        let rules = [
            ("tolerance", tolerance, tolerance.is_finite() && tolerance >= 0.0, "zero or more"),
            ("max_iterations", f64::from(self.max_iterations()), self.max_iterations() > 0, "at least 1"),
            ("omega", omega, omega > 0.0 && omega <= 2.0, "above 0 and at most 2"),
            ("lambda", lambda, lambda > 0.0 && lambda <= 1.0, "above 0 and at most 1"),
        ];
        match rules.into_iter().find(|rule| !rule.2) {
            Some((key, value, _, rule)) => Err(SolverError::new(key, format!("is {value}, must be {rule}"))),
            None => Ok(()),
        }
    }
}
