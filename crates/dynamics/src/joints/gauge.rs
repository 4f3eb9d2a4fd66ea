//! Turns one joint's measures into terms on the solver's nodes. A gear's are those of the joints that it ties.

use conestep_math::DVec3;

use super::measure::Measure;
use super::stance::Stance;
use crate::model::joints::{Joints, ListedJoint};
use crate::walls::Mover;

/// The most bodies that a joint acts on: those of a gear's eight joints.
const MOST_ENDS: usize = 16;

/// All joints, as they stand at the start of a step.
#[derive(Clone, Copy)]
pub(super) struct Gauge<'a> {
    pub(super) joints: &'a Joints,
    pub(super) stances: &'a [Stance],
    /// With the velocities that are being tried.
    pub(super) movers: &'a [Mover],
}

/// The distinct nodes of one joint, and room for a term for each.
#[derive(Default)]
pub(super) struct Ends {
    nodes: [usize; MOST_ENDS],
    terms: [[DVec3; 2]; MOST_ENDS],
    count: usize,
}

impl Ends {
    pub(super) fn nodes(&self) -> &[usize] {
        &self.nodes[..self.count]
    }

    fn place(&self, node: usize) -> usize {
        self.nodes().iter().position(|&other| other == node).unwrap_or(self.count)
    }
}

impl<'a> Gauge<'a> {
    /// The joints whose bodies a joint acts on, each with a factor: itself, unless it is a gear.
    #[inline]
    fn parts(&self, index: usize) -> impl Iterator<Item = (&'a ListedJoint, &'a Stance, f64)> {
        let (links, stances) = (&self.joints.list, self.stances);
        let own = links[index].geared.is_empty().then_some((index, 1.0));
        let parts = own.into_iter().chain(links[index].geared.iter().copied());
        parts.map(move |(part, factor)| (&links[part], &stances[part], factor))
    }

    /// Each of a joint's bodies with its term in a measure. One may come more than once.
    #[inline]
    pub(super) fn terms(&self, index: usize, measure: Measure, mut visit: impl FnMut(&Mover, [DVec3; 2])) {
        for (link, stance, factor) in self.parts(index) {
            for (mover, [linear, angular]) in
                link.movers.into_iter().zip(measure.terms(&link.joint.kind, stance))
            {
                visit(&self.movers[mover], [linear * factor, angular * factor]);
            }
        }
    }

    /// The speed of a measure, to first order.
    pub(super) fn speed(&self, index: usize, measure: Measure) -> f64 {
        let mut speed = 0.0;
        self.terms(index, measure, |mover, term| speed += mover.speed_along(term));
        speed
    }

    #[inline]
    pub(super) fn find_ends(&self, index: usize, ends: &mut Ends) {
        ends.count = 0;
        for node in
            self.parts(index).flat_map(|part| part.0.movers).filter_map(|mover| self.movers[mover].node)
        {
            let place = ends.place(node);
            (ends.nodes[place], ends.count) = (node, ends.count.max(place + 1));
        }
    }

    /// A measure's term for each of the joint's nodes, and the speed that these take of the movers.
    #[inline]
    pub(super) fn node_terms<'e>(
        &self,
        index: usize,
        measure: Measure,
        ends: &'e mut Ends,
    ) -> (&'e [[DVec3; 2]], f64) {
        let mut speed = 0.0;
        ends.terms[..ends.count].fill([DVec3::ZERO; 2]);
        self.terms(index, measure, |mover, term| {
            if let Some(node) = mover.node {
                let sum = &mut ends.terms[ends.place(node)];
                *sum = [sum[0] + term[0], sum[1] + term[1]];
                speed += mover.speed_along(term);
            }
        });
        (&ends.terms[..ends.count], speed)
    }
}

impl Mover {
    #[inline]
    fn speed_along(&self, [linear, angular]: [DVec3; 2]) -> f64 {
        linear.dot(self.velocity) + angular.dot(self.spin)
    }
}
