//! Drag and buoyancy.

use std::f64::consts::PI;

use conestep_multibody::{Fluid, Subject};

use super::*;

const WATER: f64 = 1000.0;

/// A world with one free body of this density, in a fluid.
fn immersed(
    step: f64,
    fluid: Fluid,
    shape: Shape,
    density: f64,
    finish: impl FnOnce(Body) -> Body,
) -> (Setup, BodyId) {
    let mut setup = Setup::with(WorldBuilder::new(step).with_fluid(fluid), 0.5);
    let mass = density * shape.mass_properties().unwrap().volume();
    let id = setup.add("it", shape, |body| finish(body.with_mass(mass)));
    (setup, id)
}

fn tilted(angle: f64, height: f64) -> Pose {
    Pose::new(DVec3::Z * height, DQuat::from_rotation_x(angle))
}

#[test]
fn a_grain_settles_at_stokes_speed_with_the_flow_at_any_step() {
    let (radius, viscosity) = (5e-5, 1e-3);
    // The grain's relaxation time is 1.4 ms.
    for step in [1e-4, 1e-3, 1e-1] {
        let fluid = Fluid::new(WATER).with_viscosity(viscosity).with_velocity(DVec3::X * 0.01);
        let (setup, id) = immersed(step, fluid, Shape::sphere(radius).unwrap(), 2500.0, |body| body);
        let velocity = state(&setup.run(400.0 * step), id).velocity();
        assert_near(velocity.z, -2.0 * 1500.0 * G * radius * radius / (9.0 * viscosity), 1e-6);
        assert_near(velocity.x, 0.01, 1e-6);
    }
}

#[test]
fn a_stone_nears_its_terminal_speed_as_a_hyperbolic_tangent() {
    let fluid = Fluid::new(WATER).with_drag_coefficient(0.44);
    let (setup, id) = immersed(1e-4, fluid, Shape::sphere(0.01).unwrap(), 2500.0, |body| body);
    let terminal = (8.0 * 0.01 * 1.5 * G / (3.0 * 0.44)).sqrt();
    let mut world = setup.builder.build().unwrap();
    for time in [0.05, 0.2, 1.0] {
        run_until(&mut world, time);
        assert_near(-state(&world, id).velocity().z, terminal * (0.6 * G * time / terminal).tanh(), 1e-3);
    }
}

#[test]
fn viscosity_stops_a_spin_at_stokes_rate_whatever_the_inertia() {
    let (fluid, ball) = (Fluid::new(WATER).with_viscosity(0.01), Shape::sphere(0.01).unwrap());
    let spun = |moment: f64, step: f64| {
        let finish = |body: Body| body.with_angular_velocity(DVec3::Y).with_inertia(DVec3::splat(moment));
        let (setup, id) = immersed(step, fluid.clone(), ball.clone(), WATER, finish);
        state(&setup.run(0.5), id).angular_velocity().y
    };
    assert_near(spun(1e-7, 2e-4), (-8.0 * PI * 0.01 * 1e-6 / 1e-7 * 0.5).exp(), 1e-3);
    assert!((0.0..1e-9).contains(&spun(1e-11, 0.05)));
}

#[test]
fn a_body_on_the_bottom_weighs_less_by_its_buoyancy_alone() {
    let thick = Fluid::new(WATER).with_viscosity(1e3).with_level(0.025);
    let cube = Shape::cuboid(DVec3::splat(0.1)).unwrap();
    let (mut setup, _) = immersed(1e-3, thick, cube, 2500.0, |body| body.with_pose(tilted(0.0, 0.05)));
    let floor = setup.floor();
    let load = setup.run(0.1).take_contact_wrench(floor).unwrap().force();
    assert_near(-load.z, (2.5 - 0.25) * G, 1e-4);
}

