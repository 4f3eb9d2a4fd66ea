//! Newton's method on F = γ − Π(γ − u), inside a proximal iteration.
//!
//! Each round adds σ(γ − centre) to the velocities. That makes the equations regular where contacts are
//! redundant, and for σ large enough the round is easy. A round that succeeds moves the centre and
//! lowers σ; one that fails is dropped, and raises it.

use super::linear::Tangent;
use super::{Halt, Point, Search, Stall};
use crate::rows::small::{MAX_WIDTH, ZERO, add_times, diagonal, length};
use crate::rows::{Law, Weights};
use crate::tuning::newton::LEAST_DAMPING;
use crate::tuning::semismooth::{FIRST_DAMPING, FIRST_MOVE, FORCING, MOST_DAMPING, STEPS, TOLERATED};

impl Search<'_, '_> {
    /// Goes on from `centre` until so many factorisations have not halved |F|. Returns the last centre.
    pub(super) fn semismooth(&mut self, mut centre: Point, patience: u32) -> Result<Point, Halt> {
        let mut start = length(&self.defect(&centre.impulses, &centre.velocities));
        let mut damping = (start / (FIRST_MOVE * length(&centre.impulses))).min(FIRST_DAMPING);
        let mut stall = Stall::new(start, patience);
        while start.is_normal() && !stall.has_stalled() {
            damping = damping.clamp(LEAST_DAMPING, MOST_DAMPING);
            let (best, least, steps) = self.round(&centre, damping, FORCING * start)?;
            stall.count(steps);
            damping *= match (least / start, steps) {
                (..=1e-3, 1) => 0.03,
                (..=FORCING, 1) => 0.1,
                (..=FORCING, 2 | 3) => 0.3,
                (..=FORCING, _) => 0.6,
                (..=TOLERATED, _) => 1.5,
                (excess, _) => excess.sqrt().clamp(3.0, 10.0),
            };
            if least <= TOLERATED * start {
                centre = best;
                start = length(&self.defect(&centre.impulses, &centre.velocities));
                stall.note(start);
            }
        }
        Ok(centre)
    }

    /// Steps from the centre until the damped |F| is under `goal`. Returns the best point, its |F|, and
    /// the number of steps.
    fn round(&mut self, centre: &Point, damping: f64, goal: f64) -> Result<(Point, f64, u32), Halt> {
        let (mut point, mut damped) = (centre.clone(), centre.velocities.clone());
        let (mut best, mut least, mut steps) = (centre.clone(), f64::MAX, 0);
        let mut defect = self.defect(&point.impulses, &damped);
        while least > goal && steps < STEPS {
            let tangents = self.system.blocks.iter().map(|block| {
                let mut trial = ZERO;
                block
                    .rows
                    .clone()
                    .zip(&mut trial)
                    .for_each(|(row, trial)| *trial = point.impulses[row] - damped[row]);
                tangent(&block.law, &trial, block.law.weights(self.progress.model))
            });
            self.linear.factorise(tangents, damping)?;
            add_times(&mut point.impulses, -1.0, &self.linear.solve(&defect)[0]);
            point = self.point(point.impulses);
            self.record(&point)?;
            for (row, damped) in damped.iter_mut().enumerate() {
                *damped = point.velocities[row] + damping * (point.impulses[row] - centre.impulses[row]);
            }
            defect = self.defect(&point.impulses, &damped);
            if length(&defect) < least {
                (best, least) = (point.clone(), length(&defect));
            }
            steps += 1;
        }
        Ok((best, least, steps))
    }

    /// F.
    pub(super) fn defect(&self, impulses: &[f64], velocities: &[f64]) -> Vec<f64> {
        let mut defect = impulses.to_vec();
        add_times(&mut defect, -1.0, &self.projected(impulses, velocities));
        defect
    }
}

/// The slope of F, where γ − u is `trial`; none if the contact is open.
fn tangent(law: &Law, trial: &[f64], weights: Weights) -> Option<Tangent> {
    let (normal, mut slope, mut is_symmetric) = (law.project(trial, weights)[0], diagonal(1.0), true);
    if normal <= 0.0 && matches!(law, Law::Contact { .. }) {
        return None;
    }
    // How the impulse follows its normal part, and how that follows the trial.
    let (mut follows, mut leads, mut share) = (slope[0], slope[0], 1.0);
    slope[0] = ZERO;
    for (disc, weight) in law.discs().iter().zip(weights) {
        let size = length(&trial[disc.rows()]);
        if disc.limit == 0.0 {
            slope[disc.rows()].fill(ZERO);
        } else if size > disc.limit * normal {
            let kept = disc.limit * normal / size;
            for row in disc.rows() {
                follows[row] = disc.limit * trial[row] / size;
                leads[row] = weight * follows[row];
                for column in disc.rows() {
                    slope[row][column] =
                        kept * (slope[row][column] - (trial[row] / size) * (trial[column] / size));
                }
            }
            share += weight * disc.limit * disc.limit;
            is_symmetric &= weight == 1.0;
        }
    }
    let mut on_impulse = diagonal(1.0);
    for row in 0..MAX_WIDTH {
        add_times(&mut slope[row], follows[row] / share, &leads);
        add_times(&mut on_impulse[row], -1.0, &slope[row]);
    }
    Some(Tangent { on_impulse, on_velocity: slope, is_symmetric })
}
