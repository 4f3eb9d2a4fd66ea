//! Grains that a machine leaves no room.

use conestep_multibody::{Checkpoint, Grain, Joint, Motor, StepError, Trouble};

use super::*;

/// A ball of 10 mm on a floor, under a press that comes down at 20 mm/s.
fn nip(law: impl FnOnce(Material) -> Material) -> (Setup, BodyId) {
    let mut setup = Setup::new(WorldBuilder::new(0.002), law);
    setup.add("floor", Shape::plane(), DVec3::ZERO, Body::fixed);
    setup
        .builder
        .add_grains(Grains::listed("pellets", setup.stuff, vec![Grain::new(0.005 * Z, 0.005)]))
        .unwrap();
    let press = setup.add("press", cuboid(0.05, 0.05, 0.02), 0.0202 * Z, driven(-0.02 * Z, DVec3::ZERO));
    (setup, press)
}

#[test]
fn a_grain_yields_at_its_strength_and_is_then_crushed() {
    let (setup, press) = nip(|material| material.with_crushing_strength(3e6));
    setup.everywhere(|mut world| {
        let (mass, mut reports) = (weight(&world) / G, run(&mut world, 20));
        assert_near(force_over(&mut world, press, 20).z, 3e6 * 0.01 * 0.01, 0.01);
        reports.extend(run(&mut world, 200));
        assert_eq!(reports.iter().map(StepReport::pinched_bodies).sum::<u64>(), 1);
        assert_near(reports.iter().map(StepReport::crushed_mass).sum(), mass, 1e-6);
        assert!(world.body_count() == 0 && reports.iter().all(|report| report.max_overlap() < 0.01));
    });
}

#[test]
fn without_a_strength_it_yields_at_a_modest_load_and_is_named() {
    let (setup, press) = nip(|material| material);
    setup.everywhere(|mut world| {
        run(&mut world, 20);
        let (force, said) = (force_over(&mut world, press, 20).z, warnings(&mut world));
        assert!(force > weight(&world) && force < 1000.0 * weight(&world), "{force}");
        assert!(["pellets", "press", "floor"].iter().all(|name| said.contains(name)), "{said}");
    });
}

#[test]
fn an_elastic_grain_without_a_strength_does_not_yield_and_that_is_said() {
    nip(|material| material.with_youngs_modulus(5e10)).0.everywhere(|mut world| {
        assert!(run(&mut world, 20).iter().all(|report| report.pinched_bodies() == 0));
        assert_eq!(warnings(&mut world).matches("crushing_strength").count(), 1);
    });
}

#[test]
fn a_soft_grain_is_crushed_before_its_centre_reaches_a_wall() {
    let (setup, press) = nip(|material| material.with_youngs_modulus(1e6));
    setup.everywhere(|mut world| {
        let mut greatest = 0.0f64;
        for _ in 0..380 {
            greatest = greatest.max(force_over(&mut world, press, 1).z);
            let face = world.state(press).unwrap().position().z - 0.01;
            assert!(world.states().all(|grain| (0.0..face).contains(&grain.position().z)));
        }
        // Hertz's force for an approach of 35% of the diameter.
        assert_near(greatest, 4.0 / 3.0 * 1e6 / 0.91 * 0.005f64.sqrt() * 0.0035f64.powf(1.5), 0.01);
        assert_eq!(world.body_count(), 0);
    });
}

#[test]
fn a_dent_outlasts_a_checkpoint() {
    let (setup, _) = nip(|material| material);
    let (mut world, mut restored, mut bytes) = (setup.build(), setup.build(), Vec::new());
    run(&mut world, 40);
    world.save(&[], &mut bytes).unwrap();
    restored.restore(&Checkpoint::from_bytes(bytes).unwrap()).unwrap();
    for world in [&mut world, &mut restored] {
        assert!(run(world, 20).iter().all(|report| report.pinched_bodies() == 0));
    }
    assert_eq!(world.state_hash(), restored.state_hash());
}

/// A ball of 10 mm under a ram with this motor, which pushes down.
fn ram(motor: Motor, law: impl FnOnce(Material) -> Material) -> (Setup, BodyId) {
    let mut setup = Setup::new(WorldBuilder::new(0.002), law);
    let floor = setup.add("floor", Shape::plane(), DVec3::ZERO, Body::fixed);
    setup
        .builder
        .add_grains(Grains::listed("pellets", setup.stuff, vec![Grain::new(0.005 * Z, 0.005)]))
        .unwrap();
    setup.add("ram", cuboid(0.05, 0.05, 0.02), 0.02 * Z, |ram| ram);
    setup
        .builder
        .add_joint(Joint::prismatic("drive", ["world", "ram"], 0.02 * Z, -Z).with_motor(motor))
        .unwrap();
    (setup, floor)
}

#[test]
fn a_load_that_statics_can_carry_dents_nothing() {
    let (setup, floor) = ram(Motor::effort(1e4), |material| material);
    setup.everywhere(|mut world| {
        assert!(run(&mut world, 30).iter().all(|report| report.pinched_bodies() == 0));
        assert_near(-force_over(&mut world, floor, 5).z, 1e4 + weight(&world), 1e-3);
    });
}

#[test]
fn a_motor_that_a_strong_grain_stalls_is_named() {
    let (setup, floor) =
        ram(Motor::speed(0.02).with_max_effort(50.0), |material| material.with_crushing_strength(1e7));
    setup.everywhere(|mut world| {
        run(&mut world, 30);
        assert_near(-force_over(&mut world, floor, 5).z, 50.0 + weight(&world), 1e-2);
        let said = warnings(&mut world);
        assert!(said.contains("\"drive\" is stalled") && said.contains("pellets"), "{said}");
    });
}

#[test]
fn a_lid_that_is_driven_onto_a_rigid_bed_fails_in_a_sound_state() {
    let mut setup = Setup::rigid(0.002);
    setup.bed(DVec3::new(0.07, 0.07, 0.06), Body::fixed);
    setup.add("lid", cuboid(0.0698, 0.0698, 0.02), 0.07 * Z, driven(-0.1 * Z, DVec3::ZERO));
    setup.everywhere(|mut world| {
        let error = (0..200).find_map(|_| world.step().err()).unwrap();
        assert!(matches!(error, StepError::Unsound { trouble: Trouble::NoRoom, .. }), "{error}");
        assert!(
            error.to_string().contains("\"lid\"") && error.to_string().contains("youngs_modulus"),
            "{error}"
        );
        assert!(world.states().all(|state| state.velocity().length() < 2.0) && world.max_overlap() < 0.02);
    });
}
