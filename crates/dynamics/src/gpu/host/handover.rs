//! What passes between this backend and a GPU's.

use conestep_gpu::engine::WarmStart;
use conestep_math::DVec3;
use conestep_math::glam::Vec3;

use crate::cpu::CpuBackend;
use crate::cpu::assembly::warm_start::{Start, WarmStarts};
use crate::cpu::bodies::NO_SLOT;
use crate::cpu::broad::verlet::VerletList;
use crate::cpu::contacts::turning::rolling;

impl CpuBackend {
    /// The impulses that its next step would start from. Without them a loaded bed would sink until they are found again.
    pub(crate) fn last_impulses(&self) -> Vec<WarmStart> {
        let bodies = &self.bodies;
        let mut slots = vec![None; self.warm_starts.slots()];
        for (slot, &saved) in bodies.saved_slots.iter().enumerate() {
            slots.get_mut(saved as usize).into_iter().for_each(|it| *it = Some(slot));
        }
        let slot = |saved: u32| slots.get(saved as usize).copied().flatten();
        let mut starts = Vec::new();
        for ([own, other], stored) in self.warm_starts.pick(&|_| true) {
            let (first, second) = match (slot(own), slot(other)) {
                (Some(own), None) if other == NO_SLOT => (None, own),
                // Of two shapes, the one with the lower id is first.
                (Some(own), Some(other))
                    if matches!(stored, Start::Shaped(_)) && bodies.ids[other] < bodies.ids[own] =>
                {
                    (Some(other), own)
                }
                (Some(own), Some(other)) => (Some(own), other),
                _ => continue,
            };
            let start = |is_of_balls, normal, levers, impulses: [Vec3; 2]| WarmStart {
                first: first.map(|slot| bodies.ids[slot]),
                second: bodies.ids[second],
                is_of_balls,
                normal,
                levers,
                rolling: rolling(first.map(|slot| &bodies.nodes()[slot]), &bodies.nodes()[second], levers),
                impulses: impulses.map(|it| it.as_dvec3()),
            };
            match stored {
                Start::Balls(impulses) => starts.push(start(true, DVec3::ZERO, [DVec3::ZERO; 2], impulses)),
                Start::Wall(wall) => {
                    // The normal is not stored. It only picks among a ball's walls, and the impulse lies in the cone round it.
                    let normal = wall.impulses[0].as_dvec3().normalize_or_zero();
                    let levers = [DVec3::ZERO, -bodies.spheres[second].radius() * normal];
                    starts.push(start(false, normal, levers, wall.impulses));
                }
                Start::Shaped(manifold) => {
                    let loaded = manifold.1.iter().filter(|point| point.impulses[0] != Vec3::ZERO);
                    starts.extend(loaded.map(|it| {
                        start(false, it.normal.as_dvec3(), it.levers.map(|it| it.as_dvec3()), it.impulses)
                    }));
                }
            }
        }
        starts
    }

    /// Lets go of all contacts, and of the bodies of the groups that it does not keep.
    pub(crate) fn keep_only(&mut self, keeps: impl Fn(u32) -> bool) {
        let gone: Vec<usize> =
            (0..self.bodies.len()).filter(|&slot| !keeps(self.bodies.groups[slot])).collect();
        self.bodies.remove(&gone);
        self.bodies.forget_contacts();
        (self.verlet, self.warm_starts, self.notes) =
            (VerletList::default(), WarmStarts::default(), Vec::new());
    }
}
