//! Part or all of a [`Problem`] as plain arrays in double precision: what the scalar methods work on.

use conestep_math::{DVec3, FrictionCone};

use crate::islands::{Islands, Run};
use crate::stopping::Activity;
use crate::{Contact, ContactGroup, Node, Problem};

/// A node, or a wall at one contact. `rim` is radius times angular velocity, m/s.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Body {
    pub(crate) velocity: DVec3,
    pub(crate) rim: DVec3,
    inverse_mass: f64,
    /// The change of `rim` for a unit tangential impulse, 1/kg.
    inverse_rim_mass: f64,
}

impl Body {
    fn new(node: &Node) -> Self {
        let inverse_mass = node.mass.recip();
        let inverse_rim_mass = inverse_mass * f64::from(node.spin_response);
        Self { velocity: node.velocity, rim: node.rim_velocity(), inverse_mass, inverse_rim_mass }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    bodies: [usize; 2],
    pub(crate) cone: FrictionCone,
    bias: f64,
    /// The change of the contact's velocity for a unit impulse along and across the normal, 1/kg.
    pub(crate) normal_response: f64,
    pub(crate) tangent_response: f64,
    pub(crate) speed_tolerance: f64,
    /// The contact's group, and its index there.
    source: [u32; 2],
}

#[derive(Debug, Default)]
pub(crate) struct ScalarSystem {
    /// The nodes, and after them the walls.
    pub(crate) bodies: Vec<Body>,
    /// The index in the problem of each node.
    nodes: Vec<u32>,
    pub(crate) links: Vec<Link>,
    pub(crate) impulses: Vec<DVec3>,
    pub(crate) activity: Activity,
}

/// Results on their way back into a problem.
#[derive(Debug, Default)]
pub(crate) struct ScalarResults {
    velocities: Vec<(u32, DVec3, DVec3)>,
    impulses: Vec<([u32; 2], DVec3)>,
}

impl ScalarSystem {
    /// The whole problem, with its warm start applied.
    pub(crate) fn whole(problem: &Problem) -> Self {
        let mut system = Self::default();
        system.bodies.extend(problem.nodes.iter().map(Body::new));
        system.nodes.extend(0..problem.nodes.len() as u32);
        for (number, group) in problem.groups.iter().enumerate() {
            for (index, contact) in group.contacts.iter().enumerate() {
                system.link(group, contact, [number as u32, index as u32], |node| node);
            }
        }
        system.warm_start();
        system
    }

    /// Becomes the island that has these runs, with its warm start applied.
    pub(crate) fn load_island(&mut self, problem: &Problem, islands: &Islands, runs: &[Run]) {
        let size = islands.sizes[runs[0].island as usize] as usize;
        self.links.clear();
        self.impulses.clear();
        self.activity = Activity::default();
        self.bodies.resize(size, Body::default());
        self.nodes.resize(size, 0);
        for run in runs {
            let group = &problem.groups[run.group as usize];
            for index in islands.contacts_of(run) {
                let contact = &group.contacts[index];
                for node in contact.first().into_iter().chain([contact.second()]) {
                    let rank = islands.ranks[node] as usize;
                    (self.bodies[rank], self.nodes[rank]) = (Body::new(&problem.nodes[node]), node as u32);
                }
                self.link(group, contact, [run.group, index as u32], |node| islands.ranks[node] as usize);
            }
        }
        self.warm_start();
    }

    fn link(
        &mut self,
        group: &ContactGroup,
        contact: &Contact,
        source: [u32; 2],
        body_of: impl Fn(usize) -> usize,
    ) {
        let first = contact.first().map(&body_of).unwrap_or_else(|| {
            self.bodies.push(Body { velocity: group.wall_velocity(contact), ..Body::default() });
            self.bodies.len() - 1
        });
        let second = body_of(contact.second());
        let (a, b) = (self.bodies[first], self.bodies[second]);
        let normal_response = a.inverse_mass + b.inverse_mass;
        let cone = FrictionCone::new(contact.normal().normalize(), f64::from(contact.friction));
        self.activity.add_contact((b.velocity - a.velocity).dot(cone.normal()) + contact.bias());
        // The last solve's impulse need not lie in this solve's cone.
        self.impulses.push(cone.clamp(contact.impulse()));
        self.links.push(Link {
            bodies: [first, second],
            cone,
            bias: contact.bias(),
            normal_response,
            tangent_response: normal_response + a.inverse_rim_mass + b.inverse_rim_mass,
            speed_tolerance: f64::from(contact.speed_tolerance),
            source,
        });
    }

    fn warm_start(&mut self) {
        for index in 0..self.links.len() {
            self.apply(index, self.impulses[index]);
        }
    }

    /// The heaviest node's mass over the lightest's.
    pub(crate) fn mass_ratio(&self) -> f64 {
        let inverse_masses = self.bodies[..self.nodes.len()].iter().map(|body| body.inverse_mass);
        inverse_masses.clone().fold(0.0, f64::max) / inverse_masses.fold(f64::INFINITY, f64::min)
    }

    pub(crate) fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The velocity of the second side's surface against the first's, with the bias added, m/s.
    #[inline]
    pub(crate) fn contact_velocity(&self, index: usize) -> DVec3 {
        let link = &self.links[index];
        let (a, b, normal) = (&self.bodies[link.bodies[0]], &self.bodies[link.bodies[1]], link.cone.normal());
        b.velocity - a.velocity - (a.rim + b.rim).cross(normal) + link.bias * normal
    }

    /// Changes the two sides' velocities by an impulse on the second, and its opposite on the first.
    #[inline]
    pub(crate) fn apply(&mut self, index: usize, impulse: DVec3) {
        let link = &self.links[index];
        let twist = impulse.cross(link.cone.normal());
        for (side, sign) in link.bodies.into_iter().zip([-1.0, 1.0]) {
            let body = &mut self.bodies[side];
            body.velocity += impulse * (sign * body.inverse_mass);
            body.rim += twist * body.inverse_rim_mass;
        }
    }

    pub(crate) fn export(&self, results: &mut ScalarResults) {
        let bodies = self.nodes.iter().zip(&self.bodies);
        results.velocities.extend(bodies.map(|(&node, body)| (node, body.velocity, body.rim)));
        results
            .impulses
            .extend(self.links.iter().zip(&self.impulses).map(|(link, &impulse)| (link.source, impulse)));
    }
}

impl ScalarResults {
    pub(crate) fn store(&self, problem: &mut Problem) {
        for &(node, velocity, rim) in &self.velocities {
            let node = &mut problem.nodes[node as usize];
            node.angular_velocity += (rim - node.rim_velocity()) / f64::from(node.radius);
            node.velocity = velocity;
        }
        for &([group, index], impulse) in &self.impulses {
            problem.groups[group as usize].contacts[index as usize].impulse = impulse.as_vec3();
        }
    }
}
