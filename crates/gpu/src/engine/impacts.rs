//! The blows of a step, in rounds. `shaders/impacts` has the work.

use conestep_math::DVec3;
use conestep_solver::tuning::{MOST_ROUNDS, SPELLS};

use super::layout::{Counters, ManifoldTiming, Path, RecordedBlow, Stage, flag};
use super::{Engine, Mechanism};
use crate::GpuError;
use crate::body::Motion;

/// The rounds that are recorded before the host looks whether any blow is left. That changes no result.
const FIRST_BATCH: u32 = 2;
const LONGEST_BATCH: u32 = 32;
/// At most so many threads share a round's blows.
const STRIKERS: u32 = 1 << 16;
/// Each body has at most so many of its manifolds relieved.
const RELIEFS: u32 = 2;
/// More than the number that `impacts/strike` gives any blow within one call of [`Engine::strike`].
const NUMBERS_PER_CALL: u32 = 64 * MOST_ROUNDS;

/// What the host knows of the step's blows.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Impacts {
    /// The times that manifolds have been timed, and the calls that have struck any.
    timings: u32,
    calls: u32,
    recorded: u32,
    /// The numbers in `answers` before the held bodies' sums.
    answers: u32,
}

/// The blows on one held body: the sum of their impulses and angular impulses, and that of each times its time.
pub type Pushes = [[DVec3; 2]; 2];

impl Engine {
    /// Starts the bodies' paths, and takes back any blows that the step has had. If it `records`, they will be among
    /// the [contacts](Self::contacts).
    pub fn begin_blows(&mut self, records: bool) {
        self.commands.stage("blows");
        self.commands.reserve::<Path>(&mut self.buffers.paths, self.stage.bodies as usize);
        self.for_bodies(("impacts/bodies", "begin"));
        self.for_each(("impacts/bodies", "find_borne"), self.manifolds.count());
        self.set_flag(flag::STRUCK, false);
        self.set_flag(flag::RECORDS_BLOWS, records);
        self.impacts = Impacts::default();
    }

    /// Looks at manifolds that are new. Returns the first round that has a blow, if any has.
    pub fn find_blows(&mut self) -> Result<Option<u32>, GpuError> {
        let count = self.manifolds.count();
        if count == 0 {
            return Ok(None);
        }
        self.commands.stage("blows");
        self.commands.reserve::<ManifoldTiming>(&mut self.buffers.timings, count as usize);
        self.impacts.timings += 1;
        self.run(
            ("impacts/timing", "scan"),
            count,
            Stage { first: self.impacts.timings, count, ..self.stage },
        );
        let left = self.count()?.spells_left;
        Ok((left > 0).then(|| SPELLS - left))
    }

    /// Before the first blow, says how held bodies answer. Any other is never struck.
    pub fn hold_for_blows(&mut self, mechanisms: &[Mechanism]) {
        let bodies = self.send_mechanisms(mechanisms) / 6;
        self.impacts.answers =
            mechanisms.iter().map(|it| it.answers.len() + it.motions.len()).sum::<usize>() as u32;
        let sums = self.impacts.answers as usize..(self.impacts.answers + 12 * bodies) as usize;
        self.commands.reserve_keeping::<f32>(&mut self.buffers.answers, sums.end);
        self.commands.clear::<f32>(&self.buffers.answers, sums);
        self.for_each(("impacts/bodies", "place_held"), bodies);
        self.for_each(("impacts/bodies", "join_held"), bodies);
    }

