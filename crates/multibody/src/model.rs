//! What no step changes, as plain data that any backend can use.

use conestep_collision::Periodicity;
use conestep_math::DVec3;

use crate::describe::vector_at;
use crate::exclusions::Exclusions;
use crate::fluid::Fluid;
use crate::form::{Form, Forms};
use crate::joints::Joints;
use crate::merged_links::MergedLinks;
use crate::stabilisation::Recovery;
use crate::{Load, Sink, Stabilisation};

/// A named body, or a group of grains. The named bodies come first, each at the index of its id.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) material: usize,
    pub(crate) tracked: bool,
    pub(crate) has_tracked_links: bool,
    /// `None` for walls, and for balls about their origin with equal moments.
    pub(crate) form: Option<Form>,
    /// The velocity of a fixed body's surface: world frame, m/s. It is zero for all others.
    pub(crate) conveyor: DVec3,
    pub(crate) anisotropy: Option<Anisotropy>,
    pub(crate) role: Role,
    /// Whether a load acts on it, or a joint holds it.
    pub(crate) is_forced: bool,
    /// Of a named free body, kg. It is zero for all others.
    pub(crate) mass: f64,
    /// Of a named free body that is a plain ball: its radius, m, and its moment of inertia, kg·m².
    pub(crate) ball: Option<[f64; 2]>,
    /// Of its material, kg/m³.
    pub(crate) density: f64,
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
pub(crate) struct Anisotropy {
    /// Of unit length once it is checked, in the body's frame.
    pub(crate) direction: DVec3,
    /// The friction along it over that across it.
    pub(crate) ratio: f64,
}

/// What a group's bodies are to a pinch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Fixed,
    /// Driven, a conveyor, or held by a joint: it may press with any force.
    Machine,
    /// Any other free body. It yields where a machine leaves it no room.
    Loose,
}

/// What two touching materials do to each other.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Law {
    pub(crate) friction: f64,
    /// While sliding; at most `friction`.
    pub(crate) kinetic_friction: f64,
    pub(crate) restitution: f64,
    pub(crate) tangential_restitution: f64,
    /// Whether its impacts are blows: it bounces, or either material has bonds that a blow may break.
    pub(crate) is_struck: bool,
    /// The greatest torque against rolling, over the normal force, is the lesser of a length, m, and a coefficient times
    /// the reduced radius. One that is not given is infinite.
    pub(crate) rolling_friction: f64,
    pub(crate) rolling_coefficient: f64,
    /// The same about the normal, m.
    pub(crate) spinning_friction: f64,
    /// The pull that one touching pair withstands, N.
    pub(crate) cohesion: f64,
    /// J/m².
    pub(crate) work_of_adhesion: f64,
    /// Of a liquid bridge: N/m, and the gap at which it breaks, m. Either both are zero or neither is.
    pub(crate) surface_tension: f64,
    pub(crate) rupture: f64,
    /// Hertz's 1/E* and Mindlin's 1/G*, 1/Pa. Both are zero if the contact is rigid.
    pub(crate) compliance: [f64; 2],
    /// One over the crushing strength of the first and of the second material, 1/Pa. It is zero if there is none.
    pub(crate) weakness: [f64; 2],
}

impl Law {
    #[inline]
    pub(crate) fn coheres(&self) -> bool {
        self.cohesion > 0.0 || self.work_of_adhesion > 0.0 || self.surface_tension > 0.0
    }

    /// The greatest torque against rolling over the normal force, for a reduced radius, m.
    #[inline]
    pub(crate) fn rolling_length(&self, radius: impl FnOnce() -> f64) -> f64 {
        if self.rolling_coefficient.is_finite() {
            self.rolling_friction.min(self.rolling_coefficient * radius())
        } else {
            self.rolling_friction
        }
    }
}

/// The law of each pair of materials.
#[derive(Clone, Debug)]
pub(crate) struct Laws {
    count: usize,
    table: Vec<Law>,
    /// The law, if all pairs have the same.
    uniform: Option<Law>,
}

impl Laws {
    pub(crate) fn new(count: usize, of_pair: impl Fn(usize, usize) -> Law) -> Self {
        let mut table: Vec<Law> =
            (0..count * count).map(|entry| of_pair(entry / count, entry % count)).collect();
        let has_bonds: Vec<bool> =
            table.chunks(count.max(1)).map(|row| row.iter().any(Law::coheres)).collect();
        for (entry, law) in table.iter_mut().enumerate() {
            let bounces = law.restitution > 0.0 || law.tangential_restitution > 0.0;
            law.is_struck = bounces || has_bonds[entry / count] || has_bonds[entry % count];
        }
        let uniform = table.first().copied().filter(|&first| table.iter().all(|&other| other == first));
        Self { count, table, uniform }
    }

