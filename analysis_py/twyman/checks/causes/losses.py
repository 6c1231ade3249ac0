"""Which events does a variant lose, whose, and since when?"""

from twyman.analysis.evidence import Evidence
from twyman.checks.causes.attributes import common_values
from twyman.checks.causes.counting import Counter
from twyman.checks.causes.gaps import lost_names, pairs_of_events
from twyman.checks.causes.people import People
from twyman.checks.causes.rows import Explanation
from twyman.checks.causes.telling import Teller, roughly, shares
from twyman.checks.causes.timeline import Timeline
from twyman.checks.rows import CheckRow
from twyman.checks.telemetry import loss_rows
from twyman.checks.wording import listed
from twyman.plan.registry import RowTable
from twyman.stats.faults import ExcessLoss
from twyman.summaries.requests import loss_variables


def explain_loss(check: CheckRow, evidence: Evidence, people: People) -> Explanation | None:
    plan, analysis = evidence.plan, evidence.analysis
    alike = (
        row
        for row in loss_rows(evidence)
        if (row.variant, row.variant_loss - row.control_loss) == (check.variant, check.statistic)
    )
    if not (row := next(alike, None)) or not row.gap:
        return None
    keys = [0, analysis.variants.index(row.variant)]
    table = next(t for t in plan.sql.tables if t.name == plan.loss[row.evidence][0].table)
    exposed = f"""
        select * from {people.model("exposures")} as t
        where analysis_key = {analysis.key} and variant_key in (0, {keys[1]})
    """
    timeline = Timeline(evidence)
    if table.kind == "streams":
        events = pairs_of_events(people, exposed)
    else:
        events = _measured(people, row.evidence, exposed)
    rows = f"select *, {timeline.period_of('occurred_us')} as period from ({events}) as t"
    units = people.with_attributes(people.one_for_each_unit("exposures", analysis), analysis)
    counter = Counter(
        people,
        people.with_attributes(rows, analysis),
        common_values(people, units, sum(evidence.everyone.units())),
        timeline,
        len(analysis.variants),
        lambda sums: sums[..., keys, :],
    )
    if not counter.days:
        return None
    arms = evidence.everyone.moments(loss_variables(plan, row.evidence)[:2])
    users = evidence.everyone.users()
    fault = ExcessLoss.among([arms[key] for key in keys], [users[key] for key in keys])
    teller = Teller(check, counter, counter.search(fault))
    return _told(teller, analysis.variants, keys, table)


def _measured(people: People, evidence: str, exposed: str) -> str:
    lost, at_risk = people.plan.loss[evidence]
    return f"""
        select exposed.user_key, variant_key, until_us as occurred_us,
            coalesce({lost.measure}, 0) as part, coalesce({at_risk.measure}, 0) as whole
        from {people.model("measured_rows")} as measured
        inner join ({exposed}) as exposed on measured.user_key = exposed.user_key
        where table_name in ('{lost.table}', '{at_risk.table}')
            and since_us >= exposed_us and until_us < ends_us
    """


def _told(teller: Teller, variants: list[str], keys: list[int], table: RowTable) -> Explanation:
    cause, worse = teller.cause, teller.cause.direction
    lossy, sound = keys[worse], keys[1 - worse]
    subject = _events_seen(table, teller.counter.people)
    rates, rest = (shares(*c.T) for c in (cause.counts, teller.counter.total - cause.counts))
    measure = f"Share of {subject} that {variants[lossy]} loses, against {variants[sound]}"
    by_day = teller.by_day(measure, rates[worse], rates[1 - worse], rest[worse])

    whose = f" among {teller.who}" if cause.conditions else ""
    names, share = lost_names(teller, lossy) if table.kind == "streams" else ([], 0.0)
    if names:
        quoted = listed([f'"{name}"' for name in names])
        fault = f"loses about {roughly(share)} of its {quoted} events{whose}"
    elif teller.is_confined:
        own, usual = shares(*teller.inside.T)[[worse, 1 - worse]]
        against = f", against {roughly(usual)} in {variants[sound]}" if usual >= 0 else ""
        fault = f"loses {roughly(own)} of its {subject}{whose}{against}"
    else:
        return teller.not_found(by_day, ["the event names"] * (table.kind == "streams"))
    elsewhere = "the loss is unequal too" if cause.has_remainder else "the variants lose alike"
    return teller.found(f"{variants[lossy]} {fault}", elsewhere, by_day)


def _events_seen(table: RowTable, people: People) -> str:
    """Evidence other than sequences sees the loss of one kind of event."""
    settings = people.plan.definitions.settings
    if table.kind == "paired":
        names = {people.dialect.text(pair.client): pair.client for pair in settings.paired_events}
        return f'"{names[table.spec["client"]]}" events'
    return f'"{settings.page_view_event}" events' if table.kind == "orphans" else "events"
