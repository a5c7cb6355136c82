"""Nuclei model files."""

from pathlib import Path

import numpy as np

from livepick.errors import InputError
from livepick.formats.archive import NUCLEI_MODEL, read_archive, write_archive
from livepick.nuclei.learning import Examples, NucleiModel


def write_nuclei_model(path: Path, model: NucleiModel) -> None:
    header = {"diameter_um": model.diameter_um, "labels": model.examples.label_count}
    write_archive(path, NUCLEI_MODEL, header, {"weights": model.weights, **vars(model.examples)})


def read_nuclei_model(path: Path) -> NucleiModel:
    header, arrays = read_archive(path, NUCLEI_MODEL)
    try:
        if not all(np.isfinite(values).all() for values in arrays.values()):
            raise ValueError("it holds numbers that are not finite")
        weights = arrays.pop("weights")
        return NucleiModel(float(header["diameter_um"]), Examples(**arrays), weights)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is a damaged {NUCLEI_MODEL} ({error})") from error
