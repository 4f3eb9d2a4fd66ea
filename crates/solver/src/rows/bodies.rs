//! Bodies and their contacts as rows.

use std::sync::Arc;

use conestep_math::DVec3;
use conestep_math::glam::DMat3;

use super::joints::{JointRows, JointSource};
use super::small::{MAX_WIDTH, Vector, ZERO, add_times};
use super::{Law, Mass, Progress, RowSystem, Test};
use crate::islands::{Islands, Run};
use crate::record::Trace;
use crate::stopping::{Activity, StoppingRule};
use crate::{ContactGroup, Inertia, Method, Node, Problem, SolveReport, SolverSettings};

/// One contact's rows, in physical units: the normal, two tangents, two of rolling and one of spinning.
pub(crate) struct ContactRows {
    /// The normal and the two tangents.
    frame: [DVec3; 3],
    /// Each side that is a node, with its lever and the sign of the impulse on it. By rising node.
    sides: [Option<(usize, DVec3, f64)>; 2],
    /// What the wall's motion and the bias add to the velocities.
    pub(crate) biases: Vector,
    /// The impulses that the contact holds, counted from the tip of its cone.
    pub(crate) impulses: Vector,
    /// Of sliding, rolling and spinning.
    pub(crate) limits: [f64; 3],
    pub(crate) cohesion: f64,
    /// Of the first three rows, 1/kg. The biases hold their preload, and the pull of the cone's tip is no part of it.
    pub(crate) compliances: [f64; 3],
}

/// The axis of the frame that each angular row turns about.
const TURNING_AXES: [usize; 3] = [1, 2, 0];

impl ContactRows {
    pub(crate) fn new(problem: &Problem, group: &ContactGroup, index: usize) -> Self {
        let contact = &group.contacts[index];
        let frame = frame(contact.normal());
        let side = |node: usize, place: usize, sign: f64| {
            let radius = || frame[0] * (-sign * f64::from(problem.nodes[node].radius));
            (node, group.levers(index).map_or_else(radius, |levers| levers[place]), sign)
        };
        let mut sides =
            [contact.first().map(|node| side(node, 0, -1.0)), Some(side(contact.second(), 1, 1.0))];
        sides.sort_by_key(|side| side.map(|side| side.0));
        let resistance = group.resistances.get(index).copied().unwrap_or_default();
        let in_frame = |linear: DVec3, angular: DVec3| -> Vector {
            std::array::from_fn(|row| {
                if row < 3 { frame[row].dot(linear) } else { frame[TURNING_AXES[row - 3]].dot(angular) }
            })
        };
        let cohesion = group.cohesion(index);
        let mut biases = in_frame(
            -group.wall_velocity(index) - group.surface_velocity(index).as_dvec3(),
            -resistance.wall_spin.as_dvec3(),
        );
        let mut impulses = in_frame(contact.impulse(), group.angular_impulse(index));
        // A contact that may close at any speed needs a finite bias here.
        biases[0] += contact.bias().min(f32::MAX.into());
        impulses[0] += cohesion;
        let spring = group.spring(index);
        let compliances = [0, 1, 1].map(|part| f64::from(spring.compliance[part]));
        (0..3).for_each(|row| biases[row] -= compliances[row] * frame[row].dot(spring.preload.as_dvec3()));
        let limits = [contact.friction, resistance.rolling, resistance.spinning].map(f64::from);
        Self { frame, sides, biases, impulses, limits, cohesion, compliances }
    }

    /// For each node, what the row takes of its velocity and of its angular velocity.
    pub(crate) fn jacobian(&self, row: usize) -> impl Iterator<Item = (usize, [DVec3; 2])> {
        self.sides.iter().flatten().map(move |&(node, lever, sign)| match row {
            0..3 => (node, [self.frame[row] * sign, lever.cross(self.frame[row]) * sign]),
            _ => (node, [DVec3::ZERO, self.frame[TURNING_AXES[row - 3]] * sign]),
        })
    }
}

