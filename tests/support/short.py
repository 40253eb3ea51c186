"""Parameters that make a short match of each mechanism, kept beside its playthrough."""

import json

from arena.core.catalog import find_mechanism, mechanism_names
from arena.core.direct import Direct
from arena.core.mechanism import configure
from tests.support.reference import ROOT

PLAYTHROUGHS = ROOT / "tests/mechanisms/playthroughs"
SHORT = {path.stem: json.loads(path.read_bytes()) for path in PLAYTHROUGHS.glob("*.json")}
GAMES = [name for name in mechanism_names() if not issubclass(find_mechanism(name), Direct)]


def opening(name):
    """The arguments that open a short match, with seat 0 open and baselines in the rest."""
    kind, params = find_mechanism(name), SHORT.get(name, {})
    others = configure(kind, params).seats - 1
    # Some of these parameters are secret, which would otherwise make the match private.
    return {**params, "seats": ["open", *[kind.baseline] * others], "disclosure": "public"}
