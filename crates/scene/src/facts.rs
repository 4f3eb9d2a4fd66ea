//! What a loaded scene holds, for a look before a long run.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use conestep_multibody::{BodyState, DVec3, Pose, Region, Shape};

use crate::bounds::Bounds;
use crate::{Scene, UrdfFacts, mistakes, results};

/// Counts, extents and masses at time 0, and likely mistakes.
#[derive(Clone, Debug)]
pub struct Facts {
    groups: Vec<GroupFacts>,
    surfaces: Vec<SurfaceFacts>,
    assemblies: Vec<AssemblyFacts>,
    pairs: Vec<PairFacts>,
    arrivals: Vec<(String, f64)>,
    pub(crate) bounds: Bounds,
    joints: usize,
    rows: u64,
    frame_bytes: u64,
    max_overlap: f64,
    warnings: Vec<String>,
}

/// A free body, or a group of grains.
#[derive(Clone, Debug)]
pub struct GroupFacts {
    name: String,
    is_part: bool,
    present: u64,
    count: u64,
    mass: f64,
    total_mass: f64,
    radius: [f64; 2],
    size: [f64; 2],
    feed_time: f64,
    sieve_error: Option<f64>,
    pub(crate) empty_sites: u64,
    /// The greatest at which any of them starts, m/s.
    pub(crate) speed: f64,
    pub(crate) bounds: Bounds,
}

/// A fixed or driven body.
#[derive(Clone, Debug)]
pub struct SurfaceFacts {
    name: String,
    bounds: Bounds,
    has_plane: bool,
}

/// An entry of `[[assemblies]]`. The counts and the mass are those of one copy.
#[derive(Clone, Debug)]
pub struct AssemblyFacts {
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) copies: usize,
    pub(crate) bodies: usize,
    pub(crate) joints: usize,
    pub(crate) mass: f64,
    pub(crate) urdf: Option<UrdfFacts>,
}

/// Two materials that can touch, and the coefficients that they end up with.
#[derive(Clone, Debug)]
pub struct PairFacts {
    pub(crate) materials: [String; 2],
    pub(crate) coefficients: Vec<(&'static str, f64)>,
}

impl PairFacts {
    /// Their names.
    pub fn materials(&self) -> &[String; 2] {
        &self.materials
    }

    /// As [`Meeting::coefficients`](conestep_multibody::Meeting::coefficients).
    pub fn coefficients(&self) -> &[(&'static str, f64)] {
        &self.coefficients
    }
}

impl Facts {
    pub(crate) fn of(scene: &Scene) -> Self {
        let (groups, surfaces) = (groups(scene), surfaces(scene));
        let parts =
            groups.iter().map(|group| group.bounds).chain(surfaces.iter().map(|surface| surface.bounds));
        let rows = scene.plan.schedule.rows();
        let sizes: BTreeMap<&str, u64> =
            scene.world.group_names().zip(results::frame_bytes_per_body(scene)).collect();
        let bytes = groups.iter().map(|group| group.count.saturating_mul(sizes[group.name.as_str()]));
        let bytes = bytes.fold(0, u64::saturating_add);
        let late = scene.plan.bodies.iter().filter(|body| body.arrival > 0.0);
        let mut facts = Self {
            assemblies: scene.plan.assemblies.clone(),
            pairs: scene.plan.pairs.clone(),
            arrivals: late.map(|body| (body.name.clone(), body.arrival)).collect(),
            bounds: parts.fold(Bounds::EMPTY, Bounds::union),
            groups,
            surfaces,
            joints: scene.world.joints().count(),
            rows,
            frame_bytes: rows.saturating_mul(bytes),
            max_overlap: scene.world.max_overlap(),
            warnings: scene.remarks.clone(),
        };
        facts.warnings.extend(mistakes::in_whole_scene(&facts, &scene.world));
        facts
    }

    /// The free bodies, then the groups of grains.
    pub fn groups(&self) -> &[GroupFacts] {
        &self.groups
    }

    /// The fixed and driven bodies that are there at time 0.
    pub fn surfaces(&self) -> &[SurfaceFacts] {
        &self.surfaces
    }

    /// How many joints and springs there are, with those of the assemblies.
    pub fn joints(&self) -> usize {
        self.joints
    }

    /// The assemblies. Their parts are among the groups and the surfaces too.
    pub fn assemblies(&self) -> &[AssemblyFacts] {
        &self.assemblies
    }

    /// The pairs of materials that can touch.
    pub fn pairs(&self) -> &[PairFacts] {
        &self.pairs
    }

    /// Each body that arrives after time 0, with the time at which it does, s.
    pub fn arrivals(&self) -> impl Iterator<Item = (&str, f64)> {
        self.arrivals.iter().map(|(name, time)| (name.as_str(), *time))
    }

    /// The least and the greatest corner of a box around everything but planes, m.
    pub fn extent(&self) -> Option<[DVec3; 2]> {
        self.bounds.extent()
    }

    /// How many rows a whole run writes to each time series.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The disk space that the grains' frames take if all grains are present throughout; 0 without frames.
    pub fn frame_bytes(&self) -> u64 {
        self.frame_bytes
    }

    /// The deepest overlap, as a share of the smaller body's diameter.
    pub fn max_overlap(&self) -> f64 {
        self.max_overlap
    }

    /// What is allowed, but probably not meant.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl GroupFacts {
    /// The name of the body or the group.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is a body of an assembly.
    pub fn is_part(&self) -> bool {
        self.is_part
    }

    /// How many are there at time 0.
    pub fn present(&self) -> u64 {
        self.present
    }

