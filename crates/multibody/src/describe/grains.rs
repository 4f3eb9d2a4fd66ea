//! Many bodies described at once, and the sinks that remove them.

use conestep_beds::grading::{Spectrum, cube};
use conestep_beds::placement::DENSEST_PACKING;
use conestep_beds::sizes::Quantity;
use conestep_beds::{Amount, Lattice, Region, Sizes};
use conestep_collision::Shape;
use conestep_collision::template::Template;
use conestep_math::check::{Fault, bounded, measurable, positive, require, unit, weighable};
use conestep_math::{DQuat, DVec3, sphere_volume};

use super::MaterialId;

/// One grain of a list.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Grain {
    pub(crate) position: DVec3,
    pub(crate) radius: Option<f64>,
    pub(crate) rotation: DQuat,
    pub(crate) velocity: DVec3,
    pub(crate) angular_velocity: DVec3,
}

impl Grain {
    /// A grain at rest, from its origin and radius, m. Its group's shape, if there is one, is scaled to
    /// have that [radius](crate::BodyState::radius).
    pub fn new(position: DVec3, radius: f64) -> Self {
        Self { radius: Some(radius), ..Self::at(position) }
    }

    /// A grain at rest with its origin here, m, and as large as its group's shape.
    pub fn at(position: DVec3) -> Self {
        Self {
            position,
            radius: None,
            rotation: DQuat::IDENTITY,
            velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
        }
    }

    /// Sets its first velocity, m/s.
    pub fn with_velocity(self, velocity: DVec3) -> Self {
        Self { velocity, ..self }
    }

    /// Sets its first angular velocity: world frame, rad/s.
    pub fn with_angular_velocity(self, angular_velocity: DVec3) -> Self {
        Self { angular_velocity, ..self }
    }

    /// Sets its first rotation.
    pub fn with_rotation(self, rotation: DQuat) -> Self {
        Self { rotation, ..self }
    }

    /// The grain's origin, m.
    pub fn position(&self) -> DVec3 {
        self.position
    }

    /// The grain's radius, m, if it was given one.
    pub fn radius(&self) -> Option<f64> {
        self.radius
    }

    fn check(&mut self) -> Result<(), Fault> {
        bounded("position", self.position)?;
        bounded("velocity", self.velocity)?;
        bounded("angular_velocity", self.angular_velocity)?;
        self.rotation = unit(self.rotation)?;
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Scattered(Quantity, Sizes),
    Stacked(Lattice, Sizes),
    /// Once they are checked, each has a radius.
    Listed(Vec<Grain>),
}

/// How fast grains are poured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rate {
    /// Grains a second.
    Count(f64),
    /// Kilograms a second.
    Mass(f64),
}

/// A named group of grains of one material and one shape. They are balls unless given [another](Grains::with_shape).
#[derive(Clone, Debug)]
#[must_use]
pub struct Grains {
    pub(crate) name: String,
    pub(crate) material: MaterialId,
    pub(crate) origin: Origin,
    /// If it lists just one rank's grains, their places in the whole list.
    pub(crate) places: Option<Vec<u64>>,
    pub(crate) region: Option<Region>,
    pub(crate) rate: Option<Rate>,
    pub(crate) packing: Option<f64>,
    pub(crate) velocity: DVec3,
    pub(crate) rotation: Option<DQuat>,
    shape: Option<Shape>,
    /// These two follow from the rest, once it is checked. Balls have no template.
    pub(crate) template: Option<Template>,
    pub(crate) spectrum: Spectrum,
}

impl Grains {
    fn new(name: String, material: MaterialId, origin: Origin) -> Self {
        let (region, rate, packing, velocity, rotation, shape, template) = Default::default();
        let spectrum = Spectrum::Even([0.0; 2]);
        Self {
            name,
            material,
            origin,
            places: None,
            region,
            rate,
            packing,
            velocity,
            rotation,
            shape,
            template,
            spectrum,
        }
    }

    /// Grains placed at random wholly inside a region, overlapping nothing. Groups with equal regions are mixed.
    ///
    /// A plain number is a count, and a pair of numbers is a range of radii.
    pub fn scattered(
        name: impl Into<String>,
        material: MaterialId,
        amount: impl Into<Amount>,
        sizes: impl Into<Sizes>,
        region: Region,
    ) -> Self {
        Self::new(name.into(), material, Origin::Scattered(amount.into().0, sizes.into())).with_region(region)
    }

    /// Grains on a lattice whose sites suit the largest of them.
    pub fn stacked(
        name: impl Into<String>,
        material: MaterialId,
        lattice: Lattice,
        sizes: impl Into<Sizes>,
    ) -> Self {
        Self::new(name.into(), material, Origin::Stacked(lattice, sizes.into()))
    }

