//! The bodies that joints hold. The host keeps their state, and solves their joints in double precision.

use conestep_math::DVec3;
use conestep_math::glam::Vec3;

use super::layout::{HeldBody, Touched, Turning};
use super::roster::motion_of;
use super::{Engine, Held, Mechanism};
use crate::body::Motion;

impl Engine {
    /// After the forces, gives each held body that is present its place, its inertia and its free motion.
    pub fn set_held(&mut self, held: &[Held]) {
        if !self.held_radii.iter().map(|it| it.0).eq(held.iter().map(|it| it.body.group)) {
            self.held_radii = held.iter().map(|it| (it.body.group, it.body.radius)).collect();
            self.commands.write(
                &mut self.buffers.held_groups,
                0,
                &held.iter().map(|it| it.body.group).collect::<Vec<_>>(),
            );
            self.commands.reserve::<u32>(&mut self.buffers.held_degrees, held.len());
        }
        self.send_held(held, "take_states");
    }

    /// After a solve, gives the same bodies the motions with which their joints are shut.
    pub fn set_held_solved(&mut self, held: &[Held]) {
        self.send_held(held, "take_solved");
    }

    fn send_held(&mut self, held: &[Held], kernel: &'static str) {
        let units = &self.units;
        let describe = |Held { body, own_mass, before, inverse_inertia }: &Held| {
            let turning = (*inverse_inertia * (body.radius * body.radius * units.mass)).as_mat3();
            let across = [turning.y_axis.z, turning.z_axis.x, turning.x_axis.y];
            HeldBody {
                place: units.place(body.center, body.radius, body.group),
                rotation: body.rotation.as_quat().to_array(),
                motion: motion_of(body, [body.velocity, body.spin], units),
                before: Motion {
                    inverse_mass: (units.mass / own_mass) as f32,
                    ..motion_of(body, *before, units)
                },
                turning: Turning { diagonal: turning.diagonal().to_array(), across, ..Turning::default() },
            }
        };
        self.commands.write(&mut self.buffers.held, 0, &held.iter().map(describe).collect::<Vec<_>>());
        self.for_each(("step/held", kernel), held.len() as u32);
    }

    /// Returns the number of their rows.
    pub(super) fn send_mechanisms(&mut self, mechanisms: &[Mechanism]) -> u32 {
        let (mut touched, mut answers): (Vec<Touched>, Vec<f32>) = Default::default();
        for Mechanism { bodies, answers: matrix, motions } in mechanisms {
            let (first, count, start) = (touched.len() as u32, bodies.len() as u32, answers.len() as u32);
            touched.extend(bodies.iter().map(|&body| Touched {
                group: self.held_radii[body].0,
                first,
                count,
                start,
            }));
            // On the device, angular velocities are times the radius, and angular impulses over it.
            let arms: Vec<f64> =
                bodies.iter().flat_map(|&body| [[1.0; 3], [self.held_radii[body].1; 3]]).flatten().collect();
            let columns = matrix.chunks(arms.len()).zip(arms.iter().map(|arm| arm * self.units.mass));
            for (column, factor) in columns.chain([(&motions[..], self.units.speed().recip())]) {
                answers.extend(column.iter().zip(&arms).map(|(entry, arm)| (entry * arm * factor) as f32));
            }
        }
        self.commands.write(&mut self.buffers.touched, 0, &touched);
        self.commands.write(&mut self.buffers.answers, 0, &answers);
        self.commands.reserve::<[f32; 6]>(&mut self.buffers.touched_impulses, touched.len());
        6 * touched.len() as u32
    }

    /// What the device has summed for the bodies of these mechanisms, in SI units.
    pub(super) fn impulses_on(
        &self,
        mechanisms: &[Mechanism],
        totals: Vec<[[f32; 3]; 2]>,
    ) -> Vec<[DVec3; 2]> {
        let convert = |(&body, total): (&usize, [[f32; 3]; 2])| {
            let [impulse, twist] = total.map(|vector| Vec3::from(vector).as_dvec3() * self.units.impulse());
            [impulse, twist * self.held_radii[body].1]
        };
        mechanisms.iter().flat_map(|mechanism| &mechanism.bodies).zip(totals).map(convert).collect()
    }
}
