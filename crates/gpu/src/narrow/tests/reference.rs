//! What the CPU's collider finds for the rig's bodies, and how far the device's touches are from that.

use conestep_collision::{Collider, Placed, Sphere, Surfaces, Touch};
use conestep_math::{DQuat, DVec3, Pose, RandomStream, exp_map, sphere_volume};

use super::rig::{Body, Found, Rig};
use super::samples::{convex, pieced, turned};
use crate::narrow::TemplateShape;

/// Of the bodies, m. Their shapes are scaled to it.
pub(super) const RADIUS: f64 = 0.3;
/// The least margin, as a share of the smaller diameter. It is wide, so that most manifolds have several touches.
pub(super) const MARGIN: f64 = 0.02;
/// As in `narrow/meeting`.
const STRAY: f64 = 0.35;

/// Every kind of free body. A kind is a template's place, or `None` for a plain ball.
pub(super) struct Kinds {
    names: Vec<&'static str>,
    templates: Vec<TemplateShape>,
}

/// What a body is near.
#[derive(Clone, Copy)]
pub(super) enum Rival<'a> {
    Body(&'a Body),
    Walls(&'a Surfaces),
}

impl Kinds {
    pub(super) fn new() -> Self {
        let (names, shapes): (_, Vec<_>) = convex().into_iter().chain(pieced()).unzip();
        let template = |shape: &conestep_collision::Shape| {
            let shape = shape.solid().unwrap();
            let mass = shape.mass_properties().unwrap();
            let (center, size) = (mass.center(), 2.0 * (mass.volume() / sphere_volume(1.0)).cbrt());
            TemplateShape { radius: shape.radius_about(center), shape, center, size }
        };
        Self { names, templates: shapes.iter().map(template).collect() }
    }

    pub(super) fn rig(&self) -> Option<Rig> {
        let mut rig = Rig::plain(&self.templates)?;
        rig.search.least_margin = MARGIN as f32;
        Some(rig)
    }

    pub(super) fn shaped(&self) -> impl Iterator<Item = Option<usize>> + Clone + use<> {
        (0..self.templates.len()).map(Some)
    }

    /// Each two kinds in both orders, but for two plain balls.
    pub(super) fn pairs(&self) -> Vec<[Option<usize>; 2]> {
        let all = || self.shaped().chain([None]);
        all().flat_map(|a| all().map(move |b| [a, b])).filter(|pair| *pair != [None; 2]).collect()
    }

    pub(super) fn name(&self, kind: Option<usize>) -> &'static str {
        kind.map_or("ball", |template| self.names[template])
    }

    pub(super) fn is_convex(&self, kind: Option<usize>) -> bool {
        kind.is_none_or(|template| conestep_collision::flat::core(&self.templates[template].shape).is_some())
    }

    pub(super) fn named(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|other| *other == name)
    }

    /// The shape, and its origin from the centre of mass.
    fn placed(&self, body: &Body) -> (Placed<'_>, DVec3) {
        let Some(template) = body.template.map(|template| &self.templates[template]) else {
            let ball = Placed::sphere(Sphere::new(body.center, body.radius));
            return (ball.with_motion(body.travel, DVec3::ZERO), DVec3::ZERO);
        };
        let scale = body.radius / template.radius;
        let origin = body.rotation * template.center * -scale;
        let placed = Placed::new(&template.shape, Pose::new(body.center + origin, body.rotation));
        (placed.with_scale(scale).with_motion(body.travel + body.turn.cross(origin), body.turn), origin)
    }

    fn diameter(&self, body: &Body) -> f64 {
        body.radius
            * body
                .template
                .map_or(2.0, |template| self.templates[template].size / self.templates[template].radius)
    }

    fn touches_within(&self, rival: Rival, body: &Body, margin: f64) -> Vec<Found> {
        let (mut collider, (second, origin)) = (Collider::new(), self.placed(body));
        let (touches, first_origin) = match rival {
            Rival::Body(first) => {
                let (first, origin) = self.placed(first);
                (collider.between(&first, &second, margin), origin)
            }
            Rival::Walls(surfaces) => (collider.against(surfaces, &second, margin), DVec3::ZERO),
        };
        let found = |touch: &Touch| Found {
            normal: touch.separation().normal(),
            gap: touch.separation().gap(),
            clearance: touch.separation().clearance(),
            levers: [touch.levers()[0] + first_origin, touch.levers()[1] + origin],
            wall_travel: touch.surface_travel(),
            surface: touch.surface() as u32,
            feature: touch.feature(),
        };
        touches.iter().map(found).collect()
    }

    /// With the margin that the CPU's backend gives a first search.
    pub(super) fn touches(&self, rival: Rival, body: &Body) -> Vec<Found> {
        let motion = |body: &Body| body.travel.length() + body.turn.length() * body.radius;
        let (diameter, other_motion) = match rival {
            Rival::Body(first) => (self.diameter(first), motion(first)),
            Rival::Walls(_) => (f64::INFINITY, 0.0),
        };
        let margin = MARGIN * diameter.min(self.diameter(body)) + STRAY * (motion(body) + other_motion);
        self.touches_within(rival, body, margin)
    }

    /// The nearest touch of a body at rest, if one is within its radius.
    pub(super) fn nearest(&self, rival: Rival, body: &Body) -> Option<Found> {
        let still = Body { travel: DVec3::ZERO, turn: DVec3::ZERO, ..*body };
        self.touches_within(rival, &still, body.radius).into_iter().min_by(|a, b| a.gap.total_cmp(&b.gap))
    }

    /// How much deeper a body gets into its rival, in radii, if these touches end its travel and not the CPU's.
    pub(super) fn added_intrusion(&self, rival: Rival, body: &Body, found: &[Found]) -> f64 {
        let depth = |touches: &[Found]| {
            let center = body.center + allowed_share(touches, body.travel) * body.travel;
            self.nearest(rival, &Body { center, ..*body }).map_or(0.0, |it| (-it.gap / RADIUS).max(0.0))
        };
        depth(found) - depth(&self.touches(rival, body))
    }

    /// Moves a body along a unit direction until it is `gap` metres from its rival. Gives nothing if it starts
    /// within that, or passes by.
    pub(super) fn brought_near(&self, rival: Rival, mut body: Body, way: DVec3, gap: f64) -> Option<Body> {
        for stride in 0..40 {
            let nearest = self.nearest(rival, &body);
            let room = nearest.map_or(body.radius, |touch| touch.gap);
            if stride == 0 && room < gap.max(0.0) {
                return None;
            } else if let Some(touch) = nearest.filter(|_| room < gap.max(0.0) + 0.01 * body.radius) {
                return Some(Body { center: body.center - touch.normal * (room - gap), ..body });
            }
            body.center += way * (room - gap.max(0.0) - 0.005 * body.radius);
        }
        None
    }
}

