//! A world that Python steps, reads and changes.

use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use conestep::multibody::{self, BodyId, BodyState, Checkpoint, Coordinate, DQuat, JointId, Motor, Wrench};
use conestep::render::Picture;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::arrays::{column, rows, table, values, vectors};
use crate::errors::{choice, failed, input};
use crate::forks;
use crate::pictures::{self, Drawn, Style};
use crate::stepped::Stepped;
use crate::threads::{Caller, compute};

#[pyclass(frozen, module = "conestep._native")]
pub(crate) struct World {
    /// `None` for a run's world, outside the calls of its controller.
    inner: Mutex<Option<multibody::World>>,
    is_lent: bool,
    threads: usize,
    /// The process that put it on a GPU, if one did.
    gpu_process: Option<u32>,
}

impl Drop for World {
    fn drop(&mut self) {
        // To free a parent's device would wait for its driver.
        if self.is_forked() {
            std::mem::forget(self.inner.get_mut().unwrap_or_else(PoisonError::into_inner).take());
        }
    }
}

/// A joint's position, speed and gap, whether it is closed, and whether it broke.
type Stance = (f64, f64, f64, bool, bool);
/// A force and a torque.
type Load = ([f64; 3], [f64; 3]);
type Rows<'py> = Option<PyReadonlyArray2<'py, f64>>;

impl World {
    /// Without a world, it is to be lent one.
    pub(crate) fn new(world: Option<multibody::World>, threads: usize) -> Self {
        let gpu_process = world.as_ref().and_then(multibody::World::gpu).map(|_| std::process::id());
        Self { is_lent: world.is_none(), inner: Mutex::new(world), threads, gpu_process }
    }

    fn is_forked(&self) -> bool {
        self.gpu_process.is_some_and(|process| process != std::process::id())
    }

    fn waited_for(&self) -> MutexGuard<'_, Option<multibody::World>> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn lend(&self, world: multibody::World) {
        *self.waited_for() = Some(world);
    }

    pub(crate) fn take_back(&self) -> Option<multibody::World> {
        self.waited_for().take()
    }

    /// For work that takes no time to speak of. Waiting for another thread here would hold the GIL against it.
    fn with<T>(&self, work: impl FnOnce(&mut multibody::World) -> PyResult<T>) -> PyResult<T> {
        if self.is_forked() {
            return Err(input(format!(
                "this world is on a GPU of the process that this one was forked from; {}, and make each one's world there",
                forks::REMEDY
            )));
        }
        let mut guard = match self.inner.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(input("the world is in use by another thread")),
            Err(TryLockError::Poisoned(_)) => {
                return Err(failed("the world was spoilt by an earlier failure"));
            }
            Ok(guard) => guard,
        };
        let world = guard
            .as_mut()
            .ok_or_else(|| input("a run's world can be used only while its controller is called"))?;
        // What a failed read gave is neither a value nor the caller's fault.
        let outcome = work(world);
        world.check_gpu().map_err(failed).and(outcome)
    }

    /// For work that does.
    fn computing<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut multibody::World, &Caller) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        compute(py, self.threads, |caller| self.with(|world| work(world, caller)))?
    }

    fn refuse_if_lent(&self, what: &str) -> PyResult<()> {
        if self.is_lent {
            Err(input(format!("a controller cannot {what} the world of its run")))
        } else {
            Ok(())
        }
    }
}

fn body(world: &multibody::World, name: &str) -> PyResult<BodyId> {
    world.body(name).ok_or_else(|| input(format!("no body is named `{name}`")))
}

fn joint(world: &multibody::World, name: &str) -> PyResult<JointId> {
    world.joint(name).ok_or_else(|| input(format!("no joint is named `{name}`")))
}

fn load(wrench: Wrench) -> Load {
    (wrench.force().to_array(), wrench.torque().to_array())
}

