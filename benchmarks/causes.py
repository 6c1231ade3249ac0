"""Prints how often the search names a planted cause, once the alert has fired.

python -m benchmarks.causes [--alerts N]
"""

import typer

from testbed.causes import PLANTED, study


def main(alerts: int = 100, seed: int = 0) -> None:
    """Measure the search for causes on simulated counts."""
    print("| The variant loses | Alerts | Named | In part | Wrong |\n|---|--:|--:|--:|--:|")
    for number, planted in enumerate(PLANTED):
        found = study(planted, alerts, seed + number)
        shares = [f"{found[verdict] / alerts:.0%}" for verdict in ("named", "partly", "wrong")]
        print(
            f"| {planted.name} | {alerts / found['runs']:.0%} | {' | '.join(shares)} |", flush=True
        )


if __name__ == "__main__":
    typer.run(main)
