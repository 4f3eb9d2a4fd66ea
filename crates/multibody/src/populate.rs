//! Turns a checked description into a world with its bodies in place.

use conestep_collision::Sphere;
use conestep_math::{DVec3, RandomStream};
use conestep_solver::Solver;

use crate::cpu::{BYTES_PER_BODY, CpuBackend, MAX_BODIES};
use crate::describe::{Mobility, Origin, require};
use crate::error::Fault;
use crate::feed::{Feed, FeedProgress};
use crate::kinematic::{Kinematic, Walls};
use crate::model::Model;
use crate::placement::{self, DENSEST_PACKING, Obstacles, Request};
use crate::state::NewBody;
use crate::{Grains, ModelError, Subject, World, WorldBuilder};

/// A group of grains, with what it takes to make each of them.
struct Plan {
    grains: Grains,
    group: usize,
    first_id: u64,
    density: f64,
    request: Request,
}

impl Plan {
    fn error(&self, fault: Fault) -> ModelError {
        fault.about(Subject::Grains(self.grains.name.clone()))
    }

    fn is_scattered_at_start(&self) -> bool {
        matches!(self.grains.origin, Origin::Scattered) && self.grains.first_count() > 0
    }

    fn grain(&self, number: u64, sphere: Sphere, velocity: DVec3) -> NewBody {
        NewBody::grain(
            self.first_id + number,
            self.group,
            sphere,
            self.density,
            self.grains.velocity + velocity,
        )
    }

    fn feed(&self) -> Option<Feed> {
        let Self { group, first_id, density, request, ref grains } = *self;
        let (region, velocity, rate) = (grains.region?, grains.velocity, grains.rate.unwrap_or(0.0));
        Some(Feed {
            group,
            region,
            request,
            first_id,
            density,
            velocity,
            rate,
            progress: FeedProgress::default(),
        })
    }
}

pub(crate) fn populate(mut builder: WorldBuilder, model: Model, solver: Solver) -> Result<World, ModelError> {
    let mut plans = plan(&mut builder, &model)?;
    let count =
        builder.bodies.len() + plans.iter().map(|plan| plan.grains.first_count() as usize).sum::<usize>();
    let mut backend = CpuBackend::new(&model, solver, count);
    let (mut kinematics, mut departures) = (Vec::new(), Vec::new());
    for (index, body) in builder.bodies.iter().enumerate() {
        departures.extend(body.until.map(|time| (time, index)));
        if matches!(body.mobility, Mobility::Free) {
            let free = body.as_free(index, builder.materials[body.material.0].density);
            let free = free.and_then(|free| fits_period(&model, free.sphere.radius()).map(|()| free));
            backend.insert(&model, [free.map_err(|fault| fault.about(Subject::Body(body.name.clone())))?]);
        } else {
            kinematics.push(Kinematic::new(index, body));
        }
    }
    for plan in &mut plans {
        if let Origin::Listed(grains) = &mut plan.grains.origin {
            let grains = std::mem::take(grains).into_iter().zip(0..).map(|(grain, number)| NewBody {
                rotation: grain.rotation,
                angular_velocity: grain.angular_velocity,
                ..plan.grain(number, Sphere::new(grain.position, grain.radius), grain.velocity)
            });
            backend.insert(&model, grains);
        }
    }
    scatter(&plans, &model, &Walls::new(&kinematics, model.periodicity, 0.0, 0.0), &mut backend)?;
    let feeds = plans.iter().filter_map(Plan::feed).collect();
    World::new(model, backend, kinematics, departures, feeds)
        .map_err(|error| Fault::new("step", error.to_string()).about(Subject::Simulation))
}

