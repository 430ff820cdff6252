"""Runs one job for each of many seeds, in a pool of processes."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

Result = TypeVar("Result")

_jobs: list[Callable[[int], Any]] = []
"""A worker's one job. It is sent once, since it may hold a large map."""


def on_every_core(
    job: Callable[[int], Result], seeds: Sequence[int]
) -> Generator[Result, None, None]:
    """`job(seed)` for each seed, in order. Closing the iterator, or Ctrl-C, ends the workers."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(usable or 1, len(seeds))
    if workers < 2:
        yield from map(job, seeds)
        return
    with multiprocessing.Pool(workers, _start_worker, (job,)) as pool:
        yield from pool.imap(_work, seeds)


def _start_worker(job: Callable[[int], Any]) -> None:
    if sys.platform != "win32":
        os.setpgrp()  # A signal to the whole group would kill an idle worker with the pool's lock.
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):  # The parent's handlers are for the parent.
            signal.signal(number, signal.SIG_DFL if number == signal.SIGTERM else signal.SIG_IGN)
    _jobs.append(job)


def _work(seed: int) -> Any:
    return _jobs[0](seed)
