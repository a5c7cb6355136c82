"""What results are to be made with now, and which step brings a file's result there."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from livepick.config.exposures import ExposureSettings
from livepick.config.handover import HandoverSettings
from livepick.config.nuclei import NucleiSettings
from livepick.config.settings import Config
from livepick.errors import RefusedError
from livepick.formats.layout import Layout
from livepick.picking.diameter import Diameter
from livepick.protocol.base import Kind
from livepick.service.ledger import Ledger
from livepick.service.ledger.files import FileRecord

# From dearest to cheapest: read the file; see whether that is needed; run the model; apply the
# threshold and the corrections. Each includes those after it.
Step = Literal["read", "verify", "pick", "show"]
REFERENCES = ("gain", "defects")


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


def changed_values(config: Config, keys: Any) -> dict[str, Any]:
    """Defaults are left out, so that a release that adds a setting redoes nothing."""
    return config.model_dump(mode="json", include=set(keys), exclude_defaults=True)


class Recipe(NamedTuple):
    """Digests of the settings that each step depends on, and the model."""

    read: str
    pick: str
    show: str
    model_version: int

    @property
    def settings(self) -> str:
        return self.read + self.pick + self.show

    def next_step(self, record: FileRecord, *, new_model: bool) -> Step | None:
        """`new_model`: whether an older model alone is reason enough to pick again."""
        waiting, edited = record.state == "waiting", record.edits != record.shown_edits
        if not waiting and record.state != "done":
            return None
        if record.rewritten or record.read_settings != self.read:
            return "read"
        if record.doubts and not waiting:
            return "verify"
        outdated = record.model_version != self.model_version and (new_model or waiting)
        if outdated or record.pick_settings != self.pick:
            return "pick"
        if waiting or edited or record.show_settings != self.show:
            return "show" if record.kind == "picks" else "pick"
        return None


class Plan:
    """A view of the config and the ledger. Call `reload` after committing a change to either."""

    def __init__(self, config: Config, layout: Layout, ledger: Ledger, kinds: Sequence[Kind]):
        self._config, self._layout, self._ledger = config, layout, ledger
        self.kinds = list(kinds)
        self.reload()

    def reload(self) -> None:
        config, note = self._config, self._ledger.note
        self.diameter = Diameter(**note("diameter", {}))
        self.threshold: float | None = note("threshold")
        self.pinned: bool = note("pinned", False)
        reading = changed_values(config, ExposureSettings.model_fields.keys() - set(REFERENCES))
        limits = HandoverSettings.model_fields.keys() - {"cs", "amplitude_contrast"}
        self.recipes: dict[Kind, Recipe] = {
            "picks": Recipe(
                read=digest(reading, note("references", {})),
                pick=digest(self.diameter.px, self.diameter.angstrom),
                show=digest(self.threshold, changed_values(config, {*limits, "also_write"})),
                model_version=self._ledger.models.lineage("picks").live,
            ),
            "nuclei": Recipe(
                read=digest(changed_values(config, NucleiSettings.model_fields)),
                pick="",
                show="",
                model_version=self._ledger.models.lineage("nuclei").live,
            ),
        }

    def kind(self, wanted: Kind | None) -> Kind:
        """The kind that a request means."""
        if wanted not in (None, *self.kinds):
            raise RefusedError("invalid", f"this daemon is not set up for {wanted}")
        return wanted or self.kinds[0]

    def model_path(self, version: int) -> Path | None:
        return self._layout.model(version) if version else None

    def live_model(self, kind: Kind) -> Path | None:
        return self.model_path(self.recipes[kind].model_version)
