"""What `watch` would set out to do with a config, on a new OUT or on one that it resumes."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from livepick.config.settings import Config
from livepick.picking.diameter import Diameter
from livepick.protocol.base import Kind
from livepick.service.ledger import Ledger
from livepick.service.opening import check_same_folder, folder_and_layout, kinds_that_go_on
from livepick.service.plan import Plan
from livepick.service.setup import read_setup


@dataclass(frozen=True)
class Intent:
    config: Config
    folder: Path
    out: Path
    kinds: list[Kind]
    diameter: Diameter
    models: dict[Kind, Path | None]
    done: int  # results that OUT already holds


def read_intent(config: Config) -> Intent:
    folder, layout = folder_and_layout(config)
    models: dict[Kind, Path | None] = {}
    earlier_diameter, done = Diameter(), 0
    if layout.ledger.exists():
        with closing(Ledger(layout.ledger, read_only=True)) as ledger:
            check_same_folder(folder, ledger)
            setup = read_setup(config, kinds_that_go_on(ledger))
            plan = Plan(config, layout, ledger, setup.kinds)
            models = {kind: plan.live_model(kind) for kind in setup.kinds}
            earlier_diameter = plan.diameter
            done = sum(tally.files for tally in ledger.files.tallies() if tally.state == "done")
    else:
        setup = read_setup(config)
    if setup.model_kind:
        models[setup.model_kind] = config.model
    diameter = setup.diameter or earlier_diameter
    return Intent(config, folder, layout.out, setup.kinds, diameter, models, done)
