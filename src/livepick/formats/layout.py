"""Where things are under OUT."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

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
    "superseded",
]


def stem_of(name: str) -> str:
    """A relative name without its last extension."""
    return name.removesuffix(PurePosixPath(name).suffix)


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

    def picking_outputs(self, name: str) -> list[Path]:
        return [*(self.coordinates(name, kind) for kind in COORDINATE_ENDINGS), self.overlay(name)]

    def thumbnail(self, content: str) -> Path:
        return self.out / "cache" / content[:2] / f"{content}.npz"

    def kept_image(self, content: str) -> Path:
        return self.out / "corrections" / f"{content}.npz"

    def kept_stack(self, content: str, name: str) -> Path:
        return self.out / "corrections" / f"{content}{PurePosixPath(name).suffix}"

    def model(self, version: int) -> Path:
        return self.out / "models" / f"{version:06}.model"
