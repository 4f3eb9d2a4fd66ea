//! What the rows of a matrix problem stand for.

use crate::SolverError;
use crate::rows::Law;

/// The contacts and equalities of a [`crate::MatrixProblem`].
///
/// Each contact's rows come together: the normal, two tangents, and then two rows of rolling and one
/// of spinning if the problem has them. Equalities follow the last contact.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Constraints {
    frictions: Vec<f64>,
    rolling: Option<Vec<f64>>,
    spinning: Option<Vec<f64>>,
    is_planar: bool,
    equalities: usize,
}

impl From<Vec<f64>> for Constraints {
    fn from(frictions: Vec<f64>) -> Self {
        Self::new(frictions)
    }
}

impl Constraints {
    /// Contacts of three rows each, with these friction coefficients.
    pub fn new(frictions: Vec<f64>) -> Self {
        Self { frictions, rolling: None, spinning: None, is_planar: false, equalities: 0 }
    }

    /// Puts the problem in two dimensions: sliding and rolling then take one row each.
    pub fn planar(self) -> Self {
        Self { is_planar: true, ..self }
    }

    /// Gives each contact rows of rolling, whose impulse is at most its coefficient times the normal one.
    /// In the relaxed model a contact opens as it rolls, just as it does when it slides.
    pub fn with_rolling(self, coefficients: Vec<f64>) -> Self {
        Self { rolling: Some(coefficients), ..self }
    }

    /// Gives each contact a row of spinning about its normal, bounded likewise.
    pub fn with_spinning(self, coefficients: Vec<f64>) -> Self {
        Self { spinning: Some(coefficients), ..self }
    }

    /// Adds this many rows whose velocity must be zero, and whose impulse is free.
    pub fn with_equalities(self, equalities: usize) -> Self {
        Self { equalities, ..self }
    }

    /// Each contact's friction coefficient.
    pub fn frictions(&self) -> &[f64] {
        &self.frictions
    }

    /// Each contact's coefficient of rolling friction, if there are such rows.
    pub fn rolling(&self) -> Option<&[f64]> {
        self.rolling.as_deref()
    }

    /// Each contact's coefficient of spinning friction, if there are such rows.
    pub fn spinning(&self) -> Option<&[f64]> {
        self.spinning.as_deref()
    }

    /// Whether the problem is in two dimensions.
    pub fn is_planar(&self) -> bool {
        self.is_planar
    }

    /// The number of equalities.
    pub fn equalities(&self) -> usize {
        self.equalities
    }

    /// The number of rows that each contact has.
    pub fn rows_per_contact(&self) -> usize {
        1 + self.kinds().map(|kind| kind.1).sum::<usize>()
    }

    /// The number of rows in all.
    pub fn rows(&self) -> usize {
        (self.frictions.len() * self.rows_per_contact()).saturating_add(self.equalities)
    }

    /// Each kind of friction: its name, its rows in a contact, and its coefficients.
    fn kinds(&self) -> impl Iterator<Item = (&'static str, usize, &[f64])> {
        let across = if self.is_planar { 1 } else { 2 };
        [
            ("friction", across, Some(self.frictions())),
            ("rolling friction", across, self.rolling()),
            ("spinning friction", 1, self.spinning()),
        ]
        .into_iter()
        .filter_map(|(name, width, coefficients)| Some((name, width, coefficients?)))
    }

    pub(super) fn validate(&self) -> Result<(), SolverError> {
        let contacts = self.frictions.len();
        for (name, _, coefficients) in self.kinds() {
            let cause = match coefficients.iter().position(|value| !(0.0..f64::INFINITY).contains(value)) {
                Some(index) => format!("number {index} has a {name} that is negative or not finite"),
                None if coefficients.len() == contacts => continue,
                None => format!("there are {contacts}, but {} coefficients of {name}", coefficients.len()),
            };
            return Err(SolverError::new("contact", cause));
        }
        Ok(())
    }

    pub(super) fn laws(&self) -> impl Iterator<Item = Law> {
        let contact = |index: usize| {
            self.kinds()
                .fold(Law::FRICTIONLESS, |law, (_, width, limits)| law.with_disc(width, limits[index], true))
        };
        (0..self.frictions.len()).map(contact).chain(std::iter::repeat_n(Law::Equality, self.equalities))
    }
}
