//! Where any two shapes touch, or could within a step.

mod batch;
mod boxes;
mod clumps;
mod leads;
mod pair;
mod pieces;
mod placed;
mod reach;
mod reduce;
mod rings;
mod seams;

use conestep_math::DVec3;
use conestep_math::wide::Number;

use crate::convex::{Clipper, Convex, Piece, Start};
use crate::{Separation, Sphere, SurfaceQuery, Surfaces};
pub use batch::Pair;
use boxes::BoxTouches;
use pair::Meeting;
use pieces::Pieces;
use placed::PieceId;
pub use placed::Placed;
use reduce::{drop_between, is_level, reduce};
use seams::Seams;

/// Two convex shapes keep all their touches, up to this many.
const MOST_TOUCHES: usize = 8;
/// Only the sides that two convex shapes turn to each other are searched. The rest is taken to be at
/// least this share of the smaller one's radius farther away.
const BEHIND: f64 = 0.25;
/// Pieces are sought this share of that radius farther than is needed, for a free distance that lasts.
const LOOKOUT: f64 = 0.05;

/// One point at which two shapes touch, or could within the step. Faces that meet have several.
#[derive(Clone, Copy, Debug, Default)]
pub struct Touch {
    separation: Separation,
    levers: [DVec3; 2],
    surface: u32,
    feature: u32,
    surface_travel: DVec3,
}

impl Touch {
    /// The normal, which points from the first shape or the surface to the second, and the distances.
    #[inline]
    pub fn separation(&self) -> Separation {
        self.separation
    }

    /// From each shape's origin to its point that touches: world axes, m.
    #[inline]
    pub fn levers(&self) -> [DVec3; 2] {
        self.levers
    }

    /// The surface's index, for a touch found by [`Collider::against`].
    pub fn surface(&self) -> usize {
        self.surface as usize
    }

    /// The first shape's triangle, wall or segment.
    pub fn feature(&self) -> u32 {
        self.feature
    }

    /// How far the surface moves at the point within the step: world frame, m.
    pub fn surface_travel(&self) -> DVec3 {
        self.surface_travel
    }
}

/// Finds the touches of shapes, and keeps its working memory between calls.
///
/// A point is reported if it would close with either shape moving as expected and the other stopped,
/// or both moving, with a margin to spare. With no motion and no margin, those are the overlaps.
///
/// A very fast convex shape also has touches within it, which keep its middle from passing the other.
///
/// A mesh is a surface: a shape that lies wholly inside a closed one does not touch it.
#[derive(Debug, Default)]
pub struct Collider {
    found: Found,
    axis: Option<DVec3>,
    query: SurfaceQuery,
    pieces: Pieces<'static>,
    /// The touches of the clumps in each lane.
    lanes: [Vec<Touch>; batch::LANES],
    /// For the cores of fast shapes.
    inner: Option<Box<Self>>,
}

#[derive(Debug, Default)]
struct Found {
    touches: Vec<Touch>,
    free_distance: f64,
    clipper: Clipper,
    /// Whether a flat face took part in the last clipping.
    has_face: bool,
    /// Whether a curved piece took part in the search.
    has_curve: bool,
    spheres: [Vec<Sphere>; 2],
    seams: Seams,
}

impl Found {
    fn start(&mut self) {
        self.touches.clear();
        (self.free_distance, self.has_curve) = (f64::INFINITY, false);
    }

    #[inline]
    fn leave_out(&mut self, gap: f64) {
        self.free_distance = conestep_math::lanes::lesser(gap, self.free_distance);
    }

    /// Keeps those touches of two convex shapes that hold them, and allows for the sides that were not searched.
    #[inline(always)]
    fn thin_out(&mut self, second: &Placed, size: f64) {
        if self.touches.len() > MOST_TOUCHES {
            reduce(&mut self.touches, second.axes, size);
        } else if self.touches.len() > 4 && is_level(&self.touches, size) {
            drop_between(&mut self.touches, size);
        }
        if let Some(touch) = self.touches.first() {
            self.leave_out(touch.separation.clearance + BEHIND * size);
        }
    }
}

impl Collider {
    /// A collider with no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Has [`Collider::against`] leave out the surfaces with these indices, and no others.
    pub fn pass_through(&mut self, surfaces: impl IntoIterator<Item = usize>) {
        self.query.pass_through(surfaces);
    }

