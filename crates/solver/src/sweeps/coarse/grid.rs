//! The coarse grid: a box of cells round an island, with a hat function at each corner.
//!
//! Positions here are from the box's lowest corner, in units of the cells' nominal width.

use conestep_math::DVec3;

use crate::tuning::coarse::MOST_CELLS;

/// A number for each corner of a cell. Bits 0, 1 and 2 of the index say whether it is far along x, y and z.
pub(super) type Corners = [f64; 8];

#[derive(Clone, Debug)]
pub(super) struct Grid {
    origin: DVec3,
    /// The inverse of the nominal width, 1/m.
    scale: f64,
    /// Zero along an axis that does not repeat.
    pub(super) periods: DVec3,
    counts: [usize; 3],
    cells_per_unit: DVec3,
}

/// A point in a cell.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) cell: usize,
    /// How far across the cell it is, from 0 to 1.
    across: [f64; 3],
}

impl Grid {
    /// Covers a box with cells about `width` wide, m. Along an axis that has a period, it covers that.
    /// Gives nothing for a width that is no length.
    pub(super) fn new([low, high]: [DVec3; 2], periods: DVec3, mut width: f64) -> Option<Self> {
        if !width.is_normal() || width < 0.0 {
            return None;
        }
        let extent =
            DVec3::select(periods.cmpgt(DVec3::ZERO), periods, (high - low).max(DVec3::splat(width)));
        let counts = |width: f64| (extent / width).round().max(DVec3::ONE);
        while counts(width).element_product() > MOST_CELLS {
            width *= 1.1;
        }
        Some(Self {
            origin: low,
            scale: width.recip(),
            periods: periods / width,
            counts: counts(width).to_array().map(|count| count as usize),
            cells_per_unit: counts(width) * width / extent,
        })
    }

    /// From metres to the grid's units.
    #[inline]
    pub(super) fn local(&self, position: DVec3) -> DVec3 {
        let local = (position - self.origin) * self.scale;
        let turns = (local / self.periods).floor();
        DVec3::select(self.periods.cmpgt(DVec3::ZERO), local - turns * self.periods, local)
    }

    pub(super) fn cell_count(&self) -> usize {
        self.counts.iter().product()
    }

    pub(super) fn point_count(&self) -> usize {
        (0..3).map(|axis| self.points_along(axis)).product()
    }

    fn points_along(&self, axis: usize) -> usize {
        self.counts[axis] + usize::from(self.periods[axis] == 0.0)
    }

    /// The points at a cell's corners. Along a periodic axis of one cell, pairs of them are the same.
    pub(super) fn corners(&self, cell: usize) -> [u32; 8] {
        let [along_x, along_y, _] = self.counts;
        let lowest = [cell % along_x, cell / along_x % along_y, cell / (along_x * along_y)];
        std::array::from_fn(|corner| {
            (0..3).rev().fold(0, |point, axis| {
                let count = self.points_along(axis);
                point * count + (lowest[axis] + (corner >> axis & 1)) % count
            }) as u32
        })
    }

    #[inline(always)]
    pub(super) fn place(&self, local: DVec3) -> Place {
        let mut place = Place { cell: 0, across: [0.0; 3] };
        for axis in [2, 1, 0] {
            let along = local[axis] * self.cells_per_unit[axis];
            let index = (along as u32).min(self.counts[axis] as u32 - 1);
            place.cell = place.cell * self.counts[axis] + index as usize;
            place.across[axis] = along - f64::from(index);
        }
        place
    }

    /// The gradients of the hat functions of a place's cell, by axis.
    #[inline(always)]
    pub(super) fn slopes(&self, place: Place) -> [Corners; 3] {
        let ([x, y, z], steep) = (place.across, self.cells_per_unit);
        let (x, y, z) = ([1.0 - x, x], [1.0 - y, y], [1.0 - z, z]);
        [
            products([-steep.x, steep.x], y, z),
            products(x, [-steep.y, steep.y], z),
            products(x, y, [-steep.z, steep.z]),
        ]
    }
}

impl Place {
    /// The hat functions of its cell. They add up to 1.
    #[inline(always)]
    pub(super) fn hats(self) -> Corners {
        let [x, y, z] = self.across;
        products([1.0 - x, x], [1.0 - y, y], [1.0 - z, z])
    }
}

#[inline(always)]
fn products(x: [f64; 2], y: [f64; 2], z: [f64; 2]) -> Corners {
    let mut products = [0.0; 8];
    for (corner, product) in products.iter_mut().enumerate() {
        *product = x[corner & 1] * y[corner >> 1 & 1] * z[corner >> 2];
    }
    products
}
