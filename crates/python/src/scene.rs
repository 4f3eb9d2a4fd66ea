//! A scene's text: checking it, making a world of it, and running it to files.

use std::path::PathBuf;
use std::sync::Arc;

use conestep::scene::{BuiltInScene, Observer, RunError, RunOptions, Scene, SceneSource};
use pyo3::prelude::*;

use crate::steering::{Bridge, Hooks};
use crate::threads::compute;
use crate::world::World;
use crate::{errors, forks};

/// Each built-in scene's name and description.
#[pyfunction]
pub(crate) fn built_in() -> Vec<(&'static str, &'static str)> {
    BuiltInScene::all().iter().map(|scene| (scene.name(), scene.description())).collect()
}

#[pyclass(frozen, module = "conestep._native")]
pub(crate) struct Source(SceneSource);

#[pymethods]
impl Source {
    /// Its file paths start from `folder`. A text that `is_generated` has no lines that the user knows.
    #[new]
    fn new(name: String, text: String, folder: PathBuf, overrides: Vec<String>, is_generated: bool) -> Self {
        let source = SceneSource::from_text(name, text).with_folder(folder);
        let source = if is_generated { source.generated() } else { source };
        Self(overrides.into_iter().fold(source, SceneSource::with_override))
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

    /// Writes the results and the report. For the `hooks` see [`Hooks`].
    fn run(
        &self,
        py: Python<'_>,
        place: (PathBuf, bool, bool),
        on: (usize, Option<String>),
        hooks: (Py<PyAny>, Option<Py<World>>),
    ) -> PyResult<()> {
        let (folder, force, resume) = place;
        let (threads, device) = on;
        let hooks = Arc::new(Hooks { steering: hooks.0, lent: hooks.1 });
        compute(py, threads, |caller| {
            let scene = self.load(device.as_deref())?;
            let mut observer = Bridge::new(caller, Arc::clone(&hooks))?;
            if caller.must_stop() {
                return Ok(());
            }
            let options = RunOptions::new(&folder).with_force(force).with_resume(resume);
            let outcome = scene.run(&options.with_interrupt(caller.interrupt()), &mut observer);
            if let Some(error) = outcome.as_ref().err().filter(|_| caller.must_stop()) {
                // The exception that is waiting will be raised in its place.
                observer.warning(&error.to_string());
            }
            if let Some(cause) = observer.refusal {
                return Err(errors::input(format!("cannot resume in {}: {cause}", folder.display())));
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
        let gpu = device.map(forks::open_gpu).transpose()?;
        let mut scene = self.0.load().map_err(errors::scene)?;
        gpu.iter().try_for_each(|gpu| scene.use_gpu(gpu)).map_err(errors::input)?;
        Ok(scene)
    }
}
