//! Turns a checked description into a world with its bodies in place.

use conestep_beds::placement::{self, Burial, Misfit, Obstacles, Request, Scenery, Solid, Spot};
use conestep_cluster::Team;
use conestep_dynamics::cpu::CpuBackend;
use conestep_dynamics::error::contradiction;
use conestep_dynamics::free_body::FreeBody;
use conestep_dynamics::model::{Mobility, Model};
use conestep_dynamics::walls::{Kinematic, Walls};
use conestep_math::check::Fault;
use conestep_solver::{Solver, SolverError};

use crate::error::About;
use crate::periodic_walls::check_cut_walls;
use crate::plan::{Plan, agree_on_sizes, fits_period, plan};
use crate::surroundings::Around;
use crate::world::Event;
use crate::{ModelError, Region, Subject, World, WorldBuilder};

pub(crate) fn populate(
    mut builder: WorldBuilder,
    mut model: Model,
    solver: Solver,
    team: &Team,
) -> Result<World, ModelError> {
    let (mut kinematics, mut events, mut named) = (Vec::new(), Vec::new(), Vec::new());
    // The tangible bodies, however late they come.
    let (mut all_walls, mut all_free) = (Vec::new(), Vec::new());
    for (index, body) in builder.bodies.iter().enumerate() {
        let is_late = !model.has_come(body.from, 0.0);
        if matches!(body.mobility, Mobility::Free) {
            let free = body.as_free(index, builder.materials[body.material.0].density);
            let key = if body.template.is_some() { "shape" } else { "radius" };
            let free = free.and_then(|free| fits_period(&model, key, free.sphere.radius()).map(|()| free));
            let free = free.map_err(|fault| fault.about(Subject::Body(body.name.clone())))?;
            all_free.extend((!body.is_intangible).then_some((index, free.sphere, free.rotation)));
            if is_late { events.push((body.from, Event::Free(Box::new(free)))) } else { named.push(free) }
        } else if is_late {
            events.push((body.from, Event::Wall(Box::new(body.as_kinematic(index)))));
        } else {
            kinematics.push(body.as_kinematic(index));
        }
        all_walls.extend((!body.is_free() && !body.is_intangible).then(|| body.as_kinematic(index)));
        events.extend(body.until.map(|time| (time, Event::Departure(index))));
    }
    let joint_times = model.joints.list.iter().flat_map(|link| [Some(link.joint.from), link.joint.until]);
    events.extend(joint_times.flatten().filter(|&time| time > 0.0).map(|time| (time, Event::Joint)));
    let walls = Walls::new(&kinematics, model.periodicity, 0.0, 0.0);
    // The grains cannot be counted before the named bodies are in place, nor their memory reserved.
    let mut backend = CpuBackend::new(&model, solver, named.len());
    backend.insert(&model, named);
    close_joints(&mut model, &mut backend, &kinematics)?;
    backend.join(team, &mut model);
    let finest_grain = agree_on_sizes(&mut builder, &model, team);
    let named_sizes = all_free.iter().map(|&(group, sphere, _)| model.size(group as u32, sphere.radius()));
    check_cut_walls(&all_walls, model.periodicity, named_sizes.fold(finest_grain, f64::min))
        .map_err(|fault| blame(&model, fault))?;
    let solid = |(group, sphere, rotation): (usize, _, _)| {
        (group, Solid::new(sphere, rotation, model.groups[group].template.as_ref()))
    };
    let mut meshes: Vec<_> = all_free.into_iter().map(solid).filter(|body| body.1.has_mesh()).collect();
    let scenery = Scenery {
        around: &Around { model: &model, walls: &Walls::new(&all_walls, model.periodicity, 0.0, 0.0) },
        meshes: &meshes,
        tightness: 0.25 * std::f64::consts::PI * finest_grain * finest_grain,
    };
    let around = Around { model: &model, walls: &walls };
    let mut plans = plan(&mut builder, &model, around.obstacles(&backend), scenery)?;
    backend.reserve(plans.iter().map(|plan| team.share_of(plan.first_count()).count()).sum());

    let mut site = Site { around, backend, placed: vec![(0, 0.0); plans.len()] };
    for plan in &mut plans {
        let grains = plan.take_listed(team);
        site.insert(grains.into_iter().map(|(number, grain)| plan.listed(number, grain)));
    }
    meshes.retain(|body| model.has_come(builder.bodies[body.0].from, 0.0));
    site.check_given_places(&meshes, builder.memory_limit as f64 * team.size() as f64)
        .map_err(|fault| blame(&model, fault))?;
    plans.iter().try_for_each(|plan| site.stack(plan))?;
    site.scatter(&plans)?;

    let Site { backend, placed, .. } = site;
    let placed =
        team.reduce(placed, |a, b| a.into_iter().zip(b).map(|(a, b)| (a.0 + b.0, a.1 + b.1)).collect());
    let supplies = plans.iter().zip(placed).map(|(plan, placed)| plan.supply(placed)).collect();
    World::new(
        model,
        backend,
        kinematics,
        events,
        plans.iter().filter_map(Plan::feed).collect(),
        supplies,
        builder.sinks,
    )
    .map_err(|error| Fault::new("step", error.to_string()).about(Subject::Simulation))
}

