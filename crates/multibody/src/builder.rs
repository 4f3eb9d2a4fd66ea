//! Collects and checks a world's description.

use std::collections::BTreeMap;

use conestep_cluster::Team;
use conestep_collision::Periodicity;
use conestep_collision::template::Templates;
use conestep_dynamics::model::exclusions::Exclusions;
use conestep_dynamics::model::joints::{Joints, WORLD};
use conestep_dynamics::model::merged_links::MergedLinks;
use conestep_dynamics::model::stabilisation::Recovery;
use conestep_dynamics::model::{Group, Law, Laws, Mobility, Model, Role, Uses};
use conestep_math::check::{Fault, bounded, check_name, measurable, positive, require};
use conestep_math::{DVec3, sphere_moment};
use conestep_solver::{Solver, SolverSettings};

use crate::describe::apportion;
use crate::error::About;
use crate::{
    Body, BodyId, Fluid, Grains, Joint, JointId, Load, Material, MaterialId, MaterialPair, ModelError, Sink,
    Spring, Stabilisation, Subject, World,
};

/// The table of contact laws has an entry for each pair.
const MAX_MATERIALS: usize = 1024;
const MAX_SUBSTEPS: u32 = 1000;

/// A world's description. Each part is checked as it is added, and the whole by [`WorldBuilder::build`].
#[derive(Clone, Debug)]
#[must_use]
pub struct WorldBuilder {
    /// `None` if it is to be chosen.
    step: Option<f64>,
    substeps: u32,
    gravity: DVec3,
    pub(crate) seed: u64,
    periodic: Vec<(usize, f64, f64)>,
    solver: SolverSettings,
    stabilisation: Stabilisation,
    fluid: Option<Fluid>,
    pub(crate) memory_limit: u64,
    pub(crate) materials: Vec<Material>,
    pub(crate) pairs: BTreeMap<[usize; 2], MaterialPair>,
    exclusions: Vec<Vec<String>>,
    pub(crate) bodies: Vec<Body>,
    pub(crate) grains: Vec<Grains>,
    /// Of bodies and groups of grains together, each with its id if it is a body's.
    names: BTreeMap<String, Option<BodyId>>,
    /// The body of each merged link.
    merged_links: BTreeMap<String, BodyId>,
    pub(crate) joints: Joints,
    pub(crate) sinks: Vec<Sink>,
    loads: Vec<Load>,
}

impl Default for WorldBuilder {
    /// An empty world with the Earth's gravity down z, whose time step is chosen from its bodies' sizes and its drives.
    fn default() -> Self {
        Self {
            step: None,
            substeps: 1,
            gravity: DVec3::new(0.0, 0.0, -9.81),
            seed: 1,
            periodic: Vec::new(),
            solver: SolverSettings::default(),
            stabilisation: Stabilisation::default(),
            fluid: None,
            memory_limit: u64::MAX,
            materials: Vec::new(),
            pairs: BTreeMap::new(),
            exclusions: Vec::new(),
            bodies: Vec::new(),
            grains: Vec::new(),
            names: BTreeMap::new(),
            merged_links: BTreeMap::new(),
            joints: Joints::default(),
            sinks: Vec::new(),
            loads: Vec::new(),
        }
    }
}

impl WorldBuilder {
    /// An empty world with this time step, s, and the Earth's gravity down z. A step that cannot be taken whole is cut
    /// into shorter parts.
    pub fn new(step: f64) -> Self {
        Self { step: Some(step), ..Self::default() }
    }

    /// Has the bodies that joints hold take so many short steps within each step, up to 1,000; the default is 1.
    /// They then move as accurately as at the short step, while the grains pay only for the long one.
    pub fn with_substeps(self, substeps: u32) -> Self {
        Self { substeps, ..self }
    }

    /// Sets gravity, m/s².
    pub fn with_gravity(self, gravity: DVec3) -> Self {
        Self { gravity, ..self }
    }

    /// Sets the seed of every random choice; the default is 1.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Makes space repeat along axis 0, 1 or 2, from `min` to `max`, m.
    pub fn with_periodic(mut self, axis: usize, min: f64, max: f64) -> Self {
        self.periodic.push((axis, min, max));
        self
    }

    /// Sets the solver's settings.
    pub fn with_solver(self, solver: SolverSettings) -> Self {
        Self { solver, ..self }
    }

    /// Sets how overlap is removed.
    pub fn with_stabilisation(self, stabilisation: Stabilisation) -> Self {
        Self { stabilisation, ..self }
    }

    /// Sets the fluid that buoys and drags the free bodies and grains. By default there is none.
    pub fn with_fluid(self, fluid: Fluid) -> Self {
        Self { fluid: Some(fluid), ..self }
    }

