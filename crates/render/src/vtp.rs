//! Reads single arrays of the VTK PolyData files that a run writes: raw, little-endian, and appended.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use conestep_math::DVec3;

use crate::RenderError;
use crate::error::unreadable;

const LONGEST_HEADER: u64 = 8192;
const DATA_START: &[u8] = b"<AppendedData encoding=\"raw\">\n_";

pub(crate) struct Vtp {
    path: PathBuf,
    file: File,
    /// Each array's name and type, and where its length stands in the file.
    arrays: Vec<(String, String, u64)>,
}

impl Vtp {
    pub(crate) fn open(path: &Path) -> Result<Self, RenderError> {
        let (mut file, mut start) = (File::open(path).map_err(unreadable(path))?, Vec::new());
        file.by_ref().take(LONGEST_HEADER).read_to_end(&mut start).map_err(unreadable(path))?;
        let end = start.windows(DATA_START.len()).position(|it| it == DATA_START);
        let end = end.ok_or("it is not a frame as conestep writes them").map_err(unreadable(path))?;
        let header = format!("{}</VTKFile>", String::from_utf8_lossy(&start[..end]));
        let header = roxmltree::Document::parse(&header).map_err(unreadable(path))?;
        let arrays = header.descendants().filter_map(|node| {
            let offset = node
                .attribute("offset")?
                .parse::<u64>()
                .ok()?
                .checked_add((end + DATA_START.len()) as u64)?;
            Some((node.attribute("Name")?.to_owned(), node.attribute("type")?.to_owned(), offset))
        });
        Ok(Self { path: path.to_owned(), file, arrays: arrays.collect() })
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.arrays.iter().any(|array| array.0 == name)
    }

    pub(crate) fn fault(&self, cause: &str) -> RenderError {
        unreadable(&self.path)(cause)
    }

    /// An array whose entries have `N` bytes each.
    fn array<const N: usize, T>(
        &self,
        name: &str,
        kind: &str,
        decode: fn([u8; N]) -> T,
    ) -> Result<Vec<T>, RenderError> {
        let found = self.arrays.iter().find(|array| array.0 == name && array.1 == kind);
        let offset = found.ok_or_else(|| self.fault(&format!("it has no array `{name}` of {kind}")))?.2;
        let read = || {
            let (mut file, mut length, mut bytes) = (&self.file, [0; 8], Vec::new());
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(&mut length)?;
            let length = u64::from_le_bytes(length);
            if length > file.metadata()?.len() {
                return Err(std::io::ErrorKind::UnexpectedEof.into());
            }
            bytes.resize(length as usize, 0);
            file.read_exact(&mut bytes).map(|()| bytes)
        };
        let bytes =
            read().map_err(|error| self.fault(&format!("its array `{name}` is cut short ({error})")))?;
        Ok(bytes.as_chunks().0.iter().copied().map(decode).collect())
    }

    pub(crate) fn points(&self) -> Result<Vec<DVec3>, RenderError> {
        let point = |bytes: [u8; 24]| {
            DVec3::from_array(std::array::from_fn(|it| f64::from_le_bytes(bytes.as_chunks().0[it])))
        };
        self.array("position", "Float64", point)
    }

    pub(crate) fn reals(&self, name: &str) -> Result<Vec<f32>, RenderError> {
        self.array(name, "Float32", f32::from_le_bytes)
    }

    pub(crate) fn wholes(&self, name: &str) -> Result<Vec<u32>, RenderError> {
        self.array(name, "UInt32", u32::from_le_bytes)
    }

    pub(crate) fn ids(&self) -> Result<Vec<u64>, RenderError> {
        self.array("id", "UInt64", u64::from_le_bytes)
    }

    /// The points of cells that have three each.
    pub(crate) fn triples(&self) -> Result<Vec<[DVec3; 3]>, RenderError> {
        let (points, corners) = (self.points()?, self.wholes("connectivity")?);
        if corners.iter().any(|&corner| corner as usize >= points.len()) {
            return Err(self.fault("a cell has a point that is not there"));
        }
        Ok(corners.as_chunks().0.iter().map(|cell: &[u32; 3]| cell.map(|it| points[it as usize])).collect())
    }
}
