"""The report's plots, as pictures whose size does not grow with the number of results."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from livepick.service.report.parts import Picture

GREEN, DARK, ORANGE, GREY = "#1fa97a", "#14323f", "#e0812b", "#66727f"
TREND_POINTS = 60
MIN_PER_TREND_POINT = 10
UNITS = (3600, "hours"), (60, "minutes")
STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c5ccd4",
    "axes.labelcolor": GREY,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "#e9edf1",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "legend.frameon": False,
}


def over_time(caption: str, values: Sequence[float], marked: Sequence[bool] = ()) -> Picture:
    """A dot per file in order of writing, and their running median. `marked` ones are rejected."""
    order, heights = np.arange(1, len(values) + 1), np.array(values, float)
    rejected = np.array(marked or [False] * len(values))
    size, alpha = (5, 0.8) if len(values) < 300 else (2.5, 0.35)
    with _drawing(image := io.BytesIO(), "file, in order of writing") as axes:
        for chosen, colour in ((~rejected, GREEN), (rejected, ORANGE)):
            axes.plot(order[chosen], heights[chosen], "o", ms=size, mew=0, c=colour, alpha=alpha)
        if (parts := min(TREND_POINTS, len(values) // MIN_PER_TREND_POINT)) > 3:
            trend = [list(map(np.median, np.array_split(v, parts))) for v in (order, heights)]
            axes.plot(*trend, c=DARK, lw=1.4)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.set_xlim(0, len(values) + 1)
        axes.update_datalim([(1, 0)])
        axes.autoscale(axis="y")
    return Picture(image.getvalue(), "png", caption + " (orange: rejected)" * any(marked))


def histogram(caption: str, values: Sequence[float], label: str) -> Picture:
    with _drawing(image := io.BytesIO(), label) as axes:
        bins = int(np.clip(2 * np.sqrt(len(values)), 5, 50))
        if all(isinstance(value, int) for value in values):  # equally many whole numbers in each
            width = (max(values) - min(values)) // bins + 1
            edges = np.arange(min(values), max(values) + width + 1, width) - 0.5
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        else:
            edges = np.histogram_bin_edges(values, bins)
        axes.hist(values, edges.tolist(), color=GREEN, rwidth=0.9)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return Picture(image.getvalue(), "png", caption)


def progress(caption: str, seconds: Sequence[float]) -> Picture:
    """How many had been written by when; pauses show as flat stretches."""
    elapsed = np.sort(seconds) - min(seconds)
    unit, name = next(((s, name) for s, name in UNITS if elapsed[-1] > 2 * s), (1, "seconds"))
    with _drawing(image := io.BytesIO(), f"{name} since the first") as axes:
        axes.step(np.r_[0, elapsed / unit], np.arange(len(elapsed) + 1), where="post", c=GREEN)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.set_ylim(bottom=0)
    return Picture(image.getvalue(), "png", caption)


def learning(caption: str, scores: Sequence[tuple[int, float, float]]) -> Picture:
    """`scores`: each model's version, precision and recall."""
    versions, precisions, recalls = zip(*scores, strict=True)
    with _drawing(image := io.BytesIO(), "model version") as axes:
        axes.plot(versions, precisions, ".-", c=GREEN, label="precision")
        axes.plot(versions, recalls, ".-", c=DARK, label="recall")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.set_ylim(0, 1.03)
        axes.legend(loc="lower right")
    return Picture(image.getvalue(), "png", caption)


@contextmanager
def _drawing(image: io.BytesIO, label: str) -> Iterator[Axes]:
    with rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(5, 2.5), dpi=200)
        axes = figure.add_axes((0.12, 0.18, 0.85, 0.76), xlabel=label)
        yield axes
        figure.savefig(image, format="png")
