"""A simulation that a script steps by itself."""

from __future__ import annotations

import math
import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments, _native
from ._arguments import PathLike
from .errors import InputError
from .pictures import Picture, Style
from .state import ContactForces, JointState, Reaction, State, StepReport, Wrench


class World:
    """Bodies and grains at some time. `Scene.world` makes one.

    Its work releases the GIL, so worlds can be stepped side by side in threads. One world serves one thread
    at a time. A name that it does not know raises an `InputError`. A read of what was lost with a GPU
    raises a `RunError`.
    """

    def __init__(self, native: _native.World, planned_steps: int) -> None:
        self._native = native
        self._planned_steps = planned_steps
        # Counts the calls that would not have the same effect if they were made again.
        self._marks = 0

    @property
    def time(self) -> float:
        """The simulated time, s."""
        return self._native.counts()[0]

    @property
    def steps(self) -> int:
        """The number of steps taken."""
        return self._native.counts()[1]

    @property
    def step_size(self) -> float:
        """The length of a step, s."""
        return self._native.counts()[2]

    @property
    def body_count(self) -> int:
        """The number of free bodies and grains that are present."""
        return self._native.counts()[3]

    @property
    def groups(self) -> list[str]:
        """The names of the bodies, and then of the groups of grains."""
        return self._native.names()[0]

    @property
    def joints(self) -> list[str]:
        """The names of the joints and springs."""
        return self._native.names()[1]

    @property
    def removed(self) -> dict[str, float]:
        """The mass that each sink has taken so far, kg."""
        return dict(self._native.removed())

    def kinetic_energy(self) -> float:
        """Returns that of the free bodies and grains, spin included, J."""
        return self._native.kinetic_energy()

    def max_overlap(self) -> float:
        """Returns the deepest overlap now, as a share of the smaller body's diameter."""
        return self._native.max_overlap()

    def step(self, count: int = 1) -> StepReport:
        """Takes some steps. Ctrl-C ends them within about a second, and the world can then go on.

        It warns of pinched grains, stalled motors, deep overlap and steps that end unconverged.

        Raises:
            RunError: If a step cannot be taken however it is cut. The world is then as before that step.
        """
        count = _arguments.count("count", count, 0)
        try:
            figures = self._native.step(count)
        finally:
            _arguments.warn(self._native.take_warnings())
        report = StepReport(converged=figures["unconverged_steps"] == 0, **figures)
        _arguments.warn_of_unconverged(report.unconverged_steps)
        return report

    def run(self, until: float | None = None) -> StepReport:
        """Steps on to the first step that reaches a time, s, or else to the end of the scene's duration."""
        if until is not None and not math.isfinite(until):
            raise InputError(f"until: is {until}, but must be finite")
        # The slack keeps rounding from adding a step.
        steps = self._planned_steps if until is None else math.ceil(until / self.step_size * (1 - 1e-14))
        return self.step(max(steps - self.steps, 0))

    def state(self, name: str | None = None) -> State:
        """Returns all free bodies and grains, or one group, or one body, which may be a fixed one.

        A robot's link that was merged into a body has the pose and velocity of its own frame, and the group,
        radius and mass of that body.
        """
        groups = [] if name is None else self.groups
        if name is not None and name not in groups:
            if self._native.body_of_link(name) is None:
                raise InputError(f"no body or group of grains is named `{name}`")
            return State(**self._native.state(name))
        state = State(**self._native.state(name))
        return state if name is None else state[state.group == groups.index(name)]

    def set_state(
        self,
        bodies: State | str | ArrayLike,
        *,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        angular_velocity: ArrayLike | None = None,
    ) -> None:
        """Sets the poses and velocities of free bodies.

        The next steps part bodies that then overlap, and shut joints that stand open, without adding speed.

        Args:
            bodies: A name, some ids, or a `State`, whose own arrays are then set where no others are given.
            position: A row for each body, or one for all; and so for the others. What is None stays.

        Raises:
            InputError: If a body is not a free one that is present, or a number makes no sense. Nothing has
                then changed.
        """
        given = {
            "position": position,
            "rotation": rotation,
            "velocity": velocity,
            "angular_velocity": angular_velocity,
        }
        if isinstance(bodies, State):
            given = {key: getattr(bodies, key) if rows is None else rows for key, rows in given.items()}
            bodies = bodies.id
        elif isinstance(bodies, str):
            if body := self._native.body_of_link(bodies):
                raise InputError(
                    f"`{bodies}` is a link that is fixed to `{body}`; set the state of that body"
                )
            bodies = self.state(bodies).id
        ids = _arguments.wholes("bodies", bodies).astype(np.uint64).reshape(-1)
        arrays = [
            None if rows is None else _arguments.reals(key, rows, len(ids), 4 if key == "rotation" else 3)
            for key, rows in given.items()
        ]
        self._marks += 1
        self._native.set_state(ids, (arrays[0], arrays[1]), (arrays[2], arrays[3]))

    def take_force(self, body: str) -> Wrench:
        """Returns the mean of the contacts' force on a body or a link of `output.track`.

        The mean is over the steps since the last call for it. A run's track files have means of their own.
        """
        self._marks += 1
        force, torque = self._native.take_force(body)
        return Wrench(force=np.array(force), torque=np.array(torque))

    def joint(self, name: str) -> JointState:
        """Returns the state of a joint or a spring."""
        position, speed, gap, is_closed, is_broken = self._native.joint(name)
        return JointState(position=position, speed=speed, gap=gap, is_closed=is_closed, is_broken=is_broken)

    def take_reaction(self, joint: str) -> Reaction:
        """Returns the mean of what a joint has exerted since the last call for it."""
        self._marks += 1
        effort, (force, torque) = self._native.take_reaction(joint)
        return Reaction(effort=effort, force=np.array(force), torque=np.array(torque))

    def set_motor(
        self,
        joint: str,
        *,
        position: float | None = None,
        speed: float | None = None,
        effort: float | None = None,
        max_effort: float | None = None,
    ) -> None:
        """Gives a joint a motor from the next step on, in place of any that it had.

        It keeps within the joint's `max_speed`, which a URDF file's velocity limit sets.

        Args:
            joint: Its name.
            position: To be kept, m or rad. Give just one of this, `speed` and `effort`.
            speed: To be kept, m/s or rad/s.
            effort: To be exerted, N or N·m.
            max_effort: The most that it may take for a position or a speed.
        """
        given = {"position": position, "speed": speed, "effort": effort}
        goals = [(goal, value) for goal, value in given.items() if value is not None]
        if len(goals) != 1:
            raise InputError("a motor needs just one of position, speed and effort")
        self._native.set_motor(joint, *goals[0], max_effort)

    def remove_motor(self, joint: str) -> None:
        """Takes a joint's motor away. Its limits, damping, friction and spring stay."""
        self._native.remove_motor(joint)

    def record_contacts(self, records: bool = True) -> None:
        """Starts or stops keeping each step's contacts, for `contacts` and for pictures of force chains."""
        self._native.record_contacts(records)

    def contacts(self) -> ContactForces:
        """Returns the contacts that carried load in the last step. There are none unless it was recorded."""
        return ContactForces(**self._native.contacts())

    def save(self, path: PathLike | None = None) -> bytes:
        """Returns a checkpoint of the world, and writes it to a file if one is named.

        An earlier file of that name is replaced only once the new one is whole.
        """
        checkpoint = self._native.save()
        if path is not None:
            unfinished = Path(f"{os.fspath(path)}.unfinished")
            try:
                with unfinished.open("wb") as file:
                    file.write(checkpoint)
                    file.flush()
                    os.fsync(file.fileno())
                unfinished.replace(path)
            finally:
                unfinished.unlink(missing_ok=True)
        return checkpoint

    def restore(self, checkpoint: bytes | PathLike) -> None:
        """Takes the state of a checkpoint, from `save` or from a run, and goes on from it to the same bits.

        The world must have the same step, bodies, grains, walls and joints: in name, shape, size, mass and
        number. So a study may settle a bed once, and restore it into worlds with other friction, restitution,
        gravity, loads or motors.

        Raises:
            InputError: If it is damaged, or of a world with other parts. It names the first difference, and
                nothing has then changed.
        """
        self._native.restore(checkpoint if isinstance(checkpoint, bytes) else Path(checkpoint).read_bytes())
        _arguments.warn(self._native.take_warnings())

    def picture(self, style: Style | None = None) -> Picture:
        """Draws the world as it stands. A notebook shows the picture by itself."""
        return Picture(*self._native.picture((style or Style())._to_native()))

    def __repr__(self) -> str:
        return f"<World of {self.body_count} bodies at {self.time:g} s>"
