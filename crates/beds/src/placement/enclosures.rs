//! Which closed surfaces are vessels for a region's grains, and which are solid.
//!
//! A wall's mesh or revolved profile has no inside to the collider, and the way that it is wound says nothing: a drum
//! and a stirrer come out of CAD alike. So each closed shell is judged by the share of the region that it holds where
//! its body starts. Grains go inside every vessel, and outside every other closed shell. The cavity of a free body is
//! judged likewise.

use std::collections::BTreeMap;

use conestep_collision::{Shell, Surfaces};
use conestep_math::{DVec3, Pose};

use super::{Solid, Surroundings};
use crate::Region;
use crate::interior::turned_bounds;

/// The shares are measured with so many points.
const SAMPLES: usize = 4096;
/// A shell that holds over this share of a region is a vessel, and one that holds under the second is solid.
const SURELY_VESSEL: f64 = 0.9;
const SURELY_SOLID: f64 = 0.1;

/// The named bodies, each where it starts, however late.
#[derive(Clone, Copy)]
pub struct Scenery<'a> {
    /// With the walls that are tangible.
    pub around: &'a dyn Surroundings,
    /// The free ones that have a mesh, each with its group.
    pub meshes: &'a [(usize, Solid<'a>)],
    /// A shell is closed if no hole has over this area, m²: the section of the smallest grain.
    pub tightness: f64,
}

/// A wall's body, its part, and the number of a shell of that.
type ShellId = (u32, u32, u64);

#[derive(Clone, Debug, Default)]
pub struct Enclosures {
    tightness: f64,
    vessels: Vec<ShellId>,
    /// The free bodies whose cavities are vessels.
    free_vessels: Vec<usize>,
    /// The choices that could have gone the other way, in words.
    pub doubts: Vec<String>,
}

impl Enclosures {
    pub fn new(region: &Region, scenery: Scenery) -> Self {
        let (Scenery { around, meshes, tightness }, walls) = (scenery, scenery.around.walls());
        let mut enclosures = Self { tightness, doubts: Vec::from_iter(region.doubt()), ..Self::default() };
        if meshes.is_empty() && walls.list().iter().all(|surface| surface.shape().is_convex()) {
            return enclosures;
        }
        let points: Vec<DVec3> =
            region.samples().filter(|&point| region.contains(point)).take(SAMPLES).collect();
        let share = |count: usize| count as f64 / points.len() as f64;

        // By surface and number: how many points each shell holds, and the box round it.
        let mut held: BTreeMap<(usize, u64), (usize, [DVec3; 2])> = BTreeMap::new();
        for &point in &points {
            walls.visit_shells_around(point, |surface, number, shell, pose| {
                if shell.opening() <= tightness {
                    held.entry((surface, number)).or_insert_with(|| (0, placed(shell.bounds(), pose))).0 += 1;
                }
            });
        }
        let mut held = Vec::from_iter(held.into_iter().filter(|it| share(it.1.0) >= SURELY_SOLID));
        held.sort_by_key(|&((surface, _), (count, _))| (surface, std::cmp::Reverse(count)));
        for shells in held.chunk_by(|a, b| a.0.0 == b.0.0) {
            let surface = shells[0].0.0;
            let ([body, part], is_in_container) =
                (around.owner(surface), has_container(region, walls, surface));
            let mut is_vessel = true;
            for &((_, number), (count, bounds)) in shells {
                let stands_within = is_in_container || sides_within(bounds, region.bounds(), 1.0) >= 5;
                let is_cavity = count < shells[0].1.0;
                is_vessel &=
                    share(count) > SURELY_VESSEL || (share(count) > 0.5 && (is_cavity || !stands_within));
                enclosures.vessels.extend(is_vessel.then_some((body, part, number)));
                if !is_in_container || is_cavity || share(count) > 0.5 {
                    enclosures.doubt(around.name(body as usize), share(count), is_vessel);
                }
            }
        }

        for (group, body) in meshes.iter().filter(|body| body.1.reaches(region.bounds())) {
            let count = points.iter().filter(|&&point| body.encloses(point) && !body.contains(point)).count();
            enclosures.free_vessels.extend((share(count) > 0.5).then_some(*group));
            enclosures.doubt(around.name(*group), share(count), share(count) > 0.5);
        }
        enclosures.doubts.dedup_by(|a, b| a.split('`').nth(1) == b.split('`').nth(1));
        enclosures
    }

    fn doubt(&mut self, name: &str, share: f64, is_vessel: bool) {
        let (kind, side) = if is_vessel { ("a vessel", "inside") } else { ("a solid", "outside") };
        self.doubts.extend((SURELY_SOLID..=SURELY_VESSEL).contains(&share).then(|| {
            format!(
                "a closed surface of `{name}` holds {:.0}% of their region, and is taken for {kind}, so all go {side} \
                 it; keep the region to the side that is meant",
                100.0 * share
            )
        }));
    }

    pub(super) fn is_vessel(&self, free_body: usize) -> bool {
        self.free_vessels.contains(&free_body)
    }

    /// Whether a point is inside all vessels among these walls, and outside their other closed shells.
    pub(super) fn allow(
        &self,
        point: DVec3,
        around: &dyn Surroundings,
        is_tangible: impl Fn(usize) -> bool,
    ) -> bool {
        let (mut vessels, mut is_in_solid) = (0, false);
        around.walls().visit_shells_around(point, |surface, number, shell: &Shell, _| {
            let [body, part] = around.owner(surface);
            if self.vessels.contains(&(body, part, number)) {
                vessels += 1;
            } else {
                is_in_solid |= shell.opening() <= self.tightness && is_tangible(body as usize);
            }
        });
        let is_present = |vessel: &&ShellId| around.has_wall(vessel.0 as usize);
        !is_in_solid && vessels >= self.vessels.iter().filter(is_present).count()
    }
}

fn placed(bounds: [DVec3; 2], pose: Pose) -> [DVec3; 2] {
    turned_bounds(bounds, pose.rotation()).map(|corner| corner + pose.position())
}

/// On how many of its six sides one box is within another. With a `sign` of 1 it must be clear of that one's side, and
/// with -1 it may be flush.
fn sides_within([low, high]: [DVec3; 2], outer: [DVec3; 2], sign: f64) -> u32 {
    /// Sides within this share of the size are flush.
    const FLUSH: f64 = 0.01;
    let slack = sign * FLUSH * (high - low);
    (low - slack).cmpgt(outer[0]).bitmask().count_ones()
        + (high + slack).cmplt(outer[1]).bitmask().count_ones()
}

/// Whether some other hollow wall fits round the region, so that the grains are meant for that one.
fn has_container(region: &Region, walls: &Surfaces, except: usize) -> bool {
    let [low, high] = region.bounds();
    let fits = |bounds: [DVec3; 2]| {
        let is_snug = (bounds[1] - bounds[0]).cmple(2.0 * (high - low));
        is_snug.bitmask().count_ones() >= 2 && sides_within([low, high], bounds, -1.0) >= 5
    };
    let others = walls.list().iter().enumerate().filter(|it| it.0 != except && !it.1.shape().is_convex());
    others.filter_map(|(_, wall)| Some(placed(wall.shape().bounds()?, wall.pose()))).any(fits)
}
