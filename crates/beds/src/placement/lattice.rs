//! The loosest lattice that has a free site for every grain.

use std::ops::Range;

use conestep_cluster::Team;
use conestep_collision::{Collider, Sphere};
use conestep_math::DVec3;
use rayon::prelude::*;

use super::{Obstacles, Request, Room};
use crate::Region;

/// A search ends when a lattice has this many sites for each grain, plus some: the region is blocked.
const SITES_PER_GRAIN: f64 = 40.0;
const SPARE_SITES: f64 = 2e5;

struct Lattice {
    first: DVec3,
    pitch: DVec3,
    counts: [u64; 3],
    /// Whether only every other point is a site, which makes the densest packing.
    face_centred: bool,
}

impl Lattice {
    /// Sites at least `spacing` apart, for spheres of this radius in this box.
    fn new([low, high]: [DVec3; 2], spacing: f64, radius: f64, face_centred: bool) -> Self {
        // Lets a box that is a whole number of grains wide take them all.
        const ROUNDING: f64 = 1e-9;
        let size = high - low;
        let (counts, pitch) = if face_centred {
            let span = (size - 2.0 * radius).max(DVec3::ZERO);
            let steps = (span / (spacing / 2f64.sqrt()) + ROUNDING).floor();
            (steps + 1.0, (span / steps.max(DVec3::ONE)).max(DVec3::splat(spacing / 2f64.sqrt())))
        } else {
            let counts = (size / spacing + ROUNDING).floor().max(DVec3::ONE);
            (counts, size / counts)
        };
        let first = 0.5 * (low + high - (counts - 1.0) * pitch);
        Self { first, pitch, counts: counts.as_u64vec3().to_array(), face_centred }
    }

    fn point_count(&self) -> f64 {
        self.counts.iter().map(|&count| count as f64).product()
    }

    fn site(&self, point: u64) -> Option<DVec3> {
        let [across, along, _] = self.counts;
        let (x, y, z) = (point % across, point / across % along, point / across / along);
        (!self.face_centred || (x + y + z).is_multiple_of(2))
            .then(|| self.first + DVec3::new(x as f64, y as f64, z as f64) * self.pitch)
    }

    /// A box round the layers of some points, and all that a sphere on one of them can reach.
    fn bounds_of(&self, points: &Range<u64>, radius: f64) -> [DVec3; 2] {
        let [across, along, _] = self.counts;
        let [low, high] = [points.start, points.end].map(|point| (point / across / along) as f64);
        let corners = [DVec3::new(0.0, 0.0, low), DVec3::new(across as f64, along as f64, high)];
        [
            self.first + (corners[0] - 1.0) * self.pitch - radius,
            self.first + (corners[1] + 1.0) * self.pitch + radius,
        ]
    }

    /// How far along each axis a sphere may stray from its site without reaching a neighbour's space.
    fn slack(&self, radius: f64) -> DVec3 {
        if self.face_centred {
            DVec3::splat((self.pitch.min_element() / 2f64.sqrt() - radius) / 3f64.sqrt()).max(DVec3::ZERO)
        } else {
            (0.5 * self.pitch - radius).max(DVec3::ZERO)
        }
    }
}

/// Finds a lattice with enough free sites, and lists those in this rank's stretch of it, with the room round them.
fn search<'a>(
    (count, radius): (u64, f64),
    (region, volume): (&'a Region, f64),
    obstacles: Obstacles<'a>,
    face_centred: bool,
) -> Option<(Lattice, Vec<u64>, Room<'a>)> {
    let (tightest, team) = (2.0 * radius, obstacles.team());
    let mut spacing = (1.15 * libm::cbrt(volume / count as f64)).max(tightest);
    loop {
        let lattice = Lattice::new(region.bounds(), spacing, radius, face_centred);
        let [low, high] = region.bounds();
        if lattice.point_count() * volume / (high - low).element_product()
            > SITES_PER_GRAIN * count as f64 + SPARE_SITES
        {
            return None;
        }
        let points = team.share_of(lattice.point_count() as u64);
        let room = Room::near(region, radius, obstacles, lattice.bounds_of(&points, radius));
        let free = |collider: &mut Collider, point| {
            lattice
                .site(point)
                .filter(|&site| room.is_free(Sphere::new(site, radius), collider))
                .map(|_| point)
        };
        let sites: Vec<u64> = points.into_par_iter().map_init(Collider::new, free).flatten_iter().collect();
        let (_, found) = team.count_before(sites.len() as u64);
        if found >= count {
            return Some((lattice, sites, room));
        } else if spacing == tightest {
            return None;
        }
        spacing = (spacing * (0.99 * libm::cbrt(found as f64 / count as f64)).max(0.7)).max(tightest);
    }
}

/// Collective. How many of this rank's tickets are among the lowest so many of all.
fn winners(tickets: impl Iterator<Item = u64>, count: u64, team: &Team) -> usize {
    if team.size() == 1 {
        return count as usize;
    }
    let mut tickets: Vec<u64> = tickets.collect();
    tickets.par_sort_unstable();
    let below = |bound: u64| tickets.partition_point(|&ticket| ticket < bound) as u64;
    let total = |own: u64| team.reduce(own, |a, b| a + b);
    // The greatest bound that no more than the count are below. Those that equal it go by rank.
    let bound = (0..u64::BITS)
        .rev()
        .fold(0, |bound, bit| bound | u64::from(total(below(bound | 1 << bit)) <= count) << bit);
    let ties = tickets.partition_point(|&ticket| ticket <= bound) as u64 - below(bound);
    let left = count - total(below(bound));
    (below(bound) + left.saturating_sub(team.count_before(ties).0).min(ties)) as usize
}

/// Deals the sites of one lattice out among the groups. `largest` is their greatest radius.
pub(super) fn place(
    requests: &[Request],
    largest: f64,
    region: &Region,
    obstacles: Obstacles,
) -> Option<Vec<Vec<Sphere>>> {
    let (count, space) = (requests.iter().map(Request::count).sum(), (region, region.volume()));
    let search = |face_centred| search((count, largest), space, obstacles, face_centred);
    let (lattice, mut sites, room) = search(false).or_else(|| search(true))?;
    let mut left = &mut sites[..];
    let deal = |request: &Request| {
        let (lottery, shake) = (request.random.branch(2), request.random.branch(3));
        let own = winners(left.iter().map(|&site| lottery.bits(site)), request.count(), room.team());
        if own < left.len() {
            left.select_nth_unstable_by_key(own, |&site| lottery.bits(site));
        }
        let (won, (first, _)) = (left.split_off_mut(..own)?, room.team().count_before(own as u64));
        won.par_sort_unstable();
        let grain = |collider: &mut Collider, (&point, radius): (&u64, f64)| {
            let site = lattice.site(point)?;
            let stray = shake.in_cube(point) * lattice.slack(radius);
            // The site itself is known to be free.
            let mut tries =
                [1.0, -1.0, 0.25, -0.25].into_iter().map(|share| Sphere::new(site + share * stray, radius));
            Some(tries.find(|&sphere| room.is_free(sphere, collider)).unwrap_or(Sphere::new(site, radius)))
        };
        won.par_iter().zip(request.radii(first..first + own as u64)).map_init(Collider::new, grain).collect()
    };
    requests.iter().map(deal).collect()
}
