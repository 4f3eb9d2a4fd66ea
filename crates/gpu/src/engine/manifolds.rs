//! From neighbours to coloured manifolds that are ready to be swept, and from those to the next solve's warm starts.

use std::ops::Range;

use super::layout::{
    Brake, ContactPoint, Counters, Give, KEYS, Kept, KeptPoint, SMALL, SplitSide, Stage, flag,
};
use super::{Detected, Engine};
use crate::GpuError;

/// The hash table has so many entries for two manifolds.
const ENTRIES_PER_TWO: u32 = 3;
/// The rounds of colouring that are recorded beyond the number that the last solve needed, and the most at first.
const SPARE_ROUNDS: u32 = 2;
const MORE_ROUNDS: u32 = 8;

/// What the host knows of the present manifolds.
#[derive(Clone, Debug, Default)]
pub(super) struct Manifolds {
    pub(super) pairs: u32,
    pub(super) touches: u32,
    pub(super) split_sides: u32,
    pub(super) crowded: u64,
    /// The numbers of manifolds and of touches when the warm starts were last kept.
    pub(super) kept: u32,
    pub(super) kept_touches: u32,
    /// How often touches have been added for where the step ends.
    pub(super) looks_ahead: u32,
    /// Whether the last of those looks found more overlap than a step may leave.
    pub(super) ends_deep: bool,
    /// Whether the list of pairs is still good.
    pub(super) are_listed: bool,
    /// Where the manifolds of each key start.
    starts: Vec<u32>,
    held_degrees: Vec<u32>,
    /// The rounds of colouring that have been recorded, and that the last solve needed.
    rounds: u32,
    needed_rounds: u32,
    /// Whether the device has ordered the manifolds since the host last read of them.
    is_unread: bool,
}

impl Manifolds {
    fn start(&self, key: usize) -> u32 {
        self.starts.get(key).copied().unwrap_or(0)
    }

    pub(super) fn count(&self) -> u32 {
        self.start(SMALL + 1)
    }

    /// Those of the small islands, which come last.
    pub(super) fn small(&self) -> Range<u32> {
        self.start(SMALL)..self.count()
    }

    /// The manifolds that are swept at once, in order, and whether they have points.
    pub(super) fn colours(&self) -> Vec<(Range<u32>, bool)> {
        let colours = (0..SMALL).map(|key| (self.start(key)..self.start(key + 1), key % 2 == 1));
        colours.filter(|colour| !colour.0.is_empty()).collect()
    }
}

impl Engine {
    pub(super) fn items(&self) -> u32 {
        self.stage.bodies + self.manifolds.pairs
    }

    /// Records the choice of the manifolds, and as much of their colouring as the last solve needed.
    pub(super) fn select_manifolds(&mut self) {
        let items = self.items();
        self.commands.stage("manifolds");
        self.commands.reserve::<u32>(&mut self.buffers.keys, items as usize);
        self.commands.reserve::<u32>(&mut self.buffers.order, items as usize);
        self.for_bodies(("manifolds/select", "clear_nodes"));
        self.for_each(("manifolds/select", "select_manifolds"), items);
        self.for_each(("manifolds/select", "count_islands"), items);
        self.for_each(("manifolds/select", "note_held"), self.held_radii.len() as u32);
        self.commands.stage("colouring");
        self.for_each(("manifolds/colour", "first_colours"), items);
        self.manifolds.rounds = 0;
        self.colour(self.manifolds.needed_rounds + SPARE_ROUNDS.min(self.manifolds.needed_rounds));
    }

    /// Rounds after the last one that is needed change nothing.
    fn colour(&mut self, rounds: u32) {
        let items = self.items();
        for number in self.manifolds.rounds..self.manifolds.rounds + rounds {
            self.run(
                ("manifolds/colour", "colour_round"),
                items,
                Stage { count: items, number, ..self.stage },
            );
        }
        let Self { commands, buffers, manifolds, .. } = self;
        self.sort.partition(commands, &buffers.keys, items, &buffers.order, &buffers.starts);
        (manifolds.rounds, manifolds.is_unread) = (manifolds.rounds + rounds, true);
    }

    /// Waits for the counters, and for the sizes of the colours if they are new.
    pub(super) fn count_manifolds(&mut self) -> Result<Counters, GpuError> {
        if !std::mem::take(&mut self.manifolds.is_unread) {
            return self.count_soundly();
        }
        let starts = self.commands.request(&self.buffers.starts, 0..KEYS + 1);
        let degrees = self.commands.request(&self.buffers.held_degrees, 0..self.held_radii.len());
        let counters = self.count_soundly()?;
        (self.manifolds.starts, self.manifolds.held_degrees) =
            (self.commands.take(starts), self.commands.take(degrees));
        Ok(counters)
    }

