//! One mechanism's rows and bodies, and their way out of a problem and back.

use std::sync::Arc;

use conestep_math::DVec3;
use conestep_math::cache::prefetch_list;

use super::dense::{NONE, add, combined, dot, dots, product};
use super::factors::{Factors, Pivots};
use super::structure::Structure;
use crate::rows::small::{Square, Vector, ZERO, diagonal};
use crate::tuning::mechanism::{LEAST_PIVOT_IN_LOOPS, LEAST_PIVOT_IN_TREES, LOOP_ROUNDING};
use crate::{Inertia, Joint, JointRow, Problem};

const PREFETCHED_JOINTS: usize = 16;

/// The rows of one block. Unused ones have both bounds at zero.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rows {
    pub(super) bias: Vector,
    pub(super) compliance: Vector,
    pub(super) impulse: Vector,
    /// The impulse one sweep ago.
    pub(super) earlier: Vector,
    pub(super) bounds: [Vector; 2],
    /// Of J M⁻¹ Jᵀ.
    pub(super) diagonal: Vector,
    /// A bit for each row that is used and has a bound, and for each that is not held at one.
    pub(super) bounded: u8,
    pub(super) free: u8,
}

/// Nodes that joints hold together. See [the module](super).
#[derive(Debug, Default)]
pub(crate) struct Mechanism {
    /// By their indices in the problem.
    pub(crate) joints: Vec<u32>,
    pub(crate) nodes: Vec<u32>,
    pub(super) island: u32,
    /// As [`Structure::new`] takes it, and as it was when the structure was made.
    pub(super) outlines: [Vec<u32>; 2],
    /// Like mechanisms that follow each other share one.
    pub(super) structure: Arc<Structure>,
    /// Each body's velocity and rim velocity, and their inverse masses.
    pub(super) motions: Vec<Vector>,
    pub(super) inverse_masses: Vec<Vector>,
    /// Whether the terms are those of the present solve.
    pub(super) is_loaded: bool,
    /// Whether that solve has closed it already.
    pub(super) is_concluded: bool,
    pub(super) terms: Vec<Square>,
    pub(super) rows: Vec<Rows>,
    /// The blocks that have bounded rows.
    pub(super) bounded: Vec<u32>,
    pub(super) factors: Factors,
    /// Whether those are for the rows that are free now.
    pub(super) is_factorised: bool,
    pub(super) least_pivot: f64,
    /// The lightest node's mass, kg, and the problem's speed scale, m/s.
    pub(super) unit_mass: f64,
    pub(super) speed_scale: f64,
    /// A value for each row.
    pub(super) work: Vec<Vector>,
    /// By how much the last closing missed its goal, as a share of what it may.
    pub(super) residual: f64,
}

impl Mechanism {
    /// Takes the joints' terms from the problem unless it has them, and then their rows. Says whether anything
    /// differs from what it held.
    pub(crate) fn load(&mut self, problem: &Problem) -> bool {
        let is_new = !std::mem::replace(&mut self.is_loaded, true);
        if is_new {
            self.load_bodies(problem);
            self.load_terms(problem);
        }
        self.load_rows(problem) | is_new
    }

    /// Asks for what a solve will read. A fleet does not fit the cache, and each of its lists is too short for the
    /// processor to foresee.
    pub(crate) fn prefetch(&self, problem: &Problem) {
        self.joints
            .iter()
            .take(PREFETCHED_JOINTS)
            .for_each(|&joint| problem.joints[joint as usize].prefetch());
        prefetch_list(&self.terms);
        prefetch_list(&self.rows);
        [&self.motions, &self.inverse_masses, &self.work].into_iter().for_each(|list| prefetch_list(list));
        self.factors.prefetch();
    }

