//! The law of one blow: the impulses of the points that strike at one instant.
//!
//! It is Poisson's. The *compression* stops all the points together, with Coulomb's friction. The *expansion* adds e times
//! each normal impulse, and friction then acts on the whole, towards the slip that the tangential restitution asks for.
//! Unequal coefficients and friction on a lever can still add energy, and the impulses are then cut back until they do not.

use conestep_math::glam::DMat3;
use conestep_math::{DVec3, WeakAxis};
use conestep_solver::tuning::{BLOW_SWEEPS, BLOW_TOLERANCE, WEDGED};
use serde::{Deserialize, Serialize};

use crate::model::bond::Bond;

/// A linear and an angular part in the world frame: a velocity and a spin, or an impulse and an angular impulse.
pub(super) type Pair = [DVec3; 2];

pub(super) fn added(a: Pair, b: Pair, factor: f64) -> Pair {
    [a[0] + factor * b[0], a[1] + factor * b[1]]
}

/// A body that takes part. One that joints hold has no inverse mass, and answers through [couplings](Coupling).
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Party {
    pub(super) id: u64,
    pub(super) motion: Pair,
    /// See [`Path::faded`](super::paths::Path::faded).
    pub(super) faded: f64,
    pub(super) inverse_mass: f64,
    pub(super) inverse_inertia: DMat3,
}

/// How one party of a mechanism moves for each of the six unit impulses on another, or on itself.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Coupling {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) answers: [Pair; 6],
}

/// The coefficients of one point.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct PointLaw {
    pub(super) friction: f64,
    pub(super) weak_axis: Option<(DVec3, f64)>,
    /// Against rolling and spinning, m.
    pub(super) resistance: [f64; 2],
    /// Along the normal and across it.
    pub(super) restitution: [f64; 2],
    /// See [`Law::is_struck`](crate::model::Law::is_struck).
    pub(super) is_struck: bool,
    /// The greatest normal impulse, N·s.
    pub(super) limit: f64,
    pub(super) bond: Option<Bond>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Point {
    /// Among the parties. A wall is none.
    pub(super) first: Option<usize>,
    pub(super) second: usize,
    pub(super) levers: [DVec3; 2],
    pub(super) normal: DVec3,
    /// The motion of a wall there.
    pub(super) wall: Pair,
    pub(super) law: PointLaw,
    /// On the second side, once the blow is struck.
    pub(super) impulses: Pair,
    /// The work that its compression took, J.
    pub(super) energy: f64,
    /// Whether it has done the work of its bond, and leaves.
    pub(super) gets_free: bool,
}

/// How a velocity answers its own impulse, seen from a normal.
#[derive(Clone, Copy, Debug, Default)]
struct Response {
    along: f64,
    /// The greatest across the normal.
    across: f64,
    /// The slip that a unit impulse along the normal causes.
    coupling: DVec3,
}

impl Response {
    fn of(block: DMat3, normal: DVec3) -> Self {
        /// Joints may leave a point no way to slip at all.
        const LEAST_ACROSS: f64 = 1e-3;
        let pushed = block * normal;
        let (along, coupling) = (pushed.dot(normal), pushed.reject_from_normalized(normal));
        // The trace and the sum of squares of the tangential part give its eigenvalues.
        let squares =
            block.x_axis.length_squared() + block.y_axis.length_squared() + block.z_axis.length_squared();
        let squares = squares - along * along - 2.0 * coupling.length_squared();
        let mean = 0.5 * (block.diagonal().element_sum() - along);
        let across = mean + (0.5 * squares - mean * mean).max(0.0).sqrt();
        Self { along, across: across.max(LEAST_ACROSS * along), coupling }
    }
}

/// What is known of a point before the blow.
#[derive(Clone, Copy, Debug)]
struct Start {
    motion: Pair,
    pushing: Response,
    turning: Response,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Blow {
    /// As a share of the step.
    pub(super) time: f64,
    pub(super) parties: Vec<Party>,
    pub(super) couplings: Vec<Coupling>,
    pub(super) points: Vec<Point>,
    #[serde(skip)]
    starts: Vec<Start>,
}

impl Point {
    /// Each free side, with what these impulses of the point are about its centre of mass.
    #[inline]
    pub(super) fn pushes(&self, [impulse, angular]: Pair) -> impl Iterator<Item = (usize, Pair)> + use<> {
        let on =
            |side: usize, sign: f64| [sign * impulse, sign * (self.levers[side].cross(impulse) + angular)];
        self.first.map(|first| (first, on(0, -1.0))).into_iter().chain([(self.second, on(1, 1.0))])
    }

