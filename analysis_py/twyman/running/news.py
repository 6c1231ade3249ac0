"""What has changed between two runs' results: new decisions, new alerts, finished experiments."""

import json
from contextlib import suppress
from pathlib import Path

import duckdb

from twyman.running.summary import Row

# What is so, by a key that changes when it is news. A message's figures move every night.
State = dict[str, Row]

_FACTS = """
    select experiment_id, 'finished' as kind, 'it' as subject, 'finished' as state, null as message
    from experiment_overview where is_complete
    union all
    select experiment_id, 'decision', variant, decision, reason from experiment_decisions
    union all
    select experiment_id, 'rollout', stage, decision, evidence
    from experiment_rollouts where is_current
    union all
    select experiment_id, 'alert', concat_ws(', ', metric, variant, segment), check_name, message
    from experiment_checks where status = 'alert'
    order by all
"""


def published_state(results_path: Path) -> State:
    """Empty if there are no results that can be read."""
    with suppress(duckdb.Error), duckdb.connect(results_path, read_only=True) as results:
        return {json.dumps(fact[:4]): _change(*fact) for fact in results.sql(_FACTS).fetchall()}
    return {}


def changes(before: State, now: State) -> list[Row]:
    """A new experiment that should keep running is no news."""
    known = {row["experiment_id"] for row in before.values()}
    return [
        row
        for key, row in now.items()
        if key not in before and (row["experiment_id"] in known or row["state"] != "keep_running")
    ]


def _change(name: str, kind: str, subject: str, state: str, message: str | None) -> Row:
    headline = {
        "finished": f"{name} has finished.",
        "decision": f"{name}: {state} for {subject}.",
        "rollout": f"{name}: {state} in the {subject} stage.",
        "alert": f"{name}: a new {state} alert" + (f" on {subject}." if subject else "."),
    }[kind]
    # A line break or a terminal's escape in a name must not pass for a line of ours.
    headline = "".join(character if character.isprintable() else " " for character in headline)
    return {
        "experiment_id": name,
        "kind": kind,
        "state": state,
        "headline": headline,
        "message": message,
    }
