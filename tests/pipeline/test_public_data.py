"""Published and independently computed values, through the command line."""

import pandas as pd
import pytest
from pytest import approx

from tests.harness import PUBLIC_DATA, Project, command, needs_public_data

pytestmark = needs_public_data
EXPORTS = {
    "amplitude": "amplitude_event_data.csv",
    "segment": "example_segment_pages.csv",
    "ga4": "ga4_event_data.csv",
    "mixpanel": "mixpanel_event.csv",
    "snowplow": "snowplow_web_events.csv",
}


def twyman(project, *arguments):
    done = command("twyman", *arguments, "--out", project.out, cwd=project.folder)
    assert done.returncode == 0, done.stderr
    return done


def public(name, **settings):
    return {"path": str(PUBLIC_DATA / name), **settings}


def plain(row):
    return row.control_value, row.plain_effect, row.plain_std_error


def test_vanguard(tmp_path):
    columns = {"user_id": "client_id", "occurred_at": "date_time", "event_name": "process_step"}
    whole_row = "concat_ws('|', client_id, visitor_id, visit_id, process_step, date_time)"
    roster = {"user_id": "client_id", "variant": "Variation"}
    project = Project(tmp_path).define(
        sources={
            "events": public(
                "vanguard/events.csv.gz", columns=columns | {"event_id": {"sql": whole_row}}
            ),
            "assignments": public("vanguard/roster.csv.gz", columns=roster),
        },
        metrics={
            "done": {"type": "proportion", "of": "observations", "where": "event_name = 'confirm'"},
            "steps": {"type": "count", "of": "observations"},
        },
        experiments={
            "redesign": {
                **{"start": "2017-03-15", "days": 47, "primary": "done"},
                **{"control": "Control", "variants": {"Control": 1, "Test": 1}},
                "metrics": ["steps", "sessions_per_user"],
            }
        },
    )
    twyman(project, "run")
    for metric, expected in {
        "done": (0.4830019, 0.07432533, 0.004445304),
        "steps": (4.275072, 0.8934238, 0.03675555),
        "sessions_per_user": (0.9672361, 0.07562951, 0.0069017),
    }.items():
        row = project.result("redesign", metric)
        assert plain(row) == approx(expected, rel=1e-5)
        assert (row.control_users, row.variant_users, row.is_trusted) == (23_532, 26_968, False)
    assert project.rows("user_metrics").sessions_per_user.sum() == 50_885
    inputs = project.rows("experiment_inputs").set_index(["source_name", "outcome"]).row_count
    assert inputs["events"].to_dict() == {"used": 341_046, "duplicate": 2095}
    assert inputs["assignments", "unassigned"] == 20_109
    assert "alert" in set(project.rows("experiment_checks", check_name="sample_ratio").status)


@pytest.fixture(scope="module")
def two_files(tmp_path_factory):
    """tea-tasting's users and STAR's pupils, as one source whose files differ in their columns."""
    names = ["sessions", "orders", "revenue"]
    metrics = {name: {"type": "sum", "of": "assignments", "value": name} for name in names}
    metrics["per_session"] = {"type": "ratio", "numerator": "orders", "denominator": "sessions"}
    tea = {"control": 0, "variants": {0: 1, 1: 1}, "metrics": list(metrics)}
    tea["covariates"] = [f"{name}_covariate" for name in names]
    metrics["score"] = {"type": "average", "of": "assignments", "value": "readk + mathk"}
    star = {"control": "regular", "variants": ["regular", "small", "regular+aide"]}
    source = {
        "path": [str(PUBLIC_DATA / name) for name in ("tea_tasting_users.csv", "star.csv.gz")],
        "columns": {
            "experiment_id": {"sql": "case when variant is null then 'star' else 'tea' end"},
            "variant": {"sql": "coalesce(variant, stark)"},
        },
    }
    project = Project(tmp_path_factory.mktemp("two_files")).define(
        sources={"assignments": source},
        metrics=metrics,
        experiments={"tea": tea, "star": star | {"metrics": ["score"]}},
    )
    twyman(project, "run")
    return project


def test_tea_tasting(two_files):
    rows = two_files.rows("experiment_results", experiment_id="tea").set_index("metric")
    rows = rows.loc[["sessions", "orders", "revenue", "per_session"]]
    assert list(rows.plain_p_value) == approx([0.674, 0.117732, 0.123, 0.0762], rel=0.004)
    # Theirs take one covariate and a pooled slope, so they only come near.
    assert list(rows.p_value) == approx([0.603, 0.00733, 0.00674, 0.00229], rel=0.5)