    /// The second side's motion against the first's, given that of each party.
    #[inline]
    fn relative(&self, wall: Pair, motion: impl Fn(usize) -> Pair) -> Pair {
        let at = |party: usize, side: usize| {
            let [velocity, spin] = motion(party);
            [velocity + spin.cross(self.levers[side]), spin]
        };
        added(at(self.second, 1), self.first.map_or(wall, |first| at(first, 0)), -1.0)
    }
}

impl Coupling {
    pub(super) fn answer(&self, push: Pair) -> Pair {
        let amounts = push.into_iter().flat_map(|part| part.to_array());
        self.answers
            .iter()
            .zip(amounts)
            .fold([DVec3::ZERO; 2], |sum, (&answer, amount)| added(sum, answer, amount))
    }
}

impl Party {
    #[inline]
    pub(super) fn answer(&self, [impulse, angular]: Pair) -> Pair {
        [impulse * self.inverse_mass, self.inverse_inertia * angular]
    }
}

impl Blow {
    pub(super) fn clear(&mut self) {
        self.parties.clear();
        self.couplings.clear();
        self.points.clear();
    }

    #[inline]
    fn motion_of(&self, point: &Point) -> Pair {
        point.relative(point.wall, |party| self.parties[party].motion)
    }

    /// Gives a point these impulses.
    #[inline]
    fn set(&mut self, index: usize, impulses: Pair) {
        let change = added(impulses, std::mem::replace(&mut self.points[index].impulses, impulses), -1.0);
        for (party, push) in self.points[index].pushes(change) {
            let own = &mut self.parties[party];
            own.motion = added(own.motion, own.answer(push), 1.0);
            for coupling in self.couplings.iter().filter(|it| it.from == party) {
                let motion = &mut self.parties[coupling.to].motion;
                *motion = added(*motion, coupling.answer(push), 1.0);
            }
        }
    }

    /// How a point's velocity answers its impulse if `part` is 0, or its spin its angular impulse if it is 1.
    fn response(&self, point: &Point, part: usize) -> Response {
        let column = |axis: DVec3| {
            let mut impulses = [DVec3::ZERO; 2];
            impulses[part] = axis;
            let moved = |to: usize| {
                point.pushes(impulses).fold([DVec3::ZERO; 2], |sum, (from, push)| {
                    let own = if from == to { added(sum, self.parties[to].answer(push), 1.0) } else { sum };
                    let coupled = self.couplings.iter().filter(|it| (it.from, it.to) == (from, to));
                    coupled.fold(own, |sum, it| added(sum, it.answer(push), 1.0))
                })
            };
            point.relative([DVec3::ZERO; 2], moved)[part]
        };
        Response::of(DMat3::from_cols(column(DVec3::X), column(DVec3::Y), column(DVec3::Z)), point.normal)
    }

    /// Finds the points' impulses, in a step of this length, s. It says whether it has, which it has not if something is
    /// wedged or would be crushed.
    pub(super) fn strike(&mut self, step: f64) -> bool {
        let mut starts = std::mem::take(&mut self.starts);
        starts.clear();
        starts.extend(self.points.iter().map(|point| Start {
            motion: self.motion_of(point),
            pushing: self.response(point, 0),
            turning: if point.law.resistance == [0.0; 2] {
                Response::default()
            } else {
                self.response(point, 1)
            },
        }));
        self.starts = starts;
        let approach =
            |blow: &Self, index: usize| -blow.starts[index].motion[0].dot(blow.points[index].normal);
        let speed = (0..self.points.len()).map(|index| approach(self, index)).fold(0.0, f64::max);
        let is_crushed = |point: &Point| point.impulses[0].dot(point.normal) > point.law.limit;
        let has_stopped = self.settle(speed, false) <= WEDGED * speed;
        if !has_stopped || self.points.iter().any(is_crushed) {
            return false;
        }
        for index in 0..self.points.len() {
            let (approach, point) = (approach(self, index).max(0.0), &mut self.points[index]);
            let (compression, mut restitution) =
                (point.impulses[0].dot(point.normal), point.law.restitution[0]);
            point.energy = 0.5 * compression * approach;
            if let Some(bond) = point.law.bond {
                let (response, left) = (approach / compression, (1.0 - self.time) * step);
                let kept = (point.energy > 0.0)
                    .then(|| bond.leaving_speed(0.0, restitution * approach, response, left));
                point.gets_free = kept.flatten().is_some();
                restitution = kept.flatten().map_or(0.0, |kept| kept / approach);
            }
            let expansion = (restitution * compression).min(point.law.limit - compression) * point.normal;
            let impulses = [point.impulses[0] + expansion, point.impulses[1]];
            self.set(index, impulses);
        }
        self.settle(speed, true);
        self.withhold_gain();
        true
    }

