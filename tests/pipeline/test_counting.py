"""Small inputs that are easy to count wrongly. Each has its own users and experiment."""

import pandas as pd
import pytest

from tests.harness import Project, command

AS_OF = "2024-04-01"
ODD = """it's "{{ 1 + 1 }}" {% raw %} 実験 \\ $x;--"""
ODD_METRIC = 'Revenue "{{ net }}" l\'été 売上'

ASSIGNMENTS = """
    two_variants,t1,A,2024-01-01
    two_variants,t1,B,2024-01-02
    two_variants,t2,A,2024-01-01
    two_variants,t3,B,2024-01-01
    twice,r1,A,2024-01-01
    twice,r1,A,2024-01-02
    window,w1,A,2024-01-01
    window,w1,A,2024-01-07
    window,w2,B,2024-01-01 12:00:00
    window,w3,B,2024-01-30 12:00:00
    digits,d1,0,2024-01-01
    digits,d2,1,2024-01-01
    digits,d3,1,2024-01-01
    words,y1,no,2024-01-01
    words,y2,yes,2024-01-01
    words,y3,false,2024-01-01
    ids,007,A,2024-01-01
    ids,7,A,2024-01-01
    ids,9007199254740992,B,2024-01-01
    ids,9007199254740993,B,2024-01-01
    strangers,s1,A,2024-01-01
    strangers,s2,B,2024-01-01
    nulls,n1,A,2024-01-01
    nulls,n2,A,2024-01-01
    nulls,n3,A,2024-01-01
    nulls,n1b,B,2024-01-01
    big_buyer,b1,A,2024-01-01
    big_buyer,b2,A,2024-01-01
    big_buyer,b3,B,2024-01-01
    big_buyer,b4,B,2024-01-01
    no_denominator,z1,A,2024-01-01
    no_denominator,z2,A,2024-01-01
    no_denominator,z3,B,2024-01-01
    no_denominator,z4,B,2024-01-01
    squares,q1,A,2024-01-01
    squares,q2,A,2024-01-01
    squares,q3,A,2024-01-01
    squares,q4,B,2024-01-01
    squares,q5,B,2024-01-01
    repeated,e,A,2024-01-01
    tokyo,k,A,2024-03-01
    early,p1,A,2023-12-01
    early,p1,B,2023-12-20
    early,p2,A,2023-12-01
    early,p2,B,2024-01-05
    early,p3,A,2024-01-31
    future,f1,A,2024-03-30
    future,f2,B,2024-03-30
    forgotten,f1,A,2024-01-01
    twice,,A,2024-01-01
    twice,r2,A,2024-04-01
"""
PURCHASES = {
    "r1": [("2024-01-03", 10)],
    "w1": [("2023-12-31", 1), ("2024-01-02", 2), ("2024-01-08", 4)],
    "w2": [("2024-01-01 12:00", 1), ("2024-01-03 12:00", 2), ("2024-01-03 12:00:00.000001", 4)],
    "w3": [("2024-01-30 23:59:59", 1), ("2024-01-31", 2)],
    "007": [("2024-01-02", 1)],
    "9007199254740993": [("2024-01-02", 2)],
    "n1": [("2024-01-02", 10)],
    "n2": [("2024-01-02", "")],
    "b1": [("2024-01-02", 20)] * 10,
    "b2": [("2024-01-02", 20)],
    "b3": [("2024-01-02", 20)],
    "b4": [("2024-01-02", 20)] * 2,
    "z1": [("2024-01-02", 1)],
    "z2": [("2024-01-02", 2)],
    "z3": [("2024-01-02", 3)],
    "q1": [("2024-01-02", 3), ("2024-01-02", 3)],
    "q2": [("2024-01-02", 3), ("2024-01-02", 3)],
    "q3": [("2024-01-02", 3), ("2024-01-02", 4)],
    "k": [("2024-03-01T23:30:00Z", 1), ("2024-03-02T08:59:59+09:00", 2), ("2024-03-02", 4)],
    "odd 用户 1": [("2024-01-02", 3)],
    "": [("2024-01-02", 5)],
    "null": [("2024-01-02", 5)],
    "r2": [("2024-04-01", 5)],
}
OTHER_EVENTS = """
    e1,e,2024-01-02 10:00:00.1,purchase,10,
    e1,e,2024-01-02 10:00:00.1,purchase,10,
    e2,e,2024-01-02 10:00:00.2,purchase,10,
    v1,z1,2024-01-02,page_view,,
    v2,z2,2024-01-02,page_view,,
    m1,stray,2024-01-01 10:00:00,page_view,,monday
    m2,stray,2024-01-01 10:00:40,click,,monday
    m3,stray,2024-01-04 10:00:00,click,,monday
    g1,long_gap,2024-01-01 10:00:00,page_view,,
    g2,long_gap,2024-01-01 10:30:59,page_view,,
    g3,short_gap,2024-01-01 10:00:59,page_view,,
    g4,short_gap,2024-01-01 10:30:00,page_view,,
    g5,exact_gap,2024-01-01 10:00:00,page_view,,
    g6,exact_gap,2024-01-01 10:30:00,page_view,,
    c1,tied,2024-01-01 10:00:00,click,,
    c2,tied,2024-01-01 10:00:00,page_view,,
    c3,tied,2024-01-01 10:01:00,click,,
    c4,tied,2024-01-01 10:01:30,click,,
    c5,tied,2024-01-01 10:01:59.999,page_view,,
"""
DEFINITIONS = """
sources:
  events: {path: events.csv}
  assignments: {path: assignments.csv}
metrics:
  orders: {type: count, of: observations, where: is_purchase}
  revenue_48h: {type: sum, of: observations, value: value, window_hours: 48}
  mean_order: {type: average, of: observations, value: value}
  capped_order: {type: ratio, numerator: revenue_per_user, denominator: orders, cap: 50}
  revenue_per_page: {type: ratio, numerator: revenue_per_user, denominator: page_views_per_user}
  ? |-
    Revenue "{{ net }}" l'été 売上
  : {type: sum, of: observations, value: value, where: "event_name <> '{{ x }} {% if %}'"}
experiments:
  two_variants: &plan
    start: 2024-01-01
    days: 30
    control: A
    variants: {A: 1, B: 1}
    primary: revenue_per_user
  digits: {<<: *plan, control: 0, variants: {0: 1, 1: 1}}
  words: {<<: *plan, control: no, variants: {no: 1, yes: 1}}
  tokyo: {<<: *plan, start: 2024-03-02}
  future: {<<: *plan, start: 2024-05-01}
  ? |-
    it's "{{ 1 + 1 }}" {% raw %} 実験 \\ $x;--
  : {<<: *plan, control: "{{ old }}", variants: ["{{ old }}", "d'été 新"], segments: [Home Town]}
"""
PLAIN = "twice window ids strangers nulls big_buyer no_denominator squares repeated early nobody"


