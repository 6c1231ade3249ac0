"""With `unit: anonymous_id`, each device stands where a user would, in every table."""

from collections.abc import Collection, Mapping

from twyman.definitions.design import DEVICE
from twyman.definitions.document import Definitions
from twyman.errors import InputError
from twyman.sources import StagedSource


def by_device(definitions: Definitions) -> bool:
    return any(experiment.unit == DEVICE for experiment in definitions.experiments.values())


def require_one_kind_of_id(definitions: Definitions) -> None:
    """Sessions are built once for all experiments, either for each user or for each device."""
    units = {name: experiment.unit for name, experiment in definitions.experiments.items()}
    if not (first := next((name for name in units if units[name] == DEVICE), None)):
        return
    for name, experiment in definitions.experiments.items():
        if experiment.unit != DEVICE:
            raise InputError(
                f"experiments.{name}: it is not randomised by device, so it cannot share a project "
                f"with {first}, which has `unit: {DEVICE}`. Give experiments by device their own "
                "definitions and output folder. Both can `include` the same metrics."
            )
        if experiment.review:
            raise InputError(
                f"experiments.{name}: review cannot go with `unit: {DEVICE}`, because accounts' "
                "ids would not be masked."
            )


def require_device_ids(sources: Mapping[str, StagedSource], dimensions: Collection[str]) -> None:
    reasons = {"assignments": "since devices were assigned", "events": "to tell devices apart"}
    reasons |= dict.fromkeys(
        dimensions, "in a dimension table, since treatment can change which devices have an account"
    )
    for name, reason in reasons.items():
        if name in sources and DEVICE not in sources[name].columns:
            raise InputError(
                f"sources.{name}.columns.{DEVICE}: is required with `unit: {DEVICE}`, {reason}. "
                f"Name yours with `columns: {{{DEVICE}: ...}}`."
            )