def test_cookie_cats(tmp_path):
    project, levels = Project(tmp_path), [25, 50, 75, 90, 99]
    options = ["--variant=version", "--control=gate_30", *(f"--quantile=p{p}" for p in levels)]
    twyman(project, "analyze", PUBLIC_DATA / "cookie_cats.csv.gz", *options)
    rows = project.rows("experiment_results", is_deciding=True).set_index("metric")
    assert len(rows) == 3 + len(levels) and (rows.control_users == 44_700).all()
    for metric, expected in {
        "retention_1": (0.4481879, -0.00590517, 0.003309929, 0.0744144),
        "retention_7": (0.1902013, -0.008201298, 0.002592043, 0.00155653),
        "sum_gamerounds": (52.45626, -1.157488, 1.30725, 0.375924),
    }.items():
        assert (*plain(rows.loc[metric]), rows.plain_p_value[metric]) == approx(expected, rel=1e-5)
    rounds = rows.loc[[f"sum_gamerounds_p{p}" for p in levels]]
    assert list(rounds.control_value) == [5, 17, 50, 135, 493]
    assert list(rounds.variant_value) == [5, 16, 52, 134, 493]
    assert list(project.rows("experiment_decisions").decision) == ["inconclusive"]


def test_nsw(tmp_path):
    project = Project(tmp_path)
    options = ["--variant=treat", "--control=0", "--metric=re78", "--covariate=re75"]
    options += ["--weights=0=260,1=185", *(f"--quantile=re78:{p}" for p in (0.1, 0.3, 0.5, 0.9))]
    twyman(project, "analyze", PUBLIC_DATA / "nsw.csv", *options)
    row = project.result("nsw", "re78")
    assert (row.plain_effect, row.plain_std_error) == approx((1794.343, 670.9967), rel=1e-6)
    assert row.role == "primary" and row.is_trusted and row.features_used == 1
    effects = [project.result("nsw", f"re78_p{p}").plain_effect for p in (10, 30, 50, 90)]
    assert effects == approx([0, 929.884, 1148.73, 3275.6], rel=1e-5)


def test_star(two_files):
    for variant, effect, error in (("small", 13.89899, 2.454), ("regular+aide", 0.31394, 2.271)):
        row = two_files.result("star", "score", variant=variant)
        assert (row.control_value, row.effect) == approx((918.04289, effect), abs=1e-5)
        assert row.std_error == approx(error, abs=0.001)
    assert two_files.rows("user_metrics", experiment_id="star").score.isna().sum() == 539


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """Optimizely's experiment, with each other vendor's export beside it as a fact table."""
    sources = {name: public(f"exports/{file}", preset=name) for name, file in EXPORTS.items()}
    for name, file in (("events", "events"), ("assignments", "decisions")):
        sources[name] = public(f"optimizely/{file}.parquet", preset="optimizely")
    plan = {
        "start": "2020-05-25",
        "days": 1,
        "primary": "revenue_per_user",
        "segments": ["browser"],
    }
    plan |= {"control": "18112613000", "variants": {"18112613000": 1, "18174970251": 1}}
    project = Project(tmp_path_factory.mktemp("exports")).define(
        sources=sources,
        metrics={f"{name}_rows": {"type": "count", "of": name} for name in EXPORTS},
        experiments={"18156943409": plan},
    )
    twyman(project, "run")
    return project


def test_optimizely(exports):
    row = exports.result("18156943409", "revenue_per_user")
    assert (row.control_users, row.variant_users) == (4487, 4514)
    decisions, events = (
        pd.read_parquet(PUBLIC_DATA / "optimizely" / f"{name}.parquet")
        for name in ("decisions", "events")
    )
    users = exports.rows("user_metrics").user_id
    assert (~exports.rows("observations").user_id.isin(users)).sum() == 5877
    assert set(users) == set(decisions.visitor_id) and len(events) == 11_109


@pytest.mark.parametrize("preset", EXPORTS)
def test_each_export_is_read_whole(exports, preset):
    rows = exports.rows("experiment_inputs", source_name=preset).set_index("outcome").row_count
    assert rows.sum() == len(pd.read_csv(PUBLIC_DATA / "exports" / EXPORTS[preset]))
    assert set(rows.index) <= {"used", "duplicate"}
