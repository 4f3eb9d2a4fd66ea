"""What is read from a world. All are copies, and may gain fields in later releases."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import Reals


@dataclass(kw_only=True, eq=False)
class State:
    """Bodies as arrays, with a row for each, in order of id. Indexing it takes some of the rows.

    Attributes:
        id: Each body's lasting number.
        group: Its place in `World.groups`.
        position: Of its origin, m.
        rotation: As a quaternion: w, x, y, z.
        velocity: Of its origin, m/s.
        angular_velocity: In the world frame, rad/s.
        radius: Of the ball about its centre of mass that holds it, m.
        mass: In kg.
    """

    id: NDArray[np.uint64]
    group: NDArray[np.uint32]
    position: Reals
    rotation: Reals
    velocity: Reals
    angular_velocity: Reals
    radius: Reals
    mass: Reals

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, rows: Any) -> State:
        rows = [rows] if isinstance(rows, int | np.integer) else rows
        return State(**{field.name: getattr(self, field.name)[rows] for field in fields(self)})


@dataclass(kw_only=True, frozen=True)
class StepReport:
    """How some steps went.

    Attributes:
        contacts: Those that carried load in the last step.
        iterations: The solver's sweeps in that step.
        residual: The worst of any step, on the scale of `solver.tolerance`.
        converged: Whether every step did.
        max_overlap: The deepest in any step, as a share of the smaller body's diameter.
        max_joint_gap: The widest in any step, m.
        unconverged_steps: How many ended short of the tolerance.
        cut_steps: How many were taken in shorter parts.
        pinched_grains: How many grains and loose bodies yielded for the first time.
        crushed_mass: That of the grains that were crushed and taken away, kg.
    """

    contacts: int
    iterations: int
    residual: float
    converged: bool
    max_overlap: float
    max_joint_gap: float
    unconverged_steps: int
    cut_steps: int
    pinched_grains: int
    crushed_mass: float


@dataclass(kw_only=True, frozen=True, eq=False)
class Wrench:
    """A force, N, and a torque about a body's origin, N·m."""

    force: Reals
    torque: Reals


@dataclass(kw_only=True, frozen=True, eq=False)
class Reaction:
    """What a joint exerts on its second body, motor included.

    Attributes:
        effort: Along its coordinate, N or N·m: its motor's, or without one all that acts there.
        force: In N.
        torque: About its anchor, N·m.
    """

    effort: float
    force: Reals
    torque: Reals


@dataclass(kw_only=True, frozen=True)
class JointState:
    """A joint as it stands.

    Attributes:
        position: Its coordinate, m or rad.
        speed: That coordinate's mean speed in the last step.
        gap: Between its two anchors, where they should meet, m.
        is_closed: Whether it holds its bodies now.
        is_broken: Whether it gave way under its load.
    """

    position: float
    speed: float
    gap: float
    is_closed: bool
    is_broken: bool


@dataclass(kw_only=True, frozen=True, eq=False)
class ContactForces:
    """The contacts that carried load in a step, with a row for each.

    Attributes:
        ids: The two bodies. A fixed or driven one is first.
        point: Where the second is touched, m.
        normal: Towards the second.
        force: The mean on the second over the step, N.
    """

    ids: NDArray[np.uint64]
    point: Reals
    normal: Reals
    force: Reals
