"""A file that is still being written never passes for a whole one."""

import errno
import os

import numpy as np
import pytest
from support.images import (
    UNCONFIRMED,
    WRITERS,
    load,
    noisy_frames,
    patch,
    sum_of,
    write_raw_mrc,
    write_readouts,
    write_tiff,
)

from livepick.errors import InputError, NotReadyError
from livepick.formats.arrival import Arrival

CLOSED, QUIET = Arrival(closed=True), Arrival(quiet=True)


@pytest.fixture(params=WRITERS)
def whole(request, tmp_path):
    WRITERS[request.param](tmp_path / request.param)
    return tmp_path / request.param


def test_report_07_a_cut_file_waits_then_fails_and_is_read_once_restored(whole):
    content = whole.read_bytes()
    expected = np.array(load(whole, CLOSED)[0])
    for length in (0, 3, *range(20, len(content) - 40, 97), len(content) - 267):
        whole.write_bytes(content[:length])
        with pytest.raises(NotReadyError, match=whole.name):
            load(whole, CLOSED)
        with pytest.raises(InputError, match=whole.name):
            load(whole)
    whole.write_bytes(content)
    np.testing.assert_array_equal(load(whole, CLOSED)[0], expected)


def test_a_preallocated_file_waits(whole):
    content = whole.read_bytes()
    last_rows = 1000 if whole.name in ("image.mrc", "float.mrcs") else 300
    for filled in range(0, len(content) - last_rows, 128):
        whole.write_bytes(content[:filled].ljust(len(content), b"\0"))
        with pytest.raises(NotReadyError):
            load(whole, UNCONFIRMED if whole.name == "pages-last.tif" else CLOSED)


@pytest.mark.parametrize("name", ["image.mrc", "movie.mrc", "plain.tif"])
def test_a_zero_tail_that_stays_runs_flagged(tmp_path, name):
    WRITERS[name](tmp_path / name)
    patch(tmp_path / name, -1200, bytes(1200))
    assert "last rows are all zero" in load(tmp_path / name)[1].flags[0]


def test_what_confirms_the_length_of_a_tiff_movie(tmp_path):
    path = write_tiff(tmp_path / "x.tif", noisy_frames(5))
    for arrival in (UNCONFIRMED, Arrival(sibling_frames=6)):
        with pytest.raises(NotReadyError, match="more frames may follow"):
            load(path, arrival)
    assert not sum_of(path).exists()
    assert "Nothing confirms" in load(path, QUIET)[1].flags[0]
    for arrival in (CLOSED, Arrival(sibling_frames=5)):
        assert not any("frames are" in flag for flag in load(path, arrival)[1].flags)

    sidecar = tmp_path / "x.tif.mdoc"
    sidecar.write_text("[FrameSet = 0]\nNumSubFrames = 5\n")
    assert load(path, UNCONFIRMED)[1].frames == 5
    sidecar.write_text("[FrameSet = 0]\nNumSubFrames = 8\n")
    with pytest.raises(NotReadyError):
        load(path, Arrival(sibling_frames=5))


def test_an_eer_movie_states_its_length(tmp_path):
    path = write_readouts(tmp_path / "x.eer", noisy_frames(5) > 7, numberOfFrames=5)
    assert load(path, UNCONFIRMED)[1].frames == 5
    write_readouts(path, noisy_frames(4) > 7, numberOfFrames=5)
    with pytest.raises(NotReadyError):
        load(path, UNCONFIRMED)


@pytest.mark.parametrize("count", [1, 2, 7])
def test_report_03_few_frames_among_long_movies(tmp_path, count):
    path = write_tiff(tmp_path / "x.tif", noisy_frames(count))
    with pytest.raises(NotReadyError):
        load(path, Arrival(sibling_frames=40))
    pixels, exposure = load(path, Arrival(closed=True, sibling_frames=40))
    assert exposure.frames == count
    assert f"Only {count} of the expected 40 frames" in exposure.flags[0]
    assert pixels.mean() == pytest.approx(5 * count, rel=0.05)


def test_single_images_start_at_once(tmp_path):
    tiff = write_tiff(tmp_path / "x.tif", noisy_frames(1))
    mrc = write_raw_mrc(tmp_path / "y.mrc", noisy_frames(1))
    assert load(tiff, UNCONFIRMED)[1].flags == []
    assert load(mrc, Arrival(sibling_frames=40))[1].flags == []


def test_faults_of_the_system_do_not_condemn_the_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "gone.tif")
    path = write_tiff(tmp_path / "x.tif", noisy_frames(3))
    (tmp_path / "sums").touch()
    with pytest.raises(OSError) as raised:
        load(path)
    assert raised.value.errno == errno.EEXIST


def test_no_file_stays_open(whole):
    load(whole)
    before = os.listdir("/dev/fd")  # noqa: PTH208
    load(whole)
    assert len(os.listdir("/dev/fd")) <= len(before)  # noqa: PTH208
