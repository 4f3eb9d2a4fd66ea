//! Random mechanisms among contacts, and the plainest solver there is.

use conestep_math::glam::DMat3;
use conestep_math::{DQuat, FrictionCone, RandomStream};
use conestep_solver::{Contact, Inertia};

use super::*;

const FRICTION: f64 = 0.3;

/// Masses, radii and speeds are about 1, so all errors are on one scale.
pub(crate) struct Case {
    pub(crate) problem: Problem,
    inverse_moments: Vec<DMat3>,
}

impl Case {
    /// A block of balls on a floor, whose contacts make one island. Of each eight in a row, five form a mechanism.
    pub(crate) fn random(seed: u64, side: usize) -> Self {
        let (random, count) = (RandomStream::new(seed), side * side * side);
        let mut case = Self { problem: Problem::new(), inverse_moments: Vec::new() };
        for body in 0..count {
            let draws = random.branch(0).branch(body as u64);
            let mass = 0.5 + 2.0 * draws.uniform(0);
            let node = Node::sphere(mass, 1.0).with_velocity(draws.in_cube(1) - DVec3::Z);
            case.problem.add_node(node.with_angular_velocity(draws.in_cube(2)));
            case.inverse_moments.push(DMat3::IDENTITY / (0.4 * mass));
            for (axis, stride) in [1, side, side * side].into_iter().enumerate() {
                let draws = draws.branch(axis as u64);
                let normal = (DVec3::AXES[axis] + 0.3 * draws.in_cube(0)).normalize();
                let contact = match (axis, body / stride % side) {
                    (2, 0) => Contact::against_wall(body, normal),
                    (_, 1..) => Contact::between(body - stride, body, normal),
                    _ => continue,
                };
                case.problem.add_contact(contact.with_friction(FRICTION).with_bias(draws.uniform(1)));
            }
        }
        // With positions, the sweeps make coarse corrections.
        if seed % 2 == 1 {
            let site = |body: usize| [1, side, side * side].map(|stride| 6.0 * (body / stride % side) as f64);
            case.problem.set_positions((0..count).map(|body| DVec3::from_array(site(body))));
        }
        for first in (0..count - 4).step_by(8) {
            // The last body touches nothing, and its moments differ.
            let draws = random.branch(1).branch(first as u64);
            let (axes, radii) = (DQuat::from_scaled_axis(draws.in_cube(0)), 0.6 + 0.25 * draws.in_cube(1));
            let aside = case.problem.add_node(Node::sphere(2.0, 1.0).with_velocity(draws.in_cube(2)));
            case.problem.inertias_mut().resize(aside, Inertia::default());
            case.problem.inertias_mut().push(Inertia::new(axes, radii));
            let turn = DMat3::from_quat(axes);
            case.inverse_moments.push(turn * DMat3::from_diagonal(0.5 / (radii * radii)) * turn.transpose());
            let [a, b, c, d] = [0, 1, 2, 3].map(|it| first + it);
            let shapes: [(&[usize], u64); 6] =
                [(&[a], 1), (&[b, a], 2), (&[b, c], 2), (&[c, d, a], 1), (&[d, aside], 7), (&[aside, b], 1)];
            for (number, (nodes, rows)) in (0..).zip(shapes) {
                case.problem.joints_mut().push(random_joint(nodes, rows, draws.branch(number)));
            }
        }
        case
    }

    fn push(&self, motions: &mut [[DVec3; 2]], node: usize, [impulse, twist]: [DVec3; 2]) {
        motions[node][0] += impulse / self.problem.nodes()[node].mass();
        motions[node][1] += self.inverse_moments[node] * twist;
    }

    fn push_contact(&self, motions: &mut [[DVec3; 2]], contact: &Contact, impulse: DVec3) {
        let twist = impulse.cross(contact.normal());
        self.push(motions, contact.second(), [impulse, twist]);
        contact.first().into_iter().for_each(|node| self.push(motions, node, [-impulse, twist]));
    }

