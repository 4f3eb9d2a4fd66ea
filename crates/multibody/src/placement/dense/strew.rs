//! First places for grains: at random, but evenly.
//!
//! Pure chance would leave some parts of a large bed fuller than others, which takes long to even out.
//! So the free sites of a grid are taken along a curve that fills space, and the grains are spaced
//! along it by their volumes. Each site is anywhere in its cell, which leaves no trace of the grid.

use conestep_collision::{Collider, Periodicity, Sphere, Surfaces};
use conestep_math::glam::{I64Vec3, UVec3};
use conestep_math::{DVec3, RandomStream};
use rayon::prelude::*;

use super::Misfit;
use crate::Region;
use crate::grading::cube;
use crate::placement::{Obstacles, Room, Solid};

/// Cells for each grain. The grid is refined up to the second number if few of them are free.
const CELLS_PER_GRAIN: [f64; 2] = [3.0, 50.0];
const SPARE_CELLS: f64 = 1000.0;

struct Grid {
    corner: DVec3,
    pitch: DVec3,
    counts: UVec3,
    random: RandomStream,
}

impl Grid {
    fn new([low, high]: [DVec3; 2], cells: f64, random: RandomStream) -> Self {
        let (size, mut counts) = (high - low, DVec3::ONE);
        // The shortest side goes first, as it may have less than one cell's length.
        let mut axes = [0, 1, 2];
        axes.sort_by(|&a, &b| size[a].total_cmp(&size[b]));
        for done in 0..3 {
            let rest: f64 = axes[done..].iter().map(|&axis| size[axis]).product();
            let pitch = libm::pow(rest * counts.element_product() / cells, 1.0 / (3 - done) as f64);
            counts[axes[done]] = (size[axes[done]] / pitch).ceil();
        }
        Self { corner: low, pitch: size / counts, counts: counts.as_uvec3(), random }
    }

    fn len(&self) -> usize {
        self.counts.as_usizevec3().element_product()
    }

    fn cell(&self, index: usize) -> UVec3 {
        let [across, along, _] = self.counts.as_usizevec3().to_array();
        UVec3::from_array(
            [index % across, index / across % along, index / across / along].map(|place| place as u32),
        )
    }

    fn site(&self, index: usize) -> DVec3 {
        self.corner
            + (self.cell(index).as_dvec3() + 0.5 + 0.5 * self.random.in_cube(index as u64)) * self.pitch
    }

    /// Marks the sites that lie in a ball.
    fn cover(&self, center: DVec3, radius: f64, covered: &mut [bool]) {
        let cell = |sign: f64| ((center + sign * radius - self.corner) / self.pitch).floor().as_i64vec3();
        let counts = self.counts.as_i64vec3();
        let (low, high) = (cell(-1.0).max(I64Vec3::ZERO), cell(1.0).min(counts - 1));
        if low.cmpgt(high).any() {
            return;
        }
        for (z, y) in (low.z..=high.z).flat_map(|z| (low.y..=high.y).map(move |y| (z, y))) {
            for index in (low.x..=high.x).map(|x| ((z * counts.y + y) * counts.x + x) as usize) {
                covered[index] =
                    covered[index] || self.site(index).distance_squared(center) < radius * radius;
            }
        }
    }

    /// A cell's place on the curve: the bits of its three coordinates, interleaved.
    fn place_on_curve(&self, index: usize) -> u128 {
        let cell = self.cell(index);
        let bits = u32::BITS - self.counts.max_element().leading_zeros();
        (0..bits)
            .rev()
            .fold(0, |place, bit| place << 3 | u128::from(((cell >> bit) & 1).dot(UVec3::new(1, 2, 4))))
    }
}

/// Gives each grain of a class a place in the bed, outside the coarser grains that are there.
pub(super) fn strew(
    class: &mut [(Solid, u32)],
    coarser: &[Solid],
    bed: &Region,
    obstacles: Obstacles,
    random: RandomStream,
) -> Result<(), Misfit> {
    let (count, girth) =
        (class.len() as f64, class.iter().map(|(grain, _)| grain.girth()).fold(0.0, f64::max));
    let ([low, high], room) = (bed.bounds(), Room::new(bed, girth, obstacles));
    let cells_for =
        |per_grain: f64| (per_grain * count + SPARE_CELLS) * (high - low).element_product() / bed.volume();
    let (mut cells, most_cells) =
        (cells_for(CELLS_PER_GRAIN[0]), cells_for(CELLS_PER_GRAIN[1]).min(1e7 + 100.0 * count));
    // A grain that began deep in a thin wall, or between its two faces, might never get out.
    let mut clearance = 0.9 * girth;
    let boundary = Surfaces::new(bed.boundary(&obstacles.periodicity), Periodicity::default());
    let (grid, mut sites) = loop {
        let grid = Grid::new([low, high], cells.min(most_cells), random);
        let mut covered = vec![false; grid.len()];
        for shift in obstacles.periodicity.shifts_around(0.5 * (low + high), |_| true) {
            for grain in coarser {
                grid.cover(grain.sphere.center() + shift, grain.girth() + 0.3 * girth, &mut covered);
            }
        }
        let free = |collider: &mut Collider, index: usize| {
            let site = Some(index).filter(|&index| !covered[index]).map(|index| grid.site(index))?;
            let ball = Solid::ball(Sphere::new(site, clearance));
            let is_free =
                bed.contains(site) && !ball.crosses(&boundary, collider) && room.is_clear(&ball, collider);
            is_free.then(|| (grid.place_on_curve(index), index))
        };
        let sites: Vec<_> =
            (0..grid.len()).into_par_iter().map_init(Collider::new, free).flatten_iter().collect();
        if sites.len() as f64 >= 1.5 * count {
            break (grid, sites);
        } else if cells < most_cells {
            cells *= (2.5 * count / sites.len() as f64).min(4.0);
        } else if clearance > 0.1 * girth {
            clearance *= 0.3;
        } else {
            return Err(Misfit::Blocked);
        }
    };
    sites.par_sort_unstable();
    let (total, mut before) = (class.iter().map(|(grain, _)| cube(grain.girth())).sum::<f64>(), 0.0);
    for ((grain, _), number) in class.iter_mut().zip(0..) {
        let share = (before + random.branch(0).uniform(number) * cube(grain.girth())) / total;
        before += cube(grain.girth());
        let site = grid.site(sites[((share * sites.len() as f64) as usize).min(sites.len() - 1)].1);
        // Two grains may draw one site, and need a direction in which to part.
        let nudge = 1e-3 * grain.girth() * random.branch(1).in_cube(number);
        *grain = grain.at(obstacles.periodicity.wrap(site + nudge));
    }
    Ok(())
}