    /// These grains, where they are. If they overlap, the first step moves them apart.
    pub fn listed(name: impl Into<String>, material: MaterialId, grains: Vec<Grain>) -> Self {
        Self::new(name.into(), material, Origin::Listed(grains))
    }

    /// The same for a world that is [built across](crate::WorldBuilder::build_across) ranks, each of which lists just a
    /// part of the grains, wherever they lie. Each comes with its place in the whole list, from 0, and ids follow
    /// that order. The places may have gaps.
    pub fn listed_in_parts(name: impl Into<String>, material: MaterialId, part: Vec<(u64, Grain)>) -> Self {
        let (places, grains) = part.into_iter().unzip();
        Self { places: Some(places), ..Self::listed(name, material, grains) }
    }

    /// Gives every grain this [solid](Shape::solid) shape, scaled to its size. They share its data.
    pub fn with_shape(self, shape: Shape) -> Self {
        Self { shape: Some(shape), ..self }
    }

    /// Turns all grains alike. By default scattered ones are turned at random, and stacked ones not at all.
    pub fn with_rotation(self, rotation: DQuat) -> Self {
        Self { rotation: Some(rotation), ..self }
    }

    /// Pours scattered grains in at this many a second, instead of placing them all at the start.
    pub fn with_rate(self, rate: f64) -> Self {
        Self { rate: Some(Rate::Count(rate)), ..self }
    }

    /// Pours scattered grains in at this many kilograms a second.
    pub fn with_mass_rate(self, rate: f64) -> Self {
        Self { rate: Some(Rate::Mass(rate)), ..self }
    }

    /// Packs scattered grains at random so that they take up this share of space, from the bottom
    /// of their region to whatever height they need. Equal balls reach about 0.62.
    pub fn with_packing(self, packing: f64) -> Self {
        Self { packing: Some(packing), ..self }
    }

    /// Sets the velocity that grains enter with, m/s. A listed grain has it on top of its own.
    pub fn with_velocity(self, velocity: DVec3) -> Self {
        Self { velocity, ..self }
    }

    /// Sets the region. Scattered and stacked grains lie within it, and a recirculating sink returns
    /// any grains to it.
    pub fn with_region(self, region: Region) -> Self {
        Self { region: Some(region), ..self }
    }

    /// A grain's volume over its cubed radius.
    pub(crate) fn fullness(&self) -> f64 {
        self.template.as_ref().map_or(sphere_volume(1.0), |template| template.volume / cube(template.radius))
    }

    /// Whether both describe the same whole, as the parts of a mixture must.
    pub(crate) fn mixes_with(&self, other: &Self) -> bool {
        matches!((&self.origin, &other.origin), (Origin::Scattered(a, _), Origin::Scattered(b, _)) if a == b)
            && (self.rate, self.packing, &self.region) == (other.rate, other.packing, &other.region)
    }