    /// Strikes the blows that were [found](Self::find_blows), from that round on, and all that follow from them. The
    /// loose bodies are left with their mean motions. Returns the sums on the bodies of the `mechanisms` that were
    /// [given](Self::hold_for_blows), or nothing if there was no room to record the blows, and all must [begin](Self::begin_blows) anew.
    pub fn strike(
        &mut self,
        mut round: u32,
        mechanisms: &[Mechanism],
    ) -> Result<Option<Vec<Pushes>>, GpuError> {
        let (manifolds, mut batch) = (self.manifolds.count(), FIRST_BATCH);
        let stage = Stage {
            max_sweeps: self.impacts.answers,
            table_size: self.impacts.calls * NUMBERS_PER_CALL,
            ..self.stage
        };
        while round < MOST_ROUNDS {
            let counters = Counters { blows: self.impacts.recorded, ..Counters::default() };
            self.commands.write(&mut self.buffers.counters, 0, &[counters]);
            let end = (round + batch).min(MOST_ROUNDS);
            for number in round..end {
                let (stage, strikers) =
                    (Stage { first: self.impacts.timings, number, ..stage }, manifolds.min(STRIKERS));
                if number + 1 == end {
                    let word = std::mem::offset_of!(Counters, spells_left) / size_of::<u32>();
                    self.commands.clear::<u32>(&self.buffers.counters, word..word + 1);
                }
                self.run(
                    ("impacts/timing", "time_manifolds"),
                    manifolds,
                    Stage { count: manifolds, ..stage },
                );
                self.run(("impacts/timing", "choose"), strikers, Stage { count: strikers, ..stage });
                self.run(("impacts/strike", "strike_ready"), strikers, Stage { count: strikers, ..stage });
                self.impacts.timings += 1;
            }
            // This is of the last round's timing. If that had blows, the next round's may come sooner than the others.
            let Counters { blows, spells_left, .. } = self.count()?;
            self.impacts.recorded = blows;
            round = if spells_left == 0 { MOST_ROUNDS } else { end.max(SPELLS - spells_left) };
            batch = (2 * batch).min(LONGEST_BATCH);
        }
        self.impacts.calls += 1;
        self.for_bodies(("impacts/bodies", "give_early"));
        self.set_flag(flag::STRUCK, true);
        if self.impacts.recorded as usize > self.buffers.blows.capacity::<RecordedBlow>() {
            self.commands
                .reserve::<RecordedBlow>(&mut self.buffers.blows, 2 * self.impacts.recorded as usize);
            return Ok(None);
        }
        let (start, bodies) =
            (self.impacts.answers as usize, mechanisms.iter().map(|it| it.bodies.len()).sum::<usize>());
        let sums = if bodies == 0 {
            Vec::new()
        } else {
            self.commands.read::<f32>(&self.buffers.answers, start..start + 12 * bodies)?
        };
        let [whole, late] = [0, 1].map(|part| {
            let of_part =
                bytemuck::cast_slice::<f32, [[[f32; 3]; 2]; 2]>(&sums).iter().map(|sums| sums[part]);
            self.impulses_on(mechanisms, of_part.collect())
        });
        Ok(Some(whole.into_iter().zip(late).map(Pushes::from).collect()))
    }

    /// Suits manifolds that have just been made to the paths of the struck bodies.
    pub(super) fn adapt_to_blows(&mut self) {
        if self.has(flag::STRUCK) {
            self.for_each(("impacts/bodies", "adapt"), self.manifolds.count());
        }
    }

    /// After the solve, if there were blows: the bodies will move as solved, and leave with the late parts added.
    pub fn rebound(&mut self) {
        if self.has(flag::STRUCK) {
            self.commands.reserve::<Motion>(&mut self.buffers.arriving, self.stage.bodies as usize);
            self.for_bodies(("impacts/bodies", "give_late"));
            for _ in 0..RELIEFS {
                self.for_bodies(("impacts/relief", "clear_claims"));
                self.for_each(("impacts/relief", "claim"), self.manifolds.count());
                self.for_each(("impacts/relief", "relieve"), self.manifolds.count());
            }
        }
    }

    pub(super) fn recorded_blows(&self) -> u32 {
        if self.has(flag::STRUCK) { self.impacts.recorded } else { 0 }
    }
}
