// Replaces each value by the sum of those before it.
//!include primitives/tile

struct Tiling {
    count: u32,
    tiles: u32,
}

var<immediate> tiling: Tiling;
var<storage, read_write> values: array<u32>;
// First each tile's sum. Then, once they have been scanned in their turn, the sum of all before each tile.
var<storage, read_write> tile_sums: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn sum_tiles(thread: Thread) {
    let tile = group_of(thread);
    var sum = 0u;
    for (var i = tile * TILE + thread.lane; i < min((tile + 1u) * TILE, tiling.count); i += WORKGROUP) {
        sum += values[i];
    }
    sum += sum_before(thread.lane, sum);
    if thread.lane == WORKGROUP - 1u && tile < tiling.tiles {
        tile_sums[tile] = sum;
    }
}

@compute @workgroup_size(WORKGROUP)
fn scan_tiles(thread: Thread) {
    let tile = group_of(thread);
    let run = run_of(thread, tiling.count);
    var sum = 0u;
    for (var i = run.x; i < run.y; i++) {
        sum += values[i];
    }
    sum = sum_before(thread.lane, sum);
    if tile > 0u && tile < tiling.tiles {
        sum += tile_sums[tile];
    }
    for (var i = run.x; i < run.y; i++) {
        let value = values[i];
        values[i] = sum;
        sum += value;
    }
    if thread.lane == WORKGROUP - 1u && tile == tiling.tiles - 1u {
        values[tiling.count] = sum;
    }
}
