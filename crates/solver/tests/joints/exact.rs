//! Mechanisms that sweeps alone could not solve: long, lopsided, redundant, crowded or contradictory.

use conestep_math::RandomStream;
use conestep_solver::{Contact, Status};

use super::*;

/// Links of 1 g hang from the ground and carry this mass, kg. All fall at 1 m/s.
fn chain(links: usize, load: f64) -> Problem {
    let mut problem = Problem::new();
    for link in 0..=links {
        problem.add_node(Node::sphere(if link < links { 1e-3 } else { load }, 0.05).with_velocity(-DVec3::Z));
        let ends = [(link, 0.05 * DVec3::Z), (link.wrapping_sub(1), -0.05 * DVec3::Z)];
        problem.joints_mut().push(socket(&ends[..1 + link.min(1)]));
    }
    problem
}

/// A solve is refined until no row has more than 1e-9 of the speed, and the chain adds up 100 of those.
#[test]
fn a_hundred_links_hold_a_million_times_their_mass() {
    for (method, touches) in BLOCK_METHODS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut problem = chain(100, 1e3);
        if touches {
            (0..100)
                .for_each(|link| problem.add_contact(Contact::against_wall(link, DVec3::X).with_bias(0.1)));
        }
        let (answer, report) = solved(&problem, by(method));
        // Gradient steps cannot do it, and say so. The joints are closed all the same.
        assert_eq!(report.converged(), !(touches && method == Method::Apgd), "{method:?}: {report:?}");
        assert!(distance(&motions(&answer), &[[DVec3::ZERO; 2]; 101]) < 1e-7, "{method:?}");
        for (link, joint) in (0..).zip(answer.joints()) {
            let below = 1e3 + 1e-3 * f64::from(100 - link);
            // Among contacts the sweeps pass velocities through single precision.
            let allowed = if touches { 1e-6 } else { 1e-7 };
            assert!((joint.rows()[2].impulse() / below - 1.0).abs() < allowed, "{method:?}, link {link}");
        }
    }
}

/// Equal springs would take equal shares; a beam on three takes a load at its end as 5 : 2 : −1. The sharing
/// is found with a softness of 1e-8, which leaves half of the 16 digits.
#[test]
fn redundant_rows_share_their_load_as_equal_springs_would() {
    for method in BLOCK_METHODS {
        let mut problem = Problem::new();
        problem.add_node(Node::sphere(2.0, 1.0).with_velocity(-3.0 * DVec3::Z));
        problem
            .joints_mut()
            .extend([0.0, 5.0, -1.0].map(|it| slide(&[0], DVec3::Z, JointRow::new().with_impulse(it))));
        let (answer, report) = solved(&problem, by(method));
        assert!(report.converged() && answer.nodes()[0].velocity().length() < 1e-9);
        assert!(impulses(&answer).iter().all(|it| (it - 2.0).abs() < 1e-6), "{:?}", impulses(&answer));

        // The beam is so hard to turn that its supports' rows are all but equally stiff.
        let beam = Node::sphere(1.0, 1.0).with_moment(1e3).with_velocity(-6.0 * DVec3::Z);
        problem.nodes_mut()[0] = beam.with_angular_velocity(6e-3 * DVec3::Y);
        *problem.joints_mut() = [1.0, 0.0, -1.0]
            .map(|x| {
                let mut support = Joint::new(&[0]);
                support.push(JointRow::new(), &[[DVec3::Z, -x * DVec3::Y]]);
                support
            })
            .into();
        let found = impulses(&solved(&problem, by(method)).0);
        assert!(found.iter().zip([5.0, 2.0, -1.0]).all(|(a, b)| (a - b).abs() < 2e-3), "{found:?}");
    }
}

#[test]
fn a_bounded_row_against_a_rigid_one_gives_all_that_it_has() {
    for method in BLOCK_METHODS {
        for (most, speed) in [(3.0, 1.0), (1e6, 1.0), (1e3, 1e-3)] {
            let mut problem = Problem::new();
            problem.add_node(Node::sphere(2.0, 1.0));
            let motor = JointRow::new().with_bias(-speed).with_bounds(-most, most);
            problem.joints_mut().extend([motor, JointRow::new()].map(|row| slide(&[0], DVec3::X, row)));
            let (answer, report) = solved(&problem, by(method));
            let found = impulses(&answer);
            assert!(report.converged(), "{method:?}: {report:?}");
            assert!(found[0] == most && (found[1] / most + 1.0).abs() < 1e-9, "{method:?}: {found:?}");
        }
    }
}

#[test]
fn a_contradiction_names_the_joints_that_are_in_it() {
    for (method, touches) in BLOCK_METHODS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        for last in [JointRow::new(), JointRow::new().with_bounds(f64::NEG_INFINITY, 0.0)] {
            let mut problem = Problem::new();
            (1..5).for_each(|mass| _ = problem.add_node(Node::sphere(f64::from(mass), 1.0)));
            if touches {
                problem.add_contact(Contact::against_wall(1, DVec3::Z));
            }
            *problem.joints_mut() = vec![
                slide(&[3], DVec3::X, JointRow::new().with_bias(1.0)),
                slide(&[0], DVec3::X, JointRow::new().with_bias(-1.0)),
                slide(&[1, 2], DVec3::X, JointRow::new()),
                slide(&[0, 1], DVec3::X, JointRow::new()),
                slide(&[0, 1], DVec3::Y, JointRow::new().with_bias(1.0)),
                slide(&[1], DVec3::X, last),
            ];
            let mut solver = Solver::new(by(method)).unwrap();
            let mut answer = problem.clone();
            assert_eq!(solver.solve(&mut answer).unwrap().status(), Status::Contradiction, "{method:?}");
            assert_eq!(solver.conflict(), [1, 3, 5], "{method:?}, {touches}, {last:?}");
            let fastest = distance(&motions(&answer), &[[DVec3::ZERO; 2]; 4]);
            assert!(fastest < 2.0, "{method:?}: {fastest}");

            problem.joints_mut()[5].rows_mut()[0] = last.with_bias(-1.0);
            assert!(solver.solve(&mut problem).unwrap().converged());
            assert_eq!(solver.conflict(), []);
        }
    }
}

/// Rows and the welds between the frame's parts each keep under 1e-9 of the speed, and 75 welds are in a row.
#[test]
fn a_frame_with_hundreds_of_joints_moves_as_one() {
    let (random, mut problem) = (RandomStream::new(7), Problem::new());
    let frame = problem.add_node(Node::sphere(5.0, 1.0));
    for draws in (0..300).map(|it| random.branch(it)) {
        let part =
            problem.add_node(Node::sphere(0.5 + draws.uniform(0), 1.0).with_velocity(draws.in_cube(1)));
        problem.joints_mut().push(socket(&[(frame, DVec3::ZERO), (part, DVec3::ZERO)]));
    }
    let sum = |of: fn(&Node) -> DVec3| problem.nodes().iter().map(of).sum::<DVec3>();
    let common = sum(|node| node.velocity() * node.mass()) / sum(|node| DVec3::splat(node.mass()));
    for (method, touches) in BLOCK_METHODS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut problem = problem.clone();
        if touches {
            problem.add_contact(Contact::against_wall(frame, DVec3::X).with_bias(5.0));
        }
        let (answer, report) = solved(&problem, by(method));
        let error = distance(&motions(&answer), &[[common, DVec3::ZERO]; 301]);
        assert!(report.converged() && error < 1e-7, "{method:?}, {touches}: {error}");
    }
}
