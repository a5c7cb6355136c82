"""F1 after a number of clicks, when regions are reviewed as suggested or in random order.

Needs the labelled micrographs in ../shared/data/particles. The first three of each set teach and
the last three test. An addition, a removal and a review each cost a click.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import imagecodecs
import numpy as np
from specimens import f1

from livepick.picking.harmonic import PIXELS_PER_PARTICLE, HarmonicLearner, UntaughtPicker
from livepick.picking.interface import Lesson, Marks, Picker
from livepick.picking.learning import regions, suggest_region
from livepick.picking.marks import Markup
from livepick.picking.methods import learn
from livepick.picking.reduce import reduce_image
from livepick.picking.scoring import match
from livepick.protocol.picks import PicksEdit

SETS = Path(__file__).parents[2] / "shared/data/particles"
CLICKS, SEEDS = (25, 50, 100), 3


def load(folder: Path) -> list[Lesson]:
    diameter, lessons = json.loads((folder / "info.json").read_text())["diameter_px"], []
    paths = sorted((folder / "micrographs").iterdir())
    for path in paths[:3] + paths[-3:]:
        pixels = np.atleast_3d(imagecodecs.imread(path))[..., 0]
        centres = np.loadtxt(folder / "coords" / f"{path.stem}.tsv", skiprows=1)
        image = reduce_image(pixels, diameter, PIXELS_PER_PARTICLE)
        lessons.append(Lesson(path.stem, image, diameter, Marks(centres)))
    return lessons


def review(truths: list[Lesson], seed: int | None) -> Iterator[tuple[int, Picker]]:
    """The clicks so far and the picker after each region. With no seed, follows suggestions."""
    diameter, shape = truths[0].diameter_px, truths[0].image.full_shape
    left = [(index, box) for index in range(len(truths)) for box in regions(shape, diameter)]
    np.random.default_rng(seed).shuffle(left)
    markups, picker, learner, clicks = (
        [Markup()] * len(truths),
        UntaughtPicker(),
        HarmonicLearner(),
        0,
    )
    while left:
        yield clicks, picker
        found = [picker.pick(truth.image, diameter) for truth in truths]
        index, box = left.pop()
        if seed is None:
            offers = [
                suggest_region(shape, c, diameter, m.marks)
                for c, m in zip(found, markups, strict=True)
            ]
            _, index, box = max((offer[1], i, offer[0]) for i, offer in enumerate(offers) if offer)
        markup, centres = markups[index], truths[index].marks.particles
        candidates = np.c_[found[index].xy, found[index].scores]
        shown = markup.standing(candidates, picker.threshold, diameter).picks[:, :2]
        right, seen = match(shown, centres, diameter / 2)
        inside = Marks(reviewed=np.array([box])).is_reviewed
        add, remove = (xy[inside(xy)].tolist() for xy in (centres[~seen], shown[~right]))
        edit = markup.resolve(PicksEdit(add=add, remove=remove, reviewed=box), shown, diameter)
        markups[index], clicks = markup.after(edit, diameter), clicks + len(add) + len(remove) + 1
        marked = zip(truths, markups, strict=True)
        lessons = [replace(one, marks=m.marks) for one, m in marked if len(m.marks.reviewed)]
        trained = learn(learner, lessons, 0)
        picker = trained.picker if trained else picker
    yield clicks, picker


def scores(lessons: list[Lesson], seed: int | None) -> list[float]:
    best: dict[int, Picker] = {}
    for clicks, picker in review(lessons[:3], seed):
        if clicks > max(CLICKS):
            break
        best |= {budget: picker for budget in CLICKS if clicks <= budget}
    return [f1(best[budget], lessons[3:], 0.5) for budget in CLICKS]


if __name__ == "__main__":
    print(f"F1 after {CLICKS} clicks")
    rows = []
    for folder in sorted(SETS.iterdir()):
        lessons = load(folder)
        random = np.mean([scores(lessons, seed) for seed in range(SEEDS)], axis=0)
        rows.append([random, scores(lessons, None)])
        print(f"{folder.name:22}random {random.round(3)}  suggested {np.round(rows[-1][1], 3)}")
    random, suggested = np.mean(rows, axis=0).round(3)
    print(f"{'mean':22}random {random}  suggested {suggested}")
