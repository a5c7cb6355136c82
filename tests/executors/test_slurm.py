"""With no Slurm at hand, stand-ins for sbatch and scancel run the job script on this machine."""

import asyncio
import os
import stat
from functools import partial

import dask
import pytest
from support.cluster import kill_tree

from livepick.config.settings import Config
from livepick.errors import SetupError
from livepick.service.executors import make_executor, schedulers

SBATCH = """#!/bin/sh
cd "$(dirname "$0")"
if [ -e refuse ]; then echo "sbatch: error: invalid partition specified: live" >&2; exit 1; fi
cp "$1" job.sh
bash job.sh >>job.log 2>&1 &
echo $! >>submitted
echo "Submitted batch job $!"
"""
SCANCEL = """#!/bin/sh
echo "$1" >>"$(dirname "$0")/cancelled"
"""
SITE = {
    "queue": "live",
    "account": "cryo",
    "cores": 2,
    "interface": "lo",
    "directives": ["--qos=fast"],
    "prologue": ["export FROM_PROLOGUE=yes"],
}


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name, script in (("sbatch", SBATCH), ("scancel", SCANCEL)):
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
    (folder / "submitted").touch()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setattr(schedulers, "SUBMIT_AGAIN_SECONDS", 0)
    with dask.config.set({"distributed.deploy.lost-worker-timeout": "10ms"}):
        yield folder
    for pid in (folder / "submitted").read_text().split():
        kill_tree(int(pid))


def test_jobs_are_submitted_replaced_and_cancelled(slurm, tmp_path):
    out = tmp_path / "an out"
    key = out / "slurm/tls.pem"

    def listed(name):
        return (slurm / name).read_text().split()

    async def scenario():
        (slurm / "refuse").touch()
        executor = make_executor(Config(cluster="slurm", out=out, workers=2, slurm=SITE), [])
        try:
            assert await executor.cores() == 0
            assert "invalid partition specified" in executor.problem
            (slurm / "refuse").unlink()
            assert await executor.run(partial(os.getenv, "FROM_PROLOGUE"), 120) == "yes"
            assert await executor.cores() == 2
            assert stat.S_IMODE(key.stat().st_mode) == 0o600
            kill_tree(int(listed("submitted")[0]))  # its time limit
            assert await executor.run(partial(pow, 2, 5), 120) == 32
        finally:
            await executor.close()

    asyncio.run(scenario())
    assert len(listed("submitted")) == 2
    assert listed("cancelled") == listed("submitted")
    assert not key.exists()
    script = (slurm / "job.sh").read_text()
    wanted = "-p live", "-A cryo", "--cpus-per-task=2", "--mem=16G", "-t 12:00:00", "--qos=fast"
    assert {f"#SBATCH {line}" for line in wanted} <= set(script.splitlines())
    assert " tls://127.0.0.1:" in script


def test_a_machine_without_slurm_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SetupError, match="no sbatch"):
        make_executor(Config(cluster="slurm", out=tmp_path), [])
