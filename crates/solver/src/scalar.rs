//! Part or all of a [`Problem`] as plain arrays in double precision: what the scalar methods work on.

use conestep_math::glam::DMat3;
use conestep_math::wide::{columns_of, matrix_of};
use conestep_math::{DVec3, FrictionCone, WeakAxis};

use crate::block::{Arms, ResistanceRow, Response, turns_per_rim};
use crate::contact::Spring;
use crate::islands::{Islands, Run};
use crate::stopping::{Activity, SweepSums};
use crate::{FrictionModel, Inertia, Node, Problem};

/// A node, or a wall at one contact.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Body {
    pub(crate) velocity: DVec3,
    pub(crate) rim: DVec3,
    inverse_mass: f64,
    /// The change of `rim` for a unit tangential impulse, 1/kg.
    inverse_rim_mass: f64,
}

impl Body {
    fn new((node, inertia): (&Node, Option<&Inertia>)) -> Self {
        let [inverse_mass, inverse_rim_mass] = node.inverse_masses(inertia);
        Self { velocity: node.velocity, rim: node.rim_velocity(inertia), inverse_mass, inverse_rim_mass }
    }

    pub(crate) fn inverse_masses(&self) -> [f64; 2] {
        [self.inverse_mass, self.inverse_rim_mass]
    }

    /// The velocity, and then the rim velocity.
    #[inline]
    pub(crate) fn motion(&self) -> [f64; 6] {
        [self.velocity.x, self.velocity.y, self.velocity.z, self.rim.x, self.rim.y, self.rim.z]
    }

    #[inline]
    pub(crate) fn set_motion(&mut self, motion: &[f64; 6]) {
        (self.velocity, self.rim) = (DVec3::from_slice(motion), DVec3::from_slice(&motion[3..]));
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarContact {
    bodies: [usize; 2],
    pub(crate) cone: FrictionCone,
    bias: f64,
    /// The change of the contact's velocity for a unit impulse along and across the normal, 1/kg.
    pub(crate) normal_response: f64,
    pub(crate) tangent_response: f64,
    pub(crate) speed_tolerance: f64,
    /// The greatest pull, N·s.
    pub(crate) cohesion: f64,
    /// The greatest push, N·s.
    pub(crate) limit: f64,
    /// The place of its spring in the system's list, or one past the end if it is rigid.
    spring: u32,
    /// The same of its weak axis.
    weak_axis: u32,
    /// The place of its levers in the system's list, or one past the end between balls.
    levered: u32,
    /// The contact's group, and its index there.
    source: [u32; 2],
}

impl ScalarContact {
    /// Brings an impulse, counted from the cone's tip, down to the limit and into the ellipse of a weak axis. `across`
    /// is the friction that it would like.
    #[inline]
    pub(crate) fn limited(&self, impulse: DVec3, across: DVec3, axis: Option<WeakAxis>) -> DVec3 {
        let (normal, most) = (self.cone.normal(), self.limit + self.cohesion);
        if let Some(axis) = axis {
            let along = impulse.dot(normal).min(most);
            return normal * along + axis.nearest(self.cone.split(across).1, self.cone.friction() * along);
        } else if impulse.dot(normal) <= most {
            return impulse;
        }
        self.cone.clamp(normal * most + across.reject_from_normalized(normal))
    }
}

/// What a contact with levers has besides.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Levered {
    arms: [DMat3; 2],
    /// The contact's own block, 1/kg.
    pub(crate) block: DMat3,
    /// The slip that the sweeps expect of a unit normal impulse, 1/kg.
    pub(crate) coupling: DVec3,
    surface_velocity: DVec3,
}

/// A contact's friction against rolling and spinning. Its impulses are scaled as in [`ResistanceRow`].
#[derive(Clone, Copy, Debug)]
struct ScalarResistance {
    scalar: usize,
    row: ResistanceRow<f64>,
    arms: [DMat3; 2],
    /// The sum of the two inverse masses.
    response: f64,
    impulse: DVec3,
    /// The impulse one sweep ago.
    earlier: DVec3,
}

#[derive(Debug, Default)]
pub(crate) struct ScalarSystem {
    /// The nodes, and after them the walls.
    pub(crate) bodies: Vec<Body>,
    /// The index in the problem of each node.
    nodes: Vec<u32>,
    pub(crate) scalar_contacts: Vec<ScalarContact>,
    levered: Vec<Levered>,
    springs: Vec<Spring>,
    weak_axes: Vec<WeakAxis>,
    resistances: Vec<ScalarResistance>,
    pub(crate) impulses: Vec<DVec3>,
    pub(crate) activity: Activity,
}

/// Results on their way back into a problem.
#[derive(Debug, Default)]
pub(crate) struct ScalarResults {
    velocities: Vec<(u32, DVec3, DVec3)>,
    impulses: Vec<([u32; 2], DVec3)>,
    angular_impulses: Vec<([u32; 2], DVec3)>,
}

impl ScalarSystem {
    /// The whole problem, with its warm start applied.
    pub(crate) fn whole(problem: &Problem, model: FrictionModel) -> Self {
        let mut system = Self::default();
        system.bodies.extend((0..problem.nodes.len()).map(|node| Body::new(problem.node(node))));
        system.nodes.extend(0..problem.nodes.len() as u32);
        for (number, group) in problem.groups.iter().enumerate() {
            for index in 0..group.contacts.len() {
                system.add_contact(problem, [number as u32, index as u32], model, |node| node);
            }
        }
        system.warm_start();
        system
    }

