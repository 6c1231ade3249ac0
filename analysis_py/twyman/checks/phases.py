"""What became of declared phases, and which ones the assignments suggest."""

import json
from datetime import UTC
from zoneinfo import ZoneInfo

import numpy as np

from twyman.analysis.evidence import Evidence
from twyman.checks.rows import EXPERIMENT, Reading, Readings
from twyman.checks.wording import counted, day_name, listed
from twyman.plan.clock import from_micros
from twyman.stats.phases import phase_shares
from twyman.stats.ramps import round_weights, steady_runs


def units_by_day(evidence: Evidence, phase: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The days of first assignments, in one phase or in all, and each one's units by variant."""
    arms = len(evidence.analysis.variants)
    counts = evidence.aggregates.group("enrolment_counts", analysis_key=evidence.analysis.key)
    if counts is None:
        return np.empty(0, int), np.zeros((0, arms), int)
    chosen = (counts["units"] > 0) & (phase is None or counts["phase_key"] == phase)
    days, positions = np.unique(counts["day_number"][chosen], return_inverse=True)
    by_day = np.zeros((len(days), arms), dtype=int)
    np.add.at(by_day, (positions, counts["variant_key"][chosen]), counts["units"][chosen])
    return days, by_day


def phases_to_paste(evidence: Evidence) -> str:
    """The keys `variants` and `phases`, as YAML."""
    days, by_day = units_by_day(evidence)
    names = [v if v.isidentifier() else json.dumps(v) for v in evidence.analysis.variants]
    splits: list[tuple[str, str]] = []
    for run in steady_runs(by_day):
        weights = round_weights(by_day[run].sum(axis=0), allows_zero=bool(splits))
        pairs = ", ".join(
            f"{name}: {weight:g}" for name, weight in zip(names, weights, strict=True)
        )
        splits.append((day_name(int(days[run.start])), f"variants: {{{pairs}}}"))
    later = ", ".join(f"{{start: {day}, {split}}}" for day, split in splits[1:])
    return f"{splits[0][1]}` and `phases: [{later}]"


def phases(evidence: Evidence) -> Readings:
    """The statistic is the number of phases that the results cover."""
    analysis = evidence.analysis
    counts = evidence.aggregates.group("enrolment_counts", analysis_key=analysis.key)
    if not analysis.phases or counts is None:
        return []
    shares = phase_shares(evidence.everyone.cells())
    users = np.bincount(counts["phase_key"], counts["users"]).astype(int)
    left_out = [phase for phase in np.flatnonzero(users).tolist() if phase not in shares]
    findings = []
    if left_out:
        findings.append(
            f"The results leave out phase {listed([str(phase + 1) for phase in left_out])}, with "
            f"{counted(users[left_out].sum(), 'user')}, for want of two {analysis.units_name} in "
            "every variant."
        )
    if cuts_us := sorted(set(counts["cut_us"].tolist()) - {0}):
        zone = ZoneInfo(evidence.settings.timezone)
        times = [from_micros(at).replace(tzinfo=UTC).astimezone(zone) for at in cuts_us]
        findings.append(
            f"The ramp moved {counted(evidence.assigned_users('users_moved'), 'user')} to another "
            f"variant, at {listed([f'{time:%Y-%m-%d %H:%M}' for time in times])}. So everyone who "
            "came before a move is measured only up to it."
        )
    parts = [f"{share:.0%}" for share in shares.values()]
    combined = f"The results combine {counted(len(shares), 'phase')} by their shares of the users"
    message = " ".join([f"{combined}: {listed(parts)}." if shares else "", *findings]).strip()
    return [(EXPERIMENT, Reading("note" if findings else "pass", message, len(shares)))]
