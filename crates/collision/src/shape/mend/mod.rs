//! Makes a solid of a mesh as exporters write them: unwelded, wound anyhow, with holes, and in several
//! shells that may overlap or hold one another.

mod shells;
mod weld;

use std::sync::Arc;

use conestep_math::{DVec3, MassProperties, Pose};

use self::shells::Shell;
use super::chords::{Bundle, Line, windings};
use super::hull::{FLATNESS, hull};
use super::moments::Moments;
use super::{BoxTree, Compound, Kind, Mesh, Polyhedron, Shape, bounds_of};
use crate::ShapeError;

/// A shell is closed up if its holes have at most this share of its area. A cube that lacks a
/// triangle is mended, and one that lacks a whole side is taken to be a cup.
const SMALL_HOLES: f64 = 0.1;
/// Surfaces that enclose nothing are left out if they have at most this share of the whole area.
const STRAY: f64 = 0.01;
/// A shell that passes through itself is reported if that changes its volume by this share.
const SELF_OVERLAP: f64 = 1e-4;

/// What had to be changed, as counts.
#[derive(Default)]
struct Changes {
    repeated: usize,
    rewound: usize,
    holes: usize,
    stray: usize,
    inside_out: usize,
    buried: usize,
    tangled: usize,
}

impl Changes {
    fn in_words(&self) -> Vec<String> {
        let counted = [
            (self.repeated, "left out", "repeated triangle", ""),
            (self.rewound, "turned over", "triangle", " that faced the wrong way"),
            (self.holes, "closed", "hole", ""),
            (self.stray, "left out", "stray triangle", " that enclosed nothing"),
            (self.inside_out, "turned", "shell", " right side out"),
            (self.buried, "filled", "inner shell", " that faced outwards; a cavity must face inwards"),
            (self.tangled, "counted once the space where", "shell", " overlapped itself"),
        ];
        let made = counted.into_iter().filter(|change| change.0 > 0);
        made.map(|(count, verb, noun, rest)| {
            format!("{verb} {count} {noun}{}{rest}", if count == 1 { "" } else { "s" })
        })
        .collect()
    }
}

/// A closed shell, wound outwards.
pub(super) struct Closed {
    pub(super) mesh: Mesh,
    /// How many of its triangles come before the lids.
    pub(super) own_triangles: usize,
    /// The area of the largest hole that has been closed, m². Cracks and hidden holes do not count.
    pub(super) opening: f64,
    volume: f64,
    faced_inwards: bool,
}

impl Closed {
    /// The shell with lids on its holes, if it then has this volume, m³, which is negative if it faces inwards.
    fn new(shell: &Shell, volume: f64, opening: f64) -> Result<Self, ShapeError> {
        let outwards =
            shell.with_lids().map(|corners| if volume < 0.0 { turned_over(corners) } else { corners });
        let (mesh, own_triangles) = (Mesh::of_corners(outwards)?, shell.triangles.len());
        Ok(Self { mesh, own_triangles, opening, volume: volume.abs(), faced_inwards: volume < 0.0 })
    }
}

/// The shells of a surface that enclose some space, with lids on their holes, and the triangles of the rest.
pub(super) fn enclosing(mesh: &Mesh) -> (Vec<Closed>, Vec<[DVec3; 3]>) {
    let mut changes = Changes::default();
    let mut shells = shells::find(&weld::weld(mesh, &mut changes), &mut changes).unwrap_or_default();
    shells.sort_by_cached_key(|shell| shell.opening() > 0.0);
    let whole = shells.partition_point(|shell| shell.opening() == 0.0);
    let (mut closed, mut rest) = (Vec::<Closed>::new(), Vec::new());
    let mut add = |shells: &[Shell], closed: &mut Vec<Closed>| {
        let hiders = Hiders::new(closed);
        let close = |shell: &Shell| {
            let closed = shell.volume().and_then(|volume| {
                let opening = if hiders.hide_holes(shell, volume) { 0.0 } else { shell.opening() };
                Closed::new(shell, volume, opening).ok()
            });
            rest.extend(shell.triangles.iter().filter(|_| closed.is_none()));
            closed
        };
        let more: Vec<Closed> = shells.iter().filter_map(close).collect();
        closed.extend(more);
    };
    add(&shells[..whole], &mut closed);
    add(&shells[whole..], &mut closed);
    (closed, rest)
}

/// Closed shells that may hide the holes of others. Modellers leave out the face by which one piece stands on another.
struct Hiders<'a> {
    shells: &'a [Closed],
    tree: BoxTree,
}

impl<'a> Hiders<'a> {
    fn new(shells: &'a [Closed]) -> Self {
        Self {
            shells,
            tree: BoxTree::new(&shells.iter().map(|shell| shell.mesh.bounds()).collect::<Vec<_>>()),
        }
    }

