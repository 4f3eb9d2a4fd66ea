//! From a shader file's entry point to a pipeline.

use naga::valid::{Capabilities, GlobalUse, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Handle, Module, StorageAccess, Type, TypeInner};

/// A shader file, and one of its entry points.
pub(crate) type Kernel = (&'static str, &'static str);

/// Parses a shader file with all that it includes and the solver's constants, and validates all of it but its binding numbers.
pub(crate) fn parse(file: &str) -> Result<Module, String> {
    let text = conestep_shaders::source(file).map_err(|name| format!("there is no shader {name}"))?;
    let text = text + &conestep_solver::tuning::wgsl();
    let module =
        naga::front::wgsl::parse_str(&text).map_err(|error| error.emit_to_string_with_path(&text, file))?;
    validator(ValidationFlags::all() - ValidationFlags::BINDINGS)
        .validate(&module)
        .map_err(|error| error.emit_to_string_with_path(&text, file))?;
    Ok(module)
}

fn validator(flags: ValidationFlags) -> Validator {
    Validator::new(flags, Capabilities::IMMEDIATES)
}

/// Cuts a parsed file down to one entry point. Its buffers are numbered, and read-only unless it writes them.
pub(crate) fn specialise(mut module: Module, entry: &str) -> Result<(Module, ModuleInfo), String> {
    module.entry_points.retain(|point| point.name == entry);
    if module.entry_points.is_empty() {
        return Err(format!("there is no kernel {entry}"));
    }
    naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    let validate =
        |module: &Module, flags| validator(flags).validate(module).map_err(|it| format!("{entry}: {it:?}"));
    let (uses, mut binding) = (validate(&module, ValidationFlags::all() - ValidationFlags::BINDINGS)?, 0);
    let Module { global_variables, types, .. } = &mut module;
    for (handle, global) in global_variables.iter_mut() {
        if let AddressSpace::Storage { access } = &mut global.space {
            if !(uses.get_entry_point(0)[handle].contains(GlobalUse::WRITE) || has_atomics(types, global.ty))
            {
                *access = StorageAccess::LOAD;
            }
        } else if global.space != AddressSpace::Uniform {
            continue;
        }
        global.binding = Some(naga::ResourceBinding { group: 0, binding });
        binding += 1;
    }
    let info = validate(&module, ValidationFlags::all())?;
    Ok((module, info))
}

fn has_atomics(types: &naga::UniqueArena<Type>, of: Handle<Type>) -> bool {
    match &types[of].inner {
        TypeInner::Atomic(_) => true,
        TypeInner::Array { base, .. } => has_atomics(types, *base),
        TypeInner::Struct { members, .. } => members.iter().any(|member| has_atomics(types, member.ty)),
        _ => false,
    }
}

#[derive(Debug)]
pub(super) struct Pipeline {
    pub(super) inner: wgpu::ComputePipeline,
    pub(super) layout: wgpu::BindGroupLayout,
    /// The buffers' names, by binding number.
    pub(super) buffers: Vec<String>,
    pub(super) parameter_bytes: usize,
    pub(super) workgroup_size: u32,
}

impl Pipeline {
    pub(super) fn new(device: &wgpu::Device, (file, entry): Kernel) -> Result<Self, String> {
        let (module, _) = specialise(parse(file)?, entry)?;
        let (mut buffers, mut entries, mut immediate_size) = (Vec::new(), Vec::new(), 0);
        for (_, global) in module.global_variables.iter() {
            let ty = match global.space {
                AddressSpace::Uniform => wgpu::BufferBindingType::Uniform,
                AddressSpace::Storage { access } => {
                    wgpu::BufferBindingType::Storage { read_only: access == StorageAccess::LOAD }
                }
                AddressSpace::Immediate => {
                    immediate_size = module.types[global.ty].inner.size(module.to_ctx());
                    continue;
                }
                _ => continue,
            };
            entries.push(wgpu::BindGroupLayoutEntry {
                binding: buffers.len() as u32,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
                count: None,
            });
            buffers.push(global.name.clone().unwrap_or_default());
        }
        let (label, workgroup_size) = (Some(entry), module.entry_points[0].workgroup_size[0]);
        let layout =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let whole =
            wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &[Some(&layout)], immediate_size };
        let source = wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(module));
        let inner = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&whole)),
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            entry_point: label,
            // Every kernel fills its workgroup's memory before it reads it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        Ok(Self { inner, layout, buffers, parameter_bytes: immediate_size as usize, workgroup_size })
    }
}
