import numpy as np
import pytest
from PIL import Image
from support.images import load, ramp


@pytest.mark.parametrize(
    ("name", "mode", "tolerance"),
    [("x.png", "L", 0), ("x.png", "RGBA", 0), ("x.JPG", "L", 3), ("x.jpeg", "RGB", 3)],
)
def test_pictures_keep_their_stored_row_order(tmp_path, name, mode, tolerance):
    Image.fromarray(ramp(top=250).astype("u1")).convert(mode).save(tmp_path / name)
    np.testing.assert_allclose(load(tmp_path / name)[0], ramp(top=250), atol=tolerance)


def test_sixteen_bit_png(tmp_path):
    Image.fromarray(ramp(top=60_000).astype("u2")).save(tmp_path / "x.png")
    np.testing.assert_array_equal(load(tmp_path / "x.png")[0], ramp(top=60_000))
