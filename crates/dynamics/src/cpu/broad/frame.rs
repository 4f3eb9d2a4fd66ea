//! The frame in which margins count.
//!
//! Two bodies close no faster than the sum of their speeds in *any* frame, so each choice finds all contacts. In the frame of
//! a truck, its load is at rest, and has as few pairs as a bed on the ground.

use conestep_math::DVec3;

use crate::cpu::CpuBackend;
use crate::model::Model;
use crate::walls::Walls;

/// The frame is judged from about so many bodies. A world with fewer keeps its own.
const SAMPLES: usize = 64;
/// Bodies move together if their rms speed in a frame is under this share of the frame's.
const TOGETHER: f64 = 0.25;

impl CpuBackend {
    /// Collective. The velocity that the bodies share, if they do, and otherwise zero: m/s.
    ///
    /// Their fall does not count, unless a wall falls with them. A floor will stop it, and margins that allow for that find
    /// all the contacts of the landing at once.
    pub(crate) fn common_velocity(&self, model: &Model, walls: Option<&Walls>) -> DVec3 {
        let nodes = &self.bodies.nodes()[..self.bodies.own()];
        let own = (nodes.len() >= SAMPLES).then(|| {
            let sample = || nodes.iter().step_by(nodes.len() / SAMPLES).map(|node| node.velocity());
            let count = sample().count() as f64;
            let mean = sample().sum::<DVec3>() / count;
            let is_like = |velocity: DVec3| velocity.distance(mean) < TOGETHER * mean.length();
            let is_carried =
                walls.is_some_and(|walls| walls.owners.iter().any(|it| is_like(it.travel / model.step)));
            let frame = if is_carried {
                mean
            } else {
                mean.reject_from_normalized(model.gravity.normalize_or_zero())
            };
            let squares: f64 = sample().map(|velocity| velocity.distance_squared(frame)).sum();
            if squares < count * (TOGETHER * frame).length_squared() { frame } else { DVec3::ZERO }
        });
        self.team().first(own).unwrap_or_default()
    }
}