fn arrays<'py>(py: Python<'py>, states: &[BodyState]) -> PyResult<Bound<'py, PyDict>> {
    let (arrays, each) = (PyDict::new(py), || states.iter());
    arrays.set_item("id", column(py, each().map(|it| it.id().to_u64())))?;
    arrays.set_item("group", column(py, each().map(|it| it.group() as u32)))?;
    arrays.set_item("position", vectors(py, each().map(BodyState::position))?)?;
    arrays.set_item(
        "rotation",
        table(py, each().map(|it| it.rotation().to_array()).map(|[x, y, z, w]| [w, x, y, z]))?,
    )?;
    arrays.set_item("velocity", vectors(py, each().map(BodyState::velocity))?)?;
    arrays.set_item("angular_velocity", vectors(py, each().map(BodyState::angular_velocity))?)?;
    arrays.set_item("radius", column(py, each().map(BodyState::radius)))?;
    arrays.set_item("mass", column(py, each().map(BodyState::mass)))?;
    Ok(arrays)
}

#[pymethods]
impl World {
    #[staticmethod]
    fn to_be_lent(threads: usize) -> Self {
        Self::new(None, threads)
    }

    /// If the name is that of a merged link, the name of the body that it is a part of.
    fn body_of_link(&self, name: &str) -> PyResult<Option<String>> {
        self.with(|world| {
            let body = world.body(name).and_then(|id| world.merged_into(id));
            Ok(body.and_then(|body| world.group_name(body.to_u64() as usize)).map(str::to_owned))
        })
    }

    /// The time, the steps taken, the length of one, and the number of free bodies.
    fn counts(&self) -> PyResult<(f64, u64, f64, usize)> {
        self.with(|world| Ok((world.time(), world.steps(), world.step_size(), world.body_count())))
    }

    /// Of the groups, and of the joints.
    fn names(&self) -> PyResult<(Vec<String>, Vec<String>)> {
        self.with(|it| {
            Ok((
                it.group_names().map(Into::into).collect(),
                it.joints().map(|it| it.1.name().into()).collect(),
            ))
        })
    }

    fn removed(&self) -> PyResult<Vec<(String, f64)>> {
        self.with(|world| Ok(world.removed().map(|(name, mass)| (name.into(), mass)).collect()))
    }

    /// A run passes its world's warnings on by itself.
    fn take_warnings(&self) -> PyResult<Vec<String>> {
        self.with(|it| {
            Ok(if self.is_lent {
                Vec::new()
            } else {
                it.take_warnings().iter().map(ToString::to_string).collect()
            })
        })
    }

    fn kinetic_energy(&self, py: Python<'_>) -> PyResult<f64> {
        self.computing(py, |world, _| Ok(world.kinetic_energy()))
    }

    fn max_overlap(&self, py: Python<'_>) -> PyResult<f64> {
        self.computing(py, |world, _| Ok(world.max_overlap()))
    }

    fn step(&self, py: Python<'_>, count: u64) -> PyResult<Stepped> {
        self.refuse_if_lent("step")?;
        self.computing(py, |world, caller| {
            world.set_interrupt(caller.interrupt());
            let mut steps = (0..count).take_while(|_| !caller.must_stop());
            steps.try_fold(Stepped::default(), |sum, _| Ok(sum.and(&world.step().map_err(failed)?)))
        })
    }