/// For a fault of the named body or the grains of a group.
fn blame(model: &Model, (group, fault): (usize, Fault)) -> ModelError {
    let name = model.groups[group].name.clone();
    fault.about(if group < model.named_bodies { Subject::Body(name) } else { Subject::Grains(name) })
}

/// Closes the joints that hold from the start, and refuses those that contradict each other.
fn close_joints(
    model: &mut Model,
    backend: &mut CpuBackend,
    kinematics: &[Kinematic],
) -> Result<(), ModelError> {
    if model.joints.list.is_empty() {
        return Ok(());
    }
    let walls = Walls::new(kinematics, model.periodicity, 0.0, model.step);
    backend.attend_joints(model, &walls, 0.0);
    let refusal = |error: SolverError| Fault::new("joints", error.cause()).about(Subject::Simulation);
    let names = backend.first_conflict(model, &walls).map_err(refusal)?;
    names.last().map_or(Ok(()), |last| {
        Err(Fault::new("name", contradiction(&names)).about(Subject::Joint(last.clone())))
    })
}

/// A world while its grains are being placed. Each rank places some, which find their own ranks afterwards.
struct Site<'a> {
    around: Around<'a>,
    backend: CpuBackend,
    /// The number and the mass of each group's grains so far.
    placed: Vec<(u64, f64)>,
}

