//! The columns of `final.csv`, `history.csv` and the files in `track/`.

use std::io::{self, Write};

use conestep_multibody::{BodyId, BodyState, JointId, StepReport, World};
use serde::{Deserialize, Serialize};

use super::csv::Row;
use crate::schedule::time_of;

const FINAL_HEADER: &str = "id,name,x,y,z,qw,qx,qy,qz,vx,vy,vz,wx,wy,wz,radius,mass\n";
pub(super) const TRACK_HEADER: &str = "time,x,y,z,qw,qx,qy,qz,vx,vy,vz,wx,wy,wz,fx,fy,fz,tx,ty,tz\n";
/// Without the line's end, since a joint with two coordinates has more columns.
pub(super) const JOINT_COLUMNS: &str = "time,position,speed,effort,fx,fy,fz,tx,ty,tz,gap";

pub(super) fn write_final_state(
    world: &World,
    states: impl Iterator<Item = BodyState>,
    file: &mut impl Write,
) -> io::Result<()> {
    file.write_all(FINAL_HEADER.as_bytes())?;
    let names: Vec<&str> = world.group_names().collect();
    let mut row = Row::default();
    for state in states {
        row.clear().whole(state.id().to_u64()).text(names[state.group()]);
        row.reals(pose_and_velocities(&state)).reals([state.radius(), state.mass()]);
        file.write_all(row.end().as_bytes())?;
    }
    Ok(())
}

pub(super) fn history_header(world: &World) -> String {
    let mut row = Row::default();
    for column in ["time", "bodies", "contacts", "iterations", "residual", "max_overlap", "kinetic_energy"] {
        row.text(column);
    }
    for (sink, _) in world.removed() {
        row.text(&format!("removed_{sink}"));
    }
    row.end().to_owned()
}

/// The solver's columns, which are 0 at time 0.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LastSolve {
    contacts: u64,
    iterations: u64,
    /// As bits, since JSON has no infinity.
    residual_bits: u64,
}

impl LastSolve {
    pub(crate) fn of(report: &StepReport) -> Self {
        let (contacts, iterations) = (report.contacts() as u64, report.iterations().into());
        Self { contacts, iterations, residual_bits: report.residual().to_bits() }
    }
}

pub(super) fn history_row(world: &World, solve: LastSolve, max_overlap: f64) -> String {
    Row::default()
        .reals([time_of(world)])
        .whole(world.body_count() as u64)
        .whole(solve.contacts)
        .whole(solve.iterations)
        .reals([f64::from_bits(solve.residual_bits), max_overlap, world.kinetic_energy()])
        .reals(world.removed().map(|(_, mass)| mass))
        .end()
        .to_owned()
}

/// `None` before the body arrives, and once it has left. Its sums start anew all the same.
pub(super) fn track_row(world: &mut World, body: BodyId) -> Option<String> {
    let wrench = world.take_wrench_for_results(body)?;
    let state = world.state(body)?;
    let mut row = Row::default();
    row.reals([time_of(world)]).reals(pose_and_velocities(&state));
    Some(row.reals(wrench.force().to_array()).reals(wrench.torque().to_array()).end().to_owned())
}

pub(super) fn joint_header(world: &World, joint: JointId) -> String {
    let has_second = world.joint_state(joint).is_some_and(|state| state.second_position().is_some());
    [JOINT_COLUMNS, if has_second { ",second_position,second_speed,second_effort" } else { "" }, "\n"]
        .concat()
}

pub(super) fn joint_row(world: &mut World, joint: JointId) -> Option<String> {
    let (state, reaction) = (world.joint_state(joint)?, world.take_reaction_for_results(joint)?);
    let mut row = Row::default();
    row.reals([time_of(world), state.position(), state.speed(), reaction.effort()]);
    row.reals(reaction.wrench().force().to_array())
        .reals(reaction.wrench().torque().to_array())
        .reals([state.gap()]);
    if let Some((position, speed)) = state.second_position().zip(state.second_speed()) {
        row.reals([position, speed, reaction.second_effort()]);
    }
    Some(row.end().to_owned())
}

fn pose_and_velocities(state: &BodyState) -> impl Iterator<Item = f64> {
    let rotation = state.rotation();
    (state.position().to_array().into_iter())
        .chain([rotation.w, rotation.x, rotation.y, rotation.z])
        .chain(state.velocity().to_array())
        .chain(state.angular_velocity().to_array())
}
