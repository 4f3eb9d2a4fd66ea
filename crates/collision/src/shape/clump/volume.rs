//! Fits spheres to a solid, which it sees as the chords of a grid of parallel lines.
//!
//! Spheres are added one by one, each moved and sized to cover as much bare solid, and as little empty
//! space, as it can. Then each is fitted again, several times, among all the others.

use std::ops::Range;

use conestep_math::glam::{DVec2, DVec4};
use conestep_math::{DVec3, Pose, RandomStream};

use super::super::Shape;
use super::super::chords::{Chord, Line, split, unite};
use super::Ball;

/// A new sphere is the best of those grown from this many bare places.
const SEEDS: u64 = 6;
/// In each pass, what covering empty space costs against what covering bare solid gains. Spheres are
/// first kept well inside, so that the early ones do not bulge over what later ones would fit better.
const PENALTIES: [f64; 6] = [4.0, 2.0, 1.0, 1.0, 1.0, 1.0];
/// No sphere is added that gains less than this share of the volume.
const LEAST_GAIN: f64 = 2e-5;

/// Lines along z, through the points of a square grid in x and y.
pub(super) struct Grid {
    first: DVec2,
    spacing: f64,
    size: [usize; 2],
    rows: Vec<Row>,
}

#[derive(Default)]
struct Row {
    solid: Vec<Chord>,
    /// The chord of each sphere, by its number.
    balls: Vec<(usize, Chord)>,
    /// The union of those, and the solid outside it.
    covered: Vec<Chord>,
    bare: Vec<Chord>,
}

impl Row {
    fn refresh(&mut self) {
        self.covered.clear();
        self.covered.extend(self.balls.iter().map(|ball| ball.1));
        unite(&mut self.covered);
        self.bare.clear();
        for &chord in &self.solid {
            split(chord, &self.covered, |piece, is_covered| self.bare.extend((!is_covered).then_some(piece)));
        }
    }
}

impl Grid {
    pub(super) fn new(solid: &Shape, frame: Pose, lines: usize) -> Self {
        let inverse = Pose::new(frame.inverse_transform_point(DVec3::ZERO), frame.rotation().conjugate());
        let [low, high] = solid.bounds_at(inverse).map(DVec3::truncate);
        let spacing = ((high - low).element_product() / lines as f64).sqrt();
        let size = ((high - low) / spacing).ceil();
        // A slight offset keeps the lines off the edges of a symmetric mesh.
        let first = 0.5 * (low + high - (size - DVec2::new(1.0137, 1.0291)) * spacing);
        let mut grid =
            Self { first, spacing, size: size.to_array().map(|count| count as usize), rows: Vec::new() };
        for index in 0..grid.size[0] * grid.size[1] {
            let mut row = Row::default();
            let line = Line { start: grid.place(index).extend(0.0), direction: DVec3::Z };
            solid.add_chords(line.seen_from(inverse), &mut row.solid);
            unite(&mut row.solid);
            row.refresh();
            grid.rows.push(row);
        }
        grid
    }

    fn place(&self, index: usize) -> DVec2 {
        self.first + self.spacing * DVec2::new((index % self.size[0]) as f64, (index / self.size[0]) as f64)
    }

    /// Visits the ball's chords, each with the index of its row.
    fn visit(&self, ball: Ball, mut visit: impl FnMut(usize, Chord)) {
        let within = |axis: usize, reach: f64| -> Range<usize> {
            let line =
                |offset: f64| ((ball[axis] + offset - self.first[axis]) / self.spacing).ceil() as usize;
            line(-reach)..line(reach).min(self.size[axis])
        };
        let square = |axis: usize, line: usize| {
            let offset = self.first[axis] + self.spacing * line as f64 - ball[axis];
            offset * offset
        };
        for y in within(1, ball.w) {
            let left = (ball.w * ball.w - square(1, y)).max(0.0);
            for x in within(0, left.sqrt()) {
                let half = (left - square(0, x)).max(0.0).sqrt();
                visit(y * self.size[0] + x, [ball.z - half, ball.z + half]);
            }
        }
    }

