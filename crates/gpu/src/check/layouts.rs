//! Whether Rust and WGSL lay their shared structures out alike.

use std::path::Path;
use std::{fmt, fs, io};

use naga::{Handle, Module, ScalarKind, Type, TypeInner};

use crate::device::Layout;

/// A field, in terms that both languages have. Vectors, matrices and arrays are all so many bytes of one
/// element.
#[derive(PartialEq)]
struct Field<'a> {
    name: &'a str,
    offset: usize,
    bytes: usize,
    element: String,
}

impl fmt::Display for Field<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, offset, bytes, element } = self;
        write!(formatter, "`{name}`, {bytes} bytes of {element} at {offset}")
    }
}

/// Compares a structure with the one of its name in a parsed file.
pub(super) fn compare(layout: &Layout, module: &Module) -> Result<(), String> {
    let declared = module.types.iter().find(|(_, it)| it.name.as_deref() == Some(layout.name));
    let Some(TypeInner::Struct { members, span }) = declared.map(|(_, it)| &it.inner) else {
        return Err("the shader has no such structure".into());
    };
    // The Rust side has no hidden padding, so each field ends where the next starts.
    let ends = layout.fields.iter().skip(1).map(|field| field.1).chain([layout.size]);
    let in_rust = layout.fields.iter().zip(ends).map(|(&(name, offset, written), end)| Field {
        name,
        offset,
        bytes: end - offset,
        element: written.split(';').next().unwrap_or_default().replace(['[', ' '], ""),
    });
    let in_wgsl = members.iter().map(|member| Field {
        name: member.name.as_deref().unwrap_or_default(),
        offset: member.offset as usize,
        bytes: module.types[member.ty].inner.size(module.to_ctx()) as usize,
        element: element(module, member.ty),
    });
    let is_used = |field: &Field<'_>| !field.name.starts_with('_');
    let (mut in_rust, mut in_wgsl) = (in_rust.filter(is_used), in_wgsl.filter(is_used));
    loop {
        match [in_rust.next(), in_wgsl.next()] {
            [None, None] if layout.size == *span as usize => return Ok(()),
            [None, None] => return Err(format!("it takes {} bytes in Rust and {span} in WGSL", layout.size)),
            [rust, wgsl] if rust == wgsl => {}
            differing => {
                let [rust, wgsl] = differing.map(|field| field.map_or("nothing".into(), |it| it.to_string()));
                return Err(format!("Rust has {rust}, where WGSL has {wgsl}"));
            }
        }
    }
}

/// What Rust calls the scalars or the structures that a type is made of.
fn element(module: &Module, of: Handle<Type>) -> String {
    match module.types[of].inner {
        TypeInner::Array { base, .. } => element(module, base),
        TypeInner::Scalar(scalar)
        | TypeInner::Atomic(scalar)
        | TypeInner::Vector { scalar, .. }
        | TypeInner::Matrix { scalar, .. } => {
            let letter = match scalar.kind {
                ScalarKind::Uint => 'u',
                ScalarKind::Sint => 'i',
                ScalarKind::Float => 'f',
                _ => '?',
            };
            format!("{letter}{}", 8 * scalar.width)
        }
        _ => module.types[of].name.clone().unwrap_or_default(),
    }
}

/// A fault for each shared structure that the Rust files under a folder declare, and that is not registered.
pub(super) fn unregistered(folder: &Path, registered: &[Layout]) -> io::Result<Vec<String>> {
    let mut faults = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            faults.append(&mut unregistered(&path, registered)?);
        } else if path.extension() == Some("rs".as_ref()) {
            for (file, name) in declarations(&fs::read_to_string(&path)?) {
                if !registered.iter().any(|layout| (layout.file, layout.name) == (file, name)) {
                    faults.push(format!(
                        "{}: add the list with {name} to REGISTRY in check.rs",
                        path.display()
                    ));
                }
            }
        }
    }
    faults.sort();
    Ok(faults)
}

/// The shader file and the name of each shared structure in Rust text. Only they have a string before
/// `struct`.
fn declarations(text: &str) -> Vec<(&str, &str)> {
    let words: Vec<&str> =
        text.split(|it: char| it.is_whitespace() || it == '{').filter(|it| !it.is_empty()).collect();
    let declared = words.windows(3).filter(|words| words[1] == "struct");
    declared.filter_map(|words| Some((words[0].strip_prefix('"')?.strip_suffix('"')?, words[2]))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::REGISTRY;

    #[test]
    fn a_wrong_name_offset_type_length_or_size_is_caught() {
        let fields =
            &[("count", 0, "u32"), ("_a", 4, "[u32; 3]"), ("way", 16, "[f32; 3]"), ("_b", 28, "u32")];
        let against = |size, members: &str| {
            let module = naga::front::wgsl::parse_str(&format!("struct Sample {{ {members} }}")).unwrap();
            compare(&Layout { file: "", name: "Sample", size, fields }, &module)
        };
        assert_eq!(against(32, "count: atomic<u32>, way: vec3f"), Ok(()));
        for (size, members, fault) in [
            (32, "number: u32, way: vec3f", "`number`"),
            (32, "count: u32, way: array<f32, 3>", "of f32 at 4"),
            (32, "count: i32, way: vec3f", "of i32"),
            (32, "count: u32, way: vec4f", "16 bytes"),
            (32, "count: u32, way: vec3f, more: f32", "Rust has nothing"),
            (32, "count: u32", "WGSL has nothing"),
            (48, "count: u32, way: vec3f", "48 bytes in Rust and 32 in WGSL"),
        ] {
            let found = against(size, members).unwrap_err();
            assert!(found.contains(fault), "{found}");
        }
    }

    #[test]
    fn a_list_that_is_left_out_of_the_registry_is_caught() {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        assert_eq!(unregistered(&source, &REGISTRY.concat()).unwrap(), [""; 0]);
        for (index, list) in REGISTRY.iter().enumerate() {
            let others = [&REGISTRY[..index], &REGISTRY[index + 1..]].concat().concat();
            assert_eq!(unregistered(&source, &others).unwrap().len(), list.len());
        }
    }
}
