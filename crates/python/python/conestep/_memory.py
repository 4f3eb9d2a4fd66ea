"""What a controller has come to remember in a run, as plain data.

Every object that the controller can reach at the start gets a path, such as `control.pids[0]`. A checkpoint
holds the slots of those that have changed since, and the objects that are new. A resumed run writes them into
the controller that it is given, which is taken to be as the first one was at the start. So what the run never
changed, such as a gain, stays as the script now sets it.

The data is JSON, and no pickle. It can name no class or function but those that the controller has already.
"""

from __future__ import annotations

import base64
import enum
import json
import random
import types
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from . import _slots, state
from ._slots import DIGEST, GONE, Key, Slots

_ATOMS = frozenset({type(None), bool, int, float, str})
_SCALARS = (bytes, complex, range, PurePath, np.generic)
# Any library that it calls may draw from these.
_SHARED = [(random, "random"), (np.random, "numpy.random")]
# A controller may come to hold objects of these without naming them.
_CLASSES = (
    *(state.State, state.JointState, state.Wrench, state.Reaction, state.ContactForces),
    *(list, dict, set, int, float),
)


class UnsavedError(Exception):
    """Says what a controller's memory has that cannot be carried over."""


@dataclass
class _Node:
    thing: Any
    path: str
    slots: Slots


@dataclass
class Change:
    """A slot of an object that was there at the start, with its value then and now."""

    thing: Any
    key: Key
    old: Any
    new: Any


def _is_same(first: Any, second: Any) -> bool:
    if first is second or type(first) is not type(second):
        return first is second
    if isinstance(first, tuple):
        return len(first) == len(second) and all(map(_is_same, first, second))
    # The text tells 0 from -0, and takes NaN for itself.
    if isinstance(first, float):
        return repr(first) == repr(second)
    return isinstance(first, (int, str, *_SCALARS)) and bool(first == second)


def _label(key: Key, place: int) -> str:
    kind, name = key
    if kind == "key":
        return f"[{name!r}]" if type(name) in _ATOMS else f"[#{place}]"
    return "" if name is None else f".{name}"


def _objects(value: Any, path: str) -> Iterator[tuple[Any, str]]:
    """The objects in a value that have an identity of their own."""
    if isinstance(value, enum.Enum):
        yield type(value), f"{path}.__class__"
    elif isinstance(value, types.MethodType):
        yield from _objects(value.__self__, path)
        yield from _objects(value.__func__, f"{path}.{getattr(value.__func__, '__name__', '__func__')}")
    elif isinstance(value, tuple | frozenset):
        if type(value) not in (tuple, frozenset):
            yield type(value), f"{path}.__class__"
        for place, item in enumerate(value):
            if type(item) not in _ATOMS:
                yield from _objects(item, f"{path}[{place}]")
    elif not (type(value) in _ATOMS or isinstance(value, _SCALARS)):
        yield value, path


def _package_of(control: Any) -> str:
    """That of the controller's own code, which may be installed like a library."""
    control = getattr(control, "func", control)
    return str(getattr(control, "__module__", "")).partition(".")[0]


class Memory:
    """A controller as it is at the start of a run, to which it is compared later.

    Args:
        control: The controller.
        world: What it is called with. It may keep that.
    """

    def __init__(self, control: Any, world: Any) -> None:
        self._package = _package_of(control)
        given = [(world, "world"), *((kind, kind.__name__) for kind in _CLASSES)]
        self._nodes = {id(thing): _Node(thing, path, {}) for thing, path in given}
        waiting, paths = deque([*_objects(control, "control"), *_SHARED]), set()
        while waiting:
            thing, path = waiting.popleft()
            if id(thing) in self._nodes:
                continue
            while path in paths:
                path += "'"
            paths.add(path)
            slots = _slots.read(thing, self._package)
            self._nodes[id(thing)] = _Node(thing, path, slots)
            for place, (key, value) in enumerate(slots.items()):
                waiting.extend(_objects(value, path + _label(key, place)))
        self._given = len(given)

    def holds(self, thing: Any) -> bool:
        """Whether the controller could reach an object."""
        return id(thing) in self._nodes

    def changes(self) -> list[Change]:
        """All that differs from the start."""
        changes = []
        for node in list(self._nodes.values())[self._given :]:
            now = _slots.read(node.thing, self._package)
            for key in {**node.slots, **now}:
                old, new = node.slots.get(key, GONE), now.get(key, GONE)
                if key[0] != "part" and not _is_same(old, new):
                    changes.append(Change(node.thing, key, old, new))
        return changes

    def undo(self, changes: list[Change]) -> None:
        """Takes back an earlier run's changes, but for slots that have been set again since."""
        for change in sorted(changes, key=lambda change: _slots.turn(change.key)):
            now = self._nodes[id(change.thing)].slots.get(change.key, GONE)
            if change.key != DIGEST and (change.key[0] == "state" or _is_same(now, change.new)):
                _slots.write(change.thing, change.key, change.old)

    def save(self) -> bytes:
        """Returns nothing if nothing has changed.

        Raises:
            UnsavedError: If something may have changed that cannot be stored.
        """
        changes = self.changes()
        opaque = [node for node in self._nodes.values() if node.slots.get(DIGEST, "") is None]
        opaque += [self._nodes[id(change.thing)] for change in changes if change.key == DIGEST]
        if opaque:
            raise UnsavedError(f"`{opaque[0].path}` is a {type(opaque[0].thing).__name__}")
        if not changes:
            return b""
        encoder, changed = _Encoder(self._nodes, self._package), []
        for change in changes:
            node = self._nodes[id(change.thing)]
            slot = encoder.encode((change.key, change.new), node.path + _label(change.key, 0))
            changed.append([node.path, type(node.thing).__name__, slot])
        return json.dumps({"changed": changed, "new": encoder.new_objects()}, separators=(",", ":")).encode()

    def restore(self, saved: dict[str, Any]) -> None:
        """Writes what was saved into the controller.

        Raises:
            UnsavedError: If the controller lacks an object that was saved. It is then as it was.
        """
        decoder = _Decoder({node.path: node.thing for node in self._nodes.values()})
        decoder.new = [_slots.blank(*decoder.decode(recipe)) for recipe, _ in saved["new"]]
        writes = []
        # Objects come after those that hold them, and must be whole first.
        for thing, (_, slots) in reversed(list(zip(decoder.new, saved["new"], strict=True))):
            writes += [(thing, *slot) for slot in decoder.decode(slots)]
        for path, kind, slot in saved["changed"]:
            thing = decoder.old(path)
            if type(thing).__name__ != kind:
                raise UnsavedError(f"`{path}` was a {kind}, and is a {type(thing).__name__} now")
            writes.append((thing, *decoder.decode(slot)))
        for thing, key, value in sorted(writes, key=lambda write: _slots.turn(write[1])):
            _slots.write(thing, key, value)


