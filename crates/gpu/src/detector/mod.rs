//! Spheres in, contacts out, in one call, on one GPU or several.

mod boxes;
mod input;
mod worker;

use std::sync::Mutex;

use conestep_collision::{Periodicity, Sphere};
use conestep_math::DVec3;
use rayon::prelude::*;

use crate::{Gpu, GpuError, Usage};
use boxes::SpaceBox;
use input::Input;
use worker::Worker;

/// Two spheres that touch, or nearly do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contact {
    spheres: [u32; 2],
    normal: DVec3,
    gap: f64,
}

impl Contact {
    /// The indices of the two spheres, the earlier one first.
    pub fn spheres(&self) -> [usize; 2] {
        self.spheres.map(|index| index as usize)
    }

    /// The unit normal, from the earlier sphere towards the later one, in the world frame.
    pub fn normal(&self) -> DVec3 {
        self.normal
    }

    /// The distance between the two, m; negative if they overlap.
    pub fn gap(&self) -> f64 {
        self.gap
    }
}

/// Finds all contacts among spheres: the same, to the bit, as [`conestep_collision::Detector`].
///
/// The GPU searches, with spheres that are a hair too large, and the host measures the pairs that it finds in
/// double precision, on rayon's threads. Spheres that are too many for a device are cut into boxes of space,
/// and searched box by box.
///
/// ```no_run
/// use conestep_collision::Sphere;
/// use conestep_gpu::{Adapter, Detector, Gpu};
/// use conestep_math::DVec3;
///
/// let spheres = [Sphere::new(DVec3::Z, 1.0), Sphere::new(2.9 * DVec3::Z, 1.0)];
/// let contacts = Detector::new(&Gpu::open(&Adapter::best()?)?).detect(&spheres)?;
/// assert_eq!(contacts[0].spheres(), [0, 1]);
/// # Ok::<(), conestep_gpu::GpuError>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Detector {
    margin: f64,
    periodicity: Periodicity,
    times_stages: bool,
    /// One for each GPU, so at least one.
    workers: Vec<Worker>,
}

impl Detector {
    /// A detector for open space, with no margin. It keeps its buffers on the device from call to call.
    pub fn new(gpu: &Gpu) -> Self {
        let workers = vec![Worker::new(gpu)];
        Self { margin: 0.0, periodicity: Periodicity::default(), times_stages: false, workers }
    }

    /// Adds a GPU, which searches other boxes at the same time.
    pub fn with_gpu(mut self, gpu: &Gpu) -> Self {
        self.workers.push(Worker::new(gpu));
        self
    }

    /// Also reports gaps that would close if each sphere grew by this share of its radius.
    pub fn with_margin(self, margin: f64) -> Self {
        Self { margin, ..self }
    }

    /// Makes space repeat.
    pub fn with_periodicity(self, periodicity: Periodicity) -> Self {
        Self { periodicity, ..self }
    }

    /// Has [`Usage::stages`] give the time of the search by each device's own clock.
    pub fn with_stage_timing(self) -> Self {
        Self { times_stages: true, ..self }
    }

    /// The contacts of these spheres, in the order of their indices, whatever the GPUs and the boxes.
    ///
    /// # Errors
    /// [`GpuError::Input`] if a sphere or the margin makes no sense, a sphere is too wide for the periodic
    /// box, some length is over 10¹⁴ times the smallest radius, or over 16,000 spheres crowd one spot.
    /// Another if a device fails, or is too small even for a box that cannot be cut further.
    pub fn detect(&mut self, spheres: &[Sphere]) -> Result<Vec<Contact>, GpuError> {
        self.workers.iter_mut().for_each(|worker| worker.start(self.times_stages));
        let input = Input::new(spheres, self.margin, self.periodicity)?;
        let mut pairs = self.search(&input)?;
        // Two spheres that both reach across a cut are found on both sides of it.
        pairs.par_sort_unstable_by_key(|&[a, b]| u64::from(a) << 32 | u64::from(b));
        pairs.dedup();
        let mut contacts: Vec<Contact> = pairs.par_iter().map(|&pair| input.measure(pair)).collect();
        // Only a pair that is apart can be one of the few that the device's padding let in.
        contacts.retain(|contact| contact.gap <= 0.0 || input.is_within_margin(contact));
        Ok(contacts)
    }

    /// What the last call asked of each GPU, in the order they were given.
    pub fn usage(&self) -> impl Iterator<Item = &Usage> {
        self.workers.iter().map(|worker| &worker.usage)
    }

    /// The number of boxes that the last call searched.
    pub fn boxes(&self) -> usize {
        self.workers.iter().map(|worker| worker.boxes).sum()
    }

    /// Each GPU starts with a box of its own, and then takes what any of them has cut off.
    fn search(&mut self, input: &Input<'_>) -> Result<Vec<[u32; 2]>, GpuError> {
        let firsts = SpaceBox::whole(input).share_out(input, self.workers.len());
        let waiting = &Mutex::new(Vec::new());
        let mut tasks = self
            .workers
            .iter_mut()
            .zip(firsts)
            .map(|(worker, first)| move || worker.work(input, first, waiting));
        std::thread::scope(|scope| {
            let own = tasks.next();
            let others: Vec<_> =
                tasks.map(|task| std::thread::Builder::new().spawn_scoped(scope, task)).collect();
            let mut pairs = own.map_or(Ok(Vec::new()), |task| task())?;
            for other in others {
                let thread =
                    other.map_err(|error| GpuError::Internal(format!("no thread for a GPU: {error}")))?;
                pairs.append(&mut thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            Ok(pairs)
        })
    }
}
