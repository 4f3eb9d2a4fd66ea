//! How much memory a world may take.

use sysinfo::{MemoryRefreshKind, System};

/// Bytes that this process can still have without swapping, where the system tells.
pub(crate) fn available() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    // A container's own figure for free memory counts the file cache as used, though it is given up on demand.
    let in_container =
        system.cgroup_limits().map_or(u64::MAX, |group| group.total_memory.saturating_sub(group.rss));
    let free = Some(system.available_memory().min(in_container)).filter(|&bytes| bytes > 0);
    free.into_iter().chain(under_ulimit()).min()
}

/// What is left of a limit on the address space or the data, as `ulimit -v` and some batch systems set.
#[cfg(target_os = "linux")]
fn under_ulimit() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate};

    let limit = [Resource::As, Resource::Data].into_iter().filter_map(|it| getrlimit(it).current).min()?;
    let (mut system, own) = (System::new(), sysinfo::get_current_pid().ok()?);
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[own]),
        false,
        ProcessRefreshKind::nothing().with_memory(),
    );
    Some(limit.saturating_sub(system.process(own)?.virtual_memory()))
}

#[cfg(not(target_os = "linux"))]
fn under_ulimit() -> Option<u64> {
    None
}
