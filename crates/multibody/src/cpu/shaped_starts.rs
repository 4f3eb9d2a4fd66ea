//! What the encounters of shaped bodies carry over to the next step: impulses, axes and free gaps.
//!
//! Corners slide from one edge or triangle to the next, and a face's touching points come and go, so
//! these contacts have no lasting names. Each old impulse goes to the nearest new point of the same
//! two bodies, which keeps the whole force between them.

use conestep_collision::Touch;
use conestep_math::DVec3;
use conestep_math::glam::Vec3;
use conestep_solver::ContactGroup;

use super::bodies::NO_SLOT;
use super::maker::Impulses;
use super::shaped::{Encounters, Shapes};

#[derive(Clone, Copy, Debug)]
struct Load {
    /// From the second body's centre of mass: world axes, m.
    lever: Vec3,
    impulses: [Vec3; 2],
}

#[derive(Clone, Debug, Default)]
struct Entry {
    axis: Vec3,
    free: f32,
    loads: std::ops::Range<u32>,
}

/// The encounters of one chunk of slots, by their own body.
#[derive(Debug, Default)]
pub(super) struct Chunk {
    starts: Vec<u32>,
    others: Vec<u32>,
    entries: Vec<Entry>,
    loads: Vec<Load>,
}

#[derive(Debug, Default)]
pub(super) struct ShapedStarts {
    pub(super) chunks: Vec<Chunk>,
    /// A chunk has two to this power bodies.
    pub(super) chunk_bits: u32,
    /// Whether the bodies have moved by their last velocities and no more, so that the gaps hold.
    pub(super) gaps_hold: bool,
}

/// What is known of an encounter from the step before.
#[derive(Clone, Copy, Default)]
pub(super) struct Past<'a> {
    pub(super) axis: Vec3,
    /// A gap that no point is nearer than, m; zero if there is none.
    pub(super) free: f32,
    loads: &'a [Load],
}

impl ShapedStarts {
    /// Two bodies, by the slots that they had at the save.
    #[inline]
    pub(super) fn between(&self, a: u32, b: u32) -> Past<'_> {
        if a == NO_SLOT || b == NO_SLOT {
            return Past::default();
        }
        self.find(a, b).or_else(|| self.find(b, a)).unwrap_or_default()
    }

    pub(super) fn at_walls(&self, slot: u32) -> Past<'_> {
        self.find(slot, NO_SLOT).unwrap_or_default()
    }

    #[inline]
    fn find(&self, own: u32, other: u32) -> Option<Past<'_>> {
        let chunk = self.chunks.get((own >> self.chunk_bits) as usize)?;
        let own = (own & ((1 << self.chunk_bits) - 1)) as usize;
        let (start, end) = (chunk.starts[own] as usize, chunk.starts[own + 1] as usize);
        let entry =
            &chunk.entries[start + chunk.others[start..end].iter().position(|&slot| slot == other)?];
        let loads = &chunk.loads[entry.loads.start as usize..entry.loads.end as usize];
        Some(Past { axis: entry.axis, free: if self.gaps_hold { entry.free } else { 0.0 }, loads })
    }
}

impl Chunk {
    /// A counting sort by own body. Counts go two places on, so that filling leaves the starts.
    pub(super) fn save(
        &mut self,
        shapes: &Shapes,
        group: &ContactGroup,
        encounters: &Encounters,
        chunk_size: usize,
    ) {
        let own = |slots: [u32; 2]| slots[0] as usize & (chunk_size - 1);
        self.starts.clear();
        self.starts.resize(chunk_size + 2, 0);
        encounters.list.iter().for_each(|encounter| self.starts[own(encounter.slots) + 2] += 1);
        super::warm_start::accumulate(&mut self.starts);
        self.others.resize(encounters.list.len(), 0);
        self.entries.resize(encounters.list.len(), Entry::default());
        self.loads.clear();
        for encounter in &encounters.list {
            let (first_load, mut has_contacts) = (self.loads.len() as u32, false);
            for index in encounters.contacts(encounter) {
                let contact = &group.contacts()[index];
                has_contacts = true;
                if let Some([_, lever]) = group.levers(index).filter(|_| contact.is_loaded()) {
                    let impulses = [contact.impulse().as_vec3(), group.angular_impulse(index).as_vec3()];
                    self.loads.push(Load { lever: lever.as_vec3(), impulses });
                }
            }
            let free = if has_contacts { 0.0 } else { shapes.free_after_step(encounter) };
            let place = &mut self.starts[own(encounter.slots) + 1];
            self.others[*place as usize] = encounter.slots[1];
            self.entries[*place as usize] =
                Entry { axis: encounter.axis, free, loads: first_load..self.loads.len() as u32 };
            *place += 1;
        }
    }
}

impl Past<'_> {
    /// Visits each touch with the impulses that it inherits. `warm` gives the lever of one that may.
    #[inline]
    pub(super) fn hand_on(
        &self,
        touches: &[Touch],
        warm: impl Fn(&Touch) -> Option<DVec3>,
        mut visit: impl FnMut(&Touch, Impulses),
    ) {
        /// Enough for any two convex bodies.
        const FEW: usize = 8;
        let (mut few, mut many) = ([[Vec3::ZERO; 2]; FEW], Vec::new());
        let inherited = if touches.len() <= FEW {
            &mut few[..]
        } else {
            many.resize(touches.len(), [Vec3::ZERO; 2]);
            &mut many[..]
        };
        for load in self.loads {
            let (mut heir, mut least) = (None, f64::INFINITY);
            for (index, touch) in touches.iter().enumerate() {
                let Some(lever) = warm(touch) else { continue };
                // In a corner one point has several normals, and the impulse tells them apart.
                let (impulse, old) = (load.impulses[0].as_dvec3(), load.lever.as_dvec3());
                let slant = if touches.len() > 1 {
                    1.0 - touch.separation().normal().dot(impulse).powi(2) / impulse.length_squared()
                } else {
                    0.0
                };
                let distance = lever.distance_squared(old) + slant * old.length_squared();
                if distance < least {
                    (heir, least) = (Some(index), distance);
                }
            }
            if let Some(heir) = heir {
                inherited[heir] = [0, 1].map(|kind| inherited[heir][kind] + load.impulses[kind]);
            }
        }
        for (touch, impulses) in touches.iter().zip(&*inherited) {
            visit(touch, impulses.map(|impulse| impulse.as_dvec3()));
        }
    }
}
