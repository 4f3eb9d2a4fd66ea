//! Refuses bodies that lie so thick that their pairs would fill the memory, before any pair is listed.
//!
//! A few hundred bodies are each compared with a sample of the rest, so the cost does not grow with the bed.

use conestep_collision::Sphere;
use conestep_math::check::Fault;
use conestep_math::{DVec3, RandomStream};

use super::Obstacles;

/// About so many bodies are probes, and each is compared with about so many others.
const PROBES: u64 = 256;
const SAMPLES: u64 = 32_768;
/// The most others that a body's centre may lie in, on average. It then overlaps eight times as many. Diameters that
/// are taken for radii give about 5, and a length in the wrong unit at least 600.
const DEEPEST: f64 = 32.0;
/// What a pair takes in the neighbour list, while that is made.
const BYTES_PER_PAIR: f64 = 12.0;

/// Collective. `travels` is how far each of this rank's bodies is moved in the first step, m, and `memory` is that of all
/// ranks, bytes. A fault comes with the group that has most to do with it.
pub fn check_crowding(obstacles: Obstacles, travels: &[f64], memory: f64) -> Result<(), (usize, Fault)> {
    let (team, around, (spheres, groups, _)) = (obstacles.team(), obstacles.around, obstacles.bodies);
    let size = |group: u32, radius: f64| {
        around
            .template(group as usize)
            .map_or(2.0 * radius, |template| template.size * radius / template.radius)
    };
    let (first, total) = team.count_before(spheres.len() as u64);
    // Each with its number, group and centre, the radius of its ball of equal volume, and how far it reaches.
    let pick = |count: u64, seed: u64| -> Vec<(u64, u32, DVec3, f64, f64)> {
        let is_picked = |slot: &usize| {
            RandomStream::new(seed).uniform(first + *slot as u64) * (total as f64) < count as f64
        };
        let describe = |slot: usize| {
            let (sphere, group): (Sphere, u32) = (spheres[slot], groups[slot]);
            let (center, girth) =
                (obstacles.periodicity.wrap(sphere.center()), 0.5 * size(group, sphere.radius()));
            (first + slot as u64, group, center, girth, sphere.radius() + travels[slot])
        };
        (0..spheres.len()).filter(is_picked).map(describe).collect()
    };
    let (probes, samples) = (team.gather(pick(PROBES, 1)).concat(), pick(SAMPLES, 2));
    // The smaller of two bodies decides, so that no one boulder or bullet among the samples counts for thousands.
    let neighbours = |&(number, group, center, girth, reach): &(u64, u32, DVec3, f64, f64)| {
        let mut counts = [0u64; 2];
        for other in samples.iter().filter(|other| other.0 != number) {
            let square = obstacles.periodicity.offset(center, other.2).length_squared();
            if square < (2.0 * reach.min(other.4)).powi(2) {
                counts[0] +=
                    u64::from(square < girth.min(other.3).powi(2) && around.collides([group, other.1]));
                counts[1] += 1;
            }
        }
        counts
    };
    let add = |a: [u64; 2], b: [u64; 2]| [a[0] + b[0], a[1] + b[1]];
    let counts: Vec<[u64; 2]> = probes.iter().map(neighbours).collect();
    let counts = team.reduce(counts, |a, b| a.into_iter().zip(b).map(|(a, b)| add(a, b)).collect());
    let scale = (total as f64 / SAMPLES as f64).max(1.0) / probes.len().max(1) as f64;
    let [depth, near] = counts.iter().copied().fold([0; 2], add).map(|count| count as f64 * scale);
    let worst = |kind: usize| probes.iter().zip(&counts).max_by_key(|it| it.1[kind]).map(|it| *it.0);
    let bytes = 0.5 * near * total as f64 * BYTES_PER_PAIR;
    let (probe, cause) = if depth > DEEPEST {
        (worst(0), format!("lies within about {depth:.0} others, where up to {DEEPEST} can be pushed apart"))
    } else if bytes > memory {
        let [needed, available] = [bytes, memory].map(|bytes| bytes / 1e9);
        let cause = format!(
            "can reach about {near:.0} others in a step, and those pairs need about {needed:.2} GB of memory, where \
             {available:.2} GB are available"
        );
        (worst(1), cause)
    } else {
        return Ok(());
    };
    let Some((_, group, _, girth, _)) = probe else { return Ok(()) };
    let fault = if (group as usize) < around.named_bodies() {
        Fault::new("position", format!("each body {cause}; give each a place of its own"))
    } else {
        let advice = "the file's sizes or velocities are probably not in the unit of its positions. Give all in one unit, \
                      and name that in `length_unit` or in the headings, as in `x (mm)`";
        Fault::new("file", format!("each grain, with a radius such as {girth} m, {cause}; {advice}"))
    };
    Err((group as usize, fault))
}
