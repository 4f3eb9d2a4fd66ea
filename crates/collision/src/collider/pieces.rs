//! The touches of shapes that have many convex pieces, and of a shape with many surfaces.

use super::pair::Meeting;
use super::reduce::reduce;
use super::seams::{Candidate, hide_seams};
use super::{Found, LOOKOUT, MOST_TOUCHES, PieceId, Placed, Touch, rings};
use crate::convex::Convex;
use crate::shape::Kind;

/// The pairs of shapes of one search, their meetings, and the pairs of their pieces that could touch.
#[derive(Debug, Default)]
pub(super) struct Pieces<'a> {
    shapes: Vec<[Placed<'a>; 2]>,
    meetings: Vec<Meeting>,
    candidates: Vec<Candidate<'a>>,
}

impl Pieces<'_> {
    /// Empty lists that have taken over the memory of these, for shapes of any lifetime.
    #[inline]
    pub(super) fn take_room<'b>(&mut self) -> Pieces<'b> {
        /// A vector that is collected from one whose items have the same layout keeps its allocation.
        fn emptied<T, U>(list: &mut Vec<T>) -> Vec<U> {
            std::mem::take(list).into_iter().filter_map(|_| None).collect()
        }
        Pieces {
            shapes: emptied(&mut self.shapes),
            meetings: emptied(&mut self.meetings),
            candidates: emptied(&mut self.candidates),
        }
    }
}

impl Found {
    /// Lists the pairs of pieces that could touch.
    pub(super) fn gather<'a>(
        &mut self,
        meeting: Meeting,
        pair: [Placed<'a>; 2],
        [surface, motion]: [u32; 2],
        skips_spheres: bool,
        Pieces { shapes, meetings, candidates }: &mut Pieces<'a>,
    ) {
        let (index, [first, second]) = (meetings.len(), &pair);
        shapes.push(pair);
        meetings.push(meeting);
        let meeting @ Meeting { size, .. } = &meeting;
        let reach = meeting.reach() + LOOKOUT * size;
        self.has_curve |=
            matches!((first.kind, second.kind), (Kind::Revolved(_), _) | (_, Kind::Revolved(_)));
        first.visit_pieces(&second.envelope(), reach, *size, &mut |a, a_id| {
            second.visit_pieces(&a, reach, *size, &mut |b, b_id| {
                self.has_curve |= !(a.is_faceted() && b.is_faceted());
                if !(skips_spheres && matches!(b.convex, Convex::Ball(_)))
                    && let Some(own) = self.aim_pieces(meeting, &a, &b)
                {
                    let blank = Touch { surface, feature: a_id.feature, ..Touch::default() };
                    let (pieces, ids): (_, [PieceId; 2]) = ([a, b], [a_id, b_id]);
                    candidates.push(Candidate {
                        pieces,
                        ids,
                        meeting: index,
                        motion,
                        blank,
                        own,
                        borrowed: None,
                    });
                }
            });
        });
        self.leave_out(reach);
    }

    pub(super) fn add_candidates(&mut self, Pieces { shapes, meetings, candidates }: &mut Pieces) {
        let Some([_, second]) = shapes.first() else { return };
        hide_seams(candidates, meetings, 0, &mut self.seams);
        if second.convex().is_none() {
            hide_seams(candidates, meetings, 1, &mut self.seams);
        }
        for candidate in &*candidates {
            let (meeting, start) = (&meetings[candidate.meeting], self.touches.len());
            self.add_candidate(meeting, candidate);
            if let both @ [Placed { kind: Kind::Revolved(profile), .. }, _] = &shapes[candidate.meeting] {
                self.touches[start..].iter_mut().for_each(|touch| {
                    rings::make_round(touch, profile, both, candidate.pieces[1].is_faceted())
                });
            }
        }
        if candidates.len() > 1 || self.touches.len() > MOST_TOUCHES {
            let size = meetings.iter().map(|meeting| meeting.size).fold(f64::INFINITY, f64::min);
            reduce(&mut self.touches, second.axes, size);
        }
    }
}
