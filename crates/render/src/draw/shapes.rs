//! Which samples a triangle, a ball or a rod covers, and how near it is at each. All lengths are in samples, and a
//! sample is taken at its middle.

use std::ops::Range;

use conestep_math::glam::{Vec2, Vec3};

/// Whatever is thinner is drawn this thick, so that it cannot fall between the samples.
const LEAST_RADIUS: f32 = 0.72;

/// Some whole rows of a picture. Its samples are numbered from 0, row by row.
pub(super) struct Area {
    pub(super) width: usize,
    pub(super) rows: Range<usize>,
}

/// The samples whose middles lie from `low` up to `high`, within a range.
fn between(low: f32, high: f32, within: &Range<usize>) -> Range<usize> {
    let first = |at: f32| {
        // This is the ceiling, without the call that it is on older processors.
        let below = (at - 0.5) as usize;
        below.saturating_add(usize::from((below as f32) < at - 0.5)).clamp(within.start, within.end)
    };
    first(low)..first(high)
}

impl Area {
    /// Visits the samples in a box, each with its number and its middle.
    #[inline(always)]
    pub(super) fn each(&self, [low, high]: [Vec2; 2], mut visit: impl FnMut(usize, Vec2)) {
        let columns = between(low.x, high.x, &(0..self.width));
        for y in between(low.y, high.y, &self.rows) {
            for x in columns.clone() {
                visit((y - self.rows.start) * self.width + x, Vec2::new(x as f32, y as f32) + 0.5);
            }
        }
    }
}

/// Visits each sample with the depth and the three corners' weights there. Of two triangles that share an edge, just
/// one gets each sample on it.
#[inline(always)]
pub(super) fn triangle(area: &Area, corners: [Vec3; 3], mut visit: impl FnMut(usize, f32, Vec3)) {
    let [a, b, c] = corners;
    let (rows, twice_area) =
        (between(a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y), &area.rows), (b - a).cross(c - a).z);
    if rows.is_empty() || !twice_area.is_normal() {
        return;
    }
    // How the weights change along x and along y.
    let along_x = Vec3::new(b.y - c.y, c.y - a.y, a.y - b.y) / twice_area;
    let along_y = Vec3::new(c.x - b.x, a.x - c.x, b.x - a.x) / twice_area;
    let (depths, mut sorted) = (Vec3::new(a.z, b.z, c.z), corners);
    sorted.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
    let [top, middle, bottom] = sorted;
    for row in rows {
        let y = row as f32 + 0.5;
        let crossing = |from: Vec3, to: Vec3| from.x + (to.x - from.x) * ((y - from.y) / (to.y - from.y));
        let (long, short) = (
            crossing(top, bottom),
            if y < middle.y { crossing(top, middle) } else { crossing(middle, bottom) },
        );
        let start = Vec3::X + along_y * (y - a.y);
        for x in between(long.min(short), long.max(short), &(0..area.width)) {
            // The clamp keeps the rounding in a sliver from throwing a sample far off.
            let weights = (start + along_x * (x as f32 + 0.5 - a.x)).clamp(Vec3::ZERO, Vec3::ONE);
            visit(
                (row - area.rows.start) * area.width + x,
                weights.dot(depths) / weights.element_sum(),
                weights,
            );
        }
    }
}

/// Visits each sample at which the ball is nearer than `depths` say, with the normal there, and sets that depth.
#[inline(always)]
pub(super) fn ball(
    area: &Area,
    (center, radius): (Vec3, f32),
    depths: &mut [f32],
    mut visit: impl FnMut(usize, Vec3),
) {
    let radius = radius.max(LEAST_RADIUS);
    area.each([center.truncate() - radius, center.truncate() + radius], |index, sample| {
        // In a bed nearly all samples are hidden, which this one comparison shows.
        if depths[index] < center.z + radius {
            bulge(index, (sample - center.truncate(), center.z), radius, depths, &mut visit);
        }
    });
}

/// The same for a rod with round ends. Each sample is drawn as of the ball at the nearest point of its axis.
pub(super) fn rod(
    area: &Area,
    ([from, to], radius): ([Vec3; 2], f32),
    depths: &mut [f32],
    mut visit: impl FnMut(usize, Vec3),
) {
    let (radius, way) = (radius.max(LEAST_RADIUS), (to - from).truncate());
    let per_length = way / way.length_squared().max(f32::MIN_POSITIVE);
    area.each([from.min(to).truncate() - radius, from.max(to).truncate() + radius], |index, sample| {
        let center = from.lerp(to, (sample - from.truncate()).dot(per_length).clamp(0.0, 1.0));
        bulge(index, (sample - center.truncate(), center.z), radius, depths, &mut visit);
    });
}

#[inline(always)]
fn bulge(
    index: usize,
    (offset, depth): (Vec2, f32),
    radius: f32,
    depths: &mut [f32],
    visit: &mut impl FnMut(usize, Vec3),
) {
    let square = radius * radius - offset.length_squared();
    if square > 0.0 && depth + square.sqrt() > depths[index] {
        depths[index] = depth + square.sqrt();
        visit(index, offset.extend(square.sqrt()) / radius);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AREA: Area = Area { width: 100, rows: 0..100 };

    #[test]
    fn a_fan_of_triangles_covers_each_sample_once_at_the_depth_of_its_plane() {
        let at = |x: f32, y: f32| Vec3::new(x, y, 2.0 * x - y);
        let rim = [
            at(-5.0, -5.0),
            at(50.5, -5.0),
            at(106.0, -5.0),
            at(120.0, 50.5),
            at(106.0, 106.0),
            at(-9.0, 110.0),
        ];
        let mut counts = vec![0; 10_000];
        for (number, &corner) in rim.iter().enumerate() {
            triangle(&AREA, [at(50.5, 50.5), corner, rim[(number + 1) % 6]], |index, depth, _| {
                counts[index] += 1;
                assert!((depth - at((index % 100) as f32 + 0.5, (index / 100) as f32 + 0.5).z).abs() < 1e-3);
            });
        }
        assert!(counts.iter().all(|&count| count == 1));
    }

    #[test]
    fn a_ball_has_its_area_and_half_its_volume_before_its_middle() {
        let mut depths = vec![0.0; 10_000];
        let mut count = 0.0;
        ball(&AREA, (Vec3::new(50.2, 49.7, 0.0), 40.0), &mut depths, |_, normal| count += normal.length());
        let disc = std::f32::consts::PI * 40.0 * 40.0;
        assert!(
            (count / disc - 1.0).abs() < 0.003
                && (depths.iter().sum::<f32>() / (disc * 40.0 * 2.0 / 3.0) - 1.0).abs() < 0.001
        );
    }
}
