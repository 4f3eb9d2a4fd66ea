//! The links that a world's bodies were merged from: their states, and which of them a contact presses on.
//!
//! No backend knows them. A backend says where a body is touched, and the link is found from that.

use std::collections::BTreeMap;

use conestep_collision::{Periodicity, Sphere, Surface, SurfaceContact, SurfaceQuery, Surfaces};
use conestep_math::{DQuat, DVec3, Pose};

use crate::{BodyId, BodyState, MergedLink};

/// A contact belongs to the shape that is nearest to a small ball laid on it. This is that ball's radius, as a share of
/// the body's.
const FEELER: f64 = 1e-3;
/// The search round that ball is widened by this factor until it finds a shape, and at most so often.
const WIDENING: f64 = 8.0;
const MOST_WIDENINGS: i32 = 4;

/// What one contact does to one body in a step. Vectors are in the world frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Push {
    pub(crate) body: u32,
    pub(crate) rotation: DQuat,
    /// From the body's origin to the contact, m, and the unit normal that points out of the body there.
    pub(crate) lever: DVec3,
    pub(crate) outward: DVec3,
    /// N·s, and the angular impulse about the body's origin, N·m·s.
    pub(crate) impulses: [DVec3; 2],
}

#[derive(Clone, Debug)]
struct Entry {
    name: String,
    body: BodyId,
    body_from_link: Pose,
    tracked: bool,
}

/// The shapes of all of one body's links, in the body's frame.
#[derive(Clone, Debug)]
struct LinkShapes {
    surfaces: Surfaces,
    /// For each surface, the place of its link if that is tracked.
    owners: Vec<Option<usize>>,
    /// Of the ball that is laid on a contact, m.
    feeler: f64,
}

/// Their ids, and their keys among the tracked sums, count down from the greatest. So no body or grain has one.
#[derive(Clone, Debug, Default)]
pub struct MergedLinks {
    entries: Vec<Entry>,
    places: BTreeMap<String, usize>,
    /// By id, of the bodies that have a tracked link with a shape.
    shapes: BTreeMap<u32, LinkShapes>,
}

fn key_at(place: usize) -> u32 {
    u32::MAX - place as u32
}

impl MergedLinks {
    /// Takes in the checked links of the body that has this id and name.
    pub fn add(&mut self, id: u32, body_name: &str, links: &[MergedLink]) {
        let (mut surfaces, mut owners, mut radius) = (Vec::new(), Vec::new(), 0.0f64);
        let is_tracked = links.iter().any(|link| link.tracked);
        for link in links {
            let (name, place) = (&link.name, self.entries.len());
            let is_listed = name != body_name && !self.places.contains_key(name);
            if is_listed {
                let (body, body_from_link) = (BodyId(id.into()), link.body_from_link);
                self.entries.push(Entry { name: name.clone(), body, body_from_link, tracked: link.tracked });
                self.places.insert(name.clone(), place);
            }
            for (shape, link_from_shape) in link.parts.iter().filter(|_| is_tracked) {
                let pose = link.body_from_link * *link_from_shape;
                radius = radius.max(shape.radius_about(pose.inverse_transform_point(DVec3::ZERO)));
                surfaces.push(Surface::new(shape.clone(), pose));
                owners.push((is_listed && link.tracked).then_some(place));
            }
        }
        if owners.iter().any(Option::is_some) {
            let surfaces = Surfaces::new(surfaces, Periodicity::default());
            self.shapes.insert(id, LinkShapes { surfaces, owners, feeler: FEELER * radius });
        }
    }

    pub fn find(&self, name: &str) -> Option<BodyId> {
        self.places.get(name).map(|&place| BodyId(u64::MAX - place as u64))
    }

    fn place_of(&self, id: BodyId) -> Option<usize> {
        usize::try_from(u64::MAX - id.0).ok().filter(|&place| place < self.entries.len())
    }

    /// The body that the link with this id is a part of.
    pub fn body_of(&self, id: BodyId) -> Option<BodyId> {
        Some(self.entries[self.place_of(id)?].body)
    }

    /// Where the tracked sums have a body or a link, if they have it at all.
    pub fn key_of(&self, id: BodyId) -> Option<u32> {
        self.place_of(id).map(key_at).or_else(|| i32::try_from(id.0).ok().map(i32::cast_unsigned))
    }

    /// The key and the name of each tracked link.
    pub fn tracked(&self) -> impl Iterator<Item = (u32, &str)> {
        let tracked = self.entries.iter().enumerate().filter(|it| it.1.tracked);
        tracked.map(|(place, entry)| (key_at(place), entry.name.as_str()))
    }

    pub(crate) fn bodies_with_tracked_links(&self) -> impl Iterator<Item = u32> {
        self.shapes.keys().copied()
    }

    /// The state of a link's frame, from that of its body.
    pub fn state(&self, id: BodyId, body: BodyState, periodicity: &Periodicity) -> Option<BodyState> {
        let body_from_link = self.entries[self.place_of(id)?].body_from_link;
        let lever = body.rotation * body_from_link.position();
        Some(BodyState {
            id,
            position: periodicity.wrap(body.position + lever),
            rotation: body.rotation * body_from_link.rotation(),
            velocity: body.velocity + body.angular_velocity.cross(lever),
            ..body
        })
    }

    /// If a push is on a tracked link: its key, the impulse, and the angular impulse about the link's origin.
    pub(crate) fn ascribe(&self, push: &Push, query: &mut SurfaceQuery) -> Option<(u32, [DVec3; 2])> {
        let (shapes, [impulse, angular]) = (self.shapes.get(&push.body)?, push.impulses);
        let center = push.rotation.conjugate() * (push.lever + push.outward * shapes.feeler);
        let gap = |contact: &SurfaceContact| contact.separation().gap();
        let nearest = (0..=MOST_WIDENINGS).find_map(|widenings| {
            let margin = shapes.feeler * WIDENING.powi(widenings);
            shapes.surfaces.query(Sphere::new(center, shapes.feeler), DVec3::ZERO, margin, query);
            query.contacts().iter().min_by(|a, b| gap(a).total_cmp(&gap(b))).map(SurfaceContact::surface)
        })?;
        let place = shapes.owners[nearest]?;
        let origin = push.rotation * self.entries[place].body_from_link.position();
        Some((key_at(place), [impulse, angular - origin.cross(impulse)]))
    }
}
