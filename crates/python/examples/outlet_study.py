"""A parameter study: how the flow from a silo grows with its outlet. The runs go side by side."""

from concurrent.futures import ThreadPoolExecutor
from os import cpu_count

import numpy as np

import conestep

DIAMETER = 0.01
OUTLETS = [0.05, 0.06, 0.07, 0.08]


def silo(outlet: float, count: int) -> conestep.Scene:
    """A flat-bottomed silo whose gate opens after 0.4 s. The outlet's diameter is in metres."""
    radius, height = 0.07, count * 1e-4
    wall = {"type": "revolved", "profile": [[outlet / 2, 0], [radius, 0], [radius, height]]}
    fill = {"type": "cylinder", "center": [0, 0, height / 2], "radius": radius, "length": height}
    glass = {"material": "glass"}
    return conestep.Scene(
        {
            "simulation": {"step": 0.002, "duration": 5},
            "materials": {"glass": {"density": 2500, "friction": 0.4}},
            "bodies": [
                {"name": "silo", "fixed": True, "shape": wall, **glass},
                {"name": "gate", "fixed": True, "shape": {"type": "plane"}, "until": 0.4, **glass},
            ],
            "grains": [{"name": "beads", "count": count, "radius": DIAMETER / 2, "region": fill, **glass}],
            "sinks": [{"name": "out", "region": {"type": "box", "min": [-1, -1, -1], "max": [1, 1, -0.02]}}],
        }
    )


def flow(outlet: float, count: int = 6000) -> float:
    """Kilograms a second, while the silo goes from nine tenths full to six."""
    world = silo(outlet, count).world(threads=1)
    whole, marks = world.state("beads").mass.sum(), []
    for share in (0.1, 0.4):
        while world.removed["out"] < share * whole:
            if world.time > 20:
                raise RuntimeError(f"an outlet of {outlet} m has jammed")
            world.step(2)
        marks.append((world.time, world.removed["out"]))
    return (marks[1][1] - marks[0][1]) / (marks[1][0] - marks[0][0])


def main() -> None:
    # Stepping releases the GIL, so threads are enough.
    with ThreadPoolExecutor(cpu_count()) as pool:
        flows = list(pool.map(flow, OUTLETS))
    for outlet, rate in zip(OUTLETS, flows, strict=True):
        print(f"{1000 * outlet:.0f} mm: {rate:.2f} kg/s")
    exponent = np.polyfit(np.log(np.array(OUTLETS) - 1.5 * DIAMETER), np.log(flows), 1)[0]
    print(f"The flow goes as (D - 1.5 d) to the power {exponent:.2f}. Beverloo's law has 2.5.")


if __name__ == "__main__":
    main()
