//! What a shape holds: the points of a solid, and those within the closed shells of a surface.

use std::sync::Arc;

use conestep_math::glam::DVec2;
use conestep_math::{DVec3, Pose};

use super::chords::{Bundle, Line};
use super::mend::{self, ASKEW, contains};
use super::{BoxTree, Kind, Mesh, Shape};

/// A connected part of a mesh that encloses some space, or a revolved profile that does.
#[derive(Debug)]
pub struct Shell {
    skin: Skin,
    opening: f64,
    depth: u32,
}

#[derive(Debug)]
enum Skin {
    /// Wound outwards, with lids on its holes.
    Mesh(Box<Mesh>),
    /// A polygon in the plane of the distance from the axis and the height.
    Revolved(Arc<[DVec2]>),
}

impl Shell {
    /// The area of its largest hole, m².
    pub fn opening(&self) -> f64 {
        self.opening
    }

    /// How many other shells of its mesh hold it whole.
    pub fn depth(&self) -> u32 {
        self.depth
    }

    /// The least and greatest corners of a box round it, in the frame of its mesh or profile.
    pub fn bounds(&self) -> [DVec3; 2] {
        match &self.skin {
            Skin::Mesh(mesh) => mesh.bounds(),
            Skin::Revolved(profile) => super::bounds_of(
                profile.iter().flat_map(|ring| [-ring.x, ring.x].map(|side| DVec3::new(side, side, ring.y))),
            ),
        }
    }

    fn contains(&self, point: DVec3) -> bool {
        match &self.skin {
            Skin::Mesh(mesh) => contains(mesh, point),
            Skin::Revolved(profile) => {
                let (off_axis, height) = (point.truncate().length(), point.z);
                let passes_outside = |ends: &&[DVec2]| {
                    let (a, b) = (ends[0], ends[1]);
                    (a.y > height) != (b.y > height) && a.lerp(b, (height - a.y) / (b.y - a.y)).x > off_axis
                };
                profile.windows(2).filter(passes_outside).count() % 2 == 1
            }
        }
    }
}

/// The shells of one mesh.
#[derive(Debug)]
pub(crate) struct Shells {
    list: Vec<Shell>,
    tree: BoxTree,
    /// The triangles of each shell that has no hole, by its place in the list, and then all the others.
    sheets: Vec<(Option<u32>, Vec<[DVec3; 3]>)>,
}

impl Shells {
    pub(super) fn none() -> Self {
        Self { list: Vec::new(), tree: BoxTree::new(&[]), sheets: Vec::new() }
    }

    fn of(mesh: &Mesh) -> Self {
        /// Whether one shell holds another is judged by about so many of that one's triangles.
        const SAMPLES: usize = 256;
        let (closed, mut rest) = mend::enclosing(mesh);
        let tree = BoxTree::new(&closed.iter().map(|shell| shell.mesh.bounds()).collect::<Vec<_>>());
        let depth = |inner: &Mesh| {
            let ([low, high], mut depth) = (inner.bounds(), 0);
            let surrounds = |bounds: [DVec3; 2]| bounds[0].cmplt(low).all() && bounds[1].cmpgt(high).all();
            tree.visit(surrounds, |other| {
                let outer = &closed[other as usize];
                let mut corners = inner.triangles().step_by(inner.len().div_ceil(SAMPLES)).flatten();
                let holds = outer.opening == 0.0
                    && surrounds(outer.mesh.bounds())
                    && corners.all(|corner| contains(&outer.mesh, corner));
                depth += u32::from(holds);
            });
            depth
        };
        let depths: Vec<u32> = closed.iter().map(|shell| depth(&shell.mesh)).collect();
        let (mut list, mut sheets) = (Vec::new(), Vec::new());
        // Only where closed shells may overlap must the triangles be told apart.
        let are_several = closed.iter().filter(|shell| shell.opening == 0.0).count() > 1;
        for (shell, depth) in closed.into_iter().zip(depths) {
            if are_several && shell.opening == 0.0 {
                sheets.push((Some(depth), shell.mesh.triangles().collect()));
            } else if are_several {
                rest.extend(shell.mesh.triangles().take(shell.own_triangles));
            }
            list.push(Shell { skin: Skin::Mesh(Box::new(shell.mesh)), opening: shell.opening, depth });
        }
        sheets.extend(are_several.then_some((None, rest)));
        Self { list, tree, sheets }
    }
}

impl Mesh {
    fn shells(&self) -> &Shells {
        self.shells.get_or_init(|| Box::new(Shells::of(self)))
    }
}

