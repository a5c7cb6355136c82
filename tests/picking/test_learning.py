from dataclasses import replace

import numpy as np
import pytest
from support.lessons import (
    DIAMETER,
    SHAPE,
    WHOLE,
    candidates,
    f1,
    fully_picked,
    lesson_of,
    picks,
    simulate,
)

from livepick.picking.harmonic import HarmonicLearner, UntaughtPicker, examples
from livepick.picking.harmonic.classifier import Expansion, Problem
from livepick.picking.interface import Candidates, Marks, Round
from livepick.picking.learning import suggest_region, why_worse
from livepick.picking.scoring import match


def learn(lessons, learner=None):
    return (learner or HarmonicLearner()).learn(lessons, np.random.default_rng(0))


def mixture(seed):
    """Shells on the left and solid particles on the right, with the centres of each."""
    half = SHAPE[0], SHAPE[1] // 2
    (left, shells), (right, solids) = (
        simulate(seed, half, form=form, carbon=False, ice=False) for form in ("shell", "globular")
    )
    right += left.mean() - right.mean()
    return np.hstack([left, right]), shells, solids + np.array([half[1], 0])


def test_too_few_marks_make_no_model():
    assert learn([lesson_of(simulate(0)[0], Marks(np.array([[90.0, 90.0]])))]) is None
    assert learn([lesson_of(np.zeros(SHAPE), Marks(np.full((5, 2), 90.0)))]) is None


@pytest.mark.parametrize("wanted", [1, 2])
def test_reviews_teach_one_of_two_kinds(wanted):
    lessons = [lesson_of(m[0], Marks(m[wanted], reviewed=WHOLE)) for m in map(mixture, (0, 1))]
    unseen = mixture(2)
    assert f1(picks(UntaughtPicker(), unseen[0]), unseen[wanted]) < 0.8
    assert f1(picks(learn(lessons).picker, unseen[0]), unseen[wanted]) > 0.95


def test_scattered_removals_teach_without_making_the_rest_background():
    lessons = []
    for pixels, shells, _ in map(mixture, (0, 1)):
        shown = picks(UntaughtPicker(), pixels)
        removed = shown[match(shown, shells, DIAMETER / 2)[0]][:14]
        lessons.append(lesson_of(pixels, Marks(errors=removed), [Round(shown, shown[:0], removed)]))
    trained, (pixels, _, solids) = learn(lessons), mixture(2)
    assert f1(picks(trained.picker, pixels), solids) > 0.9
    assert trained.precision is trained.recall is None


def test_a_few_additions_do_not_drop_the_untouched_picks():
    pixels, centres = simulate(0)
    picker = learn([lesson_of(pixels, Marks(centres[:4]))]).picker
    pixels, centres = simulate(1)
    assert f1(picks(picker, pixels), centres) > 0.95


def test_what_the_network_overlooks_can_be_taught():
    """Bright spots among the dark particles that it prefers."""

    def spotted(seed):
        pixels, centres = simulate(seed, count=90, carbon=False, ice=False)
        y, x = np.indices(SHAPE)
        spots = centres[::2]
        return pixels + sum(0.3 * (np.hypot(x - a, y - b) < 12) for a, b in spots), spots

    lessons = [lesson_of(p, Marks(xy, reviewed=WHOLE)) for p, xy in map(spotted, (0, 1))]
    pixels, spots = spotted(2)
    assert f1(picks(learn(lessons).picker, pixels), spots, DIAMETER / 2) > 0.9


@pytest.mark.parametrize("most_rows", [12_000, 600])
def test_cross_validation_foretells_unseen_micrographs(most_rows, monkeypatch):
    monkeypatch.setattr(examples, "_MOST_ROWS", most_rows)
    trained = learn([fully_picked(seed, noise=4.5) for seed in range(5)])
    unseen = [simulate(seed, noise=4.5) for seed in range(5, 10)]
    real = np.mean([f1(picks(trained.picker, p), xy, DIAMETER / 2) for p, xy in unseen])
    assert 0.7 < real < 0.97
    assert 2 / (1 / trained.precision + 1 / trained.recall) == pytest.approx(real, abs=0.08)


def test_left_out_logits_match_refits():
    rng = np.random.default_rng(0)
    values, prior = rng.normal(size=(60, 4)).astype(np.float32), np.zeros(60)
    ratios = 30 * np.sign(values[:, 0] + rng.normal(size=60))
    expansion = Expansion.of(rng, values, np.ones(4), np.ones(60))
    problem = Problem(expansion.design(values, prior), prior, np.ones(60), lambda _: ratios)
    penalty = expansion.penalty(1.5)
    refits = [replace(problem, counts=1 - row).solve(penalty).weights for row in np.eye(60)]
    exact = np.sum(problem.design * refits, axis=1)
    assert problem.solve(penalty).left_out == pytest.approx(exact, abs=0.3)


def test_a_model_depends_on_its_lessons_alone():
    lessons, learner = [fully_picked(seed) for seed in range(3)], HarmonicLearner()
    learn([replace(lessons[0], marks=lessons[2].marks), lessons[1]], learner)
    used, fresh = (learn(lessons[:2], one).picker.to_arrays() for one in (learner, None))
    assert all(np.array_equal(used[name], fresh[name]) for name in fresh)


def test_careless_labels_are_held_back_but_a_change_of_mind_is_not():
    def lessons(seeds, kind):
        return [lesson_of(m[0], Marks(m[kind], reviewed=WHOLE)) for m in map(mixture, seeds)]

    solids, shells = lessons((0, 1), 2), lessons((2, 3, 4), 1)
    live = learn(solids)
    assert why_worse(learn(solids + shells), live, solids + shells) is None
    spots = np.random.default_rng(0).uniform(20, 420, (3, 60, 2))
    careless = [
        replace(one, marks=Marks(xy, reviewed=WHOLE)) for one, xy in zip(shells, spots, strict=True)
    ]
    assert "cross-validated" in why_worse(learn(solids + careless), live, solids + careless)
    assert "on some reviewed" in why_worse(learn(shells), live, solids)


def test_the_most_rewarding_region_comes_first_and_each_only_once():
    found = candidates(UntaughtPicker(), simulate(0)[0])
    clear = (found.xy > (390, 230)).all(axis=1)
    found, boxes = Candidates(found.xy, np.where(clear, 0.99, 0.3)), []
    while region := suggest_region(
        SHAPE, found, DIAMETER, Marks(reviewed=np.reshape(boxes, (-1, 4)))
    ):
        boxes.append(region[0])
    assert boxes[0] == (384, 224, 576, 448)
    assert sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in boxes) == np.prod(SHAPE)
