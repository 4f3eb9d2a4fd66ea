//! What `cargo xtask shaders` checks. None of it needs a device.

mod kernels;
mod layouts;

use std::path::Path;

use crate::device::Layout;

/// Every list that `shared_struct!` declares. The check fails if the source has one that is missing here.
const REGISTRY: &[&[Layout]] = &[
    crate::body::LAYOUTS,
    crate::broad::LAYOUTS,
    crate::engine::LAYOUTS,
    crate::narrow::LAYOUTS,
    crate::primitives::LAYOUTS,
];

/// Validates every shader file, translates every kernel for Vulkan, Metal and DirectX, and compares the
/// structures that Rust and WGSL share. `source` is this crate's `src` folder. It gives a line that says what
/// was checked.
///
/// # Errors
/// Every fault that was found, one after another.
#[doc(hidden)]
pub fn check_shaders(source: &Path) -> Result<String, String> {
    let registered = REGISTRY.concat();
    let mut faults =
        layouts::unregistered(source, &registered).map_err(|error| format!("{source:?}: {error}"))?;
    let (files, mut kernel_count) = (conestep_shaders::names().collect::<Vec<_>>(), 0);
    for layout in registered.iter().filter(|layout| !files.contains(&layout.file)) {
        faults.push(format!("{}: there is no shader {}", layout.name, layout.file));
    }
    for &file in &files {
        let module = match crate::device::parse(file) {
            Ok(module) => module,
            Err(fault) => {
                faults.push(fault);
                continue;
            }
        };
        for entry in module.entry_points.iter().map(|point| &point.name) {
            faults.extend(
                kernels::check(&module, entry).err().map(|fault| format!("{file}, {entry}: {fault}")),
            );
            kernel_count += 1;
        }
        for layout in registered.iter().filter(|layout| layout.file == file) {
            let fault = layouts::compare(layout, &module).err();
            faults.extend(fault.map(|fault| format!("{file}, {}: {fault}", layout.name)));
        }
    }
    if !faults.is_empty() {
        return Err(faults.join("\n"));
    }
    let (files, structures) = (files.len(), registered.len());
    Ok(format!("{files} shader files, {kernel_count} kernels and {structures} shared structures are sound"))
}
