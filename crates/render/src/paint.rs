//! The colours of the bodies, and what they stand for.

use std::collections::{BTreeMap, BTreeSet};

use colorous::{Color, Gradient};
use conestep_math::RandomStream;

use crate::frame::{Body, Cast};
use crate::plan::Sample;
use crate::{Colouring, Style};

/// Red, green and blue, as a screen takes them.
pub(crate) type Colour = [u8; 3];

/// Of a named body whose shape is its own, is shared by a few, or is shared by many: a hull, wheels, and track shoes.
const MACHINE: [Colour; 3] = [[236, 168, 40], [122, 138, 156], [78, 82, 90]];
const FEW_ALIKE: usize = 24;
/// The greatest share by which a shaped grain is lighter or darker.
const SHADES: f32 = 0.1;
/// Of grains that are all alike, or are only there to set the force chains off.
const PLAIN: Colour = [205, 190, 160];
/// The speed at the top of the scale is that which this share of the grains stays under, in this share of the frames.
/// So the fall at the start of a run does not set it.
const FASTEST: f64 = 0.99;
const CALM_FRAMES: f64 = 0.7;
/// The force there is so many times the mean.
const STRONGEST: f64 = 5.0;

/// The value that this share of the finite ones stays under. Their order is changed.
pub(crate) fn quantile(values: &mut Vec<f64>, share: f64) -> Option<f64> {
    values.retain(|value| value.is_finite());
    let rank = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

/// Each body's height when it was first seen, m, in order of id.
#[derive(Default)]
pub(crate) struct FirstHeights(Vec<(u64, f64)>);

impl FirstHeights {
    /// The ids are rising.
    pub(crate) fn knows_all(&self, ids: &[u64]) -> bool {
        let mut known = self.0.iter();
        ids.iter().all(|&id| known.any(|it| it.0 == id))
    }

    /// Takes those that are new.
    pub(crate) fn add(&mut self, heights: impl Iterator<Item = (u64, f64)>) {
        self.0.extend(heights);
        self.0.sort_by_key(|it| it.0);
        self.0.dedup_by_key(|it| it.0);
    }

    fn of(&self, body: &Body) -> f64 {
        self.0.binary_search_by_key(&body.id, |it| it.0).map_or(body.position.z, |place| self.0[place].1)
    }
}

/// Colours for the values of a quantity.
pub(crate) struct Scale {
    pub(crate) name: &'static str,
    pub(crate) unit: &'static str,
    pub(crate) range: [f64; 2],
    colours: Vec<Colour>,
}

impl Scale {
    fn new([name, unit]: [&'static str; 2], range: [f64; 2], gradient: Gradient) -> Self {
        // The darkest end would hide the shading.
        let colours =
            (0..256).map(|it| gradient.eval_continuous(0.2 + 0.78 * f64::from(it) / 255.0).into_array());
        Self { name, unit, range, colours: colours.collect() }
    }

    pub(crate) fn colour(&self, value: f64) -> Colour {
        self.at((value - self.range[0]) / (self.range[1] - self.range[0]))
    }

    /// A share of the way up the range.
    pub(crate) fn at(&self, share: f64) -> Colour {
        self.colours[((share * 256.0) as usize).min(255)]
    }
}

/// What the legend explains.
pub(crate) enum Key {
    None,
    /// Each group's number, with its name and its colour.
    Groups(BTreeMap<u32, (String, Colour)>),
    Bodies(Colouring, Scale),
    Forces(Scale),
}

pub(crate) struct Paint {
    pub(crate) key: Key,
    heights: FirstHeights,
    /// The groups before this one are coloured as machines.
    first_keyed: u32,
    /// By shape.
    machines: Vec<Colour>,
}

impl Paint {
    pub(crate) fn new(cast: &Cast, samples: &[Sample], heights: Option<FirstHeights>, style: &Style) -> Self {
        let keys_all = cast.names.len() == cast.named_bodies && style.colouring != Colouring::Auto;
        let first_keyed = if keys_all { 0 } else { cast.named_bodies as u32 };
        let (keyed, named): (Vec<&Body>, Vec<&Body>) =
            samples.iter().flat_map(|sample| &sample.bodies).partition(|body| body.group >= first_keyed);
        let mut sharing = vec![BTreeSet::new(); cast.shapes.len().max(1)];
        named.iter().for_each(|body| sharing[body.shape as usize].extend([body.group]));
        let machines =
            sharing.iter().map(|it| MACHINE[usize::from(it.len() > 1) + usize::from(it.len() > FEW_ALIKE)]);
        let mut paint = Self {
            key: Key::None,
            heights: heights.unwrap_or_default(),
            first_keyed,
            machines: machines.collect(),
        };
        let fastest = samples.iter().filter_map(|sample| {
            let keyed = sample.bodies.iter().filter(|body| body.group >= first_keyed);
            quantile(&mut keyed.map(|body| body.speed.into()).collect(), FASTEST).filter(|&speed| speed > 0.0)
        });
        let speeds = style.range.or(quantile(&mut fastest.collect(), CALM_FRAMES).map(|top| [0.0, top]));
        let groups: BTreeSet<u32> = keyed.iter().map(|body| body.group).collect();
        paint.key = match style.colouring {
            _ if style.shows_forces => {
                let mean =
                    quantile(&mut samples.iter().filter_map(|sample| sample.mean_force).collect(), 0.5);
                let range = style.range.or(mean.map(|mean| [mean, STRONGEST * mean]));
                range.map_or(Key::None, |range| {
                    Key::Forces(Scale::new(["force", "N"], range, colorous::PLASMA))
                })
            }
            Colouring::Group => by_groups(cast, &groups),
            Colouring::Auto if groups.len() > 1 && style.range.is_none() => by_groups(cast, &groups),
            Colouring::Auto if keyed.iter().all(|it| it.speed == keyed[0].speed) && style.range.is_none() => {
                paint.by_value(Colouring::Height, &keyed, None)
            }
            Colouring::Auto | Colouring::Speed => paint.by_value(Colouring::Speed, &[], speeds),
            colouring => paint.by_value(colouring, &keyed, style.range),
        };
        paint
    }

    fn by_value(&self, colouring: Colouring, bodies: &[&Body], range: Option<[f64; 2]>) -> Key {
        let mut values: Vec<f64> = bodies.iter().map(|body| self.value(colouring, body)).collect();
        let (words, shares, gradient) = match colouring {
            Colouring::Size => (["size", "m"], [0.0, 1.0], colorous::PLASMA),
            Colouring::Height => (["first height", "m"], [0.002, 0.998], colorous::TURBO),
            _ => (["speed", "m/s"], [0.0, 1.0], colorous::VIRIDIS),
        };
        let [low, high] = shares.map(|share| quantile(&mut values, share));
        let range = range.or(low.zip(high).map(Into::into)).filter(|[low, high]| low < high);
        range.map_or(Key::None, |range| Key::Bodies(colouring, Scale::new(words, range, gradient)))
    }

    fn value(&self, colouring: Colouring, body: &Body) -> f64 {
        match colouring {
            Colouring::Size => 2.0 * f64::from(body.radius),
            Colouring::Height => self.heights.of(body),
            _ => body.speed.into(),
        }
    }

    /// Shaped grains differ a little in shade, as bricks that lie flush could otherwise not be told apart.
    pub(crate) fn colour(&self, body: &Body) -> Colour {
        let is_shaded = body.shape > 0 && body.group >= self.first_keyed;
        let shade = if is_shaded {
            1.0 + SHADES * (RandomStream::new(0).bits(body.id) as i8 as f32 / 128.0)
        } else {
            1.0
        };
        self.plain_colour(body).map(|level| (f32::from(level) * shade) as u8)
    }

    fn plain_colour(&self, body: &Body) -> Colour {
        match &self.key {
            _ if body.group < self.first_keyed => self.machines[body.shape as usize],
            Key::Groups(groups) => groups.get(&body.group).map_or(PLAIN, |group| group.1),
            Key::Bodies(colouring, scale) => scale.colour(self.value(*colouring, body)),
            Key::None | Key::Forces(_) => PLAIN,
        }
    }
}

fn by_groups(cast: &Cast, groups: &BTreeSet<u32>) -> Key {
    let colours = colorous::TABLEAU10.into_iter().map(Color::into_array).cycle();
    Key::Groups(
        groups
            .iter()
            .zip(colours)
            .map(|(&it, colour)| (it, (cast.names[it as usize].clone(), colour)))
            .collect(),
    )
}
