//! The Rust side of the structures in `shaders/common`, which says what their fields mean.

use crate::device::shared_struct;

/// Stands for no index.
pub(crate) const NONE: u32 = u32::MAX;

shared_struct! {
    LAYOUTS;
    "common/place" struct Place { high: [i32; 3], radius: f32, low: [u32; 3], group: u32 }
    "common/place" struct Space {
        period_high: [i32; 3], _a: u32, period_low: [u32; 3], _b: u32, period: [f32; 3], _c: u32,
    }
    "common/body" struct Motion { velocity: [f32; 3], inverse_mass: f32, rim: [f32; 3], inverse_rim_mass: f32 }
    "common/body" struct Margin { first: f32, now: f32, outran: u32, reach: f32 }
    "common/groups" struct Group {
        axes: [f32; 4], gyration: [f32; 3], size: f32, conveyor: [f32; 3], material: u32, centroid: [f32; 3], flags: u32,
        template_index: u32, first_exclusion: u32, exclusion_count: u32, tracked: u32, origin: [f32; 3], thinness: f32,
        grain: [f32; 3], anisotropy: f32,
    }
}
