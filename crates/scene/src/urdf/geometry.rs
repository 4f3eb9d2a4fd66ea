//! The shapes of a robot's links, and the mesh files behind them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use conestep_multibody::{DVec3, Shape};

use super::model::{Collision, Geometry, Link};
use crate::{SceneError, readers};

pub(super) struct Shapes<'a> {
    /// The URDF file's.
    folder: PathBuf,
    packages: &'a [(String, PathBuf)],
    /// By file, the bits of the scale, and whether for a free body.
    meshes: BTreeMap<(&'a str, [u64; 3], bool), Shape>,
    /// Those that have been read.
    pub(super) files: Vec<PathBuf>,
}

impl<'a> Shapes<'a> {
    pub(super) fn new(urdf: &Path, packages: &'a [(String, PathBuf)]) -> Self {
        Self {
            folder: urdf.parent().map(Path::to_owned).unwrap_or_default(),
            packages,
            meshes: BTreeMap::new(),
            files: Vec::new(),
        }
    }

    pub(super) fn make(
        &mut self,
        link: &Link,
        collision: &'a Collision,
        is_free: bool,
        remarks: &mut Vec<SceneError>,
    ) -> Result<Shape, SceneError> {
        let error = |cause: String| link.error(collision.line, cause);
        match collision.geometry {
            Geometry::Box(size) => Shape::cuboid(size),
            Geometry::Cylinder([radius, length]) => Shape::cylinder(radius, length),
            Geometry::Capsule([radius, length]) => Shape::capsule(radius, length),
            Geometry::Sphere(radius) => Shape::sphere(radius),
            Geometry::Mesh { ref file, scale } => {
                let key = (file.as_str(), scale.to_array().map(f64::to_bits), is_free);
                if !self.meshes.contains_key(&key) {
                    let (shape, remark) = self.mesh(file, scale, is_free).map_err(error)?;
                    remarks.extend(remark.map(error));
                    self.meshes.insert(key, shape);
                }
                Ok(self.meshes[&key].clone())
            }
        }
        .map_err(|fault| error(format!("{}: {fault}", fault.key())))
    }

    /// The shape, and a remark if it is not the file's.
    fn mesh(&mut self, file: &str, scale: DVec3, is_free: bool) -> Result<(Shape, Option<String>), String> {
        let path = self.locate(file)?;
        let mesh = readers::read_mesh(&path).map_err(|error| error.describe(&path))?;
        self.files.push(path);
        let vertices = mesh.vertices.into_iter().map(|vertex| vertex * scale).collect();
        let shape = Shape::mesh(vertices, mesh.triangles).map_err(|error| format!("{file}: {error}"))?;
        match is_free.then(|| shape.solid()) {
            None | Some(Ok(_)) => Ok((shape, None)),
            Some(Err(error)) => {
                let hull = Shape::hull(shape.triangles(0.0).as_flattened())
                    .map_err(|_| format!("{file}: {error}"))?;
                Ok((
                    hull,
                    Some(format!("{file} makes no solid, so its convex hull collides instead: {error}")),
                ))
            }
        }
    }

    /// An address may be percent-encoded, as its standard asks, or written as the file is named, as is common.
    fn locate(&self, file: &str) -> Result<PathBuf, String> {
        // Exporters on Windows write backslashes, which no other system takes for separators.
        let written = file.replace('\\', "/");
        let decoded = percent_encoding::percent_decode_str(&written).decode_utf8_lossy();
        let literal = self.resolve(&written);
        if literal.as_ref().is_ok_and(|path| path.is_file()) { literal } else { self.resolve(&decoded) }
    }

    fn resolve(&self, file: &str) -> Result<PathBuf, String> {
        let (package, inner) = match file.split_once("://") {
            None => return Ok(self.folder.join(file)),
            // `file:///C:/robot` has a slash before the drive.
            Some(("file", path)) if path.get(2..4) == Some(":/") && path.starts_with('/') => {
                return Ok(path[1..].into());
            }
            Some(("file", path)) if path.starts_with("localhost/") => {
                return Ok(path["localhost".len()..].into());
            }
            Some(("file", path)) => return Ok(self.folder.join(path)),
            Some(("package" | "model", path)) => path.split_once('/').unwrap_or((path, "")),
            Some(_) => return Err(format!("`{file}` is not a path, or a file:// or package:// address")),
        };
        if let Some((_, folder)) = self.packages.iter().rev().find(|known| known.0 == package) {
            return Ok(folder.join(inner));
        }
        let start = self.folder.join(".").canonicalize().unwrap_or_else(|_| self.folder.clone());
        let by_name = start.ancestors().map(|folder| folder.join(package));
        // The file's own package may lie in a folder of another name, as a download does.
        let own = start.ancestors().find(|folder| is_package(folder, package)).map(Path::to_owned);
        by_name.chain(own).map(|folder| folder.join(inner)).find(|path| path.is_file()).ok_or_else(|| {
            format!(
                "`{file}` is in no folder `{package}` beside or above the file; say where the package is, as in \
                 packages = {{ {package} = \"FOLDER\" }}"
            )
        })
    }
}

fn is_package(folder: &Path, name: &str) -> bool {
    std::fs::read_to_string(folder.join("package.xml"))
        .is_ok_and(|text| text.contains(&format!("<name>{name}</name>")))
}
