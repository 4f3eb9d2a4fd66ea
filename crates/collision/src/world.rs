//! Shapes of any kinds and their poses in, manifolds out.

use std::sync::OnceLock;

use conestep_math::{DVec3, Pose};
use rayon::prelude::*;

use crate::shape::{BoxTree, Kind};
use crate::{
    Collider, CollisionError, NearestPoint, NeighbourList, Periodicity, Placed, Ray, RayHit, Shape, Sphere,
    Surface, Surfaces, Touch,
};

/// One point of a [`Manifold`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ManifoldPoint {
    levers: [DVec3; 2],
    normal: DVec3,
    gap: f64,
}

impl ManifoldPoint {
    /// From each body's origin to its point that touches: world axes, m.
    pub fn levers(&self) -> [DVec3; 2] {
        self.levers
    }

    /// The unit normal from the first body to the second, in the world frame.
    pub fn normal(&self) -> DVec3 {
        self.normal
    }

    /// The distance between the two points along the normal, m; negative if they overlap.
    pub fn gap(&self) -> f64 {
        self.gap
    }
}

/// All the points at which two bodies touch, or nearly do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Manifold<'a> {
    bodies: [u32; 2],
    points: &'a [ManifoldPoint],
}

impl<'a> Manifold<'a> {
    /// The bodies' indices. A fixed one is first, and otherwise the lower.
    pub fn bodies(&self) -> [usize; 2] {
        self.bodies.map(|body| body as usize)
    }

    /// At least one point. Faces that meet have several.
    pub fn points(&self) -> &'a [ManifoldPoint] {
        self.points
    }
}

/// The manifolds of one chunk of the neighbour list: each one's bodies, and its range of the points.
#[derive(Debug, Default)]
struct Chunk {
    manifolds: Vec<([u32; 2], [usize; 2])>,
    points: Vec<ManifoldPoint>,
}

impl Chunk {
    fn push(&mut self, bodies: [u32; 2], touches: &[Touch]) {
        let start = self.points.len();
        self.points.extend(touches.iter().map(|touch| ManifoldPoint {
            levers: touch.levers(),
            normal: touch.separation().normal,
            gap: touch.separation().gap,
        }));
        self.manifolds.extend((!touches.is_empty()).then_some((bodies, [start, self.points.len()])));
    }
}

/// A tree over the bodies that have bounds, and the indices of those and of the rest.
#[derive(Debug)]
struct Index {
    tree: BoxTree,
    bounded: Vec<usize>,
    endless: Vec<usize>,
}

/// Bodies of any shapes, to be asked what touches what, what a ray meets, and what is nearest to a point.
///
/// ```
/// use conestep_collision::{CollisionWorld, Ray, Shape};
/// use conestep_math::{DQuat, DVec3, Pose};
///
/// let mut world = CollisionWorld::new();
/// let floor = world.add_fixed(Shape::plane(), Pose::IDENTITY);
/// let cube = world.add(Shape::cuboid(DVec3::ONE)?, Pose::new(0.49 * DVec3::Z, DQuat::IDENTITY));
///
/// let manifold = world.manifolds()?.next().unwrap();
/// assert_eq!((manifold.bodies(), manifold.points().len()), ([floor, cube], 4));
///
/// let (body, hit) = world.cast_ray(Ray::new(3.0 * DVec3::Z, -DVec3::Z))?.unwrap();
/// assert!(body == cube && (hit.distance() - 2.01).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
#[must_use]
pub struct CollisionWorld {
    margin: f64,
    periodicity: Periodicity,
    shapes: Vec<Shape>,
    poses: Vec<Pose>,
    /// The bodies' indices, by kind.
    free: Vec<u32>,
    fixed: Vec<u32>,
    neighbours: NeighbourList,
    chunks: Vec<Chunk>,
    /// It is made by the first query after a change.
    index: OnceLock<Result<Index, CollisionError>>,
}

