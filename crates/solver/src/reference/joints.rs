//! Joints' rows as the papers take them: one at a time, each with a step of one over its own response.

use conestep_math::DVec3;

use crate::rows::small::{Vector, dot};
use crate::scalar::Body;
use crate::{JointRow, Problem};

#[derive(Debug)]
pub(crate) struct PlainRow {
    pub(crate) row: JointRow,
    /// Each node, and what the row takes of its velocity and its rim velocity.
    terms: Vec<(usize, Vector)>,
    /// The change of the row's velocity for a unit impulse.
    pub(crate) response: f64,
    /// What turns the row's velocity into a speed: 1, or a length.
    pub(crate) stretch: f64,
}

impl PlainRow {
    /// Every row of a problem whose nodes are the first of `bodies`.
    pub(crate) fn all(problem: &Problem, bodies: &[Body]) -> Vec<Self> {
        let mut rows = Vec::new();
        for joint in &problem.joints {
            for (index, &row) in joint.rows.iter().enumerate() {
                let terms: Vec<_> = joint.rim_terms(problem, index).collect();
                let own = |(node, term): &(usize, Vector)| {
                    let [linear, rim] = bodies[*node].inverse_masses();
                    linear * dot(&term[..3], &term[..3]) + rim * dot(&term[3..], &term[3..])
                };
                let response = (row.compliance + terms.iter().map(own).sum::<f64>()).max(f64::MIN_POSITIVE);
                let of_pushing: f64 = terms.iter().map(|term| bodies[term.0].inverse_masses()[0]).sum();
                let row = row.with_impulse(row.clamped(row.impulse));
                rows.push(Self { row, terms, response, stretch: (of_pushing / response).sqrt() });
            }
        }
        rows
    }

    pub(crate) fn velocity(&self, bodies: &[Body]) -> f64 {
        let moved: f64 = self.terms.iter().map(|(node, term)| dot(term, &bodies[*node].motion())).sum();
        moved + self.row.bias + self.row.compliance * self.row.impulse
    }

    /// Changes the impulse, and the bodies with it.
    pub(crate) fn set_impulse(&mut self, impulse: f64, bodies: &mut [Body]) {
        self.push(impulse - self.row.impulse, bodies);
        self.row.impulse = impulse;
    }

    pub(crate) fn push(&self, impulse: f64, bodies: &mut [Body]) {
        for (node, term) in &self.terms {
            let (body, [linear, rim]) = (bodies[*node], bodies[*node].inverse_masses());
            bodies[*node].velocity = body.velocity + DVec3::from_slice(term) * (impulse * linear);
            bodies[*node].rim = body.rim + DVec3::from_slice(&term[3..]) * (impulse * rim);
        }
    }

    /// The row's part of the objective, J.
    pub(crate) fn objective(&self) -> f64 {
        self.row.impulse * (self.row.bias + 0.5 * self.row.compliance * self.row.impulse)
    }
}