/// Refuses at once, before any memory is taken, what cannot fit.
fn plan(builder: &mut WorldBuilder, model: &Model) -> Result<Vec<Plan>, ModelError> {
    let mut plans: Vec<Plan> = Vec::new();
    let (mut next_id, mut present) = (builder.bodies.len() as u64, builder.bodies.len() as u64);
    for (number, grains) in std::mem::take(&mut builder.grains).into_iter().enumerate() {
        let request = Request {
            count: grains.count,
            radius: grains.radius,
            random: RandomStream::new(builder.seed).branch(number as u64),
        };
        let density = builder.materials[grains.material.0].density;
        let plan = Plan { group: builder.bodies.len() + number, first_id: next_id, density, request, grains };
        present = present.saturating_add(plan.grains.first_count());
        next_id = next_id.saturating_add(request.count);
        let check = || {
            fits_region(&plan, &plans, model)?;
            fits_period(model, request.radius[1])?;
            let (needed, limit) = (present as f64 * BYTES_PER_BODY, builder.memory_limit as f64);
            require(needed <= limit, "count", || {
                format!(
                    "{present} bodies need about {:.2} GB of memory, and {:.2} GB are available",
                    needed / 1e9,
                    limit / 1e9
                )
            })?;
            require(present <= MAX_BODIES, "count", || {
                format!("makes {present} bodies at once; the limit is {MAX_BODIES}")
            })?;
            require(next_id < u64::MAX, "count", || "is more than 64-bit ids can number".into())
        };
        check().map_err(|fault| plan.error(fault))?;
        plans.push(plan);
    }
    Ok(plans)
}

fn fits_period(model: &Model, radius: f64) -> Result<(), Fault> {
    let period = model.periodicity.shortest_period();
    require(4.0 * radius <= period, "radius", || {
        format!("is up to {radius} m, but the periodic box of {period} m must be at least two diameters wide")
    })
}

fn fits_region(plan: &Plan, earlier: &[Plan], model: &Model) -> Result<(), Fault> {
    let Some(region) = plan.grains.region else {
        let sink = model.sinks.iter().find(|sink| sink.recirculate);
        return sink.map_or(Ok(()), |sink| {
            Err(Fault::new(
                "region",
                format!("is missing, and sink \"{}\" needs one to return these grains to", sink.name),
            ))
        });
    };
    let [low, high] = region.bounds();
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        let fits = |[start, end]: [f64; 2]| high[axis] - low[axis] <= (end - start) * (1.0 + 1e-9);
        require(model.periodicity.range(axis).is_none_or(fits), "region", || {
            format!("is longer in {name} than the periodic box")
        })?;
    }
    let sharing = earlier
        .iter()
        .chain([plan])
        .filter(|other| other.is_scattered_at_start() && other.grains.region == Some(region));
    let share = sharing.map(|other| other.request.volume()).sum::<f64>() / region.volume();
    require(share <= DENSEST_PACKING, "count", || {
        format!(
            "{} grains cannot fit their region: they would fill {:.0}% of it",
            plan.grains.count,
            100.0 * share
        )
    })
}

/// Places the scattered groups. Those with the same region are placed together, and so are mixed.
fn scatter(plans: &[Plan], model: &Model, walls: &Walls, backend: &mut CpuBackend) -> Result<(), ModelError> {
    let mut waiting: Vec<&Plan> = plans.iter().filter(|plan| plan.is_scattered_at_start()).collect();
    while let Some(region) = waiting.first().and_then(|plan| plan.grains.region) {
        let together: Vec<&Plan> =
            waiting.extract_if(.., |plan| plan.grains.region == Some(region)).collect();
        let requests: Vec<Request> = together.iter().map(|plan| plan.request).collect();
        let obstacles = Obstacles {
            spheres: backend.spheres(),
            surfaces: &walls.surfaces,
            periodicity: model.periodicity,
        };
        let placed = placement::place(&requests, region, obstacles).ok_or_else(|| {
            let count: u64 = requests.iter().map(|request| request.count).sum();
            let share = 100.0 * requests.iter().map(Request::volume).sum::<f64>() / region.volume();
            let cause = format!(
                "found no room for {count} grains in their region, of which they would fill {share:.0}%; \
                 enlarge it, move it clear of other bodies, or pour them in with a rate"
            );
            together[together.len() - 1].error(Fault::new("count", cause))
        })?;
        for (plan, spheres) in together.iter().zip(placed) {
            backend.insert(
                model,
                spheres.into_iter().zip(0..).map(|(sphere, number)| plan.grain(number, sphere, DVec3::ZERO)),
            );
        }
    }
    Ok(())
}