    fn load_bodies(&mut self, problem: &Problem) {
        (self.speed_scale, self.unit_mass) = (problem.speed_scale, f64::INFINITY);
        self.inverse_masses.clear();
        for &index in &self.nodes {
            let (node, inertia) = problem.node(index as usize);
            let [linear, rim] = node.inverse_masses(inertia);
            self.inverse_masses.push([linear, linear, linear, rim, rim, rim]);
            self.unit_mass = self.unit_mass.min(node.mass);
        }
        for further in self.structure.wholes.chunk_by(|a, b| a == b) {
            let whole = &mut self.inverse_masses[further[0] as usize];
            *whole = product(whole, &[further.len() as f64 + 1.0; 6]);
            let part = *whole;
            self.inverse_masses.extend(further.iter().map(|_| part));
        }
        self.motions.resize(self.inverse_masses.len(), ZERO);
    }

    fn load_terms(&mut self, problem: &Problem) {
        let structure = &self.structure;
        self.terms.clear();
        self.terms.resize(structure.bodies.len(), NONE);
        self.rows.clear();
        self.work.resize(structure.blocks.len(), ZERO);
        for block in &structure.blocks {
            let (terms, mut rows) = (&mut self.terms[block.terms.clone()], Rows::default());
            if let Some([joint, first]) = block.source {
                let joint = &problem.joints[self.joints[joint as usize] as usize];
                for row in 0..6 {
                    let given = joint.rim_terms(problem, first as usize + row);
                    terms.iter_mut().zip(given).for_each(|(term, given)| term[row] = given.1);
                }
            } else {
                terms.copy_from_slice(&[diagonal(-1.0), diagonal(1.0)]);
                (rows.bounds, rows.free) = ([[f64::NEG_INFINITY; 6], [f64::INFINITY; 6]], 0b11_1111);
            }
            for (term, &body) in terms.iter().zip(&structure.bodies[block.terms.clone()]) {
                let inverse_mass = &self.inverse_masses[body as usize];
                add(&mut rows.diagonal, &term.map(|row| dot(&row, &product(&row, inverse_mass))));
            }
            self.rows.push(rows);
        }
        self.is_factorised = false;
        self.least_pivot = if self.has_loops(problem) {
            let [least, most] = LEAST_PIVOT_IN_LOOPS;
            (LOOP_ROUNDING * (self.nodes.len() as f64).powi(3)).clamp(least, most)
        } else {
            LEAST_PIVOT_IN_TREES
        };
    }

    /// Whether the joints with rigid rows close a loop, through the ground or not.
    fn has_loops(&self, problem: &Problem) -> bool {
        let (ground, mut outline) = (self.nodes.len() as u32, &self.outlines[0][..]);
        let mut parents: Vec<u32> = (0..=ground).collect();
        let root = |parents: &mut [u32], mut node: u32| {
            while parents[node as usize] != node {
                parents[node as usize] = parents[parents[node as usize] as usize];
                node = parents[node as usize];
            }
            node
        };
        for &joint in &self.joints {
            let own;
            (own, outline) = outline[2..].split_at(outline[1] as usize);
            if problem.joints[joint as usize].rows.iter().any(|row| row.compliance == 0.0) {
                let [a, b] = [own[0], own.get(1).copied().unwrap_or(ground)].map(|it| root(&mut parents, it));
                if a == b || own.len() > 2 {
                    return true;
                }
                parents[a as usize] = b;
            }
        }
        false
    }

    fn load_rows(&mut self, problem: &Problem) -> bool {
        let mut has_changed = false;
        self.bounded.clear();
        for ((block, rows), place) in self.structure.blocks.iter().zip(&mut self.rows).zip(0..) {
            let Some([joint, first]) = block.source else { continue };
            let given = &problem.joints[self.joints[joint as usize] as usize].rows[first as usize..];
            let mut new = Rows { diagonal: rows.diagonal, ..Rows::default() };
            for (row, given) in given.iter().take(6).enumerate() {
                let JointRow { bias, compliance, bounds, impulse } = *given;
                (new.bias[row], new.compliance[row], new.impulse[row]) = (bias, compliance, impulse);
                (new.bounds[0][row], new.bounds[1][row]) = (bounds[0], bounds[1]);
                new.bounded |= u8::from(given.is_bounded()) << row;
                new.free |= u8::from(!given.is_saturated()) << row;
            }
            self.is_factorised &=
                (new.free, new.bounded, new.compliance) == (rows.free, rows.bounded, rows.compliance);
            has_changed |= (new.bias, new.impulse, new.bounds) != (rows.bias, rows.impulse, rows.bounds);
            *rows = Rows { earlier: new.impulse, ..new };
            self.bounded.extend((new.bounded != 0).then_some(place));
        }
        has_changed | !self.is_factorised
    }

