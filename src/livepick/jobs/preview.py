"""Pictures of a micrograph for people to look at."""

import base64
from pathlib import Path

import cv2
import numpy as np

from livepick.arrays import Array
from livepick.formats.atomic import replacing
from livepick.jobs.stored import StoredMicrograph
from livepick.picking.interface import Reduced
from livepick.protocol.replies import Preview

OVERLAY_SIDE = 1400
PICK_COLOUR = (90, 235, 60)  # blue, green, red
FRACTION_BITS = 4


def preview_micrograph(stored: StoredMicrograph, diameter_px: float, max_side: int) -> Preview:
    picture = _legible(_fitted(stored, diameter_px, max_side), diameter_px)
    height, width = picture.shape
    return Preview(
        jpeg_base64=base64.b64encode(_jpeg(picture)).decode(), width=width, height=height
    )


def overlay_jpeg(stored: StoredMicrograph, diameter_px: float, xy: Array, max_side: int) -> bytes:
    image = _fitted(stored, diameter_px, max_side)
    picture = cv2.cvtColor(_legible(image, diameter_px), cv2.COLOR_GRAY2BGR)
    radius = round(diameter_px / 2 / image.scale[0] * 2**FRACTION_BITS)
    for centre in (image.to_reduced(xy) * 2**FRACTION_BITS).round().astype(int).tolist():
        cv2.circle(picture, centre, radius, PICK_COLOUR, 1, cv2.LINE_AA, FRACTION_BITS)
    return _jpeg(picture)


def write_overlay(path: Path, stored: StoredMicrograph, diameter_px: float, xy: Array) -> None:
    with replacing(path, durable=False) as partial:
        partial.write_bytes(overlay_jpeg(stored, diameter_px, xy, OVERLAY_SIDE))


def _fitted(stored: StoredMicrograph, diameter_px: float, max_side: int) -> Reduced:
    return stored.reduced(diameter_px, diameter_px * max_side / max(stored.shape))


def _legible(image: Reduced, diameter_px: float) -> Array:
    """8-bit, without the noise that hides faint particles or the gradient that wastes contrast."""
    diameter = diameter_px / image.scale[0]
    smooth: Array = cv2.GaussianBlur(image.pixels, (0, 0), min(diameter / 24, 4))
    width = 2 * round(2.5 * diameter) + 1
    smooth -= 0.8 * cv2.blur(cv2.blur(smooth, (width, width)), (width, width))
    low, middle, high = np.percentile(smooth[::4, ::4], (10, 50, 90))
    # A large lump of ice and its halo must not flatten the particles around it.
    steps = np.abs(np.diff(smooth[::4, :: max(1, round(diameter / 2))], prepend=middle))
    spread = min(high - low, 4 * np.median(steps) or np.inf)
    gain = 84 / spread if spread else 0.0
    return np.asarray(np.clip((smooth - middle) * np.float32(gain) + 128, 0, 255), np.uint8)


def _jpeg(picture: Array) -> bytes:
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 88))[1].tobytes()
