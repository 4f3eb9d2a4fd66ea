//! The nearest surface of a figure at each sample.

use std::ops::Range;

use conestep_math::glam::{Mat3, Vec3};
use rayon::prelude::*;

use super::projected;
use super::shapes::{self, Area};
use crate::camera::Camera;
use crate::figure::{Figure, Solid};
use crate::mesh::Mesh;
use crate::paint::Colour;
use crate::walls::{Finish, is_near_side};

const BAND_ROWS: usize = 32;
pub(crate) const WALL: Colour = [214, 216, 220];
const OUTLINE: Colour = [120, 130, 145];
/// A solid that is smaller, in samples, is drawn as a ball of this share of the radius that holds it.
const TINY: f32 = 1.5;
const TINY_SHARE: f32 = 0.8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Picture,
    /// Only depths are found, and containers are left out so that the light gets in.
    Shadows,
}

/// What is seen at one sample.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spot {
    /// The x and y of the normal that faces the viewer, in 32,767ths.
    slope: [i16; 2],
    pub(super) colour: Colour,
    /// The share of its light that glass in front of it takes, in 255ths.
    pub(super) veil: u8,
}

impl Spot {
    fn new(normal: Vec3, colour: Colour) -> Self {
        Self { slope: (normal.truncate() * 32767.0).to_array().map(|it| it as i16), colour, veil: 0 }
    }

    pub(super) fn normal(&self) -> Vec3 {
        let [x, y] = self.slope.map(|it| f32::from(it) / 32767.0);
        Vec3::new(x, y, (1.0 - x * x - y * y).max(0.0).sqrt())
    }
}

pub(super) struct Sheet {
    pub(super) size: [usize; 2],
    /// Row by row. Greater is nearer, and where there is nothing it is minus infinity.
    pub(super) depths: Vec<f32>,
    /// Empty for shadows.
    pub(super) spots: Vec<Spot>,
}

/// A figure in a camera's samples, with each thing listed in the bands that it reaches into.
struct Stage<'a> {
    figure: &'a Figure<'a>,
    turn: Mat3,
    scale: f32,
    middle: Vec3,
    /// Each with its points in samples.
    walls: Vec<(&'a Mesh, Finish, Vec<Vec3>)>,
    bands: Vec<Listed>,
}

#[derive(Clone, Default)]
struct Listed {
    /// Copies, since a band would otherwise fetch them from all over the memory.
    balls: Vec<(Vec3, f32, Colour)>,
    /// Each with the depth of its front.
    solids: Vec<(f32, u32)>,
    rods: Vec<([Vec3; 2], f32, Colour)>,
    /// The wall, and the triangle's number in it.
    triangles: Vec<(u32, u32)>,
}

impl Sheet {
    pub(super) fn of(figure: &Figure<'_>, camera: &Camera, purpose: Purpose) -> Self {
        let ([width, height], stage) = (camera.size, Stage::new(figure, camera, purpose));
        let mut depths = vec![f32::NEG_INFINITY; width * height];
        let mut spots = vec![Spot::default(); if purpose == Purpose::Picture { width * height } else { 0 }];
        let mut rest = spots.chunks_mut(BAND_ROWS * width);
        let bands = depths.chunks_mut(BAND_ROWS * width).enumerate().map(|(number, depths)| {
            let rows = number * BAND_ROWS..number * BAND_ROWS + depths.len() / width;
            Band { area: Area { width, rows }, depths, spots: rest.next().unwrap_or_default() }
        });
        bands
            .collect::<Vec<_>>()
            .into_par_iter()
            .zip(&stage.bands)
            .for_each(|(band, listed)| stage.draw(band, listed));
        Self { size: camera.size, depths, spots }
    }
}

