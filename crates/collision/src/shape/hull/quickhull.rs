//! The triangles of a convex hull, by Quickhull in exact arithmetic.
//!
//! Points have whole coordinates, so which side of a face one lies on is never in doubt, however many
//! share a plane. Faces are expanded in the order of their making. That refines the hull evenly, and
//! keeps one corner from gathering a fan of thousands of faces that each later point must replace.

use std::collections::VecDeque;

use conestep_math::glam::I64Vec3;

/// Coordinates may differ by 2 to this power, so that a product of three differences fits 128 bits.
pub(super) const BITS: u32 = 40;

/// A triangle of a closed surface.
#[derive(Clone, Copy, Default)]
pub(super) struct Facet {
    /// Anticlockwise from outside.
    pub(super) corners: [u32; 3],
    /// The facet beyond the edge from each corner to the next.
    pub(super) across: [u32; 3],
}

struct Plane {
    anchor: I64Vec3,
    normal: [i128; 3],
}

impl Plane {
    fn new(points: &[I64Vec3], corners: [u32; 3]) -> Self {
        let [anchor, b, c] = corners.map(|corner| points[corner as usize]);
        let [u, v] = [b, c].map(|point| (point - anchor).to_array().map(i128::from));
        Self { anchor, normal: [[1, 2], [2, 0], [0, 1]].map(|[i, j]| u[i] * v[j] - u[j] * v[i]) }
    }

    /// The point's distance above the plane, times twice the triangle's area.
    fn height(&self, point: I64Vec3) -> i128 {
        (point - self.anchor).to_array().into_iter().zip(self.normal).map(|(a, b)| i128::from(a) * b).sum()
    }
}

struct Hull<'a> {
    points: &'a [I64Vec3],
    facets: Vec<Facet>,
    /// For each facet, points that lie above it. Each point outside the hull is in one of these lists.
    outside: Vec<Vec<u32>>,
    is_spare: Vec<bool>,
    spare: Vec<u32>,
    /// Facets that had points above them when they were made.
    waiting: VecDeque<u32>,
    /// For each point of the latest horizon, the new facet whose first corner it is.
    facet_from: Vec<u32>,
}

/// `None` if the points lie in one plane.
pub(super) fn facets(points: &[I64Vec3]) -> Option<Vec<Facet>> {
    let [a, b, c, d] = tetrahedron(points)?;
    let facets =
        [([a, c, b], [3, 2, 1]), ([a, b, d], [0, 2, 3]), ([b, c, d], [0, 3, 1]), ([c, a, d], [0, 1, 2])];
    let mut hull = Hull {
        points,
        facets: facets.map(|(corners, across)| Facet { corners, across }).to_vec(),
        outside: vec![Vec::new(); 4],
        is_spare: vec![false; 4],
        spare: Vec::new(),
        waiting: VecDeque::new(),
        facet_from: vec![0; points.len()],
    };
    hull.deal(0..points.len() as u32, &[0, 1, 2, 3]);
    while let Some(facet) = hull.waiting.pop_front() {
        hull.expand(facet);
    }
    let number =
        |count: &mut u32, &is_spare: &bool| Some(std::mem::replace(count, *count + u32::from(!is_spare)));
    let numbers: Vec<u32> = hull.is_spare.iter().scan(0, number).collect();
    let used = hull.facets.iter().zip(&hull.is_spare).filter(|(_, is_spare)| !**is_spare);
    Some(
        used.map(|(&it, _)| Facet { across: it.across.map(|other| numbers[other as usize]), ..it }).collect(),
    )
}

/// Four points far apart, of which the last lies above the first three.
fn tetrahedron(points: &[I64Vec3]) -> Option<[u32; 4]> {
    let best = |score: &dyn Fn(u32) -> i128| (0..points.len() as u32).max_by_key(|&point| score(point));
    let at = |point: u32| points[point as usize];
    let a = best(&|point| at(point).x.into())?;
    let b = best(&|point| (at(point) - at(a)).abs().element_sum().into())?;
    let c = best(&|point| Plane::new(points, [a, b, point]).normal.into_iter().map(i128::abs).sum())?;
    let base = Plane::new(points, [a, b, c]);
    let d = best(&|point| base.height(at(point)).abs())?;
    let height = base.height(at(d));
    (height != 0).then_some(if height > 0 { [a, b, c, d] } else { [a, c, b, d] })
}

impl Hull<'_> {
    fn plane(&self, facet: u32) -> Plane {
        Plane::new(self.points, self.facets[facet as usize].corners)
    }

    /// Gives each point to the first of some new facets that it lies above, if there is one.
    fn deal(&mut self, points: impl IntoIterator<Item = u32>, facets: &[u32]) {
        let planes: Vec<Plane> = facets.iter().map(|&facet| self.plane(facet)).collect();
        for point in points {
            if let Some(first) = planes.iter().position(|plane| plane.height(self.points[point as usize]) > 0)
            {
                self.outside[facets[first] as usize].push(point);
            }
        }
        self.waiting.extend(facets.iter().filter(|&&facet| !self.outside[facet as usize].is_empty()));
    }

    /// Takes in the point that is highest above a facet.
    fn expand(&mut self, facet: u32) {
        let (plane, points) = (self.plane(facet), self.points);
        let above = self.outside[facet as usize].iter();
        let Some(&apex) = above.max_by_key(|&&point| plane.height(points[point as usize])) else { return };
        let (mut visible, mut horizon, mut orphans) = (vec![facet], Vec::new(), Vec::new());
        self.is_spare[facet as usize] = true;
        while let Some(facet) = visible.pop() {
            self.spare.push(facet);
            orphans.extend(std::mem::take(&mut self.outside[facet as usize]));
            let Facet { corners, across } = self.facets[facet as usize];
            for (edge, other) in across.into_iter().enumerate() {
                if self.is_spare[other as usize] {
                    continue;
                } else if self.plane(other).height(points[apex as usize]) > 0 {
                    self.is_spare[other as usize] = true;
                    visible.push(other);
                } else {
                    horizon.push((corners[edge], corners[(edge + 1) % 3], other));
                }
            }
        }
        let cone: Vec<u32> =
            horizon.iter().map(|&(from, to, other)| self.add([from, to, apex], other)).collect();
        for (&facet, &(_, to, _)) in cone.iter().zip(&horizon) {
            let next = self.facet_from[to as usize];
            self.facets[facet as usize].across[1] = next;
            self.facets[next as usize].across[2] = facet;
        }
        self.deal(orphans, &cone);
    }

    /// Adds a facet, and joins its first edge to the one beyond.
    fn add(&mut self, corners: [u32; 3], beyond: u32) -> u32 {
        let facet = self.spare.pop().unwrap_or_else(|| {
            self.facets.push(Facet::default());
            self.outside.push(Vec::new());
            self.is_spare.push(true);
            self.facets.len() as u32 - 1
        });
        self.facets[facet as usize] = Facet { corners, across: [beyond; 3] };
        self.is_spare[facet as usize] = false;
        self.facet_from[corners[0] as usize] = facet;
        let beyond = &mut self.facets[beyond as usize];
        for edge in (0..3).filter(|&edge| beyond.corners[edge] == corners[1]) {
            beyond.across[edge] = facet;
        }
        facet
    }
}
