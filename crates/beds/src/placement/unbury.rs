//! Finds new places for the bodies that an arrival has buried.

use conestep_cluster::Team;
use conestep_collision::{Collider, Sphere};
use conestep_math::DVec3;
use conestep_math::glam::IVec3;

use super::{Burial, Obstacles, Room, Solid};
use crate::Region;

/// A ball of this share of a body's girth stands for a point.
const SPECK: f64 = 1e-6;
/// A way out is sought up to so many radii of the buried body.
const MOST_STRIDES: u32 = 10_000;

impl<'a> Obstacles<'a> {
    /// Visits the body of each solid wall that holds a point of a free body of this girth, m.
    fn visit_walls_around(
        self,
        point: DVec3,
        girth: f64,
        collider: &mut Collider,
        mut visit: impl FnMut(usize),
    ) {
        let speck = Solid::ball(Sphere::new(self.periodicity.wrap(point), SPECK * girth));
        let deep =
            self.wall_touches(&speck, 0.0, collider).filter(|it| it.separation().gap() < -speck.girth());
        deep.for_each(|touch| visit(self.around.owner(touch.surface())[0] as usize));
    }

    /// Collective. This rank's free bodies that lie in a named body since one of the two has `arrived`, and the free hosts.
    ///
    /// Those in solid shapes count too. Contacts would push each to the nearest face, even one that lies on the floor.
    fn buried_since(self, arrived: &[usize], team: &Team) -> (Vec<Burial>, Vec<(usize, Solid<'a>)>) {
        let is_host = |(group, body): &(usize, Solid)| {
            *group < self.around.named_bodies() && (body.has_mesh() || arrived.contains(group))
        };
        let sent = |(group, it): (usize, Solid)| (group, it.sphere.center(), it.sphere.radius(), it.rotation);
        let host = |(group, center, radius, rotation): (usize, DVec3, f64, _)| {
            (group, Solid::new(Sphere::new(center, radius), rotation, self.around.template(group)))
        };
        let own: Vec<_> = self.all().filter(is_host).map(sent).collect();
        let hosts: Vec<_> = team.gather(own).concat().into_iter().map(host).collect();
        let mut burials = self.buried_in(&hosts, false);
        burials.extend(self.buried_in_walls(|wall| arrived.contains(&wall), team));
        let mut collider = Collider::new();
        for (slot, (group, body)) in self.all().enumerate() {
            let place = body.inner_point();
            self.visit_walls_around(place, body.girth(), &mut collider, |host| {
                let is_buried = arrived.contains(&host) && self.around.collides([host as u32, group as u32]);
                burials.extend(is_buried.then_some(Burial { group, place, host, slot: Some(slot) }));
            });
        }
        let is_new = |it: &Burial| arrived.contains(&it.host) || arrived.contains(&it.group);
        burials.retain(|it| is_new(it) && !self.around.is_held(it.group as u32));
        burials.sort_by_key(|burial| (burial.slot, burial.host));
        burials.dedup_by_key(|burial| burial.slot);
        (burials, hosts)
    }

    /// Collective. For each of this rank's free bodies that is buried since some named bodies have `arrived`: its slot, and
    /// the shift to the nearest free place, m. If no way leads to one it is just taken out, and contacts must make room.
    pub fn ways_out(self, arrived: &[usize], team: &Team) -> Vec<(usize, DVec3)> {
        let (burials, hosts) = self.buried_since(arrived, team);
        let sent = |Burial { place, host, slot, .. }: Burial| {
            let sphere = self.body(slot?).sphere;
            Some((sphere.center(), sphere.radius(), place, host, team.rank(), slot?))
        };
        let mut buried = team.gather(burials.into_iter().filter_map(sent).collect::<Vec<_>>()).concat();
        buried.sort_by_key(|it| it.0.to_array().map(f64::to_bits));
        let Some(largest) = buried.iter().map(|it| it.1).reduce(f64::max) else { return Vec::new() };
        let reach = f64::from(MOST_STRIDES) * largest;
        let range = |axis: usize| {
            let around = buried.iter().fold([f64::MAX, f64::MIN], |[low, high], it| {
                [low.min(it.0[axis] - reach), high.max(it.0[axis] + reach)]
            });
            self.periodicity.range(axis).map_or(around, |[start, end]| [start - largest, end + largest])
        };
        let [low, high] = [0, 1].map(|end| DVec3::from_array([0, 1, 2].map(|axis| range(axis)[end])));
        let region = Region::aligned_box(low, high);
        let (mut room, mut shifts) = (Room::new(&region, largest, self), Vec::new());
        for (center, radius, place, host, rank, slot) in buried {
            let ball = |shift: DVec3| Solid::ball(Sphere::new(self.periodicity.wrap(center + shift), radius));
            let (mut collider, mut first_out, mut free) = (Collider::new(), None, None);
            let host = (host, hosts.iter().find(|it| it.0 == host).map(|it| it.1));
            for outside in self.strides_out(place, radius, host).filter(|outside| !outside.is_empty()) {
                let are_clear: Vec<bool> =
                    outside.iter().map(|&it| room.is_clear(&ball(it), &mut collider)).collect();
                let are_clear =
                    team.reduce(are_clear, |a, b| a.into_iter().zip(b).map(|(a, b)| a & b).collect());
                first_out = first_out.or(Some(outside[0]));
                free = are_clear.iter().position(|&is_clear| is_clear).map(|way| outside[way]);
                if free.is_some() {
                    break;
                }
            }
            if let Some(shift) = free.or(first_out) {
                room.add(ball(shift));
                shifts.extend((rank == team.rank()).then_some((slot, shift)));
            }
        }
        shifts
    }

    /// Strides from a place in 26 directions at once, and gives up each that leads through another wall than the host's.
    /// For each stride it gives the shifts that end outside the host, m. That is a named body, with its solid if it is free.
    fn strides_out(
        self,
        place: DVec3,
        stride: f64,
        (host, solid): (usize, Option<Solid<'a>>),
    ) -> impl Iterator<Item = Vec<DVec3>> {
        let is_hosts = move |surface: usize| self.around.owner(surface)[0] as usize == host;
        let (mut collider, mut among_others) = (Collider::new(), Collider::new());
        among_others.pass_through((0..self.around.walls().list().len()).filter(|&surface| is_hosts(surface)));
        let mut is_buried = move |point: DVec3| {
            let (wrapped, center) = (self.periodicity.wrap(point), |it: Solid| it.sphere.center());
            let mut is_buried = solid
                .is_some_and(|it| it.contains(center(it) + self.periodicity.offset(center(it), wrapped)));
            self.around.walls().visit_shells_around(point, |surface, _, _, _| is_buried |= is_hosts(surface));
            self.visit_walls_around(point, stride, &mut collider, |body| is_buried |= body == host);
            is_buried
        };
        let cube = (0..27).map(|index| IVec3::new(index % 3, index / 3 % 3, index / 9) - 1);
        let mut ways: Vec<DVec3> = cube.filter_map(|way| way.as_dvec3().try_normalize()).collect();
        (1..=MOST_STRIDES).map(move |strides| f64::from(strides) * stride).map_while(move |distance| {
            ways.retain(|&way| {
                let ball = Sphere::new(self.periodicity.wrap(place + distance * way), 0.6 * stride);
                !self.walls_cross(&Solid::ball(ball), &mut among_others)
            });
            let outside = ways.iter().map(|&way| distance * way).filter(|&shift| !is_buried(place + shift));
            (!ways.is_empty()).then(|| outside.collect())
        })
    }
}