impl<'a> Stage<'a> {
    fn new(figure: &'a Figure<'a>, camera: &Camera, purpose: Purpose) -> Self {
        let walls = figure.walls.iter().filter(|wall| purpose == Purpose::Picture || wall.1 == Finish::Solid);
        let mut stage = Self {
            figure,
            turn: camera.turn.as_mat3(),
            scale: camera.scale as f32,
            middle: camera.middle.as_vec2().extend(0.0),
            walls: walls.map(|(mesh, finish)| (&**mesh, *finish, projected(mesh, camera))).collect(),
            bands: Vec::new(),
        };
        let mut bands = vec![Listed::default(); camera.size[1].div_ceil(BAND_ROWS)];
        let (count, width) = (bands.len(), camera.size[0] as f32);
        let reached = |low: Vec3, high: Vec3| -> Range<usize> {
            let band = |y: f32| (y as usize / BAND_ROWS).min(count);
            let is_seen =
                high.x >= -1.0 && low.x <= width + 1.0 && high.y >= -1.0 && (low + high).is_finite();
            if is_seen { band(low.y - 1.0)..(band(high.y + 1.0) + 1).min(count) } else { 0..0 }
        };
        for ball in &figure.balls {
            let (center, radius) = (stage.place(ball.center), ball.radius * stage.scale);
            bands[reached(center - radius, center + radius)]
                .iter_mut()
                .for_each(|it| it.balls.push((center, radius, ball.colour)));
        }
        for (number, Solid { ball, .. }) in (0..).zip(&figure.solids) {
            let (center, radius) = (stage.place(ball.center), ball.radius * stage.scale);
            for band in &mut bands[reached(center - radius, center + radius)] {
                match radius < TINY {
                    true => band.balls.push((center, TINY_SHARE * radius, ball.colour)),
                    false => band.solids.push((center.z + radius, number)),
                }
            }
        }
        let chains = figure
            .rods
            .iter()
            .map(|it| (it.ends.map(|end| stage.place(end)), it.radius * stage.scale, it.colour));
        let outlined = stage.walls.iter().filter(|wall| wall.1 != Finish::Solid);
        // An outline lies a little before its faces, which would otherwise hide half of it.
        let outlines = outlined.flat_map(|(mesh, _, points)| {
            mesh.edges.iter().map(|ends| (ends.map(|end| points[end as usize] + Vec3::Z), 0.0, OUTLINE))
        });
        for rod @ ([from, to], radius, _) in chains.chain(outlines) {
            bands[reached(from.min(to) - radius, from.max(to) + radius)]
                .iter_mut()
                .for_each(|it| it.rods.push(rod));
        }
        for (wall, (mesh, _, points)) in (0..).zip(&stage.walls) {
            for (number, corners) in (0..).zip(&mesh.triangles) {
                let [a, b, c] = corners.map(|corner| points[corner as usize]);
                bands[reached(a.min(b).min(c), a.max(b).max(c))]
                    .iter_mut()
                    .for_each(|it| it.triangles.push((wall, number)));
            }
        }
        // Near solids come first, so that those which they hide can be passed over whole.
        bands.par_iter_mut().for_each(|band| band.solids.sort_by(|a, b| b.0.total_cmp(&a.0)));
        stage.bands = bands;
        stage
    }

    fn place(&self, point: Vec3) -> Vec3 {
        self.turn * point * self.scale + self.middle
    }

    fn draw(&self, mut band: Band<'_>, listed: &Listed) {
        let of_finish = |wanted: Finish| {
            listed.triangles.iter().filter_map(move |&(wall, number)| {
                let (mesh, finish, points) = &self.walls[wall as usize];
                let corners = mesh.triangles[number as usize].map(|corner| points[corner as usize]);
                let is_glass =
                    *finish == Finish::Cut && is_near_side(mesh, number as usize, self.turn.row(2));
                let finish = if is_glass { Finish::Glass } else { *finish };
                (finish == wanted).then(|| Facet::new(corners, mesh.normals[number as usize], self.turn))
            })
        };
        // With nothing else drawn yet, the farthest layer is the one that wins by the opposite test.
        of_finish(Finish::Cut)
            .for_each(|it| band.facet(&it, WALL, |new, old| new < old || old == f32::NEG_INFINITY));
        of_finish(Finish::Solid).for_each(|facet| band.facet(&facet, WALL, |new, old| new > old));
        let Band { area, depths, spots } = &mut band;
        for &(center, radius, colour) in &listed.balls {
            shapes::ball(area, (center, radius), depths, |index, normal| {
                mark(spots, index, || normal, colour)
            });
        }
        for &(ends, radius, colour) in &listed.rods {
            shapes::rod(area, (ends, radius), depths, |index, normal| mark(spots, index, || normal, colour));
        }
        let mut points = Vec::new();
        for &(front, number) in &listed.solids {
            self.solid(&mut band, &self.figure.solids[number as usize], front, &mut points);
        }
        of_finish(Finish::Cut).chain(of_finish(Finish::Glass)).for_each(|facet| band.glass(&facet));
    }

