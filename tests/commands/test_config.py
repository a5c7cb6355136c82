import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livepick.config.cascade import CascadeSettings
from livepick.config.cluster import SlurmSettings
from livepick.config.loading import load_config
from livepick.config.settings import Config
from livepick.errors import LivepickError

EXAMPLE = Path(__file__).parents[2] / "config.example.yaml"
SETTING = re.compile(r"^# ?( *[a-z_0-9]+:( .*)?)$", re.MULTILINE)


@pytest.fixture
def load(tmp_path):
    def load(content, **flags):
        path = tmp_path / "livepick.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(path, flags)

    return load


def test_the_example_loads_and_shows_every_setting_with_a_valid_value(load):
    assert load_config(EXAMPLE).diameter
    everything = SETTING.sub(r"\1", EXAMPLE.read_text())
    keys = set(re.findall(r"^ *([a-z_0-9]+):", everything, re.MULTILINE))
    assert keys == {
        *Config.model_fields,
        *CascadeSettings.model_fields,
        *SlurmSettings.model_fields,
    }
    assert load(re.sub(r"(?m)^diameter:.*$", "", everything)).cascade == CascadeSettings()


def test_a_flag_wins_even_across_the_two_diameters(load):
    config = load("diameter: 180\nworkers: 3\nthreshold: 0.2", diameter_px="90", threshold="0")
    assert (config.diameter, config.diameter_px, config.workers, config.threshold) == (
        None,
        90,
        3,
        0,
    )


def test_paths_are_relative_to_the_file(load, tmp_path):
    assert load("gain: refs/gain.mrc").gain == tmp_path / "refs/gain.mrc"


@pytest.mark.parametrize(
    "content",
    [
        "Diameter-PX: 0200\r\n\r\nMETHOD: Cascade\r\nexclude: '*.tif'\r\n",
        "\ufeff---\ndiameter_px: '2e2'\nmethod: cascade\nexclude: ['*.tif']\ngain:\n",
        "diameter_px:\u00a0200\nmethod:\tcascade\nexclude:\n\t- '*.tif'\n",
        "diameter px: 200.0\nmethod: cascade\nexclude:\n  - '*.tif'\nmodel: null".encode("utf-16"),
    ],
)
def test_a_file_as_people_type_it_means_the_same(load, content):
    assert load(content) == Config(diameter_px=200, method="cascade", exclude=("*.tif",))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("diamter: 100", "diamter is not a setting; did you mean diameter?"),
        ("diameter: -5", "diameter: input should be greater than 0"),
        ("diameter: yes", "valid number"),
        ("pixel_size: 1,06", "not '1,06'"),
        ("threshold: .nan", "threshold"),
        ("method: topaz", "'harmonic' or 'cascade'"),
        ("cascade:\n  rigns: 3", "cascade.rigns is not a setting"),
        ("diameter: 1\ndiameter_px: 50", "not both"),
        ("dose: 1\nDose: 2", "line 2: dose is set twice"),
        ("include: *.png", "line 1"),
        ("a: &a [1]\nb: [*a, *a]", "line 2"),
        ("a: " + "[" * 5000, "levels deep"),
        ("#" * 300_000, "at most 256 KiB"),
        ("diameter:100\ndose: 1", "with a space"),
        ("- diameter", "key: value"),
        (b"diameter: 1\xe9", "UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_one_line_that_names_the_file(load, content, words):
    with pytest.raises(LivepickError, match=re.escape(words)) as error:
        load(content)
    assert "livepick.yaml" in str(error.value)
    assert "\n" not in str(error.value)


def test_a_mistaken_flag_is_named():
    with pytest.raises(LivepickError, match="--diameter-px: input should be a valid number"):
        load_config(flags={"diameter_px": "big"})


PIECES = [
    *Config.model_fields,
    *":-[]{},?&*!|>'\"#~\t\0",
    ": ",
    "\n",
    "\n  ",
    "1",
    "x",
    "---",
    "~x",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_loads_or_is_refused_in_words(load, content):
    with suppress(LivepickError):
        assert isinstance(load(content), Config)