    /// As [`SurfaceQuery::pass_through_as`].
    #[inline]
    #[doc(hidden)]
    pub fn pass_through_as(&mut self, key: u32, surfaces: impl IntoIterator<Item = usize>) {
        self.query.pass_through_as(key, surfaces);
    }

    /// Says that the motions of the shapes that [`Collider::against`] is given count in a frame that moves by `drift`
    /// metres in the step. Those of the surfaces, and what is reported of them, stay in the world's.
    #[doc(hidden)]
    pub fn set_drift(&mut self, drift: DVec3) {
        self.query.set_drift(drift);
    }

    /// The touches of two shapes. `margin` is in metres.
    #[inline]
    pub fn between(&mut self, first: &Placed, second: &Placed, margin: f64) -> &[Touch] {
        self.between_from(first, second, margin, None)
    }

    /// As [`Collider::between`], with the [axis](Collider::axis) that the two had a moment ago, which
    /// makes the search faster.
    pub fn between_from(
        &mut self,
        first: &Placed,
        second: &Placed,
        margin: f64,
        axis: Option<DVec3>,
    ) -> &[Touch] {
        self.between_shifted(first, DVec3::ZERO, second, margin, axis)
    }

    /// As [`Collider::between_from`], with the first shape moved by `shift`, m.
    #[doc(hidden)]
    pub fn between_shifted(
        &mut self,
        first: &Placed,
        shift: DVec3,
        second: &Placed,
        margin: f64,
        axis: Option<DVec3>,
    ) -> &[Touch] {
        let pair = Pair { first, shift, second, margin, axis: axis.unwrap_or_default() };
        let meetings = [Meeting::of(&pair)];
        if first.half_size().is_some() && second.half_size().is_some() {
            let mut touches = BoxTouches::none(0.0f64);
            touches.find(&meetings, [&[first], &[second]]);
            self.meet_boxes(&pair, &meetings[0], &touches, 0);
        } else {
            self.meet(&pair, &meetings[0], Start::Guess(pair.axis));
        }
        &self.found.touches
    }

    /// Finds the touches of any two shapes.
    fn meet(&mut self, pair: &Pair, meeting: &Meeting, start: Start) {
        let (Pair { first, second, .. }, found, offset) = (*pair, &mut self.found, meeting.offset);
        found.start();
        self.axis = None;
        if first.is_of_spheres() && second.is_of_spheres() {
            found.has_curve = true;
            found.add_clumps(meeting, first, second);
        } else if let (Some(a), Some(b)) =
            (Convex::of(first.kind, first.scale), Convex::of(second.kind, second.scale))
        {
            let a = Piece { convex: a, axes: first.axes, origin: offset };
            let b = Piece { convex: b, axes: second.axes, origin: DVec3::ZERO };
            found.has_curve = !(a.is_faceted() && b.is_faceted());
            self.axis = Some(found.add_convex(meeting, &a, &b, start));
            found.thin_out(second, meeting.size);
        } else {
            let shapes = [Placed { origin: offset, ..*first }, Placed { origin: DVec3::ZERO, ..*second }];
            let mut pieces = self.pieces.take_room();
            found.gather(meeting.with_seams(), shapes, [0; 2], false, &mut pieces);
            found.add_candidates(&mut pieces);
            self.pieces = pieces.take_room();
        }
        self.add_cores(pair);
    }

    /// Takes the touches of two boxes from their lane.
    #[inline(always)]
    fn meet_boxes<T: Number>(
        &mut self,
        pair: &Pair,
        meeting: &Meeting,
        touches: &BoxTouches<T>,
        lane: usize,
    ) {
        self.found.start();
        self.axis = touches.add_to(&mut self.found, meeting, lane);
        if self.axis.is_none() {
            return self.meet(pair, meeting, Start::Guess(pair.axis));
        }
        self.found.thin_out(pair.second, meeting.size);
        self.add_cores(pair);
    }

    /// Adds the touches of each side's [core](Placed::core), if it has one and the two meet.
    #[inline(always)]
    fn add_cores(&mut self, pair: &Pair) {
        if pair.first.is_fast() | pair.second.is_fast() {
            self.add_fast_cores(pair);
        }
    }

