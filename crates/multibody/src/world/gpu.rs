//! Moves a world to a GPU, and back.

use conestep_beds::grading::cube;
use conestep_dynamics::gpu::{GpuBackend, Scales, lacks};
use conestep_gpu::{Gpu, GpuError, Usage};

use super::{Event, World};
use crate::Warning;

impl World {
    /// Moves the free bodies and their contacts' forces to a GPU, which takes the steps from now on. If the world has
    /// something that a GPU cannot do, it stays on the CPU, and a [warning](Warning::OnCpu) says why.
    ///
    /// A GPU works in single precision, so its results agree with the CPU's to the solver's tolerance, and not to the
    /// bit. Reading the state then takes the device too, which may fail: see [`World::check_gpu`].
    ///
    /// # Errors
    /// If the device fails or has too little memory, or the world lies on several ranks. It is then on the CPU.
    pub fn use_gpu(&mut self, gpu: &Gpu) -> Result<(), GpuError> {
        if self.ranks() > 1 {
            return Err(GpuError::Input("a GPU under each of several MPI ranks is not supported".into()));
        }
        self.return_to_cpu()?;
        let recording = (self.backend.keeps_problem || self.records_convergence).then(|| RECORDS.to_owned());
        if let Some(cause) = recording.or_else(|| lacks(&self.model, self.backend.solver.settings())) {
            self.warnings.push(Warning::on_cpu(cause, self.time()));
            return Ok(());
        }
        let late = self.events[self.past_events..]
            .iter()
            .filter_map(|event| if let Event::Free(body) = &event.1 { Some(**body) } else { None });
        let bodies = self
            .backend
            .bodies()
            .chain(late)
            .map(|body| (body.sphere.center(), body.sphere.radius(), body.mass));
        let fed = self.feeds.iter().flat_map(|feed| {
            let [low, high] = feed.region.bounds();
            feed.request
                .grading
                .range()
                .map(|radius| (0.5 * (low + high), radius, feed.mould.mass_per_cube * cube(radius)))
        });
        let scales = Scales::of(bodies.chain(fed));
        self.gpu =
            Some(Box::new(GpuBackend::new(gpu, &mut self.backend, (&self.model, &self.walls), scales)?));
        Ok(())
    }

    /// The GPU that takes the steps, if one does.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.gpu.as_ref().map(|backend| &backend.gpu)
    }

    /// Says whether all that was read from the GPU so far is sound. A read that fails gives NaN for each number that was
    /// lost, and the next step then ends with the same error. The number of bodies, the joints and the tracked forces are
    /// kept on the host, and stay those of the last whole step.
    ///
    /// # Errors
    /// The first failure of such a read.
    pub fn check_gpu(&self) -> Result<(), GpuError> {
        self.gpu.as_ref().map_or(Ok(()), |backend| backend.health())
    }

    /// Starts or stops timing the GPU's stages by its own clock, for [`World::take_gpu_usage`].
    pub fn time_gpu_stages(&mut self, times: bool) {
        if let Some(backend) = &self.gpu {
            backend.ask(|engine| {
                engine.time_stages(times);
                Ok(())
            });
        }
    }

    /// What was asked of the GPU since the last call, if the world is on one.
    pub fn take_gpu_usage(&mut self) -> Option<Usage> {
        self.gpu.as_ref().map(|backend| backend.ask(|engine| Ok(engine.take_usage())))
    }

    /// For what only the CPU's solver records. A failure is left for the next step to report.
    pub(super) fn leave_gpu_for_records(&mut self) {
        if self.gpu.is_some() && self.return_to_cpu().is_ok() {
            self.warnings.push(Warning::on_cpu(RECORDS.into(), self.time()));
        }
    }

    pub(super) fn return_to_cpu(&mut self) -> Result<(), GpuError> {
        let Some(gpu) = &self.gpu else { return Ok(()) };
        let bodies = gpu.bodies(&self.backend);
        gpu.health()?;
        self.backend.insert(&self.model, bodies.into_iter().filter(|body| !gpu.is_held(body.group)));
        if let Some(gpu) = self.gpu.take() {
            self.backend.solver = gpu.solver;
        }
        self.backend.settle(&self.model).map_err(|error| GpuError::Input(error.to_string()))
    }
}

const RECORDS: &str = "records of the contact problem or of its convergence";
