//! The global form of a problem of bodies.

use conestep_math::DVec3;
use conestep_math::glam::DMat3;

use crate::islands::Islands;
use crate::rows::ContactRows;
use crate::{Constraints, MatrixProblem, Problem, SolverError, SparseMatrix};

impl MatrixProblem {
    /// The global form of a problem whose nodes hold their free velocities. Its impulses become the guess.
    ///
    /// Each node has six velocities: the linear and then the angular one, in the world frame. Contacts
    /// keep their order, and have rows of rolling or spinning if any resists it. A contact's cohesion
    /// counts as a force on its two sides, so its normal impulse here is greater by that much.
    ///
    /// The joints' rows are the equalities. Each compliant row, of a joint or a contact, brings a further velocity, of a mass that yields
    /// as it does. A row at one of its bounds counts as a force instead. So with bounded rows the two problems agree
    /// only if this one holds its answer.
    ///
    /// # Errors
    /// If a node, contact or joint makes no sense, or a contact is yielding, which no cone can state.
    pub fn of_bodies(problem: &Problem) -> Result<Self, SolverError> {
        Islands::default().find(problem)?;
        if problem.groups.iter().any(|group| group.limited().any(|index| group.is_yielding(index))) {
            return Err(SolverError::new(
                "contact",
                "one is yielding, which a problem of cones cannot state",
            ));
        }
        let (mut masses, mut momenta) = (Vec::new(), Vec::new());
        for index in 0..problem.nodes.len() {
            let (node, inertia) = problem.node(index);
            let moments = if inertia.is_some() {
                let radii = node.turn_per_rim(inertia).as_dmat3().inverse();
                radii.transpose() * radii * node.mass
            } else {
                DMat3::IDENTITY * node.moment()
            };
            for axis in 0..3 {
                let (linear, angular) = (6 * index + axis, 6 * index + 3);
                masses.push((linear, linear, node.mass));
                masses.extend((0..3).map(|row| (angular + row, angular + axis, moments.col(axis)[row])));
            }
            momenta.extend(
                [node.velocity * node.mass, moments * node.angular_velocity].iter().flat_map(DVec3::to_array),
            );
        }
        let contacts = || {
            let groups = problem.groups.iter();
            groups.flat_map(|group| {
                (0..group.contacts.len()).map(|index| ContactRows::new(problem, group, index))
            })
        };
        let limits = |kind: usize| -> Vec<f64> { contacts().map(|contact| contact.limits[kind]).collect() };
        let (mut constraints, mut kept_rows) = (Constraints::new(limits(0)), vec![0, 1, 2]);
        let [rolling, spinning] = [1, 2].map(limits);
        if rolling.iter().any(|&limit| limit > 0.0) {
            constraints = constraints.with_rolling(rolling);
            kept_rows.extend([3, 4]);
        }
        if spinning.iter().any(|&limit| limit > 0.0) {
            constraints = constraints.with_spinning(spinning);
            kept_rows.push(5);
        }
        let (mut jacobian, mut biases, mut guess) = (Vec::new(), Vec::new(), Vec::new());
        for contact in contacts() {
            for &row in &kept_rows {
                if let Some(&compliance) = contact.compliances.get(row).filter(|&&it| it > 0.0) {
                    jacobian.push((momenta.len(), biases.len(), 1.0));
                    masses.push((momenta.len(), momenta.len(), compliance.recip()));
                    momenta.push(if row == 0 { -contact.cohesion } else { 0.0 });
                }
                for (node, parts) in contact.jacobian(row) {
                    for (place, value) in (6 * node..).zip(parts.iter().flat_map(DVec3::to_array)) {
                        jacobian.push((place, biases.len(), value));
                        momenta[place] -= if row == 0 { value * contact.cohesion } else { 0.0 };
                    }
                }
                biases.push(contact.biases[row]);
                guess.push(contact.impulses[row]);
            }
        }
        let contact_rows = biases.len();
        for joint in &problem.joints {
            for (number, row) in joint.rows.iter().enumerate() {
                let terms = joint.terms(number).flat_map(|(node, parts)| {
                    (6 * node..).zip(parts.into_iter().flat_map(|it| it.to_array()))
                });
                if row.is_saturated() {
                    terms.for_each(|(place, value)| momenta[place] += value * row.clamped(row.impulse));
                    continue;
                }
                jacobian.extend(terms.map(|(place, value)| (place, biases.len(), value)));
                if row.compliance > 0.0 {
                    jacobian.push((momenta.len(), biases.len(), 1.0));
                    masses.push((momenta.len(), momenta.len(), row.compliance.recip()));
                    momenta.push(0.0);
                }
                biases.push(row.bias);
                guess.push(row.impulse);
            }
        }
        let constraints = constraints.with_equalities(biases.len() - contact_rows);
        let mass = SparseMatrix::from_triplets(momenta.len(), momenta.len(), masses)?;
        let jacobian = SparseMatrix::from_triplets(momenta.len(), biases.len(), jacobian)?;
        let mut matrix = Self::global(mass, jacobian, momenta, biases, constraints)?;
        matrix.set_impulses(&guess)?;
        Ok(matrix)
    }
}
