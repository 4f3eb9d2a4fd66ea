// Lists the indices of the flags that are set.
//!include primitives/scan

var<storage, read_write> flags: array<u32>;
var<storage, read_write> chosen: array<u32>;
var<storage, read_write> total: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn count_flags(thread: Thread) {
    let tile = group_of(thread);
    var found = 0u;
    for (var i = tile * TILE + thread.lane; i < min((tile + 1u) * TILE, tiling.count); i += WORKGROUP) {
        found += u32(flags[i] != 0u);
    }
    found += sum_before(thread.lane, found);
    if thread.lane == WORKGROUP - 1u && tile < tiling.tiles {
        tile_sums[tile] = found;
    }
}

@compute @workgroup_size(WORKGROUP)
fn list_flags(thread: Thread) {
    let tile = group_of(thread);
    let run = run_of(thread, tiling.count);
    var bits = 0u;
    for (var i = run.x; i < run.y; i++) {
        bits |= u32(flags[i] != 0u) << (i - run.x);
    }
    var place = sum_before(thread.lane, countOneBits(bits));
    if tile > 0u && tile < tiling.tiles {
        place += tile_sums[tile];
    }
    for (; bits != 0u; bits &= bits - 1u) {
        chosen[place] = run.x + firstTrailingBit(bits);
        place++;
    }
    if thread.lane == WORKGROUP - 1u && tile == tiling.tiles - 1u {
        total[0] = place;
    }
}
