"""Experiments by device whose orders name only an account: false positives and planted effects.

python -m benchmarks.devices [--splits 1000] [--worlds 200]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from testbed.devices import false_positives, planted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--splits", type=int, default=1000)
    parser.add_argument("--worlds", type=int, default=200)
    arguments = parser.parse_args()
    for study, count in ((false_positives, arguments.splits), (planted, arguments.worlds)):
        with TemporaryDirectory() as folder:
            print(study(Path(folder), count).to_string(float_format="{:.1%}".format), flush=True)


if __name__ == "__main__":
    main()
