//! The graph that the solver works on.

use conestep_math::DVec3;
use conestep_math::glam::Vec3;

use crate::SolverError;

/// Mass × radius² / moment of inertia of a solid ball.
const SOLID_SPIN_RESPONSE: f32 = 2.5;
/// Node indices stay below this, so that the top bits can mark walls, and rows fit their offsets.
const MAX_NODES: usize = 1 << 28;
/// Marks a contact's first side as a wall; the other bits index the group's wall velocities.
const WALL: u32 = 1 << 31;
const FIXED_WALL: u32 = u32::MAX;
/// [`Problem::add_contact`] starts a new group after this many contacts, which suits the L2 cache.
const GROUP_SIZE: usize = 2048;

/// A ball that contacts act on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Node {
    pub(crate) velocity: DVec3,
    pub(crate) angular_velocity: DVec3,
    pub(crate) mass: f64,
    pub(crate) radius: f32,
    /// Mass × radius² / moment of inertia: how much more a tangential impulse moves the surface by
    /// spinning the ball than by pushing it.
    pub(crate) spin_response: f32,
}

impl Node {
    /// A solid ball at rest. The mass, kg, must lie between 1e-30 and 1e30.
    pub fn sphere(mass: f64, radius: f64) -> Self {
        Self {
            velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
            mass,
            radius: radius as f32,
            spin_response: SOLID_SPIN_RESPONSE,
        }
    }

    /// Gives the ball another moment of inertia, kg·m², the same about every axis.
    pub fn with_moment(self, moment: f64) -> Self {
        Self { spin_response: (self.mass * f64::from(self.radius).powi(2) / moment) as f32, ..self }
    }

    /// Sets the velocity that the ball would have without contacts, m/s.
    #[inline]
    pub fn with_velocity(self, velocity: DVec3) -> Self {
        Self { velocity, ..self }
    }

    /// Sets the angular velocity that the ball would have without contacts: world frame, rad/s.
    #[inline]
    pub fn with_angular_velocity(self, angular_velocity: DVec3) -> Self {
        Self { angular_velocity, ..self }
    }

    /// The velocity, m/s. A solve adds the contacts' effect to it.
    #[inline]
    pub fn velocity(&self) -> DVec3 {
        self.velocity
    }

    /// The angular velocity: world frame, rad/s. A solve adds the contacts' effect to it.
    #[inline]
    pub fn angular_velocity(&self) -> DVec3 {
        self.angular_velocity
    }

    /// The mass, kg.
    #[inline]
    pub fn mass(&self) -> f64 {
        self.mass
    }

    /// The moment of inertia, kg·m².
    #[inline]
    pub fn moment(&self) -> f64 {
        self.mass * f64::from(self.radius).powi(2) / f64::from(self.spin_response)
    }

    /// Radius times angular velocity, m/s: the form in which the solvers hold spin.
    #[inline]
    pub(crate) fn rim_velocity(&self) -> DVec3 {
        self.angular_velocity * f64::from(self.radius)
    }

    #[inline]
    fn is_sound(&self) -> bool {
        let positive = |value: f32| value > 0.0 && value.is_finite();
        (1e-30..=1e30).contains(&self.mass) & positive(self.radius) & positive(self.spin_response)
    }
}

/// A contact between two nodes, or between a wall and a node.
///
/// The normal points from the first side to the second, and the impulse is the one on the second.
/// Its numbers are kept to single precision, because contacts are most of a large problem's memory.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Contact {
    pub(crate) first: u32,
    pub(crate) second: u32,
    pub(crate) normal: Vec3,
    pub(crate) bias: f32,
    pub(crate) impulse: Vec3,
    pub(crate) friction: f32,
    pub(crate) speed_tolerance: f32,
}

impl Contact {
    /// A frictionless, touching contact. The unit `normal` points from `first` to `second`.
    #[inline]
    pub fn between(first: usize, second: usize, normal: DVec3) -> Self {
        Self { first: first.min(MAX_NODES) as u32, ..Self::against_wall(second, normal) }
    }

    /// A frictionless, touching contact with something that contacts cannot move. The unit `normal`
    /// points from the wall to the node.
    #[inline]
    pub fn against_wall(node: usize, normal: DVec3) -> Self {
        Self {
            first: FIXED_WALL,
            second: node.min(MAX_NODES) as u32,
            normal: normal.as_vec3(),
            bias: 0.0,
            impulse: Vec3::ZERO,
            friction: 0.0,
            speed_tolerance: f32::INFINITY,
        }
    }