    fn hide_holes(&self, shell: &Shell, volume: f64) -> bool {
        shell.are_holes_hidden(volume, |point| {
            let mut is_hidden = false;
            self.tree.visit_near(point, 0.0, |other| {
                is_hidden = is_hidden || contains(&self.shells[other as usize].mesh, point);
            });
            is_hidden
        })
    }
}

pub(super) fn solid(mesh: &Mesh) -> Result<Shape, ShapeError> {
    let mut changes = Changes::default();
    let shells = shells::find(&weld::weld(mesh, &mut changes), &mut changes)?;
    let mut closed = close(shells, mesh.area(), &mut changes)?;
    closed.sort_by(|a, b| b.volume.total_cmp(&a.volume));
    let pieces = nest(&closed, &mut changes);
    drop(closed);
    let pieces = pieces.into_iter().map(|triangles| piece(triangles, &mut changes));
    let mut pieces: Vec<Piece> = pieces.collect::<Result<_, _>>()?;
    let repairs = changes.in_words();
    if let [_] = pieces[..] {
        return Ok(pieces.swap_remove(0).into_shape(repairs));
    }
    let parts = pieces.into_iter().map(|piece| (piece.into_shape(Vec::new()), Pose::IDENTITY));
    let compound = Compound::new(parts.collect()).map_err(|error| refusal(error.to_string()))?;
    Ok(Shape(Kind::Compound(Arc::new(Compound { repairs, ..compound }))))
}

fn refusal(cause: impl std::fmt::Display) -> ShapeError {
    let advice = "close it, or use its hull or a clump on its surface, or make the body fixed";
    ShapeError::new("mesh", format!("the mesh cannot be a solid: {cause}; {advice}"))
}

/// Closes the holes that are small or that another shell hides, and refuses the mesh if much of it still
/// encloses nothing.
fn close(mut shells: Vec<Shell>, area: f64, changes: &mut Changes) -> Result<Vec<Closed>, ShapeError> {
    let (mut closed, mut useless) = (Vec::<Closed>::new(), Vec::new());
    let is_too_open = |shell: &Shell| shell.open_area() > SMALL_HOLES * shell.area();
    shells.sort_by_cached_key(is_too_open);
    for shell in shells {
        let is_covered = |point: DVec3| closed.iter().any(|other| contains(&other.mesh, point));
        let can_close = |&volume: &f64| !is_too_open(&shell) || shell.are_holes_hidden(volume, is_covered);
        let Some(volume) = shell.volume().filter(can_close) else {
            useless.push(shell);
            continue;
        };
        // A crack between triangles that do not quite meet is no hole to speak of.
        let crack = FLATNESS * shell.area();
        changes.holes += shell.holes.iter().filter(|lid| area_of(lid) > crack).count();
        closed.push(Closed::new(&shell, volume, 0.0)?);
    }
    if let Some(worst) = useless.iter().max_by(|a, b| a.area().total_cmp(&b.area()))
        && (closed.is_empty() || useless.iter().map(Shell::area).sum::<f64>() > STRAY * area)
    {
        let place = |point: DVec3| format!("{:?}", point.as_vec3().to_array());
        return Err(refusal(match worst.holes.iter().max_by(|a, b| area_of(a).total_cmp(&area_of(b))) {
            Some(lid) if is_too_open(worst) => format!(
                "it is open, and the holes of one shell have {:.0}% of that shell's area, where up to {:.0}% is \
                 mended (the largest has a corner at {})",
                100.0 * worst.open_area() / worst.area(),
                100.0 * SMALL_HOLES,
                place(lid[0][1])
            ),
            _ => format!("the surface at {} encloses no volume", place(worst.triangles[0][0])),
        }));
    }
    changes.stray = useless.iter().map(|shell| shell.triangles.len()).sum();
    Ok(closed)
}

/// The triangles of each piece of solid: an outer shell, and its cavities. The shells come largest first.
///
/// A shell inside another is a cavity if the two faced opposite ways.
fn nest(shells: &[Closed], changes: &mut Changes) -> Vec<Vec<[DVec3; 3]>> {
    let tree = BoxTree::new(&shells.iter().map(|shell| shell.mesh.bounds()).collect::<Vec<_>>());
    let mut pieces: Vec<Vec<[DVec3; 3]>> = Vec::new();
    // For each shell, the piece that it is the outside of.
    let mut outside_of: Vec<Option<usize>> = Vec::new();
    let mut is_cavity = Vec::new();
    for (index, shell) in shells.iter().enumerate() {
        let [low, high] = shell.mesh.bounds();
        let mut larger = Vec::new();
        let surrounds = |bounds: [DVec3; 2]| bounds[0].cmplt(low).all() && bounds[1].cmpgt(high).all();
        tree.visit(surrounds, |other| larger.push(other as usize));
        larger.retain(|&other| other < index && surrounds(shells[other].mesh.bounds()));
        larger.retain(|&other| is_cavity[other] || outside_of[other].is_some());
        larger.sort_unstable();
        let holder = larger.into_iter().rfind(|&other| holds(&shells[other].mesh, &shell.mesh));
        let (mut piece, mut cavity) = (None, false);
        match holder.and_then(|other| Some((outside_of[other]?, shells[other].faced_inwards))) {
            Some((_, faced_inwards)) if faced_inwards == shell.faced_inwards => changes.buried += 1,
            Some((around, _)) => {
                pieces[around].extend(shell.mesh.triangles().map(turned_over));
                cavity = true;
            }
            None => {
                changes.inside_out += usize::from(shell.faced_inwards);
                piece = Some(pieces.len());
                pieces.push(shell.mesh.triangles().collect());
            }
        }
        outside_of.push(piece);
        is_cavity.push(cavity);
    }
    pieces
}

