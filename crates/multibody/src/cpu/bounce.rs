//! Restitution.
//!
//! The step's first solve lets each impact close its gap and no more, and the bodies move by those
//! velocities. A second solve then gives the velocities that they leave with. So a body bounces from
//! the surface itself, and as high wherever in the step it arrives.

use conestep_math::DVec3;
use conestep_solver::Node;
use conestep_solver::tuning::SLOWEST_BOUNCE;
use rayon::prelude::*;

use super::assemble::Notes;
use super::bodies::Bodies;
use super::maker::{Stage, levers_of, point_velocity};
use crate::describe::LIMIT;

/// Sets the biases for the second solve, if anything bounces. `free` holds the nodes as they were
/// before the first.
pub(super) fn prepare_bounces(stage: Stage, bodies: &mut Bodies, free: &[Node], notes: &[Notes]) -> bool {
    let (count, slowest) = (bodies.problem.groups().len(), SLOWEST_BOUNCE * stage.speed_scale);
    let (solved, groups) = bodies.problem.resize_groups(count);
    let biases = (&*groups, notes).into_par_iter().map(|(group, notes)| {
        let biases =
            group.contacts().iter().zip(notes.by_contact()).enumerate().map(|(index, (contact, wall))| {
                let levers = levers_of(group, index, &bodies.spheres);
                let closing = |velocity: &dyn Fn(usize, DVec3) -> DVec3, of_wall: DVec3| {
                    let first = contact.first().map_or(of_wall, |first| velocity(first, levers[0]));
                    contact.normal().dot(first - velocity(contact.second(), levers[1]))
                };
                let wall_velocity = group.wall_velocity(index);
                if !contact.is_loaded() {
                    // A gap that is still open is for the next step to close, and to bounce from.
                    let left = contact.bias()
                        - closing(&|slot, lever| point_velocity(&solved[slot], lever), wall_velocity);
                    return if left > stage.speed_scale { LIMIT } else { left.max(0.0) };
                }
                let gained = closing(&|slot, lever| bodies.kicks[slot].at(lever), DVec3::ZERO);
                let approach =
                    closing(&|slot, lever| point_velocity(&free[slot], lever), wall_velocity) - gained;
                let first = wall.map(|wall| stage.walls.owners[wall.surface as usize].body);
                let first = first.or(contact.first().map(|first| bodies.groups[first])).unwrap_or_default();
                let restitution = stage.model.law(|| [first, bodies.groups[contact.second()]]).restitution;
                // An elastic contact that was loaded already is being pressed, and not struck.
                if restitution == 0.0 || approach <= slowest || group.is_preloaded(index) {
                    return 0.0;
                }
                // A step's velocity is that of its middle, so half of what the forces add is still to come.
                let square = (approach + 0.5 * gained).powi(2) + 2.0 * gained * contact.bias().max(0.0);
                (-restitution * square.max(0.0).sqrt() - 0.5 * gained).min(0.0)
            });
        biases.collect::<Vec<f64>>()
    });
    let biases: Vec<_> = biases.collect();
    let bounces = bodies.halo.team().any(biases.iter().flatten().any(|&bias| bias < 0.0));
    if bounces {
        (groups, biases).into_par_iter().for_each(|(group, biases)| {
            for (index, bias) in biases.into_iter().enumerate() {
                group.set_bias(index, bias);
                if bias < 0.0 {
                    group.make_rigid(index);
                }
            }
        });
    }
    bounces
}
