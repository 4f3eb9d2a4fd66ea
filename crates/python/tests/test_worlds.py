"""Stepping a world, and reading and changing it."""

import _thread
import math
import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import conestep


def test_a_ball_that_is_thrown_flies_as_theory_says(scene):
    world = scene.world()
    world.set_state("ball", position=(0.1, -0.1, 1), velocity=(1, 0, 2))
    assert world.run(until=0.1).converged and world.steps == 50
    fall = 9.81 * 0.1 * (0.1 + world.step_size) / 2
    assert world.state("ball").position[0] == pytest.approx([0.2, -0.1, 1.2 - fall])
    assert world.state("bin").mass[0] == math.inf


def test_arrays_are_copies_until_they_are_set(scene):
    world, untouched = scene.world(), scene.world()
    world.step(20)
    world.set_state(world.state())
    world.step(20)
    untouched.step(40)
    assert np.array_equal(world.state().position, untouched.state().position)

    beads = world.state("beads")
    beads.position[:, 2] += 1
    beads.velocity[:] = 0
    assert world.state("beads").position[:, 2].max() < 1
    world.set_state(beads[beads.radius > 0.009])
    assert np.array_equal(world.state("beads").position[:, 2] > 1, beads.radius > 0.009)


def test_a_jointed_body_can_be_turned_and_is_pulled_back_onto_its_axis(scene):
    world = scene.world()
    world.set_state("wheel", rotation=(math.cos(0.25), 0, 0, math.sin(0.25)), position=(0.01, 0.1, 0.2))
    assert (world.joint("axle").position, world.joint("axle").gap) == pytest.approx((0.5, 0.01))
    world.step(3)
    assert world.joint("axle").gap < 1e-7 and abs(world.state("wheel").velocity).max() < 1e-6


@pytest.mark.parametrize(
    ("bodies", "arrays", "message"),
    [
        ("beads", {"velocity": np.zeros((59, 3))}, r"velocity: has the shape \(59, 3\), but needs \(60, 3\)"),
        ("beads", {"position": (0, 0, math.nan)}, 'grains "beads": position: must be finite'),
        ("ball", {"rotation": (0, 0, 0, 0)}, "quaternion"),
        ("bin", {"velocity": 1}, "no free body"),
        ([1, 1], {"velocity": 1}, "twice"),
        ([True, False], {"velocity": 1}, "whole numbers"),
        ("bead", {"velocity": 1}, "named `bead`"),
    ],
)
def test_a_state_that_makes_no_sense_changes_nothing(scene, bodies, arrays, message):
    world = scene.world()
    before = world.save()
    with pytest.raises(conestep.InputError, match=message):
        world.set_state(bodies, **arrays)
    assert world.save() == before


def test_a_motor_is_driven_from_a_loop(scene):
    world = scene.world()
    inertia = world.state("wheel").mass[0] * (0.1**2 + 0.02**2) / 12
    for _ in range(150):
        axle = world.joint("axle")
        world.set_motor("axle", effort=inertia * (2500 * (1 - axle.position) - 100 * axle.speed))
        world.step()
    assert world.joint("axle").position == pytest.approx(1, abs=1e-3)

    world.set_motor("axle", speed=100, max_effort=inertia)
    world.take_reaction("axle")
    world.step(10)
    assert world.take_reaction("axle").effort == pytest.approx(inertia)
    world.remove_motor("axle")
    speed = world.joint("axle").speed
    world.step(10)
    assert world.joint("axle").speed == pytest.approx(speed)


def test_contacts_and_tracked_forces_bear_the_weight(scene):
    world = scene.world()
    world.record_contacts()
    world.step(3)
    contacts = world.contacts()
    on_ball = contacts.force[contacts.ids[:, 1] == world.state("ball").id[0]].sum(axis=0)
    assert on_ball == pytest.approx([0, 0, 2 * 9.81], abs=1e-3)
    assert world.take_force("ball").force == pytest.approx(on_ball, abs=1e-3)
    with pytest.raises(conestep.InputError, match=r"output\.track"):
        world.take_force("bin")


def test_a_checkpoint_gives_the_same_bits_again(scene, tmp_path):
    world, other = scene.world(), scene.world(threads=3)
    world.set_motor("axle", speed=2)
    world.step(40)
    saved = world.save(tmp_path / "bed")
    world.run()
    other.restore(tmp_path / "bed")
    other.run()
    assert np.array_equal(world.state().rotation, other.state().rotation)
    with pytest.raises(conestep.InputError, match="damaged"):
        world.restore(saved[:-1])
    with pytest.raises(conestep.InputError, match="another world"):
        conestep.Scene.load("packing").world().restore(saved)
    with pytest.raises(conestep.InputError, match="`beads` differs in its radius"):
        scene.set("grains.beads.radius", (0.007, 0.01)).world().restore(saved)


