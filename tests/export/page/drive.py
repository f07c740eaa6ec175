#!/usr/bin/env python3
"""Drives a page of hpc-export with real keys and a real pointer, in both browsers at once.

    drive.py start|stop DIRECTORY
    drive.py run DIRECTORY URL STEPS

STEPS is Python that calls the methods of Reader. What they saw is printed, joined by "|", if both
browsers agree on it.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from browsers import BROWSERS, stop, wait_for

ROW_HEIGHT = 19
KEYS = {"Enter": "\ue007", "Escape": "\ue00c", "Left": "\ue012", "Up": "\ue013", "Right": "\ue014",
        "Down": "\ue015"}

# A script runs once the page has been painted, when the events before it have had their effect.
AFTER_PAINT = """
const [done] = arguments;
const $ = selector => document.querySelector(selector);
const $$ = selector => [...document.querySelectorAll(selector)];
requestAnimationFrame(() => requestAnimationFrame(() => {
  try { done({result: (%s)}); } catch (error) { done({failure: String(error)}); }
}));"""


class Reader:
    def __init__(self, browser):
        self.browser = browser
        self.seen = []

    def evaluate(self, expression):
        answer = self.browser.command("ExecuteAsyncScript", script=AFTER_PAINT % expression, args=[])
        if "failure" in answer:
            raise RuntimeError(f"{expression}: {answer['failure']}")
        return answer.get("result")

    def visit(self, url):
        self.browser.command("Navigate", url="about:blank")
        self.browser.command("Navigate", url=url)
        self.evaluate("addEventListener('error', event => window.failure = event.message)")

    def resize(self, width, height=800):
        self.browser.command("SetWindowRect", width=width, height=height)
        wait_for(lambda: abs(self.evaluate("innerWidth") - width) < 50, f"a width of {width}")

    def back(self):
        address = self.evaluate("location.href")
        self.browser.command("Back")
        wait_for(lambda: self.evaluate("location.href") != address, "the previous address")

    def act(self, kind, actions):
        self.browser.command("PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    def press(self, *keys):
        """Each is the name of a key, or a text to type."""
        strokes = "".join(KEYS.get(key, key) for key in keys)
        self.act("key", [{"type": half, "value": key} for key in strokes for half in ("keyDown", "keyUp")])

    def move_to(self, selector, share, down):
        """`share` is of the element's width; `down` is in pixels, or None for its middle."""
        left, top, width, height = self.evaluate(
            f"['left', 'top', 'width', 'height'].map(side => $({selector!r}).getBoundingClientRect()[side])")
        y = top + (height / 2 if down is None else down)
        return {"type": "pointerMove", "x": int(left + share * width), "y": int(y), "duration": 0}

    def point(self, selector, share=0.5, down=None):
        self.act("pointer", [self.move_to(selector, share, down)])

    def drag(self, selector, first, last, down=None):
        self.act("pointer", [self.move_to(selector, first, down), {"type": "pointerDown", "button": 0},
                             self.move_to(selector, last, down), {"type": "pointerUp", "button": 0}])

    def click(self, selector, share=0.5, down=None):
        self.drag(selector, share, share, down)

    def point_at_frame(self, share, row):
        self.point("#frames", share, (row + 0.5) * ROW_HEIGHT)

    def click_frame(self, share, row):
        self.click("#frames", share, (row + 0.5) * ROW_HEIGHT)

    def choose(self, selector, text):
        """A list that has dropped down is no part of the page, so this one event is made up."""
        self.evaluate(f"""(list => {{
            list.focus();
            list.selectedIndex = [...list.options].findIndex(option => option.text.includes({text!r}));
            list.dispatchEvent(new Event('change'));
        }})($({selector!r}))""")

    def scroll(self, selector, top):
        self.evaluate(f"$({selector!r}).scrollTop = {top}")

    def note(self, expression):
        self.seen.append(self.evaluate(f"String({expression})"))

    def see(self, *selectors):
        """The text of all that is visible of each, with single blanks."""
        for selector in selectors:
            texts = self.evaluate(f"$$({selector!r}).filter(e => e.checkVisibility()).map(e => e.innerText)")
            self.seen.append("; ".join(" ".join(text.split()) for text in texts))

    def pixels(self, x, y, width, height):
        """An expression for the flame graph's pixels as red, green, blue and opacity."""
        return f"$('#frames').getContext('2d').getImageData({x}, {y}, {width}, {height}).data"

    def see_colour(self, share, row):
        x = f"{share} * $('#frames').width"
        self.note(self.pixels(x, row * ROW_HEIGHT + 1, 1, 1) + ".slice(0, 3)")

    def contrast_of_label(self, row):
        """Between the lightest and the darkest pixel at the start of a row, as WCAG defines it."""
        values = self.evaluate(f"[...{self.pixels(1, row * ROW_HEIGHT + 1, 80, ROW_HEIGHT - 3)}]")
        assert set(values[3::4]) == {255}, "the box is not opaque"
        linear = [((value / 255 + 0.055) / 1.055) ** 2.4 for value in values]
        light = [0.2126 * r + 0.7152 * g + 0.0722 * b
                 for r, g, b in zip(linear[0::4], linear[1::4], linear[2::4])]
        return (max(light) + 0.05) / (min(light) + 0.05)


def read(browser, url, steps):
    reader = Reader(browser)
    reader.resize(1200)
    reader.visit(url)
    exec(steps, {name: getattr(reader, name) for name in dir(reader)})
    failure = reader.evaluate("window.failure")
    assert not failure, failure
    return "|".join(map(str, reader.seen))


def main(action, directory, *arguments):
    def act(name):
        home, kind = Path(directory, name), BROWSERS[name]
        if action == "run":
            return read(kind(home), *arguments)
        return kind.start(home) if action == "start" else stop(home)

    with ThreadPoolExecutor() as pool:
        results = dict(zip(BROWSERS, pool.map(act, BROWSERS)))
    if len(set(results.values())) > 1:
        sys.exit(f"the browsers disagree: {results}")
    if action == "run":
        print(results["chromium"])


if __name__ == "__main__":
    main(*sys.argv[1:])
