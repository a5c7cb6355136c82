"""Each file's current candidates or nuclei."""

import json

import numpy as np

from livepick.jobs.results import Detection
from livepick.protocol.nuclei import Volume
from livepick.protocol.picks import Exposure
from livepick.service.ledger.database import Database
from livepick.service.ledger.files import FileRecord

FIXED_POINT = np.array([100, 100, 1_000_000])


class Results:
    def __init__(self, database: Database) -> None:
        self._execute = database.execute

    def save_detection(self, record: FileRecord, detection: Detection) -> None:
        fields = vars(detection) | {"exposure": detection.exposure.model_dump()}
        packed = (fields.pop("candidates") * FIXED_POINT).round().astype("<i4").tobytes()
        self._save(record, json.dumps(fields), packed)

    def detection(self, record: FileRecord) -> Detection:
        text, packed = self._load(record)
        fields = json.loads(text)
        fields["exposure"] = Exposure.model_validate(fields["exposure"])
        candidates = np.frombuffer(packed, "<i4").reshape(-1, 3) / FIXED_POINT
        return Detection(candidates=candidates, **fields)

    def save_volumes(self, record: FileRecord, volumes: list[Volume]) -> None:
        self._save(record, f"[{','.join(volume.model_dump_json() for volume in volumes)}]", None)

    def volumes(self, record: FileRecord) -> list[Volume]:
        return [Volume.model_validate(volume) for volume in json.loads(self._load(record)[0])]

    def _save(self, record: FileRecord, text: str, packed: bytes | None) -> None:
        self._execute("REPLACE INTO results VALUES (?, ?, ?)", (record.id, text, packed))

    def _load(self, record: FileRecord) -> tuple[str, bytes]:
        query = "SELECT json, candidates FROM results WHERE file_id = ?"
        row: tuple[str, bytes] = self._execute(query, (record.id,)).fetchall()[0]
        return row