def test_a_merged_link_is_read_by_its_name(tables, tmp_path):
    inertial = (
        "<inertial><mass value='1'/><inertia ixx='1' iyy='1' izz='1' ixy='0' ixz='0' iyz='0'/></inertial>"
    )
    ball = "<collision><geometry><sphere radius='0.02'/></geometry></collision>"
    (tmp_path / "leg.urdf").write_text(
        f"<robot name='leg'><link name='shank'>{inertial}{ball}</link>"
        f"<link name='foot'>{inertial}{ball}</link>"
        "<joint name='ankle' type='fixed'><parent link='shank'/><child link='foot'/><origin xyz='0 0 -0.1'/>"
        "</joint></robot>"
    )
    leg = {
        "name": "leg",
        "type": "urdf",
        "file": "leg.urdf",
        "material": "glass",
        "position": (0.1, -0.1, 0.12),
    }
    tables["assemblies"], tables["output"]["track"] = [leg], ["leg.foot"]
    world = conestep.Scene(tables, folder=tmp_path).world()
    world.step(5)
    assert world.state("leg.foot").position[0] == pytest.approx([0.1, -0.1, 0.02], abs=1e-6)
    assert world.take_force("leg.foot").force == pytest.approx([0, 0, 2 * 9.81], abs=1e-3)
    with pytest.raises(conestep.InputError, match=r"fixed to `leg\.shank`"):
        world.set_state("leg.foot", velocity=0)


FORKING = """
import os, sys, warnings, conestep
warnings.simplefilter("ignore")
try:
    world = conestep.Scene.load("packing").world(backend="gpu")
except conestep.InputError:
    sys.exit("no GPU")
if os.fork() == 0:
    try:
        world.step()
    except conestep.InputError as error:
        print(error, flush=True)
    del world
    os._exit(0)
os.wait()
print(world.step().converged)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only there is a fork the default")
def test_a_gpu_world_in_a_forked_child_says_to_spawn():
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True, timeout=300)
    if "no GPU" in done.stderr and not os.environ.get("CONESTEP_REQUIRE_GPU"):
        pytest.skip("there is no GPU")
    assert '"spawn"' in done.stdout and done.stdout.endswith("True\n"), done.stderr


def test_python_runs_on_while_a_world_steps_and_ctrl_c_stops_it(scene):
    world, seen = scene.world(), []

    def interrupt():
        # This thread can find the world busy only if the one that steps it has let go of the GIL.
        while not seen:
            try:
                world.joint("axle")
                time.sleep(0.01)
            except conestep.InputError as error:
                seen.append(str(error))
        _thread.interrupt_main()

    thread = threading.Timer(0.2, interrupt)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        world.step(10**9)
    thread.join()
    assert "in use" in seen[0] and world.steps > 0 and world.step().converged


def test_a_failed_step_names_its_body(scene):
    world = scene.set("loads", [{"body": "ball", "force": (0, 0, 1e28)}]).world()
    with pytest.raises(conestep.RunError, match="ball"):
        world.step(100)


def test_a_lid_that_jams_warns_and_raises_and_leaves_the_last_step(tables):
    lid = {"type": "box", "size": (0.0598, 0.0598, 0.02)}
    tables["bodies"] = [
        {
            "name": "bin",
            "material": "glass",
            "fixed": True,
            "shape": {"type": "bin", "size": (0.06, 0.06, 0.3)},
        },
        {
            "name": "lid",
            "material": "glass",
            "shape": lid,
            "position": (0, 0, 0.07),
            "motion": {"velocity": (0, 0, -0.1)},
        },
    ]
    region = {"type": "box", "min": (-0.03, -0.03, 0), "max": (0.03, 0.03, 0.06)}
    tables["grains"] = [
        {"name": "beads", "material": "glass", "radius": (0.0045, 0.0055), "packing": 0.52, "region": region}
    ]
    del tables["joints"], tables["output"], tables["simulation"]["step"]
    # One bed in about fifteen jams as a whole before any grain yields, and so has no pinch to warn of.
    with pytest.warns(conestep.ConestepWarning, match="pinched"):
        for seed in range(1, 5):
            world = conestep.Scene(tables).set("simulation.seed", seed).world()
            with pytest.raises(conestep.RunError, match='"lid"'):
                world.run(until=1)
            assert world.step_size == 0.002 and 0 < world.time < 0.3 and world.kinetic_energy() < 0.1


def test_unconverged_steps_are_counted_and_warned_of(tables):
    tables["solver"] = {"max_iterations": 1}
    with pytest.warns(conestep.ConestepWarning) as said:
        report = conestep.Scene(tables).world().step(100)
    assert not report.converged and 0 < report.unconverged_steps <= 100
    assert any("unconverged" in str(warning.message) for warning in said)
