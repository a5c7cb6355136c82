"""What a release stored opens whole, though its sources are long gone."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.stored import OPTIONS, contents, probe

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").glob("format-*.zip"))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.stem)
def expected(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return json.loads((tmp_path / "expected.json").read_text())


def holds(found, stored):
    """A later release may tell more, but nothing else."""
    if isinstance(stored, dict):
        return all(holds(found[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(found) == len(stored) and all(map(holds, found, stored))
    return found == stored


def test_the_record_is_whole_and_still_teaches(expected, make_daemon):
    client = make_daemon(*OPTIONS, "--method", "cascade").start().client
    found = contents(client)
    for part, stored in expected["contents"].items():
        assert holds(found[part], stored), part

    client.correct(client.pick("grid/0.mrc"), add=[(30, 200)])
    client.correct_nuclei(
        shown := client.nuclei("cells.tif"), remove=[shown.volumes[0].nuclei[1].centre]
    )
    client.sync()
    assert {model.kind for model in client.models().models[len(found["models"]) :]} == {
        "picks",
        "nuclei",
    }


def test_models_pick_as_they_did(expected, tmp_path):
    assert len(expected["probes"]) == 2
    for version, picks in expected["probes"].items():
        found = np.sort(probe(tmp_path, version), axis=0)
        assert found == pytest.approx(np.sort(picks, axis=0), abs=0.1)
