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


def measured(*arguments):
    """What a Python process printed, its seconds, and the peak megabytes of its largest part."""
    watcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); "
        "subprocess.run([sys.executable, *sys.argv[1:]], check=True); "
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    printed, _, figures = python("-c", watcher, *arguments).rstrip().rpartition("\n")
    seconds, kilobytes = map(float, figures.split())
    return printed, seconds, kilobytes / 1024


def command(*arguments):
    return python("-m", "terrain_discovery", *arguments)


def score(kind, result_csv, truth_csv):
    return json.loads(python(SHARED / "tools" / "score.py", kind, result_csv, truth_csv))


def table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        cells = (_figure(cell) if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def _figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
