"""Where things are under OUT."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from livepick.protocol.base import Kind

OUT_MARKER = ".livepick-out"
COORDINATE_ENDINGS = {"star": "_autopick.star", "box": ".box", "topaz": "_topaz.txt"}
OWN_FOLDERS = [
    "picks",
    "micrographs",
    "nuclei",
    "overlays",
    "cache",
    "corrections",
    "models",
    "snapshots",
    "Linked",
    "superseded",
]


def stem_of(name: str) -> str:
    """A relative name without its last extension."""
    return name.removesuffix(PurePosixPath(name).suffix)


class StackOutputs(NamedTuple):
    labels: Path
    table: Path
    ellipses: Path
    overlay: Path


@dataclass(frozen=True)
class Layout:
    out: Path

    def create(self) -> None:
        """The marker keeps scans from taking our outputs for inputs."""
        self.out.mkdir(parents=True, exist_ok=True)
        (self.out / OUT_MARKER).touch()

    @property
    def ledger(self) -> Path:
        return self.out / "ledger.sqlite"

    def coordinates(self, name: str, format: str = "star") -> Path:
        return self.out / "picks" / f"{stem_of(name)}{COORDINATE_ENDINGS[format]}"

    def sum(self, name: str) -> Path:
        return self.out / "micrographs" / f"{stem_of(name)}.mrc"

    def overlay(self, name: str) -> Path:
        return self.out / "overlays" / f"{stem_of(name)}.jpg"

    def stack_outputs(self, name: str) -> StackOutputs:
        endings = "_labels.ome.tif", "_nuclei.csv", "_ellipses.csv", "_overlay.jpg"
        return StackOutputs(*(self.out / "nuclei" / f"{stem_of(name)}{end}" for end in endings))

    def outputs(self, kind: Kind, name: str) -> list[Path]:
        """All that may have been written for one input, but for a movie's sum."""
        if kind == "nuclei":
            return list(self.stack_outputs(name))
        return [*(self.coordinates(name, kind) for kind in COORDINATE_ENDINGS), self.overlay(name)]

    def thumbnail(self, content: str) -> Path:
        return self.out / "cache" / content[:2] / f"{content}.npz"

    def kept_image(self, content: str) -> Path:
        return self.out / "corrections" / f"{content}.npz"

    def kept_stack(self, content: str, name: str) -> Path:
        return self.out / "corrections" / f"{content}{PurePosixPath(name).suffix}"

    def model(self, version: int) -> Path:
        return self.out / "models" / f"{version:06}.model"
