//! A world's model and walls, as the placement of grains sees them.

use conestep_beds::placement::{Obstacles, Surroundings};
use conestep_collision::Surfaces;
use conestep_collision::template::Template;
use conestep_dynamics::cpu::CpuBackend;
use conestep_dynamics::model::Model;
use conestep_dynamics::walls::Walls;

#[derive(Clone, Copy)]
pub(crate) struct Around<'a> {
    pub(crate) model: &'a Model,
    pub(crate) walls: &'a Walls,
}

impl Around<'_> {
    /// These walls and a backend's free bodies.
    pub(crate) fn obstacles<'a>(&'a self, backend: &'a CpuBackend) -> Obstacles<'a> {
        Obstacles::among(backend.placed(), self).across(backend.team())
    }
}

impl Surroundings for Around<'_> {
    fn walls(&self) -> &Surfaces {
        &self.walls.surfaces
    }

    fn owner(&self, surface: usize) -> [u32; 2] {
        [self.walls.owners[surface].body, self.walls.owners[surface].part]
    }

    fn has_wall(&self, body: usize) -> bool {
        self.walls.mover(body, 0.0).is_some()
    }

    fn named_bodies(&self) -> usize {
        self.model.named_bodies
    }

    fn name(&self, group: usize) -> &str {
        &self.model.groups[group].name
    }

    fn template(&self, group: usize) -> Option<&Template> {
        self.model.groups[group].template.as_ref()
    }

    fn is_held(&self, group: u32) -> bool {
        self.model.is_held(group)
    }

    fn collides(&self, groups: [u32; 2]) -> bool {
        self.model.collides(groups)
    }
}