    /// Of any bond with this reduced radius, m: N.
    pub(crate) fn strongest_pull(&self, radius: f64) -> f64 {
        let bonds = self.table.iter().filter_map(|law| crate::bond::Bond::new(law, radius, 2.0 * radius));
        bonds.map(|bond| bond.force(0.0)).fold(0.0, f64::max)
    }

    /// Row by row.
    #[cfg(feature = "gpu")]
    pub(crate) fn table(&self) -> &[Law] {
        &self.table
    }
}

/// Which of the optional contact laws and shapes a world needs, so that a world pays for no others.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Uses {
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
    pub(crate) fn new(laws: &Laws, groups: &[Group], exclusions: bool) -> Self {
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
            shapes: groups.iter().any(|group| group.form.is_some()),
            uneven: groups.iter().any(|group| group.form.as_ref().is_some_and(Form::is_uneven)),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Model {
    /// Seconds.
    pub(crate) step: f64,
    /// The short steps that the mechanisms take in each step; 1 if there are no joints.
    pub(crate) substeps: u32,
    /// m/s².
    pub(crate) gravity: DVec3,
    pub(crate) periodicity: Periodicity,
    pub(crate) stabilisation: Stabilisation,
    /// That in numbers, for the present step.
    pub(crate) recovery: Recovery,
    pub(crate) laws: Laws,
    pub(crate) exclusions: Exclusions,
    pub(crate) joints: Joints,
    pub(crate) uses: Uses,
    pub(crate) fluid: Option<Fluid>,
    pub(crate) groups: Vec<Group>,
    pub(crate) forms: Forms,
    pub(crate) named_bodies: usize,
    pub(crate) merged_links: MergedLinks,
    pub(crate) loads: Vec<Load>,
    pub(crate) sinks: Vec<Sink>,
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

    /// The form of a group's bodies, unless they are plain balls.
    #[inline]
    pub(crate) fn form(&self, group: u32) -> Option<&Form> {
        if self.uses.shapes { self.forms.of(group) } else { None }
    }

    /// Whether the bodies of two groups, or of one, keep each other off.
    #[inline]
    pub(crate) fn collides(&self, groups: [u32; 2]) -> bool {
        self.exclusions.collide(groups)
    }

    /// Each load's body, and its impulse and angular impulse in the step from `time` on.
    pub(crate) fn load_impulses(&self, time: f64) -> impl Iterator<Item = (usize, [DVec3; 2])> {
        let impulse = move |signals| vector_at(signals, time + 0.5 * self.step) * self.step;
        self.loads.iter().map(move |load| (load.body.0 as usize, [&load.force, &load.torque].map(impulse)))
    }

    /// The first sink that a grain's last step led into or through.
    #[inline]
    pub(crate) fn sink_that_takes(&self, center: DVec3, velocity: DVec3) -> Option<usize> {
        self.sinks
            .iter()
            .position(|sink| sink.region.is_crossed(&self.periodicity, center, velocity * -self.step))
    }

    /// Whether what is `due` at one time happens by another, s.
    pub(crate) fn has_come(&self, due: f64, time: f64) -> bool {
        // A millionth of a step keeps rounding from holding it back for a whole one.
        due <= time + 1e-6 * self.step
    }

    /// Lends the model as it is for a short step.
    pub(crate) fn at_short_step<T>(&mut self, work: impl FnOnce(&Self) -> T) -> T {
        let long = self.step;
        self.set_step(long / f64::from(self.substeps));
        let result = work(self);
        self.set_step(long);
        result
    }

    /// Changes the step, s. That is only ever done within one of the world's.
    pub(crate) fn set_step(&mut self, step: f64) {
        self.step = step;
        self.recovery = Recovery::new(self.stabilisation, step, self.fall());
    }

    /// The diameter of the ball of equal volume, for a body of a group that has this bounding radius, m.
    #[inline]
    pub(crate) fn size(&self, group: u32, radius: f64) -> f64 {
        self.form(group).map_or(2.0 * radius, |form| form.size * radius / form.radius)
    }

    #[inline]
    pub(crate) fn role(&self, group: u32) -> Role {
        self.groups[group as usize].role
    }

    /// Whether it is a free body that a joint holds.
    #[inline]
    pub(crate) fn is_held(&self, group: u32) -> bool {
        self.role(group) == Role::Machine && self.groups[group as usize].mass > 0.0
    }

    /// After what length space repeats along each axis, or zero where it does not, m.
    pub(crate) fn periods(&self) -> DVec3 {
        DVec3::from_array(
            [0, 1, 2].map(|axis| self.periodicity.range(axis).map_or(0.0, |[min, max]| max - min)),
        )
    }

    /// How far gravity moves a body from rest in one step, m.
    pub(crate) fn fall(&self) -> f64 {
        self.gravity.length() * self.step * self.step
    }
}
