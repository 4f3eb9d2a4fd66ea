//! Public types as they travel between ranks. They are not serialisable themselves, so that they stay free to change.

use conestep_math::glam::{Mat3, Vec3};
use conestep_math::{DVec3, WeakAxis};

use crate::contact::{Resistance, Spring, WALL};
use crate::{Contact, ContactDetails, ContactGroup, Inertia, Node, Problem, SolveReport, Status};

pub(super) type WireNode = ([DVec3; 2], f64, [f32; 2], Option<Mat3>);
type WireDetails = (Option<[Vec3; 2]>, DVec3, [f32; 5], [Vec3; 4], Option<f32>, Option<(DVec3, f64)>);
pub(super) type WireContact = ([u32; 2], [Vec3; 2], [f32; 3], WireDetails);
pub(super) type WireReport = (usize, f64, [usize; 2], [u64; 2], u32);

const STATUSES: [Status; 4] =
    [Status::Converged, Status::IterationLimit, Status::Contradiction, Status::NonFinite];

pub(super) fn of_node(problem: &Problem, node: usize) -> WireNode {
    let (&Node { velocity, angular_velocity, mass, radius, spin_response }, inertia) = problem.node(node);
    ([velocity, angular_velocity], mass, [radius, spin_response], inertia.map(|it| it.turn_per_rim))
}

/// Returns its index.
pub(super) fn add_node(problem: &mut Problem, node: WireNode) -> u32 {
    let ([velocity, angular_velocity], mass, [radius, spin_response], inertia) = node;
    if let Some(turn_per_rim) = inertia {
        problem.inertias.resize(problem.nodes.len(), Inertia::default());
        problem.inertias.push(Inertia { turn_per_rim });
    }
    problem.add_node(Node { velocity, angular_velocity, mass, radius, spin_response }) as u32
}

fn renumbered(sides: [u32; 2], number: impl Fn(u32) -> u32) -> [u32; 2] {
    sides.map(|side| if side < WALL { number(side) } else { side })
}

pub(super) fn of_contact(group: &ContactGroup, index: usize, number: impl Fn(u32) -> u32) -> WireContact {
    let Contact { first, second, normal, bias, impulse, friction, speed_tolerance } = group.contacts[index];
    let Resistance { rolling, spinning, angular_impulse, wall_spin } =
        group.resistances.get(index).copied().unwrap_or_default();
    let levers = group.levers(index).map(|levers| levers.map(|lever| lever.as_vec3()));
    let Spring { compliance: [along, across], preload } = group.spring(index);
    let details = (
        levers,
        group.wall_velocity(index),
        [group.cohesion(index) as f32, rolling, spinning, along, across],
        [angular_impulse, wall_spin, preload, group.surface_velocity(index)],
        Some(group.greatest_impulse(index) as f32).filter(|limit| limit.is_finite()),
        group.weak_axis(index).map(|axis| (axis.direction(), axis.share())),
    );
    (renumbered([first, second], number), [normal, impulse], [bias, friction, speed_tolerance], details)
}

pub(super) fn group(contacts: Vec<WireContact>, number: impl Fn(u32) -> u32) -> ContactGroup {
    let mut group = ContactGroup::default();
    for (sides, [normal, impulse], [bias, friction, speed_tolerance], details) in contacts {
        let (
            levers,
            wall_velocity,
            numbers,
            [angular_impulse, wall_spin, preload, surface_velocity],
            limit,
            axis,
        ) = details;
        let weak_axis = axis.map(|(direction, share)| WeakAxis::new(direction, share));
        let [cohesion, rolling, spinning, along, across] = numbers;
        let spring = Spring { compliance: [along, across], preload };
        let ([first, second], resistance) =
            (renumbered(sides, &number), Resistance { rolling, spinning, angular_impulse, wall_spin });
        group.push_with(
            Contact { first, second, normal, bias, impulse, friction, speed_tolerance },
            ContactDetails {
                levers,
                wall_velocity,
                surface_velocity,
                weak_axis,
                cohesion,
                resistance,
                spring,
                limit,
            },
        );
    }
    group
}

pub(super) fn of_report(
    SolveReport { status, residual, contacts, loaded, work, factorisations, busiest, .. }: SolveReport,
) -> WireReport {
    (status as usize, residual, [contacts, loaded], [work, factorisations], busiest)
}

pub(super) fn report(
    (status, residual, [contacts, loaded], [work, factorisations], busiest): WireReport,
) -> SolveReport {
    SolveReport {
        status: STATUSES[status],
        residual,
        contacts,
        loaded,
        work,
        factorisations,
        busiest,
        ..SolveReport::default()
    }
}
