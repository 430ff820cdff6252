"""Starts the nodes as forks of a process that has imported them: that takes an emulator seconds."""

import gc
import inspect
import json
import os
import re
import runpy
import subprocess
import sys
import time
from importlib import import_module

IMPORTED = [
    f"bugbot_astar.{name}"
    for name in [
        "ros.autopilot",
        "ros.driver_node",
        "ros.goal",
        "ros.backends.sensor_publisher",
        "simulation.robot",
    ]
]
MESSAGE_MODULE = re.compile(r"\w+\.(msg|srv)\._")
STRICT = {"ROS_PYTHON_CHECK_FIELDS": "1"}  # as Humble always does


class Nursery:
    def __init__(self):
        self._server = subprocess.Popen(
            [sys.executable, __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | STRICT | {"OPENBLAS_NUM_THREADS": "1"},
        )

    def start(self, module, arguments, log, env):
        """As `python -m module arguments`, with `env` added and its output in the file `log`."""
        return Child(self, self.ask(module=module, arguments=arguments, log=str(log), env=env))

    def ask(self, **request):
        print(json.dumps(request), file=self._server.stdin, flush=True)
        return json.loads(self._server.stdout.readline())

    def close(self):
        self._server.communicate()


class Child:
    """As much of Popen as the tests use."""

    def __init__(self, nursery, pid):
        self._nursery, self.pid, self.returncode = nursery, pid, None

    def poll(self):
        if self.returncode is None:
            self.returncode = self._nursery.ask(poll=self.pid)
        return self.returncode

    def wait(self, timeout):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(str(self.pid), timeout)
            time.sleep(0.05)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:  # until it has been polled, its id is not given to another
            os.kill(self.pid, number)


def serve():
    """Answer requests. Only in a new child does it return one."""
    for line in sys.stdin:
        request = json.loads(line)
        if "poll" in request:
            has_ended, status = os.waitpid(request["poll"], os.WNOHANG)
            reply = os.waitstatus_to_exitcode(status) if has_ended else None
        elif not (reply := os.fork()):
            return request
        print(json.dumps(reply), flush=True)
    sys.exit()


def become(module, arguments, log, env):
    output = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.dup2(output, sys.stdout.fileno())
    os.dup2(output, sys.stderr.fileno())
    os.environ.update(env)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv[1:] = arguments
    sys.modules.pop(module, None)
    runpy.run_module(module, run_name="__main__")


if __name__ == "__main__":
    for name in IMPORTED:
        import_module(name)
    # What each node would do for itself: load its types' parts, and index modules for rclpy's log.
    for module in [each for name, each in sys.modules.items() if MESSAGE_MODULE.match(name)]:
        for kind in vars(module).values():
            getattr(type(kind), "__import_type_support__", lambda: None)()
    inspect.getmodule(inspect.currentframe())
    gc.freeze()
    become(**serve())
