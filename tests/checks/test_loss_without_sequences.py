"""Telemetry loss in logs that have no sequence numbers."""

import pytest

from tests.harness import Project, experiment
from twyman.simulate import Shop, concatenate, simulate_story

PAIR = {"server": "purchase_confirmed", "client": "purchase", "key": "order_id"}


@pytest.mark.parametrize(
    ("story", "settings", "evidence"),
    [
        ("lost_page_views", {}, "page view never arrived"),
        ("lost_purchases", {"paired_events": [PAIR]}, "purchase_confirmed events without"),
    ],
)
def test_one_variant_s_loss_is_found_and_a_healthy_test_passes(tmp_path, story, settings, evidence):
    shop = Shop(confirms_purchases=story == "lost_purchases")
    traffic = concatenate(simulate_story(name, 2000, shop=shop) for name in (story, "no_effect"))
    events = traffic.events.drop_columns(["stream_id", "sequence_number"])
    experiments = dict.fromkeys([story, "no_effect"], experiment(primary="clicks_per_user"))
    project = Project(tmp_path).write(events=events, assignments=traffic.assignments)

    project.define(settings=settings, experiments=experiments).run()

    checks = project.rows("experiment_checks", check_name="telemetry_loss")
    alert = checks[checks.status == "alert"]
    assert alert.experiment_id.item() == story
    assert evidence in alert.message.item()
    assert set(checks[checks.experiment_id == "no_effect"].status) == {"pass"}
    assert (
        project.rows("experiment_decisions", experiment_id=story).decision.item() == "untrustworthy"
    )
