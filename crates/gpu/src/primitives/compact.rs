//! From flags to a list.

use super::{Scan, Tiling, WORKGROUP, tiles};
use crate::device::{Bindings, Buffer, Commands};

const FILE: &str = "primitives/compact";

/// Counts each tile's flags, scans the counts, and has each tile list its own.
#[derive(Debug)]
pub(crate) struct Compact {
    tile_sums: Buffer,
    scan: Scan,
}

impl Default for Compact {
    fn default() -> Self {
        Self { tile_sums: Buffer::new("tile_sums"), scan: Scan::default() }
    }
}

impl Compact {
    /// Writes the indices of the flags that are not zero to `chosen`, rising, and their number to `total[0]`.
    pub(crate) fn indices(
        &mut self,
        commands: &mut Commands,
        flags: &Buffer,
        count: u32,
        chosen: &Buffer,
        total: &Buffer,
    ) {
        let tiling = Tiling { count, tiles: tiles(count) };
        commands.reserve::<u32>(&mut self.tile_sums, tiling.tiles as usize + 1);
        let bindings: &[&dyn Bindings] =
            &[&("flags", flags), &("chosen", chosen), &("total", total), &self.tile_sums];
        if tiling.tiles > 1 {
            commands.run((FILE, "count_flags"), tiling.tiles * WORKGROUP, &tiling, bindings);
            self.scan.exclusive(commands, &self.tile_sums, tiling.tiles);
        }
        commands.run((FILE, "list_flags"), tiling.tiles * WORKGROUP, &tiling, bindings);
    }
}
