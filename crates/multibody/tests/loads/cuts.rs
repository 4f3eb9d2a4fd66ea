//! Steps that are cut, interrupted or chosen.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use conestep_multibody::{Grain, Interrupt, SolverSettings, StepError, Trouble};

use super::*;

/// A blade that turns about z and strikes a ball, without gravity. The ball is large, so that no overlap is deep enough to
/// shorten a step.
fn rotor(step: f64, spin: f64) -> Setup {
    let mut setup = Setup::new(WorldBuilder::new(step).with_gravity(DVec3::ZERO), |material| material);
    setup.add("rotor", cuboid(0.3, 0.002, 0.05), DVec3::ZERO, driven(DVec3::ZERO, spin * Z));
    setup.builder.add_grains(Grains::listed("ball", setup.stuff, vec![Grain::new(0.1 * Y, 0.03)])).unwrap();
    setup
}

#[test]
fn a_step_that_is_too_long_for_a_rotor_is_the_short_steps_that_it_is_cut_into() {
    let [short, long] = [1, 8].map(|parts| {
        rotor(0.001 * f64::from(parts), 200.0).everywhere(|mut world| {
            assert!(run(&mut world, 16 / parts).iter().all(|report| report.parts() == parts));
            assert_eq!(world.time(), 0.016);
            world.states().next().unwrap()
        })
    });
    for (short, long) in short.iter().zip(long) {
        assert!(short.velocity().length() > 15.0);
        assert!(short.position().distance(long.position()) < 1e-4, "{short:?} {long:?}");
    }
}

#[test]
fn a_rotor_that_no_cut_can_follow_is_refused() {
    let mut world = rotor(0.01, 3000.0).build();
    let error = world.step().unwrap_err();
    assert!(
        matches!(error, StepError::Unsound { trouble: Trouble::TooFast, .. }) && world.steps() == 0,
        "{error}"
    );
}

#[test]
fn an_interrupt_undoes_a_step_that_would_not_end() {
    let endless = SolverSettings::default().with_tolerance(0.0).with_max_iterations(1_000_000_000);
    let mut setup = Setup::new(WorldBuilder::new(0.002).with_solver(endless), |material| material);
    setup.bed(DVec3::splat(0.06), Body::fixed);
    setup.everywhere(|mut world| {
        let (flag, hash) = (Arc::new(AtomicBool::new(false)), world.state_hash());
        world.set_interrupt(Interrupt::new(Arc::clone(&flag)));
        flag.store(true, Ordering::Relaxed);
        assert!(matches!(world.step(), Err(StepError::Interrupted { .. })));
        assert_eq!((world.steps(), world.state_hash()), (0, hash));
    });
}

#[test]
fn the_limit_on_sweeps_bounds_a_step_under_any_load() {
    let few = SolverSettings::default().with_max_iterations(30);
    let mut setup = Setup::new(WorldBuilder::new(0.002).with_solver(few), |material| material);
    setup.bed(DVec3::splat(0.07), Body::fixed);
    setup.add("lid", cuboid(0.0698, 0.0698, 0.02), 0.08 * Z, |lid| lid.with_mass(1000.0));
    let mut world = setup.build();
    world.step().unwrap();
    let reports: Vec<_> = (0..30).map(|_| world.step().unwrap()).collect();
    assert!(reports.iter().all(|report| report.iterations() <= 2 * 19 * 30 * report.parts()));
    assert!(reports.iter().any(|report| !report.converged()));
}

#[test]
fn a_step_that_is_left_out_follows_the_grains_and_the_drives() {
    let chosen = |finish: &dyn Fn(Body) -> Body| {
        let mut setup = Setup::new(WorldBuilder::default(), |material| material);
        setup.bed(DVec3::splat(0.06), finish);
        setup.build().step_size()
    };
    // A tenth of √(d/g) is 3.2 ms.
    assert_eq!(chosen(&Body::fixed), 0.002);
    assert_eq!(chosen(&|bin| driven(8.0 * X, DVec3::ZERO)(bin)), 0.0005);
    let shake = || [0.0.into(), 0.0.into(), Signal::sine(0.01, 100.0, 0.0, 0.0)];
    assert_eq!(chosen(&|bin| bin.driven(shake(), [0.0; 3].map(Signal::from))), 0.0002);
    assert_eq!(WorldBuilder::default().build().unwrap_err().key(), "step");
}
