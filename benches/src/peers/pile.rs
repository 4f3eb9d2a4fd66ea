//! The bodies that every engine is given, and the judge of what each gives back.
//!
//! They move as spheres of 20 mm or cubes of 16 mm would, but lengths and gravity are scaled up to make the cubes 1 m.
//! At their true size, Rapier's single precision lets them pass into each other.

use conestep_math::{DQuat, DVec3, RandomStream};

use crate::Outcome;

pub(super) const SCALE: f64 = 62.5;
/// Of the bin, m.
pub(super) const SIDE: f64 = 25.0;
pub(super) const HEIGHT: f64 = 62.5;
/// m/s².
pub(super) const GRAVITY: f64 = 9.81 * SCALE;
pub(super) const FRICTION: f64 = 0.4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Spheres,
    Cubes,
}

impl Kind {
    pub(super) fn name(self) -> &'static str {
        if self == Self::Spheres { "spheres" } else { "cubes" }
    }
}

pub(super) struct Piece {
    pub(super) position: DVec3,
    pub(super) rotation: DQuat,
    /// To a cube's corners.
    pub(super) radius: f64,
}

pub(super) struct Pile {
    pub(super) kind: Kind,
    pub(super) pieces: Vec<Piece>,
}

impl Pile {
    /// A loose lattice, with each body a little off its site.
    pub(super) fn start(kind: Kind, count: u64) -> Self {
        let (across, rise) = if kind == Kind::Spheres { (16, 1.406_25) } else { (13, 1.75) };
        let (places, others) = (RandomStream::new(1), RandomStream::new(2));
        let piece = |index: u64| {
            let site = |cell: u64| SIDE * (((cell % across) as f64 + 0.5) / across as f64 - 0.5);
            let (shift, draw) = (places.in_cube(index), others.in_cube(index));
            let (rotation, radius) = match kind {
                Kind::Spheres => (DQuat::IDENTITY, 0.625 * (1.0 + 0.1 * draw.x)),
                Kind::Cubes => {
                    (DQuat::from_axis_angle(draw.normalize(), std::f64::consts::PI * shift.z), 0.75f64.sqrt())
                }
            };
            let height = ((index / (across * across)) as f64 + 0.5) * rise;
            let position = DVec3::new(site(index), site(index / across), height) + 0.0875 * shift.with_z(0.0);
            Piece { position, rotation, radius }
        };
        Self { kind, pieces: (0..count).map(piece).collect() }
    }

    pub(super) fn to_csv(&self) -> String {
        let row = |Piece { position: at, rotation: turn, radius }: &Piece| {
            format!("{},{},{},{},{},{},{},{radius}\n", at.x, at.y, at.z, turn.w, turn.x, turn.y, turn.z)
        };
        self.pieces.iter().map(row).fold("x,y,z,qw,qx,qy,qz,radius\n".to_owned(), |text, row| text + &row)
    }

    /// Reads the rows of [`Self::to_csv`], without its heading.
    pub(super) fn from_rows(kind: Kind, text: &str) -> Outcome<Self> {
        let piece = |line: &str| -> Outcome<Piece> {
            let numbers = line.split(',').map(str::parse).collect::<Result<Vec<f64>, _>>();
            let Ok(&[x, y, z, qw, qx, qy, qz, radius]) = numbers.as_deref() else {
                return Err(format!("`{line}` is not a row of eight numbers").into());
            };
            let rotation = DQuat::from_xyzw(qx, qy, qz, qw).normalize();
            Ok(Piece { position: DVec3::new(x, y, z), rotation, radius })
        };
        Ok(Self { kind, pieces: text.lines().map(piece).collect::<Outcome<_>>()? })
    }

    pub(super) fn count_in_bin(&self) -> usize {
        let is_inside = |at: &DVec3| at.z > 0.0 && at.truncate().abs().max_element() < 0.5 * SIDE;
        self.pieces.iter().map(|piece| piece.position).filter(is_inside).count()
    }

    /// Twice the mean height, m. Friction that is not converged packs a bed too low.
    pub(super) fn height(&self) -> f64 {
        2.0 * self.pieces.iter().map(|piece| piece.position.z).sum::<f64>() / self.pieces.len() as f64
    }

    /// As a share of the smaller diameter or of the edge. It tries every pair, so as to owe nothing to any engine.
    pub(super) fn worst_overlap(&self) -> f64 {
        let mut worst = 0.0f64;
        for (index, a) in self.pieces.iter().enumerate() {
            for b in &self.pieces[..index] {
                let depth = a.radius + b.radius - a.position.distance(b.position);
                if depth > 0.0 {
                    worst = worst.max(match self.kind {
                        Kind::Spheres => depth / (2.0 * a.radius.min(b.radius)),
                        Kind::Cubes => overlap_of_unit_cubes(a, b),
                    });
                }
            }
        }
        worst
    }
}

/// The least overlap along the normals of their faces and of their pairs of edges; negative if they are apart.
fn overlap_of_unit_cubes(a: &Piece, b: &Piece) -> f64 {
    let [ours, theirs] = [a, b].map(|cube| DVec3::AXES.map(|axis| cube.rotation * axis));
    let faces = || ours.into_iter().chain(theirs);
    let edges = ours.into_iter().flat_map(|edge| theirs.map(|other| edge.cross(other)));
    let along = |normal: DVec3| {
        0.5 * faces().map(|axis| axis.dot(normal).abs()).sum::<f64>()
            - (b.position - a.position).dot(normal).abs()
    };
    faces().chain(edges).filter_map(DVec3::try_normalize).map(along).fold(f64::INFINITY, f64::min)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_judge_finds_known_overlaps_and_none_at_the_start() -> Outcome<()> {
        for kind in [Kind::Spheres, Kind::Cubes] {
            let pile = Pile::start(kind, 600);
            assert_eq!((pile.worst_overlap(), pile.count_in_bin()), (0.0, 600));
        }
        let spheres = Pile::from_rows(Kind::Spheres, "0,0,0,1,0,0,0,0.5\n1.4,0,0,1,0,0,0,1")?;
        assert!((spheres.worst_overlap() - 0.1).abs() < 1e-12);
        // The second is turned by 45°, so that an edge enters a face.
        let cubes = Pile::from_rows(Kind::Cubes, "0,0,0,1,0,0,0,0.87\n1.1,0,0,0.9238795,0,0,0.3826834,0.87")?;
        assert!((cubes.worst_overlap() - (0.5f64.sqrt() - 0.6)).abs() < 1e-6);
        Ok(())
    }
}
