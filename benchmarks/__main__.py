"""Runs every bench_NAME module, or the named ones. Each prints Markdown tables."""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

modules = pkgutil.iter_modules([str(Path(__file__).parent)])
known = [m.name.removeprefix("bench_") for m in modules if m.name.startswith("bench_")]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"no benchmark {', '.join(unknown)}; the choices: {', '.join(known)}")
    for name in names:
        print(f"\n## {name}", flush=True)
        import_module(f"benchmarks.bench_{name}").run()
