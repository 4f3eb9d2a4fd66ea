//! Fetches the few bodies that feeds, sinks and tracks must see, and removes bodies.

use conestep_math::DVec3;

use super::layout::{IS_CRUSHED, Picked, Stage, Window};
use super::{Body, Engine, finite};
use crate::GpuError;
use crate::units::RANGE;

/// A fetch takes the first so many bodies along with their number, which mostly spares a second wait.
const LIKELY: usize = 16;

impl Engine {
    /// The named body of this group, if it is present.
    pub fn named(&mut self, group: u32) -> Result<Option<Body>, GpuError> {
        let picked = self.pick("named", Stage { number: group, ..self.stage })?;
        Ok(picked.first().map(|it| self.body(it)))
    }

    /// Removes it.
    pub fn remove_named(&mut self, group: u32) -> Result<(), GpuError> {
        let picked = self.pick("named", Stage { number: group, ..self.stage })?;
        self.remove(&picked);
        Ok(())
    }

    /// In order of id, the bodies that may reach into a box between two corners, and perhaps a few more.
    pub fn near(&mut self, bounds: [DVec3; 2]) -> Result<Vec<Body>, GpuError> {
        let stage = self.open_windows(&[bounds]);
        Ok(self.pick("reaching", stage)?.iter().map(|it| self.body(it)).collect())
    }

    /// Offers `takes`, in order of id, each grain whose last step may have led into or through one of these boxes.
    /// Removes those that it takes.
    pub fn drain(
        &mut self,
        boxes: &[[DVec3; 2]],
        mut takes: impl FnMut(Body) -> bool,
    ) -> Result<(), GpuError> {
        let stage = self.open_windows(boxes);
        let mut picked = self.pick("crossing", stage)?;
        picked.retain(|it| takes(self.body(it)));
        self.remove(&picked);
        Ok(())
    }

    /// Removes the bodies that are crushed, and returns them in order of id.
    pub fn take_crushed(&mut self) -> Result<Vec<Body>, GpuError> {
        if !self.has_dents() {
            return Ok(Vec::new());
        }
        let picked = self.flagged(IS_CRUSHED)?;
        let bodies = picked.iter().map(|it| self.body(it)).collect();
        self.remove(&picked);
        Ok(bodies)
    }

    /// The bodies whose strains have a flag.
    pub(super) fn flagged(&mut self, flag: u32) -> Result<Vec<Picked>, GpuError> {
        self.pick("flagged", Stage { number: flag, ..self.stage })
    }

    fn body(&self, picked: &Picked) -> Body {
        self.roster.body(&self.units, picked.handle, (&picked.place, picked.rotation, &picked.motion))
    }

    fn open_windows(&mut self, boxes: &[[DVec3; 2]]) -> Stage {
        let (units, reach) = (&self.units, 0.5 * RANGE * self.units.length);
        let window = |corners: &[DVec3; 2]| {
            let [low, high] = corners.map(|corner| corner.clamp(self.near - reach, self.near + reach));
            let (half, (high, low)) =
                (0.5 * (high - low), units.point(units.periodicity.wrap(0.5 * (low + high))));
            Window { high, low, half: (half / units.length).to_array().map(finite), ..Window::default() }
        };
        self.commands.write(&mut self.buffers.windows, 0, &boxes.iter().map(window).collect::<Vec<_>>());
        Stage { count: boxes.len() as u32, ..self.stage }
    }

    /// Runs a kernel of `step/pick`, until the list has room for all that it finds.
    fn pick(&mut self, kernel: &'static str, stage: Stage) -> Result<Vec<Picked>, GpuError> {
        self.commands.stage("feeds and sinks");
        let mut count = LIKELY;
        let mut picked = loop {
            self.commands.reserve::<Picked>(&mut self.buffers.picked, count);
            self.run(("step/pick", kernel), stage.bodies, stage);
            let likely = self.commands.request::<Picked>(&self.buffers.picked, 0..LIKELY);
            count = self.count()?.listed as usize;
            if count <= LIKELY {
                break self.commands.take(likely)[..count].to_vec();
            } else if count <= self.buffers.picked.capacity::<Picked>() {
                break self.commands.read(&self.buffers.picked, 0..count)?;
            }
        };
        picked.sort_unstable_by_key(|it| self.roster.entry(it.handle).id);
        Ok(picked)
    }

    /// Their slots stay empty until the next sort.
    fn remove(&mut self, picked: &[Picked]) {
        self.commands.write(
            &mut self.buffers.removed,
            0,
            &picked.iter().map(|it| it.slot).collect::<Vec<_>>(),
        );
        self.for_each(("step/pick", "remove"), picked.len() as u32);
        self.manifolds.are_listed &= picked.is_empty();
        if self.commands.is_sound() {
            picked.iter().for_each(|it| self.roster.remove(it.handle));
        }
    }
}
