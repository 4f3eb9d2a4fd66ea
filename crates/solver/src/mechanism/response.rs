//! How a mechanism's nodes answer impulses from outside, as a dense matrix. With it, contacts can be solved where the
//! factors are not: on a GPU, say.

use conestep_math::glam::DMat3;
use rayon::prelude::*;

use super::dense::{add, combined, dots, product};
use super::system::Mechanism;
use crate::Problem;
use crate::rows::small::{Vector, ZERO};

/// The least number of columns that is worth handing to another thread.
const COLUMNS_PER_TASK: usize = 24;

/// What impulses on some nodes of one mechanism add to their motions, once its joints have answered. It holds for as
/// long as the rows that are at a bound stay there, and the others reach none.
#[derive(Clone, Debug, PartialEq)]
pub struct JointResponse {
    nodes: Vec<usize>,
    matrix: Vec<f64>,
}

impl JointResponse {
    /// The nodes' indices in the problem.
    pub fn nodes(&self) -> &[usize] {
        &self.nodes
    }

    /// The symmetric matrix, column by column. Each node has six columns, for a unit impulse along each axis and then a
    /// unit angular impulse, and six rows, for its velocity and its angular velocity.
    pub fn matrix(&self) -> &[f64] {
        &self.matrix
    }
}

impl Mechanism {
    /// Among its chosen nodes, if it has any.
    pub(super) fn response(
        &mut self,
        problem: &Problem,
        is_chosen: impl Fn(usize) -> bool,
    ) -> Option<JointResponse> {
        let chosen = self.nodes.iter().map(|&node| node as usize).enumerate().filter(|it| is_chosen(it.1));
        let (places, nodes): (Vec<usize>, Vec<usize>) = chosen.unzip();
        nodes.first()?;
        self.load(problem);
        self.update_factors();
        let turn = |&index: &usize| {
            let (node, inertia) = problem.node(index);
            inertia
                .map_or(DMat3::IDENTITY / f64::from(node.radius), |_| node.turn_per_rim(inertia).as_dmat3())
        };
        let (turns, rows): (Vec<DMat3>, usize) = (nodes.iter().map(turn).collect(), 6 * nodes.len());
        let mut matrix = vec![0.0; rows * rows];
        matrix.par_chunks_mut(rows).enumerate().with_min_len(COLUMNS_PER_TASK).for_each(
            |(column, entries)| {
                let ((node, inertia), mut pushed) = (problem.node(nodes[column / 6]), ZERO);
                let [linear, rim] = node.inverse_masses(inertia);
                match column % 6 {
                    axis @ 0..3 => pushed[axis] = linear,
                    axis => (turns[column / 6].row(axis - 3) * rim).write_to_slice(&mut pushed[3..]),
                }
                let motions = self.answer(places[column / 6], pushed);
                for ((entries, &place), turn) in entries.chunks_mut(6).zip(&places).zip(&turns) {
                    entries[..3].copy_from_slice(&motions[place][..3]);
                    (*turn * conestep_math::DVec3::from_slice(&motions[place][3..]))
                        .write_to_slice(&mut entries[3..]);
                }
            },
        );
        Some(JointResponse { nodes, matrix })
    }

    /// Every body's motion, if one alone had this and the free rows then stopped.
    fn answer(&self, body: usize, motion: Vector) -> Vec<Vector> {
        let (structure, mut motions) = (&self.structure, vec![ZERO; self.motions.len()]);
        motions[body] = motion;
        for (_, part) in structure.wholes.iter().zip(self.nodes.len()..).filter(|it| *it.0 as usize == body) {
            motions[part] = motion;
        }
        let terms_of = |place: usize| {
            let terms = structure.blocks[place].terms.clone();
            self.terms[terms.clone()].iter().zip(structure.bodies[terms].iter().map(|&body| body as usize))
        };
        let mut impulses = vec![ZERO; self.rows.len()];
        for (place, impulse) in impulses.iter_mut().enumerate() {
            for (term, body) in terms_of(place).filter(|it| motions[it.1] != ZERO) {
                add(impulse, &dots(term, &motions[body]).map(|velocity| -velocity));
            }
        }
        self.factors.solve(structure, &mut impulses);
        for (place, impulse) in impulses.iter().enumerate() {
            for (term, body) in terms_of(place) {
                add(&mut motions[body], &product(&combined(term, impulse), &self.inverse_masses[body]));
            }
        }
        motions
    }
}
