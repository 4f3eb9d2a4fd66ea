//! Problems that come as an explicit matrix, and have no bodies.

use conestep_math::glam::DMat3;
use conestep_math::{DVec3, FrictionCone};

use crate::reference::{self, System};
use crate::stopping::{Activity, StoppingRule};
use crate::{Method, SolveReport, SolverError, SolverSettings};

/// Contacts whose velocities are `matrix × impulses + free velocities`.
///
/// Each contact has three rows and columns: the normal first, then two tangents. In a contact's
/// vectors, x is therefore the normal.
#[derive(Clone, Debug)]
pub struct MatrixProblem {
    system: MatrixSystem,
    impulses: Vec<DVec3>,
    activity: Activity,
}

#[derive(Clone, Debug)]
struct MatrixSystem {
    /// For each contact, the contacts that its impulse moves, and by which block.
    columns: Vec<Vec<(usize, DMat3)>>,
    diagonal: Vec<DMat3>,
    frictions: Vec<f64>,
    velocities: Vec<DVec3>,
}

impl MatrixProblem {
    /// A problem from the matrix's entries as (row, column, value), of which repeats are summed, and
    /// each contact's velocity under no impulses and friction coefficient.
    ///
    /// # Errors
    /// If sizes disagree, a number is not finite, a friction is negative, or a contact's own block
    /// has no positive trace.
    pub fn new(
        entries: impl IntoIterator<Item = (usize, usize, f64)>,
        free_velocities: Vec<DVec3>,
        frictions: Vec<f64>,
    ) -> Result<Self, SolverError> {
        let count = free_velocities.len();
        let refuse = |cause: String| Err(SolverError::new("matrix", cause));
        if frictions.len() != count {
            return refuse(format!("there are {count} velocities but {} frictions", frictions.len()));
        }
        let mut blocks = vec![std::collections::BTreeMap::new(); count];
        for (row, column, value) in entries {
            if row.max(column) >= 3 * count || !value.is_finite() {
                return refuse(format!("entry ({row}, {column}) is outside the matrix or not finite"));
            }
            blocks[column / 3].entry(row / 3).or_insert(DMat3::ZERO).col_mut(column % 3)[row % 3] += value;
        }
        let own =
            |(contact, column): (usize, &std::collections::BTreeMap<_, _>)| column.get(&contact).copied();
        let diagonal: Vec<_> =
            blocks.iter().enumerate().map(|entry| own(entry).unwrap_or(DMat3::ZERO)).collect();
        let columns = blocks.into_iter().map(|column| column.into_iter().collect()).collect();
        let system = MatrixSystem { columns, diagonal, frictions, velocities: free_velocities };
        let mut activity = Activity::default();
        for (contact, velocity) in system.velocities.iter().enumerate() {
            let friction = system.frictions[contact];
            if !(system.trace(contact) > 0.0
                && velocity.is_finite()
                && friction >= 0.0
                && friction.is_finite())
            {
                return refuse(format!(
                    "contact {contact} needs a positive diagonal, a finite velocity and a friction of zero or more"
                ));
            }
            activity.add_contact(velocity.x);
            activity.fastest_node = activity.fastest_node.max(velocity.length());
        }
        Ok(Self { system, impulses: vec![DVec3::ZERO; count], activity })
    }

    /// Each contact's impulse: zero at first, and then what the last solve reached.
    pub fn impulses(&self) -> &[DVec3] {
        &self.impulses
    }

    /// Each contact's velocity under those impulses.
    pub fn velocities(&self) -> &[DVec3] {
        &self.system.velocities
    }

    pub(crate) fn solve(&mut self, settings: &SolverSettings) -> Result<SolveReport, SolverError> {
        if settings.method == Method::Sweeps {
            return Err(SolverError::new("method", "sweeps needs bodies; a matrix takes auto, pgs or pgj"));
        }
        let rule = StoppingRule::new(settings, 0.0, self.activity, self.impulses.len());
        Ok(reference::solve(&mut self.system, &mut self.impulses, settings, rule))
    }
}

impl System for MatrixSystem {
    fn cone(&self, contact: usize) -> FrictionCone {
        FrictionCone::new(DVec3::X, self.frictions[contact])
    }

    fn velocity(&self, contact: usize) -> DVec3 {
        self.velocities[contact]
    }

    fn push(&mut self, contact: usize, change: DVec3) {
        for &(moved, block) in &self.columns[contact] {
            self.velocities[moved] += block * change;
        }
    }

    fn trace(&self, contact: usize) -> f64 {
        let block = &self.diagonal[contact];
        block.x_axis.x + block.y_axis.y + block.z_axis.z
    }

    fn curvature(&self, contact: usize, change: DVec3) -> f64 {
        change.dot(self.diagonal[contact] * change)
    }

    fn speed_tolerance(&self, _: usize) -> f64 {
        f64::INFINITY
    }
}
