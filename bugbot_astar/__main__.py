"""`python -m bugbot_astar` is the `bugbot-astar` command."""

import gc
import os
import sys
from typing import NoReturn


def run_program() -> NoReturn:
    """Run the command in a process that is its own, and so may be tuned to start and end soon."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the arrays are too small to gain by more
    gc.disable()  # imports leave no garbage
    from bugbot_astar.cli.main import main

    gc.freeze()
    gc.enable()
    status = main()
    gc.freeze()  # or Python would look through all that was made, as it exits
    sys.exit(status)


if __name__ == "__main__":
    run_program()
