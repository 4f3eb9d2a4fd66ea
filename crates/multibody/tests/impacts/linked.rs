//! Blows on bodies that joints hold.

use conestep_multibody::{Coordinate, Motor};

use super::*;

#[test]
fn a_cradle_on_rods_passes_the_blow_along() {
    let mut setup = Setup::new(0.001, -G * Z, 0.0, |it| it.with_restitution(1.0));
    let balls = [0.0, 1.0, 2.0, 3.0].map(|place: f64| {
        let position = (0.02 * place - if place == 0.0 { 0.0007 } else { 0.0 }) * X;
        let ball = setup.ball(1.0, position, if place == 0.0 { 0.5 * X } else { O });
        setup.join(Joint::revolute(format!("rod {place}"), ["world", &place.to_string()], position + Z, Y));
        ball
    });
    setup.after(0.004, |world| {
        assert_near(state(world, balls[3]).velocity().x, 0.5, 1e-3);
        balls[..3].iter().for_each(|&ball| assert_at(state(world, ball).velocity(), O, 1e-3));
    });
}

#[test]
fn welded_bodies_that_land_together_bounce_as_one() {
    let mut setup = Setup::bouncy(0.001, 0.6);
    setup.floor();
    let ends = [(1.0, 0.0), (3.0, 0.1)].map(|(mass, x)| setup.ball(mass, x * X + 0.0114 * Z, -Z));
    setup.join(Joint::fixed("bar", ["1", "2"], O));
    setup.after(0.004, |world| {
        for end in ends.map(|it| state(world, it)) {
            assert_at(end.velocity(), 0.6 * Z, 1e-4);
            assert_near(end.position().z, 0.01 + 0.6 * 0.0026, 1e-4);
        }
    });
}

#[test]
fn a_motor_holds_in_a_blow_only_within_its_effort() {
    // The blow takes 2 N·s from a ram that holds, and the weak motor has a thousandth of that in a step.
    for (effort, rebound) in [(1e4, -1.0), (2.0, 0.0)] {
        let mut setup = Setup::bouncy(0.001, 1.0);
        setup.ball(1.0, O, O);
        let shot = setup.ball(1.0, -0.0215 * X, X);
        let motor = Coordinate::new().with_motor(Motor::speed(0.0).with_max_effort(effort));
        setup.join(Joint::prismatic("ram", ["world", "0"], O, X).with_coordinate(motor));
        setup.end_of(shot, 0.004).iter().for_each(|end| assert_at(end.velocity(), rebound * X, 0.005));
    }
}
