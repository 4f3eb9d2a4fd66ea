//! The touches of two convex pieces.

use std::hint::select_unpredictable;

use conestep_math::DVec3;
use conestep_math::lanes::{greater, lesser};
use conestep_math::wide::{Number, Triple};

use super::reach::Courses;
use super::{Found, Pair, Placed, Touch};
use crate::Separation;
use crate::convex::{Convex, Piece, SHARP_TILT, Spot, Start, find_axis, separation};

/// The rest are shares of the smaller shape's size. Overlap up to this is a graze, and no obstacle.
pub(super) const GRAZE: f64 = 5e-4;
/// A spot within this of the least gap stands for the nearest point.
pub(super) const NEAREST: f64 = 1e-7;
/// Under this gap, or with less travel across the normal, the plane need not be aimed.
pub(super) const NEAR: f64 = 0.01;
const STRAIGHT: f64 = 0.02;
/// Where a face's edge may be a seam, a point that is in the face up to this deep leaves by the face.
const SHALLOW_TIP: f64 = 3e-3;

/// How two shapes move, with the second's origin at zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct Meeting {
    /// The first's origin, m.
    pub(super) offset: DVec3,
    pub(super) courses: Courses<f64>,
    /// The smaller shape's bounding radius, m.
    pub(super) size: f64,
    /// The second's travel, relative to the first.
    pub(super) travel: DVec3,
    /// See [`find_axis`].
    tip: f64,
}

/// The plane that keeps two pieces apart for the step.
#[derive(Clone, Copy, Debug)]
pub(super) struct Aim {
    pub(super) normal: DVec3,
    /// The separation along the normal, and the greatest along any direction, m.
    pub(super) clearance: f64,
    pub(super) gap: f64,
    /// How far the second has travelled when the two touch, or pass closest.
    pub(super) shift: DVec3,
    /// Its nearest point then, moved back by the shift. If there is none, only outlines that overlap touch.
    pub(super) witness: Option<DVec3>,
}

impl Aim {
    pub(super) fn along(normal: DVec3, gap: f64) -> Self {
        Self { normal, clearance: gap, gap, shift: DVec3::ZERO, witness: None }
    }
}

impl Meeting {
    /// `offset` is the first's origin from the second's, m.
    #[inline(always)]
    pub(super) fn new(first: &Placed, offset: DVec3, second: &Placed, margin: f64) -> Self {
        let ((a, a_radius), (b, b_radius)) = (first.ball(), second.ball());
        let (size, mut travel) = (lesser(a_radius, b_radius), second.travel - first.travel);
        let mut swings = [first.swing(), second.swing()];
        // A large shape can only meet a small one within the small one's ball.
        if greater(a_radius, b_radius) > 4.0 * size {
            let (large, lever) = if a_radius > b_radius { (0, b - offset) } else { (1, a + offset) };
            let (turn, sign) = ([first, second][large].turn, [-1.0, 1.0][large]);
            swings[large] = lesser(turn.cross(lever).length() + turn.length() * size, swings[large]);
            travel += sign * turn.cross(lever);
        }
        let courses = Courses {
            travels: [first.travel.into(), second.travel.into()],
            turns: [first.turn.into(), second.turn.into()],
            margin,
            swing: swings[0] + swings[1],
        };
        Self { offset, courses, size, tip: 0.0, travel }
    }

    #[inline(always)]
    pub(super) fn of(Pair { first, shift, second, margin, .. }: &Pair) -> Self {
        Self::new(first, first.origin + shift - second.origin, second, *margin)
    }

    /// The courses of one meeting in each lane of `like`.
    #[inline(always)]
    pub(super) fn courses<T: Number, const N: usize>(like: T, meetings: &[Self; N]) -> Courses<T> {
        Courses {
            travels: [
                Triple::gather(like, |lane| meetings[lane].courses.travels[0].into()),
                Triple::gather(like, |lane| meetings[lane].courses.travels[1].into()),
            ],
            turns: [
                Triple::gather(like, |lane| meetings[lane].courses.turns[0].into()),
                Triple::gather(like, |lane| meetings[lane].courses.turns[1].into()),
            ],
            margin: like.gather(|lane| meetings[lane].courses.margin),
            swing: like.gather(|lane| meetings[lane].courses.swing),
        }
    }

