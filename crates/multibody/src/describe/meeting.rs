//! The pairs of materials that can touch in a world, and what they end up with.

use conestep_dynamics::model::Law;

use super::MaterialId;
use crate::WorldBuilder;

/// Two materials that can touch, because a free body or a grain is of one and any other body of the other.
#[derive(Clone, Debug)]
pub struct Meeting {
    materials: [MaterialId; 2],
    are_walls: [bool; 2],
    law: Law,
}

impl Meeting {
    /// The two, in the order in which they were added. They may be the same.
    pub fn materials(&self) -> [MaterialId; 2] {
        self.materials
    }

    /// For each, whether it is a wall to the other: that of a fixed or driven body against free ones, or of any named
    /// body against grains.
    pub fn are_walls(&self) -> [bool; 2] {
        self.are_walls
    }

    /// The friction, and each other coefficient that has an effect, by its key in a scene. `contact_modulus` is Hertz's
    /// E*, Pa. Where both rolling keys stand, a contact takes the smaller length.
    pub fn coefficients(&self) -> impl Iterator<Item = (&'static str, f64)> + use<> {
        let (law, rolls) = (self.law, self.law.rolling_length(|| 1.0) > 0.0);
        let kinetic =
            (law.kinetic_friction < law.friction).then_some(("kinetic_friction", law.kinetic_friction));
        let others = [
            ("restitution", law.restitution),
            ("tangential_restitution", law.tangential_restitution),
            ("rolling_friction", if rolls { law.rolling_friction } else { 0.0 }),
            ("rolling_coefficient", if rolls { law.rolling_coefficient } else { 0.0 }),
            ("spinning_friction", law.spinning_friction),
            ("cohesion", law.cohesion),
            ("work_of_adhesion", law.work_of_adhesion),
            ("surface_tension", law.surface_tension),
            ("bridge_volume", law.rupture.powi(3)),
            ("contact_modulus", law.compliance[0].recip()),
        ];
        let others = others.into_iter().filter(|it| it.1 > 0.0 && it.1.is_finite());
        [("friction", law.friction)].into_iter().chain(kinetic).chain(others)
    }
}

/// How many bodies of each kind are of one material.
#[derive(Clone, Copy, Default)]
struct Users {
    grains: usize,
    free: usize,
    others: usize,
}

impl WorldBuilder {
    /// The pairs of materials that can touch among the bodies and grains that have been added.
    pub fn meetings(&self) -> Vec<Meeting> {
        let mut users = vec![Users::default(); self.materials.len()];
        for body in self.bodies.iter().filter(|body| !body.is_intangible) {
            let users = &mut users[body.material.0];
            *if body.is_free() { &mut users.free } else { &mut users.others } += 1;
        }
        self.grains.iter().for_each(|grains| users[grains.material.0].grains += 2);
        let moving = |material: usize| users[material].grains + users[material].free;
        let meets = |a: usize, b: usize| moving(a) > 0 && moving(b) + users[b].others > usize::from(a == b);
        let is_wall = |a: usize, b: usize| users[a].others * moving(b) + users[a].free * users[b].grains > 0;
        let pairs = (0..users.len()).flat_map(|a| (a..users.len()).map(move |b| [a, b]));
        let describe = |[a, b]: [usize; 2]| Meeting {
            materials: [MaterialId(a), MaterialId(b)],
            are_walls: [is_wall(a, b), is_wall(b, a)],
            law: self.pair(a, b).law(&self.materials),
        };
        pairs.filter(|&[a, b]| meets(a, b) || meets(b, a)).map(describe).collect()
    }
}
