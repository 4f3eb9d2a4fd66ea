//! Turns a law of sizes and an amount into the radius of each grain.
//!
//! Radii are not drawn at random: a bed has few coarse grains, and their luck would decide its sieve
//! curve. The grains are ranked, and each stands for an equal slice of the law by number. Any one of
//! them can be worked out alone, so a feed of any length takes no memory.

use std::collections::HashMap;
use std::ops::Range;

use conestep_math::RandomStream;

/// A checked law of radii, m.
#[derive(Clone, Debug)]
pub enum Spectrum {
    /// Even by number, from the least radius to the greatest.
    Even([f64; 2]),
    /// Rising points of a radius and the share of the mass that is finer, from 0 to 1.
    Curve(Vec<[f64; 2]>),
}

impl Spectrum {
    /// The least and the greatest radius.
    pub fn range(&self) -> [f64; 2] {
        match self {
            Self::Even(range) => *range,
            Self::Curve(points) => [points[0][0], points[points.len() - 1][0]],
        }
    }

    /// The mean of the cubed radius, by number, m³.
    pub fn mean_cube(&self) -> f64 {
        match self {
            Self::Even([a, b]) => (a + b) * (a * a + b * b) / 4.0,
            Self::Curve(points) => {
                1.0 / classes(points).map(|(class, share)| share / class.mean()).sum::<f64>()
            }
        }
    }
}

/// The grains between two neighbouring sieves. Their mass is even over the logarithm of the radius,
/// so their number is even over its inverse cube.
#[derive(Clone, Copy, Debug)]
struct Class {
    /// The least and the greatest radius, m.
    radii: [f64; 2],
    /// The rank of its first grain.
    first: u64,
    count: u64,
    /// A factor on each grain's volume, which makes up for the count being whole.
    stretch: f64,
}

/// Each class that has mass, with its share, coarsest first.
fn classes(points: &[[f64; 2]]) -> impl Iterator<Item = (Class, f64)> {
    let class = |[a, b]: &[[f64; 2]; 2]| {
        (Class { radii: [a[0], b[0]], first: 0, count: 0, stretch: 1.0 }, b[1] - a[1])
    };
    points.array_windows().rev().map(class).filter(|&(_, share)| share > 0.0)
}

impl Class {
    /// The mean cubed radius of a slice of the class by number, counted from its coarse end.
    fn mean_of(&self, start: f64, width: f64) -> f64 {
        let [fine, coarse] = self.radii.map(|radius| 1.0 / cube(radius));
        let inverse = coarse + start * (fine - coarse);
        let growth = width * (fine - coarse) / inverse;
        if growth > 0.0 { libm::log1p(growth) / growth / inverse } else { 1.0 / inverse }
    }

    fn mean(&self) -> f64 {
        self.mean_of(0.0, 1.0)
    }

    /// The class with this many grains, stretched towards this sum of cubed radii. No grain moves by
    /// more than the mean step between two, or the curve would be missed between the sieves.
    fn holding(self, count: u64, cubes: f64) -> Self {
        let grains = count.max(1) as f64;
        let most = libm::pow(self.radii[1] / self.radii[0], 3.0 / grains);
        Self { count, stretch: (cubes / (grains * self.mean())).clamp(1.0 / most, most), ..self }
    }

    fn radius(&self, index: u64) -> f64 {
        let width = 1.0 / self.count as f64;
        libm::cbrt(self.stretch * self.mean_of(index as f64 * width, width))
            .clamp(self.radii[0], self.radii[1])
    }

    /// The sum of the cubed radii. It is less stretched than was asked where grains reach a sieve.
    fn cubes(&self) -> f64 {
        /// Among more grains than this, those that reach a sieve make no difference.
        const MANY: u64 = 1000;
        if self.count > MANY {
            return self.count as f64 * self.stretch * self.mean();
        }
        (0..self.count).map(|index| cube(self.radius(index))).sum()
    }
}

pub fn cube(radius: f64) -> f64 {
    radius * radius * radius
}

/// The radius of each grain of a group.
#[derive(Clone, Debug)]
pub struct Grading {
    spectrum: Spectrum,
    /// Of a curve.
    classes: Vec<Class>,
    count: u64,
    /// The step through the ranks from one fed grain to the next. It has no factor in common with the count.
    stride: u64,
}

impl Grading {
    /// Exactly this many grains.
    pub fn of_count(spectrum: &Spectrum, count: u64) -> Self {
        let (cubes, mut due) = (count as f64 * spectrum.mean_cube(), 0.0);
        let mut classes = deal(spectrum, |class, share| {
            due += share * cubes / class.mean();
            ((due.round() as u64).min(count).saturating_sub(class.first), share * cubes)
        });
        if let Some(finest) = classes.last_mut() {
            finest.count = count - finest.first;
        }
        Self::new(spectrum, classes, count)
    }