    /// Has [`WorldBuilder::build`] refuse grains that would need more memory than this.
    pub fn with_memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// Adds a material.
    ///
    /// # Errors
    /// If a number is out of range, the name is empty or taken, or there are 1,024 materials already.
    pub fn add_material(&mut self, material: Material) -> Result<MaterialId, ModelError> {
        check_name(&material.name, self.materials.iter().any(|other| other.name == material.name))
            .and_then(|()| {
                require(self.materials.len() < MAX_MATERIALS, "name", || {
                    format!("is past the limit of {MAX_MATERIALS} materials")
                })
            })
            .and_then(|()| material.check())
            .map_err(|fault| fault.about(Subject::Material(material.name.clone())))?;
        self.materials.push(material);
        Ok(MaterialId(self.materials.len() - 1))
    }

    /// Gives two materials coefficients of their own, in place of the smaller of theirs.
    ///
    /// # Errors
    /// If a material is unknown, the pair has been added before, or a coefficient is out of range.
    pub fn add_pair(&mut self, pair: MaterialPair) -> Result<(), ModelError> {
        require(!self.pairs.contains_key(&pair.materials), "materials", || "this pair is given twice".into())
            .and_then(|()| pair.check(&self.materials))
            .map_err(|fault| fault.about(Subject::Pair))?;
        self.pairs.insert(pair.materials, pair);
        Ok(())
    }

    /// Lets two named bodies or groups of grains pass through each other. A group that is named twice
    /// passes through itself.
    ///
    /// # Errors
    /// If a name is not that of a body or a group that has been added.
    pub fn add_exclusion(&mut self, a: &str, b: &str) -> Result<(), ModelError> {
        self.add_exclusion_among([a, b])
    }

    /// Lets each of some named bodies or groups of grains pass through each other one. The cost grows with their number,
    /// and not with that of their pairs.
    ///
    /// # Errors
    /// As for [`WorldBuilder::add_exclusion`].
    pub fn add_exclusion_among(
        &mut self,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<(), ModelError> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        if let Some(name) = names.iter().find(|&name| !self.names.contains_key(name)) {
            let cause = format!("no body or group of grains is named \"{name}\"");
            return Err(Fault::new("between", cause).about(Subject::Exclusion));
        }
        self.exclusions.push(names);
        Ok(())
    }

    /// Adds a named body.
    ///
    /// # Errors
    /// If its description makes no sense, or its name is empty or taken by a body or by grains.
    pub fn add_body(&mut self, mut body: Body) -> Result<BodyId, ModelError> {
        let mut check = || {
            check_name(&body.name, self.names.contains_key(&body.name))?;
            let density = self.density(body.material)?;
            body.check(density)
        };
        check().map_err(|fault| fault.about(Subject::Body(body.name.clone())))?;
        let id = BodyId(self.bodies.len() as u64);
        self.names.insert(body.name.clone(), Some(id));
        for link in &body.merged_links {
            self.merged_links.entry(link.name.clone()).or_insert(id);
        }
        self.bodies.push(body);
        Ok(id)
    }

    /// The body that was added under this name.
    pub fn body(&self, name: &str) -> Option<BodyId> {
        *self.names.get(name)?
    }

    /// Adds a joint between bodies that have been added.
    ///
    /// # Errors
    /// If its description makes no sense, its name is empty or taken by a joint, or neither body is free.
    pub fn add_joint(&mut self, joint: Joint) -> Result<JointId, ModelError> {
        let subject = Subject::Joint(joint.name.clone());
        let link = |name: &str| self.merged_links.get(name).copied().filter(|_| name != WORLD);
        let body = |name: &str| {
            self.names.get(name).copied().flatten().or_else(|| link(name)).map(|id| id.0 as usize)
        };
        self.joints
            .add(joint, |body| self.bodies[body].as_mount(), body)
            .map_err(|fault| fault.about(subject))
    }

    /// Adds a spring between bodies that have been added.
    ///
    /// # Errors
    /// As for [`WorldBuilder::add_joint`], though it needs no name.
    pub fn add_spring(&mut self, spring: Spring) -> Result<JointId, ModelError> {
        self.add_joint(spring.0)
    }

    /// Adds a group of grains. They are placed by [`WorldBuilder::build`].
    ///
    /// # Errors
    /// If its description makes no sense, or its name is empty or taken by a body or by grains.
    pub fn add_grains(&mut self, grains: Grains) -> Result<(), ModelError> {
        self.add_mixture(vec![(grains, 1.0)])
    }

