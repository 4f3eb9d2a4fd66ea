//! Lists the WGSL files, so that a new one needs no other mention.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (root, mut list) = (PathBuf::from(env::var("CARGO_MANIFEST_DIR")?), String::from("&["));
    for folder in entries(&root)?.into_iter().filter(|path| path.is_dir()) {
        for file in entries(&folder)?.into_iter().filter(|path| path.extension() == Some("wgsl".as_ref())) {
            let name = file.strip_prefix(&root)?.with_extension("").to_string_lossy().replace('\\', "/");
            write!(list, "({name:?}, include_str!({file:?})),")?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("files.rs"), list + "]")?)
}
