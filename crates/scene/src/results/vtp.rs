//! VTK's XML PolyData files, with their arrays appended as raw little-endian bytes.
//!
//! Every array's length is known at the start, and so is its place in the file. All arrays can therefore be
//! filled side by side, in one pass over the world, through buffers of a fixed size.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

/// An array goes to the file whenever this much of it has gathered.
const BUFFER_BYTES: usize = 1 << 18;
const FOOTER: &str = "\n</AppendedData>\n</VTKFile>\n";

/// The element of the file that an array belongs to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Section {
    Points,
    PointData,
    CellData,
    /// Cells of one point each.
    Verts,
    /// Cells that are polylines.
    Lines,
    /// Cells that are polygons.
    Polys,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    Float32,
    Float64,
    UInt32,
    UInt64,
}

/// The layout of one array.
#[derive(Clone, Copy, Debug)]
pub(super) struct Array {
    section: Section,
    name: &'static str,
    number: Number,
    components: u64,
    tuples: u64,
}

impl Array {
    pub(super) const fn new(
        section: Section,
        name: &'static str,
        number: Number,
        components: u64,
        tuples: u64,
    ) -> Self {
        Self { section, name, number, components, tuples }
    }

    /// The array if it is wanted, and otherwise one that is left out of the file.
    pub(super) const fn only_if(self, is_wanted: bool) -> Self {
        Self { components: if is_wanted { self.components } else { 0 }, ..self }
    }

    pub(super) const fn bytes(&self) -> u64 {
        let number_bytes = match self.number {
            Number::Float32 | Number::UInt32 => 4,
            Number::Float64 | Number::UInt64 => 8,
        };
        number_bytes * self.components * self.tuples
    }
}

/// The part of an array that is still to be written.
#[derive(Debug)]
pub(super) struct Buffer {
    bytes: Vec<u8>,
    /// Where in the file those bytes belong.
    position: u64,
}

impl Buffer {
    pub(super) fn float32<const N: usize>(&mut self, numbers: [f64; N]) {
        self.bytes.extend_from_slice(numbers.map(|number| (number as f32).to_le_bytes()).as_flattened());
    }

    pub(super) fn float64<const N: usize>(&mut self, numbers: [f64; N]) {
        self.bytes.extend_from_slice(numbers.map(f64::to_le_bytes).as_flattened());
    }

    pub(super) fn uint32(&mut self, number: u32) {
        self.bytes.extend_from_slice(&number.to_le_bytes());
    }

    pub(super) fn uint64(&mut self, number: u64) {
        self.bytes.extend_from_slice(&number.to_le_bytes());
    }

    fn flush(&mut self, file: &mut File) -> io::Result<()> {
        file.seek(SeekFrom::Start(self.position))?;
        file.write_all(&self.bytes)?;
        self.position += self.bytes.len() as u64;
        self.bytes.clear();
        Ok(())
    }
}

/// Writes a file of these `arrays`, which are listed section by section.
///
/// `put` adds what one item has for each array, and is also given the item's number.
pub(super) fn write<T, const N: usize>(
    path: &Path,
    arrays: [Array; N],
    items: impl Iterator<Item = T>,
    put: impl Fn(&mut [Buffer; N], u32, T),
) -> io::Result<()> {
    if arrays.iter().any(|array| u32::try_from(array.tuples).is_err()) {
        return Err(io::Error::other(format!("a frame holds at most {} points", u32::MAX)));
    }
    let header = header(&arrays);
    let mut file = File::create(path)?;
    file.write_all(header.as_bytes())?;

    let mut end = header.len() as u64;
    let mut buffers = arrays.map(|array| {
        let mut buffer = Buffer { bytes: Vec::new(), position: end };
        if array.components > 0 {
            buffer.uint64(array.bytes());
        }
        end += appended_bytes(&array);
        buffer
    });
    for (item, number) in items.zip(0..) {
        put(&mut buffers, number, item);
        for buffer in buffers.iter_mut().filter(|buffer| buffer.bytes.len() >= BUFFER_BYTES) {
            buffer.flush(&mut file)?;
        }
    }
    for buffer in &mut buffers {
        buffer.flush(&mut file)?;
    }
    debug_assert_eq!(file.stream_position()?, end, "the items must fill the arrays exactly");
    file.write_all(FOOTER.as_bytes())
}

/// In the file, each array's length comes before it.
fn appended_bytes(array: &Array) -> u64 {
    if array.components == 0 { 0 } else { size_of::<u64>() as u64 + array.bytes() }
}

fn header(arrays: &[Array]) -> String {
    // The last array of a section of cells is `offsets`, which has one entry for each cell.
    let count =
        |section| arrays.iter().rfind(|array| array.section == section).map_or(0, |array| array.tuples);
    let mut xml = format!(
        "<?xml version=\"1.0\"?>\n\
         <VTKFile type=\"PolyData\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n\
         <PolyData>\n<Piece NumberOfPoints=\"{}\" NumberOfVerts=\"{}\" NumberOfLines=\"{}\" NumberOfPolys=\"{}\">\n",
        count(Section::Points),
        count(Section::Verts),
        count(Section::Lines),
        count(Section::Polys)
    );
    let mut offset = 0;
    for in_section in arrays.chunk_by(|a, b| a.section == b.section) {
        let section = in_section[0].section;
        xml += &format!("<{section:?}>\n");
        for array @ Array { name, number, components, .. } in
            in_section.iter().filter(|array| array.components > 0)
        {
            xml += &format!(
                "<DataArray type=\"{number:?}\" Name=\"{name}\" NumberOfComponents=\"{components}\" \
                 format=\"appended\" offset=\"{offset}\"/>\n"
            );
            offset += appended_bytes(array);
        }
        xml += &format!("</{section:?}>\n");
    }
    xml + "</Piece>\n</PolyData>\n<AppendedData encoding=\"raw\">\n_"
}
