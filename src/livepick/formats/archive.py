"""The container of models and kept images: a NumPy .npz with a JSON header and no pickle."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from livepick.arrays import Array
from livepick.errors import InputError
from livepick.formats.atomic import flush, replacing

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 4 * 2**30
NUCLEI_MODEL = "nuclei model"


def write_archive(
    path: Path,
    content: str,
    header: Mapping[str, Any],
    arrays: Mapping[str, Array],
    *,
    durable: bool = True,
) -> None:
    """`content` says what the file is, in words fit for an error message: "picking model"."""
    text = json.dumps({"format": FORMAT_VERSION, "content": content, **header})
    with replacing(path, durable=durable) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, header=np.frombuffer(text.encode(), np.uint8), **arrays)
    if durable:
        flush(path.parent)


def read_archive(
    path: Path, content: str | None, prefix: str = ""
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header, and the arrays whose names start with `prefix` (which is taken off)."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            if (
                sum(entry.file_size for entry in zipfile.ZipFile(file).infolist())
                > MAX_UNPACKED_BYTES
            ):
                raise InputError(f"{path}: unpacks to more than 4 GiB")
            header = json.loads(archive["header"].tobytes())
            if header["format"] > FORMAT_VERSION:
                raise InputError(
                    f"{path}: has format {header['format']}, and this livepick reads up to "
                    f"{FORMAT_VERSION}; upgrade livepick"
                )
            if content not in (None, header["content"]):
                raise InputError(f"{path}: is a {header['content']}, not a {content}")
            names = [name for name in archive if name.startswith(prefix) and name != "header"]
            return header, {name.removeprefix(prefix): archive[name] for name in names}
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError) as error:
        raise InputError(f"{path}: is not a livepick {content or 'model'} ({error})") from error
