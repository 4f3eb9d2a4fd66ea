//! How large the grains of a group are, and how many.

use conestep_collision::template::Template;
use conestep_math::check::{Fault, measurable, positive, require, weighable};

use crate::grading::Spectrum;

/// The spread of the grains' sizes.
///
/// A grain's *size* is the diameter of the ball of equal volume. Its *radius* is that of the ball
/// about its centre of mass that holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Sizes(Law);

#[derive(Clone, Debug, PartialEq)]
enum Law {
    Radii([f64; 2]),
    Scales([f64; 2]),
    Sieve(Vec<[f64; 2]>),
    LogNormal { median: f64, spread: f64, range: Option<[f64; 2]> },
}

impl Sizes {
    /// Radii spread evenly, by number, over a range, m.
    pub fn radii(least: f64, greatest: f64) -> Self {
        Self(Law::Radii([least, greatest]))
    }

    /// Factors on the lengths of the group's shape, spread evenly, by number, over a range.
    pub fn scales(least: f64, greatest: f64) -> Self {
        Self(Law::Scales([least, greatest]))
    }

    /// A sieve curve: points of a size, m, and the share of the mass that is finer. The shares run
    /// from 0 to 1, or to 100, and the points may come in either order. Between them the curve is
    /// straight over the logarithm of size.
    pub fn sieve(points: Vec<[f64; 2]>) -> Self {
        Self(Law::Sieve(points))
    }

    /// A log-normal law by mass, from its median size, m, and its geometric standard deviation,
    /// which is above 1. It is cut off outside a range of sizes, m: by default, three deviations
    /// to either side.
    pub fn log_normal(median: f64, spread: f64, range: Option<[f64; 2]>) -> Self {
        Self(Law::LogNormal { median, spread, range })
    }

    /// The key under which a scene file gives these sizes.
    #[doc(hidden)]
    pub fn key(&self) -> &'static str {
        match self.0 {
            Law::Radii(_) => "radius",
            Law::Scales(_) => "scale",
            Law::Sieve(_) => "sieve",
            Law::LogNormal { .. } => "log_normal",
        }
    }

    /// Checks the law, and restates it in radii. `own_radius` is that of the group's shape as given.
    #[doc(hidden)]
    pub fn spectrum(&self, template: Option<&Template>, own_radius: Option<f64>) -> Result<Spectrum, Fault> {
        let (key, radius_per_size) =
            (self.key(), template.map_or(0.5, |template| template.radius / template.size));
        let in_radii = |points: Vec<[f64; 2]>| {
            Spectrum::Curve(points.into_iter().map(|[size, finer]| [size * radius_per_size, finer]).collect())
        };
        Ok(match &self.0 {
            Law::Radii(radii) => Spectrum::Even(rising(key, *radii)?),
            Law::Scales(scales) => {
                let radius = own_radius.ok_or_else(|| Fault::new(key, "needs a shape to scale"))?;
                Spectrum::Even(rising(key, *scales)?.map(|scale| scale * radius))
            }
            Law::Sieve(points) => in_radii(sieve_curve(points)?),
            &Law::LogNormal { median, spread, range } => in_radii(log_normal_curve(median, spread, range)?),
        })
    }
}

/// The least and the greatest radius, as in [`Sizes::radii`].
impl From<[f64; 2]> for Sizes {
    fn from([least, greatest]: [f64; 2]) -> Self {
        Self::radii(least, greatest)
    }
}

fn rising(key: &'static str, [least, greatest]: [f64; 2]) -> Result<[f64; 2], Fault> {
    measurable(key, least)?;
    measurable(key, greatest)?;
    require(least <= greatest, key, || format!("is [{least}, {greatest}], must have the smaller first"))?;
    Ok([least, greatest])
}