class _Encoder:
    """Makes JSON of values. All but its own atoms become a list that starts with a tag."""

    def __init__(self, old: dict[int, _Node], package: str) -> None:
        self._old, self._package = old, package
        self._new: list[tuple[Any, str]] = []
        self._numbers: dict[int, int] = {}

    def encode(self, value: Any, path: str) -> Any:
        kind = type(value)
        if kind in _ATOMS:
            return value
        if value is GONE:
            return ["gone"]
        if id(value) in self._old:
            return ["old", self._old[id(value)].path]
        if kind in (tuple, frozenset):
            return [kind.__name__, *(self.encode(item, path) for item in value)]
        if isinstance(value, tuple):
            return ["record", self._class(kind, path), *(self.encode(item, path) for item in value)]
        if isinstance(value, enum.Enum):
            return ["enum", self._class(kind, path), self.encode(value.value, path)]
        if isinstance(value, types.MethodType):
            return ["method", self.encode(value.__func__, path), self.encode(value.__self__, path)]
        if isinstance(value, np.generic) and value.dtype.kind != "V":
            return ["scalar", value.dtype.str, self.encode(value.tobytes(), path)]
        if kind is bytes:
            return ["bytes", base64.b64encode(value).decode()]
        if kind is complex:
            return ["complex", value.real, value.imag]
        if kind is range:
            return ["range", value.start, value.stop, value.step]
        if isinstance(value, Path):
            return ["path", str(value)]
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self._new)
            self._new.append((value, path))
        return ["new", self._numbers[id(value)]]

    def _class(self, kind: type, path: str) -> Any:
        if id(kind) not in self._old:
            raise UnsavedError(f"`{path}` has come to hold a {kind.__name__}")
        return self.encode(kind, path)

    def new_objects(self) -> list[Any]:
        """The recipe and the slots of each that was met so far, and of each that is met on the way."""
        encoded = []
        for thing, path in self._new:
            recipe = _slots.recipe(thing)
            if isinstance(thing, np.ndarray) and id(thing.base) in self._old:
                raise UnsavedError(f"`{path}` has come to hold a view of `{self._old[id(thing.base)].path}`")
            if recipe is None or recipe[0] == "object":
                self._class(type(thing), path)
            if recipe is None:
                raise UnsavedError(f"`{path}` has come to hold a {type(thing).__name__}")
            slots = tuple(slot for slot in _slots.read(thing, self._package).items() if slot[0][0] != "part")
            encoded.append([self.encode(recipe, path), self.encode(slots, path)])
        return encoded


class _Decoder:
    def __init__(self, old: dict[str, Any]) -> None:
        self._old = old
        self.new: list[Any] = []

    def old(self, path: str) -> Any:
        if path not in self._old:
            raise UnsavedError(f"this one has no `{path}`")
        return self._old[path]

    def decode(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        match value[0], [self.decode(item) for item in value[1:]]:
            case "gone", []:
                return GONE
            case "old", [path]:
                return self.old(path)
            case "new", [number]:
                return self.new[number]
            case "tuple", items:
                return tuple(items)
            case "frozenset", items:
                return frozenset(items)
            case "record", [kind, *items]:
                return tuple.__new__(kind, items)
            case "enum", [kind, item] if isinstance(kind, enum.EnumMeta):
                return kind(item)
            case "method", [function, owner]:
                return types.MethodType(function, owner)
            case "scalar", [kind, data]:
                return np.frombuffer(data, _slots.dtype(kind))[0]
            case "bytes", [text]:
                return base64.b64decode(text)
            case "complex", parts:
                return complex(*parts)
            case "range", parts:
                return range(*parts)
            case "path", [text]:
                return Path(text)
        raise ValueError(f"{value[0]!r} is no kind of value")
