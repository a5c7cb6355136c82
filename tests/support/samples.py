"""Small inputs for tests of the tools around the daemon."""

import urllib.error
import urllib.request

import numpy as np
import tifffile

from livepick.protocol.replies import Connection
from livepick.simulate.micrographs import simulate_micrograph
from livepick.simulate.movies import simulate_drift, simulate_frames
from livepick.simulate.stacks import Specimen, simulate_stack

SHAPE = 256, 320
PARTICLES = "--diameter-px", 24
NUCLEI = "--diameter-um", 8
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def micrograph(seed=0):
    return simulate_micrograph(np.random.default_rng(seed), SHAPE, 24)[0]


def movie(seed=0):
    rng = np.random.default_rng(seed)
    specimen = simulate_micrograph(rng, SHAPE, 24, noise=0)[0]
    frames = simulate_frames(rng, specimen, simulate_drift(rng, 6, 4), electrons=8)
    return np.array(list(frames), np.uint16)


def write_stack(path, seed=0):
    specimen = Specimen(shape=(14, 56, 56), voxel_size_um=(1, 0.5, 0.5), count=3)
    stain = simulate_stack(specimen, np.random.default_rng(seed)).channels[0]
    sizes = {f"PhysicalSize{a}": um for a, um in zip("ZYX", specimen.voxel_size_um, strict=True)}
    hidden = path.with_name(".incoming.ome.tif")
    hidden.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(hidden, stain, metadata={"axes": "ZYX", **sizes})
    return hidden.rename(path)


def fetch(url):
    """The status and the text."""
    try:
        with _direct.open(url, timeout=30) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read().decode()


def monitoring_url(daemon, path="/metrics"):
    connection = Connection.model_validate_json((daemon.out / "connection.json").read_text())
    return connection.metrics_url.removesuffix("/metrics") + path


def files_below(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
