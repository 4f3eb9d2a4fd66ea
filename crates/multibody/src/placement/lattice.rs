//! The loosest lattice that has a free site for every grain.

use conestep_collision::{Collider, Sphere};
use conestep_math::DVec3;
use rayon::prelude::*;

use super::{Request, Room};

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

    /// How far along each axis a sphere may stray from its site without reaching a neighbour's space.
    fn slack(&self, radius: f64) -> DVec3 {
        if self.face_centred {
            DVec3::splat((self.pitch.min_element() / 2f64.sqrt() - radius) / 3f64.sqrt()).max(DVec3::ZERO)
        } else {
            (0.5 * self.pitch - radius).max(DVec3::ZERO)
        }
    }
}

/// Finds a lattice with enough free sites, and lists those.
fn search(
    count: u64,
    radius: f64,
    room: &Room,
    volume: f64,
    face_centred: bool,
) -> Option<(Lattice, Vec<u64>)> {
    let tightest = 2.0 * radius;
    let mut spacing = (1.15 * libm::cbrt(volume / count as f64)).max(tightest);
    loop {
        let lattice = Lattice::new(room.region().bounds(), spacing, radius, face_centred);
        let [low, high] = room.region().bounds();
        if lattice.point_count() * volume / (high - low).element_product()
            > SITES_PER_GRAIN * count as f64 + SPARE_SITES
        {
            return None;
        }
        let free = |collider: &mut Collider, point| {
            lattice
                .site(point)
                .filter(|&site| room.is_free(Sphere::new(site, radius), collider))
                .map(|_| point)
        };
        let points = (0..lattice.point_count() as u64).into_par_iter();
        let sites: Vec<u64> = points.map_init(Collider::new, free).flatten_iter().collect();
        if sites.len() as u64 >= count {
            return Some((lattice, sites));
        } else if spacing == tightest {
            return None;
        }
        spacing = (spacing * (0.99 * libm::cbrt(sites.len() as f64 / count as f64)).max(0.7)).max(tightest);
    }
}

/// Deals the sites of one lattice out among the groups. `largest` is their greatest radius.
pub(super) fn place(requests: &[Request], largest: f64, room: &Room) -> Option<Vec<Vec<Sphere>>> {
    let (count, volume) = (requests.iter().map(Request::count).sum(), room.region().volume());
    let (lattice, mut sites) =
        search(count, largest, room, volume, false).or_else(|| search(count, largest, room, volume, true))?;
    let mut left = &mut sites[..];
    let deal = |request: &Request| {
        let (lottery, shake) = (request.random.branch(2), request.random.branch(3));
        if (request.count() as usize) < left.len() {
            left.select_nth_unstable_by_key(request.count() as usize, |&site| lottery.bits(site));
        }
        let won = left.split_off_mut(..request.count() as usize)?;
        won.par_sort_unstable();
        let grain = |collider: &mut Collider, (&point, radius): (&u64, f64)| {
            let site = lattice.site(point)?;
            let stray = shake.in_cube(point) * lattice.slack(radius);
            // The site itself is known to be free.
            let mut tries =
                [1.0, -1.0, 0.25, -0.25].into_iter().map(|share| Sphere::new(site + share * stray, radius));
            Some(tries.find(|&sphere| room.is_free(sphere, collider)).unwrap_or(Sphere::new(site, radius)))
        };
        won.par_iter().zip(request.radii()).map_init(Collider::new, grain).collect()
    };
    requests.iter().map(deal).collect()
}
