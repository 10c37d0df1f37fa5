import logging
import math
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from terrain_discovery.config import TerrainSettings
from terrain_discovery.errors import InputError
from terrain_discovery.nodes.worker import Worker


def call(function, *arguments, worker=None):
    with ThreadPoolExecutor() as thread:
        return thread.submit((worker or Worker()).call, function, *arguments).result()


def test_runs_in_a_child_process():
    assert call(os.getppid) == os.getpid()


def test_printing_does_not_disturb_the_result():
    assert call(print, "noise") is None


def test_passes_on_the_librarys_log(caplog):
    call(logging.getLogger("terrain_discovery.anything").warning, "only %d strides", 3)
    assert caplog.messages == ["only 3 strides"]


def test_passes_on_a_refusal():
    with pytest.raises(InputError, match="terrains must lie between"):
        call(TerrainSettings.pick, {"terrains": -1})


@pytest.mark.parametrize("crash", [(math.sqrt, -1), (os._exit, 1)])
def test_a_crash_becomes_a_message(crash):
    with pytest.raises(InputError, match="ended with status 1"):
        call(*crash)


def test_a_kill_before_the_start_still_counts():
    worker = Worker()
    worker.kill()
    with pytest.raises(InputError, match="status -9"):
        call(time.sleep, 100, worker=worker)


def test_the_child_ends_when_its_parent_is_killed():
    child = "import sys, time; print('working', file=sys.stderr); time.sleep(60); print('orphan')"
    code = f"from terrain_discovery.nodes.worker import Worker; Worker().call(exec, {child!r})"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as parent:
        assert parent.stderr.readline() == b"working\n"
        parent.kill()
        assert parent.stderr.read() == b""  # returns once the child has closed the pipe too
