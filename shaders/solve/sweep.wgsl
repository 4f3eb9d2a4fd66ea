// One colour of one pass over the large islands: the `count` manifolds from `first` on, each with a thread.
//!include solve/balls
//!include solve/points
//!include solve/shared

// Bodies without manifolds keep the motion that they have by themselves.
@compute @workgroup_size(WORKGROUP)
fn reset(thread: Thread) {
    let slot = index_of(thread);
    if slot < stage.bodies {
        motions[slot] = unconstrained(slot);
        earlier_motions[slot] = unconstrained(slot);
    }
}

// Sweeps are recorded in batches, and those after the last one that is needed do nothing.
fn has_work(thread: Thread) -> bool {
    return index_of(thread) < stage.count && control.is_done == 0u;
}

fn pass_with(is_warm_start: bool, is_plain: bool) -> Pass {
    let is_any = !is_plain;
    return Pass(is_warm_start, is_any && has(JACOBI), is_any && has(USES_BRAKES), is_any && has(USES_GIVE), control.carry, control.omega, control.impact, control.alone_weight);
}

fn work_on_balls(thread: Thread, work: Pass) {
    if has_work(thread) {
        let own = solve_balls(stage.first + index_of(thread), work);
        sums[index_of(thread)] = merged(sums[index_of(thread)], own, work.is_warm_start);
    }
}

fn work_on_points(thread: Thread, work: Pass) {
    if has_work(thread) {
        let own = solve_points(stage.first + index_of(thread), work);
        sums[index_of(thread)] = merged(sums[index_of(thread)], own, work.is_warm_start);
    }
}

@compute @workgroup_size(WORKGROUP)
fn warm_balls(thread: Thread) {
    work_on_balls(thread, pass_with(true, false));
}

@compute @workgroup_size(WORKGROUP)
fn warm_points(thread: Thread) {
    work_on_points(thread, pass_with(true, false));
}

// These two are for the default method without brakes or gives, and carry no code for anything else.
@compute @workgroup_size(WORKGROUP)
fn plain_balls(thread: Thread) {
    work_on_balls(thread, pass_with(false, true));
}

@compute @workgroup_size(WORKGROUP)
fn plain_points(thread: Thread) {
    work_on_points(thread, pass_with(false, true));
}

@compute @workgroup_size(WORKGROUP)
fn any_balls(thread: Thread) {
    work_on_balls(thread, pass_with(false, false));
}

@compute @workgroup_size(WORKGROUP)
fn any_points(thread: Thread) {
    work_on_points(thread, pass_with(false, false));
}
