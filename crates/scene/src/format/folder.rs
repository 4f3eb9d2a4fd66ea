//! The folder that a scene's paths start from, and what the readers say of the files in it.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use crate::SceneError;
use crate::document::{Field, Table};
use crate::readers::{self, Format};

/// The keys that say how a `file` with a table is to be read.
pub(super) const TABLE_KEYS: [&str; 3] = ["columns", "decimal_mark", "length_unit"];

#[derive(Debug)]
pub(crate) struct Folder {
    path: PathBuf,
    /// What the readers have said of the files.
    remarks: RefCell<Vec<SceneError>>,
    /// The meshes that robots' files name, each at the key of its robot's file.
    meshes: RefCell<Vec<(SceneError, PathBuf)>>,
}

impl Folder {
    pub(crate) fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), remarks: RefCell::default(), meshes: RefCell::default() }
    }

    pub(crate) fn join(&self, path: &str) -> PathBuf {
        self.path.join(path)
    }

    pub(super) fn remark(&self, file: &Field<'_>, causes: impl IntoIterator<Item = String>) {
        self.remarks.borrow_mut().extend(causes.into_iter().map(|cause| file.error(cause)));
    }

    pub(super) fn note_meshes(&self, robot_file: &Field<'_>, paths: &[PathBuf]) {
        self.meshes.borrow_mut().extend(paths.iter().map(|path| (robot_file.error(""), path.clone())));
    }

    pub(crate) fn take_meshes(&self) -> Vec<(SceneError, PathBuf)> {
        self.meshes.take()
    }

    pub(super) fn take_remarks(&self) -> Vec<SceneError> {
        let mut remarks = self.remarks.take();
        // A vessel's file is read again for the region within it.
        remarks.dedup();
        remarks
    }
}

/// Reads the [`TABLE_KEYS`]. `scale` is the key, if any, by which the numbers are scaled afterwards.
pub(super) fn table_format(table: &Table<'_>, scale: Option<&str>) -> Result<Format, SceneError> {
    let names = |list: &Field<'_>| list.list()?.iter().map(|name| name.text().map(str::to_owned)).collect();
    Ok(Format {
        columns: table.optional("columns", names)?,
        decimal_mark: table.optional("decimal_mark", |mark| mark.choice(&readers::DECIMAL_MARKS))?,
        per_metre: table.optional("length_unit", |unit| unit.choice(&readers::LENGTH_UNITS))?,
        is_scaled: scale.is_some_and(|key| table.get(key).is_some()),
    })
}
