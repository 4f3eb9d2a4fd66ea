// When a solve has converged, and how much momentum its next sweep gets. The rules are those of the CPU's solver,
// whose `stopping.rs` and `momentum.rs` give the reasons for each number.
//!include step/stage

// The sums of one pass over some links are four numbers, of which the first two add up and the third is a maximum.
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
}

const MEAN_SHARE: f32 = 0.05;
const FIRST_SWEEP_PATIENCE: f32 = 60.0;
// Of single precision, as a share of the largest speed.
const ROUNDING: f32 = 3e-7;
const FULL_CAP: f32 = 0.998;

// `activity` are the warm start's sums over so many links.
fn start_control(activity: vec4f, links: u32, patience: u32, has_levers: bool) -> Control {
    var control: Control;
    control.omega = stage.omega;
    control.impact = 0.02 * activity.z;
    control.speed_scale = max(stage.speed_scale, 1e-4 * activity.w);
    control.alone_weight = 0.5 / (MEAN_SHARE * control.speed_scale);
    control.largest_speed = max(activity.w, sqrt(activity.y / f32(links)));
    control.closing_squares = activity.x;
    control.first_rms = HUGE;
    // The several points of a sliding face can shift load among them without end.
    control.patience = select(patience, min(patience, 4u), has_levers && activity.w > 1.5 * control.speed_scale);
    control.cap = select(0.8, FULL_CAP, has(RELAXED));
    control.may_lift = u32(has(UNEVEN_MASSES) && !has(RELAXED));
    control.last_squares = HUGE;
    control.best_squares = HUGE;
    control.calmest_squares = HUGE;
    return control;
}

fn next_carry(control: ptr<function, Control>, squares: f32, alignment: f32) -> f32 {
    control.since_rise = select(0u, control.since_rise + 1u, squares < control.last_squares);
    control.last_squares = squares;
    let may_wave = control.since_restart >= 60u && (control.is_lifted != 0u || has(RELAXED));
    control.calmest_squares = select(HUGE, min(control.calmest_squares, squares), may_wave);
    control.since_restart = select(control.since_restart + 1u, 0u, alignment < 0.0 || squares > 5.0 * control.calmest_squares);
    control.since_best++;
    if squares < control.best_squares {
        control.best_squares = squares;
        control.since_best = 0u;
    } else if squares > 1e4 * control.best_squares || control.since_best > select(150u, 1000u, has(RELAXED)) {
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
    control.is_lifted |= control.may_lift & u32(control.since_rise >= 30u);
    let count = f32(control.since_restart + select(4u, 0u, has(RELAXED)));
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
        control.speed_scale = max(control.speed_scale, 1e-4 * rms);
        control.first_rms = select(rms, HUGE, has(RESUMED));
    } else if f32(control.sweeps) * goal > FIRST_SWEEP_PATIENCE {
        control.first_rms = HUGE;
        control.alone_weight = 0.0;
    }
    let allowed = MEAN_SHARE * max(control.speed_scale, 0.01 * sqrt(control.closing_squares / count));
    let finest = max(1e-3 * allowed, ROUNDING * control.largest_speed / goal);
    control.residual = max(sums.z, rms / min(max(0.2 * control.first_rms, finest), allowed));
    control.loaded = sums.w;
    let judged = select(control.residual, max(control.residual, rms / finest), control.sweeps < control.patience);
    control.is_done |= u32(stage.tolerance > 0.0 && judged <= stage.tolerance);
    control.carry = 0.0;
    if !has(JACOBI) {
        control.carry = next_carry(control, sums.x, sums.y);
    }
}
