//! Boxes along the world's axes.

use conestep_multibody::{DVec3, Pose, Shape};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    min: DVec3,
    max: DVec3,
}

impl Bounds {
    pub(crate) const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub(crate) fn new(min: DVec3, max: DVec3) -> Self {
        Self { min, max }
    }

    pub(crate) fn around(center: DVec3, half_size: DVec3) -> Self {
        Self::new(center - half_size, center + half_size)
    }

    /// Around the shape's own box, so loose for a shape that is turned. Empty for a plane.
    pub(crate) fn of_shape(shape: &Shape, world_from_shape: Pose) -> Self {
        let own = shape.bounds().map_or(Self::EMPTY, |[min, max]| Self::new(min, max));
        let corners = own.corners().map(|corner| world_from_shape.transform_point(corner));
        corners.map(|corner| Self::new(corner, corner)).fold(Self::EMPTY, Self::union)
    }

    pub(crate) fn contains(self, point: DVec3) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// The least and the greatest corner, unless it is empty.
    pub(crate) fn extent(self) -> Option<[DVec3; 2]> {
        self.min.cmple(self.max).all().then_some([self.min, self.max])
    }

    /// All eight, or none if it is empty.
    pub(crate) fn corners(self) -> impl Iterator<Item = DVec3> {
        self.extent().into_iter().flat_map(|ends| {
            (0..8).map(move |bits| DVec3::new(ends[bits & 1].x, ends[(bits >> 1) & 1].y, ends[bits >> 2].z))
        })
    }
}
