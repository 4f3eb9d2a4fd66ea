//! Puts bodies and walls on the device, and reads their touches back.

use conestep_collision::{Periodicity, Surfaces};
use conestep_math::glam::Vec3;
use conestep_math::{DQuat, DVec3};

use crate::Gpu;
use crate::body::{Group, Margin, Motion, NONE};
use crate::device::{Bindings, Commands, buffers};
use crate::narrow::{NarrowCounters, NarrowPhase, Search, TemplateShape, Touch};
use crate::units::Units;

pub(super) const LEAST_MARGIN: f64 = 0.002;
pub(super) const TOLERATED: f64 = 1e-3;
/// Candidates, features, drafts and touches may each be short in turn, and a search that extends may then lose the
/// end of the room to a manifold that does not fit.
const MOST_REPEATS: u32 = 6;

/// Lengths are metres, and motions are those of one step.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Body {
    pub(super) template: Option<usize>,
    pub(super) center: DVec3,
    pub(super) rotation: DQuat,
    pub(super) radius: f64,
    pub(super) travel: DVec3,
    pub(super) turn: DVec3,
}

impl Body {
    pub(super) fn ball(center: DVec3, radius: f64) -> Self {
        Self { center, radius, ..Self::default() }
    }

    pub(super) fn margin(&self) -> f64 {
        self.travel.length() + LEAST_MARGIN * self.radius
    }
}

/// A touch in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Found {
    pub(super) normal: DVec3,
    pub(super) gap: f64,
    pub(super) clearance: f64,
    pub(super) levers: [DVec3; 2],
    pub(super) wall_travel: DVec3,
    pub(super) surface: u32,
    pub(super) feature: u32,
}

buffers! {
    struct State { space, places, rotations, moving, margins, groups, exclusions, pairs }
}

pub(super) struct Rig {
    commands: Commands,
    units: Units,
    state: State,
    narrow: NarrowPhase,
    templates: usize,
    pub(super) search: Search,
    pub(super) counters: NarrowCounters,
    /// How often the last search was repeated for want of room.
    pub(super) repeats: u32,
}

impl Rig {
    /// Group 0 is the walls', group 1 the balls', and each template has one after those.
    pub(super) fn new(templates: &[TemplateShape], near: DVec3, periodicity: Periodicity) -> Option<Self> {
        let (mut commands, units) =
            (Commands::new(&Gpu::for_tests()?), Units::new(0.1, 1.0, 1.0, near, periodicity));
        let (narrow, mut state) = (NarrowPhase::new(&mut commands, templates), State::default());
        let groups: Vec<_> = [NONE; 2]
            .into_iter()
            .chain(0..templates.len() as u32)
            .map(|template_index| Group { template_index, ..Group::default() })
            .collect();
        commands.write(&mut state.groups, 0, &groups);
        commands.write(&mut state.space, 0, &[units.space()]);
        let (least_margin, tolerated_share) = (LEAST_MARGIN as f32, TOLERATED as f32);
        let search = Search { least_margin, tolerated_share, walls_move: true, ..Search::default() };
        Some(Self {
            commands,
            units,
            state,
            narrow,
            templates: templates.len(),
            search,
            counters: NarrowCounters::default(),
            repeats: 0,
        })
    }

    pub(super) fn plain(templates: &[TemplateShape]) -> Option<Self> {
        Self::new(templates, DVec3::ZERO, Periodicity::default())
    }

    pub(super) fn set_walls(&mut self, surfaces: &Surfaces, near: DVec3) {
        self.narrow.set_walls(
            &mut self.commands,
            &self.units,
            surfaces,
            &vec![0; surfaces.list().len()],
            near,
        );
    }

    pub(super) fn reserve(&mut self, touches: u32) {
        self.narrow.reserve(&mut self.commands, touches);
    }

    /// Has the walls let the bodies of one group through.
    pub(super) fn exclude_from_walls(&mut self, group: u32) {
        self.commands.write(&mut self.state.exclusions, 0, &[group]);
        self.commands.write(
            &mut self.state.groups,
            0,
            &[Group { template_index: NONE, exclusion_count: 1, ..Group::default() }],
        );
    }