    /// The same, for shapes of many pieces.
    pub(super) fn with_seams(self) -> Self {
        Self { tip: SHALLOW_TIP * self.size, ..self }
    }

    /// Beyond this gap, nothing touches within the step.
    #[inline]
    pub(super) fn reach(&self) -> f64 {
        self.courses.reach()
    }

    /// The same along one normal.
    #[inline(always)]
    pub(super) fn reach_along(&self, normal: DVec3) -> f64 {
        self.courses.reach_along(normal.into())
    }

    #[inline]
    pub(super) fn is_out_of_reach(&self, aim: &Aim) -> bool {
        aim.clearance > self.reach_along(aim.normal)
    }

    /// The plane for any two pieces. Like a [`Separation`], it is taken where a fast one will arrive.
    pub(super) fn aim(&self, a: &Piece, b: &Piece, start: Start) -> Aim {
        const MAX_ADVANCES: usize = 6;
        let axis = match start {
            Start::Guess(guess) => find_axis(a, b, Some(guess), self.size, [self.tip, self.reach()]),
            Start::Known(axis) => axis,
        };
        let mut aim = Aim { witness: Some(axis.witness), ..Aim::along(axis.normal, axis.gap) };
        let mut receding = None;
        let (mut now, mut room) = (0.0, axis.gap);
        for _ in 0..MAX_ADVANCES {
            let closing = -aim.normal.dot(self.travel);
            if room <= NEAR * self.size
                || room >= (1.0 - now) * closing
                || self.travel.reject_from_normalized(aim.normal).length() < STRAIGHT * self.size
            {
                break;
            }
            let touching = now + (room - 0.5 * NEAR * self.size) / closing;
            let next = receding.map_or(touching, |later: f64| touching.min(0.5 * (now + later)));
            let shift = self.travel * next;
            let later = find_axis(a, &b.shifted(shift), Some(aim.normal), self.size, [self.tip, f64::MAX]);
            let clearance = later.gap - later.normal.dot(shift);
            // A plane is of use only if the second starts on its free side.
            if clearance < 0.0 {
                receding = Some(next);
            } else {
                aim = Aim {
                    normal: later.normal,
                    clearance,
                    shift,
                    witness: Some(later.witness - shift),
                    ..aim
                };
                (now, room) = (next, later.gap);
            }
        }
        aim
    }

    /// The touch, with the labels of `blank`, at a spot whose gap is no less than the plane's clearance.
    #[inline(always)]
    pub(super) fn touch(&self, aim: &Aim, Spot { point, gap: clearance }: Spot, blank: Touch) -> Touch {
        let on_first = point + aim.shift - aim.normal * (clearance + aim.normal.dot(aim.shift));
        let gap = select_unpredictable(clearance > 0.0, greater(clearance, aim.gap), clearance);
        let separation = Separation { normal: aim.normal, gap, clearance };
        Touch { separation, levers: [on_first - self.offset, point], ..blank }
    }
}

impl Found {
    /// Adds the touches of two convex shapes. Returns the normal along which the gaps are measured.
    #[inline]
    pub(super) fn add_convex(&mut self, meeting: &Meeting, a: &Piece, b: &Piece, start: Start) -> DVec3 {
        let aim = meeting.aim(a, b, start);
        if meeting.is_out_of_reach(&aim) {
            self.leave_out(aim.clearance);
        } else {
            self.find_spots(meeting, a, b, &aim);
            self.add_spots(meeting, &aim, Touch::default());
        }
        aim.normal
    }

