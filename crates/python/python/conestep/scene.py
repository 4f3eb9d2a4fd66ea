"""Scenes: loaded, built and changed with the keys of a scene file."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import tomli_w

from . import _arguments, _native
from ._arguments import PathLike
from ._control import Steering
from .errors import InputError
from .results import Results
from .world import World


def built_in_scenes() -> dict[str, str]:
    """Returns the description of each built-in scene, by its name."""
    return dict(_native.built_in())


def _plain(value: Any, key: str) -> Any:
    """As TOML can hold it. A key whose value is None is left out."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        inner = ((str(name), item) for name, item in value.items() if item is not None)
        return {name: _plain(item, f"{key}.{name}".lstrip(".")) for name, item in inner}
    if isinstance(value, list | tuple | range):
        return [_plain(item, f"{key}.{index}") for index, item in enumerate(value)]
    if isinstance(value, str | int | float | os.PathLike):
        return os.fspath(value) if isinstance(value, os.PathLike) else value
    raise InputError(f"{key}: a scene cannot hold a {type(value).__name__}")


def _inline(value: Any) -> str:
    """A plain value as TOML on one line, which no writer of whole files promises."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)} = {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").rstrip("\n")


class Scene:
    """The description of a simulation, with the keys of a scene file.

    A scene never changes: `set` returns another. It can be pickled, and so be sent to other processes. Its
    keys are checked when it is used.

    Args:
        tables: A scene file's tables, such as `simulation`, `materials`, `bodies` and `grains`. Lists may be
            tuples or NumPy arrays.
        name: What messages and results call it.
        folder: Where its file paths start from. The default is the present working directory.
    """

    def __init__(self, tables: Mapping[str, Any], *, name: str = "scene", folder: PathLike = ".") -> None:
        self._name = name
        self._text = tomli_w.dumps(_plain(tables, ""))
        self._is_generated = True
        self._folder = Path(folder).absolute()
        self._overrides: tuple[str, ...] = ()

    @classmethod
    def from_toml(cls, text: str, *, name: str = "scene", folder: PathLike = ".") -> Scene:
        """Takes the text of a scene file. `name` and `folder` are as for the constructor."""
        scene = cls({}, name=name, folder=folder)
        scene._text, scene._is_generated = text, False
        return scene

    @classmethod
    def load(cls, path_or_name: PathLike) -> Scene:
        """Reads a scene file, or else takes the built-in scene of that name.

        Raises:
            SceneError: If it is neither.
        """
        name, text = _native.Source.find(path_or_name)
        return cls.from_toml(text, name=name, folder=Path(path_or_name).parent)

    @property
    def name(self) -> str:
        """The built-in scene's name, or the file's without its extension."""
        return self._name

    @property
    def text(self) -> str:
        """The scene as a file, without what was `set`."""
        return self._text

    def set(self, key: str, value: Any) -> Scene:
        """Returns the scene with one value added or replaced, as by the command's `--set`.

        Args:
            key: A dotted path, in which the entries of a list go by name: `grains.sand.count`.
            value: A number, a text, a list, or a whole table as a dict.
        """
        scene = copy.copy(self)
        scene._overrides = (*self._overrides, f"{key}={_inline(_plain(value, key))}")
        return scene

    def check(self) -> list[str]:
        """Loads the scene as a run would, and returns its likely mistakes.

        Raises:
            SceneError: For its first fault.
        """
        return self._source().check()

    def world(
        self,
        *,
        threads: int | None = None,
        backend: Literal["cpu", "gpu"] | None = None,
        device: str | int | None = None,
    ) -> World:
        """Places the grains, and returns the world at time 0. It writes no files.

        Args:
            threads: How many compute. The default is one for each processor. Results do not depend on it.
            backend: What takes the steps. The default is the CPU, unless a device is named.
            device: A GPU, by its number in `conestep devices` or by a part of its name.

        Raises:
            SceneError: For the scene's first fault.
            InputError: If there is no such device.
        """
        on = _arguments.count("threads", threads), _arguments.device(backend, device)
        native, steps, mistakes = self._source().world(*on)
        _arguments.warn(mistakes + native.take_warnings())
        return World(native, steps)

    def run(
        self,
        out: PathLike | None = None,
        *,
        force: bool = False,
        resume: bool = False,
        control: Callable[[World], object] | None = None,
        restart_control: bool = False,
        threads: int | None = None,
        backend: Literal["cpu", "gpu"] | None = None,
        device: str | int | None = None,
    ) -> Results:
        """Runs the scene as the command does: to result files, checkpoints and a report.

        On Ctrl-C, SIGTERM or an exception in `control`, the run ends at a whole step, writes its results
        and a checkpoint, and then raises that; for SIGTERM it is `SystemExit`. An exception may leave a
        controller's memory half changed, so a run whose controller has one is resumed from the checkpoint
        before.

        Args:
            out: The folder for the results. The default is `results/NAME`.
            force: Whether to replace an earlier run's results there.
            resume: Whether to go on from the latest checkpoint there.
            control: Is called with the world before each step, to read it and set its motors. What it
                changes in its attributes, its closure and its globals is stored in each checkpoint, and is
                given back to it on `resume`.
            restart_control: Whether a resumed run takes `control` as it is, without that memory.
            threads: As for `world`, and so are `backend` and `device`.

        Raises:
            SceneError: For the scene's first fault, or the key that has changed since the checkpoint.
            InputError: If the folder holds results or cannot be used, or the controller cannot be resumed.
            RunError: If a step fails, or a result cannot be written.
        """
        folder = Path("results", self._name) if out is None else Path(out)
        on = _arguments.count("threads", threads), _arguments.device(backend, device)
        lent = _native.World.to_be_lent(on[0])
        steering = Steering(control, lent, folder, resumes=resume, restarts=restart_control)
        with steering.running():
            self._source().run((folder, force, resume), on, (steering, None if control is None else lent))
        results = Results(folder)
        _arguments.warn_of_unconverged(results.summary()["unconverged_steps"])
        return results

    def _source(self) -> _native.Source:
        return _native.Source(self._name, self._text, self._folder, list(self._overrides), self._is_generated)

    def __repr__(self) -> str:
        return " --set ".join([f"<Scene {self._name}", *self._overrides]) + ">"