#[test]
fn a_raft_bobs_and_rocks_at_its_natural_periods_and_keeps_its_energy() {
    let (size, draft) = (DVec3::new(1.0, 0.5, 0.1), 0.05);
    let metacentric_height = size.y * size.y / (12.0 * draft) - 0.5 * (size.z - draft);
    let rocking = (G * metacentric_height * 12.0 / (size.y * size.y + size.z * size.z)).sqrt();
    let (fluid, raft) = (Fluid::new(WATER).with_level(0.0), Shape::cuboid(size).unwrap());
    let (setup, id) = immersed(1e-3, fluid, raft, 500.0, |body| body.with_pose(tilted(0.005, 0.01)));
    let mut world = setup.builder.build().unwrap();
    while world.time() < 5.0 {
        world.step().unwrap();
        // The first step moves a body by the whole of its acceleration, as if it had begun half a step early.
        let (raft, time) = (state(&world, id), world.time() + 0.5e-3);
        assert!((raft.position().z / 0.01 - ((G / draft).sqrt() * time).cos()).abs() < 0.01, "at {time} s");
        let angle = 2.0 * raft.rotation().x;
        // Bobbing shifts the centre of buoyancy, which changes the rocking a little.
        assert!((angle / 0.005 - (rocking * time).cos()).abs() < 0.05 || time > 1.0, "at {time} s");
    }
}

#[test]
fn a_square_beam_of_half_the_density_floats_on_its_edge() {
    let fluid = Fluid::new(WATER).with_level(0.0).with_viscosity(5.0);
    let beam = Shape::cuboid(DVec3::new(0.4, 0.1, 0.1)).unwrap();
    let (setup, id) = immersed(2e-3, fluid, beam, 500.0, |body| body.with_pose(tilted(0.05, 0.0)));
    assert_near(state(&setup.run(8.0), id).rotation().to_scaled_axis().x, 0.25 * PI, 1e-3);
}

#[test]
fn every_shape_finds_its_waterline_even_if_the_step_is_far_too_long() {
    let ball = Shape::sphere(0.01).unwrap();
    let shapes = [
        Ok(ball.clone()),
        Shape::cuboid(DVec3::new(0.04, 0.03, 0.002)),
        Shape::cylinder(0.02, 0.01),
        Shape::cone(0.02, 0.01),
        Shape::capsule(0.005, 0.03),
        Shape::ellipsoid(DVec3::new(0.02, 0.015, 0.005)),
        Shape::compound(vec![(ball.clone(), Pose::IDENTITY), (ball, at(DVec3::Y * 0.012))]),
    ];
    for shape in shapes.map(Result::unwrap) {
        for (density, step) in [(20.0, 0.01), (300.0, 0.1)] {
            let fluid = Fluid::new(WATER).with_level(1.0);
            let (setup, id) =
                immersed(step, fluid, shape.clone(), density, |body| body.with_pose(tilted(0.4, 0.99)));
            let body = state(&setup.run(2000.0 * step), id);
            let below = shape.volume_below(body.rotation().conjugate() * DVec3::Z, 1.0 - body.position().z);
            assert_near(WATER * below.unwrap().0, body.mass(), 1e-3);
            assert!(
                body.velocity().length() < 1e-3 && body.angular_velocity().length() < 0.05,
                "{shape:?}: {body:?}"
            );
        }
    }
}

#[test]
fn a_senseless_fluid_is_refused() {
    let water = Fluid::new(WATER);
    for (fluid, key) in [
        (Fluid::new(-1.0), "density"),
        (water.clone().with_viscosity(f64::NAN), "viscosity"),
        (water.clone().with_drag_coefficient(-0.1), "drag_coefficient"),
        (water.clone().with_level(f64::INFINITY), "level"),
        (water.with_velocity(DVec3::NAN), "velocity"),
    ] {
        let error = WorldBuilder::new(0.01).with_fluid(fluid).build().unwrap_err();
        assert_eq!((error.subject(), error.key()), (&Subject::Fluid, key));
    }
}
