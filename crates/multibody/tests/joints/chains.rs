//! A hundred links of 0.1 kg and 5 cm under 200 kg, at a step of 5 ms. Tension makes each link ring some ten
//! times faster than that step can follow.

use super::*;

const LINK: f64 = 0.05;
const WEIGHT: f64 = 210.0 * G;

/// `direction` gives that of each link.
fn chain(direction: impl Fn(u32) -> DVec3) -> Run {
    let (mut rig, mut end, mut last) = (Rig::new(0.005), O, String::from("world"));
    for link in 0..100 {
        let (name, next) = (format!("link {link}"), end + LINK * direction(link));
        rig.bar(&name, 0.1, [end, next]).join(Joint::spherical(
            format!("pin {link}"),
            [&last, &name],
            end,
            Z,
        ));
        (end, last) = (next, name);
    }
    rig.ball("load", 200.0, end, plain).join(Joint::spherical("hook", [&last, "load"], end, Z)).start()
}

#[test]
fn a_heavy_load_hangs_still() {
    let mut run = chain(|_| -Z);
    assert_small(run.worst(1.0, |run| run.body("load").position().distance(-5.0 * Z)), 100.0 * LINK * SHUT);
    assert_near(run.reaction("pin 0").wrench().force().z, WEIGHT, 1e-6);
}

#[test]
fn a_heavy_load_swings_from_sixty_degrees() {
    let mut run = chain(|_| DVec3::new(0.75f64.sqrt(), 0.0, -0.5));
    let energy = run.energy();
    // The links' own swinging is damped, and they have a twentieth of the mass.
    assert_small(run.worst(5.0, |run| run.energy() - energy) / (2.5 * WEIGHT), 0.01);
    assert_small(run.widest_gap, 1e-3 * LINK);
    assert_near(run.body("load").position().x, 5.0 * 0.75f64.sqrt(), 0.03);
}

/// The chain starts as a zigzag of 3 m, so the load meets its end at 6 m/s.
#[test]
fn a_dropped_load_snaps_the_chain_taut_and_it_holds() {
    let mut run = chain(|link| DVec3::new(if link % 2 == 0 { 0.8 } else { -0.8 }, 0.0, -0.6));
    // The links whip round by a radian a step, and no step shuts them until the load has stopped.
    run.may_struggle = true;
    let energy = run.energy();
    let mut lowest = 0.0f64;
    let gained = run.watch(3.0, |run| {
        lowest = lowest.min(run.body("load").position().z);
        run.energy() - energy
    })[1];
    assert_small(gained.max(0.0) / (2.0 * WEIGHT), 0.01);
    // The load stops within the 3 cm of one step.
    assert_small(lowest + 5.0, 0.03);
    assert_small(run.widest_gap, 0.03);
    (run.widest_gap, run.may_struggle) = (0.0, false);
    run.until(4.0);
    assert_small(run.widest_gap, 1e-3 * LINK);
}
