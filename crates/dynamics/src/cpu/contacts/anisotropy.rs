//! Friction that differs along a direction of a body's surface.

use conestep_math::WeakAxis;

use super::builder::{ContactBuilder, ContactPoint, Side};
use crate::cpu::context::StepContext;
use crate::model::Anisotropy;

impl ContactBuilder<'_> {
    /// A contact's weak axis if either side is anisotropic, and the factor on its friction. The side that is more so counts.
    #[cold]
    pub(crate) fn weak_axis(&self, site: &ContactPoint) -> Option<(WeakAxis, f64)> {
        let (StepContext { model, walls, .. }, normal) = (self.context, site.separation.normal());
        let of = |side: Side| {
            let Anisotropy { direction, ratio } =
                model.groups[side.group(self.context, self.groups) as usize].anisotropy?;
            let rotation = match side {
                Side::Body(slot) => self.rotations[slot],
                Side::Wall { surface, .. } => walls.owners[surface].rotation,
            };
            // A face that is square to the direction is the same every way.
            let flat = (rotation * direction).reject_from_normalized(normal);
            let (along, ratio) = (flat.try_normalize()?, 1.0 + (ratio - 1.0) * flat.length_squared());
            let (weak, share) =
                if ratio < 1.0 { (along, ratio) } else { (normal.cross(along), ratio.recip()) };
            (share < 1.0).then_some((WeakAxis::new(weak, share), ratio.max(1.0)))
        };
        [site.first, Side::Body(site.second)]
            .into_iter()
            .filter_map(of)
            .min_by(|a, b| a.0.share().total_cmp(&b.0.share()))
    }
}
