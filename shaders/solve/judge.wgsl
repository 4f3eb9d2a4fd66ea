// Adds up a pass's sums, and decides on the next sweep. `number` is 1 after the warm start.
//!include solve/shared

// Up to this many manifolds are cheap, and are solved more tightly.
const FEW_MANIFOLDS: u32 = 128u;

// Takes every `stride`th of the sums from `start` on, and leaves zeros for the next pass.
fn take_sums(start: u32, stride: u32) -> vec4f {
    var total = vec4f(0.0);
    for (var index = start; index < stage.count; index += stride) {
        total = merged(total, sums[index], stage.number == 1u);
        sums[index] = vec4f(0.0);
    }
    return total;
}

// Folds the `count` sums into the `first` first ones.
@compute @workgroup_size(WORKGROUP)
fn fold(thread: Thread) {
    if index_of(thread) < stage.first && control.is_done == 0u {
        let total = take_sums(index_of(thread), stage.first);
        sums[index_of(thread)] = total;
    }
}

var<workgroup> partial: array<vec4f, WORKGROUP>;

// One workgroup. `first` is the number of manifolds.
@compute @workgroup_size(WORKGROUP)
fn judge(thread: Thread) {
    partial[thread.lane] = take_sums(thread.lane, WORKGROUP);
    workgroupBarrier();
    if thread.lane > 0u || control.is_done != 0u {
        return;
    }
    var total = vec4f(0.0);
    for (var lane = 0u; lane < min(WORKGROUP, stage.count); lane++) {
        total = merged(total, partial[lane], stage.number == 1u);
    }
    var state = control;
    if stage.number == 1u {
        state = start_control(total, stage.first, select(0u, SMALL_ISLAND_PATIENCE, stage.first <= FEW_MANIFOLDS), has(USES_SHAPES));
    } else {
        record_sweep(&state, total);
    }
    control = state;
}
