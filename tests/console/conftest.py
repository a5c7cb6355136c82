import itertools
import subprocess

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from support.console import Console, launch
from support.daemon import LIVEPICK, Daemon, free_ports, wait_for

from livepick.simulate.micrographs import simulate_micrograph

SEEDS = itertools.count()


@pytest.fixture(scope="module")
def browser(program):
    """Per module, because Playwright's event loop must not outlive these tests."""
    with sync_playwright() as playwright, launch(playwright, program("chromium")) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """`visit(url)` opens a tab; all of a test's tabs share one profile."""
    tabs = []

    def open_tab(url):
        tabs.append(Console(context, url))
        return tabs[-1]

    size = {"width": 1280, "height": 720}
    with browser.new_context(viewport=size, reduced_motion="reduce") as context:
        yield open_tab
    assert [error for tab in tabs for error in tab.errors] == []


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    """Shared, and pinned to the untaught picker so that no test changes another's picks."""
    options = "--diameter-px", 40, "--repick-pause", 3600, "--quiet-time", 1
    with Daemon(tmp_path_factory.mktemp("console"), *options) as daemon:
        daemon.client.pin()
        yield daemon


@pytest.fixture
def url(daemon):
    return daemon.client.connection.console_url


@pytest.fixture
def arrive(daemon):
    """`arrive()` delivers a micrograph, wider than tall, and returns its result."""

    def revision(name):
        file = daemon.files("done").get(name)
        return file.revision if file else 0

    def deliver(name=None, pixels=None):
        seed = next(SEEDS)
        name = name or f"micrograph{seed}.mrc"
        if pixels is None:
            rng = np.random.default_rng(seed)
            pixels, _ = simulate_micrograph(rng, (480, 720), 40, count=30, carbon=False, ice=False)
        before = revision(name)
        daemon.deliver(name, pixels)
        wait_for(lambda: revision(name) > before)
        return daemon.client.result(name)

    return deliver


@pytest.fixture
def laptop(tmp_path):
    """`laptop(connection)` runs `livepick console` and returns the address that it prints."""
    processes = []

    def serve(connection):
        file = tmp_path / "connection.json"
        file.write_text(connection.model_dump_json())
        port = free_ports()["console"]
        command = [*LIVEPICK, "console", file, "--no-browser", f"--port={port}"]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return processes[-1].stdout.readline().split()[-1]

    yield serve
    for process in processes:
        process.terminate()
        process.communicate()
        assert process.returncode == 0
