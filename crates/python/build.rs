//! Lets macOS link the module without Python, whose symbols are there once it is loaded.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
