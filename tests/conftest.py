"""Fixtures that every part of the suite shares."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and would pass that on to the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The aircraft's Python runs the onboard tests alone.
collect_ignore = [] if sys.version_info >= (3, 11) else ["station", "browser", "system", "evaluation"]


@pytest.fixture(scope="session")
def clickbait():
    """Run the real command. With `fails=True` it must refuse in one line, which is returned."""

    def run(*words, fails=False, env=None):
        command = [sys.executable, "-m", "clickbait", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **(env or {})})
        if not fails:
            assert done.returncode == 0, done.stderr
            return done.stdout
        assert done.returncode != 0
        assert len(done.stderr.splitlines()) == 1, done.stderr
        return done.stderr

    return run


@pytest.fixture(scope="session")
def program():
    """The path of an outside program. Without it a test is skipped, except in CI, where it fails."""

    def find(name):
        path = shutil.which(name)
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
        return path

    return find
