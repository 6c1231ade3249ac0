"""Which rows are a named event, or a purchase, in a vendor's spelling."""

import re

from twyman.definitions.document import Definitions
from twyman.sources.context import Context
from twyman.sources.presets import load_preset
from twyman.sources.schema import fold
from twyman.warehouse.dialect import Dialect

_WORD_BREAKS = "[ _.:/-]"


def is_from_event(context: Context, event_name: str) -> str:
    """SQL that tells whether a name is the source's `from_event`."""
    wanted, preset = context.source.from_event or "", load_preset(context.source.preset)
    if preset.slugs_event_names:
        bare = context.engine.remove.format(x=event_name, pattern=context.text(_WORD_BREAKS))
        return f"lower({bare}) = {context.text(re.sub(_WORD_BREAKS, '', wanted).lower())}"
    names = preset.synonyms if wanted in preset.synonyms else [wanted]
    return f"{event_name} in ({', '.join(map(context.text, names))})"


def is_purchase(definitions: Definitions, dialect: Dialect) -> str:
    """SQL over the staged events' `event_name` and `value`. A `purchase_event` is the last word."""
    events, settings = definitions.sources.get("events"), definitions.settings
    is_chosen = "purchase_event" in settings.model_fields_set
    preset = load_preset(None if is_chosen or events is None else events.preset)

    def is_among(names: list[str]) -> str:
        return f"event_name in ({', '.join(map(dialect.text, names))})"

    named = is_among([settings.purchase_event, *preset.purchase_events])
    # A `value` of the user's own need not be revenue.
    if not (events and preset.revenue_is_purchase) or "value" in map(fold, events.columns):
        return named
    never = [settings.page_view_event, *preset.repeats_of_purchases]
    return f"({named} or (value <> 0 and not {is_among(never)}))"
