//! Cohesion, adhesion and liquid bridges.

use conestep_multibody::Load;

use super::*;

/// The gap within which balls of 20 mm cohere, m.
const RANGE: f64 = 9e-4 * 0.02;

#[test]
fn a_spinning_pair_holds_up_to_its_force() {
    for shape in [ball(0.005), cuboid(0.01, 0.01, 0.01)] {
        // They need 0.5 N.
        for (cohesion, holds) in [(0.55, true), (0.45, false)] {
            let mut setup = Setup::new(0.001, O, 0.5, |it| it.with_cohesion(cohesion));
            let pair = [1.0, -1.0].map(|side| {
                let finish = |it: Body| {
                    it.with_mass(0.01).with_velocity(0.5 * side * Y).with_angular_velocity(100.0 * Z)
                };
                setup.add(shape.clone(), 0.005 * side * X, finish)
            });
            setup.after(0.2, |world| {
                let [a, b] = pair.map(|it| state(world, it));
                assert_eq!(a.position().distance(b.position()) < 0.0101, holds, "{shape:?} {cohesion}");
                assert_near(a.velocity().length(), 0.5, if holds { 0.02 } else { 0.2 });
            });
        }
    }
}

/// Its bonds are a thousand times stronger than they need be, and it turns by 0.1 rad in a step.
#[test]
fn a_spinning_agglomerate_keeps_its_shape_and_its_angular_momentum() {
    let spin = DVec3::new(0.0, 60.0, 80.0);
    for shape in [ball(5e-5), Shape::ellipsoid(DVec3::new(5e-5, 5e-5, 4.99999e-5)).unwrap()] {
        let mut setup = Setup::new(0.001, O, 0.5, |it| it.with_work_of_adhesion(0.05));
        let cells = (0..125).map(|it| [it % 5 - 2, it / 5 % 5 - 2, it / 25 - 2]);
        let cells = cells.filter(|it| it.iter().sum::<i32>() % 2 == 0);
        let mut add = |place: DVec3| {
            setup.add(shape.clone(), place, |it| {
                it.with_velocity(spin.cross(place)).with_angular_velocity(spin)
            });
        };
        cells.for_each(|it| add(DVec3::from(it.map(f64::from)) * 5e-5 * 2f64.sqrt()));
        let measure = |world: &World| {
            let momentum = |it: BodyState| it.position().cross(it.velocity()) + 1e-9 * it.angular_velocity();
            let spread: f64 = world.states().map(|it| it.position().length_squared()).sum();
            (world.states().map(momentum).sum::<DVec3>(), spread)
        };
        setup.after(0.0, |world| {
            let (momentum, spread) = measure(world);
            run(world, 0.05);
            assert_at(measure(world).0, momentum, 0.01 * momentum.length());
            assert_near(measure(world).1, spread, 0.015);
        });
    }
}

#[test]
fn a_ball_circles_a_fixed_one_up_to_its_force() {
    // It needs 0.5 N.
    for (cohesion, holds) in [(0.55, true), (0.45, false)] {
        let mut setup = Setup::new(0.002, O, 0.0, |it| it.with_cohesion(cohesion));
        setup.add(ball(0.01), O, Body::fixed);
        let moon = setup.ball(0.01, 0.02 * X, Y);
        setup.end_of(moon, 0.3).iter().for_each(|end| assert_eq!(end.position().length() < 0.0202, holds));
    }
}

/// A ball of 10 g at the floor gets free if its rebound has more energy than the bond's `work`, J.
fn assert_sticking_speed(work: f64, law: impl Fn(Material) -> Material) {
    let least = (2.0 * work / 0.01).sqrt();
    for step in [2e-3, 2e-4] {
        for (share, restitution) in [(0.95, 0.8), (1.05, 0.8), (0.95, 0.0), (1.05, 0.0)] {
            let mut setup = Setup::new(step, O, 0.0, |it| law(it).with_restitution(restitution));
            setup.floor();
            // Without restitution it starts from the floor.
            let (gap, speed) =
                if restitution > 0.0 { (2.37 * step * least, -least / restitution) } else { (0.0, least) };
            let ball = setup.ball(0.01, (0.01 + gap) * Z, share * speed * Z);
            for end in setup.end_of(ball, 0.03) {
                let wanted = least * (share * share - 1.0f64).max(0.0).sqrt();
                assert!(
                    (end.velocity().z - wanted).abs() < 0.03 * least,
                    "{step} {share} {restitution} {wanted}: {end:?}"
                );
            }
        }
    }
}

