//! Sends a world's description to the device, in its units.

use conestep_collision::Surfaces;
use conestep_math::DVec3;

use super::layout::{self, Buffers, Push, Stage, WallOwner, flag};
use super::{Engine, Fluid, Group, Law, Owner, Setup, Template, finite};
use crate::body::{self, NONE};
use crate::device::Commands;
use crate::narrow::{NarrowPhase, TemplateShape};
use crate::units::Units;
use crate::{Gpu, GpuError};

impl Engine {
    /// An engine with no bodies and no walls yet.
    pub fn new(gpu: &Gpu, setup: &Setup) -> Result<Self, GpuError> {
        let units =
            Units::new(setup.least_radius, setup.step, setup.typical_mass, setup.near, setup.periodicity);
        let (mut commands, mut buffers) = (Commands::new(gpu), Buffers::default());
        let shape = |template: &Template| TemplateShape {
            shape: template.shape.clone(),
            center: template.center,
            radius: template.radius,
            size: template.size,
        };
        let narrow = NarrowPhase::new(&mut commands, &setup.templates.iter().map(shape).collect::<Vec<_>>());
        let named_bodies = setup.groups.iter().filter(|group| !group.is_grain).count();
        let tracked: Vec<u32> =
            (0..).zip(&setup.groups).filter(|it| it.1.is_tracked).map(|it| it.0).collect();
        commands.write(&mut buffers.space, 0, &[units.space()]);
        commands.reserve::<u32>(&mut buffers.named_slots, named_bodies);
        commands.reserve::<super::finish::TrackedSums>(&mut buffers.tracked_sums, tracked.len());

        let any = |test: fn(&Law) -> bool| setup.laws.iter().any(test);
        let has_held_balls = setup.groups.iter().any(|group| group.is_held && group.template.is_none());
        let has_weak_axes = setup.groups.iter().any(|group| group.anisotropy.is_some());
        let flags = [
            (flag::RELAXED, setup.is_relaxed),
            (flag::JACOBI, setup.jacobi.is_some()),
            (flag::USES_SHAPES, !setup.templates.is_empty()),
            (flag::USES_UNEVEN, setup.templates.iter().any(|template| template.gyration.is_some())),
            (
                flag::USES_BRAKES,
                has_weak_axes
                    || any(|law| {
                        law.rolling_friction.min(law.rolling_coefficient) + law.spinning_friction > 0.0
                            || law.coheres()
                    }),
            ),
            (flag::USES_GIVE, has_held_balls || any(|law| law.compliance[0] + law.weakness[0] > 0.0)),
        ];
        let [omega, acceptance] = setup.jacobi.unwrap_or([1.0; 2]).map(|number| number as f32);
        let stage = Stage {
            parts: 1.0,
            flags: flags.iter().filter(|flag| flag.1).map(|flag| flag.0).sum(),
            materials: setup.laws.len().isqrt() as u32,
            tolerance: finite(setup.tolerance),
            omega,
            acceptance,
            ..Stage::default()
        };
        let (broad, sort, sum, roster, manifolds, held_radii, last_sweeps) = Default::default();
        let mut engine = Self {
            commands,
            buffers,
            units,
            stage,
            broad,
            narrow,
            sort,
            sum,
            roster,
            manifolds,
            impacts: Default::default(),
            setup: setup.clone(),
            mark: None,
            named_bodies,
            tracked,
            has_merged: setup.groups.iter().any(|group| group.is_merged),
            held_radii,
            near: setup.near,
            drift: f64::INFINITY,
            last_sweeps,
        };
        engine.describe();
        engine.commands.wait().map(|()| engine)
    }

    /// Sends all of the setup that depends on the length of the step.
    pub(super) fn describe(&mut self) {
        let Self { commands, buffers, setup, units, stage, .. } = self;
        stage.fall = units.vector(setup.gravity * units.time * units.time);
        commands.write(&mut buffers.laws, 0, &setup.laws.iter().map(|it| law(it, units)).collect::<Vec<_>>());
        commands.write(&mut buffers.fluid, 0, setup.fluid.map(|it| fluid(&it, setup, units)).as_slice());
        self.send_groups();
    }

    /// Replaces the groups by the same ones with other exclusions.
    pub fn set_groups(&mut self, groups: Vec<Group>) {
        self.setup.groups = groups;
        self.send_groups();
    }

