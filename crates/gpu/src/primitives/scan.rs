//! Prefix sums.

use super::{Tiling, WORKGROUP, tiles};
use crate::device::{Bindings, Buffer, Commands};

const FILE: &str = "primitives/scan";

/// Sums each tile, scans those sums, and then scans each tile from its own start.
#[derive(Debug)]
pub(crate) struct Scan {
    /// Each has one sum for every tile of the one before. Four levels cover any count.
    levels: [Buffer; 4],
}

impl Default for Scan {
    fn default() -> Self {
        Self { levels: ["tile_sums"; 4].map(Buffer::new) }
    }
}

impl Scan {
    /// Replaces each of `count` numbers by the sum of those before it, and writes their total after the last.
    /// Sums wrap at 2³².
    pub(crate) fn exclusive(&mut self, commands: &mut Commands, values: &Buffer, count: u32) {
        scan(commands, values, count, &mut self.levels);
    }
}

fn scan(commands: &mut Commands, values: &Buffer, count: u32, levels: &mut [Buffer]) {
    let [sums, higher @ ..] = levels else { return };
    let tiling = Tiling { count, tiles: tiles(count) };
    commands.reserve::<u32>(sums, tiling.tiles as usize + 1);
    let bindings: &[&dyn Bindings] = &[&("values", values), sums];
    if tiling.tiles > 1 {
        commands.run((FILE, "sum_tiles"), tiling.tiles * WORKGROUP, &tiling, bindings);
        scan(commands, sums, tiling.tiles, higher);
    }
    commands.run((FILE, "scan_tiles"), tiling.tiles * WORKGROUP, &tiling, bindings);
}
