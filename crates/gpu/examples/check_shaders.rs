//! What `cargo xtask shaders` runs. It is a chore of the workspace, and no model for a program of yours.
#![allow(clippy::print_stdout, clippy::print_stderr)]

use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    match conestep_gpu::check_shaders(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
        Ok(summary) => {
            println!("{summary}");
            ExitCode::SUCCESS
        }
        Err(faults) => {
            eprintln!("{faults}");
            ExitCode::FAILURE
        }
    }
}
