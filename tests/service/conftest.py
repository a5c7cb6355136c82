import pytest
from support.daemon import Daemon
from support.specimen import SIZE


@pytest.fixture
def make_daemon(tmp_path):
    """A daemon that is not started yet, and is stopped when the test ends."""
    made = []

    def make(*options, root=tmp_path, **keywords):
        made.append(Daemon(root, *(options or SIZE), **keywords))
        return made[-1]

    yield make
    for daemon in made:
        if daemon.process:
            daemon.stop()
        assert not daemon.log_path.exists() or "Traceback" not in daemon.log, daemon.log


@pytest.fixture
def daemon(make_daemon):
    return make_daemon().start()
