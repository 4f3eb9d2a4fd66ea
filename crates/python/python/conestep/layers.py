"""Collision detection and the solver, each alone, on arrays. All release the GIL."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import Reals, count, reals, wholes
from .errors import InputError

Method: TypeAlias = Literal["auto", "sweeps", "newton", "apgd", "pgs", "pgj"]
Model: TypeAlias = Literal["coulomb", "relaxed"]


@dataclass(kw_only=True, frozen=True, eq=False)
class Contacts:
    """Spheres that touch, with a row for each pair.

    Attributes:
        pairs: The indices of the two, the lower first.
        normal: From the first towards the second.
        gap: Between them, m; negative if they overlap.
    """

    pairs: NDArray[np.int64]
    normal: Reals
    gap: Reals


@dataclass(kw_only=True, frozen=True, eq=False)
class SphereSolution:
    """What `solve_spheres` finds.

    Attributes:
        impulse: Of each contact on its second sphere, N·s.
        velocity: Of each sphere afterwards, m/s.
        angular_velocity: The same, rad/s.
        converged: Whether the tolerance was met.
        iterations: The solver's sweeps or steps.
        residual: The remaining error, on the scale of the tolerance.
    """

    impulse: Reals
    velocity: Reals
    angular_velocity: Reals
    converged: bool
    iterations: int
    residual: float


@dataclass(kw_only=True, frozen=True, eq=False)
class MatrixSolution:
    """What `solve_matrix` finds.

    Attributes:
        impulse: r, with three numbers for each contact, the normal first.
        velocity: u, likewise.
        converged: Whether the tolerance was met.
        iterations: The solver's sweeps or steps.
        error: |r - P(r - u)| / |q|, as FCLIB has it.
    """

    impulse: Reals
    velocity: Reals
    converged: bool
    iterations: int
    error: float


def find_contacts(
    centers: ArrayLike,
    radii: ArrayLike,
    *,
    margin: float = 0.0,
    periodic: Mapping[str, tuple[float, float]] | None = None,
) -> Contacts:
    """Finds every two spheres that touch.

    Args:
        centers: A row for each sphere, m.
        radii: One for each, or one for all, m.
        margin: Also finds the pairs that would touch if each sphere grew by this share of its radius.
        periodic: The range of each axis that wraps round, as in `{"x": (0, 1)}`.
    """
    points, ranges = reals("centers", centers, -1, 3), dict(periodic or {})
    if not set(ranges) <= set("xyz"):
        raise InputError(f"periodic: has the keys {sorted(ranges)}, but takes only x, y and z")
    axes = [("xyz".index(axis), low, high) for axis, (low, high) in ranges.items()]
    pairs, normal, gap = _native.find_contacts((points, reals("radii", radii, len(points))), margin, axes)
    return Contacts(pairs=pairs, normal=normal, gap=gap)


def _settings(method: Method, model: Model, max_iterations: int | None) -> tuple[str, str, int | None]:
    return method, model, count("max_iterations", max_iterations) or None


def solve_spheres(
    *,
    velocity: ArrayLike,
    mass: ArrayLike,
    radius: ArrayLike,
    pairs: ArrayLike,
    normal: ArrayLike,
    friction: ArrayLike,
    bias: ArrayLike = 0.0,
    angular_velocity: ArrayLike = 0.0,
    method: Method = "auto",
    model: Model = "coulomb",
    tolerance: float = 1.0,
    speed_scale: float = 0.0,
    max_iterations: int | None = None,
) -> SphereSolution:
    """Finds the impulses of contacts among solid spheres. Where one value serves all, one will do.

    Args:
        velocity: A row for each sphere: what it would have without contacts, m/s.
        mass: Of each, kg.
        radius: Of each, m.
        pairs: A row for each contact: the indices of its two spheres. A first of -1 is a wall.
        normal: Of each contact, from its first side to its second, and of unit length.
        friction: Each contact's coefficient.
        bias: How fast its sides may still close, m/s: its gap over the time step.
        angular_velocity: Of each sphere without contacts, rad/s.
        method: As `solver.method` in a scene; and so are `tolerance` and `max_iterations`.
        model: Coulomb's law, or its convex relaxation.
        speed_scale: What errors are judged against when all is quiet, m/s: gravity times the step.
    """
    free, ends = reals("velocity", velocity, -1, 3), wholes("pairs", pairs)
    spheres, contacts = len(free), len(reals("pairs", ends, -1, 2))
    spin = reals("angular_velocity", angular_velocity, spheres, 3)
    laws = reals("bias", bias, contacts), reals("friction", friction, contacts)
    (impulse, after, spin), (converged, iterations, residual) = _native.solve_spheres(
        (reals("mass", mass, spheres), reals("radius", radius, spheres), free, spin),
        (ends.reshape(contacts, 2), reals("normal", normal, contacts, 3), *laws),
        (_settings(method, model, max_iterations), tolerance, speed_scale),
    )
    return SphereSolution(
        impulse=impulse,
        velocity=after,
        angular_velocity=spin,
        converged=converged,
        iterations=iterations,
        residual=residual,
    )


def solve_matrix(
    matrix: Any,
    free_velocity: ArrayLike,
    friction: ArrayLike,
    *,
    guess: ArrayLike = 0.0,
    method: Method = "auto",
    model: Model = "coulomb",
    tolerance: float = 1e-8,
    max_iterations: int | None = None,
) -> MatrixSolution:
    """Solves u = W r + q under friction, with three rows for each contact, the normal first.

    Args:
        matrix: W, as a dense array or as a sparse one of SciPy's.
        free_velocity: q.
        friction: Each contact's coefficient, or one for all.
        guess: The r to start from.
        method: As for `conestep solve`; and so are `tolerance` and `max_iterations`.
        model: Coulomb's law, or its convex relaxation.
    """
    free = reals("free_velocity", free_velocity, -1)
    size = len(free)
    if np.shape(matrix) != (size, size) or size % 3:
        raise InputError(
            f"matrix: has the shape {np.shape(matrix)} for {size} velocities, but needs 3 a contact"
        )
    if hasattr(matrix, "tocoo"):
        sparse = matrix.tocoo()
        places, entries = np.column_stack([sparse.row, sparse.col]), sparse.data
    else:
        dense = reals("matrix", matrix, size, size)
        places, entries = np.argwhere(dense), dense[dense != 0]
    (impulse, velocity), (converged, iterations, error) = _native.solve_matrix(
        (wholes("matrix", places), reals("matrix", entries, -1)),
        (free, reals("friction", friction, size // 3), reals("guess", guess, size)),
        (_settings(method, model, max_iterations), tolerance),
    )
    return MatrixSolution(
        impulse=impulse, velocity=velocity, converged=converged, iterations=iterations, error=error
    )
