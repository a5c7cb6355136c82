import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support.prerequisites import unavailable

for library in ("OPENBLAS", "OMP"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    data = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not data.is_dir():
        unavailable("needs the public data in ../shared/data")
    return data


@pytest.fixture(scope="session")
def program():
    """`program("promtool")` gives the path of an optional program."""

    def find(name):
        return shutil.which(name) or unavailable(f"needs the program {name}")

    return find
