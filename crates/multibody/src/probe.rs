//! Measurements of the grains in a region.
//!
//! A grain on the region's edge counts by the share of it that is inside, and so does each lever from
//! a centre of mass to a contact. A slab of a resting bed then shows the weight above it however its
//! faces cut the layers.

use std::collections::BTreeMap;

use conestep_beds::region::{RegionKind, spread_point};
use conestep_collision::Periodicity;
use conestep_math::check::{Fault, measurable, require};
use conestep_math::glam::DMat3;
use conestep_math::{DVec3, sphere_volume};
use serde::{Deserialize, Serialize};

use crate::error::About;
use crate::world::Order;
use crate::{BodyId, BodyState, ModelError, Region, Subject, World};

/// The points at which a grain, and a lever, is tried where it crosses the region's edge.
const POINTS_IN_GRAIN: usize = 64;
const POINTS_ON_LEVER: u32 = 16;
/// A cell of the mixing index has room for this many grains along its edge, unless it is given.
const GRAINS_ALONG_CELL: f64 = 5.0;

/// Measures the grains in one region of one world.
///
/// ```
/// # use conestep_multibody::*;
/// let mut builder = WorldBuilder::new(0.001);
/// let glass = builder.add_material(Material::new("glass", 2500.0, 0.4))?;
/// let region = Region::aligned_box(DVec3::ZERO, DVec3::splat(0.1));
/// let beads = Grains::scattered("beads", glass, Amount::fill(), [0.004, 0.005], region.clone());
/// builder.add_grains(beads.with_packing(0.5))?;
/// let world = builder.build()?;
/// assert!((Probe::new(&world, region)?.measure(&world).packing() - 0.5).abs() < 0.001);
/// # Ok::<(), ModelError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Probe {
    region: Region,
    volume: f64,
    /// For each group, whether it is measured, and whether it is the one side of the mixing index.
    is_measured: Vec<bool>,
    is_marked: Vec<bool>,
    cell: Option<f64>,
}

/// A probe on its way to the other ranks.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SentProbe(RegionKind, f64, [Vec<bool>; 2], Option<f64>);

impl From<&Probe> for SentProbe {
    fn from(probe: &Probe) -> Self {
        let Probe { region, volume, is_measured, is_marked, cell } = probe.clone();
        Self(region.0, volume, [is_measured, is_marked], cell)
    }
}

impl SentProbe {
    pub(crate) fn into_probe(self) -> Probe {
        let Self(region, volume, [is_measured, is_marked], cell) = self;
        Probe { region: Region(region), volume, is_measured, is_marked, cell }
    }
}

/// What a [`Probe`] found at one time.
#[derive(Clone, Copy, Debug)]
pub struct Measurement {
    count: u64,
    mass: f64,
    packing: f64,
    velocity: Option<DVec3>,
    coordination: Option<f64>,
    stress: Option<DMat3>,
    mixing: Option<f64>,
}

/// A body that may reach into the region.
struct Member {
    state: BodyState,
    /// The share of its volume that is inside.
    share: f64,
    is_whole: bool,
    has_center: bool,
}

impl Probe {
    /// A probe of all the world's grains, and none of its named bodies.
    ///
    /// # Errors
    /// If the region makes no sense, or is longer than the periodic box.
    pub fn new(world: &World, region: Region) -> Result<Self, ModelError> {
        region.check().and_then(|()| region.fits_period(&world.periodicity())).map_err(refusal)?;
        let is_measured: Vec<bool> =
            (0..world.group_names().len()).map(|group| world.supply(group).is_some()).collect();
        Ok(Self {
            volume: region.volume(),
            region,
            is_marked: vec![false; is_measured.len()],
            is_measured,
            cell: None,
        })
    }

    /// Measures just these [groups](BodyState::group), which may be named bodies too.
    ///
    /// # Errors
    /// If there is none, or one is not the world's.
    pub fn with_groups(self, groups: &[usize]) -> Result<Self, ModelError> {
        Ok(Self { is_measured: self.marks("groups", groups)?, ..self })
    }

    /// Also measures how well these groups are mixed with the other measured ones, in cubic cells
    /// with this edge, m. By default a full cell holds about 75 grains.
    ///
    /// # Errors
    /// If the groups are not some, but not all, of those measured, or the edge is not positive.
    pub fn with_mixing(self, groups: &[usize], cell: Option<f64>) -> Result<Self, ModelError> {
        let is_marked = self.marks("mixing", groups)?;
        let is_part = groups.iter().all(|&group| self.is_measured[group]) && is_marked != self.is_measured;
        require(is_part, "mixing", || {
            "must name some of the groups that are measured, and leave others to mix with".into()
        })
        .and(cell.map_or(Ok(()), |cell| measurable("cell", cell)))
        .map_err(refusal)?;
        Ok(Self { is_marked, cell, ..self })
    }

