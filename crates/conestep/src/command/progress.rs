//! Shows how a run is going: a bar on a terminal, and plain lines anywhere else.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crate::multibody::World;
use crate::scene::{Observer, Progress};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::figures::{clock, counted, real, rough};
use super::terminal;

const BAR_INTERVAL: Duration = Duration::from_millis(100);
/// Plain lines come after a fifth of the time so far, within these bounds: often at first, and then seldom
/// enough to keep the log of a long run short.
const LINE_INTERVALS: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(60)];

pub(super) struct ProgressDisplay {
    /// Hidden unless standard error is a terminal that can redraw a line.
    bar: ProgressBar,
    steps: u64,
    next_update: Instant,
}

impl ProgressDisplay {
    pub(super) fn new(steps: u64) -> Self {
        let style = ProgressStyle::with_template("{percent:>3}% [{bar:20}] {wide_msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new(steps)
            .with_style(style.progress_chars("=> "))
            .with_finish(ProgressFinish::AndClear);
        let first_wait = if bar.is_hidden() { LINE_INTERVALS[0] } else { BAR_INTERVAL };
        Self { bar, steps, next_update: Instant::now() + first_wait }
    }

    /// Shows the progress, and returns how long to wait before doing so again.
    fn update(&self, progress: &Progress<'_>) -> Duration {
        let world = progress.world();
        // The hidden bar is kept up too, for its estimate of the time left.
        self.bar.set_position(world.steps());
        let state = format!(
            "{} left, t = {} s, {}, {}",
            clock(self.bar.eta().as_secs_f64()),
            rough(world.time()),
            counted(world.body_count() as u64, "body", "bodies"),
            counted(progress.report().iterations().into(), "sweep", "sweeps"),
        );
        if self.bar.is_hidden() {
            terminal::note(&format!("{:>3}%  {state}", 100 * world.steps() / self.steps));
            (self.bar.elapsed() / 5).clamp(LINE_INTERVALS[0], LINE_INTERVALS[1])
        } else {
            self.bar.set_message(state);
            BAR_INTERVAL
        }
    }
}

impl Observer for ProgressDisplay {
    fn progress(&mut self, progress: &Progress<'_>) -> ControlFlow<()> {
        let now = Instant::now();
        if now >= self.next_update {
            self.next_update = now + self.update(progress);
        }
        ControlFlow::Continue(())
    }

    fn resume(&mut self, world: &World, _saved: &[u8]) -> std::io::Result<()> {
        self.bar.set_position(world.steps());
        self.bar.reset_eta();
        let (time, steps) = (real(world.time()), counted(world.steps(), "step", "steps"));
        self.bar.suspend(|| terminal::note(&format!("resuming at t = {time} s, after {steps}")));
        Ok(())
    }

    fn warning(&mut self, warning: &str) {
        self.bar.suspend(|| terminal::note(&format!("warning: {warning}")));
    }
}
