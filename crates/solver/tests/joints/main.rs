//! Joints' rows and mechanisms, against their laws and a plain reference.

mod agreement;
mod case;
mod exact;
mod interface;
mod islands;
mod response;

use case::Case;
use conestep_math::DVec3;
use conestep_solver::{
    FrictionModel, Joint, JointRow, LaneWidth, Method, Node, Precision, Problem, SolveReport, Solver,
    SolverSettings,
};

/// Those that end by solving each mechanism as one block.
const BLOCK_METHODS: [Method; 4] = [Method::Auto, Method::Sweeps, Method::Newton, Method::Apgd];

fn by(method: Method) -> SolverSettings {
    SolverSettings::default().with_method(method)
}

/// The relaxed model's velocities are unique, so two methods can be compared.
fn relaxed(method: Method, tolerance: f64) -> SolverSettings {
    by(method).with_friction(FrictionModel::Relaxed).with_tolerance(tolerance).with_max_iterations(200_000)
}

fn solved(problem: &Problem, settings: SolverSettings) -> (Problem, SolveReport) {
    let mut problem = problem.clone();
    let report = Solver::new(settings).unwrap().solve(&mut problem).unwrap();
    (problem, report)
}

/// One row on the last node's velocity along a direction, less the first's if there are two.
fn slide(nodes: &[usize], direction: DVec3, row: JointRow) -> Joint {
    let mut joint = Joint::new(nodes);
    joint.push(row, &[[-direction, DVec3::ZERO], [direction, DVec3::ZERO]][2 - nodes.len()..]);
    joint
}

/// A ball and socket, given each node's lever. One node is held to the ground.
fn socket(ends: &[(usize, DVec3)]) -> Joint {
    let mut joint = Joint::new(&ends.iter().map(|end| end.0).collect::<Vec<_>>());
    for axis in DVec3::AXES {
        let term = |(end, sign): (&(usize, DVec3), f64)| [sign * axis, sign * end.1.cross(axis)];
        joint.push(JointRow::new(), &ends.iter().zip([1.0, -1.0]).map(term).collect::<Vec<_>>());
    }
    joint
}

fn motions(problem: &Problem) -> Vec<[DVec3; 2]> {
    problem.nodes().iter().map(|node| [node.velocity(), node.angular_velocity()]).collect()
}

/// The greatest difference in a velocity or an angular velocity.
fn distance(a: &[[DVec3; 2]], b: &[[DVec3; 2]]) -> f64 {
    a.as_flattened().iter().zip(b.as_flattened()).map(|(a, b)| a.distance(*b)).fold(0.0, worse)
}

/// The greater of two errors, which unlike `max` keeps a NaN.
fn worse(a: f64, b: f64) -> f64 {
    if a.is_nan() || a > b { a } else { b }
}

fn row_velocity(joint: &Joint, number: usize, motions: &[[DVec3; 2]]) -> f64 {
    let row = joint.rows()[number];
    let moved =
        joint.terms(number).map(|(node, it)| it[0].dot(motions[node][0]) + it[1].dot(motions[node][1]));
    moved.sum::<f64>() + row.bias() + row.compliance() * row.impulse()
}

/// How far the worst row is from its law: an impulse within bounds, and no velocity that it has room to stop.
fn row_error(problem: &Problem) -> f64 {
    let motions = motions(problem);
    let rows = problem.joints().iter().flat_map(|joint| (0..joint.rows().len()).map(move |it| (joint, it)));
    let error = |(joint, number): (&Joint, usize)| {
        let (row, velocity) = (joint.rows()[number], row_velocity(joint, number, &motions));
        let [least, greatest] = row.bounds();
        velocity.clamp(row.impulse() - greatest, row.impulse() - least).abs()
    };
    rows.map(error).fold(0.0, worse)
}

fn impulses(problem: &Problem) -> Vec<f64> {
    problem.joints().iter().flat_map(Joint::rows).map(JointRow::impulse).collect()
}
