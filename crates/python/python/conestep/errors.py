"""The exceptions and the warning. Each carries the engine's own message."""


class ConestepError(Exception):
    """The base of all of conestep's exceptions."""


class InputError(ConestepError, ValueError):
    """An argument or a file makes no sense. Nothing was changed."""


class SceneError(InputError):
    """A scene was refused.

    Attributes:
        key: The dotted path of the key that is at fault, if one is.
        line: Its line in the scene's text, from 1. A scene that was built from tables has none.
    """

    def __init__(self, message: str, key: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.key = key
        self.line = line


class RunError(ConestepError, RuntimeError):
    """A step failed, or a result could not be written. What was computed before is kept."""


class ConestepWarning(UserWarning):
    """A likely mistake in a scene, or an event such as a blocked feed."""
