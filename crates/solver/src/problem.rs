//! The graph that the solver works on.

use std::sync::atomic::{AtomicU64, Ordering};

use conestep_math::DVec3;
use conestep_math::glam::{DMat3, Vec3};

use crate::{
    Contact, ContactDetails, ContactGroup, Inertia, Joint, MethodChoice, Node, RigidBody, SolverError,
};

/// Node indices stay below this, so that the top bits can mark walls, and rows fit their offsets.
pub(crate) const MAX_NODES: usize = 1 << 28;
/// [`Problem::add_contact`] starts a new group after this many contacts, which suits the L2 cache.
const GROUP_SIZE: usize = 2048;

/// The least number of nodes that is worth handing to another thread.
pub(crate) const NODES_PER_TASK: usize = 2048;

/// Tells one solve from every other of the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SolveId(u64);

impl SolveId {
    pub(crate) fn next() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(COUNT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Nodes, and the contacts and joints between them.
///
/// Any numbering gives right answers. The fast path is fastest, and finds most work for its threads,
/// when neighbours have nearby numbers and contacts come in the order of their nodes: sort the
/// bodies layer by layer along the bed's longest side.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    pub(crate) nodes: Vec<Node>,
    pub(crate) inertias: Vec<Inertia>,
    pub(crate) choices: Vec<MethodChoice>,
    /// The first node's position, and each node's from there, m. The list may be shorter than the nodes.
    pub(crate) origin: DVec3,
    pub(crate) positions: Vec<Vec3>,
    /// Zero along an axis that does not repeat, m.
    pub(crate) periods: DVec3,
    pub(crate) groups: Vec<ContactGroup>,
    pub(crate) joints: Vec<Joint>,
    pub(crate) speed_scale: f64,
    /// The solve that it last had, unless its nodes have been lent out or added to since.
    pub(crate) solve: Option<SolveId>,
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

    /// Says where the nodes' centres are, in their order, m. This is a hint for the
    /// [coarse correction](crate::SolverSettings::with_coarse_correction): wrong positions cost time, and
    /// an island with a node that has none, or none that is finite, goes without.
    pub fn set_positions(&mut self, positions: impl IntoIterator<Item = DVec3>) {
        let mut positions = positions.into_iter().peekable();
        let origin = positions.peek().copied().filter(|first| first.is_finite()).unwrap_or_default();
        self.origin = origin;
        self.positions.clear();
        self.positions.extend(positions.map(|position| (position - origin).as_vec3()));
    }

    /// Says after what length space repeats along each axis, m, as a further hint. Anything but a
    /// positive number says that it does not, which is the default.
    pub fn set_periods(&mut self, periods: DVec3) {
        self.periods = periods.map(|period| if (period as f32).is_normal() { period.max(0.0) } else { 0.0 });
    }

    /// Adds a node, and returns its index.
    pub fn add_node(&mut self, node: Node) -> usize {
        self.solve = None;
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Adds a node with its inertia, and returns its index.
    pub fn add_rigid_body(&mut self, body: RigidBody) -> usize {
        self.inertias.resize(self.nodes.len(), Inertia::default());
        self.inertias.push(body.inertia);
        self.add_node(body.node)
    }

    /// Adds a contact with no details.
    pub fn add_contact(&mut self, contact: Contact) {
        self.add_contact_with(contact, ContactDetails::new());
    }

    /// Adds a contact.
    pub fn add_contact_with(&mut self, contact: Contact, details: ContactDetails) {
        let full = self.groups.last().is_none_or(|group| group.contacts.len() >= GROUP_SIZE);
        let count = self.groups.len() + usize::from(full);
        self.resize_groups(count).1[count - 1].push_with(contact, details);
    }

    /// The nodes.
    #[inline]
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The nodes, to change, add to or reorder. Contacts name them by index.
    #[inline]
    pub fn nodes_mut(&mut self) -> &mut Vec<Node> {
        self.solve = None;
        &mut self.nodes
    }

    /// The nodes' inertias, by the same index. The list may be shorter, and is empty at first: a
    /// node past its end has the default.
    pub fn inertias_mut(&mut self) -> &mut Vec<Inertia> {
        self.solve = None;
        &mut self.inertias
    }

    /// The same, to read.
    pub fn inertias(&self) -> &[Inertia] {
        &self.inertias
    }

    /// What [`crate::Method::Auto`] remembers of each node, by the same index. The list is empty while
    /// there is nothing to remember; a node past its end has the default. Reorder it with the nodes.
    pub fn choices_mut(&mut self) -> &mut Vec<MethodChoice> {
        &mut self.choices
    }

    /// The same, to read.
    pub fn choices(&self) -> &[MethodChoice] {
        &self.choices
    }

    /// A node, with its inertia if its moments differ.
    #[inline(always)]
    pub(crate) fn node(&self, index: usize) -> (&Node, Option<&Inertia>) {
        (&self.nodes[index], Inertia::of(&self.inertias, index))
    }

    /// The inverse inertia tensor of the node with this index, if there is one: world frame, 1/(kg·m²).
    #[inline]
    pub fn inverse_inertia(&self, index: usize) -> Option<DMat3> {
        let node = self.nodes.get(index)?;
        Some(match Inertia::of(&self.inertias, index).map(|it| it.turn_per_rim.as_dmat3()) {
            Some(turn) => turn * turn / node.mass,
            None => DMat3::IDENTITY / node.moment(),
        })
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

    /// The groups of contacts, to change or to lend out.
    pub fn groups_mut(&mut self) -> &mut Vec<ContactGroup> {
        &mut self.groups
    }

    /// Every contact, group by group.
    pub fn contacts(&self) -> impl Iterator<Item = &Contact> {
        self.groups.iter().flat_map(|group| &group.contacts)
    }

    /// The joints.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// The joints, to change or add to.
    pub fn joints_mut(&mut self) -> &mut Vec<Joint> {
        &mut self.joints
    }

    /// Sets the number of joints, and lends them beside the nodes, to be filled in parallel.
    pub fn resize_joints(&mut self, count: usize) -> (&[Node], &mut [Joint]) {
        self.joints.resize_with(count, Joint::default);
        (&self.nodes, &mut self.joints)
    }

    /// Sets every impulse to zero, so that the next solve starts cold. The nodes are left as they are.
    pub fn clear_impulses(&mut self) {
        self.solve = None;
        self.choices.clear();
        self.joints.iter_mut().flat_map(Joint::rows_mut).for_each(|row| row.impulse = 0.0);
        for group in &mut self.groups {
            group.settled = 0;
            group.contacts.iter_mut().for_each(|contact| contact.impulse = Default::default());
            group
                .resistances
                .iter_mut()
                .for_each(|resistance| resistance.angular_impulse = Default::default());
        }
    }

    /// Takes the effect of the impulses back out of the nodes' velocities.
    pub(crate) fn rewind(&mut self) {
        for group in &self.groups {
            group.add_effects(0..group.contacts.len(), (&mut self.nodes, &self.inertias), -1.0, |_| true);
        }
        self.rewind_joints();
    }

    /// Does that for the joints alone.
    pub(crate) fn rewind_joints(&mut self) {
        self.joints
            .iter()
            .for_each(|joint| joint.add_effects(&mut self.nodes, &self.inertias, -1.0, |_| true));
    }

    pub(crate) fn validate_nodes(&self) -> Result<(), SolverError> {
        use rayon::prelude::*;
        if self.nodes.len() >= MAX_NODES {
            return Err(SolverError::new("node", format!("the limit is {MAX_NODES} nodes")));
        }

        if let Some(index) =
            self.inertias.par_iter().with_min_len(NODES_PER_TASK).position_first(|it| !it.is_sound())
        {
            return Err(SolverError::new("node", format!("number {index} needs positive radii of gyration")));
        }
        let unsound = |(chunk, nodes): (usize, &[Node])| {
            Some(chunk * NODES_PER_TASK + nodes.iter().position(|node| !node.is_sound())?)
        };
        match self.nodes.par_chunks(NODES_PER_TASK).enumerate().find_map_first(unsound) {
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
