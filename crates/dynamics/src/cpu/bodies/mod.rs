//! The free bodies' state: one array for each quantity, in whatever order is fast.
//!
//! A body's place in the arrays is its *slot*. Slots change when bodies are sorted or removed; ids do not.

pub(crate) mod forces;
pub(crate) mod integrate;
pub(crate) mod setting;
pub(crate) mod spin;
pub(crate) mod streams;

use conestep_cluster::Halo;
use conestep_collision::Sphere;
use conestep_math::glam::Vec3;
use conestep_math::{DQuat, DVec3};
use conestep_solver::{ContactGroup, Inertia, MethodChoice, Node, Problem};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::free_body::FreeBody;
use crate::model::Model;
use crate::{BodyId, BodyState};
use spin::Moments;
use streams::Streams;

/// The least number of bodies that is worth handing to another thread.
pub(crate) const BODIES_PER_TASK: usize = 2048;
pub(crate) const NO_SLOT: u32 = u32::MAX;

/// What lets a body skip collision work. Lengths are metres.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Skin {
    /// How the body has moved since the neighbour list was made, and how far it may.
    pub(crate) moved: Vec3,
    pub(crate) reach: f32,
    /// No wall is nearer than this.
    pub(crate) wall_distance: f32,
}

impl Skin {
    /// How much farther the body may move before the neighbour list is out of date.
    #[inline]
    pub(crate) fn leeway(&self) -> f32 {
        self.reach - self.moved.length()
    }
}

/// What a body's loads have done to it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Strain {
    /// The force that [mass scaling](super::loads::scaling) goes by, N.
    pub(crate) load: f32,
    /// The overlap that it has yielded to, which nothing tries to undo, m.
    pub(crate) dent: f32,
    /// Whether it yielded in the last step, so that its dent is yet to be measured; and whether it ever has.
    pub(crate) is_yielding: bool,
    pub(crate) has_yielded: bool,
    /// Whether it is dented so deeply that it is to be taken away.
    pub(crate) is_crushed: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Bodies {
    /// Each about the centre of mass, and holding the body.
    pub(crate) spheres: Vec<Sphere>,
    pub(crate) rotations: Vec<DQuat>,
    /// The masses and velocities live in the solver's nodes, which spares a copy.
    pub(crate) problem: Problem,
    pub(crate) ids: Vec<u64>,
    pub(crate) groups: Vec<u32>,
    pub(crate) skins: Vec<Skin>,
    /// How far each body may move in this step with no contact being missed, m.
    pub(crate) margins: Vec<f32>,
    pub(crate) streams: Streams,
    /// Each body's slot when the warm starts were saved, or [`NO_SLOT`].
    pub(crate) saved_slots: Vec<u32>,
    pub(crate) strains: Vec<Strain>,
    /// Whether any body has a dent, on any rank.
    pub(crate) has_dents: bool,
    /// The nodes as they came into the step, with their own masses. Between steps they mean nothing.
    pub(crate) before: Vec<Node>,
    /// In short steps, what the rest of the bed adds to each body's velocity and angular velocity, by rising id.
    pub(crate) pushes: Vec<(u64, [DVec3; 2])>,
    /// On several ranks: which slots are ghosts, and which bodies have ghosts elsewhere.
    pub(crate) halo: Halo,
    /// Each named body's slot, or [`NO_SLOT`].
    named_slots: Vec<u32>,
}

/// Does the same to each of the arrays.
macro_rules! for_each_array {
    ($bodies:ident, $array:ident => $action:expr) => {
        for_each_array!($array => $action; &mut $bodies.spheres, &mut $bodies.rotations, $bodies.problem.nodes_mut(),
            &mut $bodies.ids, &mut $bodies.groups, &mut $bodies.skins, &mut $bodies.margins, &mut $bodies.saved_slots,
            &mut $bodies.strains, &mut $bodies.before)
    };
    ($array:ident => $action:expr; $($each:expr),*) => {{
        $(let $array = $each; $action;)*
    }};
}

impl Bodies {
    pub(crate) fn new(named_bodies: usize, capacity: usize) -> Self {
        let (spheres, rotations, problem, ids, groups, skins, margins, saved_slots) = Default::default();
        let named_slots = vec![NO_SLOT; named_bodies];
        let mut bodies = Self {
            spheres,
            rotations,
            problem,
            ids,
            groups,
            skins,
            margins,
            saved_slots,
            streams: Streams::default(),
            strains: Vec::new(),
            has_dents: false,
            before: Vec::new(),
            pushes: Vec::new(),
            halo: Halo::default(),
            named_slots,
        };
        for_each_array!(bodies, array => array.reserve_exact(capacity));
        bodies
    }

