//! What no step changes, as plain data that any backend can use.

pub mod bond;
pub mod exclusions;
pub mod fluid;
pub mod hertz;
pub mod joints;
pub mod laws;
pub mod load;
pub mod merged_link;
pub mod merged_links;
pub mod mobility;
pub mod signal;
pub mod stabilisation;

use conestep_collision::Periodicity;
use conestep_collision::template::{Template, Templates};
use conestep_math::DVec3;
use joints::Joints;

use crate::{Load, Stabilisation};
use exclusions::Exclusions;
use fluid::Fluid;
use merged_links::MergedLinks;
use stabilisation::Recovery;

pub use laws::{Law, Laws};
pub use mobility::Mobility;
pub use signal::{Course, vector_at};

/// A named body, or a group of grains. The named bodies come first, each at the index of its id.
#[derive(Clone, Debug)]
pub struct Group {
    pub name: String,
    pub material: usize,
    pub tracked: bool,
    pub has_tracked_links: bool,
    /// `None` for walls, and for balls about their origin with equal moments.
    pub template: Option<Template>,
    /// The velocity of a fixed body's surface: world frame, m/s. It is zero for all others.
    pub conveyor: DVec3,
    pub anisotropy: Option<Anisotropy>,
    pub role: Role,
    /// Whether a load acts on it, or a joint holds it.
    pub is_forced: bool,
    /// Of a named free body, kg. It is zero for all others.
    pub mass: f64,
    /// Of a named free body that is a plain ball: its radius, m, and its moment of inertia, kg·m².
    pub ball: Option<[f64; 2]>,
    /// Of its material, kg/m³.
    pub density: f64,
}

impl Group {
    /// Whether its contacts count towards some tracked sum.
    #[inline]
    pub(crate) fn is_watched(&self) -> bool {
        self.tracked | self.has_tracked_links
    }
}

/// Friction that differs along a direction of a body's surface.
#[derive(Clone, Copy, Debug)]
pub struct Anisotropy {
    /// Of unit length once it is checked, in the body's frame.
    pub direction: DVec3,
    /// The friction along it over that across it.
    pub ratio: f64,
}

/// What a group's bodies are to a pinch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Fixed,
    /// Driven, a conveyor, or held by a joint: it may press with any force.
    Machine,
    /// Any other free body. It yields where a machine leaves it no room.
    Loose,
}

/// Which of the optional contact laws and shapes a world needs, so that a world pays for no others.
#[derive(Clone, Copy, Debug, Default)]
pub struct Uses {
    pub(crate) kinetic: bool,
    pub(crate) blows: bool,
    /// Rolling or spinning friction.
    pub(crate) resistance: bool,
    pub(crate) cohesion: bool,
    /// The widest gap that a liquid bridge spans, m.
    pub(crate) bridge: f64,
    pub(crate) anisotropy: bool,
    pub(crate) elasticity: bool,
    pub(crate) crushing: bool,
    /// Loose bodies together with machines, and together with machines that joints hold.
    pub(crate) machines: bool,
    pub(crate) free_machines: bool,
    /// Loose bodies that have names.
    pub(crate) named_loose: bool,
    pub(crate) exclusions: bool,
    /// Free bodies that are not plain balls, and such whose moments of inertia differ.
    pub(crate) shapes: bool,
    pub(crate) uneven: bool,
}

