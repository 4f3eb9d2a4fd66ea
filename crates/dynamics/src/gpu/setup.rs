//! Describes a world to the device, or says what keeps it off.

use std::sync::{Mutex, OnceLock};

use conestep_gpu::engine::{Engine, Group, Law, Setup, Template};
use conestep_gpu::{Gpu, GpuError};
use conestep_math::DVec3;
use conestep_solver::{FrictionModel, Method, Solver, SolverSettings};
use serde::{Deserialize, Serialize};

use super::{GpuBackend, to_device};
use crate::cpu::CpuBackend;
use crate::model::{Model, Role};
use crate::walls::Walls;

/// A mechanism goes to the device as a dense matrix, which takes up to 38 MB for this many joints.
const MAX_JOINTS: usize = 512;

/// The sizes, masses and places of the bodies that a world has or will have. They set the device's units.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Scales {
    pub(super) least_radius: f64,
    masses: [f64; 2],
    center_sum: DVec3,
    count: f64,
}

impl Scales {
    /// From each body's centre, radius and mass.
    pub fn of(bodies: impl Iterator<Item = (DVec3, f64, f64)>) -> Self {
        let none =
            Self { least_radius: f64::MAX, masses: [f64::MAX, 0.0], center_sum: DVec3::ZERO, count: 0.0 };
        let all = bodies.fold(none, |scales, (center, radius, mass)| Self {
            least_radius: scales.least_radius.min(radius),
            masses: [scales.masses[0].min(mass), scales.masses[1].max(mass)],
            center_sum: scales.center_sum + center,
            count: scales.count + 1.0,
        });
        // Without bodies any units will do.
        if all.count > 0.0 { all } else { Self { least_radius: 1.0, masses: [1.0; 2], count: 1.0, ..none } }
    }
}

fn are_held(model: &Model) -> Vec<bool> {
    let mut are_held = vec![false; model.groups.len()];
    model.joints.held.iter().filter_map(|held| held.body).for_each(|body| are_held[body] = true);
    are_held
}

/// What the world has that the GPU cannot do, if anything.
pub fn lacks(model: &Model, settings: &SolverSettings) -> Option<String> {
    let mut joints = vec![0; model.joints.mechanisms];
    model.joints.list.iter().for_each(|link| joints[link.mechanism] += 1);
    let is_loose_shape =
        |(group, is_held): (&crate::model::Group, bool)| group.template.is_some() && !is_held;
    if !matches!(settings.method(), Method::Auto | Method::Sweeps | Method::Pgj) {
        Some(format!("the method \"{}\"", settings.method().name()))
    } else if settings.is_double() {
        Some("double precision, which a tolerance under 0.01 also asks for".into())
    } else if model.substeps > 1 {
        Some("substeps".into())
    } else if joints.iter().any(|&count| count > MAX_JOINTS) {
        Some(format!("a mechanism of over {MAX_JOINTS} joints"))
    } else if model.fluid.as_ref().is_some_and(|fluid| fluid.on_device().level.is_some())
        && model.groups.iter().zip(are_held(model)).any(is_loose_shape)
    {
        Some("a fluid with a level, among bodies that are not balls".into())
    } else {
        None
    }
}

pub(super) fn groups(model: &Model, are_held: &[bool]) -> Vec<Group> {
    let describe = |(index, group): (usize, &crate::model::Group)| {
        let (is_intangible, passes) = model.exclusions.of(index);
        Group {
            material: group.material,
            template: model.templates.place(index),
            conveyor: group.conveyor,
            anisotropy: group.anisotropy.map(|it| (it.direction, it.ratio)),
            is_grain: index >= model.named_bodies,
            is_tracked: group.is_watched(),
            is_merged: group.has_tracked_links,
            is_held: are_held[index],
            is_machine: group.role == Role::Machine,
            is_loose: group.role == Role::Loose,
            is_forced: group.is_forced,
            is_intangible,
            passes: passes.to_vec(),
        }
    };
    model.groups.iter().enumerate().map(describe).collect()
}

fn template(template: &conestep_collision::template::Template) -> Template {
    let &conestep_collision::template::Template { center, centroid, radius, size, axes, .. } = template;
    Template {
        shape: template.shape.clone(),
        center,
        centroid,
        radius,
        size,
        axes,
        gyration: template.is_uneven().then_some(template.gyration),
        thinness: template.thinness(),
    }
}

fn law(law: &crate::model::Law) -> Law {
    Law {
        friction: law.friction,
        kinetic_friction: law.kinetic_friction,
        restitution: law.restitution,
        tangential_restitution: law.tangential_restitution,
        is_struck: law.is_struck,
        rolling_friction: law.rolling_friction,
        rolling_coefficient: law.rolling_coefficient,
        spinning_friction: law.spinning_friction,
        cohesion: law.cohesion,
        adhesion: law.adhesion(),
        capillarity: law.capillarity(),
        rupture: law.rupture,
        compliance: law.compliance,
        weakness: law.weakness,
    }
}

impl GpuBackend {
    /// Takes the host's bodies over. After an error the host is as it was.
    pub fn new(
        gpu: &Gpu,
        host: &mut CpuBackend,
        stage: (&Model, &Walls),
        scales: Scales,
    ) -> Result<Self, GpuError> {
        Self::filled_by(gpu, host, stage, scales, |engine, host| {
            engine.insert(&host.bodies().map(|body| to_device(&body)).collect::<Vec<_>>())?;
            engine.start_from(host.last_impulses())
        })
    }

    /// The same, where `fill` gives the new engine those bodies.
    pub(super) fn filled_by(
        gpu: &Gpu,
        host: &mut CpuBackend,
        (model, walls): (&Model, &Walls),
        scales: Scales,
        fill: impl FnOnce(&mut Engine, &CpuBackend) -> Result<(), GpuError>,
    ) -> Result<Self, GpuError> {
        let (settings, are_held) = (host.solver.settings(), are_held(model));
        let setup = Setup {
            step: model.step,
            gravity: model.gravity,
            periodicity: model.periodicity,
            least_radius: scales.least_radius,
            typical_mass: scales.masses[0].sqrt() * scales.masses[1].sqrt(),
            near: scales.center_sum / scales.count,
            templates: model.templates.distinct().iter().map(template).collect(),
            groups: groups(model, &are_held),
            laws: model.laws.table().iter().map(law).collect(),
            fluid: model.fluid.as_ref().map(|fluid| fluid.on_device()),
            is_relaxed: settings.friction() == FrictionModel::Relaxed,
            jacobi: (settings.method() == Method::Pgj).then(|| [settings.omega(), settings.lambda()]),
            tolerance: settings.tolerance(),
        };
        let mut engine = Engine::new(gpu, &setup)?;
        fill(&mut engine, host)?;
        let for_joints =
            Solver::new(SolverSettings::default()).map_err(|error| GpuError::Internal(error.to_string()))?;
        host.keep_only(|group| are_held[group as usize]);
        let mut backend = Self {
            engine: Mutex::new(engine),
            gpu: gpu.clone(),
            solver: std::mem::replace(&mut host.solver, for_joints),
            are_held,
            scales,
            impulses: Vec::new(),
            marked_impulses: Vec::new(),
            greatest_speeds: DVec3::ZERO,
            failure: OnceLock::new(),
            has_warned_of_crowding: false,
        };
        backend.set_walls(walls);
        Ok(backend)
    }
}
