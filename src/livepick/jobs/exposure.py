"""From a micrograph or movie file to the pixels that are picked."""

from pathlib import Path

import numpy as np

from livepick.arrays import Array
from livepick.config.exposures import ExposureSettings
from livepick.errors import InputError, NotReadyError
from livepick.formats.arrival import AT_REST, Arrival
from livepick.formats.frames import Frames
from livepick.formats.images import open_image
from livepick.jobs.optics import describe
from livepick.protocol.picks import Exposure, Optics

SAMPLED_ROWS = 32


def load_exposure(
    source: Path, sum_path: Path, settings: ExposureSettings, arrival: Arrival = AT_REST
) -> tuple[Array, Exposure]:
    """The micrograph in RELION's row order; a movie is first summed and written to `sum_path`.

    The pixels may be a read-only view of the file.

    Raises:
        NotReadyError: the file may still be being written.
        InputError: it is damaged, or is no micrograph or movie.
        SetupError: the gain or the defects do not fit it.
    """
    with open_image(source, arrival, settings.mrc_bytes) as frames:
        description = describe(frames, settings)
        flags = description.flags + _check_whole(frames, description.planned_frames, arrival)
        if frames.is_movie:
            from livepick.jobs.movie import sum_movie

            pixels, drift, movie_flags = sum_movie(frames, sum_path, description.optics, settings)
            flags += movie_flags
        else:
            pixels, drift = frames.read(0), np.empty((0, 2))
    travelled = float(np.linalg.norm(np.diff(drift, axis=0), axis=1).sum())
    return pixels, Exposure(
        width=pixels.shape[1],
        height=pixels.shape[0],
        optics=description.optics,
        mean_intensity=_mean_intensity(pixels),
        frames=frames.count,
        summed=frames.is_movie,
        drift=[(x, y) for x, y in drift.round(3).tolist()],
        total_drift_px=round(travelled, 3) if frames.is_movie else None,
        flags=flags,
    )


def read_micrograph(path: Path, settings: ExposureSettings) -> Array:
    """The pixels of a single image or of a written sum."""
    with open_image(path, byte_sign=settings.mrc_bytes) as frames:
        if frames.is_movie:
            raise InputError(f"{path}: is a movie of {frames.count} frames, not a micrograph")
        return frames.read(0)


def read_optics(source: Path, settings: ExposureSettings) -> Optics:
    """What `load_exposure` would report, from headers and sidecars alone."""
    with open_image(source, byte_sign=settings.mrc_bytes) as frames:
        return describe(frames, settings).optics


def _check_whole(frames: Frames, planned: int | None, arrival: Arrival) -> list[str]:
    """Wait while more may be written; once waiting is pointless, say what looks unfinished."""
    flags = []
    if frames.zero_tail:
        if not arrival.quiet:
            raise NotReadyError(f"{frames.path}: its last rows are still all zero")
        flags.append("The last rows are all zero: the file may not have been written in full.")

    # A one-page TIFF may be a movie's first frame, but only where movies are expected.
    expected = planned or arrival.sibling_frames
    if not (frames.is_movie or (frames.open_ended and ((expected or 1) > 1 or arrival.still_open))):
        return flags
    short = expected is not None and frames.count < expected
    unconfirmed = (
        frames.open_ended and not arrival.closed and (short or not expected or arrival.still_open)
    )
    if unconfirmed and not arrival.quiet:
        error = NotReadyError(f"{frames.path}: more frames may follow the first {frames.count}")
        error.frames = frames.count
        raise error
    if short:
        flags.append(f"Only {frames.count} of the expected {expected} frames are there.")
    elif unconfirmed:
        flags.append(f"Nothing confirms that these {frames.count} frames are the whole movie.")
    return flags


def _mean_intensity(pixels: Array) -> float:
    rows = pixels[:: max(len(pixels) // SAMPLED_ROWS, 1)]
    finite = rows[np.isfinite(rows)]
    return float(finite.mean(dtype=np.float64)) if finite.size else 0.0
