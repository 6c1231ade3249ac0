"""Known ways in which an experiment misleads, each planted in raw traffic at a chosen size."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from twyman.simulate.design import Experiment, Shop, Treatment
from twyman.simulate.event_log import CLIENT_EVENTS
from twyman.simulate.shop import DEFAULT_SHOP, simulate_shop
from twyman.simulate.traffic import Traffic

BAD_DAY = 5
NEIGHBOUR = "neighbour"


@dataclass(frozen=True)
class Story:
    size: float  # the default
    treatment: Callable[[float], Treatment]
    in_control_too: bool = False
    confirms_purchases: bool = False


# A size is a relative change, unless its comment says otherwise.
STORIES = {
    "no_effect": Story(0, lambda size: Treatment()),
    # Healthy: pages load this much faster, and twice that share more are clicked.
    "faster_pages": Story(0.08, lambda size: Treatment(load_time=1 - size, clicks=1 + 2 * size)),
    # The share of back-button reloads that vanish. All of them are 9% of page views.
    "new_tab": Story(1, lambda size: Treatment(new_tabs=size)),
    # Of the visits after a user's first.
    "more_sessions": Story(0.3, lambda size: Treatment(sessions=1 + size)),
    "slower_with_more_pages": Story(1, lambda size: Treatment(load_time=1 + size, pages=1.1)),
    # The share of pages that reload themselves.
    "auto_refresh": Story(0.3, lambda size: Treatment(refreshes=size)),
    "bad_ranker": Story(0.3, lambda size: Treatment(searches=1 + size)),
    # The share of events lost.
    "lost_clicks": Story(0.2, lambda size: Treatment(lost_events={"click": size})),
    "lost_page_views": Story(0.1, lambda size: Treatment(lost_events={"page_view": size})),
    "lost_purchases": Story(
        0.3, lambda size: Treatment(lost_events={"purchase": size}), confirms_purchases=True
    ),
    "equal_loss": Story(
        0.1,
        lambda size: Treatment(lost_events=dict.fromkeys(CLIENT_EVENTS, size)),
        in_control_too=True,
    ),
    "collapsed_day": Story(
        0.9, lambda size: Treatment(lost_visits=size, on_day=BAD_DAY), in_control_too=True
    ),
    # The share of the treatment's assignments lost.
    "lost_assignments": Story(0.2, lambda size: Treatment(lost_assignments=size)),
    "lost_assignments_one_day": Story(
        0.8, lambda size: Treatment(lost_assignments=size, on_day=BAD_DAY)
    ),
    "one_platform": Story(
        0.4, lambda size: Treatment(clicks=1 + size, where={"platform": "mobile"})
    ),
    # The share of desktop users logged as mobile: both platforms click more, and nobody changed.
    "segment_shift": Story(0.4, lambda size: Treatment(relabelled_desktops=size)),
    # Their number.
    "bots": Story(3, lambda size: Treatment(bots=round(size))),
    # At exposure; it halves every day and a half.
    "fading_clicks": Story(0.8, lambda size: Treatment(clicks=1 + size, half_life_days=1.5)),
    "carts_not_purchases": Story(0.4, lambda size: Treatment(carts=1 + size)),
    "huge_lift": Story(0.6, lambda size: Treatment(clicks=1 + size, purchases=1 + size)),
    # The treatment's returning users clicked and bought more all along.
    "pre_period_bias": Story(
        0.4,
        lambda size: Treatment(
            clicks=1 + size, purchases=1 + size, where={"tenure": "returning"}, before_exposure=True
        ),
    ),
    # The share of users who are also logged in the other variant.
    "two_variants": Story(
        0.05, lambda size: Treatment(second_assignments=size), in_control_too=True
    ),
    # Clicks rise only for users who are also in the treatment of `<experiment id>_neighbour`.
    "interaction": Story(
        0.4, lambda size: Treatment(clicks=1 + size, where={NEIGHBOUR: "treatment"})
    ),
}


def simulate_story(
    name: str,
    users: int = 4000,
    *,
    size: float | None = None,
    experiment_id: str | None = None,
    shop: Shop = DEFAULT_SHOP,
    seed: int = 0,
) -> Traffic:
    """An even split of `control` and `treatment` in which the story is true.

    The experiment is named after the story by default. Its id prefixes all other ids, so stories
    can be concatenated.
    """
    story, experiment_id = STORIES[name], experiment_id or name
    treatment = story.treatment(story.size if size is None else size)
    neighbours = []
    if NEIGHBOUR in treatment.where:
        neighbour_id = f"{experiment_id}_{NEIGHBOUR}"
        neighbours = [Experiment(neighbour_id)]
        treatment = replace(treatment, where={neighbour_id: treatment.where[NEIGHBOUR]})
    variants = ["control", "treatment"] if story.in_control_too else ["treatment"]
    return simulate_shop(
        users,
        [Experiment(experiment_id, dict.fromkeys(variants, treatment)), *neighbours],
        shop=replace(shop, confirms_purchases=shop.confirms_purchases or story.confirms_purchases),
        seed=seed,
        id_prefix=f"{experiment_id}-",
    )
