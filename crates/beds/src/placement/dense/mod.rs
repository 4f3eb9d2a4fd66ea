//! Packs grains at random, as densely as they would lie in a settled bed.
//!
//! The grains are strewn evenly, overlapping, and then push each other apart as if they were soft and
//! without friction, until no overlap is left. That succeeds at any packing short of the one at which
//! they jam. Coarse grains are strewn first, and finer ones between them. Shaped grains begin as
//! balls, and then grow into their shapes.
//!
//! On several ranks each has a slab of the bed, and grains push across the faces between them.

mod heap;
mod springs;
mod strew;

use conestep_cluster::Team;
use conestep_collision::Sphere;
use conestep_math::{DQuat, DVec3};

use super::{Obstacles, Request, Room, Solid, Spot, largest_radius};
use crate::Region;
use crate::grading::shuffle;
use heap::{Heap, Look};

/// The grains aim for a gap, the skin, so that their overlaps end after a finite time. A thick one is
/// quick, and a thin one can be met close to jamming. These are its first and last share of a girth.
const SKIN: [f64; 2] = [0.03, 0.002];
/// Rounds that spread each class of sizes out, before the next is strewn or shapes begin to grow.
const SPREADING_ROUNDS: u32 = 5;
const MOST_ROUNDS: u32 = 400;
/// The grains are jammed if so many rounds take less than a fifth off the energy of their overlaps.
const PATIENCE: u32 = 20;

/// Why grains could not be packed.
#[derive(Clone, Copy, Debug)]
pub enum Misfit {
    /// They need this many times the free space of the region.
    TooMany(f64),
    /// They would lie just this deep, m, which is less than the largest of them.
    TooFew(f64),
    /// No grain finds a place clear of walls and bodies.
    Blocked,
    /// They jammed. They might not, at this share of the packing.
    Jammed(f64),
}

/// A grain on its way to another rank: its centre, radius, rotation and group.
type SentGrain = (DVec3, f64, DQuat, u32);

fn sent(grain: Solid, group: u32) -> SentGrain {
    (grain.sphere.center(), grain.sphere.radius(), grain.rotation, group)
}

fn received((center, radius, rotation, group): SentGrain, requests: &[Request]) -> (Solid<'_>, u32) {
    (Solid::new(Sphere::new(center, radius), rotation, requests[group as usize].template.as_ref()), group)
}

/// Packs groups that share a region, mixed. With a `packing` they take its lower part, or else all of it.
pub fn pack(
    requests: &[Request],
    region: &Region,
    packing: Option<f64>,
    obstacles: Obstacles,
) -> Result<Vec<Vec<Spot>>, Misfit> {
    let bed = bed(requests, region, packing, obstacles)?;
    let (random, team) = (requests[0].random.branch(6), obstacles.team());
    let mut waiting: Vec<(Solid, u32)> = Vec::new();
    for (request, group) in requests.iter().zip(0..) {
        let numbers = team.share_of(request.count());
        waiting.extend(request.radii(numbers.clone()).into_iter().zip(numbers).map(|(radius, number)| {
            let (sphere, rotation) = (Sphere::new(DVec3::ZERO, radius), request.rotation_of(number));
            (Solid::new(sphere, rotation, request.template.as_ref()), group)
        }));
    }
    shuffle(&mut waiting, random);
    let mut heap = Heap::new(&bed, obstacles, requests);
    loop {
        let coarsest =
            team.reduce(waiting.iter().map(|(grain, _)| grain.girth()).fold(0.0, f64::max), f64::max);
        if coarsest == 0.0 {
            break;
        }
        let class: Vec<_> = waiting.extract_if(.., |(grain, _)| grain.girth() > 0.5 * coarsest).collect();
        waiting.shrink_to_fit();
        let (_, left) = team.count_before(waiting.len() as u64);
        let class = strew::strew((class, requests), heap.grains(), &bed, obstacles, random.branch(left))?;
        heap.add(class);
        if left > 0 || team.any(heap.is_shaped()) {
            (0..SPREADING_ROUNDS).try_for_each(|_| heap.round(Look::Balls, SKIN[0]).map(drop))?;
        }
    }
    part(&mut heap, &team)?;
    Ok(heap.into_groups())
}

/// Grows the grains to their full size, and works until none overlaps.
fn part(heap: &mut Heap, team: &Team) -> Result<(), Misfit> {
    let own = heap.grains().iter().map(|grain| grain.girth() / grain.sphere.radius()).fold(1.0, f64::min);
    let mut growth = team.reduce(own, f64::min);
    while growth < 1.0 {
        heap.round(Look::Shapes(growth), SKIN[0])?;
        growth *= 1.04;
    }
    let (mut skin, mut mark, mut last_energy) = (SKIN[0], (0, f64::INFINITY), f64::INFINITY);
    for round in 0.. {
        let Some(overlaps) = heap.round(Look::Shapes(1.0), skin)? else { break };
        heap.set_pace(overlaps.energy < std::mem::replace(&mut last_energy, overlaps.energy));
        if overlaps.energy < 0.8 * mark.1 {
            mark = (round, overlaps.energy);
        }
        if round > mark.0 + PATIENCE || round == MOST_ROUNDS {
            // The cube would undo the overlaps. But soft grains find denser orders than hard ones can.
            let shrink = 1.0 - overlaps.typical();
            return Err(Misfit::Jammed(0.975 * libm::pow(shrink, 5.0)));
        }
        skin = (0.85 * skin).max(SKIN[1]);
    }
    Ok(())
}

/// The lower part of the region, in which the grains come to their packing.
fn bed(
    requests: &[Request],
    region: &Region,
    packing: Option<f64>,
    obstacles: Obstacles,
) -> Result<Region, Misfit> {
    /// Free space is measured to about this share.
    const PRECISION: f64 = 0.002;
    let (largest, solid) = (largest_radius(requests), requests.iter().map(Request::volume).sum::<f64>());
    let needed = solid / packing.unwrap_or(super::DENSEST_PACKING);
    // Grains that are to fill the region miss that by up to one of each group.
    let spare = needed
        * (PRECISION + requests.len() as f64 / requests.iter().map(Request::count).sum::<u64>() as f64);
    let (mut bed, mut passes_left) = (region.clone(), 3);
    loop {
        let (mut heights, each) = Room::new(&bed, largest, obstacles).free_points();
        let (free, place) = (heights.len() as f64 * each, (needed / each) as usize);
        if needed > free + spare {
            return Err(if free > 0.0 { Misfit::TooMany(needed / free) } else { Misfit::Blocked });
        } else if packing.is_none() || needed >= free - spare.min(10.0 * PRECISION * free) {
            return Ok(bed);
        }
        heights.sort_unstable_by(f64::total_cmp);
        if 8 * place > bed.samples().len() || passes_left == 0 {
            let depth = heights[place] - heights[0];
            let size = |request: &Request| {
                request.grading.range()[1]
                    * request.template.as_ref().map_or(2.0, |template| template.size / template.radius)
            };
            if requests.iter().any(|request| depth < size(request)) {
                return Err(Misfit::TooFew(depth));
            }
            return Ok(bed.between_heights(f64::NEG_INFINITY, heights[place]));
        }
        // A shallow bed in a tall region covers too few points, and is measured again in a closer one.
        let top = heights.get(2 * place + 100).copied().unwrap_or(f64::INFINITY);
        let slack = 0.1 * (top.min(heights[heights.len() - 1]) - heights[0]);
        (bed, passes_left) = (bed.between_heights(heights[0] - slack, top), passes_left - 1);
    }
}
