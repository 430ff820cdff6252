"""Runs a program's nodes on three threads: for a loop, for topics, and for services and actions."""

from __future__ import annotations

import concurrent.futures
import gc
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from bugbot_astar.robots.protocol import RobotError
from bugbot_astar.ros.runtime.clock import Clock, poll_clock
from bugbot_astar.ros.runtime.listener import Listener
from bugbot_astar.ros.runtime.log import LOG, NodeLogHandler
from bugbot_astar.ros.runtime.memory import release_spare_memory
from bugbot_astar.ros.runtime.topics import drain

T = TypeVar("T")

FLUSH_TIME = 0.2
"""Seconds that a program waits at its end, for its last messages to leave."""
RESTING_PERIOD = 1 / 6
"""Seconds between the ticks of a node with nothing to do. Every third sends its status."""
PAUSED_PERIOD = 0.1
"""Seconds between ticks while simulated time stands still, unless a tick asks for others."""
POLLS_PER_PERIOD = 4
"""How often /clock is read in a period. It may run this many times as fast as real time."""
MIN_SLEEP = 0.001
"""Seconds between ticks, at least, so that a loop that overruns still lets a cancel in."""
SWITCH_INTERVAL = 0.0005
"""Seconds for which a worker may keep Python's interpreter from the loop."""
CYCLONE_SETTINGS = (
    '<Internal><SocketReceiveBufferSize max="10MB"/><NackDelay>1ms</NackDelay>'
    "<AutoReschedNackDelay>2ms</AutoReschedNackDelay></Internal>"
)
"""A camera's cloud overflows the buffer that Cyclone DDS asks for, and the most that many systems
allow. Its reader must then ask for the lost fragments promptly, and again if it gets no answer."""


