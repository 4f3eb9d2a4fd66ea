//! Lights what is seen: a lamp that casts shadows, a sky that crevices are shut off from, and a gleam.

use std::sync::LazyLock;

use conestep_math::glam::{Affine3A, Vec2, Vec3};
use rayon::prelude::*;

use super::sheet::Sheet;
use super::{SAMPLES, light_for};
use crate::Picture;
use crate::camera::Camera;

const PAPER: Vec3 = Vec3::ONE;
const GLASS: Vec3 = Vec3::new(0.36, 0.46, 0.58);
/// Each sample looks at so many others for the lamp, and for the sky. The samples of a pixel look at different ones.
const LAMP_TAPS: usize = 3;
const SKY_TAPS: usize = 6;
/// The radius of a shadow's blur, in the lamp's samples.
const BLUR: f32 = 2.2;

/// From a screen's 256 levels to shares of light, and from 4,096 shares back.
static TO_LIGHT: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|it| (it as f32 / 255.0).powf(2.2)));
static TO_LEVEL: LazyLock<[u8; 4096]> =
    LazyLock::new(|| std::array::from_fn(|it| (255.0 * (it as f32 / 4095.0).powf(1.0 / 2.2)).round() as u8));

/// So many points for each sample of a pixel, which together cover the unit disc evenly.
fn spiral<const N: usize>() -> [[Vec2; N]; SAMPLES * SAMPLES] {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let point = |number: f32| {
        Vec2::from_angle(GOLDEN_ANGLE * number) * ((number + 0.5) / (N * SAMPLES * SAMPLES) as f32).sqrt()
    };
    std::array::from_fn(|sample| std::array::from_fn(|tap| point((tap * SAMPLES * SAMPLES + sample) as f32)))
}

impl Sheet {
    #[inline(always)]
    fn depth_at(&self, point: Vec2) -> f32 {
        let [x, y] = point.to_array().map(|it| it as i32 as usize);
        if x < self.size[0] && y < self.size[1] {
            self.depths[y * self.size[0] + x]
        } else {
            f32::NEG_INFINITY
        }
    }
}

pub(super) struct Shadows {
    sheet: Sheet,
    /// From the camera's samples to the lamp's, and the number of the first in one of the second.
    to_lamp: Affine3A,
    coarseness: f32,
}

impl Shadows {
    pub(super) fn new(sheet: Sheet, lamp: &Camera, camera: &Camera) -> Self {
        let turn = lamp.turn * camera.turn.transpose() * (lamp.scale / camera.scale);
        let shift = lamp.to_pixels(camera.to_world(conestep_math::DVec3::ZERO));
        let to_lamp = Affine3A::from_mat3_translation(turn.as_mat3(), shift.as_vec3());
        Self { sheet, to_lamp, coarseness: (camera.scale / lamp.scale) as f32 }
    }

    /// The share of the lamp that a point sees. It is lifted off its surface by the blur, so as not to shade itself.
    fn lit(&self, point: Vec3, normal: Vec3, taps: &[Vec2; LAMP_TAPS]) -> f32 {
        let seen = self.to_lamp.transform_point3(point + normal * ((BLUR + 0.8) * self.coarseness));
        let open =
            taps.iter().filter(|&&tap| self.sheet.depth_at(seen.truncate() + BLUR * tap) <= seen.z + 0.5);
        open.count() as f32 / LAMP_TAPS as f32
    }
}

/// The share of the sky that a point sees, judged by what rises over it within `reach` samples.
fn openness(sheet: &Sheet, (point, normal): (Vec3, Vec3), reach: f32, taps: &[Vec2; SKY_TAPS]) -> f32 {
    let cover = taps.iter().map(|&tap| {
        // Squaring the length of a tap brings more of them near, where crevices are.
        let aside = (tap * tap.length() * reach).as_ivec2().as_vec2();
        let way = aside.extend((sheet.depth_at(point.truncate() + aside) - point.z).max(-4.0 * reach));
        let length = way.length().max(1.0);
        (way.dot(normal) / length - 0.12).max(0.0) * (1.0 - length / (3.0 * reach)).max(0.0)
    });
    (1.0 - 2.0 * cover.sum::<f32>() / SKY_TAPS as f32).max(0.12)
}

/// `typical_radius` is that of a middling body, in samples.
pub(super) fn develop(sheet: &Sheet, shadows: &Shadows, camera: &Camera, typical_radius: f32) -> Picture {
    let [width, height] = sheet.size.map(|samples| samples / SAMPLES);
    let (lamp, up) = ((camera.turn * light_for(camera)).as_vec3(), camera.turn.z_axis.as_vec3());
    let (halfway, reach) =
        ((lamp + Vec3::Z).normalize(), (2.5 * typical_radius).min(0.05 * height as f32).max(6.0));
    let (lamp_taps, sky_taps, to_light, to_level) = (spiral(), spiral(), &*TO_LIGHT, &*TO_LEVEL);
    let light_at = |x: usize, y: usize, sample: usize| {
        let (depth, spot) = (sheet.depths[y * sheet.size[0] + x], sheet.spots[y * sheet.size[0] + x]);
        let mut light = PAPER;
        if depth.is_finite() {
            let (point, normal) = (Vec3::new(x as f32 + 0.5, y as f32 + 0.5, depth), spot.normal());
            let facing = normal.dot(lamp).max(0.0);
            let lit = if facing > 0.0 { shadows.lit(point, normal, &lamp_taps[sample]) } else { 0.0 };
            let sky = (0.38 + 0.12 * normal.dot(up) + 0.2 * normal.z)
                * openness(sheet, (point, normal), reach, &sky_taps[sample]);
            let colour = Vec3::from_array(spot.colour.map(|level| to_light[usize::from(level)]));
            light = colour * (sky + 0.62 * facing * lit) + 0.14 * lit * normal.dot(halfway).max(0.0).powi(48);
        }
        light.min(PAPER).lerp(GLASS, f32::from(spot.veil) / 255.0)
    };
    let mut pixels = vec![[0; 3]; width * height];
    pixels.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.iter_mut().enumerate() {
            let samples = (0..SAMPLES * SAMPLES)
                .map(|it| light_at(SAMPLES * x + it % SAMPLES, SAMPLES * y + it / SAMPLES, it));
            let light = samples.sum::<Vec3>() * (4095.0 / (SAMPLES * SAMPLES) as f32) + 0.5;
            *pixel = light.to_array().map(|share| to_level[(share as usize).min(4095)]);
        }
    });
    Picture::new([width, height], pixels)
}
