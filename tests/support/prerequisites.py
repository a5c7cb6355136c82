import os

import pytest


def unavailable(reason):
    """CI has everything, so there a missing prerequisite is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
