"""Pictures, and how they look."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from . import _arguments, _native
from ._arguments import PathLike


@dataclass(kw_only=True, frozen=True)
class Style:
    """How pictures look. The fields are the options of `conestep render`.

    Attributes:
        colour: What the grains' colours show. "height" is the first that each had in a run.
        range: The values at the ends of the colours' scale, in SI units.
        containers: How to draw the walls that would hide what moves.
        view_degrees: Where the camera stands: about z from the x axis, and above the horizon.
        zoom: A factor on the size of things.
        follow: A body, an assembly or a group of grains that the camera moves with.
        forces: Whether to draw the force chains. The contacts must have been recorded.
        section: Whether to leave out the nearer half of the grains.
        size: The width and the height, in pixels.
    """

    colour: Literal["auto", "speed", "group", "size", "height"] = "auto"
    range: tuple[float, float] | None = None
    containers: Literal["cut", "clear", "solid", "hidden"] = "cut"
    view_degrees: tuple[float, float] | None = None
    zoom: float = 1.0
    follow: str | None = None
    forces: bool = False
    section: bool = False
    size: tuple[int, int] = (1280, 720)

    def _to_native(self) -> _native.Style:
        view = None if self.view_degrees is None else [math.radians(angle) for angle in self.view_degrees]
        colours, camera = (self.colour, self.range, self.containers), (view, self.zoom, self.follow)
        size = [_arguments.count("size", pixels) for pixels in self.size]
        return _native.Style(colours, camera, (self.forces, self.section), size)


class Picture:
    """A drawn frame. A notebook shows it by itself.

    Attributes:
        png: The bytes of a PNG file.
        pixels: Red, green and blue, by row from the top and by column.
    """

    def __init__(self, png: bytes, pixels: NDArray[np.uint8]) -> None:
        self.png = png
        self.pixels = pixels

    def save(self, path: PathLike) -> None:
        """Writes it as a PNG file."""
        Path(path).write_bytes(self.png)

    def _repr_png_(self) -> bytes:
        return self.png

    def __repr__(self) -> str:
        return f"<Picture of {self.pixels.shape[1]} by {self.pixels.shape[0]}>"
