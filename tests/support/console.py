"""Drives the console in headless Chromium as an operator would."""

import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
PATIENCE_MS = 60_000
TO_WINDOW = """async ([x, y]) => {
    const main = document.querySelector("script").src;
    const { stage } = await import(new URL("live/display.js", main));
    const { left, top } = stage.root.getBoundingClientRect();
    const [across, down] = stage.toScreen(x, y);
    return [left + across, top + down];
}"""

expect.set_options(timeout=PATIENCE_MS)


def launch(playwright, executable):
    return playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)


class Console:
    """One tab. `errors` collects the page's uncaught exceptions."""

    def __init__(self, context, url):
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.goto(url)

    def expect(self, selector):
        return expect(self.page.locator(selector))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def at(self, x, y):
        """Where a point of the image is in the window."""
        return self.page.evaluate(TO_WINDOW, [float(x), float(y)])

    def click(self, x, y):
        self.page.mouse.click(*self.at(x, y))

    def drag(self, start, end):
        self.page.mouse.move(*self.at(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.at(*end), steps=3)
        self.page.mouse.up()

    def shows(self, name):
        self.expect("#name").to_have_text(name)
        return self

    def saved(self):
        self.expect("#saving").to_have_text("Saved")

    def legend(self, text):
        self.expect(f"#legend li:text-is('{text}')").to_be_visible()

    def picture(self):
        """The stage as the operator sees it: (rows, columns, RGB)."""
        shot = self.page.locator("#stage").screenshot()
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).astype(int)