fn frame(normal: DVec3) -> [DVec3; 3] {
    let normal = normal.normalize();
    let (first, second) = normal.any_orthonormal_pair();
    [normal, first, second]
}

/// One island as rows. Masses are shares of its first node's, and every velocity is a speed: a node's
/// spin is its rim velocity, and an angular row is multiplied by a length. So no unit shapes the result.
#[derive(Debug)]
pub(crate) struct Island {
    number: u32,
    system: RowSystem,
    guess: Vec<f64>,
    /// Each node with its index in the problem, and the mass that is 1, kg.
    nodes: Vec<(u32, Node)>,
    unit_mass: f64,
    /// For each contact's block, its group and its index there. The joints' blocks follow them.
    sources: Vec<[u32; 2]>,
    joint_sources: Vec<JointSource>,
    /// For each block.
    speed_tolerances: Vec<f64>,
    /// Each row's impulse at the tip of its cone.
    tips: Vec<f64>,
    diagonal: Vec<f64>,
    activity: Activity,
    speed_scale: f64,
}

/// An island's results, on their way back into the problem.
#[derive(Debug)]
pub(crate) struct IslandAnswer {
    pub(crate) report: SolveReport,
    nodes: Vec<(u32, Node)>,
    /// Each contact's impulse and angular impulse.
    impulses: Vec<([u32; 2], [DVec3; 2])>,
    /// Whether the answer is of no use, as it ignores that some contact has a greatest impulse or a weak axis.
    pub(crate) fails_limits: bool,
    /// By joint and row.
    joint_impulses: Vec<([usize; 2], f64)>,
}

