//! Works out how many grains each group has, and refuses what cannot fit before any memory is taken.

use conestep_beds::grading::{Grading, Spectrum};
use conestep_beds::placement::{DENSEST_PACKING, Enclosures, Obstacles, Request, Room, Scenery, Stack};
use conestep_beds::sizes::Quantity;
use conestep_cluster::Team;
use conestep_collision::Sphere;
use conestep_dynamics::cpu::MAX_BODIES;
use conestep_dynamics::free_body::FreeBody;
use conestep_dynamics::model::Model;
use conestep_math::check::{Fault, require};
use conestep_math::{DQuat, DVec3, RandomStream};

use crate::describe::{Origin, Rate};
use crate::error::About;
use crate::feed::{Feed, FeedProgress, Mould};
use crate::{Grain, Grains, ModelError, Region, Sink, Subject, Supply, WorldBuilder};

/// The memory that a grain takes in a flowing bed, bytes, with its contacts and the solver's scratch. A bed at rest
/// takes about half of it. [`WorldBuilder::with_memory_limit`] reckons with this much for each body.
pub const BYTES_PER_GRAIN: u64 = 1300;

/// A group of grains, with what it takes to make each of them.
pub(crate) struct Plan {
    pub(crate) grains: Grains,
    pub(crate) mould: Mould,
    /// For a stack it has a grain for each site, free or not.
    pub(crate) request: Request,
    pub(crate) stack: Option<Stack>,
    pub(crate) enclosures: Enclosures,
}

impl Plan {
    fn new(
        mut grains: Grains,
        mould: Mould,
        random: RandomStream,
        obstacles: Obstacles,
        scenery: Scenery,
    ) -> Self {
        let team = obstacles.team();
        let (spectrum, fullness, mut stack) = (&grains.spectrum, grains.fullness(), None);
        if let Origin::Stacked(lattice, _) = &grains.origin {
            let bounds = grains.region.as_ref().map(Region::bounds).unwrap_or_default();
            let rotation = grains.rotation.unwrap_or(DQuat::IDENTITY);
            let stack = stack.insert(Stack::new(
                lattice,
                grains.template.as_ref(),
                spectrum.range()[1],
                rotation,
                bounds,
            ));
            grains.region.get_or_insert_with(|| stack.region());
        }
        let enclosures =
            grains.region.as_ref().map(|region| Enclosures::new(region, scenery)).unwrap_or_default();
        let obstacles = obstacles.with_enclosures(&enclosures);
        let grading = match &grains.origin {
            Origin::Listed(list) if grains.places.is_some() => {
                Grading::of_count(spectrum, team.count_before(list.len() as u64).1)
            }
            Origin::Listed(list) => Grading::of_count(spectrum, list.len() as u64),
            &Origin::Scattered(Quantity::Count(count), _) => Grading::of_count(spectrum, count),
            Origin::Scattered(Quantity::Mass(mass), _) => {
                Grading::of_cubes(spectrum, mass / mould.mass_per_cube)
            }
            Origin::Scattered(Quantity::Fill(share), _) => {
                let space = grains
                    .region
                    .as_ref()
                    .map_or(0.0, |region| Room::new(region, spectrum.range()[1], obstacles).free_volume());
                Grading::of_cubes(spectrum, share * grains.packing.unwrap_or(0.0) * space / fullness)
            }
            Origin::Stacked(..) => Grading::of_count(spectrum, stack.as_ref().map_or(0, Stack::count)),
        };
        let request = Request {
            grading,
            template: grains.template.clone(),
            fullness,
            rotation: grains.rotation,
            random,
        };
        Self { grains, mould, request, stack, enclosures }
    }

    pub(crate) fn error(&self, fault: Fault) -> ModelError {
        fault.about(Subject::Grains(self.grains.name.clone()))
    }

    /// The most grains that are there at the start.
    pub(crate) fn first_count(&self) -> u64 {
        if self.grains.rate.is_some() { 0 } else { self.request.count() }
    }

    pub(crate) fn is_scattered_at_start(&self) -> bool {
        matches!(self.grains.origin, Origin::Scattered(..)) && self.first_count() > 0
    }