    /// Sweeps until the points obey their laws, and returns the error that is left, m/s. In the expansion the normal
    /// impulses are given.
    fn settle(&mut self, speed: f64, is_expansion: bool) -> f64 {
        let mut error = 0.0;
        for _ in 0..BLOW_SWEEPS {
            error = (0..self.points.len())
                .map(|index| self.correct(index, is_expansion))
                .fold(0.0, f64::max)
                .sqrt();
            if error <= BLOW_TOLERANCE * speed {
                break;
            }
        }
        error
    }

    /// Returns the square of the correction, m²/s².
    #[inline]
    fn correct(&mut self, index: usize, is_expansion: bool) -> f64 {
        let (point, Start { motion: before, pushing, turning }) = (&self.points[index], &self.starts[index]);
        let (law, normal, [impulse, angular]) = (&point.law, point.normal, point.impulses);
        if pushing.along <= 0.0 {
            return f64::INFINITY;
        }
        let [mut velocity, spin] = self.motion_of(point);
        let mut along = impulse.dot(normal);
        if is_expansion {
            velocity += law.restitution[1] * before[0];
        } else {
            // Sliding friction follows the normal impulse and feeds back, which the step must allow for.
            let response = pushing.along + law.friction.min(1.0) * pushing.coupling.length();
            let push = (-velocity.dot(normal) / response).max(-along);
            (along, velocity) = (along + push, velocity + pushing.coupling * push);
        }
        let load = along.max(0.0);
        let (sticking, most) =
            ((impulse - velocity / pushing.across).reject_from_normalized(normal), law.friction * load);
        let across = match law.weak_axis {
            Some((direction, share)) => WeakAxis::new(direction, share).nearest(sticking, most),
            None => sticking.clamp_length_max(most),
        };
        let mut impulses = [along * normal + across, angular];
        let mut square = impulses[0].distance_squared(impulse) * pushing.along * pushing.along;
        if turning.across > 0.0 {
            // Half the step, as friction answers the same turning within this sweep.
            let response = 2.0 * (turning.along.max(turning.across) + turning.coupling.length());
            let (still, [rolling, spinning]) =
                (angular - spin / response, law.resistance.map(|it| it * load));
            impulses[1] = still.reject_from_normalized(normal).clamp_length_max(rolling)
                + still.dot(normal).min(spinning).max(-spinning) * normal;
            square += impulses[1].distance_squared(angular) * response * pushing.along;
        }
        if square > 0.0 {
            self.set(index, impulses);
        }
        square
    }

    /// The energy that impulses add, beyond a wall's work, is their product with the mean of the motions before and after.
    fn withhold_gain(&mut self) {
        let work =
            |point: &Point, motion: Pair| point.impulses[0].dot(motion[0]) + point.impulses[1].dot(motion[1]);
        let (mut before, mut after) = (0.0, 0.0);
        for (point, start) in self.points.iter().zip(&self.starts) {
            (before, after) =
                (before + work(point, start.motion), after + work(point, self.motion_of(point)));
        }
        if before + after > 0.0 {
            let share = (2.0 * before / (before - after)).max(0.0);
            self.points.iter_mut().for_each(|point| point.impulses = point.impulses.map(|it| it * share));
        }
    }
}
