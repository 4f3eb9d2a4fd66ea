//! First places for grains: at random, but evenly.
//!
//! Pure chance would leave some parts of a large bed fuller than others, which takes long to even out.
//! So the free sites of a grid are taken along a curve that fills space, and the grains are spaced
//! along it by their volumes. Each site is anywhere in its cell, which leaves no trace of the grid.

use conestep_cluster::{Cover, Halo, Team};
use conestep_collision::{Collider, Periodicity, Sphere, Surfaces};
use conestep_math::glam::{I64Vec3, UVec3};
use conestep_math::{DVec3, RandomStream};
use rayon::prelude::*;

use super::{Misfit, received, sent};
use crate::Region;
use crate::grading::cube;
use crate::placement::{Obstacles, Request, Room, Solid};

/// Cells for each grain. The grid is refined up to the second number if few of them are free.
const CELLS_PER_GRAIN: [f64; 2] = [3.0, 50.0];
const SPARE_CELLS: f64 = 1000.0;

struct Grid {
    corner: DVec3,
    pitch: DVec3,
    whole: UVec3,
    /// This rank's slab, in which cells are numbered: its first cell, and its size.
    first: UVec3,
    counts: UVec3,
    random: RandomStream,
}

impl Grid {
    fn new([low, high]: [DVec3; 2], cells: f64, random: RandomStream, team: &Team) -> Self {
        let (size, mut counts) = (high - low, DVec3::ONE);
        // The shortest side goes first, as it may have less than one cell's length.
        let mut axes = [0, 1, 2];
        axes.sort_by(|&a, &b| size[a].total_cmp(&size[b]));
        for done in 0..3 {
            let rest: f64 = axes[done..].iter().map(|&axis| size[axis]).product();
            let pitch = libm::pow(rest * counts.element_product() / cells, 1.0 / (3 - done) as f64);
            counts[axes[done]] = (size[axes[done]] / pitch).ceil();
        }
        let (whole, mut first) = (counts.as_uvec3(), UVec3::ZERO);
        let (slab, mut own) = (team.share_of(whole[axes[2]].into()), whole);
        (first[axes[2]], own[axes[2]]) = (slab.start as u32, (slab.end - slab.start) as u32);
        Self { corner: low, pitch: size / counts, whole, first, counts: own, random }
    }

    /// The slab's least and greatest corner, with a margin, m.
    fn bounds(&self, margin: f64) -> [DVec3; 2] {
        let [low, high] =
            [self.first, self.first + self.counts].map(|cell| self.corner + cell.as_dvec3() * self.pitch);
        [low - margin, high + margin]
    }

    fn len(&self) -> usize {
        self.counts.as_usizevec3().element_product()
    }

    fn cell(&self, index: usize) -> UVec3 {
        let [across, along, _] = self.counts.as_usizevec3().to_array();
        self.first
            + UVec3::from_array(
                [index % across, index / across % along, index / across / along].map(|place| place as u32),
            )
    }

    fn site(&self, index: usize) -> DVec3 {
        let (cell, whole) = (self.cell(index).as_u64vec3(), self.whole.as_u64vec3());
        let draw = self.random.in_cube((cell.z * whole.y + cell.y) * whole.x + cell.x);
        self.corner + (cell.as_dvec3() + 0.5 + 0.5 * draw) * self.pitch
    }

    /// Marks the sites that lie in a ball.
    fn cover(&self, center: DVec3, radius: f64, covered: &mut [bool]) {
        let cell = |sign: f64| {
            ((center + sign * radius - self.corner) / self.pitch).floor().as_i64vec3()
                - self.first.as_i64vec3()
        };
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
        let bits = u32::BITS - self.whole.max_element().leading_zeros();
        (0..bits)
            .rev()
            .fold(0, |place, bit| place << 3 | u128::from(((cell >> bit) & 1).dot(UVec3::new(1, 2, 4))))
    }
}

