//! The linear equations of one step, whichever method takes it.
//!
//! Each block gives a [`Tangent`], and the equations are `A Δ + B (W + σ) Δ = right` for the change Δ
//! of the impulses. The local form factorises just that. The global form puts K = (A + σB)⁻¹ B, and
//! factorises M + Rᵀ K R for the change of the bodies' velocities, which fills far less.

use super::{Allowance, Halt, cost};
use crate::factor::{Factors, Pattern};
use crate::rows::small::{MAX_WIDTH, Square, ZERO, add_times, dot, inverse, length, times};
use crate::rows::{Block, RowSystem};
use crate::tuning::newton::{LEAST_STEPS, MAX_REFINEMENTS, REFINED};

/// A block's law, linearised.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tangent {
    /// A and B.
    pub(super) on_impulse: Square,
    pub(super) on_velocity: Square,
    /// Whether B⁻¹A is.
    pub(super) is_symmetric: bool,
}

/// A tangent with σ folded in: A + σB, and B. In the global form the inverse of the first follows.
type Equations = [Square; 3];

#[derive(Debug)]
pub(super) struct Linear<'a> {
    system: &'a RowSystem,
    allowance: Allowance,
    /// An open contact has none: its equation is Δ = right.
    equations: Vec<Option<Equations>>,
    /// What each row was multiplied by, as rows of very different sizes would mislead the pivoting.
    row_scales: Vec<f64>,
    /// The blocks that the factors have room for.
    included: Vec<bool>,
    factors: Option<Factors>,
    /// The work done so far, in the units of [`cost`].
    pub(super) work: f64,
}

impl<'a> Linear<'a> {
    pub(super) fn new(system: &'a RowSystem, allowance: Allowance) -> Self {
        let count = system.blocks.len();
        Self {
            system,
            allowance,
            equations: vec![None; count],
            row_scales: vec![1.0; system.len()],
            included: vec![false; count],
            factors: None,
            work: 0.0,
        }
    }

    /// Counts work that is worth so many steps with the present factors.
    pub(super) fn charge(&mut self, steps: f64) {
        self.work +=
            self.factors.as_ref().map_or(0.0, |factors| steps * cost::of_step(factors, self.system.len()));
    }

    /// Factorises for each block's tangent and this σ.
    pub(super) fn factorise(
        &mut self,
        tangents: impl Iterator<Item = Option<Tangent>>,
        damping: f64,
    ) -> Result<(), Halt> {
        let system = self.system;
        let mut is_symmetric = system.mass.as_ref().is_some_and(|mass| mass.is_symmetric);
        for ((kept, block), tangent) in self.equations.iter_mut().zip(&system.blocks).zip(tangents) {
            let scales = &mut self.row_scales[block.rows.clone()];
            scales.fill(1.0);
            *kept = tangent.map(|Tangent { mut on_impulse, mut on_velocity, is_symmetric: this }| {
                is_symmetric &= this;
                for (row, scale) in scales.iter_mut().enumerate() {
                    *scale = (on_impulse[row][row] + on_velocity[row][row]).recip();
                    on_impulse[row]
                        .iter_mut()
                        .chain(&mut on_velocity[row])
                        .for_each(|entry| *entry *= *scale);
                }
                on_impulse
                    .iter_mut()
                    .zip(&on_velocity)
                    .for_each(|(row, other)| add_times(row, damping, other));
                let inverse =
                    if system.mass.is_some() { inverse(on_impulse, block.rows.len()) } else { on_impulse };
                [on_impulse, on_velocity, inverse]
            });
        }
        let mut factors = self.make_room()?;
        let step = cost::of_step(&factors, system.len());
        self.work += step;
        if self.work.max(LEAST_STEPS * step) > self.allowance.work {
            return Err(Halt::Done);
        }
        factors.clear();
        match &system.mass {
            Some(mass) => {
                factors.add_matrix(&mass.matrix);
                self.add_stiffnesses(&mut factors);
            }
            None => self.add_local_rows(&mut factors),
        }
        factors.factorise(is_symmetric);
        self.factors = Some(factors);
        Ok(())
    }

