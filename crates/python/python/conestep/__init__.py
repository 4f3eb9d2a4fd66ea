"""Simulates rigid bodies in frictional contact by the million.

Load or build a `Scene`. Then either run it to result files, or make a `World` of it and step that:

    import conestep

    world = conestep.Scene.load("hourglass").set("simulation.duration", 1).world()
    world.run()
    print(world.state().position.mean(axis=0))

Units are SI, z is up, and vectors are in the world frame.
"""

from . import _native
from .errors import ConestepError, ConestepWarning, InputError, RunError, SceneError
from .layers import Contacts, MatrixSolution, SphereSolution, find_contacts, solve_matrix, solve_spheres
from .pictures import Picture, Style
from .results import Results
from .scene import Scene, built_in_scenes
from .state import ContactForces, JointState, Reaction, State, StepReport, Wrench
from .world import World

__version__: str = _native.VERSION
__all__ = [
    "ConestepError",
    "ConestepWarning",
    "ContactForces",
    "Contacts",
    "InputError",
    "JointState",
    "MatrixSolution",
    "Picture",
    "Reaction",
    "Results",
    "RunError",
    "Scene",
    "SceneError",
    "SphereSolution",
    "State",
    "StepReport",
    "Style",
    "World",
    "Wrench",
    "built_in_scenes",
    "find_contacts",
    "solve_matrix",
    "solve_spheres",
]
