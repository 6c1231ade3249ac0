"""Stands in for reviewers: grades the weekly samples by a rule, seeing only what they would.

python grade.py [OUT FOLDER]
"""

import sys
from pathlib import Path

import duckdb

GRADES = """
select review_key, text like 'Here are the steps%' as is_good
from experiment_reviews
where experiment_id = 'better_retrieval' and kind = 'weekly' and field = 'answer'
"""

if __name__ == "__main__":
    out, folder = (Path(path) for path in sys.argv[1:] or ("twyman_out", "data"))
    with duckdb.connect(out / "results.duckdb", read_only=True) as results:
        results.sql(GRADES).to_csv(str(folder / "grades.csv"))