    /// Collective. Takes out this rank's part of the listed grains, if they are that, each with its number.
    pub(crate) fn take_listed(&mut self, team: &Team) -> Vec<(u64, Grain)> {
        let Origin::Listed(list) = &mut self.grains.origin else { return Vec::new() };
        let list = std::mem::take(list);
        let Some(places) = self.grains.places.take() else {
            let own = team.share_of(list.len() as u64);
            return (0..).zip(list).filter(|grain| own.contains(&grain.0)).collect();
        };
        // Each rank sorts a stretch of the places, and tells the grains' ranks their numbers.
        let [least, most] =
            places.iter().fold([u64::MAX, 0], |[least, most], &it| [least.min(it), most.max(it)]);
        let [least, most] = team.reduce([least, most], |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let sorter = |place: u64| {
            (u128::from(place - least) * team.size() as u128 / (u128::from(most - least) + 1)) as usize
        };
        let mut stretch = team
            .route(places.into_iter().enumerate().map(|(index, it)| (sorter(it), (it, team.rank(), index))));
        stretch.sort_unstable();
        let (first, _) = team.count_before(stretch.len() as u64);
        let numbers = team.route(
            stretch.into_iter().zip(first..).map(|((_, rank, index), number)| (rank, (number, index))),
        );
        numbers.into_iter().map(|(number, index)| (number, list[index])).collect()
    }

    /// A checked grain of a list, which gives the place and velocity of its origin.
    pub(crate) fn listed(&self, number: u64, grain: Grain) -> FreeBody {
        let radius = grain.radius.unwrap_or_default();
        let lever = self
            .grains
            .template
            .as_ref()
            .map_or(DVec3::ZERO, |template| -template.origin(grain.rotation, radius));
        FreeBody {
            velocity: self.mould.velocity + grain.velocity + grain.angular_velocity.cross(lever),
            angular_velocity: grain.angular_velocity,
            ..self.mould.grain(number, (Sphere::new(grain.position + lever, radius), grain.rotation))
        }
    }

    pub(crate) fn feed(&self) -> Option<Feed> {
        let (region, rate, request) = (self.grains.region.clone()?, self.grains.rate, self.request.clone());
        Some(Feed {
            mould: self.mould,
            region,
            enclosures: self.enclosures.clone(),
            request,
            rate,
            progress: FeedProgress::default(),
        })
    }

    /// `placed` is the number and the mass of the grains that are there at the start.
    pub(crate) fn supply(&self, placed: (u64, f64)) -> Supply {
        let grading = &self.request.grading;
        let (count, mass) = match self.grains.rate {
            Some(_) => (grading.count(), self.mould.mass_per_cube * grading.cubes()),
            None => placed,
        };
        let has_counts =
            matches!(&self.grains.origin, Origin::Stacked(lattice, _) if lattice.block.is_some());
        Supply {
            count,
            mass,
            radii: grading.range(),
            sizes: grading.range().map(|radius| {
                radius * self.grains.template.as_ref().map_or(2.0, |template| template.size / template.radius)
            }),
            region: self.grains.region.clone(),
            doubts: self.enclosures.doubts.clone(),
            sieve_error: grading.departure(),
            empty_sites: if has_counts { grading.count() - count } else { 0 },
            feed_time: self.grains.rate.map_or(0.0, |rate| match rate {
                Rate::Count(rate) => count as f64 / rate,
                Rate::Mass(rate) => mass / rate,
            }),
        }
    }
}

/// Collective. Gives listed grains that are shared out among ranks the range of all their sizes. Returns the least diameter
/// of any grain's ball of equal volume, m.
pub(crate) fn agree_on_sizes(builder: &mut WorldBuilder, model: &Model, team: &Team) -> f64 {
    let least = |(grains, group): (&mut Grains, u32)| {
        if let (Spectrum::Even(range), Some(_)) = (&mut grains.spectrum, &grains.places) {
            *range = team.reduce(*range, |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        }
        model.size(group, grains.spectrum.range()[0])
    };
    builder.grains.iter_mut().zip(model.named_bodies as u32..).map(least).fold(f64::INFINITY, f64::min)
}

/// Takes the builder's groups. The obstacles are the named bodies.
pub(crate) fn plan(
    builder: &mut WorldBuilder,
    model: &Model,
    obstacles: Obstacles,
    scenery: Scenery,
) -> Result<Vec<Plan>, ModelError> {
    let mut plans: Vec<Plan> = Vec::new();
    let (mut next_id, mut present) = (builder.bodies.len() as u64, builder.bodies.len() as u64);
    for (number, grains) in std::mem::take(&mut builder.grains).into_iter().enumerate() {
        let mould = Mould {
            group: builder.bodies.len() + number,
            first_id: next_id,
            mass_per_cube: builder.materials[grains.material.0].density * grains.fullness(),
            velocity: grains.velocity,
        };
        let plan = Plan::new(
            grains,
            mould,
            RandomStream::new(builder.seed).branch(number as u64),
            obstacles,
            scenery,
        );
        present = present.saturating_add(plan.first_count());
        next_id = next_id.saturating_add(plan.request.count());
        let (key, grading) = (plan.grains.amount_key(), &plan.request.grading);
        let check = || {
            let may_be_empty =
                matches!(plan.grains.origin, Origin::Listed(_) | Origin::Scattered(Quantity::Count(_), _));
            require(may_be_empty || grading.count() > 0, key, || "comes to no grain at all".into())?;
            fits_region(&plan, &plans, model, &builder.sinks)?;
            fits_period(model, plan.grains.size_key(), grading.range()[1])?;
            let ranks = obstacles.team().size() as u64;
            let (needed, limit) =
                (present as f64 * BYTES_PER_GRAIN as f64, builder.memory_limit as f64 * ranks as f64);
            require(needed <= limit, key, || {
                format!(
                    "{present} bodies need about {:.2} GB of memory, and {:.2} GB are available",
                    needed / 1e9,
                    limit / 1e9
                )
            })?;
            require(present <= MAX_BODIES * ranks, key, || {
                format!("makes {present} bodies at once; the limit is {MAX_BODIES} for each rank")
            })?;
            require(next_id < u64::MAX, key, || "is more than 64-bit ids can number".into())
        };
        check().map_err(|fault| plan.error(fault))?;
        plans.push(plan);
    }
    Ok(plans)
}

pub(crate) fn fits_period(model: &Model, key: &'static str, radius: f64) -> Result<(), Fault> {
    let period = model.periodicity.shortest_period();
    require(4.0 * radius <= period, key, || {
        format!(
            "gives a radius of up to {radius} m, but the periodic box of {period} m must be at least two diameters wide"
        )
    })
}

fn fits_region(plan: &Plan, earlier: &[Plan], model: &Model, sinks: &[Sink]) -> Result<(), Fault> {
    let Some(region) = &plan.grains.region else {
        let sink = sinks.iter().find(|sink| sink.recirculate);
        return sink.map_or(Ok(()), |sink| {
            Err(Fault::new(
                "region",
                format!("is missing, and sink \"{}\" needs one to return these grains to", sink.name),
            ))
        });
    };
    region.fits_period(&model.periodicity)?;
    if !plan.is_scattered_at_start() {
        return Ok(());
    }
    let sharing = earlier
        .iter()
        .filter(|other| other.is_scattered_at_start() && other.grains.region == plan.grains.region);
    if let Some(other) = sharing.clone().find(|other| other.grains.packing != plan.grains.packing) {
        let cause = format!(
            "must be that of \"{}\", which is mixed with these grains in the same region",
            other.grains.name
        );
        return Err(Fault::new("packing", cause));
    }
    let fill = |plan: &Plan| {
        if let Origin::Scattered(Quantity::Fill(share), _) = plan.grains.origin { share } else { 0.0 }
    };
    let filled: f64 = sharing.clone().chain([plan]).map(fill).sum();
    require(
        filled == 0.0 || (filled < 1.0 + 1e-9 && sharing.clone().chain([plan]).all(|plan| fill(plan) > 0.0)),
        "region",
        || {
            "is shared with another group, and one of them fills it alone; make them a mixture, or give each an amount".into()
        },
    )?;
    let share = sharing.chain([plan]).map(|other| other.request.volume()).sum::<f64>() / region.volume();
    require(share <= DENSEST_PACKING, plan.grains.amount_key(), || {
        format!(
            "{} grains cannot fit their region: they would fill {:.0}% of it",
            plan.request.count(),
            100.0 * share
        )
    })
}