/// A body at rest. One that `is_level` has an axis all but along z, as those in a stack do.
pub(super) fn drawn(template: Option<usize>, center: DVec3, is_level: bool, random: RandomStream) -> Body {
    let quarters = (2.0 * random.uniform(1)).floor() * std::f64::consts::FRAC_PI_2;
    let level = exp_map(3e-3 * random.in_cube(2))
        * DQuat::from_rotation_z(7.0 * random.uniform(3))
        * DQuat::from_rotation_x(quarters);
    let (rotation, radius) =
        (if is_level { level } else { turned(random) }, RADIUS * (0.8 + 0.4 * random.uniform(4)));
    Body { template, center, rotation, radius, ..Body::default() }
}

/// How far apart two sets of touches are, in radii: the most by which they differ on the overlap that some small
/// motion of the second side would leave. Sets that hold a body alike are the same, whichever points they have.
fn disagreement(found: &[Found], expected: &[Found]) -> f64 {
    // Nudges stay within the margin, where both sets must be complete.
    let stride = 0.2 * MARGIN * RADIUS;
    let overlap = |touches: &[Found], travel: DVec3, turn: DVec3| {
        let closing = |it: &Found| it.normal.dot(it.wall_travel - travel - turn.cross(it.levers[1]));
        touches.iter().map(|touch| closing(touch) - touch.clearance).fold(0.0, f64::max)
    };
    let difference = |random: RandomStream| {
        let (travel, turn) = (stride * random.in_cube(0), stride / RADIUS * random.in_cube(1));
        (overlap(found, travel, turn) - overlap(expected, travel, turn)).abs() / RADIUS
    };
    (0..40).map(|nudge| difference(RandomStream::new(0).branch(nudge))).fold(0.0, f64::max)
}

/// The disagreement that is allowed between two kinds, in radii.
pub(super) fn allowance(names: [&str; 2]) -> f64 {
    // The CPU clips a disk as eight corners, and the device as a circle, which is 0.076 of its radius wider between
    // them. A nudge turns it by up to 0.007 rad. Both cut a round wall into facets 2e-4 off it, but not the same ones.
    let is_round = |name: &&str| ["cylinder", "cone", "hammer", "tube", "hopper", "funnel"].contains(name);
    if names.iter().any(is_round) { 6e-4 } else { 1e-4 }
}

/// Compares many cases' touches with the CPU's.
#[derive(Default)]
pub(super) struct Comparison {
    pub(super) faults: Faults,
    unlike: Faults,
    cases: usize,
}

impl Comparison {
    pub(super) fn add(&mut self, found: &[Found], expected: &[Found], limit: f64, case: impl Fn() -> String) {
        let least = |touches: &[Found]| touches.iter().map(|it| it.gap / RADIUS).fold(MARGIN, f64::min);
        let error = (least(found) - least(expected)).abs();
        self.faults.check(error, limit, || format!("the gap of {}", case()));
        self.unlike.check(disagreement(found, expected), limit, case);
        self.cases += 1;
    }

    /// A corner that is just within another has several ways out that are about as short, and the two may choose
    /// differently. So one case in a hundred need agree only on its gap.
    #[track_caller]
    pub(super) fn assert_alike(self) {
        self.faults.assert_none();
        if self.unlike.0.len() > self.cases.div_ceil(100) {
            self.unlike.assert_none();
        }
    }
}

/// The share of its travel that a body can take before one of its touches closes.
pub(super) fn allowed_share(found: &[Found], travel: DVec3) -> f64 {
    let share = |touch: &Found| touch.clearance / (-touch.normal.dot(travel)).max(touch.clearance);
    found.iter().filter(|touch| touch.normal.dot(travel) < 0.0).map(share).fold(1.0, f64::min)
}

/// Collects the cases that are off, so that a failure shows them all.
#[derive(Default)]
pub(super) struct Faults(Vec<String>);

impl Faults {
    pub(super) fn check(&mut self, error: f64, limit: f64, case: impl FnOnce() -> String) {
        if error.is_nan() || error > limit {
            self.0.push(format!("{error:.2e} is over {limit:.0e}: {}", case()));
        }
    }

    #[track_caller]
    pub(super) fn assert_none(self) {
        assert!(self.0.is_empty(), "{} faults:\n{}", self.0.len(), self.0.join("\n"));
    }
}
