//! A primal-dual interior method, with Mehrotra's predictor and corrector. It needs a few dozen
//! factorisations from any start, however many contacts must change their state.
//!
//! A contact is a set of complementary pairs. One is the normal impulse and its velocity. Each disc
//! adds (limit × normal impulse, friction impulse) and (slip, velocity), both in the cone of
//! [`super::lorentz`]; the new unknown `slip` bounds the speed. The relaxed model takes limit × slip
//! from the normal velocity, and Coulomb's law does not. That is their only difference, but only the
//! first is convex, so with the second the method may stall.

use conestep_math::DVec3;

use super::linear::Tangent;
use super::lorentz::{Scaling, haste, tail};
use super::{Halt, Point, Search, Stall};
use crate::FrictionModel;
use crate::rows::small::{ZERO, add_times, diagonal, length};
use crate::rows::{Law, RowSystem};
use crate::tuning::interior::{DAMPING, LEAST_GAP, PATIENCE, RESOLUTION, SHORT_STEP};

/// A complementary pair. That of a normal row has only first parts.
#[derive(Clone, Debug, Default)]
struct Pair {
    /// The contact's normal row, and the pair's own rows if it is a disc.
    normal: usize,
    rows: std::ops::Range<usize>,
    limit: f64,
    /// What the normal velocity loses for a unit of slip.
    relaxation: f64,
    /// What a step assumes in its place. More makes the step that of a convex problem.
    give: f64,
    /// The least product that rounding lets the pair have.
    floor: f64,
    /// Kept inside the cone, so it is the true velocity only at the end.
    velocity: DVec3,
    scaling: Scaling,
    aim: DVec3,
    /// Of the impulse and the velocity.
    change: [DVec3; 2],
}

impl Pair {
    /// The pair's rows of a vector.
    fn tail_of(&self, vector: &[f64]) -> DVec3 {
        let mut tail = DVec3::ZERO;
        (1..).zip(self.rows.clone()).for_each(|(place, row)| tail[place] = vector[row]);
        tail
    }

    fn impulse_in(&self, impulses: &[f64]) -> DVec3 {
        self.tail_of(impulses).with_x(self.limit * impulses[self.normal])
    }
}

struct Path {
    /// Contact by contact, the normal's first.
    pairs: Vec<Pair>,
    point: Point,
}

impl Search<'_, '_> {
    /// Follows the path from normal impulses of this size, for as long as it gains. Returns its best point.
    pub(super) fn interior(&mut self, size: f64) -> Result<Point, Halt> {
        let (pairs, mut impulses) = (pairs(self.system, self.progress.model), vec![0.0; self.system.len()]);
        pairs.iter().for_each(|pair| impulses[pair.normal] = size);
        let mut path = Path { pairs, point: self.point(impulses) };
        let (mut best, mut least, mut caution) = (path.point.clone(), f64::INFINITY, 0.0f64);
        let mut stalls = [f64::MAX; 2].map(|error| Stall::new(error, PATIENCE));
        while !stalls.iter().all(Stall::has_stalled) && path.prepare(caution) {
            self.linear.factorise(path.tangents(self.system), DAMPING)?;
            path.direction(self, 0.0);
            let (gap, reach) = (path.gap(0.0), path.reach().min(1.0));
            let goal = gap * (path.gap(reach) / gap).powi(3).min(1.0);
            // A prediction that cannot be followed says little of the curvature.
            if reach < 0.1 {
                path.pairs.iter_mut().for_each(|pair| pair.change = [DVec3::ZERO; 2]);
            }
            let (change, reach) = (path.direction(self, goal), path.reach());
            let share = (reach * (0.9 + 0.09 * reach.min(1.0))).min(1.0);
            add_times(&mut path.point.impulses, share, &change);
            path.pairs.iter_mut().for_each(|pair| pair.velocity += share * pair.change[1]);
            path.point = self.point(path.point.impulses);
            self.record(&path.point)?;
            caution = if share < SHORT_STEP { (4.0 * caution).clamp(0.3, 1.0) } else { 0.5 * caution };
            let defect = length(&self.defect(&path.point.impulses, &path.point.velocities));
            if defect < least {
                (best, least) = (path.point.clone(), defect);
            }
            for (stall, error) in stalls.iter_mut().zip([defect, gap.sqrt()]) {
                stall.count(1);
                stall.note(error);
            }
        }
        Ok(best)
    }
}

fn pairs(system: &RowSystem, model: FrictionModel) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for block in system.blocks.iter().filter(|block| matches!(block.law, Law::Contact { .. })) {
        let normal = block.rows.start;
        pairs.push(Pair { normal, limit: 1.0, velocity: DVec3::X, ..Pair::default() });
        for (disc, weight) in
            block.law.discs().iter().zip(block.law.weights(model)).filter(|pair| pair.0.limit > f64::EPSILON)
        {
            let (rows, limit) = (normal + disc.rows().start..normal + disc.rows().end, disc.limit);
            pairs.push(Pair {
                normal,
                rows,
                limit,
                relaxation: weight * limit,
                velocity: DVec3::X / limit,
                ..Pair::default()
            });
        }
    }
    pairs
}

