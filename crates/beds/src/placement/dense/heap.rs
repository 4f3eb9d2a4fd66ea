//! Grains that overlap, and one round of parting them.

use conestep_cluster::{Cover, Halo};
use conestep_collision::{Collider, NeighbourList, Periodicity, Sphere, Surfaces, Touch, spatial_order};
use conestep_math::glam::Vec3;
use conestep_math::{DVec3, exp_map};
use rayon::prelude::*;

use super::springs::{FIXED, Motion, Spring, Springs};
use super::{Misfit, received, sent};
use crate::Region;
use crate::placement::{Obstacles, Request, Solid, Spot};

/// Gaps up to this share of each grain's girth are watched in a round.
const REACH: f64 = 0.2;
const LONGEST_STRIDE: f64 = 1.5;
/// The first and the least share of its speed that a grain loses in a sweep.
const DRAG: [f32; 2] = [0.045, 0.012];
/// A turn is measured by how far it moves a point at this share of the radius.
const ARM: f64 = 0.6;

/// What the grains are taken to be.
#[derive(Clone, Copy)]
pub(super) enum Look {
    /// Balls of their volume.
    Balls,
    /// Their shapes, at this share of their size. Plain balls keep theirs.
    Shapes(f64),
}

/// The overlaps, each as a share of the two girths together.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Overlaps {
    count: u64,
    /// The sum of their squares.
    pub(super) energy: f64,
}

impl Overlaps {
    pub(super) fn typical(&self) -> f64 {
        (self.energy / self.count as f64).sqrt()
    }
}

pub(super) struct Heap<'a> {
    bed: &'a Region,
    boundary: Surfaces,
    obstacles: Obstacles<'a>,
    requests: &'a [Request],
    /// The free bodies that are there already. They stay where they are.
    bystanders: Vec<Solid<'a>>,
    /// During a round, this list and the last end with those of other ranks.
    grains: Vec<Solid<'a>>,
    groups: Vec<u32>,
    /// Whether each group's grains may turn.
    turns: Vec<bool>,
    /// What is left of each grain's speed from the last round.
    speeds: Vec<Motion>,
    /// The length that the springs count in, m, so that single precision serves at any scale.
    unit: f64,
    neighbours: NeighbourList,
    springs: Springs,
    /// How far a grain may move in one round, over its reach.
    stride: f64,
    drag: f32,
}

