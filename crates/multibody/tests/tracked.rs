//! The tracked vehicle, against its geometry and against statics.

use conestep_multibody::{Body, DVec3, Material, Shape, Signal, TrackedVehicle, World, WorldBuilder};

const G: f64 = 9.81;
const SHOES: usize = 40;

/// A short vehicle on a slope that rises along x. Its wheels have no friction, so only the teeth can drive it.
fn on_slope(slope: f64, describe: impl FnOnce(TrackedVehicle) -> TrackedVehicle) -> World {
    let mut builder = WorldBuilder::new(0.004).with_gravity(-G * DVec3::new(slope.sin(), 0.0, slope.cos()));
    let rubber = builder.add_material(Material::new("rubber", 1100.0, 0.8)).unwrap();
    let ice = builder.add_material(Material::new("ice", 900.0, 0.0)).unwrap();
    builder.add_body(Body::new("ground", rubber).with_shape(Shape::plane()).fixed().tracked()).unwrap();
    let vehicle = TrackedVehicle::new(rubber).with_wheel_material(ice).with_shoes(SHOES).with_rollers(3);
    builder
        .add_assembly("v", describe(vehicle.with_roller_radius(0.1).with_rise(0.1)).assembly().unwrap())
        .unwrap();
    builder.build().unwrap()
}

fn run(world: &mut World, until: f64) {
    while world.time() < until - 0.5 * world.step_size() {
        let report = world.step().unwrap();
        assert!(report.converged() && report.max_joint_gap() < 1e-6, "{report:?}");
    }
}

fn place(world: &World, part: &str) -> DVec3 {
    world.state(world.body(&format!("v.{part}")).unwrap()).unwrap().position()
}

fn ramp(speed: f64) -> Signal {
    Signal::table(vec![[0.0, 0.0], [0.5, speed]])
}

#[test]
fn the_tracks_close_round_the_wheels_without_overlap() {
    for (shoes, teeth, pitch) in [(40, 12, 0.1), (61, 9, 0.05), (75, 16, 2.0)] {
        let world = on_slope(0.0, |vehicle| {
            let vehicle = vehicle.with_shoes(shoes).with_teeth(teeth).with_pitch(pitch);
            vehicle.with_roller_radius(pitch).with_rise(pitch).with_track_width(2.0 * pitch)
        });
        assert!(world.max_overlap() < 1e-6, "{}", world.max_overlap());
        let end = |shoe: usize, side: f64| {
            let state = world.state(world.body(&format!("v.left-shoe-{}", shoe % shoes)).unwrap()).unwrap();
            state.position() + state.rotation() * DVec3::X * (0.5 * side * pitch)
        };
        assert!((0..shoes).all(|shoe| end(shoe, 1.0).distance(end(shoe + 1, -1.0)) < 1e-9 * pitch));
    }
}

#[test]
fn the_teeth_drive_it_up_and_down_a_slope_for_the_work_of_lifting_it() {
    let [up, down] = [0.25, -0.25].map(|slope| {
        let mut world = on_slope(slope, |vehicle| vehicle.with_speeds([ramp(0.5), ramp(0.5)]));
        let drives = ["v.left-drive", "v.right-drive"].map(|name| world.joint(name).unwrap());
        let torque = |world: &mut World| {
            drives.map(|id| world.take_joint_reaction(id).unwrap().effort()).iter().sum::<f64>()
        };
        run(&mut world, 1.0);
        let (start, _) = (place(&world, "chassis").x, torque(&mut world));
        run(&mut world, 2.0);
        // It goes five pitches, give or take the 6 mm of play of a pin between its teeth, and as much again that the
        // track rides up them.
        let distance = place(&world, "chassis").x - start;
        assert!((distance - 0.5).abs() < 0.012, "{distance}");
        let weight = world.states().map(|it| it.mass()).sum::<f64>() * G;
        torque(&mut world) / (weight * 0.25f64.sin() * 1.2 / std::f64::consts::TAU)
    });
    // Each shoe that lands on a wheel or on the ground loses a little, and about as much either way.
    assert!(up > 1.0 && down > -1.0 && (up - down - 2.0).abs() < 0.06, "{up} {down}");
}

#[test]
fn it_turns_on_the_spot_and_keeps_its_tracks() {
    let mut world =
        on_slope(0.0, |vehicle| vehicle.with_speeds([ramp(-0.5), ramp(0.5)]).with_suspension(3e4, 1e3));
    run(&mut world, 2.0);
    let chassis = world.state(world.body("v.chassis").unwrap()).unwrap();
    let (heading, without_slip) = (chassis.rotation().to_scaled_axis().z, 0.875 / 0.65);
    assert!((0.5..1.0).contains(&(heading / without_slip)), "{heading}");
    for shoe in 0..SHOES {
        let seen = chassis.rotation().conjugate()
            * (place(&world, &format!("left-shoe-{shoe}")) - chassis.position());
        assert!((seen.y - 0.65).abs() < 0.01, "{seen}");
    }
}

#[test]
fn what_cannot_be_built_is_refused_by_its_key() {
    let steel = WorldBuilder::new(0.004).add_material(Material::new("steel", 7800.0, 0.5)).unwrap();
    let new = || TrackedVehicle::new(steel);
    for (key, vehicle) in [
        ("shoes", new().with_shoes(30)),
        ("shoes", new().with_shoes(usize::MAX)),
        ("teeth", new().with_teeth(3)),
        ("pitch", new().with_pitch(f64::NAN)),
        ("gauge", new().with_gauge(0.3)),
        ("max_torque", new().with_max_torque(100.0)),
        ("tension", new().with_tension(0.0)),
    ] {
        assert_eq!(vehicle.assembly().unwrap_err().key(), key);
    }
}