/// Whether the corners and the middles of the inner mesh's triangles all lie inside the outer one.
fn holds(outer: &Mesh, inner: &Mesh) -> bool {
    inner.triangles().flat_map(|[a, b, c]| [a, b, c, (a + b + c) / 3.0]).all(|point| contains(outer, point))
}

/// Two directions, in case a line along one slips through a crack.
pub(super) const ASKEW: [DVec3; 2] =
    [DVec3::new(0.5377, 0.3188, 0.7806), DVec3::new(-0.4336, 0.8622, 0.2621)];

/// Whether a point lies in a closed mesh that is wound outwards.
pub(super) fn contains(mesh: &Mesh, start: DVec3) -> bool {
    let [low, high] = mesh.bounds();
    if start.cmplt(low).any() || start.cmpgt(high).any() {
        return false;
    }
    let mut stretches = ASKEW.into_iter().flat_map(|direction| windings(mesh, Line { start, direction }));
    stretches.any(|([from, to], turns)| turns > 0 && from < 0.0 && to > 0.0)
}

enum Piece {
    Convex(Polyhedron),
    Concave(Mesh),
}

impl Piece {
    fn into_shape(self, repairs: Vec<String>) -> Shape {
        Shape(match self {
            Self::Convex(hull) => Kind::Polyhedron(Arc::new(Polyhedron { repairs, ..hull })),
            Self::Concave(mut mesh) => {
                mesh.repairs = repairs;
                Kind::Mesh(Arc::new(mesh))
            }
        })
    }
}

fn piece(triangles: Vec<[DVec3; 3]>, changes: &mut Changes) -> Result<Piece, ShapeError> {
    let convex = hull(triangles.as_flattened());
    let mesh = Mesh::of_corners(triangles.into_iter())?;
    let [low, high] = mesh.bounds();
    let origin = 0.5 * (low + high);
    let mut moments = Moments::within(mesh.triangles(), origin);
    let excess = miscounted(&mesh, &moments.properties(origin), origin);
    if excess.volume.abs() > SELF_OVERLAP * moments.volume {
        changes.tangled += 1;
        moments = moments + excess * -1.0;
    }
    let slack = FLATNESS * low.distance(high) * mesh.area();
    Ok(match convex {
        Ok(convex) if (convex.mass.volume() - moments.volume).abs() <= slack => Piece::Convex(convex),
        _ => Piece::Concave(mesh.into_solid(moments.properties(origin))),
    })
}

/// What a sum over the triangles counts too much, where the surface winds twice round a point, or backwards.
fn miscounted(mesh: &Mesh, mass: &MassProperties, origin: DVec3) -> Moments {
    /// A few lines find a tangle, and many measure it.
    const LINES: [usize; 2] = [1024, 32_768];
    let bounds_at =
        |pose: Pose| bounds_of(mesh.triangles().flatten().map(|corner| pose.transform_point(corner)));
    let bundle = Bundle::new(mass, Pose::IDENTITY, bounds_at);
    let sum = |count| {
        let (lines, weight) = bundle.lines(count);
        let along = |line: Line| {
            let wrong = windings(mesh, line).filter(|(_, turns)| !(0..=1).contains(turns));
            wrong
                .map(move |(chord, turns)| line.moments(chord, origin) * f64::from(turns - turns.clamp(0, 1)))
        };
        lines.flat_map(along).sum::<Moments>() * weight
    };
    if sum(LINES[0]).volume.abs() > 0.01 * SELF_OVERLAP * mass.volume() {
        sum(LINES[1])
    } else {
        Moments::ZERO
    }
}

fn turned_over<T>([a, b, c]: [T; 3]) -> [T; 3] {
    [a, c, b]
}

fn area_of(triangles: &[[DVec3; 3]]) -> f64 {
    triangles.iter().copied().map(super::mesh::area).sum()
}
