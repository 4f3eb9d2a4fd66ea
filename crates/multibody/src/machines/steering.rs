//! Ackermann's steering: the axes of all wheels meet at the centre of the turn.

use std::f64::consts::FRAC_PI_2;

use conestep_math::check::{Fault, require};

use crate::Signal;

/// A wheel's angle is exact wherever the steering has gone this much further, rad, and linear in between.
const STRIDE: f64 = 0.01;

/// The plan of a vehicle, as far as its steering goes.
pub(super) struct Steering {
    /// The x of the line across the vehicle on which the centre of every turn lies, m.
    line: f64,
    /// The distance from that line to the farthest steered axle, m. It is 0 if the vehicle cannot steer.
    reach: f64,
    track: f64,
}

impl Steering {
    /// For axles that are each given by their x, and by whether they steer. There is at least one.
    pub(super) fn new(axles: &[(f64, bool)], track: f64) -> Self {
        let all_steer = axles.iter().all(|axle| axle.1);
        let fixed: Vec<f64> = axles.iter().filter(|axle| all_steer || !axle.1).map(|axle| axle.0).collect();
        let line = fixed.iter().sum::<f64>() / fixed.len() as f64;
        let reach = axles.iter().filter(|axle| axle.1).map(|axle| (axle.0 - line).abs()).fold(0.0, f64::max);
        Self { line, reach, track }
    }

    /// Refuses a steering angle, rad, that would put the centre of the turn between the wheels.
    pub(super) fn check(&self, angle: f64) -> Result<(), Fault> {
        require(angle == 0.0 || self.reach > 0.0, "steering", || {
            "needs a `steered` axle ahead of the middle of the other axles, or behind it".into()
        })?;
        let most = libm::atan2(self.reach, 0.5 * self.track).min(FRAC_PI_2);
        require(angle == 0.0 || angle.abs() < most, "steering", || {
            format!(
                "reaches {angle:?} rad, must stay within ±{most:.3}, where the inner wheel stands crosswise"
            )
        })
    }

    /// The angle about z of a steered wheel at `[x, y]`, for a checked steering angle.
    pub(super) fn wheel_angle(&self, [x, y]: [f64; 2], angle: f64) -> f64 {
        let tangent = libm::tan(angle);
        libm::atan2((x - self.line) * tangent, self.reach - y * tangent)
    }

    /// The same through time, for checked points of `[time, angle]`.
    pub(super) fn wheel_signal(&self, wheel: [f64; 2], points: &[[f64; 2]]) -> Signal {
        let between = points.array_windows().flat_map(|&[[start, from], [end, to]]| {
            let parts = ((to - from).abs() / STRIDE).ceil().max(1.0);
            (0..parts as u32).map(move |part| {
                let share = f64::from(part) / parts;
                [(start + share * (end - start)).min(end), from + share * (to - from)]
            })
        });
        let all = between.chain(points.last().copied());
        Signal::table(all.map(|[time, angle]| [time, self.wheel_angle(wheel, angle)]).collect())
    }
}
