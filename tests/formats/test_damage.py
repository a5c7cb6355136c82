"""Whatever the bytes, a reader gives pixels or an error that names the file."""

import struct
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from support.images import WRITERS, load, noisy_frames, patch, write_raw_mrc, write_tiff

from livepick.errors import InputError

EDITS = st.lists(
    st.tuples(st.integers(0, 260) | st.integers(0, 20_000), st.binary(min_size=1, max_size=4)),
    min_size=1,
    max_size=4,
)


def test_report_01_a_damaged_strip_fails_that_movie_alone(tmp_path):
    paths = [write_tiff(tmp_path / f"{n}.tif", noisy_frames(4)) for n in range(3)]
    with tifffile.TiffFile(paths[1]) as tiff:
        strip = tiff.pages[2].dataoffsets[0]
    patch(paths[1], strip + 100, np.random.default_rng(0).bytes(200))
    assert load(paths[0])[1].frames == 4
    with pytest.raises(InputError, match=r"1\.tif: frame 3 is damaged"):
        load(paths[1])
    assert load(paths[2])[1].frames == 4


@pytest.mark.parametrize("name", ["0001.mrc", "0001.tif", "0001.eer", "0001.png", "0001.doc"])
def test_random_bytes_are_refused_by_name(tmp_path, name):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(5000))
    with pytest.raises(InputError, match=f"{name}: not a"):
        load(tmp_path / name)


@pytest.mark.parametrize("name", WRITERS)
@given(edits=EDITS)
def test_fuzzed_files(tmp_path, name, edits):
    path = tmp_path / name
    WRITERS[name](path)
    for offset, content in edits:
        patch(path, offset % path.stat().st_size, content)
    try:
        pixels, exposure = load(path)
    except InputError as error:
        assert name in str(error)
    else:
        assert pixels.shape == (exposure.height, exposure.width)


def test_headers_that_claim_terabytes_are_refused_under_a_memory_cap(tmp_path):
    sizes = {"wide": (2**30, 2**20, 1), "long": (4096, 4096, 2**30), "hollow": (16000, 16000, 900)}
    for name, size in sizes.items():
        patch(
            write_raw_mrc(tmp_path / f"{name}.mrc", noisy_frames(1)), 0, struct.pack("<3i", *size)
        )
    with tifffile.TiffFile(write_tiff(tmp_path / "x.tif", noisy_frames(1)), mode="r+") as tiff:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            tiff.pages[0].tags[tag].overwrite(2**21, dtype=4)
    script = """
import resource, sys
from pathlib import Path
from livepick.jobs.exposure import ExposureSettings, InputError, load_exposure
resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
for path in sorted(Path(sys.argv[1]).iterdir()):
    try:
        load_exposure(path, path, ExposureSettings())
    except InputError as error:
        print(error)
"""
    hollow, *rest = subprocess.check_output([sys.executable, "-c", script, tmp_path]).splitlines()
    assert b"header describes" in hollow
    assert [b"limit" in line for line in rest] == [True] * 3