class Process:
    """The loop's ticks and the nodes' callbacks take turns, so none of them needs a lock.

    Signals only interrupt the loop, so that a stop can still be sent.
    """

    def __init__(self, name: str, ros_args: list[str] | None) -> None:
        self.interrupted = False
        self._wakes = SimpleQueue[None]()  # unlike an Event, it is safe in a signal's handler
        for number in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:  # nohup
                signal.signal(number, self._on_signal)
        # The user's own configuration comes later, and so wins.
        os.environ["CYCLONEDDS_URI"] = f"{CYCLONE_SETTINGS},{os.environ.get('CYCLONEDDS_URI', '')}"
        rclpy.init(args=ros_args, signal_handler_options=SignalHandlerOptions.NO)
        self._executor = SingleThreadedExecutor()
        self._nodes: list[Node] = []
        self.node = self.add_node(name)
        self.clock = Clock(self.node)
        self.on_failure: Callable[[str], object] | None = None
        """Told in a sentence when a tick or a callback raises. Without it, the program ends."""
        self._log_handler = NodeLogHandler(self.node)
        LOG.addHandler(self._log_handler)
        self._lock = threading.Lock()
        self._threads: list[threading.Thread] = []
        self._is_open = True
        self._error: BaseException | None = None

    def add_node(self, name: str) -> Node:
        node = Node(name, automatically_declare_parameters_from_overrides=True)
        poll_clock(node)
        self._nodes.append(node)
        self._executor.add_node(node)
        return node

    def wake(self) -> None:
        """Ask, from any thread, for an extra tick at once."""
        self._wakes.put(None)

    def guarded(self, work: Callable[..., T], *arguments: object) -> T | None:
        """Call `work`. Log any exception with its traceback, and pass it to `on_failure`."""
        try:
            return work(*arguments)
        except Exception as error:
            if not self.on_failure:
                raise
            name = self.node.get_name()
            LOG.exception("%s failed, and goes on.", name)
            self.on_failure(f"{name} failed with {error!r}; its log has the traceback.")
            return None

    def call_soon(self, callback: Callable[[], object]) -> None:
        """Call back between the executor's waits, where it is safe to destroy what it waits on."""
        self._executor.create_task(callback)

    def promise(self) -> tuple[Future, Callable[[], None]]:
        """A future for a callback to await, and the function with which any thread resumes it."""
        future = Future(executor=self._executor)

        def resume() -> None:
            future.set_result(True)
            self._executor.wake()

        return future, resume

    async def result_of(self, job: concurrent.futures.Future[T]) -> T:
        """Await a worker's result in a callback, while ticks and other callbacks go on."""
        future, resume = self.promise()
        job.add_done_callback(lambda _: resume())
        await future
        return job.result()

    def run(
        self,
        period: float,
        tick: Callable[[float], float | None],
        until: Callable[[], object] | None = None,
        on_exit: Callable[[], object] = lambda: None,
        steady: bool = False,
    ) -> None:
        """Call `tick(now)` every `period` seconds of the clock, or of real time if `steady`.

        A tick with little to do may return the seconds until the next, in place of `period`. The
        loop ends at a signal, unless `until` says when, and then calls `on_exit` in any case.
        """
        is_simulated = self.clock.is_simulated and not steady
        due = ticked_at = -math.inf
        is_woken, pause = False, None
        if not self._threads:
            self._start_threads()
        try:
            while not (until() if until else self.interrupted):
                with self._lock:
                    if self._error:
                        raise self._error
                    now, real = self.clock.now(), time.monotonic()
                    paced = now if is_simulated else real
                    if is_woken or paced >= due or real - ticked_at >= (pause or PAUSED_PERIOD):
                        ticked_at, pause = real, self.guarded(tick, now)
                        due = paced + pause if pause else _next_due(due, paced, period)
                poll = (pause or period) / POLLS_PER_PERIOD
                rest = poll if is_simulated else due - time.monotonic()
                is_woken = self._sleep(max(rest, MIN_SLEEP))
        finally:
            with self._lock:
                on_exit()

    def close(self) -> None:
        if self._threads:
            time.sleep(FLUSH_TIME)
            self._is_open = False
            self.call_soon(lambda: None)
            self._listener.wake()
            for thread in self._threads:
                thread.join()
        LOG.removeHandler(self._log_handler)
        for node in self._nodes:  # or the others would go on counting its topics
            node.destroy_node()

    def _on_signal(self, *_: object) -> None:
        self.interrupted = True
        self.wake()

    def _sleep(self, seconds: float) -> bool:
        """Whether `wake` cut the sleep short."""
        with suppress(Empty):
            self._wakes.get(timeout=seconds)
            for _ in range(self._wakes.qsize()):
                self._wakes.get()
            return True
        return False

    def _start_threads(self) -> None:
        sys.setswitchinterval(SWITCH_INTERVAL)
        release_spare_memory()
        gc.freeze()  # or each full collection would go through every module again
        self._listener = Listener(self._nodes)
        for work in (self._take_messages, self._execute):
            self._threads.append(threading.Thread(target=self._repeat, args=[work], daemon=True))
            self._threads[-1].start()

    def _repeat(self, work: Callable[[], None]) -> None:
        try:
            while self._is_open:
                work()
        except BaseException as error:  # for the loop to raise, so that it stops the robot
            self._error = error
            self.wake()

    def _take_messages(self) -> None:
        for subscription in self._listener.wait():
            with self._lock:
                self.guarded(drain, subscription, 1)  # so that a tick can come between two

    def _execute(self) -> None:
        handler, _, _ = self._executor.wait_for_ready_callbacks()
        with self._lock:
            self.guarded(lambda: (handler(), handler.result()))


def _next_due(due: float, now: float, period: float) -> float:
    """Keep the beat through an extra tick or a late one, but make up for none that was missed."""
    if now < due:
        return min(due, now + period)
    return due + period if now < due + period / 2 else now + period


@contextmanager
def ros_process(name: str, ros_args: list[str] | None = None) -> Iterator[Process]:
    """A process with a node called `name`. Bad input ends it with a sentence and status 2."""
    process = None
    try:
        try:
            process = Process(name, ros_args)
        except RuntimeError as error:  # rclpy's own, for arguments that it cannot read
            raise ValueError(str(error)) from error
        yield process
    except (ValueError, RobotError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        if process:
            process.close()
        rclpy.try_shutdown()
