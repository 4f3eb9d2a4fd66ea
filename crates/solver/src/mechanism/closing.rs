//! A mechanism's last solve, in double precision, and what is done about its redundant rows.

use super::dense::{product, subtract};
use super::factors::Factors;
use super::system::{Mechanism, Rows};
use crate::Problem;
use crate::rows::small::Vector;
use crate::tuning::mechanism::BOUNDED_SOFTNESS;
use crate::tuning::mechanism::{CONTRADICTION, INVOLVED, REFINED, REFINEMENTS};

impl Mechanism {
    /// Solves from the velocities of the problem's nodes, which hold the effect of the impulses unless it is `cold`.
    pub(super) fn close(&mut self, problem: &Problem, is_cold: bool) {
        self.load_motions(problem);
        if is_cold {
            self.start()
        } else {
            self.follow(0.0)
        };
        self.refine();
    }

    /// Ends a solve whose sweeps were in double precision, while the mechanism is still in cache.
    pub(crate) fn conclude(&mut self) {
        self.refine();
        self.share_load();
        self.is_concluded = true;
    }

    fn refine(&mut self) {
        let (mut error, speed) = (self.error(), self.speed());
        for _ in 0..REFINEMENTS {
            if error <= REFINED * speed || error.is_nan() {
                break;
            }
            self.follow(0.0);
            if std::mem::replace(&mut error, self.error()) < 2.0 * error {
                break;
            }
        }
        let allowed = (CONTRADICTION[0] * self.speed_scale).max(CONTRADICTION[1] * speed);
        self.residual = error / allowed.max(f64::MIN_POSITIVE);
    }

    /// The greatest velocity that some row should not have, as a speed, m/s.
    fn error(&self) -> f64 {
        let mut worst = 0.0;
        for (place, rows) in self.rows.iter().enumerate() {
            for (row, velocity) in self.velocities(place).into_iter().enumerate() {
                if !velocity.is_finite() {
                    return f64::NAN;
                }
                let (square, diagonal) =
                    (rows.error(row, velocity).powi(2), rows.diagonal[row] + rows.compliance[row]);
                if square > worst * diagonal && diagonal > 0.0 {
                    worst = square / diagonal;
                }
            }
        }
        (worst / self.unit_mass).sqrt()
    }

    /// Factors in which the chosen rows are all slightly soft, by the share of their diagonal that comes with them.
    fn soft_factors(&self, is_chosen: impl Fn(&Rows, usize) -> bool) -> (Factors, f64) {
        let (mut factors, softness) = (Factors::default(), BOUNDED_SOFTNESS * self.least_pivot);
        self.factorise(&mut factors, |rows, row| is_chosen(rows, row).then_some(softness));
        (factors, softness)
    }

    /// Where rigid rows are redundant, those that came first have taken all the load. Shares it out as equal
    /// springs would, by taking away the part of the impulses that moves nothing.
    pub(super) fn share_load(&mut self) {
        if self.factors.dependent == 0 {
            return;
        }
        let (factors, softness) = self.soft_factors(|rows, row| rows.is_free(row) && !rows.is_bounded(row));
        let mut idle: Vec<Vector> = self.rows.iter().map(|rows| rows.impulse).collect();
        // Each pass keeps the idle part, and cuts the rest by the softness over its stiffness.
        for _ in 0..2 {
            for (idle, rows) in idle.iter_mut().zip(&self.rows) {
                *idle = product(idle, &rows.diagonal.map(|diagonal| softness * diagonal));
            }
            factors.solve(&self.structure, &mut idle);
        }
        self.rows.iter_mut().zip(&idle).for_each(|(rows, idle)| subtract(&mut rows.impulse, idle));
    }

    /// The joints that cannot all hold, by their indices in the problem. They are those that would take huge
    /// impulses if all rows were slightly soft.
    pub(super) fn conflict(&self) -> Vec<usize> {
        let (factors, _) = self.soft_factors(Rows::is_free);
        let mut forcing: Vec<Vector> = (0..self.rows.len()).map(|place| self.velocities(place)).collect();
        factors.solve(&self.structure, &mut forcing);
        forcing
            .iter_mut()
            .zip(&self.rows)
            .for_each(|(forcing, rows)| *forcing = product(forcing, &rows.diagonal));
        factors.solve(&self.structure, &mut forcing);
        let size = |(forcing, rows): (&Vector, &Rows)| {
            (0..6).map(|row| forcing[row].abs() * rows.diagonal[row].sqrt()).fold(0.0, f64::max)
        };
        let sizes: Vec<f64> = forcing.iter().zip(&self.rows).map(size).collect();
        let greatest = sizes.iter().copied().fold(0.0, f64::max);
        let involved = self.structure.blocks.iter().zip(sizes).filter(|pair| pair.1 > INVOLVED * greatest);
        let mut joints: Vec<usize> =
            involved.filter_map(|(block, _)| Some(self.joints[block.source?[0] as usize] as usize)).collect();
        joints.sort_unstable();
        joints.dedup();
        joints
    }
}
