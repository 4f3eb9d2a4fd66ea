//! Whether a kernel suits every interface that wgpu runs on.

use naga::back::{hlsl, msl, spv};
use naga::valid::ModuleInfo;
use naga::{AddressSpace, Module};

use crate::device::{BUFFERS_PER_KERNEL, PARAMETER_BYTES, specialise};

/// What Metal, DirectX 12 and the Vulkan drivers of desktop cards all give a workgroup.
const WORKGROUP_BYTES: u32 = 32 * 1024;

/// Checks one entry point of a parsed file against the limits, and translates it.
pub(super) fn check(file: &Module, entry: &str) -> Result<(), String> {
    let (module, info) = specialise(file.clone(), entry)?;
    let (mut buffers, mut parameter_bytes, mut workgroup_bytes) = (0, 0, 0);
    for (_, global) in module.global_variables.iter() {
        let bytes = module.types[global.ty].inner.size(module.to_ctx());
        match global.space {
            AddressSpace::Storage { .. } => buffers += 1,
            AddressSpace::Immediate => parameter_bytes += bytes,
            AddressSpace::WorkGroup => workgroup_bytes += bytes,
            _ => {}
        }
    }
    for (used, limit, what) in [
        (buffers, BUFFERS_PER_KERNEL, "storage buffers"),
        (parameter_bytes, PARAMETER_BYTES, "bytes of parameters"),
        (workgroup_bytes, WORKGROUP_BYTES, "bytes of workgroup memory"),
    ] {
        if used > limit {
            return Err(format!("it has {used} {what}, and the limit is {limit}"));
        }
    }
    translate(&module, &info)
}

fn translate(module: &Module, info: &ModuleInfo) -> Result<(), String> {
    spv::write_vec(module, info, &spv::Options::default(), None)
        .map_err(|error| format!("SPIR-V: {error}"))?;

    // These two report a fault in an entry point apart from one in the rest of the module.
    let options = msl::Options { lang_version: (2, 1), ..Default::default() };
    let (_, written) = msl::write_string(module, info, &options, &Default::default())
        .map_err(|error| format!("MSL: {error}"))?;
    written
        .entry_point_names
        .into_iter()
        .try_for_each(|name| name.map(drop))
        .map_err(|it| format!("MSL: {it}"))?;

    let options = hlsl::Options { immediates_target: Some(Default::default()), ..Default::default() };
    let written = hlsl::Writer::new(String::new(), &options, &Default::default())
        .write(module, info, None)
        .map_err(|error| format!("HLSL: {error}"))?;
    written
        .entry_point_names
        .into_iter()
        .try_for_each(|name| name.map(drop))
        .map_err(|it| format!("HLSL: {it}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_kernel(declarations: &str, body: &str) -> Result<(), String> {
        let text = format!("{declarations} @compute @workgroup_size(1) fn work() {{ {body} }}");
        check(&naga::front::wgsl::parse_str(&text).unwrap(), "work")
    }

    #[test]
    fn a_kernel_may_reach_each_limit_but_not_pass_it() {
        let with_buffers = |count| {
            let buffers = (0..30).map(|i| format!("var<storage, read_write> b{i}: array<u32>;"));
            let writes = (0..count).map(|i| format!("b{i}[0] = 1u;"));
            check_kernel(&buffers.collect::<String>(), &writes.collect::<String>())
        };
        assert_eq!(with_buffers(24), Ok(()));
        assert!(with_buffers(25).unwrap_err().contains("25 storage buffers"));

        let with_parameters = |count| {
            let fields: String = (0..count).map(|i| format!("p{i}: u32,")).collect();
            check_kernel(&format!("struct P {{ {fields} }} var<immediate> p: P;"), "var used = p.p0;")
        };
        assert_eq!(with_parameters(32), Ok(()));
        assert!(with_parameters(33).unwrap_err().contains("132 bytes of parameters"));

        let with_words =
            |count| check_kernel(&format!("var<workgroup> w: array<u32, {count}>;"), "w[0] = 1u;");
        assert_eq!(with_words(8192), Ok(()));
        assert!(with_words(8193).unwrap_err().contains("workgroup memory"));
    }
}
