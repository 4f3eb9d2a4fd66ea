// Solves each small island from start to end in one thread, with its own momentum and its own, tighter test. So a lone
// body's accuracy does not depend on what else is in the scene.
//!include solve/balls
//!include solve/points
//!include manifolds/chain

// For so many sweeps the tight test applies. They are fewer than on the CPU, as a whole workgroup waits for its slowest island.
const PATIENCE: u32 = 200u;

// A thread for each of the `count` manifolds from `first` on, of which each island's first does the work.
@compute @workgroup_size(WORKGROUP)
fn solve_islands(thread: Thread) {
    if index_of(thread) >= stage.count || (chain[index_of(thread)] & LEADS) == 0u {
        return;
    }
    var control: Control;
    var work = Pass(true, false, has(USES_BRAKES), has(USES_GIVE), 0.0, 0.0, 0.0, 0.0);
    var manifolds = 0u;
    while control.is_done == 0u {
        var sums = vec4f(0.0);
        var has_levers = false;
        manifolds = 0u;
        for (var manifold = stage.first + index_of(thread); manifold != LAST; manifold = chain[manifold - stage.first] & LAST) {
            if is_pointed(manifold) {
                sums = merged(sums, solve_points(manifold, work), work.is_warm_start);
                has_levers |= axes[manifold].y > 1u;
            } else {
                sums = merged(sums, solve_balls(manifold, work), work.is_warm_start);
            }
            manifolds++;
        }
        if work.is_warm_start {
            control = start_control(sums, manifolds, select(PATIENCE, 0u, stage.number > 0u), has_levers && has(USES_SHAPES));
        } else {
            record_sweep(&control, sums);
        }
        work = Pass(false, false, work.has_brakes, work.has_gives, control.carry, 0.0, control.impact, 0.0);
    }
    atomicAdd(&counters.work, control.sweeps * manifolds);
    atomicAdd(&counters.loaded, u32(control.loaded));
    if bitcast<u32>(control.residual) > atomicLoad(&counters.residual) {
        atomicMax(&counters.residual, bitcast<u32>(control.residual));
    }
}