    fn marks(&self, key: &'static str, groups: &[usize]) -> Result<Vec<bool>, ModelError> {
        let all = 0..self.is_measured.len();
        let is_sound = !groups.is_empty() && groups.iter().all(|group| all.contains(group));
        require(is_sound, key, || "needs one or more of the world's groups".into()).map_err(refusal)?;
        Ok(all.map(|group| groups.contains(&group)).collect())
    }

    /// Measures the present state, and the forces of the last step if it was [recorded](World::record_contacts).
    /// If the state was lost with a GPU, no body is counted and every other figure is NaN.
    pub fn measure(&self, world: &World) -> Measurement {
        let _turn = world.order(|| Order::Measure(Box::new(self.into())));
        let (periodicity, team) = (world.periodicity(), world.team());
        let member = |state: BodyState| {
            self.is_measured.get(state.group).filter(|&&is| is).and_then(|_| self.member(state, &periodicity))
        };
        // A body's contacts lie on any rank. Its id says where it meets them.
        let members: Vec<Member> = match world.ranks() {
            1 => world.states().filter_map(member).collect(),
            _ => world.dealt_by_id(|state| member(state).is_some()).into_iter().filter_map(member).collect(),
        };
        if world.has_failed() {
            return Measurement::LOST;
        }
        let total = |of: fn(&BodyState) -> f64| {
            team.reduce(members.iter().fold(0.0, |sum, body| sum + body.share * of(&body.state)), |a, b| {
                a + b
            })
        };
        let (_, count) = team.count_before(members.iter().filter(|body| body.has_center).count() as u64);
        let momenta = members.iter().map(|body| body.share * body.state.mass * body.velocity(&periodicity));
        let (mass, momentum) = (total(BodyState::mass), team.reduce(momenta.sum::<DVec3>(), |a, b| a + b));
        let velocity = (mass > 0.0).then(|| momentum / mass);
        let agitation = members.iter().map(|body| {
            let stray = body.velocity(&periodicity) - velocity.unwrap_or_default();
            outer(stray, stray) * (body.share * body.state.mass)
        });
        let contacts = world.has_recorded().then(|| {
            let (neighbours, moment) = self.contacts(&members, world);
            let own = (neighbours, 0.5 * (moment + moment.transpose()) + agitation.sum::<DMat3>());
            team.reduce(own, |a, b| (a.0 + b.0, a.1 + b.1))
        });
        Measurement {
            count,
            mass,
            packing: total(BodyState::volume) / self.volume,
            velocity,
            coordination: contacts
                .filter(|_| count > 0)
                .map(|(neighbours, _)| neighbours as f64 / count as f64),
            stress: contacts.map(|(_, moment)| moment / self.volume),
            mixing: self.mixing(&members, world),
        }
    }

    fn member(&self, state: BodyState, periodicity: &Periodicity) -> Option<Member> {
        let (center, [low, high]) =
            (self.region.image_of(state.center_of_mass, periodicity), self.region.bounds());
        if center.clamp(low, high).distance(center) > state.radius {
            return None;
        } else if self.region.holds(center, state.radius) {
            return Some(Member { state, share: 1.0, is_whole: true, has_center: true });
        }
        // Each grain has points of its own, so that the errors of a layer of them cancel.
        let first = (state.id.0 % 100_003) as u32 * 131;
        let points = (first..)
            .map(|number| 2.0 * spread_point(number) - 1.0)
            .filter(|point| point.length_squared() <= 1.0);
        let girth = libm::cbrt(state.volume / sphere_volume(1.0));
        let inside =
            points.take(POINTS_IN_GRAIN).filter(|&point| self.contains(center + girth * point, periodicity));
        let share = inside.count() as f64 / POINTS_IN_GRAIN as f64;
        Some(Member { state, share, is_whole: false, has_center: self.region.contains(center) })
    }

    fn contains(&self, point: DVec3, periodicity: &Periodicity) -> bool {
        self.region.contains(self.region.image_of(point, periodicity))
    }

    /// The number of bodies that press on those whose centres are inside, and the sum of lever times force.
    fn contacts(&self, members: &[Member], world: &World) -> (usize, DMat3) {
        let (mut pairs, mut moment, periodicity) = (Vec::<[u64; 2]>::new(), DMat3::ZERO, world.periodicity());
        let mut add = |([id, other], lever, force): ([u64; 2], DVec3, DVec3)| {
            let Ok(place) = members.binary_search_by_key(&id, |body| body.state.id.0) else { return };
            let Member { state, is_whole, has_center, .. } = &members[place];
            let along = |point: u32| {
                state.center_of_mass + lever * ((f64::from(point) + 0.5) / f64::from(POINTS_ON_LEVER))
            };
            let inside =
                (0..POINTS_ON_LEVER).filter(|&point| *is_whole || self.contains(along(point), &periodicity));
            moment -= outer(lever, force) * (inside.count() as f64 / f64::from(POINTS_ON_LEVER));
            pairs.extend(has_center.then_some([id, other]));
        };
        let sides = world.own_contacts().iter().flat_map(|contact| {
            let ([first, second], levers) = (contact.bodies.map(|id| id.0), contact.levers);
            [([first, second], levers[0], -contact.force), ([second, first], levers[1], contact.force)]
        });
        match world.ranks() {
            1 => sides.for_each(add),
            _ => world
                .team()
                .route(sides.map(|side| (world.dealt_to(BodyId(side.0[0])), side)))
                .into_iter()
                .for_each(&mut add),
        }
        pairs.sort_unstable();
        pairs.dedup();
        (pairs.len(), moment)
    }

