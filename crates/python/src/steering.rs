//! A run's observer, which passes each call on to the `Steering` of `_control.py`.

use std::io;
use std::sync::{Arc, mpsc};

use conestep::multibody::{self, ModelError, WorldBuilder};
use conestep::scene::{LastControl, Observer};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::errors;
use crate::threads::Caller;
use crate::world::World;

/// Python may raise a waiting signal's exception as a hook is entered, so one that must answer is asked so often.
const ATTEMPTS: usize = 3;

pub(crate) struct Hooks {
    pub(crate) steering: Py<PyAny>,
    /// If there is a controller: has the run's world while that is called, and none in between.
    pub(crate) lent: Option<Py<World>>,
}

pub(crate) struct Bridge<'a> {
    caller: &'a Caller,
    hooks: Arc<Hooks>,
    /// An empty world, which takes the place of the run's while Python has that.
    stand_in: Option<multibody::World>,
    /// Those before the controller's last call.
    steps: u64,
    /// Why the controller cannot take up a checkpoint.
    pub(crate) refusal: Option<String>,
}

impl<'a> Bridge<'a> {
    pub(crate) fn new(caller: &'a Caller, hooks: Arc<Hooks>) -> PyResult<Self> {
        let stand_in = hooks.lent.as_ref().map(|_| WorldBuilder::new(1.0).build());
        Ok(Self {
            caller,
            hooks,
            stand_in: stand_in.transpose().map_err(errors::failed)?,
            steps: 0,
            refusal: None,
        })
    }

    /// Has Python's thread call a hook. An exception gives `None`, and stops the run.
    fn tell<T: Send + 'static>(
        &self,
        hook: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T> + Send + 'static,
    ) -> Option<T> {
        let (hooks, (answer, answers)) = (Arc::clone(&self.hooks), mpsc::channel());
        self.caller.call(move |py| hook(hooks.steering.bind(py)).map(|value| drop(answer.send(value))));
        answers.try_recv().ok()
    }

    /// The same for a hook that may be called again.
    fn ask<T: Send + 'static>(
        &self,
        hook: impl Fn(&Bound<'_, PyAny>) -> PyResult<T> + Clone + Send + 'static,
    ) -> Option<T> {
        (0..ATTEMPTS).find_map(|_| self.tell(hook.clone()))
    }
}

impl Observer for Bridge<'_> {
    fn control(&mut self, world: &mut multibody::World) -> Result<(), ModelError> {
        let (hooks, steps) = (Arc::clone(&self.hooks), world.steps());
        self.steps = steps;
        let Some((lent, stand_in)) = hooks.lent.as_ref().zip(self.stand_in.take()) else { return Ok(()) };
        lent.get().lend(std::mem::replace(world, stand_in));
        self.tell(move |steering| steering.call_method1("call", (steps,)).map(drop));
        self.stand_in = lent.get().take_back().map(|own| std::mem::replace(world, own));
        Ok(())
    }

    fn must_stop(&mut self) -> bool {
        self.caller.must_stop()
    }

    fn last_control(&mut self) -> LastControl {
        let steps = self.steps;
        match self
            .ask(move |steering| steering.call_method1("last_call", (steps,))?.extract::<String>())
            .as_deref()
        {
            Some("whole") => LastControl::Whole,
            Some("repeatable") => LastControl::Repeatable,
            _ => LastControl::Partial,
        }
    }

    fn warning(&mut self, warning: &str) {
        let warning = warning.to_owned();
        self.tell(move |steering| steering.call_method1("warn", (warning,)).map(drop));
    }

    fn save(&mut self) -> Vec<u8> {
        if self.hooks.lent.is_none() {
            return Vec::new();
        }
        self.ask(|steering| Ok(steering.call_method0("save")?.cast::<PyBytes>()?.as_bytes().to_vec()))
            .unwrap_or_else(|| br#"{"unsaved": "the run was interrupted while it was being stored"}"#.into())
    }

    fn resume(&mut self, _: &multibody::World, saved: &[u8]) -> io::Result<()> {
        let saved: Arc<[u8]> = saved.into();
        let answer = self.ask(move |steering| {
            steering
                .call_method1("resume", (PyBytes::new(steering.py(), &saved),))?
                .extract::<Option<String>>()
        });
        self.refusal = answer.unwrap_or_else(|| Some("it was interrupted".into()));
        self.refusal.clone().map_or(Ok(()), |cause| Err(io::Error::other(cause)))
    }
}
