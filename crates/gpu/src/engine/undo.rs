//! Takes a step back, and changes the length of the step.

use super::Engine;
use super::layout::Stage;
use super::manifolds::Manifolds;
use super::roster::Roster;
use super::saving::{LASTING, lasting};
use crate::device::Buffer;

/// What an engine was at the start of a step.
#[derive(Debug)]
pub(super) struct Mark {
    /// Copies of the buffers that outlast a step, with the words that each has in use.
    buffers: [(Buffer, usize); LASTING],
    stage: Stage,
    pub(super) roster: Roster,
    manifolds: Manifolds,
    drift: f64,
}

impl Engine {
    /// Says that a step begins which may be [undone](Self::undo).
    pub fn mark(&mut self) {
        let fresh = || std::array::from_fn(|_| (Buffer::new("marked"), 0));
        let (mut copies, words) =
            (self.mark.take().map_or_else(fresh, |mark| mark.buffers), self.lasting_words());
        self.commands.stage("forces");
        for (((copy, used), buffer), words) in copies.iter_mut().zip(lasting(&mut self.buffers)).zip(words) {
            *used = words;
            if words > 0 {
                self.commands.reserve::<u32>(copy, words);
                self.commands.copy::<u32>(buffer, 0..words, copy, 0);
            }
        }
        let (stage, roster, manifolds, drift) =
            (self.stage, self.roster.clone(), self.manifolds.clone(), self.drift);
        self.mark = Some(Mark { buffers: copies, stage, roster, manifolds, drift });
    }

    /// Goes back to the mark. The step must have the length that it had then.
    pub fn undo(&mut self) {
        // If there was no memory for the copies, nothing that was recorded after them has run.
        let is_whole =
            |mark: &&Mark| mark.buffers.iter().all(|(copy, words)| copy.capacity::<u32>() >= *words);
        let Some(mark) = self.mark.as_ref().filter(is_whole) else { return };
        for ((copy, words), buffer) in
            mark.buffers.iter().zip(lasting(&mut self.buffers)).filter(|it| it.0.1 > 0)
        {
            self.commands.reserve::<u32>(buffer, *words);
            self.commands.copy::<u32>(copy, 0..*words, buffer, 0);
        }
        self.commands.clear::<super::Counters>(&self.buffers.counters, 0..1);
        (self.stage, self.roster, self.manifolds, self.drift) =
            (mark.stage, mark.roster.clone(), mark.manifolds.clone(), mark.drift);
    }

    /// Makes the step longer or shorter by a power of two. The walls must then be given anew.
    pub fn lengthen(&mut self, factor: f64) {
        let stage = Stage { count: self.manifolds.kept, factor: factor as f32, ..self.stage };
        self.run(("step/lengthen", "of_bodies"), stage.bodies, stage);
        self.run(("step/lengthen", "of_manifolds"), stage.count, stage);
        self.units.time *= factor;
        self.stage.parts /= factor as f32;
        self.describe();
    }
}
