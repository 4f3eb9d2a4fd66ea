//! `newton`, the accurate path: three methods that share one kind of linear system ([`linear`]).
//!
//! A good guess needs a step or two of [`semismooth`]. Otherwise [`interior`] starts afresh. That solves
//! the relaxed model, and often Coulomb's law too. Where it does not, `semismooth` goes on from its best
//! point, and whenever that stalls, [`splitting`] or another interior path gives it a new start.

pub(crate) mod cost;
mod interior;
mod linear;
mod lorentz;
mod semismooth;
mod splitting;

use crate::factor::TooLarge;
use crate::rows::small::{ZERO, length};
use crate::rows::{Block, Progress, RowSystem};
use crate::tuning::newton::{
    FIRST_IMPULSES, GUESS_PATIENCE, HOPELESS, IDLE_RESTARTS, PATIENCE, PENALTIES, POLISHED, SPLITTINGS,
};
use linear::Linear;

/// What a solve may spend.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    /// Bytes, for one factorisation.
    pub(crate) memory: usize,
    /// In the units of [`cost`].
    pub(crate) work: f64,
}

impl Allowance {
    pub(crate) fn memory(memory: usize) -> Self {
        Self { memory, work: f64::INFINITY }
    }
}

/// Why a search ends before its method gives up.
#[derive(Clone, Copy, Debug)]
enum Halt {
    /// The rule is met, or there is no leave for more.
    Done,
    TooLarge(TooLarge),
}

/// Scaled impulses, and their velocities.
#[derive(Clone, Debug)]
struct Point {
    impulses: Vec<f64>,
    velocities: Vec<f64>,
}

/// One solve. It works on a scaled system whose diagonal is near 1, as are the impulses that would
/// stop each contact alone. The scales are powers of two, and so lose nothing.
struct Search<'a, 'p> {
    progress: &'a mut Progress<'p>,
    system: &'a RowSystem,
    scales: &'a [f64],
    unit: f64,
    linear: Linear<'a>,
}

/// Improves the best impulses until the rule is met, or nothing gains any more. Returns the work done, in the
/// units of [`cost`].
pub(crate) fn solve(progress: &mut Progress, allowance: Allowance) -> Result<f64, TooLarge> {
    if progress.rule.is_done() {
        return Ok(0.0);
    }
    let original = progress.system;
    let scales: Vec<f64> =
        original.diagonal().iter().map(|value| power_of_two(value.sqrt().recip())).collect();
    let need = |block: &Block| {
        let closing = block.law.descend(&ZERO, &original.free[block.rows.clone()], 1.0, progress.model);
        closing[0].abs() * scales[block.rows.start]
    };
    let need = original.blocks.iter().map(need).fold(0.0, f64::max);
    if need == 0.0 {
        progress.record(&vec![0.0; original.len()], &original.free);
        return Ok(0.0);
    }
    let unit = power_of_two(need);
    let system = &original.scaled(&scales, unit);
    let mut search =
        Search { progress, system, scales: &scales, unit, linear: Linear::new(system, allowance) };
    match search.run() {
        Err(Halt::TooLarge(size)) => Err(size),
        Ok(()) | Err(Halt::Done) => Ok(search.linear.work),
    }
}

/// The power of two that is nearest to a positive number.
fn power_of_two(value: f64) -> f64 {
    f64::from_bits((value * std::f64::consts::SQRT_2).to_bits() & f64::INFINITY.to_bits())
}

impl Search<'_, '_> {
    fn run(&mut self) -> Result<(), Halt> {
        let target = self.progress.rule.target();
        if self.progress.best.iter().any(|&impulse| impulse != 0.0) {
            self.semismooth(self.best(), GUESS_PATIENCE)?;
        }
        if self.progress.best_residual <= POLISHED * target {
            return Ok(());
        }
        let mut point = self.interior(FIRST_IMPULSES[0])?;
        let (mut stall, mut restarts) = (Stall::new(f64::MAX, IDLE_RESTARTS), 0);
        loop {
            point = self.semismooth(point, PATIENCE + restarts as u32 * PATIENCE / 4)?;
            stall.count(1);
            stall.note(self.progress.best_residual);
            let is_hopeless = !(..HOPELESS).contains(&length(&point.impulses));
            if stall.has_stalled() || is_hopeless || self.progress.best_residual <= target {
                return Ok(());
            }
            let (cycle, place) = (restarts / (PENALTIES.len() + 1), restarts % (PENALTIES.len() + 1));
            point = match PENALTIES.get(place) {
                Some(&penalty) => self.splitting(point, penalty, SPLITTINGS << cycle.min(3))?,
                None => {
                    self.interior(FIRST_IMPULSES[(cycle + 1) % FIRST_IMPULSES.len()] * (1 + cycle) as f64)?
                }
            };
            restarts += 1;
        }
    }

    fn best(&self) -> Point {
        let impulses = self.progress.best.iter().zip(self.scales);
        self.point(impulses.map(|(impulse, scale)| impulse / (scale * self.unit)).collect())
    }

    fn point(&self, impulses: Vec<f64>) -> Point {
        Point { velocities: self.system.velocities(&impulses), impulses }
    }

    /// Π(γ − u), which lies in the cones and is exactly zero at open contacts.
    fn projected(&self, impulses: &[f64], velocities: &[f64]) -> Vec<f64> {
        let mut projected: Vec<f64> = impulses.iter().zip(velocities).map(|(a, b)| a - b).collect();
        for block in &self.system.blocks {
            let part = &mut projected[block.rows.clone()];
            part.copy_from_slice(
                &block.law.project(part, block.law.weights(self.progress.model))[..block.rows.len()],
            );
        }
        projected
    }

    /// Counts a factorisation, and judges the point that it led to.
    fn record(&mut self, point: &Point) -> Result<(), Halt> {
        let mut impulses = self.projected(&point.impulses, &point.velocities);
        impulses.iter_mut().zip(self.scales).for_each(|(impulse, scale)| *impulse *= scale * self.unit);
        self.progress.factorisations += 1;
        self.progress.record(&impulses, &self.progress.system.velocities(&impulses));
        if self.progress.rule.is_done() { Err(Halt::Done) } else { Ok(()) }
    }
}

/// Counts the tries since an error last halved.
struct Stall {
    mark: f64,
    left: u32,
    patience: u32,
}

impl Stall {
    fn new(error: f64, patience: u32) -> Self {
        Self { mark: error, left: patience, patience }
    }

    fn count(&mut self, tries: u32) {
        self.left = self.left.saturating_sub(tries);
    }

    fn note(&mut self, error: f64) {
        if error < 0.5 * self.mark {
            *self = Self::new(error, self.patience);
        }
    }

    fn has_stalled(&self) -> bool {
        self.left == 0
    }
}
