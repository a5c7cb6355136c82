"""How quickly the console responds, in headless Chromium against a real daemon.

    python benchmarks/console.py [--files 20000]

Times run from the input event until the frame that shows its effect has been painted.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from common import Daemon, wait_for
from playwright.sync_api import sync_playwright
from support.console import Console, launch

from livepick.simulate.micrographs import simulate_micrograph

SIDE, MICROGRAPHS = 4096, 13
CROWDS = (60, 2100), (28, 10_600)  # diameter, particles
LOOK_MS = 600  # how long the operator rests between inputs
STOPWATCH = """([input, watched]) => {
    window.took = new Promise((resolve) => {
        let began;
        addEventListener(input, (event) => (began = event.timeStamp), {once: true, capture: true});
        const afterPaint = () => setTimeout(() => resolve(performance.now() - began));
        const observer = new MutationObserver(() => {
            if (began === undefined) return;
            observer.disconnect();
            requestAnimationFrame(afterPaint);
        });
        const changes = {childList: true, subtree: true, attributeFilter: ["hidden", "style"]};
        observer.observe(document.querySelector(watched), changes);
    });
}"""


def timed(console, act, input_event, watched):
    """Milliseconds from the input to the paint after `watched` changes."""
    console.page.wait_for_timeout(LOOK_MS)
    console.page.evaluate(STOPWATCH, [input_event, watched])
    act()
    return console.page.evaluate("window.took")


def report(what, times, target_ms=None):
    median = statistics.median(times)
    verdict = f"  {median / target_ms:.2f} of the {target_ms} ms target" if target_ms else ""
    print(f"{what:<44} median {median:5.0f} ms, worst {max(times):5.0f} ms{verdict}")


def live_view(context, root, diameter, particles):
    rng = np.random.default_rng(0)
    pixels, _ = simulate_micrograph(rng, (SIDE, SIDE), diameter, count=particles, carbon=False)
    with Daemon(root, "--diameter-px", diameter) as daemon:
        for number in range(MICROGRAPHS):
            daemon.deliver(f"{number:02}.mrc", np.roll(pixels, 100 * number, axis=0))
            daemon.wait(done=number + 1)
        newest = daemon.client.result(f"{MICROGRAPHS - 1}.mrc")
        print(f"{SIDE} × {SIDE} micrographs with {len(newest.picks)} picks")
        console = Console(context, daemon.client.connection.console_url).shows(newest.name)

        def key(name, watched):
            return timed(console, lambda: console.press(name), "keydown", watched)

        def click(pick):
            return timed(console, lambda: console.click(pick.x, pick.y), "pointerup", "#legend")

        def jump(name):
            console.press("c")
            link = console.page.locator(f"#files button:text-is('{name}')")
            return timed(console, link.click, "click", "#name")

        report("Step to the next micrograph", [key("ArrowLeft", "#name") for _ in range(6)], 300)
        report("Open one that was not prefetched", [jump(f"{n:02}.mrc") for n in range(5)], 300)
        jump(newest.name)
        report("Click, while the daemon learns", [click(pick) for pick in newest.picks[:20]], 50)
        daemon.client.sync()
        report("Zoom, first frame", [key(name, "#scale") for name in "+-+-+-"])
        stale = [key("ArrowLeft", "#name") for _ in range(6)]
        report("Step to one that a new model must pick", stale, 300)
        console.page.close()


def collection(context, root, files):
    rng = np.random.default_rng(0)
    daemon = Daemon(root, "--diameter-px", 16)
    images = [simulate_micrograph(rng, (64, 64), 16, ice=False, carbon=False)[0] for _ in range(50)]
    for number in range(files):
        daemon.deliver(f"square{number // 500}/{number:05}.mrc", images[number % len(images)])
    with daemon:
        wait_for(lambda: time.sleep(1) or daemon.client.status().done == files, seconds=3600)
        print(f"{files} micrographs")
        console = Console(context, daemon.client.connection.console_url)
        console.expect("#position").to_contain_text(f"of {files:,}")
        report("Load the page", [console.page.evaluate("performance.now()")])
        opening = []
        for _ in range(5):
            opening.append(timed(console, lambda: console.press("c"), "keydown", "#collection"))
            console.press("l")
        report("Open the collection", opening)
        console.press("c")
        console.page.focus("#search")
        typing = [timed(console, lambda: console.press("1"), "keydown", "#files") for _ in range(3)]
        report("Search by name", typing)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20_000, help="size of the collection; 0 skips")
    files = parser.parse_args().files
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = launch(playwright, shutil.which("chromium"))
        context = browser.new_context(viewport={"width": 1280, "height": 720})
        for diameter, particles in CROWDS:
            live_view(context, Path(folder, str(diameter)), diameter, particles)
        if files:
            collection(context, Path(folder, "collection"), files)


if __name__ == "__main__":
    main()
