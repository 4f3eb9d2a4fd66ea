//! STL, text or binary.
//!
//! Many binary files begin with `solid`, as text files do, so the length and the bytes decide which it is.

use conestep_multibody::DVec3;

use super::numbers::Numbers;
use super::text::{Text, decode};
use super::{Mesh, ReadError};
use crate::document::excerpt;

/// 80 bytes of free text, then the number of triangles.
const HEADER_BYTES: usize = 84;
/// A normal and three corners in single precision, then two spare bytes.
const FACET_BYTES: usize = 50;

pub(super) fn parse(bytes: &[u8]) -> Result<Mesh, ReadError> {
    let declared =
        bytes.get(HEADER_BYTES - 4..).and_then(<[u8]>::first_chunk).map(|count| u32::from_le_bytes(*count));
    let held = bytes.len().saturating_sub(HEADER_BYTES) / FACET_BYTES;
    let vertices = match declared {
        // Less than one facet may follow the last: some exporters add a line ending.
        Some(declared) if declared as usize == held => binary_corners(&bytes[HEADER_BYTES..])?,
        Some(declared) if !is_text(bytes) => {
            binary_corners(facets(&bytes[HEADER_BYTES..], declared as usize)?)?
        }
        _ => text_corners(bytes)?,
    };
    let triangles =
        (0..vertices.len() / 3).map(|facet| [0, 1, 2].map(|corner| (3 * facet + corner) as u32)).collect();
    Ok(Mesh { vertices, triangles })
}

/// A binary file has zero bytes in its count or its first facets. UTF-16 text has them too, until decoded.
fn is_text(bytes: &[u8]) -> bool {
    decode(&bytes[..bytes.len().min(HEADER_BYTES + 10 * FACET_BYTES)]).is_ok_and(|text| !text.contains('\0'))
}

/// The facets of a binary file whose header announces another number than it has room for.
fn facets(body: &[u8], declared: usize) -> Result<&[u8], ReadError> {
    let held = body.len() / FACET_BYTES;
    match body.split_at_checked(declared * FACET_BYTES) {
        // An exporter that writes to a stream cannot go back to fill in the count.
        _ if declared == 0 && body.len().is_multiple_of(FACET_BYTES) => Ok(body),
        // Others fill their last block with one byte.
        Some((facets, padding)) if padding.iter().all(|&byte| byte == padding[0]) => Ok(facets),
        split => Err(ReadError::new(format!(
            "{}, or is not STL: its header announces {declared} triangles, but it has room for {held}",
            if split.is_none() { "is cut short" } else { "is damaged" }
        ))),
    }
}

fn binary_corners(facets: &[u8]) -> Result<Vec<DVec3>, ReadError> {
    let facets = facets.as_chunks::<FACET_BYTES>().0;
    let mut corners = Vec::with_capacity(3 * facets.len());
    for (index, facet) in facets.iter().enumerate() {
        let number = |at: usize| f64::from(f32::from_le_bytes(facet.as_chunks().0[at]));
        for first in [3, 6, 9] {
            let corner = DVec3::new(number(first), number(first + 1), number(first + 2));
            if !corner.is_finite() {
                return Err(ReadError::new(format!(
                    "triangle {} has a corner that is not finite",
                    index + 1
                )));
            }
            corners.push(corner);
        }
    }
    Ok(corners)
}

fn text_corners(bytes: &[u8]) -> Result<Vec<DVec3>, ReadError> {
    let mut lines = Text::new(bytes)?.lines(u64::MAX);
    let mut line = String::new();
    let mut solid = TextSolid::default();
    while lines.read(&mut line)? {
        line.make_ascii_lowercase();
        solid.take_line(&line).map_err(|cause| ReadError::at(lines.number(), cause))?;
    }
    if solid.open {
        return Err(ReadError::at(lines.number(), "is cut short: it ends without `endsolid`"));
    }
    Ok(solid.corners)
}

