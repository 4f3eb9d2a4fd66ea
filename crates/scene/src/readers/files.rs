//! Opens a user's file, and refuses at once what is too large or plainly of another kind.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

/// The most that a file may hold if all of it is kept in memory: a scene, a robot, a mesh or a height map.
const WHOLE_FILE_BYTES: u64 = 2_000_000_000;
/// The memory that a byte of a file takes once it has been read: as a tree of TOML or XML, and as a mesh with its hierarchy.
pub(super) const TREE_BYTES: u64 = 40;
pub(super) const MESH_BYTES: u64 = 8;

/// The most that such a file may hold here, if each of its bytes takes so many of memory.
pub(super) fn most_bytes(memory_per_byte: u64) -> u64 {
    crate::memory::available().map_or(WHOLE_FILE_BYTES, |bytes| WHOLE_FILE_BYTES.min(bytes / memory_per_byte))
}

/// The file's bytes, unpacked if it is in gzip's format. Reading past `most` of them is an error.
pub(crate) fn open(path: &Path, most: u64) -> io::Result<impl Read + use<>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > most {
        return Err(too_large(most));
    }
    let mut file = BufReader::with_capacity(1 << 16, file);
    let source: Box<dyn Read> = match file.fill_buf()? {
        [0x1f, 0x8b, 8, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            return Err(io::Error::other(
                "it is a workbook or an archive; save the sheet as CSV, or unpack it",
            ));
        }
        _ => Box::new(file),
    };
    Ok(Limited { source, most, left: most })
}

fn too_large(most: u64) -> io::Error {
    let reason = if most < WHOLE_FILE_BYTES { " in the available memory" } else { "" };
    io::Error::other(format!(
        "it holds over {} MB, which is the limit for such a file{reason}",
        most / 1_000_000
    ))
}

/// For pipes and packed files, whose length is not known beforehand.
struct Limited<R> {
    source: R,
    most: u64,
    left: u64,
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.left = self.left.checked_sub(count as u64).ok_or_else(|| too_large(self.most))?;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn packed_files_are_unpacked_and_limits_hold_for_them_too() {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(&[b'7'; 1000]).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, packer.finish().unwrap()).unwrap();
        let read = |most| io::read_to_string(open(file.path(), most)?);
        assert_eq!(read(1000).unwrap(), "7".repeat(1000));
        assert!([5, 999].iter().all(|&most| read(most).unwrap_err().to_string().contains("the limit")));
    }
}
