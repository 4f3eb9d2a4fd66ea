//! What happens at set times: bodies arrive and leave, and joints close and let go.

use conestep_beds::placement::Obstacles;
use conestep_collision::Shape;
use conestep_dynamics::cpu::SetState;
use conestep_dynamics::free_body::FreeBody;
use conestep_dynamics::model::Group;
use conestep_dynamics::walls::Kinematic;
use conestep_math::DVec3;

use super::{World, on_gpu};
use crate::surroundings::Around;
use crate::{BodyId, BodyState, StepError, Warning};

/// A body that arrives this deep in another, as a share of the smaller diameter, was put in the wrong place.
const MISPLACED: f64 = 0.1;

#[derive(Clone, Debug)]
pub(crate) enum Event {
    Free(Box<FreeBody>),
    Wall(Box<Kinematic>),
    /// Of the named body with this index.
    Departure(usize),
    /// Some joint is due to close or to let go.
    Joint,
}

impl World {
    /// Carries out the events that are due, and lets go of the joints that have broken. Returns the group of a body
    /// that arrived, if any did.
    pub(super) fn keep_schedule(&mut self) -> Option<usize> {
        let (time, mut arrived, mut any) = (self.time(), None, false);
        while let Some((_, event)) =
            self.events.get(self.past_events).filter(|it| self.model.has_come(it.0, time))
        {
            (any, self.past_events) = (true, self.past_events + 1);
            match event.clone() {
                Event::Free(body) => {
                    arrived = arrived.or(Some(body.group as usize));
                    self.insert(vec![*body]);
                }
                Event::Wall(body) => {
                    arrived = arrived.or(Some(body.index));
                    self.kinematics
                        .insert(self.kinematics.partition_point(|it| it.index < body.index), *body);
                    self.backend.forget_wall_distances();
                }
                Event::Departure(index) => {
                    self.kinematics.retain(|body| body.index != index);
                    self.remove_named(index);
                }
                Event::Joint => {}
            }
        }
        if any {
            self.place_walls();
        }
        if any || self.backend.has_breaking_joints(&self.model) {
            self.short_steps.iter_mut().for_each(|short| short.forget_wall_distances());
            for index in self.backend.attend_joints(&mut self.model, &self.walls, time) {
                self.warnings.push(Warning::joint_broke(self.model.joints.label(index), time));
            }
            on_gpu!(&mut self.gpu, gpu => gpu.set_exclusions(&self.model));
        }
        arrived
    }

    /// Collective. Moves out the bodies that the latest arrivals have buried. Unless some `overlap` deeply, only a mesh
    /// can have done that.
    fn unbury(&mut self, overlap: bool) -> Result<(), StepError> {
        let (model, last_step) = (&self.model, self.time() - self.model.step);
        let latest =
            self.events[..self.past_events].iter().rev().take_while(|it| !model.has_come(it.0, last_step));
        let group = |event: &(f64, Event)| match &event.1 {
            Event::Free(body) => Some(body.group as usize),
            Event::Wall(body) => Some(body.index),
            Event::Departure(_) | Event::Joint => None,
        };
        let arrived: Vec<usize> = latest.filter_map(group).collect();
        let has_mesh =
            |group: &Group| group.template.as_ref().is_some_and(|template| template.shape.has_mesh());
        let is_hollow = |(body, shape, _): (BodyId, &Shape, _)| {
            arrived.contains(&(body.0 as usize)) && !shape.is_convex()
        };
        if !(overlap
            || model.groups[..model.named_bodies].iter().any(has_mesh)
            || self.surfaces().any(is_hollow))
        {
            return Ok(());
        }
        let bodies = self.own_bodies();
        let (spheres, groups, rotations): (Vec<_>, Vec<_>, Vec<_>) =
            bodies.iter().map(|it| (it.sphere, it.group, it.rotation)).collect();
        let around = Around { model, walls: &self.walls };
        let obstacles = Obstacles::among((&spheres, &groups, &rotations), &around);
        let moved = |(slot, shift): (usize, DVec3)| {
            let BodyState { id, position, rotation, velocity, angular_velocity, .. } =
                bodies[slot].state(model);
            SetState { id: id.0, pose: Some((position + shift, rotation)), velocity, angular_velocity }
        };
        let own: Vec<SetState> =
            obstacles.ways_out(&arrived, self.backend.team()).into_iter().map(moved).collect();
        let mut states = self.backend.team().gather(own).concat();
        states.sort_by_key(|state| state.id);
        if states.is_empty() { Ok(()) } else { self.put_states(&states) }
    }

    /// Makes the world ready for the next step, after a body of this group has perhaps arrived.
    pub(super) fn settle(&mut self, arrived: Option<usize>) -> Result<(), StepError> {
        self.settle_backend()?;
        let Some(group) = arrived else { return Ok(()) };
        let overlap = self.deepest_overlap();
        if overlap > MISPLACED {
            let name = self.model.groups[group].name.clone();
            self.warnings.push(Warning::arrived_in_overlap(name, overlap, self.time()));
        }
        self.unbury(overlap > MISPLACED)
    }
}
