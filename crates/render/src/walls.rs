//! Tells containers from other walls: they are those that hide what moves.

use std::collections::BTreeMap;

use conestep_math::glam::Vec3;

use crate::Containers;
use crate::camera::Camera;
use crate::draw::depth_ranges;
use crate::mesh::Mesh;
use crate::plan::Sample;

/// A container hides at least this share of the bodies that would be seen.
const HIDDEN: f64 = 0.08;
/// If even its far side hides this share, it is a plate in front of them, and no part of it can be solid.
const HIDDEN_BY_FAR_SIDE: f64 = 0.03;
/// The height of the pictures in which that is tried, in pixels.
const TRIAL_HEIGHT: f64 = 200.0;
/// The width of a patch there.
const PATCH: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Finish {
    Solid,
    /// Its farthest layer is solid, unless that is its [near side](is_near_side), and the others are glass.
    Cut,
    Glass,
    Hidden,
}

/// Whether a triangle is steep, and shows the viewer the side that faces away from its mesh's upright axis. Seen over an
/// outlet, such a wall has no other behind it.
pub(crate) fn is_near_side(mesh: &Mesh, triangle: usize, towards_viewer: Vec3) -> bool {
    let [a, b, c] = mesh.triangles[triangle].map(|corner| mesh.points[corner as usize]);
    let normal = (b - a).normalize_or_zero().cross((c - a).normalize_or_zero()).normalize_or_zero();
    normal.z.abs() < 0.9 && normal.dot(towards_viewer) * normal.dot((a + b + c).with_z(0.0)) > 0.0
}

/// For each group that is a container, in these frames as their cameras see them.
pub(crate) fn finishes<'a>(
    views: impl Iterator<Item = (&'a Sample, Camera)>,
    containers: Containers,
) -> BTreeMap<u32, Finish> {
    // The bodies that were tried, those that it hid, and those that its far side hid.
    let mut counts: BTreeMap<u32, [f64; 3]> = BTreeMap::new();
    for (sample, camera) in views.filter(|_| containers != Containers::Solid) {
        let camera = camera.finer(TRIAL_HEIGHT / camera.size[1] as f64);
        let [width, height] = camera.size.map(|pixels| pixels as f64);
        let seen = sample.bodies.iter().filter_map(|body| {
            let pixel = camera.to_pixels(body.position);
            let is_inside = (0.0..width).contains(&pixel.x) && (0.0..height).contains(&pixel.y);
            // The slack keeps a floor that is seen at a slant from hiding what lies on it.
            let front =
                pixel.z + f64::from(body.radius) * camera.scale + 0.5 / camera.towards().z.abs().max(0.1);
            is_inside.then(|| (pixel.y as usize * camera.size[0] + pixel.x as usize, front as f32))
        });
        // Only the nearest body of each patch counts: a blade in a bed hides nothing that could be seen.
        let patch = |pixel: usize| (pixel / camera.size[0] / PATCH, pixel % camera.size[0] / PATCH);
        let mut seen: Vec<(usize, f32)> = seen.collect();
        seen.sort_by(|a, b| patch(a.0).cmp(&patch(b.0)).then(b.1.total_cmp(&a.1)));
        seen.dedup_by_key(|it| patch(it.0));
        for wall in &sample.walls {
            let (ranges, count) =
                (depth_ranges(&wall.mesh_for(&camera), &camera), counts.entry(wall.group).or_default());
            for &(pixel, front) in &seen {
                let [far, near] = ranges[pixel].map(|depth| f64::from(depth.is_finite() && depth > front));
                *count = [count[0] + 1.0, count[1] + near, count[2] + far];
            }
        }
    }
    let finish = |(group, [tried, hidden, by_far_side]): (u32, [f64; 3])| {
        let finish = match containers {
            Containers::Hidden => Finish::Hidden,
            Containers::Cut if by_far_side < HIDDEN_BY_FAR_SIDE * tried => Finish::Cut,
            _ => Finish::Glass,
        };
        (hidden > HIDDEN * tried).then_some((group, finish))
    };
    counts.into_iter().filter_map(finish).collect()
}
