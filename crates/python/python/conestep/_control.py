"""Calls a run's controller, and carries its memory through checkpoints."""

from __future__ import annotations

import json
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any, TypeAlias

from . import _arguments, _native
from ._memory import Change, Memory, UnsavedError
from .world import World

_Handler: TypeAlias = Callable[[int, FrameType | None], Any]

_REMEDY = "give the controller a __getstate__ and a __setstate__ for plain data"
_OVERRIDE = "pass restart_control=True to go on without that memory"
_KEPT_RUNS = 16
# By folder, what the latest runs of this process did to their controllers. A script that resumes with the
# same objects, as a notebook does, has them put back first.
_changes: dict[Path, list[Change]] = {}


class Steering:
    """The hooks of one run, which `_native.Source.run` calls.

    Args:
        control: The controller, if there is one.
        lent: Has the run's world while the controller is called.
        folder: Where the run's results go.
        resumes: Whether it may go on from an earlier run there.
        restarts: Whether it then takes the controller as it is.
    """

    def __init__(
        self,
        control: Callable[[World], object] | None,
        lent: _native.World,
        folder: Path,
        *,
        resumes: bool,
        restarts: bool,
    ) -> None:
        self._control, self._world = control, World(lent, 0)
        self._folder, self._resumes, self._restarts = folder.resolve(), resumes, restarts
        self._memory: Memory | None = None
        # The steps before the last call that was begun, and before the last that came to its end.
        self._begun = self._ended = -1
        self._marks_before = 0
        self._is_busy = False
        self._deferred: Callable[[], object] | None = None
        # Why the last checkpoint lacks the memory, and whether the user has been told.
        self._unsaved: str | None = None
        self._has_warned = False

    def call(self, steps: int) -> None:
        """Calls the controller, after so many steps."""
        self._handle_deferred()
        if self._unsaved and not self._has_warned:
            self._has_warned = True
            self.warn(f"this run cannot be resumed with its controller's memory: {self._unsaved}; {_REMEDY}")
        if self._control is None:
            return
        self._is_busy = True
        try:
            self._remember()
            self._begun, self._marks_before = steps, self._world._marks
            self._control(self._world)
            self._ended = steps
        finally:
            self._is_busy = False
        self._handle_deferred()

    def warn(self, message: str) -> None:
        """Passes on a warning of the run."""
        _arguments.warn([message])

    def last_call(self, steps: int) -> str:
        """How far the call after so many steps came: `whole`, `repeatable` or `partial`."""
        if self._ended == steps:
            return "whole"
        if self._begun != steps:
            return "repeatable"
        # What a controller remembered before this call is not known, so any memory may be half changed.
        has_left_marks = self._world._marks != self._marks_before or bool(self.save())
        return "partial" if has_left_marks else "repeatable"

    def save(self) -> bytes:
        """Returns the controller's memory, or why it cannot be stored, or nothing if it has none."""
        self._is_busy = True
        try:
            return b"" if self._memory is None else self._memory.save()
        except Exception as error:
            self._unsaved = str(error) if isinstance(error, UnsavedError) else repr(error)
            return json.dumps({"unsaved": self._unsaved}).encode()
        finally:
            self._is_busy = False

    def resume(self, saved: bytes) -> str | None:
        """Gives the controller what was saved, or returns why it cannot have it."""
        if self._restarts or not saved:
            return None
        if self._control is None:
            return f"the run had a controller with a memory; pass it as `control`, or {_OVERRIDE}"
        self._is_busy = True
        try:
            memory = json.loads(saved)
            if "unsaved" in memory:
                return f"its controller's memory could not be stored: {memory['unsaved']}; {_OVERRIDE}"
            self._remember().restore(memory)
        except UnsavedError as error:
            return f"the run had another controller: {error}; {_OVERRIDE}"
        except Exception as error:
            return f"its controller's memory cannot be taken up: {error!r}; {_OVERRIDE}"
        finally:
            self._is_busy = False
        return None

    def _remember(self) -> Memory:
        """The controller as it is at the start."""
        if self._memory is None:
            memory, earlier = Memory(self._control, self._world), _changes.pop(self._folder, [])
            earlier = earlier if self._resumes and not self._restarts else []
            # An object that is put back may lead to others that were changed.
            while due := [change for change in earlier if memory.holds(change.thing)]:
                earlier = [change for change in earlier if not memory.holds(change.thing)]
                memory.undo(due)
                memory = Memory(self._control, self._world)
            self._memory = memory
        return self._memory

    def _handle_deferred(self) -> None:
        deferred, self._deferred = self._deferred, None
        if deferred is not None:
            deferred()

    def _deferring(self, handler: _Handler) -> _Handler:
        """A first signal lets the controller's call end. A second does not wait."""

        def handle(number: int, frame: FrameType | None) -> None:
            if self._is_busy and self._deferred is None:
                self._deferred = lambda: handler(number, frame)
            else:
                handler(number, frame)

        return handle

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around the run. SIGTERM becomes an exception too, unless the script handles that itself."""
        is_main = threading.current_thread() is threading.main_thread()
        before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM) if is_main}
        handlers = {number: handler for number, handler in before.items() if callable(handler)}
        if before.get(signal.SIGTERM) == signal.SIG_DFL:
            handlers[signal.SIGTERM] = lambda number, _frame: sys.exit(128 + number)
        try:
            for number, handler in handlers.items():
                signal.signal(number, self._deferring(handler))
            yield
        finally:
            for number in handlers:
                signal.signal(number, before[number])
            self._keep_changes()
        self._handle_deferred()

    def _keep_changes(self) -> None:
        # A `__getstate__` that fails must not hide how the run ended.
        with suppress(Exception):
            if changes := self._memory and self._memory.changes():
                _changes[self._folder] = changes
        for folder in list(_changes)[:-_KEPT_RUNS]:
            _changes.pop(folder, None)
