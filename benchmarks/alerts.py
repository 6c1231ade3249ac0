"""Prints the share of healthy experiments that raise an alert, and each detector's power.

python -m benchmarks.alerts [--healthy N] [--planted N]
"""

import gc

import typer

from testbed.alerts.detectors import DETECTORS, false_alerts, power


def main(healthy: int = 1000, planted: int = 50, seed: int = 0) -> None:
    """Measure the checks on simulated experiments."""
    if healthy:
        once, daily = false_alerts(healthy, seed)
        print(f"| Alert, of {healthy:,} healthy experiments | On the last day | On any day |")
        for name in sorted({"any", *daily}):
            shares = f"{once[name] / healthy:.1%} | {daily[name] / healthy:.1%}"
            print(f"| {name} | {shares} |", flush=True)
    if planted:
        print(f"| Check | Planted fault | Found, of {planted} |")
        for number, detector in enumerate(DETECTORS, 1):
            found = power(detector, planted, seed + number)
            print(f"| {detector.check_name} | {detector.size} | {found:.0%} |", flush=True)


if __name__ == "__main__":
    gc.set_threshold(200_000, 20, 100)  # as the command line does
    typer.run(main)
