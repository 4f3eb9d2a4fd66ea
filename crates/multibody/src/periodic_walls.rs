//! Walls that are longer than a periodic range. They do not repeat, and bodies meet only the stretch within it.

use std::f64::consts::TAU;

use conestep_collision::{Periodicity, Step, Surface, Surfaces};
use conestep_dynamics::walls::{Kinematic, Walls};
use conestep_math::check::Fault;
use conestep_math::{DVec3, Pose};

use crate::{BodyId, World};

const AXES: [&str; 3] = ["x", "y", "z"];
/// A body that keeps moving is looked at in so many places along a period, and at so many angles of a turn.
const PHASES: u32 = 8;

/// Refuses a wall that the periodic box cuts into something else. `size` is the smallest free body's, m. A fault comes
/// with the wall's body.
pub(crate) fn check_cut_walls(
    bodies: &[Kinematic],
    periodicity: Periodicity,
    size: f64,
) -> Result<(), (usize, Fault)> {
    if periodicity == Periodicity::default() || !size.is_finite() {
        return Ok(());
    }
    let walls = |bodies: &[Kinematic]| Walls::new(bodies, periodicity, 0.0, 0.0);
    check(&walls(bodies), None, size)?;
    for (place, body) in bodies.iter().enumerate() {
        for pose in later_poses(body, periodicity) {
            let mut moved = body.clone();
            moved.pose = pose;
            let alone = walls(std::slice::from_ref(&moved));
            if (0..alone.owners.len()).any(|surface| alone.surfaces.is_cut(surface)) {
                let mut bodies = bodies.to_vec();
                bodies[place] = moved;
                check(&walls(&bodies), Some(body.index), size)?;
            }
        }
    }
    Ok(())
}

/// Poses that a body comes to, if it keeps moving along a periodic axis or keeps turning.
fn later_poses(body: &Kinematic, periodicity: Periodicity) -> Vec<Pose> {
    let ([velocity, spin], mut poses) = (body.lasting_velocities(), Vec::new());
    for share in (0..=PHASES).map(|phase| f64::from(phase) / f64::from(PHASES)) {
        for axis in (0..3).filter(|&axis| velocity[axis] != 0.0) {
            poses.extend(periodicity.range(axis).map(|[start, end]| {
                let travel = start + share * (end - start) - body.pose.position()[axis];
                body.pose.advanced(travel * DVec3::AXES[axis], DVec3::ZERO)
            }));
        }
        poses.extend(spin.try_normalize().map(|axis| body.pose.advanced(DVec3::ZERO, axis * (share * TAU))));
    }
    poses
}

/// Looks at the surfaces of one body that has `moved`, or else at all.
fn check(walls: &Walls, moved: Option<usize>, size: f64) -> Result<(), (usize, Fault)> {
    let (key, when) = if moved.is_some() { ("motion", "comes to be") } else { ("shape", "is") };
    let owners =
        walls.owners.iter().enumerate().filter(|it| moved.is_none_or(|body| body == it.1.body as usize));
    for (surface, owner) in owners {
        let (axis, cause) = if let Some(axis) = walls.surfaces.lies_outside(surface) {
            (axis, "but lies wholly outside it, where no body meets it; move it into the range".to_owned())
        } else if let Some(Step { axis, place }) = walls.surfaces.step_in(surface, size) {
            let cause = format!(
                "but is not the same at the range's two ends, so bodies would meet a step near {:?} m. Make it the same \
                 at both, or no longer than the range, which makes it repeat. For a slope, tilt gravity instead",
                place.as_vec3().to_array()
            );
            (axis, cause)
        } else {
            continue;
        };
        let cause = format!(
            "the shape {when} cut off by the periodic range in {}, being longer than it, {cause}",
            AXES[axis]
        );
        return Err((owner.body as usize, Fault::new(key, cause)));
    }
    Ok(())
}

impl World {
    /// The fixed and driven bodies that have a rib or the like beyond the periodic box, with none like it inside, and a
    /// point of each such part. `size` is the smallest free body's, m.
    #[doc(hidden)]
    pub fn parts_left_out(&self, size: f64) -> Vec<(BodyId, DVec3)> {
        let (bodies, list): (Vec<BodyId>, Vec<Surface>) =
            self.surfaces().map(|(body, shape, pose)| (body, Surface::new(shape.clone(), pose))).unzip();
        let surfaces = Surfaces::new(list, self.periodicity());
        let parts = bodies.into_iter().enumerate();
        parts.filter_map(|(index, body)| Some((body, surfaces.left_out_of(index, size)?))).collect()
    }
}
