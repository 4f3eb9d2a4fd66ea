//! Spheres in, contacts out, in one call.

use conestep_math::DVec3;
use rayon::prelude::*;

use crate::{
    CollisionError, NeighbourList, Periodicity, Separation, Sphere, Surface, SurfaceQuery, Surfaces,
};

/// Names a contact. It is the same in every call for as long as the same two things touch and the
/// spheres keep their indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContactId {
    sphere: u32,
    /// The other sphere, or the surface.
    other: u32,
    /// The surface's feature, or `NO_FEATURE` between spheres.
    feature: u32,
}

const NO_FEATURE: u32 = u32::MAX;

impl ContactId {
    /// The index of the sphere that the normal points at. Of two spheres, it is the later one.
    pub fn sphere(&self) -> usize {
        self.sphere as usize
    }

    /// The index of the other sphere, if the contact is between two.
    pub fn other_sphere(&self) -> Option<usize> {
        (self.feature == NO_FEATURE).then_some(self.other as usize)
    }

    /// The index of the surface, if the contact is with one.
    pub fn surface(&self) -> Option<usize> {
        (self.feature != NO_FEATURE).then_some(self.other as usize)
    }
}

/// Two things that touch, or nearly do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contact {
    id: ContactId,
    normal: DVec3,
    gap: f64,
}

impl Contact {
    /// What touches what.
    pub fn id(&self) -> ContactId {
        self.id
    }

    /// The unit normal, towards [`ContactId::sphere`], in the world frame. That sphere touches one
    /// radius from its centre, against the normal.
    pub fn normal(&self) -> DVec3 {
        self.normal
    }

    /// The distance between the two, m; negative if they overlap.
    pub fn gap(&self) -> f64 {
        self.gap
    }
}

/// Finds all contacts among spheres, and between them and surfaces, on the current rayon pool.
#[derive(Debug, Default)]
#[must_use]
pub struct Detector {
    margin: f64,
    periodicity: Periodicity,
    surfaces: Vec<Surface>,
    neighbours: NeighbourList,
}

impl Detector {
    /// A detector for open space, with no surfaces and no margin.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also reports gaps that would close if each sphere grew by this share of its radius.
    pub fn with_margin(self, margin: f64) -> Self {
        Self { margin, ..self }
    }

    /// Makes space repeat.
    pub fn with_periodicity(self, periodicity: Periodicity) -> Self {
        Self { periodicity, ..self }
    }

    /// Adds a surface. Surfaces are indexed in the order they are added.
    pub fn with_surface(mut self, surface: Surface) -> Self {
        self.surfaces.push(surface);
        self
    }

    /// The contacts of these spheres, in an order that does not depend on the number of threads.
    ///
    /// # Errors
    /// If a sphere or the margin makes no sense, a sphere is too wide for the periodic box, or there
    /// are too many spheres.
    pub fn detect(&mut self, spheres: &[Sphere]) -> Result<Vec<Contact>, CollisionError> {
        let (margin, periodicity) = (self.margin, self.periodicity);
        let (order, sorted) = self.neighbours.rebuild_sorted(spheres, margin, &periodicity)?;
        let (neighbours, surfaces) = (&self.neighbours, Surfaces::new(self.surfaces.clone(), periodicity));
        let of_chunk = |(chunk, own): (usize, &[Sphere])| {
            let mut contacts = Vec::with_capacity(neighbours.pairs(chunk).len());
            for (a, b) in neighbours.pairs(chunk) {
                let (a, b) = if order[a] < order[b] { (a, b) } else { (b, a) };
                let radius_sum = sorted[a].radius + sorted[b].radius;
                let offset = periodicity.offset(sorted[a].center, sorted[b].center);
                let Separation { normal, gap, .. } = Separation::of_spheres(offset, radius_sum, DVec3::ZERO);
                if gap <= margin * radius_sum {
                    let id = ContactId { sphere: order[b], other: order[a], feature: NO_FEATURE };
                    contacts.push(Contact { id, normal, gap });
                }
            }
            let mut query = SurfaceQuery::default();
            for (sphere, &index) in own.iter().zip(&order[chunk * neighbours.chunk_size()..]) {
                surfaces.query(*sphere, DVec3::ZERO, margin * sphere.radius, &mut query);
                contacts.extend(query.contacts().iter().map(|contact| Contact {
                    id: ContactId {
                        sphere: index,
                        other: contact.surface() as u32,
                        feature: contact.feature(),
                    },
                    normal: contact.separation().normal,
                    gap: contact.separation().gap,
                }));
            }
            contacts
        };
        Ok(sorted.par_chunks(neighbours.chunk_size()).enumerate().map(of_chunk).collect::<Vec<_>>().concat())
    }
}
