"""Drives a headless Chromium through its DevTools pipe."""

import base64
import io
import itertools
import json
import os
import select
import shutil
import subprocess

from PIL import Image

# The first takes under half the processor time of the others.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
PROGRAM = next(filter(None, map(shutil.which, NAMES)), None)
FLAGS = [
    *("--headless", "--remote-debugging-pipe", "--disable-gpu"),
    *(
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),  # root has none
]
DESKTOP, PROJECTOR, UPRIGHT, SIDEWAYS = (1400, 860), (1920, 1080), (360, 740), (740, 360)
_KEY_CODES = {"Tab": 9, "Enter": 13, "End": 35, "ArrowRight": 39, "ArrowDown": 40}
_POLL = """(async () => {
  for (let tries = 0; tries < 1500; tries++) {
    const value = %s;
    if (value) return value;
    await new Promise((done) => setTimeout(done, 25));
  }
})()"""
_COUNT = """((wanted, { data }) => {
  let count = 0;
  for (let at = 0; at < data.length; at += 4) {
    count += wanted.every((byte, channel) => Math.abs(data[at + channel] - byte) < 24);
  }
  return count;
})(%s, board.pen.getImageData(0, 0, board.canvas.width, board.canvas.height))"""
_TEXTS = """{
  const [texts, pens] = [[], CanvasRenderingContext2D.prototype];
  const { fillText } = pens;
  pens.fillText = function (text) { texts.push([`${text}`, +this.font.match(/([0-9.]+)px/)[1]]); };
  stage.view.draw();
  pens.fillText = fillText;
  stage.view.draw();
  return texts;
}"""


class Browser:
    def __init__(self, profile):
        # Chromium reads commands from descriptor 3, and answers on 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh"]
        self.process = subprocess.Popen(
            [*shell, PROGRAM, *FLAGS, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.numbers, self.unread, self.events, self.session = itertools.count(1), b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network"):
            self.call(f"{domain}.enable")

    def close(self):
        self.process.terminate()
        self.process.communicate()

    def call(self, method, **params):
        number = next(self.numbers)
        command = {"id": number, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != number:
            pass
        return message["result"]

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 60)[0], "Chromium is silent"
            data = os.read(self.process.stdout.fileno(), 1 << 20)
            assert data, "Chromium has gone"
            self.unread += data
        text, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(text))
        return self.events[-1]

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, address, screen=DESKTOP, dark=False):
        self.set_screen(screen, dark)
        self.events.clear()
        self.call("Page.navigate", url=address)
        while not self.heard("Page.loadEventFired"):
            self.receive()

    def set_screen(self, screen, dark=False):
        size = dict(zip(("width", "height"), screen, strict=True))
        self.call(
            "Emulation.setDeviceMetricsOverride",
            **size,
            deviceScaleFactor=1,
            mobile=min(screen) < 600,
        )
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.call("Emulation.setEmulatedMedia", features=[scheme])

    def settle(self):
        """Wait until what has changed is laid out and drawn."""
        self.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def until(self, condition):
        """Wait for an expression to be true, and return its value."""
        found = self.evaluate(_POLL % condition)
        assert found, f"{condition} never came true"
        return found

    def screenshot(self):
        data = self.call("Page.captureScreenshot")["data"]
        return Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")

    def evaluate(self, expression):
        answer = self.call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def text(self, selector):
        return self.evaluate(f"document.querySelector('{selector}').textContent")

    def box(self, selector):
        return self.evaluate(
            f"document.querySelector('{selector}').getBoundingClientRect().toJSON()"
        )

    def press(self, key, shift=False, control=False):
        event = {"key": key, "modifiers": 8 * shift + 2 * control}
        event["windowsVirtualKeyCode"] = _KEY_CODES.get(key, 0)
        self.call("Input.dispatchKeyEvent", type="keyDown", text="\r" * (key == "Enter"), **event)
        self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def tab_to(self, selector):
        for _ in range(60):
            self.press("Tab")
            if self.evaluate(f"document.activeElement.matches('{selector}')"):
                return
        raise AssertionError(f"Tab never reaches {selector}")

    def click(self, selector, across=0.5, down=0.5):
        self.evaluate(f"document.querySelector('{selector}').scrollIntoView({{block: 'nearest'}})")
        box = self.box(selector)
        self.drag((box["x"] + across * box["width"], box["y"] + down * box["height"]))

    def drag(self, *pixels):
        """Press the mouse at the first place, and let go at the last."""
        moves = [("mouseMoved", each) for each in pixels[1:]]
        for kind, (x, y) in [("mousePressed", pixels[0]), *moves, ("mouseReleased", pixels[-1])]:
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, x=x, y=y)

    def touch(self, *fingers):
        """Each finger is the places that it goes through."""
        for step, places in enumerate(zip(*fingers, strict=True)):
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(places)]
            kind = "touchMove" if step else "touchStart"
            self.call("Input.dispatchTouchEvent", type=kind, touchPoints=points)
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.settle()

    def stage(self, expression):
        """Evaluate an expression in which `stage` is the page's, and `board` its main one."""
        return self.evaluate(
            f"ready.then(({{ stage }}) => ((board) => {expression})(stage.view.board))"
        )

    def pixel_of(self, x, y):
        """Where a point of the map is on the screen."""
        across, down = self.stage(f"board.toScreen([{x}, {y}])")
        box = self.box(".chosen canvas")
        return box["x"] + across, box["y"] + down

    def colour(self, name):
        """One of the style's colours, as three bytes."""
        return tuple(bytes.fromhex(self.evaluate(f"colour('{name}')")[1:]))

    def count_pixels(self, name):
        """How many of the main board's pixels are of nearly that colour."""
        return self.stage(_COUNT % list(self.colour(name)))

    def drawn_texts(self):
        """The words and figures that a fresh drawing puts on canvases."""
        return [text for text, _ in self.stage(_TEXTS)]

    def smallest_text(self):
        """The least font size in pixels, on canvases and off them."""
        sizes = self.evaluate(
            "[...document.body.querySelectorAll('*')].filter((each) => each.checkVisibility())"
            ".map((each) => parseFloat(getComputedStyle(each).fontSize))"
        )
        return min(*sizes, *(size for _, size in self.stage(_TEXTS)))