    /// The bare solid that a ball would cover, less the empty space times the penalty, m³.
    fn gain(&self, ball: Ball, penalty: f64) -> f64 {
        let (mut bare, mut covered, mut all) = (0.0, 0.0, 0.0);
        self.visit(ball, |index, [from, to]| {
            let shared = |chord: &Chord| (chord[1].min(to) - chord[0].max(from)).max(0.0);
            bare += self.rows[index].bare.iter().map(shared).sum::<f64>();
            covered += self.rows[index].covered.iter().map(shared).sum::<f64>();
            all += to - from;
        });
        let section = self.spacing * self.spacing;
        (bare - penalty * (all - bare - covered)) * section - penalty * self.beyond(ball)
    }

    /// The volume of the ball's caps that stand out of the grid, m³.
    fn beyond(&self, ball: Ball) -> f64 {
        let cap = |inside: f64| {
            let height = (ball.w - inside).clamp(0.0, 2.0 * ball.w);
            std::f64::consts::PI * height * height * (ball.w - height / 3.0)
        };
        let along = |axis: usize| {
            let inside = ball[axis] - self.first[axis] + 0.5 * self.spacing;
            cap(inside) + cap(self.size[axis] as f64 * self.spacing - inside)
        };
        along(0) + along(1)
    }

    /// Adds a ball, or takes it out if it is there.
    fn toggle(&mut self, number: usize, ball: Ball) {
        let mut chords = Vec::new();
        self.visit(ball, |index, chord| chords.push((index, chord)));
        for (index, chord) in chords {
            let row = &mut self.rows[index];
            match row.balls.iter().position(|ball| ball.0 == number) {
                Some(place) => drop(row.balls.swap_remove(place)),
                None => row.balls.push((number, chord)),
            }
            row.refresh();
        }
    }

    /// Climbs to the best ball nearby, in steps that shrink from one share of its radius to another.
    fn improve(&self, mut ball: Ball, penalty: f64, [mut share, finest]: [f64; 2]) -> (Ball, f64) {
        const MAX_ROUNDS: usize = 100;
        let mut best = self.gain(ball, penalty);
        for _ in 0..MAX_ROUNDS {
            let before = best;
            // A ball that lies against a wall can only grow by moving off it as it does.
            let moves = DVec3::AXES.into_iter().flat_map(|axis| [-1.0, 0.0, 1.0].map(|w| axis.extend(w)));
            for step in moves.chain([DVec4::W]).flat_map(|step| [step, -step]) {
                let trial = ball + step * (share * ball.w);
                let gain = if trial.w >= self.spacing { self.gain(trial, penalty) } else { best };
                if gain > best {
                    (ball, best) = (trial, gain);
                }
            }
            share *= if best > before { 1.0 } else { 0.4 };
            if share < finest {
                break;
            }
        }
        (ball, best)
    }

    /// The best of several balls that are grown from the middles of long bare chords.
    fn grow(&self, random: RandomStream, penalty: f64) -> Option<(Ball, f64)> {
        let (mut bare, mut total) = (Vec::new(), 0.0);
        for (index, row) in self.rows.iter().enumerate() {
            for &[from, to] in &row.bare {
                total += (to - from) * (to - from);
                bare.push((total, index, 0.5 * (from + to)));
            }
        }
        let grown = (0..SEEDS).filter_map(|seed| {
            let &(_, index, z) =
                bare.get(bare.partition_point(|chord| chord.0 < random.uniform(seed) * total))?;
            Some(self.improve(self.place(index).extend(z).extend(self.spacing), penalty, [0.4, 0.05]))
        });
        grown.max_by(|a, b| a.1.total_cmp(&b.1))
    }

    pub(super) fn fit(mut self, count: usize, volume: f64) -> Vec<Ball> {
        /// A pass stops adding spheres after this many tries have found no gain.
        const MAX_MISSES: usize = 8;
        let mut balls: Vec<Ball> = Vec::new();
        for (pass, penalty) in (0..).zip(PENALTIES) {
            for (number, ball) in balls.iter_mut().enumerate() {
                self.toggle(number, *ball);
                *ball = self.improve(*ball, penalty, [0.1, 0.004]).0;
                self.toggle(number, *ball);
            }
            let (random, mut misses) = (RandomStream::new(pass), 0);
            while balls.len() < count && misses < MAX_MISSES {
                match self.grow(random.branch((balls.len() + misses) as u64), penalty) {
                    Some((ball, gain)) if gain > LEAST_GAIN * volume => {
                        let (ball, _) = self.improve(ball, penalty, [0.05, 0.004]);
                        self.toggle(balls.len(), ball);
                        balls.push(ball);
                    }
                    _ => misses += 1,
                }
            }
        }
        balls
    }
}