    /// Becomes the island that has these runs, with its warm start applied.
    pub(crate) fn load_island(
        &mut self,
        problem: &Problem,
        islands: &Islands,
        runs: &[Run],
        model: FrictionModel,
    ) {
        let size = islands.sizes[runs[0].island as usize] as usize;
        self.scalar_contacts.clear();
        self.levered.clear();
        self.springs.clear();
        self.weak_axes.clear();
        self.resistances.clear();
        self.impulses.clear();
        self.activity = Activity::default();
        self.bodies.resize(size, Body::default());
        self.nodes.resize(size, 0);
        for mechanism in islands.mechanisms.of_island(runs[0].island) {
            for &node in &mechanism.nodes {
                let local = islands.local_indices[node as usize] as usize;
                (self.bodies[local], self.nodes[local]) = (Body::new(problem.node(node as usize)), node);
            }
        }
        for run in runs {
            let group = &problem.groups[run.group as usize];
            for index in islands.contacts_of(run) {
                let contact = &group.contacts[index];
                for node in contact.first().into_iter().chain([contact.second()]) {
                    let local = islands.local_indices[node] as usize;
                    (self.bodies[local], self.nodes[local]) = (Body::new(problem.node(node)), node as u32);
                }
                self.add_contact(problem, [run.group, index as u32], model, |node| {
                    islands.local_indices[node] as usize
                });
            }
        }
        self.warm_start();
    }

    fn add_contact(
        &mut self,
        problem: &Problem,
        source: [u32; 2],
        model: FrictionModel,
        body_of: impl Fn(usize) -> usize,
    ) {
        let (group, index) = (&problem.groups[source[0] as usize], source[1] as usize);
        let contact = &group.contacts[index];
        let first = contact.first().map(&body_of).unwrap_or_else(|| {
            self.bodies.push(Body { velocity: group.wall_velocity(index), ..Body::default() });
            self.bodies.len() - 1
        });
        let second = body_of(contact.second());
        let (a, b) = (self.bodies[first], self.bodies[second]);
        let response = a.inverse_mass + b.inverse_mass;
        let mut scalar = ScalarContact {
            bodies: [first, second],
            cone: FrictionCone::new(contact.normal().normalize(), f64::from(contact.friction)),
            bias: contact.bias(),
            normal_response: response,
            tangent_response: response + a.inverse_rim_mass + b.inverse_rim_mass,
            speed_tolerance: f64::from(contact.speed_tolerance),
            cohesion: group.cohesion(index),
            limit: group.greatest_impulse(index),
            spring: u32::MAX,
            weak_axis: u32::MAX,
            levered: u32::MAX,
            source,
        };
        let rim_shares = || [a, b].map(|body| body.inverse_rim_mass / response);
        if group.has_levers() {
            let arms = Arms::of_contact(problem, group, index);
            let steps = Response::of_contact(
                arms.block(rim_shares()),
                contact.normal().into(),
                contact.friction(),
                model,
            );
            (scalar.normal_response, scalar.tangent_response) =
                (steps.normal * response, steps.tangent * response);
            scalar.levered = self.levered.len() as u32;
            let block = (DMat3::IDENTITY + matrix_of(arms.block(rim_shares()))) * response;
            self.levered.push(Levered {
                arms: arms.0.map(matrix_of),
                block,
                coupling: DVec3::from(steps.coupling) * response,
                surface_velocity: group.surface_velocity(index).as_dvec3(),
            });
        }
        if let Some(resistance) = group.resistances.get(index).filter(|resistance| resistance.resists()) {
            let row = ResistanceRow::new(
                turns_per_rim(problem, contact).map(|turn| columns_of(turn.as_dmat3())),
                contact.normal().into(),
                [resistance.rolling, resistance.spinning].map(f64::from),
                resistance.wall_spin.as_dvec3().into(),
                rim_shares(),
            );
            let impulse = resistance.angular_impulse.as_dvec3() / row.length;
            self.resistances.push(ScalarResistance {
                scalar: self.scalar_contacts.len(),
                row,
                arms: row.arms.0.map(matrix_of),
                response,
                impulse,
                earlier: impulse,
            });
        }
        if !group.spring(index).is_rigid() {
            scalar.spring = self.springs.len() as u32;
            self.springs.push(group.spring(index));
        }
        if let Some(axis) = group.weak_axis(index) {
            scalar.weak_axis = self.weak_axes.len() as u32;
            self.weak_axes.push(axis);
        }
        // The last solve's impulse need not lie in this solve's cone.
        let tip = scalar.cone.normal() * scalar.cohesion;
        self.impulses.push(scalar.cone.clamp(contact.impulse() + tip) - tip);
        self.scalar_contacts.push(scalar);
        let opening = self.contact_velocity(self.scalar_contacts.len() - 1).dot(scalar.cone.normal());
        self.activity.add_contact(group.violation(index, opening));
    }