#[derive(Default)]
struct TextSolid {
    corners: Vec<DVec3>,
    /// How many of the corners belong to facets that have ended.
    finished: usize,
    /// Whether an `endsolid` is still to come. One file may hold several solids.
    open: bool,
    numbers: Numbers,
}

impl TextSolid {
    fn take_line(&mut self, line: &str) -> Result<(), String> {
        let mut words = line.split_whitespace();
        while let Some(word) = words.next() {
            let pending = self.corners.len() - self.finished;
            match word {
                "facet" | "solid" | "endsolid" if pending > 0 => {
                    return Err(format!("`{word}` comes before the last facet's `endfacet`"));
                }
                "solid" | "endsolid" => {
                    self.open = word == "solid";
                    // The rest of the line is a name.
                    break;
                }
                // Normals are often zero or not numbers at all, and the corners say all there is to know.
                "normal" => drop(words.nth(2)),
                "vertex" => self.corners.push(self.numbers.point(&mut words)?),
                "endfacet" if pending == 3 => self.finished += 3,
                "endfacet" => return Err(format!("a facet needs 3 vertices, but this one has {pending}")),
                "facet" => self.open = true,
                "outer" | "loop" | "endloop" => {}
                _ if word == "color" || word.starts_with('#') => break,
                _ => return Err(format!("`{}` does not belong in an STL file", excerpt(word))),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "solid vertex\nfacet normal nan nan nan\n outer loop\n  vertex 0 0 0\n  vertex 5000000.001 0 0\n  \
                        vertex 0 1 0\n endloop\nendfacet\nendsolid vertex\n";

    fn binary(facets: u32) -> Vec<u8> {
        let mut bytes = format!("{:80}", "solid made by an exporter").into_bytes();
        bytes.extend(facets.to_le_bytes());
        for facet in 0..facets {
            let numbers = [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.5, 0.0, 0.0, 0.0, 2.0, facet as f32];
            bytes.extend(numbers.into_iter().flat_map(f32::to_le_bytes).chain([0, 0]));
        }
        bytes
    }

    #[test]
    fn text_keeps_double_precision_in_every_solid() {
        let mesh = parse(format!("{TEXT}{}", TEXT.to_uppercase()).as_bytes()).unwrap();
        assert_eq!(mesh.triangles, [[0, 1, 2], [3, 4, 5]]);
        assert_eq!(mesh.vertices[4], DVec3::new(5_000_000.001, 0.0, 0.0));
    }

    #[test]
    fn binary_is_read_although_its_header_says_solid() {
        let mesh = parse(&binary(4)).unwrap();
        assert_eq!(mesh.triangles.len(), 4);
        assert_eq!(mesh.vertices[11], DVec3::new(0.0, 2.0, 3.0));
    }

    #[test]
    fn binary_may_be_padded_or_lack_its_count() {
        let (mut uncounted, mut miscounted) = (binary(4), binary(4));
        (uncounted[80], miscounted[80]) = (0, 2);
        for bytes in [[binary(4), vec![0; 228]].concat(), uncounted] {
            assert_eq!(parse(&bytes).unwrap().vertices, parse(&binary(4)).unwrap().vertices);
        }
        assert!(parse(&miscounted).unwrap_err().cause.contains("is damaged"));
    }

    #[test]
    fn a_file_cut_anywhere_gives_no_triangles() {
        let before_the_end = TEXT.find("endsolid").unwrap() + "endsolid".len();
        for whole in [&binary(3)[..], &TEXT.as_bytes()[..before_the_end]] {
            for length in 1..whole.len() {
                assert!(parse(&whole[..length]).is_err(), "cut to {length} bytes");
            }
        }
        assert!(
            parse(&binary(3)[..200])
                .unwrap_err()
                .cause
                .contains("announces 3 triangles, but it has room for 2")
        );
    }

    #[test]
    fn a_facet_without_a_vertex_is_named_by_its_line() {
        let error = parse(TEXT.replace("  vertex 0 1 0\n", "").as_bytes()).unwrap_err();
        assert_eq!(
            (error.line, error.cause.as_str()),
            (Some(7), "a facet needs 3 vertices, but this one has 2")
        );
    }
}
