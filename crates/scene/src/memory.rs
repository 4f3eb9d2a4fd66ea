//! How much memory a world may take.

use sysinfo::{MemoryRefreshKind, System};

/// Bytes that this process can still have without swapping, where the system tells.
pub(crate) fn available() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    // A container's own figure for free memory counts the file cache as used, though it is given up on demand.
    let in_container =
        system.cgroup_limits().map_or(u64::MAX, |group| group.total_memory.saturating_sub(group.rss));
    Some(system.available_memory().min(in_container)).filter(|&bytes| bytes > 0)
}
