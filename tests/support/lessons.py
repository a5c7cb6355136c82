"""Simulated lessons, for tests that call a picker directly."""

import numpy as np

from livepick.picking.harmonic import PIXELS_PER_PARTICLE
from livepick.picking.interface import Lesson, Marks
from livepick.picking.reduce import reduce_image
from livepick.picking.scoring import match
from livepick.simulate.micrographs import simulate_micrograph

DIAMETER = 32
SHAPE = (448, 576)
WHOLE = np.array([[0, 0, *SHAPE[::-1]]], float)


def simulate(seed, shape=SHAPE, diameter=DIAMETER, **options):
    return simulate_micrograph(np.random.default_rng(seed), shape, diameter, **options)


def lesson_of(pixels, marks, rounds=()):
    image = reduce_image(pixels, DIAMETER, PIXELS_PER_PARTICLE)
    return Lesson(str(hash(pixels.tobytes())), image, DIAMETER, marks, rounds)


def fully_picked(seed, **options):
    pixels, centres = simulate(seed, **options)
    return lesson_of(pixels, Marks(centres, reviewed=WHOLE))


def candidates(picker, pixels, diameter=DIAMETER):
    return picker.pick(reduce_image(pixels, diameter, picker.pixels_per_particle), diameter)


def picks(picker, pixels, diameter=DIAMETER):
    found = candidates(picker, pixels, diameter)
    return found.xy[found.scores >= picker.threshold]


def f1(found, truth, radius=DIAMETER / 4):
    return 2 * match(found, truth, radius)[0].sum() / (len(found) + len(truth))