/// The points from fine to coarse, with shares from 0 to 1, and no flat stretch at either end.
fn sieve_curve(points: &[[f64; 2]]) -> Result<Vec<[f64; 2]>, Fault> {
    let refuse = |cause: String| Err(Fault::new("sieve", cause));
    for (point, number) in points.iter().zip(1..) {
        measurable("sieve", point[0]).map_err(|fault| fault.of_item("the size of point", number))?;
    }
    let mut points = points.to_vec();
    if points.first() > points.last() {
        points.reverse();
    }
    let [[finest, none], .., [coarsest, all]] = points[..] else {
        return refuse("needs at least two points of [size, share of the mass that passes]".into());
    };
    if let Some([a, b]) = points.array_windows().find(|[a, b]| !(a[0] <= b[0] && a[1] <= b[1])) {
        return refuse(format!(
            "has {a:?} next to {b:?}, but the sizes must be in order, and the share that passes must \
             rise with them: it is the running total, not what each sieve retains"
        ));
    }
    if none != 0.0 {
        return refuse(format!(
            "lets {none} pass its finest size, {finest} m; add a point with 0 for the smallest grain"
        ));
    }
    if all != 1.0 && all != 100.0 {
        return refuse(format!(
            "lets {all} pass its coarsest size, {coarsest} m; add a point with 1, or 100, for the largest grain"
        ));
    }
    let first = points.iter().rposition(|point| point[1] == 0.0).unwrap_or(0);
    let last = points.iter().position(|point| point[1] == all).unwrap_or(first);
    Ok(points[first..=last].iter().map(|&[size, finer]| [size, finer / all]).collect())
}

fn log_normal_curve(median: f64, spread: f64, range: Option<[f64; 2]>) -> Result<Vec<[f64; 2]>, Fault> {
    /// Over six deviations, so many straight pieces keep within 0.03% of the law.
    const PIECES: u32 = 64;
    const KEY: &str = "log_normal";
    measurable(KEY, median)?;
    require(spread > 1.0 && spread.is_finite(), KEY, || {
        format!("has a spread of {spread}, which must be above 1: it is a factor on the size")
    })?;
    let reach = spread * spread * spread;
    let [least, greatest] = rising(KEY, range.unwrap_or([median / reach, median * reach]))?;
    require(least < median && median < greatest, KEY, || {
        format!("has its median, {median} m, outside its range")
    })?;
    let finer = |size: f64| libm::erf(libm::log(size / median) / (libm::log(spread) * 2f64.sqrt()));
    let point = |piece: u32| {
        let size = least * libm::pow(greatest / least, f64::from(piece) / f64::from(PIECES));
        [size, ((finer(size) - finer(least)) / (finer(greatest) - finer(least))).min(1.0)]
    };
    sieve_curve(&(0..PIECES).map(point).chain([[greatest, 1.0]]).collect::<Vec<_>>())
}

/// How much of a group there is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Amount(#[doc(hidden)] pub Quantity);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Count(u64),
    /// Kilograms.
    Mass(f64),
    /// This share of the solid volume of a full region.
    Fill(f64),
}

impl Amount {
    /// This many grains.
    pub fn count(count: u64) -> Self {
        Self(Quantity::Count(count))
    }

    /// As many grains as come nearest to this mass, kg.
    pub fn mass(mass: f64) -> Self {
        Self(Quantity::Mass(mass))
    }

    /// As many grains as fill the region at the group's packing (`Grains::with_packing`).
    pub fn fill() -> Self {
        Self(Quantity::Fill(1.0))
    }
}

/// A number of grains, as in [`Amount::count`].
impl From<u64> for Amount {
    fn from(count: u64) -> Self {
        Self::count(count)
    }
}

impl Quantity {
    /// The key under which a scene file gives this amount.
    pub fn key(self) -> &'static str {
        match self {
            Self::Count(_) => "count",
            Self::Mass(_) => "mass",
            Self::Fill(_) => "packing",
        }
    }

    pub fn check(self) -> Result<(), Fault> {
        let Self::Mass(mass) = self else { return Ok(()) };
        positive("mass", mass).and_then(|()| weighable("mass", mass))
    }
}