    /// The arrays of the body or the merged link with this name, or else of all free bodies.
    fn state<'py>(&self, py: Python<'py>, name: Option<&str>) -> PyResult<Bound<'py, PyDict>> {
        let states =
            match self.with(|world| Ok(name.and_then(|name| world.body(name)).map(|id| world.state(id))))? {
                Some(state) => Vec::from_iter(state),
                None => self.computing(py, |world, _| Ok(world.states().collect()))?,
            };
        arrays(py, &states)
    }

    fn set_state(
        &self,
        py: Python<'_>,
        ids: PyReadonlyArray1<'_, u64>,
        pose: (Rows<'_>, Rows<'_>),
        motion: (Rows<'_>, Rows<'_>),
    ) -> PyResult<()> {
        let (position, rotation) = pose;
        let (velocity, spin) = motion;
        let (ids, rotation) =
            (values(&ids), rotation.as_ref().map(rows::<f64, 4>).transpose()?.unwrap_or_default());
        let of =
            |array: &Rows<'_>| array.as_ref().map(rows::<f64, 3>).transpose().map(Option::unwrap_or_default);
        let (position, velocity, spin) = (of(&position)?, of(&velocity)?, of(&spin)?);
        self.computing(py, |world, _| {
            let present: Vec<BodyState> = world.states().collect();
            let changed = ids.iter().enumerate().map(|(row, id)| {
                let place = present.binary_search_by_key(id, |state| state.id().to_u64());
                let state = present
                    [place.map_err(|_| input(format!("no free body that is present has the id {id}")))?];
                let state = position.get(row).map_or(state, |&it| state.with_position(it.into()));
                let state = rotation
                    .get(row)
                    .map_or(state, |&[w, x, y, z]| state.with_rotation(DQuat::from_xyzw(x, y, z, w)));
                let state = velocity.get(row).map_or(state, |&it| state.with_velocity(it.into()));
                Ok(spin.get(row).map_or(state, |&it| state.with_angular_velocity(it.into())))
            });
            world.set_states(changed.collect::<PyResult<Vec<_>>>()?).map_err(input)
        })
    }

    fn take_force(&self, name: &str) -> PyResult<Load> {
        let untracked = || {
            input(format!("`{name}` is not among the names in output.track, so its forces are not summed"))
        };
        self.with(|world| world.take_contact_wrench(body(world, name)?).map(load).ok_or_else(untracked))
    }

    fn joint(&self, name: &str) -> PyResult<Option<Stance>> {
        let state = self.with(|world| Ok(world.joint_state(joint(world, name)?)))?;
        Ok(state.map(|it| (it.position(), it.speed(), it.gap(), it.is_closed(), it.is_broken())))
    }

    fn take_reaction(&self, name: &str) -> PyResult<(f64, Load)> {
        let reaction =
            self.with(|world| Ok(world.take_joint_reaction(joint(world, name)?).unwrap_or_default()))?;
        Ok((reaction.effort(), load(reaction.wrench())))
    }

    fn set_motor(&self, name: &str, goal: &str, value: f64, max_effort: Option<f64>) -> PyResult<()> {
        let goals = [
            ("position", Motor::position as fn(f64) -> Motor),
            ("speed", Motor::speed),
            ("effort", Motor::effort),
        ];
        let motor = max_effort.into_iter().fold(choice("goal", goal, &goals)?(value), Motor::with_max_effort);
        self.with(|world| world.set_motor(joint(world, name)?, motor).map_err(input))
    }

    fn remove_motor(&self, name: &str) -> PyResult<()> {
        self.with(|world| {
            let id = joint(world, name)?;
            let own = world.joints().find(|it| it.0 == id).map(|it| it.1.coordinate().clone());
            world
                .set_coordinate(id, own.map_or_else(Coordinate::new, Coordinate::without_motor))
                .map_err(input)
        })
    }

    fn record_contacts(&self, records: bool) -> PyResult<()> {
        self.refuse_if_lent("change what is recorded in")?;
        self.with(|world| {
            world.record_contacts(records);
            Ok(())
        })
    }

    fn contacts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (contacts, arrays) = (self.with(|world| Ok(Vec::from_iter(world.contacts())))?, PyDict::new(py));
        arrays.set_item("ids", table(py, contacts.iter().map(|it| it.bodies().map(BodyId::to_u64)))?)?;
        arrays.set_item("point", vectors(py, contacts.iter().map(|it| it.point()))?)?;
        arrays.set_item("normal", vectors(py, contacts.iter().map(|it| it.normal()))?)?;
        arrays.set_item("force", vectors(py, contacts.iter().map(|it| it.force()))?)?;
        Ok(arrays)
    }

    fn save<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let mut bytes = Vec::new();
        self.computing(py, |world, _| world.save(&[], &mut bytes).map_err(failed))?;
        Ok(PyBytes::new(py, &bytes))
    }

    fn restore(&self, py: Python<'_>, bytes: &[u8]) -> PyResult<()> {
        self.refuse_if_lent("restore")?;
        self.computing(py, |world, _| {
            Checkpoint::from_bytes(bytes.to_vec()).and_then(|it| world.restore(&it)).map_err(input)
        })
    }

    fn picture<'py>(&self, py: Python<'py>, style: &Style) -> PyResult<Drawn<'py>> {
        pictures::drawn(
            py,
            &self.computing(py, |world, _| Picture::of(world, &style.0).map_err(pictures::error))?,
        )
    }
}
