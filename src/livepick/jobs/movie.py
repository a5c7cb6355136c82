"""From an open movie to its aligned sum on disk."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from livepick.arrays import Array
from livepick.config.exposures import ExposureSettings
from livepick.errors import InputError, SetupError
from livepick.formats.detector import read_defects, read_gain
from livepick.formats.frames import Frames, check_size
from livepick.formats.images import MRC_SUFFIXES
from livepick.formats.mrc import write_mrc
from livepick.movies.correction import Corrected, Detector, Movie, correct_movie
from livepick.movies.gain import GainFit
from livepick.movies.summing import Dose
from livepick.protocol.picks import Optics

EER_FRACTIONS = 40
MAX_FRACTIONS = 200
MAX_BAD_SHARE = 0.5


def sum_movie(
    frames: Frames, sum_path: Path, optics: Optics, settings: ExposureSettings
) -> tuple[Array, Array, list[str]]:
    """Write the sum. Gives its pixels, each fraction's drift, and sentences for the operator."""
    if min(frames.shape) < settings.bin:
        raise SetupError(f"{frames.path}: is too small to be binned by {settings.bin}")
    detector = _detector(frames, settings)
    movie = _fractions(frames, settings.eer_group, detector.upsampling)
    dose = None
    if optics.dose and optics.voltage and optics.movie_pixel_size:
        dose = Dose(optics.dose, optics.voltage, optics.movie_pixel_size)
    corrected = correct_movie(movie, detector, np.random.default_rng(0), settings.bin, dose)
    write_mrc(sum_path, corrected.pixels, optics.pixel_size)
    drift = np.zeros((movie.count, 2)) if corrected.drift is None else corrected.drift
    return corrected.pixels, drift, _flags(frames, detector, corrected)


def _fractions(frames: Frames, eer_group: int | None, upsampling: int) -> Movie:
    """Consecutive frames added up. Frames left over are spread among the fractions, not lost."""
    count = frames.count
    if frames.add_events:
        count = max(count // eer_group, 1) if eer_group else min(count, EER_FRACTIONS)
    count = math.ceil(count / math.ceil(count / MAX_FRACTIONS))
    shape = frames.shape[0] * upsampling, frames.shape[1] * upsampling
    check_size(frames.path, *shape)

    def read(fraction: int) -> Array:
        members = range(fraction * frames.count // count, (fraction + 1) * frames.count // count)
        if frames.add_events:
            counts = np.zeros(shape, np.uint16)
            for index in members:
                frames.add_events(index, counts)
            return counts
        if len(members) == 1:
            return frames.read(members[0])
        return sum(map(frames.read, members), np.zeros(shape, np.float32))

    return Movie(shape, count, read)


def _detector(frames: Frames, settings: ExposureSettings) -> Detector:
    is_eer = frames.add_events is not None
    gain = defects = None
    if settings.gain:
        gain = _read_setup("gain", settings.gain, lambda path: read_gain(path, is_eer))
        if sorted(gain.shape) != sorted(frames.shape):
            raise SetupError(
                f"{settings.gain}: the gain is {gain.shape[1]}×{gain.shape[0]}, but the frames "
                f"of {frames.path.name} are {frames.shape[1]}×{frames.shape[0]}"
            )
        if np.mean(gain[::7] > 0) < 1 - MAX_BAD_SHARE:
            raise SetupError(f"{settings.gain}: is no gain: most of its pixels are not positive")
    if settings.defects:
        defects = _read_setup(
            "defects", settings.defects, lambda path: read_defects(path, frames.shape, is_eer)
        )
        if np.count_nonzero(defects) > MAX_BAD_SHARE * defects.size:
            raise SetupError(f"{settings.defects}: marks most pixels as bad; good ones must be 0")
    # RELION's convention: with EER, a gain in MRC format divides.
    divides = is_eer and settings.gain is not None and settings.gain.suffix.lower() in MRC_SUFFIXES
    return Detector(gain, divides, defects, settings.eer_upsampling if is_eer else 1)


def _read_setup(kind: str, path: Path, read: Callable[[Path], Array]) -> Array:
    """A fault in one of these files is not the movie's."""
    try:
        return read(path)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise SetupError(f"{path}: cannot read the {kind} file: {error.strerror}") from error
    except InputError as error:
        raise SetupError(f"{kind} file {error}") from error


def _flags(frames: Frames, detector: Detector, corrected: Corrected) -> list[str]:
    flags = []
    if detector.gain is None:
        if frames.add_events:
            flags.append("No gain was given, and EER frames are never corrected by the camera.")
    elif corrected.gain_fit is None:
        flags.append(
            "The gain was not applied: the frames do not show its pattern. "
            "They are already corrected, or it belongs to another detector."
        )
    elif corrected.gain_fit != GainFit(reciprocal=detector.gain_divides):
        flags.append(f"To match the frames, the gain was {corrected.gain_fit}.")
    if corrected.drift is None:
        flags.append("The frames show nothing to align on, so they were summed as they are.")
    return flags
