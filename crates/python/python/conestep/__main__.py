"""The `conestep` command, which is also `python -m conestep`."""

import os
import signal
import sys

from . import _native


def main() -> None:
    """Runs the command, and exits with its status."""
    # The command listens for Ctrl-C by itself, once it has something to keep.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform == "linux" and not os.environ.get("XDG_RUNTIME_DIR"):
        # Without it Mesa's drivers print an error.
        os.environ["XDG_RUNTIME_DIR"] = os.devnull
    sys.exit(_native.main(["conestep", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
