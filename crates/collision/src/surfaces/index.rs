//! A tree over the surfaces of a scene, so that a body pays only for those that are near it.

use conestep_math::DVec3;

use super::{Extent, Surface};
use crate::shape::BoxTree;

/// Up to this many images are all tried, which is faster.
const FEW: usize = 6;

/// A surface's index, and what to add to a point to look at one of its periodic images.
type Image = (usize, DVec3);

#[derive(Debug)]
pub(super) struct SurfaceIndex {
    /// Over the space that each bounded image sweeps in the step.
    tree: BoxTree,
    bounded: Vec<Image>,
    endless: Vec<Image>,
}

impl SurfaceIndex {
    /// `None` if the surfaces are few.
    pub(super) fn new(surfaces: &[Surface], extents: &[Extent]) -> Option<Self> {
        let swept = |&(index, shift): &Image| {
            let (surface, [low, high]) = (&surfaces[index], extents[index].bounds);
            let farthest = (low - surface.pose.position()).abs().max((high - surface.pose.position()).abs());
            let sweep = surface.travel.length() + surface.sweeping_turn.length() * farthest.length();
            [low - shift - sweep, high - shift + sweep]
        };
        let images = extents
            .iter()
            .enumerate()
            .flat_map(|(index, it)| it.images.iter().map(move |&shift| (index, shift)));
        if images.clone().count() <= FEW {
            return None;
        }
        let (bounded, endless): (Vec<_>, Vec<_>) =
            images.partition(|image| swept(image).iter().all(|it| it.is_finite()));
        Some(Self { tree: BoxTree::new(&bounded.iter().map(swept).collect::<Vec<_>>()), bounded, endless })
    }

    /// As [`super::Surfaces::visit_images`].
    #[inline]
    pub(super) fn visit_near(&self, point: DVec3, reach: f64, mut visit: impl FnMut(usize, DVec3)) -> f64 {
        let mut visit = |(index, shift): Image| visit(index, point + shift);
        self.endless.iter().copied().for_each(&mut visit);
        self.tree.visit_near(point, reach, |item| visit(self.bounded[item as usize]))
    }
}