    fn warm_start(&mut self) {
        for index in 0..self.scalar_contacts.len() {
            self.apply(index, self.impulses[index]);
        }
        for row in &self.resistances {
            turn(&mut self.bodies, self.scalar_contacts[row.scalar].bodies, &row.arms, row.impulse);
        }
    }

    /// Solves each resistance in turn, under these contact impulses, from its own impulse moved on by
    /// `carry` times its last change. The bodies must have been moved on likewise.
    pub(crate) fn sweep_resistances(&mut self, impulses: &[DVec3], carry: f64, sums: &mut SweepSums) {
        for ScalarResistance { scalar, row, arms, response, impulse, earlier } in &mut self.resistances {
            let (load, scalar) = (impulses[*scalar], &self.scalar_contacts[*scalar]);
            let load = (load.dot(scalar.cone.normal()) + scalar.cohesion).max(0.0);
            let last = *impulse;
            let guess = last + carry * (last - std::mem::replace(earlier, last));
            let (spin, roll) =
                scalar.cone.split(turning(&self.bodies, scalar.bodies, arms) + DVec3::from(row.bias));
            let (guess_along, guess_across) = scalar.cone.split(guess);
            let along = guess_along - spin * row.spin_step / *response;
            let [rolling, spinning] = [row.rolling, row.spinning].map(|limit| limit * load);
            let along = along.min(spinning).max(-spinning);
            let across = (guess_across - roll / *response).clamp_length_max(rolling);
            *impulse = along * scalar.cone.normal() + across;
            turn(&mut self.bodies, scalar.bodies, arms, *impulse - guess);
            let correction = (*impulse - guess) * *response;
            sums.squares += correction.length_squared();
            sums.alignment += correction.dot(*impulse - last) * *response;
        }
    }

    #[inline]
    pub(crate) fn levered(&self, scalar: &ScalarContact) -> Option<&Levered> {
        self.levered.get(scalar.levered as usize)
    }

    #[inline]
    pub(crate) fn weak_axis(&self, scalar: &ScalarContact) -> Option<WeakAxis> {
        self.weak_axes.get(scalar.weak_axis as usize).copied()
    }

    /// A contact's compliance along and across its normal, 1/kg, and the velocity that it adds under this impulse, m/s.
    #[inline]
    pub(crate) fn give(&self, scalar: &ScalarContact, impulse: DVec3) -> Option<([f64; 2], DVec3)> {
        let Spring { compliance, preload } = self.springs.get(scalar.spring as usize)?;
        let ([normal, tangent], (along, across)) =
            (compliance.map(f64::from), scalar.cone.split(impulse - preload.as_dvec3()));
        Some(([normal, tangent], scalar.cone.normal() * (normal * along) + across * tangent))
    }

    /// The heaviest node's mass over the lightest's.
    pub(crate) fn mass_ratio(&self) -> f64 {
        let inverse_masses = self.bodies[..self.nodes.len()].iter().map(|body| body.inverse_mass);
        inverse_masses.clone().fold(0.0, f64::max) / inverse_masses.fold(f64::INFINITY, f64::min)
    }

    pub(crate) fn has_levers(&self) -> bool {
        !self.levered.is_empty()
    }

    /// The greatest speed of a node, its rim's included, m/s.
    pub(crate) fn fastest_node(&self) -> f64 {
        let nodes = &self.bodies[..self.nodes.len()];
        nodes
            .iter()
            .map(|body| body.velocity.length_squared() + body.rim.length_squared())
            .fold(0.0, f64::max)
            .sqrt()
    }

    pub(crate) fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The velocity of the second side's surface against the first's, with the bias added, m/s.
    #[inline]
    pub(crate) fn contact_velocity(&self, index: usize) -> DVec3 {
        let scalar = &self.scalar_contacts[index];
        let (a, b, normal) =
            (&self.bodies[scalar.bodies[0]], &self.bodies[scalar.bodies[1]], scalar.cone.normal());
        let turning = match self.levered(scalar) {
            None => normal.cross(a.rim + b.rim),
            Some(levered) => turning(&self.bodies, scalar.bodies, &levered.arms) - levered.surface_velocity,
        };
        b.velocity - a.velocity + turning + scalar.bias * normal
    }

