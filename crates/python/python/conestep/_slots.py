"""Reads and writes what a Python object holds, one level deep.

An object's *slots* are its attributes, its items, or for a function the variables that it closes over and the
globals that it names. Each has a key, which is a kind and a name. `_memory` follows them from object to
object.
"""

from __future__ import annotations

import dis
import enum
import functools
import hashlib
import io
import itertools
import json
import logging
import pickle
import random
import struct
import sys
import sysconfig
import threading
import types
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

Key: TypeAlias = tuple[str, Any]
Slots: TypeAlias = dict[Key, Any]

GONE = object()
"""The value of a slot that is not there."""
DIGEST: Key = ("digest", None)
"""The one slot of an object that cannot be looked into. It is None if not even a change would show."""

_LIBRARIES = (sysconfig.get_path("stdlib"), str(Path(__file__).parent))
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
_LOCKS = (type(threading.Lock()), type(threading.RLock()))
_CONTAINERS = {
    kind.__name__: kind for kind in (list, set, bytearray, dict, OrderedDict, Counter, types.SimpleNamespace)
}
_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
# NumPy's kinds of plain numbers, texts and times.
_PLAIN_KINDS = "biufcSUmM"
# What objects that never change refer to.
_PARTS: list[tuple[type, tuple[str, ...]]] = [
    (functools.partial, ("func", "args", "keywords")),
    (functools.cached_property, ("func",)),
    (property, ("fget", "fset")),
    (staticmethod, ("__func__",)),
    (classmethod, ("__func__",)),
    (types.BuiltinMethodType, ("__self__",)),
    (types.MethodWrapperType, ("__self__",)),
]


def read(thing: Any, package: str) -> Slots:
    """Globals and class attributes count only in the user's own code, and in the package with this name."""
    try:
        return _read(thing, package)
    except Exception:
        # An object that will not be looked into must not end the run.
        return {DIGEST: None}


def _read(thing: Any, package: str) -> Slots:
    if isinstance(thing, types.FunctionType):
        return _of_function(thing, package)
    if isinstance(thing, type):
        return _of_class(thing) if _is_own(sys.modules.get(thing.__module__), package) else {}
    if thing is random or (isinstance(thing, random.Random) and not isinstance(thing, random.SystemRandom)):
        return {("random", None): thing.getstate()}
    if thing is np.random or isinstance(thing, np.random.RandomState):
        return {("numpy", None): _as_text(thing.get_state(legacy=False))}
    if isinstance(thing, np.random.Generator):
        return {("generator", None): _as_text(thing.bit_generator.state)}
    if type(thing) is np.ndarray and thing.dtype.kind in _PLAIN_KINDS:
        return {("array", None): thing.tobytes()}
    for kind, names in _PARTS:
        if isinstance(thing, kind):
            return {("part", name): getattr(thing, name) for name in names}
    if _is_own(thing, package):
        return {
            ("attribute", name): value for name, value in vars(thing).items() if not name.startswith("__")
        }
    if isinstance(thing, types.ModuleType) or _is_output(thing):
        return {}
    if isinstance(thing, dict):
        items: Slots = {("key", key): value for key, value in thing.items()}
        return {**_attributes(thing), **items, ("order", None): tuple(thing)}
    if isinstance(thing, list | deque | set | bytearray):
        return {**_attributes(thing), ("items", None): tuple(thing)}
    if _says_its_state(type(thing), package):
        return {("part", "__class__"): type(thing), ("state", None): thing.__getstate__()}
    if _is_plain(type(thing)):
        return _attributes(thing)
    return {} if hasattr(type(thing), "__get__") else {DIGEST: _digest(thing)}


def write(thing: Any, key: Key, value: Any) -> None:
    """Sets a slot. The object's own code runs only where it has a `__setstate__`, or is a container."""
    kind, name = key
    if kind == "attribute":
        _store(vars(thing), name, value)
    elif kind == "key":
        _store(thing, name, value)
    elif kind == "global" and name in _globals_of(thing.__code__):
        _store(thing.__globals__, name, value)
    elif kind == "cell":
        cell = thing.__closure__[thing.__code__.co_freevars.index(name)]
        delattr(cell, "cell_contents") if value is GONE else setattr(cell, "cell_contents", value)
    elif kind == "member":
        member = dict(_members(type(thing)))[name]
        member.__delete__(thing) if value is GONE else member.__set__(thing, value)
    elif kind == "static" and not name.startswith("__"):
        delattr(thing, name) if value is GONE else setattr(thing, name, value)
    elif kind == "order":
        items = [(each, thing[each]) for each in value]
        thing.clear()
        for each, item in items:
            thing[each] = item
    elif kind == "items":
        thing.clear()
        thing.update(value) if isinstance(thing, set) else thing.extend(value)
    elif kind == "array":
        thing[...] = np.frombuffer(value, thing.dtype).reshape(thing.shape)
    elif kind == "random":
        thing.setstate(value)
    elif kind == "numpy":
        thing.set_state(json.loads(value))
    elif kind == "generator":
        thing.bit_generator.state = json.loads(value)
    elif kind == "state":
        thing.__setstate__(value) if hasattr(thing, "__setstate__") else vars(thing).update(value)
    elif kind != "part":
        raise ValueError(f"{kind} {name} cannot be set")


def turn(key: Key) -> int:
    """When a slot is written: keys are hashed once they are whole, and a `__setstate__` gets whole values."""
    return {"key": 1, "items": 1, "order": 2, "state": 3}.get(key[0], 0)


