//! Bodies that lie wholly within a mesh. The collider meets only a mesh's triangles, so nothing would push them out.
//! They are refused at the start, and moved out when a body arrives.

use std::collections::BTreeMap;

use conestep_cluster::Team;
use conestep_collision::{Collider, NeighbourList, Placed, Sphere, Surface};
use conestep_math::DVec3;

use super::{Obstacles, Solid};

/// A body within another.
#[derive(Clone, Copy, Debug)]
pub struct Burial {
    /// The body's group, and a point of it.
    pub group: usize,
    pub place: DVec3,
    /// The named body that it lies in.
    pub host: usize,
    /// That of the buried body, unless it is a wall.
    pub(super) slot: Option<usize>,
}

/// What may be buried: a free body, by its slot, or a wall.
#[derive(Clone, Copy)]
enum Guest<'a> {
    Free(usize),
    Wall(&'a Surface),
}

impl Obstacles<'_> {
    /// This rank's free bodies, and the walls, that lie within the solid of one of these free bodies. If `wholly`, those
    /// that touch its surface do not count.
    pub fn buried_in(self, hosts: &[(usize, Solid)], wholly: bool) -> Vec<Burial> {
        if hosts.is_empty() {
            return Vec::new();
        }
        // Each with its group, and a ball about a point of its solid.
        let mut guests: Vec<(usize, Guest, Sphere)> = Vec::new();
        // Joints keep a link in its place, wherever that is.
        for (slot, (group, body)) in self.all().enumerate().filter(|it| !self.around.is_held(it.1.0 as u32)) {
            guests.push((group, Guest::Free(slot), Sphere::new(body.inner_point(), body.girth())));
        }
        for (surface, wall) in self.around.walls().list().iter().enumerate() {
            if let Some(point) = wall.shape().is_convex().then(|| wall.shape().inner_point()).flatten() {
                let radius = wall.shape().radius_about(point).min(0.25 * self.periodicity.shortest_period());
                guests.push((
                    self.around.owner(surface)[0] as usize,
                    Guest::Wall(wall),
                    Sphere::new(wall.pose().transform_point(point), radius),
                ));
            }
        }
        let balls = hosts.iter().map(|host| host.1.sphere).chain(guests.iter().map(|guest| guest.2));
        let spheres: Vec<Sphere> =
            balls.map(|it| Sphere::new(self.periodicity.wrap(it.center()), it.radius())).collect();
        let (mut list, mut collider, mut burials) = (NeighbourList::new(), Collider::new(), Vec::new());
        // Spheres that make no sense are refused when the world lists its own neighbours.
        let chunks = list.rebuild(&spheres, |_| 0.0, &self.periodicity).map_or(0, |()| list.chunk_count());
        for (a, b) in (0..chunks).flat_map(|chunk| list.pairs(chunk)) {
            let guest = a.max(b).checked_sub(hosts.len()).map(|guest| &guests[guest]);
            let (Some(&(host, solid)), Some(&(group, guest, ball))) = (hosts.get(a.min(b)), guest) else {
                continue;
            };
            let offset = self.periodicity.offset(spheres[a.max(b)].center(), spheres[a.min(b)].center());
            let (place, solid) = (ball.center(), solid.at(ball.center() + offset));
            let is_mounted = matches!(guest, Guest::Wall(_)) && self.around.is_held(host as u32);
            if host != group
                && !is_mounted
                && (solid.has_mesh() || solid.girth() > ball.radius())
                && self.around.collides([host as u32, group as u32])
                && solid.contains(place)
            {
                let placed = match guest {
                    Guest::Free(slot) => self.body(slot).placed(),
                    Guest::Wall(wall) => Placed::new(wall.shape(), wall.pose()),
                };
                let counts = !wholly || collider.between(&solid.placed(), &placed, 0.0).is_empty();
                let slot = if let Guest::Free(slot) = guest { Some(slot) } else { None };
                burials.extend(counts.then_some(Burial { group, place, host, slot }));
            }
        }
        burials
    }

    /// Collective. This rank's free bodies within the closed shells of walls that have been put into their midst. Such a
    /// shell holds at most half of them, and its wall cuts through some. Any other shell is a vessel.
    pub fn buried_in_walls(self, is_picked: impl Fn(usize) -> bool, team: &Team) -> Vec<Burial> {
        let (surfaces, mut collider) = (self.around.walls(), Collider::new());
        let host = |surface: usize| self.around.owner(surface)[0] as usize;
        let meets = |surface: usize, group: usize| self.around.collides([host(surface) as u32, group as u32]);
        let visit_shells = |group: usize, body: &Solid, visit: &mut dyn FnMut((usize, u64))| {
            surfaces.visit_shells_around(body.inner_point(), |surface, number, shell, _| {
                if shell.opening() <= body.section() && is_picked(host(surface)) && meets(surface, group) {
                    visit((surface, number));
                }
            });
        };
        let mut counts: BTreeMap<(usize, u64), u64> = BTreeMap::new();
        for (group, body) in self.all() {
            visit_shells(group, &body, &mut |shell| *counts.entry(shell).or_default() += 1);
        }
        let mut counts = team.reduce(counts, |mut all, more| {
            more.into_iter().for_each(|(shell, count)| *all.entry(shell).or_default() += count);
            all
        });
        let (_, total) = team.count_before(self.bodies.0.len() as u64);
        counts.retain(|_, count| 2 * *count <= total);
        if counts.is_empty() {
            return Vec::new();
        }
        let mut cuts = vec![false; surfaces.list().len()];
        for (group, body) in self.all() {
            for touch in collider.against(surfaces, &body.placed(), 0.0) {
                cuts[touch.surface()] |=
                    touch.separation().gap() < -0.5 * body.girth() && meets(touch.surface(), group);
            }
        }
        let cuts = team.reduce(cuts, |a, b| a.into_iter().zip(b).map(|(a, b)| a | b).collect());
        let mut burials = Vec::new();
        for (slot, (group, body)) in self.all().enumerate() {
            let mut around = None;
            visit_shells(group, &body, &mut |shell| {
                around = around.or((cuts[shell.0] && counts.contains_key(&shell)).then_some(host(shell.0)));
            });
            burials.extend(around.map(|host| Burial {
                group,
                place: body.inner_point(),
                host,
                slot: Some(slot),
            }));
        }
        burials
    }
}
