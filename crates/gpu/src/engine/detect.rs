//! Finds the contacts of a solve, and after it those that it missed.

use conestep_solver::tuning::{MOST_LOOKS_AHEAD, TOLERATED, WARM_GAP};

use super::layout::{Counters, Stage, flag};
use super::{Detected, Engine, Goal, Law, finite};
use crate::GpuError;
use crate::body::{Motion, Place};
use crate::device::Bindings;
use crate::narrow::{NarrowCounters, Search};

impl Engine {
    /// Finds the contacts that the bodies' free motions call for, and gives them their warm starts.
    pub fn detect(&mut self, goal: &Goal) -> Result<Detected, GpuError> {
        (self.manifolds.looks_ahead, self.manifolds.ends_deep) = (0, false);
        let counters = self.survey(goal)?;
        self.take_dents()?;
        self.manifold(counters)
    }

    /// The deepest overlap now, as a share of the smaller diameter. Asking changes no later result.
    pub fn deepest_overlap(&mut self) -> Result<f64, GpuError> {
        let was_listed = self.manifolds.are_listed;
        let surveyed = self.survey(&Goal { is_positional: true, ..Goal::default() });
        self.manifolds.are_listed &= was_listed;
        Ok(f32::from_bits(surveyed?.deepest).into())
    }

    /// Gives the bodies their margins, sees to it that the list of pairs covers those, and selects the manifolds.
    fn survey(&mut self, goal: &Goal) -> Result<Counters, GpuError> {
        self.aim(goal);
        loop {
            let lists_anew = !self.manifolds.are_listed;
            self.run(
                ("step/margins", "expect"),
                self.stage.bodies,
                Stage { number: lists_anew.into(), ..self.stage },
            );
            if lists_anew {
                self.find_neighbours()?;
            }
            let counters = self.search(false, Self::select_manifolds)?;
            if lists_anew || counters.unlisted == 0 {
                return Ok(counters);
            }
            self.manifolds.are_listed = false;
        }
    }

    /// Whether the solved motions would run into something that has no contact. So nothing tunnels, however the
    /// margins were guessed. Unless they `are_solved`, they are the mean motions of the bodies' paths.
    pub fn misses_contacts(&mut self, are_solved: bool) -> Result<bool, GpuError> {
        self.commands.stage("missed contacts");
        self.for_bodies(("step/margins", "raise"));
        self.for_each(("manifolds/missed", "missed_balls"), self.manifolds.pairs);
        let counters = self.search(true, |_| {})?;
        self.manifolds.are_listed &= counters.unlisted == 0;
        Ok(counters.matters | counters.unlisted != 0 || self.look_ahead(are_solved)?)
    }

    /// Adds touches where tumbling bodies would end the step too deep in each other, and says whether there are any.
    fn look_ahead(&mut self, are_solved: bool) -> Result<bool, GpuError> {
        if !self.has(flag::USES_SHAPES)
            || self.manifolds.touches == 0
            || self.manifolds.looks_ahead == MOST_LOOKS_AHEAD
        {
            return Ok(false);
        }
        let (bodies, pairs) = (self.stage.bodies, self.manifolds.pairs);
        self.commands.reserve::<Place>(&mut self.buffers.places_ahead, bodies as usize);
        self.commands.reserve::<[f32; 4]>(&mut self.buffers.rotations_ahead, bodies as usize);
        self.for_bodies(("manifolds/ahead", "advance"));
        let stage = Stage { count: self.items(), number: are_solved.into(), ..self.stage };
        self.run(("manifolds/ahead", "find_tumbling"), stage.count, stage);
        let mut room = match self.count()?.listed {
            0 => return Ok(false),
            more => self.manifolds.touches.saturating_add(more),
        };
        let search = Search { bodies, pairs, walls_move: !self.has(flag::POSITIONAL), ..Search::default() };
        loop {
            let Self { commands, buffers, narrow, .. } = self;
            narrow.reserve(commands, room);
            commands.clear::<Motion>(&buffers.earlier_motions, 0..bodies as usize);
            let ahead = [
                ("places", &buffers.places_ahead),
                ("rotations", &buffers.rotations_ahead),
                ("moving", &buffers.earlier_motions),
            ];
            let counters = narrow.record_ahead(commands, &[&ahead[0], &ahead[1], &ahead[2], buffers], search);
            let found = commands.read::<NarrowCounters>(counters, 0..1)?[0].touches;
            if found <= narrow.capacity() {
                break;
            }
            room = found.saturating_add(found / 4);
        }
        self.run(("manifolds/ahead", "add_deepest"), stage.count, stage);
        let ticket = self.commands.request::<NarrowCounters>(self.narrow.counters(), 0..1);
        let matters = self.count()?.matters;
        self.manifolds.touches = self.commands.take(ticket)[0].touches;
        self.manifolds.looks_ahead += u32::from(matters > 0);
        self.manifolds.ends_deep = matters > 1;
        Ok(matters > 0)
    }

