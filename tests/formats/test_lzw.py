import contextlib

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from livepick.formats.lzw import decode_strips


def decode(strips, share, size):
    edges = np.cumsum([0, *map(len, strips)])
    return decode_strips(b"".join(strips), edges[:-1], edges[1:], share, size)


@given(
    size=st.integers(1, 60_000),
    strips=st.integers(1, 5),
    levels=st.sampled_from([1, 2, 4, 256]),
    run=st.sampled_from([1, 3, 50]),
)
def test_what_another_library_encodes_comes_back(size, strips, levels, run):
    content = np.random.default_rng(size).integers(levels, size=size, dtype="u1").repeat(run)[:size]
    share = -(-size // strips)
    encoded = [imagecodecs.lzw_encode(content[at : at + share]) for at in range(0, size, share)]
    np.testing.assert_array_equal(decode(encoded, share, size), content)


def test_a_strip_must_hold_its_share_but_the_last_may_be_padded():
    content = np.random.default_rng(0).integers(4, size=1000, dtype="u1")
    strip = imagecodecs.lzw_encode(content)
    assert len(decode([strip, strip + bytes(40)], 1000, 1500)) == 1500
    for share in (700, 1001):
        with pytest.raises(ValueError, match="strip 1"):
            decode([strip], share, share)


@given(offset=st.integers(0, 3000), junk=st.binary(min_size=1, max_size=50))
def test_damage_never_reaches_other_strips(offset, junk):
    content = np.random.default_rng(0).integers(4, size=10_000, dtype="u1")
    strip = imagecodecs.lzw_encode(content)
    damaged = strip[:offset] + junk + strip[offset + len(junk) :]
    with contextlib.suppress(ValueError):
        first, _, last = decode([strip, damaged, strip], 10_000, 30_000).reshape(3, -1)
        np.testing.assert_array_equal([first, last], [content, content])
