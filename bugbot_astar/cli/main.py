"""The entry point: parse the command line, run one command, and print what it reports."""

from __future__ import annotations

import argparse
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from typing import NoReturn

from bugbot_astar.cli.options import normalised
from bugbot_astar.cli.report import BAD_INPUT, NOT_DONE, CommandReport, failure, tell
from bugbot_astar.planning.result import PlanningError

COMMANDS = {
    "plan": "Find one path.",
    "compare": "Run Dijkstra, greedy search, each heuristic and chosen weights side by side.",
    "audit": "Check whether a heuristic is admissible and consistent on a map.",
    "drive": "Plan, then drive the simulated robot or a real BugBot.",
    "serve": "Open a live page: draw walls, watch A* think, and drive.",
    "explore": "Have the simulated robot or a real BugBot map a place by itself.",
    "map": "Build a map from a ROS 1 or ROS 2 recording.",
    "replay": "Localize a recorded robot on a map, and report on its sensors.",
}
_USAGE = "%(prog)s MAP [--start X Y] [--goal X Y] [options]"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One sentence, in place of a page of usage."""
        raise ValueError(f"{message[0].upper()}{message[1:]}; see '{self.prog} --help'.")


def main(argv: Sequence[str] | None = None) -> int:
    """Run `bugbot-astar`. Returns 0 when done, 1 for no path or no arrival, 2 for bad input."""
    words = normalised(sys.argv[1:] if argv is None else argv)
    with _interruptible(), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
        try:
            return _run(words)
        except KeyboardInterrupt:
            tell("Interrupted.")
            return NOT_DONE
        except BrokenPipeError:  # as in `| head`; Python would complain again when it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return NOT_DONE
        except OSError as error:
            tell(f"Cannot write {error.filename or 'the result'}: {error.strerror or error}.")
            return BAD_INPUT


def _run(words: list[str]) -> int:
    picture = None
    try:
        arguments = _parse(words)
        picture = arguments.picture
        with redirect_stdout(sys.stderr):  # what a robot's library prints must not spoil the JSON
            report: CommandReport = arguments.run(arguments)
    except PlanningError as error:
        report = failure(error.reason, error.message)
    except ValueError as error:
        report = failure("BAD_INPUT", str(error))
    except MemoryError:
        report = failure("BAD_INPUT", "There is not enough memory for a map of this size.")
    except KeyboardInterrupt:
        report = failure("CANCELLED", "Interrupted.")
    try:
        report.show(as_json="--json" in words)
    finally:  # a trace that is piped into `head` still gets its picture
        if picture and report.draw:
            report.draw(picture)
            tell(f"Saved {picture}")
    return report.status


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="bugbot-astar",
        description="An exact, fast A* planner, and an autopilot for the BugBot and other bases.",
        epilog="Try: bugbot-astar compare lesson",
    )
    commands = parser.add_subparsers(required=True, metavar="|".join(COMMANDS))
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        # Only the chosen command is imported: loading the others takes longer than a plan does.
        if words[:1] == [name]:
            module = import_module(f"bugbot_astar.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
            command.usage = getattr(module, "USAGE", _USAGE)
            return command.parse_args(words[1:])
    parser.parse_args(words)  # prints the help, or says what is wrong
    parser.error("the command must come first")


@contextmanager
def _interruptible() -> Iterator[None]:
    """Treat SIGTERM and a closed terminal as Ctrl-C, so that each unwinds and stops the robot."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # not nohup
        numbers.append(signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for number in numbers:  # a second signal must not cut the stopping short
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