    /// Sets the speed at which the two sides may still close, m/s: the gap over the time step. A
    /// negative bias drives them apart.
    #[inline]
    pub fn with_bias(self, bias: f64) -> Self {
        Self { bias: bias as f32, ..self }
    }

    /// Sets the friction coefficient.
    #[inline]
    pub fn with_friction(self, friction: f64) -> Self {
        Self { friction: friction as f32, ..self }
    }

    /// Sets how much faster than its bias this contact may be left closing, m/s. By default there is no
    /// such bound, and only the mean error is judged.
    #[inline]
    pub fn with_speed_tolerance(self, tolerance: f64) -> Self {
        Self { speed_tolerance: tolerance as f32, ..self }
    }

    /// Sets the guess that a solve starts from: world frame, N·s.
    #[inline]
    pub fn with_impulse(self, impulse: DVec3) -> Self {
        Self { impulse: impulse.as_vec3(), ..self }
    }

    /// The first node, or `None` for a wall.
    #[inline]
    pub fn first(&self) -> Option<usize> {
        (self.first < WALL).then_some(self.first as usize)
    }

    /// The second node.
    #[inline]
    pub fn second(&self) -> usize {
        self.second as usize
    }

    /// The normal, from the first side to the second.
    #[inline]
    pub fn normal(&self) -> DVec3 {
        self.normal.as_dvec3()
    }

    /// The speed at which the two sides may still close, m/s.
    #[inline]
    pub fn bias(&self) -> f64 {
        f64::from(self.bias)
    }

    /// The impulse on the second node: world frame, N·s.
    #[inline]
    pub fn impulse(&self) -> DVec3 {
        self.impulse.as_dvec3()
    }

    /// Whether the impulse is not zero.
    #[inline]
    pub fn is_loaded(&self) -> bool {
        let [x, y, z] = self.impulse.to_array().map(f32::to_bits);
        (x | y | z) << 1 != 0
    }

    #[inline]
    pub(crate) fn has_moving_wall(&self) -> bool {
        self.first >= WALL && self.first != FIXED_WALL
    }

    /// What is wrong with the contact, if anything.
    #[inline]
    pub(crate) fn fault(&self, nodes: usize) -> Option<&'static str> {
        // Far looser than rounding, yet tight enough to catch a normal that was never normalised.
        const UNIT_LENGTH: f32 = 1e-4;
        if self.second() >= nodes || self.first().is_some_and(|first| first >= nodes) {
            Some("names a node that does not exist")
        } else if self.first == self.second {
            Some("joins a node to itself")
        } else if !(0.0..=UNIT_LENGTH).contains(&(self.normal.length_squared() - 1.0).abs()) {
            Some("has a normal that is not of unit length")
        } else if !(0.0..f32::INFINITY).contains(&self.friction) {
            Some("has a friction coefficient that is negative or not finite")
        } else if !(0.0..=f32::INFINITY).contains(&self.speed_tolerance) || self.bias.is_nan() {
            Some("has a negative speed tolerance, or a bias that is not a number")
        } else {
            None
        }
    }
}

/// Contacts that lie near each other: the unit that one thread fills, and that the fast path keeps
/// in cache as one tile.
#[derive(Clone, Debug, Default)]
pub struct ContactGroup {
    pub(crate) contacts: Vec<Contact>,
    wall_velocities: Vec<DVec3>,
}

impl ContactGroup {
    /// Removes the contacts, and keeps the memory.
    pub fn clear(&mut self) {
        self.contacts.clear();
        self.wall_velocities.clear();
    }

    /// Makes room for this many more contacts, and no more than that.
    pub fn reserve(&mut self, additional: usize) {
        self.contacts.reserve_exact(additional);
    }

    /// Adds a contact. If it is against a wall, the wall is at rest.
    #[inline]
    pub fn push(&mut self, mut contact: Contact) {
        if contact.first >= WALL {
            contact.first = FIXED_WALL;
        }
        self.push_exactly(contact);
    }

    /// Adds a contact against a wall whose surface moves at `wall_velocity` where it touches, m/s.
    /// A contact between two nodes has no use for that velocity.
    #[inline]
    pub fn push_moving(&mut self, mut contact: Contact, wall_velocity: DVec3) {
        if contact.first < WALL || wall_velocity == DVec3::ZERO {
            return self.push(contact);
        }
        contact.first = WALL | self.wall_velocities.len() as u32;
        self.wall_velocities.push(wall_velocity);
        self.push_exactly(contact);
    }

