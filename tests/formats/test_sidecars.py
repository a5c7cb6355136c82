import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.images import UNCONFIRMED, load, noisy_frames, write_raw_mrc, write_tiff

from livepick.config.exposures import ExposureSettings
from livepick.formats.arrival import Arrival
from livepick.formats.sidecars import read_sidecars, sidecar_names
from livepick.jobs.exposure import read_optics

STEM = "FoilHole_1_Data_2_3_20250108_1549"
XML = """<MicroscopeImage xmlns="urn:fei" xmlns:a="urn:arrays">
<CustomData><a:KeyValueOfstringanyType><a:Key>Dose</a:Key><a:Value>4.5E+21</a:Value>
</a:KeyValueOfstringanyType></CustomData><NumberOffractions>5</NumberOffractions>
<SpatialScale><pixelSize><x><numericValue>1.2E-10</numericValue></x></pixelSize></SpatialScale>
<microscopeData><gun><AccelerationVoltage>200000</AccelerationVoltage></gun></microscopeData>
</MicroscopeImage>"""
MDOC = "T = SerialEM\nVoltage = 300\n\n[FrameSet = 0]\nPixelSpacing = 0.85\nExposureDose = 50\n"


@pytest.fixture
def movie(tmp_path):
    return write_raw_mrc(tmp_path / f"{STEM}_Fractions.mrc", noisy_frames(5), pixel_size=1.21)


@pytest.mark.parametrize(
    "ending",
    [".mrc", "_Fractions.mrc", "_fractions.tiff", "_EER.eer", "-1234.mrc", "_Fractions.mrc.eer"],
)
def test_epu_names(ending):
    assert f"{STEM}.xml" in sidecar_names(STEM + ending)


def test_naming_sidecars_loads_no_numerics():
    script = "import sys, livepick.formats.sidecars; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_operator_then_sidecar_then_header(movie):
    assert load(movie)[1].optics.origins == {"pixel_size": "header"}
    (movie.parent / f"{STEM}.xml").write_text(XML)
    optics = load(movie, voltage=300, bin=2)[1].optics
    assert (optics.movie_pixel_size, optics.pixel_size, optics.dose) == (1.2, 2.4, 45)
    assert optics.origins == {"voltage": "operator", "pixel_size": "epu-xml", "dose": "epu-xml"}
    assert optics == read_optics(movie, ExposureSettings(voltage=300, bin=2))
    assert "but epu-xml says 1.2 Å" in load(movie, pixel_size=0.6)[1].flags[0]


@pytest.mark.parametrize("broken", ["", XML[:200], "\0" * 500, "<Acquisition/>"])
def test_report_08_broken_and_late_xml(movie, broken):
    sidecar = movie.parent / f"{STEM}.xml"
    sidecar.write_text(broken)
    exposure = load(movie, pixel_size=1.2)[1]
    assert exposure.optics.origins == {"pixel_size": "operator"}
    assert exposure.flags[0].startswith(f"{STEM}.xml was not used")
    sidecar.write_text(XML)
    assert read_optics(movie, ExposureSettings()).voltage == 200


def test_a_sum_that_epu_saved_as_tiff_does_not_wait_for_fractions(tmp_path):
    (tmp_path / f"{STEM}.xml").write_text(XML)
    path = write_tiff(tmp_path / f"{STEM}.tiff", noisy_frames(1))
    for arrival in (UNCONFIRMED, Arrival(sibling_frames=5)):
        assert load(path, arrival)[1].flags == []


@pytest.mark.parametrize(
    "text",
    [MDOC, "\ufeff" + MDOC.replace("\n", "\r\n"), MDOC.lower(), MDOC.replace("0.85", "0,85")],
)
def test_mdoc_as_saved_on_other_machines(movie, text):
    movie.with_name(f"{movie.name}.mdoc").write_text(text, encoding="utf-8", newline="")
    optics = read_optics(movie, ExposureSettings())
    assert (optics.pixel_size, optics.voltage, optics.dose) == (0.85, 300, 50)


def test_the_section_that_names_the_movie_counts(movie):
    own = f"[FrameSet = 1]\nPixelSpacing = 2\nSubFramePath = X:\\data\\{movie.name}\n"
    movie.with_name(f"{movie.name}.mdoc").write_text(MDOC + own)
    assert read_optics(movie, ExposureSettings()).pixel_size == 2


@pytest.mark.parametrize(("name", "text"), [("x.xml", XML), ("x.mrc.mdoc", MDOC)])
@given(
    start=st.integers(0, len(XML)),
    length=st.integers(0, 8),
    insert=st.binary(max_size=6) | st.sampled_from([b"nan", b"inf", b"-", b"e999", b"["]),
)
def test_fuzzed_sidecars(tmp_path, name, text, start, length, insert):
    start %= len(text)
    (tmp_path / name).write_bytes(text.encode()[:start] + insert + text.encode()[start + length :])
    sidecars = read_sidecars(tmp_path / "x.mrc", (40, 56), is_movie=True)
    assert len(sidecars.records) + len(sidecars.problems) == 1
    assert all(0 < (record.pixel_size or 1) <= 1000 for record in sidecars.records.values())


@pytest.mark.parametrize(
    ("pattern", "shape", "expected"),
    [
        ("epu-xml/FoilHole_20122410*", (4092, 5760), (1.10231, 300, 35.5816, 40)),
        ("epu-xml/FoilHole_11636390*", (4096, 4096), (1.06847, 300, 52.6999, None)),
        ("epu-session/*/*/Data/*154915.xml", (2046, 2880), (1.05588, 300, 14.4108, 50)),
        ("epu-session/*/*/Data/*154915.xml", (4092, 5760), (0.527941, 300, 14.4108, 50)),
        ("mdoc/img_h1*", (8184, 11520), (0.50226, 300, 30, 40)),
        ("mdoc/2022*", (1024, 1024), (2.48521, 300, None, 46)),
    ],
)
def test_real_sidecars(shared_data, tmp_path, pattern, shape, expected):
    (real,) = (shared_data / "formats/em").glob(pattern)
    shutil.copy(real, tmp_path / f"x{real.suffix}")
    (record,) = read_sidecars(tmp_path / "x.tif", shape, is_movie=True).records.values()
    assert (record.pixel_size, record.voltage, record.dose, record.frames) == expected


def test_an_epu_preview_has_coarser_pixels_than_its_exposure(shared_data):
    preview = min((shared_data / "formats/em/epu-session").rglob("*_Data_*.jpg"))
    pixel_size = read_optics(preview, ExposureSettings()).pixel_size
    assert pixel_size == pytest.approx(1.056 * 2880 / 512, rel=1e-3)