    /// Ends the colouring that gave these counters, and packs the manifolds.
    pub(super) fn manifold(&mut self, counters: Counters) -> Result<Detected, GpuError> {
        self.manifolds.needed_rounds = counters.rounds;
        while self.manifolds.needed_rounds > self.manifolds.rounds {
            self.colour(MORE_ROUNDS);
            self.manifolds.needed_rounds = self.manifolds.needed_rounds.max(self.count_manifolds()?.rounds);
        }
        self.manifolds.split_sides = counters.split_sides;
        self.reserve_manifolds();
        self.commands.stage("packing");
        let (count, small) = (self.manifolds.count(), self.manifolds.small());
        self.run(("manifolds/arrange", "lay_ends"), count, Stage { first: small.start, count, ..self.stage });
        let chained = Stage { first: small.start, count: small.len() as u32, ..self.stage };
        self.run(("manifolds/arrange", "sort_chains"), chained.count, chained);
        self.order_split_sides();
        if self.manifolds.pairs > 0 {
            self.for_each(("manifolds/pack", "pack_balls"), count);
        }
        if counters.points > 0 {
            self.for_each(("manifolds/pack", "pack_points"), count);
        }
        let between_balls =
            self.manifolds.colours().iter().filter(|it| !it.1).map(|it| it.0.len()).sum::<usize>();
        Ok(Detected {
            contacts: between_balls + (counters.small_balls + counters.points) as usize,
            deepest: f32::from_bits(counters.deepest).into(),
            is_deep: counters.is_deep != 0,
            are_touched: self.manifolds.held_degrees.iter().map(|&degree| degree > 0).collect(),
        })
    }

    fn reserve_manifolds(&mut self) {
        let (has_brakes, has_gives) = (self.has(flag::USES_BRAKES), self.has(flag::USES_GIVE));
        let Self { commands, buffers, manifolds, .. } = self;
        let [count, touches, sides] =
            [manifolds.count(), manifolds.touches, manifolds.split_sides].map(|count| count as usize);
        commands.reserve::<[u32; 2]>(&mut buffers.ends, count);
        for buffer in [&mut buffers.axes, &mut buffers.impulses, &mut buffers.earliers] {
            commands.reserve::<[f32; 4]>(buffer, count);
        }
        commands.reserve::<ContactPoint>(&mut buffers.points, touches);
        commands.reserve::<u32>(&mut buffers.chain, manifolds.small().len());
        if has_brakes {
            commands.reserve::<Brake>(&mut buffers.ball_brakes, count);
            commands.reserve::<Brake>(&mut buffers.point_brakes, touches);
        }
        if has_gives {
            commands.reserve::<Give>(&mut buffers.ball_gives, count);
            commands.reserve::<Give>(&mut buffers.point_gives, touches);
        }
        commands.reserve::<u32>(&mut buffers.side_ends, sides);
        commands.reserve::<u32>(&mut buffers.side_slots, sides);
        commands.reserve::<SplitSide>(&mut buffers.split_sides, sides);
        commands.reserve::<[f32; 4]>(&mut buffers.side_impulses, sides);
        commands.reserve::<[f32; 4]>(&mut buffers.side_twists, sides);
        if sides > 0 {
            commands.reserve::<[f32; 8]>(&mut buffers.totals, self.stage.bodies as usize);
        }
    }

    /// The threads have listed them in any order. Sorted by split body and then by manifold, they are summed alike in every run.
    fn order_split_sides(&mut self) {
        let Self { commands, buffers, manifolds, sort, .. } = self;
        if manifolds.split_sides == 0 {
            return;
        }
        let bits = |greatest: u32| u32::BITS - greatest.leading_zeros();
        let super::Buffers { side_ends, side_slots, spare_ends, spare_slots, .. } = buffers;
        sort.by_key(
            commands,
            [side_ends, side_slots],
            [spare_ends, spare_slots],
            manifolds.split_sides,
            bits(2 * manifolds.count()),
        );
        sort.by_key(
            commands,
            [side_slots, side_ends],
            [spare_slots, spare_ends],
            manifolds.split_sides,
            bits(self.stage.bodies),
        );
        commands.clear::<Counters>(&buffers.counters, 0..1);
        self.for_each(("manifolds/arrange", "label_split_sides"), self.manifolds.split_sides);
    }

    /// Keeps the manifolds' impulses and colours, for the next solve to start from.
    pub fn remember(&mut self) {
        let count = self.manifolds.count();
        self.reserve_warm_starts(count, self.manifolds.touches);
        self.for_each(("manifolds/remember", "remember"), count);
    }

    /// Makes room for those of so many manifolds and touches, and empties the table that finds them.
    pub(super) fn reserve_warm_starts(&mut self, count: u32, touches: u32) {
        let has_brakes = self.has(flag::USES_BRAKES);
        let preloads = if self.has(flag::USES_GIVE) { count as usize } else { 0 };
        let (commands, buffers) = (&mut self.commands, &mut self.buffers);
        let table_size = (count.div_ceil(2) * ENTRIES_PER_TWO) as usize;
        commands.stage("warm starts");
        commands.reserve::<Kept>(&mut buffers.kept, count as usize);
        commands.reserve::<KeptPoint>(&mut buffers.kept_points, touches as usize);
        commands.reserve::<[f32; 4]>(&mut buffers.kept_twists, if has_brakes { count as usize } else { 0 });
        commands.reserve::<[f32; 4]>(&mut buffers.kept_preloads, preloads);
        commands.reserve::<u32>(&mut buffers.table, table_size);
        commands.clear::<u32>(&buffers.table, 0..table_size);
        self.stage.table_size = if commands.is_sound() { table_size as u32 } else { 0 };
        (self.manifolds.kept, self.manifolds.kept_touches) = (count, touches);
    }
}