    /// Grows by an eighth rather than by doubling, which would waste a third of the memory.
    #[inline]
    fn push_exactly(&mut self, contact: Contact) {
        if self.contacts.len() == self.contacts.capacity() {
            self.contacts.reserve_exact(self.contacts.len() / 8 + 64);
        }
        self.contacts.push(contact);
    }

    /// The contacts, in the order they were added.
    #[inline]
    pub fn contacts(&self) -> &[Contact] {
        &self.contacts
    }

    /// Adds `factor` times the impulses' effect to the velocities of the chosen nodes.
    pub(crate) fn add_effects(&self, nodes: &mut [Node], factor: f64, chosen: impl Fn(u32) -> bool) {
        for contact in &self.contacts {
            for (node, sign) in [(contact.first, -1.0), (contact.second, 1.0)] {
                if let Some(node) = nodes.get_mut(node as usize).filter(|_| chosen(node)) {
                    let push = contact.impulse() * (factor / node.mass);
                    node.velocity += sign * push;
                    node.angular_velocity +=
                        push.cross(contact.normal()) * f64::from(node.spin_response / node.radius);
                }
            }
        }
    }

    pub(crate) fn has_moving_walls(&self) -> bool {
        !self.wall_velocities.is_empty()
    }

    #[inline]
    pub(crate) fn wall_velocity(&self, contact: &Contact) -> DVec3 {
        self.wall_velocities.get((contact.first ^ WALL) as usize).copied().unwrap_or(DVec3::ZERO)
    }
}

/// Nodes, and the contacts between them.
///
/// Any numbering gives right answers. The fast path is fastest, and finds most work for its threads,
/// when neighbours have nearby numbers and contacts come in the order of their nodes: sort the
/// bodies layer by layer along the bed's longest side.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    pub(crate) nodes: Vec<Node>,
    pub(crate) groups: Vec<ContactGroup>,
    pub(crate) speed_scale: f64,
}

impl Problem {
    /// A problem with no nodes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the speed that the mean error is judged against when the contacts are quiet, m/s. In a
    /// simulation it is gravity times the time step.
    pub fn set_speed_scale(&mut self, speed: f64) {
        self.speed_scale = speed.abs();
    }

    /// Adds a node, and returns its index.
    pub fn add_node(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Adds a contact. If it is against a wall, the wall is at rest.
    pub fn add_contact(&mut self, contact: Contact) {
        let full = self.groups.last().is_none_or(|group| group.contacts.len() >= GROUP_SIZE);
        let count = self.groups.len() + usize::from(full);
        self.resize_groups(count).1[count - 1].push(contact);
    }

    /// The nodes.
    #[inline]
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The nodes, to change, add to or reorder. Contacts name them by index.
    #[inline]
    pub fn nodes_mut(&mut self) -> &mut Vec<Node> {
        &mut self.nodes
    }

    /// The groups of contacts.
    pub fn groups(&self) -> &[ContactGroup] {
        &self.groups
    }

    /// Sets the number of groups, and lends them beside the nodes, to be filled in parallel.
    pub fn resize_groups(&mut self, count: usize) -> (&[Node], &mut [ContactGroup]) {
        self.groups.resize_with(count, ContactGroup::default);
        (&self.nodes, &mut self.groups)
    }

    /// Every contact, group by group.
    pub fn contacts(&self) -> impl Iterator<Item = &Contact> {
        self.groups.iter().flat_map(|group| &group.contacts)
    }

    /// Takes the effect of the contacts' impulses back out of the nodes' velocities.
    pub(crate) fn rewind(&mut self) {
        for group in &self.groups {
            group.add_effects(&mut self.nodes, -1.0, |_| true);
        }
    }

    pub(crate) fn validate_nodes(&self) -> Result<(), SolverError> {
        use rayon::prelude::*;
        if self.nodes.len() >= MAX_NODES {
            return Err(SolverError::new("node", format!("the limit is {MAX_NODES} nodes")));
        }
        const CHUNK: usize = 4096;
        let unsound = |(chunk, nodes): (usize, &[Node])| {
            Some(chunk * CHUNK + nodes.iter().position(|node| !node.is_sound())?)
        };
        match self.nodes.par_chunks(CHUNK).enumerate().find_map_first(unsound) {
            Some(index) => Err(SolverError::new(
                "node",
                format!(
                    "number {index} needs a mass from 1e-30 to 1e30 kg, and a positive radius and moment"
                ),
            )),
            None => Ok(()),
        }
    }
}
