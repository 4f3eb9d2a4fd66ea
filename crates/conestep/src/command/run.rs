//! `conestep run`.

use std::path::Path;

use crate::cluster::{Launch, Team};
use crate::gpu::Gpu;
use crate::multibody::StepError;
use crate::render::write_report;
use crate::scene::{RunError, RunOptions, Scene, SceneSource, Status, Summary};

use super::arguments::RunArguments;
use super::figures::{clock, counted, real, rough, whole};
use super::progress::ProgressDisplay;
use super::{Failure, devices, ranks, terminal, threads};

pub(super) fn run(arguments: &RunArguments, launch: &Launch) -> Result<(), Failure> {
    if ranks::differ(launch.team(), format!("{:?}", arguments.out)) {
        return Err(Failure::BadInput(format!(
            "the ranks of one run need the same --out{}",
            ranks::FARM_ADVICE
        )));
    }
    // A large scene takes minutes to load, which a mistyped device must not waste.
    let open = |team: &Team| devices::open(arguments, team.size());
    ranks::with_scene(launch, &arguments.scene, arguments.threads, open, |scene, source, gpu| {
        run_scene(arguments, scene, source, gpu)
    })
}

fn run_scene(
    arguments: &RunArguments,
    mut scene: Scene,
    source: &SceneSource,
    gpu: Option<Gpu>,
) -> Result<(), Failure> {
    if let Some(gpu) = gpu {
        scene.use_gpu(&gpu)?;
    }
    let folder = arguments.out.clone().unwrap_or_else(|| Path::new("results").join(scene.name()));
    let (steps, has_checkpoints) = (scene.steps(), scene.writes_checkpoints());
    // Until here there is nothing to keep, and Ctrl-C ends the process at once.
    let stop = threads::stop_on_signals()?;
    terminal::note(&format!(
        "{}: {}, {} of {} s, {}{}{}",
        scene.name(),
        counted(scene.world().body_count() as u64, "body", "bodies"),
        counted(steps, "step", "steps"),
        real(scene.world().step_size()),
        counted(rayon::current_num_threads() as u64, "thread", "threads"),
        Some(scene.world().ranks())
            .filter(|&ranks| ranks > 1)
            .map_or(String::new(), |it| format!(" on each of {it} ranks")),
        scene.world().gpu().map_or(String::new(), |gpu| format!(", on the GPU {}", gpu.adapter().name())),
    ));

    let options = RunOptions::new(&folder)
        .with_force(arguments.force)
        .with_resume(arguments.resume)
        .with_interrupt(stop);
    let outcome = scene.run(&options, &mut ProgressDisplay::new(steps));
    let has_results = outcome.as_ref().err().is_none_or(RunError::has_results);
    let report = has_results.then(|| write_report(&folder, source.text()));
    let summary = outcome.map_err(|error| match error {
        RunError::Occupied { .. } => Failure::BadInput(format!(
            "{error}; add --resume to go on with them or --force to replace them, or choose another folder with --out"
        )),
        RunError::CannotResume { .. } => Failure::BadInput(format!("{error}; add --force to start anew")),
        RunError::GpuAtStart(error) => error.into(),
        _ if has_results => {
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
    report.transpose().map_err(|error| Failure::Unfinished(error.to_string()))?;
    match summary.status() {
        Status::Completed => Ok(()),
        _ => Err(Failure::Unfinished(format!(
            "interrupted after {} of {} steps{}",
            whole(summary.steps()),
            whole(steps),
            if has_checkpoints { "; the same command with --resume goes on from there" } else { "" }
        ))),
    }
}

fn closing_words(summary: &Summary, folder: &Path) -> String {
    let convergence = match summary.unconverged_steps() {
        0 => "Every step converged.".to_owned(),
        steps => format!(
            "{} ended unconverged; a higher solver.max_iterations or a shorter step may help.",
            counted(steps, "step", "steps")
        ),
    };
    let cuts = match summary.cut_steps() {
        0 => String::new(),
        steps => format!("{} had to be taken in shorter parts.\n", counted(steps, "step", "steps")),
    };
    let pinches = match summary.pinched_grains() {
        0 => String::new(),
        count => format!(
            "{} gave way, and {} kg was crushed and taken away.\n",
            counted(count, "pinched grain", "pinched grains"),
            rough(summary.crushed_mass())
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
         {joints}{pinches}{cuts}{convergence}\n\
         Results are in {}; start with report.html\n",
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
