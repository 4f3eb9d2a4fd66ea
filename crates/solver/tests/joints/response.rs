//! A mechanism's answer to impulses from outside, as a matrix.

use conestep_math::DQuat;
use conestep_solver::Inertia;

use super::*;

/// Four uneven links that hang from the ground by sockets, and a fifth body on a soft row of its own.
fn chain(pushed: usize, velocity: DVec3) -> Problem {
    let mut problem = Problem::new();
    for index in 0..5 {
        let node = Node::sphere(1.0 + index as f64, 0.1 + 0.05 * index as f64);
        problem.add_node(node.with_velocity(if index == pushed { velocity } else { DVec3::ZERO }));
        let turned = DQuat::from_rotation_x(0.4 * index as f64);
        problem.inertias_mut().push(Inertia::new(turned, DVec3::new(0.05, 0.08, 0.1)));
    }
    let lever = DVec3::new(0.1, 0.03, 0.2);
    problem.joints_mut().push(socket(&[(0, lever)]));
    problem.joints_mut().extend((0..3).map(|upper| socket(&[(upper, -lever), (upper + 1, lever)])));
    problem.joints_mut().push(slide(&[4], DVec3::X, JointRow::new().with_compliance(0.5)));
    problem
}

#[test]
fn each_column_is_what_a_solve_makes_of_that_impulse() {
    let (mut solver, mut resting) = (Solver::new(by(Method::Sweeps)).unwrap(), chain(0, DVec3::ZERO));
    assert!(solver.joint_responses(&resting, |_| true).is_err());
    solver.solve(&mut resting).unwrap();
    let responses = solver.joint_responses(&resting, |node| node != 0 && node != 2).unwrap();
    assert!(responses.iter().map(|response| response.nodes()).eq([&[1, 3][..], &[4]]));

    for response in responses {
        let (nodes, matrix) = (response.nodes(), response.matrix());
        let rows = 6 * nodes.len();
        for (place, &node) in nodes.iter().enumerate() {
            for (axis, impulse) in DVec3::AXES.into_iter().enumerate() {
                let pushed = chain(node, impulse / resting.nodes()[node].mass());
                let wanted = motions(&solved(&pushed, by(Method::Sweeps)).0);
                let column = &matrix[(6 * place + axis) * rows..][..rows];
                for (&node, got) in nodes.iter().zip(column.chunks(6)) {
                    let got = [&got[..3], &got[3..]].map(DVec3::from_slice);
                    assert!(distance(&[got], &[wanted[node]]) < 1e-5, "{got:?} {:?}", wanted[node]);
                }
            }
        }
        // By symmetry that also settles how an angular impulse changes the velocities.
        for (row, column) in (0..rows).flat_map(|row| (0..row).map(move |column| (row, column))) {
            assert!((matrix[row * rows + column] - matrix[column * rows + row]).abs() < 1e-4);
        }
    }
}
