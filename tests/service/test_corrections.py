import math

import numpy as np
import pytest
from support.daemon import Daemon, livepick, wait_for
from support.specimen import DIAMETER, SIZE, mend, micrograph, positions, specimen, star_positions

from livepick.errors import RefusedError
from livepick.picking.spacing import nearest

SPOT = (301.5, 17.25)


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("corrections"), *SIZE) as daemon:
        yield daemon


@pytest.fixture
def shown(daemon, request):
    """The result of a micrograph that this test has to itself, under a model that stays put."""
    daemon.client.pin()
    name = f"{len(daemon.files())}.mrc"
    daemon.deliver(name, micrograph())
    wait_for(lambda: name in daemon.files("done"))
    return daemon.client.pick(name)


def has(points, point):
    return nearest(np.array([point], float), points)[0][0] < 0.02


def written(daemon, shown):
    return star_positions(daemon.out, shown.name.removesuffix(".mrc"))


def test_a_correction_shows_at_once_and_its_undo_restores_the_result(daemon, shown):
    wrong = positions(shown)[0]
    receipt = daemon.client.correct(shown, add=[SPOT], remove=[wrong + 3], author="night shift")
    assert has(written(daemon, shown), SPOT)
    assert not has(written(daemon, shown), wrong)
    corrected = daemon.client.result(shown.name)
    assert (corrected.revision, corrected.cause) == (receipt.revision, "correction")
    assert corrected.removed == [tuple(wrong)]
    assert [pick.origin for pick in corrected.picks if (pick.x, pick.y) == SPOT] == ["added"]
    assert daemon.client.corrections(shown.name)[0].author == "night shift"

    for _ in range(2):
        daemon.client.undo(receipt.correction_id)
    restored = daemon.client.result(shown.name)
    assert (restored.picks, restored.revision) == (shown.picks, receipt.revision + 1)


def test_a_retry_counts_once_and_a_reused_id_is_refused(daemon, shown):
    receipts = [daemon.client.correct(shown, add=[SPOT], correction_id="once") for _ in range(2)]
    assert receipts[0] == receipts[1]
    assert len(daemon.client.corrections(shown.name)) == 1
    with pytest.raises(RefusedError, match="already has"):
        daemon.client.correct(shown, add=[(5, 5)], correction_id="once")


def test_junk_and_reviews_hold_under_any_threshold(daemon, shown):
    box, centre = (0, 0, 256, 192), np.array([400, 300])
    daemon.client.correct(shown, reviewed=box, junk=[(*centre, 60)])
    for threshold in (0, 1, None):
        daemon.client.set_threshold(threshold)
        picks = positions(daemon.client.pick(shown.name))
        inside = [
            sorted(map(tuple, p[(p < box[2:]).all(axis=1)])) for p in (picks, positions(shown))
        ]
        assert inside[0] == inside[1] != []
        assert np.linalg.norm(picks - centre, axis=1).min() > 60


def test_a_review_confirms_what_was_seen_and_keeps_anothers_click(daemon, shown):
    daemon.client.correct(shown, add=[SPOT], remove=positions(shown)[:1])
    daemon.client.correct(shown, reviewed=True)  # by someone who still sees the first revision
    picks = positions(daemon.client.result(shown.name))
    assert has(picks, SPOT)
    assert not has(picks, positions(shown)[0])
    assert all(has(picks, point) for point in positions(shown)[1:])


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"add": [SPOT, (513, 10)]}, "outside"),
        ({"add": [(10, 400)]}, "outside"),
        ({"remove": [(-3, 10)]}, "outside"),
        ({"add": [(math.nan, 1)]}, "finite"),
        ({"add": [(1, 2, 3)]}, "add"),
        ({"reviewed": (50, 50, 40, 60)}, "x0 < x1"),
        ({"reviewed": (0, 0, 900, 60)}, "outside"),
        ({"junk": [(10, 10, -1)]}, "radius"),
        ({"add": [(1.123456789, 1.123456789)] * 200_000}, "4 MiB"),
        ({}, "empty"),
    ],
)
def test_a_bad_correction_is_refused_and_nothing_is_stored(daemon, shown, edit, words):
    with pytest.raises(RefusedError, match=words):
        daemon.client.correct(shown, **edit)
    assert daemon.client.corrections(shown.name) == []
    assert daemon.client.result(shown.name) == shown


def test_unknown_names_and_ids_are_refused(daemon, shown):
    for ask in (
        lambda: daemon.client.correct(shown.model_copy(update={"name": "../x.mrc"}), add=[SPOT]),
        lambda: daemon.client.preview("/etc/passwd"),
        lambda: daemon.client.undo("never made"),
    ):
        with pytest.raises(RefusedError) as refused:
            ask()
        assert refused.value.code == "unknown"


def test_corrections_stop_applying_to_a_replaced_file(daemon, shown):
    daemon.client.correct(shown, add=[SPOT])
    daemon.deliver(shown.name, micrograph(1))
    wait_for(lambda: daemon.files()[shown.name].revision > 2)
    assert not has(written(daemon, shown), SPOT)
    with pytest.raises(RefusedError, match="replaced"):
        daemon.client.correct(shown, add=[(5, 5)])


def test_the_command_corrects_from_flags_and_files_and_undoes(daemon, shown, tmp_path):
    assert livepick("correct", shown.name, daemon.out, "--add", *SPOT).returncode == 0
    assert has(written(daemon, shown), SPOT)
    assert livepick("correct", shown.name, daemon.out, "--undo").returncode == 0
    truth = specimen()[1][:9]
    np.savetxt(tmp_path / "all.csv", truth, delimiter=",", header="x,y", comments="")
    assert (
        livepick("correct", shown.name, daemon.out, "--coords", tmp_path / "all.csv").returncode
        == 0
    )
    assert len(written(daemon, shown)) == 9
    assert nearest(truth, written(daemon, shown))[0].max() <= DIAMETER / 4


def test_corrections_teach_after_archiving_and_survive_repicks_and_restarts(make_daemon):
    daemon = make_daemon().start()
    sources = [daemon.deliver(f"{seed}.mrc", micrograph(seed)) for seed in range(3)]
    daemon.wait(done=3)
    daemon.client.correct(daemon.client.pick("2.mrc"), add=[SPOT])
    mend(daemon.client, "0.mrc", specimen(0)[1])
    for source in sources:
        source.unlink()
    mend(daemon.client, "1.mrc", specimen(1)[1])
    daemon.kill()

    daemon.start().client.set_diameter(DIAMETER + 2)
    status = daemon.client.sync()
    result = daemon.client.pick("2.mrc")
    assert result.model_version == status.model_version > 0
    assert result.diameter_px == DIAMETER + 2
    assert has(star_positions(daemon.out, "2"), SPOT)
    assert daemon.client.preview("2.mrc").startswith(b"\xff\xd8")


def test_corrections_follow_a_sum_that_is_binned_anew(make_daemon):
    daemon = make_daemon().start()
    daemon.deliver("movie.mrc", np.stack([micrograph()] * 3))
    daemon.wait(done=1)
    daemon.client.correct(daemon.client.pick("movie.mrc"), add=[(300, 100)])
    daemon.restart("--diameter-px", DIAMETER / 2, "--bin", 2).wait(done=1)
    assert nearest(np.array([[150.0, 50]]), star_positions(daemon.out, "movie"))[0][0] < 0.5
    assert not daemon.client.sync().training