impl Island {
    /// The island that has these runs. Its `nodes` go by local index, and hold their free velocities.
    pub(crate) fn new(problem: &Problem, islands: &Islands, runs: &[Run], nodes: Vec<(u32, Node)>) -> Self {
        let places =
            runs.iter().flat_map(|run| islands.contacts_of(run).map(|index| [run.group, index as u32]));
        let sources: Vec<[u32; 2]> = places.collect();
        let contact = |[group, index]: [u32; 2]| &problem.groups[group as usize].contacts[index as usize];
        let (unit_mass, mut activity) = (nodes[0].1.mass, Activity::default());
        let (mut masses, mut turns, mut motions) = (Vec::new(), Vec::new(), Vec::new());
        for (node, inertia) in
            nodes.iter().map(|(index, node)| (node, Inertia::of(&problem.inertias, *index as usize)))
        {
            let mass = node.mass / unit_mass;
            masses.extend([mass; 3].into_iter().chain([mass / f64::from(node.rim_response(inertia)); 3]));
            turns.push(match inertia {
                Some(_) => node.turn_per_rim(inertia).as_dmat3().transpose(),
                None => DMat3::IDENTITY / f64::from(node.radius),
            });
            let (velocity, rim) = (node.velocity, node.rim_velocity(inertia));
            activity.fastest_node = activity.fastest_node.max(velocity.length()).max(rim.length());
            motions.push([velocity.x, velocity.y, velocity.z, rim.x, rim.y, rim.z]);
        }
        let mut system = RowSystem::default();
        let (mut guess, mut tips, mut columns) = (Vec::new(), Vec::new(), Vec::new());
        for &source in &sources {
            let rows = ContactRows::new(problem, &problem.groups[source[0] as usize], source[1] as usize);
            let length = f64::from(problem.nodes[contact(source).second()].radius);
            let mut law = Law::FRICTIONLESS.with_disc(2, rows.limits[0], true);
            if rows.limits[1..] != [0.0; 2] {
                law = law.with_disc(2, rows.limits[1] / length, false).with_disc(
                    1,
                    rows.limits[2] / length,
                    false,
                );
            }
            columns.clear();
            columns.extend(
                rows.jacobian(0).flat_map(|(node, _)| {
                    6 * islands.local_indices[node]..6 * islands.local_indices[node] + 6
                }),
            );
            // Each compliant row also moves a body of its own, whose mass is the inverse of the compliance.
            let (of_nodes, compliant) = (columns.len(), || (0..3).filter(|&row| rows.compliances[row] > 0.0));
            for row in compliant() {
                columns.push(masses.len() as u32);
                masses.push((rows.compliances[row] * unit_mass).recip());
            }
            let (block, mut free) = (system.add_block(law, &columns), ZERO);
            compliant().zip(of_nodes..).for_each(|(row, column)| block[row * columns.len() + column] = 1.0);
            for (row, free) in free[..law.width()].iter_mut().enumerate() {
                let scale = if row < 3 { 1.0 } else { length };
                let mut values = block[row * columns.len()..][..of_nodes].chunks_exact_mut(3);
                for (index, [linear, angular]) in rows.jacobian(row) {
                    let node = &nodes[islands.local_indices[index] as usize].1;
                    *free += scale * (linear.dot(node.velocity) + angular.dot(node.angular_velocity));
                    let parts = [linear, turns[islands.local_indices[index] as usize] * angular * scale];
                    parts.iter().zip(&mut values).for_each(|(part, values)| part.write_to_slice(values));
                }
                *free += scale * rows.biases[row];
                guess.push(rows.impulses[row] / (scale * unit_mass));
                tips.push(if row == 0 { -rows.cohesion / unit_mass } else { 0.0 });
            }
            let first = system.len() - law.width();
            system.free[first..].copy_from_slice(&free[..law.width()]);
            activity.add_contact(problem.groups[source[0] as usize].violation(source[1] as usize, free[0]));
        }
        let mut joint_rows = JointRows {
            system: &mut system,
            masses: &mut masses,
            guess: &mut guess,
            tips: &mut tips,
            motions: &motions,
            unit_mass,
        };
        let mut joint_sources = Vec::new();
        for mechanism in islands.mechanisms.of_island(runs[0].island) {
            for joint in mechanism.joints.iter().map(|&joint| joint as usize) {
                let rows = 0..problem.joints[joint].rows.len();
                joint_sources.extend(
                    rows.filter_map(|row| joint_rows.add(problem, &islands.local_indices, [joint, row])),
                );
            }
        }
        // A motor sets the scale of an island that is at rest.
        let rigid =
            joint_sources.iter().filter(|it| !problem.joints[it.place[0]].rows[it.place[1]].is_bounded());
        activity.fastest_node =
            rigid.fold(activity.fastest_node, |most, it| most.max(system.free[it.row].abs()));
        system.mass = Some(Arc::new(Mass::diagonal(&masses)));
        if tips.iter().any(|&tip| tip != 0.0) {
            system.free = system.velocities(&tips);
        }
        let mut speed_tolerances: Vec<f64> =
            sources.iter().map(|&source| contact(source).speed_tolerance.into()).collect();
        speed_tolerances.resize(system.blocks.len(), f64::INFINITY);
        let (diagonal, speed_scale) = (system.diagonal(), problem.speed_scale);
        Self {
            number: runs[0].island,
            system,
            guess,
            nodes,
            unit_mass,
            sources,
            joint_sources,
            speed_tolerances,
            tips,
            diagonal,
            activity,
            speed_scale,
        }
    }

