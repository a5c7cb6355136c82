"""Picking model files. One that leaves its OUT carries its lessons, so that it goes on learning."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from livepick.arrays import Array
from livepick.errors import InputError
from livepick.formats.archive import NUCLEI_MODEL, read_archive, write_archive
from livepick.picking.diameter import Diameter
from livepick.picking.interface import Lesson, Marks, Reduced, Round
from livepick.protocol.base import Kind

CONTENT = "picking model"
MAX_CARRIED_PIXELS = 32_000_000


@dataclass(frozen=True)
class ModelInfo:
    method: str
    diameter: Diameter
    labels: int
    precision: float | None = None
    recall: float | None = None


def write_model(
    path: Path, info: ModelInfo, picker: dict[str, Array], lessons: Sequence[Lesson] = ()
) -> None:
    arrays = {f"picker/{key}": value for key, value in picker.items()}
    described = []
    for index, lesson in enumerate(_newest_that_fit(lessons)):
        parts = {"pixels": lesson.image.pixels.astype(np.float16), **vars(lesson.marks)}
        for number, clicks in enumerate(lesson.rounds):
            parts |= {f"{number}/{key}": value for key, value in vars(clicks).items()}
        arrays |= {f"lesson/{index}/{key}": value for key, value in parts.items()}
        described.append(
            {
                "full_shape": lesson.image.full_shape,
                "diameter_px": lesson.diameter_px,
                "rounds": len(lesson.rounds),
            }
        )
    write_archive(path, CONTENT, {**asdict(info), "lessons": described}, arrays)


def model_kind(path: Path) -> Kind:
    content = read_archive(path, None, prefix="header")[0]["content"]
    if content not in (CONTENT, NUCLEI_MODEL):
        raise InputError(f"{path}: is a {content}, not a model")
    return "picks" if content == CONTENT else "nuclei"


def read_model(path: Path) -> tuple[ModelInfo, dict[str, Array]]:
    """What the model is, and the arrays that restore its picker."""
    header, arrays = read_archive(path, CONTENT, prefix="picker/")
    described = {field.name: header[field.name] for field in fields(ModelInfo)}
    described["diameter"] = Diameter(**header["diameter"])
    return ModelInfo(**described), arrays


def read_lessons(path: Path) -> list[Lesson]:
    header, arrays = read_archive(path, CONTENT, prefix="lesson/")

    def parts(kind: Any, prefix: str) -> dict[str, Array]:
        return {field.name: arrays[f"{prefix}/{field.name}"] for field in fields(kind)}

    return [
        Lesson(
            key=f"{path}/{index}",
            image=Reduced(arrays[f"{index}/pixels"].astype(np.float32), tuple(entry["full_shape"])),
            diameter_px=entry["diameter_px"],
            marks=Marks(**parts(Marks, str(index))),
            rounds=[Round(**parts(Round, f"{index}/{n}")) for n in range(entry["rounds"])],
        )
        for index, entry in enumerate(header["lessons"])
    ]


def _newest_that_fit(lessons: Sequence[Lesson]) -> Sequence[Lesson]:
    sizes = np.cumsum([lesson.image.pixels.size for lesson in reversed(lessons)])
    return lessons[-max(1, int((sizes <= MAX_CARRIED_PIXELS).sum())) :]
