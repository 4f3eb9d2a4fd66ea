"""Building scenes, and running them to files."""

import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import conestep


def test_a_scene_is_changed_in_copies_that_can_be_pickled(scene):
    region = {"type": "box", "min": np.array([0, 0, 0.0]), "max": (0.1, 0.1, np.float32(0.1))}
    fewer = scene.set("grains.beads.count", np.int64(7)).set("grains.beads.region", region)
    assert pickle.loads(pickle.dumps(fewer)).world().body_count == 9
    assert scene.world().body_count == 62
    assert scene.set("grains.beads.name", 'a "b"\\ = é').world().groups[-1] == 'a "b"\\ = é'


def test_built_in_scenes_and_files_load(tmp_path, monkeypatch):
    assert "hourglass" in conestep.built_in_scenes()
    (tmp_path / "grains.csv").write_text("x,y,z,r\n1,2,3,0.5\n")
    (tmp_path / "mine.toml").write_text(conestep.Scene.load("packing").text)
    monkeypatch.chdir(tmp_path)
    mine = conestep.Scene.load("mine.toml").set("materials.m", {"density": 1000, "friction": 0})
    monkeypatch.chdir("..")
    mine = mine.set("grains", [{"name": "one", "material": "m", "file": Path("grains.csv")}])
    assert (mine.name, mine.world().state("one").position.tolist()) == ("mine", [[1, 2, 3]])


def test_faults_carry_the_engines_message_and_place(scene):
    with pytest.raises(conestep.SceneError, match="did you mean `friction`") as caught:
        conestep.Scene.from_toml(scene.text.replace("friction", "fricton")).check()
    assert caught.value.key == "materials.glass.fricton"
    assert "fricton" in scene.text.replace("friction", "fricton").splitlines()[caught.value.line - 1]
    with pytest.raises(conestep.SceneError, match="did you mean `hourglass`"):
        conestep.Scene.load("hourglas")
    with pytest.raises(conestep.InputError, match=r"simulation\.step: a scene cannot hold a complex"):
        scene.set("simulation.step", 1j)
    with pytest.raises(conestep.InputError, match="threads"):
        scene.world(threads=0)


def test_a_scene_from_tables_names_keys_and_no_lines(tables, tmp_path):
    tables["output"]["every"] = 0.0001
    scene = conestep.Scene(tables).set("simulation.duration", 0.004)
    assert scene.check()[0].startswith("scene: output.every: is shorter")
    with pytest.warns(conestep.ConestepWarning, match=r"^scene: output\.every"):
        scene.run(tmp_path)
    tables["grains"][0]["count"] = 61
    with pytest.raises(conestep.SceneError, match=r"^scene: grains\.beads\.count: is 61, but was 60"):
        conestep.Scene(tables).run(tmp_path, resume=True)
    tables["loads"] = [{"body": "ball", "force": "up"}]
    with pytest.raises(conestep.SceneError, match=r"^scene: loads\.0\.force: ") as caught:
        conestep.Scene(tables).set("simulation.seed", 2).check()
    assert (caught.value.key, caught.value.line) == ("loads.0.force", None)


def test_likely_mistakes_are_warnings_at_the_callers_line(scene, tmp_path):
    light = scene.set("materials.glass.density", 2.5)
    assert "g/cm³" in light.check()[0]
    for use in (light.world, lambda: light.run(tmp_path)):
        with pytest.warns(conestep.ConestepWarning, match="g/cm³") as heard:
            use()
        assert heard[0].filename == __file__


def test_a_run_leaves_tables_and_a_report_that_agree_with_a_world(scene, tmp_path):
    scene = scene.set("grains.beads.name", '=a,"b"')
    results, world = scene.run(tmp_path), scene.world()
    world.run()
    final = results.final()
    assert np.array_equal(np.column_stack([final[axis] for axis in "xyz"]), world.state().position)
    assert set(final["name"]) == {"ball", "wheel", '=a,"b"'}
    assert results.history()["bodies"].tolist() == [62] * 6
    assert results.track("ball")["fz"][-1] == pytest.approx(2 * 9.81, rel=1e-4)
    assert results.summary()["status"] == "completed" and (tmp_path / "report.html").exists()
    with pytest.raises(conestep.InputError, match="force=True"):
        scene.run(tmp_path)


def test_a_controller_steers_a_run_and_cannot_keep_its_world(scene, tmp_path):
    kept = []

    def control(world):
        kept.append(world)
        world.set_motor("axle", speed=10 * world.time)
        assert len(world.state("beads")) == 60
        with pytest.raises(conestep.InputError, match="cannot step"):
            world.step()

    assert scene.run(tmp_path, control=control).track("axle")["speed"][-1] == pytest.approx(1.98)
    with pytest.raises(conestep.InputError, match="only while its controller"):
        kept[0].state()


@pytest.mark.parametrize("stop", [KeyboardInterrupt, SystemExit, ZeroDivisionError])
def test_a_run_that_is_stopped_by_an_exception_resumes_to_the_same_bits(scene, tmp_path, stop):
    def control(world):
        if world.steps == 33:
            signal.raise_signal(
                {KeyboardInterrupt: signal.SIGINT, SystemExit: signal.SIGTERM}.get(stop) or 1 // 0
            )

    with pytest.raises(stop):
        scene.run(tmp_path / "broken", control=control)
    assert conestep.Results(tmp_path / "broken").summary()["steps"] == 33
    with pytest.raises(conestep.SceneError, match="is 61, but was 60"):
        scene.set("grains.beads.count", 61).run(tmp_path / "broken", resume=True)
    runs = scene.run(tmp_path / "broken", resume=True), scene.run(tmp_path / "whole")
    assert runs[0].summary()["state_hash"] == runs[1].summary()["state_hash"]


def test_the_package_holds_the_command(tmp_path):
    def command(*words):
        words = [sys.executable, "-m", "conestep", *words]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    assert command("run", "packing", "--set", "simulation.duration=0.1").returncode == 0
    assert conestep.Results(tmp_path / "results/packing").summary()["steps"] == 10
    refused = command("run", "packing", "--threads", "0")
    assert refused.returncode == 2 and "--threads" in refused.stderr
    assert command("--version").stdout.split() == ["conestep", conestep.__version__]
