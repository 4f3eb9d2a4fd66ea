//! What a loaded scene holds, for a look before a long run.

use std::collections::BTreeMap;

use conestep_multibody::{DVec3, Region};

use crate::bounds::Bounds;
use crate::{Scene, mistakes, results};

/// Counts, extents and masses at time 0, and likely mistakes.
#[derive(Clone, Debug)]
pub struct Facts {
    groups: Vec<GroupFacts>,
    surfaces: Vec<SurfaceFacts>,
    pub(crate) bounds: Bounds,
    rows: u64,
    frame_bytes: u64,
    max_overlap: f64,
    warnings: Vec<String>,
}

/// A free body, or a group of grains.
#[derive(Clone, Debug)]
pub struct GroupFacts {
    name: String,
    present: u64,
    count: u64,
    mass: f64,
    radius: [f64; 2],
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
        let frames = if scene.plan.writes_frames { rows } else { 0 };
        let mut facts = Self {
            bounds: parts.fold(Bounds::EMPTY, Bounds::union),
            groups,
            surfaces,
            rows,
            frame_bytes: frames.saturating_mul(bytes),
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

    /// The fixed and driven bodies.
    pub fn surfaces(&self) -> &[SurfaceFacts] {
        &self.surfaces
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

    /// How many are there at time 0.
    pub fn present(&self) -> u64 {
        self.present
    }

    /// How many there are in all, with those still to be fed.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The mass of those present, kg.
    pub fn mass(&self) -> f64 {
        self.mass
    }

    /// The least and the greatest radius, m.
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

fn groups(scene: &Scene) -> Vec<GroupFacts> {
    let empty = |name: &str| GroupFacts {
        name: name.to_owned(),
        present: 0,
        count: 0,
        mass: 0.0,
        radius: [f64::INFINITY, 0.0],
        speed: 0.0,
        bounds: Bounds::EMPTY,
    };
    let mut groups: Vec<GroupFacts> = scene.world.group_names().map(empty).collect();
    let speeds: BTreeMap<&str, f64> =
        scene.plan.grains.iter().map(|grains| (&*grains.name, grains.speed)).collect();
    for (index, group) in groups.iter_mut().enumerate() {
        if let Some(supply) = scene.world.supply(index) {
            (group.count, group.radius, group.speed) = (supply.count(), supply.radii(), speeds[&*group.name]);
            group.bounds =
                supply.region().map(Region::bounds).map_or(Bounds::EMPTY, |[min, max]| Bounds::new(min, max));
        }
    }
    for state in scene.world.states() {
        let group = &mut groups[state.group()];
        group.present += 1;
        group.count = group.count.max(group.present);
        group.mass += state.mass();
        group.radius = [group.radius[0].min(state.radius()), group.radius[1].max(state.radius())];
        group.speed = group.speed.max(state.velocity().length());
        group.bounds = group.bounds.union(Bounds::around(state.position(), DVec3::splat(state.radius())));
    }
    groups.retain(|group| group.count > 0);
    groups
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
