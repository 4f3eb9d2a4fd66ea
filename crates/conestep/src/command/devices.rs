//! `conestep devices`, and the choice of one for a run.

use crate::gpu::{Adapter, Gpu, GpuError};

use super::arguments::{Backend, RunArguments};
use super::{Failure, terminal};

pub(super) fn list() -> Result<(), Failure> {
    let adapters = Adapter::all();
    if adapters.is_empty() {
        return Err(Failure::BadInput(GpuError::NoAdapter.to_string()));
    }
    let mut rows = vec![["device", "name", "interface", "driver", "notes"].map(str::to_owned)];
    for (number, adapter) in adapters.iter().enumerate() {
        let notes = [
            (number == 0).then_some("default"),
            adapter.is_software().then_some("software, slower than the CPU"),
        ];
        let notes = notes.into_iter().flatten().collect::<Vec<_>>().join("; ");
        rows.push([
            number.to_string(),
            adapter.name().into(),
            adapter.interface().into(),
            adapter.driver(),
            notes,
        ]);
    }
    terminal::print(&terminal::table(&rows))
}

/// The device that the options ask for, if they ask for one.
pub(super) fn open(arguments: &RunArguments, ranks: usize) -> Result<Option<Gpu>, Failure> {
    let adapter = match (arguments.backend, &arguments.device) {
        (None | Some(Backend::Cpu), None) => return Ok(None),
        (Some(Backend::Cpu), Some(_)) => {
            return Err(Failure::BadInput(
                "--device chooses a GPU, so it cannot go with --backend cpu".into(),
            ));
        }
        _ if ranks > 1 => {
            return Err(Failure::BadInput(
                "--backend gpu and --device do not work on several MPI ranks; launch one, or run with --backend cpu".into(),
            ));
        }
        (_, Some(wanted)) => Adapter::find(wanted)?,
        (Some(Backend::Gpu), None) => Adapter::best()?,
    };
    Ok(Some(Gpu::open(&adapter)?))
}

/// What can be done about an error, as the end of its message.
pub(super) fn advice(error: &GpuError) -> &'static str {
    match error {
        GpuError::NoAdapter => ", or run with --backend cpu",
        GpuError::Unfit(_) => "; choose another with --device, or run with --backend cpu",
        GpuError::OutOfMemory(_) => "; use fewer bodies or a larger card, or run with --backend cpu",
        _ => "",
    }
}
