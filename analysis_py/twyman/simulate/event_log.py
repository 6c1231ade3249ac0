"""The events table: what reaches the warehouse after loss, delay and repeated delivery."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from twyman.simulate import browsing
from twyman.simulate.browsing import Actions, is_named
from twyman.simulate.columns import labels, timestamps
from twyman.simulate.design import Shop
from twyman.simulate.enrolment import Effects
from twyman.simulate.population import Visits

CLIENT_EVENTS = tuple(dict.fromkeys(browsing.STEPS))
EVENT_NAMES = (*browsing.STEPS, "purchase_confirmed")
PAGE_URLS = tuple(f"/products/{number}" for number in range(browsing.URLS))
OFFLINE_SHARE = 0.002  # of events wait on the device, for up to six hours


def event_log(
    rng: np.random.Generator,
    actions: Actions,
    visits: Visits,
    effects: Effects,
    shop: Shop,
    ids: Callable[[str, np.ndarray], pa.Array],
) -> pa.Table:
    """One row per delivery, in order of arrival."""
    count = len(actions.step)
    is_in_time = actions.at_ms < shop.days * browsing.MS_PER_DAY
    sent = np.flatnonzero(is_in_time & ~_is_lost(rng, actions, visits, effects))
    if shop.confirms_purchases:  # the server's events are numbered after the client's
        purchases = np.flatnonzero(is_in_time & (actions.step == browsing.PURCHASE))
        sent = np.append(sent, count + purchases)

    event = np.append(sent, sent[rng.random(len(sent)) < shop.duplicates])
    delay_ms = rng.lognormal(np.log(400), 1, len(event))
    delay_ms[len(sent) :] += 5000
    was_offline = rng.random(len(event)) < OFFLINE_SHARE
    delay_ms[was_offline] += rng.uniform(0, 6 * 3_600_000, was_offline.sum())
    received_ms = actions.at_ms[event % count] + delay_ms.astype(int)
    arrival = np.argsort(received_ms, kind="stable")
    event, received_ms = event[arrival], received_ms[arrival]

    row, is_server = event % count, event >= count
    visit, step = actions.visit[row], actions.step[row]
    page_view = np.cumsum(is_named(actions.step, "page_view"))[row]

    def from_client(values: np.ndarray) -> np.ndarray:
        return np.ma.array(values, mask=is_server)

    columns = {
        "event_id": ids("e", event),
        "user_id": ids("u", visits.user[visit]),
        "occurred_at": timestamps(shop, actions.at_ms[row]),
        "received_at": timestamps(shop, received_ms),
        "event_name": labels(EVENT_NAMES, np.where(is_server, len(browsing.STEPS), step)),
        "page_view_id": ids("p", from_client(page_view)),
        "page_url": labels(PAGE_URLS, from_client(actions.url[row])),
        "value": pa.array(actions.value[row], from_pandas=True),
        "load_time_ms": pa.array(actions.load_time_ms[row], from_pandas=True),
        "stream_id": ids("s", from_client(visit)),
        "sequence_number": pa.array(from_client(1 + browsing.position_in_run(actions.visit)[row])),
    }
    if shop.confirms_purchases:
        columns["order_id"] = ids("o", np.ma.array(row, mask=step != browsing.PURCHASE))
    return pa.table(columns)


def _is_lost(
    rng: np.random.Generator, actions: Actions, visits: Visits, effects: Effects
) -> np.ndarray:
    def loss_of(name: str) -> np.ndarray:
        return effects.probability(lambda t: t.lost_events.get(name, 0), visits)

    for _, treatment, _ in effects.treated():
        if unknown := sorted(set(treatment.lost_events) - set(CLIENT_EVENTS)):
            raise ValueError(f"cannot lose {unknown}: the client sends {CLIENT_EVENTS}")
    loss = np.array([loss_of(name) for name in browsing.STEPS])[actions.step, actions.visit]
    visit_loss = effects.probability(lambda t: t.lost_visits, visits)
    is_lost = rng.random(len(loss)) < loss
    return is_lost | (rng.random(len(visit_loss)) < visit_loss)[actions.visit]