impl Site<'_> {
    fn obstacles(&self) -> Obstacles<'_> {
        self.around.obstacles(&self.backend)
    }

    /// Collective. Refuses named bodies and listed grains that cannot be pushed apart. `meshes` are the free bodies with
    /// one, and `memory` is that of all ranks, bytes.
    fn check_given_places(&self, meshes: &[(usize, Solid)], memory: f64) -> Result<(), (usize, Fault)> {
        let (obstacles, team) = (self.obstacles(), self.backend.team());
        let travels: Vec<f64> =
            self.backend.bodies().map(|body| body.velocity.length() * self.around.model.step).collect();
        placement::check_crowding(obstacles, &travels, memory)?;
        let burials = [obstacles.buried_in(meshes, true), obstacles.buried_in_walls(|_| true, team)].concat();
        let first = burials.first().map(|&Burial { group, place, host, .. }| (group, place, host));
        let Some((group, place, host)) = team.first(first) else { return Ok(()) };
        let (key, what) = if group < self.around.model.named_bodies {
            ("position", "the body")
        } else {
            ("file", "a grain")
        };
        let cause = format!(
            "{what} at {:?} m is buried in the mesh of \"{}\", where nothing would push it out; start the two clear of \
             each other, or build \"{1}\" of solid shapes",
            place.as_vec3().to_array(),
            self.around.model.groups[host].name
        );
        Err((group, Fault::new(key, cause)))
    }

    fn insert(&mut self, grains: impl Iterator<Item = FreeBody>) {
        let tally = |grain: &FreeBody| {
            let (count, mass) = &mut self.placed[grain.group as usize - self.around.model.named_bodies];
            (*count, *mass) = (*count + 1, *mass + grain.mass);
        };
        self.backend.insert(self.around.model, grains.inspect(tally));
    }

    fn fill(&mut self, plan: &Plan, spots: Vec<Spot>) {
        let (first, _) = self.backend.team().count_before(spots.len() as u64);
        self.insert(spots.into_iter().zip(first..).map(|(spot, number)| plan.mould.grain(number, spot)));
    }

    fn stack(&mut self, plan: &Plan) -> Result<(), ModelError> {
        let (Some(stack), Some(region)) = (&plan.stack, &plan.grains.region) else { return Ok(()) };
        let spots = stack.place(&plan.request, region, self.obstacles().with_enclosures(&plan.enclosures));
        if !self.backend.team().any(!spots.is_empty()) {
            let cause = "has no site at which a grain lies within the region and overlaps nothing";
            return Err(plan.error(Fault::new("lattice", cause)));
        }
        self.fill(plan, spots);
        Ok(())
    }

    /// Places the scattered groups. Those with the same region are placed together, and so are mixed.
    fn scatter(&mut self, plans: &[Plan]) -> Result<(), ModelError> {
        let mut waiting: Vec<&Plan> = plans.iter().filter(|plan| plan.is_scattered_at_start()).collect();
        while let Some(region) = waiting.first().and_then(|plan| plan.grains.region.as_ref()) {
            let together: Vec<&Plan> =
                waiting.extract_if(.., |plan| plan.grains.region.as_ref() == Some(region)).collect();
            let requests: Vec<Request> = together.iter().map(|plan| plan.request.clone()).collect();
            let last = together[together.len() - 1];
            let obstacles = self.obstacles().with_enclosures(&last.enclosures);
            let placed = match last.grains.packing {
                Some(packing) => placement::pack(&requests, region, Some(packing), obstacles)
                    .map_err(|misfit| not_packed(misfit, packing, last.grains.amount_key())),
                None => placement::scatter(&requests, region, obstacles)
                    .ok_or_else(|| no_room(&requests, region, last.grains.amount_key())),
            };
            let placed = placed.map_err(|fault| last.error(fault))?;
            together.iter().zip(placed).for_each(|(plan, spots)| self.fill(plan, spots));
        }
        Ok(())
    }
}

fn no_room(requests: &[Request], region: &Region, key: &'static str) -> Fault {
    let count: u64 = requests.iter().map(Request::count).sum();
    let share = 100.0 * requests.iter().map(Request::volume).sum::<f64>() / region.volume();
    let cause = format!(
        "found no room for {count} grains in their region, of which they would fill {share:.0}%; \
         enlarge it, move it clear of other bodies, or pour them in with a rate{}",
        region.advice()
    );
    Fault::new(key, cause)
}

fn not_packed(misfit: Misfit, packing: f64, amount_key: &'static str) -> Fault {
    match misfit {
        Misfit::TooMany(times) => Fault::new(
            amount_key,
            format!(
                "at a packing of {packing} the grains need {times:.2} times the free space of their region"
            ),
        ),
        Misfit::TooFew(depth) => Fault::new(
            amount_key,
            format!(
                "makes a bed only {depth:.2e} m deep, which is less than a grain; leave out `packing`, or narrow the region"
            ),
        ),
        Misfit::Blocked => Fault::new("region", "has too little space that is clear of walls and bodies"),
        Misfit::Jammed(share) => Fault::new(
            "packing",
            format!(
                "is {packing}, but these grains jam before that; try {:.2}. A bed packs looser if it is only a few \
                 grains wide or deep",
                (100.0 * share * packing).floor() / 100.0
            ),
        ),
    }
}
