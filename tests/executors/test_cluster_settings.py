"""Settings are only parsed here; nothing connects."""

import subprocess
import sys

import pytest

from livepick.config.loading import load_config
from livepick.errors import LivepickError, SetupError
from livepick.service.executors.schedulers import ExistingScheduler


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("head.invalid:8000", "tls://head.invalid:8000"),
        (" TLS://Head.invalid/ ", "tls://head.invalid:8786"),
        ("Slurm", "slurm"),
        ("tcp://127.0.0.1:1234", "tcp://127.0.0.1:1234"),
        ("tcp://localhost", "tcp://localhost:8786"),
        ("tcp://[::1]:1234", "tcp://[::1]:1234"),
    ],
)
def test_an_address_means_tls_unless_it_says_otherwise(typed, meant):
    assert load_config(flags={"cluster": typed}).cluster == meant


@pytest.mark.parametrize("address", ["tcp://head.invalid:8786", "TCP://127.0.0.1.invalid"])
def test_plain_tcp_to_another_machine_takes_an_opt_out(address):
    with pytest.raises(LivepickError, match=r"not encrypted.*--cluster-insecure"):
        load_config(flags={"cluster": address})
    assert load_config(flags={"cluster": address, "cluster_insecure": True}).cluster


@pytest.mark.parametrize("typed", ["pbs", "", "ws://head.invalid:1", "head.invalid:99999"])
def test_what_is_no_address_is_refused(typed):
    with pytest.raises(LivepickError, match=r"--cluster: should be `slurm` or an address"):
        load_config(flags={"cluster": typed})


def test_missing_or_unreadable_certificates_are_an_error_at_the_start(tmp_path):
    flags, pem = {"cluster": "tls://127.0.0.1:1"}, tmp_path / "x.pem"
    with pytest.raises(SetupError, match="needs --cluster-ca and --cluster-cert"):
        ExistingScheduler(load_config(flags=flags))
    pem.write_text("no certificate")
    with pytest.raises(SetupError, match=r"cannot load .*x\.pem"):
        ExistingScheduler(load_config(flags=flags | {"cluster_ca": pem, "cluster_cert": pem}))


def test_dask_is_not_imported_unless_it_is_chosen():
    code = "import sys, livepick.service.daemon; sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
