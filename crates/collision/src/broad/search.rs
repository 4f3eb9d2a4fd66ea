//! Finds each sphere's neighbours in the grid.
//!
//! A sphere looks only at those that come after it in the grid's order. So each pair is found once,
//! and large spheres look for small ones, which costs no more than the volume that they fill.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, i32x4, u32x8};

use super::grid::{Grid, LANES, Level};
use crate::Sphere;

/// For each set of lanes, their numbers, packed to the front.
static SET_LANES: [[u32; LANES]; 1 << LANES] = {
    let mut table = [[0; LANES]; 1 << LANES];
    let mut set = 0;
    while set < table.len() {
        let (mut rest, mut count) = (set, 0);
        while rest != 0 {
            table[set][count] = rest.trailing_zeros();
            (rest, count) = (rest & (rest - 1), count + 1);
        }
        set += 1;
    }
    table
};

/// The pairs found so far. The arrays are longer than `count`, so that whole vectors can be stored.
#[derive(Debug, Default)]
pub(super) struct Hits {
    /// The looking sphere's label, and the other's place in the grid's order.
    pub(super) owners: Vec<u16>,
    pub(super) others: Vec<u32>,
    pub(super) count: usize,
}

impl Hits {
    #[cold]
    fn grow(&mut self, room: usize) {
        /// Enough for a chunk of a dense bed.
        const LEAST: usize = 4096;
        self.owners.resize(LEAST.max(2 * (self.count + room)), 0);
        self.others.resize(self.owners.len(), 0);
    }
}

/// Adds the spheres that may touch sphere `index`, which is given with its reach added to its radius.
#[inline(always)]
pub(super) fn find_later<S: Simd>(
    simd: S,
    grid: &Grid,
    index: usize,
    sphere: Sphere,
    label: u16,
    hits: &mut Hits,
) {
    let columns = grid.columns.each_ref().map(Vec::as_slice);
    for (rank, level) in grid.levels[grid.sphere_levels[index] as usize..].iter().enumerate() {
        let place = level.place(sphere.center);
        let size = (sphere.radius * level.density) as f32 * (1.0 + 8.0 * f32::EPSILON) + level.padding;
        let probe = Probe { columns, level, place, size, after: grid.ranks[index] + 1, label };
        let ([mut first_layer, first_row, first_cell, _], [end_layer, end_row, end_cell, _]) =
            probe.cells(simd);
        let [layers, rows, cells] = level.axes.map(|axis| axis.cells as usize);
        if rank == 0 && !level.axes[0].wraps {
            first_layer = (place[0] as usize).min(layers - 1);
        }
        let wrapped = |cell: usize, count: usize| if cell >= count { cell - count } else { cell };
        for layer in first_layer..end_layer {
            for row in first_row..end_row {
                let start = level.first_cell + (wrapped(layer, layers) * rows + wrapped(row, rows)) * cells;
                let starts = &grid.cell_starts[start..=start + cells];
                probe.test(simd, starts[first_cell], starts[end_cell.min(cells)], hits);
                if end_cell > cells {
                    probe.test(simd, starts[0], starts[end_cell - cells], hits);
                }
            }
        }
    }
}

/// One sphere, in the units of one level.
struct Probe<'a> {
    columns: [&'a [f32]; 4],
    level: &'a Level,
    place: [f32; 3],
    size: f32,
    after: u32,
    label: u16,
}

impl Probe<'_> {
    /// The first cell within reach along each axis, and the one after the last. Along an axis that
    /// wraps, that may be up to a whole turn beyond the grid.
    #[inline(always)]
    fn cells<S: Simd>(&self, simd: S) -> ([usize; 4], [usize; 4]) {
        let [a, b, c] = &self.level.axes;
        let cells = f32x4::load_array(simd, [a.cells as f32, b.cells as f32, c.cells as f32, 1.0]);
        let place = f32x4::load_array(simd, [self.place[0], self.place[1], self.place[2], 0.0]);
        // The level's largest sphere has a radius of half a nominal cell.
        let reach = f32x4::splat(simd, self.size + 0.5)
            / f32x4::load_array(simd, [a.stretch, b.stretch, c.stretch, 1.0]);
        let (low, high) = ((place - reach).floor(), (place + reach).floor() + 1.0);
        let (mut first, mut end) = (low.max(0.0).min(cells), high.max(0.0).min(cells));
        if self.level.wraps {
            let wraps =
                i32x4::load_array(simd, [a.wraps.into(), b.wraps.into(), c.wraps.into(), 0]).simd_eq(1);
            let (zero, whole) = (f32x4::splat(simd, 0.0), (high - low).simd_ge(cells));
            let turn = low.simd_lt(0.0).select(cells, zero);
            first = wraps.select(whole.select(zero, low + turn), first);
            end = wraps.select(whole.select(cells, high + turn), end);
        }
        let (first, end): (i32x4<S>, i32x4<S>) = (first.to_int(), end.to_int());
        (first.to_array().map(|cell| cell as usize), end.to_array().map(|cell| cell as usize))
    }

    /// Tests a stretch of the sorted spheres.
    #[inline(always)]
    fn test<S: Simd>(&self, simd: S, start: u32, end: u32, hits: &mut Hits) {
        let (mut start, end) = (start.max(self.after).min(end) as usize, end as usize);
        if hits.others.len() < hits.count + (end - start) + LANES {
            hits.grow(end - start + LANES);
        }
        // Most stretches fit one vector. An empty one is tested too: that is cheaper than guessing wrongly.
        loop {
            let mut square = f32x8::splat(simd, 0.0);
            for (i, axis) in self.level.axes.iter().enumerate() {
                let mut apart =
                    f32x8::from_slice(simd, &self.columns[i][start..start + LANES]) - self.place[i];
                if self.level.wraps && axis.wraps {
                    apart = apart.abs().min(-apart.abs() + axis.cells as f32) * axis.stretch;
                }
                square += apart * apart;
            }
            let reach = f32x8::from_slice(simd, &self.columns[3][start..start + LANES]) + self.size;
            let set = square.simd_le(reach * reach).to_bitmask() as u8
                & ((1u32 << (end - start).min(LANES)) - 1) as u8;
            let free = hits.count..hits.count + LANES;
            (u32x8::load_array(simd, SET_LANES[usize::from(set)]) + start as u32)
                .store_slice(&mut hits.others[free.clone()]);
            hits.owners[free].copy_from_slice(&[self.label; LANES]);
            hits.count += set.count_ones() as usize;
            start += LANES;
            if start >= end {
                return;
            }
        }
    }
}
