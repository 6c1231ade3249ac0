"""Small canaries and quiet nights, in which a metric may not vary at all. One run for all."""

import pandas as pd
import pytest

from tests.harness import Project, experiment

CANARY = {"start": "2026-03-02", "days": 2, "variants": {"control": 95, "treatment": 5}}
METRICS = {
    "errors": {"type": "proportion", "of": "requests", "value": "failed", "better": "lower"},
    "sales": {"type": "proportion", "of": "requests", "value": "sold"},
    "sold": {"type": "sum", "of": "requests", "value": "sold"},
    "failed": {"type": "sum", "of": "requests", "value": "failed"},
    "errors_per_sale": {
        "type": "ratio",
        "numerator": "failed",
        "denominator": "sold",
        "better": "lower",
    },
}
# The guardrail, how many of control's 950 users and the canary's 50 fail and buy, and the decision.
CASES = {
    "outage": ("errors", (0, 50), (0, 0), "roll_back"),
    "no_errors": ("errors", (0, 0), (0, 0), "advance"),
    "first_errors": ("errors", (0, 25), (0, 0), "roll_back"),
    "no_sale_by_chance": ("sales", (0, 0), (35, 0), "advance"),
    "sales_stopped": ("sales", (0, 0), (475, 0), "roll_back"),
    "no_denominator": ("errors_per_sale", (10, 0), (35, 0), "hold"),
    "one_user_measured": ("errors_per_sale", (0, 1), (35, 1), "hold"),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    rows = [
        (name, f"{name}-{variant}-{n}", variant, int(n < failed[arm]), int(n < sold[arm]))
        for name, (_, failed, sold, _) in CASES.items()
        for arm, (variant, users) in enumerate([("control", 950), ("treatment", 50)])
        for n in range(users)
    ]
    users = pd.DataFrame(rows, columns=["experiment_id", "user_id", "variant", "failed", "sold"])
    users["assigned_at"] = users["occurred_at"] = pd.Timestamp("2026-03-03")
    quiet_night = users.tail(30).assign(occurred_at=pd.Timestamp("2026-03-04 12:00"))
    requests = pd.concat([users, quiet_night]).assign(event_name="request")
    requests["message"] = range(len(requests))
    events = pd.concat([requests, requests[requests.failed == 1]])  # delivered twice

    rollout = {"canary": CANARY, "skip_ab": "A fix.", "full": {"limits": {"sales": 0.03}}}
    project = Project(tmp_path_factory.mktemp("rare")).write(
        assignments=users[["experiment_id", "user_id", "variant", "assigned_at"]],
        events=events.drop(columns=["experiment_id", "variant", "assigned_at"]),
    )
    return project.define(
        sources={
            "events": {"columns": {"event_id": "message"}},
            "requests": {"from_event": "request"},
        },
        metrics=METRICS,
        experiments={
            name: experiment(guardrails={guardrail: 0.05}, stages=rollout)
            for name, (guardrail, *_) in CASES.items()
        },
    ).run(as_of="2026-03-05")


@pytest.fixture(scope="module")
def stages(project):
    return project.rows("experiment_rollouts").set_index(["experiment_id", "stage"])


@pytest.mark.parametrize("name", CASES)
def test_the_canary_tells_an_outage_from_chance(stages, name):
    canary = stages.loc[name, "canary"]
    assert canary.decision == CASES[name][-1], canary.evidence


def test_a_quiet_night_without_a_sale_only_holds_the_full_rollout(stages):
    full = stages.loc["no_errors", "full"]
    assert full.decision == "hold"
    assert "sales is 0, past, though perhaps by chance" in full.evidence


def test_a_repeated_event_counts_once_in_a_fact_table_taken_from_the_events(project):
    result = project.result("no_denominator", "errors_per_sale")
    assert result.control_value == pytest.approx(10 / 35)