#[test]
fn the_speed_at_which_a_ball_sticks_does_not_depend_on_the_step() {
    assert_sticking_speed(RANGE, |it| it.with_cohesion(1.0));
}

/// Willett's fit, for a ball of 10 mm in radius on a plane, N.
fn bridge_force(tension: f64, volume: f64, gap: f64) -> f64 {
    let stretch = gap * (0.02 / volume).sqrt();
    4.0 * PI * tension * 0.01 / (1.0 + 1.05 * stretch + 2.5 * stretch * stretch)
}

#[test]
fn a_bridge_takes_the_work_of_its_force_up_to_its_rupture() {
    let work = (0..1000).map(|part| bridge_force(1.0, 1e-12, (f64::from(part) + 0.5) * 1e-7) * 1e-7).sum();
    assert_sticking_speed(work, |it| it.with_surface_tension(1.0).with_bridge_volume(1e-12));
}

#[test]
fn a_bridge_forms_on_touch_weakens_with_its_gap_and_breaks() {
    for (start, has_formed) in [(0.0, true), (1e-4, false)] {
        let mut setup =
            Setup::new(0.001, O, 0.0, |it| it.with_surface_tension(0.072).with_bridge_volume(1e-9));
        let floor = setup.floor();
        // It is so heavy that it keeps its speed.
        setup.ball(100.0, (0.01 + start) * Z, 0.01 * Z);
        setup.after(0.0, |world| {
            for (gap, wanted) in [(2e-4, 1.0), (5e-4, 1.0), (9e-4, 1.0), (11e-4, 0.0)] {
                run(world, 100.0 * gap - 0.001 - world.time());
                world.take_contact_wrench(floor);
                run(world, 0.002);
                let wanted = wanted * f64::from(has_formed) * bridge_force(0.072, 1e-9, gap);
                assert_near(world.take_contact_wrench(floor).unwrap().force().z, wanted, 0.03);
            }
        });
    }
}

#[test]
fn adhesion_goes_by_the_reduced_radius() {
    for (share, holds) in [(0.97, true), (1.03, false)] {
        let mut setup = Setup::new(0.001, O, 0.5, |it| it.with_work_of_adhesion(2.0));
        let pair = [(0.003, 1.0), (0.006, -1.0)].map(|(radius, side)| {
            let ball = setup.add(ball(radius), radius * side * X, |it| it.with_mass(1e-3));
            let pull = side * share * 1.5 * PI * 2.0 * 0.002;
            setup
                .builder
                .add_load(Load::new(ball).with_force((pull * X).to_array().map(Signal::from)))
                .unwrap();
            ball
        });
        setup.after(0.1, |world| assert_eq!(state(world, pair[0]).position().x < 0.0031, holds));
    }
}

/// The blow parts the pair at 0.42 of its own speed, and the bond holds up to 0.085 m/s.
#[test]
fn a_blow_breaks_a_bond_by_its_energy_at_any_step() {
    for step in [4e-3, 1e-4] {
        for (speed, holds) in [(0.06, true), (0.3, false)] {
            let mut setup = Setup::new(step, O, 0.0, |it| it.with_cohesion(1.0));
            let pair = [0.0, 0.02].map(|x| setup.ball(0.01, x * X, O));
            setup.material = setup.builder.add_material(Material::new("dry", 1.0, 0.0)).unwrap();
            // It comes in at 65° to the pair's axis, and knocks the far ball away from the near one.
            let way = DQuat::from_rotation_z(65f64.to_radians()) * X;
            setup.ball(1.0, 0.02 * X - (0.02 + 1.4 * speed * step) * way, speed * way);
            setup.after(0.04, |world| {
                let [a, b] = pair.map(|it| state(world, it).position());
                assert_eq!(a.distance(b) < 0.0201, holds, "{step} {speed} {a} {b}");
            });
        }
    }
}
