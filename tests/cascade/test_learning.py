from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pydantic import ValidationError
from support.daemon import Daemon, deliver, livepick
from support.specimen import DIAMETER, SIZE, f1, specimen, star_positions

from livepick.config.cascade import CascadeSettings
from livepick.formats.coordinates import read_coordinates
from livepick.picking.cascade import CascadeLearner, restore
from livepick.picking.cascade.learner import MAX_LESSONS, choose_lessons
from livepick.picking.cascade.preprocess import prepare
from livepick.picking.cascade.scan import scan
from livepick.picking.harmonic import UntaughtPicker
from livepick.picking.interface import Lesson, Marks, Round
from livepick.picking.likeness import restore_filter, with_likeness_filter
from livepick.picking.reduce import reduce_image
from livepick.picking.scoring import match
from livepick.simulate.micrographs import simulate_micrograph

SHAPE = (512, 640)
EVERYWHERE = np.array([[-1, -1, 10_000, 10_000]])


def reduced(pixels, diameter=DIAMETER):
    return reduce_image(pixels, diameter, 40)


@cache
def mixture(seed, decoy="shell"):
    """An image, its particles, and the decoys of another form that fill its right third."""
    rng = np.random.default_rng(seed)
    pixels, truth = simulate_micrograph(rng, SHAPE, DIAMETER, carbon=False)
    other, decoys = simulate_micrograph(rng, (SHAPE[0], 256), DIAMETER, form=decoy, carbon=False)
    return reduced(np.hstack([pixels, other])), truth, decoys + np.array([SHAPE[1], 0])


def lesson(seed, **marks):
    image, truth, _ = mixture(seed)
    marked = Marks(**marks) if marks else Marks(truth, reviewed=EVERYWHERE)
    return Lesson(str(seed), image, DIAMETER, marked)


def learn(lessons, learner=None, **settings):
    learner = learner or CascadeLearner(CascadeSettings(**settings))
    return learner.learn(lessons, np.random.default_rng(0))


def picks_of(picker, image, diameter=DIAMETER):
    found = picker.pick(image, diameter)
    return found.xy[found.scores >= picker.threshold]


@pytest.fixture(scope="module")
def trained():
    return learn([lesson(0), lesson(1), lesson(2)])


def test_it_picks_one_form_and_knows_how_well(trained):
    image, truth, _ = mixture(9)
    found = trained.picker.pick(image, DIAMETER)
    assert f1(picks_of(trained.picker, image), truth) > 0.9
    assert min(trained.precision, trained.recall) > 0.85
    assert (np.diff(found.scores) <= 0).all()
    assert 0 <= found.scores[-1] < found.scores[0] <= 1
    gaps = np.linalg.norm(found.xy[:, None] - found.xy, axis=2)
    assert gaps[np.triu_indices(len(gaps), 1)].min() >= CascadeSettings().min_distance * DIAMETER


def test_with_the_papers_votes_stages_2_and_3_lower_the_false_picks():
    rules = {"veto": True, "lone_stage_votes": 1}
    cascade = learn([lesson(0), lesson(1), lesson(2)], **rules).picker.cascade
    wrong, found = np.zeros((2, 3), int)
    for image, truth, _ in map(mixture, (8, 9)):
        prepared = prepare(image, DIAMETER, cascade.settings)
        for n in range(3):
            peaks = scan(replace(cascade, stages=cascade.stages[: n + 1]), prepared)
            right = match(peaks.spaced(0.6 * DIAMETER).xy, truth, DIAMETER / 2)[0]
            wrong[n] += (~right).sum()
            found[n] += right.sum()
    assert wrong[0] > wrong[1] > wrong[2]
    assert found[2] > 0.8 * found[0]


def test_a_restored_model_picks_the_same(trained):
    image = mixture(9)[0]
    arrays = trained.picker.to_arrays()
    assert not any(array.dtype.hasobject for array in arrays.values())
    assert np.array_equal(picks_of(restore(arrays), image), picks_of(trained.picker, image))


def test_the_cache_changes_nothing(trained):
    learner = CascadeLearner(CascadeSettings())
    learn([lesson(2)], learner)
    again = learn([lesson(0), lesson(1), lesson(2)], learner)
    assert np.array_equal(again.picker.weights, trained.picker.weights)


@pytest.mark.parametrize("diameter", [16, 70])
def test_a_model_serves_at_other_magnifications(trained, diameter):
    pixels, truth = simulate_micrograph(np.random.default_rng(5), (12 * diameter,) * 2, diameter)
    found, zoom = trained.picker.pick(reduced(pixels, diameter), diameter), DIAMETER / diameter
    assert f1(found.xy[: len(truth)] * zoom, truth * zoom) > 0.8
    # Another grain shifts all scores, so the ranking carries over better than the threshold.
    assert f1(found.xy[found.scores >= trained.picker.threshold] * zoom, truth * zoom) > 0.6


