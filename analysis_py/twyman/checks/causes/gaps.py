"""The gaps in streams of numbered events, and the names of the events that fell into them."""

import numpy as np

from twyman.checks.causes.attributes import LEAST_USERS
from twyman.checks.causes.people import People
from twyman.checks.causes.telling import Teller
from twyman.stats.lost_events import Sequences, lost_kinds

_MOST_NAMES = 20  # the rest count as one
_MOST_PAIRS = 20_000


def pairs_of_events(people: People, exposed: str) -> str:
    """Each event with the one before it, so that a gap has a day however long its stream is.

    A stream's first and last events arrived by construction, so neither is at risk.
    """
    stream = "partition by events.user_key, stream_key"
    in_order = f"over ({stream} order by sequence_number, occurred_us, event_name)"
    return f"""
        select user_key, variant_key, occurred_us, event_name, earlier_name, step - 1 as part,
            step - case when sequence_number = last_number then 1 else 0 end as whole
        from (
            select exposed.*, occurred_us, event_name, sequence_number,
                lag(event_name) {in_order} as earlier_name,
                sequence_number - lag(sequence_number) {in_order} as step,
                max(sequence_number) over ({stream}) as last_number
            from {people.model("events")} as events
            inner join ({exposed}) as exposed on events.user_key = exposed.user_key
            where sequence_number is not null
        ) as paired
        where step > 0 and occurred_us >= exposed_us and occurred_us < ends_us
    """


def lost_names(teller: Teller, lossy: int) -> tuple[list[str], float]:
    """Among the users and days that are named, and the share of those events that is lost."""
    rows = _count_pairs(teller)
    users: dict[str, int] = {}
    for row in rows:
        users[row["event_name"]] = max(users.get(row["event_name"], 0), row["users"])
    common = [name for name in users if name and users[name] >= LEAST_USERS]
    names = sorted(common, key=lambda name: (-users[name], name))[:_MOST_NAMES]
    size = len(names) + 1
    # By variant, whether there is a gap, and the earlier and the later name.
    pairs, lost, arrived = np.zeros((2, 2, size, size)), np.zeros(2), np.zeros((2, size))
    for row in rows:
        arm = int(row["variant_key"] == lossy)
        earlier, later = (
            names.index(row[key]) if row[key] in names else -1
            for key in ("earlier_name", "event_name")
        )
        pairs[arm, int(row["lost"] > 0), earlier, later] += row["pairs"]
        lost[arm] += row["lost"]
        arrived[arm, later] += row["at_risk"] - row["lost"]

    arms = [Sequences(pairs[a].sum(axis=(0, 1)), pairs[a, 0], pairs[a, 1], lost[a]) for a in (0, 1)]
    kinds = [kind for kind in lost_kinds(*arms) if kind < len(names)]
    excess = lost[1] - lost[0] * arrived[1].sum() / max(arrived[0].sum(), 1)
    if not kinds or excess <= 0:
        return [], 0.0
    return [names[kind] for kind in kinds], excess / (excess + arrived[1, kinds].sum())


def _count_pairs(teller: Teller) -> list[dict]:
    counter = teller.counter
    days = counter.days[teller.span]
    first, last = (counter.timeline.days.index(day) for day in (days[0], days[-1]))
    return counter.people.read(f"""
        select variant_key, earlier_name, event_name, part > 0 as is_gap, count(*) as pairs,
            count(distinct user_key) as users,
            cast(sum(part) as bigint) as lost, cast(sum(whole) as bigint) as at_risk
        from ({counter.rows}) as t
        where period between {first} and {last} and {counter.meets(teller.cause.conditions)}
        group by 1, 2, 3, 4
        order by pairs desc
        limit {_MOST_PAIRS}
    """).to_pylist()
