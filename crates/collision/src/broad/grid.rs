//! A grid with levels. Each sphere is binned once, by its centre, in the level that suits its size.
//!
//! A level never has many more cells than spheres. If the spheres are spread wider than that, the
//! grid wraps round and distant places share cells, so a stray grain far away costs nothing. A
//! periodic box is the same wrapping with a given period.
//!
//! Spheres are stored in the order of their cells, in single precision and in units of a cell, so a
//! row of cells is one stretch of memory that SIMD lanes test eight at a time.

use conestep_math::DVec3;
use rayon::prelude::*;

use super::order::apparent_axes;
use crate::{Periodicity, Sphere};

/// The ratio of sizes from one level to the next.
const LEVEL_RATIO: f64 = 1.6;
/// The last level takes all that is larger still: over a million times the smallest sphere.
const MAX_LEVELS: usize = 32;
const CELLS_PER_SPHERE: f64 = 6.0;
/// Keeps single precision good to a few thousandths of a cell.
const MAX_CELLS_ACROSS: f64 = 8192.0;
pub(super) const LANES: usize = 8;
const SPHERES_PER_TASK: usize = 4096;

/// One level's cells along one axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    world_axis: usize,
    start: f64,
    /// Cells per metre.
    density: f64,
    pub(super) cells: i32,
    pub(super) wraps: bool,
    /// A cell's length along this axis, in units of the level's nominal cell.
    pub(super) stretch: f32,
}

impl Axis {
    /// A point's place in cells, wrapped if the axis wraps.
    #[inline(always)]
    fn place(&self, point: &[f64; 3]) -> f32 {
        let (place, cells) = ((point[self.world_axis] - self.start) * self.density, f64::from(self.cells));
        (if self.wraps { (place - cells * (place / cells).floor()).clamp(0.0, cells) } else { place }) as f32
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    /// Layers, rows, and cells within a row.
    pub(super) axes: [Axis; 3],
    /// Nominal cells per metre. A nominal cell is as wide as the level's largest sphere.
    pub(super) density: f64,
    pub(super) first_cell: usize,
    /// Covers the rounding of places, in nominal cells.
    pub(super) padding: f32,
    pub(super) wraps: bool,
}

/// The spheres of one level, before it is laid out.
#[derive(Clone, Copy)]
struct Census {
    count: usize,
    largest: f64,
    bounds: [DVec3; 2],
}

impl Census {
    const EMPTY: Self = Self { count: 0, largest: 0.0, bounds: [DVec3::INFINITY, DVec3::NEG_INFINITY] };

    #[inline]
    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.largest = self.largest.max(other.largest);
        self.bounds = [self.bounds[0].min(other.bounds[0]), self.bounds[1].max(other.bounds[1])];
    }

    /// Lays the level out. Also says whether places that are apart in the world share cells.
    fn level(&self, order: [usize; 3], periodicity: &Periodicity, first_cell: usize) -> (Level, bool) {
        let density = 0.5 / self.largest;
        let wanted = order.map(|axis| match periodicity.range(axis) {
            Some([start, end]) => ((end - start) * density).floor().max(1.0),
            None => ((self.bounds[1][axis] - self.bounds[0][axis]) * density + 0.01).floor() + 1.0,
        });
        let mut cells = wanted.map(|cells| cells.min(MAX_CELLS_ACROSS));
        while cells.iter().product::<f64>() > CELLS_PER_SPHERE * self.count as f64 + 64.0 {
            let longest = DVec3::from_array(cells).max_position();
            cells[longest] = (0.75 * cells[longest]).floor();
        }
        let mut aliased = false;
        let axes = [0, 1, 2].map(|i| {
            let (world_axis, range) = (order[i], periodicity.range(order[i]));
            aliased |= range.is_none() && cells[i] < wanted[i];
            let own_density = range.map_or(density, |[start, end]| cells[i] / (end - start));
            Axis {
                world_axis,
                start: range.map_or(self.bounds[0][world_axis], |[start, _]| start),
                density: own_density,
                cells: cells[i] as i32,
                wraps: range.is_some() || cells[i] < wanted[i],
                stretch: (density / own_density) as f32,
            }
        });
        // Double precision rounds too, when the level is very wide.
        let rounding = |i: usize| {
            let axis = &axes[i];
            4.0 * (axis.cells as f32 * axis.stretch * f32::EPSILON + (wanted[i] * f64::EPSILON) as f32)
        };
        let (padding, wraps) = ((0..3).map(rounding).sum(), axes.iter().any(|axis| axis.wraps));
        (Level { axes, density, first_cell, padding, wraps }, aliased)
    }
}

impl Level {
    fn cell_count(&self) -> usize {
        self.axes.iter().map(|axis| axis.cells as usize).product()
    }

    #[inline(always)]
    pub(super) fn place(&self, point: DVec3) -> [f32; 3] {
        let point = point.to_array();
        [self.axes[0].place(&point), self.axes[1].place(&point), self.axes[2].place(&point)]
    }

