"""Runs the parts of the benchmark that are named, by default those that the docs report."""

import sys

import exits
import foresight
import rig

rig.compile_workloads()
for part in sys.argv[1:] or ["held-out", "exits"]:
    if part in ("held-out", "tuning"):
        foresight.run(part)
    elif part == "exits":
        exits.run()
    else:
        sys.exit(f"{part!r} is not a part of the benchmark: name held-out, tuning or exits")
