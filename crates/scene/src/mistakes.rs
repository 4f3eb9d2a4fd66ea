//! Likely mistakes that show only when the scene is seen as a whole.
//!
//! Those that belong to one key are remarked on where that key is read.

use std::collections::BTreeSet;

use conestep_multibody::{BodyId, Shape, World};

use crate::{Facts, GroupFacts};

/// As a share of a diameter. A bed saved by an earlier run overlaps by far less.
const NOTABLE_OVERLAP: f64 = 0.01;
/// In diameters per step. Beyond this, each body has many others within reach, and impacts are coarse.
const LONG_TRAVEL: f64 = 2.0;
/// A step over √(d/g), for grains of diameter d. At this, a silo flows some 8% too slowly.
const COARSE_STEP: f64 = 0.2;
/// Fewer grains than this are no bulk, and their flow is not judged.
const BULK: u64 = 100;
/// A surface's width in diameters of the largest free body. A model in millimetres, read as metres, is wider.
const VAST_SURFACE: f64 = 5000.0;
/// As a share of the mass.
const NOTABLE_SIEVE_ERROR: f64 = 0.02;
/// As a share of the diameter of the ball of equal volume.
const NOTABLE_SHORTFALL: f64 = 0.1;
const MUCH_DISK_BYTES: u64 = 20_000_000_000;

pub(crate) fn in_whole_scene(facts: &Facts, world: &World) -> Vec<String> {
    let mut warnings = Vec::new();
    let Some(largest_radius) = facts.groups().iter().map(|group| group.radius()[1]).reduce(f64::max) else {
        return vec!["the scene has no free bodies and no grains".to_owned()];
    };
    if facts.max_overlap() > NOTABLE_OVERLAP {
        warnings.push(format!(
            "bodies overlap by up to {:.1}% of a diameter at the start, and will be pushed apart",
            100.0 * facts.max_overlap()
        ));
    }
    warnings.extend(facts.groups().iter().flat_map(in_group));
    warnings.extend(in_geometry(facts, world));
    warnings.extend(long_travel(facts, world).or_else(|| coarse_step(facts, world)));
    for surface in facts.surfaces() {
        let width = surface.extent().map_or(0.0, |[min, max]| (max - min).max_element());
        if width > VAST_SURFACE * 2.0 * largest_radius {
            warnings.push(format!(
                "`{}` is {:.0} times as wide as the largest free body; a mesh in millimetres needs scale = 0.001, \
                 and a terrain length_unit = \"mm\"",
                surface.name(),
                width / (2.0 * largest_radius)
            ));
        }
    }
    if facts.frame_bytes() > MUCH_DISK_BYTES {
        warnings.push(format!(
            "the frames may take {} GB; raise output.every, or set output.frames = []",
            facts.frame_bytes() / 1_000_000_000
        ));
    }
    warnings
}

fn in_group(group: &GroupFacts) -> impl Iterator<Item = String> {
    let name = group.name();
    let missed = group.sieve_error().filter(|&error| error > NOTABLE_SIEVE_ERROR).map(|error| {
        format!(
            "`{name}` misses its curve of sizes by {:.1}% of its mass: it has too few coarse grains",
            100.0 * error
        )
    });
    let gaps = (group.empty_sites > 0).then(|| {
        format!(
            "`{name}` leaves {} of its {} sites empty, where a body is in the way or its region ends",
            group.empty_sites,
            group.empty_sites + group.count()
        )
    });
    missed.into_iter().chain(gaps)
}

/// Where the shapes that are simulated may not be those that were meant.
fn in_geometry(facts: &Facts, world: &World) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut shortfalls = Vec::new();
    for (group, name) in world.group_names().enumerate() {
        let doubts = world.supply(group).into_iter().flat_map(|supply| supply.doubts());
        warnings.extend(doubts.map(|doubt| format!("for the grains `{name}`, {doubt}")));
        shortfalls.extend(world.shape(group).and_then(Shape::shortfall).map(|share| (name, share)));
    }
    let name_of = |body: BodyId| world.state(body).and_then(|state| world.group_name(state.group()));
    shortfalls.extend(
        world
            .surfaces()
            .filter_map(|(body, shape, _)| shape.shortfall().and_then(|it| Some((name_of(body)?, it)))),
    );
    // Bodies that share a clump are named once.
    let mut seen = BTreeSet::new();
    for (name, share) in
        shortfalls.into_iter().filter(|it| it.1 > NOTABLE_SHORTFALL && seen.insert(it.1.to_bits()))
    {
        warnings.push(format!(
            "the shape that the clump of `{name}` is fitted to stands out of its spheres by up to {:.0}% of its size; \
             raise its `count`, or for fins and spikes take fit = \"surface\"",
            100.0 * share
        ));
    }
    let finest = facts
        .groups()
        .iter()
        .map(|group| group.size()[0])
        .filter(|&size| size > 0.0)
        .fold(f64::MAX, f64::min);
    warnings.extend(world.parts_left_out(finest).into_iter().map(|(body, place)| {
        format!(
            "`{}` is longer than the periodic range, and its part near {:?} m lies outside that, where no body meets it",
            name_of(body).unwrap_or_default(),
            place.as_vec3().to_array()
        )
    }));
    warnings
}

fn long_travel(facts: &Facts, world: &World) -> Option<String> {
    let travels = facts.groups().iter().map(|group| (group.name(), diameters_per_step(group, facts, world)));
    let (name, travel) = travels.max_by(|a, b| a.1.total_cmp(&b.1))?;
    (travel > LONG_TRAVEL).then(|| {
        format!(
            "`{name}` may move {travel:.1} diameters in one step; a shorter simulation.step resolves its impacts better"
        )
    })
}

/// Grains in a dense flow change neighbours in the time that one takes to fall its own size.
fn coarse_step(facts: &Facts, world: &World) -> Option<String> {
    let middle_size = |group: &GroupFacts| (group.size()[0] * group.size()[1]).sqrt();
    let bulks = facts.groups().iter().filter(|group| group.count() >= BULK);
    let finest = bulks.min_by(|a, b| middle_size(a).total_cmp(&middle_size(b)))?;
    let falling_time = (middle_size(finest) / world.gravity().length()).sqrt();
    (world.step_size() > COARSE_STEP * falling_time).then(|| {
        format!(
            "simulation.step is long for grains as fine as `{}`, which will flow too slowly; take {:.1e} s or less",
            finest.name(),
            0.1 * falling_time
        )
    })
}

/// For the group's smallest member, after a free fall from the group's top to the bottom of the scene.
fn diameters_per_step(group: &GroupFacts, facts: &Facts, world: &World) -> f64 {
    let potential = |point| -world.gravity().dot(point);
    let top = group.bounds.corners().map(potential).fold(f64::NEG_INFINITY, f64::max);
    let bottom = facts.bounds.corners().map(potential).fold(f64::INFINITY, f64::min);
    let speed = (group.speed * group.speed + 2.0 * (top - bottom).max(0.0)).sqrt();
    speed * world.step_size() / group.size()[0]
}
