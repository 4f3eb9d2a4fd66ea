//! What a run asks about a world's GPU. Without the feature `gpu` there never is one.
#![cfg_attr(not(feature = "gpu"), allow(unused_variables))]

use conestep_multibody::{StepError, World};

/// The name of the adapter that takes the steps, if one does.
pub(crate) fn adapter(world: &World) -> Option<&str> {
    #[cfg(feature = "gpu")]
    return world.gpu().map(|gpu| gpu.adapter().name());
    #[cfg(not(feature = "gpu"))]
    None
}

/// The warning for a GPU that is none.
pub(crate) fn software_warning(world: &World) -> Option<String> {
    #[cfg(feature = "gpu")]
    return world.gpu().map(|gpu| gpu.adapter()).filter(|adapter| adapter.is_software()).map(|adapter| {
        format!("{} is a software adapter, which is far slower than the CPU backend", adapter.name())
    });
    #[cfg(not(feature = "gpu"))]
    None
}

/// Whether all that was read from the world so far is sound. A failed read gives zeros, which must reach no file.
pub(crate) fn check_reads(world: &World) -> Result<(), StepError> {
    #[cfg(feature = "gpu")]
    world.check_gpu()?;
    Ok(())
}
