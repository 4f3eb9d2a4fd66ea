//! The WGSL text of conestep's GPU stages. It serves `conestep-gpu` alone, and changes with it.
//!
//! A file is named by its path without the ending, as in `common/place`. A line `//!include NAME` brings in another
//! file, once. Buffers carry no binding numbers: `conestep-gpu` numbers those that a kernel uses, binds them by name,
//! and makes them read-only where the kernel does not write them. It also adds the constants of `conestep_solver::tuning` to
//! every file.

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// The name of every file.
pub fn names() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|file| file.0)
}

/// A file's text, after that of everything it includes.
///
/// # Errors
/// The name of a file that does not exist.
pub fn source(name: &str) -> Result<String, String> {
    let mut text = String::new();
    append(name, &mut Vec::new(), &mut text).map(|()| text)
}

fn append(name: &str, seen: &mut Vec<&'static str>, text: &mut String) -> Result<(), String> {
    let &(name, own) = FILES.iter().find(|file| file.0 == name).ok_or(name)?;
    if !seen.contains(&name) {
        seen.push(name);
        for included in own.lines().filter_map(|line| line.strip_prefix("//!include ")) {
            append(included.trim(), seen, text)?;
        }
        text.push_str(own);
    }
    Ok(())
}