    /// Leaves the spots of two pieces in the clipper.
    #[inline]
    pub(super) fn find_spots(&mut self, meeting: &Meeting, a: &Piece, b: &Piece, aim: &Aim) {
        let limit = meeting.reach_along(aim.normal) + NEAREST * meeting.size;
        let is_round = |piece: &Piece| matches!(piece.convex, Convex::Ball(_) | Convex::Ellipsoid(_));
        let is_gentle = limit - aim.clearance <= SHARP_TILT * meeting.size;
        let is_point = |piece: &Piece| is_round(piece) && (is_gentle || piece.rounding() > 0.0);
        // A support point is exact, where a search's witness is only near.
        let witness = aim.witness.map(|witness| match (is_round(a), is_round(b)) {
            // Between two ellipsoids the witness is that point.
            (true, true) if a.rounding() + b.rounding() == 0.0 => witness,
            (_, true) => b.support(-aim.normal),
            (true, _) => {
                a.support(aim.normal) + aim.normal * (aim.clearance + aim.normal.dot(aim.shift)) - aim.shift
            }
            _ => witness,
        });
        if let Some(point) = witness.filter(|_| is_point(a) || is_point(b) || !aim.gap.is_finite()) {
            self.clipper.spots.clear();
            self.clipper.spots.push(Spot { point, gap: aim.clearance });
            return;
        }
        let (gained, is_shifted) = (aim.normal.dot(aim.shift), aim.shift != DVec3::ZERO);
        let (moved, gaps) =
            (is_shifted.then(|| b.shifted(aim.shift)), [aim.clearance + gained, limit + gained]);
        self.has_face = self.clipper.clip(a, moved.as_ref().unwrap_or(b), aim.normal, meeting.size, gaps);
        self.leave_out(greater(self.clipper.beyond - gained, aim.clearance));
        for spot in &mut self.clipper.spots {
            *spot = Spot { point: spot.point - aim.shift, gap: spot.gap - gained };
        }
        let nearest = aim.clearance + NEAREST * meeting.size;
        let holds_nearest = self.clipper.spots.iter().any(|spot| spot.gap <= nearest);
        if !holds_nearest && let Some(point) = witness {
            self.clipper.spots.push(Spot { point, gap: aim.clearance });
        }
    }

    /// Makes touches, with the labels of `blank`, of the spots that could close within the step.
    #[inline]
    pub(super) fn add_spots(&mut self, meeting: &Meeting, aim: &Aim, blank: Touch) {
        let (advance, to_first) = (meeting.courses.advance(aim.normal.into()), aim.shift - meeting.offset);
        for index in 0..self.clipper.spots.len() {
            let Spot { point, gap } = self.clipper.spots[index];
            let clearance = greater(gap, aim.clearance);
            if clearance <= advance.reach_at([(point + to_first).into(), point.into()]) {
                self.touches.push(meeting.touch(aim, Spot { point, gap: clearance }, blank));
            } else {
                self.leave_out(clearance);
            }
        }
    }

    /// The plane for two pieces of larger shapes, unless they cannot touch.
    pub(super) fn aim_pieces(&mut self, meeting: &Meeting, a: &Piece, b: &Piece) -> Option<Aim> {
        let own = meeting.aim(a, b, Start::Guess(DVec3::ZERO));
        // A piece that the other is leaving still hides the seams beside it.
        if own.gap > meeting.reach() {
            self.leave_out(own.gap);
            return None;
        }
        self.facing_out(meeting, [a, b], own)
    }

    /// A solid's facet only pushes outwards. What is just behind it is pushed out through it.
    fn facing_out(&mut self, meeting: &Meeting, [a, b]: [&Piece; 2], own: Aim) -> Option<Aim> {
        /// A normal may lean this far behind a facet's plane, as it does at a square edge.
        const LEAN: f64 = -0.05;
        let face = |(piece, sign): (&Piece, f64)| match piece.convex {
            Convex::Facet(facet) if facet.skin > 0.0 => Some((facet.normal * sign, facet.skin)),
            _ => None,
        };
        let faces = [(a, 1.0), (b, -1.0)].map(face);
        let is_outward = |normal: DVec3| faces.iter().flatten().all(|face| face.0.dot(normal) > LEAN);
        if is_outward(own.normal) {
            return Some(own);
        }
        let along = |normal: DVec3| Aim::along(normal, separation(a, b, normal));
        // As for any shallow point, the first's face leads, from whichever side of it the second came.
        let by_first = faces[1]
            .and_then(|(normal, _)| a.face_towards(normal))
            .map(|normal| (along(normal), meeting.tip));
        let is_sound = |(aim, depth): &(Aim, f64)| is_outward(aim.normal) && aim.gap >= -depth;
        let by_own = || {
            let ways_out = faces.iter().flatten().map(|&(normal, skin)| (along(normal), skin));
            ways_out.filter(is_sound).max_by(|a, b| a.0.gap.total_cmp(&b.0.gap))
        };
        let (aim, _) = by_first.filter(is_sound).or_else(by_own)?;
        self.find_spots(meeting, a, b, &aim);
        (!self.clipper.spots.is_empty()).then_some(Aim { gap: own.gap, ..aim })
    }
}
