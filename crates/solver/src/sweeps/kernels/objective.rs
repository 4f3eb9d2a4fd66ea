//! A large island's objective, for the convergence record.
//!
//! ½ γᵀNγ + rᵀγ is the kinetic energy that the impulses have added, less the work of the walls, plus each
//! impulse times its bias. So it needs no product with N.

use conestep_math::DVec3;
use conestep_math::lanes::Real;

use crate::sweeps::packing::tile::Tile;
use crate::sweeps::sharing::bodies::SolverBody;
use crate::sweeps::splitting::copies::SplitNode;

/// The kinetic energy of `bodies` less that of `free`, J.
pub(crate) fn energy_gained<R: Real>(
    bodies: &mut [SolverBody<R>],
    free: &[SolverBody<R>],
    split_nodes: &[SplitNode],
) -> f64 {
    for split_node in split_nodes {
        let mean = SolverBody::mean(split_node.copies.iter().map(|&copy| bodies[copy as usize]));
        split_node.copies.iter().for_each(|&copy| bodies[copy as usize] = mean);
    }
    let of_half = |(now, free): (&[R], &[R])| {
        let (after, before, inverse_mass) = (vector(now), vector(free), free[3].to_f64());
        if inverse_mass > 0.0 { 0.5 * (after - before).dot(after + before) / inverse_mass } else { 0.0 }
    };
    bodies.iter().zip(free).flat_map(|(now, free)| now.0.chunks(4).zip(free.0.chunks(4))).map(of_half).sum()
}

/// The part of a tile's biases and walls, J.
pub(crate) fn bias_work<R: Real, const W: usize>(tile: &Tile<R, W>, bodies: &[SolverBody<R>]) -> f64 {
    let mut work = 0.0;
    for (number, batch) in tile.batches.iter().enumerate() {
        for lane in 0..W {
            let at = |lanes: &[[R; W]; 3]| vector(&lanes.each_ref().map(|axis| axis[lane]));
            let [first, second] = batch.sides(lane).map(|body| bodies[body as usize]);
            let (impulse, response) =
                (at(&batch.impulse), (first.inverse_mass() + second.inverse_mass()).to_f64());
            let braking = tile
                .details
                .resistances
                .get(number)
                .map_or(0.0, |resistances| at(&resistances.impulse).dot(at(&resistances.bias)));
            if impulse != DVec3::ZERO || braking != 0.0 {
                let surface = tile.details.surface_velocities.get(number).map_or(DVec3::ZERO, at);
                let wall = if first.inverse_mass() == R::ZERO { vector(&first.0) } else { surface };
                if let Some(springs) = tile.details.springs.get(number) {
                    let ([along, across], normal) =
                        (springs.compliance.map(|it| it[lane].to_f64()), at(&batch.normal));
                    let mean = 0.5 * impulse - at(&springs.preload);
                    work += ((along - across) * impulse.dot(normal) * mean.dot(normal)
                        + across * impulse.dot(mean))
                        / response;
                }
                work +=
                    (impulse.dot(at(&batch.normal) * batch.bias[lane].to_f64() - wall) + braking) / response;
            }
        }
    }
    work
}

fn vector<R: Real>(numbers: &[R]) -> DVec3 {
    DVec3::new(numbers[0].to_f64(), numbers[1].to_f64(), numbers[2].to_f64())
}