    /// Whether tumbling bodies were still found too deep in each other at the last look that a step may take.
    pub fn turn_too_far(&self) -> bool {
        self.manifolds.looks_ahead == MOST_LOOKS_AHEAD && self.manifolds.ends_deep
    }

    /// Adds what was missed to the contacts, which keep their impulses.
    pub fn add_missed(&mut self) -> Result<Detected, GpuError> {
        if !self.has(flag::POSITIONAL) {
            self.remember();
            self.stage.warm_gap = finite(f64::INFINITY);
        }
        self.set_flag(flag::RESUMED, true);
        let counters = if !self.manifolds.are_listed {
            self.for_bodies(("step/margins", "widen"));
            self.find_neighbours()?;
            self.search(false, |_| {})?;
            self.search(true, Self::select_manifolds)?
        } else {
            self.select_manifolds();
            self.count_manifolds()?
        };
        let detected = self.manifold(counters)?;
        self.adapt_to_blows();
        Ok(detected)
    }

    fn aim(&mut self, goal: &Goal) {
        self.set_flag(flag::POSITIONAL, goal.is_positional);
        self.set_flag(flag::RESUMED, false);
        let (stage, length) = (&mut self.stage, self.units.length);
        stage.least_margin = finite(goal.least_margin);
        stage.speed_scale = finite(goal.speed_scale / self.units.speed()).max(1e-15);
        // The last impulses tell how deep elastic contacts are pressed in, at position level too.
        let is_cold = goal.is_positional && stage.flags & flag::USES_GIVE == 0;
        // A bond outlasts any gap that the step's straight lines have opened.
        let warm_gap = if self.setup.laws.iter().any(Law::coheres) { f64::INFINITY } else { WARM_GAP };
        stage.warm_gap = finite(if is_cold { f64::NEG_INFINITY } else { warm_gap });
        stage.most_undone = finite(goal.most_undone / if goal.is_positional { 1.0 } else { length });
        [
            stage.dead_band,
            stage.undone_share,
            stage.lag_share,
            stage.shallow,
            stage.deep_length,
            stage.deep_share,
        ] = [
            goal.dead_band,
            goal.undone_share,
            goal.lag_share,
            goal.shallow,
            goal.deep_length / length,
            goal.deep_share,
        ]
        .map(finite);
        self.commands.stage("forces");
    }

    fn find_neighbours(&mut self) -> Result<(), GpuError> {
        let Self { commands, buffers, manifolds, .. } = self;
        // The manifolds are about to be made anew, so the broad phase may use their memory.
        let scratch = [&mut buffers.ends, &mut buffers.axes, &mut buffers.impulses, &mut buffers.earliers];
        let bindings: [&dyn Bindings; 3] = [&buffers.places, &buffers.margins, &buffers.space];
        manifolds.pairs =
            self.broad.find(commands, &bindings, self.stage.bodies, scratch, &mut buffers.pairs)?;
        manifolds.are_listed = true;
        self.for_each(("manifolds/select", "orient"), self.manifolds.pairs);
        Ok(())
    }

    /// Runs the narrow phase and `then`, until there was room for every touch. If it `extends`, it goes by the solved
    /// motions. A missed touch that matters is among the counters.
    fn search(&mut self, extends: bool, then: fn(&mut Self)) -> Result<Counters, GpuError> {
        let is_positional = self.has(flag::POSITIONAL);
        let search = Search {
            bodies: self.stage.bodies,
            pairs: self.manifolds.pairs,
            least_margin: self.stage.least_margin,
            extends,
            walls_move: !is_positional,
            tolerated_share: (TOLERATED as f32)
                .min(0.5 * self.stage.shallow + 0.5 * self.stage.deep_length.min(self.stage.deep_share)),
        };
        let mut earlier = Counters::default();
        loop {
            let Self { commands, buffers, narrow, .. } = self;
            let moving = match (extends, is_positional) {
                (true, _) => &buffers.motions,
                (false, false) => &buffers.free,
                (false, true) => {
                    commands.clear::<Motion>(&buffers.earlier_motions, 0..search.bodies as usize);
                    &buffers.earlier_motions
                }
            };
            commands.stage(if extends { "missed contacts" } else { "narrow phase" });
            narrow.record(commands, &[&("moving", moving), buffers], search);
            let ticket = commands.request::<NarrowCounters>(narrow.counters(), 0..1);
            then(self);
            let mut counters = self.count_manifolds()?;
            let found = self.commands.take(ticket)[0];
            counters.matters |= earlier.matters | found.matters;
            counters.unlisted |= earlier.unlisted;
            if found.touches <= self.narrow.capacity() {
                self.manifolds.touches = found.touches;
                self.manifolds.crowded += u64::from(found.crowded);
                return Ok(counters);
            }
            self.narrow.reserve(&mut self.commands, found.touches.saturating_add(found.touches / 4));
            earlier = counters;
        }
    }

    /// How many manifolds since the last call were too intricate for one thread, and lost a point of contact.
    pub fn take_crowded(&mut self) -> u64 {
        std::mem::take(&mut self.manifolds.crowded)
    }
}