impl CollisionWorld {
    /// An empty world in open space, with no margin.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also reports gaps that would close if each free body grew by this share of the radius of the ball that holds it.
    pub fn with_margin(self, margin: f64) -> Self {
        Self { margin, ..self }
    }

    /// Makes space repeat for the [manifolds](Self::manifolds). Rays and nearest points see each body once, at its pose.
    pub fn with_periodicity(self, periodicity: Periodicity) -> Self {
        Self { periodicity, ..self }
    }

    /// Adds a free body, and returns its index. Its rotation must be of unit length. A plane, a bin or a revolved profile
    /// cannot be free, and is added as a [fixed](Self::add_fixed) body.
    pub fn add(&mut self, shape: Shape, pose: Pose) -> usize {
        if matches!(shape.0, Kind::Plane | Kind::Bin(_) | Kind::Revolved(_)) {
            return self.add_fixed(shape, pose);
        }
        self.free.push(self.shapes.len() as u32);
        self.push(shape, pose)
    }

    /// Adds a body that has manifolds only with free ones, and returns its index. Its pose may still change.
    pub fn add_fixed(&mut self, shape: Shape, pose: Pose) -> usize {
        self.fixed.push(self.shapes.len() as u32);
        self.push(shape, pose)
    }

    fn push(&mut self, shape: Shape, pose: Pose) -> usize {
        self.index.take();
        self.shapes.push(shape);
        self.poses.push(pose);
        self.shapes.len() - 1
    }

    /// The bodies' shapes, by index.
    pub fn shapes(&self) -> &[Shape] {
        &self.shapes
    }

    /// The bodies' poses, by index.
    pub fn poses(&self) -> &[Pose] {
        &self.poses
    }

    /// The same, to move the bodies. Rotations must be of unit length.
    pub fn poses_mut(&mut self) -> &mut [Pose] {
        self.index.take();
        &mut self.poses
    }

