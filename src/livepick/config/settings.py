"""All settings together."""

from typing import Self, TypeVar, cast

from pydantic import field_validator, model_validator

from livepick.config.base import Settings
from livepick.config.cluster import ClusterSettings
from livepick.config.daemon import DaemonSettings, FolderSettings, JobSettings
from livepick.config.exposures import ExposureSettings
from livepick.config.handover import HandoverSettings
from livepick.config.nuclei import NucleiSettings
from livepick.config.picking import PickingSettings

Group = TypeVar("Group", bound=Settings)


class Config(
    ClusterSettings,
    DaemonSettings,
    NucleiSettings,
    HandoverSettings,
    ExposureSettings,
    PickingSettings,
    FolderSettings,
    JobSettings,
):
    @field_validator("channel", mode="before")
    @classmethod
    def _digits_are_an_index(cls, value: object) -> object:
        return int(value) if isinstance(value, str) and value.isdecimal() else value

    @model_validator(mode="after")
    def _one_diameter(self) -> Self:
        if self.diameter and self.diameter_px:
            raise ValueError("give diameter (Å) or diameter_px, not both")
        return self

    def part(self, group: type[Group]) -> Group:
        """One group's settings alone."""
        values = {key: getattr(self, key) for key in group.model_fields}
        return cast(Group, group.model_construct(**values))


GROUPS = [group for group in reversed(Config.__bases__) if issubclass(group, Settings)]
