//! Holds up a column of balls for one step with each method, and compares their work.
#![allow(clippy::print_stdout)]

use conestep_math::DVec3;
use conestep_solver::{Contact, Method, Node, Problem, Solver, SolverError, SolverSettings};

fn main() -> Result<(), SolverError> {
    let (step, gravity) = (0.01, 9.81);
    let mut column = Problem::new();
    column.set_speed_scale(gravity * step);
    for level in 0..10 {
        let ball = column.add_node(Node::sphere(1.0, 0.5).with_velocity(-gravity * step * DVec3::Z));
        let contact = if level == 0 {
            Contact::against_wall(ball, DVec3::Z)
        } else {
            Contact::between(ball - 1, ball, DVec3::Z)
        };
        column.add_contact(contact.with_friction(0.4));
    }
    for method in [Method::Sweeps, Method::Pgs, Method::Pgj] {
        let mut problem = column.clone();
        let report = Solver::new(
            SolverSettings::default().with_method(method).with_tolerance(1e-3).with_max_iterations(100_000),
        )?
        .solve(&mut problem)?;
        let load = problem.contacts().next().map_or(0.0, |floor| floor.impulse().z / step);
        println!(
            "{method:?}: {} sweeps, {load:.1} N on the floor (the weight is 98.1 N)",
            report.iterations()
        );
    }
    Ok(())
}
