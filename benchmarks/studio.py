"""How soon a page of the studio can be used, and how soon a lesson follows a control, as Chromium sees it.

    python benchmarks/studio.py [LESSON ...]

A studio is started in an empty folder. Its first page is a lesson, in a browser with an empty cache, and is asked for
as soon as the studio has printed its address. A lesson has followed a control when its new steps have been painted.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from hornbook.lessons import course, inputs

PAGES = {
    "/": ".cards a",
    "/systems": ".cards a",
    "/train": ".upload button",
    "/runs": "main a",
    "/play": ".cards a",
    "/play/games/connect-four": ".board button.open",
    "/play/chat/shrdlu": ".reply",
    "/play/consult/bacteria": ".certainty",
    "/play/edit/query": "textarea",
}
"""Each with an element that shows that it can be used."""
THROTTLE = 50
"""A slider sends a value at most once in so many milliseconds."""

# This runs in the page and in its frame. A timeout that is set in an animation frame ends after the painting.
WATCH = """
window.followed = [];
addEventListener("keydown", (event) => (window.pressed = event.timeStamp), true);
addEventListener("message", ({ data }) => {
  if (data.page) requestAnimationFrame(() => setTimeout(() => parent.postMessage({ painted: true }, "*")));
  if (data.painted) followed.push(performance.now() - (window.pressed ?? 0));
});
"""
UNTIL = """(condition) => new Promise((resolve) => {
  const check = () => (window.did_handshake && eval(condition) ? resolve(performance.now()) : setTimeout(check, 10));
  check();
})"""
IS_REFUSED = "document.querySelector('.problem').textContent"


@contextmanager
def started():
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "hornbook", "studio", folder, "--no-browser", "--json", "--port", "0"]
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as studio:
            try:
                url = json.loads(studio.stdout.readline())["url"]
                print(f"The studio printed its address after {time.perf_counter() - began:.1f} s.")
                yield url
            finally:
                studio.terminate()


def opened(page, address, condition):
    """The milliseconds from the start of the navigation until the page is connected and the condition holds."""
    page.goto(address, wait_until="commit")
    return page.evaluate(UNTIL, condition)


def controls_of(page, concept):
    """Each slider of the lesson that trains nothing and the first cell of each grid, with keys to step it and back."""
    for name, declared in inputs.declared(course.module_of(concept).Inputs).items():
        slider = page.get_by_role("slider", name=name, exact=True)
        cell = page.get_by_label(f"{name} 1, 1", exact=True)
        if declared.default and not declared.trains:
            if slider.count():
                is_at_end = slider.get_attribute("aria-valuenow") == slider.get_attribute("aria-valuemax")
                yield name, slider, *(("ArrowLeft", "ArrowRight") if is_at_end else ("ArrowRight", "ArrowLeft"))
            elif cell.count():
                yield name, cell, "ArrowUp", "ArrowDown"


def pressed(page, control, key):
    """The milliseconds until the new steps were painted, or None if the lesson refused the new value."""
    page.frames[1].wait_for_function("() => !awaited", polling=20)  # the plots in view have been drawn
    count = page.evaluate("followed.length")
    was_refused = bool(page.evaluate(IS_REFUSED))
    control.press(key)
    page.evaluate(UNTIL, f"followed.length > {count}" + ("" if was_refused else f" || {IS_REFUSED}"))
    return page.evaluate(f"followed[{count}]")


def following(page, concept):
    """The milliseconds for one step of each control. A step back is not counted, since its steps were kept."""
    times = {}
    for name, control, key, back in controls_of(page, concept):
        if took := pressed(page, control, key):
            times[name] = took
        page.wait_for_timeout(THROTTLE)
        pressed(page, control, back)
    return times


def main(names):
    concepts = [course.find(name) for name in names] or [each for each in course.concepts() if not each.trains]
    loads = []
    steps = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.add_init_script(WATCH)
        with started() as url:
            origin, _, query = url.partition("/?")
            for concept in concepts:
                loads.append(opened(page, f"{origin}/learn/{concept.name}?{query}", "followed.length"))
                times = following(page, concept)
                steps |= {f"{concept.name} {name}": took for name, took in times.items()}
                each_control = ", ".join(f"{name} {took:.0f}" for name, took in times.items())
                print(f"{concept.name:26} opens in {loads[-1]:5.0f} ms. {each_control}", flush=True)
            for address, selector in PAGES.items():
                took = opened(page, origin + address, f"document.querySelector('{selector}')")
                print(f"{address:26} opens in {took:5.0f} ms.")
    slow = {name: round(took) for name, took in steps.items() if took > 100}
    print(f"A lesson opens in a median of {statistics.median(loads):.0f} ms, and at most {max(loads):.0f} ms.")
    print(f"{len(steps)} controls are followed in a median of {statistics.median(steps.values()):.0f} ms.")
    print(f"{len(slow)} take over 100 ms: {slow}")


if __name__ == "__main__":
    main(sys.argv[1:])
