import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.daemon import livepick, wait_for
from support.specimen import SIZE, f1, mend, micrograph, positions, specimen, star_positions

from livepick.errors import RefusedError


@pytest.fixture
def start(make_daemon):
    def start(*options, **keywords):
        daemon = make_daemon(*options, **keywords)
        for seed in range(4):
            daemon.deliver(f"{seed}.mrc", micrograph(seed), pixel_size=3)
        daemon.start().wait(done=4)
        return daemon

    return start


def teach(daemon, *seeds):
    receipts = [mend(daemon.client, f"{seed}.mrc", specimen(seed)[1]) for seed in seeds]
    return daemon.client.sync().model_version, receipts


@pytest.mark.parametrize("method", ["harmonic", "cascade"])
def test_teaching_makes_a_model_that_picks_new_and_then_earlier_files(start, method):
    daemon = start(*SIZE, "--method", method, "--repick-pause", 0.2)
    version, _ = teach(daemon, 0, 1, 2)
    model = daemon.client.models().models[-1]
    assert (model.version, model.method, model.live) == (version, method, True)
    assert daemon.events("model")[-1].precision > 0.5

    daemon.deliver("new.mrc", micrograph(9))
    daemon.wait(done=5, stale=0)
    assert {file.model_version for file in daemon.files().values()} == {version}
    assert f1(star_positions(daemon.out, "new"), specimen(9)[1]) > 0.7
    assert daemon.client.result("3.mrc").cause == "model"


def test_earlier_files_wait_for_a_pause_in_teaching(start):
    daemon = start(*SIZE, "--repick-pause", 1000)
    version, _ = teach(daemon, 0, 1)
    assert daemon.client.result("3.mrc").model_version == 0
    assert daemon.client.status().stale > 0
    assert daemon.client.pick("3.mrc").model_version == version > 0


def test_the_model_forgets_what_is_undone(start):
    daemon = start()
    _, first = teach(daemon, 0, 1)
    before = daemon.client.pick("3.mrc").picks
    _, later = teach(daemon, 2)
    daemon.client.undo(later[0].correction_id)
    daemon.client.sync()
    assert daemon.client.pick("3.mrc").picks == before
    for receipt in first:
        daemon.client.undo(receipt.correction_id)
    assert daemon.client.sync().model_version == 0


def test_a_clearly_worse_model_does_not_go_live(start):
    daemon = start()
    version, _ = teach(daemon, 0)
    mend(daemon.client, "0.mrc", np.random.default_rng(0).uniform(20, 360, (30, 2)))
    assert daemon.client.sync().model_version == version
    event = daemon.events("model")[-1]
    assert (event.live, event.model_version) == (False, version + 1)
    assert "cross-validated F1" in event.reason
    assert f1(positions(daemon.client.pick("3.mrc")), specimen(3)[1]) > 0.9


def test_pin_roll_back_and_reset(start):
    daemon = start()
    first, _ = teach(daemon, 0, 1)
    daemon.client.pin()
    assert teach(daemon, 2)[0] == first
    assert "pinned" in daemon.client.models().models[-1].held_back
    daemon.client.pin(False)
    assert daemon.client.sync().model_version > first

    listing = livepick("models", daemon.out, "--rollback").stdout
    assert next(line for line in listing.splitlines() if "  live" in line).split()[0] == str(first)
    assert daemon.restart().client.sync().model_version == first
    with pytest.raises(RefusedError, match="no model 999"):
        daemon.client.rollback(999)

    assert daemon.client.reset().model_version == daemon.client.sync().model_version == 0
    assert daemon.client.pick("0.mrc").reviewed


def test_an_exported_model_seeds_the_next_collection_and_goes_on_learning(start, tmp_path):
    first, model = start(root=tmp_path / "first"), tmp_path / "taught.model"
    teach(first, 0, 1)
    assert livepick("models", first.out, "--export", model).returncode == 0

    second = start("--model", model, root=tmp_path / "second")
    assert second.client.pick("3.mrc").picks == first.client.pick("3.mrc").picks
    second.deliver("finer.mrc", np.kron(micrograph(3), np.ones((2, 2), np.float32)), pixel_size=1.5)
    second.wait(done=5)
    assert second.client.pick("finer.mrc").diameter_px == 64

    version, _ = teach(second, 2)
    seed, *_, taught = second.client.models().models
    assert taught.labels > seed.labels
    assert second.restart().client.sync().model_version == version == taught.version


def test_the_threshold_changes_without_images(start):
    daemon = start()
    shown = daemon.client.pick("0.mrc")
    threshold = sorted(pick.score for pick in shown.picks)[len(shown.picks) // 2]
    for folder in (daemon.folder, daemon.out / "cache"):
        shutil.rmtree(folder)
    assert livepick("set", daemon.out, "--threshold", threshold).returncode == 0
    daemon.wait(stale=0)
    assert len(star_positions(daemon.out, "0")) == sum(p.score >= threshold for p in shown.picks)
    assert daemon.client.result("0.mrc").cause == "threshold"


def test_the_daemon_says_when_particles_measure_otherwise(start):
    daemon = start("--diameter-px", 52)
    wait_for(lambda: daemon.events("notice"))
    assert "measure about" in daemon.client.status().notices[0]
    with pytest.raises(RefusedError, match="must span"):
        daemon.client.set_diameter(5000)
    daemon.client.set_diameter(diameter=96)
    daemon.wait(stale=0, notices=[])


def test_a_suggested_region_is_not_suggested_again_once_reviewed(start):
    client = start().client
    first = client.suggest()
    client.correct(client.pick(first.name), reviewed=first.box)
    assert client.suggest() != first


def test_finish_writes_a_fixed_movable_snapshot_of_one_model(start, tmp_path):
    daemon = start(*SIZE, "--repick-pause", 1000)
    daemon.deliver("movie.mrc", np.stack([micrograph()] * 3), pixel_size=2)
    (daemon.folder / "bad.mrc").write_bytes(b"damaged " * 1000)
    daemon.wait(done=5, failed=1)
    version, _ = teach(daemon, 0, 1)
    snapshot = Path(daemon.client.finish().path).rename(tmp_path / "taken home")
    before = star_positions(snapshot, "3")
    daemon.client.set_threshold(1)
    daemon.wait(stale=0)
    daemon.stop()

    described = json.loads((snapshot / "snapshot.json").read_text())
    assert {result["model_version"] for result in described["results"]} == {version}
    assert [excluded["name"] for excluded in described["excluded"]] == ["bad.mrc"]
    assert described["settings"]["diameter_px"] == 32
    assert len(before) == len(star_positions(snapshot, "3")) > len(star_positions(daemon.out, "3"))
    assert "5 results, 1 excluded" in livepick("finish", daemon.out).stdout

    shutil.rmtree(daemon.out)
    listed = [w for w in (snapshot / "autopick.star").read_text().split() if "/" in w]
    assert len(listed) == 10
    assert all((snapshot / path).exists() for path in listed)
    again = tmp_path / "again"
    livepick("pick", daemon.folder / "3.mrc", "--model", snapshot / "picker.model", "--out", again)
    np.testing.assert_array_equal(star_positions(again, "3"), before)
