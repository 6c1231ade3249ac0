"""A team's dbt project, with included definitions, reads Segment's tables from a bucket."""

import duckdb
import pytest

from tests.harness import CHECKOUT
from tests.sources.stores import KEY, SECRET
from twyman.running.options import RunOptions
from twyman.running.pipeline import run_pipeline

PROJECT = {
    "dbt_project.yml": """
name: shop
profile: shop
vars:
  twyman:
    include: [definitions/*.yml]
    sources:
      events: {path: "s3://shop/segment", preset: segment}
      assignments: {from_event: Experiment Viewed}
""",
    "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}",
    "definitions/metrics.yml": """
metrics:
  pro: {type: proportion, of: observations, where: "is_purchase and plan = 'pro'"}
""",
    "definitions/tab.yml": """
experiments:
  tab:
    {start: 2026-03-02, days: 1, control: a, variants: {a: 1, b: 1}, primary: revenue_per_user,
     metrics: [pro]}
""",
}
HEADER, ADDRESS = "id,user_id,timestamp,event", "ana@mail.test"


def test_the_numbers_are_right_and_nothing_private_is_kept(s3, tmp_path):
    tables = {
        "tracks": [HEADER],
        "experiment_viewed": [f"{HEADER},experiment_id,variation_name"],
        "order_completed": [f"{HEADER},total,plan"],
    }
    for user in range(200):
        viewed = f"v{user},u{user},2026-03-02 10:00,experiment_viewed"
        ordered = f"o{user},u{user},2026-03-02 11:00,order_completed"
        tables["tracks"] += [viewed, ordered]
        tables["experiment_viewed"].append(f"{viewed},tab,{'ab'[user % 2]}")
        tables["order_completed"].append(f"{ordered},{user % 4},pro")
    tables["tracks"].insert(41, f"x,{ADDRESS},2026-03-02 10:00,signed,up")
    for name, lines in tables.items():
        s3.put_object(Key=f"segment/{name}.csv", Body="\n".join(lines))
    for name, text in PROJECT.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "dbt_packages").mkdir()
    (tmp_path / "dbt_packages" / "twyman").symlink_to(CHECKOUT)

    out = tmp_path / "out"
    options = RunOptions(config=None, project_dir=tmp_path, profiles_dir=tmp_path, out=out)
    published = run_pipeline(options)

    results = published["experiment_results"].to_pandas().query("is_deciding").set_index("metric")
    means = results[["control_value", "variant_value"]]
    assert list(means.loc["revenue_per_user"]) == pytest.approx([1, 2])
    assert list(means.loc["pro"]) == [1, 1]
    inputs = published["experiment_inputs"].to_pandas().query("source_name == 'events'")
    assert dict(zip(inputs["outcome"], inputs["row_count"], strict=True)) == {
        "used": 400,
        "duplicate": 400,
        "unreadable_value": 1,
    }
    assert "tracks.csv, line 42, a line with 5 fields, not 4" in list(inputs["example"])

    with duckdb.connect(tmp_path / "shop.duckdb", read_only=True) as warehouse:
        kept = str(warehouse.sql("from twyman_history").fetchall())
        kept += str(warehouse.sql("from twyman_plan").fetchall())
    kept += "".join(file.read_text("latin-1") for file in out.rglob("*") if file.is_file())
    assert [secret for secret in (KEY, SECRET, ADDRESS) if secret in kept] == []