    /// Finds all manifolds on the current rayon pool, in an order that does not depend on the number of threads.
    ///
    /// # Errors
    /// If a pose or the margin makes no sense, a body is too wide for the periodic box, or there are too many bodies.
    pub fn manifolds(&mut self) -> Result<impl Iterator<Item = Manifold<'_>>, CollisionError> {
        let Self { margin, periodicity, shapes, poses, free, fixed, neighbours, chunks, .. } = self;
        check(poses)?;
        if !(0.0..f64::INFINITY).contains(margin) {
            return Err(CollisionError::BadMargin(*margin));
        }
        let placed = |body: u32| Placed::new(&shapes[body as usize], poses[body as usize]);
        let ball = |shape: Placed| Sphere::new(shape.origin + shape.ball().0, shape.ball().1);
        let balls: Vec<Sphere> = free.par_iter().map(|&body| ball(placed(body))).collect();
        let (order, sorted) = neighbours
            .rebuild_sorted(&balls, *margin, periodicity)
            .map_err(|error| error.renumbered(free))?;
        let surface = |&body: &u32| Surface::new(shapes[body as usize].clone(), poses[body as usize]);
        let surfaces = Surfaces::new(fixed.iter().map(surface).collect(), *periodicity);
        // Each free body, at its image in the periodic box.
        let in_slot = |slot: usize| {
            let index = order[slot] as usize;
            (free[index], placed(free[index]).shifted(sorted[slot].center - balls[index].center))
        };
        chunks.resize_with(neighbours.chunk_count(), Chunk::default);
        let scratch = || (Collider::new(), Vec::new());
        chunks.par_iter_mut().enumerate().for_each_init(scratch, |(collider, touches), (number, chunk)| {
            chunk.manifolds.clear();
            chunk.points.clear();
            for (a, b) in neighbours.pairs(number) {
                let (a, b) = if order[a] < order[b] { (a, b) } else { (b, a) };
                let ((first, one), (second, other)) = (in_slot(a), in_slot(b));
                let [from, to] = [sorted[a].center, sorted[b].center];
                let (shift, margin) = (
                    to - from - periodicity.offset(from, to),
                    *margin * (sorted[a].radius + sorted[b].radius),
                );
                chunk.push([first, second], collider.between_shifted(&one, shift, &other, margin, None));
            }
            for slot in (number * neighbours.chunk_size()..sorted.len()).take(neighbours.chunk_size()) {
                let (body, shape) = in_slot(slot);
                touches.clear();
                touches.extend_from_slice(collider.against(&surfaces, &shape, *margin * sorted[slot].radius));
                touches.sort_by_key(Touch::surface);
                for touches in touches.chunk_by(|a, b| a.surface() == b.surface()) {
                    chunk.push([fixed[touches[0].surface()], body], touches);
                }
            }
        });
        Ok(chunks.iter().flat_map(|Chunk { manifolds, points }| {
            manifolds.iter().map(|&(bodies, [start, end])| Manifold { bodies, points: &points[start..end] })
        }))
    }

    /// The first body that a ray meets, and where, as [`Shape::cast_ray`] says. Many threads may ask at once.
    ///
    /// # Errors
    /// If a pose makes no sense.
    pub fn cast_ray(&self, ray: Ray) -> Result<Option<(usize, RayHit)>, CollisionError> {
        let cast = |shape: &Shape, pose| shape.cast_ray(pose, ray).map(|hit| (hit, hit.distance()));
        self.least(&ray.box_distances(), cast)
    }

    /// The body that is nearest to a point, and its [nearest point](Shape::nearest_point). A point that is not finite has none.
    ///
    /// # Errors
    /// If a pose makes no sense.
    pub fn nearest_point(&self, point: DVec3) -> Result<Option<(usize, NearestPoint)>, CollisionError> {
        // Inside a box, the point may lie at any depth in a solid.
        let bound = |[low, high]: [DVec3; 2]| {
            Some(point.max(low).min(high).distance(point)).filter(|&it| it > 0.0).unwrap_or(f64::MIN)
        };
        self.least(&bound, |shape, pose| Some(shape.nearest_point(pose, point)).map(|it| (it, it.distance())))
    }

    /// The body with the least distance by `measure`. No body within a box has less than its `bound`.
    fn least<T>(
        &self,
        bound: &dyn Fn([DVec3; 2]) -> f64,
        measure: impl Fn(&Shape, Pose) -> Option<(T, f64)>,
    ) -> Result<Option<(usize, T)>, CollisionError> {
        // Other threads may be waiting for the index, so the thread that makes it must not take up their work.
        let index = self.index.get_or_init(|| {
            check(&self.poses)?;
            let boxes: Vec<_> =
                self.shapes.iter().zip(&self.poses).map(|(shape, &pose)| shape.box_at(pose)).collect();
            let (bounded, endless): (Vec<_>, Vec<_>) =
                (0..boxes.len()).partition(|&body| boxes[body].iter().all(|it| it.is_finite()));
            Ok(Index {
                tree: BoxTree::new(&bounded.iter().map(|&body| boxes[body]).collect::<Vec<_>>()),
                bounded,
                endless,
            })
        });
        let Index { tree, bounded, endless } = index.as_ref().map_err(Clone::clone)?;
        let (mut best, mut least) = (None, f64::INFINITY);
        let mut visit = |body: usize| {
            if let Some((found, distance)) =
                measure(&self.shapes[body], self.poses[body]).filter(|it| it.1 < least)
            {
                (best, least) = (Some((body, found)), distance);
            }
            least
        };
        endless.iter().for_each(|&body| _ = visit(body));
        tree.visit_nearest_first(bound, &mut |item| visit(bounded[item as usize]));
        Ok(best)
    }
}

fn check(poses: &[Pose]) -> Result<(), CollisionError> {
    let is_unsound = |pose: &Pose| !(pose.position().is_finite() && pose.rotation().is_normalized());
    poses.iter().position(is_unsound).map_or(Ok(()), |body| Err(CollisionError::BadPose(body)))
}
