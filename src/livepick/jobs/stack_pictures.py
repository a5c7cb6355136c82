"""Pictures of a stack for people to look at."""

import cv2
import numpy as np

from livepick.arrays import Array

PANEL_SIDE = 640
GAP = 6
CONTRAST_SAMPLES = 500_000
GOLDEN_HUE_STEP = 111  # of OpenCV's 180, so that neighbouring labels differ most


def grey_range(stack: Array) -> tuple[float, float]:
    """One range for all slices, so that stepping through them shows what fades."""
    sample = stack.ravel()[:: stack.size // CONTRAST_SAMPLES | 1].astype(np.float32)
    sample = sample[np.isfinite(sample)]
    low, high = np.percentile(sample, (0.5, 99.9)) if sample.size else (0, 1)
    return float(low), float(high if high > low else low + 1)


def grey_picture(plane: Array, greys: tuple[float, float], size: tuple[int, int]) -> Array:
    """8-bit, resampled to `size` (width, height)."""
    low, high = greys
    levels = np.clip(np.nan_to_num((plane.astype(np.float32) - low) / (high - low)), 0, 1)
    for step in ((size[0], len(plane)), size):
        shrinks = step[0] * step[1] < levels.size
        levels = cv2.resize(
            levels, step, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        )
    return np.asarray(255 * levels**0.8 + 0.5, np.uint8)


def picture_size(extent: Array, longest: float) -> tuple[int, int]:
    """Width and height in pixels for an extent (rows, columns) in µm."""
    height, width = np.maximum(np.round(extent * longest / extent.max()), 1)
    return int(width), int(height)


def overlay(stack: Array, labels: Array, voxel_um: tuple[float, float, float], name: str) -> Array:
    """Three slices with their outlines, each above a side view, where the nuclei are."""
    greys = grey_range(stack)
    extent = np.multiply(stack.shape, voxel_um)
    pixel = extent.max() / PANEL_SIDE
    width, height = picture_size(extent[1:], extent[1:].max() / pixel)
    depth = max(round(extent[0] / pixel), 1)
    filled = np.array([np.count_nonzero(plane, axis=1) for plane in labels]) + 1e-9
    columns = []
    for z, y in zip(_thirds(filled.sum(1)), _thirds(filled.sum(0)), strict=True):
        above = _panel(stack[z], labels[z], greys, (width, height), f"z {z}  {name}")
        side = _panel(stack[:, y], labels[:, y], greys, (width, depth), f"y {y}")
        columns.append(np.vstack([above, side]))
    return np.hstack(columns)


def jpeg(picture: Array) -> bytes:
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 90))[1].tobytes()


def _thirds(amounts: Array) -> list[int]:
    """The places in the middle of each third of the total."""
    return list(np.searchsorted(amounts.cumsum(), amounts.sum() * np.array([1, 3, 5]) / 6))


def _panel(
    plane: Array, labels: Array, greys: tuple[float, float], size: tuple[int, int], caption: str
) -> Array:
    picture = cv2.cvtColor(grey_picture(plane, greys, size), cv2.COLOR_GRAY2BGR)
    shown = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    edge = (cv2.morphologyEx(shown, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0) & (
        shown > 0
    )
    hues = np.array([[(hue * GOLDEN_HUE_STEP % 180, 200, 255) for hue in range(180)]], np.uint8)
    picture[edge] = cv2.cvtColor(hues, cv2.COLOR_HSV2BGR)[0, shown[edge].astype(int) % 180]
    text = caption.encode("ascii", "replace").decode()
    cv2.putText(
        picture, text, (4, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255), 1, cv2.LINE_AA
    )
    return cv2.copyMakeBorder(picture, 0, GAP, 0, GAP, cv2.BORDER_CONSTANT, value=(70, 70, 70))
