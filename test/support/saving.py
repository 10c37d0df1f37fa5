"""Kills a process that does nothing but save models and buffer records, and sees what is left."""

import itertools
import random
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from terrain_discovery import record_buffer
from terrain_discovery.model_file import ModelFile
from terrain_discovery.storage import open_archive, save_archive


@dataclass
class Numbered:
    """A model in the real file format, large enough that most of a save is spent writing."""

    number: int

    def save(self, path):
        save_archive(path, "numbered model", 1, {"number": self.number}, {"x": np.ones(100_000)})

    @classmethod
    def load(cls, path):
        with open_archive(path, "numbered model", 1) as (header, _):
            return cls(header["number"])


def kills_survived(folder, kills):
    """After how many kills the model loaded, and the buffer held an unbroken run of records."""
    rng, models, buffers = random.Random(0), 0, 0
    file = ModelFile(Path(folder) / "model.npz", Numbered.load)
    for _ in range(kills):
        with subprocess.Popen([sys.executable, __file__, folder], stdout=subprocess.PIPE) as saver:
            saver.stdout.readline()
            time.sleep(rng.uniform(0, 0.1))
            saver.kill()
        assert saver.returncode == -signal.SIGKILL
        models += file.load() is not None and not file.problem
        numbers = [int(record) for record in record_buffer.read_records(Path(folder) / "buffer")]
        buffers += numbers == list(range(numbers[0], numbers[-1] + 1))
    return models, buffers


def _save_until_killed(folder):
    signal.alarm(60)
    record_buffer.SAVE_PERIOD = 0.001
    file = ModelFile(folder / "model.npz", Numbered.load)
    buffer = record_buffer.RecordBuffer(folder / "buffer", 20)
    first = int(buffer.records()[-1]) + 1 if len(buffer) else 0
    for number in itertools.count(first):
        buffer.append(b"%3000d" % number)
        file.save(Numbered(number))
        if record_buffer.is_saved_buffer(buffer.path) and number > 10:
            print(flush=True)


if __name__ == "__main__":
    _save_until_killed(Path(sys.argv[1]))