    /// Adds scattered groups that differ in shape, size or material, each with its share of their mass.
    /// Give each the amount and the rate of the whole mixture, and the same region. The shares may
    /// add up to anything.
    ///
    /// # Errors
    /// As for [`WorldBuilder::add_grains`], or if a share is not positive, or the groups disagree.
    pub fn add_mixture(&mut self, groups: Vec<(Grains, f64)>) -> Result<(), ModelError> {
        let mut parts: Vec<(Grains, f64, f64)> = Vec::new();
        for (mut grains, share) in groups {
            let mut check = || {
                let is_taken = parts.iter().any(|part| part.0.name == grains.name);
                check_name(&grains.name, is_taken || self.names.contains_key(&grains.name))?;
                let density = self.density(grains.material)?;
                positive("share", share).and_then(|()| grains.check(density))?;
                require(parts.first().is_none_or(|first| first.0.mixes_with(&grains)), "mixture", || {
                    "needs scattered groups with the same amount, rate, packing and region".into()
                })?;
                Ok(density)
            };
            let density =
                check().map_err(|fault: Fault| fault.about(Subject::Grains(grains.name.clone())))?;
            parts.push((grains, share, density));
        }
        if parts.len() > 1 {
            apportion(&mut parts);
        }
        for (grains, ..) in parts {
            self.names.insert(grains.name.clone(), None);
            self.grains.push(grains);
        }
        Ok(())
    }

    /// Adds a sink. Where sinks overlap, the one added first takes the grain.
    ///
    /// # Errors
    /// If its region makes no sense, or its name is empty or taken by another sink.
    pub fn add_sink(&mut self, sink: Sink) -> Result<(), ModelError> {
        check_name(&sink.name, self.sinks.iter().any(|other| other.name == sink.name))
            .and_then(|()| sink.region.check())
            .map_err(|fault| fault.about(Subject::Sink(sink.name.clone())))?;
        self.sinks.push(sink);
        Ok(())
    }

    /// Adds a load.
    ///
    /// # Errors
    /// If its body is unknown or not free, or a signal makes no sense.
    pub fn add_load(&mut self, load: Load) -> Result<(), ModelError> {
        let is_free =
            self.bodies.get(load.body.0 as usize).is_some_and(|body| matches!(body.mobility, Mobility::Free));
        require(is_free, "body", || {
            "must be a free body; a fixed or driven one would ignore the load".into()
        })
        .and_then(|()| load.check())
        .map_err(|fault| fault.about(Subject::Load))?;
        self.loads.push(load);
        Ok(())
    }

    /// Places the grains, and makes the world.
    ///
    /// # Errors
    /// If a setting is out of range, grains do not fit their region, the periodic box or memory, or
    /// joints contradict each other from the start.
    pub fn build(self) -> Result<World, ModelError> {
        self.build_part(&Team::default())
    }

    /// Collective. Makes a world whose bodies are shared out among some ranks, each of which gives the same description.
    ///
    /// Rank 0 gets the world, and uses it like any other. On the other ranks this call does their share of the work,
    /// and returns `None` once that world has been dropped. The memory limit is that of each rank.
    ///
    /// ```
    /// # use conestep_multibody::*;
    /// let mut builder = WorldBuilder::new(0.002);
    /// let glass = builder.add_material(Material::new("glass", 2500.0, 0.4))?;
    /// let region = Region::aligned_box(DVec3::ZERO, DVec3::ONE);
    /// builder.add_grains(Grains::scattered("beads", glass, 1000, [0.009, 0.011], region))?;
    /// let counts = Team::run_on_threads(2, |team| {
    ///     let mut world = builder.clone().build_across(&team).ok()??;
    ///     world.step().ok()?;
    ///     Some(world.states().count())
    /// })?;
    /// assert_eq!(counts, [Some(1000), None]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`WorldBuilder::build`], on all ranks.
    pub fn build_across(self, team: &Team) -> Result<Option<World>, ModelError> {
        self.build_part(team).map(World::take_role)
    }

