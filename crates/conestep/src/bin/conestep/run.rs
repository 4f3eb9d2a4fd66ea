//! `conestep run`.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use conestep::multibody::StepError;
use conestep::scene::{RunError, RunOptions, Status, Summary};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::arguments::RunArguments;
use crate::figures::{clock, counted, real, rough, whole};
use crate::progress::ProgressDisplay;
use crate::{Failure, devices, terminal};

pub(crate) fn run(arguments: &RunArguments) -> Result<(), Failure> {
    if arguments.resume {
        return Err(Failure::BadInput("--resume is not supported by this version of conestep".into()));
    }
    // To rayon, 0 threads means one for each processor.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.threads.map_or(0, usize::from))
        .build()
        .map_err(|error| {
            Failure::BadInput(format!("cannot start the threads: {error}; try fewer with --threads"))
        })?;
    pool.install(|| load_and_run(arguments))
}

fn load_and_run(arguments: &RunArguments) -> Result<(), Failure> {
    // A large scene takes minutes to load, which a mistyped device must not waste.
    let gpu = devices::open(arguments)?;
    let mut scene = arguments.scene.source()?.load()?;
    if let Some(gpu) = gpu {
        scene.use_gpu(&gpu)?;
    }
    let folder = arguments.out.clone().unwrap_or_else(|| Path::new("results").join(scene.name()));
    let steps = scene.steps();
    // Until here there is nothing to keep, and Ctrl-C ends the process at once.
    let stop = stop_on_signals()?;
    terminal::note(&format!(
        "{}: {}, {} of {} s, {}{}",
        scene.name(),
        counted(scene.world().body_count() as u64, "body", "bodies"),
        counted(steps, "step", "steps"),
        real(scene.world().step_size()),
        counted(rayon::current_num_threads() as u64, "thread", "threads"),
        scene.world().gpu().map_or(String::new(), |gpu| format!(", on the GPU {}", gpu.adapter().name())),
    ));

    let options = RunOptions::new(&folder).with_force(arguments.force);
    let outcome = scene.run(&options, &mut ProgressDisplay::new(steps, stop));
    let summary = outcome.map_err(|error| match error {
        RunError::Occupied { .. } => Failure::BadInput(format!(
            "{error}; add --force to replace them, or choose another folder with --out"
        )),
        RunError::GpuAtStart(error) => error.into(),
        _ if error.has_results() => {
            let advice =
                if let RunError::Step(StepError::Gpu(cause)) = &error { devices::advice(cause) } else { "" };
            Failure::Unfinished(format!(
                "{error}{advice}\nWhat was computed before that is in {}",
                folder.display()
            ))
        }
        _ => Failure::BadInput(error.to_string()),
    })?;
    terminal::print(&closing_words(&summary, &folder))?;
    match summary.status() {
        Status::Completed => Ok(()),
        _ => Err(Failure::Unfinished(format!(
            "interrupted after {} of {} steps",
            whole(summary.steps()),
            whole(steps)
        ))),
    }
}

/// A flag that is set by Ctrl-C, or by the request to end that batch systems send at their time limit.
fn stop_on_signals() -> Result<Arc<AtomicBool>, Failure> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&stop))
            .map_err(|error| Failure::Unfinished(format!("cannot listen for Ctrl-C: {error}")))?;
    }
    Ok(stop)
}

fn closing_words(summary: &Summary, folder: &Path) -> String {
    let convergence = match summary.unconverged_steps() {
        0 => "Every step converged.".to_owned(),
        steps => format!(
            "{} ended unconverged; a higher solver.max_iterations or a shorter step may help.",
            counted(steps, "step", "steps")
        ),
    };
    let joints = match summary.joints() {
        0 => String::new(),
        count => format!(
            "{}, with a widest gap of {} m.\n",
            counted(count as u64, "joint", "joints"),
            rough(summary.max_joint_gap())
        ),
    };
    format!(
        "Simulated {} s in {}: {}, {} at the end.\n\
         On average {} contacts and {} sweeps a step; worst overlap {}% of a diameter.\n\
         {joints}{convergence}\n\
         Results are in {}\n",
        real(summary.time()),
        clock(summary.seconds()),
        counted(summary.steps(), "step", "steps"),
        counted(summary.bodies() as u64, "body", "bodies"),
        whole(summary.mean_contacts().round() as u64),
        rough(summary.mean_iterations()),
        rough(100.0 * summary.worst_overlap()),
        folder.display(),
    )
}
