import compileall
import gc
import os

# As the command does. The matrices are too small for threads, which would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings

import evalstats
from evalstats.base import decoding

# As pip does when it installs. Where Python may not write bytecode, each command that a test starts would compile it.
compileall.compile_dir(evalstats.__path__[0], quiet=2)

# So that a file of modest size already spans several blocks.
decoding._BLOCK_CHARACTERS = 2**16

# As the command does, or the collector goes through all that the tests import, again and again.
gc.set_threshold(100_000)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
