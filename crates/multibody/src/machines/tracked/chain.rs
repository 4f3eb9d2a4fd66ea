//! Lays a closed chain of equal links round wheels, in the plane of x and z.

use std::f64::consts::{PI, TAU};

use conestep_math::glam::DVec2;

/// Enough halvings to reach the rounding.
const HALVINGS: usize = 60;

/// A circle that the pins run on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wheel {
    pub(super) center: DVec2,
    pub(super) radius: f64,
}

/// The taut line round some wheels. It starts at the rearmost point of the first, and runs down from there.
struct Belt {
    /// Each wheel, the angles at which the line meets and leaves it, and the straight length that follows.
    stretches: Vec<(Wheel, [f64; 2], f64)>,
}

fn direction(angle: f64) -> DVec2 {
    DVec2::new(libm::cos(angle), libm::sin(angle))
}

impl Belt {
    /// The wheels go anticlockwise, and none lies inside the line round the others.
    fn new(wheels: &[Wheel]) -> Self {
        let (mut stretches, mut angle) = (Vec::new(), PI);
        for (wheel, next) in wheels.iter().zip(wheels[1..].iter().chain(&wheels[..1])) {
            let (offset, shrink) = (next.center - wheel.center, wheel.radius - next.radius);
            let outward = libm::atan2(offset.y, offset.x) - libm::acos(shrink / offset.length());
            let leaving = angle + (outward - angle).rem_euclid(TAU);
            stretches.push((*wheel, [angle, leaving], (offset.length_squared() - shrink * shrink).sqrt()));
            angle = leaving;
        }
        stretches.push((wheels[0], [angle, 3.0 * PI], 0.0));
        Self { stretches }
    }

    fn length(&self) -> f64 {
        self.stretches.iter().map(|(wheel, [from, to], straight)| wheel.radius * (to - from) + straight).sum()
    }

    /// The point at a distance along the line, which goes round and round.
    fn at(&self, distance: f64) -> DVec2 {
        let mut left = distance.rem_euclid(self.length());
        for &(wheel, [from, to], straight) in &self.stretches {
            let arc = wheel.radius * (to - from);
            if left <= arc {
                return wheel.center + wheel.radius * direction(from + left / wheel.radius);
            } else if left <= arc + straight {
                return wheel.center + wheel.radius * direction(to) + (left - arc) * direction(to).perp();
            }
            left -= arc + straight;
        }
        self.at(0.0)
    }

    /// The distances along the line of so many pins after the first, each a pitch from the one before.
    fn pins(&self, count: usize, pitch: f64) -> impl Iterator<Item = f64> {
        let next = move |&last: &f64| {
            let pin = self.at(last);
            Some(bisect([last + pitch, last + 2.0 * pitch], |distance| {
                self.at(distance).distance(pin) > pitch
            }))
        };
        std::iter::successors(Some(0.0), next).take(count + 1)
    }
}

/// The point of a range from which on a test holds.
fn bisect([mut low, mut high]: [f64; 2], is_past: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..HALVINGS {
        let middle = 0.5 * (low + high);
        *(if is_past(middle) { &mut high } else { &mut low }) = middle;
    }
    low
}

/// Finds the length, from `shortest` on, for which `count` links just close round the `wheels` of that length. Returns
/// it, and the pins. Nothing if the chain is too short.
pub(super) fn lay(
    count: usize,
    pitch: f64,
    shortest: f64,
    wheels: impl Fn(f64) -> Vec<Wheel>,
) -> Option<(f64, Vec<DVec2>)> {
    let falls_short = |length: f64| {
        let belt = Belt::new(&wheels(length));
        belt.pins(count, pitch).last().is_none_or(|end| end < belt.length())
    };
    if falls_short(shortest) {
        return None;
    }
    let length = bisect([shortest, count as f64 * pitch], falls_short);
    let belt = Belt::new(&wheels(length));
    Some((length, belt.pins(count - 1, pitch).map(|distance| belt.at(distance)).collect()))
}
