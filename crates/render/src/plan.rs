//! All that stays the same through a film, settled from a few of its frames: the camera, the colours and the containers.

use std::collections::BTreeMap;

use conestep_math::DVec3;
use conestep_math::glam::{DMat3, DVec2};

use crate::camera::Camera;
use crate::figure::Figure;
use crate::frame::{Body, Cast, Frame, Wall};
use crate::paint::{FirstHeights, Paint, quantile};
use crate::walls::{self, Finish};
use crate::{Picture, RenderError, Style, draw, legend};

/// So many grains stand for all of a frame's.
const SAMPLED_GRAINS: usize = 4000;
/// This share of them may be out of the picture on each side, so that strays do not set its scale.
const STRAYS: f64 = 0.0005;
/// A wall is framed whole if it is at most so many times as wide as all that moves.
const FRAMED_WALL: f64 = 2.5;
/// The share of the picture that the scene fills, and that a followed body does.
const FILL: f64 = 0.88;
const FOLLOWED_FILL: f64 = 0.6;
/// The azimuth and the elevation, degrees: for most scenes, and for slices that are thin along y and along x.
const VIEWS: [[f64; 2]; 3] = [[-62.0, 22.0], [-80.0, 10.0], [-10.0, 10.0]];
/// A slice is at most this share as thick as it is wide and high.
const THIN: f64 = 0.4;

/// A frame with just some of its grains.
pub(crate) struct Sample {
    pub(crate) bodies: Vec<Body>,
    pub(crate) walls: Vec<Wall>,
    /// Of the contacts, N.
    pub(crate) mean_force: Option<f64>,
    /// The middle of what the camera follows, if that is there.
    followed: Option<DVec3>,
}

impl Sample {
    pub(crate) fn of(cast: &Cast, frame: &Frame, style: &Style) -> Self {
        let followed = style.followed.as_ref().and_then(|name| middle_of(frame, &members(cast, name)));
        let Frame { bodies, walls, links, .. } = frame;
        let stride = bodies.len().div_ceil(SAMPLED_GRAINS);
        // The first of each group stays, so that the legend lacks none.
        let stays = |&index: &usize| index % stride == 0 || bodies[index].group != bodies[index - 1].group;
        let sum: f64 = links.iter().map(|link| f64::from(link.force)).sum();
        let mean_force = (sum > 0.0).then(|| sum / links.len() as f64);
        Self {
            bodies: (0..bodies.len()).filter(stays).map(|index| bodies[index]).collect(),
            walls: walls.clone(),
            mean_force,
            followed,
        }
    }
}

/// For each group, whether it has this name or is a part of the assembly that does.
fn members(cast: &Cast, name: &str) -> Vec<bool> {
    let is_member =
        |own: &String| own.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    cast.names.iter().map(is_member).collect()
}

fn is_among(members: &[bool], group: u32) -> bool {
    members.get(group as usize) == Some(&true)
}