    fn build_part(mut self, team: &Team) -> Result<World, ModelError> {
        self.memory_limit = team.reduce(self.memory_limit, u64::min);
        let periodicity = self.check_simulation().map_err(|fault| fault.about(Subject::Simulation))?;
        let step = self
            .step
            .map_or_else(|| crate::step_size::choose(&self, self.gravity.length(), team), Ok)
            .and_then(|step| measurable("step", step).map(|()| step))
            .map_err(|fault| fault.about(Subject::Simulation))?;
        self.stabilisation.check().map_err(|fault| fault.about(Subject::Solver))?;
        self.fluid.iter().try_for_each(Fluid::check).map_err(|fault| fault.about(Subject::Fluid))?;
        let solver = Solver::new(self.solver.clone())
            .map_err(|error| Fault::new(error.key(), error.cause()).about(Subject::Solver))?;
        let laws = Laws::new(self.materials.len(), |a, b| {
            let law = self.pair(a, b).law(&self.materials);
            if a <= b { law } else { Law { weakness: [law.weakness[1], law.weakness[0]], ..law } }
        });
        let groups = self.groups();
        let exclusions = self.excluded_groups(&groups);
        let mut merged_links = MergedLinks::default();
        self.bodies
            .iter()
            .zip(0..)
            .for_each(|(body, id)| merged_links.add(id, &body.name, &body.merged_links));
        let model = Model {
            step,
            gravity: self.gravity,
            periodicity,
            stabilisation: self.stabilisation,
            recovery: Recovery::new(self.stabilisation, step, self.gravity.length() * step * step),
            substeps: if self.joints.list.is_empty() { 1 } else { self.substeps },
            uses: Uses::new(&laws, &groups, !(exclusions.is_empty() && self.joints.list.is_empty())),
            laws,
            exclusions,
            joints: std::mem::take(&mut self.joints).finished(|body| self.bodies[body].as_mount()),
            fluid: self.fluid.clone(),
            templates: Templates::new(groups.iter().map(|group| group.template.as_ref())),
            groups,
            named_bodies: self.bodies.len(),
            merged_links,
            loads: self.loads.clone(),
        };
        crate::populate::populate(self, model, solver, team)
    }

    fn groups(&self) -> Vec<Group> {
        let mut are_held = vec![false; self.bodies.len()];
        self.joints.list.iter().flat_map(|link| link.bodies).flatten().for_each(|body| are_held[body] = true);
        let mut are_forced = are_held.clone();
        self.loads.iter().for_each(|load| are_forced[load.body.0 as usize] = true);
        let bodies = self.bodies.iter().zip(are_held).zip(are_forced).map(|((body, is_held), is_forced)| {
            let density = self.materials[body.material.0].density;
            let free =
                Some(body).filter(|body| body.is_free()).and_then(|body| body.as_free(0, density).ok());
            Group {
                name: body.name.clone(),
                material: body.material.0,
                tracked: body.tracked,
                has_tracked_links: body.has_tracked_links(),
                template: body.template.clone(),
                conveyor: body.surface_velocity,
                anisotropy: body.anisotropy,
                is_forced,
                role: match body.mobility {
                    Mobility::Fixed if body.surface_velocity == DVec3::ZERO => Role::Fixed,
                    Mobility::Free if !is_held => Role::Loose,
                    _ => Role::Machine,
                },
                mass: free.map_or(0.0, |free| free.mass),
                ball: free.filter(|_| body.template.is_none()).map(|ball| {
                    let radius = ball.sphere.radius();
                    [radius, ball.moment.unwrap_or(sphere_moment(ball.mass, radius))]
                }),
                density,
            }
        });
        let grains = self.grains.iter().map(|grains| Group {
            name: grains.name.clone(),
            material: grains.material.0,
            tracked: false,
            has_tracked_links: false,
            template: grains.template.clone(),
            conveyor: DVec3::ZERO,
            anisotropy: None,
            role: Role::Loose,
            is_forced: false,
            mass: 0.0,
            ball: None,
            density: self.materials[grains.material.0].density,
        });
        bodies.chain(grains).collect()
    }

    fn excluded_groups(&self, groups: &[Group]) -> Exclusions {
        let index: BTreeMap<&str, u32> = groups.iter().map(|group| group.name.as_str()).zip(0..).collect();
        let sets =
            self.exclusions.iter().map(|names| names.iter().map(|name| index[name.as_str()]).collect());
        let is_intangible = |group: usize| self.bodies.get(group).is_some_and(|body| body.is_intangible);
        let mut exclusions = Exclusions::new((0..groups.len()).map(is_intangible));
        sets.for_each(|set| exclusions.add_set(set));
        exclusions
    }

    fn check_simulation(&self) -> Result<Periodicity, Fault> {
        require((1..=MAX_SUBSTEPS).contains(&self.substeps), "substeps", || {
            format!("is {}, must be from 1 to {MAX_SUBSTEPS}", self.substeps)
        })?;
        bounded("gravity", self.gravity)?;
        self.periodic.iter().try_fold(Periodicity::default(), |periodicity, &(axis, min, max)| {
            periodicity
                .with_axis(axis, min, max)
                .map_err(|error| Fault::new("periodic", format!("is [{min}, {max}]: {error}")))
        })
    }

    fn density(&self, material: MaterialId) -> Result<f64, Fault> {
        let found = self
            .materials
            .get(material.0)
            .ok_or_else(|| Fault::new("material", "is not one of this world's"))?;
        Ok(found.density)
    }
}
