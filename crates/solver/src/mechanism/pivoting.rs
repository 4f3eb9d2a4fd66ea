//! Solves all of a mechanism's rows at once, under the contact impulses that its bodies hold.
//!
//! A bounded row is either free, and then in the factors, or held at a bound. Those are as the last solve left
//! them, so most solves are one pass through the factors. Otherwise all the rows that are wrong change sides, and
//! the matrix is factorised again. That can cycle, so after a few rounds steps stop at the first bound instead.

use super::dense::{add, dot};
use super::system::{Mechanism, Rows};
use crate::rows::small::ZERO;
use crate::tuning::mechanism::{BOLD_ROUNDS, BOUNDED_SOFTNESS, RELEASE, ROUNDS};

impl Mechanism {
    /// Adds the effect of the rows' own impulses to the [motions](Self::motions), and solves.
    pub(crate) fn start(&mut self) {
        self.spread_motions();
        for place in 0..self.rows.len() {
            let impulse = self.rows[place].impulse;
            self.push(place, &impulse);
        }
        self.settle();
    }

    /// Solves after a sweep, which began by moving all velocities on by `carry` times their last change.
    pub(crate) fn follow(&mut self, carry: f64) {
        self.spread_motions();
        for Rows { impulse, earlier, .. } in &mut self.rows {
            let last = std::mem::replace(earlier, *impulse);
            *impulse = std::array::from_fn(|row| impulse[row] + carry * (impulse[row] - last[row]));
        }
        self.settle();
    }

    /// Solves after the contacts' impulses have jumped. Momentum does not carry on what this changes.
    pub(crate) fn absorb(&mut self) {
        let reflect = |Rows { impulse, earlier, .. }: &mut Rows| {
            *earlier = std::array::from_fn(|row| impulse[row] - earlier[row]);
        };
        self.spread_motions();
        self.rows.iter_mut().for_each(reflect);
        self.settle();
        self.rows.iter_mut().for_each(reflect);
    }

    /// Gives each further part of a split body the motion of the whole.
    fn spread_motions(&mut self) {
        for (&whole, part) in self.structure.wholes.iter().zip(self.nodes.len()..) {
            self.motions[part] = self.motions[whole as usize];
        }
    }

    /// If its rounds run out, the next call goes on from there.
    fn settle(&mut self) {
        // Momentum or a stale guess may have moved a held row off its bound.
        self.adjust(|rows, row, _| {
            let [least, greatest] = rows.bounds.map(|bounds| bounds[row]);
            let nearer =
                if rows.impulse[row] - least <= greatest - rows.impulse[row] { least } else { greatest };
            (!rows.is_free(row)).then_some(nearer)
        });
        for round in 0..ROUNDS {
            if round == BOLD_ROUNDS {
                self.adjust(|rows, row, _| rows.overstepped(row, 0.0));
            }
            self.find_step();
            let is_blocked = if round < BOLD_ROUNDS {
                self.adjust(|rows, row, step| rows.overstepped(row, step))
            } else {
                self.step_to_first_bound()
            };
            if !is_blocked {
                self.take_step(1.0);
                if !self.release() {
                    return;
                }
            }
        }
    }

    /// Sees to it that the factors are for the rows that are free now.
    pub(super) fn update_factors(&mut self) {
        if !std::mem::replace(&mut self.is_factorised, true) {
            let (mut factors, soft) =
                (std::mem::take(&mut self.factors), BOUNDED_SOFTNESS * self.least_pivot);
            self.factorise(&mut factors, |rows, row| {
                rows.is_free(row).then_some(if rows.is_bounded(row) { soft } else { 0.0 })
            });
            self.factors = factors;
        }
    }

    /// Leaves in `work` the change of the impulses that would stop the free rows.
    fn find_step(&mut self) {
        self.update_factors();
        for place in 0..self.rows.len() {
            self.work[place] = self.velocities(place).map(|velocity| -velocity);
        }
        self.factors.solve(&self.structure, &mut self.work);
    }

    fn take_step(&mut self, share: f64) {
        for place in 0..self.rows.len() {
            let change = self.work[place].map(|step| share * step);
            add(&mut self.rows[place].impulse, &change);
            self.push(place, &change);
        }
    }