    /// Changes the two sides' velocities by an impulse on the second, and its opposite on the first.
    #[inline(always)]
    pub(crate) fn apply(&mut self, index: usize, impulse: DVec3) {
        let scalar = &self.scalar_contacts[index];
        let twist = match self.levered.get(scalar.levered as usize) {
            None => impulse.cross(scalar.cone.normal()),
            Some(levered) => {
                turn(&mut self.bodies, scalar.bodies, &levered.arms, impulse);
                DVec3::ZERO
            }
        };
        for (side, sign) in scalar.bodies.into_iter().zip([-1.0, 1.0]) {
            let body = &mut self.bodies[side];
            body.velocity += impulse * (sign * body.inverse_mass);
            body.rim += twist * body.inverse_rim_mass;
        }
    }

    /// ½ γᵀNγ + rᵀγ of the impulses whose effect the bodies hold, J: the kinetic energy that they have added
    /// to the problem's nodes, less the work of the walls, plus each impulse times its bias.
    pub(crate) fn objective(&self, problem: &Problem, impulses: &[DVec3]) -> f64 {
        let gained = |after: DVec3, before: DVec3| 0.5 * (after - before).dot(after + before);
        let energies = self.nodes.iter().zip(&self.bodies).map(|(&node, body)| {
            let free = Body::new(problem.node(node as usize));
            gained(body.velocity, free.velocity) / body.inverse_mass
                + gained(body.rim, free.rim) / body.inverse_rim_mass
        });
        let loaded =
            self.scalar_contacts.iter().zip(impulses).filter(|(_, impulse)| **impulse != DVec3::ZERO);
        let biases = loaded.map(|(scalar, impulse)| {
            let [first, _] = scalar.bodies;
            let surface = self.levered(scalar).map_or(DVec3::ZERO, |it| it.surface_velocity);
            let wall = if first < self.nodes.len() { surface } else { self.bodies[first].velocity };
            let [unloaded, loaded] =
                [DVec3::ZERO, *impulse].map(|it| self.give(scalar, it).unwrap_or_default().1);
            impulse.dot(scalar.bias * scalar.cone.normal() - wall + 0.5 * (unloaded + loaded))
        });
        let resistances =
            self.resistances.iter().map(|scalar| scalar.impulse.dot(DVec3::from(scalar.row.bias)));
        energies.chain(biases).chain(resistances).sum()
    }

    pub(crate) fn export(&self, results: &mut ScalarResults) {
        let bodies = self.nodes.iter().zip(&self.bodies);
        results.velocities.extend(bodies.map(|(&node, body)| (node, body.velocity, body.rim)));
        self.export_impulses(results);
    }

    pub(crate) fn export_impulses(&self, results: &mut ScalarResults) {
        results.impulses.extend(
            self.scalar_contacts
                .iter()
                .zip(&self.impulses)
                .map(|(scalar, &impulse)| (scalar.source, impulse)),
        );
        let angular =
            |row: &ScalarResistance| (self.scalar_contacts[row.scalar].source, row.impulse * row.row.length);
        results.angular_impulses.extend(self.resistances.iter().map(angular));
    }
}

/// What the two sides' rim velocities add to a row's velocity.
#[inline]
fn turning(bodies: &[Body], [first, second]: [usize; 2], arms: &[DMat3; 2]) -> DVec3 {
    arms[0].mul_transpose_vec3(bodies[first].rim) + arms[1].mul_transpose_vec3(bodies[second].rim)
}

#[inline(always)]
fn turn(bodies: &mut [Body], sides: [usize; 2], arms: &[DMat3; 2], impulse: DVec3) {
    for (side, arm) in sides.into_iter().zip(arms) {
        let body = &mut bodies[side];
        body.rim += *arm * (impulse * body.inverse_rim_mass);
    }
}

impl ScalarResults {
    /// Writes them back, and is then empty.
    pub(crate) fn store(&mut self, problem: &mut Problem) {
        for (node, velocity, rim) in self.velocities.drain(..) {
            let inertia = Inertia::of(&problem.inertias, node as usize);
            let node = &mut problem.nodes[node as usize];
            node.add_rim_velocity(rim - node.rim_velocity(inertia), inertia);
            node.velocity = velocity;
        }
        for ([group, index], impulse) in self.impulses.drain(..) {
            problem.groups[group as usize].contacts[index as usize].impulse = impulse.as_vec3();
        }
        for ([group, index], impulse) in self.angular_impulses.drain(..) {
            problem.groups[group as usize].resistances[index as usize].angular_impulse = impulse.as_vec3();
        }
    }
}