impl Path {
    /// Scales the pairs for the next step, and says whether all are still inside their cones.
    fn prepare(&mut self, caution: f64) -> bool {
        for pair in &mut self.pairs {
            let impulse = pair.impulse_in(&self.point.impulses);
            (pair.scaling, pair.change) = (Scaling::new(impulse, pair.velocity), [DVec3::ZERO; 2]);
            pair.floor = RESOLUTION * impulse.x * pair.velocity.x;
            pair.give = pair.relaxation.max(caution * pair.limit);
        }
        !self.pairs.is_empty() && self.pairs.iter().all(|pair| pair.scaling.head().is_normal())
    }

    /// The mean product of the pairs above their floors, after this share of their change.
    fn gap(&self, share: f64) -> f64 {
        let excess = |pair: &Pair| {
            let impulse = pair.impulse_in(&self.point.impulses) + share * pair.change[0];
            (impulse.dot(pair.velocity + share * pair.change[1]) - 3.0 * pair.floor).max(0.0)
        };
        (self.pairs.iter().map(excess).sum::<f64>() / self.pairs.len() as f64).max(LEAST_GAP)
    }

    /// The share of the change at which some pair leaves its cone.
    fn reach(&self) -> f64 {
        let of = |pair: &Pair| {
            haste(pair.impulse_in(&self.point.impulses), pair.change[0])
                .max(haste(pair.velocity, pair.change[1]))
        };
        self.pairs.iter().map(of).fold(f64::MIN_POSITIVE, f64::max).recip()
    }

    /// Each block's equations, once the slips are eliminated.
    fn tangents(&self, system: &RowSystem) -> impl Iterator<Item = Option<Tangent>> {
        let mut contacts = self.pairs.chunk_by(|a, b| a.normal == b.normal);
        system.blocks.iter().map(move |block| {
            let mut tangent =
                Tangent { on_impulse: diagonal(1.0), on_velocity: diagonal(0.0), is_symmetric: true };
            let Tangent { on_impulse, on_velocity, is_symmetric } = &mut tangent;
            (on_impulse[0], on_velocity[0][0]) = (ZERO, 1.0);
            let is_contact = matches!(block.law, Law::Contact { .. });
            let Some([normal, discs @ ..]) = is_contact.then(|| contacts.next()).flatten() else {
                return Some(tangent);
            };
            on_impulse[0][0] = normal.scaling.head().recip();
            for disc in discs {
                on_impulse[0][0] += disc.give * disc.limit / disc.scaling.head();
                *is_symmetric &= disc.give == disc.limit;
                let rows = (1..).zip(disc.rows.start - disc.normal..disc.rows.end - disc.normal);
                for (place, row) in rows.clone() {
                    let (lean, remainder) =
                        (disc.scaling.lean()[place], disc.scaling.remainder(DVec3::AXES[place]));
                    (on_velocity[0][row], on_impulse[row][0]) = (disc.give * lean, -disc.limit * lean);
                    rows.clone().for_each(|(other, column)| on_velocity[row][column] = remainder[other]);
                }
            }
            Some(tangent)
        })
    }

    /// Finds the change that aims at this gap, allowing for the square of the last one found.
    fn direction(&mut self, search: &Search, gap: f64) -> Vec<f64> {
        let velocities = &self.point.velocities;
        let mut right = vec![0.0; velocities.len()];
        search.system.blocks.iter().for_each(|block| right[block.rows.start] = -velocities[block.rows.start]);
        for pair in &mut self.pairs {
            pair.aim = pair.scaling.aim(gap + pair.floor, pair.change);
            let lag = pair.tail_of(velocities) - tail(pair.velocity);
            let head = pair.aim.x / pair.scaling.head() - pair.scaling.lean().dot(lag);
            right[pair.normal] += if pair.rows.is_empty() {
                pair.velocity.x + head
            } else {
                pair.relaxation * pair.velocity.x + pair.give * head
            };
            let across = pair.aim - pair.aim.x * pair.scaling.lean() - pair.scaling.remainder(lag);
            (1..).zip(pair.rows.clone()).for_each(|(place, row)| right[row] = across[place]);
        }
        let [change, mut reached] = search.linear.solve(&right);
        add_times(&mut reached, DAMPING, &change);
        add_times(&mut reached, 1.0, velocities);
        for pair in &mut self.pairs {
            let (impulse, across) = (pair.impulse_in(&change), pair.tail_of(&reached) - tail(pair.velocity));
            let head = (pair.aim.x - impulse.x) / pair.scaling.head() - pair.scaling.lean().dot(across);
            pair.change = [impulse, across.with_x(head)];
        }
        change
    }
}