    /// Holds each bounded row at the impulse that `bound` gives, if any. That gets the row's step too. Says
    /// whether a free row was stopped.
    fn adjust(&mut self, bound: impl Fn(&Rows, usize, f64) -> Option<f64>) -> bool {
        let mut stops = false;
        for number in 0..self.bounded.len() {
            let place = self.bounded[number] as usize;
            let (rows, mut change) = (&mut self.rows[place], ZERO);
            for row in rows.bounded_rows() {
                if let Some(bound) = bound(rows, row, self.work[place][row]) {
                    stops |= rows.is_free(row);
                    change[row] = bound - std::mem::replace(&mut rows.impulse[row], bound);
                    rows.free &= !(1 << row);
                }
            }
            if change != ZERO {
                self.push(place, &change);
            }
        }
        self.is_factorised &= !stops;
        stops
    }

    /// Takes as much of the step as the bounds allow, unless that is all. Says whether one was in the way.
    fn step_to_first_bound(&mut self) -> bool {
        let reach = |rows: &Rows, row: usize, step: f64| {
            rows.overstepped(row, step).map_or(1.0, |bound| (bound - rows.impulse[row]) / step)
        };
        let of_block = |&place: &u32| {
            let (rows, steps) = (&self.rows[place as usize], &self.work[place as usize]);
            rows.bounded_rows().map(|row| reach(rows, row, steps[row])).fold(1.0, f64::min)
        };
        let share = self.bounded.iter().map(of_block).fold(1.0, f64::min);
        if share < 1.0 {
            /// A row that would be stopped by this share more of the step is at its bound but for rounding.
            const FURTHER: f64 = 1e-9;
            self.take_step(share);
            self.adjust(|rows, row, step| rows.overstepped(row, FURTHER * share.max(f64::EPSILON) * step));
        }
        share < 1.0
    }

    /// Frees the held rows whose velocity points away from their bound. Says whether there were any.
    fn release(&mut self) -> bool {
        let (mut frees, mut noise) = (false, None);
        for &place in &self.bounded {
            let rows = &self.rows[place as usize];
            if rows.bounded & !rows.free == 0 {
                continue;
            }
            let (velocities, mut free) = (self.velocities(place as usize), rows.free);
            for row in rows.bounded_rows().filter(|&row| !rows.is_free(row)) {
                let error = self.as_speed(rows, row, rows.error(row, velocities[row]));
                if error > 0.0 && error > *noise.get_or_insert_with(|| RELEASE * self.speed()) {
                    free |= 1 << row;
                }
            }
            frees |= std::mem::replace(&mut self.rows[place as usize].free, free) != free;
        }
        self.is_factorised &= !frees;
        frees
    }

    /// The speed of the lightest node that has the energy of this velocity of a row, m/s.
    pub(super) fn as_speed(&self, rows: &Rows, row: usize, velocity: f64) -> f64 {
        let diagonal = rows.diagonal[row] + rows.compliance[row];
        if diagonal > 0.0 { velocity.abs() / (diagonal * self.unit_mass).sqrt() } else { 0.0 }
    }

    /// That of the fastest node, its rim's included, or else the speed scale, m/s.
    pub(super) fn speed(&self) -> f64 {
        self.motions.iter().map(|motion| dot(motion, motion)).fold(0.0, f64::max).sqrt().max(self.speed_scale)
    }
}

impl Rows {
    #[inline]
    pub(super) fn is_free(&self, row: usize) -> bool {
        self.free & 1 << row != 0
    }

    #[inline]
    pub(super) fn is_bounded(&self, row: usize) -> bool {
        self.bounded & 1 << row != 0
    }

    #[inline]
    fn bounded_rows(&self) -> impl Iterator<Item = usize> + use<> {
        let bounded = self.bounded;
        (0..6).filter(move |row| bounded & 1 << row != 0)
    }

    /// The bound that a free row would pass by this step, if any.
    #[inline]
    fn overstepped(&self, row: usize, step: f64) -> Option<f64> {
        let reached = self.impulse[row] + step;
        let bound = reached.max(self.bounds[0][row]).min(self.bounds[1][row]);
        (self.is_free(row) && bound != reached && !reached.is_nan()).then_some(bound)
    }

    /// The part of a row's velocity that its impulse has room to stop.
    #[inline]
    pub(super) fn error(&self, row: usize, velocity: f64) -> f64 {
        let has_room = if velocity < 0.0 {
            self.impulse[row] < self.bounds[1][row]
        } else {
            self.impulse[row] > self.bounds[0][row]
        };
        if has_room { velocity } else { 0.0 }
    }
}
