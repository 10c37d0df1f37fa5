"""What every benchmark shares: the recordings, the independent scorer, timing and tables."""

import json
import subprocess
import sys
import time
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"


def has_recordings():
    if not DATA.is_dir():
        print("\nSkipped: the reference recordings are not in ../shared/data.")
    return DATA.is_dir()


def timed(function, *arguments, **keywords):
    """The result, and the seconds that it took."""
    start = time.perf_counter()
    result = function(*arguments, **keywords)
    return result, time.perf_counter() - start


def python(*arguments):
    """Run a Python process, and return what it printed."""
    line = [sys.executable, *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, timeout=3600)
    if done.returncode:
        raise RuntimeError(f"{' '.join(line)} failed:\n{done.stderr}")
    return done.stdout


def command(*arguments):
    return python("-m", "terrain_discovery", *arguments)


def score(kind, result_csv, truth_csv):
    return json.loads(python(SHARED / "tools" / "score.py", kind, result_csv, truth_csv))


def table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