fn middle_of(frame: &Frame, members: &[bool]) -> Option<DVec3> {
    let free = frame.bodies.iter().filter(|body| is_among(members, body.group)).map(|body| body.position);
    let driven = frame.walls.iter().filter(|wall| is_among(members, wall.group)).map(|wall| wall.mesh.origin);
    let (sum, count) =
        free.chain(driven).fold((DVec3::ZERO, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

pub(crate) struct Plan {
    camera: Camera,
    /// The groups that the camera follows, and the way from their middle to its focus.
    followed: Option<(Vec<bool>, DVec3)>,
    pub(crate) paint: Paint,
    /// By group. A wall that is not here is solid.
    pub(crate) finishes: BTreeMap<u32, Finish>,
    pub(crate) is_section: bool,
    /// That of a middling body, m.
    pub(crate) typical_radius: f64,
}

impl Plan {
    pub(crate) fn new(
        cast: &Cast,
        samples: &[Sample],
        heights: Option<FirstHeights>,
        style: &Style,
    ) -> Result<Self, RenderError> {
        let members = style.followed.as_ref().map(|name| members(cast, name));
        let first_seen = samples.iter().find_map(|sample| sample.followed);
        if let Some(name) = style.followed.as_ref().filter(|_| first_seen.is_none()) {
            let mut known: Vec<&str> = cast.names.iter().filter_map(|name| name.split('.').next()).collect();
            known.dedup();
            let known = known[..known.len().min(20)].join(", ");
            return Err(RenderError::Request(format!(
                "there is no `{name}` to follow in the frames; the run has: {known}"
            )));
        }
        let paint = Paint::new(cast, samples, heights, style);
        let subject = Subject { cast, samples, members: members.as_deref() };
        let turn = Camera::turn_for(style.direction.unwrap_or_else(|| subject.best_view()));
        let [low, high] = subject.extent(turn, FRAMED_WALL);
        let [width, height] = style.size.map(f64::from);
        let room = DVec2::new(width - legend::width(&paint, style.size), height);
        let fill = style.zoom * if members.is_some() { FOLLOWED_FILL } else { FILL };
        let scale =
            Some(fill * (room / (high - low).truncate()).min_element()).filter(|scale| scale.is_normal());
        let middle = turn.transpose() * (0.5 * (low + high));
        let camera = Camera {
            focus: middle + first_seen.unwrap_or_default(),
            middle: 0.5 * room,
            turn,
            // With nothing to show, any scale will do.
            scale: scale.unwrap_or(1.0),
            size: style.size.map(|pixels| pixels as usize),
        };
        let radii = samples.iter().flat_map(|sample| &sample.bodies).map(|body| body.radius.into());
        let cameras = samples
            .iter()
            .map(|it| Camera { focus: it.followed.map_or(camera.focus, |it| it + middle), ..camera });
        Ok(Self {
            finishes: walls::finishes(samples.iter().zip(cameras), style.containers),
            followed: members.map(|members| (members, middle)),
            is_section: style.is_section,
            typical_radius: quantile(&mut radii.collect::<Vec<f64>>(), 0.5).unwrap_or(0.0),
            camera,
            paint,
        })
    }

    pub(crate) fn camera_for(&self, frame: &Frame) -> Camera {
        let focus = self.followed.as_ref().and_then(|(members, way)| Some(middle_of(frame, members)? + *way));
        Camera { focus: focus.unwrap_or(self.camera.focus), ..self.camera }
    }

    pub(crate) fn draw(&self, cast: &Cast, frame: &Frame) -> Picture {
        self.draw_figure(&Figure::new(self, cast, frame))
    }

    pub(crate) fn draw_figure(&self, figure: &Figure<'_>) -> Picture {
        let mut picture = draw::picture(figure, self.typical_radius);
        legend::add(&mut picture, &self.paint, figure.time, figure.camera.scale);
        picture
    }
}

/// What the camera is to frame.
struct Subject<'a> {
    cast: &'a Cast,
    samples: &'a [Sample],
    /// If it follows something. Positions are then from the middle of that.
    members: Option<&'a [bool]>,
}

const NOWHERE: [DVec3; 2] = [DVec3::INFINITY, DVec3::NEG_INFINITY];

fn union(a: [DVec3; 2], b: [DVec3; 2]) -> [DVec3; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

impl Subject<'_> {
    fn best_view(&self) -> [f64; 2] {
        let [low, high] = self.extent(DMat3::IDENTITY, 0.0);
        let DVec3 { x, y, z } = high - low;
        VIEWS[if y < THIN * x.min(z) { 1 } else { 2 * usize::from(x < THIN * y.min(z)) }].map(f64::to_radians)
    }

    /// The least and the greatest corner of a box around it along these axes, m. That takes in the walls which are
    /// at most `widest` times as wide as all that moves.
    fn extent(&self, turn: DMat3, widest: f64) -> [DVec3; 2] {
        let is_wanted = |group: u32| self.members.is_none_or(|members| is_among(members, group));
        let (mut grains, mut moving, mut walls) = (Vec::new(), NOWHERE, Vec::new());
        for sample in self.samples {
            let place = |point: DVec3| turn * (point - sample.followed.unwrap_or_default());
            for body in sample.bodies.iter().filter(|body| is_wanted(body.group) && body.position.is_finite())
            {
                let shape = self.cast.shapes.get(body.shape as usize).filter(|_| body.shape > 0);
                match shape.filter(|_| !self.cast.is_grain(body.group)) {
                    Some(mesh) => {
                        let points =
                            mesh.points.iter().map(|&it| (body.rotation * it * body.scale).as_dvec3());
                        moving = points.map(|it| [place(body.position + it); 2]).fold(moving, union);
                    }
                    None => {
                        let ends =
                            [-1.0, 1.0].map(|sign| place(body.position) + sign * f64::from(body.radius));
                        if self.cast.is_grain(body.group) {
                            grains.push(ends)
                        } else {
                            moving = union(moving, ends)
                        }
                    }
                }
            }
            for Wall { mesh, .. } in
                sample.walls.iter().filter(|wall| is_wanted(wall.group) && !wall.is_plane)
            {
                walls.push(
                    mesh.points.iter().map(|it| [place(mesh.origin + it.as_dvec3()); 2]).fold(NOWHERE, union),
                );
            }
        }
        for axis in 0..3 {
            let along = |end: usize, share| {
                quantile(&mut grains.iter().map(|it| it[end][axis]).collect::<Vec<_>>(), share)
            };
            moving[0][axis] = moving[0][axis].min(along(0, STRAYS).unwrap_or(f64::INFINITY));
            moving[1][axis] = moving[1][axis].max(along(1, 1.0 - STRAYS).unwrap_or(f64::NEG_INFINITY));
        }
        // With nothing that moves, every wall is framed.
        let most = Some((moving[1] - moving[0]).length())
            .filter(|it| it.is_finite())
            .map_or(f64::INFINITY, |it| widest * it);
        let all = walls.into_iter().filter(|[low, high]| low.distance(*high) <= most).fold(moving, union);
        if (all[1] - all[0]).is_finite() { all } else { [DVec3::ZERO; 2] }
    }
}
