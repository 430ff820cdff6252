"""Times the live page, from a student's change to the frame that shows its result, in Chromium.

Usage: python benchmarks/live_page.py [MAP]
"""

from __future__ import annotations

import argparse
import runpy
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from bugbot_astar.cli import serve

REPEATS = 30
# Each is JavaScript, in which `n` counts the repeats.
CHANGES = {
    "slide the weight": "set('weight-slider', 1 + n / 20, 'input')",
    "choose a heuristic": "set('heuristic', byId('heuristic').options[n % 7].value, 'change')",
    "choose an algorithm": "set('algorithm', byId('algorithm').options[n % 4].value, 'change')",
    "drag the goal": "toolbox.place('goal', between(0.99 - n / 400))",
    "draw a wall": "toolbox.paint(0, between(0.4 + n / 400), between(0.4 + n / 300), board)",
}
TIMED = """ready.then(async ({ stage, link, search, toolbox, search: { board } }) => {
  const set = (id, value, on) => Object.assign(byId(id), { value }).dispatchEvent(new Event(on));
  const { start, goal } = (window.firstEnds ??= { ...toolbox.ends });
  const between = (share) => goal.map((to, axis) => start[axis] + share * (to - start[axis]));
  const drawn = () => new Promise((done) => {
    stage.ondraw = () => search.race.serial === link.serial && done();
  });
  const [n, began] = [%d, performance.now()];
  %s;
  await drawn();
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - began;
})"""
RESET = "link.change('tune', { algorithm: 'astar', heuristic: 'octile', weight: 1 })"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    serve.add_arguments(parser)
    chromium = runpy.run_path(str(Path(__file__).parents[1] / "test" / "browser.py"))["Browser"]
    with (
        serve.serving(parser.parse_args(sys.argv[1:])) as address,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        closing(chromium(profile)) as browser,
    ):
        browser.open(address)
        browser.call("Performance.enable", timeDomain="threadTicks")

        def processor_times() -> tuple[float, float]:
            metrics = browser.call("Performance.getMetrics")["metrics"]
            page = next(each["value"] for each in metrics if each["name"] == "ProcessTime")
            return time.process_time(), page

        print(f"{'Milliseconds':<22}{'median':>8}{'worst':>8}   processor: server, page")
        for name, change in CHANGES.items():
            browser.evaluate(TIMED % (0, RESET))
            before = processor_times()
            times = [browser.evaluate(TIMED % (n, change)) for n in range(REPEATS)]
            spent = zip(before, processor_times(), strict=True)
            means = ", ".join(f"{1000 * (end - start) / REPEATS:.0f}" for start, end in spent)
            print(f"{name:<22}{statistics.median(times):8.0f}{max(times):8.0f}   {means}")


if __name__ == "__main__":
    main()