    /// The grains whose cubed radii come nearest to this sum, m³. What a class cannot take goes to the next.
    pub fn of_cubes(spectrum: &Spectrum, cubes: f64) -> Self {
        let mut owed = 0.0;
        let classes = deal(spectrum, |&class, share| {
            let wanted = owed + share * cubes;
            let count = (wanted / class.mean()).round() as u64;
            owed = wanted - class.holding(count, wanted).cubes();
            (count, wanted)
        });
        let count = match classes.last() {
            Some(finest) => finest.first.saturating_add(finest.count),
            None => (cubes / spectrum.mean_cube()).round() as u64,
        };
        Self::new(spectrum, classes, count)
    }

    fn new(spectrum: &Spectrum, classes: Vec<Class>, count: u64) -> Self {
        // Steps of the golden ratio spread any run of grains most evenly over the ranks.
        let golden = (count as f64 * 0.381_966_011_250_105_1) as u64;
        let stride = (golden.max(1)..).find(|&stride| greatest_common_divisor(stride, count) == 1);
        Self { spectrum: spectrum.clone(), classes, count, stride: stride.unwrap_or(1) }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// No radius lies outside this range, m.
    pub fn range(&self) -> [f64; 2] {
        self.spectrum.range()
    }

    /// The sum of the cubed radii, m³.
    pub fn cubes(&self) -> f64 {
        match self.spectrum {
            Spectrum::Even(_) => self.count as f64 * self.spectrum.mean_cube(),
            Spectrum::Curve(_) => self.classes.iter().map(Class::cubes).sum(),
        }
    }

    fn radius_at(&self, rank: u64) -> f64 {
        if let Spectrum::Even([least, greatest]) = self.spectrum {
            return greatest - (greatest - least) * ((rank as f64 + 0.5) / self.count as f64);
        }
        let class = &self.classes[self.classes.partition_point(|class| class.first <= rank) - 1];
        class.radius(rank - class.first)
    }

    /// The radius of the grain with this number in a feed. Any stretch of a feed follows the law closely.
    pub fn in_turn(&self, number: u64, random: RandomStream) -> f64 {
        let place = u128::from(number) * u128::from(self.stride) + u128::from(random.bits(0));
        self.radius_at((place % u128::from(self.count)) as u64)
    }

    /// A stretch of the list of all the radii in random order. It takes memory for just that stretch.
    pub(crate) fn shuffled(&self, random: RandomStream, stretch: Range<u64>) -> Vec<f64> {
        if stretch == (0..self.count) {
            let mut radii: Vec<f64> = stretch.map(|rank| self.radius_at(rank)).collect();
            shuffle(&mut radii, random);
            return radii;
        }
        // The shuffle is undone swap by swap, following just the wanted places. The map is never iterated.
        let mut radii = vec![0.0; (stretch.end - stretch.start) as usize];
        let mut followed: HashMap<u64, usize> = HashMap::new();
        let mut untouched = vec![true; radii.len()];
        let mut take = |followed: &mut HashMap<u64, usize>, place: u64| {
            let own = stretch.contains(&place).then(|| (place - stretch.start) as usize);
            own.filter(|&own| std::mem::take(&mut untouched[own])).or_else(|| followed.remove(&place))
        };
        for last in (0..self.count).rev() {
            let other = random.bits(last) % (last + 1);
            if let Some(wanted) = take(&mut followed, other) {
                radii[wanted] = self.radius_at(last);
            }
            if let Some(wanted) = take(&mut followed, last) {
                followed.insert(other, wanted);
            }
        }
        radii
    }

    /// The greatest gap between the curve and the grains at any of its points, as a share of the
    /// mass. `None` if the law is not a curve.
    pub fn departure(&self) -> Option<f64> {
        let Spectrum::Curve(points) = &self.spectrum else { return None };
        let (total, mut gap, mut greatest) = (self.cubes(), 0.0f64, 0.0f64);
        for (class, (_, share)) in self.classes.iter().zip(classes(points)) {
            gap += class.cubes() / total - share;
            greatest = greatest.max(gap.abs());
        }
        Some(greatest)
    }
}

/// Fills the classes, coarsest first. From a class and its share, `portion` gives a count and a sum of cubes.
fn deal(spectrum: &Spectrum, mut portion: impl FnMut(&Class, f64) -> (u64, f64)) -> Vec<Class> {
    let Spectrum::Curve(points) = spectrum else { return Vec::new() };
    let mut first = 0u64;
    let fill = |(class, share): (Class, f64)| {
        let class = Class { first, ..class };
        let (count, cubes) = portion(&class, share);
        first = first.saturating_add(count);
        class.holding(count, cubes)
    };
    classes(points).map(fill).collect()
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

pub(crate) fn shuffle<T>(items: &mut [T], random: RandomStream) {
    for last in 1..items.len() {
        items.swap(last, (random.bits(last as u64) % (last as u64 + 1)) as usize);
    }
}
