import pytest

import conestep


@pytest.fixture
def tables():
    """Beads that fall into a bin, beside a ball at rest and a wheel on a motor."""
    stuff = {"material": "glass"}
    return {
        "simulation": {"step": 0.002, "duration": 0.2},
        "materials": {"glass": {"density": 2500, "friction": 0.4}},
        "bodies": [
            {"name": "bin", "fixed": True, "shape": {"type": "bin", "size": (0.4, 0.4, 0.3)}, **stuff},
            {
                "name": "ball",
                "shape": {"type": "sphere", "radius": 0.02},
                "position": (0.15, 0, 0.02),
                "mass": 2,
                **stuff,
            },
            {
                "name": "wheel",
                "shape": {"type": "box", "size": (0.1, 0.02, 0.02)},
                "position": (0, 0.1, 0.2),
                **stuff,
            },
        ],
        "joints": [
            {
                "name": "axle",
                "type": "revolute",
                "bodies": ["world", "wheel"],
                "anchor": (0, 0.1, 0.2),
                "axis": (0, 0, 1),
            }
        ],
        "grains": [
            {
                "name": "beads",
                "count": 60,
                "radius": (0.008, 0.01),
                "region": {"type": "box", "min": (-0.1, -0.1, 0), "max": (0, 0, 0.1)},
                **stuff,
            }
        ],
        "output": {"every": 0.04, "track": ["ball", "axle"]},
    }


@pytest.fixture
def scene(tables):
    return conestep.Scene(tables)