    pub(crate) fn reserve(&mut self, count: usize) {
        for_each_array!(self, array => array.reserve_exact(count));
    }

    pub(crate) fn len(&self) -> usize {
        self.spheres.len()
    }

    /// Takes memory for this many more, with a little to spare. Doubling it for a few ghosts would waste half.
    pub(crate) fn make_room(&mut self, count: usize) {
        let spare = self.len() / 32;
        for_each_array!(self, array => if array.capacity() < array.len() + count {
            array.reserve_exact(count + spare)
        });
    }

    /// The number of bodies that are not ghosts. They come first.
    #[inline]
    pub(crate) fn own(&self) -> usize {
        self.len() - self.halo.ghosts()
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        self.problem.nodes()
    }

    pub(crate) fn push(&mut self, body: &FreeBody, model: &Model) {
        if let Some(slot) = self.named_slots.get_mut(body.group as usize) {
            *slot = self.spheres.len() as u32;
        }
        let radius = body.sphere.radius();
        let node = Node::sphere(body.mass, radius)
            .with_velocity(body.velocity)
            .with_angular_velocity(body.angular_velocity);
        self.problem.add_node(body.mean_moment(model).map_or(node, |moment| node.with_moment(moment)));
        self.spheres.push(Sphere::new(model.periodicity.wrap(body.sphere.center()), radius));
        self.rotations.push(body.rotation);
        self.ids.push(body.id);
        self.groups.push(body.group);
        self.skins.push(Skin::default());
        self.margins.push(0.0);
        self.saved_slots.push(NO_SLOT);
        self.strains.push(Strain::default());
        self.before.push(node);
    }

    /// Closes the gaps that these slots leave, and keeps the order of the rest.
    pub(crate) fn remove(&mut self, rising_slots: &[usize]) {
        fn close_gaps<T: Copy>(array: &mut Vec<T>, gaps: &[usize]) {
            for (closed, &gap) in gaps.iter().enumerate() {
                let end = gaps.get(closed + 1).copied().unwrap_or(array.len());
                array.copy_within(gap + 1..end, gap - closed);
            }
            array.truncate(array.len() - gaps.len());
        }
        if let Some(choices) = self.choices() {
            close_gaps(choices, rising_slots);
        }
        rayon::in_place_scope(
            |scope| for_each_array!(self, array => scope.spawn(|_| close_gaps(array, rising_slots))),
        );
        self.find_named();
    }

    /// Moves the body in slot `order[i]` to slot `i`.
    pub(crate) fn reorder(&mut self, order: &[u32]) {
        fn gather<T: Copy + Send + Sync>(array: &mut Vec<T>, order: &[u32]) {
            *array =
                order.par_iter().with_min_len(BODIES_PER_TASK).map(|&slot| array[slot as usize]).collect();
        }
        if let Some(choices) = self.choices() {
            gather(choices, order);
        }
        for_each_array!(self, array => gather(array, order));
        self.find_named();
    }

    /// The solver's choice of method for every body, if it remembers any.
    fn choices(&mut self) -> Option<&mut Vec<MethodChoice>> {
        let choices = Some(self.problem.choices_mut()).filter(|choices| !choices.is_empty())?;
        choices.resize(self.spheres.len(), MethodChoice::default());
        Some(choices)
    }

    fn find_named(&mut self) {
        self.named_slots.fill(NO_SLOT);
        for (slot, &group) in (0..).zip(&self.groups) {
            if let Some(named) = self.named_slots.get_mut(group as usize) {
                *named = slot;
            }
        }
    }

    pub(crate) fn slot_of_named(&self, index: usize) -> Option<usize> {
        self.named_slots.get(index).filter(|&&slot| slot != NO_SLOT).map(|&slot| slot as usize)
    }

    pub(crate) fn slot_of(&self, id: BodyId) -> Option<usize> {
        if id.0 < self.named_slots.len() as u64 {
            self.slot_of_named(id.0 as usize)
        } else {
            self.ids.iter().position(|&other| other == id.0)
        }
    }

    /// A copy without the contacts, which the next solve makes anew.
    pub(crate) fn without_contacts(&mut self) -> Self {
        self.with_contacts(|bodies, _| bodies.clone())
    }

