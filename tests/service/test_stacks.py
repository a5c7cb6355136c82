"""Nuclei through the daemon."""

import signal
from pathlib import Path

import numpy as np
import pytest
import tifffile
from support.daemon import livepick, wait_for
from support.specimen import SIZE, micrograph
from support.stacks import read_table, save_stack

from livepick.errors import RefusedError
from livepick.simulate.stacks import Specimen, simulate_stack

NUCLEI = ("--diameter-um", 8, "--channel", 0)
SPECIMEN = Specimen(shape=(16, 112, 128), count=5)


def deliver_stack(folder, name, seed=0):
    channels = simulate_stack(SPECIMEN, np.random.default_rng(seed)).channels
    return save_stack(folder / name, channels)


def nuclei_of(daemon, name):
    return daemon.client.nuclei(name).volumes[0].nuclei


def test_one_daemon_routes_stacks_and_micrographs(make_daemon):
    daemon = make_daemon(*SIZE, *NUCLEI, "--nuclei-patterns", "light/*").start()
    deliver_stack(daemon.folder, "light/a.tif")
    deliver_stack(daemon.folder, "em/misplaced.tif")
    daemon.deliver("em/x.mrc", micrograph())
    daemon.wait(done=2, failed=1, kinds=["picks", "nuclei"])
    assert "nuclei" in daemon.files()["em/misplaced.tif"].reason
    (event,) = daemon.events("nuclei")
    labels = tifffile.imread(daemon.out / "nuclei/light/a_labels.ome.tif")
    assert event.count == len(np.unique(labels)) - 1 >= 4
    table = daemon.out / "nuclei.csv"
    wait_for(lambda: table.exists() and len(read_table(table)) == event.count)
    with pytest.raises(RefusedError, match="has nuclei"):
        daemon.client.pick("light/a.tif")


def test_corrections_refit_teach_and_outlive_the_source(make_daemon, tmp_path):
    daemon = make_daemon(*NUCLEI).start()
    source, other = (deliver_stack(daemon.folder, f"{seed}.tif", seed) for seed in (0, 1))
    daemon.wait(done=2)
    client, (false, small, *_) = daemon.client, nuclei_of(daemon, "0.tif")
    count = daemon.files()["0.tif"].count
    with pytest.raises(RefusedError, match="outside"):
        client.correct_nuclei(client.nuclei("0.tif"), add=[(99, 1, 1)])

    removal = client.correct_nuclei(client.nuclei("0.tif"), remove=[false.centre])
    source.unlink()
    assert len(nuclei_of(daemon, "0.tif")) == count - 1
    client.correct_nuclei(client.nuclei("0.tif"), resize=[(*small.centre, 1.2)])
    client.undo(removal.correction_id)
    version = client.sync().model_version
    refitted = nuclei_of(daemon, "0.tif")
    assert len(refitted) == count
    (grown,) = [nucleus for nucleus in refitted if nucleus.origin == "resized"]
    assert grown.volume_um3 > 1.2 * small.volume_um3
    assert client.preview("0.tif", z=8).startswith(b"\xff\xd8")

    snapshot = Path(client.finish().path)
    assert {file.model_version for file in daemon.files().values()} == {version} != {0}
    options = "--model", snapshot / "nuclei.model", "--channel", 0, "--out", tmp_path / "again"
    assert livepick("nuclei", other, *options).returncode == 0
    live, again = (
        tifffile.imread(out / "nuclei/1_labels.ome.tif") for out in (snapshot, tmp_path / "again")
    )
    np.testing.assert_array_equal(live, again)


def test_a_worker_that_aborts_costs_no_other_stack(make_daemon):
    daemon = make_daemon(*NUCLEI).start()
    for seed in range(3):
        deliver_stack(daemon.folder, f"{seed}.tif", seed)
    wait_for(lambda: daemon.client.status().done)
    for worker in daemon.children():
        worker.send_signal(signal.SIGABRT)  # as GLPK ends a process
    deliver_stack(daemon.folder, "later.tif")
    daemon.wait(done=4, failed=0)
