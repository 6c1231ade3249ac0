"""Writes the logs of a made-up internal assistant: 2,000 users and 1,200 questions a day.

python simulate.py [FOLDER]
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

FIRST_DAY, DAYS, USERS, QUESTIONS_A_DAY = pd.Timestamp("2026-02-02"), 54, 2000, 1200
SYLLABLES = ["ka", "lo", "mi", "ren", "sa", "tu", "vel", "zo", "dar", "ni", "bex", "ori"]
TOPICS = ["reset my VPN token", "book a desk", "claim travel costs", "order a laptop"]
TOPICS += ["read my payslip", "request parental leave", "share a folder with a client"]


class Version(NamedTuple):
    unhelpful: float  # the share of answers that make people ask again
    latency: float = 1.0


class Stage(NamedTuple):
    experiment_id: str
    start: str
    end: str
    share: float  # of users, who get the new version


VERSIONS = {
    "current": Version(unhelpful=0.125),
    "bigger_model": Version(unhelpful=0.08, latency=2.0),
    "better_retrieval": Version(unhelpful=0.08),
}
STAGES = [
    Stage("bigger_model", "2026-03-02", "2026-03-04", 0.05),
    Stage("better_retrieval", "2026-03-09", "2026-03-11", 0.05),
    Stage("better_retrieval", "2026-03-11", "2026-03-25", 0.5),
    Stage("better_retrieval", "2026-03-25", "2027-01-01", 1.0),
]


def staff(rng: np.random.Generator) -> pd.DataFrame:
    words = ["".join(parts).title() for parts in rng.choice(SYLLABLES, (2 * USERS, 3))]
    names = [f"{first} {last}" for first, last in zip(words[::2], words[1::2], strict=True)]
    return pd.DataFrame(
        {
            "user_id": [f"emp-{number:04}" for number in range(USERS)],
            "user_name": names,
            "activity": rng.gamma(3, size=USERS),
            "fussiness": rng.gamma(6, 1 / 6, USERS),
            "network": rng.lognormal(0, 0.2, USERS),
        }
    )


def first_questions(rng: np.random.Generator, users: pd.DataFrame) -> pd.DataFrame:
    count = round(DAYS * QUESTIONS_A_DAY / 1.115)  # re-asks make up the rest
    asked = users.sample(count, replace=True, weights="activity", random_state=rng)
    asked = asked.reset_index(names="user")
    seconds = rng.integers(0, DAYS, count) * 86_400 + rng.integers(7 * 3600, 19 * 3600, count)
    asked["occurred_at"] = FIRST_DAY + pd.to_timedelta(seconds, "s")
    others = users.sample(count, replace=True, random_state=rng)
    asides = [
        rng.choice(
            [
                "",
                f" {name} told me to ask.",
                f" Please copy {name.lower().replace(' ', '.')}@example.com.",
                f" It is for {user_id}.",
                " Send it to Helen Marsh at 14 Linden Road.",
                f" Call me on +1 (202) 555-01{number % 100:02}.",
            ]
        )
        for number, (name, user_id) in enumerate(zip(others.user_name, others.user_id, strict=True))
    ]
    topics = rng.choice(TOPICS, count)
    asked["question"] = [f"How do I {t}?{aside}" for t, aside in zip(topics, asides, strict=True)]
    return asked


def assign(rng: np.random.Generator, asked: pd.DataFrame) -> pd.DataFrame:
    """Sets each question's version, and returns each stage's log of first contacts."""
    buckets = {stage.experiment_id: rng.random(USERS) for stage in STAGES}
    asked["version"], logs = "current", []
    for stage in STAGES:
        during = asked[asked.occurred_at.between(stage.start, stage.end, inclusive="left")]
        is_new = buckets[stage.experiment_id][during.user] < stage.share
        asked.loc[during.index[is_new], "version"] = stage.experiment_id
        log = during.assign(
            experiment_id=stage.experiment_id, variant=np.where(is_new, "new", "old")
        )
        logs.append(log.groupby(["experiment_id", "user_id", "variant"]).occurred_at.min())
    return pd.concat(logs).rename("assigned_at").reset_index()


def answer(rng: np.random.Generator, asked: pd.DataFrame) -> pd.DataFrame:
    count, versions = len(asked), [VERSIONS[name] for name in asked.version]
    is_helpful = rng.random(count) > asked.fussiness * [version.unhelpful for version in versions]
    slowness = asked.network * [version.latency for version in versions]
    return asked.assign(
        is_helpful=is_helpful,
        answer=np.where(is_helpful, "Here are the steps.", "I could not find that.")
        + asked.user_name.map(" Anything else, {}?".format),
        latency_ms=(slowness * rng.lognormal(7.5, 0.35, count)).round(),
        is_error=rng.random(count) < 0.02,
        cost=rng.lognormal(-4, 0.3, count).round(4),
        is_handed_over=rng.random(count) < np.where(is_helpful, 0.04, 0.25),
    )


def evaluations(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A version's results on 400 cases, and its outputs beside the old ones on 1,000 requests."""
    groups = rng.choice(
        ["general", "sensitive", "adversarial", "tool"], 400, p=[0.7, 0.1, 0.1, 0.1]
    )
    old = rng.random(400) < 0.8
    new = np.where(old, (groups != "general") | (rng.random(400) > 0.02), rng.random(400) < 0.4)
    cases = pd.DataFrame({"case_id": [f"case-{n}" for n in range(400)], "case_group": groups})
    offline = pd.concat(
        cases.assign(variant=name, passed=passed, unconfirmed_side_effect=False)
        for name, passed in (("old", old), ("new", new))
    )
    articles = rng.integers(1, 60, 1000)
    shadow = pd.DataFrame(
        {
            "case_id": [f"request-{n}" for n in range(1000)],
            "control_output": [f"See article {n}." for n in articles],
            "treatment_output": [f"See article {n}." for n in articles + (rng.random(1000) < 0.1)],
        }
    )
    return offline, shadow


def simulate(folder: Path, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    asked = first_questions(rng, staff(rng))
    assignments = assign(rng, asked)
    first = answer(rng, asked)
    again = first[~first.is_helpful]
    again = again.assign(
        occurred_at=again.occurred_at + pd.to_timedelta(rng.integers(20, 240, len(again)), "s"),
        question="Sorry: " + again.question,
    )
    questions = pd.concat([first, answer(rng, again)]).sort_values("occurred_at")
    questions["event_id"] = [f"q{number}" for number in range(len(questions))]
    tickets = questions[rng.random(len(questions)) < np.where(questions.is_helpful, 0.02, 0.2)]
    delays = pd.to_timedelta(rng.integers(600, 20 * 3600, len(tickets)), "s")
    logged = ["event_id", "user_id", "user_name", "occurred_at", "question", "answer"]
    tables = {
        "questions": questions[[*logged, "latency_ms", "is_error", "cost", "is_handed_over"]],
        "tickets": tickets[["user_id"]].assign(occurred_at=tickets.occurred_at + delays),
        "assignments": assignments,
        "grades": pd.DataFrame(columns=["review_key", "is_good"]),
    }
    for version in list(VERSIONS)[1:]:
        tables[f"{version}_cases"], tables[f"{version}_shadow"] = evaluations(rng)
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)


if __name__ == "__main__":
    simulate(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("data"))