def write(folder, order=1):
    def cells(text):
        return [line.strip().split(",") for line in text.strip().splitlines()]

    bought = [(user, *purchase) for user, each in PURCHASES.items() for purchase in each]
    events = [[f"p{n}", user, at, "purchase", value] for n, (user, at, value) in enumerate(bought)]
    assignments = cells(ASSIGNMENTS) + [
        [ODD, "odd 用户 1", "d'été 新", "2024-01-01", "L'Aquila {{ x }}"],
        [ODD, "odd 用户 2", "{{ old }}", "2024-01-01", "東京"],
    ]
    headers = {
        "events": ["event_id", "user_id", "occurred_at", "event_name", "value", "page_view_id"],
        "assignments": ["experiment_id", "user_id", "variant", "assigned_at", "Home Town"],
    }
    project = Project(folder)
    for name, rows in (("events", events + cells(OTHER_EVENTS)), ("assignments", assignments)):
        records = [dict(zip(headers[name], row, strict=False)) for row in rows[::order]]
        pd.DataFrame(records, columns=headers[name]).to_csv(folder / f"{name}.csv", index=False)
    plain = "".join(f"  {name}: *plan\n" for name in PLAIN.split())
    project.config.write_text(DEFINITIONS + plain, encoding="utf-8")
    return project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write(tmp_path_factory.mktemp("counting")).run(as_of=AS_OF)


def by_user(project, experiment_id, column):
    return project.rows("user_metrics", experiment_id=experiment_id).set_index("user_id")[column]


def rows_with(project, source, outcome):
    return project.rows("experiment_inputs", source_name=source, outcome=outcome).iloc[0]


def test_a_user_in_two_variants_counts_in_the_first_and_is_reported(project):
    assert by_user(project, "two_variants", "variant").to_dict() == {
        "t1": "A",
        "t2": "A",
        "t3": "B",
    }
    keys = {"experiment_id": "two_variants", "check_name": "multiple_variants"}
    (check,) = project.rows("experiment_checks", **keys).itertuples()
    assert check.status in ("note", "alert") and "1 " in check.message


def test_a_repeated_assignment_repeats_no_revenue(project):
    assert by_user(project, "twice", "revenue_per_user").to_dict() == {"r1": 10}


def test_a_window_runs_from_the_first_assignment_and_holds_both_its_ends(project):
    assert by_user(project, "window", "revenue_48h").to_dict() == {"w1": 2, "w2": 3, "w3": 3}
    assert by_user(project, "window", "revenue_per_user").to_dict() == {"w1": 6, "w2": 7, "w3": 1}


def test_assignments_outside_the_experiment(project):
    assert by_user(project, "early", "variant").to_dict() == {"p2": "B"}
    assert by_user(project, "early", "exposed_at").dt.day.to_dict() == {"p2": 5}


def test_variants_that_look_like_numbers_or_booleans_are_text(project):
    assert by_user(project, "digits", "variant").to_dict() == {"d1": "0", "d2": "1", "d3": "1"}
    assert by_user(project, "words", "variant").to_dict() == {"y1": "no", "y2": "yes"}
    stray = rows_with(project, "assignments", "unknown_variant")
    assert (stray.row_count, stray.example) == (1, "false")


