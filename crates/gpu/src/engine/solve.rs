//! Sweeps the manifolds until they have converged.
//!
//! The device judges each sweep itself, and sweeps after the last one that is needed do nothing. So the host records
//! them in batches, waits once for each, and the size of a batch changes no result.

use conestep_solver::{Interrupt, Stint};

use super::layout::{Control, Stage, flag};
use super::{Engine, Mechanism, Solved};
use crate::GpuError;

/// One dispatch gives a small island at most this many sweeps. Some drivers end a thread's loops after 65,535 rounds.
const SWEEPS_PER_DISPATCH: u32 = 500;
/// The last kernel of a sweep takes this many sums. More are first folded, so many into one.
const JUDGED_SUMS: u32 = 1024;
const FOLDED: u32 = 32;
/// A batch is at most this long, so that no driver takes the device for hung.
const LONGEST_BATCH: u32 = 256;

impl Engine {
    /// Solves from the impulses that the contacts hold. A solve that `resumes` a finished one need not improve on it.
    /// Each held body that has contacts must be in one of the `mechanisms`.
    pub fn solve(
        &mut self,
        mechanisms: &[Mechanism],
        resumes: bool,
        stint: Stint,
        interrupt: &Interrupt,
    ) -> Result<Solved, GpuError> {
        self.set_flag(flag::RESUMED, resumes);
        self.set_flag(flag::SCALED_MASSES, stint.scaled_error().is_some());
        self.stage.factor = super::finite(stint.scaled_error().unwrap_or(0.0) / self.units.speed());
        self.stage.max_sweeps = stint.sweeps();
        self.commands.stage("sweeps");
        self.for_bodies(("solve/sweep", "reset"));
        let (mut solved, manifolds) = (Solved::default(), self.manifolds.count());
        let is_relaxed = self.stage.flags & flag::RELAXED != 0;
        self.set_flag(flag::RELAXED, is_relaxed || stint.has_relaxed_friction());
        let large = self.solve_large(mechanisms, interrupt, &mut solved);
        let work = large.and_then(|large| Ok(large + self.solve_small(&mut solved)?));
        self.set_flag(flag::RELAXED, is_relaxed);
        let work = work?;
        solved.sweeps = work.div_ceil(manifolds.max(1).into()) as u32;
        Ok(solved)
    }

    /// Returns the sum of sweeps times manifolds.
    fn solve_small(&mut self, solved: &mut Solved) -> Result<u64, GpuError> {
        let (small, mut left, mut work) = (self.manifolds.small(), self.stage.max_sweeps, 0);
        self.commands.stage("small islands");
        for number in (0..).take_while(|_| !small.is_empty()) {
            let (max_sweeps, count) = (left.min(SWEEPS_PER_DISPATCH), small.len() as u32);
            // Such islands are cheap, and one may hold a heavy body on a light one.
            let flags = self.stage.flags | flag::UNEVEN_MASSES | if number > 0 { flag::RESUMED } else { 0 };
            let stage = Stage { first: small.start, count, number, max_sweeps, flags, ..self.stage };
            self.run(("solve/islands", "solve_islands"), count, stage);
            let counters = self.count()?;
            let residual = f32::from_bits(counters.residual);
            (left, work) = (left - max_sweeps, work + u64::from(counters.work));
            if left == 0 || residual <= stage.tolerance || residual >= super::finite(f64::INFINITY) {
                solved.residual = solved.residual.max(residual.into());
                solved.loaded += counters.loaded as usize;
                break;
            }
        }
        Ok(work)
    }

    /// Solves all other manifolds together. Returns the sum of sweeps times manifolds.
    fn solve_large(
        &mut self,
        mechanisms: &[Mechanism],
        interrupt: &Interrupt,
        solved: &mut Solved,
    ) -> Result<u64, GpuError> {
        let manifolds = self.manifolds.small().start;
        if manifolds == 0 {
            return Ok(0);
        }
        let rows = self.send_mechanisms(mechanisms);
        let sums = self.sum_count();
        self.commands.reserve::<[f32; 4]>(&mut self.buffers.sums, sums as usize);
        self.commands.clear::<Control>(&self.buffers.control, 0..1);
        self.pass(true, rows);
        let kind = if self.has(flag::POSITIONAL) { 2 } else { usize::from(self.has(flag::RESUMED)) };
        let (mut batch, mut recorded) = (self.last_sweeps[kind] + 1, 0);
        loop {
            batch = batch.min(LONGEST_BATCH).min(self.stage.max_sweeps - recorded);
            (0..batch).for_each(|_| self.pass(false, rows));
            recorded += batch;
            let totals = self.commands.request(&self.buffers.touched_impulses, 0..rows as usize / 6);
            let control = self.commands.read::<Control>(&self.buffers.control, 0..1)?[0];
            if control.is_done != 0 || recorded == self.stage.max_sweeps || interrupt.is_raised() {
                (solved.residual, solved.loaded) = (control.residual.into(), control.loaded as usize);
                solved.impulses = self.impulses_on(mechanisms, self.commands.take(totals));
                // One hard step must not size the batches of the easy ones after it.
                self.last_sweeps[kind] = control.sweeps.min(2 * self.last_sweeps[kind] + 4);
                return Ok(u64::from(control.sweeps) * u64::from(manifolds));
            }
            batch = (recorded / 4).max(3);
        }
    }

    /// One for each thread of the widest kernel that adds to them.
    fn sum_count(&self) -> u32 {
        let of_split = if self.has(flag::JACOBI) { self.manifolds.split_sides } else { 0 };
        self.manifolds.colours().iter().map(|colour| colour.0.len() as u32).fold(of_split, u32::max)
    }

    /// Records the warm start or a sweep. The mechanisms have so many `rows`.
    fn pass(&mut self, is_warm_start: bool, rows: u32) {
        let stage = Stage { number: is_warm_start.into(), ..self.stage };
        let [of_balls, of_points] =
            match (is_warm_start, self.has(flag::JACOBI | flag::USES_BRAKES | flag::USES_GIVE)) {
                (true, _) => ["warm_balls", "warm_points"],
                (false, true) => ["any_balls", "any_points"],
                (false, false) => ["plain_balls", "plain_points"],
            };
        for (manifolds, has_points) in self.manifolds.colours() {
            let stage = Stage { first: manifolds.start, count: manifolds.len() as u32, ..stage };
            self.run(("solve/sweep", if has_points { of_points } else { of_balls }), stage.count, stage);
        }
        let (buffers, sides) = (&self.buffers, self.manifolds.split_sides);
        let pushes = [&buffers.side_impulses, &buffers.side_twists];
        self.sum.by_key(&mut self.commands, &buffers.side_slots, pushes, sides, &buffers.totals);
        self.run(("solve/splitting", "move_split_bodies"), sides, Stage { count: sides, ..stage });
        self.run(("solve/mechanisms", "follow_joints"), rows, Stage { count: rows, ..stage });

        let mut count = self.sum_count();
        while count > JUDGED_SUMS {
            let first = count.div_ceil(FOLDED);
            self.run(("solve/judge", "fold"), first, Stage { first, count, ..stage });
            count = first;
        }
        self.run(("solve/judge", "judge"), 1, Stage { first: self.manifolds.small().start, count, ..stage });
    }
}