    /// The key under which a scene file says how many grains there are.
    pub(crate) fn amount_key(&self) -> &'static str {
        match self.origin {
            Origin::Scattered(quantity, _) => quantity.key(),
            Origin::Stacked(..) => "lattice",
            Origin::Listed(_) => "file",
        }
    }

    /// The key under which a scene file says how large they are.
    pub(crate) fn size_key(&self) -> &'static str {
        match &self.origin {
            Origin::Scattered(_, sizes) | Origin::Stacked(_, sizes) if *sizes == Sizes::scales(1.0, 1.0) => {
                "shape"
            }
            Origin::Scattered(_, sizes) | Origin::Stacked(_, sizes) => sizes.key(),
            Origin::Listed(_) => "radius",
        }
    }

    /// Checks the description, brings its rotations to unit length, and finds its template and spectrum.
    pub(crate) fn check(&mut self, density: f64) -> Result<(), Fault> {
        bounded("velocity", self.velocity)?;
        self.rotation = self.rotation.map(unit).transpose()?;
        self.check_placement()?;
        self.check_sizes(density)?;
        let Some(region) = &self.region else { return Ok(()) };
        region.check()?;
        region.bounds().into_iter().try_for_each(|corner| bounded("region", corner))?;
        // Stacked and packed grains are held by their true shapes, and may be longer than their region is wide.
        let by_shape =
            self.template.is_some() && (self.packing.is_some() || matches!(self.origin, Origin::Stacked(..)));
        let greatest = self.spectrum.range()[1];
        require(by_shape || region.has_room_for(greatest), "region", || {
            format!("is too narrow for a grain of radius {greatest} m{}", region.advice())
        })
    }

    fn check_placement(&self) -> Result<(), Fault> {
        let only_scattered = |key| {
            require(matches!(self.origin, Origin::Scattered(..)), key, || {
                "is for grains that are scattered in a region".into()
            })
        };
        if let Some(rate) = self.rate {
            let (key, rate) = match rate {
                Rate::Count(rate) => ("rate", rate),
                Rate::Mass(rate) => ("mass_rate", rate),
            };
            positive(key, rate).and(only_scattered(key))?;
            require(self.packing.is_none(), key, || {
                "cannot go with `packing`, which places all grains at the start".into()
            })?;
        }
        if let Some(packing) = self.packing {
            only_scattered("packing")?;
            require(packing > 0.0 && packing <= DENSEST_PACKING, "packing", || {
                format!(
                    "is {packing}, must be above 0 and at most 0.74; equal balls reach about 0.62 at random"
                )
            })?;
        }
        match &self.origin {
            Origin::Scattered(Quantity::Fill(_), _) => {
                require(self.packing.is_some(), "packing", || "is needed to fill a region".into())
            }
            Origin::Scattered(quantity, _) => quantity.check(),
            Origin::Stacked(lattice, _) => {
                lattice.check()?;
                require(lattice.block.is_some() || self.region.is_some(), "lattice", || {
                    "needs counts, or a region to fill".into()
                })
            }
            Origin::Listed(_) => require(self.rotation.is_none(), "rotation", || {
                "is not for listed grains, which have their own".into()
            }),
        }
    }

    fn check_sizes(&mut self, density: f64) -> Result<(), Fault> {
        let ball = self.shape.as_ref().and_then(Shape::sphere_radius);
        self.template = self.shape.as_ref().filter(|_| ball.is_none()).map(Template::new).transpose()?;
        let own_radius = ball.or(self.template.as_ref().map(|template| template.radius));
        let (key, mass_per_cube) = (self.size_key(), density * self.fullness());
        let check_radius =
            |radius: f64| measurable(key, radius).and(weighable(key, mass_per_cube * cube(radius)));
        self.spectrum = match &mut self.origin {
            Origin::Scattered(_, sizes) | Origin::Stacked(_, sizes) => {
                let spectrum = sizes.spectrum(self.template.as_ref(), own_radius)?;
                spectrum.range().into_iter().try_for_each(check_radius)?;
                spectrum
            }
            Origin::Listed(grains) => {
                let mut range = [f64::MAX, 0.0f64];
                let place = |index: usize| self.places.as_ref().map_or(index as u64, |places| places[index]);
                for (index, grain) in grains.iter_mut().enumerate() {
                    let mut check = || {
                        let radius = grain.radius.or(own_radius);
                        let radius = radius
                            .ok_or_else(|| Fault::new("shape", "is needed for a grain with no radius"))?;
                        (grain.radius, range) = (Some(radius), [range[0].min(radius), range[1].max(radius)]);
                        check_radius(radius).and(grain.check())
                    };
                    check().map_err(|fault| fault.of_item("grain", place(index).saturating_add(1)))?;
                }
                Spectrum::Even(range)
            }
        };
        Ok(())
    }
}

/// Turns the amount and the rate of a whole mixture into those of each checked part, which comes with
/// its share of the mass and its density.
pub(crate) fn apportion(parts: &mut [(Grains, f64, f64)]) {
    let measures = |(grains, share, density): &(Grains, f64, f64)| {
        DVec3::new(
            *share,
            share / density,
            share / (density * grains.fullness() * grains.spectrum.mean_cube()),
        )
    };
    let (totals, mut counted): (DVec3, f64) = (parts.iter().map(measures).sum(), 0.0);
    for part in parts {
        let [by_mass, by_volume, by_number] = (measures(part) / totals).to_array();
        let grains = &mut part.0;
        grains.rate = grains.rate.map(|rate| match rate {
            Rate::Count(rate) => Rate::Count(rate * by_number),
            Rate::Mass(rate) => Rate::Mass(rate * by_mass),
        });
        if let Origin::Scattered(quantity, _) = &mut grains.origin {
            // Rounding the running total keeps the sum of the counts.
            let up_to = |count: u64, share: f64| (count as f64 * share).round() as u64;
            *quantity = match *quantity {
                Quantity::Count(count) => {
                    Quantity::Count(up_to(count, counted + by_number) - up_to(count, counted))
                }
                Quantity::Mass(mass) => Quantity::Mass(mass * by_mass),
                Quantity::Fill(fill) => Quantity::Fill(fill * by_volume),
            };
        }
        counted += by_number;
    }
}

/// A region that removes each grain whose centre enters it. Named bodies pass through.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sink {
    pub(crate) name: String,
    pub(crate) region: Region,
    pub(crate) recirculate: bool,
}

impl Sink {
    /// A sink that removes grains for good.
    pub fn new(name: impl Into<String>, region: Region) -> Self {
        Self { name: name.into(), region, recirculate: false }
    }

    /// Has each removed grain fed in again, in its group's region, with its id and radius.
    pub fn recirculating(self) -> Self {
        Self { recirculate: true, ..self }
    }
}
