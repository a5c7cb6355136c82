"""Makes a small OUT for tests/fixtures: PYTHONPATH=tests python -m support.stored FILE.zip"""

import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
from support.daemon import Daemon, deliver, livepick
from support.specimen import SIZE, mend, specimen, star_positions
from support.stacks import save_stack

from livepick.simulate.stacks import Specimen, simulate_stack

OPTIONS = *SIZE, "--diameter-um", 8, "--channel", 0, "--nuclei-patterns", "*.tif"
SHAPE = 256, 320
RECORD = "ledger.sqlite", "models", "corrections", "picks"


def contents(client):
    """All that a user can ask of the record."""
    files = client.files()
    parts = {
        "files": files,
        "results": [client.result(file.name) for file in files if file.state == "done"],
        "corrections": client.corrections(),
        "models": client.models().models,
        "events": list(client.events(timeout=0)),
    }
    return {name: [item.model_dump(mode="json") for item in items] for name, items in parts.items()}


def probe(root, version):
    """The picks that a stored model makes on the stored micrograph."""
    (model,), out = (root / "out/models").glob(f"*{version}.*"), root / f"probed{version}"
    run = livepick("pick", root / "probe.mrc", "--model", model, "--out", out)
    assert run.returncode == 0, run.stderr
    return star_positions(out, "probe").tolist()


def collect(daemon):
    for seed in range(2):
        daemon.deliver(f"grid/{seed}.mrc", specimen(seed, SHAPE)[0])
    stack = simulate_stack(Specimen(shape=(14, 72, 72), count=3), np.random.default_rng(0))
    save_stack(daemon.folder / "cells.tif", stack.channels)
    (daemon.folder / "notes.txt").write_text("grid 1")
    client = daemon.start(*OPTIONS, "--repick-pause", 0).client
    daemon.wait(done=3)
    for seed in range(2):
        mend(client, f"grid/{seed}.mrc", specimen(seed, SHAPE)[1])
    client.correct(client.pick("grid/0.mrc"), junk=[(10, 10, 8)])
    client.undo(client.correct(client.pick("grid/1.mrc"), add=[(20, 30)]).correction_id)
    shown = client.nuclei("cells.tif")
    client.correct_nuclei(shown, resize=[(*shown.volumes[0].nuclei[0].centre, 1.1)])
    client.sync()
    daemon.restart(*OPTIONS, "--repick-pause", 0, "--method", "cascade").client.sync()
    daemon.wait(stale=0)
    return contents(daemon.client)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        daemon, kept = Daemon(Path(scratch)), Path(scratch, "kept")
        try:
            expected = collect(daemon)
        finally:
            daemon.stop()
        deliver(Path(scratch), "probe.mrc", specimen(2, SHAPE)[0])
        last = {m["method"]: m["version"] for m in expected["models"] if m["kind"] == "picks"}
        probes = {version: probe(Path(scratch), version) for version in last.values()}
        with closing(sqlite3.connect(daemon.out / "ledger.sqlite", isolation_level=None)) as ledger:
            ledger.execute("UPDATE notes SET json = replace(json, ?, '/data')", [scratch])
            ledger.execute("VACUUM")
        (kept / "out").mkdir(parents=True)
        for name in RECORD:
            (daemon.out / name).rename(kept / "out" / name)
        Path(scratch, "probe.mrc").rename(kept / "probe.mrc")
        (kept / "expected.json").write_text(json.dumps({"contents": expected, "probes": probes}))
        shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", kept)