    /// Collective. Gives each shared body, and all its ghosts, the greatest value that any rank has for it.
    pub(crate) fn share_greatest(&self, values: &mut [f32]) {
        for (_, slot, theirs) in self.halo.to_owners(|slot| values[slot]) {
            values[slot] = values[slot].max(theirs);
        }
        for (_, slot, owners) in self.halo.to_ghosts(|slot| values[slot]) {
            values[slot] = owners;
        }
    }

    /// The diameter of the ball of a body's volume, m.
    #[inline]
    pub(crate) fn size(&self, model: &Model, slot: usize) -> f64 {
        model.size(self.groups[slot], self.spheres[slot].radius())
    }

    /// A body's thickness, or its size if that is less, m.
    pub(crate) fn thickness(&self, model: &Model, slot: usize) -> f64 {
        model.template(self.groups[slot]).map_or(1.0, |template| template.thinness()) * self.size(model, slot)
    }

    /// A body's moments of inertia, if they differ.
    #[inline]
    pub(crate) fn moments(&self, model: &Model, slot: usize) -> Option<Moments> {
        self.moments_at(model, slot, self.nodes()[slot].mass())
    }

    /// The same if it has this mass, kg.
    #[inline]
    fn moments_at(&self, model: &Model, slot: usize, mass: f64) -> Option<Moments> {
        Moments::of(
            model.template(self.groups[slot])?,
            self.rotations[slot],
            mass,
            self.spheres[slot].radius(),
        )
    }

    /// Gives the solver those moments, for the present rotations.
    pub(crate) fn turn_inertias(&mut self, model: &Model) {
        self.turn_inertias_from(model, 0);
    }

    /// The same from one slot on.
    pub(crate) fn turn_inertias_from(&mut self, model: &Model, first: usize) {
        if model.uses.uneven {
            let mut inertias = std::mem::take(self.problem.inertias_mut());
            let of = |slot: usize| {
                self.moments(model, slot).map_or_else(Inertia::default, |Moments { axes, principal }| {
                    Inertia::new(axes, (principal / self.nodes()[slot].mass()).map(f64::sqrt))
                })
            };
            inertias.truncate(first);
            inertias.par_extend((first..self.len()).into_par_iter().with_min_len(BODIES_PER_TASK).map(of));
            *self.problem.inertias_mut() = inertias;
        }
    }

    /// Tells the solver where the bodies are.
    pub(crate) fn give_positions(&mut self, model: &Model) {
        self.problem.set_periods(model.periodicity.periods());
        self.problem.set_positions(self.spheres.iter().map(Sphere::center));
    }

    /// A body's origin, from its centre of mass: world axes, m.
    pub(crate) fn origin(&self, model: &Model, slot: usize) -> DVec3 {
        let template = model.template(self.groups[slot]);
        template.map_or(DVec3::ZERO, |template| {
            template.origin(self.rotations[slot], self.spheres[slot].radius())
        })
    }

    /// Lends the groups of contacts beside the bodies, which meanwhile have none.
    pub(crate) fn with_contacts<T>(&mut self, work: impl FnOnce(&Self, &mut [ContactGroup]) -> T) -> T {
        let mut groups = std::mem::take(self.problem.groups_mut());
        let outcome = work(self, &mut groups);
        *self.problem.groups_mut() = groups;
        outcome
    }

    pub(crate) fn body(&self, slot: usize) -> FreeBody {
        let node = &self.nodes()[slot];
        FreeBody {
            id: self.ids[slot],
            group: self.groups[slot],
            sphere: self.spheres[slot],
            rotation: self.rotations[slot],
            velocity: node.velocity(),
            angular_velocity: node.angular_velocity(),
            mass: node.mass(),
            moment: Some(node.moment()),
        }
    }

    pub(crate) fn state(&self, model: &Model, slot: usize) -> BodyState {
        self.body(slot).state(model)
    }

    /// Lets go of the contacts, of what was known of them, and of spare memory.
    #[cfg(feature = "gpu")]
    pub(crate) fn forget_contacts(&mut self) {
        self.problem.resize_groups(0);
        self.problem.choices_mut().clear();
        self.saved_slots.fill(NO_SLOT);
        self.skins.fill(Skin::default());
        for_each_array!(self, array => array.shrink_to_fit());
    }
}

pub(crate) fn at_rest(node: &Node) -> Node {
    node.with_velocity(DVec3::ZERO).with_angular_velocity(DVec3::ZERO)
}
