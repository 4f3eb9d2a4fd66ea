//! The alternating direction method of multipliers: slow, but all its iterations share one
//! factorisation, and no contact can hold it up. It carries a search out of a place where it is stuck.

use super::linear::Tangent;
use super::{Halt, Point, Search, cost};
use crate::rows::EUCLIDEAN;
use crate::rows::small::{add_times, diagonal};

impl Search<'_, '_> {
    /// Takes so many iterations with the penalty ρ.
    pub(super) fn splitting(&mut self, start: Point, penalty: f64, iterations: u32) -> Result<Point, Halt> {
        let (system, model) = (self.system, self.progress.model);
        let stuck = Tangent { on_impulse: diagonal(0.0), on_velocity: diagonal(1.0), is_symmetric: true };
        self.linear.factorise(system.blocks.iter().map(|_| Some(stuck)), penalty)?;
        // The multipliers tend to the lifted velocities.
        let Point { mut impulses, velocities: mut multipliers } = start;
        system.blocks.iter().for_each(|block| {
            multipliers[block.rows.start] += block.law.lift(&multipliers[block.rows.clone()], model)
        });
        for _ in 0..iterations {
            let mut right = multipliers.clone();
            add_times(&mut right, penalty, &impulses);
            add_times(&mut right, -1.0, &system.free);
            system.blocks.iter().for_each(|block| {
                right[block.rows.start] -= block.law.lift(&multipliers[block.rows.clone()], model)
            });
            let mut trial = self.linear.solve_roughly(&right);
            add_times(&mut trial, -penalty.recip(), &multipliers);
            for block in &system.blocks {
                let projected = block.law.project(&trial[block.rows.clone()], EUCLIDEAN);
                for (row, projected) in block.rows.clone().zip(projected) {
                    (impulses[row], multipliers[row]) = (projected, penalty * (projected - trial[row]));
                }
            }
        }
        self.linear.charge(f64::from(iterations) / cost::SPLITTINGS_PER_STEP);
        let point = self.point(impulses);
        self.record(&point)?;
        Ok(point)
    }
}