    /// Lacey's index compares the variance of the marked share among cells with that of parts that are
    /// wholly apart, and with that of a mixture by chance. Cells and grains count by their masses.
    fn mixing(&self, members: &[Member], world: &World) -> Option<f64> {
        let (periodicity, team) = (&world.periodicity(), world.team());
        let inside = || members.iter().filter(|body| body.has_center).map(|body| &body.state);
        let mean_volume = || {
            let own = (inside().map(BodyState::volume).sum::<f64>(), inside().count());
            let (volume, count) = team.reduce(own, |a, b| (a.0 + b.0, a.1 + b.1));
            volume / count as f64
        };
        self.is_marked.contains(&true).then_some(())?;
        let edge = self.cell.unwrap_or_else(|| GRAINS_ALONG_CELL * libm::cbrt(mean_volume()));
        // For each cell: the mass, the marked mass, and the sum of squared masses.
        let mut cells: BTreeMap<[i64; 3], DVec3> = BTreeMap::new();
        for &BodyState { center_of_mass, mass, group, .. } in inside() {
            let place = (self.region.image_of(center_of_mass, periodicity) - self.region.bounds()[0]) / edge;
            *cells.entry(place.as_i64vec3().to_array()).or_default() +=
                mass * DVec3::new(1.0, self.is_marked[group].into(), mass);
        }
        let cells = team.reduce(cells, |mut cells, others| {
            others.into_iter().for_each(|(place, sums)| *cells.entry(place).or_default() += sums);
            cells
        });
        let [mass, marked, _] = cells.values().sum::<DVec3>().to_array();
        let (mean, mut variance, mut by_chance) = (marked / mass, 0.0, 0.0);
        for [own, marked, squares] in cells.values().map(DVec3::to_array) {
            variance += own / mass * (marked / own - mean) * (marked / own - mean);
            by_chance += squares / (own * mass);
        }
        let apart = mean * (1.0 - mean);
        (apart > 0.0 && by_chance < 1.0 - 1e-9 && cells.len() > 1)
            .then(|| (1.0 - variance / apart) / (1.0 - by_chance))
    }
}

impl Member {
    /// Of the centre of mass, m/s.
    fn velocity(&self, periodicity: &Periodicity) -> DVec3 {
        let BodyState { position, center_of_mass, velocity, angular_velocity, .. } = self.state;
        velocity + angular_velocity.cross(periodicity.offset(position, center_of_mass))
    }
}

fn refusal(fault: Fault) -> ModelError {
    fault.about(Subject::Probe)
}

fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

impl Measurement {
    const LOST: Self = Self {
        count: 0,
        mass: f64::NAN,
        packing: f64::NAN,
        velocity: Some(DVec3::NAN),
        coordination: Some(f64::NAN),
        stress: Some(DMat3::NAN),
        mixing: Some(f64::NAN),
    };

    /// The number of grains whose centres of mass are in the region.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The mass in the region, kg.
    pub fn mass(&self) -> f64 {
        self.mass
    }

    /// The share of the region's volume that is grains.
    pub fn packing(&self) -> f64 {
        self.packing
    }

    /// The mean velocity by mass, m/s. `None` if the region is empty.
    pub fn velocity(&self) -> Option<DVec3> {
        self.velocity
    }

    /// The mean number of other bodies, fixed ones too, that a grain has a loaded contact with. `None`
    /// if the region is empty, or the last step was not recorded.
    pub fn coordination(&self) -> Option<f64> {
        self.coordination
    }

    /// The mean stress from contacts and from the grains' motion about their mean: symmetric, world
    /// axes, Pa, with pressure positive. `None` if the last step was not recorded.
    pub fn stress(&self) -> Option<[[f64; 3]; 3]> {
        self.stress.map(|stress| stress.to_cols_array_2d())
    }

    /// Lacey's index: 0 for parts that are apart, and about 1 for a random mixture. `None` if it was
    /// not [asked for](Probe::with_mixing), one part is absent, or the cells are too few or too small.
    pub fn mixing(&self) -> Option<f64> {
        self.mixing
    }
}
