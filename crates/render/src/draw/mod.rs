//! The rasteriser. It finds the nearest surface at each sample, first as the light sees the figure and then as the
//! camera does, and then lights those. A picture is cut into bands of rows, which are drawn side by side.

mod light;
mod shapes;
mod sheet;

use conestep_math::DVec3;
use conestep_math::glam::{DVec2, Vec3};

use self::light::Shadows;
use self::shapes::{Area, triangle};
pub(crate) use self::sheet::WALL;
use self::sheet::{Purpose, Sheet};
use crate::Picture;
use crate::camera::Camera;
use crate::figure::Figure;
use crate::mesh::Mesh;

/// A pixel has so many samples each way.
const SAMPLES: usize = 2;
/// Where the light stands, rad: so far round from the camera, and so high.
const LIGHT: [f64; 2] = [-0.7, 0.9];

/// The unit vector towards the light, which moves with the camera.
pub(crate) fn light_for(camera: &Camera) -> DVec3 {
    light_turn(camera).row(2)
}

fn light_turn(camera: &Camera) -> conestep_math::glam::DMat3 {
    let azimuth = -camera.turn.row(0).truncate().perp();
    Camera::turn_for([azimuth.to_angle() + LIGHT[0], LIGHT[1].copysign(camera.towards().z + 0.1)])
}

/// `typical_radius` is that of a middling body, m, which says how deep a crevice is dark.
pub(crate) fn picture(figure: &Figure<'_>, typical_radius: f64) -> Picture {
    let camera = figure.camera.finer(SAMPLES as f64);
    let sheet = Sheet::of(figure, &camera, Purpose::Picture);
    let lamp = lamp_for(&sheet, &camera);
    let shadows = Shadows::new(Sheet::of(figure, &lamp, Purpose::Shadows), &lamp, &camera);
    light::develop(&sheet, &shadows, &camera, (typical_radius * camera.scale) as f32)
}

/// The light's view of all that the camera sees.
fn lamp_for(sheet: &Sheet, camera: &Camera) -> Camera {
    /// Every so many samples are looked at.
    const STRIDE: usize = 8;
    let (turn, [width, height]) = (light_turn(camera), camera.size);
    let (mut low, mut high) = (DVec2::ZERO, DVec2::ZERO);
    for (x, y) in (0..height).step_by(STRIDE).flat_map(|y| (0..width).step_by(STRIDE).map(move |x| (x, y))) {
        let depth = sheet.depths[y * width + x];
        if depth.is_finite() {
            let seen = (turn
                * (camera.to_world(DVec3::new(x as f64, y as f64, depth.into())) - camera.focus))
                .truncate();
            (low, high) = (low.min(seen), high.max(seen));
        }
    }
    // A floor that is seen at a slant reaches far, and must not make the near shadows coarse.
    let (most, rim) = (width.max(height) as f64 / camera.scale, 4.0 * STRIDE as f64 / camera.scale);
    let (low, high) = (low.max(DVec2::splat(-most)) - rim, high.min(DVec2::splat(most)) + rim);
    let scale = (((width * height) as f64) / (high - low).element_product()).sqrt().min(camera.scale);
    let size =
        ((high - low) * scale).to_array().map(|pixels| (pixels as usize).clamp(1, 4 * width.max(height)));
    Camera { focus: camera.focus, middle: -low * scale, turn, scale, size }
}

/// A mesh's points in a camera's pixels.
fn projected(mesh: &Mesh, camera: &Camera) -> Vec<Vec3> {
    mesh.points.iter().map(|point| camera.to_pixels(mesh.origin + point.as_dvec3()).as_vec3()).collect()
}

/// At each pixel, the z of a mesh's farthest layer and of its nearest. They are infinite where it has none.
pub(crate) fn depth_ranges(mesh: &Mesh, camera: &Camera) -> Vec<[f32; 2]> {
    let (points, area) = (projected(mesh, camera), Area { width: camera.size[0], rows: 0..camera.size[1] });
    let mut ranges = vec![[f32::INFINITY, f32::NEG_INFINITY]; camera.size[0] * camera.size[1]];
    for corners in &mesh.triangles {
        triangle(&area, corners.map(|corner| points[corner as usize]), |index, depth, _| {
            ranges[index] = [ranges[index][0].min(depth), ranges[index][1].max(depth)];
        });
    }
    ranges
}