    fn push_row(&self, motions: &mut [[DVec3; 2]], joint: &Joint, number: usize, impulse: f64) {
        joint.terms(number).for_each(|(node, term)| self.push(motions, node, term.map(|it| it * impulse)));
    }

    /// How far an answer's velocities are from the free ones plus the effect of its impulses.
    pub(crate) fn momentum_error(&self, answer: &Problem) -> f64 {
        let mut due = motions(&self.problem);
        answer.contacts().for_each(|contact| self.push_contact(&mut due, contact, contact.impulse()));
        for joint in answer.joints() {
            (0..).zip(joint.rows()).for_each(|(at, row)| self.push_row(&mut due, joint, at, row.impulse()));
        }
        distance(&due, &motions(answer))
    }

    /// The relaxed model's velocities, by projected Gauss-Seidel until nothing moves by 1e-11.
    pub(crate) fn reference(&self) -> Vec<[DVec3; 2]> {
        let (mut now, mut joints) = (motions(&self.problem), self.problem.joints().to_vec());
        let mut contacts: Vec<_> = self.problem.contacts().map(|contact| (contact, DVec3::ZERO)).collect();
        let mut scratch = now.clone();
        for _ in 0..1_000_000 {
            let before = now.clone();
            for (contact, impulse) in &mut contacts {
                let normal = contact.normal();
                let at = |node: usize, lever: DVec3| now[node][0] + now[node][1].cross(lever);
                let velocity = at(contact.second(), -normal) + contact.bias() * normal
                    - contact.first().map_or(DVec3::ZERO, |node| at(node, normal));
                let nodes = contact.first().into_iter().chain([contact.second()]);
                let response: f64 = nodes.map(|node| 3.5 / self.problem.nodes()[node].mass()).sum();
                let cone = FrictionCone::new(normal.normalize(), FRICTION);
                let next = cone.project(*impulse - velocity / response);
                self.push_contact(&mut now, contact, next - std::mem::replace(impulse, next));
            }
            for joint in &mut joints {
                for number in 0..joint.rows().len() {
                    joint.terms(number).for_each(|(node, _)| scratch[node] = now[node]);
                    self.push_row(&mut scratch, joint, number, 1.0);
                    let (row, velocity) = (joint.rows()[number], row_velocity(joint, number, &now));
                    let response = row_velocity(joint, number, &scratch) - velocity + row.compliance();
                    let next = (row.impulse() - velocity / response).clamp(row.bounds()[0], row.bounds()[1]);
                    self.push_row(&mut now, joint, number, next - row.impulse());
                    joint.rows_mut()[number] = row.with_impulse(next);
                }
            }
            if distance(&before, &now) < 1e-11 {
                return now;
            }
        }
        panic!("the reference did not settle");
    }
}

/// Rest meets every row that cannot yield, so there is always an answer.
fn random_joint(nodes: &[usize], rows: u64, random: RandomStream) -> Joint {
    let mut joint = Joint::new(nodes);
    for draws in (0..rows).map(|row| random.branch(row)) {
        let (bias, bound, row) = (draws.uniform(1) - 0.5, 0.5 * draws.uniform(2), JointRow::new());
        let row = match draws.bits(0) % 8 {
            0 | 1 => row,
            2 => row.with_bias(bias).with_compliance(bound + 0.1),
            3 => row.with_bias(bias.abs()).with_bounds(-bound, f64::INFINITY),
            4 => row.with_bias(-bias.abs()).with_bounds(f64::NEG_INFINITY, 0.0),
            5 => row.with_bias(bias).with_bounds(-bound, 2.0 * bound),
            6 => row.with_bias(bias).with_bounds(0.1, 0.1 + bound).with_compliance(1.0),
            _ => row.with_bounds(bias, bias),
        };
        let terms: Vec<_> =
            (2..).zip(nodes).map(|(at, _)| [0, 1].map(|it| draws.in_cube(2 * at + it))).collect();
        joint.push(row, &terms);
    }
    joint
}
