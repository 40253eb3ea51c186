"""python -m benchmarks [NAME]...: exits 1 if a target is missed."""

import os
import platform
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

NAMES = [
    module.name
    for module in iter_modules([str(Path(__file__).parent)])
    if module.name not in ("__main__", "measuring", "peer")
]

print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
missed = False
for name in sys.argv[1:] or NAMES:
    for figure in import_module(f"benchmarks.{name}").measure():
        print(figure, flush=True)
        missed |= figure.is_missed
sys.exit(missed)
