"""What the headers and sidecars of a sample of the files say, and whether the settings fit them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from livepick.formats.images import open_image
from livepick.jobs.optics import describe
from livepick.protocol.base import Kind
from livepick.service.failures import diagnose
from livepick.service.inputs import Item
from livepick.service.preflight.findings import Finding, Level
from livepick.service.preflight.intent import Intent

SAMPLED = 20  # of each file type
ORIGINS = {
    "operator": "the settings",
    "epu-xml": "EPU XML",
    "mdoc": ".mdoc",
    "header": "the header",
}


@dataclass
class HeaderSurvey:
    """Files that are alike are told of once."""

    intent: Intent
    alike: dict[tuple[Kind, str], list[Item]] = field(default_factory=lambda: defaultdict(list))
    _remarks: dict[tuple[Level, str], list[Item]] = field(default_factory=lambda: defaultdict(list))
    _sampled: Counter[Kind] = field(default_factory=Counter)

    def look_at(self, kind: Kind, items: Sequence[Item]) -> None:
        by_type: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            by_type[item.name.rpartition(".")[2].lower()].append(item)
        for group in by_type.values():
            last = len(group) - 1
            for index in sorted({last * step // (SAMPLED - 1) for step in range(SAMPLED)}):
                self._sampled[kind] += 1
                self._read(kind, group[index])

    def findings(self) -> Iterator[Finding]:
        for (kind, text), items in self.alike.items():
            yield Finding("ok", "headers", f"{len(items)} of {self._sampled[kind]} sampled: {text}")
        for (level, text), items in self._remarks.items():
            others = f" (and {len(items) - 1} more)" if len(items) > 1 else ""
            yield Finding(level, "headers", f"{items[0].name}{others}: {text}")
        for kind, sampled in self._sampled.items():
            if all(kind != usable for usable, _ in self.alike):
                yield Finding("problem", "headers", f"none of {sampled} sampled would give {kind}")

    def _read(self, kind: Kind, item: Item) -> None:
        try:
            text, flags = (_exposure if kind == "picks" else _stack)(item.source, self.intent)
        except Exception as error:
            level, reason = judge(error, item.source)
            self._remarks[level, reason].append(item)
            return
        self.alike[kind, text].append(item)
        for flag in flags:
            self._remarks["warning", flag].append(item)


def judge(error: Exception, source: Path) -> tuple[Level, str]:
    """One damaged file does not spoil a night; a wrong setting does."""
    why, reason = diagnose(error, source)
    level: Level = "warning" if why in ("input", "missing") else "problem"
    return level, reason.removeprefix(f"{source}: ")


def _exposure(source: Path, intent: Intent) -> tuple[str, list[str]]:
    config = intent.config
    with open_image(source, byte_sign=config.mrc_bytes) as frames:
        description, (height, width) = describe(frames, config), frames.shape
        what = f"movie of {frames.count} frames" if frames.is_movie else "micrograph"
        scale = (config.eer_upsampling if frames.add_events else 1) / config.bin
        scale = scale if frames.is_movie else 1
    optics, flags = description.optics, description.flags
    shape = int(height * scale), int(width * scale)
    diameter = intent.diameter.in_pixels(optics.pixel_size, shape, source)
    if optics.pixel_size:
        pixel = f"{optics.pixel_size:.4g} Å per pixel from {ORIGINS[optics.origins['pixel_size']]}"
        pixel += " (in the sum)" if scale != 1 else ""
    else:
        pixel = "no pixel size"
        flags = [*flags, "No pixel size is known, and RELION needs one; give --pixel-size."]
    return f"{width}×{height} {what}, {pixel}; particles span {diameter:.0f} px", flags


def _stack(source: Path, intent: Intent) -> tuple[str, list[str]]:
    from livepick.formats.nuclei_models import read_nuclei_model
    from livepick.formats.stacks.reading import open_stack
    from livepick.jobs.stack_setup import diameter_for, set_up

    config, model = intent.config, intent.models.get("nuclei")
    diameter = diameter_for(source, config, read_nuclei_model(model).diameter_um if model else None)
    with open_stack(source, config.stack_axes) as stack:
        volume = stack.volumes[0]
        setup = set_up(volume, config, diameter)
    shape = "×".join(map(str, volume.series.shape))
    voxel = "×".join(f"{um:.3g}" for um in setup.voxel_um)
    channel = volume.series.channels[setup.channel]
    text = f"{shape} stack (ZYX), voxels of {voxel} µm; nuclei of {diameter:g} µm in {channel}"
    return text, [flag.replace("_", " ") for flag in stack.flags + setup.flags]
