"""The share of undeclared names and addresses that masking finds, in model-labelled text.

A language model wrote and labelled both files, as {name:...} and {address:...}, before the masking
was written. Tune on tuning.txt only. A span counts as found when none of its words is left.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from twyman.definitions.defaults import NAME_RECOGNISER
from twyman.rollout.masking import Masker
from twyman.rollout.recogniser import load_recogniser

LABEL = re.compile(r"\{(name|address):([^}]*)\}")
MASK = re.compile(r"\[\w+\]")


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", MASK.sub(" ", text)))


def measure(masker: Masker, lines: list[str], show: bool) -> str:
    found, total = Counter[str](), Counter[str]()
    results = masker.mask_all([LABEL.sub(r"\2", line) for line in lines])
    for line, masked in zip(lines, results, strict=True):
        harmless, left = words(LABEL.sub(" ", line)), words(masked)
        for kind, span in LABEL.findall(line):
            total[kind] += 1
            found[kind] += not words(span) & (left - harmless)
        total["other word"] += harmless.total()
        found["other word"] += (harmless - left).total()
        if show and left != harmless:
            print(f"  {masked}")
    return ", ".join(
        f"{kind}: {found[kind]} of {total[kind]} ({found[kind] / total[kind]:.0%})"
        for kind in ("name", "address", "other word")
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.masking", description=__doc__)
    parser.add_argument("text", nargs="?", choices=["tuning", "held_out"], default="held_out")
    parser.add_argument("--recogniser", default=NAME_RECOGNISER, help="as in the settings")
    parser.add_argument("--show", action="store_true", help="print the lines that went wrong")
    options = parser.parse_args()
    text = Path(__file__).with_name(f"{options.text}.txt").read_text("utf-8")
    masker = Masker([], [], load_recogniser(options.recogniser, Path()))
    print("Masked", measure(masker, text.splitlines(), options.show))
