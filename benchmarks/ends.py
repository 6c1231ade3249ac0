"""False positives of A/A tests that are looked at daily, and stopped once significant.

python -m benchmarks.ends [--splits 1000]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from testbed.ends import stopped_when_significant


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--splits", type=int, default=1000)
    with TemporaryDirectory() as folder:
        rates = stopped_when_significant(Path(folder), parser.parse_args().splits)
    print(rates.to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
