//! The fast path: Gauss-Seidel sweeps that solve each contact exactly, with restarted momentum.
//!
//! Small islands are swept one contact at a time in double precision ([`plain`]). Large ones are
//! cut into tiles and swept on SIMD lanes, in single precision or in double ([`large`]).

mod coarse;
mod control;
mod island;
mod joints;
mod kernels;
mod large;
mod packing;
mod plain;
mod sharing;
mod splitting;
mod sweeper;

use large::Batched;

use crate::across::Interface;
use crate::islands::{Islands, Run};
use crate::{LaneWidth, Problem, SolveReport, SolverSettings};

/// The fast path's working memory, for one precision and SIMD width.
#[derive(Debug)]
pub(crate) enum Sweeps {
    Scalar,
    Four(Batched<f32, 4>),
    Eight(Batched<f32, 8>),
    Sixteen(Batched<f32, 16>),
    /// Contacts with levers spend most of their time turning bodies into columns, which is cheaper for
    /// each contact with eight lanes than with sixteen.
    SixteenOrEight(Batched<f32, 16>, Batched<f32, 8>),
    Double(Batched<f64, 8>),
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

impl Sweeps {
    pub(crate) fn new(settings: &SolverSettings) -> Self {
        match (settings.lanes, conestep_math::lanes::native_width()) {
            (LaneWidth::Scalar, _) => Self::Scalar,
            _ if settings.is_double() => Self::Double(Batched::default()),
            (LaneWidth::Sixteen, _) => Self::Sixteen(Batched::default()),
            (LaneWidth::Native, 16) => Self::SixteenOrEight(Batched::default(), Batched::default()),
            (LaneWidth::Eight, _) | (LaneWidth::Native, 8) => Self::Eight(Batched::default()),
            (LaneWidth::Four | LaneWidth::Native, _) => Self::Four(Batched::default()),
        }
    }

    /// The same, but never in scalar code.
    pub(crate) fn on_lanes(settings: &SolverSettings) -> Self {
        match Self::new(settings) {
            Self::Scalar => Self::Double(Batched::default()),
            other => other,
        }
    }

    /// Sweeps the islands that have these runs. One in scalar code gives up after its `budget` of sweeps.
    pub(crate) fn solve(
        &mut self,
        problem: &mut Problem,
        islands: &Islands,
        chosen: &[&[Run]],
        settings: &SolverSettings,
        budget: &(dyn Fn(&[Run]) -> u32 + Sync),
    ) -> Swept {
        let all_plain = matches!(self, Self::Scalar);
        let (small, large): (Vec<&[Run]>, Vec<&[Run]>) =
            chosen.iter().partition(|runs| all_plain || islands.is_small(runs[0].island));
        let mut swept = plain::solve(problem, islands, &small, settings, budget);
        swept.listed.extend(self.solve_large(problem, islands, &large, (settings, None)));
        islands.mechanisms.store_impulses(problem, chosen.iter().map(|runs| runs[0].island));
        swept
    }

    /// Collective. Sweeps this rank's part of the island that spans several.
    pub(crate) fn solve_spanning(
        &mut self,
        problem: &mut Problem,
        islands: &Islands,
        runs: &[Run],
        settings: &SolverSettings,
        interface: &Interface,
    ) -> SolveReport {
        let listed = self.solve_large(problem, islands, &[runs], (settings, Some(interface)));
        islands.mechanisms.store_impulses(problem, [runs[0].island].into_iter());
        Swept { listed, ..Swept::default() }.total()
    }

    fn solve_large(
        &mut self,
        problem: &mut Problem,
        islands: &Islands,
        large: &[&[Run]],
        how: (&SolverSettings, Option<&Interface>),
    ) -> Vec<(u32, SolveReport)> {
        match self {
            Self::Scalar => Vec::new(),
            Self::Four(batched) => batched.solve(problem, islands, large, how),
            Self::Eight(batched) => batched.solve(problem, islands, large, how),
            Self::Double(batched) => batched.solve(problem, islands, large, how),
            Self::SixteenOrEight(_, batched) if is_mostly_levered(problem) => {
                batched.solve(problem, islands, large, how)
            }
            Self::Sixteen(batched) | Self::SixteenOrEight(batched, _) => {
                batched.solve(problem, islands, large, how)
            }
        }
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
