//! Faces that twist, and friction that depends on the direction.

use conestep_multibody::{Grain, Grains, Load, Method, SolverSettings};

use super::*;

/// Each with its mean distance from the axis, m, and the square of its radius of gyration, m².
fn faces() -> [(Shape, f64, f64); 2] {
    [
        (Shape::cylinder(0.05, 0.02).unwrap(), 0.1 / 3.0, 0.00125),
        (cuboid(0.1, 0.1, 0.02), 0.03826, 0.01 / 6.0),
    ]
}

#[test]
fn a_face_spins_down_as_under_an_even_pressure() {
    for (shape, lever, gyration) in faces() {
        let mut setup = Setup::new(0.001, -G * Z, 0.3, |it| it);
        setup.floor();
        let body = setup.add(shape, 0.01 * Z, |it| it.with_angular_velocity(30.0 * Z));
        for end in setup.end_of(body, 0.2) {
            assert_near(30.0 - end.angular_velocity().z, 0.2 * 0.3 * G * lever / gyration, 0.01);
        }
    }
}

#[test]
fn a_face_holds_a_torque_as_under_an_even_pressure() {
    for ((shape, lever, _), (share, holds)) in
        faces().into_iter().flat_map(|it| [(it.clone(), (0.95, true)), (it, (1.05, false))])
    {
        let mut setup = Setup::new(0.001, -G * Z, 0.3, |it| it);
        setup.floor();
        let body = setup.add(shape, 0.01 * Z, |it| it.with_mass(1.0));
        let torque = share * 0.3 * G * lever * Z;
        setup.builder.add_load(Load::new(body).with_torque(torque.to_array().map(Signal::from))).unwrap();
        setup
            .end_of(body, 0.1)
            .iter()
            .for_each(|end| assert_eq!(end.angular_velocity().z < 1e-3, holds, "{end:?}"));
    }
}

/// Its faces hold twists that are locked in, and that must not keep it swaying.
#[test]
fn a_thin_wall_of_bricks_comes_to_rest() {
    let mut setup = Setup::new(0.005, -G * Z, 0.4, |it| it);
    setup.floor();
    let places = (0..20).flat_map(|course| (0..40 - course).map(move |brick| [brick, course].map(f64::from)));
    let bricks: Vec<_> = places
        .map(|[brick, course]| DVec3::new(0.202 * (brick + 0.5 * course), 0.0, 0.03 + 0.06 * course))
        .map(|place| (setup.add(cuboid(0.2, 0.1, 0.06), place, |it| it), place))
        .collect();
    let mut world = setup.builder.build().unwrap();
    run(&mut world, 2.0);
    bricks.into_iter().for_each(|(brick, place)| assert_at(state(&world, brick).position(), place, 5e-4));
}

#[test]
fn a_table_twists_on_its_legs() {
    let mut setup = Setup::new(0.001, -G * Z, 0.3, |it| it);
    let floor = setup.floor();
    let legs = |body: Body| {
        let feet = [X, Y, -X, -Y].map(|way| Pose::new(0.05 * way - 0.01 * Z, DQuat::IDENTITY));
        feet.into_iter().fold(body, |body, foot| body.with_part(ball(0.005), foot))
    };
    setup.add(cuboid(0.12, 0.12, 0.012), 0.015 * Z, |it| {
        legs(it).with_mass(1.0).with_angular_velocity(30.0 * Z)
    });
    setup.after(0.1, |world| {
        assert_near(world.take_contact_wrench(floor).unwrap().torque().z, 0.3 * G * 0.05, 0.005)
    });
}

/// A slab that is pulled along the floor by a share of its weight. Friction is 0.5 along y and 0.1 along x, by the
/// floor's anisotropy or by the slab's.
fn slab(pull: DVec3, is_of_floor: bool) -> (Setup, BodyId) {
    let mut setup = Setup::new(0.001, G * (pull - Z), if is_of_floor { 0.1 } else { 0.5 }, |it| it);
    let turned = Pose::new(O, DQuat::from_rotation_z(0.5 * PI));
    setup.add(Shape::plane(), O, |it| {
        if is_of_floor { it.with_anisotropy(X, 5.0) } else { it }.fixed().with_pose(turned)
    });
    let slab = setup.add(cuboid(0.2, 0.2, 0.002), 0.001 * Z, |it| {
        if is_of_floor { it } else { it.with_anisotropy(3.0 * X, 0.2) }
    });
    (setup, slab)
}

/// The slab's acceleration. Its friction is the point of the ellipse that is nearest to the pull.
fn acceleration(pull: DVec3) -> DVec3 {
    let points = (0..100_000)
        .map(|part| 0.5e-5 * PI * f64::from(part))
        .map(|it| 0.1 * it.cos() * X + 0.5 * it.sin() * Y);
    G * (pull - points.min_by(|a, b| a.distance(pull).total_cmp(&b.distance(pull))).unwrap())
}

#[test]
fn an_anisotropic_slab_holds_within_the_ellipse_and_slides_along_its_normal() {
    for is_of_floor in [true, false] {
        for pull in [0.095 * X, 0.48 * Y, 0.06 * X + 0.38 * Y] {
            let (setup, slab) = slab(pull, is_of_floor);
            setup.end_of(slab, 0.05).iter().for_each(|end| assert_at(end.velocity(), O, 1e-5));
        }
        for pull in [0.2 * X, 0.6 * Y, 0.2 * X + 0.4 * Y] {
            let (setup, slab) = slab(pull, is_of_floor);
            setup
                .end_of(slab, 0.1)
                .iter()
                .for_each(|end| assert_at(end.velocity(), 0.1 * acceleration(pull), 1e-3));
        }
    }
}

#[test]
fn every_method_knows_the_ellipse() {
    let pull = 0.2 * X + 0.4 * Y;
    for method in [Method::Sweeps, Method::Pgs, Method::Pgj, Method::Apgd, Method::Newton] {
        let (setup, slab) = slab(pull, true);
        let mut world =
            setup.builder.with_solver(SolverSettings::default().with_method(method)).build().unwrap();
        (0..100).for_each(|_| _ = world.step().unwrap());
        assert_at(state(&world, slab).velocity(), 0.1 * acceleration(pull), 2e-3);
    }
}

/// So many are swept on SIMD lanes. They slide as one.
#[test]
fn a_bed_slides_on_an_anisotropic_floor_as_a_slab_does() {
    let pull = 0.2 * X + 0.4 * Y;
    let mut setup = Setup::new(0.001, G * (pull - Z), 0.5, |it| it);
    setup.add(Shape::plane(), O, |it| it.fixed().with_anisotropy(X, 0.2));
    let cell =
        |it: u32| Grain::new(DVec3::new(f64::from(it % 10) * 0.02, f64::from(it / 10) * 0.02, 0.005), 0.015);
    let tiles = Grains::listed("tiles", setup.material, (0..100).map(cell).collect())
        .with_shape(cuboid(0.02, 0.02, 0.01));
    setup.builder.add_grains(tiles).unwrap();
    setup.after(0.05, |world| {
        world.states().for_each(|end| assert_at(end.velocity(), 0.05 * acceleration(pull), 3e-3))
    });
}
