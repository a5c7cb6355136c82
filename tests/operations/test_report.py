import base64
import shutil
from contextlib import closing
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from support.daemon import Daemon, livepick
from support.samples import NUCLEI, PARTICLES, micrograph, movie, write_stack

from livepick.errors import LivepickError
from livepick.service.ledger import Ledger
from livepick.service.report import write_report

MARKUP = '<img src=x onerror="a">&amp;{{ 1 }}'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href", "onerror")]

    def handle_data(self, data):
        self.text += data

    def pictures(self, kind):
        prefix = f"data:image/{kind};base64,"
        found = [base64.b64decode(s.removeprefix(prefix)) for s in self.sources if prefix in s]
        return [cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) for data in found]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """A daemon that has stopped, the report made while it ran, and its results."""
    root = tmp_path_factory.mktemp("session")
    with Daemon(root, *PARTICLES, *NUCLEI, "--min-picks", 1) as daemon:
        daemon.deliver(f"{MARKUP}.mrc", micrograph(), pixel_size=1.06)
        daemon.deliver("movie.mrc", movie())
        daemon.deliver("blank.mrc", np.ones((256, 256), np.float32))
        daemon.deliver("Atlas_1.mrc", micrograph())
        write_stack(daemon.folder / "cells.ome.tif")
        (daemon.folder / f"bad{MARKUP}.mrc").write_bytes(b"not an image" * 200)
        daemon.wait(done=4, failed=1)
        done = livepick("report", daemon.out)
        assert (done.stdout, done.stderr) == (f"{daemon.out}/report.html\n", "")
        counts = {name: file.count for name, file in daemon.files("done").items()}
    return daemon, Page(daemon.out / "report.html"), counts


@pytest.fixture
def out(session, tmp_path):
    return shutil.copytree(session[0].out, tmp_path / "out", symlinks=True)


def test_it_tells_the_totals_and_each_cause(session):
    _, page, counts = session
    nuclei = counts["cells.ome.tif"]
    for text in (
        f"{sum(counts.values()) - nuclei} picks in 2 accepted micrographs",
        f"{nuclei} nuclei in 1 files",
        "1 failed",
        "not an MRC image",
        "under the limit of 1",
        "atlas",
        "1.06",
        "Total drift",
    ):
        assert text in page.text


def test_it_stands_alone_and_names_stay_text(session):
    page = session[1]
    assert all(source.startswith("data:image/") for source in page.sources)
    assert not page.tags & {"script", "link", "iframe"}
    assert f"{MARKUP}.mrc: " in page.text
    assert f"bad{MARKUP}.mrc" in page.text
    assert len(page.pictures("png")) >= 8
    ringed = [np.ptp(p, axis=2).max() > 60 for p in page.pictures("jpeg")]
    assert ringed == [False, True, True, True]  # from the fewest picks to the most, then the stack


def test_it_needs_neither_the_daemon_nor_the_inputs(session, out):
    folder = session[0].folder
    archived = folder.rename(folder.with_name("archived"))
    try:
        write_report(out, out / "again.html")
        shutil.rmtree(out / "cache")
        write_report(out, out / "bare.html")
    finally:
        archived.rename(folder)
    assert len(Page(out / "again.html").pictures("jpeg")) == 4
    assert len(Page(out / "bare.html").pictures("jpeg")) == 2  # the movie's sum, and the stack


def test_its_size_does_not_grow_with_the_session(out):
    with closing(Ledger(out / "ledger.sqlite")) as ledger, ledger.transaction():
        record = ledger.files.get("blank.mrc")
        detection = ledger.results.detection(record)
        for number in range(3000):
            copy = record._replace(id=None, name=f"{number}.mrc", stem=str(number), count=number)
            ledger.results.save_detection(ledger.files.save(copy), detection)
    write_report(out, out / "long.html")
    assert "The first 200 of 3001" in Page(out / "long.html").text
    assert (out / "long.html").stat().st_size < 4e6


def test_a_session_without_results_has_a_report_too(out):
    with closing(Ledger(out / "ledger.sqlite")) as ledger:
        ledger.execute("DELETE FROM files")
    write_report(out, out / "empty.html")
    assert "No file has a result yet" in Page(out / "empty.html").text


def test_it_is_never_written_into_the_watched_folder(session):
    daemon = session[0]
    with pytest.raises(LivepickError, match="inside the watched folder"):
        write_report(daemon.out, daemon.folder / "report.html")


def test_an_out_without_a_ledger_gets_one_line(tmp_path):
    done = livepick("report", tmp_path)
    assert done.returncode == 1
    assert done.stderr == f"Error: {tmp_path}: holds no ledger; `livepick watch` makes one\n"
    assert not list(tmp_path.iterdir())
