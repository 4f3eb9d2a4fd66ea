// When a solve has converged, and how much momentum its next sweep gets. The rules are those of the CPU's solver,
// and the constants are those of its `tuning.rs`, which gives the reason for each.
//!include step/stage

// The sums of one pass over some manifolds are four numbers, of which the first two add up and the third is a maximum.
// - The warm start: the squares of the closing speeds and of the impulses as speeds, the hardest impact, and the
//   greatest speed of a body.
// - A sweep: the squared corrections, their product with the whole change since the sweep before, the worst ratio of
//   a correction to its bound, and the number of loaded contacts.
fn merged(a: vec4f, b: vec4f, is_warm_start: bool) -> vec4f {
    return vec4f(a.xy + b.xy, max(a.z, b.z), select(a.w + b.w, max(a.w, b.w), is_warm_start));
}

struct Control {
    is_done: u32,
    sweeps: u32,
    // On the scale of the tolerance.
    residual: f32,
    loaded: f32,
    // The share of the last change that the next sweep starts by adding. -1 takes the last sweep back.
    carry: f32,
    omega: f32,
    // A share of the hardest impact, which the worst error may be.
    impact: f32,
    // One over the correction that a contact in an island of its own may be left with, while that is asked.
    alone_weight: f32,
    speed_scale: f32,
    largest_speed: f32,
    closing_squares: f32,
    first_rms: f32,
    // For so many sweeps the test is a thousand times tighter.
    patience: u32,
    cap: f32,
    may_lift: u32,
    is_lifted: u32,
    since_restart: u32,
    since_rise: u32,
    since_best: u32,
    last_squares: f32,
    best_squares: f32,
    calmest_squares: f32,
    first_squares: f32,
    // In a large island, the rms of the speeds that the impulses of the guess would give their bodies.
    load_speed: f32,
}

// A body at rest starts a solve with the speed scale as its free speed, and only that is known here. One that has this
// many times as much moves.
const MOVING: f32 = 1.5;

// `activity` are the warm start's sums over so many manifolds.
fn start_control(activity: vec4f, manifolds: u32, patience: u32, has_levers: bool) -> Control {
    var control: Control;
    control.omega = stage.omega;
    control.impact = IMPACT_SHARE * activity.z;
    control.speed_scale = max(stage.speed_scale, FASTEST_SHARE * activity.w);
    control.alone_weight = 0.5 / (MEAN_SHARE * control.speed_scale);
    control.largest_speed = max(activity.w, sqrt(activity.y / f32(manifolds)));
    control.load_speed = select(0.0, sqrt(activity.y / f32(manifolds)), patience == 0u);
    if has(SCALED_MASSES) {
        control.impact = max(control.impact, IMPACT_SHARE * control.load_speed);
    }
    control.closing_squares = activity.x;
    control.first_rms = HUGE;
    // The several points of a sliding face can shift load among them without end.
    control.patience = select(patience, min(patience, HURRIED_PATIENCE), has_levers && activity.w > MOVING * control.speed_scale);
    control.cap = select(COULOMB_CAP, FULL_CAP, has(RELAXED));
    control.may_lift = u32(has(UNEVEN_MASSES) && !has(RELAXED));
    control.last_squares = HUGE;
    control.best_squares = HUGE;
    control.calmest_squares = HUGE;
    return control;
}

fn has_stalled(control: Control) -> bool {
    if has(RELAXED) {
        return control.since_best > RELAXED_STALL && control.best_squares < STALLED_SHARE * control.first_squares;
    }
    return control.since_best > STALL;
}

fn next_carry(control: ptr<function, Control>, squares: f32, alignment: f32) -> f32 {
    control.first_squares = select(control.first_squares, squares, control.first_squares == 0.0);
    control.since_rise = select(0u, control.since_rise + 1u, squares < control.last_squares);
    control.last_squares = squares;
    let may_wave = control.since_restart >= WAVE_START && (control.is_lifted != 0u || has(RELAXED));
    control.calmest_squares = select(HUGE, min(control.calmest_squares, squares), may_wave);
    control.since_restart = select(control.since_restart + 1u, 0u, alignment < 0.0 || squares > WAVE_GROWTH * control.calmest_squares);
    control.since_best++;
    if squares < control.best_squares {
        control.best_squares = squares;
        control.since_best = 0u;
    } else if squares > DIVERGENCE * control.best_squares || has_stalled(*control) {
        // The guard: each time it trips, the solve moves closer to plain sweeps.
        control.cap *= select(0.5, 1.0, control.is_lifted != 0u);
        control.best_squares = squares;
        control.since_best = 0u;
        control.since_restart = 0u;
    }
    if control.since_restart == 0u {
        control.is_lifted = 0u;
        control.since_rise = 0u;
        return 0.0;
    }
    control.is_lifted |= control.may_lift & u32(control.since_rise >= STEADY_FALLS);
    let count = f32(control.since_restart + select(COULOMB_HEAD_START, 0u, has(RELAXED)));
    return min(count / (count + 3.0), select(control.cap, FULL_CAP, control.is_lifted != 0u));
}

fn record_sweep(control: ptr<function, Control>, sums: vec4f) {
    let is_first = control.sweeps == 0u;
    control.sweeps++;
    control.is_done = u32(control.sweeps >= stage.max_sweeps);
    if is_beyond(sums.x, 1e37) {
        control.residual = HUGE;
        control.is_done = 1u;
        return;
    }
    // For the papers' method the second sum is what is left of their step condition.
    if has(JACOBI) && sums.y < 0.0 {
        control.omega *= 0.5;
        control.carry = -1.0;
        control.residual = select(control.residual, 1e9, is_first);
        return;
    }
    let count = max(sums.w, 1.0);
    let rms = sqrt(sums.x / count);
    let goal = select(1.0, min(stage.tolerance, 1.0), stage.tolerance > 0.0);
    if is_first {
        control.speed_scale = max(control.speed_scale, FASTEST_SHARE * rms);
        control.first_rms = select(rms, HUGE, has(RESUMED));
    } else if f32(control.sweeps) * goal > FIRST_SWEEP_PATIENCE {
        control.first_rms = HUGE;
        control.alone_weight = 0.0;
    }
    var allowed = MEAN_SHARE * max(max(control.speed_scale, LOAD_SHARE * control.load_speed), CLOSING_SHARE * sqrt(control.closing_squares / count));
    // `factor` is then the error that suits the bodies' size.
    if has(SCALED_MASSES) {
        allowed = clamp(stage.factor, SCALED_TIGHTENING * allowed, allowed);
    }
    let finest = max(QUIET_SHARE * allowed, SPEED_ROUNDING * control.largest_speed / goal);
    control.residual = max(sums.z, rms / min(max(FIRST_SWEEP_SHARE * control.first_rms, finest), allowed));
    control.loaded = sums.w;
    // The small islands' test, as far as single precision can meet it.
    let tight = max(sums.z, rms / allowed) / clamp(finest / allowed, SMALL_ISLAND_TIGHTENING, 1.0);
    let judged = select(control.residual, tight, control.sweeps < control.patience);
    control.is_done |= u32(stage.tolerance > 0.0 && judged <= stage.tolerance);
    control.carry = 0.0;
    if !has(JACOBI) {
        control.carry = next_carry(control, sums.x, sums.y);
    }
}