/// Collective. Gives each grain of a class a place in the bed, outside the coarser grains that are there. Returns those
/// that fall in this rank's slab.
pub(super) fn strew<'a>(
    (class, requests): (Vec<(Solid<'a>, u32)>, &'a [Request]),
    coarser: &[Solid],
    bed: &Region,
    obstacles: Obstacles,
    random: RandomStream,
) -> Result<Vec<(Solid<'a>, u32)>, Misfit> {
    let (team, [low, high]) = (obstacles.team(), bed.bounds());
    let (first_number, count) = team.count_before(class.len() as u64);
    let (count, girth) = (
        count as f64,
        team.reduce(class.iter().map(|(grain, _)| grain.girth()).fold(0.0, f64::max), f64::max),
    );
    let cells_for =
        |per_grain: f64| (per_grain * count + SPARE_CELLS) * (high - low).element_product() / bed.volume();
    let (mut cells, most_cells) =
        (cells_for(CELLS_PER_GRAIN[0]), cells_for(CELLS_PER_GRAIN[1]).min(1e7 + 100.0 * count));
    // A grain that began deep in a thin wall, or between its two faces, might never get out.
    let mut clearance = 0.9 * girth;
    let boundary = Surfaces::new(bed.boundary(&obstacles.periodicity), Periodicity::default());
    let (grid, mut sites) = loop {
        let grid = Grid::new([low, high], cells.min(most_cells), random, &team);
        let room = Room::near(bed, girth, obstacles, grid.bounds(girth));
        let ball = |index: usize| (coarser[index].sphere.center(), coarser[index].girth());
        let near = Cover::of_box(grid.bounds(girth), obstacles.periods());
        let borrowed = Halo::new(team.clone(), coarser.len()).borrow(near, |_, _| true, ball, ball);
        let mut covered = vec![false; grid.len()];
        for shift in obstacles.periodicity.shifts_around(0.5 * (low + high), |_| true) {
            for (center, own) in (0..coarser.len()).map(ball).chain(borrowed.iter().copied()) {
                grid.cover(center + shift, own + 0.3 * girth, &mut covered);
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
        let found = team.count_before(sites.len() as u64).1 as f64;
        if found >= 1.5 * count {
            break (grid, sites);
        } else if cells < most_cells {
            cells *= (2.5 * count / found).min(4.0);
        } else if clearance > 0.1 * girth {
            clearance *= 0.3;
        } else {
            return Err(Misfit::Blocked);
        }
    };
    sites.par_sort_unstable();
    let volume: f64 = class.iter().map(|(grain, _)| cube(grain.girth())).sum();
    let (volumes, counts): (Vec<f64>, Vec<usize>) = team.gather((volume, sites.len())).into_iter().unzip();
    let (total, mut before) = (volumes.iter().sum::<f64>(), volumes[..team.rank()].iter().sum::<f64>());
    // The curve runs through one slab after another.
    let ends: Vec<usize> =
        counts.iter().scan(0, |end, count| Some(*end + count).inspect(|&it| *end = it)).collect();
    let last = ends[ends.len() - 1] - 1;
    let addressed = class.into_iter().zip(first_number..).map(|((grain, group), number)| {
        let share = (before + random.branch(0).uniform(number) * cube(grain.girth())) / total;
        before += cube(grain.girth());
        let site = ((share * (last + 1) as f64) as usize).min(last);
        let rank = ends.partition_point(|&end| end <= site);
        // Two grains may draw one site, and need a direction in which to part.
        let nudge = 1e-3 * grain.girth() * random.branch(1).in_cube(number);
        (rank, (site + counts[rank] - ends[rank], sent(grain.at(nudge), group)))
    });
    let put = |(site, grain): (usize, _)| {
        let (grain, group) = received(grain, requests);
        (grain.at(obstacles.periodicity.wrap(grid.site(sites[site].1) + grain.sphere.center())), group)
    };
    Ok(team.route(addressed).into_iter().map(put).collect())
}