def recipe(thing: Any) -> tuple[Any, ...] | None:
    """What `blank` needs to make an object that can take this one's slots, if it can."""
    kind = type(thing)
    if _CONTAINERS.get(kind.__name__) is kind:
        return (kind.__name__,)
    if kind is deque:
        return ("deque", thing.maxlen)
    if kind is defaultdict:
        return ("defaultdict", thing.default_factory)
    if kind is np.ndarray and thing.dtype.kind in _PLAIN_KINDS:
        return ("array", thing.dtype.str, thing.shape, bool(np.isfortran(thing)))
    if kind is random.Random or kind is np.random.RandomState:
        return (kind.__name__,)
    if kind is np.random.Generator and type(thing.bit_generator).__name__ in _BIT_GENERATORS:
        return ("Generator", type(thing.bit_generator).__name__)
    return ("object", kind) if _is_plain(kind) and not _is_output(thing) else None


def blank(name: str, *details: Any) -> Any:
    """Makes an object from its `recipe`, and calls no `__init__` of the user's."""
    makers: dict[str, Callable[..., Any]] = {
        **_CONTAINERS,
        "deque": lambda most: deque(maxlen=most),
        "defaultdict": defaultdict,
        "array": lambda kind, shape, is_fortran: np.empty(shape, dtype(kind), "F" if is_fortran else "C"),
        "Random": random.Random,
        "RandomState": np.random.RandomState,
        "Generator": lambda kind: np.random.Generator(
            {each: getattr(np.random, each) for each in _BIT_GENERATORS}[kind]()
        ),
        "object": object.__new__,
    }
    return makers[name](*details)


def dtype(name: str) -> np.dtype[Any]:
    """Refuses one that holds references, which bytes from a file must never become."""
    kind = np.dtype(name)
    if kind.kind not in _PLAIN_KINDS:
        raise ValueError(f"{name} is no plain type")
    return kind


def _store(mapping: Any, name: Any, value: Any) -> None:
    if value is GONE:
        mapping.pop(name, None)
    else:
        mapping[name] = value


def _is_own(module: Any, package: str) -> bool:
    if not isinstance(module, types.ModuleType):
        return False
    name, path = module.__name__.partition(".")[0], vars(module).get("__file__") or ""
    is_installed = path.startswith(_LIBRARIES) or not _PACKAGE_FOLDERS.isdisjoint(Path(path).parts)
    return name == "__main__" or (
        name not in sys.stdlib_module_names and (name == package or not is_installed)
    )


@functools.lru_cache(maxsize=4096)
def _globals_of(code: types.CodeType) -> tuple[str, ...]:
    """The globals that some code names, with those of the functions within it."""
    names = [step.argval for step in dis.get_instructions(code) if step.opname.endswith(("_GLOBAL", "_NAME"))]
    inner = (_globals_of(each) for each in code.co_consts if isinstance(each, types.CodeType))
    return tuple(dict.fromkeys(itertools.chain(names, *inner)))


def _of_function(function: Any, package: str) -> Slots:
    slots: Slots = {("attribute", name): value for name, value in vars(function).items()}
    slots["part", "defaults"] = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        # A variable that has no value yet has an empty cell.
        with suppress(ValueError):
            slots["cell", name] = cell.cell_contents
    module = sys.modules.get(function.__globals__.get("__name__"))
    if module is not None and not _is_own(module, package):
        return slots
    for name in (name for name in _globals_of(function.__code__) if name in function.__globals__):
        slots["global", name] = function.__globals__[name]
    return slots


def _of_class(kind: type) -> Slots:
    slots: Slots = {("part", "__bases__"): kind.__bases__}
    for name, value in vars(kind).items():
        if isinstance(value, types.FunctionType):
            slots["part", name] = value
        elif not (name.startswith(("__", "_abc_")) or issubclass(kind, enum.Enum)):
            slots["static", name] = value
    return slots


def _members(kind: type) -> Iterator[tuple[str, Any]]:
    """The descriptors of its `__slots__`."""
    for base in (base for base in kind.__mro__ if "__slots__" in vars(base)):
        yield from (each for each in vars(base).items() if isinstance(each[1], types.MemberDescriptorType))


def _attributes(thing: Any) -> Slots:
    slots: Slots = {("part", "__class__"): type(thing)}
    if type(thing).__dictoffset__:
        slots.update({("attribute", name): value for name, value in vars(thing).items()})
    for name, member in _members(type(thing)):
        with suppress(AttributeError):
            slots["member", name] = member.__get__(thing)
    return slots


def _is_plain(kind: type) -> bool:
    """Whether its objects have no room for anything but their attributes."""
    pointers = len(list(_members(kind))) + (kind.__dictoffset__ > 0) + (kind.__weakrefoffset__ > 0)
    return not kind.__itemsize__ and kind.__basicsize__ <= object.__basicsize__ + pointers * struct.calcsize(
        "P"
    )


def _says_its_state(kind: type, package: str) -> bool:
    owner = next((base for base in kind.__mro__ if "__getstate__" in vars(base)), object)
    return _is_own(sys.modules.get(owner.__module__), package)


def _is_output(thing: Any) -> bool:
    """Whether nothing that it holds can come back into a controller."""
    if isinstance(thing, io.IOBase) and not isinstance(thing, io.StringIO | io.BytesIO):
        return thing.closed or thing in (sys.stdout, sys.stderr) or not thing.readable()
    is_csv_writer = type(thing).__module__ == "_csv" and hasattr(thing, "writerow")
    return is_csv_writer or isinstance(thing, (logging.Logger, *_LOCKS))


def _as_text(state: Any) -> str:
    return json.dumps(state, default=np.ndarray.tolist)


def _digest(thing: Any) -> str | None:
    """The pickle only tells of a change. It is never stored, nor loaded."""
    try:
        return hashlib.sha256(pickle.dumps(thing)).hexdigest()
    except Exception:
        return None
