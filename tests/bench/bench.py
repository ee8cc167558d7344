"""Runs the benchmarks, checks their results, and prints the tables of docs/performance.md."""

import argparse
import os
import tempfile
from pathlib import Path

import main_job
import operations
from rig import Rig

BENCHMARKS = {"main-job": main_job.run, "operations": operations.run}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--folder", default="/var/tmp", help="for files of up to 13 GB")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()}")
    with tempfile.TemporaryDirectory(prefix="gpud-bench-", dir=options.folder) as folder:
        rig = Rig(options.build.resolve(), Path(folder), "auto")
        with rig.daemon():
            devices = rig.ask("devices")
        if not devices:
            raise SystemExit("the daemon found no device that works")
        rig.backend = devices[0]["backend"]
        print(f"{devices[0]['name']}, {os.cpu_count()} cores, files in {options.folder}")
        for name in options.names or BENCHMARKS:
            BENCHMARKS[name](rig)


if __name__ == "__main__":
    main()