    #[cold]
    fn add_fast_cores(&mut self, &Pair { first, shift, second, margin, .. }: &Pair) {
        for (side, shape) in [first, second].into_iter().enumerate() {
            if let Some(core) = shape.core().filter(|_| !self.found.touches.is_empty()) {
                let (mut shapes, mut inner) = ([first, second], self.inner.take().unwrap_or_default());
                shapes[side] = &core;
                inner.between_shifted(shapes[0], shift, shapes[1], margin, None);
                self.add_core(inner, side, core.origin - shape.origin);
            }
        }
    }

    /// The touches of a shape with all the surfaces, each of which is the first side.
    pub fn against(&mut self, surfaces: &Surfaces, body: &Placed, margin: f64) -> &[Touch] {
        self.found.start();
        self.axis = None;
        if !body.is_of_spheres() {
            let (middle, radius) = body.ball();
            let reach = margin + body.travel.length() + body.swing() + LOOKOUT * radius;
            let mut pieces = self.pieces.take_room();
            surfaces.visit_near(
                Sphere::new(body.origin + middle, radius),
                reach,
                &self.query.view,
                |index, surface, lever, _| {
                    let pair = [
                        surface.moving(middle - lever, self.query.view.drift),
                        Placed { origin: DVec3::ZERO, ..*body },
                    ];
                    let meeting = Meeting::new(&pair[0], pair[0].origin, &pair[1], margin).with_seams();
                    let motion = if surface.is_still() { u32::MAX } else { index };
                    self.found.gather(meeting, pair, [index, motion], true, &mut pieces);
                    0.0
                },
            );
            self.found.leave_out(reach);
            self.found.add_candidates(&mut pieces);
            self.pieces = pieces.take_room();
            for Touch { separation, levers, surface, surface_travel, .. } in &mut self.found.touches {
                *surface_travel = surfaces.list()[*surface as usize].follow(separation, levers[0], 0.0);
            }
        }
        self.add_spheres(surfaces, body, margin);
        if let Some(core) = body.core() {
            let mut inner = self.inner.take().unwrap_or_default();
            inner.query.view.clone_from(&self.query.view);
            inner.against(surfaces, &core, margin);
            self.add_core(inner, 1, core.origin - body.origin);
        }
        &self.found.touches
    }

    /// Adds the touches that another collider found for one side's core, which is this far from its origin.
    #[cold]
    fn add_core(&mut self, inner: Box<Self>, side: usize, offset: DVec3) {
        self.found.has_curve = true;
        self.found.touches.extend(inner.touches().iter().copied().map(|mut touch| {
            touch.levers[side] += offset;
            touch
        }));
        self.inner = Some(inner);
    }

    /// A shape's spheres meet the surfaces as free balls do.
    fn add_spheres(&mut self, surfaces: &Surfaces, body: &Placed, margin: f64) {
        let mut spheres = std::mem::take(&mut self.found.spheres[0]);
        body.list_spheres(DVec3::ZERO, f64::INFINITY, &mut spheres);
        for &Sphere { center, radius } in &spheres {
            let travel = body.travel + body.turn.cross(center);
            self.found.has_curve = true;
            surfaces.query(
                Sphere::new(body.origin + center, radius),
                travel + self.query.view.drift,
                margin + travel.length(),
                &mut self.query,
            );
            self.found.leave_out(self.query.free_distance().max(margin + travel.length()));
            self.found.touches.extend(self.query.contacts().iter().map(|contact| Touch {
                separation: contact.separation(),
                levers: [contact.lever(), center - contact.separation().normal * radius],
                surface: contact.surface() as u32,
                feature: contact.feature(),
                surface_travel: contact.surface_travel(),
            }));
        }
        self.found.spheres[0] = spheres;
    }

    /// The touches that the last call found.
    #[inline]
    pub fn touches(&self) -> &[Touch] {
        &self.found.touches
    }

    /// Whether all that the last call met has flat faces. The touches are then at corners and edges, and
    /// stay where they are while the shapes move a little.
    #[inline]
    pub fn is_faceted(&self) -> bool {
        !self.found.has_curve
    }

    /// The least gap of what the last call left out, m.
    #[inline]
    pub fn free_distance(&self) -> f64 {
        self.found.free_distance
    }

    /// If the last call was for two convex shapes, the direction from the first to the second along
    /// which [`Collider::free_distance`] holds. Only motion along it uses that distance up.
    #[inline]
    pub fn axis(&self) -> Option<DVec3> {
        self.axis
    }
}
