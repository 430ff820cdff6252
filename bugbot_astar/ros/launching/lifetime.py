"""Ties a child process's life to its parent's, by Linux's parent-death signal (see prctl(2)).

`ros2 launch` leaves its children running when it gets SIGTERM or SIGKILL, and so would a robot
that was driving.
"""

import sys

ENDS_WITH_PARENT = ["setpriv", "--pdeathsig", "TERM"] if sys.platform == "linux" else []
"""The words to put before a command. util-linux's setpriv becomes that command, at no cost."""