    /// A solve's start, judged as sweeps are or else accurately.
    pub(crate) fn start(&self, settings: &SolverSettings, is_accurate: bool) -> Progress<'_> {
        let mut rule = StoppingRule::new(settings, self.speed_scale, self.activity, self.nodes.len());
        rule.heed_interrupt(settings);
        let test = if is_accurate {
            rule.aim_accurately(settings);
            Test::Accurate(&self.diagonal, &self.speed_tolerances)
        } else {
            Test::Corrections(&self.diagonal, &self.speed_tolerances)
        };
        let method = if is_accurate { Method::Newton } else { Method::Apgd };
        let trace = Trace::new(settings, self.number, method).with_objective(self.unit_mass, || {
            let none: Vec<f64> = self.tips.iter().map(|tip| -tip).collect();
            self.system.objective(&none, &self.system.velocities(&none))
        });
        Progress::new(&self.system, settings.friction, test, rule, self.guess.clone()).traced(trace)
    }

    pub(crate) fn answer(&self, problem: &Problem, progress: Progress) -> IslandAnswer {
        let (mut impulses, mut report) = progress.finish();
        let joint_blocks = &self.system.blocks[self.sources.len()..];
        let loaded_rows = joint_blocks.iter().filter(|block| impulses[block.rows.start] != 0.0).count();
        report.loaded = report.loaded.saturating_sub(loaded_rows);
        add_times(&mut impulses, 1.0, &self.tips);
        let state = self.system.state(&impulses);
        let moved = |(&(index, mut node), change): (&(u32, Node), &[f64])| {
            node.velocity += DVec3::from_slice(change);
            node.add_rim_velocity(
                DVec3::from_slice(&change[3..]),
                Inertia::of(&problem.inertias, index as usize),
            );
            (index, node)
        };
        let in_world = |(block, &source): (&super::Block, &[u32; 2])| {
            let contact = &problem.groups[source[0] as usize].contacts[source[1] as usize];
            let (frame, mut rows) = (frame(contact.normal()), [0.0; MAX_WIDTH]);
            add_times(&mut rows, self.unit_mass, &impulses[block.rows.clone()]);
            let angular: DVec3 = (0..3).map(|row| frame[TURNING_AXES[row]] * rows[3 + row]).sum();
            let length = f64::from(problem.nodes[contact.second()].radius);
            (source, [(0..3).map(|row| frame[row] * rows[row]).sum(), angular * length])
        };
        // Rounding must not leave a row just off the bound that it is held at.
        let of_joint = |&JointSource { place, row, scale }: &JointSource| {
            let (impulse, given) = (impulses[row] * scale, &problem.joints[place[0]].rows[place[1]]);
            let is_near = |bound: &f64| (impulse / bound - 1.0).abs() < 1e-9;
            (place, given.bounds.into_iter().find(is_near).unwrap_or(impulse))
        };
        let fails_limit = |(block, &[group, index]): (&super::Block, &[u32; 2])| {
            let (group, index) = (&problem.groups[group as usize], index as usize);
            impulses[block.rows.start] * self.unit_mass > group.greatest_impulse(index)
                || group.weak_axis(index).is_some()
        };
        IslandAnswer {
            report,
            fails_limits: self.system.blocks.iter().zip(&self.sources).any(fails_limit),
            joint_impulses: self.joint_sources.iter().map(of_joint).collect(),
            nodes: self.nodes.iter().zip(state.chunks_exact(6)).map(moved).collect(),
            impulses: self.system.blocks.iter().zip(&self.sources).map(in_world).collect(),
        }
    }
}

impl IslandAnswer {
    pub(crate) fn store_nodes(&self, problem: &mut Problem) {
        self.nodes.iter().for_each(|&(index, node)| problem.nodes[index as usize] = node);
    }

    pub(crate) fn store_impulses(&self, problem: &mut Problem) {
        for &([joint, row], impulse) in &self.joint_impulses {
            problem.joints[joint].rows[row].impulse = impulse;
        }
        for &([group, index], [impulse, angular_impulse]) in &self.impulses {
            let group = &mut problem.groups[group as usize];
            group.contacts[index as usize].impulse = impulse.as_vec3();
            if let Some(resistance) = group.resistances.get_mut(index as usize) {
                resistance.angular_impulse = angular_impulse.as_vec3();
            }
        }
    }
}