impl Uses {
    /// Materials that no group is made of do not count.
    pub fn new(laws: &Laws, groups: &[Group], exclusions: bool) -> Self {
        let mut is_used = vec![false; laws.count];
        groups.iter().for_each(|group| is_used[group.material] = true);
        let used = || {
            let entries = laws.table.iter().enumerate();
            entries.filter(|it| is_used[it.0 / laws.count] && is_used[it.0 % laws.count]).map(|it| it.1)
        };
        let any = |test: fn(&Law) -> bool| used().any(test);
        let has_loose = groups.iter().any(|group| group.role == Role::Loose);
        let machines = || groups.iter().filter(|group| group.role == Role::Machine);
        Self {
            kinetic: any(|law| law.kinetic_friction < law.friction),
            blows: any(|law| law.is_struck),
            resistance: any(|law| law.rolling_length(|| 1.0) > 0.0 || law.spinning_friction > 0.0),
            cohesion: any(Law::coheres),
            bridge: used().map(|law| law.rupture).fold(0.0, f64::max),
            anisotropy: groups.iter().any(|group| group.anisotropy.is_some()),
            elasticity: any(|law| law.compliance[0] > 0.0),
            crushing: any(|law| law.weakness[0] > 0.0),
            machines: has_loose && machines().next().is_some(),
            free_machines: has_loose && machines().any(|group| group.mass > 0.0),
            named_loose: groups.iter().any(|group| group.role == Role::Loose && group.mass > 0.0),
            exclusions,
            shapes: groups.iter().any(|group| group.template.is_some()),
            uneven: groups.iter().any(|group| group.template.as_ref().is_some_and(Template::is_uneven)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Model {
    /// Seconds.
    pub step: f64,
    /// The short steps that the mechanisms take in each step; 1 if there are no joints.
    pub substeps: u32,
    /// m/s².
    pub gravity: DVec3,
    pub periodicity: Periodicity,
    pub stabilisation: Stabilisation,
    /// That in numbers, for the present step.
    pub recovery: Recovery,
    pub laws: Laws,
    pub exclusions: Exclusions,
    pub joints: Joints,
    pub uses: Uses,
    pub fluid: Option<Fluid>,
    pub groups: Vec<Group>,
    pub templates: Templates,
    pub named_bodies: usize,
    pub merged_links: MergedLinks,
    pub loads: Vec<Load>,
}

impl Model {
    /// The law between two groups, which are only looked up if it depends on them.
    #[inline]
    pub(crate) fn law(&self, groups: impl FnOnce() -> [u32; 2]) -> &Law {
        self.laws.uniform.as_ref().unwrap_or_else(|| {
            let [a, b] = groups().map(|group| self.groups[group as usize].material);
            &self.laws.table[a * self.laws.count + b]
        })
    }

    /// The template of a group's bodies, unless they are plain balls.
    #[inline]
    pub(crate) fn template(&self, group: u32) -> Option<&Template> {
        if self.uses.shapes { self.templates.of(group) } else { None }
    }

    /// Whether the bodies of two groups, or of one, keep each other off.
    #[inline]
    pub fn collides(&self, groups: [u32; 2]) -> bool {
        self.exclusions.collide(groups)
    }

    /// Each load's body, and its impulse and angular impulse in the step from `time` on.
    pub(crate) fn load_impulses(&self, time: f64) -> impl Iterator<Item = (usize, [DVec3; 2])> {
        let impulse = move |signals| vector_at(signals, time + 0.5 * self.step) * self.step;
        self.loads.iter().map(move |load| (load.body.0 as usize, [&load.force, &load.torque].map(impulse)))
    }

    /// Whether what is `due` at one time happens by another, s.
    pub fn has_come(&self, due: f64, time: f64) -> bool {
        // A millionth of a step keeps rounding from holding it back for a whole one.
        due <= time + 1e-6 * self.step
    }

    /// Lends the model as it is for a short step.
    pub fn at_short_step<T>(&mut self, work: impl FnOnce(&Self) -> T) -> T {
        let long = self.step;
        self.set_step(long / f64::from(self.substeps));
        let result = work(self);
        self.set_step(long);
        result
    }

    /// Changes the step, s. That is only ever done within one of the world's.
    pub fn set_step(&mut self, step: f64) {
        self.step = step;
        self.recovery = Recovery::new(self.stabilisation, step, self.fall());
    }

    /// The diameter of the ball of equal volume, for a body of a group that has this bounding radius, m.
    #[inline]
    pub fn size(&self, group: u32, radius: f64) -> f64 {
        self.template(group).map_or(2.0 * radius, |template| template.size * radius / template.radius)
    }

    #[inline]
    pub(crate) fn role(&self, group: u32) -> Role {
        self.groups[group as usize].role
    }

    /// Whether it is a free body that a joint holds.
    #[inline]
    pub fn is_held(&self, group: u32) -> bool {
        self.role(group) == Role::Machine && self.groups[group as usize].mass > 0.0
    }

    /// How far gravity moves a body from rest in one step, m.
    pub(crate) fn fall(&self) -> f64 {
        self.gravity.length() * self.step * self.step
    }
}