impl Shape {
    /// Whether a point lies in [the solid](Shape::solid). A shape that has none contains no point.
    #[doc(hidden)]
    pub fn contains(&self, point: DVec3) -> bool {
        let Ok(solid) = self.mended().map(|solid| solid.unwrap_or(self)) else { return false };
        let mut holds = false;
        solid.visit_parts_at(point, |_, part, pose| {
            let start = pose.inverse_transform_point(point);
            holds = holds
                || match &part.0 {
                    Kind::Mesh(mesh) => contains(mesh, start),
                    _ => {
                        let mut chords = Vec::new();
                        part.add_chords(Line { start, direction: ASKEW[0] }, &mut chords);
                        chords.iter().any(|&[from, to]| from < 0.0 && to > 0.0)
                    }
                };
        });
        holds
    }

    /// A point of [the solid](Shape::solid): its centre, unless that lies outside it as a ring's does.
    #[doc(hidden)]
    pub fn inner_point(&self) -> Option<DVec3> {
        /// So many lines are tried.
        const LINES: usize = 256;
        let (solid, mass) = (self.solid().ok()?, self.mass_properties().ok()?);
        if solid.contains(mass.center()) {
            return Some(mass.center());
        } else if let Kind::Compound(compound) = &solid.0 {
            let (part, pose) = compound.parts.first()?;
            return Some(pose.transform_point(part.inner_point()?));
        }
        let on_it = |line: Line| {
            let mut chords = Vec::new();
            solid.add_chords(line, &mut chords);
            chords.first().map(|&[from, to]| line.at(0.5 * (from + to)))
        };
        Bundle::new(&mass, Pose::IDENTITY, |pose| solid.bounds_at(pose)).lines(LINES).0.find_map(on_it)
    }

    /// Whether some of it is a mesh, which does not touch what lies wholly within it.
    #[doc(hidden)]
    pub fn has_mesh(&self) -> bool {
        match &self.0 {
            Kind::Compound(compound) => compound.has_mesh,
            kind => matches!(kind, Kind::Mesh(_)),
        }
    }

    /// Visits the shells that hold a point, each with a number that no other of this shape has, and with its pose.
    #[doc(hidden)]
    pub fn visit_shells_around(&self, point: DVec3, mut visit: impl FnMut(u64, &Shell, Pose)) {
        self.visit_parts_at(point, |part, shape, pose| {
            let point = pose.inverse_transform_point(point);
            let mut offer = |index: u32, shell: &Shell| {
                if shell.contains(point) {
                    visit(u64::from(part) << u32::BITS | u64::from(index), shell, pose);
                }
            };
            match &shape.0 {
                Kind::Mesh(mesh) if holds(mesh.bounds(), point) => {
                    let Shells { list, tree, .. } = mesh.shells();
                    tree.visit(|bounds| holds(bounds, point), |index| offer(index, &list[index as usize]));
                }
                Kind::Revolved(profile) if is_closed(profile) => {
                    offer(0, &Shell { skin: Skin::Revolved(profile.clone()), opening: 0.0, depth: 0 });
                }
                _ => {}
            }
        });
    }

    /// The [triangles](Shape::triangles), in sheets. Closed ones that may overlap others come each by itself, with its
    /// [depth](Shell::depth).
    #[doc(hidden)]
    pub fn sheets(&self) -> Vec<(Option<u32>, Vec<[DVec3; 3]>)> {
        let Kind::Compound(compound) = &self.0 else {
            return match &self.0 {
                Kind::Mesh(mesh) if !mesh.shells().sheets.is_empty() => mesh.shells().sheets.clone(),
                _ => vec![(None, self.triangles(0.0))],
            };
        };
        let of_part = |(shape, pose): &(Shape, Pose)| {
            let is_closed = match &shape.0 {
                Kind::Mesh(mesh) => matches!(&mesh.shells().list[..], [shell] if shell.opening == 0.0),
                _ => true,
            };
            let mut sheets = shape.sheets();
            for (depth, triangles) in &mut sheets {
                *depth = depth.or(is_closed.then_some(0));
                triangles.iter_mut().flatten().for_each(|corner| *corner = pose.transform_point(*corner));
            }
            sheets
        };
        compound.parts.iter().flat_map(of_part).collect()
    }

    /// Visits, with its number and pose, each part of a compound that may hold a point, or else the shape itself.
    fn visit_parts_at(&self, point: DVec3, mut visit: impl FnMut(u32, &Shape, Pose)) {
        let Kind::Compound(compound) = &self.0 else { return visit(0, self, Pose::IDENTITY) };
        compound.tree.visit(
            |bounds| holds(bounds, point),
            |index| visit(index, &compound.parts[index as usize].0, compound.parts[index as usize].1),
        );
    }
}

fn holds([low, high]: [DVec3; 2], point: DVec3) -> bool {
    point.cmpge(low).all() && point.cmple(high).all()
}

/// Whether a profile ends where it starts, or has both ends on the axis.
fn is_closed(profile: &[DVec2]) -> bool {
    matches!(profile, [first, .., last] if first == last || (first.x == 0.0 && last.x == 0.0))
}