    /// The nodes' velocities and rim velocities: to be filled in before a solve, and read after it.
    #[inline]
    pub(crate) fn motions(&mut self) -> impl Iterator<Item = (usize, &mut Vector)> {
        self.nodes.iter().map(|&node| node as usize).zip(&mut self.motions)
    }

    pub(super) fn load_motions(&mut self, problem: &Problem) {
        for (index, motion) in self.motions() {
            let (node, inertia) = problem.node(index);
            node.velocity.write_to_slice(&mut motion[..3]);
            node.rim_velocity(inertia).write_to_slice(&mut motion[3..]);
        }
    }

    pub(super) fn store_motions(&self, problem: &mut Problem) {
        for (&index, motion) in self.nodes.iter().zip(&self.motions) {
            let node = &mut problem.nodes[index as usize];
            (node.velocity, node.angular_velocity) = (DVec3::from_slice(motion), DVec3::ZERO);
            node.add_rim_velocity(
                DVec3::from_slice(&motion[3..]),
                Inertia::of(&problem.inertias, index as usize),
            );
        }
    }

    pub(crate) fn store_impulses(&self, joints: &mut [Joint]) {
        for (block, rows) in self.structure.blocks.iter().zip(&self.rows) {
            if let Some([joint, first]) = block.source {
                let given = &mut joints[self.joints[joint as usize] as usize].rows[first as usize..];
                given.iter_mut().zip(rows.impulse).for_each(|(row, impulse)| row.impulse = impulse);
            }
        }
    }

    /// The velocities of a block's rows.
    #[inline(always)]
    pub(super) fn velocities(&self, place: usize) -> Vector {
        let (rows, terms) = (&self.rows[place], self.structure.blocks[place].terms.clone());
        let mut sum = product(&rows.compliance, &rows.impulse);
        add(&mut sum, &rows.bias);
        for (term, &body) in self.terms[terms.clone()].iter().zip(&self.structure.bodies[terms]) {
            add(&mut sum, &dots(term, &self.motions[body as usize]));
        }
        sum
    }

    /// Moves a block's bodies by an impulse.
    #[inline(always)]
    pub(super) fn push(&mut self, place: usize, impulse: &Vector) {
        let terms = self.structure.blocks[place].terms.clone();
        for (term, &body) in self.terms[terms.clone()].iter().zip(&self.structure.bodies[terms]) {
            let change = product(&combined(term, impulse), &self.inverse_masses[body as usize]);
            add(&mut self.motions[body as usize], &change);
        }
    }

    /// Factorises for the rows that `softness` gives a share of their diagonal for, to be added to it.
    pub(super) fn factorise(&self, factors: &mut Factors, softness: impl Fn(&Rows, usize) -> Option<f64>) {
        let pivots = self.rows.iter().map(|rows| {
            let mut pivots = Pivots::default();
            for row in 0..6 {
                let diagonal = rows.diagonal[row] + rows.compliance[row];
                if let Some(share) = softness(rows, row).filter(|_| diagonal > 0.0) {
                    pivots.softness[row] = rows.compliance[row] + share * diagonal;
                    pivots.inverse_scales[row] = diagonal.recip();
                }
            }
            pivots
        });
        factors.factorise(&self.structure, (&self.terms, &self.inverse_masses), pivots, self.least_pivot);
    }

    /// The rows' part of the objective, J: the work of their biases, and the energy in their compliance.
    pub(crate) fn objective(&self) -> f64 {
        let of = |rows: &Rows| {
            dot(&rows.impulse, &rows.bias)
                + 0.5 * dot(&rows.impulse, &product(&rows.compliance, &rows.impulse))
        };
        self.rows.iter().map(of).sum()
    }
}
