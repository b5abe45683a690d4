"""`make bench`: each figure beside its peer's, from one run. Name parts to run only those."""

import os
import sys
import tempfile
from importlib import import_module

PARTS = ("providers", "airflow", "sending", "java")

met = True
print("| measure | lineage-auth | peer | ratio | target |\n|---|---|---|---|---|")
with tempfile.TemporaryDirectory() as cache:
    modules = [import_module(f"benchmarks.{part}") for part in sys.argv[1:] or PARTS]
    os.environ["XDG_CACHE_HOME"] = cache
    for module in modules:
        for row in module.rows():
            print(row, flush=True)
            met &= row.met
sys.exit(not met)