    /// Factors with room for the closed contacts. Those that have opened keep theirs, as they often
    /// close again, unless they are many.
    fn make_room(&mut self) -> Result<Factors, Halt> {
        let closed = self.equations.iter().flatten().count();
        let is_wasteful = 2 * self.included.iter().filter(|&&included| included).count() > 3 * closed;
        let mut grows = false;
        for (included, equations) in self.included.iter_mut().zip(&self.equations) {
            let needs = equations.is_some() || (*included && !is_wasteful);
            grows |= std::mem::replace(included, needs) != needs;
        }
        if let Some(factors) = self.factors.take().filter(|_| !grows) {
            return Ok(factors);
        }
        let factors = Factors::new(pattern(self.system, &self.included), self.allowance.memory)
            .map_err(Halt::TooLarge)?;
        self.work += cost::of_analysis(&factors);
        Ok(factors)
    }

    /// Adds Rᵀ K R.
    fn add_stiffnesses(&self, factors: &mut Factors) {
        let (mut pushed, mut line) = (Vec::new(), Vec::new());
        for (block, equations) in self.system.blocks.iter().zip(&self.equations) {
            let Some([_, on_velocity, inverse]) = equations else { continue };
            let (columns, width) = (self.system.columns(block), block.rows.len());
            pushed.clear();
            pushed.resize(width * columns.len(), 0.0);
            for (pushed, inverse) in pushed.chunks_exact_mut(columns.len().max(1)).zip(inverse) {
                let mut stiffness = ZERO;
                (0..width).for_each(|row| add_times(&mut stiffness, inverse[row], &on_velocity[row]));
                (0..width).for_each(|row| add_times(pushed, stiffness[row], self.system.row(block, row)));
            }
            for (place, &column) in columns.iter().enumerate() {
                line.clear();
                line.resize(columns.len(), 0.0);
                for (row, pushed) in pushed.chunks_exact(columns.len()).enumerate() {
                    add_times(&mut line, self.system.row(block, row)[place], pushed);
                }
                factors.add(column as usize, columns, &line);
            }
        }
    }

    /// Adds A + B (W + σ), without the columns of open contacts.
    fn add_local_rows(&self, factors: &mut Factors) {
        let is_closed = by_row(self.system, self.equations.iter().map(Option::is_some));
        let (mut line, mut kept_columns) = (Vec::new(), Vec::new());
        for (block, equations) in self.system.blocks.iter().zip(&self.equations) {
            let own: [u32; MAX_WIDTH] = std::array::from_fn(|row| (block.rows.start + row) as u32);
            let (own, columns) = (&own[..block.rows.len()], self.system.columns(block));
            let Some([on_impulse, on_velocity, _]) = equations else {
                own.iter().for_each(|&row| factors.add(row as usize, &[row], &[1.0]));
                continue;
            };
            kept_columns.clear();
            kept_columns.extend(columns.iter().filter(|&&column| is_closed[column as usize]));
            for (place, row) in block.rows.clone().enumerate() {
                line.clear();
                line.resize(columns.len(), 0.0);
                (0..own.len()).for_each(|other| {
                    add_times(&mut line, on_velocity[place][other], self.system.row(block, other))
                });
                let mut columns = columns.iter();
                line.retain(|_| columns.next().is_some_and(|&column| is_closed[column as usize]));
                factors.add(row, &kept_columns, &line);
                factors.add(row, own, &on_impulse[place]);
            }
        }
    }

