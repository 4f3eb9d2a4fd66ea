//! What must not matter: the number of threads, the unit of length, and the seam of a periodic box.

use conestep_multibody::{Grains, Region};

use super::*;

#[test]
fn paddles_in_grains_give_the_same_bits_on_any_number_of_threads() {
    let stir = || {
        let mut rig = Rig::new(0.005);
        rig.add("bin", Shape::bin(DVec3::new(6.0, 6.0, 2.0)).unwrap(), Body::fixed);
        for paddle in 0..100 {
            let at = DVec3::new(f64::from(paddle % 10) - 4.5, f64::from(paddle / 10) - 4.5, 0.4) * 0.55;
            let [hub, tip] = ["hub", "tip"].map(|part| format!("{part} {paddle}"));
            let motor = Motor::speed(10.0).with_max_effort(50.0);
            rig.ball(&hub, 20.0, at, plain).ball(&tip, 20.0, at + 0.15 * X, plain);
            rig.join(Joint::revolute(&hub, ["world", &hub], at, Z).with_motor(motor));
            rig.join(Joint::spherical(&tip, [&hub, &tip], at, X).with_breaking_force(2e3));
        }
        let region = Region::aligned_box(DVec3::new(-3.0, -3.0, 0.0), DVec3::new(3.0, 3.0, 0.8));
        rig.builder.add_grains(Grains::scattered("stones", rig.material, 2000, [0.08, 0.1], region)).unwrap();
        let mut world = rig.start().world;
        let contacts = (0..60).map(|_| world.step().unwrap().contacts()).max();
        assert!(contacts > Some(1000));
        (world.state_hash(), world.take_warnings())
    };
    let runs = [1, 2, 3]
        .map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(stir));
    assert!(runs[0] == runs[1] && runs[0] == runs[2]);
}

/// Lengths and gravity grow by `scale`, and masses and times stay. Returns where the bodies end, over the scale.
fn crane(scale: f64) -> Vec<DVec3> {
    let mut rig = Rig::with(WorldBuilder::new(0.004).with_gravity(-G * scale * Z), 0.0);
    let ([x, y, z], torque) = ([X, Y, Z].map(|it| it * scale), scale * scale);
    rig.bar("jib", 2.0, [O, x]).bar("trolley", 1.0, [x, x + y]).bar("hook", 0.01, [x + y, x + y - 0.1 * z]);
    rig.bar("load", 50.0, [x + y - z, 2.0 * x + y - z]);
    let slew = Motor::position(1.0).with_max_effort(500.0 * torque);
    rig.join(Joint::revolute("slew", ["world", "jib"], O, Z).with_motor(slew));
    let travel =
        free().with_limits(-scale, 0.3 * scale).with_motor(Motor::position(scale)).with_friction(scale);
    rig.join(Joint::prismatic("travel", ["jib", "trolley"], x, X).with_coordinate(travel));
    let rubbing = free().with_friction(0.1 * torque).with_limits(0.0, 1.0);
    rig.join(Joint::spherical("swivel", ["trolley", "hook"], x + y, Z).with_coordinate(rubbing));
    rig.spring(Spring::linear(["hook", "load"], [x + y - 0.1 * z, x + y - z], 1e4).with_damping(10.0));
    // The trolley's jump snatches the light hook, so the ways out of a step that cannot be shut are tried too.
    let mut run = rig.start();
    run.may_struggle = true;
    run.until(0.6);
    run.world.states().map(|body| body.position() / scale).collect()
}

/// Powers of four scale every product and every root exactly.
#[test]
fn the_unit_of_length_does_not_matter() {
    let whole = crane(1.0);
    for scale in [1.0 / 4096.0, 1024.0] {
        assert_small(crane(scale).iter().zip(&whole).map(|(a, b)| a.distance(*b)).sum(), 1e-9);
    }
}

/// Wrapping rounds a position differently, and a step may then take one correction more or less.
#[test]
fn a_mechanism_crosses_the_seam_of_a_periodic_box() {
    let run = |builder: WorldBuilder| {
        let mut rig = Rig::with(builder.with_gravity(O), 0.0);
        rig.ball("a", 1.0, 0.4 * X, |it| it.with_velocity(DVec3::new(9.0, 1.0, 0.0))).ball(
            "b",
            2.0,
            0.9 * X,
            plain,
        );
        rig.ball("c", 1.0, 0.9 * X + Y, plain).ball("runner", 1.0, 5.0 * Z, |it| it.with_velocity(4.0 * X));
        rig.join(
            Joint::revolute("hinge", ["a", "b"], 0.6 * X, Z).with_coordinate(free().with_limits(-1.0, 1.0)),
        );
        rig.spring(Spring::linear(["b", "c"], [0.9 * X, 0.9 * X + Y], 100.0));
        rig.join(Joint::prismatic("rail", ["world", "runner"], 5.0 * Z, X)).run(2.0)
    };
    let (open, wrapped) =
        (run(WorldBuilder::new(0.002)), run(WorldBuilder::new(0.002).with_periodic(0, -1.0, 1.0)));
    assert_small(wrapped.joint("hinge").position() - open.joint("hinge").position(), 1e-5);
    assert_small(wrapped.body("c").velocity().distance(open.body("c").velocity()), 1e-5);
    assert_near(wrapped.joint("rail").position(), 8.0, 1e-9);
    assert_small(wrapped.widest_gap, 0.1 * SHUT);
}