    /// How many there are in all, with those still to come.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The mass of those present, kg.
    pub fn mass(&self) -> f64 {
        self.mass
    }

    /// The mass of them all, with those still to come, kg.
    pub fn total_mass(&self) -> f64 {
        self.total_mass
    }

    /// How long their feed takes if it is never blocked, s; 0 without one.
    pub fn feed_time(&self) -> f64 {
        self.feed_time
    }

    /// The most by which they miss their sieve curve or log-normal law, as a share of their mass.
    pub fn sieve_error(&self) -> Option<f64> {
        self.sieve_error
    }

    /// The least and the greatest diameter of a ball of equal volume, m.
    pub fn size(&self) -> [f64; 2] {
        self.size
    }

    /// The least and the greatest radius about the centre of mass, m.
    pub fn radius(&self) -> [f64; 2] {
        self.radius
    }

    /// The least and the greatest corner of a box around them and their region, m.
    pub fn extent(&self) -> Option<[DVec3; 2]> {
        self.bounds.extent()
    }
}

impl SurfaceFacts {
    /// The body's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The least and the greatest corner of a box around it, m. `None` if a plane makes it endless.
    pub fn extent(&self) -> Option<[DVec3; 2]> {
        self.bounds.extent().filter(|_| !self.has_plane)
    }
}

impl AssemblyFacts {
    /// Its name, without the number of a copy.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its `type`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// How many times it is placed.
    pub fn copies(&self) -> usize {
        self.copies
    }

    /// How many bodies it has.
    pub fn bodies(&self) -> usize {
        self.bodies
    }

    /// How many joints and springs it has.
    pub fn joints(&self) -> usize {
        self.joints
    }

    /// The mass of its free bodies, kg.
    pub fn mass(&self) -> f64 {
        self.mass
    }

    /// What its file holds, if it comes from URDF.
    pub fn urdf(&self) -> Option<&UrdfFacts> {
        self.urdf.as_ref()
    }
}

fn groups(scene: &Scene) -> Vec<GroupFacts> {
    let world = &scene.world;
    let speeds: BTreeMap<&str, f64> =
        scene.plan.grains.iter().map(|grains| (&*grains.name, grains.speed)).collect();
    let planned = |(group, name): (usize, &str)| {
        let supply = world.supply(group);
        let region = supply.and_then(|supply| supply.region()).map(Region::bounds);
        GroupFacts {
            name: name.to_owned(),
            is_part: scene.plan.bodies.get(group).is_some_and(|body| body.is_part),
            present: 0,
            count: supply.map_or(0, |supply| supply.count()),
            mass: 0.0,
            total_mass: supply.map_or(0.0, |supply| supply.mass()),
            radius: supply.map_or([0.0; 2], |supply| supply.radii()),
            size: supply.map_or([0.0; 2], |supply| supply.sizes()),
            feed_time: supply.map_or(0.0, |supply| supply.feed_time()),
            sieve_error: supply.and_then(|supply| supply.sieve_error()),
            empty_sites: supply.map_or(0, |supply| supply.empty_sites()),
            speed: speeds.get(name).copied().unwrap_or(0.0),
            bounds: region.map_or(Bounds::EMPTY, |[min, max]| Bounds::new(min, max)),
        }
    };
    let mut groups: Vec<GroupFacts> = world.group_names().enumerate().map(planned).collect();
    let late = scene.plan.bodies.iter().filter(|body| body.arrival > 0.0 && world.state(body.id).is_none());
    let late = late.filter_map(|body| Some((body.first_state?, false)));
    for (state, is_present) in world.states().map(|state| (state, true)).chain(late) {
        let (group, supply) = (&mut groups[state.group()], world.supply(state.group()));
        if supply.is_none() {
            (group.count, group.total_mass) = (1, state.mass());
            (group.radius, group.size) = ([state.radius(); 2], [(6.0 / PI * state.volume()).cbrt(); 2]);
        }
        if is_present {
            group.present += 1;
            group.mass += state.mass();
        }
        group.speed = group.speed.max(state.velocity().length());
        // A turned grain's box is loose, and would seem to reach out of the region that holds it.
        if !group.bounds.contains(state.center_of_mass())
            || supply.is_none_or(|supply| supply.region().is_none())
        {
            group.bounds = group.bounds.union(bounds_of(&state, world.shape(state.group())));
        }
    }
    groups.retain(|group| group.count > 0);
    groups
}

fn bounds_of(state: &BodyState, shape: Option<&Shape>) -> Bounds {
    let ball = Bounds::around(state.center_of_mass(), DVec3::splat(state.radius()));
    shape.map_or(ball, |shape| {
        let turned =
            Bounds::of_shape(shape, Pose::new(DVec3::ZERO, state.rotation())).extent().unwrap_or_default();
        let [min, max] = turned.map(|corner| state.position() + state.scale() * corner);
        Bounds::new(min, max)
    })
}

fn surfaces(scene: &Scene) -> Vec<SurfaceFacts> {
    let mut by_body = BTreeMap::new();
    for (id, shape, pose) in scene.world.surfaces() {
        let (bounds, has_plane) = by_body.entry(id).or_insert((Bounds::EMPTY, false));
        *bounds = bounds.union(Bounds::of_shape(shape, pose));
        *has_plane |= shape.bounds().is_none();
    }
    let surfaces = scene.plan.bodies.iter().filter_map(|body| {
        by_body.get(&body.id).map(|&(bounds, has_plane)| SurfaceFacts {
            name: body.name.clone(),
            bounds,
            has_plane,
        })
    });
    surfaces.collect()
}
