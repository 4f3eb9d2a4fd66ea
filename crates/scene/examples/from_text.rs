//! Pours beads into a bin, follows the run with an observer, and writes the results to a folder.
//!
//! `cargo run --release -p conestep-scene --example from_text -- results/pour`

#![expect(clippy::print_stdout, reason = "an example reports on the terminal")]

use std::error::Error;
use std::ops::ControlFlow;

use conestep_scene::{Observer, Progress, RunOptions, SceneSource};

const SCENE: &str = r#"
[simulation]
step = 0.001
duration = 1.5

[materials.glass]
density = 2500
friction = 0.4

[[bodies]]
name = "bin"
material = "glass"
fixed = true
shape = { type = "bin", size = [0.12, 0.12, 0.3] }

[[grains]]
name = "beads"
material = "glass"
count = 100
rate = 1000
radius = [0.004, 0.006]
velocity = [0, 0, -0.5]
region = { type = "cylinder", center = [0, 0, 0.2], radius = 0.05, length = 0.04 }

[output]
track = ["bin"]
"#;

struct Reporter;

impl Observer for Reporter {
    fn progress(&mut self, progress: &Progress<'_>) -> ControlFlow<()> {
        let world = progress.world();
        if world.steps().is_multiple_of(250) {
            println!(
                "{:.2} s: {} beads, {} contacts",
                world.time(),
                world.body_count(),
                progress.report().contacts()
            );
        }
        ControlFlow::Continue(())
    }

    fn warning(&mut self, warning: &str) {
        println!("warning: {warning}");
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args().nth(1).unwrap_or_else(|| "results/pour".to_owned());
    let scene = SceneSource::from_text("pour", SCENE).with_override("grains.beads.count=800").load()?;
    let summary = scene.run(&RunOptions::new(&folder).with_force(true), &mut Reporter)?;
    println!("Worst overlap {:.3}% of a diameter. Results are in {folder}.", 100.0 * summary.worst_overlap());
    Ok(())
}
