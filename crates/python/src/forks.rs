//! A GPU's driver does not survive a fork: its threads stay behind, and whatever waits for them hangs.

use std::sync::OnceLock;

use conestep::gpu::{Adapter, Gpu};
use pyo3::prelude::*;

use crate::errors::input;

pub(crate) const REMEDY: &str = "start processes with multiprocessing.get_context(\"spawn\")";

/// The first process that asked for a GPU: this one, or one that it was forked from.
static FIRST_USER: OnceLock<u32> = OnceLock::new();

/// Opens the adapter with this name or number, or with an empty one the best.
pub(crate) fn open_gpu(name: &str) -> PyResult<Gpu> {
    let is_forked = *FIRST_USER.get_or_init(std::process::id) != std::process::id();
    let adapter = if name.is_empty() { Adapter::best() } else { Adapter::find(name) };
    // Some drivers open a new device in a forked process, and others find none.
    adapter.and_then(|adapter| Gpu::open(&adapter)).map_err(|error| match is_forked {
        true => input(format!("{error}; this process was forked from one that had used a GPU, so {REMEDY}")),
        false => input(error),
    })
}
