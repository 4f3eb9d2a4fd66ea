//! Capsules, cylinders and cones as stacks of discs, which gives their chords and their slices one form.

use std::f64::consts::PI;

use conestep_math::DVec3;

use super::Kind;

/// The points between two heights for which x² + y² ≤ a + b s + c s², where s is z less `middle`.
#[derive(Clone, Copy)]
pub(super) struct Stack {
    middle: f64,
    /// The least and the greatest s.
    ends: [f64; 2],
    /// a, b and c.
    square: [f64; 3],
}

/// From the bottom up. Other kinds of shape have none.
pub(super) fn stacks(kind: &Kind) -> impl Iterator<Item = Stack> {
    let stacks = match *kind {
        Kind::Capsule { radius, half_length } => {
            let ball = [radius * radius, 0.0, -1.0];
            [
                Some(Stack { middle: -half_length, ends: [-radius, 0.0], square: ball }),
                Some(Stack { middle: 0.0, ends: [-half_length, half_length], square: [ball[0], 0.0, 0.0] }),
                Some(Stack { middle: half_length, ends: [0.0, radius], square: ball }),
            ]
        }
        Kind::Frustum { radii: [bottom, top], half_length } => {
            let (mean, flare) = (0.5 * (top + bottom), 0.5 * (top - bottom) / half_length);
            let square = [mean * mean, 2.0 * mean * flare, flare * flare];
            [Some(Stack { middle: 0.0, ends: [-half_length, half_length], square }), None, None]
        }
        _ => [None; 3],
    };
    stacks.into_iter().flatten()
}

impl Stack {
    fn square_at(&self, s: f64) -> f64 {
        self.square[0] + s * (self.square[1] + s * self.square[2])
    }

    /// The range of t for which `start + t · direction` is inside, if it is not empty.
    pub(super) fn chord(&self, start: DVec3, direction: DVec3) -> Option<[f64; 2]> {
        // Roots are surest from the line's point that is nearest to the middle.
        let start = start - DVec3::Z * self.middle;
        let shift = -start.dot(direction) / direction.length_squared();
        let start = start + shift * direction;
        let reach = self.ends[1] - self.ends[0] + 2.0 * self.square[0].sqrt();
        let far = 2.0 * reach / direction.length();
        let mut range = [-far, far];
        clip(&mut range, start.z - self.ends[1], direction.z);
        clip(&mut range, self.ends[0] - start.z, -direction.z);
        let ([_, b, c], across, aside) = (self.square, direction.truncate(), start.truncate());
        let excess = [
            aside.length_squared() - self.square_at(start.z),
            2.0 * aside.dot(across) - (b + 2.0 * c * start.z) * direction.z,
            across.length_squared() - c * direction.z * direction.z,
        ];
        let is_inside = |&[from, to]: &[f64; 2]| {
            let t = 0.5 * (from + to);
            excess[0] + t * (excess[1] + t * excess[2]) < 0.0
        };
        let inside = pieces(range, excess).filter(is_inside).reduce(|first, last| [first[0], last[1]]);
        inside.map(|ends| ends.map(|t| t + shift))
    }

    /// The volume where `up · point` is under `level`, and the integral of the point over it.
    pub(super) fn below(&self, up: DVec3, level: f64) -> (f64, DVec3) {
        let (level, tilt) = (level - up.z * self.middle, up.truncate().length());
        let uphill = up.truncate().normalize_or_zero();
        // Between the roots of this, the plane cuts either every disc or none.
        let [a, b, c] = self.square.map(|term| term * tilt * tilt);
        let clearance = [level * level - a, -2.0 * level * up.z - b, up.z * up.z - c];
        let (mut volume, mut first) = (0.0, DVec3::ZERO);
        for (s, weight) in pieces(self.ends, clearance).flat_map(nodes) {
            let (square, depth) = (self.square_at(s).max(0.0), level - up.z * s);
            let (area, moment) = if depth * depth >= square * tilt * tilt {
                (if depth > 0.0 { PI * square } else { 0.0 }, 0.0)
            } else {
                let offset = depth / tilt;
                let half_chord = (square - offset * offset).max(0.0).sqrt();
                let area = square * libm::atan2(half_chord, -offset) + offset * half_chord;
                (area, -2.0 / 3.0 * half_chord * half_chord * half_chord)
            };
            volume += weight * area;
            first += weight * (uphill * moment).extend(area * (s + self.middle));
        }
        (volume, first)
    }
}

/// Narrows a range of t to where `height + t · slope` is at most zero. An empty range ends before it starts.
pub(crate) fn clip(range: &mut [f64; 2], height: f64, slope: f64) {
    if slope > 0.0 {
        range[1] = range[1].min(-height / slope);
    } else if slope < 0.0 {
        range[0] = range[0].max(-height / slope);
    } else if height > 0.0 {
        range[1] = f64::NEG_INFINITY;
    }
}

/// A range cut at the roots of a + b t + c t².
fn pieces([from, to]: [f64; 2], [a, b, c]: [f64; 3]) -> impl Iterator<Item = [f64; 2]> {
    // Without real roots, the cuts do no harm. This form loses no digits, even where c is zero.
    let half_sum = -0.5 * (b + (b * b - 4.0 * a * c).max(0.0).sqrt().copysign(b));
    let [first, second] = [half_sum / c, a / half_sum].map(|root| root.max(from).min(to));
    let cuts = [from, first.min(second), first.max(second), to];
    (0..3).map(move |index| [cuts[index], cuts[index + 1]]).filter(move |ends| from < to && ends[0] < ends[1])
}

/// Places and weights of an eight-point Gauss rule, drawn towards the ends by a cubic, since a segment's
/// area has no second derivative there. Whole discs are still summed exactly.
fn nodes([from, to]: [f64; 2]) -> impl Iterator<Item = (f64, f64)> {
    const GAUSS: [[f64; 2]; 4] = [
        [0.183_434_642_495_649_8, 0.362_683_783_378_362],
        [0.525_532_409_916_329, 0.313_706_645_877_887_3],
        [0.796_666_477_413_626_7, 0.222_381_034_453_374_5],
        [0.960_289_856_497_536_3, 0.101_228_536_290_376_3],
    ];
    let (middle, half) = (0.5 * (from + to), 0.5 * (to - from));
    GAUSS.into_iter().flat_map(move |[x, weight]| {
        [-half, half]
            .map(|side| (middle + side * x * (1.5 - 0.5 * x * x), half * weight * 1.5 * (1.0 - x * x)))
    })
}
