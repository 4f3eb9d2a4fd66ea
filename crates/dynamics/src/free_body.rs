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
        let of_form = |form: &Template| {
            self.mass * form.gyration.element_sum() / 3.0 * (self.sphere.radius() / form.radius).powi(2)
        };
        model.form(self.group).map(of_form).or(self.moment)
    }

    pub fn state(&self, model: &Model) -> BodyState {
        self.state_with(model.form(self.group), &model.periodicity)
    }

    /// The same, given its group's form.
    pub fn state_with(&self, form: Option<&Template>, periodicity: &Periodicity) -> BodyState {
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
        if let Some(form) = form {
            let origin = form.origin(self.rotation, radius);
            state.position = periodicity.wrap(center + origin);
            state.velocity += self.angular_velocity.cross(origin);
            state.scale = radius / form.radius;
            state.volume = form.volume * state.scale.powi(3);
        }
        state
    }
}