    fn solid(&self, band: &mut Band<'_>, solid: &Solid, front: f32, points: &mut Vec<Vec3>) {
        let (center, radius, mut may_show) =
            (self.place(solid.ball.center), solid.ball.radius * self.scale, false);
        band.area.each([center.truncate() - radius, center.truncate() + radius], |index, _| {
            may_show |= band.depths[index] < front
        });
        if !may_show {
            return;
        }
        let (mesh, turn) =
            (&self.figure.shapes[solid.shape as usize], self.turn * Mat3::from_quat(solid.rotation));
        let stretch = turn * (solid.scale * self.scale);
        points.clear();
        points.extend(mesh.points.iter().map(|&point| center + stretch * point));
        let rows = band.area.rows.start as f32..band.area.rows.end as f32;
        for (corners, &normals) in mesh.triangles.iter().zip(&mesh.normals) {
            let corners @ [a, b, c] = corners.map(|corner| points[corner as usize]);
            if a.y.max(b.y).max(c.y) >= rows.start && a.y.min(b.y).min(c.y) <= rows.end {
                band.facet(&Facet::new(corners, normals, turn), solid.ball.colour, |new, old| new > old);
            }
        }
    }
}

/// A triangle in samples, with its normals in its mesh's frame and the turn from that.
struct Facet {
    corners: [Vec3; 3],
    normals: Mat3,
    turn: Mat3,
}

impl Facet {
    fn new(corners: [Vec3; 3], [a, b, c]: [Vec3; 3], turn: Mat3) -> Self {
        Self { corners, normals: Mat3::from_cols(a, b, c), turn }
    }

    /// Of the side that faces the viewer. The normals go by the corners' winding, which the camera mirrors.
    fn normal(&self, weights: Vec3) -> Vec3 {
        let [a, b, c] = self.corners;
        (self.turn * (self.normals * weights)).normalize_or(Vec3::Z) * -(b - a).cross(c - a).z.signum()
    }
}

struct Band<'a> {
    area: Area,
    depths: &'a mut [f32],
    spots: &'a mut [Spot],
}

#[inline(always)]
fn mark(spots: &mut [Spot], index: usize, normal: impl FnOnce() -> Vec3, colour: Colour) {
    if let Some(spot) = spots.get_mut(index) {
        *spot = Spot::new(normal(), colour);
    }
}

impl Band<'_> {
    /// `wins` compares its depth with the one that is there.
    #[inline(always)]
    fn facet(&mut self, facet: &Facet, colour: Colour, wins: impl Fn(f32, f32) -> bool) {
        shapes::triangle(&self.area, facet.corners, |index, depth, weights| {
            if wins(depth, self.depths[index]) {
                self.depths[index] = depth;
                mark(self.spots, index, || facet.normal(weights), colour);
            }
        });
    }

    /// Glass shows most where it is seen edge on.
    fn glass(&mut self, facet: &Facet) {
        shapes::triangle(&self.area, facet.corners, |index, depth, weights| {
            if let Some(spot) = self.spots.get_mut(index).filter(|_| depth > self.depths[index]) {
                let share = 0.045 + 0.4 * (1.0 - facet.normal(weights).z.abs()).powi(4);
                spot.veil += (f32::from(255 - spot.veil) * share) as u8;
            }
        });
    }
}