    /// The touches of each manifold.
    pub(super) fn find(&mut self, bodies: &[Body], pairs: &[[u32; 2]]) -> Vec<Vec<Found>> {
        let place = |body: &Body| {
            self.units.place(
                body.center,
                body.radius,
                body.template.map_or(1, |template| 2 + template as u32),
            )
        };
        let rotations: Vec<_> = bodies.iter().map(|body| body.rotation.as_quat().to_array()).collect();
        self.commands.write(&mut self.state.places, 0, &bodies.iter().map(place).collect::<Vec<_>>());
        self.commands.write(&mut self.state.rotations, 0, &rotations);
        self.commands.write(&mut self.state.pairs, 0, pairs);
        self.search =
            Search { bodies: bodies.len() as u32, pairs: pairs.len() as u32, extends: false, ..self.search };
        self.run(bodies, bodies)
    }

    /// The same, once a solve has changed the motions of the bodies of the last search.
    pub(super) fn extend(&mut self, expected: &[Body], solved: &[Body]) -> Vec<Vec<Found>> {
        self.search.extends = true;
        self.run(expected, solved)
    }

    fn run(&mut self, expected: &[Body], solved: &[Body]) -> Vec<Vec<Found>> {
        let (search, Self { commands, units, state, narrow, .. }) = (self.search, &mut *self);
        let motion = |body: &Body| Motion {
            velocity: units.vector(body.travel),
            rim: units.vector(body.turn * body.radius),
            ..Motion::default()
        };
        let margin = |(expected, solved): (&Body, &Body)| {
            let (first, travel) = (units.scalar(expected.margin()), units.scalar(solved.travel.length()));
            Margin { first, now: first.max(travel), outran: u32::from(travel > first), reach: 0.0 }
        };
        commands.write(&mut state.moving, 0, &solved.iter().map(motion).collect::<Vec<_>>());
        commands.write(&mut state.margins, 0, &expected.iter().zip(solved).map(margin).collect::<Vec<_>>());
        // The first search of a rig always overflows, so every test tries the way out of that.
        let mut repeats = 0;
        let counters = loop {
            narrow.record(commands, &[&*state], search);
            let counters = commands.read::<NarrowCounters>(narrow.counters(), 0..1).unwrap()[0];
            if counters.touches <= narrow.capacity() {
                break counters;
            }
            narrow.reserve(commands, counters.touches);
            repeats += 1;
            assert!(repeats <= MOST_REPEATS, "{counters:?}");
        };
        (self.counters, self.repeats) = (counters, repeats);
        assert_eq!(counters.crowded, 0);
        let found = self.read();
        for touch in found.iter().flatten() {
            let is_finite = (touch.levers[0] + touch.levers[1] + touch.gap + touch.clearance).is_finite();
            assert!(is_finite && (touch.normal.length() - 1.0).abs() < 1e-5, "{touch:?}");
        }
        found
    }

    fn read(&mut self) -> Vec<Vec<Found>> {
        let items = self.search.bodies + if self.templates > 0 { self.search.pairs } else { 0 };
        let [spans, touches] = ["spans", "touches"].map(|name| self.narrow.find(name).unwrap());
        let spans = self.commands.read::<[u32; 2]>(spans, 0..items as usize).unwrap();
        let touches = self.commands.read::<Touch>(touches, 0..self.counters.touches.max(1) as usize).unwrap();
        let found = |touch: &Touch| Found {
            normal: Vec3::from(touch.normal).as_dvec3(),
            gap: f64::from(touch.gap) * self.units.length,
            clearance: f64::from(touch.clearance) * self.units.length,
            levers: [touch.first_lever, touch.second_lever].map(|lever| self.units.metres(lever)),
            wall_travel: self.units.metres(touch.wall_travel),
            surface: touch.surface,
            feature: touch.feature,
        };
        let range = |&[first, count]: &[u32; 2]| {
            touches[first as usize..][..count as usize].iter().map(found).collect()
        };
        spans.iter().map(range).collect()
    }
}
