"""How edits add up, whatever the model says."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from livepick.picking.marks import Markup
from livepick.picking.spacing import nearest
from livepick.protocol.picks import PicksEdit

DIAMETER = 20
GRID = np.array([(x, y) for x in range(10, 200, 25) for y in range(10, 200, 25)], float)
points = st.tuples(st.floats(0, 199), st.floats(0, 199))
boxes = st.tuples(st.floats(0, 90), st.floats(0, 90), st.floats(100, 200), st.floats(100, 200))
edits = st.builds(
    PicksEdit,
    add=st.lists(points, max_size=3),
    remove=st.lists(points, max_size=3),
    reviewed=st.none() | boxes,
    junk=st.lists(st.tuples(st.floats(0, 199), st.floats(0, 199), st.floats(1, 40)), max_size=1),
)


def model(seed):
    rng = np.random.default_rng(seed)
    return np.column_stack([GRID + rng.uniform(-2, 2, GRID.shape), rng.random(len(GRID))])


def picks(markup, seed=0):
    return markup.standing(model(seed), 0.5, DIAMETER).picks[:, :2]


def applied(history):
    markup = Markup()
    for edit in history:
        markup = markup.after(markup.resolve(edit, picks(markup), DIAMETER), DIAMETER)
    return markup


@given(st.lists(edits, max_size=5), points, st.integers(0, 99))
def test_the_latest_addition_stands_under_any_model(history, point, seed):
    markup = applied([*history, PicksEdit(add=[point])])
    assert nearest(np.array([point]), picks(markup, seed))[0] == 0


@given(st.lists(edits, max_size=5), st.integers(0, 99), st.integers(0, 999))
def test_a_removed_pick_stays_away_under_any_model(history, seed, index):
    shown = picks(applied(history))
    if len(shown):
        wrong = shown[index % len(shown)]
        markup = applied([*history, PicksEdit(remove=[wrong.tolist()])])
        assert nearest(wrong[None], picks(markup, seed))[0] >= DIAMETER / 10


@given(st.lists(edits, max_size=5), st.integers(1, 99))
def test_a_review_fixes_what_was_shown(history, seed):
    before = picks(applied(history))
    after = picks(applied([*history, PicksEdit(reviewed=(0, 0, 200, 200))]), seed)
    assert sorted(map(tuple, after)) == sorted(map(tuple, before))


def test_undoing_a_removal_from_before_a_review_brings_the_pick_back():
    wrong = picks(Markup())[0]
    removed = applied([PicksEdit(remove=[wrong.tolist()])])
    review = removed.resolve(PicksEdit(reviewed=(0, 0, 200, 200)), picks(removed), DIAMETER)
    assert nearest(wrong[None], picks(removed.after(review, DIAMETER)))[0] > 0
    assert nearest(wrong[None], picks(Markup().after(review, DIAMETER)))[0] == 0
