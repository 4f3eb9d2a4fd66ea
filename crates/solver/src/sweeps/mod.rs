//! The fast path: Gauss-Seidel sweeps that solve each contact exactly, with restarted momentum.
//!
//! Small islands are swept one contact at a time in double precision ([`plain`]). Large ones are
//! cut into tiles and swept on SIMD lanes, in single precision or in double ([`large`]).

mod coarse;
mod control;
mod halo;
mod island;
mod iteration;
mod joints;
mod kernels;
mod large;
mod packing;
mod plain;
mod sharing;
mod splitting;
mod sweeper;
mod task;

use conestep_math::lanes::HasLanes;

use crate::across::Interface;
use crate::islands::Islands;
use crate::locks::PerThread;
use crate::{LaneWidth, Problem, SolveReport, SolverSettings};
use large::{Batched, OnLanes};
use plain::Worker;

/// The fast path's working memory, and the large islands of its last solve.
#[derive(Debug)]
pub(crate) struct Sweeps {
    /// There are none if all is swept in scalar code.
    lanes: Option<Box<dyn OnLanes>>,
    /// Contacts with levers spend most of their time turning bodies into columns, which is cheaper for each contact with eight
    /// lanes than with sixteen. So where there is a choice, this is the width that is not in use.
    other_lanes: Option<Box<dyn OnLanes>>,
    is_for_levers: bool,
    workers: PerThread<Worker>,
    small: Vec<u32>,
    large: Vec<u32>,
}

/// How the sweeps of some islands ended.
#[derive(Debug, Default)]
pub(crate) struct Swept {
    /// By island number: those on SIMD lanes, and those that gave up. The second kind have stored their
    /// impulses, but left their nodes as they were.
    pub(crate) listed: Vec<(u32, SolveReport)>,
    /// All others together.
    pub(crate) rest: SolveReport,
}

impl Swept {
    pub(crate) fn total(&self) -> SolveReport {
        self.listed.iter().fold(self.rest, |total, island| total.merged(island.1))
    }
}

fn batched<R: HasLanes<W>, const W: usize>() -> Option<Box<dyn OnLanes>> {
    Some(Box::new(Batched::<R, W>::default()))
}

impl Sweeps {
    pub(crate) fn new(settings: &SolverSettings) -> Self {
        let (lanes, other_lanes) = match (settings.lanes, conestep_math::lanes::native_width()) {
            (LaneWidth::Scalar, _) => (None, None),
            _ if settings.is_double() => (batched::<f64, 8>(), None),
            (LaneWidth::Sixteen, _) => (batched::<f32, 16>(), None),
            (LaneWidth::Native, 16) => (batched::<f32, 16>(), batched::<f32, 8>()),
            (LaneWidth::Eight, _) | (LaneWidth::Native, 8) => (batched::<f32, 8>(), None),
            (LaneWidth::Four | LaneWidth::Native, _) => (batched::<f32, 4>(), None),
        };
        let (workers, small, large) = Default::default();
        Self { lanes, other_lanes, is_for_levers: false, workers, small, large }
    }

    /// The same, but never in scalar code.
    pub(crate) fn on_lanes(settings: &SolverSettings) -> Self {
        let sweeps = Self::new(settings);
        Self { lanes: sweeps.lanes.or_else(batched::<f64, 8>), ..sweeps }
    }

    /// Starts on a problem that is not the last solve's.
    pub(crate) fn start(&mut self, problem: &Problem) {
        if self.other_lanes.is_some() && self.is_for_levers != is_mostly_levered(problem) {
            std::mem::swap(&mut self.lanes, &mut self.other_lanes);
            self.is_for_levers ^= true;
        }
        self.forget();
    }

    /// See [`OnLanes::forget`].
    pub(crate) fn forget(&mut self) {
        self.lanes.iter_mut().for_each(|lanes| lanes.forget());
    }

    /// See [`OnLanes::keep`].
    pub(crate) fn keep(&mut self, islands: &mut Islands) {
        self.lanes.iter_mut().for_each(|lanes| lanes.keep(islands));
    }

    /// Sweeps the `chosen` islands. One in scalar code gives up after its `budget` of sweeps.
    pub(crate) fn solve(
        &mut self,
        problem: &mut Problem,
        (islands, chosen): (&Islands, &[u32]),
        (settings, budget): (&SolverSettings, &(dyn Fn(u32) -> u32 + Sync)),
        swept: &mut Swept,
    ) {
        let Self { lanes, workers, small, large, .. } = self;
        small.clear();
        large.clear();
        for &island in chosen {
            if lanes.is_none() || islands.is_small(island) { small.push(island) } else { large.push(island) }
        }
        workers.fit();
        let has_both = !small.is_empty() && !large.is_empty();
        let solve_small = || plain::solve(workers, problem, (islands, small), settings, budget);
        let mut solve_large =
            || lanes.iter_mut().for_each(|it| it.solve(problem, islands, large, (settings, None)));
        if has_both {
            rayon::join(solve_large, solve_small);
        } else {
            solve_large();
            solve_small();
        }
        swept.listed.clear();
        swept.rest = SolveReport::default();
        workers.each().for_each(|worker| worker.store(problem, swept));
        lanes.iter_mut().for_each(|lanes| lanes.store(problem, islands, &mut swept.listed));
        swept.listed.sort_unstable_by_key(|island| island.0);
        islands.mechanisms.store_impulses(problem, chosen.iter().copied());
    }

    /// Sweeps the `chosen` islands to the end.
    pub(crate) fn solve_fully(
        &mut self,
        problem: &mut Problem,
        chosen: (&Islands, &[u32]),
        settings: &SolverSettings,
        swept: &mut Swept,
    ) -> SolveReport {
        self.solve(problem, chosen, (settings, &|_| u32::MAX), swept);
        swept.total()
    }

    /// Collective. Sweeps this rank's part of the island that spans several.
    pub(crate) fn solve_spanning(
        &mut self,
        problem: &mut Problem,
        (islands, island): (&Islands, u32),
        settings: &SolverSettings,
        interface: &Interface,
    ) -> SolveReport {
        let mut swept = Swept::default();
        self.start(problem);
        if let Some(lanes) = &mut self.lanes {
            lanes.solve(problem, islands, &mut [island], (settings, Some(interface)));
            lanes.store(problem, islands, &mut swept.listed);
        }
        islands.mechanisms.store_impulses(problem, [island].into_iter());
        swept.total()
    }
}

fn is_mostly_levered(problem: &Problem) -> bool {
    let count = |levered: bool| -> usize {
        problem
            .groups
            .iter()
            .filter(|group| group.has_levers() == levered)
            .map(|group| group.contacts.len())
            .sum()
    };
    count(true) > count(false)
}