def test_ids_are_text(project):
    revenue = {"007": 1, "7": 0, "9007199254740992": 0, "9007199254740993": 2}
    assert by_user(project, "ids", "revenue_per_user").to_dict() == revenue


def test_assigned_users_who_match_no_event_raise_an_alert(project):
    alerts = project.rows("experiment_checks", experiment_id="strangers", status="alert")
    assert alerts.message.str.contains("no event|none of", case=False).any()


def test_a_sum_counts_users_without_rows_and_an_average_skips_them(project):
    total, average = (project.result("nulls", name) for name in ("revenue_per_user", "mean_order"))
    assert (total.control_users, total.control_value) == pytest.approx((3, 10 / 3))
    assert (average.control_users, average.control_value) == pytest.approx((1, 10))


def test_a_capped_ratio_shrinks_both_sides(project):
    row = project.result("big_buyer", "capped_order")
    assert (row.control_value, row.variant_value) == pytest.approx((20, 20))


def test_a_zero_denominator_gives_a_status(project):
    row = project.result("no_denominator", "revenue_per_page")
    assert (row.status, row.control_value) == ("undefined", 1.5)
    assert row[["variant_value", "effect", "p_value"]].isna().all()


def test_rows_are_summed_to_the_user_before_squaring(project):
    assert 3 * project.result("squares", "revenue_per_user").std_error ** 2 == pytest.approx(1 / 3)


def test_a_stray_click_does_not_stretch_an_old_session(project):
    sessions = project.rows("sessions", user_id="stray").sort_values("started_at")
    assert list(sessions.duration_seconds) == [40, 0]


def test_a_repeated_event_counts_once(project):
    assert len(project.rows("observations", user_id="e")) == 2
    assert by_user(project, "repeated", "revenue_per_user").to_dict() == {"e": 20}
    assert rows_with(project, "events", "duplicate").row_count == 1


def test_events_without_a_user_are_unattributed(project):
    assert rows_with(project, "events", "unattributed").row_count == 2
    users = project.rows("observations").user_id
    assert users.notna().all() and not users.isin(["", "null"]).any()


def test_gaps_are_measured_to_the_second(project):
    sessions = project.rows("sessions").user_id.value_counts()
    assert list(sessions[["long_gap", "short_gap", "exact_gap"]]) == [2, 1, 2]


def test_a_click_fails_only_on_a_return_strictly_later_and_within_the_limit(project):
    clicks = project.rows("observations", user_id="tied", event_name="click")
    assert list(clicks.sort_values("occurred_at").is_successful_click) == [True, True, False]
    assert list(project.rows("page_views", user_id="tied").sort_values("occurred_at").clicks) == [
        3,
        0,
    ]


def test_neither_row_order_nor_the_hosts_zone_changes_a_result(project, tmp_path):
    other = write(tmp_path, order=-1)
    options = "--config", other.config, "--out", other.out, "--as-of", AS_OF
    done = command("twyman", "run", *options, env={"TZ": "Asia/Tokyo"})
    assert done.returncode == 0, done.stderr
    assert by_user(other, "tokyo", "revenue_per_user").to_dict() == {"k": 4}
    for table in (
        "sessions",
        "page_views",
        "user_metrics",
        "experiment_results",
        "experiment_daily",
    ):
        query = f"from {table} order by all"
        pd.testing.assert_frame_equal(other.query(query), project.query(query))


def test_names_stay_text(project):
    row = project.result(ODD, ODD_METRIC)
    assert (row.variant, row.effect) == ("d'été 新", 3)
    assert by_user(project, ODD, ODD_METRIC).to_dict() == {"odd 用户 1": 3, "odd 用户 2": 0}
    towns = project.rows("experiment_results", experiment_id=ODD, segment="Home Town")
    assert set(towns.segment_value) == {"L'Aquila {{ x }}", "東京"}


@pytest.mark.parametrize(
    ("name", "status"),
    [("future", "not_started"), ("nobody", "insufficient_data"), ("twice", "insufficient_data")],
)
def test_an_experiment_without_enough_users_has_every_row_and_no_claim(project, name, status):
    rows = project.rows("experiment_results", experiment_id=name)
    assert len(rows) == 8 and set(rows.status) == {status}
    assert (rows.variant_users == 0).all() and not rows.is_significant.any()
    (decision,) = project.rows("experiment_decisions", experiment_id=name).decision
    assert decision in ("keep_running", "inconclusive", "untrustworthy")


def test_no_result_holds_nan(project):
    for table in ("experiment_results", "experiment_daily", "experiment_checks"):
        numbers = project.query(f"describe {table}").query("column_type == 'DOUBLE'").column_name
        is_nan = " or ".join(f"isnan({name})" for name in numbers)
        assert project.query(f"from {table} where {is_nan}").empty


def test_every_assignment_is_accounted_for(project):
    rows = project.rows("experiment_inputs", source_name="assignments")
    aside = ["unknown_variant", "unknown_experiment", "unattributed", "after_as_of"]
    used = len(ASSIGNMENTS.strip().splitlines()) + 2 - len(aside)
    assert rows.set_index("outcome").row_count.to_dict() == dict.fromkeys(aside, 1) | {"used": used}
