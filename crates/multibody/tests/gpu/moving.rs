//! To the GPU and back, and what happens when the device fails.

use conestep_multibody::{GpuError, Precision, StepError};

use super::*;

fn falling_pile(settings: SolverSettings) -> Setup {
    let mut setup = Setup::with(WorldBuilder::new(0.002).with_solver(settings), |material| material);
    setup.pile(100, 1.0);
    setup
}

#[test]
fn what_the_gpu_cannot_do_stays_on_the_cpu_with_a_notice() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let plain = SolverSettings::default;
    let methods = [Method::Pgs, Method::Newton, Method::Apgd].map(|it| (plain().with_method(it), it.name()));
    for (settings, word) in methods.into_iter().chain([(plain().with_precision(Precision::Double), "double")])
    {
        let [mut asked, mut unasked] = [(); 2].map(|()| falling_pile(settings.clone()).on_cpu());
        asked.use_gpu(&gpu).unwrap();
        assert!(matches!(&asked.take_warnings()[..], [Warning::OnCpu { cause, .. }] if cause.contains(word)));
        run(&mut asked, 5);
        run(&mut unasked, 5);
        assert!(asked.gpu().is_none() && asked.state_hash() == unasked.state_hash());
    }
}

#[test]
fn a_world_returns_to_the_cpu_to_keep_its_problem() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut world = falling_pile(SolverSettings::default()).on(&gpu);
    run(&mut world, 20);
    let (states, snapshot): (Vec<BodyState>, _) = (world.states().collect(), world.snapshot());
    world.keep_problem(true);
    assert!(world.gpu().is_none() && matches!(&world.take_warnings()[..], [Warning::OnCpu { .. }]));
    assert!(world.states().eq(states.iter().copied()));
    run(&mut world, 1);
    assert!(world.problem().is_some_and(|problem| problem.contacts().count() > 0));
    assert_eq!(snapshot.states().unwrap(), states);
}

#[test]
fn too_little_memory_is_an_error_that_leaves_the_state_to_be_read() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut world = falling_pile(SolverSettings::default()).on_cpu();
    let hash = world.state_hash();
    assert!(matches!(world.use_gpu(&gpu.clone().with_largest_buffer(2000)), Err(GpuError::OutOfMemory(_))));
    assert!(world.gpu().is_none() && world.state_hash() == hash);

    world.use_gpu(&gpu.with_largest_buffer(16_000)).unwrap();
    let error = (0..200).find_map(|_| world.step().err());
    assert!(matches!(error, Some(StepError::Gpu(GpuError::OutOfMemory(_)))), "{error:?}");
    assert_eq!((world.states().len(), world.check_gpu()), (100, Ok(())));
}

#[test]
fn a_lost_device_ends_the_step_and_spoils_no_read_unnoticed() {
    let Some(shared) = Gpu::for_tests() else { return };
    let gpu = Gpu::open(shared.adapter()).unwrap();
    let mut setup = Setup::new(0.002);
    setup.pile(20, 1.0);
    setup.floor();
    let ball = setup.ball("ball", 0.01, DVec3::new(1.0, 0.0, 0.01), DVec3::ZERO);
    let mut world = setup.on(&gpu);
    run(&mut world, 1);
    let known: Vec<_> = world.states().map(|it| (it.id(), it.mass())).collect();
    let probe = conestep_multibody::Probe::new(&world, Region::aligned_box(-DVec3::ONE, DVec3::ONE)).unwrap();
    gpu.close();
    assert!(matches!(world.step(), Err(StepError::Gpu(GpuError::Lost(_)))));
    assert!(world.kinetic_energy().is_nan() && world.max_overlap().is_nan());
    assert!(matches!(world.check_gpu(), Err(GpuError::Lost(_))));
    let lost: Vec<BodyState> = world.states().collect();
    assert!(lost.iter().map(|it| (it.id(), it.mass())).eq(known) && world.body_count() == lost.len());
    for state in lost.iter().copied().chain([state(&world, ball)]) {
        assert!(state.position().is_nan() && state.velocity().is_nan(), "{state:?}");
    }
    assert!(world.snapshot().states().is_err() && world.state_hash() != world.state_hash());
    assert!(probe.measure(&world).packing().is_nan());
    assert!(world.set_states(lost).unwrap_err().to_string().contains("closed"));
    // The step before the loss is whole.
    assert_near(world.take_contact_wrench(ball).unwrap().force().z, state(&world, ball).mass() * G, 1e-3);
}

#[test]
fn a_body_that_leaves_the_range_is_named() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup = Setup::new(0.01);
    setup.ball("slow", 0.001, DVec3::ZERO, DVec3::ZERO);
    let fast = setup.ball("fast", 0.001, X, 1e12 * X);
    let error = setup.on(&gpu).step().unwrap_err();
    assert!(
        matches!(error, StepError::Gpu(GpuError::OutOfRange { id, .. }) if id == fast.to_u64()),
        "{error}"
    );
}
