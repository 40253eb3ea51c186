"""What a search finds wrong with a one-shot mechanism."""

from collections.abc import Sequence
from typing import NamedTuple

from arena.core.data import Json, JsonObject, exact
from arena.core.direct import AnyDirect
from arena.ledger.canonical import canonical

_MAX_SPELLED = 120


class Flaw(NamedTuple):
    words: str
    profile: Sequence[Json]
    """The true types, reported truthfully, at which it shows."""
    facts: JsonObject


def written(mechanism: AnyDirect, report: Json) -> Json:
    return None if report is None else mechanism.write_report(report)


def spelled_json(value: Json) -> str:
    text = value if isinstance(value, str) else canonical(exact(value)).decode()
    return text if len(text) <= _MAX_SPELLED else f"{text[:_MAX_SPELLED]}..."


def spelled(mechanism: AnyDirect, report: Json) -> str:
    return spelled_json(written(mechanism, report))


def as_case(mechanism: AnyDirect, reports: Sequence[Json]) -> JsonObject:
    """Reports, in the form that `arena clear` reads."""
    params = mechanism.params.model_dump(mode="json", exclude=mechanism.params.secret_names())
    return {
        "mechanism": mechanism.name,
        "params": {name: value for name, value in params.items() if value is not None},
        "reports": [written(mechanism, report) for report in reports],
    }
