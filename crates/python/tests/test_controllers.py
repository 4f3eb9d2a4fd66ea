"""Controllers with a memory, in runs that are stopped and resumed."""

import enum
import functools
import random
import signal
from collections import defaultdict, deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import conestep
from conestep._memory import Memory

STOP = 33
TOTAL = 0.0


@pytest.fixture
def scene(scene):
    return scene.set("grains.beads.count", 3).set("output.checkpoint_every", 0.02).set("output.frames", [])


def tables(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.csv")}


def stopped(control, how):
    """Ends the run in the middle of a call, once the controller has taken a force and changed its memory."""

    def stopping(world):
        control(world)
        if world.steps == STOP and how == "exception":
            raise KeyboardInterrupt
        if world.steps == STOP and how == "signal":
            signal.raise_signal(signal.SIGINT)

    return stopping


class Phase(enum.Enum):
    SLOW = 1
    FAST = 2


class Sample(NamedTuple):
    time: float
    effort: float


@dataclass(slots=True)
class Filter:
    mean: float = 0.0


class Governor:
    """It has a memory of each kind, and all of them move the wheel."""

    calls = 0

    def __init__(self):
        type(self).calls = 0
        self.filters = [Filter(), Filter()]
        self.window = np.zeros(4)
        self.shared = self.window
        self.samples = deque(maxlen=3)
        self.counts = defaultdict(int)
        self.noise = np.random.default_rng(1)
        self.dice = random.Random(2)
        self.phase, self.law = Phase.SLOW, self.slow

    def slow(self):
        return 1

    def fast(self):
        return 3

    def __call__(self, world):
        type(self).calls += 1
        effort = world.take_reaction("axle").effort
        self.filters[world.steps % 2].mean += 0.1 * effort
        self.window[world.steps % 4] = self.noise.normal()
        self.samples.append(Sample(world.time, np.float32(effort)))
        self.counts[world.steps % 3, self.phase] += 1
        if world.steps == 5:
            self.phase, self.law, self.first = Phase.FAST, self.fast, world.state("beads")
        speed = self.law() + self.phase.value + self.shared.sum() + self.dice.random() + 0.01 * self.calls
        speed += self.filters[0].mean + self.samples[0].effort + 0.01 * sum(self.counts.values())
        world.set_motor("axle", speed=speed + (self.first.position.sum() if world.steps > 5 else 0))


def closure():
    total, times = 0.0, []

    def control(world):
        nonlocal total
        total += world.take_force("ball").force[2]
        times.append(world.time)
        world.set_motor("axle", speed=0.001 * total + sum(times))

    return control


def with_globals():
    global TOTAL
    TOTAL = 0.0
    np.random.seed(3)

    def control(world):
        global TOTAL
        TOTAL += np.random.uniform()
        world.set_motor("axle", speed=0.1 * TOTAL)

    return control


def count_into(memory, world):
    memory["calls"] = memory.get("calls", 0) + 1
    world.set_motor("axle", speed=0.1 * memory["calls"])


class Ramp:
    """Its generator cannot be stored, so it says what its state is."""

    def __init__(self):
        self.__setstate__({"speed": 0})

    def __getstate__(self):
        return {"speed": self.speed}

    def __setstate__(self, state):
        self.speed = state["speed"]
        self.speeds = (speed for speed in range(self.speed + 1, 1000))

    def steer(self, world):
        self.speed = next(self.speeds)
        world.set_motor("axle", speed=0.1 * self.speed)


def without_memory():
    return lambda world: world.set_motor("axle", speed=0.1 * world.take_force("ball").force[2])


CONTROLLERS = [
    Governor,
    closure,
    with_globals,
    lambda: functools.partial(count_into, {}),
    lambda: Ramp().steer,
    without_memory,
]


@pytest.mark.parametrize("make", CONTROLLERS)
@pytest.mark.parametrize("how", ["signal", "exception"])
@pytest.mark.parametrize("is_reused", [False, True])
def test_a_resumed_controller_gives_the_bytes_of_an_unbroken_run(scene, tmp_path, make, how, is_reused):
    scene.run(tmp_path / "whole", control=make())
    control = make()
    with pytest.raises(KeyboardInterrupt):
        scene.run(tmp_path / "broken", control=stopped(control, how))
    latest = max(path.name for path in (tmp_path / "broken/checkpoints").iterdir())
    assert latest == f"step_{STOP if how == 'signal' else 30:06}.checkpoint"
    scene.run(tmp_path / "broken", control=stopped(control if is_reused else make(), None), resume=True)
    assert tables(tmp_path / "broken") == tables(tmp_path / "whole")


def test_a_controller_that_only_reads_changes_no_result(scene, tmp_path):
    read = []
    scene.run(
        tmp_path / "read", control=lambda it: read.append([it.take_force("ball"), it.take_reaction("axle")])
    )
    scene.run(tmp_path / "unread")
    assert tables(tmp_path / "read") == tables(tmp_path / "unread")
    assert [wrench.force[2] for wrench, _ in read[1:]] == pytest.approx([2 * 9.81] * 99, rel=1e-4)


def test_a_memory_that_cannot_be_carried_over_is_refused_by_name(scene, tmp_path):
    def ramp():
        speeds = (0.1 * step for step in range(1000))
        return lambda world: world.set_motor("axle", speed=next(speeds))

    short = scene.set("simulation.duration", 0.1)
    with pytest.warns(conestep.ConestepWarning, match="cannot be resumed"):
        short.run(tmp_path / "ramp", control=ramp())
    short.run(tmp_path / "closure", control=closure())
    for folder, control, cause in [
        ("ramp", ramp(), r"`control\.speeds` is a generator"),
        ("closure", None, "pass it as `control`"),
        ("closure", Governor(), "another controller"),
    ]:
        before = tables(tmp_path / folder)
        with pytest.raises(conestep.InputError, match=cause):
            scene.run(tmp_path / folder, control=control, resume=True)
        assert tables(tmp_path / folder) == before
    assert scene.run(tmp_path / "ramp", resume=True, restart_control=True).summary()["steps"] == 100


@pytest.mark.parametrize(
    "recipe",
    [
        ["tuple", "object", ["old", "subprocess.Popen"]],
        ["tuple", "array", "O", ["tuple", 1], False],
        ["tuple", "Generator", "seed"],
        ["tuple", "eval", "1"],
    ],
)
def test_stored_memory_can_make_only_plain_data_and_the_controllers_own_classes(recipe):
    with pytest.raises(Exception, match=r"has no|no plain type|seed|eval"):
        Memory(Governor(), None).restore({"changed": [], "new": [[recipe, ["tuple"]]]})


def test_an_open_log_and_changed_settings_are_no_part_of_the_memory(scene, tmp_path):
    def logging(file, gain):
        calls = [0]

        def control(world):
            calls[0] += 1
            print(calls[0], gain, file=file)

        return control

    with open(tmp_path / "log", "a") as file:
        scene.set("simulation.duration", 0.004).run(tmp_path / "out", control=logging(file, "low"))
        scene.set("simulation.duration", 0.006).run(
            tmp_path / "out", control=logging(file, "high"), resume=True
        )
    assert (tmp_path / "log").read_text().splitlines() == ["1 low", "2 low", "3 high"]
