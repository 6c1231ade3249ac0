"""How often each kind of metric crosses the boundary for a win when nothing changes, and at `mde`.

    python -m benchmarks.stopping.looks [--complete-journey FILE]

A metric's scores at 22 looks are jointly normal, with the correlations of its users' pulls on the
estimate. Those come from a whole log, so the rule's own guess at them is what is tested.
"""

from pathlib import Path

import pandas as pd
import typer

from testbed.looks import EVER, Log, Scores, paces, simulated_log

SIMULATED = [(1, 1), (2, 2), (8, 2), (8, 50)]  # haste and likeness


def real_log(path: Path) -> Log:
    """Each household in each four weeks is a user, who enters at their first basket."""
    rows = pd.read_csv(path, parse_dates=["bought_at"]).sort_values("bought_at")
    period, day = divmod((rows.bought_at - rows.bought_at.min()) / pd.Timedelta(days=1), 28)
    users = rows.groupby([rows.household_id, period]).ngroup()
    entered = day.groupby(users).min().to_numpy()
    return Log(entered, pd.DataFrame({"user": users, "day": day, "value": rows.spend}))


def main(complete_journey: Path | None = None) -> None:
    logs = {f"{haste}, {shape}": simulated_log(haste, shape) for haste, shape in SIMULATED}
    logs |= {"real": real_log(complete_journey)} if complete_journey else {}
    for metric, pace in paces().items():
        rates = {}
        for name, log in logs.items():
            scores = Scores.of(log, metric)
            rates[name] = scores.false_wins(0), scores.false_wins(pace), scores.power(pace)
        rows = ["false wins by information alone", f"false wins at pace {pace}", "power"]
        table = 100 * pd.DataFrame(rates, rows)
        print(f"{metric}\n{table.round(1).to_string()}\n")
    print("ever converted: false wins by information alone, with turnover, and power")
    for name in list(logs)[: len(SIMULATED)]:  # the real log's users enter by converting
        scores = Scores.of(logs[name], EVER)
        alone = scores._replace(turnovers=scores.turnovers**0).false_wins(0)
        print(f"{name}: {alone:.1%}, {scores.false_wins(1):.1%}, {scores.power(1):.1%}")


if __name__ == "__main__":
    typer.run(main)
