//! Structures that Rust and WGSL both declare.

/// Where Rust puts the fields of a structure that a shader file has under the same name.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) file: &'static str,
    pub(crate) name: &'static str,
    pub(crate) size: usize,
    /// Each with its offset and its type. Those whose names start with `_` are padding, which WGSL leaves implicit.
    pub(crate) fields: &'static [(&'static str, usize, &'static str)],
}

/// Declares such structures, and a constant of the given name that lists their layouts.
macro_rules! shared_struct {
    ($list:ident; $($(#[$doc:meta])* $file:literal struct $name:ident { $($field:ident: $type:ty),* $(,)? })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C)]
            pub(crate) struct $name { $(pub(crate) $field: $type),* }
        )*
        pub(crate) const $list: &[$crate::device::Layout] = &[$($crate::device::Layout {
            file: $file,
            name: stringify!($name),
            size: size_of::<$name>(),
            fields: &[$((stringify!($field), std::mem::offset_of!($name, $field), stringify!($type))),*],
        }),*];
    };
}
pub(crate) use shared_struct;
