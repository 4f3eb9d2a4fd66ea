//! Keeps a shape from feeling the seams between the pieces of another.
//!
//! The pieces near one piece of the other shape are taken nearest first. One that lies wholly behind
//! the plane of a nearer one takes that plane's normal, and touches only where the outlines overlap.
//! One that rises from such a plane, as a ramp does, takes the normal of its own face. Neither rule
//! needs pieces to share vertices, or to belong to one shape.

use conestep_math::DVec3;

use super::pair::{Aim, GRAZE, Meeting};
use super::{Found, PieceId, Touch};
use crate::convex::{Piece, best_face, separation};
use crate::surfaces::FLATNESS;

/// A face rises from a plane if the cosine between their normals is over this.
const RAMP: f64 = 0.05;
/// A normal whose cosine with a nearer plane's is over this does not come from a seam.
const ALIKE: f64 = 0.9;

/// Two pieces that could touch within the step.
#[derive(Debug)]
pub(super) struct Candidate<'a> {
    pub(super) pieces: [Piece<'a>; 2],
    pub(super) ids: [PieceId; 2],
    /// Its index among the meetings. Only first pieces with the same `motion` hide each other.
    pub(super) meeting: usize,
    pub(super) motion: u32,
    pub(super) blank: Touch,
    pub(super) own: Aim,
    pub(super) borrowed: Option<Borrowed>,
}

/// A normal that stands in for a pair's own.
#[derive(Clone, Copy, Debug)]
pub(super) struct Borrowed {
    normal: DVec3,
    /// Where to look if the outlines do not overlap yet.
    ahead: DVec3,
}

impl Candidate<'_> {
    /// The best face of one side, as a normal from the first to the second, and the separation.
    fn face(&self, side: usize) -> Option<(DVec3, f64)> {
        let (own, other, sign) = (&self.pieces[side], &self.pieces[1 - side], sign(side));
        let nearest = || {
            let normal = own.face_towards(self.own.normal * sign)?;
            Some((normal, separation(own, other, normal)))
        };
        best_face(own, other).or_else(nearest).map(|(normal, gap)| (normal * sign, gap))
    }

    fn has_face_normal(&self, side: usize) -> bool {
        let outward = self.own.normal * sign(side);
        self.pieces[side].face_towards(outward).is_some_and(|face| face.dot(outward) > 1.0 - 1e-12)
    }
}

fn sign(side: usize) -> f64 {
    [1.0, -1.0][side]
}

/// A plane that keeps one piece off all that is behind it.
#[derive(Debug)]
struct Shield {
    borrowed: Borrowed,
    /// How far the piece that gave it reaches towards the other side, and their separation, m.
    level: f64,
    clearance: f64,
    motion: u32,
}

/// The working memory of [`hide_seams`].
#[derive(Debug, Default)]
pub(super) struct Seams {
    /// Each candidate's other piece and its meeting, its rank, and its index.
    order: Vec<((PieceId, usize), f64, usize)>,
    shields: Vec<Shield>,
}

/// Hides the seams between the pieces of one side.
pub(super) fn hide_seams(
    candidates: &mut [Candidate],
    meetings: &[Meeting],
    side: usize,
    Seams { order, shields }: &mut Seams,
) {
    if candidates.len() < 2 {
        return;
    }
    // Among pieces that are equally near, a face leads: an edge beside it may be a seam.
    let rank = |candidate: &Candidate| {
        let lead = if candidate.has_face_normal(side) { FLATNESS } else { 0.0 };
        (candidate.own.gap - lead * meetings[candidate.meeting].size) / meetings[candidate.meeting].size
    };
    let other = |candidate: &Candidate| (candidate.ids[1 - side], candidate.meeting * side);
    order.clear();
    order.extend(candidates.iter().enumerate().map(|(index, it)| (other(it), rank(it), index)));
    order.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2)));
    for around_one in order.chunk_by(|a, b| a.0 == b.0) {
        shields.clear();
        for &(_, _, index) in around_one {
            let candidate = &mut candidates[index];
            take(candidate, &meetings[candidate.meeting], side, shields);
        }
    }
}

fn take(candidate: &mut Candidate, meeting: &Meeting, side: usize, shields: &mut Vec<Shield>) {
    let extent = |normal: DVec3| candidate.pieces[side].extent(normal * sign(side));
    let alike = || shields.iter().filter(|shield| shield.motion == candidate.motion);
    let hides = |shield: &&Shield| extent(shield.borrowed.normal) <= shield.level + FLATNESS * meeting.size;
    if let Some(shield) = alike().find(hides) {
        candidate.borrowed = Some(shield.borrowed);
        return;
    }
    let mut borrowed = candidate.borrowed;
    if let Some(deepest) = alike().next()
        && borrowed.is_none()
        && alike().all(|shield| shield.borrowed.normal.dot(candidate.own.normal) < ALIKE)
        && !candidate.has_face_normal(side)
        && let Some((normal, gap)) = candidate.face(side)
        && gap >= (2.0 * deepest.clearance).min(0.0) - GRAZE * meeting.size
        && alike().any(|shield| shield.borrowed.normal.dot(normal) > RAMP)
    {
        // The two will slide along the nearer planes, not pass through them.
        let ahead = alike().fold(meeting.travel, |travel, Shield { borrowed, clearance, .. }| {
            travel - borrowed.normal * (borrowed.normal.dot(travel) + clearance.max(0.0)).min(0.0)
        });
        borrowed = Some(Borrowed { normal, ahead });
    }
    let plane = borrowed.unwrap_or(Borrowed { normal: candidate.own.normal, ahead: candidate.own.shift });
    let clearance = separation(&candidate.pieces[0], &candidate.pieces[1], plane.normal);
    shields.push(Shield {
        borrowed: plane,
        level: extent(plane.normal),
        clearance,
        motion: candidate.motion,
    });
    candidate.borrowed = borrowed;
}

impl Found {
    pub(super) fn add_candidate(&mut self, meeting: &Meeting, candidate: &Candidate) {
        let Candidate { pieces: [a, b], own, blank, .. } = candidate;
        if let Some(Borrowed { normal, ahead }) = candidate.borrowed {
            let mut aim = Aim { gap: own.gap, ..Aim::along(normal, separation(a, b, normal)) };
            if meeting.is_out_of_reach(&aim) {
                return self.leave_out(aim.clearance);
            }
            self.find_spots(meeting, a, b, &aim);
            if self.has_face && self.clipper.spots.is_empty() && ahead != DVec3::ZERO {
                aim.shift = ahead;
                self.find_spots(meeting, a, b, &aim);
            }
            if self.has_face || own.normal.dot(normal) < ALIKE {
                self.leave_out(if self.clipper.spots.is_empty() { own.gap } else { f64::INFINITY });
                return self.add_spots(meeting, &aim, *blank);
            }
        }
        if meeting.is_out_of_reach(own) {
            return self.leave_out(own.clearance);
        }
        self.find_spots(meeting, a, b, own);
        self.add_spots(meeting, own, *blank);
    }
}
