use super::*;

const CONTACTS: usize = 1000;

/// For a bed at rest with a speed scale of 1 m/s.
fn rule(nodes: usize, settings: &SolverSettings) -> StoppingRule {
    StoppingRule::new(settings, 1.0, Activity { contacts: CONTACTS, ..Activity::default() }, nodes)
}

fn sums(rms: f64, worst: f64) -> SweepSums {
    SweepSums { worst, squares: rms * rms * CONTACTS as f64, loaded: CONTACTS, ..SweepSums::default() }
}

/// The sweeps after which the rule stops, if each leaves the same errors, and what it then says.
fn run(mut rule: StoppingRule, sums: SweepSums) -> (u32, Status) {
    while !rule.is_done() {
        rule.record(&sums);
    }
    (rule.sweeps(), rule.report().status)
}

#[test]
fn a_small_error_must_still_fall_from_the_first_sweeps() {
    let (mut rule, first) = (rule(500, &SolverSettings::default()), 0.5 * MEAN_SHARE);
    for (share, is_done) in [(1.0, false), (1.1 * FIRST_SWEEP_SHARE, false), (0.9 * FIRST_SWEEP_SHARE, true)]
    {
        rule.record(&sums(share * first, 0.0));
        assert_eq!(rule.is_done(), is_done, "at {share} of the first error");
    }
}

#[test]
fn the_call_for_progress_lapses_and_spares_a_quiet_bed() {
    let rule = rule(500, &SolverSettings::default());
    assert_eq!(
        run(rule.clone(), sums(0.5 * MEAN_SHARE, 0.0)),
        (FIRST_SWEEP_PATIENCE as u32 + 1, Status::Converged)
    );
    assert_eq!(run(rule, sums(0.5 * QUIET_SHARE * MEAN_SHARE, 0.0)), (1, Status::Converged));
}

#[test]
fn one_contact_that_closes_too_fast_keeps_a_solve_going() {
    let rule = rule(500, &SolverSettings::default().with_max_iterations(70));
    assert_eq!(run(rule.clone(), sums(0.0, 1.01)), (70, Status::IterationLimit));
    assert_eq!(run(rule, sums(0.0, 0.99)), (1, Status::Converged));
}

#[test]
fn a_small_island_aims_tighter_until_its_patience_ends() {
    let mut rule = rule(SMALL_ISLAND, &SolverSettings::default().with_max_iterations(5000));
    assert_eq!(run(rule.clone(), sums(0.0, 0.5)), (SMALL_ISLAND_PATIENCE, Status::Converged));
    assert!(rule.allow_for_levers(2.0));
    assert_eq!(run(rule, sums(0.0, 0.5)), (HURRIED_PATIENCE, Status::Converged));
}

#[test]
fn resting_contacts_buy_busy_ones_more_sweeps_up_to_a_limit() {
    let rule = rule(500, &SolverSettings::default().with_max_iterations(50));
    let with_resting = |resting| run(rule.clone(), SweepSums { resting, ..sums(0.0, 2.0) }).0;
    assert_eq!((with_resting(CONTACTS / 2), with_resting(CONTACTS - 1)), (99, 50 * BUSY_ALLOWANCE));
}

#[test]
fn an_error_that_is_no_number_ends_the_solve_at_once() {
    assert_eq!(run(rule(500, &SolverSettings::default()), sums(f64::NAN, 0.0)), (1, Status::NonFinite));
}

#[test]
fn a_hard_impact_eases_the_worst_bound_only_so_far() {
    assert_eq!(
        [0.0, 2.0 / IMPACT_SHARE, 1e9].map(|impact| worst_bound(impact, 1.0)),
        [1.0, 2.0, IMPACT_ALLOWANCE]
    );
}
