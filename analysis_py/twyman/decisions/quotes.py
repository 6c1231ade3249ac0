"""The findings that bear on a decision, as its reason gives them."""

from collections.abc import Sequence

from twyman.checks.rows import CheckRow
from twyman.checks.wording import counted, listed, quotation


def findings_on(variant: str, checks: Sequence[CheckRow]) -> list[CheckRow]:
    return [c for c in checks if c.status in ("alert", "note") and c.variant in (None, variant)]


def quotes(
    findings: Sequence[CheckRow], doubts: Sequence[CheckRow], watched: Sequence[str]
) -> list[str]:
    """Every finding about the experiment or a watched metric, the gravest first."""
    others = [check for check in findings if check not in doubts]
    bearing = [check for check in others if check.metric in (None, *watched)]
    ordered = [*doubts, *sorted(bearing, key=lambda check: check.status != "alert")]
    sentences = list(dict.fromkeys(map(quotation, ordered)))
    if elsewhere := [c for c in others if c.status == "alert" and c not in bearing]:
        named = listed(list(dict.fromkeys(f"{c.check_name} on {c.metric}" for c in elsewhere)))
        sentences.append(f"Secondary metrics have {counted(len(elsewhere), 'alert')}: {named}.")
    return sentences
