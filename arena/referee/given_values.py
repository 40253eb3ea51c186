"""Tells whether a match's opener gave the seats their values, by any of its parameters."""

from arena.core.data import exact
from arena.core.draws import Draws
from arena.core.errors import InputError
from arena.core.mechanism import AnyMechanism, configure
from arena.core.schemas import plain_schema

_ANY_DRAWS = Draws(bytes(32), bytes(32))


def has_given_values(mechanism: AnyMechanism) -> bool:
    """Whether a secret parameter is a list or table, such as `values`, or changes what is dealt.

    Choosing from a fixed list, as of the shipped games, gives away nothing of the opener's own.
    """
    params = mechanism.params
    secrets = params.model_dump(mode="json", include=params.secret_names(), exclude_none=True)
    if not secrets or any(isinstance(each, list | dict) for each in secrets.values()):
        return bool(secrets)
    members = plain_schema(type(params).model_json_schema())["properties"]
    written = {name for name in secrets if "enum" not in members[name]}
    others = exact(params.model_dump(mode="json", exclude=written, exclude_unset=True))
    try:
        plain = configure(type(mechanism), others, mechanism.seats)
        return list(plain.deal(_ANY_DRAWS)) != list(mechanism.deal(_ANY_DRAWS))
    except InputError:  # it cannot be played without them
        return True
