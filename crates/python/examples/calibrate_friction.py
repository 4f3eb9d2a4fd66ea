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


def slope(positions: NDArray[np.float64], table: float) -> float:
    """Of the flank of a heap on a table of this radius, in degrees, without its tip and its foot.

    Grains at one distance from the axis lie, on average, half as high as the surface there. A line through
    all of them scatters far less than one through the topmost.
    """
    distance = np.hypot(positions[:, 0], positions[:, 1])
    on_flank = (distance > 0.2 * table) & (distance < 0.85 * table)
    return math.degrees(math.atan(-2 * np.polyfit(distance[on_flank], positions[on_flank, 2], 1)[0]))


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
    return slope(world.state("grains").position, table)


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
