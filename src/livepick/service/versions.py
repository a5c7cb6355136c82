"""Which model is live. Every method runs inside a transaction."""

import hashlib
import time
from pathlib import Path

from livepick.errors import RefusedError
from livepick.formats.atomic import copy_file
from livepick.formats.models import model_kind, read_model
from livepick.jobs.nuclei import NUCLEI_METHOD
from livepick.protocol.base import Kind
from livepick.service.courses import basis_of
from livepick.service.ledger.models import ModelRecord
from livepick.service.sample import Sample

PINNED = "the live model is pinned"


class Versions:
    def __init__(self, sample: Sample) -> None:
        self._sample, self._ledger, self._models = sample, sample.ledger, sample.ledger.models
        self.generation = 0  # rises when the operator overrules whatever is being trained

    def add(self, model: ModelRecord) -> None:
        """Its file is already on disk."""
        self._models.save(model)
        if model.held_back:
            self._announce(model.kind, model.version, model.held_back, live=False)
        else:
            self.go_live(model.kind, model.version)

    def go_live(self, kind: Kind, version: int, reason: str | None = None) -> None:
        if model := self._models.get(version):
            self._models.save(model._replace(held_back=None))
        self._models.update(kind, live=version)
        self._ledger.after_commit(self._sample.plan.reload)
        self._announce(kind, version, reason, live=True)

    def seed(self, path: Path) -> None:
        """Import a model, unless this OUT has had it before."""
        with path.open("rb") as file:
            identity = hashlib.file_digest(file, "sha256").hexdigest()
        seeds = self._ledger.note("seeds", [])
        if identity in seeds:
            return
        kind, version = model_kind(path), self._models.next_version()
        model = ModelRecord(
            version, kind, NUCLEI_METHOD, time.time(), "imported", labels=0, seed=version
        )
        if kind == "picks":
            info = read_model(path)[0]
            model = model._replace(
                method=info.method, labels=info.labels, precision=info.precision, recall=info.recall
            )
        copy_file(path, self._sample.layout.model(version))
        self._ledger.set_note("seeds", [*seeds, identity])
        self._models.update(kind, seed=version)
        self.add(model)

    def roll_back(self, kind: Kind, version: int, author: str) -> None:
        if version:
            kind = self.get(version).kind
        self._overrule(kind)
        self.go_live(kind, version, f"rolled back by {author}")

    def reset(self, kind: Kind, author: str) -> None:
        self._models.update(kind, seed=0, taught_after=self._ledger.corrections.last_seq())
        self._overrule(kind)
        self.go_live(kind, 0, f"reset by {author}")

    def pin(self, pinned: bool, author: str) -> None:
        self._ledger.set_note("pinned", pinned)
        self._ledger.after_commit(self._sample.plan.reload)
        self._ledger.log("settings", author=author, reason="pinned" if pinned else "unpinned")
        for kind in self._sample.plan.kinds:
            lineage = self._models.lineage(kind)
            if pinned and not self._sample.plan.pinned:
                self._ledger.set_note(f"pinned_at/{kind}", lineage.changes)
            elif not pinned and self._ledger.note(f"pinned_at/{kind}") not in (
                None,
                lineage.changes,
            ):
                self._models.update(kind, trained_basis="")  # catch up with what was taught since
                self._ledger.set_note(f"pinned_at/{kind}", None)

    def get(self, version: int) -> ModelRecord:
        if model := self._models.get(version):
            return model
        problem = f"there is no model {version}" if version else "nothing has been taught yet"
        raise RefusedError("unknown", problem)

    def _overrule(self, kind: Kind) -> None:
        self.generation += 1
        lineage = self._models.lineage(kind)
        basis = basis_of(self._sample, kind, lineage)
        self._models.update(kind, trained_changes=lineage.changes, trained_basis=basis)

    def _announce(self, kind: Kind, version: int, reason: str | None, *, live: bool) -> None:
        model = self._models.get(version)
        self._ledger.log(
            "model",
            kind=kind,
            model_version=version,
            live=live,
            reason=reason,
            precision=model and model.precision,
            recall=model and model.recall,
        )
