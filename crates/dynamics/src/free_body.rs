//! A free body as it passes into a backend, or out of one.

use conestep_collision::template::Template;
use conestep_collision::{Periodicity, Sphere};
use conestep_math::{DQuat, DVec3, sphere_volume};

use crate::model::Model;
use crate::{BodyId, BodyState};

/// A free body on its way into or out of a backend. Its sphere and velocity are those of its centre of mass.
#[derive(Clone, Copy, Debug)]
pub struct FreeBody {
    pub id: u64,
    pub group: u32,
    pub sphere: Sphere,
    pub rotation: DQuat,
    pub velocity: DVec3,
    pub angular_velocity: DVec3,
    pub mass: f64,
    /// The moment of inertia, if it is not a solid ball's.
    pub moment: Option<f64>,
}

impl FreeBody {
    /// The mean of its moments of inertia, if that is not a solid ball's.
    pub(crate) fn mean_moment(&self, model: &Model) -> Option<f64> {
        let of_template = |template: &Template| {
            self.mass * template.gyration.element_sum() / 3.0
                * (self.sphere.radius() / template.radius).powi(2)
        };
        model.template(self.group).map(of_template).or(self.moment)
    }

    pub fn state(&self, model: &Model) -> BodyState {
        self.state_with(model.template(self.group), &model.periodicity)
    }

    /// The same, given its group's template.
    pub fn state_with(&self, template: Option<&Template>, periodicity: &Periodicity) -> BodyState {
        let (center, radius) = (self.sphere.center(), self.sphere.radius());
        let mut state = BodyState {
            id: BodyId(self.id),
            group: self.group as usize,
            position: center,
            center_of_mass: center,
            rotation: self.rotation,
            velocity: self.velocity,
            angular_velocity: self.angular_velocity,
            radius,
            mass: self.mass,
            scale: 1.0,
            volume: sphere_volume(radius),
        };
        if let Some(template) = template {
            let origin = template.origin(self.rotation, radius);
            state.position = periodicity.wrap(center + origin);
            state.velocity += self.angular_velocity.cross(origin);
            state.scale = radius / template.radius;
            state.volume = template.volume * state.scale.powi(3);
        }
        state
    }
}
