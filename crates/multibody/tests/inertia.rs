//! Full inertia tensors and centres of mass, against theory.

use std::f64::consts::PI;

use conestep_multibody::{
    Body, BodyId, DMat3, DQuat, DVec3, Fluid, Material, MaterialId, Pose, Shape, World, WorldBuilder,
};

const G: f64 = 9.81;

fn with_material(mut builder: WorldBuilder) -> (WorldBuilder, MaterialId) {
    let material = builder.add_material(Material::new("stuff", 1000.0, 1.0)).unwrap();
    (builder, material)
}

fn ball(name: &str, material: MaterialId) -> Body {
    Body::new(name, material).with_shape(Shape::sphere(0.1).unwrap())
}

/// The mean time between the body's turns through upright in one direction, about y.
fn rocking_period(mut world: World, body: BodyId, duration: f64) -> f64 {
    let (mut crossings, mut before) = (Vec::new(), 1.0);
    while world.time() < duration {
        world.step().unwrap();
        let tilt = world.state(body).unwrap().rotation().y;
        if before < 0.0 && tilt >= 0.0 {
            crossings.push(world.time() - world.step_size() * tilt / (tilt - before));
        }
        before = tilt;
    }
    (crossings[crossings.len() - 1] - crossings[0]) / (crossings.len() - 1) as f64
}

#[test]
fn a_tensor_tumbles_as_its_turned_diagonal_does() {
    let (mut builder, material) = with_material(WorldBuilder::new(0.001).with_gravity(DVec3::ZERO));
    let (moments, spin) = (DVec3::new(0.02, 0.03, 0.04), DVec3::new(1.0, 5.0, 2.0));
    let turn = DQuat::from_axis_angle(DVec3::new(1.0, 2.0, 3.0).normalize(), 0.9);
    let tensor = DMat3::from_quat(turn) * DMat3::from_diagonal(moments) * DMat3::from_quat(turn.inverse());
    let [full, turned] = [
        ball("full", material).with_inertia_tensor(tensor),
        ball("turned", material).with_inertia(moments).with_pose(Pose::new(DVec3::X, turn)),
    ]
    .map(|body| builder.add_body(body.with_angular_velocity(spin)).unwrap());
    let mut world = builder.build().unwrap();
    for _ in 0..1000 {
        world.step().unwrap();
    }

    let [full, turned] = [full, turned].map(|id| world.state(id).unwrap());
    assert!(full.angular_velocity().distance(spin) > 0.2);
    assert!(full.angular_velocity().distance(turned.angular_velocity()) < 1e-6);
    assert!((full.rotation() * turn).angle_between(turned.rotation()) < 1e-6);
    let momentum = full.rotation() * (tensor * (full.rotation().inverse() * full.angular_velocity()));
    assert!(momentum.distance(tensor * spin) < 1e-3 * momentum.length());
}

#[test]
fn bodies_of_one_shape_each_spin_about_their_own_centre_of_mass() {
    let (mut builder, material) = with_material(WorldBuilder::new(0.001).with_gravity(DVec3::ZERO));
    let (shape, spin) = (Shape::cuboid(DVec3::splat(0.2)).unwrap(), PI * DVec3::Z);
    let bodies = [(0.0, 0.05), (1.0, -0.3)].map(|(z, x)| {
        let body = Body::new(format!("{z}"), material)
            .with_shape(shape.clone())
            .with_pose(Pose::new(z * DVec3::Z, DQuat::IDENTITY))
            .with_center_of_mass(x * DVec3::X)
            .with_angular_velocity(spin)
            .with_velocity(-spin.cross(x * DVec3::X));
        (builder.add_body(body).unwrap(), z, x)
    });
    let described = bodies.map(|body| builder.first_state(body.0).unwrap());
    let mut world = builder.build().unwrap();
    for _ in 0..1000 {
        world.step().unwrap();
    }
    for ((id, z, x), first) in bodies.into_iter().zip(described) {
        let state = world.state(id).unwrap();
        assert!(state.center_of_mass().distance(DVec3::new(x, 0.0, z)) < 1e-9);
        assert!(state.position().distance(DVec3::new(2.0 * x, 0.0, z)) < 1e-5);
        assert!((state.radius() - DVec3::new(0.1 + x.abs(), 0.1, 0.1).length()).abs() < 1e-9);
        assert_eq!((first.radius(), first.mass()), (state.radius(), state.mass()));
    }
}

#[test]
fn a_weighted_ball_rocks_on_a_floor() {
    let (mut builder, material) = with_material(WorldBuilder::new(0.001));
    builder.add_body(Body::new("floor", material).with_shape(Shape::plane()).fixed()).unwrap();
    let body = ball("ball", material).with_center_of_mass(-0.04 * DVec3::Z);
    let id =
        builder.add_body(body.with_pose(Pose::new(0.1 * DVec3::Z, DQuat::from_rotation_y(0.05)))).unwrap();
    let theory = 2.0 * PI * ((0.4 * 0.01 + 0.06 * 0.06) / (G * 0.04)).sqrt();
    let period = rocking_period(builder.build().unwrap(), id, 3.0);
    assert!((period / theory - 1.0).abs() < 0.005, "{period} against {theory}");
}

#[test]
fn a_weighted_ball_rights_itself_under_water_at_any_step() {
    let submerged = |step| {
        let (mut builder, material) = with_material(WorldBuilder::new(step).with_fluid(Fluid::new(1000.0)));
        let body = ball("ball", material).with_center_of_mass(-0.04 * DVec3::Z);
        let id =
            builder.add_body(body.with_pose(Pose::new(DVec3::ZERO, DQuat::from_rotation_y(0.05)))).unwrap();
        (builder.build().unwrap(), id)
    };
    let (world, id) = submerged(0.001);
    let (period, theory) = (rocking_period(world, id, 2.0), 2.0 * PI * (0.4 * 0.01 / (G * 0.04)).sqrt());
    assert!((period / theory - 1.0).abs() < 0.002, "{period} against {theory}");

    let (mut world, id) = submerged(0.5);
    for _ in 0..20 {
        world.step().unwrap();
    }
    assert!(world.state(id).unwrap().rotation().y.abs() < 1e-4);
}

#[test]
fn tensors_that_no_body_has_are_refused() {
    for (entries, cause) in [
        ([1.0, 0.1, 0.0, 0.2, 1.0, 0.0, 0.0, 0.0, 1.0], "symmetric"),
        ([1.0, 2.0, 0.0, 2.0, 1.0, 0.0, 0.0, 0.0, 1.0], "positive"),
        ([1.0, 0.8, 0.0, 0.8, 1.0, 0.0, 0.0, 0.0, 1.0], "sum of the other two"),
        ([1.0, f64::NAN, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0], "finite"),
    ] {
        let (mut builder, material) = with_material(WorldBuilder::new(0.001));
        let body = ball("ball", material).with_inertia_tensor(DMat3::from_cols_array(&entries));
        let error = builder.add_body(body).unwrap_err();
        assert!(error.key() == "inertia" && error.cause().contains(cause), "{error}");
    }
}
