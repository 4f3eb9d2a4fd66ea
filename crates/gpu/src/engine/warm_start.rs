//! Warm starts that were found elsewhere, for a bed that comes to the device under load.

use std::collections::HashMap;

use conestep_math::DVec3;

use super::Engine;
use super::layout::{Kept, KeptPoint};
use crate::GpuError;
use crate::body::NONE;

/// What a contact carried in the last step. Vectors are in world axes.
#[derive(Clone, Copy, Debug)]
pub struct WarmStart {
    /// The id of the first body, or `None` for a wall.
    pub first: Option<u64>,
    /// The id of the second.
    pub second: u64,
    /// Whether both are plain balls. Those have one contact, so its place does not count.
    pub is_of_balls: bool,
    /// From the first body to the second.
    pub normal: DVec3,
    /// From each centre of mass, m. A wall's does not count.
    pub levers: [DVec3; 2],
    /// What the bodies' turning added to the second's velocity at the point, relative to the first's, m/s.
    pub rolling: DVec3,
    /// On the second body: N·s, and N·m·s of the resistance to turning.
    pub impulses: [DVec3; 2],
}

impl WarmStart {
    /// As seen from the other body.
    fn reversed(&self) -> Option<Self> {
        Some(Self {
            first: Some(self.second),
            second: self.first?,
            is_of_balls: self.is_of_balls,
            normal: -self.normal,
            levers: [self.levers[1], self.levers[0]],
            rolling: -self.rolling,
            impulses: self.impulses.map(|it| -it),
        })
    }
}

impl Engine {
    /// Replaces the impulses that the next solve starts from. Those of bodies that it does not have are left out.
    pub fn start_from(&mut self, mut starts: Vec<WarmStart>) -> Result<(), GpuError> {
        if starts.is_empty() {
            return Ok(());
        }
        // The device's next sort decides which of two bodies is first, so a pair is kept both ways.
        let reversed: Vec<_> = starts.iter().filter_map(WarmStart::reversed).collect();
        starts.extend(reversed);
        starts.sort_by_key(|start| (start.first, start.second));
        let handles: HashMap<u64, u32> = self.roster.handles().collect();
        let units = self.units;
        let scaled = |vector: DVec3, unit: f64| (vector / unit).as_vec3().to_array();
        let impulse = |start: &WarmStart| scaled(start.impulses[0], units.impulse());
        let twist = |start: &WarmStart| scaled(start.impulses[1], units.impulse() * units.length);
        let (mut kept, mut points, mut twists) = (Vec::new(), Vec::new(), Vec::new());
        for manifold in starts.chunk_by(|a, b| (a.first, a.second) == (b.first, b.second)) {
            let (start, handle) = (&manifold[0], |id| handles.get(&id).copied());
            let (Some(first), Some(second)) = (start.first.map_or(Some(NONE), handle), handle(start.second))
            else {
                continue;
            };
            let mut words = impulse(start).map(f32::to_bits);
            if !start.is_of_balls {
                words = [points.len() as u32, manifold.len() as u32, NONE];
                points.extend(manifold.iter().map(|start| KeptPoint {
                    arm: scaled(start.levers[1], self.roster.radius(second)),
                    normal: scaled(start.normal, 1.0),
                    impulse: impulse(start),
                    angular_impulse: twist(start),
                    rolling: scaled(start.rolling, units.speed()),
                    ..KeptPoint::default()
                }));
            }
            let [x, y, z] = twist(start);
            twists.push([x, y, z, 0.0]);
            kept.push(Kept { first, second, colour: NONE, words });
        }
        let count = kept.len() as u32;
        self.reserve_warm_starts(count, points.len() as u32);
        self.commands.write(&mut self.buffers.kept, 0, &kept);
        self.commands.write(&mut self.buffers.kept_points, 0, &points);
        self.commands.write(&mut self.buffers.kept_twists, 0, &twists);
        self.for_each(("manifolds/remember", "enter_given"), count);
        self.commands.wait()
    }
}
