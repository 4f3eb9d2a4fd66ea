"""The examples, made small."""

import runpy
from pathlib import Path

import numpy as np
import pytest


def example(name):
    return runpy.run_path(str(Path(__file__).parents[1] / "examples" / name))


def test_a_wider_outlet_gives_more_flow():
    flow = example("outlet_study.py")["flow"]
    narrow, wide = (flow(outlet, count=1200) for outlet in (0.05, 0.07))
    assert 1.8 < wide / narrow < 4.5


def test_the_slope_of_a_cone_is_measured_and_a_root_is_found():
    script = example("calibrate_friction.py")
    points = np.random.default_rng(1).uniform((-1, -1, 0), 1, (200_000, 3))
    cone = points[points[:, 2] < 0.1 + (1 - np.hypot(*points.T[:2])) * np.tan(np.radians(27))]
    assert script["slope"](cone, 1) == pytest.approx(27, abs=0.5)
    assert script["calibrate"](lambda friction: 50 * friction**0.5, 25, 0.1) == pytest.approx(0.25, abs=0.003)
    assert script["angle_of_repose"](0.03, count=600) + 5 < script["angle_of_repose"](0.7, count=600)