    #[inline]
    fn cell(&self, point: DVec3) -> usize {
        let places = self.axes.iter().zip(self.place(point));
        let within = |cell, (axis, place): (&Axis, f32)| {
            cell * axis.cells as usize + (place as i32).clamp(0, axis.cells - 1) as usize
        };
        self.first_cell + places.fold(0, within)
    }
}

#[derive(Debug, Default)]
pub(super) struct Grid {
    /// Coarsest first.
    pub(super) levels: Vec<Level>,
    /// Whether a hit may be a distant sphere that merely shares the cell.
    pub(super) aliased: bool,
    /// Where each cell's spheres start in the sorted arrays.
    pub(super) cell_starts: Vec<u32>,
    /// Each sphere's level, and its place in the sorted arrays.
    pub(super) sphere_levels: Vec<u8>,
    pub(super) ranks: Vec<u32>,
    /// Sorted: each sphere's index, its place on the three axes, and its size in nominal cells.
    pub(super) indices: Vec<u32>,
    pub(super) columns: [Vec<f32>; 4],
}

impl Grid {
    /// Bins the spheres, of which there is at least one. `size` gives radius plus reach, by index.
    pub(super) fn new(
        spheres: &[Sphere],
        size: &(impl Fn(usize) -> f64 + Sync),
        periodicity: &Periodicity,
    ) -> Self {
        let mut grid = Self::default();
        grid.lay_out(spheres, size, periodicity);
        grid.fill(spheres, size);
        grid
    }

    fn fill(&mut self, spheres: &[Sphere], size: &(impl Fn(usize) -> f64 + Sync)) {
        let (count, levels) = (spheres.len(), &self.levels);
        self.ranks.resize(count, 0);
        (&mut self.ranks, spheres, &self.sphere_levels)
            .into_par_iter()
            .with_min_len(SPHERES_PER_TASK)
            .for_each(|(cell, sphere, &level)| *cell = levels[level as usize].cell(sphere.center) as u32);

        // A counting sort. Counts go two places on, so that handing out ranks leaves the starts.
        self.cell_starts.resize(levels.iter().map(Level::cell_count).sum::<usize>() + 2, 0);
        self.ranks.iter().for_each(|&cell| self.cell_starts[cell as usize + 2] += 1);
        let mut total = 0;
        for start in &mut self.cell_starts {
            total += *start;
            *start = total;
        }
        self.indices.resize(count, 0);
        for (index, rank) in (0..).zip(&mut self.ranks) {
            let next = &mut self.cell_starts[*rank as usize + 1];
            (*rank, self.indices[*next as usize]) = (*next, index);
            *next += 1;
        }

        self.columns.iter_mut().for_each(|column| column.resize(count + LANES, 0.0));
        let [layers, rows, cells, sizes] = &mut self.columns;
        (layers, rows, cells, sizes, &self.indices).into_par_iter().with_min_len(SPHERES_PER_TASK).for_each(
            |(layer, row, cell, stored_size, &index)| {
                let level = &levels[self.sphere_levels[index as usize] as usize];
                [*layer, *row, *cell] = level.place(spheres[index as usize].center);
                *stored_size = (size(index as usize) * level.density) as f32;
            },
        );
    }

    fn lay_out(
        &mut self,
        spheres: &[Sphere],
        size: &(impl Fn(usize) -> f64 + Sync),
        periodicity: &Periodicity,
    ) {
        let smallest = (0..spheres.len())
            .into_par_iter()
            .with_min_len(SPHERES_PER_TASK)
            .map(size)
            .reduce(|| f64::MAX, f64::min);
        let limits: Vec<f64> = std::iter::successors(Some(smallest), |limit| Some(limit * LEVEL_RATIO))
            .skip(1)
            .take(MAX_LEVELS - 1)
            .collect();
        self.sphere_levels.resize(spheres.len(), 0);
        let survey = |(chunk, classes): (usize, &mut [u8])| {
            let mut census = vec![Census::EMPTY; MAX_LEVELS];
            for (index, class) in (chunk * SPHERES_PER_TASK..).zip(classes) {
                let largest = size(index);
                *class = limits.iter().take_while(|&&limit| largest > limit).count() as u8;
                census[*class as usize].add(Census { count: 1, largest, bounds: [spheres[index].center; 2] });
            }
            census
        };
        let census = self.sphere_levels.par_chunks_mut(SPHERES_PER_TASK).enumerate().map(survey).reduce_with(
            |mut all, part| {
                all.iter_mut().zip(part).for_each(|(all, part)| all.add(part));
                all
            },
        );

        let (order, mut level_of_class, mut first_cell) = (apparent_axes(spheres), [0; MAX_LEVELS], 0);
        for (class, census) in
            census.unwrap_or_default().iter().enumerate().rev().filter(|class| class.1.count > 0)
        {
            let (level, aliased) = census.level(order, periodicity, first_cell);
            level_of_class[class] = self.levels.len() as u8;
            first_cell += level.cell_count();
            self.aliased |= aliased;
            self.levels.push(level);
        }
        self.sphere_levels.iter_mut().for_each(|level| *level = level_of_class[*level as usize]);
    }
}
