"""Finds the friction that gives a measured angle of repose: python calibrate_friction.py 25

Grains settle in a tube on a round table. The tube is taken away, and what stays on the table is a cone.
"""

import math
import sys
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import conestep

RADIUS = 0.005
# A length, in grain radii. It stands for the grains' lack of roundness, and sets the steepest angle.
ROLLING = 0.1


def slope(heights: NDArray[np.float64], table: float) -> float:
    """Of a cone on this radius, in degrees, from its grains' heights above its foot.

    A cone's centre of mass lies a quarter of the way up. That scatters far less than a line along its flank.
    """
    return math.degrees(math.atan(4 * heights[heights > 0].mean() / table))


def angle_of_repose(friction: float, count: int = 3000) -> float:
    """In degrees, from so many grains."""
    table = 1.35 * RADIUS * count ** (1 / 3)
    fill = {"type": "cylinder", "center": [0, 0, table], "radius": table, "length": 2 * table}
    disc = {"type": "revolved", "profile": [[0, 0], [table, 0], [table, RADIUS]]}
    tube = {"type": "revolved", "profile": [[table, 0], [table, 2 * table]]}
    sand = {"material": "sand"}
    scene = conestep.Scene(
        {
            "simulation": {"step": 0.002, "duration": 2},
            "materials": {
                "sand": {"density": 2600, "friction": friction, "rolling_friction": ROLLING * RADIUS}
            },
            "bodies": [
                {"name": "table", "fixed": True, "shape": disc, **sand},
                {"name": "tube", "fixed": True, "shape": tube, "until": 0.4, **sand},
            ],
            "grains": [
                {
                    "name": "grains",
                    "count": count,
                    "radius": [0.9 * RADIUS, 1.1 * RADIUS],
                    "region": fill,
                    **sand,
                }
            ],
            "sinks": [{"name": "off", "region": {"type": "box", "min": [-9, -9, -9], "max": [9, 9, -0.02]}}],
        }
    )
    world = scene.world()
    world.run()
    # The foot is the top of the layer that the rim holds.
    return slope(world.state("grains").position[:, 2] - 2 * RADIUS, table)


def calibrate(angle_for: Callable[[float], float], wanted: float, within: float = 1.0) -> float:
    """Halves a range of frictions until the angle is met. A heap's angle scatters by about a degree."""
    low, high = 0.02, 1.5
    for _ in range(12):
        friction = math.sqrt(low * high)
        angle = angle_for(friction)
        print(f"friction {friction:.3f}: {angle:.1f} degrees")
        if abs(angle - wanted) <= within:
            return friction
        low, high = (friction, high) if angle < wanted else (low, friction)
    raise RuntimeError(f"no friction gives {wanted} degrees; change ROLLING, or the grains' shape")


if __name__ == "__main__":
    print(f"Use friction = {calibrate(angle_of_repose, float(sys.argv[1]) if sys.argv[1:] else 25):.2f}")