impl<'a> Heap<'a> {
    pub(super) fn new(bed: &'a Region, obstacles: Obstacles<'a>, requests: &'a [Request]) -> Self {
        let turns =
            requests.iter().map(|request| request.template.is_some() && request.rotation.is_none()).collect();
        let periodicity = obstacles.periodicity;
        let mut bystanders: Vec<_> = obstacles.within(bed.bounds()).collect();
        bystanders.sort_by_key(|&(slot, _)| slot);
        bystanders.dedup_by_key(|&mut (slot, _)| slot);
        let wrapped = |(_, body): (usize, Solid<'a>)| body.at(periodicity.wrap(body.sphere.center()));
        let (grains, groups, speeds, unit, neighbours, springs) = Default::default();
        let boundary = Surfaces::new(bed.boundary(&periodicity), Periodicity::default());
        let bystanders = bystanders.into_iter().map(wrapped).collect();
        Self {
            bed,
            boundary,
            obstacles,
            requests,
            bystanders,
            grains,
            groups,
            turns,
            speeds,
            unit,
            neighbours,
            springs,
            stride: LONGEST_STRIDE,
            drag: DRAG[0],
        }
    }

    pub(super) fn grains(&self) -> &[Solid<'a>] {
        &self.grains
    }

    pub(super) fn is_shaped(&self) -> bool {
        self.grains.iter().any(|grain| grain.template.is_some())
    }

    /// Adds grains, each with its group, and puts all in an order in which neighbours are near in memory.
    pub(super) fn add(&mut self, mut class: Vec<(Solid<'a>, u32)>) {
        class.extend(self.grains.drain(..).zip(self.groups.drain(..)));
        let order = spatial_order(&class.iter().map(|(grain, _)| grain.sphere).collect::<Vec<_>>());
        (self.grains, self.groups) = order.iter().map(|&index| class[index as usize]).unzip();
        self.speeds = vec![Motion::default(); class.len()];
        self.unit = self.obstacles.team().first(self.grains.first().map(Solid::girth)).unwrap_or(self.unit);
    }

    pub(super) fn into_groups(self) -> Vec<Vec<Spot>> {
        let mut groups = vec![Vec::new(); self.turns.len()];
        for (grain, group) in self.grains.into_iter().zip(self.groups) {
            groups[group as usize].push((grain.sphere, grain.rotation));
        }
        groups
    }

    /// Shortens the stride after a round that did harm: the springs of shapes hold only for small turns.
    /// While all goes well the drag eases, since what is left to even out is ever wider and slower.
    pub(super) fn set_pace(&mut self, has_gained: bool) {
        self.stride = (self.stride * if has_gained { 1.1 } else { 0.5 }).clamp(0.02, LONGEST_STRIDE);
        self.drag = if has_gained { (0.95 * self.drag).max(DRAG[1]) } else { DRAG[0] };
    }

    /// A grain, or after them a bystander.
    #[inline]
    fn body(&self, index: usize, look: Look) -> Solid<'a> {
        let Some(&grain) = self.grains.get(index) else { return self.bystanders[index - self.grains.len()] };
        let ball = |radius| Sphere::new(grain.sphere.center(), radius);
        match look {
            _ if grain.template.is_none() => grain,
            Look::Balls => Solid::ball(ball(grain.girth())),
            Look::Shapes(growth) => grain.in_ball(ball(growth * grain.sphere.radius())),
        }
    }

    /// Finds the overlaps, if there are any, and moves the grains towards gaps of `skin` times the smaller girth.
    pub(super) fn round(&mut self, look: Look, skin: f64) -> Result<Option<Overlaps>, Misfit> {
        let (own, bystanders) = (self.grains.len(), self.bystanders.len());
        let mut halo = Halo::new(self.obstacles.team(), own);
        if halo.team().size() > 1 {
            let ball = |index: usize| {
                (self.grains[index].sphere.center(), (1.0 + REACH) * self.grains[index].sphere.radius())
            };
            let cover =
                Cover::of_balls((0..own).map(ball).map(|it| (it.0, it.1, false)), self.obstacles.periods());
            let ghosts = halo.borrow(
                cover.clone(),
                |_, _| true,
                ball,
                |index| sent(self.grains[index], self.groups[index]),
            );
            for (grain, group) in ghosts.into_iter().map(|ghost| received(ghost, self.requests)) {
                self.grains.push(grain);
                self.groups.push(group);
            }
            self.bystanders.extend(self.obstacles.borrow(cover));
        }
        let overlaps = self.round_among(&halo, look, skin);
        self.grains.truncate(own);
        self.groups.truncate(own);
        self.bystanders.truncate(bystanders);
        overlaps
    }

    fn round_among(&mut self, halo: &Halo, look: Look, skin: f64) -> Result<Option<Overlaps>, Misfit> {
        let (count, periodicity) = (self.grains.len(), self.obstacles.periodicity);
        let all = (0..count + self.bystanders.len()).into_par_iter();
        let spheres: Vec<Sphere> = all.map(|index| self.body(index, look).sphere).collect();
        let reach = |index: usize| self.grains.get(index).map_or(0.0, |grain| REACH * grain.girth());
        if halo.team().any(self.neighbours.rebuild(&spheres, reach, &periodicity).is_err()) {
            return Err(Misfit::Blocked);
        }
        drop(spheres);
        let chunks = (0..self.neighbours.chunk_count()).into_par_iter();
        let found: Vec<Found> = chunks
            .map_init(Collider::new, |collider, chunk| self.find(chunk, look, skin, collider))
            .collect();
        let add = |a: (u64, f64), b: (u64, f64)| (a.0 + b.0, a.1 + b.1);
        let own = found.iter().map(|found| (found.overlaps.count, found.overlaps.energy)).fold((0, 0.0), add);
        let (overlapping, energy) = halo.team().reduce(own, add);
        let overlaps = Overlaps { count: overlapping, energy };
        if overlaps.count == 0 {
            return Ok(None);
        }
        self.springs.connect(count, found.iter().map(|found| (&found.springs[..], &found.twists[..])));
        drop(found);
        let stride = self.stride * REACH / self.unit;
        let limits: Vec<f32> = self.grains.par_iter().map(|grain| (stride * grain.girth()) as f32).collect();
        let motions = self.springs.relax(&limits, self.drag, &mut self.speeds, halo);
        self.grains.par_iter_mut().zip(motions).for_each(|(grain, Motion { shift, turn })| {
            let center = periodicity.wrap(grain.sphere.center() + self.unit * shift.as_dvec3());
            // The bed's walls and meshes are thin, and would keep out a grain that was pressed through.
            let is_allowed = || self.obstacles.allow(&Solid::ball(grain.at(center).sphere));
            if self.bed.contains(self.bed.image_of(center, &periodicity)) && is_allowed() {
                *grain = grain.at(center);
            }
            if turn != Vec3::ZERO {
                let turn = turn.as_dvec3() * (self.unit / (ARM * grain.sphere.radius()));
                grain.rotation = (exp_map(turn) * grain.rotation).normalize();
            }
        });
        Ok(Some(overlaps))
    }

    /// The springs of one chunk of the neighbour list, and those between its grains and the walls.
    fn find(&self, chunk: usize, look: Look, skin: f64, collider: &mut Collider) -> Found {
        let (mut found, periodicity) =
            (Found { skin, unit: self.unit, ..Found::default() }, self.obstacles.periodicity);
        found.springs.reserve(self.neighbours.pairs(chunk).len());
        let has_twists = matches!(look, Look::Shapes(_)) && self.turns.contains(&true);
        let end = |index: usize| if index < self.grains.len() { index as u32 } else { FIXED };
        // What a push along the normal at a touch does to a grain's turn.
        let twist = |index: usize, body: &Solid, touch: &Touch, side: usize| {
            if !self.groups.get(index).is_some_and(|&group| self.turns[group as usize]) {
                return Vec3::ZERO;
            }
            let lever = touch.levers()[side] - body.lever();
            (lever.cross(touch.separation().normal()) / (ARM * self.grains[index].sphere.radius())).as_vec3()
        };
        let own = self.speeds.len();
        for (a, b) in self.neighbours.pairs(chunk).filter(|&(a, b)| a.min(b) < own) {
            let (first, second) = (self.body(a, look), self.body(b, look));
            let offset = periodicity.offset(first.sphere.center(), second.sphere.center());
            let (ends, girths) = ([end(a), end(b)], [first.girth(), second.girth()]);
            if first.template.is_none() && second.template.is_none() {
                let distance = offset.length();
                let normal = if distance > 0.0 { offset * distance.recip() } else { DVec3::Z };
                found.add(
                    ends,
                    girths,
                    normal,
                    distance - girths[0] - girths[1],
                    has_twists.then_some([Vec3::ZERO; 2]),
                );
                continue;
            }
            let margin = REACH * 2.0 * girths[0].min(girths[1]);
            for touch in
                collider.between(&first.at(DVec3::ZERO).placed(), &second.at(offset).placed(), margin)
            {
                let twists = has_twists.then(|| [twist(a, &first, touch, 0), twist(b, &second, touch, 1)]);
                found.add(ends, girths, touch.separation().normal(), touch.separation().gap(), twists);
            }
        }
        let size = self.neighbours.chunk_size();
        for index in chunk * size..own.min((chunk + 1) * size) {
            let grain = self.body(index, look);
            let in_bed = grain.at(self.bed.image_of(grain.sphere.center(), &periodicity));
            let margin = 2.0 * REACH * grain.girth();
            let mut add = |grain: &Solid, touch: &Touch| {
                let (normal, gap) = (touch.separation().normal(), touch.separation().gap());
                let twists = has_twists.then(|| [Vec3::ZERO, twist(index, grain, touch, 1)]);
                found.add([FIXED, index as u32], [grain.girth(); 2], normal, gap, twists);
            };
            self.obstacles.wall_touches(&grain, margin, collider).for_each(|touch| add(&grain, touch));
            collider
                .against(&self.boundary, &in_bed.placed(), margin)
                .iter()
                .for_each(|touch| add(&in_bed, touch));
        }
        found
    }
}

#[derive(Default)]
struct Found {
    skin: f64,
    unit: f64,
    springs: Vec<Spring>,
    /// For each spring, unless no grain turns.
    twists: Vec<[Vec3; 2]>,
    overlaps: Overlaps,
}

impl Found {
    #[inline]
    fn add(&mut self, ends: [u32; 2], [a, b]: [f64; 2], normal: DVec3, gap: f64, twists: Option<[Vec3; 2]>) {
        let depth = gap.min(0.0) / (a + b);
        self.overlaps.count += u64::from(gap < 0.0);
        self.overlaps.energy += depth * depth;
        let slack = ((gap - self.skin * a.min(b)) / self.unit) as f32;
        self.springs.push(Spring { ends, normal: normal.as_vec3(), slack });
        self.twists.extend(twists);
    }
}