    fn send_groups(&mut self) {
        let Setup { groups, templates, .. } = &self.setup;
        let mut exclusions: Vec<u32> = Vec::new();
        let mut describe = |(index, group): (u32, &Group)| {
            let flags = [
                group.is_intangible,
                group.is_tracked,
                group.is_grain,
                group.is_held,
                group.is_machine,
                group.is_loose,
                group.template.is_some_and(|template| templates[template].shape.is_convex()),
                group.is_forced,
                group.is_merged,
            ];
            let of_balls = body::Group {
                size: 2.0,
                thinness: 1.0,
                grain: group.anisotropy.map_or([0.0; 3], |it| it.0.as_vec3().to_array()),
                anisotropy: group.anisotropy.map_or(1.0, |it| it.1 as f32),
                conveyor: self.units.vector(group.conveyor * self.units.time),
                material: group.material as u32,
                flags: (0..).zip(flags).map(|(bit, is_set)| u32::from(is_set) << bit).sum(),
                template_index: group.template.map_or(NONE, |template| template as u32),
                first_exclusion: exclusions.len() as u32,
                exclusion_count: group.passes.len() as u32,
                tracked: self.tracked.partition_point(|&other| other < index) as u32,
                ..Default::default()
            };
            exclusions.extend(&group.passes);
            group.template.map(|template| &templates[template]).map_or(of_balls, |template| {
                let in_radii = |vector: DVec3| (vector / template.radius).as_vec3().to_array();
                body::Group {
                    axes: template.axes.as_quat().to_array(),
                    gyration: in_radii(template.gyration.unwrap_or_default() / template.radius),
                    size: (template.size / template.radius) as f32,
                    thinness: template.thinness as f32,
                    centroid: in_radii(template.centroid - template.center),
                    origin: in_radii(-template.center),
                    ..of_balls
                }
            })
        };
        let described: Vec<body::Group> = (0..).zip(groups).map(&mut describe).collect();
        self.commands.write(&mut self.buffers.groups, 0, &described);
        self.commands.write(&mut self.buffers.exclusions, 0, &exclusions);
        let has_exclusions = !exclusions.is_empty() || groups.iter().any(|group| group.is_intangible);
        self.set_flag(flag::USES_EXCLUSIONS, has_exclusions);
    }

    /// Replaces the walls. Each surface has its owner.
    pub fn set_walls(&mut self, surfaces: &Surfaces, owners: &[Owner]) {
        let describe = |(owner, surface): (&Owner, &conestep_collision::Surface)| WallOwner {
            lever: self.units.vector(owner.lever),
            group: owner.group,
            rotation: owner.rotation.as_quat().to_array(),
            travel: self.units.vector(owner.travel),
            spin: surface.turn().as_vec3().to_array(),
            curvature: surface
                .shape()
                .sphere_radius()
                .map_or(0.0, |radius| self.units.scalar(radius).recip()),
            ..WallOwner::default()
        };
        let described: Vec<WallOwner> = owners.iter().zip(surfaces.list()).map(describe).collect();
        self.commands.write(&mut self.buffers.wall_owners, 0, &described);
        let groups: Vec<u32> = owners.iter().map(|owner| owner.group).collect();
        self.narrow.set_walls(&mut self.commands, &self.units, surfaces, &groups, self.near);
    }

    /// Starts a step. Each load is a named body's group, an impulse at its centre of mass, and an angular impulse.
    pub fn apply_forces(&mut self, loads: &[(usize, [DVec3; 2])]) {
        self.sort_bodies();
        self.commands.stage("forces");
        if !loads.is_empty() {
            let mut sums = vec![[DVec3::ZERO; 2]; self.named_bodies];
            for &(group, [impulse, angular]) in loads {
                sums[group] = [sums[group][0] + impulse, sums[group][1] + angular];
            }
            let in_units = |vector: DVec3| (vector / self.units.impulse()).as_vec3().to_array();
            let push = |&[impulse, angular]: &[DVec3; 2]| Push {
                impulse: in_units(impulse),
                angular: in_units(angular / self.units.length),
                ..Push::default()
            };
            self.commands.write(&mut self.buffers.loads, 0, &sums.iter().map(push).collect::<Vec<_>>());
        }
        self.set_flag(flag::USES_LOADS, !loads.is_empty());
        self.set_flag(flag::STRUCK, false);
        self.for_bodies(("step/forces", if self.setup.fluid.is_some() { "in_fluid" } else { "in_vacuum" }));
    }
}

fn law(law: &Law, units: &Units) -> layout::Law {
    layout::Law {
        friction: finite(law.friction),
        kinetic_friction: finite(law.kinetic_friction),
        restitution: law.restitution as f32,
        tangential_restitution: law.tangential_restitution as f32,
        is_struck: law.is_struck.into(),
        rolling_coefficient: finite(law.rolling_coefficient),
        adhesion: finite(law.adhesion * units.length / units.force()),
        capillarity: finite(law.capillarity * units.length / units.force()),
        rupture: finite(law.rupture / units.length),
        rolling_friction: finite(law.rolling_friction / units.length),
        spinning_friction: finite(law.spinning_friction / units.length),
        cohesion: finite(law.cohesion * units.time / units.impulse()),
        compliance: finite(law.compliance[0] * units.stress()),
        shear_compliance: finite(law.compliance[1] * units.stress()),
        first_weakness: finite(law.weakness[0] * units.stress()),
        second_weakness: finite(law.weakness[1] * units.stress()),
    }
}

fn fluid(fluid: &Fluid, setup: &Setup, units: &Units) -> layout::Fluid {
    let up = (-setup.gravity).normalize_or(DVec3::Z);
    // A surface beyond the range of positions is as good as one at its end.
    let range = 0.5 * crate::units::RANGE * units.length;
    let height = fluid.level.map_or(0.0, |level| (level - up.dot(setup.near)).clamp(-range, range));
    let (level_high, level_low) = units.point(setup.near + up * height);
    layout::Fluid {
        velocity: units.vector(fluid.velocity * units.time),
        density: finite(fluid.density * units.length.powi(3) / units.mass),
        up: up.as_vec3().to_array(),
        viscosity: finite(fluid.viscosity * units.length * units.time / units.mass),
        level_high,
        drag_coefficient: finite(fluid.drag_coefficient),
        level_low,
        has_level: fluid.level.is_some().into(),
    }
}
