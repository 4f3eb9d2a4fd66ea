//! `conestep render`.

use std::ops::ControlFlow;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressFinish};

use super::arguments::RenderArguments;
use super::figures::{clock, counted};
use super::{Failure, terminal, threads};
use crate::render::{FilmOptions, Recording};

pub(super) fn render(arguments: &RenderArguments) -> Result<(), Failure> {
    let (start, recording) = (Instant::now(), Recording::open(&arguments.folder)?);
    let last = recording.times().len() - 1;
    let frames: Vec<usize> = match arguments.time {
        Some(time) => {
            let distances = recording.times().map(|own| (own - time).abs()).enumerate();
            vec![distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(last, |nearest| nearest.0)]
        }
        None => (0..=last).step_by(arguments.stride as usize).collect(),
    };
    let options = FilmOptions::new().with_frames(frames.iter().copied()).with_povray(arguments.povray);
    let options = arguments.out.iter().fold(options, FilmOptions::with_folder);
    let bar = ProgressBar::new(frames.len() as u64).with_finish(ProgressFinish::AndClear);
    let (stop, mut drawn) = (threads::stop_on_signals()?, frames.len());
    let progress = |done: usize| {
        bar.set_position(done as u64);
        drawn = done;
        if stop.is_raised() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let path = threads::with(arguments.threads, || {
        Ok(recording.write_film(&arguments.style.style(), &options, progress)?)
    })?;
    drop(bar);
    let (count, seconds) = (counted(drawn as u64, "frame", "frames"), clock(start.elapsed().as_secs_f64()));
    terminal::print(&format!("Drew {count} in {seconds}. Open {}\n", path.display()))?;
    if drawn < frames.len() { Err(Failure::Unfinished("interrupted".into())) } else { Ok(()) }
}
