//! A scene's text: checking it, making a world of it, and running it to files.

use std::path::PathBuf;
use std::sync::Arc;

use conestep::gpu::{Adapter, Gpu};
use conestep::multibody::{self, ModelError};
use conestep::scene::{BuiltInScene, Observer, RunError, RunOptions, Scene, SceneSource};
use pyo3::prelude::*;

use crate::errors;
use crate::threads::{Caller, compute};
use crate::world::World;

/// Each built-in scene's name and description.
#[pyfunction]
pub(crate) fn built_in() -> Vec<(&'static str, &'static str)> {
    BuiltInScene::all().iter().map(|scene| (scene.name(), scene.description())).collect()
}

#[pyclass(frozen, module = "conestep._native")]
pub(crate) struct Source(SceneSource);

#[pymethods]
impl Source {
    /// Its file paths start from `folder`.
    #[new]
    fn new(name: String, text: String, folder: PathBuf, overrides: Vec<String>) -> Self {
        Self(
            overrides
                .into_iter()
                .fold(SceneSource::from_text(name, text).with_folder(folder), SceneSource::with_override),
        )
    }

    /// The name and the text of a file, or of a built-in scene.
    #[staticmethod]
    fn find(path_or_name: PathBuf) -> PyResult<(String, String)> {
        SceneSource::find(path_or_name).map(|it| (it.name().into(), it.text().into())).map_err(errors::scene)
    }

    /// Its likely mistakes.
    fn check(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        compute(py, 0, |_| Ok(self.load(None)?.facts().warnings().to_vec()))?
    }

    /// The world at time 0, the steps of the scene's duration, and its likely mistakes.
    fn world(
        &self,
        py: Python<'_>,
        threads: usize,
        device: Option<&str>,
    ) -> PyResult<(World, u64, Vec<String>)> {
        compute(py, threads, |_| {
            let scene = self.load(device)?;
            let (steps, warnings) = (scene.steps(), scene.facts().warnings().to_vec());
            Ok((World::new(Some(scene.into_world()), threads), steps, warnings))
        })?
    }

    /// Writes the results and the report. The two hooks are called with the world before
    /// each step, and with each warning.
    fn run(
        &self,
        py: Python<'_>,
        place: (PathBuf, bool, bool),
        on: (usize, Option<String>),
        hooks: (Option<Py<PyAny>>, Py<PyAny>),
    ) -> PyResult<()> {
        let (folder, force, resume) = place;
        let (threads, device) = on;
        let (control, warn) = hooks;
        let lent = Py::new(py, World::new(None, threads))?;
        let hooks = Arc::new(Hooks { control, warn, lent });
        compute(py, threads, |caller| {
            let scene = self.load(device.as_deref())?;
            let stand_in = hooks.control.as_ref().map(|_| multibody::WorldBuilder::new(1.0).build());
            let mut observer = Bridge {
                caller,
                hooks: Arc::clone(&hooks),
                stand_in: stand_in.transpose().map_err(errors::failed)?,
            };
            if caller.must_stop() {
                return Ok(());
            }
            let options = RunOptions::new(&folder).with_force(force).with_resume(resume);
            let outcome = scene.run(&options.with_interrupt(caller.interrupt()), &mut observer);
            if let Some(error) = outcome.as_ref().err().filter(|_| caller.must_stop()) {
                // The exception that is waiting will be raised in its place.
                observer.warning(&error.to_string());
            }
            let has_results = outcome.as_ref().err().is_none_or(RunError::has_results);
            let report = has_results.then(|| conestep::render::write_report(&folder, self.0.text()));
            outcome.map_err(|error| match error {
                RunError::SceneChanged(error) => errors::scene(error),
                RunError::Occupied { .. } => {
                    errors::input(format!("{error}; pass resume=True or force=True"))
                }
                _ if has_results => errors::failed(error),
                _ => errors::input(error),
            })?;
            report.transpose().map(drop).map_err(errors::failed)
        })?
    }
}

impl Source {
    /// A `device` that is empty stands for the best GPU, and none for the CPU.
    fn load(&self, device: Option<&str>) -> PyResult<Scene> {
        let open =
            |name: &str| Gpu::open(&if name.is_empty() { Adapter::best() } else { Adapter::find(name) }?);
        let gpu = device.map(open).transpose().map_err(errors::input)?;
        let mut scene = self.0.load().map_err(errors::scene)?;
        gpu.iter().try_for_each(|gpu| scene.use_gpu(gpu)).map_err(errors::input)?;
        Ok(scene)
    }
}

struct Hooks {
    control: Option<Py<PyAny>>,
    warn: Py<PyAny>,
    /// Has the run's world while `control` is called, and none in between.
    lent: Py<World>,
}

struct Bridge<'a> {
    caller: &'a Caller,
    hooks: Arc<Hooks>,
    /// An empty world, which takes the place of the run's while Python has that.
    stand_in: Option<multibody::World>,
}

impl Observer for Bridge<'_> {
    fn control(&mut self, world: &mut multibody::World) -> Result<(), ModelError> {
        let Some(stand_in) = self.stand_in.take() else { return Ok(()) };
        let (hooks, lent) = (Arc::clone(&self.hooks), self.hooks.lent.get());
        lent.lend(std::mem::replace(world, stand_in));
        self.caller.call(move |py| {
            hooks.control.iter().try_for_each(|control| control.call1(py, (&hooks.lent,)).map(drop))
        });
        self.stand_in = lent.take_back().map(|own| std::mem::replace(world, own));
        Ok(())
    }

    fn must_stop(&mut self) -> bool {
        self.caller.must_stop()
    }

    fn warning(&mut self, warning: &str) {
        let (hooks, warning) = (Arc::clone(&self.hooks), warning.to_owned());
        self.caller.call(move |py| hooks.warn.call1(py, (warning,)).map(drop));
    }
}
