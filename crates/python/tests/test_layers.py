"""Collision detection and the solver, alone."""

from types import SimpleNamespace

import numpy as np
import pytest

import conestep


def test_contacts_are_those_that_trying_all_pairs_finds():
    random = np.random.default_rng(1)
    centers, radii = np.asfortranarray(random.random((400, 3))), random.uniform(0.01, 0.06, 400)
    found = conestep.find_contacts(centers, radii, margin=0.1, periodic={"y": (0, 1)})
    ways = centers[None] - centers[:, None]
    ways[..., 1] -= ways[..., 1].round()
    gaps = np.linalg.norm(ways, axis=2) - radii[None] - radii[:, None]
    assert (
        sorted(found.pairs.tolist())
        == np.argwhere(np.triu(gaps <= 0.1 * (radii[None] + radii[:, None]), 1)).tolist()
    )
    first, second = found.pairs.T
    assert found.gap == pytest.approx(gaps[first, second], abs=1e-12)
    assert found.normal * (found.gap + radii[first] + radii[second])[:, None] == pytest.approx(
        ways[first, second]
    )
    assert conestep.find_contacts([], 1).pairs.shape == (0, 2)


def test_a_column_is_held_up_and_a_sliding_ball_rolls_at_five_sevenths():
    spheres = {"mass": 2, "radius": 0.5, "normal": (0, 0, 1), "friction": 0.5, "tolerance": 1e-4}
    pairs = [(level - 1, level) for level in range(5)]
    column = conestep.solve_spheres(velocity=[(0, 0, -0.1)] * 5, pairs=pairs, speed_scale=0.1, **spheres)
    assert column.converged and column.impulse[:, 2] == pytest.approx([1, 0.8, 0.6, 0.4, 0.2], rel=1e-4)
    ball = conestep.solve_spheres(velocity=[(0.7, 0, -1)], pairs=[(-1, 0)], **spheres)
    assert (ball.velocity[0, 0], ball.angular_velocity[0, 1]) == pytest.approx((0.5, 1), rel=1e-5)


def test_a_matrix_is_solved_whether_it_is_dense_or_sparse():
    entries = SimpleNamespace(row=[0, 1, 2], col=[0, 1, 2], data=[2.0] * 3)
    for matrix in (2 * np.eye(3), SimpleNamespace(shape=(3, 3), tocoo=lambda: entries)):
        solved = conestep.solve_matrix(matrix, [-2, 3, 0], 0.5)
        assert solved.converged and solved.error <= 1e-8
        assert [*solved.impulse, *solved.velocity] == pytest.approx([1, -0.5, 0, 0, 2, 0], abs=1e-6)


def test_arrays_that_make_no_sense_are_refused_by_name():
    with pytest.raises(conestep.InputError, match=r"centers: has the shape \(3,\), but needs \(n, 3\)"):
        conestep.find_contacts([0, 0, 0], 1)
    with pytest.raises(conestep.InputError, match="sphere"):
        conestep.find_contacts([[0, 0, np.nan]], 1)
    spheres = {"velocity": [(0, 0, 0)], "mass": 1, "radius": 1, "normal": (0, 0, 1), "friction": 0}
    for pairs in ([(0, 5)], [(-2, 0)], [(0, -1)]):
        with pytest.raises(conestep.InputError, match="contact"):
            conestep.solve_spheres(pairs=pairs, **spheres)
    with pytest.raises(conestep.InputError, match="method: `fast` is not one of"):
        conestep.solve_matrix(np.eye(3), [0, 0, 0], 0, method="fast")
