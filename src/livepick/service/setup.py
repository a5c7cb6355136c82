"""What a config and its model ask for: which kinds of work, at which particle size."""

from collections.abc import Sequence
from typing import NamedTuple

from livepick.config.settings import Config
from livepick.errors import SetupError
from livepick.formats.models import model_kind, read_model
from livepick.picking.diameter import Diameter
from livepick.protocol.base import Kind

NEEDS: dict[Kind, str] = {
    "picks": "the particle size (--diameter-px or --diameter)",
    "nuclei": "the nucleus size (--diameter-um)",
}


class Setup(NamedTuple):
    kinds: list[Kind]
    diameter: Diameter
    model_kind: Kind | None


def read_setup(config: Config, earlier: Sequence[Kind] = ()) -> Setup:
    """`earlier`: the kinds for which an OUT already holds a size or a model."""
    of_model = model_kind(config.model) if config.model else None
    diameter = Diameter(config.diameter_px, config.diameter)
    if config.model and of_model == "picks" and not diameter:
        diameter = read_model(config.model)[0].diameter
    asked: dict[Kind, object] = {
        "picks": diameter,
        "nuclei": config.diameter_um or of_model == "nuclei",
    }
    kinds = [kind for kind in asked if asked[kind] or kind in earlier]
    if not kinds:
        raise SetupError(f"give {NEEDS['picks']}, {NEEDS['nuclei']} or a --model")
    if config.nuclei_patterns and "nuclei" not in kinds:
        raise SetupError(f"nuclei_patterns needs {NEEDS['nuclei']}")
    return Setup(kinds, diameter, of_model)
