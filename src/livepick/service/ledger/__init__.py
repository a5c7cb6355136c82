"""The durable record of files, results, corrections, models and events."""

from pathlib import Path

from livepick.service.ledger.corrections import Corrections
from livepick.service.ledger.database import Database
from livepick.service.ledger.files import Files
from livepick.service.ledger.models import Models
from livepick.service.ledger.results import Results


class Ledger(Database):
    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        super().__init__(path, read_only=read_only)
        self.files = Files(self)
        self.results = Results(self)
        self.corrections = Corrections(self)
        self.models = Models(self)
