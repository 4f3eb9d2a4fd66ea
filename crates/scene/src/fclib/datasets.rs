//! Numbers and matrices out of an HDF5 file that is not trusted.
//!
//! A file can claim any size for a dataset, so each claim is checked before memory is taken for it.

use std::cell::Cell;
use std::path::Path;

use conestep_solver::SparseMatrix;
use rust_hdf5::{H5Dataset, H5File, H5Group, Hdf5Error, LinkClass, StorageLayout};

use super::{COMPRESSED_COLUMNS, COMPRESSED_ROWS, Fault};
use crate::memory;

/// Deflate never packs more bytes than this into one.
const MOST_COMPRESSION: u64 = 1032;
/// About the memory that a number of the file takes, until it has its place in a problem.
const BYTES_PER_NUMBER: u64 = 24;

pub(super) struct Datasets {
    file: H5File,
    file_bytes: u64,
    /// Bytes that further numbers may take.
    memory_left: Cell<u64>,
}

impl Datasets {
    pub(super) fn open(path: &Path) -> Result<Self, Fault> {
        let unreadable = |error: std::io::Error| Fault::of_file(format!("cannot be read: {error}"));
        let metadata = path.metadata().map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(Fault::of_file("is not a file"));
        }
        std::fs::File::open(path).map_err(unreadable)?;
        // Shared file systems often have no locks.
        let file = H5File::options().best_effort_locking().open(path).map_err(|error| {
            Fault::of_file(format!("is not an HDF5 file, or is damaged or cut short ({error})"))
        })?;
        Ok(Self {
            file,
            file_bytes: metadata.len(),
            memory_left: Cell::new(memory::available().unwrap_or(u64::MAX)),
        })
    }

    /// The names at the top of the file.
    pub(super) fn top_names(&self) -> Result<Vec<String>, Fault> {
        self.file.root_group().link_names().map_err(|error| damaged("/", &error))
    }

    /// Whether there is a group or dataset at this place. No link out of the file is followed.
    pub(super) fn has(&self, place: &str) -> Result<bool, Fault> {
        let (group, name): (H5Group, _) = match place.rsplit_once('/') {
            None => (self.file.root_group(), place),
            Some((parent, _)) if !self.has(parent)? => return Ok(false),
            Some((parent, name)) => {
                (self.file.root_group().group(parent).map_err(|error| damaged(parent, &error))?, name)
            }
        };
        match group.link_class(name) {
            Ok(LinkClass::Hard) => Ok(true),
            Ok(_) => Err(Fault::at(place, "is a soft or external link, which is not supported")),
            Err(Hdf5Error::NotFound(_)) => Ok(false),
            Err(error) => Err(damaged(place, &error)),
        }
    }

    fn dataset(&self, place: &str) -> Result<H5Dataset, Fault> {
        if !self.has(place)? {
            return Err(Fault::at(place, "is missing"));
        }
        let damaged = |error| damaged(place, &error);
        let dataset = self.file.dataset(place).map_err(damaged)?;
        if dataset.storage_layout().map_err(damaged)? == StorageLayout::Virtual
            || !dataset.external_files().map_err(damaged)?.is_empty()
        {
            return Err(Fault::at(place, "is stored in another file, which is not supported"));
        }
        let shape = dataset.shape().map_err(damaged)?;
        if shape.iter().filter(|&&length| length > 1).count() > 1 {
            return Err(Fault::at(place, format!("has the shape {shape:?}, and must be a flat list")));
        }
        let product =
            |lengths: &[u64]| lengths.iter().fold(1, |product: u64, &length| product.saturating_mul(length));
        // A chunk is unpacked whole, however little of it is in use.
        let count = product(&shape).max(product(&dataset.chunk_dims().unwrap_or_default()));
        if count.saturating_mul(dataset.element_size() as u64) / MOST_COMPRESSION > self.file_bytes {
            let cause =
                format!("claims {count} entries, more than a file of {} bytes can hold", self.file_bytes);
            return Err(Fault::at(place, cause));
        }
        let left = self.memory_left.get().checked_sub(count.saturating_mul(BYTES_PER_NUMBER));
        self.memory_left.set(
            left.ok_or_else(|| {
                Fault::at(place, format!("has {count} entries, too many for the free memory"))
            })?,
        );
        Ok(dataset)
    }

    /// Bytes that are not UTF-8 are replaced.
    pub(super) fn text(&self, place: &str) -> Result<String, Fault> {
        Ok(self.dataset(place)?.read_strings_lossy().map_err(|error| damaged(place, &error))?.concat())
    }

    /// Numbers of any type, whole or not, and finite or not.
    fn numbers(&self, place: &str) -> Result<Vec<f64>, Fault> {
        let dataset = self.dataset(place)?;
        match dataset.read_numeric_as::<f64>() {
            Err(Hdf5Error::TypeMismatch(_)) => dataset
                .read_numeric_as::<i64>()
                .map(|wholes| wholes.into_iter().map(|it| it as f64).collect()),
            reals => reals,
        }
        .map_err(|error| damaged(place, &error))
    }

    pub(super) fn vector(&self, place: &str) -> Result<Vec<f64>, Fault> {
        finite(place, self.numbers(place)?)
    }

    /// One whole number, which must fit FCLIB's 32 bits.
    pub(super) fn whole(&self, place: &str) -> Result<i32, Fault> {
        match self.numbers(place)?[..] {
            [number] if f64::from(number as i32) == number => Ok(number as i32),
            [number] => Err(Fault::at(place, format!("is {number}, and must be a whole number of 32 bits"))),
            ref numbers => Err(Fault::at(place, format!("has {} entries, and must have one", numbers.len()))),
        }
    }

    /// The first `count` numbers. Writers leave spare room after them, which may hold anything.
    fn first(&self, place: &str, count: usize) -> Result<Vec<f64>, Fault> {
        let mut numbers = self.numbers(place)?;
        if numbers.len() < count {
            return Err(Fault::at(place, format!("has {} entries, and needs {count}", numbers.len())));
        }
        numbers.truncate(count);
        Ok(numbers)
    }

    /// The first `count` numbers, each a whole one below `end`. `what` says what they are.
    fn indices(&self, place: &str, count: usize, end: usize, what: &str) -> Result<Vec<usize>, Fault> {
        let index = |(entry, number): (usize, f64)| match number as usize {
            index if index < end && index as f64 == number => Ok(index),
            _ => Err(Fault::at(
                place,
                format!("entry {entry} is {number}, and must be a {what}, from 0 and below {end}"),
            )),
        };
        self.first(place, count)?.into_iter().enumerate().map(index).collect()
    }

    /// Where each of so many rows or columns starts, and where the last one ends.
    fn starts(&self, place: &str, lines: usize) -> Result<Vec<usize>, Fault> {
        let starts = self.indices(place, lines + 1, i32::MAX as usize, "start")?;
        if starts[0] != 0 {
            return Err(Fault::at(place, format!("begins with {}, and must begin with 0", starts[0])));
        } else if let Some(line) = starts.windows(2).position(|pair| pair[1] < pair[0]) {
            return Err(Fault::at(place, format!("entry {} is less than the one before it", line + 1)));
        }
        Ok(starts)
    }

    pub(super) fn has_triplets(&self, group: &str) -> bool {
        self.whole(&format!("{group}/nz")).is_ok_and(|count| count >= 0)
    }

    /// Whether `p` holds the rows, if this group has triplets that fit their matrix in just one order.
    pub(super) fn has_rows_in_p(&self, group: &str) -> Option<bool> {
        let [rows, columns, count] =
            ["m", "n", "nz"].map(|name| usize::try_from(self.whole(&format!("{group}/{name}")).ok()?).ok());
        let (rows, columns, count) = (rows? as f64, columns? as f64, count?);
        let greatest =
            |name| Some(self.first(&format!("{group}/{name}"), count).ok()?.into_iter().fold(-1.0, f64::max));
        let (p, i) = (rows != columns).then(|| greatest("p").zip(greatest("i")))??;
        let (by_rows, by_columns) = (p < rows && i < columns, i < rows && p < columns);
        (by_rows != by_columns).then_some(by_rows)
    }

    /// The matrix in this group, which must have `size` rows and columns. `reason` says why.
    pub(super) fn matrix(
        &self,
        group: &str,
        size: [usize; 2],
        reason: &str,
        rows_in_p: bool,
    ) -> Result<SparseMatrix, Fault> {
        if !self.has(group)? {
            return Err(Fault::at(group, "is missing"));
        }
        let [m, n, nz, p, i, x] = ["m", "n", "nz", "p", "i", "x"].map(|name| format!("{group}/{name}"));
        let ([rows, columns], stated) = (size, [self.whole(&m)?, self.whole(&n)?]);
        if stated.map(i64::from) != size.map(|length| length as i64) {
            let cause = format!(
                "is {} by {}, and must be {rows} by {columns} to match {reason}",
                stated[0], stated[1]
            );
            return Err(Fault::at(group, cause));
        }
        let (row_of, column_of) = match self.whole(&nz)? {
            count @ 0.. => (
                self.indices(if rows_in_p { &p } else { &i }, count as usize, rows, "row")?,
                self.indices(if rows_in_p { &i } else { &p }, count as usize, columns, "column")?,
            ),
            COMPRESSED_ROWS => {
                let starts = self.starts(&p, rows)?;
                let column_of = self.indices(&i, starts[rows], columns, "column")?;
                (expanded(&starts), column_of)
            }
            COMPRESSED_COLUMNS => {
                let starts = self.starts(&p, columns)?;
                (self.indices(&i, starts[columns], rows, "row")?, expanded(&starts))
            }
            other => {
                return Err(Fault::at(
                    &nz,
                    format!("is {other}, and must be -2, -1 or a number of triplets"),
                ));
            }
        };
        let values = finite(&x, self.first(&x, row_of.len())?)?;
        let triplets =
            row_of.into_iter().zip(column_of).zip(values).map(|((row, column), value)| (row, column, value));
        SparseMatrix::from_triplets(rows, columns, triplets).map_err(|error| Fault::at(group, error.cause()))
    }
}

/// The row or column of each entry, from where each of those starts.
fn expanded(starts: &[usize]) -> Vec<usize> {
    starts
        .windows(2)
        .enumerate()
        .flat_map(|(line, pair)| std::iter::repeat_n(line, pair[1] - pair[0]))
        .collect()
}

fn finite(place: &str, numbers: Vec<f64>) -> Result<Vec<f64>, Fault> {
    match numbers.iter().position(|number| !number.is_finite()) {
        Some(entry) => {
            Err(Fault::at(place, format!("entry {entry} is {}, and must be finite", numbers[entry])))
        }
        None => Ok(numbers),
    }
}

fn damaged(place: &str, error: &Hdf5Error) -> Fault {
    Fault::at(place, format!("is damaged, or stored in a way that is not supported ({error})"))
}
