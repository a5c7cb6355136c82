"""The precision-recall curve and the learning curve."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from livepick.formats.atomic import replacing
from livepick.jobs.evaluation import Evaluation


def plot_precision_recall(evaluations: Sequence[Evaluation], target: Path) -> None:
    figure = Figure(figsize=(6, 6), layout="constrained")
    axes = figure.subplots()
    dots, labels = [], []
    for result in evaluations:
        (dot,) = axes.plot(result.recall, result.precision, "o", clip_on=False)
        dots.append(dot)
        labels.append(f"{result.name}: F1 {result.f1:.3f}".replace("$", r"\$"))
        if curve := result.curve:
            axes.plot(curve.recall, curve.precision, color=dot.get_color())
            labels[-1] += f", AP {curve.average_precision:.3f}"
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.01))
    axes.grid(alpha=0.3)
    axes.legend(dots, labels, loc="lower left")
    _save(figure, target)


def plot_learning_curves(evaluations: Sequence[Evaluation], target: Path) -> None:
    figure = Figure(figsize=(12, 4), layout="constrained")
    panels = figure.subplots(1, 3, sharey=True)
    titles = {"recall": "TPR (recall)", "fpr": "FPR (wrong picks over all picks)", "f1": "F1"}
    for axes, (key, title) in zip(panels, titles.items(), strict=True):
        for method, group in groupby(evaluations, lambda result: result.name):
            points = [(result.trained_on, getattr(result, key)) for result in group]
            axes.plot(*zip(*points, strict=True), "o-", label=method, clip_on=False)
        axes.set(title=title, xlabel="Micrographs trained on", ylim=(0, 1))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
    panels[-1].legend(loc="lower right")
    _save(figure, target)


def _save(figure: Figure, target: Path) -> None:
    with replacing(target) as partial:
        figure.savefig(partial, dpi=150)
