"""Telling whether a match's opener gave the seats their values, by any of its parameters."""

from arena.core.data import exact
from arena.core.draws import Draws
from arena.core.errors import InputError
from arena.core.mechanism import AnyMechanism, configure
from arena.core.schemas import plain_schema

_ANY_DRAWS = Draws(bytes(32), bytes(32))


def has_given_values(mechanism: AnyMechanism) -> bool:
    """True for `values`, and for any other secret that changes the deal, such as a party's brief.

    Choosing from a fixed list, as of the shipped games, gives away nothing of the opener's own.
    """
    params = mechanism.params
    if params.values is not None:
        return True
    secrets = {name for name in params.secret_names() if getattr(params, name) is not None}
    if not secrets:
        return False
    members = plain_schema(type(params).model_json_schema())["properties"]
    written = {name for name in secrets if "enum" not in members[name]}
    others = exact(params.model_dump(mode="json", exclude=written, exclude_unset=True))
    try:
        plain = configure(type(mechanism), others, mechanism.seats)
        return list(plain.deal(_ANY_DRAWS)) != list(mechanism.deal(_ANY_DRAWS))
    except InputError:  # it cannot be played without them
        return True
