"""The folder that a run leaves."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments, _native
from ._arguments import PathLike
from .errors import InputError
from .pictures import Picture, Style


class Results:
    """The results of a run, by the command or by `Scene.run`. Files are read when they are asked for.

    Each table is a dict of arrays, by the names of its columns, which `pandas.DataFrame` takes as it is.

    Attributes:
        folder: Where they are.

    Raises:
        InputError: If the folder holds no results.
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()
        self._path("history.csv")

    def summary(self) -> dict[str, Any]:
        """Returns `summary.json`: how the run ended, its counts, its timings and its warnings."""
        return dict(json.loads(self._path("summary.json").read_bytes()))

    def history(self) -> dict[str, NDArray[Any]]:
        """Returns the energy, the overlap, the solver's work and the sinks' masses, over time."""
        return self._table("history.csv")

    def final(self) -> dict[str, NDArray[Any]]:
        """Returns the last state of each free body and grain."""
        return self._table("final.csv")

    def track(self, name: str) -> dict[str, NDArray[Any]]:
        """Returns the motion and the forces of a body or a joint of `output.track`, over time."""
        return self._table(f"track/{name}.csv")

    def probe(self, name: str) -> dict[str, NDArray[Any]]:
        """Returns what a probe has measured, over time."""
        return self._table(f"probes/{name}.csv")

    def picture(self, frame: int = -1, style: Style | None = None) -> Picture:
        """Draws one frame, counted as in a list. A notebook shows the picture by itself."""
        return Picture(*_native.frame(self.folder, frame, (style or Style())._to_native()))

    def film(
        self,
        style: Style | None = None,
        *,
        out: PathLike | None = None,
        stride: int = 1,
        povray: bool = False,
    ) -> Path:
        """Draws the frames as `conestep render` does, and returns the path of the page that plays them.

        Args:
            style: How they look.
            out: The folder for them. The default is `pictures`, among the results.
            stride: Takes every so many frames.
            povray: Whether to write each as a scene for POV-Ray too.
        """
        options = (out, _arguments.count("stride", stride), povray)
        return _native.film(self.folder, (style or Style())._to_native(), options)

    def _path(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise InputError(f"{self.folder} has no {name}")
        return self.folder / name

    def _table(self, name: str) -> dict[str, NDArray[Any]]:
        with self._path(name).open(encoding="utf-8", newline="") as file:
            headings = next(csv.reader(file))
            kinds = [object if it == "name" else np.int64 if it in _COUNTS else np.float64 for it in headings]
            layout = np.dtype([(f"f{index}", kind) for index, kind in enumerate(kinds)])
            lines = file.readlines()
        rows = np.zeros(0, layout)
        if lines:
            rows = np.loadtxt(lines, layout, delimiter=",", quotechar='"', comments=None, ndmin=1)
        table = {heading: np.array(rows[f"f{index}"]) for index, heading in enumerate(headings)}
        if "name" in table:
            table["name"] = np.array([_unguarded(cell) for cell in table["name"]], dtype=str)
        return table

    def __repr__(self) -> str:
        return f"<Results in {self.folder}>"


_COUNTS = {"id", "bodies", "contacts", "iterations", "count"}


def _unguarded(cell: str) -> str:
    """A name that a spreadsheet would take for a formula is written after an apostrophe."""
    return cell[1:] if cell.startswith("'") and cell.lstrip("' ").startswith(tuple("=+-@")) else cell