@pytest.mark.parametrize("shape", [(32, 32), (32, 900), (400, 400)])
def test_nothing_is_found_in_nothing(trained, shape):
    noise = np.random.default_rng(0).normal(size=shape)
    assert not len(picks_of(trained.picker, reduced(np.ones(shape))))
    assert len(picks_of(trained.picker, reduced(noise))) <= 1


def test_too_few_labels_leave_it_to_the_untaught_picker():
    _, truth, decoys = mixture(0)
    assert learn([]) is None
    assert learn([lesson(0, particles=truth[:4], reviewed=EVERYWHERE)]) is None
    assert learn([lesson(0, errors=decoys, reviewed=EVERYWHERE)]) is None


def test_removed_picks_teach_with_nothing_reviewed():
    lessons = []
    for seed in (0, 1):
        image, truth, _ = mixture(seed)
        shown = picks_of(UntaughtPicker(), image)
        removed = shown[~match(shown, truth, DIAMETER / 2)[0]]
        rounds = [Round(shown, np.empty((0, 2)), removed)]
        lessons.append(replace(lesson(seed, errors=removed), rounds=rounds))
    result, (image, truth, _) = learn(lessons), mixture(9)
    assert (
        f1(picks_of(result.picker, image), truth)
        > 0.9
        > f1(picks_of(UntaughtPicker(), image), truth)
    )
    assert result.precision is None


def test_a_reviewed_box_and_junk_teach():
    _, truth, _ = mixture(0)
    box, junk = np.array([[0, 0, 500, 512]]), np.array([[770, y, 130] for y in (100, 256, 400)])
    marked = lesson(0, particles=truth[truth[:, 0] < 500], reviewed=box, junk=junk)
    image, truth, _ = mixture(9)
    assert f1(picks_of(learn([marked]).picker, image), truth) > 0.85


def test_of_many_lessons_the_newest_and_a_spread_are_used():
    chosen = choose_lessons(range(500))
    assert len(set(chosen)) == MAX_LESSONS
    assert (chosen[0], chosen[-10:]) == (0, list(range(490, 500)))


def test_votes_must_fit_the_ensemble():
    with pytest.raises(ValidationError, match="lone_stage_votes is more than"):
        CascadeSettings(ensemble_size=5, veto=True)


def test_the_likeness_filter_drops_its_share_and_mostly_decoys():
    filtered = with_likeness_filter(UntaughtPicker(), [lesson(0), lesson(1)], 0.25)
    restored = restore_filter(UntaughtPicker(), filtered.to_arrays())
    image, truth, _ = mixture(9)
    before, after = picks_of(UntaughtPicker(), image), picks_of(restored, image)
    assert 1 - len(after) / len(before) == pytest.approx(0.25, abs=0.1)
    assert f1(after, truth) > f1(before, truth) + 0.05
    assert np.array_equal(after, picks_of(filtered, image))
    assert not len(picks_of(restored, reduced(np.ones((50, 50)))))


def test_train_and_pick_from_the_command_line(tmp_path):
    for seed in range(3):
        deliver(tmp_path, f"{seed}.mrc", specimen(seed)[0])
        np.savetxt(tmp_path / f"{seed}.csv", specimen(seed)[1], delimiter=",")
    (tmp_path / "c.yaml").write_text("method: cascade\ndrop_unlike: 0.05\ncascade:\n  rings: 12\n")
    train = "train 0.mrc 1.mrc --coords . --out m.model --config c.yaml"
    assert "cascade" in livepick(*train.split(), *SIZE, cwd=tmp_path).stdout
    livepick("pick", "2.mrc", "--model", "m.model", "--out", "out", cwd=tmp_path)
    assert f1(star_positions(tmp_path / "out", "2"), specimen(2)[1]) > 0.85


def test_a_daemon_learns_from_corrections_and_writes_other_formats(tmp_path):
    options = "--method", "cascade", "--also-write", "box", "--also-write", "topaz"
    with Daemon(tmp_path, *SIZE, *options) as daemon:
        daemon.deliver("0.mrc", specimen(0)[0])
        daemon.wait(done=1)
        shown, truth = daemon.client.pick("0.mrc"), specimen(0)[1]
        assert shown.model_version == 0
        picks = np.array([(pick.x, pick.y) for pick in shown.picks])
        right, found = match(picks, truth, DIAMETER / 2)
        daemon.client.correct(shown, add=truth[~found], remove=picks[~right], reviewed=True)
        daemon.client.sync()
        daemon.deliver("1.mrc", specimen(1)[0])
        daemon.wait(done=2)
        assert daemon.client.pick("1.mrc").model_version == 1
        assert daemon.client.models().models[-1].method == "cascade"
    written = list((daemon.out / "picks").glob("1[._]*"))
    assert len(written) == 3
    assert all(f1(read_coordinates(path).xy, specimen(1)[1]) > 0.85 for path in written)
