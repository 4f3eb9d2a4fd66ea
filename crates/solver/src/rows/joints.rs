//! A joint's row under the laws that contacts and equalities already have.
//!
//! Compliance is one more velocity, of a body that only this row moves. A row with one bound is a frictionless
//! contact whose tip lies at that bound. One with two is the friction of a contact whose normal row moves only a
//! body of its own, and so always has the impulse that stops it.

use super::{Law, RowSystem};
use crate::{Joint, JointRow, Problem};

/// A joint's row in an island.
#[derive(Clone, Copy, Debug)]
pub(super) struct JointSource {
    /// The joint, and the row there.
    pub(super) place: [usize; 2],
    /// The island's row, and the factor that takes its impulse to the joint's.
    pub(super) row: usize,
    pub(super) scale: f64,
}

/// What an island's rows are added to. Masses are shares of `unit_mass`, kg.
pub(super) struct JointRows<'a> {
    pub(super) system: &'a mut RowSystem,
    pub(super) masses: &'a mut Vec<f64>,
    pub(super) guess: &'a mut Vec<f64>,
    pub(super) tips: &'a mut Vec<f64>,
    /// Each node's free velocity and rim velocity, by local index.
    pub(super) motions: &'a [[f64; 6]],
    pub(super) unit_mass: f64,
}

impl JointRows<'_> {
    /// Adds one block. Nothing if the row moves no node.
    pub(super) fn add(
        &mut self,
        problem: &Problem,
        local_indices: &[u32],
        place: [usize; 2],
    ) -> Option<JointSource> {
        let joint: &Joint = &problem.joints[place[0]];
        let given @ JointRow { bias, compliance, bounds: [least, greatest], impulse } = joint.rows[place[1]];
        let mut terms: Vec<_> =
            joint.rim_terms(problem, place[1]).map(|(node, it)| (local_indices[node], it)).collect();
        terms.sort_by_key(|term| term.0);
        let mut columns: Vec<u32> = terms.iter().flat_map(|term| 6 * term.0..6 * term.0 + 6).collect();
        let mut values: Vec<f64> = terms.iter().flat_map(|term| term.1).collect();
        let response: f64 =
            columns.iter().zip(&values).map(|(&at, it)| it * it / self.masses[at as usize]).sum();
        let of_pushing: f64 = terms.iter().map(|term| self.masses[6 * term.0 as usize].recip()).sum();
        if response == 0.0 {
            return None;
        }
        // This makes the row's velocity a speed, and turns a row round that has only an upper bound.
        let is_turned = least.is_infinite() && greatest.is_finite();
        let stretch = (of_pushing / (response + compliance * self.unit_mass)).sqrt()
            * if is_turned { -1.0 } else { 1.0 };
        let scale = stretch * self.unit_mass;
        let velocity: f64 =
            terms.iter().map(|(local, term)| super::small::dot(term, &self.motions[*local as usize])).sum();
        values.iter_mut().for_each(|value| *value *= stretch);
        let mut add_body = |mass: f64, value: f64| {
            columns.push(self.masses.len() as u32);
            values.push(value);
            self.masses.push(mass);
        };
        if compliance > 0.0 {
            add_body((compliance * stretch * scale).recip(), 1.0);
        }
        let (law, tip) = match (least.is_finite(), greatest.is_finite()) {
            (false, false) => (Law::Equality, 0.0),
            (true, false) => (Law::FRICTIONLESS, least),
            (false, true) => (Law::FRICTIONLESS, greatest),
            (true, true) => {
                add_body(of_pushing.recip(), 0.0);
                (Law::FRICTIONLESS.with_disc(1, 1.0, false), 0.5 * (least + greatest))
            }
        };
        let block = self.system.add_block(law, &columns);
        let start = block.len() - values.len();
        block[start..].copy_from_slice(&values);
        if start > 0 {
            block[start - 1] = 1.0;
        }
        let row = self.system.len() - 1;
        if start > 0 {
            let normal = 0.5 * (greatest - least) / scale;
            self.system.free[row - 1] = -normal * of_pushing;
            self.guess.push(normal);
            self.tips.push(0.0);
        }
        self.system.free[row] = stretch * (velocity + bias);
        self.guess.push((given.clamped(impulse) - tip) / scale);
        self.tips.push(tip / scale);
        Some(JointSource { place, row, scale })
    }
}