    /// Δ, and WΔ. Both are zero if the matrix was singular.
    pub(super) fn solve(&self, right: &[f64]) -> [Vec<f64>; 2] {
        let right = &self.scaled(right);
        let (mut best, mut remainder) = ([vec![0.0; right.len()], vec![0.0; right.len()]], right.to_vec());
        let mut least = f64::INFINITY;
        for _ in 0..=MAX_REFINEMENTS {
            let mut change = self.solve_once(std::mem::replace(&mut remainder, right.to_vec()));
            add_times(&mut change, 1.0, &best[0]);
            let response = self.system.response(&change);
            for (block, equations) in self.system.blocks.iter().zip(&self.equations) {
                let (change, response) = (&change[block.rows.clone()], &response[block.rows.clone()]);
                for (row, remainder) in remainder[block.rows.clone()].iter_mut().enumerate() {
                    *remainder -= equations
                        .as_ref()
                        .map_or(change[row], |it| dot(&it[0][row], change) + dot(&it[1][row], response));
                }
            }
            let size = length(&remainder);
            if size < least {
                best = [change, response];
            }
            if !(REFINED * length(right)..0.5 * least).contains(&size) {
                break;
            }
            least = size;
        }
        best
    }

    /// Δ, with no refinement.
    pub(super) fn solve_roughly(&self, right: &[f64]) -> Vec<f64> {
        self.solve_once(self.scaled(right))
    }

    fn scaled(&self, right: &[f64]) -> Vec<f64> {
        right.iter().zip(&self.row_scales).map(|(right, scale)| right * scale).collect()
    }

    fn solve_once(&self, mut vector: Vec<f64>) -> Vec<f64> {
        let (system, Some(factors)) = (self.system, &self.factors) else { return vector };
        let closed = || {
            system.blocks.iter().zip(&self.equations).filter_map(|(block, it)| Some((block, it.as_ref()?)))
        };
        let Some(mass) = &system.mass else {
            let mut known = vector.clone();
            closed().for_each(|(block, _)| known[block.rows.clone()].fill(0.0));
            for (block, [_, on_velocity, _]) in closed() {
                add_times(
                    &mut vector[block.rows.clone()],
                    -1.0,
                    &times(on_velocity, &system.gather(block, &known)),
                );
            }
            factors.solve(&mut vector);
            return vector;
        };
        for (block, [.., inverse]) in closed() {
            let part = &mut vector[block.rows.clone()];
            part.copy_from_slice(&times(inverse, part)[..block.rows.len()]);
        }
        let mut moves = system.momenta(&vector, mass);
        factors.solve(&mut moves);
        for (block, [_, on_velocity, inverse]) in closed() {
            let reaction = times(inverse, &times(on_velocity, &system.gather(block, &moves)));
            add_times(&mut vector[block.rows.clone()], -1.0, &reaction);
        }
        vector
    }
}

fn by_row(system: &RowSystem, by_block: impl Iterator<Item = bool>) -> Vec<bool> {
    system
        .blocks
        .iter()
        .zip(by_block)
        .flat_map(|(block, flag)| block.rows.clone().map(move |_| flag))
        .collect()
}

/// The places of the matrix in which these blocks are closed.
fn pattern(system: &RowSystem, included: &[bool]) -> Pattern {
    let blocks = system.blocks.iter().zip(included).filter(|pair| *pair.1).map(|pair| pair.0);
    if let Some(mass) = &system.mass {
        let squares: Vec<_> = blocks.map(|block| [system.columns(block); 2]).collect();
        return Pattern::new(mass.size(), &squares, Some(&mass.matrix));
    }
    let (is_included, rows): (_, Vec<u32>) =
        (by_row(system, included.iter().copied()), (0..system.len() as u32).collect());
    let columns_of = |block: &Block| -> Vec<u32> {
        let others = system.columns(block).iter().filter(|&&column| is_included[column as usize]);
        others.chain(&rows[block.rows.clone()]).copied().collect()
    };
    let columns: Vec<Vec<u32>> = blocks.clone().map(columns_of).collect();
    let rectangles: Vec<_> =
        blocks.zip(&columns).map(|(block, columns)| [&rows[block.rows.clone()], columns]).collect();
    Pattern::new(system.len(), &rectangles, None)
}
